//! The text of `reproduce.sh`. Every word that comes from a user or a compiler is quoted.

use std::path::{Path, absolute};

use phizz_ir::vector::LEAST_VECTOR_BITS;

use super::REDUCED;
use super::driver::{self, Driver, FAULTY};
use crate::compiler::{INPUT, OUTPUT, Recipe};
use crate::setup::{Replay, quoted};
use crate::verdict::Kind;
use crate::{Target, tool};

/// The script waits so many times as long as phizz lets the compiler work, as its machine may be busy.
const PATIENCE: u64 = 4;

const OPENING: &str = r#"#!/bin/sh
# Usage: reproduce.sh [COMPILER]
# Exits with 1 if the bug shows, 0 if it does not, and 125 if that cannot be told, as
# `git bisect run` expects. COMPILER takes the place of the one that had the bug.
here=$(dirname -- "$(readlink -f -- "$0")")
work=$(mktemp -d) || exit 125
export work
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
ulimit -c 0
given=${1-}

finish() { echo "$2" >&2; exit "$1"; }
"#;

const COMPILE_EACH: &str = r#"    cp "$here/$program" "$work/in.ll" || exit 125
    compile > "$work/log" 2>&1
    status=$?
"#;

const BUILD: &str = r#"build() {
    "$@" -w -O1 -static -o "$work/driver" "$here/driver.c" "$here/junk.s" "$work/code.o" $options \
        > "$work/log" 2>&1 && ! grep -q 'undefined' "$work/log"
}
"#;

/// How the bug shows.
pub enum Sign {
    /// With words that the compiler prints, unless it only dies.
    Crash(Option<String>),
    Hang,
    Run(Driver),
}

pub struct ShellScript<'a> {
    pub recipe: &'a Recipe,
    /// The files to compile. Each is for a compiler that cannot read the one before.
    pub programs: Vec<String>,
    pub evidence: Sign,
    pub replay: &'a Replay,
    pub target: Target,
}

pub fn only_phizz(replay: &Replay, kind: Kind) -> String {
    format!("{OPENING}{}\nask_phizz 'Only phizz can see this bug'\n", ask_phizz(replay, kind))
}

fn word(text: &str) -> String {
    quoted([&text.to_owned()])
}

/// Sets a variable to a program: by its name if the path has that, or else where it is now.
fn find(variable: &str, program: &str) -> String {
    let place = tool::locate(program).and_then(|path| absolute(path).ok());
    let place = word(&place.map_or(program.into(), |path| path.display().to_string()));
    let name = word(&Path::new(program).file_name().unwrap_or_default().to_string_lossy());
    match program.contains('/') {
        true => format!("{variable}={place}\n[ -x \"${variable}\" ] || {variable}={name}\n"),
        false => format!("{variable}=$(command -v {name}) || {variable}={place}\n"),
    }
}

/// Words with the paths of the work filled in. A file that was named from another folder is named in full.
fn arguments(words: &[String]) -> String {
    let fill = |text: &String| {
        let file = Path::new(text);
        let whole =
            (file.is_file() && !text.starts_with('-')).then(|| absolute(file).ok()).flatten();
        let text = whole.map_or(text.clone(), |path| path.display().to_string());
        let quote = |part: &str| {
            if part.is_empty() && !text.is_empty() { String::new() } else { word(part) }
        };
        let around =
            |part: &str| Vec::from_iter(part.split(OUTPUT).map(quote)).join("\"$work/out.o\"");
        Vec::from_iter(text.split(INPUT).map(around)).join("\"$work/in.ll\"")
    };
    Vec::from_iter(words.iter().map(fill)).join(" ")
}

/// Its answer counts only if it compared all that the file has. A crash says nothing of wrong code,
/// nor the reverse.
fn ask_phizz(replay: &Replay, kind: Kind) -> String {
    let (found, action) = (find("phizz", &replay.command), word(&replay.action));
    let own = Vec::from_iter(replay.options.iter().map(|option| portable(option)));
    let (own, others) = (quoted(&own), quoted(&replay.options_for_any_compiler()));
    let selection = if kind == Kind::Crash { "" } else { "v" };
    let verdicts = match &*replay.action {
        "check" => format!(
            r#"
    0) "$phizz" "$@" | grep -q '^Skipped' && finish 125 'A function was skipped.'; exit 0 ;;
    1) "$phizz" --json "$@" | grep '"kind":' | grep -q{selection} crash && exit 1
        finish 125 'The compiler fails in another way.' ;;"#
        ),
        _ => "\n    0) exit 0 ;;\n    1) exit 1 ;;".into(),
    };
    format!(
        r#"
{found}phizz=${{PHIZZ:-$phizz}}
ask_phizz() {{
    command -v "$phizz" > /dev/null || finish 125 "$1, and there is no phizz to ask. Set PHIZZ."
    echo "$1. Asking phizz." >&2
    case $given in
    '') set -- {own} ;;
    *) set -- --compiler "$given" {others} ;;
    esac
    set -- {action} "$here/{REDUCED}" --out "$work" "$@"
    "$phizz" "$@"
    case $? in{verdicts}
    *) exit 125 ;;
    esac
}}
"#
    )
}

/// An option of phizz that holds from any folder. A compiler may be a whole command.
fn portable(option: &str) -> String {
    let whole = |word: &str| {
        let file = Path::new(word);
        (file.is_relative() && file.is_file())
            .then(|| absolute(file).ok())?
            .map(|it| it.display().to_string())
    };
    match shlex::split(option).filter(|_| option.contains(INPUT)) {
        Some(words) => {
            quoted(&Vec::from_iter(words.into_iter().map(|it| whole(&it).unwrap_or(it))))
        }
        None => whole(option).filter(|_| option.contains('/')).unwrap_or(option.into()),
    }
}

impl ShellScript<'_> {
    pub fn text(&self) -> String {
        let verdict = match &self.evidence {
            Sign::Crash(Some(_)) => "",
            Sign::Crash(None) => {
                "[ $status -gt 128 ] && ! grep -q 'LLVM ERROR' \"$work/log\" &&\n    \
                 cat \"$work/log\" >&2 && finish 1 'The compiler crashes.'\n"
            }
            Sign::Hang => "[ $status = 124 ] && finish 1 'The compiler does not finish.'\n",
            Sign::Run(_) => "",
        };
        let ending = match &self.evidence {
            Sign::Run(driver) => self.run(driver),
            _ => "finish 0 'The compiler finishes.'\n".into(),
        };
        let form = match self.recipe.back_end {
            None => {
                "head -c 4 \"$work/out.o\" | grep -q ELF || finish 125 'The compiler writes no object.'\n"
            }
            Some(_) => "",
        };
        let phizz =
            matches!(self.evidence, Sign::Run(_)).then(|| ask_phizz(self.replay, Kind::WrongCode));
        format!(
            "{OPENING}{}\n{}{verdict}[ $status = 0 ] || {{ cat \"$work/log\" >&2; \
             finish 125 \"The compiler fails in another way, with status $status.\"; }}\n{form}{ending}",
            phizz.unwrap_or_default(),
            self.compile(),
        )
    }

    fn compile(&self) -> String {
        let Recipe { words, seconds, .. } = self.recipe;
        // Another compiler of its name must not stand in for one that was named by its path.
        let found = match words[0].contains('/') {
            true => format!("compiler={}\n", arguments(&words[..1])),
            false => find("compiler", &words[0]),
        };
        let arguments = arguments(&words[1..]);
        let (seconds, programs) = (PATIENCE * seconds, quoted(&self.programs));
        let crash = match &self.evidence {
            Sign::Crash(Some(words)) => format!(
                "    grep -iF -e {} \"$work/log\" >&2 && finish 1 'The compiler crashes.'\n",
                word(words)
            ),
            _ => String::new(),
        };
        let (triple, target) = (self.target.triple, self.target);
        format!(
            r#"{found}compile() {{
    rm -f "$work/out.o"
    case $given in
    *'{INPUT}'*) eval "timeout {seconds} $(printf %s "$given" | sed 's|{INPUT}|"$work/in.ll"|g; s|{OUTPUT}|"$work/out.o"|g; s|{{triple}}|{triple}|g; s|{{target}}|{target}|g')" ;;
    *) timeout {seconds} "${{given:-$compiler}}" {arguments} ;;
    esac
}}
# A compiler that cannot read one text gets the next, which is for an older release.
for program in {programs}; do
{COMPILE_EACH}{crash}    [ $status = 1 ] || break
done
"#
        )
    }

    /// The driver's word counts only once it has told a right output from the one that phizz saw fail.
    fn run(&self, driver: &Driver) -> String {
        let (lower, control) = match &self.recipe.back_end {
            Some(words) => (
                format!(
                    "cp \"$1\" \"$work/in.ll\" && \"${{LLC:-$llc}}\" {} && mv \"$work/out.o\" \"$work/code.o\" ||\n        \
                     ask_phizz 'The output cannot be compiled'",
                    arguments(&words[1..])
                ),
                "    is_wrong \"$here/$program\" > /dev/null && ask_phizz 'llc gets the input itself wrong'\n",
            ),
            None => ("cp \"$1\" \"$work/code.o\"".into(), ""),
        };
        let llc = self.recipe.back_end.as_ref().map(|words| find("llc", &words[0]));
        let (triple, wrong) = (self.target.triple, driver::WRONG);
        let gcc = format!("{}-gcc", triple.replace("-unknown", ""));
        let (options, lenience) = (word(&driver.link_options.join(" ")), driver.lenience());
        format!(
            r#"
{}options={options}
{BUILD}is_wrong() {{
    {lower}
    if [ -n "${{CC-}}" ]; then
        build $CC
    else
        build {gcc}{} || (
            for clang in clang $(seq -f clang-%g 30 -1 14); do
                command -v "$clang" > /dev/null && build "$clang" --target={triple} -fuse-ld=lld{} && exit
            done
            exit 1
        )
    fi || {{ cat "$work/log" >&2; ask_phizz 'No C compiler builds the driver for {triple}'; }}
    for runner in {}; do
        $runner "$work/driver" 2> "$work/log"
        case $? in
        {wrong}) return 0 ;;
        0) return 1 ;;
        esac
    done
    cat "$work/log" >&2
    ask_phizz 'The driver cannot run here'
}}

if is_wrong "$work/out.o"; then
{control}    finish 1 'The code is wrong.'
fi
base64 -d "$here/{FAULTY}" > "$work/faulty" && is_wrong "$work/faulty" > /dev/null ||
    ask_phizz 'The driver sees nothing wrong in the very code that phizz saw fail'
finish 0 'The code is right.'
"#,
            llc.unwrap_or_default(),
            lenience[0],
            lenience[1],
            quoted(&self.runners(driver))
        )
    }

    /// Each is tried until one can run the driver. `env` runs it on the host.
    fn runners(&self, driver: &Driver) -> Vec<String> {
        let Some(stub) = self.target.machine.cpu().and_then(|cpu| cpu.stub()) else {
            return Vec::new();
        };
        let bits = driver.vector_length.unwrap_or(LEAST_VECTOR_BITS);
        let emulated =
            stub.qemu.cpus.iter().map(|cpu| format!("{} -cpu {}", stub.qemu.program, cpu(bits)));
        stub.on_host().map(|_| "env".into()).into_iter().chain(emulated).collect()
    }
}

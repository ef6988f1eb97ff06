//! No outside program outlives phizz or drives its terminal, and no output replaces an input.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use crate::common::phizz;
use crate::files::folder_with;
use crate::{ON_LLC, SUM, llc, run, shell, soon, text};

/// Leaves a temporary file, and an orphan in a session of its own that holds no file of phizz's.
const ESCAPE: &str = "mktemp > /dev/null
    (setsid sh -c 'trap \"\" TERM HUP; echo $$ > orphan; exec sleep 1000' <&- >&- 2>&- &)
    until [ -s orphan ]; do sleep 0.01; done";

fn is_gone(folder: &Path) -> bool {
    let id = fs::read_to_string(folder.join("orphan")).unwrap();
    !Path::new("/proc").join(id.trim()).exists()
}

#[test]
fn nothing_of_a_compiler_or_a_script_outlives_its_call_or_phizz() {
    for line in [&format!("check a.ll {ON_LLC}"), "reduce a.ll -o b.ll --test ./script"] {
        for signal in [None, Some("INT"), Some("TERM"), Some("KILL")] {
            let deed = format!("{ESCAPE}; {}", signal.map_or(":", |_| "sleep 1000"));
            let (compiler, script) =
                (llc(&format!("has 'ret i' && {{ {deed}; }}")), format!("{deed}; exit 1"));
            let folder = folder_with(&[("llc", &compiler), ("script", &script), ("a.ll", SUM)]);
            let (folder, temporary) = (folder.path(), folder_with(&[]));
            let mut command = phizz(folder, &Vec::from_iter(line.split(' ')));
            command.env("TMPDIR", temporary.path()).stdout(Stdio::null()).stderr(Stdio::null());
            let mut child = command.spawn().unwrap();
            soon(|| fs::metadata(folder.join("orphan")).is_ok_and(|it| it.len() > 0));
            if let Some(signal) = signal {
                assert!(!is_gone(folder));
                assert_eq!(shell(folder, &format!("kill -{signal} {}", child.id())), 0);
            }
            child.wait().unwrap();
            soon(|| is_gone(folder) && fs::read_dir(&temporary).unwrap().count() == 0);
        }
    }
}

#[test]
fn control_characters_reach_no_terminal_and_no_file() {
    let say = r"printf 'error: \033[31mred\033]0;title\007 \302\233 \342\200\256 \r\b\177\n'";
    let named = SUM.replace("@sum", "@\"\\1B[2J\\E2\\80\\AE\"");
    for ending in ["kill -ABRT $$", "exit 1"] {
        let compiler = llc(&format!("has 'ret i' && {{ {say}; {ending}; }}"));
        let folder = folder_with(&[("llc", &compiler), ("\u{1b}[2J\u{202e}.ll", &named)]);
        let (folder, mut texts) = (folder.path(), Vec::new());
        for line in [
            format!("check . --junit phizz-out/a.xml {ON_LLC}"),
            format!("check . --json {ON_LLC}"),
            format!("fuzz --programs 2 --size 30 --no-reduce {ON_LLC}"),
            "report phizz-out --out phizz-out/merged".into(),
        ] {
            let output = phizz(folder, &Vec::from_iter(line.split(' '))).output().unwrap();
            texts.push(String::from_utf8([output.stdout, output.stderr].concat()).unwrap());
            assert!(texts.last().unwrap().contains("error: red"), "{texts:?}");
        }
        let mut paths = vec![folder.join("phizz-out")];
        while let Some(path) = paths.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => texts.push(fs::read_to_string(path).unwrap()),
            }
        }
        let is_active = |it: char| it.is_control() && !"\n\t".contains(it) || it == '\u{202e}';
        assert_eq!(texts.iter().find(|text| text.contains(is_active)), None);
    }
}

#[test]
fn no_output_replaces_an_input() {
    let folder = folder_with(&[("a.ll", SUM), ("llc", &llc(":")), ("list", "a bug\n")]);
    let folder = folder.path();
    let fuzz = "fuzz --target aarch64 --programs 60 --no-reduce --plant fold-subtraction-commutes";
    let finding = run(folder, &format!("{fuzz} --out known")).1["findings"][0]["file"].clone();
    let record = text(&finding).replace("reduced.ll", "finding.json");
    assert_eq!(shell(folder, "mkdir in; cp a.ll in/b.ll; ln -s in/b.ll soft; ln in/b.ll hard"), 0);
    for (line, input) in [
        ("check a.ll --junit ./a.ll", "a.ll"),
        ("check in --junit in/b.ll", "in/b.ll"),
        ("check in --junit soft", "in/b.ll"),
        ("check in --junit hard", "in/b.ll"),
        ("check in --junit absent/../in/b.ll", "in/b.ll"),
        ("check - --junit a.ll < a.ll", "a.ll"),
        ("check a.ll --junit llc --compiler ./llc", "llc"),
        ("fuzz --programs 1 --known list --junit list", "list"),
        (&format!("fuzz --programs 1 --known known --junit {record}"), &record),
        (&format!("fuzz --programs 1 --out known --junit {record}"), &record),
        ("reduce a.ll -o llc --test ./llc", "llc"),
        ("reduce - -o a.ll --test true < a.ll", "a.ll"),
        ("compile - --target x86-64 -o a.ll < a.ll", "a.ll"),
    ] {
        let before = fs::read(folder.join(input)).unwrap();
        assert_eq!(
            shell(folder, &format!("'{}' {line}", env!("CARGO_BIN_EXE_phizz"))),
            2,
            "{line}"
        );
        assert_eq!(fs::read(folder.join(input)).unwrap(), before, "{line}");
    }
    for _ in 0..2 {
        assert_eq!(run(folder, "check in --junit in/report.xml").0, 0);
    }
}

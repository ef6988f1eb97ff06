//! A finding as a Markdown draft for the compiler's tracker. A person reads it and files it.

use std::path::Path;
use std::process::{Command, Stdio};

use phizz_engine::{Counters, Target, Trace};

use super::Finding;
use crate::case::Case;
use crate::compiler::Engine;
use crate::setup::Setup;
use crate::verdict::Kind;
use crate::wrap::callable;

pub fn write(finding: &Finding, case: &Case, target: Target, setup: &Setup) -> String {
    let what = match finding.kind {
        Kind::WrongCode => "Wrong code",
        Kind::IllegalCode => "Illegal code",
        Kind::Invariant => "Broken invariant",
        Kind::Refuted => "Refuted proof",
        Kind::Crash => "Crash",
        Kind::Hang => "Hang",
    };
    let pass = finding.pass.as_ref().map(|pass| format!(" in `{}`", pass.replace('`', "'")));
    let mut text = format!("# {what}{} on {target}\n\n", pass.unwrap_or_default());
    text += "Found by fuzzing with phizz, whose reference interpreter finds no undefined behaviour \
        in this program on the inputs in its `run` lines.\n";
    let version = format!("phizz {}\n{}", env!("CARGO_PKG_VERSION"), compiler_version(setup));
    let sections = [
        ("Program", "llvm", Some(case.to_program().to_string())),
        (
            "Input",
            "text",
            finding.input.as_ref().map(|input| input.trim_start_matches("; run: ").into()),
        ),
        ("What goes wrong", "text", Some(finding.detail.clone())),
        ("Disassembly", "asm", disassembly(&callable(case), target, setup)),
        ("Versions", "text", Some(version)),
        ("Replay", "sh", Some(finding.replay.clone())),
    ];
    for (heading, language, body) in sections {
        text.extend(body.map(|body| format!("\n## {heading}\n\n{}", fenced(language, &body))));
    }
    text
}

/// The fence is longer than any run of backticks inside it.
fn fenced(language: &str, body: &str) -> String {
    let longest = body.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", body.trim_matches('\n'))
}

fn output_of(command: &mut Command) -> Option<String> {
    let output =
        command.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into())
}

fn compiler_version(setup: &Setup) -> String {
    let name = setup.compiler.name();
    if setup.compiler.as_engine().is_some() {
        return "its built-in engine".into();
    }
    let banner = output_of(Command::new(name).arg("--version")).unwrap_or_default();
    let version = banner.lines().find(|line| line.contains("version")).unwrap_or("unknown version");
    format!("{name}: {}", version.trim())
}

/// `None` if the compiler gives no code, or if there is no `llvm-objdump` beside an `llc`.
fn disassembly(case: &Case, target: Target, setup: &Setup) -> Option<String> {
    if let Some(engine) = setup.compiler.as_engine() {
        // The code that a checker rejects is worth seeing too.
        let options = phizz_engine::Options {
            is_checked: false,
            ..engine.options(&case.headers, target).ok()?
        };
        let compile = |trace: &mut Trace| {
            Ok(phizz_engine::compile(case.module.clone(), &options, trace)?.assembly())
        };
        return Engine::guard(&mut Trace::default(), compile).ok();
    }
    let llc = Path::new(setup.compiler.name());
    let suffix = llc.file_name()?.to_str()?.strip_prefix("llc")?;
    let object = setup
        .compiler
        .compile(std::slice::from_ref(case), target, &mut Counters::default())
        .ok()?;
    let file = tempfile::NamedTempFile::new().ok()?;
    std::fs::write(&file, object).ok()?;
    let mut objdump = Command::new(llc.with_file_name(format!("llvm-objdump{suffix}")));
    let listing = output_of(objdump.args(["-dr", "--no-show-raw-insn"]).arg(file.path()))?;
    Some(listing[listing.find("Disassembly")?..].into())
}

//! The draft of format 1. Such a folder has no checksums, so only this text shows that it is unedited.

use super::draft::{code_span, fenced};
use super::{DISASSEMBLY, Folder, REDUCED};
use crate::verdict::Kind;

pub fn write(Folder { record, files, .. }: &Folder) -> String {
    let (finding, target) = (&record.finding, &record.finding.target);
    let what = match finding.kind {
        Kind::WrongCode => "Wrong code",
        Kind::IllegalCode => "Illegal code",
        Kind::Invariant => "Broken invariant",
        Kind::Refuted => "Refuted proof",
        Kind::Crash => "Crash",
        Kind::Hang => "Hang",
    };
    let pass = finding.pass.as_ref().map(|pass| format!(" in {}", code_span(&pass.to_string())));
    let mut text = format!("# {what}{} on {target}\n\n", pass.unwrap_or_default());
    text += "Found by fuzzing with phizz, whose reference interpreter finds no undefined behaviour \
        in this program on the inputs in its `run` lines.\n";
    text.extend(
        finding.confirmed_on.iter().map(|executor| format!("The code also fails on {executor}.\n")),
    );
    let version =
        format!("phizz {}\n{}: {}", record.version, finding.compiler, record.compiler_version);
    let elsewhere = String::from_iter(finding.elsewhere.iter().map(|other| format!("{other}\n")));
    let sections = [
        ("Program", "llvm", files.get(REDUCED).cloned()),
        (
            "Input",
            "text",
            finding.input.as_ref().map(|input| input.trim_start_matches("; run: ").into()),
        ),
        ("What goes wrong", "text", Some(finding.detail.clone())),
        ("Disassembly", "asm", files.get(DISASSEMBLY).cloned()),
        ("Other releases and settings", "text", Some(elsewhere).filter(|text| !text.is_empty())),
        ("Versions", "text", Some(version)),
        ("Replay", "sh", Some(finding.replay.clone())),
    ];
    for (heading, language, body) in sections {
        text.extend(body.map(|body| format!("\n## {heading}\n\n{}", fenced(language, &body))));
    }
    text
}

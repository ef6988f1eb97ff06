//! A finding as a Markdown draft for the compiler's tracker. A person reads it and files it.

use super::folder::{Excerpt, Record};
use super::{DISASSEMBLY, Finding, Folder, REDUCED};
use crate::reproduce::SCRIPT;

/// For a pass on IR, its input and its output.
pub const PAIR: &str = "pair.ll";

pub fn write(Folder { record, files, .. }: &Folder) -> String {
    let Record { finding, excerpt, version, compiler_version, .. } = record;
    let title = finding.assessment.title.clone().unwrap_or(code_span(&finding.signature));
    let program = excerpt.as_ref().map(|it| &it.program).or(files.get(REDUCED));
    let code = match excerpt {
        Some(Excerpt { output, .. }) => {
            output.as_ref().map(|(text, language)| fenced(language, text))
        }
        None => files.get(DISASSEMBLY).map(|text| fenced("asm", text)),
    };
    let is_ir = excerpt.iter().flat_map(|it| &it.output).any(|(_, language)| language == "llvm");
    let input = |line: &String| {
        let legend = "\n`&a` points to a buffer `a`. That holds the items in brackets: so many `zero` bytes, or bytes in hexadecimal.\n";
        fenced("text", line.trim_start_matches("; run: "))
            + if line.contains(" with ") { legend } else { "" }
    };
    let command = |it: &Excerpt| {
        format!(
            "{}\n[Compiler Explorer, with trunk]({})\n",
            fenced("sh", &it.command),
            escaped(&it.link)
        )
    };
    let elsewhere = String::from_iter(finding.elsewhere.iter().map(|other| format!("{other}\n")));
    let versions = format!("phizz {version}\n{}: {compiler_version}", finding.compiler);
    let replay = format!(
        "`{SCRIPT} [COMPILER]` exits with 1 if the bug shows, and suits `git bisect run`. With phizz:\n\n{}",
        fenced("sh", &finding.replay)
    );
    let sections = [
        ("Program", program.map(|text| fenced("llvm", text))),
        ("Command", excerpt.as_ref().map(command)),
        ("Input", finding.input.as_ref().map(input)),
        ("What goes wrong", Some(what_goes_wrong(finding))),
        (if is_ir { "Output" } else { "Disassembly" }, code),
        ("Blame", blame(finding, files.contains_key(PAIR))),
        (
            "Other releases and settings",
            (!elsewhere.is_empty()).then(|| fenced("text", &elsewhere)),
        ),
        ("Versions", Some(fenced("text", &versions))),
        ("Replay", Some(replay)),
    ];
    let mut text = format!("# {}\n\n{}", crate::plain::line(&title), opening(finding));
    for (heading, body) in sections {
        text.extend(body.map(|body| format!("\n## {heading}\n\n{body}")));
    }
    text
}

fn opening(finding: &Finding) -> String {
    let mut text = "Found by fuzzing with phizz.".to_owned();
    let notes = [
        (
            finding.input.is_some(),
            "Its reference interpreter finds no undefined behaviour in this program on the input below.",
        ),
        (finding.assessment.regression, "It is a regression: an earlier build gets it right."),
        (finding.is_fixed_later(), "**A later release gets it right.**"),
        (finding.assessment.reduced == Some(false), "**The program is not reduced.**"),
    ];
    text.extend(notes.into_iter().filter(|note| note.0).flat_map(|note| [" ", note.1]));
    text + "\n"
}

fn what_goes_wrong(finding: &Finding) -> String {
    let lines = [&finding.detail].into_iter().chain(&finding.assessment.junk);
    let mut text = fenced("text", &Vec::from_iter(lines.map(String::as_str)).join("\n"));
    text.extend(finding.confirmed_on.iter().map(|it| format!("\nThe code also fails on {it}.\n")));
    text
}

fn blame(finding: &Finding, has_pair: bool) -> Option<String> {
    let pass = code_span(&finding.pass.as_ref()?.to_string());
    let certainty = finding.assessment.certainty.map(|it| format!(" That is {it}."));
    let mut text = format!("The pass is {pass}.{}\n", certainty.unwrap_or_default());
    let cures = Vec::from_iter(finding.assessment.cures.iter().map(|it| code_span(it)));
    text.extend(
        (!cures.is_empty()).then(|| format!("The program passes with {}.\n", cures.join(" or "))),
    );
    text.extend(
        has_pair
            .then(|| format!("`{PAIR}` has the pass's input and output as `@src` and `@tgt`.\n")),
    );
    Some(text)
}

/// An address that cannot end its link.
fn escaped(address: &str) -> String {
    address.replace(|letter: char| !letter.is_ascii_graphic() || "()<>".contains(letter), "")
}

/// Text that stays text, also in a table.
pub fn code_span(text: &str) -> String {
    let plain = |letter: char| match letter {
        '`' => '\'',
        '|' => '¦',
        _ if letter.is_control() => ' ',
        _ => letter,
    };
    format!("`{}`", String::from_iter(text.chars().map(plain)))
}

/// The fence is longer than any run of backticks inside it.
pub fn fenced(language: &str, body: &str) -> String {
    let longest = body.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", body.trim_matches('\n'))
}

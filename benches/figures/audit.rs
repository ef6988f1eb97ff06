//! `check --lit` on folders of LLVM's tests, beside the tool alone on the same files and flags.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{number, phizz, table, timed};

/// Holds folders, separated as in `PATH`.
const FOLDERS: &str = "PHIZZ_AUDIT";

pub fn measure() {
    let Some(folders) = std::env::var_os(FOLDERS) else {
        return println!("skipped: {FOLDERS} names no folder of LLVM's tests");
    };
    table(&[
        "Folder",
        "Functions",
        "Compared",
        "Blocks run",
        "Findings",
        "Audit, s",
        "Tool alone, s",
        "Ratio",
    ]);
    std::env::split_paths(&folders).for_each(|folder| audit(&folder));
}

/// Takes the files at the top of the folder.
fn audit(folder: &Path) {
    let is_for_opt = folder.components().any(|part| part.as_os_str() == "Transforms");
    let (tool, output) = if is_for_opt { ("opt-22", "-S") } else { ("llc-22", "-filetype=obj") };
    let entries = folder.read_dir().expect("the folder can be read").flatten();
    let files = entries.map(|it| it.path().display().to_string()).filter(|it| it.ends_with(".ll"));
    let files = BTreeSet::from_iter(files);
    let options = ["check", "--lit", "--jobs", "1", "--compiler", tool].into_iter();
    let (report, seconds) =
        timed(|| phizz(&Vec::from_iter(options.chain(files.iter().map(String::as_str)))));

    let ((), alone) = timed(|| {
        for words in honoured_lines(&report) {
            let mut command = Command::new(tool);
            command.args(words).args([output, "-o", "/dev/null"]).stderr(Stdio::null());
            command.status().expect("the tool starts");
        }
    });
    let [all, compared, blocks, executed] =
        ["distinct_functions", "compared_functions", "blocks", "executed_blocks"]
            .map(|field| number(&report, field));
    println!(
        "| `{}` | {all} | {:.1}% | {:.1}% | {} | {seconds:.1} | {alone:.1} | {:.2} |",
        folder.file_name().unwrap_or_default().display(),
        100.0 * compared / all,
        100.0 * executed / blocks,
        report["findings"].as_array().map_or(0, Vec::len),
        seconds / alone,
    );
}

/// The file and the flags of each distinct line that the audit took.
fn honoured_lines(report: &Value) -> BTreeSet<Vec<&str>> {
    fn words(line: &Value) -> Vec<&str> {
        let flags = line["flags"].as_array().into_iter().flatten();
        [&line["file"]].into_iter().chain(flags).filter_map(Value::as_str).collect()
    }
    let lines = report["run_lines"].as_array().into_iter().flatten();
    lines.filter(|line| line["reason"].is_null()).map(words).collect()
}

//! A compiler is tested on the function that the user wrote, with the meaning of its own release.
//!
//! Each line `; expect: STATUS ARGUMENTS` of a file in `cases/` is a run of `phizz check` on it. Where it
//! ends with `| SCRIPT`, the compiler is `opt-22` with that `sed` script applied to its output.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/files.rs"]
mod files;
mod intrinsics;

use std::fs;
use std::path::Path;

use common::json;
use files::folder_with;

/// Takes `opt`'s options, of which the output follows `-o`.
const EDITED_OPT: &str = r#"#!/bin/sh
opt-22 "$@" || exit
while [ $# -gt 1 ]; do [ "$1" = -o ] && sed -E -i -f "$(dirname "$0")/script" "$2"; shift; done
exit 0
"#;

/// Crashes on a program that has every line of `needs`.
const FUSSY_LLC: &str = r#"#!/bin/sh
for word; do case $word in *.ll) input=$word;; esac; done
[ -n "$input" ] || exec llc-22 "$@"
while IFS= read -r text; do grep -qF -e "$text" "$input" || exec llc-22 "$@"; done < "$(dirname "$0")/needs"
kill -SEGV $$
"#;

const ANNOTATED: &str = include_str!("annotated.ll");

#[test]
fn each_case_gets_its_status() {
    let (cases, mut wrong, mut count) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/as_written/cases"), Vec::new(), 0);
    for path in cases.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap();
        for line in text.lines().filter_map(|line| line.strip_prefix("; expect: ")) {
            let (words, script) =
                line.split_once(" | ").map_or((line, None), |it| (it.0, Some(it.1)));
            let folder = folder_with(&[
                ("f.ll", &text),
                ("opt", EDITED_OPT),
                ("script", script.unwrap_or("")),
            ]);
            let (status, mut arguments) = (&words[..1], vec!["check", "f.ll"]);
            arguments.extend(words.split(' ').skip(1));
            arguments.extend(script.iter().flat_map(|_| {
                ["--target", "x86-64", "--compiler", "./opt", "--", "-passes=verify"]
            }));
            let (actual, report) = json(folder.path(), &arguments);
            if actual.to_string() != status {
                wrong.push(format!("{}: {line}\n{report:#}", path.display()));
            }
            count += 1;
        }
    }
    assert!(count > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_compiler_sees_every_annotation() {
    let needs: String = ANNOTATED
        .lines()
        .filter_map(|line| Some(format!("{}\n", line.strip_prefix("; sees: ")?)))
        .collect();
    let program: String = ANNOTATED
        .lines()
        .filter(|line| !line.starts_with(';'))
        .map(|line| format!("{line}\n"))
        .collect();
    let status = |needs: &str| {
        let folder = folder_with(&[("f.ll", &program), ("llc", FUSSY_LLC), ("needs", needs)]);
        json(folder.path(), &["check", "f.ll", "--compiler", "./llc", "--", "-O2"]).0
    };
    assert_eq!([status(&needs), status(&format!("{needs}absent\n"))], [1, 0]);
}

#[test]
fn reduction_keeps_the_annotations_that_the_failure_needs_and_no_other() {
    let needs = ["tail call fastcc", "optsize", "!range", "x86_64-pc-linux-musl"];
    let folder = folder_with(&[
        ("f.ll", ANNOTATED),
        ("llc", FUSSY_LLC),
        ("needs", &(needs.join("\n") + "\n")),
    ]);
    let (status, report) = json(
        folder.path(),
        &["reduce", "f.ll", "-o", "small.ll", "--compiler", "./llc", "--", "-O2"],
    );
    assert_eq!(status, 0, "{report:#}");
    let small = fs::read_to_string(folder.path().join("small.ll")).unwrap();
    assert!(needs.iter().all(|text| small.contains(text)), "{small}");
    let unneeded =
        ["noalias", "!prof", "llvm.expect", "section", "PIC Level", "target-cpu", "!dbg"];
    assert!(!unneeded.iter().any(|text| small.contains(text)), "{small}");
}

#[test]
fn a_triple_and_features_choose_the_target() {
    let targets = |preamble: &str, attributes: &str| {
        let text = format!("{preamble}\ndefine i32 @f(i32 %x) {attributes} {{\n  ret i32 %x\n}}\n");
        let (_, report) = json(folder_with(&[("f.ll", &text)]).path(), &["check", "f.ll"]);
        let listed = report["functions"].as_array().unwrap().iter();
        Vec::from_iter(
            listed.map(|it| format!("{} {}", it["target"], it["status"]).replace('"', "")),
        )
    };
    assert_eq!(targets("target triple = \"x86_64-apple-macosx\"", ""), ["x86-64 agreed"]);
    assert_eq!(targets("target triple = \"arm64\"", ""), ["aarch64 agreed"]);
    assert_eq!(
        targets("target triple = \"aarch64\"", "\"target-features\"=\"+neon,+sve\""),
        ["sve agreed"]
    );
    assert_eq!(targets("", "\"target-features\"=\"+avx2\""), ["x86-64 agreed"]);
    assert_eq!(targets("target triple = \"riscv64\"", ""), ["riscv64 skipped"]);
    assert_eq!(targets("; target: aarch64\ntarget triple = \"riscv64\"", ""), ["aarch64 agreed"]);
}

/// Such a file is compiled in one module, and each function still gets a verdict of its own.
#[test]
fn a_long_chain_of_calls_is_checked() {
    let link = |n: usize| {
        let linkage = ["", "internal "][n % 2];
        let operation = if n == 398 { "sub i64 0".into() } else { format!("add i64 {n}") };
        format!(
            "define {linkage}i64 @f{n}(i64 %x) {{\n  %a = {operation}, %x\n  %r = call i64 @f{}(i64 %a)\n  ret i64 %r\n}}\n",
            n - 1
        )
    };
    let text = "define i64 @f0(i64 %x) {\n  ret i64 %x\n}\n".to_owned()
        + &(1..400).map(link).collect::<String>();
    let folder = folder_with(&[("f.ll", &text)]);
    let failed = |options: &[&str]| {
        let (_, report) =
            json(folder.path(), &[&["check", "f.ll", "--target", "x86-64"], options].concat());
        assert_eq!(report["programs"], 400, "{report:#}");
        let listed =
            report["functions"].as_array().unwrap().iter().filter(|it| it["status"] != "agreed");
        Vec::from_iter(listed.map(|it| it["function"].as_str().unwrap().to_owned()))
    };
    assert_eq!(failed(&[]), [""; 0]);
    assert_eq!(failed(&["--plant", "fold-subtraction-commutes"]), ["f398", "f399"]);
}

#[test]
fn a_comment_that_is_nearly_a_run_line_or_a_header_gets_a_note() {
    let text = "; target: AArch64\n;; run: @f() == 2\n; run: f() == 2\n; run: it twice\n\
        define i8 @f() {\n  ret i8 1\n}\n";
    let (_, report) = json(folder_with(&[("f.ll", text)]).path(), &["check", "f.ll"]);
    let lines = report["notes"].as_array().unwrap().iter().map(|note| &note["line"]);
    assert_eq!(Vec::from_iter(lines), [1, 2, 3]);
}

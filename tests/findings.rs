//! Planted faults become small, rightly blamed, distinct findings, and `reduce` keeps its promises.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use phizz_engine::Fault;
use serde_json::Value;

use common::json;

const FIVE: [Fault; 5] = [
    Fault::FoldRemainderMaskTooWide,
    Fault::FoldSubtractionCommutes,
    Fault::IselCompareImmUnextended,
    Fault::AbiNarrowArgumentUnextended,
    Fault::RaCycleReversed,
];

fn run(folder: &Path, line: &str) -> (i32, Value) {
    json(folder, &Vec::from_iter(line.split(' ')))
}

fn findings(folder: &Path, faults: &[Fault], options: &str) -> Vec<Value> {
    let faults = Vec::from_iter(faults.iter().map(Fault::to_string)).join(",");
    let (status, report) =
        run(folder, &format!("fuzz --target aarch64 --plant {faults} {options}"));
    assert_eq!(status, 1, "{report:#}");
    report["findings"].as_array().unwrap().clone()
}

fn replays(folder: &Path, finding: &Value) -> bool {
    let mut shell = Command::new("sh");
    shell.current_dir(folder).args(["-c", finding["replay"].as_str().unwrap()]);
    shell.output().unwrap().status.code() == Some(1)
}

#[test]
fn a_fault_of_lanes_or_of_expansion_is_one_finding_in_its_pass() {
    for fault in
        [Fault::LaneExitPhiFolded, Fault::SveTernaryAddendSwapped, Fault::SveDestSharesSource]
    {
        let (folder, target) = (tempfile::tempdir().unwrap(), fault.target());
        let (_, report) =
            run(folder.path(), &format!("fuzz --target {target} --plant {fault} --programs 400"));
        let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
        assert!(
            finding["pass"] == fault.info().pass || cfg!(not(feature = "verify")),
            "{finding:#}"
        );
    }
}

/// The wrong remainder sends one lane round a loop or out of bounds, and another lane shows it.
#[test]
fn a_pass_is_blamed_for_what_one_lane_does_to_its_wave() {
    const PROGRAM: &str = "; target: wave32
; run: @f(0, 0)
; run: @f(7, 1)
define void @f(i32 %x, i32 %least) {
entry:
  %odd = urem i32 %x, 2
  br label %loop
loop:
  %done = icmp uge i32 %least, %odd
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.ll"), PROGRAM).unwrap();
    let (_, report) = run(folder.path(), &format!("reduce in.ll -o out.ll --plant {}", FIVE[0]));
    assert_eq!(report["finding"]["pass"], "fold", "{report:#}");
}

#[test]
fn the_allocator_is_not_blamed_for_code_that_it_was_given_wrong() {
    const PROGRAM: &str = "; target: wave32
; run: @f(0, false)
define i32 @f(i32 %x, i1 %again) {
entry:
  br label %loop
loop:
  br i1 %again, label %body, label %skip
body:
  %same = icmp eq i32 %x, %x
  br i1 %again, label %loop, label %leave
leave:
  br label %exit
exit:
  %result = zext i1 %same to i32
  ret i32 %result
skip:
  ret i32 0
}
";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.ll"), PROGRAM).unwrap();
    let (_, report) = run(folder.path(), "check in.ll --plant lane-exit-phi-folded");
    assert_eq!(report["findings"][0]["pass"], "lane-phis", "{report:#}");
}

/// The reference cannot run what folding makes of one of these programs.
#[test]
fn one_fault_does_not_confuse_the_blame_of_another() {
    let (folder, options) = (tempfile::tempdir().unwrap(), "--programs 600 --seed 20270102");
    let faults = [Fault::FoldSubtractionCommutes, Fault::FrameOddSlotCount];
    let found = findings(folder.path(), &faults, options);
    assert!(found.len() == 2 && found.iter().all(|it| replays(folder.path(), it)), "{found:#?}");
}

#[test]
fn five_faults_give_five_small_findings_whatever_the_jobs_and_seed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let found = findings(folder, &FIVE, "--programs 400 --jobs 1");
    let mut passes = Vec::from_iter(found.iter().map(|finding| finding["pass"].as_str().unwrap()));
    let mut planted = FIVE.map(|fault| fault.info().pass);
    passes.sort_unstable();
    planted.sort_unstable();
    assert_eq!(passes, planted, "{found:#?}");
    assert_eq!(fs::read_dir(folder.join("phizz-out")).unwrap().count(), 5 + 1, "with the states");
    for finding in &found {
        let file = finding["file"].as_str().unwrap();
        assert!(finding["instructions"].as_u64().unwrap() <= 10 && replays(folder, finding));
        assert_eq!(run(folder, &format!("check {file}")).0, 0, "it fails only with the fault");
        let read = |name| fs::read_to_string(folder.join(file).with_file_name(name)).unwrap();
        let saved: Value = serde_json::from_str(&read("finding.json")).unwrap();
        assert_eq!((&saved["format"], &saved["count"]), (&2.into(), &finding["count"]));
        assert!(
            read("report.md").contains("## Disassembly") && read("original.ll").contains("; run")
        );
    }
    fs::remove_dir_all(folder.join("phizz-out")).unwrap();
    assert_eq!(findings(folder, &FIVE, "--programs 400 --jobs 3"), found);
    let signatures =
        |found: &[Value]| BTreeSet::from_iter(found.iter().map(|one| one["signature"].to_string()));
    assert_eq!(signatures(&findings(folder, &FIVE, "--programs 400 --seed 1")), signatures(&found));
}

#[test]
fn execution_alone_finds_a_fault_of_the_allocator_which_is_still_blamed() {
    let folder = tempfile::tempdir().unwrap();
    let found = findings(folder.path(), &[Fault::RaCycleReversed], "--programs 300 --no-checkers");
    assert!(
        found.iter().all(|one| one["pass"] == "regalloc" && one["kind"] != "invariant"),
        "{found:#?}"
    );
}

#[test]
fn reduce_shrinks_a_file_by_the_compiler_or_by_a_script() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let found = findings(folder, &FIVE[..1], "--programs 30 --no-reduce");
    let original = fs::read(folder.join(found[0]["file"].as_str().unwrap())).unwrap();
    fs::write(folder.join("in.ll"), &original).unwrap();
    let (status, report) = run(folder, &format!("reduce in.ll -o out.ll --plant {}", FIVE[0]));
    assert_eq!((status, &report["instructions_after"]), (0, &2.into()), "{report:#}");
    assert!(replays(folder, &report["finding"]));

    // This script would be content with a division by zero, and notes any that it is offered.
    let phizz = env!("CARGO_BIN_EXE_phizz");
    let script =
        format!("#!/bin/sh\n'{phizz}' run \"$1\" || touch undefined\ngrep -q urem \"$1\"\n");
    fs::write(folder.join("test"), script).unwrap();
    fs::set_permissions(folder.join("test"), fs::Permissions::from_mode(0o755)).unwrap();
    let (status, report) = run(folder, "reduce in.ll -o out.ll --test test");
    assert_eq!((status, &report["instructions_after"]), (0, &2.into()), "{report:#}");
    assert!(!folder.join("undefined").exists());

    for refused in ["-o in.ll --test test", "-o no.ll --test false", "-o no.ll --test absent"] {
        assert_eq!(run(folder, &format!("reduce in.ll {refused}")).0, 2, "{refused}");
    }
    assert!(fs::read(folder.join("in.ll")).unwrap() == original && !folder.join("no.ll").exists());
}

#[test]
fn reduce_takes_an_artifact_that_is_not_a_program() {
    let folder = tempfile::tempdir().unwrap();
    let is_reduced = |seed: u64| {
        let bytes = (0..4000)
            .map(|index| ((seed + index).pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8);
        fs::write(folder.path().join("crash-1"), Vec::from_iter(bytes)).unwrap();
        let line = format!("reduce crash-1 -o out.ll --target x86-64 --plant {}", FIVE[0]);
        run(folder.path(), &line).1["instructions_after"] == 2
    };
    assert!((0..40).any(is_reduced));
}

#[test]
fn the_engine_gets_the_whole_corpus_right() {
    let (status, report) = run(env!("CARGO_MANIFEST_DIR").as_ref(), "check corpus");
    assert_eq!(status, 0, "{report:#}");
}

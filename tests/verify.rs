//! `phizz verify`, and proofs in campaigns.

#![cfg(feature = "verify")]

mod common;
#[path = "common/files.rs"]
mod files;

use std::fs;

use common::json;
use files::folder_with;
use serde_json::Value;

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verify");
const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/proofs");

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_default()
}

/// An `open` pair is wrong, or not known to be right, in a way that no run shows. Most wrong pairs
/// differ for one argument in 2 to the 64, so that only the prover stands between them and `proved`.
#[test]
fn each_pair_gets_its_verdict_and_each_counterexample_replays() {
    let folder = tempfile::tempdir().unwrap();
    let (status, report) = json(folder.path(), &["verify", CORPUS]);
    assert_eq!(status, 1);
    let results = report["results"].as_array().unwrap();
    assert!(results.len() > 30);
    for result in results {
        let source = fs::read_to_string(text(result, "file")).unwrap();
        let allowed: &[&str] = match source.lines().next().unwrap() {
            "; expect: valid" => &["proved"],
            "; expect: invalid" => &["refuted"],
            "; expect: wrong" => &["refuted", "unknown"],
            _ => &["bounded", "unknown"],
        };
        assert!(allowed.contains(&text(result, "verdict")), "{result}");
        if let Some(file) = result["counterexample"].as_str() {
            assert_eq!(json(folder.path(), &["verify", file]).0, 1, "{result}");
        }
    }
    let late = results.iter().find(|result| text(result, "file").ends_with("late-iteration.ll"));
    assert!(text(late.unwrap(), "input").contains("(100001)"));
}

#[test]
fn the_exit_status_follows_the_verdict() {
    let folder = tempfile::tempdir().unwrap();
    for (file, status) in
        [("irreducible", 0), ("stores-swapped", 1), ("absent", 2), ("never-ends", 3)]
    {
        assert_eq!(json(folder.path(), &["verify", &format!("{CORPUS}/{file}.ll")]).0, status);
    }
    let file = format!("{CORPUS}/store-forwarded.ll");
    let (status, report) = json(folder.path(), &["verify", "--effort", "1", &file]);
    assert!(status == 3 && text(&report["results"][0], "reason").contains("--effort"), "{report}");
}

#[test]
fn a_campaign_proves_its_promotions() {
    let folder = tempfile::tempdir().unwrap();
    let (status, report) =
        json(folder.path(), &["fuzz", "--target", "aarch64", "--programs", "40", "--prove"]);
    let verdicts = report["proofs"]["promote"].as_object().unwrap();
    let all: u64 = verdicts.values().filter_map(Value::as_u64).sum();
    assert!(status == 0 && verdicts["proved"].as_u64().unwrap() + 1 >= all.max(8), "{report}");
}

#[test]
fn a_wrong_pass_is_refuted() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f.ll"), include_str!("verify/passes.ll")).unwrap();
    assert_eq!(json(folder.path(), &["verify", "f.ll"]).0, 0);
    for (fault, pass) in [
        ("fold-subtraction-commutes", "fold"),
        ("ext-either-wrap-flag", "promote"),
        ("ext-nneg-carried", "promote"),
        ("mem-leaf-index-ignored", "memopt"),
    ] {
        let (status, report) = json(folder.path(), &["verify", "f.ll", "--plant", fault]);
        let results = report["results"].as_array().unwrap();
        assert!(
            status == 1 && results.iter().any(|result| text(result, "pass") == pass),
            "{fault}: {report}"
        );
    }
}

/// Runs `verify` on a text.
fn verify(text: &str, options: &[&str]) -> (i32, Value) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f.ll"), text).unwrap();
    json(folder.path(), &[&["verify", "f.ll"], options].concat())
}

fn identity(name: &str) -> String {
    format!("define i8 @{name}(i8 %x) {{\n  ret i8 %x\n}}\n")
}

#[test]
fn half_a_pair_is_an_error() {
    let file = |names: &[&str]| String::from_iter(names.iter().map(|name| identity(name)));
    for names in [&["src", "trg"][..], &["tgt"], &["src1", "tgt2"], &["src", "tgt", "srcB"]] {
        let (status, report) = verify(&file(names), &[]);
        assert!(
            status == 2 && text(&report, "error").contains("half a pair"),
            "{names:?}: {report}"
        );
    }
    let caller = "define i8 @src(i8 %x) {\n  %y = call i8 @src_part(i8 %x)\n  ret i8 %y\n}\n";
    assert_eq!(verify(&(file(&["src_part", "tgt"]) + caller), &[]).0, 0);
    assert_eq!(verify(&file(&["src_length"]), &["--passes", "fold"]).0, 0);
}

#[test]
fn unchanged_functions_are_counted_apart() {
    let folder = tempfile::tempdir().unwrap();
    let folded = "define i8 @g(i8 %x) {\n  %y = add i8 %x, 0\n  ret i8 %y\n}\n";
    fs::write(folder.path().join("f.ll"), identity("f") + folded).unwrap();
    let (status, report) = json(folder.path(), &["verify", "f.ll"]);
    let results = [0, 1].map(|at| &report["results"][at]);
    assert_eq!(status, 0);
    assert_eq!(
        results.map(|it| (text(it, "verdict"), it["changed"] == true)),
        [("proved", false), ("proved", true)]
    );
    let output = common::phizz(folder.path(), &["verify", "f.ll"]).output().unwrap();
    let summary = "2 functions: 1 proved, 0 refuted, 0 bounded, 0 unknown, 1 unchanged.\n";
    assert!(String::from_utf8_lossy(&output.stdout).ends_with(summary));
}

#[test]
fn counterexamples_in_format_1_replay() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["layout", "internal"] {
        let (status, report) =
            json(folder.path(), &["verify", &format!("{FILES}/format-1-{name}.ll")]);
        assert!(status == 1 && report["error"].is_null(), "{report}");
    }
}

#[test]
fn an_old_counterexample_runs_with_the_layout_that_it_had() {
    let text = "; A counterexample of phizz 0.1.0, in format 1.
; run: @src() == 8
define i64 @src() {
  %field = getelementptr { i32, i64 }, ptr null, i64 0, i32 1
  %offset = ptrtoint ptr %field to i64
  ret i64 %offset
}";
    let (status, report) = json(folder_with(&[("f.ll", text)]).path(), &["run", "f.ll"]);
    assert_eq!(status, 0, "{report:#}");
}

#[test]
fn a_rerun_keeps_the_edits_to_a_counterexample() {
    let folder = tempfile::tempdir().unwrap();
    let refute = || json(folder.path(), &["verify", &format!("{CORPUS}/stores-swapped.ll")]).0;
    assert_eq!(refute(), 1);
    let saved = fs::read_dir(folder.path().join("phizz-out")).unwrap().next().unwrap().unwrap();
    fs::write(saved.path(), "; My notes.").unwrap();
    assert_eq!((refute(), fs::read_to_string(saved.path()).unwrap()), (1, "; My notes.".into()));
}

#[test]
fn the_layout_is_llvms_own_unless_a_target_is_named() {
    let (_, pair) = include_str!("verify/format-1-layout.ll").split_once('\n').unwrap();
    assert_eq!([verify(pair, &[]).0, verify(pair, &["--target", "x86-64"]).0], [0, 1]);
}

/// Without a bound on all the work, each of these takes minutes.
#[test]
fn effort_bounds_the_work_on_large_functions() {
    let repeat = |count: usize, line: &dyn Fn(usize, usize) -> String| {
        String::from_iter((0..count).map(|at| line(at, at + 1)))
    };
    let chain = repeat(4200, &|at, next| {
        format!("%v{next} = {} i64 %v{at}, {}\n", ["add", "xor"][at % 2], 1 + at % 2 * 2)
    });
    let deep = |result| {
        format!(
            "{chain}%c = icmp eq i64 %v4200, 1234567\nbr i1 %c, label %a, label %b\nb:\nret i64 0\na:\nret i64 {result}\n"
        )
    };
    let loads = |factor: usize| {
        let load = |at, next| {
            let index = at * factor % 1000;
            format!(
                "%i{at} = xor i64 %v0, {index}\n%q{at} = getelementptr i64, ptr %p, i64 %i{at}\n%l{at} = load i64, ptr %q{at}\n%v{next} = add i64 %v{at}, %l{at}\n"
            )
        };
        repeat(1000, &load) + "ret i64 %v1000\n"
    };
    for [source, target] in [[deep(1), deep(2)], [loads(1), loads(7)]] {
        let define = |name, body| format!("define i64 @{name}(i64 %v0, ptr %p) {{\n{body}}}\n");
        let (status, report) =
            verify(&(define("src", source) + &define("tgt", target)), &["--effort", "100000"]);
        assert!(
            status == 3 && text(&report["results"][0], "reason").contains("--effort"),
            "{report}"
        );
    }
}

#[test]
fn an_opt_may_change_what_is_internal_and_one_bad_file_stops_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let good = format!("{FILES}/internal.ll");
    // LLVM refuses this, since the attribute does not suit the type.
    fs::write(
        folder.path().join("bad.ll"),
        "declare void @g(i8 nonnull)\n".to_string() + &identity("f"),
    )
    .unwrap();
    let options = ["--compiler", "opt-22", "--passes", "ipsccp,globalopt,constmerge"];
    let (status, report) = json(folder.path(), &[&["verify", &good][..], &options].concat());
    assert!(status == 0 && text(&report["internal"][0], "function") == "add", "{report}");
    let (status, all) = json(folder.path(), &[&["verify", "bad.ll", &good][..], &options].concat());
    assert!(status == 2 && all["results"] == report["results"], "{all}");
}

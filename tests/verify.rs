//! `phizz verify`, and proofs in campaigns.

#![cfg(feature = "verify")]

mod common;

use std::fs;

use common::json;
use serde_json::Value;

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/proofs");

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_default()
}

/// An `open` pair is wrong, or not known to be right, in a way that no run shows.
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

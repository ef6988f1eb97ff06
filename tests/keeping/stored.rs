//! What release 0.1.0 stored, in `format-1/`, still opens whole.

use std::path::Path;

use serde_json::json;

use crate::{Desk, excuses, files_under, findings, folder_of};

const OPTIONS: &str = "--target aarch64 --size 20 --programs 100";
const FAULTS: &str = "--plant fold-subtraction-commutes,legalise-borrow-when-equal";
const FINDING: &str = "finished/fold-fold-identity-9b7543eab3";

fn desk() -> Desk {
    let (desk, stored) =
        (Desk::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/keeping/format-1"));
    for (path, text) in files_under(&stored) {
        desk.write(path.strip_prefix(&stored).unwrap(), &text);
    }
    desk
}

#[test]
fn a_report_has_its_counts_its_gaps_and_its_edits() {
    let desk = desk();
    let (status, report) = desk.run("report finished --known finished --out merged");
    let finding = &findings(&report)[0];
    assert_eq!(
        json!([status, report["programs"], report["complete"], finding["count"], finding["known"]]),
        json!([0, 100, true, 2, true])
    );
    assert!(desk.path("merged/fold-fold-identity-e25f43071a/reduced.ll").exists());
    assert!(!desk.path(folder_of(finding).join("report.new.md")).exists());

    desk.write(format!("{FINDING}/report.md"), "My edit");
    let all = desk.run("report finished interrupted unreduced merged --out all").1;
    assert_eq!((findings(&all).len(), &all["complete"]), (3, &false.into()), "{all:#}");
    assert!(desk.holds("all", "My edit"));
}

#[test]
fn its_findings_replay_and_excuse() {
    let desk = desk();
    assert_eq!(desk.run(&format!("check {FINDING}/reduced.ll {FAULTS}")).0, 1);
    assert_eq!(desk.run("check finished interrupted unreduced").0, 0);
    let fuzz = |options: &str| {
        desk.run(&format!("fuzz {OPTIONS} --plant fold-subtraction-commutes{options}"))
    };
    assert_eq!(excuses(&fuzz(" --known finished").1), [true]);
    assert_eq!(fuzz(",fold-remainder-mask-too-wide --known finished").0, 1);
    assert_eq!(fuzz(" --known unreduced").0, 1);
    assert_eq!(fuzz(" --known interrupted").1["known"][0]["standing"], "fixed");
}

#[test]
fn campaigns_run_in_its_folders_and_leave_its_findings_alone() {
    let desk = desk();
    let before = [desk.files(FINDING), desk.files("interrupted")];
    for out in ["finished", "interrupted"] {
        assert_eq!(desk.run(&format!("fuzz {OPTIONS} {FAULTS} --out {out}")).0, 1);
    }
    for (path, text) in before.into_iter().flatten() {
        assert_eq!(desk.read(path), text);
    }
}

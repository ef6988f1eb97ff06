//! What is skipped is counted, named and kept, and too much of it is inconclusive.

use std::fs;

use crate::files::folder_with;
use crate::{ON_LLC, SUM, llc, run, shell, text};

#[test]
fn over_a_tenth_of_one_target_is_inconclusive_and_each_cause_has_a_sample() {
    let refuse = "{ echo 'error: no such thing' >&2; echo more >&2; exit 1; }";
    for (pattern, expected) in [("@p3_f", 0), ("@p[34]_f", 3)] {
        let deed = format!("case \"$*\" in *aarch64*) has '{pattern}' && {refuse};; esac");
        let folder = folder_with(&[("llc", &llc(&deed))]);
        let folder = folder.path();
        let line = format!("fuzz --programs 10 --size 5 --junit a.xml --target aarch64 {ON_LLC}");
        let (status, report) = run(folder, &line);
        assert_eq!(status, expected, "{report:#}");
        assert_eq!(run(folder, "report phizz-out --out merged").0, expected);
        let junit = fs::read_to_string(folder.join("a.xml")).unwrap();
        assert_eq!(junit.contains("<failure"), expected == 3, "{junit}");

        let sample = &report["skip_samples"]["the compiler refuses: error: no such thing"];
        assert_eq!(text(&sample["message"]), "error: no such thing\nmore");
        let saved = fs::read_to_string(folder.join(text(&sample["file"]))).unwrap();
        assert!(saved.contains("@p3_f") && saved.contains("; | more"), "{saved}");
        let replay = saved.lines().take_while(|line| line.starts_with("; | ")).last().unwrap();
        assert_eq!(shell(folder, &replay[4..].replace("THIS-FILE", text(&sample["file"]))), 3);
    }
}

#[test]
fn a_target_that_is_dropped_is_named_with_the_reason() {
    let deed = "case \"$*\" in *x86_64*) ;; *) echo 'it was built without that'; exit 1;; esac";
    let folder = folder_with(&[("llc", &llc(deed)), ("a.ll", SUM)]);
    for line in ["fuzz --programs 1 --size 5", "check a.ll"] {
        let (status, report) = run(folder.path(), &format!("{line} --compiler ./llc -- -O0"));
        let dropped = &report["dropped_targets"];
        assert_eq!((status, dropped.get("x86-64")), (0, None), "{report:#}");
        assert!(text(&dropped["aarch64"]).contains("built without that"), "{report:#}");
    }
}

#[test]
fn llvms_abort_is_a_crash_and_its_diagnostic_is_a_skip() {
    let shuffle = include_str!("legaliser-crash.ll");
    let folder = folder_with(&[("shuffle.ll", shuffle), ("a.ll", SUM)]);
    let (status, report) =
        run(folder.path(), "check shuffle.ll --target aarch64 --compiler llc-22 -- -O2");
    assert_eq!((status, &report["findings"][0]["kind"]), (1, &"crash".into()), "{report:#}");
    let folder =
        folder_with(&[("llc", &llc("has 'ret i' && echo 'junk' >> \"$in\"")), ("a.ll", SUM)]);
    assert_eq!(run(folder.path(), &format!("check a.ll {ON_LLC}")).0, 3);
}

#[test]
#[cfg(feature = "cranelift")]
fn cranelifts_missing_rule_is_a_finding_if_another_setting_compiles_the_program() {
    let line = "check corpus/cranelift/wide-maximum-without-rule.ll --compiler cranelift --";
    let check = |flag| run(env!("CARGO_MANIFEST_DIR").as_ref(), &format!("{line} {flag}"));
    let (status, report) = check("opt_level=speed");
    let signature = text(&report["findings"][0]["signature"]);
    assert_eq!((status, signature), (1, "x86-64 crash: no rule for umax.i128"), "{report:#}");
    assert_eq!(check("opt_level=none").0, 0);
}

#[test]
fn what_an_optimiser_leaves_unchanged_is_counted_apart() {
    let folder = folder_with(&[("a.ll", SUM), ("b.ll", &SUM.replace("%x, %y", "%x, 0"))]);
    let line = "check a.ll b.ll --target x86-64 --compiler opt-22 -- -passes=instsimplify";
    let report = run(folder.path(), line).1;
    assert_eq!((&report["programs"], &report["unchanged"]), (&2.into(), &1.into()), "{report:#}");
}

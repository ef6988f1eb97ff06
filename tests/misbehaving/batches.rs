//! Failures that need their batch, that come and go, or that the time limit overtakes.

use std::fs;

use serde_json::Value;

use crate::files::folder_with;
use crate::{ON_LLC, PRODUCT, SUM, llc, run, shell, text};

const NEGATION: &str = "define i32 @negation(i32 %x) {\n  %z = sub i32 0, %x\n  ret i32 %z\n}\n";
const CRASH: &str = "kill -SEGV $$";
/// Ends as a compiler does that has used up its time, after much longer than a small input takes.
const HANG: &str = "{ sleep 3; kill -XCPU $$; }";
const WRONG: &str = r#"sed -i -E 's/^( *ret i[0-9]+) .*/\1 1/' "$in""#;

fn only_finding((status, report): &(i32, Value)) -> &Value {
    let findings = report["findings"].as_array().map_or(0, Vec::len);
    assert_eq!((*status, findings), (1, 1), "{report:#}");
    &report["findings"][0]
}

#[test]
fn check_saves_the_functions_of_several_files_that_fail_together() {
    for (deed, kind) in [(CRASH, "crash"), (WRONG, "wrong-code"), (HANG, "hang")] {
        let compiler = llc(&format!("has ' = add ' && has ' = mul ' && {deed}"));
        let folder = folder_with(&[
            ("llc", &compiler),
            ("a.ll", SUM),
            ("b.ll", NEGATION),
            ("c.ll", PRODUCT),
        ]);
        let folder = folder.path();
        let checked = run(folder, &format!("check a.ll b.ll c.ll --out kept {ON_LLC}"));
        let finding = only_finding(&checked);
        assert_eq!(finding["kind"], kind);
        assert!(text(&finding["signature"]).ends_with("only in a batch"), "{finding:#}");
        assert_eq!(checked.1["functions"][0]["status"], "failed");
        let saved = fs::read_to_string(folder.join(text(&finding["file"]))).unwrap();
        assert!(kind == "hang" || !saved.contains("negation"), "{saved}");
        assert_eq!(shell(folder, text(&finding["replay"])), 1);
        fs::write(folder.join("llc"), llc(":")).unwrap();
        assert_eq!(shell(folder, text(&finding["replay"])), 0);
    }
}

#[test]
fn a_campaign_saves_a_shrunken_batch_that_replays() {
    for (deed, kind) in [(CRASH, "crash"), (WRONG, "wrong-code")] {
        let folder = folder_with(&[("llc", &llc(&format!("has @p2_f && has @p5_f && {deed}")))]);
        let folder = folder.path();
        let (status, report) = run(folder, &format!("fuzz --programs 7 --size 10 {ON_LLC}"));
        let finding = &report["findings"][0];
        assert_eq!((status, &finding["kind"]), (1, &kind.into()), "{report:#}");
        assert!(text(&finding["detail"]).contains("needs its batch"), "{finding:#}");
        let saved = fs::read_to_string(folder.join(text(&finding["file"]))).unwrap();
        let kept = (0..7).filter(|index| saved.contains(&format!("@p{index}_f(")));
        assert!(kept.count() <= 3, "{saved}");
        assert_eq!(shell(folder, text(&finding["replay"])), 1);
    }
}

#[test]
fn a_failure_that_is_seen_once_is_kept() {
    for (deed, kind) in [(CRASH, "crash"), (WRONG, "wrong-code"), (HANG, "hang")] {
        // A seed is first compiled to see whether the compiler takes it, and is not run then.
        let seed = if kind == "wrong-code" { "@p0_sum" } else { r"@c0\.sum" };
        for (line, victim) in [
            ("check a.ll", "sum"),
            ("check a.ll b.ll", "sum"),
            ("fuzz --programs 1 --only division", "@p0_"),
            ("fuzz --programs 3 --only division", "@p0_"),
            ("fuzz --from a.ll --programs 3", seed),
        ] {
            let compiler = llc(&format!("has '{victim}' && once && {deed}"));
            let folder = folder_with(&[("llc", &compiler), ("a.ll", SUM), ("b.ll", PRODUCT)]);
            let (status, report) = run(folder.path(), &format!("{line} {ON_LLC}"));
            // A generated program may also meet a bug of LLVM's own.
            let mut findings = report["findings"].as_array().unwrap().iter();
            let finding = findings.find(|it| text(&it["detail"]).contains("intermittent"));
            let finding = finding.unwrap_or_else(|| panic!("{line}: {report:#}"));
            assert_eq!((status, &finding["kind"]), (1, &kind.into()), "{line}: {report:#}");
            if kind == "crash" {
                fs::remove_dir(folder.path().join("seen")).unwrap();
                assert_eq!(shell(folder.path(), text(&finding["replay"])), 1);
            }
        }
    }
}

#[test]
fn a_crash_of_one_program_hides_none_of_its_batch() {
    let deed = "has @p1_f && kill -ABRT $$; has @p2_f && has @p3_f && kill -SEGV $$";
    let folder = folder_with(&[("llc", &llc(deed))]);
    let report = run(folder.path(), &format!("fuzz --programs 4 --size 9 --no-reduce {ON_LLC}")).1;
    assert_eq!(report["findings"].as_array().unwrap().len(), 2, "{report:#}");
}

#[test]
fn a_compiler_that_dies_in_its_handler_of_the_time_limit_has_not_crashed() {
    let deed = "trap 'kill -ABRT $$' XCPU; has ' = add ' && once && while :; do :; done";
    let folder = folder_with(&[("llc", &llc(deed)), ("sum.ll", SUM)]);
    let (_, report) = run(folder.path(), &format!("check sum.ll {ON_LLC}"));
    assert_eq!(report["findings"][0]["kind"], "hang", "{report:#}");
}

#[test]
fn a_batch_that_is_only_slow_is_no_hang() {
    let deed = "has ' = add ' && has ' = mul ' && kill -XCPU $$; has 'ret i' && sleep 1";
    let folder = folder_with(&[("llc", &llc(deed)), ("a.ll", SUM), ("b.ll", PRODUCT)]);
    let (status, report) = run(folder.path(), &format!("check a.ll b.ll {ON_LLC}"));
    assert_eq!((status, &report["programs"]), (0, &2.into()), "{report:#}");
}

/// The batch's hang ends after the campaign's time, and after its grace of 10 s.
#[test]
fn a_hang_that_is_under_way_at_the_time_limit_is_a_finding() {
    let folder = folder_with(&[("llc", &llc("has @p1_f && { once && sleep 13; kill -XCPU $$; }"))]);
    let fuzzed = run(folder.path(), &format!("fuzz --time 2s --size 50 {ON_LLC}"));
    let finding = only_finding(&fuzzed);
    assert_eq!((&finding["kind"], &finding["function"]), (&"hang".into(), &"p1_f".into()));
}

#[test]
fn a_compiler_that_sleeps_for_ever_hangs() {
    let folder = folder_with(&[("llc", &llc("has 'ret i' && sleep 100000")), ("a.ll", SUM)]);
    let compiler = phizz_compilers::Llvm::new(
        folder.path().join("llc").to_str().unwrap(),
        &[],
        phizz_harness::tool::Limits { slowness: 0.1, ..Default::default() },
    );
    let program = phizz_ir::text::parse(SUM).unwrap();
    let entry = program.module.function_named("sum").unwrap();
    let case = phizz_harness::case::Case::of(&program, entry, Default::default()).unwrap();
    let (compiler, target) = (compiler.unwrap(), phizz_harness::Target::X86_64);
    let verdict = phizz_harness::tester::Tester::new(&compiler, target).unwrap().test(&case);
    assert!(verdict.failure().is_some_and(|it| it.is_compilers_hang()), "{verdict:?}");
}

#[test]
fn a_saved_batch_replays_on_each_kind_of_target_and_with_an_optimiser() {
    let deed = llc(&format!("has p1_f && has p2_f && {CRASH}"));
    for (tool, target) in [("llc", "sve"), ("llc", "wave32"), ("opt", "aarch64")] {
        let folder = folder_with(&[(tool, &deed.replace("llc-22", &format!("{tool}-22")))]);
        let line =
            format!("fuzz --programs 3 --size 30 --target {target} --compiler ./{tool} -- -O1");
        let fuzzed = run(folder.path(), &line);
        assert_eq!(shell(folder.path(), text(&only_finding(&fuzzed)["replay"])), 1, "{target}");
    }
}

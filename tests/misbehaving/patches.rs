//! `--baseline` and coverage: what a patch changes is counted and pursued, and only its own bugs fail.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::files::folder_with;
use crate::{ON_LLC, PRODUCT, SUM, llc, run, shell, text};

const WRONG_SUMS: &str = r#"sed -i 's/= add i32/= sub i32/' "$in""#;
const WRONG_PRODUCTS: &str = r#"sed -i 's/= mul i32/= add i32/' "$in""#;
/// Right, but with another instruction in each function that has an `ashr`.
const PADDED_SHIFTS: &str =
    r#"sed -i 's/^.* = ashr .*$/&\n  call void asm sideeffect "nop", ""()/' "$in""#;

fn count(report: &Value, field: &str) -> u64 {
    report[field].as_u64().unwrap_or_else(|| panic!("there is no {field} in {report:#}"))
}

fn corpus(out: &Path) -> usize {
    fs::read_dir(out.join("corpus/x86-64")).map_or(0, Iterator::count)
}

#[test]
fn an_unchanged_compiler_has_no_change_and_its_bugs_are_known() {
    let folder = folder_with(&[("llc", &llc(WRONG_SUMS)), ("a.ll", SUM), ("b.ll", PRODUCT)]);
    for command in ["fuzz --programs 30 --size 30", "check a.ll b.ll", "check a.ll b.ll --reduce"] {
        let (status, report) = run(folder.path(), &format!("{command} --baseline ./llc {ON_LLC}"));
        assert_eq!((status, count(&report, "changed")), (0, 0), "{command}: {report:#}");
        assert_eq!(report["findings"][0]["known"], true, "{command}: {report:#}");
        assert_eq!(shell(folder.path(), text(&report["findings"][0]["replay"])), 1);
    }
    let (_, merged) = run(folder.path(), "report phizz-out --out merged");
    assert!(
        merged["findings"].as_array().unwrap().iter().all(|it| it["known"] == true),
        "{merged:#}"
    );
}

#[test]
fn a_bug_of_the_patch_fails_the_job_beside_one_that_is_shared() {
    let patched = llc(&format!("{WRONG_PRODUCTS}; sed -i 's/= xor i32/= or i32/' \"$in\""));
    let parity = SUM.replace("add", "xor").replace("sum", "parity");
    let files = [
        ("llc", &*patched),
        ("old", &llc(WRONG_PRODUCTS)),
        ("a.ll", SUM),
        ("b.ll", PRODUCT),
        ("c.ll", &parity),
    ];
    let folder = folder_with(&files);
    for command in
        ["check a.ll b.ll c.ll", "check a.ll b.ll c.ll --reduce", "fuzz --from a.ll --programs 600"]
    {
        let (status, report) = run(folder.path(), &format!("{command} --baseline ./old {ON_LLC}"));
        assert_eq!(status, 1, "{command}: {report:#}");
        assert!(count(&report, "changed") == 1 || command.starts_with("fuzz"), "{report:#}");
        let findings = report["findings"].as_array().unwrap();
        assert!(findings.iter().any(|it| it["known"] == true), "{command}: {report:#}");
        for finding in findings {
            let program = fs::read_to_string(folder.path().join(text(&finding["file"]))).unwrap();
            let needed = if finding["known"] == true { "= mul i32" } else { "= xor i32" };
            assert!(program.contains(needed), "{command}: {finding:#}\n{program}");
        }
    }
}

#[test]
fn a_baseline_that_refuses_or_fails_otherwise_excuses_nothing() {
    for deed in ["{ echo 'error: no' >&2; exit 1; }", "kill -SEGV $$"] {
        let old = llc(&format!("has ' = add i32 %x, %y' && {deed}"));
        let folder = folder_with(&[
            ("llc", &llc(WRONG_SUMS)),
            ("old", &old),
            ("a.ll", SUM),
            ("b.ll", PRODUCT),
        ]);
        let (status, report) =
            run(folder.path(), &format!("check a.ll b.ll --baseline ./old {ON_LLC}"));
        assert_eq!((status, count(&report, "changed")), (1, 1), "{deed}: {report:#}");
    }
    for baseline in ["./missing", "opt-22"] {
        let folder = folder_with(&[("llc", &llc(":")), ("a.ll", SUM)]);
        let (status, report) =
            run(folder.path(), &format!("check a.ll --baseline {baseline} {ON_LLC}"));
        assert!(status == 2 && text(&report["error"]).contains("--baseline"), "{report:#}");
    }
}

#[test]
fn only_the_functions_whose_code_differs_are_counted() {
    let program = "@g = global i32 0
        declare void @use(double)
        define i32 @a(i32 %x, i32 %y) {\n  %r = ashr i32 %x, 3\n  ret i32 %r\n}
        define void @b(double %x) {\n  %r = fmul double %x, 1.5\n  call void @use(double %r)\n  ret void\n}
        define i32 @c(i32 %x) {\n  %r = load i32, ptr @g\n  store i32 %x, ptr @g\n  ret i32 %r\n}\n";
    let opt = |deed: &str| llc(deed).replace("llc-22", "opt-22");
    let files =
        [("llc", llc(PADDED_SHIFTS)), ("opt", opt(PADDED_SHIFTS)), ("a.ll", program.into())];
    let folder = folder_with(&files.each_ref().map(|(name, text)| (*name, &**text)));
    for (tool, target) in [
        ("llc", "x86-64"),
        ("llc", "aarch64"),
        ("llc", "i686"),
        ("llc", "riscv64"),
        ("opt", "x86-64"),
    ] {
        let line =
            format!("check a.ll --target {target} --compiler ./{tool} --baseline {tool}-22 -- -O2");
        let (status, report) = run(folder.path(), &line);
        assert_eq!((status, count(&report, "changed")), (0, 1), "{line}: {report:#}");
    }
    let line =
        "fuzz --target aarch64 --programs 300 --plant isel-extr-zero-shift --baseline engine";
    assert!(count(&run(folder.path(), line).1, "changed") < 100);
}

#[test]
fn a_campaign_stays_near_the_patch() {
    let folder = folder_with(&[("llc", &llc(PADDED_SHIFTS)), ("a.ll", SUM)]);
    let changed = |options: &str| {
        let line = format!(
            "fuzz --from a.ll --programs 1500 --baseline llc-22 --no-reduce {options} {ON_LLC}"
        );
        count(&run(folder.path(), &line).1, "changed")
    };
    let (plain, steered) = (changed("--no-feedback --out plain"), changed("--out steered"));
    assert!(plain > 0 && steered > 2 * plain, "{plain} and {steered}");
    assert_eq!(corpus(&folder.path().join("plain")), 0);
    assert!(corpus(&folder.path().join("steered")) > 0);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "coverage needs an x86-64 host")]
fn the_corpus_carries_coverage_to_the_next_campaign_and_merges() {
    let folder = folder_with(&[]);
    let fuzz = |options: &str| {
        let line = format!(
            "fuzz --compiler llc-22 --target x86-64 --size 30 --jobs 1 --no-reduce --feedback {options} -- -O1"
        );
        run(folder.path(), &line).1
    };
    let (first, second) = (fuzz("--programs 400 --out a"), fuzz("--programs 400 --seed 1 --out b"));
    let sizes = ["a", "b"].map(|out| corpus(&folder.path().join(out)));
    assert_eq!(sizes, [&first, &second].map(|it| count(it, "kept") as usize), "{first:#}");
    assert!(count(&first, "blocks_reached") > 50_000 && count(&first, "mutants") > 0, "{first:#}");
    assert_eq!(run(folder.path(), "run a/corpus").0, 0);

    for _ in 0..2 {
        let (_, merged) = run(folder.path(), "report a b --out merged");
        assert_eq!(
            merged["blocks_reached"],
            count(&first, "blocks_reached").max(count(&second, "blocks_reached"))
        );
        assert_eq!(corpus(&folder.path().join("merged")), sizes[0] + sizes[1]);
    }
    let page = fs::read_to_string(folder.path().join("merged/index.html")).unwrap();
    assert!(page.contains("Blocks of the compiler reached"));
    let third = fuzz("--programs 1200 --seed 2 --out c --corpus merged/corpus");
    let generated = count(&third, "programs") - count(&third, "mutants");
    assert!(
        generated > 400 && corpus(&folder.path().join("merged")) > sizes[0] + sizes[1],
        "{third:#}"
    );
    assert!(count(&third, "blocks_reached") > count(&first, "blocks_reached"), "{third:#}");
}

#[test]
fn a_campaign_says_why_it_has_no_coverage_and_goes_on() {
    let folder = folder_with(&[("llc", &llc("unset LD_PRELOAD"))]);
    for options in [ON_LLC, "--target x86-64"] {
        let (status, report) =
            run(folder.path(), &format!("fuzz --feedback --programs 3 --size 10 {options}"));
        assert_eq!(
            (status, count(&report, "programs"), &report["blocks_reached"]),
            (0, 3, &Value::Null)
        );
        assert!(!text(&report["no_coverage"]).is_empty());
    }
}

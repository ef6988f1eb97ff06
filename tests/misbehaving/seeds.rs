//! `--from`: a fault near a seed is found, and a seed of no use is named.

use std::fs;

use crate::files::folder_with;
use crate::{ON_LLC, SUM, llc, run, shell, text};

const CLAMP: &str = "define i32 @clamp(i32 %x, i32 %y) {
  %s = lshr i32 %x, 7
  %c = icmp ult i32 %s, %y
  %r = select i1 %c, i32 %s, i32 %y
  ret i32 %r
}
";
const LANES: &str = "define <4 x i16> @lanes(<4 x i16> %x) {
  %r = mul <4 x i16> %x, <i16 3, i16 5, i16 7, i16 9>
  ret <4 x i16> %r
}
";

#[test]
fn a_fault_near_a_seed_is_found_reduced_and_replays() {
    for (seed, fault) in [
        (CLAMP, r"s/(lshr i32 %[^ ]+), 8$/\1, 9/"),
        (CLAMP, "s/icmp sle i32/icmp ule i32/"),
        (CLAMP, r"s/ashr (i32 %[^ ]+, [68])$/lshr \1/"),
        (LANES, "s/= mul <8 x i16>/= add <8 x i16>/"),
    ] {
        let compiler = llc(&format!("sed -i -E '{fault}' \"$in\""));
        let folder = folder_with(&[("llc", &compiler), ("seed.ll", seed)]);
        assert_eq!(run(folder.path(), &format!("check seed.ll {ON_LLC}")).0, 0, "{fault}");
        let (status, report) =
            run(folder.path(), &format!("fuzz --from seed.ll --programs 1000 {ON_LLC}"));
        let finding = &report["findings"][0];
        assert_eq!((status, text(&finding["kind"])), (1, "wrong-code"), "{fault}: {report:#}");
        assert!(report["mutants"].as_u64() > Some(950), "{report:#}");
        assert!(finding["instructions"].as_u64() <= Some(4), "{report:#}");
        assert_eq!(shell(folder.path(), text(&finding["replay"])), 1);
    }
}

#[test]
fn jobs_and_shards_do_not_change_the_mutants() {
    let folder = folder_with(&[("a.ll", CLAMP), ("b.ll", SUM)]);
    let totals = |options: &str| {
        let line = format!("fuzz --from a.ll --from b.ll --target aarch64 {options}");
        let (status, report) = run(folder.path(), &line);
        assert_eq!(status, 0, "{report:#}");
        ["programs", "instructions", "executions"].map(|it| report[it].as_u64().unwrap())
    };
    for programs in [600, 4200] {
        let whole = totals(&format!("--programs {programs} --jobs 1 --out one"));
        assert_eq!(totals(&format!("--programs {programs} --jobs 3 --out three")), whole);
        let [first, second] =
            [0, 1].map(|it| totals(&format!("--programs {programs} --shard {it}/2")));
        assert_eq!([0, 1, 2].map(|it| first[it] + second[it]), whole);
    }
    let (_, report) =
        run(folder.path(), "gen --from a.ll --from b.ll --target aarch64 --programs 600");
    assert_eq!(report["instructions"], totals("--programs 600 --out one")[1]);
    fs::write(folder.path().join("mutants.ll"), text(&report["text"])).unwrap();
    assert_eq!(run(folder.path(), "run mutants.ll").0, 0);
    assert_eq!(shell(folder.path(), "opt-22 -passes=verify -disable-output mutants.ll"), 0);
}

#[test]
fn a_finished_campaign_runs_again_when_its_seeds_change() {
    let folder = folder_with(&[("a.ll", SUM)]);
    let instructions = || {
        run(folder.path(), "fuzz --from a.ll --target x86-64 --programs 50").1["instructions"]
            .clone()
    };
    let before = instructions();
    fs::write(folder.path().join("a.ll"), CLAMP).unwrap();
    assert_ne!(instructions(), before);
}

#[test]
fn a_seed_that_fails_is_reported_and_one_that_is_refused_is_named() {
    let deed = "has ' = udiv i32 %x, 77' && kill -SEGV $$
        has ' = srem i32 %x, 99' && { echo 'error: no remainders' >&2; exit 1; }";
    let seed = |name: &str, operation: &str| {
        format!("define i32 @{name}(i32 %x) {{\n  %r = {operation}\n  ret i32 %r\n}}\n")
    };
    let seeds = seed("quotient", "udiv i32 %x, 77") + &seed("remainder", "srem i32 %x, 99") + SUM;
    let folder = folder_with(&[("llc", &llc(deed)), ("a.ll", &seeds)]);
    let (status, report) = run(folder.path(), &format!("fuzz --from a.ll --programs 200 {ON_LLC}"));
    assert_eq!((status, text(&report["findings"][0]["function"])), (1, "quotient"), "{report:#}");
    assert_eq!(
        report["unused_seeds"]["the compiler refuses: error: no remainders"], 1,
        "{report:#}"
    );
    assert_eq!(report["mutants"], 199, "{report:#}");
}

#[test]
fn run_lines_choose_the_flags_of_each_seeds_mutants() {
    let test = |flags: &str, body: &str| format!("; RUN: llc {flags} < %s | FileCheck %s\n{body}");
    let folder = folder_with(&[
        ("llc", &llc(r#"case "$*" in *+bmi2*) sed -i 's/= ashr /= lshr /' "$in";; esac"#)),
        ("a.ll", &test("-mtriple=x86_64-linux -mattr=+bmi2", CLAMP)),
        ("b.ll", &test("-mtriple=aarch64-linux -O1", CLAMP)),
        ("c.ll", &test("-mtriple=mips", SUM)),
    ]);
    let (status, report) =
        run(folder.path(), "fuzz --from . --lit --programs 300 --compiler ./llc");
    let finding = &report["findings"][0];
    assert_eq!((status, &report["programs"]), (1, &600.into()), "{report:#}");
    assert!(finding["flags"].as_array().unwrap().contains(&"-mattr=+bmi2".into()), "{report:#}");
    assert_eq!(report["unused_seeds"]["no target runs code for `mips`"], 1, "{report:#}");
    assert_eq!(shell(folder.path(), text(&finding["replay"])), 1);
}

#[test]
fn seeds_that_cannot_be_used_are_no_pass() {
    let undefined = "define i32 @f() {\n  unreachable\n}\n";
    let folder = folder_with(&[
        ("empty.ll", "@g = global i8 0"),
        ("bad.ll", "define i32 ("),
        ("undefined.ll", undefined),
        ("a.ll", SUM),
    ]);
    for (options, status, words) in [
        ("--from missing.ll", 2, "missing.ll"),
        ("--from a.ll --from bad.ll", 2, "bad.ll:1"),
        ("--from empty.ll", 2, "no function to mutate"),
        ("--from a.ll --lit", 2, "needs an llc or opt"),
        ("--from undefined.ll", 3, "no input is defined"),
        ("--from .", 0, "cannot read the file"),
    ] {
        let result = run(folder.path(), &format!("fuzz --target x86-64 --programs 20 {options}"));
        assert!(
            result.0 == status && result.1.to_string().contains(words),
            "{options}: {result:?}"
        );
    }
}

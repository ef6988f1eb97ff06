//! `check --lit`, on compilers that go wrong only under some flags.

use std::fs;

use serde_json::{Value, json};

use crate::files::folder_with;
use crate::{PRODUCT, SUM, llc, run, shell, text};

const CHECK: &str = "check --lit --jobs 1 --compiler ./llc";
const SUBTRACTS: &str = r#"sed -i 's/ = add / = sub /' "$in""#;

fn test(lines: &[&str], functions: &str) -> String {
    String::from_iter(lines.iter().map(|line| format!("; RUN: {line}\n"))) + functions
}

/// Each function with its target, flags and status.
fn listed(report: &Value) -> Vec<String> {
    let show = |it: &Value| {
        let flags = it["flags"].as_array().unwrap().iter().map(text);
        let words = [&it["function"], &it["target"], &it["status"]].map(text).into_iter();
        Vec::from_iter(words.chain(flags)).join(" ")
    };
    let mut listed = Vec::from_iter(report["functions"].as_array().unwrap().iter().map(show));
    listed.sort();
    listed
}

#[test]
fn a_failure_under_one_line_has_its_flags_and_replays() {
    let lines = [
        "llc < %s -mtriple=x86_64-- -O0 | FileCheck %s",
        "llc -O0 %s --mtriple x86_64-- -o - -show-mc-encoding | FileCheck %s",
        "llc -mtriple=x86_64-- \\",
        "  -mattr=+bmi < %s",
    ];
    let compiler = llc(&format!("case \"$*\" in *+bmi*) {SUBTRACTS};; esac"));
    let folder =
        folder_with(&[("llc", &compiler), ("a.ll", &test(&lines, &[SUM, PRODUCT].concat()))]);
    let (status, report) = run(folder.path(), &format!("{CHECK} a.ll --junit j.xml"));
    let expected = [
        "product x86-64 agreed -mtriple=x86_64-- -O0",
        "product x86-64 agreed -mtriple=x86_64-- -mattr=+bmi",
        "sum x86-64 agreed -mtriple=x86_64-- -O0",
        "sum x86-64 failed -mtriple=x86_64-- -mattr=+bmi",
    ];
    assert_eq!((status, listed(&report)), (1, expected.map(String::from).into()));
    assert_eq!([&report["compared_functions"], &report["distinct_functions"]], [2, 2]);
    assert_eq!(shell(folder.path(), text(&report["findings"][0]["replay"])), 1);
    let junit = fs::read_to_string(folder.path().join("j.xml")).unwrap();
    assert!(junit.contains("name=\"x86-64 -mtriple=x86_64-- -O0\""), "{junit}");
}

#[test]
fn a_line_chooses_its_target() {
    for (line, expected) in [
        ("llc %s", "x86-64 agreed"),
        ("llc %s -march=x86", "i686 agreed -mtriple=i386-unknown-linux-gnu"),
        ("llc %s -mtriple=arm64e-apple-ios", "aarch64 agreed -mtriple=aarch64-unknown-linux-gnu"),
        ("llc %s -mtriple=x86_64-pc-win32", "x86-64 agreed -mtriple=x86_64-unknown-linux-gnu"),
        ("llc %s -mattr +sve -mtriple aarch64", "sve agreed -mtriple=aarch64 -mattr=+sve"),
        ("llc %s -mtriple=riscv64", "riscv64 agreed -mtriple=riscv64 -mattr="),
        ("llc %s -mtriple=riscv32 -target-abi=ilp32", "riscv64 agreed -mtriple=riscv64"),
        ("llc %s -mtriple=mips", "none skipped"),
        (
            "opt -S -p 'loop-mssa(licm),gvn<pre>' %s",
            "x86-64 agreed -passes=loop-mssa(licm),gvn<pre>",
        ),
    ] {
        let folder = folder_with(&[("a.ll", &test(&[line], SUM))]);
        let (_, report) = run(folder.path(), &format!("check --lit a.ll --compiler {line:.3}-22"));
        assert!(listed(&report).len() == 1, "{line}: {report:#}");
        assert!(listed(&report)[0].starts_with(&format!("sum {expected}")), "{line}: {report:#}");
    }
}

#[test]
fn a_line_costs_one_start_of_the_tool_and_one_that_it_refuses_is_a_skip() {
    let file = test(&["llc %s -mtriple=x86_64 -mattr=+avx"], SUM);
    let folder = folder_with(&[("llc", &llc("echo \"$*\" >> calls")), ("a.ll", &file)]);
    assert_eq!(run(folder.path(), &format!("{CHECK} a.ll")).0, 0);
    assert_eq!(fs::read_to_string(folder.path().join("calls")).unwrap().lines().count(), 1);

    fs::write(folder.path().join("a.ll"), file.replace("+avx", "+nonsense")).unwrap();
    assert_eq!(run(folder.path(), &format!("{CHECK} a.ll")).0, 3);
}

#[test]
fn a_file_names_no_program_and_no_path() {
    let lines = [
        "touch made; llc %s -O1 -load=./evil.so -o evil.s -info-output-file evil.txt @evil > evil",
        "llc %s -mcpu=../evil",
        "llc %s -passes=evil",
        "./evil %s | llc",
    ];
    let spy = llc("echo \"$*\" >> calls");
    let folder = folder_with(&[("llc", &spy), ("a.ll", &test(&lines, SUM))]);
    let (status, report) = run(folder.path(), &format!("{CHECK} a.ll"));
    assert_eq!((status, &report["programs"], &report["skipped"]), (0, &json!(1), &json!(3)));
    assert_eq!(report["run_lines"][0]["left_out"], json!(["-load", "-info-output-file", "@evil"]));
    assert!(!fs::read_to_string(folder.path().join("calls")).unwrap().contains("evil"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);

    for passes in ["dot-cfg", "function(gvn,view-cfg)", "verify", "gvn<a=/b>"] {
        let file = test(&[&format!("opt -passes='{passes}' %s")], SUM);
        fs::write(folder.path().join("a.ll"), file).unwrap();
        assert_eq!(run(folder.path(), "check --lit a.ll --compiler opt-22").0, 3, "{passes}");
    }
}

#[test]
fn an_option_that_is_left_out_excuses_a_crash_but_not_wrong_code() {
    let file = test(&["llc %s -stop-after=finalize-isel"], SUM);
    for (deed, status) in [("kill -SEGV $$", 3), (SUBTRACTS, 1), (":", 0)] {
        let compiler = llc(&format!("has ' = add ' && {deed}"));
        let folder = folder_with(&[("llc", &compiler), ("a.ll", &file)]);
        let (actual, report) = run(folder.path(), &format!("{CHECK} a.ll"));
        assert_eq!(actual, status, "{report:#}");
    }
}

#[test]
fn no_file_stops_an_audit_of_its_folder() {
    let folder = folder_with(&[
        ("llc", &llc(":")),
        ("a.ll", &test(&["not llc %s"], "define i32 @broken( {")),
        ("b.ll", &test(&["sed s/iN/i8/ %s | llc"], &SUM.replace("i32", "iN"))),
        ("c.ll", &test(&["llc %s -mattr=+nonsense", "llc %s -run-pass=none"], PRODUCT)),
        ("d.ll", PRODUCT),
        ("e.ll", &test(&["llc %s"], SUM)),
    ]);
    let (status, report) = run(folder.path(), &format!("{CHECK} ."));
    let counts = [&report["compared_functions"], &report["distinct_functions"], &report["skipped"]];
    assert_eq!((status, counts), (0, [&json!(1), &json!(5), &json!(5)]), "{report:#}");
    let causes = report["uncompared_functions"].as_object().unwrap();
    assert!(causes.len() == 4 && causes.values().all(|count| count == 1), "{report:#}");
    assert!(causes.keys().any(|cause| cause.contains("+nonsense")), "{report:#}");

    fs::write(folder.path().join("a.ll"), test(&["llc %s"], "define i32 @broken( {")).unwrap();
    let (status, report) = run(folder.path(), &format!("{CHECK} ."));
    assert_eq!((status, &report["programs"]), (2, &json!(1)));
    assert!(text(&report["error"]).contains("a.ll"));
}

#[test]
fn repeats_of_a_bug_are_one_folder_which_excuses_only_that_bug() {
    let longer = "define i32 @longer(i32 %x, i32 %y) {\n  %a = xor i32 %x, 5\n  %b = add i32 %a, %y
        %c = or i32 %b, 2\n  ret i32 %c\n}\n";
    let lines = ["llc %s -O1", "llc %s -O3"];
    let files =
        [("a.ll", &*test(&lines, longer)), ("b.ll", &test(&lines, &[SUM, PRODUCT].concat()))];
    let folder = folder_with(&[files[0], files[1], ("llc", &llc(SUBTRACTS))]);
    let folder = folder.path();
    let (status, report) = run(folder, &format!("{CHECK} a.ll b.ll --reduce --out first"));
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!((status, &finding["count"], &finding["instructions"]), (1, &json!(4), &json!(2)));
    assert_eq!(report["functions"][0]["finding"], finding["signature"]);
    assert!(folder.join(text(&finding["file"])).with_file_name("report.md").exists());
    assert_eq!(shell(folder, text(&finding["replay"])), 1);

    let (status, merged) = run(folder, "report first --out pages");
    assert_eq!((status, &merged["findings"][0]["signature"]), (0, &finding["signature"]));

    let again = format!("{CHECK} a.ll b.ll --known first --out second");
    let (status, report) = run(folder, &again);
    assert_eq!((status, &report["known"][0]["standing"]), (0, &json!("present")), "{report:#}");
    let both = format!(r#"{SUBTRACTS}; sed -i 's/ = mul / = or /' "$in""#);
    fs::write(folder.join("llc"), llc(&both)).unwrap();
    let (status, report) = run(folder, &again);
    let known =
        Vec::from_iter(report["findings"].as_array().unwrap().iter().map(|it| &it["known"]));
    assert_eq!((status, known), (1, vec![&json!(false), &json!(true)]), "{report:#}");
}

//! The command line's contract: exit statuses, JSON, and findings that replay.

mod common;
#[path = "common/files.rs"]
mod files;

use std::fs;
use std::process::{Command, Stdio};

use common::{json, phizz};
use files::folder_with;

const DOUBLE: &str = "define i32 @f(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n";
const PAIR: &str = "define void @g() {\n  %y = alloca ppc_fp128\n  ret void\n}\n";
const FLOAT: &str = "define float @g(float %x) {\n  %y = fadd float %x, %x\n  ret float %y\n}\n";

#[test]
fn each_outcome_has_its_status_and_one_json_object() {
    let folder = folder_with(&[
        ("right.ll", &format!("; run: @f(21) == 42\n{DOUBLE}")),
        ("wrong.ll", &format!("; run: @f(21) == 43\n{DOUBLE}")),
        ("bare.ll", DOUBLE),
        ("float.ll", FLOAT),
        ("broken.ll", "define i32 @f( {"),
        ("empty.ll", ""),
        ("source.c", "int f(int x) { return x; }\n"),
        ("code.bc", "BC\u{c0}\u{de}"),
    ]);
    for (expected, line) in [
        (0, "run right.ll"),
        (0, "check right.ll bare.ll float.ll"),
        (0, "compile bare.ll --target aarch64 --stats"),
        (0, "compile bare.ll --target x86-64 --emit obj -o bare.o"),
        (0, "gen --programs 3"),
        (0, "doctor"),
        (0, "completions bash"),
        (1, "run wrong.ll"),
        (1, "check wrong.ll"),
        (2, "check right.ll broken.ll"),
        (2, "check empty.ll"),
        (2, "check absent.ll"),
        (2, "check source.c"),
        (2, "check code.bc"),
        (2, "report . --out merged"),
        (2, "fuzz --known absent"),
        (2, "check bare.ll --compiler absent-llc"),
        (2, "check bare.ll --compiler llc-22 -- -no-such-flag"),
        (2, "compile bare.ll"),
        (2, "compile bare.ll --target x86-64 -o bare.ll"),
        (2, "fuzz --shard 2/2"),
        (2, "fuzz --target pdp11"),
        (3, "check float.ll"),
        (3, "run bare.ll"),
        (3, "fuzz --programs 0"),
    ] {
        let (status, report) = json(folder.path(), &line.split(' ').collect::<Vec<_>>());
        assert_eq!(
            (status, report["error"].is_string()),
            (expected, expected == 2),
            "{line}: {report:#}"
        );
    }
}

#[test]
fn a_skip_names_its_line_and_construct_and_the_rest_goes_on() {
    let folder = folder_with(&[("in.ll", &format!("{DOUBLE}{PAIR}"))]);
    let stdin = fs::File::open(folder.path().join("in.ll")).unwrap();
    let output = phizz(folder.path(), &["check", "-"]).stdin(stdin).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("-:6: skipped @g") && text.contains("ppc_fp128"), "{text}");
    assert!(
        text.contains(&format!("Compared {} programs", phizz_compilers::engine::targets().len())),
        "{text}"
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut command = phizz(".".as_ref(), &["gen", "--programs", "100"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn jobs_and_shards_do_not_change_a_campaign() {
    let totals = |options: &[&str]| {
        let (_, report) =
            json(folder_with(&[]).path(), &[&["fuzz", "--programs", "301"], options].concat());
        ["programs", "instructions", "executions", "skipped"]
            .map(|name| report[name].as_u64().unwrap())
    };
    let whole = totals(&["--jobs", "1"]);
    assert_eq!(whole[0] + whole[3], 301 * phizz_compilers::engine::targets().len() as u64);
    assert_eq!(totals(&["--jobs", "3"]), whole);
    let [first, second] = ["0/2", "1/2"].map(|shard| totals(&["--shard", shard]));
    assert_eq!(std::array::from_fn(|index| first[index] + second[index]), whole);
}

#[test]
fn gen_prints_the_programs_that_fuzz_tries() {
    let folder = folder_with(&[]);
    let options = ["--programs", "20", "--seed", "5", "--target", "aarch64"];
    let text = phizz(folder.path(), &["gen"]).args(options).output().unwrap().stdout;
    fs::write(folder.path().join("all.ll"), text).unwrap();
    let (_, generated) = json(folder.path(), &[&["gen"][..], &options].concat());
    let (_, fuzzed) = json(folder.path(), &[&["fuzz"][..], &options].concat());
    assert_eq!(generated["instructions"], fuzzed["instructions"]);
    assert_eq!(json(folder.path(), &["run", "all.ll"]).0, 0);
}

#[test]
fn a_wrong_compilers_findings_are_saved_and_replay() {
    // Its fifth argument is the input file, in which it makes each result zero.
    let script = "#!/bin/sh\n[ -f \"$5\" ] && sed -i -E 's/^( *ret i[0-9]+) .*/\\1 0/' \"$5\"\nexec llc-22 \"$@\"\n";
    let folder = folder_with(&[("it's llc", script)]);
    let options =
        ["--programs", "8", "--size", "20", "--target", "x86-64", "--out", "a $b", "--", "-O1"];
    let arguments = [&["fuzz", "--compiler", "./it's llc"][..], &options].concat();
    let (status, report) = json(folder.path(), &arguments);
    assert_eq!(status, 1, "{report:#}");
    for finding in report["findings"].as_array().unwrap() {
        assert!(folder.path().join(finding["file"].as_str().unwrap()).is_file());
        let mut shell = Command::new("sh");
        shell.current_dir(&folder).args(["-c", finding["replay"].as_str().unwrap()]);
        let output = shell.output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(text.contains(finding["detail"].as_str().unwrap()), "{text}");
    }
}

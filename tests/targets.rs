//! How targets are chosen, and what each of them gets.

mod common;
#[path = "common/files.rs"]
mod files;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use phizz_harness::Target;
use serde_json::Value;

use common::{json, phizz};
use files::folder_with;

const SUM: &str = "define i32 @f(i32 %x, i32 %y) {\n  %z = add i32 %x, %y\n  ret i32 %z\n}\n";

fn run(folder: &Path, line: &str) -> (i32, Value) {
    json(folder, &Vec::from_iter(line.split(' ')))
}

/// The targets on which `check` finds a file right.
fn agreeing(text: &str, options: &str) -> Vec<String> {
    let folder = folder_with(&[("f.ll", text)]);
    let (status, report) = run(folder.path(), &format!("check f.ll --compiler llc-22{options}"));
    assert_eq!((status, &report["skipped"]), (0, &0.into()), "{text}{options}: {report:#}");
    let listed = report["functions"].as_array().unwrap().iter();
    listed.map(|function| function["target"].as_str().unwrap().into()).collect()
}

#[test]
fn a_fault_in_a_wrapper_around_llc_is_found_and_reduced_on_each_target() {
    let script = "#!/bin/sh
        for word; do case $word in *.ll) sed -i 's/= xor /= or /' \"$word\";; esac; done
        exec llc-22 \"$@\"\n";
    let folder = folder_with(&[("llc", script)]);
    for target in Target::all().filter(|target| !target.is_wave()) {
        let line = format!("fuzz --compiler ./llc --target {target} --programs 5 --size 20 -- -O1");
        let (status, report) = run(folder.path(), &line);
        let finding = &report["findings"][0];
        assert_eq!((status, &finding["kind"]), (1, &"wrong-code".into()), "{target}: {report:#}");
        let file = folder.path().join(finding["file"].as_str().unwrap());
        let reduced = fs::read_to_string(&file).unwrap();
        assert!(
            reduced.contains("xor") && finding["instructions"].as_u64() <= Some(5),
            "{reduced}"
        );
        let listing = fs::read_to_string(file.with_file_name("disassembly.txt")).unwrap();
        assert!(listing.contains("Disassembly") && !listing.contains("<unknown>"), "{listing}");
        let replay = |compiler| {
            run(folder.path(), &format!("check {} --compiler {compiler} -- -O1", file.display())).0
        };
        assert_eq!([replay("./llc"), replay("llc-22")], [1, 0], "{reduced}");
    }
}

#[test]
fn a_triple_in_a_file_or_among_the_flags_chooses_the_target() {
    for (triple, target) in [
        ("riscv64", "riscv64"),
        ("i386-pc-linux-gnu", "i686"),
        ("i686--", "i686"),
        ("thumbv7", "arm"),
        ("armv7a-none-eabi", "arm"),
        ("powerpc64le-unknown-linux-gnu", "ppc64le"),
        ("s390x-linux-gnu", "s390x"),
        ("aarch64", "aarch64"),
    ] {
        assert_eq!(agreeing(&format!("target triple = \"{triple}\"\n{SUM}"), ""), [target]);
        assert_eq!(agreeing(SUM, &format!(" -- -mtriple={triple}")), [target]);
    }
    assert_eq!(agreeing(SUM, " -- -march=riscv64"), ["riscv64"]);
    let foreign = format!("target triple = \"x86_64-linux-gnu\"\n{SUM}");
    assert_eq!(agreeing(&foreign, " -- -mtriple riscv64"), ["riscv64"]);

    let folder = folder_with(&[]);
    let fuzz = |options: &str| {
        run(folder.path(), &format!("fuzz --compiler llc-22 --programs 2 {options}"))
    };
    let (_, report) = fuzz("-- -mtriple=s390x");
    assert_eq!(
        (&report["programs"], &report["dropped_targets"]),
        (&2.into(), &serde_json::json!({}))
    );
    for triple in ["mips64", "armeb-eabi", "x86_64-linux-gnux32", "arm64-apple-macosx"] {
        let (status, report) = fuzz(&format!("-- -mtriple={triple}"));
        let message = report["error"].as_str().unwrap();
        assert!(status == 2 && Target::all().all(|it| message.contains(it.name)), "{message}");
    }
    assert_eq!(fuzz("--target arm -- -mtriple=s390x").0, 2);
}

/// A number's bytes and a pointer's size differ among targets, and that is nobody's bug.
#[test]
fn a_stated_result_is_for_the_layout_that_the_file_has() {
    let text = "; run: @f(0x01020304) == 4
        define i8 @f(i32 %x) {
          %slot = alloca i32
          store i32 %x, ptr %slot
          %first = load i8, ptr %slot
          ret i8 %first
        }";
    let targets = BTreeSet::from_iter(agreeing(text, ""));
    assert!(Target::all().all(|target| targets.contains(target.name)), "{targets:?}");
    let folder = folder_with(&[("f.ll", &format!("; target: s390x\n{text}"))]);
    assert_eq!(run(folder.path(), "run f.ll").0, 1);
    let folder = folder_with(&[("f.ll", text)]);
    let (status, report) = run(folder.path(), "check f.ll --compiler llc-22 --target s390x");
    let replay = report["findings"][0]["replay"].as_str().unwrap();
    assert!(
        status == 1 && replay.ends_with("check f.ll --target s390x --compiler llc-22"),
        "{replay}"
    );
    let stated = format!("target datalayout = \"e-i64:64\"\n{SUM}");
    assert!(!agreeing(&stated, "").iter().any(|target| target == "s390x" || target == "arm"));
}

#[test]
fn a_campaign_names_the_targets_that_cannot_run_here_and_their_package() {
    let folder = folder_with(&[]);
    let llc = phizz_harness::tool::locate("llc-22").unwrap();
    std::os::unix::fs::symlink(llc, folder.path().join("llc-22")).unwrap();
    let fuzz = |options: &str| {
        let line = format!("--json fuzz --compiler llc-22 --programs 2 --size 10 {options}-- -O1");
        let mut command = phizz(folder.path(), &Vec::from_iter(line.split(' ')));
        let output = command.env("PATH", folder.path()).output().unwrap();
        (output.status.code(), serde_json::from_slice::<Value>(&output.stdout).unwrap())
    };
    let (status, report) = fuzz("");
    assert_eq!(status, Some(0), "{report:#}");
    assert!(report["dropped_targets"]["ppc64le"].as_str().unwrap().contains("qemu-user"));
    let (status, report) = fuzz("--target ppc64le ");
    assert!(status == Some(2) && report["error"].as_str().unwrap().contains("qemu-user"));
}

#[test]
fn what_a_target_or_the_engine_lacks_is_refused() {
    let folder = folder_with(&[("f.ll", SUM)]);
    for (status, line) in [
        (0, "check f.ll --compiler llc-22 --target riscv64 --vector-length 1024"),
        (2, "check f.ll --compiler llc-22 --target riscv64 --vector-length 2048"),
        (2, "check f.ll --compiler llc-14 --target riscv64 --vector-length 384"),
        (2, "check f.ll --compiler llc-22 --target riscv64 -- -mattr=+zcmp"),
        (2, "check f.ll --compiler llc-22 -- -mtriple=thumbv8.1m.main-eabi"),
        (2, "check f.ll --compiler llc-22 --target arm -- -target-abi=apcs-gnu"),
        (2, "check f.ll --compiler llc-22 --target ppc64le -- -target-abi=elfv1"),
        (2, "fuzz --target s390x"),
        (2, "compile f.ll --target arm"),
    ] {
        assert_eq!(run(folder.path(), line).0, status, "{line}");
    }
}

/// The sum of 16 words fits one register of 512 bits, and is wrong in a shorter one.
#[test]
fn code_runs_only_at_a_vector_length_that_it_was_made_for() {
    let text = "define i32 @f(ptr %p) ATTRIBUTES {
          %words = load <16 x i32>, ptr %p
          %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %words)
          ret i32 %sum
        }";
    for flags in ["-mattr=+v,+zvl512b", "-mcpu=sifive-x280", "-riscv-v-vector-bits-min=512"] {
        let options = format!(" --target riscv64 -- {flags}");
        assert_eq!(agreeing(&text.replace("ATTRIBUTES", ""), &options), ["riscv64"]);
    }
    for (attributes, flags) in [
        ("\"target-features\"=\"+v,+zvl512b\"", "-O2"),
        ("\"target-cpu\"=\"sifive-x280\"", "-O2"),
        ("\"target-features\"=\"+v\"", "-mattr=+m -riscv-v-vector-bits-min=512"),
    ] {
        let (text, options) =
            (text.replace("ATTRIBUTES", attributes), format!("--target riscv64 -- {flags}"));
        assert_eq!(agreeing(&text, &format!(" --vector-length 512 {options}")), ["riscv64"]);
        let folder = folder_with(&[("f.ll", &text)]);
        let (status, report) =
            run(folder.path(), &format!("check f.ll --compiler llc-22 {options}"));
        let reason = report["functions"][0]["reason"].as_str().unwrap_or_default();
        assert!(status == 3 && reason.ends_with("--vector-length 512"), "{report:#}");
    }
}

#[test]
fn what_clang_makes_for_each_target_is_compared_unless_it_calls_the_runtime_otherwise() {
    let folder = folder_with(&[("f.c", "long long f(long long x, long long y) { return x / y; }")]);
    let check = |target: Target, flag: &str| {
        let mut clang = std::process::Command::new("clang-22");
        clang.current_dir(&folder).args([
            "-S",
            "-emit-llvm",
            "f.c",
            "-target",
            target.triple,
            flag,
        ]);
        assert!(clang.status().unwrap().success());
        run(folder.path(), "check f.ll --compiler llc-22")
    };
    for target in Target::all().filter(|target| target.llvm.required.is_none()) {
        let (status, report) = check(target, "-O2");
        assert_eq!(
            (status, &report["functions"][0]["target"]),
            (0, &target.name.into()),
            "{report:#}"
        );
    }
    assert_eq!(check("i686".parse().unwrap(), "-mregparm=3").0, 3);
}

//! Atomics, frames, variadic functions and C's string functions, against real compilers.

use std::process::Command;

use phizz_harness::Target;

use super::{assert_agrees, check, editing};

const INSTRUCTIONS: &str = include_str!("instructions.ll");

fn strings(word_bits: u32) -> String {
    include_str!("../../engine/ir/tests/reference/strings.ll")
        .replace("iptr", &format!("i{word_bits}"))
}

/// What clang makes of `variadic.c`.
fn variadic(target: Target, level: &str) -> String {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/callees/variadic.c");
    let mut clang = Command::new("clang-22");
    clang.args(["-target", target.triple, level, "-S", "-emit-llvm", "-o", "-", source]);
    // Without it, x86's floats are inexact.
    clang.args(target.triple.starts_with("i686").then_some("-msse2"));
    let text = String::from_utf8(clang.output().expect("clang-22 is installed").stdout).unwrap();
    format!("{text}; run: @few(2) == 23\n")
}

#[test]
fn right_code_agrees_on_every_target() {
    for target in Target::all() {
        let Some(cpu) = target.machine.cpu() else { continue };
        let text = format!("{INSTRUCTIONS}{}", strings(cpu.space.word_bits()));
        assert_agrees(&text, &format!("--compiler llc-22 --target {target} -- -O1"));
    }
    for (target, flags) in [
        ("aarch64", "-O0"),
        ("aarch64", "-mattr=+lse"),
        ("aarch64", "-mattr=+outline-atomics"),
        ("riscv64", "-mattr=-a"),
        ("riscv64", "-mattr=-a,+forced-atomics"),
    ] {
        assert_agrees(INSTRUCTIONS, &format!("--compiler llc-22 --target {target} -- {flags}"));
    }
    assert_agrees(INSTRUCTIONS, "--compiler llc-14 --target x86-64");
    assert_agrees(&strings(64), "--compiler opt-22 --target x86-64 -- -O2");
}

#[test]
fn clangs_variadic_functions_agree() {
    for name in ["x86-64", "aarch64", "i686", "arm", "riscv64", "ppc64le"] {
        for level in ["-O0", "-O1"] {
            let text = variadic(name.parse().unwrap(), level);
            assert_agrees(&text, "--compiler llc-22");
        }
    }
}

#[test]
fn planted_faults_are_found() {
    let (strings, variadic) = (strings(64), variadic(Target::X86_64, "-O1"));
    let faults = [
        (INSTRUCTIONS, "s/atomicrmw sub/atomicrmw add/"),
        (INSTRUCTIONS, "s/mul i32 %guess, 3/mul i32 %guess, 5/"),
        (INSTRUCTIONS, "s/i64 7 acq_rel/i64 6 acq_rel/"),
        (INSTRUCTIONS, "s/i8 %count, i32 %more/i8 1, i32 %more/"),
        (&strings, "s/call ptr @strrchr/call ptr @strchr/"),
        (&strings, "s/call ptr @strncat/call ptr @strncpy/"),
        (&variadic, "s/i64 noundef 6,/i64 noundef 7,/"),
    ];
    for ((text, edit), tool) in faults.into_iter().flat_map(|it| [(it, "llc"), (it, "opt")]) {
        let options = format!("--compiler ./{tool} --target x86-64 -- -O0");
        let (status, report) = check(&[("f.ll", text), (tool, &editing(tool, edit))], &options);
        assert_eq!(status, 1, "{tool} {edit}: {report:#}");
    }
}

#[test]
fn a_spurious_failure_is_no_finding() {
    let script = editing(
        "llc",
        "s/weak ptr %p, i8 %x, i8 9/weak ptr @cell, i8 0, i8 0/; $a @cell = global i8 1",
    );
    let once = INSTRUCTIONS.split("\n\n").find(|it| it.contains("@tries_once")).unwrap();
    let (status, report) =
        check(&[("f.ll", once), ("llc", &script)], "--compiler ./llc --target x86-64");
    assert_eq!((status, &report["skipped"]), (0, &0.into()), "{report:#}");
}

//! Faults that are planted in each target's code, and the calls that its compilers make.
//!
//! `<target>.s` has right code for [`PROGRAM`]. After `--`, each line has a verdict, and the code
//! that gets it in place of `FAULT`.

use std::fs;

use phizz_compilers::Llvm;
use phizz_harness::Target;
use phizz_harness::files::{Check, Status};
use phizz_harness::setup::Setup;
use phizz_harness::source::Source;
use phizz_harness::tool::Limits;

use super::{assemble_with, check_object, judge_on};

const PROGRAM: &str = "define signext i8 @f(ptr %p, i8 %x) { store i8 %x, ptr %p ret i8 %x }";

fn planted(target: Target) -> Option<String> {
    fs::read_to_string(format!("{}/tests/planted/{target}.s", env!("CARGO_MANIFEST_DIR"))).ok()
}

fn object(target: Target, options: &[&str], fault: &str) -> Vec<u8> {
    let text = planted(target).unwrap();
    let (code, _) = text.split_once("--\n").unwrap();
    assemble_with(target, options, &code.replace("FAULT", fault))
}

#[test]
fn each_fault_gets_its_verdict() {
    let mut wrong = Vec::new();
    for (target, text) in Target::all().filter_map(|target| Some((target, planted(target)?))) {
        for line in text.split_once("--\n").unwrap().1.lines() {
            let (verdict, fault) = line.split_once(": ").unwrap();
            let (status, signature) = judge_on(target, PROGRAM, object(target, &[], fault), &[]);
            let is_right = match verdict {
                "agreed" => status == Status::Agreed,
                "skipped" => status == Status::Skipped,
                symptom => status == Status::Failed && signature.contains(symptom),
            };
            wrong.extend((!is_right).then(|| format!("{target}, {line}: {status:?} {signature}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn riscv_keeps_float_registers_under_the_abi_that_says_so() {
    let target = "riscv64".parse().unwrap();
    let object = object(target, &["-mattr=+d", "-target-abi=lp64d"], "fmv.d.x fs0, zero");
    assert!(judge_on(target, PROGRAM, object, &[]).1.contains("clobbered register"));
}

#[test]
fn a_crash_of_qemu_is_no_finding() {
    // QEMU 7.2 fails an assertion on this.
    let (target, code) =
        ("riscv64".parse().unwrap(), "vsetivli zero, 1, e32, m1, ta, ma; vfcvt.rtz.x.f.v v8, v8");
    assert_ne!(judge_on(target, PROGRAM, object(target, &[], code), &[]).0, Status::Failed);
}

#[test]
fn only_a_failure_on_two_executors_is_confirmed() {
    for (target, fault, confirmed_on, detail) in [
        ("arm", "eor r0, #4", Some("qemu-arm"), "expected"),
        ("arm", "sub r3, sp, #18; ldrd r2, r3, [r3]", None, "seen only on qemu-arm"),
        ("i686", "vzeroupper; xor eax, 4", None, "seen only on "),
        ("i686", "mov [esp-4], eax; mov eax, [esp-4]", None, "seen only on Unicorn"),
        ("ppc64le", "xori 3, 3, 4", None, "seen only on qemu-ppc64le"),
    ] {
        let target = target.parse().unwrap();
        let report = check_object(target, PROGRAM, object(target, &[], fault), &[]);
        let finding = &report.summary.findings[0];
        assert_eq!(finding.confirmed_on.as_deref(), confirmed_on, "{fault}");
        assert!(finding.detail.contains(detail), "{fault}: {}", finding.detail);
    }
}

#[test]
fn the_runtime_has_what_llc_calls() {
    let source =
        || Source::of("calls.ll".as_ref(), include_str!("runtime-calls.ll").into()).unwrap();
    let targets = Target::all().filter(|target| target.machine.cpu().is_some());
    let without_instructions =
        [("riscv64", "-mattr=-m"), ("arm", "-mtriple=thumbv6-unknown-linux-gnueabi")];
    let settings = (targets.map(|target| (target, "-O2")))
        .chain(without_instructions.map(|(target, flag)| (target.parse().unwrap(), flag)));
    for (target, flag) in settings {
        for llc in ["llc-14", "llc-22"] {
            let compiler = Llvm::new(llc, &[flag.into()], Limits::default()).unwrap();
            let check = Check { setup: &Setup::new(&compiler), targets: &[target], jobs: 1 };
            let report = check.run(&[source()], &|_| {}).unwrap();
            let others = report.functions.iter().filter(|it| it.status != Status::Agreed);
            let others = Vec::from_iter(others.map(|it| (it.function.as_str(), it.status)));
            assert_eq!(others, [], "{llc} {target} {flag}");
            assert!(report.functions.len() > 5);
        }
    }
}

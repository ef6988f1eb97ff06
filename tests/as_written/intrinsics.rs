//! Targets' intrinsics, for which the reference asks the machine, and inline assembly.

use serde_json::Value;

use crate::common::json;
use crate::files::folder_with;

/// For each family, a call with its result, and what one input must give by the architecture's manual.
const CALLS: [(&str, &str, &str, &str); 7] = [
    ("x86.sse2.pmulh.w", "<8 x i16>", "<0x4000>, <-8>", "<-2>"),
    ("aarch64.neon.sqdmulh.v4i16", "<4 x i16>", "<0x8000, 0x4000>, <0x8000, 6>", "<0x7fff, 3>"),
    ("aarch64.sve.zip1.nxv2i64", "<vscale x 2 x i64>", "<1, 2>, <3, 4>", "<1, 3, 2, 4> at 256"),
    ("arm.qadd8", "i32", "0x7f01, 0x0101", "0x7f02"),
    ("riscv.clmul.i64", "i64", "3, 3", "5"),
    ("ppc.altivec.vavgub", "<16 x i8>", "<255, 1>, <255, 2>", "<255, 2>"),
    ("s390.vavglh", "<8 x i16>", "<0xffff, 0x100>, <0xffff, 0x201>", "<0xffff, 0x181>"),
];

fn function(name: &str, intrinsic: &str, ty: &str) -> String {
    format!(
        "declare {ty} @llvm.{intrinsic}({ty}, {ty})
        define {ty} @{name}({ty} %a, {ty} %b) {{
          %r = call {ty} @llvm.{intrinsic}({ty} %a, {ty} %b)
          ret {ty} %r
        }}\n"
    )
}

fn phizz(files: &[(&str, &str)], line: &str) -> (i32, Value) {
    json(folder_with(files).path(), &Vec::from_iter(line.split(' ')))
}

/// A tool that takes the high half of a product for the low one, unless it is told not to optimise.
fn miscompiler(tool: &str) -> String {
    format!(
        "#!/bin/sh
        case \"$*\" in *-O0*) ;; *) for word; do case $word in *.ll)
          sed -i 's/sse2.pmulh.w/sse2.pmulhu.w/' \"$word\";;
        esac; done;; esac
        exec {tool}-22 \"$@\"\n"
    )
}

#[test]
fn the_machine_answers_for_each_family() {
    for (intrinsic, ty, arguments, result) in CALLS {
        let text = format!("; run: @f({arguments}) == {result}\n{}", function("f", intrinsic, ty));
        for line in ["run f.ll", "check f.ll --compiler llc-22"] {
            let (status, report) = phizz(&[("f.ll", &text)], line);
            assert_eq!((status, &report["programs"]), (0, &1.into()), "{intrinsic}: {report:#}");
        }
    }
}

#[test]
fn a_wrong_fold_is_found_and_reduced_and_names_its_reference() {
    let text = function("f", CALLS[0].0, CALLS[0].1);
    for tool in ["llc", "opt"] {
        let files = [("f.ll", &*text), (tool, &miscompiler(tool))];
        let (status, report) =
            phizz(&files, &format!("check f.ll --reduce --compiler ./{tool} -- -O2"));
        let detail = report["findings"][0]["detail"].as_str().unwrap_or_default();
        assert_eq!(status, 1, "{report:#}");
        assert!(detail.contains("The reference for llvm.x86.sse2.pmulh.w is"), "{detail}");
        assert!(detail.contains("`llc -O0` of LLVM 22"), "{detail}");
    }
}

#[test]
fn an_intrinsic_without_an_answer_costs_only_itself() {
    let text = [
        function("before", "x86.sse2.pavg.w", "<8 x i16>"),
        function("unknown", "x86.sse2.nothing", "<8 x i16>"),
        function("unselected", "aarch64.neon.sqdmulh.v16i8", "<16 x i8>"),
        function("after", "aarch64.neon.sqdmulh.v8i16", "<8 x i16>"),
        "declare i64 @llvm.x86.rdtsc()
        define i64 @clock() { %r = call i64 @llvm.x86.rdtsc() ret i64 %r }"
            .into(),
    ];
    let (_, report) = phizz(&[("f.ll", &text.concat())], "check f.ll --compiler opt-22 -- -O1");
    let functions = report["functions"].as_array().unwrap().iter();
    let reasons = functions.map(|it| it["reason"].as_str().and_then(|it| it.rsplit(": ").next()));
    let impure = Some("LLVM does not declare it a pure function");
    assert_eq!(
        Vec::from_iter(reasons),
        [None, impure, Some("llc cannot compile it alone"), None, impure]
    );
}

#[test]
fn an_intrinsic_whose_feature_is_off_is_no_crash() {
    let text = function("f", "x86.avx512.pavg.b.512", "<64 x i8>");
    let guarded = text.replace(
        "%r = call",
        "br i1 false, label %on, label %off\noff: ret <64 x i8> %a\non: %r = call",
    );
    let (status, report) = phizz(&[("f.ll", &guarded)], "check f.ll --compiler llc-22 -- -O0");
    assert_eq!((status, &report["skipped"]), (3, &1.into()), "{report:#}");
}

#[test]
fn assembly_costs_only_the_inputs_that_reach_it() {
    let text = "define i32 @f(i32 %x) {
          %hidden = call i32 asm \"\", \"=r,0\"(i32 %x)
          %is_odd = trunc i32 %hidden to i1
          br i1 %is_odd, label %odd, label %even
        odd:
          call void asm sideeffect \"ud2\", \"\"()
          unreachable
        even:
          ret i32 %hidden
        }";
    let (status, report) = phizz(&[("f.ll", text)], "check f.ll --target x86-64 --compiler llc-22");
    assert_eq!((status, &report["programs"]), (0, &1.into()), "{report:#}");
    assert_ne!(report["dropped_inputs"], 0);
    for compiler in ["engine", "cranelift"] {
        let line = format!("check f.ll --target x86-64 --compiler {compiler}");
        let (status, report) = phizz(&[("f.ll", text)], &line);
        let reason = report["functions"][0]["reason"].as_str().unwrap_or_default();
        assert!(status == 3 && reason.contains("inline asm"), "{report:#}");
    }
}

#[test]
fn generated_programs_call_what_their_flags_allow() {
    let programs = |flags: &str| {
        let line =
            format!("gen --seed 1 --programs 300 --target x86-64 --compiler llc-22 -- {flags}");
        let output = crate::common::phizz(".".as_ref(), &Vec::from_iter(line.split(' '))).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let (plain, further) = (programs("-O2"), programs("-mattr=+ssse3"));
    assert!(plain.contains("@llvm.x86.sse2.") && !plain.contains("@llvm.x86.ssse3."));
    assert!(further.contains("@llvm.x86.ssse3.") && !further.contains("@llvm.x86.sse41."));
}

//! What `check` accepts and rejects where LLVM allows several results.

mod common;
#[path = "common/files.rs"]
mod files;

use common::json;
use files::folder_with;
use serde_json::Value;

/// A function of three floats whose body gives `%r`, with one input.
fn function(body: &str, input: &str) -> String {
    format!(
        "; run: @f({input})
        declare float @llvm.fmuladd.f32(float, float, float)
        declare float @llvm.minnum.f32(float, float)
        declare float @llvm.sin.f32(float)
        define float @f(float %x, float %y, float %z) {{\n{body}\nret float %r\n}}\n"
    )
}

fn check(files: &[(&str, &str)], options: &str) -> (i32, Value) {
    let folder = folder_with(files);
    json(folder.path(), &Vec::from_iter(["check", "f.ll"].into_iter().chain(options.split(' '))))
}

/// The statuses with an `llc` and with an `opt` whose `@f` returns these bits, whatever its body.
fn statuses(body: &str, input: &str, bits: u32) -> [i32; 2] {
    ["llc", "opt"].map(|tool| {
        let script = format!(
            "#!/bin/sh
            for word; do case $word in *.ll)
              sed -i 's/ret float %r/ret float bitcast (i32 {bits} to float)/' \"$word\";;
            esac; done
            exec {tool}-22 \"$@\"\n"
        );
        let files = [("f.ll", &*function(body, input)), (tool, &script)];
        let (status, report) =
            check(&files, &format!("--compiler ./{tool} --target x86-64 -- -O0"));
        assert_eq!(report["skipped"], 0, "{body}: {report:#}");
        status
    })
}

#[test]
fn a_result_must_be_one_of_those_that_llvm_allows() {
    const FUSED: &str = "0x3f800801, 0x3f800801, 0xbf801002";
    let sum = "%r = fadd float %x, %y";
    let least = "%r = call float @llvm.minnum.f32(float %x, float %y)";
    let multiply_add = "%r = call float @llvm.fmuladd.f32(float %x, float %y, float %z)";
    let contracted = "%p = fmul contract float %x, %y\n%r = fadd contract float %p, %z";
    let plain = "%p = fmul float %x, %y\n%r = fadd float %p, %z";
    let cases: [(&str, &str, &[u32], &[u32]); 8] = [
        (sum, "inf, -inf, 0.0", &[0xffc1_2345], &[0x7f80_0000, 0x7f80_0001]),
        (sum, "0x7f800001, 1.0, 0.0", &[0x7f80_0001, 0xffc0_0000], &[0xff80_0000]),
        (sum, "-0.0, -0.0, 0.0", &[0x8000_0000], &[0]),
        ("%r = fadd nsz float %x, %y", "-0.0, -0.0, 0.0", &[0], &[1]),
        (least, "0x7f800001, 1.0, 0.0", &[0x3f80_0000, 0x7fc0_0001], &[0x7f80_0000]),
        (multiply_add, FUSED, &[0x3380_2002, 0x3400_0000], &[0x3380_2000]),
        (contracted, FUSED, &[0x3380_2002, 0x3400_0000], &[0x3000_0000]),
        (plain, FUSED, &[0x3400_0000], &[0x3380_2002]),
    ];
    for (body, input, right, wrong) in cases {
        for (all, status) in [(right, 0), (wrong, 1)] {
            for &bits in all {
                assert_eq!(
                    statuses(body, input, bits),
                    [status; 2],
                    "{body} of {input}: {bits:#x}"
                );
            }
        }
    }
}

#[test]
fn settings_that_loosen_floats_withhold_the_verdict() {
    let text = function("%p = fmul float %x, %y\n%r = fadd float %p, %z", "0.1, 10.0, -1.0");
    for (options, cause) in [
        ("--target aarch64 -- -O2 -fp-contract=fast", "-fp-contract=fast"),
        ("--target i686 -- -O2 -mcpu=i686", "SSE2"),
    ] {
        let (status, report) = check(&[("f.ll", &text)], &format!("--compiler llc-22 {options}"));
        assert_eq!(status, 3, "{report:#}");
        assert!(report["skips"].to_string().contains(cause), "{report:#}");
    }
}

#[test]
fn known_departures_of_a_target_are_not_reported() {
    let returned = function("%r = fneg float %x", "0x7f800001, 0.0, 0.0");
    let lanes = "; run: @f(<1e-40, 1.0>)\ndefine <4 x float> @f(<4 x float> %x) {
        %r = fadd <4 x float> %x, %x\nret <4 x float> %r\n}";
    for (text, target) in [(&*returned, "i686"), (lanes, "arm")] {
        let options = format!("--compiler llc-22 --target {target} -- -O0");
        let (status, report) = check(&[("f.ll", text)], &options);
        assert_eq!(status, 0, "{report:#}");
    }
}

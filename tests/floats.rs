//! What `check` accepts and rejects where LLVM allows several results.

mod common;
#[path = "common/files.rs"]
mod files;

use serde_json::Value;

use common::json;
use files::folder_with;

/// A function of three floats whose body gives `%r`, with one input.
fn function(body: &str, input: &str) -> String {
    format!("; run: @f({input})\n{}", without_input(body))
}

fn without_input(body: &str) -> String {
    format!(
        "declare float @llvm.fmuladd.f32(float, float, float)
        declare float @llvm.minnum.f32(float, float)
        declare float @llvm.maximum.f32(float, float)
        declare float @llvm.sin.f32(float)
        define float @f(float %x, float %y, float %z) {{\n{body}\nret float %r\n}}\n"
    )
}

fn check(files: &[(&str, &str)], options: &str) -> (i32, Value) {
    let folder = folder_with(files);
    json(folder.path(), &Vec::from_iter(["check", "f.ll"].into_iter().chain(options.split(' '))))
}

/// A tool that puts something else in the place of `ret float %r`.
fn editing(tool: &str, end: &str) -> String {
    format!(
        "#!/bin/sh
        for word; do case $word in *.ll) sed -i 's/ret float %r/{end}/' \"$word\";; esac; done
        exec {tool}-22 \"$@\"\n"
    )
}

/// The statuses with an `llc` and with an `opt` whose `@f` returns these bits, whatever its body.
fn statuses(body: &str, input: &str, bits: u32) -> [i32; 2] {
    ["llc", "opt"].map(|tool| {
        let script = editing(tool, &format!("ret float bitcast (i32 {bits} to float)"));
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
    let greatest =
        function("%r = call float @llvm.maximum.f32(float %x, float %y)", "0.0, 1e-45, 0.0");
    for (text, target, flag) in
        [(&*returned, "i686", "-O0"), (lanes, "arm", "-O0"), (&greatest, "arm", "-mcpu=cortex-a55")]
    {
        let options = format!("--compiler llc-22 --target {target} -- {flag}");
        let (status, report) = check(&[("f.ll", text)], &options);
        assert_eq!(status, 0, "{report:#}");
    }
}

#[test]
fn the_executor_of_power_is_exact() {
    let text = "; run: @signed(0x1000001000000001)
        define float @signed(i64 %x) {\n%r = sitofp i64 %x to float\nret float %r\n}
        ; run: @unsigned(0x8000008000000001)
        define float @unsigned(i64 %x) {\n%r = uitofp i64 %x to float\nret float %r\n}
        ; run: @zero(0x007fffff)
        define i1 @zero(float %x) {
          %r = call i1 @llvm.is.fpclass.f32(float %x, i32 68)\nret i1 %r\n}
        ; run: @subnormal(0x007fffff)\n; run: @subnormal(0x00800000)\n; run: @subnormal(0x1)
        define i1 @subnormal(float %x) {
          %r = call i1 @llvm.is.fpclass.f32(float %x, i32 131)\nret i1 %r\n}
        ; run: @lanes(<0x1>)
        define <4 x float> @lanes(<4 x float> %x) {
          %r = fadd <4 x float> %x, %x\nret <4 x float> %r\n}";
    for flag in ["-mcpu=pwr9", "-mattr=-vsx"] {
        let options = format!("--compiler llc-22 --target ppc64le -- {flag}");
        let (status, report) = check(&[("f.ll", text)], &options);
        assert_eq!((status, &report["skipped"]), (0, &0.into()), "{report:#}");
    }
}

#[test]
fn the_extended_format_is_checked_on_x86_alone() {
    let text = "define x86_fp80 @f(x86_fp80 %x) {\n%r = fadd x86_fp80 %x, %x\nret x86_fp80 %r\n}";
    let status =
        |target| check(&[("f.ll", text)], &format!("--compiler llc-22 --target {target}")).0;
    assert_eq!(["x86-64", "aarch64"].map(status), [0, 3]);
}

#[test]
fn drawn_inputs_catch_the_usual_careless_lowerings() {
    let widened = "%a = fpext float %x to double\n%b = fpext float %y to double
        %c = fpext float %z to double\n%p = fmul double %a, %b\n%s = fadd double %p, %c
        %r = fptrunc double %s to float";
    let fused = "%r = call float @llvm.fma.f32(float %x, float %y, float %z)";
    let rounded = "%h = call float @llvm.copysign.f32(float 0.5, float %x)\n%s = fadd float %x, %h
        %r = call float @llvm.trunc.f32(float %s)";
    let converted = |op| format!("%{op} = {op} float %x to i64\n%r = uitofp i64 %{op} to float");
    for (right, wrong) in [
        (fused, "%p = fmul float %x, %y\n%r = fadd float %p, %z"),
        (fused, widened),
        ("%r = call float @llvm.round.f32(float %x)", rounded),
        (&converted("fptoui"), &converted("fptosi")),
    ] {
        let body = wrong.replace("%r ", "%wrong ").replace('\n', " ");
        let script = editing("opt", &format!("{body} ret float %wrong"));
        let files = [("f.ll", &*without_input(right)), ("opt", &script)];
        let (status, report) = check(&files, "--compiler ./opt --target x86-64 -- -passes=verify");
        assert_eq!(status, 1, "{wrong}: {report:#}");
    }
}

//! What `check` makes of calls that leave the module.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/files.rs"]
mod files;
mod instructions;

use phizz_harness::Target;
use serde_json::Value;

use files::folder_with;

const CALLS: &str = include_str!("calls.ll");

fn heap(word: &str) -> String {
    include_str!("heap.ll").replace("iptr", word)
}

fn check(files: &[(&str, &str)], options: &str) -> (i32, Value) {
    let folder = folder_with(files);
    common::json(
        folder.path(),
        &Vec::from_iter(["check", "f.ll"].into_iter().chain(options.split(' '))),
    )
}

fn assert_agrees(text: &str, options: &str) {
    let (status, report) = check(&[("f.ll", text)], options);
    let summary = (status, &report["skips"], &report["findings"]);
    assert_eq!((status, &report["skipped"]), (0, &0.into()), "{options}: {summary:#?}");
}

/// A script that edits what it gets, and passes that to the tool.
fn editing(tool: &str, edit: &str) -> String {
    format!(
        "#!/bin/sh
        for word; do case $word in *.ll) sed -i '{edit}' \"$word\";; esac; done
        exec {tool}-22 \"$@\"\n"
    )
}

#[test]
fn right_code_agrees_on_every_target() {
    for target in Target::all() {
        let Some(cpu) = target.machine.cpu() else { continue };
        let text = format!("{CALLS}{}", heap(&format!("i{}", cpu.space.word_bits())));
        for level in ["-O0", "-O2"] {
            assert_agrees(&text, &format!("--compiler llc-22 --target {target} -- {level}"));
        }
    }
    assert_agrees(CALLS, "--compiler llc-14 --target x86-64 -- -O2");
}

#[test]
fn what_an_optimiser_may_do_agrees() {
    for opt in ["opt-16", "opt-22"] {
        assert_agrees(
            &format!("{CALLS}{}", heap("i64")),
            &format!("--compiler {opt} --target x86-64 -- -O2"),
        );
    }
}

/// Each fault is an edit of what the compiler gets, with the function and the symptom that show it.
#[test]
fn planted_faults_are_found() {
    let text = format!("{CALLS}{}", heap("i64"));
    let faults = [
        (r"s/use(i32 %z)/use(i32 %y)/", "in_order", "wrong argument"),
        (r"/use(i32 %z)/d", "in_order", "missing call"),
        (r"s/\(call void @[^(]*\)fill(ptr %slot)/&\n&/", "escapes", "wrong call"),
        (r"s/i64 -7)/i64 7)/", "on_the_stack", "wrong argument"),
        (r"/store i32 2, ptr %p/d", "between_stores", "wrong memory at call"),
        (r"s/ret i32 %seen/ret i32 1/", "between_stores", "wrong result"),
        (r"/store i32 9, ptr %slot/d", "escapes", "wrong memory at call"),
        (r"s/pure(i32 %y)/pure(i32 12345)/", "repeats", "wrong argument"),
        (r"/store i32 %x, ptr @.*counter/d", "asserts", "wrong memory at call"),
        (r"s/call void @llvm.trap()/ret i32 0\nunused:/", "traps", "missing call"),
        (r"s/float %y)$/float 1.0)/", "floats", "wrong argument"),
        (r"s/i32 %x, double %y)$/i32 %x, double 2.0)/", "variadic", "wrong argument"),
        (r"s/call void %first(i32 4)/call void %first(i32 5)/", "callbacks", "wrong argument"),
        (r"s/ptr %right)/ptr %left)/", "two_objects", "misplaced object"),
        (r"s/i32, align 64/i32, align 4/", "two_objects", "misplaced object"),
        (r"/call void @update/d", "updates", "wrong result"),
        (r"s/hello/jello/", "prints", "wrong memory at call"),
        (r"/store i32 %x, ptr %tail/d", "list", "wrong memory"),
    ];
    let module = phizz_ir::text::parse(&text).unwrap().module;
    for (edit, function, symptom) in faults {
        let alone = module.extract(module.function_named(function).unwrap()).0.to_string();
        for tool in ["llc", "opt"] {
            let script = editing(tool, edit);
            let options = format!("--compiler ./{tool} --target x86-64 -- -O0");
            let (status, report) = check(&[("f.ll", &alone), (tool, &script)], &options);
            let signature = report["findings"][0]["signature"].as_str().unwrap_or("");
            let symptom = if tool == "llc" { symptom } else { "wrong output" };
            assert!(status == 1 && signature.contains(symptom), "{tool} {edit}: {report:#}");
        }
    }
}

#[test]
fn an_argument_must_be_extended_as_its_attribute_says() {
    let script = "#!/bin/sh
        for word; do case $word in *.ll) sed -i 's/i8 signext/i8/' \"$word\";; esac; done
        exec llc-22 \"$@\"\n";
    let (_, report) =
        check(&[("f.ll", CALLS), ("llc", script)], "--compiler ./llc --target riscv64 -- -O2");
    let signature = report["findings"][0]["signature"].as_str().unwrap_or("");
    assert!(signature.contains("argument is not extended of @extended"), "{report:#}");
}

#[test]
fn files_that_disagree_on_a_librarys_function_share_no_batch() {
    let file = |attributes| {
        format!("declare i32 @chmod(ptr, i32) {attributes}
            define void @f(ptr %p) {{\ncall i32 @chmod(ptr %p, i32 1)\nstore i8 1, ptr %p\nret void\n}}")
    };
    let files = [("f.ll", &*file("readnone nounwind willreturn")), ("g.ll", &*file(""))];
    let (status, report) = check(&files, "g.ll --compiler opt-22 --target x86-64 -- -passes=dce");
    assert_eq!((status, &report["programs"]), (0, &2.into()), "{report:#}");
}

/// Each has a right rewriting that once looked wrong.
#[test]
fn what_only_llvm_knows_of_a_callee_is_no_finding() {
    let (status, report) =
        check(&[("f.ll", include_str!("known.ll"))], "--compiler opt-22 -- -passes=instcombine");
    assert_eq!((status, &report["findings"]), (0, &Value::Array(Vec::new())), "{report:#}");
}

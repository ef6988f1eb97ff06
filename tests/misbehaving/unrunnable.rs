//! `reduce` on functions that the reference cannot run, and `check` on those that need chosen inputs.

use std::fs;

use crate::files::folder_with;
use crate::{ON_LLC, llc, run, shell, text};

const UNREAD: &str = include_str!("unread.ll");
const UNDEFINED: &str = "define i32 @f(i32 %x, i32 %y) {
    %a = load i32, ptr null\n  %b = xor i32 %a, %x\n  %c = urem i32 %b, %y\n  %d = or i32 %c, 4
    ret i32 %d\n}\n";

/// The result, if the stand-in that crashes on `pattern`, and a script that seeks it, both give one
/// of at most so many instructions.
fn reduced(file: &str, pattern: &str, most: u64) -> [String; 2] {
    let compiler = llc(&format!(
        "has '{pattern}' && {{ opt-22 -disable-output \"$in\" || exit 1; kill -SEGV $$; }}"
    ));
    let script = format!(
        "#!/bin/sh\nopt-22 -disable-output \"$1\" || touch invalid\ngrep -q '{pattern}' \"$1\""
    );
    let folder = folder_with(&[("llc", &compiler), ("script", &script), ("a.ll", file)]);
    ["--compiler ./llc", "--test ./script"].map(|judge| {
        let (status, report) =
            run(folder.path(), &format!("reduce a.ll -o b.ll --target x86-64 {judge}"));
        assert!(status == 0 && report["instructions_after"].as_u64() <= Some(most), "{report:#}");
        assert!(!folder.path().join("invalid").exists());
        let result = fs::read_to_string(folder.path().join("b.ll")).unwrap();
        assert!(result.contains(pattern), "{result}");
        assert_eq!(report["is_defined"], result.contains("; run:"), "{result}");
        result
    })
}

#[test]
fn a_function_without_a_defined_input_is_reduced() {
    reduced(UNDEFINED, " urem ", 2);
}

#[test]
fn a_function_that_cannot_be_read_is_reduced_as_text() {
    for result in reduced(UNREAD, "fneg ppc_fp128", 4) {
        let is_gone = |word| !result.contains(word);
        assert!(
            ["helper", "phi", "invoke", "odd", "#0", "!0"].into_iter().all(is_gone),
            "{result}"
        );
    }
}

#[test]
fn a_text_that_becomes_readable_is_reduced_as_a_program() {
    for result in reduced(UNREAD, " = add i32", 2) {
        assert!(result.contains("define i32 @crashes(i32 %n)"), "{result}");
    }
}

#[test]
fn wrong_code_behind_a_global_pointer_and_a_magic_number_is_found_and_reduced() {
    let file = "@table = external global ptr
        define i32 @f(i64 %address, i32 %x) {
          %p = load ptr, ptr @table
          %q = inttoptr i64 %address to ptr
          %a = load i32, ptr %p
          %b = load i32, ptr %q
          %sum = mul i32 %a, 12345
          %is_magic = icmp eq i32 %sum, 987654321
          br i1 %is_magic, label %rare, label %usual
        rare:
          %r = add i32 %b, %x
          ret i32 %r
        usual:
          ret i32 0
        }";
    let folder = folder_with(&[("llc", &llc(":")), ("a.ll", file)]);
    let folder = folder.path();
    let (status, report) = run(folder, &format!("check a.ll {ON_LLC}"));
    assert_eq!((status, &report["functions"][0]["function"]), (0, &"f".into()), "{report:#}");
    assert_eq!([&report["blocks"], &report["executed_blocks"]], [3, 3]);

    fs::write(folder.join("llc"), llc(r#"sed -i 's/ = add / = sub /' "$in""#)).unwrap();
    let (status, report) = run(folder, &format!("check a.ll --reduce {ON_LLC}"));
    assert_eq!((status, shell(folder, text(&report["findings"][0]["replay"]))), (1, 1));
    let (status, report) = run(folder, "reduce a.ll -o b.ll --target x86-64 --compiler ./llc");
    assert_eq!((status, &report["instructions_after"]), (0, &2.into()), "{report:#}");
}

#[test]
fn a_block_that_no_input_reaches_lowers_the_share() {
    let file = "define i8 @f(i8 %x) {\n  %never = icmp ult i8 %x, 0
        br i1 %never, label %a, label %b\na:\n  ret i8 1\nb:\n  ret i8 2\n}";
    let (_, report) = run(folder_with(&[("a.ll", file)]).path(), "check a.ll");
    assert_eq!([&report["blocks"], &report["executed_blocks"]], [3, 2]);
}

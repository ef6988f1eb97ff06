//! Files as people save them, files that are something else, and files past the limits.

use std::path::PathBuf;
use std::sync::LazyLock;

use phizz_ir::text::{limits, parse, parse_bytes};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::{files, print};

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    for (_, source) in files("tests/text/read") {
        let saved =
            format!("\u{feff}{}", source.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
        let (clean, saved) = (parse(&source).unwrap(), parse_bytes(saved.as_bytes()).unwrap());
        assert_eq!(saved.to_string(), clean.to_string());
        assert_eq!(saved.module.skipped, clean.module.skipped);
    }
}

#[test]
fn other_files_get_a_cause_and_a_remedy() {
    for (bytes, remedy) in [
        (&b"BC\xc0\xde\x35\x14"[..], "llvm-dis"),
        (b"#include <stdio.h>\n", "clang -S -emit-llvm"),
        (b"/* sum */\nint f(int x) { return x; }", "clang -S -emit-llvm"),
        (b"// sum\n", "clang -S -emit-llvm"),
        (b"", "empty"),
        (b"\xef\xbb\xbf \n", "empty"),
        (b"\xff\xfed\0e\0", "UTF-8"),
        (&vec![0; limits::FILE_BYTES + 1], "llvm-extract"),
    ] {
        let error = parse_bytes(bytes).unwrap_err();
        assert!(error.message.contains(remedy), "{error}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let nest = |open: &str, inner, close: &str| open.repeat(5000) + inner + &close.repeat(5000);
    let chain = |link: fn(u32) -> String| (1..5000).map(link).collect::<String>();
    for source in [
        format!("@g = global {} undef", nest("{", "i8", "}")),
        format!("@g = global i8 {}", nest("add (i8 1, i8 ", "1", ")")),
        format!("%0 = type i8\n{}", chain(|n| format!("%{n} = type [1 x %{}]\n", n - 1))),
        format!("{}%5000 = type i8", chain(|n| format!("%{n} = type %{}\n", n + 1))),
        format!("define void @f(ptr) {{ ret void }}\n; run: @f({})", nest("[", "", "]")),
        "@a = alias i8, ptr @a\n@g = global ptr @a".into(),
    ] {
        assert_eq!(parse(&source).unwrap_err().message, "this is nested more than 128 deep");
    }
}

#[test]
fn a_type_of_exponential_spelling_prints_small() {
    let types: String =
        (1..100).map(|n| format!("%{n} = type {{ %{0}, %{0} }}\n", n - 1)).collect();
    let program = parse(&format!("%0 = type {{}}\n{types}@g = global %99 undef")).unwrap();
    assert!(print(&program).len() < 10_000);
}

#[test]
fn long_chains_and_wide_switches_are_read() {
    const COUNT: u32 = 20_000;
    let each = |piece: fn(u32) -> String| (0..COUNT).map(piece).collect::<String>();
    let source = format!(
        "define i32 @wide(i32 %x) {{\n switch i32 %x, label %end [{}]\n{}end:\n\
         %r = phi i32 [0, %0]{}\n ret i32 %r\n}}\n{}define void @f{COUNT}() {{ alloca ppc_fp128 ret void }}",
        each(|n| format!("i32 {n}, label %b{n}\n")),
        each(|n| format!("b{n}: br label %end\n")),
        each(|n| format!(", [{n}, %b{n}]")),
        each(|n| format!("define void @f{n}() {{ call void @f{}()\n ret void }}\n", n + 1)),
    );
    let program = parse(&source).unwrap();
    assert_eq!(program.module.skipped.len(), COUNT as usize + 1);
    assert_eq!(program.module.instruction_count(), COUNT as usize + 3);
    print(&program);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_an_error_or_a_valid_program(file: Index, edits in prop::collection::vec(any::<(Index, Index, bool)>(), 1..3)) {
        static FILES: LazyLock<Vec<(PathBuf, String)>> = LazyLock::new(|| files("tests/text/read"));
        let mut pieces: Vec<&str> = file.get(&FILES).1.split_inclusive([' ', '\n', ',', '(', ')']).collect();
        for (to, from, delete) in edits {
            let (to, from) = (to.index(pieces.len()), from.index(pieces.len()));
            pieces[to] = if delete { "" } else { pieces[from] };
        }
        if let Ok(program) = parse(&pieces.concat()) {
            print(&program);
        }
    }

    #[test]
    fn any_number_is_an_error_or_reads_back(
        ty in "half|bfloat|float|double|x86_fp80|fp128|i1|i128|i129|i1024",
        number in "[-+]?([0-9]{0,330}|[0-9]{1,4}\\.?[0-9]{0,30}([eE][-+]?[0-9]{0,22})?|[us]?0x[HRKLM]?[0-9A-F]{0,40}|inf|nan)[.p_]?",
    ) {
        let global = format!("@g = global <2 x {ty}> splat ({ty} {number})");
        let run = format!("; run: @f({number}, [{ty} {number}])\ndefine void @f({ty}, ptr) {{ ret void }}");
        for program in [global, run].iter().flat_map(|source| parse(source)) {
            let again = parse(&print(&program)).unwrap();
            prop_assert!(again.module.globals.values().eq(program.module.globals.values()));
            prop_assert!(again.runs.iter().map(|run| &run.input).eq(program.runs.iter().map(|run| &run.input)));
        }
    }
}

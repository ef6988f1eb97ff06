//! Data layouts, with LLVM as their judge.

use phizz_ir::text::{Context, parse_in};
use phizz_ir::{DataLayout, Release, Triple};

use crate::opt;

const TYPES: [&str; 12] = [
    "i1",
    "i16",
    "i24",
    "i64",
    "i65",
    "i128",
    "double",
    "ptr",
    "<2 x i32>",
    "<3 x i32>",
    "{ i8 }",
    "<{ i32 }>",
];

/// The offset of each type after a byte, as phizz and as LLVM fold it.
fn offsets(preamble: &str) -> [Vec<String>; 2] {
    let global = |(index, ty)| {
        format!("@g{index} = global ptr getelementptr ({{ i8, {ty} }}, ptr @base, i64 1, i32 1)\n")
    };
    let globals: String = TYPES.iter().enumerate().map(global).collect();
    let source = format!("{preamble}\n@base = external global i8\n{globals}");
    let ours = parse_in(source.as_bytes(), &Context::default()).unwrap().to_string();
    [ours, opt(&source, "-passes=globalopt").unwrap()].map(|text| {
        let offset =
            |line: &str| Some(line.split_once("ptr @base, i64 ")?.1.split(')').next()?.into());
        text.lines().filter_map(offset).collect()
    })
}

#[test]
fn types_lie_where_llvm_puts_them() {
    let layouts = [
        "e",
        "e-p:64:64",
        "e-i64:64",
        "e-i16:64-i32:64",
        "e-a:64-p:64:32-f64:32-v64:32-v96:32",
        "e-i1:32-i24:8-i256:256",
    ];
    let triples = [
        "x86_64-linux",
        "aarch64",
        "riscv64",
        "powerpc64le",
        "amdgcn",
        "nvptx64",
        "mips64el",
        "unknown",
    ];
    let preambles = (layouts.iter().map(|it| format!("target datalayout = \"{it}\"")))
        .chain(triples.iter().map(|it| format!("target triple = \"{it}\"")))
        .chain([
            "".into(),
            "target datalayout = \"e-m:e-i64:64-S128\"\ntarget triple = \"x86_64\"".into(),
        ]);
    for preamble in preambles {
        let [ours, theirs] = offsets(&preamble);
        assert_eq!((&ours, ours.len()), (&theirs, TYPES.len()), "{preamble}");
    }
}

#[test]
fn a_triple_has_llvm_s_byte_order_and_pointers() {
    let triples = "i686 armv7 thumbv7m armeb arm64 arm64_32-apple-watchos aarch64_be riscv32 powerpc powerpc64 s390x mips mipsel \
        mips64 sparc sparcv9 wasm32 wasm64 bpfeb hexagon x86_64-pc-linux-gnux32";
    for triple in triples.split(' ') {
        let text = opt(&format!("target triple = \"{triple}\""), "-passes=verify").unwrap();
        let theirs: DataLayout = text
            .split_once("datalayout = \"")
            .unwrap()
            .1
            .split('"')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        let ours = Triple::new(triple).layout(Release::NEWEST).unwrap();
        assert_eq!(ours.obstacle(), theirs.obstacle(), "{triple}");
    }
}

#[test]
fn the_target_under_test_yields_to_the_file() {
    let context =
        Context { layout: Some(DataLayout::with_wide_alignment(8)), release: Release(16) };
    let alignment = |preamble: &str, context: &Context| {
        parse_in(preamble.as_bytes(), context).unwrap().module.types.layout().integer(128).abi
    };
    assert_eq!(alignment("; Nothing is stated.", &Context::default()), 4);
    assert_eq!(alignment("; target: x86-64", &Context::default()), 16);
    assert_eq!(alignment("; target: x86-64", &context), 8);
    assert_eq!(alignment("target triple = \"aarch64\"", &context), 16);
    assert_eq!(alignment("target triple = \"x86_64\"", &context), 8);
    assert_eq!(alignment("target triple = \"aarch64\"\ntarget datalayout = \"e\"", &context), 4);
}

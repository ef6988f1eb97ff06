//! Data layouts, with LLVM as their judge.

use std::io::Write;
use std::process::{Command, Stdio};

use phizz_ir::text::{Context, parse_in};
use phizz_ir::{DataLayout, Release, Triple, Type};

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
            |line: &str| Some(line.split_once("ptr @base, i")?.1.split(')').next()?.into());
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
        "E-p:32:32",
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

/// The layout that a release's `llc` gives a triple.
fn layout_in_llc(release: u32, triple: &str) -> String {
    let mut llc = Command::new(format!("llc-{release}"))
        .args([&format!("-mtriple={triple}"), "-stop-after=pre-isel-intrinsic-lowering"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    llc.stdin.take().unwrap().write_all(b"@g = global i8 0").unwrap();
    let text = String::from_utf8(llc.wait_with_output().unwrap().stdout).unwrap();
    text.split_once("datalayout = \"").expect(triple).1.split('"').next().unwrap().into()
}

#[test]
fn the_triple_of_a_target_has_the_very_layout_of_each_release() {
    let triples = "x86_64-unknown-linux-gnu riscv64-unknown-linux-gnu i686-unknown-linux-gnu \
        armv7-unknown-linux-gnueabihf thumbv7-unknown-linux-gnueabihf thumbv7m-none-eabi \
        powerpc64le-unknown-linux-gnu s390x-unknown-linux-gnu";
    for triple in triples.split(' ') {
        for release in [14, 16, 19, 22] {
            let ours = Triple::new(triple).layout(Release(release)).unwrap();
            assert_eq!(ours.to_string(), layout_in_llc(release, triple), "{triple} in {release}");
        }
    }
}

#[test]
fn any_triple_that_has_a_layout_has_llvm_s() {
    let triples = "i386-apple-darwin arm armeb arm64 arm64_32-apple-watchos aarch64_be riscv32 \
        aarch64-unknown-linux-gnu_ilp32 powerpc powerpcle powerpc64 mips mipsel mips64 sparcv9 \
        mips64el-unknown-linux-gnuabin32 wasm32 wasm64 nvptx bpfeb hexagon r600 loongarch32 \
        x86_64-pc-linux-gnux32";
    let facts = |layout: &DataLayout| {
        let integers = [1, 8, 16, 32, 64, 128].map(|bits| layout.integer(bits).abi);
        let vectors = [16, 32, 64, 96, 128, 256, 512].map(|bits| layout.vector(bits).abi);
        let others = [layout.float(64), layout.pointer(Default::default()).1, layout.structure()]
            .map(|it| it.abi);
        (layout.byte_order(), layout.bits(Type::Ptr), integers, vectors, others)
    };
    for triple in triples.split(' ') {
        let ours = Triple::new(triple).layout(Release::NEWEST).unwrap();
        assert_eq!(facts(&ours), facts(&DataLayout::known(&layout_in_llc(22, triple))), "{triple}");
    }
    for triple in ["armv7-apple-ios", "i686-pc-windows-msvc", "powerpc-ibm-aix", "avr"] {
        assert_eq!(Triple::new(triple).layout(Release::NEWEST), None, "{triple}");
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

//! Promotion against LLVM's CodeGenPrepare, on LLVM's own tests of it.

use std::path::Path;
use std::process::Command;

use phizz_engine::{Isa, Options};
use phizz_ir::{
    AggregateData, BinaryOp, CastOp, Function, Module, Node, Op, Type, Types, Value, text,
};

use super::{TARGETS, promoted};

const FILES: [&str; 4] = [
    "aarch64-codegen-prepare-atp.ll",
    "arm64-codegen-prepare-extload.ll",
    "codegen-prepare-addrmode-sext.ll",
    "codegen-prepare-extload.ll",
];

/// A test's text, without its target and without a function that LLVM 22 no longer reads.
fn read(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/llvm-tests/promotion");
    let mut text = std::fs::read_to_string(folder.join(name)).unwrap();
    if let Some(start) = text.find("define i32 @promotionOfArgEndsUpInValue") {
        let length = text[start..].find("\n}").unwrap() + 2;
        text.replace_range(start..start + length, "");
    }
    let line = |line: &str| match line.strip_prefix("declare void ") {
        Some(rest) => format!("define void {rest} {{\n  ret void\n}}\n"),
        None => format!("{line}\n"),
    };
    text.lines().filter(|line| !line.starts_with("target ")).map(line).collect()
}

fn code_gen_prepare(source: &str, target: Isa) -> Module {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source).unwrap();
    let output = Command::new("opt-22")
        .args(["-S", "-passes=require<profile-summary>,function(codegenprepare)"])
        .arg(format!("-mtriple={}-linux-gnu", target.to_string().replace('-', "_")))
        .arg(file.path())
        .output()
        .expect("opt-22 is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    text::parse_bytes(&output.stdout).unwrap().module
}

/// The stride of a `getelementptr`'s operand, if the types up to it are arrays.
fn stride(types: &Types, element: Type, position: usize) -> Option<u64> {
    let indexed = (1..position).try_fold(element, |ty, _| match types.aggregate(ty)? {
        AggregateData::Array { element, .. } => Some(*element),
        AggregateData::Struct { .. } => None,
    });
    indexed.map(|ty| types.size(ty))
}

/// Whether an AArch64 instruction can do the extending for its operand.
fn extends_operand(module: &Module, function: &Function, user: &Node, position: usize) -> bool {
    let source = function[user.operands[position]].operands[0];
    match user.op {
        Op::Binary(BinaryOp::Shl) => function.constant_bits(user.operands[1]).is_some(),
        Op::Cast(CastOp::Trunc) => user.ty == function[source].ty,
        Op::ElementPointer(element) => {
            matches!(stride(&module.types, element, position), Some(2 | 4 | 8 | 16))
        }
        _ => false,
    }
}

/// The extensions that take an instruction of their own.
fn costly_extensions(module: &Module, name: &str, target: Isa) -> usize {
    let function = &module.functions[module.function_named(name).unwrap()];
    let is_costly = |&value: &Value| {
        let node = &function[value];
        let Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)) = node.op else { return false };
        let source = node.operands[0];
        let is_loaded = matches!(function[source].op, Op::Load { .. })
            && function.block_of(source) == function.block_of(value);
        let is_absorbed = function.all_instructions().map(|user| &function[user]).all(|user| {
            (0..user.operands.len())
                .all(|at| user.operands[at] != value || extends_operand(module, function, user, at))
        });
        !(is_loaded
            || (cast, function[source].ty, node.ty) == (CastOp::ZExt, Type::I32, Type::I64)
            || (target == Isa::AArch64 && is_absorbed))
    };
    function.all_instructions().filter(is_costly).count()
}

#[test]
#[ignore = "needs ../shared"]
fn shared_tests_keep_no_more_costly_extensions_than_under_code_gen_prepare() {
    let (mut worse, mut skipped) = (Vec::new(), Vec::new());
    for target in TARGETS {
        let mut totals = [0; 3];
        for file in FILES {
            let source = read(file);
            let before = text::parse(&source).unwrap().module;
            let ours = promoted(&before, Options::new(target));
            let theirs = code_gen_prepare(&source, target);
            skipped.extend(before.skipped.iter().map(|skipped| skipped.function.clone()));
            for Function { name, .. } in before.functions.values() {
                let counts =
                    [&before, &ours, &theirs].map(|module| costly_extensions(module, name, target));
                (0..3).for_each(|index| totals[index] += counts[index]);
                if counts[1] > counts[2] {
                    worse.push(format!("{file}: @{name} on {target}: {counts:?}"));
                }
            }
        }
        println!("{target}: costly extensions before, after promotion, after LLVM: {totals:?}");
        assert!(totals[0] > totals[2], "the count does not see what LLVM gains");
    }
    assert!(worse.is_empty(), "{worse:#?}");
    // They have vectors and an `i256`.
    skipped.retain(|name| name != "vectorPromotion" && name != "promoteSExtFromAddrMode256");
    assert!(skipped.is_empty(), "{skipped:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn a_shared_source_that_is_extended_twice_gets_both_from_its_load() {
    let source = read("codegen-prepare-extload.ll");
    for target in TARGETS {
        let module = promoted(&text::parse(&source).unwrap().module, Options::new(target));
        let id = module.function_named("promoteTwoArgZextWithSourceExtendedTwice").unwrap();
        let function = &module.functions[id];
        let nodes = || function.all_instructions().map(|value| &function[value]);
        let extensions = nodes().filter(|node| node.op == Op::Cast(CastOp::ZExt));
        let mut extensions: Vec<_> =
            extensions.map(|node| (node.ty, function[node.operands[0]].op)).collect();
        extensions.sort_by_key(|&(ty, _)| ty);
        let load = Op::Load { alignment: 1 };
        assert_eq!(extensions, [(Type::I32, load), (Type::I64, load)]);
        assert!(nodes().any(|node| (node.op, node.ty) == (Op::Binary(BinaryOp::Add), Type::I64)));
    }
}

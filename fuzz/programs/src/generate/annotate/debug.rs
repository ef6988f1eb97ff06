//! Debug information: a location on each instruction, and records of variables between them.
//!
//! Every pass must step over the records, keep them up to date, and make the same code as without.

use phizz_ir::annotation::{Annotation, Meaning};
use phizz_ir::{
    Builder, Function, Module, Node, Op, Position, Preamble, Release, Type, Value, text,
};

use crate::generate::choices::Choices;

/// Earlier releases spell a record as a call.
const FIRST_WITH_RECORDS: Release = Release(19);
/// The chance in a hundred that a record stands before an instruction.
const RECORD_CHANCE: u32 = 15;

/// What all functions share.
const UNIT: &str = r#"!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: true, emissionKind: FullDebug)
!1 = !DIFile(filename: "program.c", directory: "")
!2 = !DISubroutineType(types: !{null})
!3 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
"#;

/// The nodes of one function. Each `#` stands for its number.
const NODES: &str = r#"!#0 = distinct !DISubprogram(name: "f#", scope: !1, file: !1, line: 1, type: !2, flags: DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!#1 = distinct !DILexicalBlock(scope: !#0, file: !1, line: 3)
!#2 = !DILocation(line: 2, column: 3, scope: !#0)
!#3 = !DILocation(line: 4, column: 5, scope: !#1)
!#4 = !DILocation(line: 7, column: 1, scope: !#0)
!#5 = !DILocation(line: 0, scope: !#0)
!#6 = !DILocalVariable(name: "a", arg: 1, scope: !#0, file: !1, line: 1, type: !3)
!#7 = !DILocalVariable(name: "b", scope: !#1, file: !1, line: 3, type: !3)
!#8 = !DILocalVariable(name: "c", scope: !#0, file: !1, line: 2, type: !3)
!#9 = !DILocalVariable(name: "d", scope: !#0, file: !1, line: 2, type: !3)
"#;
const LOCATIONS: [u32; 4] = [2, 3, 4, 5];

/// The kind, the operands, and the variable, expression and location. The first is for an `alloca`.
const RECORDS: [(&str, &str, u32, &str, u32); 7] = [
    ("declare", "ptr %p", 9, "", 2),
    ("value", "ptr %p", 6, "", 2),
    ("value", "ptr %p", 7, "", 3),
    ("value", "ptr %p", 7, "DW_OP_plus_uconst, 1, DW_OP_stack_value", 3),
    ("value", "ptr %p", 8, "DW_OP_LLVM_fragment, 0, 32", 4),
    ("value", "ptr %p", 8, "DW_OP_LLVM_fragment, 32, 32", 4),
    (
        "value",
        "!DIArgList(ptr %p, ptr %p)",
        6,
        "DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value",
        2,
    ),
];

/// A function that has each location and each record once.
fn model_text(number: usize, release: Release) -> String {
    let locations = LOCATIONS.map(|it| format!("store i8 0, ptr %p, !dbg !{number}{it}\n"));
    let records = RECORDS.map(|(kind, operands, variable, expression, location)| {
        let parts = [
            operands.into(),
            format!("!{number}{variable}"),
            format!("!DIExpression({expression})"),
        ];
        match release >= FIRST_WITH_RECORDS {
            true => format!("#dbg_{kind}({}, !{number}{location})\n", parts.join(", ")),
            false => {
                let arguments = parts.join(", metadata ");
                format!(
                    "call void @llvm.dbg.{kind}(metadata {arguments}), !dbg !{number}{location}\n"
                )
            }
        }
    });
    let (body, nodes) =
        (locations.concat() + &records.concat(), NODES.replace('#', &number.to_string()));
    format!("define void @f{number}(ptr %p) !dbg !{number}0 {{\n{body}ret void\n}}\n{nodes}")
}

pub fn add(module: &mut Module, choices: &mut Choices) {
    let models = (1..=module.functions.len()).map(|number| model_text(number, module.release));
    let declarations = ["declare", "value"]
        .map(|it| format!("declare void @llvm.dbg.{it}(metadata, metadata, metadata)\n"));
    let source = String::from_iter(models) + &declarations.concat() + UNIT;
    let models = text::parse(&source).unwrap_or_else(|error| panic!("{error} in {source}")).module;
    module.preamble.flags.push(Preamble::DEBUG_VERSION.into());
    for (function, model) in module.functions.values_mut().zip(models.functions.values()) {
        describe(function, model, choices);
    }
}

fn describe(function: &mut Function, model: &Function, choices: &mut Choices) {
    let of_debug = |it: &&Annotation| it.meaning == Meaning::Debug;
    let nodes = Vec::from_iter(model.nodes());
    let (locations, records) =
        (&nodes[..LOCATIONS.len()], &nodes[LOCATIONS.len()..][..RECORDS.len()]);
    function.annotations.extend(model.annotations.iter().filter(of_debug).cloned());
    let (mut location, mut has_declared) = (locations[0], false);
    for value in Vec::from_iter(function.all_instructions()) {
        if choices.percent(30) {
            location = choices.pick(locations);
        }
        // An `invoke` has that of its call.
        if function[value].op != Op::Invoke {
            function[value]
                .annotations
                .extend(location.annotations.iter().filter(of_debug).cloned());
        }
        let subjects = subjects(function, value);
        if subjects.is_empty() || !choices.percent(RECORD_CHANCE) {
            continue;
        }
        let slot = subjects.iter().find(|&&it| matches!(function[it].op, Op::Alloca { .. }));
        let record = match slot.filter(|_| !std::mem::replace(&mut has_declared, true)) {
            Some(&slot) => Node { operands: [slot][..].into(), ..records[0].clone() },
            None => {
                let record = choices.pick(&records[1..]);
                Node {
                    operands: record.operands.iter().map(|_| choices.pick(&subjects)).collect(),
                    ..record.clone()
                }
            }
        };
        Builder::new(function, Position::Before(value)).push(record);
    }
}

/// The operands that a record just before an instruction may name.
fn subjects(function: &Function, instruction: Value) -> Vec<Value> {
    let node = &function[instruction];
    // Nothing may come before a phi or a landing pad, or between a tail call and its return.
    let is_open = !matches!(node.op, Op::Phi | Op::LandingPad { .. } | Op::Invoke | Op::Return);
    let is_named = |&value: &Value| {
        matches!(function[value].ty, Type::Ptr | Type::Int(..=64) | Type::FLOAT | Type::DOUBLE)
    };
    node.operands.iter().copied().filter(|it| is_open && is_named(it)).collect()
}

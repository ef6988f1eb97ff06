//! Tells which features a program has, as its text would show them.

use phizz_ir::graph::{Dominators, Graph, reached};
use phizz_ir::strings::StringFunction;
use phizz_ir::vector::{ExplicitOp, LaneOp, Transfer, VectorOp};
use phizz_ir::{
    BinaryOp, Builtin, Constant, Flags, Function, GlobalData, Module, Node, Op, OverflowOp,
    Parameter, Signature, Type, Types, Utility,
};

use super::Feature::{self, *};
use super::FeatureSet;

const NONE: FeatureSet = FeatureSet(0);

fn when(holds: bool, feature: Feature) -> FeatureSet {
    if holds { feature.into() } else { NONE }
}

/// All but the [styles](Feature::is_style).
pub fn of_module(module: &Module) -> FeatureSet {
    let mut found =
        FeatureSet::from_iter(module.globals.values().map(|it| of_global(&module.types, it)));
    for (id, function) in &module.functions {
        let callees = reached(function.callees(), |callee| module.functions[callee].callees());
        found |=
            FeatureSet::from_iter(function.nodes().map(|it| of_instruction(module, function, it)));
        found |= of_signature(&module.types, &function.signature)
            | of_blocks(function)
            | when(callees.contains(&id), Recursion);
    }
    found
}

pub(crate) fn of_signature(types: &Types, signature: &Signature) -> FeatureSet {
    let passed = signature.passed().map(|it| of_parameter(types, it));
    FeatureSet::from_iter(passed) | when(signature.variadic_from.is_some(), VariadicCalls)
}

fn of_parameter(types: &Types, Parameter { ty, attributes }: &Parameter) -> FeatureSet {
    let copied = attributes.byval.or(attributes.sret);
    of_value(types, *ty) | copied.map_or(NONE, |ty| of_type(types, ty) | Aggregates)
}

pub(crate) fn of_global(types: &Types, global: &GlobalData) -> FeatureSet {
    fn has_poison(constant: &Constant) -> bool {
        match constant {
            Constant::Members(members) => members.iter().any(has_poison),
            other => matches!(other, Constant::Undef | Constant::Poison),
        }
    }
    match global.function {
        Some(_) => when(global.declared_signature().is_some() && !global.is_trap(), ExternalCalls),
        None => {
            of_type(types, global.ty)
                | Globals
                | Memory
                | when(has_poison(&global.initialiser), Poison)
        }
    }
}

fn of_blocks(function: &Function) -> FeatureSet {
    let graph = &Graph::of(function);
    let dominators = Dominators::new(graph);
    let edges = graph
        .order()
        .iter()
        .flat_map(|&from| graph.successors(from).iter().map(move |&to| (from, to)));
    let closing = edges.filter(|&(from, to)| graph.is_retreating(from, to));
    let loops =
        closing.map(|(from, to)| when(!dominators.dominates(to, from), IrreducibleLoops) | Loops);
    FeatureSet::from_iter(loops) | when(function.layout.len() > 1, Branches)
}

fn of_value(types: &Types, ty: Type) -> FeatureSet {
    of_type(types, ty) | when(ty.is_aggregate(), Aggregates)
}

/// A struct or an array that only lays out memory is no feature, but its members may be.
fn of_type(types: &Types, ty: Type) -> FeatureSet {
    match ty {
        Type::Void | Type::BOOL => NONE,
        Type::Int(bits) => {
            when(bits < 8 || !bits.is_power_of_two(), OddWidths)
                | when(bits > 64, WideIntegers)
                | when(bits > 128, HugeIntegers)
        }
        Type::Ptr | Type::PtrIn(_) => Memory.into(),
        Type::Ref => FeatureSet::of(&[Ownership, Memory]),
        Type::Float(_) => Floats.into(),
        Type::Aggregate(_) => {
            let members = types.aggregate(ty).map_or(&[][..], |it| it.member_types());
            members.iter().map(|&member| of_type(types, member)).collect()
        }
        Type::Vector(shape) => {
            of_type(types, shape.lane())
                | FeatureSet::of(&[
                    Vectors,
                    if shape.scalable { ScalableVectors } else { FixedVectors },
                ])
                | when(!shape.count.is_power_of_two(), OddWidths)
                | when(shape.lane().is_pointer(), PointerVectors)
        }
    }
}

/// Those of its operation, its result and its operands.
pub(crate) fn of_instruction(module: &Module, function: &Function, node: &Node) -> FeatureSet {
    let operands =
        node.operands.iter().map(|&operand| of_operand(module, function, &function[operand]));
    let operation = match node.op {
        Op::Alloca { ty, .. } => of_type(&module.types, ty) | Allocas,
        Op::DynamicAlloca { ty, .. } => of_type(&module.types, ty) | Allocas | DynamicAllocas,
        Op::ElementPointer(ty) => of_type(&module.types, ty),
        Op::Builtin(builtin) => of_builtin(builtin, node.ty),
        Op::Float(op) => of_float_operation(op.is_intrinsic(), node.flags),
        Op::FloatCompare(_) => of_float_operation(false, node.flags),
        Op::CallPointer(signature) => {
            of_callee(function.named_callee(node).map(|global| &module.globals[global]))
                | of_signature(&module.types, module.types.signature(signature))
        }
        Op::Opaque if node.opaque_callee().is_some_and(|it| it.intrinsic().is_none()) => {
            FeatureSet::of(&[Calls, InlineAssembly])
        }
        op => of_operation(op),
    };
    let is_named_call =
        matches!(node.op, Op::CallPointer(_)) && function.named_callee(node).is_some();
    let passed = operands.take(node.operands.len() - usize::from(is_named_call));
    operation | of_value(&module.types, node.ty) | FeatureSet::from_iter(passed)
}

fn of_operand(module: &Module, function: &Function, operand: &Node) -> FeatureSet {
    of_value(&module.types, operand.ty)
        | match operand.op {
            Op::Undef | Op::Poison => Poison.into(),
            Op::Global(global) => of_global(&module.types, &module.globals[global]),
            Op::Lanes => operand
                .operands
                .iter()
                .map(|&lane| of_operand(module, function, &function[lane]))
                .collect(),
            _ => NONE,
        }
}

fn of_callee(callee: Option<&GlobalData>) -> FeatureSet {
    match callee {
        None => FeatureSet::of(&[Calls, IndirectCalls]),
        Some(callee) if callee.is_trap() => Intrinsics.into(),
        Some(callee) if callee.declared_signature().is_none() => Calls.into(),
        Some(callee) => {
            let unchecked = callee.name.trim_start_matches("__").trim_end_matches("_chk");
            FeatureSet::of(&[Calls, ExternalCalls])
                | when(unchecked.parse::<StringFunction>().is_ok(), StringFunctions)
        }
    }
}

fn of_builtin(builtin: Builtin, result: Type) -> FeatureSet {
    use Builtin::*;
    FeatureSet::of(match builtin {
        Memcpy | Memmove | Memset if result == Type::Void => &[Intrinsics, MemoryIntrinsics],
        Memcpy | Memmove | Memset | Memcmp | Bcmp | Strlen => {
            &[Calls, ExternalCalls, StringFunctions]
        }
        LoadRelative => &[Intrinsics, RelativeTables],
        LifetimeStart | LifetimeEnd | Assume | Hint => &[Intrinsics],
    })
}

fn of_float_operation(is_intrinsic: bool, flags: Flags) -> FeatureSet {
    let spelling = match flags.contains(Flags::LIBRARY) {
        true => FeatureSet::of(&[Calls, ExternalCalls]),
        false => when(is_intrinsic || flags.contains(Flags::CONSTRAINED), Intrinsics),
    };
    spelling | FloatArithmetic
}

/// Those that an operation has whatever it works on.
pub(crate) fn of_operation(op: Op) -> FeatureSet {
    FeatureSet::of(match op {
        Op::Binary(BinaryOp::Mul) => &[Multiplication],
        Op::Binary(op) if op.is_division() => &[Division],
        Op::Binary(op) if op.is_intrinsic() => &[Intrinsics],
        Op::Overflow(OverflowOp::SMul | OverflowOp::UMul) => &[Intrinsics, Multiplication],
        Op::Unary(_) | Op::Overflow(_) | Op::ThreeWay(_) | Op::Funnel(_) => &[Intrinsics],
        Op::FixedPoint(op) if op.is_division() => &[Intrinsics, FixedPoint, Division],
        Op::FixedPoint(_) => &[Intrinsics, FixedPoint, Multiplication],
        Op::Select => &[Select],
        Op::Freeze => &[Freeze],
        Op::Atomic(_) => &[Atomics, Memory],
        Op::Call(_) => &[Calls],
        Op::Utility(Utility::AddressOf) => &[],
        Op::Utility(Utility::NextArgument) => &[VariadicCalls],
        Op::Utility(
            Utility::FillPattern
            | Utility::CopyElements
            | Utility::MoveElements
            | Utility::FillElements,
        ) => &[Intrinsics, MemoryIntrinsics],
        Op::Utility(_) => &[Intrinsics],
        Op::GridIndex(_) | Op::Opaque => &[Intrinsics, TargetIntrinsics],
        Op::Ownership(_) => &[Ownership],
        Op::Vector(op) => return of_vector_operation(op),
        Op::Phi | Op::Jump | Op::Branch => &[Branches],
        Op::Switch => &[Branches, Switches],
        Op::Invoke | Op::LandingPad { .. } | Op::Resume => &[Branches, Invokes],
        _ => &[],
    })
}

fn of_vector_operation(op: VectorOp) -> FeatureSet {
    use VectorOp::*;
    let arithmetic = match op {
        ExtractElement | InsertElement | Broadcast | Shuffle => return NONE,
        Product => Multiplication.into(),
        Explicit(ExplicitOp::Binary(op) | ExplicitOp::Reduce(op)) => of_operation(Op::Binary(op)),
        Explicit(
            ExplicitOp::Float(_) | ExplicitOp::FloatCompare(_) | ExplicitOp::ReduceFloats(_),
        ) => FloatArithmetic.into(),
        ReduceFloats(_) | PartialFloatSum | OrderedSum => FloatArithmetic.into(),
        Lanes(op, _) => {
            use LaneOp::*;
            when(matches!(op, Mul | Smulh | Umulh | Mla | Mls | Mad | Msb), Multiplication)
                | when(matches!(op, Sdiv | Sdivr | Udiv | Udivr), Division)
                | when(op.gives_floats() || op.converts(), FloatArithmetic)
        }
        _ => NONE,
    };
    let is_generic = matches!(op, Move(_) | Query(_) | Explicit(_) | PartialSum | PartialFloatSum)
        || matches!(op, Transfer(self::Transfer::ExpandingLoad | self::Transfer::CompressingStore));
    arithmetic
        | Intrinsics
        | when(is_generic, VectorIntrinsics)
        | when(op.is_sve_intrinsic(), TargetIntrinsics)
}

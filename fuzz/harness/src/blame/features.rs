//! The names by which failures are told apart: a compiler's rules, and a program's operations.

use std::collections::BTreeSet;

use phizz_ir::{BinaryOp, CastOp, Extension, Module, Op, UnaryOp};

pub type Features = BTreeSet<&'static str>;

/// Adds what `describe` calls each instruction, and the attributes that change how values pass.
pub fn add_operations(
    module: &Module,
    describe: fn(Op) -> Option<&'static str>,
    features: &mut Features,
) {
    for function in module.functions.values() {
        features
            .extend(function.all_instructions().filter_map(|value| describe(function[value].op)));
        for parameter in function.signature.parameters.iter().chain([&function.signature.result]) {
            let attributes = parameter.attributes;
            features
                .extend((attributes.extension != Extension::None).then_some("extension-attribute"));
            features.extend(attributes.byval.map(|_| "byval"));
        }
    }
}

/// An operation's name, unless it is one that any program may be left with.
pub fn name(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Jump | Op::Return | Op::Unreachable | Op::Freeze => return None,
        Op::Unary(op) => op.into(),
        Op::Binary(op) => op.into(),
        Op::Cast(op) => op.into(),
        Op::Ownership(op) => op.into(),
        Op::Builtin(builtin) => builtin.into(),
        op => op.into(),
    })
}

/// The same name for operations that a compiler is likely to treat in one place.
pub fn family(op: Op) -> Option<&'static str> {
    use BinaryOp::*;
    Some(match op {
        Op::Binary(Add | Sub) => "sum",
        Op::Binary(And | Or | Xor) => "bitwise",
        Op::Binary(Shl | LShr | AShr) => "shift",
        Op::Binary(SMin | SMax | UMin | UMax) => "extremum",
        Op::Binary(op) if op.is_division() => "division",
        Op::Binary(op) if op.is_intrinsic() => "overflow",
        Op::Unary(UnaryOp::Bswap | UnaryOp::BitReverse) => "bit-order",
        Op::Cast(CastOp::ZExt | CastOp::SExt) => "extension",
        Op::Load { .. } | Op::Store { .. } => "access",
        _ => return name(op),
    })
}

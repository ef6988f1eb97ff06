//! Leads from a value of one type to a value of any other, where both are numbers or vectors of them.

use phizz_ir::float::FloatOp;
use phizz_ir::vector::VectorOp;
use phizz_ir::{Builder, CastOp, Function, Op, Sign, Type, Value};

use crate::edit::retype::fitting_cast;
use crate::generate::integers_like;

pub fn convert(builder: &mut Builder, value: Value, ty: Type, sign: Sign) -> Value {
    let value = reshape(builder, value, ty.with_lane(builder[value].ty.lane()));
    let from = builder[value].ty;
    if from.lane().is_float() && ty.lane().is_float() && from.lane().bits() != ty.lane().bits() {
        return builder.instruction(
            fitting_cast(Op::Float(FloatOp::FPExt), from, ty),
            ty,
            &[value],
        );
    } else if from == ty {
        return value;
    }
    let bits = reinterpret(builder, value, integers_like(from));
    let bits = builder.resize(bits, integers_like(ty), sign);
    reinterpret(builder, bits, ty)
}

fn reinterpret(builder: &mut Builder, value: Value, ty: Type) -> Value {
    if builder[value].ty == ty { value } else { builder.cast(CastOp::Bitcast, value, ty) }
}

/// Repeats or drops lanes.
fn reshape(builder: &mut Builder, mut value: Value, ty: Type) -> Value {
    let from = builder[value].ty;
    if from == ty {
        return value;
    } else if let (Some(old), Some(new)) = (from.fixed_lanes(), ty.fixed_lanes()) {
        return shuffle(builder, value, (0..new).map(|lane| lane % old));
    }
    let first = builder.integer(Type::I32, 0);
    if from.is_vector() {
        value = builder.vector(VectorOp::ExtractElement, from.lane(), &[value, first]);
    }
    if ty.is_vector() {
        let poison = builder.constant(Op::Poison, ty);
        value = builder.vector(VectorOp::InsertElement, ty, &[poison, value, first]);
        value = match ty.fixed_lanes() {
            Some(count) => shuffle(builder, value, std::iter::repeat_n(0, count)),
            None => builder.vector(VectorOp::Broadcast, ty, &[value]),
        };
    }
    value
}

/// These lanes of one fixed vector.
pub fn shuffle(builder: &mut Builder, vector: Value, lanes: impl Iterator<Item = usize>) -> Value {
    let (ty, picks) = (builder[vector].ty, Vec::from_iter(lanes.map(Some)));
    let operands = [vector, builder.constant(Op::Poison, ty), builder.shuffle_mask(&picks)];
    builder.vector(VectorOp::Shuffle, ty.lane().times(picks.len()), &operands)
}

/// The scalar constants in a constant number or vector. A scalable vector has one.
pub fn lanes_of(function: &mut Function, constant: Value) -> Vec<Value> {
    let ty = function[constant].ty;
    let lane = match function[constant].op {
        Op::Lanes => return function[constant].operands.to_vec(),
        Op::Splat(bits) => function.integer(ty.lane(), bits),
        op @ (Op::Undef | Op::Poison) => function.constant(op, ty.lane()),
        _ => constant,
    };
    vec![lane; ty.fixed_lanes().unwrap_or(1)]
}

/// The constant of a type in which these lanes repeat.
pub fn of_lanes(function: &mut Function, ty: Type, lanes: &[Value]) -> Value {
    match (ty.fixed_lanes(), function[lanes[0]].op) {
        (Some(count), _) => {
            function.constant_vector(&Vec::from_iter(lanes.iter().copied().cycle().take(count)))
        }
        (None, Op::Constant(bits)) => function.integer(ty, bits),
        (None, op @ (Op::Undef | Op::Poison)) => function.constant(op, ty),
        (None, _) if ty.is_vector() => function.zero(ty),
        (None, _) => lanes[0],
    }
}

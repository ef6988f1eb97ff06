//! The steps that an instruction counts for. They bound the reference's work and the machine's fuel.

use crate::{Function, Node, Op, Type, Types};

/// A vector of up to this many narrow lanes is one step.
const LANES_IN_A_STEP: u32 = 256;
/// Compilers divide wide integers bit by bit.
const DIVIDED_BITS_IN_A_STEP: u32 = 8;
const BITS_IN_A_STEP: u32 = 64;
/// The bytes of an `alloca` that are one step.
pub const ALLOCATED_BYTES_IN_A_STEP: u64 = 64;

/// The answer to a probe takes a round trip to another process.
pub const STEPS_IN_A_PROBE: u64 = 500;

/// One for each leaf of the result, and more for very long vectors and for wide integers.
#[inline]
pub fn steps(types: &Types, function: &Function, node: &Node) -> u32 {
    let leaves = if node.ty.is_aggregate() { types.leaf_count(node.ty).max(1) } else { 1 };
    let source = node.operands.first().map_or(Type::Void, |&first| function[first].ty);
    let further = further_steps(node.op, node.ty).max(further_steps(node.op, source));
    u32::try_from(leaves).unwrap_or(u32::MAX).saturating_add(further)
}

#[inline]
fn further_steps(op: Op, ty: Type) -> u32 {
    let lanes = ty.as_vector().map_or(1, |shape| u32::from(shape.count));
    match (ty.lane(), op) {
        (lane, _) if !lane.is_wide() => (lanes - 1) / LANES_IN_A_STEP,
        (lane, Op::Binary(op)) if op.is_division() => lanes * lane.bits() / DIVIDED_BITS_IN_A_STEP,
        (lane, _) => lanes * lane.bits() / BITS_IN_A_STEP,
    }
}

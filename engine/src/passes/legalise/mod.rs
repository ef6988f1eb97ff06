//! Rewrites a module into the part of the IR that selection takes, or refuses it.
//!
//! Integers keep their widths, up to 64 bits. In legal IR:
//! - Every block is reachable.
//! - There are no minimums, maximums, absolute values, saturations, three-way comparisons or
//!   population counts. Other bit counts and orders are of 32 or 64 bits, and so are funnel shifts,
//!   which are rotations or have a constant amount strictly between 0 and the width. The only
//!   overflow check is a 64-bit multiplication.
//! - An access is of 1, 2, 4 or 8 whole bytes, and a `getelementptr` adds one `i64` of bytes.
//! - A cast to or from a pointer has 64 bits on the other side.
//! - Instructions on scalable vectors are left as they are.
//! - A switch has small, dense cases. There are no markers or assumptions.
//! - An aggregate is only a flat result that fits in registers: taken apart right after its
//!   instruction, or put together right before a return.

mod aggregates;
mod arithmetic;
mod bits;
mod limits;
mod memory;
mod signatures;
mod switches;
mod vectors;

use phizz_ir::graph::Graph;
use phizz_ir::{Builder, Builtin, CastOp, Function, Module, Op, Position, Types, Value};

pub use self::limits::check_globals;
use self::memory::Place;
pub(super) use self::memory::alignment_at;
use super::rewrite::{Replacements, for_each_instruction, remove_unreachable_blocks};
use crate::{Context, Error};

/// Builds the replacement of one instruction, just before it.
struct Expander<'a, 'c> {
    builder: Builder<'a>,
    types: &'a mut Types,
    context: &'a mut Context<'c>,
}

/// What becomes of an instruction.
enum Expansion {
    Legal,
    Replaced(Value),
    /// It has no value, or nothing uses it.
    Removed,
}

pub fn legalise(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    for function in module.functions.values_mut() {
        remove_unreachable_blocks(function, &Graph::of(function), context);
    }
    limits::check(module, context.options.target.convention())?;
    aggregates::split(module, context);
    for function in module.functions.values_mut() {
        expand_instructions(function, &mut module.types, context);
        switches::lower(function, context);
    }
    Ok(true)
}

fn expand_instructions(function: &mut Function, types: &mut Types, context: &mut Context) {
    let mut replacements = Replacements::default();
    for_each_instruction(function, &function.layout.clone(), |function, value| {
        let mut expander =
            Expander { builder: Builder::new(function, Position::Before(value)), types, context };
        match expander.expand(value) {
            Expansion::Legal => {}
            Expansion::Replaced(replacement) => replacements.replace(function, value, replacement),
            Expansion::Removed => function.remove(value),
        }
    });
    replacements.finish(function);
}

impl Expander<'_, '_> {
    /// What an expansion builds is legal already.
    fn expand(&mut self, value: Value) -> Expansion {
        let node = &self.builder[value];
        let (ty, flags) = (node.ty, node.flags);
        let place = |address, alignment| Place { address, alignment, flags };
        let replacement = match (node.op, &node.operands[..]) {
            _ if ty.is_vector() => None,
            (Op::Store { .. }, &[stored, _]) if self.builder[stored].ty.is_vector() => None,
            (Op::Unary(op), &[operand]) => Some(self.unary(op, operand)),
            (Op::Binary(op), &[left, right]) if op.is_intrinsic() => {
                Some(self.intrinsic(op, left, right))
            }
            (Op::ThreeWay(sign), &[left, right]) => Some(self.three_way(sign, ty, left, right)),
            (Op::Funnel(direction), &[high, low, amount]) => {
                Some(self.funnel(direction, high, low, amount))
            }
            (Op::Cast(cast @ (CastOp::PtrToInt | CastOp::IntToPtr)), &[operand]) => {
                self.pointer_cast(cast, operand, ty)
            }
            (Op::Alloca { ty, alignment }, _) => self.over_aligned_object(ty, alignment),
            (Op::ElementPointer(element), _) => self.element_pointer(value, element),
            (Op::Load { alignment }, &[address]) => self.odd_load(ty, place(address, alignment)),
            (Op::Store { alignment }, &[stored, address]) => {
                return self.odd_store(stored, place(address, alignment));
            }
            (Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd | Builtin::Assume), _) => {
                return Expansion::Removed;
            }
            _ => None,
        };
        replacement.map_or(Expansion::Legal, Expansion::Replaced)
    }
}

//! Expands bit counts, bit and byte reversals, and funnel shifts.

use phizz_ir::{BinaryOp, Direction, Op, Sign, Type, UnaryOp, Value};

use super::Expander;
use crate::{Fault, Isa, Rule};

/// The low `run` bits of every `2 * run`.
fn alternating(run: u32) -> u128 {
    u128::MAX / ((1 << run) + 1)
}

impl Expander<'_, '_> {
    /// Computes in 32 or 64 bits, and corrects for the zeros above a narrower value.
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        if op == UnaryOp::Abs {
            return self.absolute(operand);
        }
        let ty = self.builder[operand].ty;
        let full = if ty.bits() > 32 { Type::I64 } else { Type::I32 };
        let padding = u128::from(full.bits() - ty.bits());
        let mut value = self.builder.resize(operand, full, Sign::Unsigned);
        if op == UnaryOp::Cttz
            && padding > 0
            && !self.context.is_planted(Fault::LegaliseTrailingZerosUnpadded)
        {
            value = self.builder.binary_constant(BinaryOp::Or, value, 1 << ty.bits());
        }
        value = match op {
            UnaryOp::Ctpop => self.population_count(value),
            UnaryOp::BitReverse if !self.context.options.target.has_bit_reverse() => {
                self.reverse_bits(value)
            }
            _ => self.builder.unary(op, value),
        };
        if padding > 0 && op == UnaryOp::Ctlz {
            self.context.count(Rule::ExpandBitCount);
            value = self.builder.binary_constant(BinaryOp::Sub, value, padding);
        } else if padding > 0 && matches!(op, UnaryOp::Bswap | UnaryOp::BitReverse) {
            self.context.count(Rule::ExpandBitOrder);
            value = self.builder.binary_constant(BinaryOp::LShr, value, padding);
        }
        self.builder.resize(value, ty, Sign::Unsigned)
    }

    /// The even runs of `run` bits, and the odd ones moved down on to them.
    fn halves(&mut self, value: Value, run: u32) -> [Value; 2] {
        let moved = self.builder.binary_constant(BinaryOp::LShr, value, run.into());
        [value, moved]
            .map(|half| self.builder.binary_constant(BinaryOp::And, half, alternating(run)))
    }

    /// Sums neighbouring runs up to bytes, then gathers the bytes with a multiplication.
    fn population_count(&mut self, mut value: Value) -> Value {
        self.context.count(Rule::ExpandBitCount);
        let bits = self.builder[value].ty.bits();
        for run in [1, 2, 4] {
            let [even, odd] = self.halves(value, run);
            value = self.builder.binary(BinaryOp::Add, even, odd);
        }
        let gathered = self.builder.binary_constant(BinaryOp::Mul, value, u128::MAX / 0xff);
        self.builder.binary_constant(BinaryOp::LShr, gathered, (bits - 8).into())
    }

    fn reverse_bits(&mut self, mut value: Value) -> Value {
        for run in [1, 2, 4] {
            let [even, odd] = self.halves(value, run);
            let raised = self.builder.binary_constant(BinaryOp::Shl, even, run.into());
            value = self.builder.binary(BinaryOp::Or, raised, odd);
        }
        self.builder.unary(UnaryOp::Bswap, value)
    }

    pub(super) fn funnel(
        &mut self,
        direction: Direction,
        high: Value,
        low: Value,
        amount: Value,
    ) -> Value {
        let builder = &mut self.builder;
        let ty = builder[high].ty;
        let bits = u128::from(ty.bits());
        // The operand that a shift by zero returns moves `towards`; the other fills in from the side.
        let (kept, other, towards, away) = match direction {
            Direction::Left => (high, low, BinaryOp::Shl, BinaryOp::LShr),
            Direction::Right => (low, high, BinaryOp::LShr, BinaryOp::Shl),
        };
        let constant = if bits == 1 {
            Some(0)
        } else {
            builder.constant_bits(amount).map(|amount| amount % bits)
        };
        let is_extracted = self.context.is_planted(Fault::IselExtrZeroShift)
            && self.context.options.target == Isa::AArch64
            && matches!(bits, 32 | 64);
        if constant == Some(0) && !is_extracted {
            return kept;
        }
        if matches!(bits, 32 | 64) && (high == low || constant.is_some()) {
            let amount = constant.map_or(amount, |constant| builder.integer(ty, constant));
            return builder.instruction(Op::Funnel(direction), ty, &[high, low, amount]);
        }

        self.context.count(Rule::ExpandFunnel);
        let (moved, filling) = if let Some(constant) = constant {
            (
                builder.binary_constant(towards, kept, constant),
                builder.binary_constant(away, other, bits - constant),
            )
        } else {
            let amount = match bits.is_power_of_two() {
                true => builder.binary_constant(BinaryOp::And, amount, bits - 1),
                false => builder.binary_constant(BinaryOp::URem, amount, bits),
            };
            // Two steps, since one by the whole width would be poison.
            let largest = builder.integer(ty, bits - 1);
            let rest = builder.binary(BinaryOp::Sub, largest, amount);
            let first_step = builder.binary_constant(away, other, 1);
            (builder.binary(towards, kept, amount), builder.binary(away, first_step, rest))
        };
        builder.binary(BinaryOp::Or, moved, filling)
    }
}

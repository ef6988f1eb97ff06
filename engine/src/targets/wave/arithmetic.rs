//! Selects arithmetic, in the same way for both units and both widths.

use phizz_ir::{
    BinaryOp, CastOp, Direction, Op, OverflowOp, Predicate, Sign, Type, UnaryOp, Value,
};

use super::opcodes::Alu;
use super::select::{ONES, Selector, ZERO};
use super::streams::{Action, Source};
use crate::Rule;

fn size(wide: bool) -> u64 {
    if wide { 64 } else { 32 }
}

impl Selector<'_, '_> {
    pub fn arithmetic(&mut self, value: Value) -> Source {
        let (node, wide) = (&self.function[value], self.is_wide(value));
        let word = match (node.op, &node.operands[..]) {
            (Op::Compare(predicate), &[left, right]) => {
                let sign = if predicate.is_signed() { Sign::Signed } else { Sign::Unsigned };
                let wide = self.is_wide(left);
                let [left, right] = [left, right].map(|side| self.extended(side, sign, wide));
                return self.compare(predicate, wide, left, right);
            }
            (Op::ExtractValue(1), _) => return self.overflow,
            _ if node.ty == Type::BOOL
                && let Some(mask) = self.boolean(node.op, &node.operands) =>
            {
                return mask;
            }
            (Op::Cast(CastOp::ZExt), &[operand]) => self.extended(operand, Sign::Unsigned, wide),
            (Op::Cast(CastOp::SExt), &[operand]) => self.extended(operand, Sign::Signed, wide),
            (Op::Cast(_) | Op::ExtractValue(_), &[operand]) => self.source(operand),
            (Op::Binary(op), &[left, right]) => self.binary(op, wide, left, right),
            (op, operands) => {
                let sources: smallvec::SmallVec<[_; 3]> =
                    operands.iter().map(|&operand| self.source(operand)).collect();
                self.whole(op, wide, &sources)
            }
        };
        if node.ty == Type::BOOL { self.lowest_bit(word) } else { word }
    }

    /// An operation that works on masks as they are.
    fn boolean(&mut self, op: Op, operands: &[Value]) -> Option<Source> {
        let alu = match op {
            Op::Binary(BinaryOp::And | BinaryOp::Mul) => Alu::And,
            Op::Binary(BinaryOp::Or) => Alu::Or,
            Op::Binary(BinaryOp::Xor | BinaryOp::Add | BinaryOp::Sub) => Alu::Xor,
            Op::Select => {
                let [mask, if_true, if_false] = [0, 1, 2].map(|index| self.source(operands[index]));
                let chosen = self.logic(Action::Alu(Alu::And), &[if_true, mask]);
                let others = self.logic(Action::Alu(Alu::AndNot), &[if_false, mask]);
                return Some(self.logic(Action::Alu(Alu::Or), &[chosen, others]));
            }
            Op::Freeze => {
                // An undefined mask can have any bits, and a uniform one must not.
                let mask = self.source(operands[0]);
                return Some(match mask.is_divergent() {
                    true => self.logic(Action::Copy, &[mask]),
                    false => self.lowest_bit(mask),
                });
            }
            _ => return None,
        };
        let inputs = [0, 1].map(|index| self.source(operands[index]));
        Some(self.logic(Action::Alu(alu), &inputs))
    }

    fn binary(&mut self, op: BinaryOp, wide: bool, left: Value, right: Value) -> Source {
        let (alu, sign) = match op {
            BinaryOp::Add => (Alu::Add, None),
            BinaryOp::Sub => (Alu::Subtract, None),
            BinaryOp::Mul => (Alu::Multiply, None),
            BinaryOp::And => (Alu::And, None),
            BinaryOp::Or => (Alu::Or, None),
            BinaryOp::Xor => (Alu::Xor, None),
            BinaryOp::Shl => (Alu::ShiftLeft, None),
            BinaryOp::LShr => (Alu::ShiftRight, Some(Sign::Unsigned)),
            BinaryOp::AShr => (Alu::ShiftSigned, Some(Sign::Signed)),
            _ => return self.divide(op, wide, left, right),
        };
        let left = match sign {
            Some(sign) => self.extended(left, sign, wide),
            None => self.word(left),
        };
        // The hardware reads five or six bits of an amount.
        let right = match op.is_shift() && self.function[right].ty.bits() < 5 {
            true => self.extended(right, Sign::Unsigned, false),
            false => self.word(right),
        };
        self.alu(alu, wide, left, right)
    }

    /// An operation that needs no operand extended.
    fn whole(&mut self, op: Op, wide: bool, operands: &[Source]) -> Source {
        match (op, operands) {
            (Op::Freeze, _) => self.compute(Action::Copy, wide, operands),
            (Op::ElementPointer(_), &[base, offset]) => self.alu(Alu::Add, true, base, offset),
            (Op::Select, &[mask, if_true, if_false]) => self.choose(mask, wide, if_true, if_false),
            (Op::Unary(UnaryOp::Bswap), &[value]) => self.swap_bytes(wide, value),
            (Op::Unary(op), _) => {
                let alu = match op {
                    UnaryOp::Ctlz => Alu::LeadingZeros,
                    UnaryOp::Cttz => Alu::TrailingZeros,
                    _ => Alu::Reverse,
                };
                self.compute(Action::Alu(alu), wide, operands)
            }
            (Op::Funnel(direction), &[high, low, amount]) => {
                self.context.count(if high == low { Rule::Rotate } else { Rule::DoubleShift });
                let opposite = self.alu(Alu::Subtract, false, ZERO, amount);
                let [left, right] = if direction == Direction::Left {
                    [amount, opposite]
                } else {
                    [opposite, amount]
                };
                let high = self.alu(Alu::ShiftLeft, wide, high, left);
                let low = self.alu(Alu::ShiftRight, wide, low, right);
                self.alu(Alu::Or, wide, high, low)
            }
            (Op::Overflow(op), &[left, right]) => self.checked_product(op, left, right),
            _ => unreachable!("{op:?} is not legal"),
        }
    }

    pub fn alu(&mut self, alu: Alu, wide: bool, left: Source, right: Source) -> Source {
        // Expansions give constants to these.
        if let (Source::Constant(left), Source::Constant(right)) = (left, right) {
            let signed = if wide { left as i64 } else { i64::from(left as i32) };
            match alu {
                Alu::Subtract => return Source::Constant(left.wrapping_sub(right)),
                Alu::Multiply => return Source::Constant(left.wrapping_mul(right)),
                Alu::Xor => return Source::Constant(left ^ right),
                Alu::ShiftSigned => {
                    return Source::Constant((signed >> (right % size(wide))) as u64);
                }
                _ => {}
            }
        }
        self.compute(Action::Alu(alu), wide, &[left, right])
    }

    pub fn choose(
        &mut self,
        mask: Source,
        wide: bool,
        if_true: Source,
        if_false: Source,
    ) -> Source {
        match mask {
            ZERO => if_false,
            ONES => if_true,
            _ => self.compute(Action::Select, wide, &[mask, if_true, if_false]),
        }
    }

    /// Exchanges neighbouring bytes, then neighbouring runs of each greater length.
    fn swap_bytes(&mut self, wide: bool, mut value: Source) -> Source {
        for run in [8, 16, 32].into_iter().filter(|&run| run < size(wide)) {
            let (even, run) =
                (Source::Constant(u64::MAX / ((1 << run) + 1)), Source::Constant(run));
            let moved = self.alu(Alu::ShiftRight, wide, value, run);
            let [low, high] = [value, moved].map(|half| self.alu(Alu::And, wide, half, even));
            let raised = self.alu(Alu::ShiftLeft, wide, low, run);
            value = self.alu(Alu::Or, wide, raised, high);
        }
        value
    }

    /// All ones if a value is negative, and otherwise zeros.
    fn signs(&mut self, wide: bool, value: Source) -> Source {
        self.alu(Alu::ShiftSigned, wide, value, Source::Constant(size(wide) - 1))
    }

    fn negate_if(&mut self, signs: Source, wide: bool, value: Source) -> Source {
        let inverted = self.alu(Alu::Xor, wide, value, signs);
        self.alu(Alu::Subtract, wide, inverted, signs)
    }

    fn checked_product(&mut self, op: OverflowOp, left: Source, right: Source) -> Source {
        self.context.count(Rule::CheckedMultiply);
        let low = self.alu(Alu::Multiply, true, left, right);
        let mut high = self.alu(Alu::MultiplyHigh, true, left, right);
        let mut expected = ZERO;
        if op == OverflowOp::SMul {
            // Read as unsigned, a negative factor adds the other to the high half.
            for (factor, other) in [(left, right), (right, left)] {
                let signs = self.signs(true, factor);
                let excess = self.alu(Alu::And, true, signs, other);
                high = self.alu(Alu::Subtract, true, high, excess);
            }
            expected = self.signs(true, low);
        }
        self.overflow = self.compare(Predicate::Ne, true, high, expected);
        low
    }

    fn divide(&mut self, op: BinaryOp, wide: bool, left: Value, right: Value) -> Source {
        let wants_quotient = matches!(op, BinaryOp::UDiv | BinaryOp::SDiv);
        if matches!(op, BinaryOp::UDiv | BinaryOp::URem) {
            let [left, right] = [left, right].map(|side| self.extended(side, Sign::Unsigned, wide));
            return self.divide_unsigned(wants_quotient, wide, left, right);
        }
        let [(left, mut signs), (right, right_signs)] = [left, right].map(|side| {
            let side = self.extended(side, Sign::Signed, wide);
            let signs = self.signs(wide, side);
            (self.negate_if(signs, wide, side), signs)
        });
        let magnitude = self.divide_unsigned(wants_quotient, wide, left, right);
        if wants_quotient {
            signs = self.alu(Alu::Xor, wide, signs, right_signs);
        }
        self.negate_if(signs, wide, magnitude)
    }

    /// Multiplies by the reciprocal, which gives a quotient that is at most 2 too small.
    fn divide_unsigned(
        &mut self,
        wants_quotient: bool,
        wide: bool,
        dividend: Source,
        divisor: Source,
    ) -> Source {
        let reciprocal = self.reciprocal(wide, divisor);
        let mut quotient = self.alu(Alu::MultiplyHigh, wide, dividend, reciprocal);
        let product = self.alu(Alu::Multiply, wide, quotient, divisor);
        let mut remainder = self.alu(Alu::Subtract, wide, dividend, product);
        for is_last in [false, true] {
            let is_short = self.compare(Predicate::Uge, wide, remainder, divisor);
            if wants_quotient {
                let next = self.alu(Alu::Add, wide, quotient, Source::Constant(1));
                quotient = self.choose(is_short, wide, next, quotient);
            }
            if !(wants_quotient && is_last) {
                let next = self.alu(Alu::Subtract, wide, remainder, divisor);
                remainder = self.choose(is_short, wide, next, remainder);
            }
        }
        if wants_quotient { quotient } else { remainder }
    }

    /// 2^32 or 2^64 over the divisor, from below and to within 2. The first guess is a power of
    /// two with one right bit, and each step of Newton's method doubles the right bits.
    fn reciprocal(&mut self, wide: bool, divisor: Source) -> Source {
        if let Source::Constant(divisor) = divisor {
            self.context.count(Rule::DivideByConstant);
            let largest = u64::MAX >> (64 - size(wide));
            return Source::Constant(largest / (divisor & largest).max(1));
        }
        self.context.count(Rule::DivideByVariable);
        let zeros = self.compute(Action::Alu(Alu::LeadingZeros), wide, &[divisor]);
        let mut guess = self.alu(Alu::ShiftLeft, wide, Source::Constant(1), zeros);
        let negated = self.alu(Alu::Subtract, wide, ZERO, divisor);
        for _ in 0..size(wide).ilog2() {
            let error = self.alu(Alu::Multiply, wide, negated, guess);
            let step = self.alu(Alu::MultiplyHigh, wide, guess, error);
            guess = self.alu(Alu::Add, wide, guess, step);
        }
        guess
    }
}

//! Selects AArch64 arithmetic.

use phizz_ir::{self as ir, BinaryOp, Direction, OverflowOp, Predicate, Sign, UnaryOp, Value};
use smallvec::SmallVec;

use super::{AArch64, Arithmetic, ArmOp, Second, Shift, Unary, immediate};
use crate::machine::op::{Condition, Op};
use crate::machine::{Class, Register};
use crate::select::{Selector, input, result};
use crate::{Fault, Rule};

impl Selector<'_, '_, AArch64> {
    pub(super) fn arithmetic(&mut self, value: Value) {
        let node = &self.source[value];
        match (node.op, &node.operands[..]) {
            (ir::Op::Unary(op), &[operand]) => self.unary(value, op, operand),
            (ir::Op::Binary(op), &[left, right])
                if op.is_commutative() && self.is_better_second(left, right) =>
            {
                self.binary(value, op, right, left)
            }
            (ir::Op::Binary(op), &[left, right]) => self.binary(value, op, left, right),
            (ir::Op::Funnel(direction), &[high, low, amount]) => {
                self.funnel(value, direction, high, low, amount)
            }
            (ir::Op::Overflow(op), &[left, right]) => self.checked_multiply(value, op, left, right),
            (ir::Op::ElementPointer(_), &[base, offset]) => {
                self.sum(value, Arithmetic::Add, base, offset)
            }
            (op, _) => unreachable!("{op:?} is not legal"),
        }
    }

    /// Only the second operand can be an immediate or have something folded into it.
    fn is_better_second(&self, left: Value, right: Value) -> bool {
        let rank = |value| match self.foldable(value).map(|node| node.op) {
            _ if self.unsigned(value).is_some() => 2,
            Some(
                ir::Op::Binary(
                    BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr | BinaryOp::Mul | BinaryOp::Xor,
                )
                | ir::Op::Cast(_),
            ) => 1,
            _ => 0,
        };
        rank(left) > rank(right)
    }

    fn define(&mut self, value: Value, op: ArmOp, inputs: &[Register]) {
        let destination = self.destination(value);
        self.compute(destination, op, inputs);
    }

    fn intermediate(&mut self, op: ArmOp, inputs: &[Register]) -> Register {
        let destination = self.temporary(Class::General);
        self.compute(destination, op, inputs);
        destination
    }

    fn unary(&mut self, value: Value, op: UnaryOp, operand: Value) {
        let (wide, mut operand) = (self.is_wide(value), self.register(operand));
        if op == UnaryOp::Cttz {
            operand = self.intermediate(ArmOp::Unary { op: Unary::Rbit, wide }, &[operand]);
        }
        let op = match op {
            UnaryOp::Ctlz | UnaryOp::Cttz => Unary::Clz,
            UnaryOp::Bswap => Unary::Rev,
            UnaryOp::BitReverse => Unary::Rbit,
            _ => unreachable!("{op:?} is not legal"),
        };
        self.define(value, ArmOp::Unary { op, wide }, &[operand]);
    }

    fn binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        match op {
            BinaryOp::Add => self.sum(value, Arithmetic::Add, left, right),
            BinaryOp::Sub => self.sum(value, Arithmetic::Sub, left, right),
            BinaryOp::Mul => self.multiply_add(value, false, &[left, right]),
            BinaryOp::And if self.field_of_shift(value, left, right) => {}
            BinaryOp::And => self.bitwise(value, Arithmetic::And, Arithmetic::Bic, left, right),
            BinaryOp::Or => self.bitwise(value, Arithmetic::Orr, Arithmetic::Orn, left, right),
            BinaryOp::Xor if self.signed(right) == Some(-1) && self.is_full_width(value) => {
                self.with_register(value, Arithmetic::Orn, None, left)
            }
            BinaryOp::Xor => self.bitwise(value, Arithmetic::Eor, Arithmetic::Eon, left, right),
            BinaryOp::Shl => self.shift_left(value, left, right),
            BinaryOp::LShr => self.shift_right(value, Sign::Unsigned, left, right),
            BinaryOp::AShr => self.shift_right(value, Sign::Signed, left, right),
            BinaryOp::UDiv | BinaryOp::URem => {
                self.divide(value, Sign::Unsigned, op == BinaryOp::URem, left, right)
            }
            BinaryOp::SDiv | BinaryOp::SRem => {
                self.divide(value, Sign::Signed, op == BinaryOp::SRem, left, right)
            }
            _ => unreachable!("{op:?} is not legal"),
        }
    }

    fn sum(&mut self, value: Value, op: Arithmetic, left: Value, right: Value) {
        let subtract = op == Arithmetic::Sub;
        if let Some(constant) = self.signed(right)
            && immediate::arithmetic(constant.unsigned_abs()).is_some()
        {
            let op = if subtract != (constant < 0) { Arithmetic::Sub } else { Arithmetic::Add };
            return self.with_immediate(value, op, left, constant.unsigned_abs());
        }
        if let Some((first, second)) = self.fold_binary(right, BinaryOp::Mul) {
            self.count(Rule::MultiplyAdd);
            return self.multiply_add(value, subtract, &[first, second, left]);
        }
        let (unshifted, shift) = self
            .fold_shift(right, BinaryOp::Shl)
            .filter(|&(_, shift)| shift <= 4)
            .unwrap_or((right, 0));
        if let Some((narrow, sign)) = self.fold_extension(unshifted)
            && matches!(self.bits(narrow), 8 | 16 | 32)
        {
            let second = Second::Extended { from: self.bits(narrow) as u8, sign, shift };
            let from_zero =
                self.unsigned(left) == Some(0) && self.is_planted(Fault::EncZeroRegisterIsSp);
            let inputs = [left, narrow].map(|operand| self.register(operand));
            self.count(Rule::ExtendedOperand);
            let op = ArmOp::Arithmetic { op, wide: self.is_wide(value), from_zero, second };
            return self.define(value, op, &inputs[from_zero.into()..]);
        }
        let left = (self.unsigned(left) != Some(0)).then_some(left);
        self.with_register(value, op, left, right);
    }

    fn bitwise(
        &mut self,
        value: Value,
        op: Arithmetic,
        with_inverse: Arithmetic,
        left: Value,
        right: Value,
    ) {
        if let Some(mask) = self.unsigned(right)
            && immediate::logical(mask, self.is_wide(value)).is_some()
        {
            return self.with_immediate(value, op, left, mask);
        }
        // Above a narrower value, the inverse has ones where known zeros may be promised.
        if let Some((inverted, ones)) = self.fold_binary(right, BinaryOp::Xor)
            && self.signed(ones) == Some(-1)
            && self.is_full_width(value)
        {
            self.count(Rule::InvertedOperand);
            return self.with_register(value, with_inverse, Some(left), inverted);
        }
        self.with_register(value, op, Some(left), right);
    }

    fn with_immediate(&mut self, value: Value, op: Arithmetic, left: Value, bits: u64) {
        let left = self.register(left);
        self.define(value, Second::Immediate(bits).of(op, self.is_wide(value)), &[left]);
        self.count(Rule::ArithmeticImmediate);
    }

    /// Folds a constant shift of `right`. Without `left`, the first operand is zero.
    fn with_register(&mut self, value: Value, op: Arithmetic, left: Option<Value>, right: Value) {
        let shifts = [
            (BinaryOp::Shl, Shift::Lsl),
            (BinaryOp::LShr, Shift::Lsr),
            (BinaryOp::AShr, Shift::Asr),
        ];
        // A right shift would bring in the junk above a narrower value.
        let usable = &shifts[..if self.is_full_width(value) { 3 } else { 1 }];
        let folded = usable.iter().find_map(|&(op, shift)| {
            self.fold_shift(right, op)
                .map(|(shifted, amount)| (shifted, Second::Shifted(shift, amount)))
        });
        let (right, second) =
            folded.inspect(|_| self.count(Rule::ShiftedOperand)).unwrap_or((right, Second::PLAIN));
        let inputs: SmallVec<[_; 2]> =
            left.into_iter().chain([right]).map(|operand| self.register(operand)).collect();
        let (wide, from_zero) = (self.is_wide(value), left.is_none());
        self.define(value, ArmOp::Arithmetic { op, wide, from_zero, second }, &inputs);
    }

    fn multiply_add(&mut self, value: Value, subtract: bool, operands: &[Value]) {
        let inputs: SmallVec<[_; 3]> =
            operands.iter().map(|&operand| self.register(operand)).collect();
        self.define(value, ArmOp::MultiplyAdd { subtract, wide: self.is_wide(value) }, &inputs);
    }

    fn field(&mut self, value: Value, sign: Sign, source: Value, positions: [u32; 3]) {
        let ([from, to, length], wide) = (positions.map(|bits| bits as u8), self.is_wide(value));
        let source = self.register(source);
        self.define(value, ArmOp::Field { sign, wide, from, to, length }, &[source]);
    }

    /// `(x >> amount) & low_ones` as one extraction, if it is that.
    fn field_of_shift(&mut self, value: Value, left: Value, right: Value) -> bool {
        let Some(mask) =
            self.unsigned(right).filter(|mask| *mask != 0 && mask & mask.wrapping_add(1) == 0)
        else {
            return false;
        };
        let Some((shifted, amount)) = self.fold_shift(left, BinaryOp::LShr) else { return false };
        let length = mask.count_ones().min(self.bits(value) - u32::from(amount));
        self.field(value, Sign::Unsigned, shifted, [amount.into(), 0, length]);
        self.count(Rule::BitField);
        true
    }

    fn shift_left(&mut self, value: Value, left: Value, right: Value) {
        let wide = self.is_wide(value);
        let Some(amount) = self.amount(right).map(u32::from) else {
            let inputs = [self.register(left), self.shift_amount(right)];
            return self.define(value, ArmOp::Shift { shift: Shift::Lsl, wide }, &inputs);
        };
        let room = if wide { 64 } else { 32 } - amount;
        match self.fold_extension(left) {
            Some((narrow, sign)) => {
                self.count(Rule::ShiftedExtension);
                self.field(value, sign, narrow, [0, amount, room.min(self.bits(narrow))]);
            }
            None => self.field(value, Sign::Unsigned, left, [0, amount, room]),
        }
    }

    fn shift_right(&mut self, value: Value, sign: Sign, left: Value, right: Value) {
        if let Some(amount) = self.amount(right).map(u32::from) {
            return self.field(value, sign, left, [amount, 0, self.bits(value) - amount]);
        }
        let wide = self.is_wide(value);
        let inputs = [self.extended(left, sign, wide), self.shift_amount(right)];
        let shift = if sign == Sign::Signed { Shift::Asr } else { Shift::Lsr };
        self.define(value, ArmOp::Shift { shift, wide }, &inputs);
    }

    /// A rotation, or a funnel shift by a constant between 0 and the width.
    fn funnel(
        &mut self,
        value: Value,
        direction: Direction,
        high: Value,
        low: Value,
        amount: Value,
    ) {
        let (wide, inputs) =
            (self.is_wide(value), [high, low].map(|operand| self.register(operand)));
        if let Some(amount) = self.amount(amount) {
            let amount = if direction == Direction::Right {
                amount
            } else {
                amount.wrapping_neg() % self.bits(value) as u8
            };
            self.count(Rule::DoubleShift);
            return self.define(value, ArmOp::Extract { wide, amount }, &inputs);
        }
        let mut amount = self.register(amount);
        if direction == Direction::Left {
            let (op, second) = (Arithmetic::Sub, Second::PLAIN);
            let negate = ArmOp::Arithmetic { op, wide, from_zero: true, second };
            amount = self.intermediate(negate, &[amount]);
        }
        self.count(Rule::Rotate);
        self.define(value, ArmOp::Shift { shift: Shift::Ror, wide }, &[inputs[0], amount]);
    }

    fn divide(&mut self, value: Value, sign: Sign, remainder: bool, left: Value, right: Value) {
        let wide = self.is_wide(value);
        let [dividend, divisor] = [left, right].map(|operand| self.extended(operand, sign, wide));
        let quotient =
            if remainder { self.temporary(Class::General) } else { self.destination(value) };
        self.fixed(
            Op::Isa(ArmOp::Divide { sign, wide }),
            &[result(quotient), input(dividend), input(divisor)],
        );
        if remainder {
            let op = ArmOp::MultiplyAdd { subtract: true, wide };
            self.define(value, op, &[quotient, divisor, dividend]);
        }
    }

    /// The product overflows if its high half is not the extension of its low half.
    fn checked_multiply(&mut self, value: Value, op: OverflowOp, left: Value, right: Value) {
        let sign = if op == OverflowOp::SMul { Sign::Signed } else { Sign::Unsigned };
        let factors = [left, right].map(|operand| self.register(operand));
        let [product, overflow] = [0, 1].map(|index| self.member(value, index));
        self.compute(product, ArmOp::MultiplyAdd { subtract: false, wide: true }, &factors);
        let mut excess = self.intermediate(ArmOp::MultiplyHigh(sign), &factors);
        if sign == Sign::Signed {
            let op = Second::Shifted(Shift::Asr, 63).of(Arithmetic::Eor, true);
            excess = self.intermediate(op, &[excess, product]);
        }
        let nonzero = Condition::wide(Predicate::Ne, Some(0));
        self.pure(Op::Set(nonzero), &[result(overflow), input(excess)]);
        self.count(Rule::CheckedMultiply);
    }
}

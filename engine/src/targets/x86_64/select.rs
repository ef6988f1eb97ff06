//! Selects x86-64 arithmetic.

use phizz_ir::{self as ir, BinaryOp, Direction, OverflowOp, Sign, UnaryOp, Value};

use super::{Arithmetic, RAX, RCX, RDX, Shift, Unary, X86_64, X86Op};
use crate::Rule;
use crate::machine::op::{Address, Index, Op};
use crate::machine::{Class, Operand, Register};
use crate::select::{Selector, across, hinted, input, result};

impl Selector<'_, '_, X86_64> {
    pub(super) fn arithmetic(&mut self, value: Value) {
        let node = &self.source[value];
        match (node.op, &node.operands[..]) {
            (ir::Op::Unary(op), &[operand]) => self.unary(value, op, operand),
            (ir::Op::Binary(op), &[left, right])
                if op.is_commutative() && self.unsigned(left).is_some() =>
            {
                self.binary(value, op, right, left)
            }
            (ir::Op::Binary(op), &[left, right]) => self.binary(value, op, left, right),
            (ir::Op::Funnel(direction), &[high, low, amount]) => {
                self.funnel(value, direction, high, low, amount)
            }
            (ir::Op::Overflow(op), &[left, right]) => self.checked_multiply(value, op, left, right),
            (ir::Op::ElementPointer(_), _) => self.element_pointer(value),
            (op, _) => unreachable!("{op:?} is not legal"),
        }
    }

    fn define(&mut self, value: Value, op: X86Op, inputs: &[Operand]) {
        let mut operands = smallvec::SmallVec::<[_; 4]>::from_slice(inputs);
        operands.insert(0, result(self.destination(value)));
        self.pure(Op::Isa(op), &operands);
    }

    fn unary(&mut self, value: Value, op: UnaryOp, operand: Value) {
        if op == UnaryOp::Bswap {
            return self.in_place(value, Unary::SwapBytes, operand);
        }
        let op = X86Op::CountZeros { leading: op == UnaryOp::Ctlz, wide: self.is_wide(value) };
        let operands = [
            result(self.destination(value)),
            result(self.temporary(Class::General)),
            input(self.register(operand)),
        ];
        self.fixed(Op::Isa(op), &operands);
    }

    fn in_place(&mut self, value: Value, op: Unary, operand: Value) {
        let operand = self.register(operand);
        self.define(value, X86Op::Unary { op, wide: self.is_wide(value) }, &[hinted(operand)]);
    }

    fn binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        let wide = self.is_wide(value);
        match op {
            BinaryOp::Add
                if self.scaled_sum(value, left, right) || self.scaled_sum(value, right, left) => {}
            BinaryOp::Add => self.two_operands(value, Arithmetic::Add, left, right),
            BinaryOp::Sub if self.unsigned(left) == Some(0) => {
                self.in_place(value, Unary::Negate, right)
            }
            BinaryOp::Sub => self.two_operands(value, Arithmetic::Subtract, left, right),
            BinaryOp::Mul => self.multiply(value, left, right),
            BinaryOp::And => self.two_operands(value, Arithmetic::And, left, right),
            BinaryOp::Or => self.two_operands(value, Arithmetic::Or, left, right),
            BinaryOp::Xor if self.signed(right) == Some(-1) && self.is_full_width(value) => {
                self.in_place(value, Unary::Not, left)
            }
            BinaryOp::Xor => self.two_operands(value, Arithmetic::Xor, left, right),
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
                let (shift, shifted) = match op {
                    BinaryOp::Shl => (Shift::Left, self.register(left)),
                    BinaryOp::LShr => (Shift::Right, self.extended(left, Sign::Unsigned, wide)),
                    _ => (Shift::RightSigned, self.extended(left, Sign::Signed, wide)),
                };
                self.shift(value, shift, shifted, right);
            }
            BinaryOp::UDiv => self.divide(value, Sign::Unsigned, RAX, left, right),
            BinaryOp::SDiv => self.divide(value, Sign::Signed, RAX, left, right),
            BinaryOp::URem => self.divide(value, Sign::Unsigned, RDX, left, right),
            BinaryOp::SRem => self.divide(value, Sign::Signed, RDX, left, right),
            _ => unreachable!("{op:?} is not legal"),
        }
    }

    fn two_operands(&mut self, value: Value, op: Arithmetic, left: Value, right: Value) {
        let wide = self.is_wide(value);
        // A bitwise operation must leave known zeros as they are.
        let sign = if matches!(op, Arithmetic::And | Arithmetic::Or | Arithmetic::Xor) {
            Sign::Unsigned
        } else {
            Sign::Signed
        };
        let immediate =
            self.extended_constant(right, sign, wide).and_then(|bits| i32::try_from(bits).ok());
        let (op_with_operands, first) =
            (X86Op::Arithmetic { op, wide, immediate }, self.register(left));
        if immediate.is_some() {
            self.count(Rule::ArithmeticImmediate);
            return self.define(value, op_with_operands, &[hinted(first)]);
        }
        let second = self.register(right);
        let second = if op == Arithmetic::Subtract { across(second) } else { hinted(second) };
        self.define(value, op_with_operands, &[hinted(first), second]);
    }

    /// `base + (index << 1..=3)` as one `lea`, if `scaled` is such a shift.
    fn scaled_sum(&mut self, value: Value, base: Value, scaled: Value) -> bool {
        let Some((index, shift @ 1..=3)) = self.fold_shift(scaled, BinaryOp::Shl) else {
            return false;
        };
        self.scaled(value, base, index, shift);
        true
    }

    fn scaled(&mut self, value: Value, base: Value, index: Value, shift: u8) {
        let address =
            Address { index: Some(Index { shift, extension: None }), ..Address::default() };
        let inputs = [base, index].map(|operand| input(self.register(operand)));
        self.define(value, X86Op::LoadAddress { address, wide: self.is_wide(value) }, &inputs);
        self.count(Rule::ScaledSum);
    }

    fn multiply(&mut self, value: Value, left: Value, right: Value) {
        match self.unsigned(right) {
            Some(factor @ (3 | 5 | 9)) => self.scaled(value, left, left, factor.ilog2() as u8),
            _ => self.two_operands(value, Arithmetic::Multiply, left, right),
        }
    }

    fn element_pointer(&mut self, value: Value) {
        let operands = &self.source[value].operands;
        if self.signed(operands[1]).is_some_and(|offset| offset.unsigned_abs() >= 1 << 24) {
            return self.two_operands(value, Arithmetic::Add, operands[0], operands[1]);
        }
        let (address, inputs) = self.address(value, 0, 1);
        self.define(value, X86Op::LoadAddress { address, wide: true }, &inputs);
    }

    fn shift(&mut self, value: Value, shift: Shift, shifted: Register, amount: Value) {
        let op = X86Op::Shift { shift, wide: self.is_wide(value), amount: self.amount(amount) };
        if self.amount(amount).is_some() {
            return self.define(value, op, &[hinted(shifted)]);
        }
        let (amount, destination) = (self.shift_amount(amount), self.destination(value));
        self.copy(RCX, amount);
        self.fixed(Op::Isa(op), &[result(destination), hinted(shifted), across(RCX)]);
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
        let first = self.register(high);
        if high == low {
            self.count(Rule::Rotate);
            let shift =
                if direction == Direction::Left { Shift::RotateLeft } else { Shift::RotateRight };
            return self.shift(value, shift, first, amount);
        }
        self.count(Rule::DoubleShift);
        let amount = self.amount(amount).expect("a legal funnel shift has a constant amount");
        let amount =
            if direction == Direction::Left { amount } else { self.bits(value) as u8 - amount };
        let second = self.register(low);
        self.define(
            value,
            X86Op::DoubleShiftLeft { wide: self.is_wide(value), amount },
            &[hinted(first), across(second)],
        );
    }

    fn divide(&mut self, value: Value, sign: Sign, wanted: Register, left: Value, right: Value) {
        let wide = self.is_wide(value);
        let [dividend, divisor] = [left, right].map(|operand| self.extended(operand, sign, wide));
        self.copy(RAX, dividend);
        self.fixed(
            Op::Isa(X86Op::Divide { sign, wide }),
            &[result(RAX), result(RDX), input(RAX), across(divisor)],
        );
        let destination = self.destination(value);
        self.copy(destination, wanted);
    }

    fn checked_multiply(&mut self, value: Value, op: OverflowOp, left: Value, right: Value) {
        let sign = if op == OverflowOp::SMul { Sign::Signed } else { Sign::Unsigned };
        let [first, second] = [left, right].map(|operand| self.register(operand));
        self.copy(RAX, first);
        self.fixed(
            Op::Isa(X86Op::MultiplyChecked(sign)),
            &[result(RAX), result(RDX), input(RAX), input(second)],
        );
        for (index, physical) in [(0, RAX), (1, RDX)] {
            let member = self.member(value, index);
            self.copy(member, physical);
        }
        self.count(Rule::CheckedMultiply);
    }
}

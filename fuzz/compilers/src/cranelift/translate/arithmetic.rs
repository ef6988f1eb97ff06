//! Integer operations and casts.
//!
//! Each is CLIF's own instruction where the back ends have one. They lack division, extremes and
//! checked multiplication of `i128`, and saturation of any scalar.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, Opcode, types};
use phizz_engine::Isa;
use phizz_ir::Sign::{Signed, Unsigned};
use phizz_ir::{
    BinaryOp, CastOp, Direction, OverflowOp, Predicate, Sign, Type, UnaryOp, Value, mask,
};
use smallvec::smallvec;

use super::{Leaves, Translator, container};

fn condition_code(predicate: Predicate) -> IntCC {
    match predicate {
        Predicate::Eq => IntCC::Equal,
        Predicate::Ne => IntCC::NotEqual,
        Predicate::Ult => IntCC::UnsignedLessThan,
        Predicate::Ule => IntCC::UnsignedLessThanOrEqual,
        Predicate::Ugt => IntCC::UnsignedGreaterThan,
        Predicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
        Predicate::Slt => IntCC::SignedLessThan,
        Predicate::Sle => IntCC::SignedLessThanOrEqual,
        Predicate::Sgt => IntCC::SignedGreaterThan,
        Predicate::Sge => IntCC::SignedGreaterThanOrEqual,
    }
}

impl Translator<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value) -> clif::Value {
        let (value, width) = (self.scalar(operand), self.width(operand));
        let slack = self.slack(value, width);
        match op {
            UnaryOp::Abs => {
                let number = self.fill(value, width, Signed);
                self.magnitude(number)
            }
            UnaryOp::Ctlz => {
                let count = self.cursor.ins().clz(value);
                if slack == 0 {
                    count
                } else {
                    self.apply_constant(Opcode::Isub, count, slack.into())
                }
            }
            UnaryOp::Cttz if slack == 0 => self.cursor.ins().ctz(value),
            UnaryOp::Cttz => {
                let bounded = self.apply_constant(Opcode::Bor, value, 1 << width);
                self.cursor.ins().ctz(bounded)
            }
            UnaryOp::Ctpop => self.cursor.ins().popcnt(value),
            UnaryOp::Bswap => {
                let swapped = self.cursor.ins().bswap(value);
                self.lower(swapped, width)
            }
            UnaryOp::BitReverse => {
                let reversed = self.cursor.ins().bitrev(value);
                self.lower(reversed, width)
            }
        }
    }

    fn magnitude(&mut self, number: clif::Value) -> clif::Value {
        if self.type_of(number) != types::I128 || self.settings.target == Isa::X86_64 {
            return self.cursor.ins().iabs(number);
        }
        let sign = self.shift(Opcode::Sshr, number, 127);
        let flipped = self.apply(Opcode::Bxor, number, sign);
        self.apply(Opcode::Isub, flipped, sign)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> clif::Value {
        use BinaryOp::*;
        let width = self.width(left);
        let sign = if matches!(op, SDiv | SRem | AShr | SMin | SMax) { Signed } else { Unsigned };
        let is_zero = self.source.constant_bits(left) == Some(0);
        let is_ones = self.source.constant_bits(right) == Some(mask(width));
        let left = self.number(left, sign);
        let right = self.number(right, if op.is_shift() { Unsigned } else { sign });
        let result = match op {
            Add => self.apply(Opcode::Iadd, left, right),
            Sub if is_zero => self.cursor.ins().ineg(right),
            Sub => self.apply(Opcode::Isub, left, right),
            Mul => self.apply(Opcode::Imul, left, right),
            UDiv => self.divide(Opcode::Udiv, left, right),
            SDiv => self.divide(Opcode::Sdiv, left, right),
            URem => self.divide(Opcode::Urem, left, right),
            SRem => self.divide(Opcode::Srem, left, right),
            Shl => self.apply(Opcode::Ishl, left, right),
            LShr => self.apply(Opcode::Ushr, left, right),
            AShr => self.apply(Opcode::Sshr, left, right),
            And => self.apply(Opcode::Band, left, right),
            Or => self.apply(Opcode::Bor, left, right),
            Xor if is_ones && self.slack(left, width) == 0 => self.cursor.ins().bnot(left),
            Xor => self.apply(Opcode::Bxor, left, right),
            SMin => self.extreme(Opcode::Smin, IntCC::SignedLessThan, left, right),
            SMax => self.extreme(Opcode::Smax, IntCC::SignedGreaterThan, left, right),
            UMin => self.extreme(Opcode::Umin, IntCC::UnsignedLessThan, left, right),
            UMax => self.extreme(Opcode::Umax, IntCC::UnsignedGreaterThan, left, right),
            SAddSat => self.saturate(Opcode::SaddOverflow, left, right, width),
            UAddSat => self.saturate(Opcode::UaddOverflow, left, right, width),
            SSubSat => self.saturate(Opcode::SsubOverflow, left, right, width),
            USubSat => self.saturate(Opcode::UsubOverflow, left, right, width),
            SShlSat => self.saturate(Opcode::Sshr, left, right, width),
            UShlSat => self.saturate(Opcode::Ushr, left, right, width),
        };
        let may_spill_over = sign == Signed || matches!(op, Add | Sub | Mul | Shl);
        if may_spill_over { self.wrap(result, width) } else { result }
    }

    fn divide(&mut self, opcode: Opcode, left: clif::Value, right: clif::Value) -> clif::Value {
        let name = match opcode {
            _ if self.type_of(left) != types::I128 => return self.apply(opcode, left, right),
            Opcode::Udiv => "__udivti3",
            Opcode::Sdiv => "__divti3",
            Opcode::Urem => "__umodti3",
            _ => "__modti3",
        };
        self.call_library(name, &[left, right], types::I128)
    }

    fn extreme(
        &mut self,
        opcode: Opcode,
        takes_left: IntCC,
        left: clif::Value,
        right: clif::Value,
    ) -> clif::Value {
        if self.type_of(left) != types::I128 {
            return self.apply(opcode, left, right);
        }
        let condition = self.cursor.ins().icmp(takes_left, left, right);
        self.cursor.ins().select(condition, left, right)
    }

    /// `check` is an instruction with an overflow flag, or the shift that undoes a left shift.
    fn saturate(
        &mut self,
        check: Opcode,
        left: clif::Value,
        right: clif::Value,
        width: u32,
    ) -> clif::Value {
        let (left, ty) = (self.raise(left, width), self.type_of(left));
        let [wrapped, overflows] = if let Opcode::Sshr | Opcode::Ushr = check {
            let shifted = self.apply(Opcode::Ishl, left, right);
            let restored = self.apply(check, shifted, right);
            [shifted, self.cursor.ins().icmp(IntCC::NotEqual, restored, left)]
        } else {
            let right = self.raise(right, width);
            self.apply_checked(check, left, right)
        };
        let limit = match check {
            Opcode::UsubOverflow => self.constant(ty, 0),
            Opcode::UaddOverflow | Opcode::Ushr => self.constant(ty, u128::MAX),
            _ => {
                let sign = self.shift(Opcode::Sshr, left, ty.bits() - 1);
                self.apply_constant(Opcode::Bxor, sign, mask(ty.bits() - 1))
            }
        };
        let result = self.cursor.ins().select(overflows, limit, wrapped);
        self.lower(result, width)
    }

    pub(super) fn overflow(&mut self, op: OverflowOp, left: Value, right: Value) -> Leaves {
        let (left, width) = (self.scalar(left), self.width(left));
        let left = self.raise(left, width);
        let right = match op {
            OverflowOp::SMul => self.number(right, Signed),
            OverflowOp::UMul => self.scalar(right),
            _ => {
                let right = self.scalar(right);
                self.raise(right, width)
            }
        };
        let [result, overflows] = match op {
            OverflowOp::SAdd => self.apply_checked(Opcode::SaddOverflow, left, right),
            OverflowOp::UAdd => self.apply_checked(Opcode::UaddOverflow, left, right),
            OverflowOp::SSub => self.apply_checked(Opcode::SsubOverflow, left, right),
            OverflowOp::USub => self.apply_checked(Opcode::UsubOverflow, left, right),
            OverflowOp::SMul if width > 64 => self.wide_signed_product(left, right),
            OverflowOp::UMul if width > 64 => self.wide_unsigned_product(left, right),
            OverflowOp::SMul => self.apply_checked(Opcode::SmulOverflow, left, right),
            OverflowOp::UMul => self.apply_checked(Opcode::UmulOverflow, left, right),
        };
        smallvec![self.lower(result, width), overflows]
    }

    /// `umul_overflow.i128`, from products of halves.
    fn wide_unsigned_product(&mut self, left: clif::Value, right: clif::Value) -> [clif::Value; 2] {
        let (left_low, left_high) = self.cursor.ins().isplit(left);
        let (right_low, right_high) = self.cursor.ins().isplit(right);
        let smaller_high = self.apply(Opcode::Umin, left_high, right_high);
        let mut overflows = self.test_constant(IntCC::NotEqual, smaller_high, 0);
        let mut high = self.apply(Opcode::Umulhi, left_low, right_low);
        for (first, second) in [(left_high, right_low), (left_low, right_high)] {
            let [product, is_lost] = self.apply_checked(Opcode::UmulOverflow, first, second);
            let [sum, carries] = self.apply_checked(Opcode::UaddOverflow, high, product);
            let either = self.apply(Opcode::Bor, is_lost, carries);
            (high, overflows) = (sum, self.apply(Opcode::Bor, overflows, either));
        }
        let low = self.apply(Opcode::Imul, left_low, right_low);
        [self.cursor.ins().iconcat(low, high), overflows]
    }

    /// `smul_overflow.i128`. A negative product's magnitude may be one more than the maximum.
    fn wide_signed_product(&mut self, left: clif::Value, right: clif::Value) -> [clif::Value; 2] {
        let magnitudes = [left, right].map(|number| self.magnitude(number));
        let [magnitude, is_lost] = self.wide_unsigned_product(magnitudes[0], magnitudes[1]);
        let signs = self.apply(Opcode::Bxor, left, right);
        let is_negative = self.shift(Opcode::Ushr, signs, 127);
        let limit = self.apply_constant(Opcode::Iadd, is_negative, mask(127));
        let is_beyond = self.cursor.ins().icmp(IntCC::UnsignedGreaterThan, magnitude, limit);
        [self.apply(Opcode::Imul, left, right), self.apply(Opcode::Bor, is_lost, is_beyond)]
    }

    pub(super) fn compare(
        &mut self,
        predicate: Predicate,
        left: Value,
        right: Value,
    ) -> clif::Value {
        let sign = if predicate.is_signed() { Signed } else { Unsigned };
        let [left, right] = [left, right].map(|operand| self.number(operand, sign));
        self.cursor.ins().icmp(condition_code(predicate), left, right)
    }

    pub(super) fn three_way(
        &mut self,
        sign: Sign,
        left: Value,
        right: Value,
        ty: Type,
    ) -> clif::Value {
        let less = if sign == Signed { Predicate::Slt } else { Predicate::Ult };
        let [greater, less] = [less.swapped(), less].map(|test| self.compare(test, left, right));
        let difference = self.apply(Opcode::Isub, greater, less);
        let resized = self.resize(difference, container(ty), Signed);
        self.wrap(resized, ty.bits())
    }

    pub(super) fn funnel(
        &mut self,
        direction: Direction,
        high: Value,
        low: Value,
        amount: Value,
    ) -> clif::Value {
        let (is_rotation, width) = (high == low, self.width(high));
        let known_amount = self.source.constant_bits(amount);
        let [high, low, amount] = [high, low, amount].map(|operand| self.scalar(operand));
        // One operand moves by the amount, and the other makes up what it loses.
        let (rotate, (kept, forwards), (other, backwards)) = match direction {
            Direction::Left => (Opcode::Rotl, (high, Opcode::Ishl), (low, Opcode::Ushr)),
            Direction::Right => (Opcode::Rotr, (low, Opcode::Ushr), (high, Opcode::Ishl)),
        };
        let (kept, other) = match known_amount.map(|bits| (bits % u128::from(width)) as u32) {
            _ if is_rotation && self.slack(high, width) == 0 => {
                return self.apply(rotate, high, amount);
            }
            Some(0) => return kept,
            Some(amount) => {
                (self.shift(forwards, kept, amount), self.shift(backwards, other, width - amount))
            }
            None => {
                let modulus = self.constant(self.type_of(amount), width.into());
                let last = self.constant(self.type_of(amount), (width - 1).into());
                let amount = match width.is_power_of_two() {
                    true => self.apply(Opcode::Band, amount, last),
                    false => self.divide(Opcode::Urem, amount, modulus),
                };
                // Two shifts, since one by the whole width would be taken for one by zero.
                let rest = self.apply(Opcode::Isub, last, amount);
                let other = self.shift(backwards, other, 1);
                (self.apply(forwards, kept, amount), self.apply(backwards, other, rest))
            }
        };
        let joined = self.apply(Opcode::Bor, kept, other);
        self.wrap(joined, width)
    }

    pub(super) fn cast(&mut self, op: CastOp, operand: Value, ty: Type) -> clif::Value {
        let (from, to) = (self.source[operand].ty, container(ty));
        let (value, width) = (self.scalar(operand), self.module.types.bits(ty));
        let resized = match op {
            CastOp::Bitcast if from == ty => return value,
            CastOp::Bitcast => return self.cursor.ins().bitcast(to, MemFlagsData::new(), value),
            CastOp::SExt if from == Type::BOOL => self.cursor.ins().bmask(to, value),
            CastOp::SExt => {
                let number = self.fill(value, from.bits(), Signed);
                self.resize(number, to, Signed)
            }
            _ if self.width(operand) <= width => return self.resize(value, to, Unsigned),
            _ => self.resize(value, to, Unsigned),
        };
        self.wrap(resized, width)
    }
}

//! Expands arithmetic intrinsics into plain operations, at their own width where that is possible.

use phizz_ir::{BinaryOp, CastOp, Op, OverflowOp, Predicate, Sign, Type, Value, mask};

use super::Expander;
use crate::{Fault, Rule};

impl Expander<'_, '_> {
    pub(super) fn intrinsic(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let left_wins = match op {
            BinaryOp::SMin => Predicate::Slt,
            BinaryOp::SMax => Predicate::Sgt,
            BinaryOp::UMin => Predicate::Ult,
            BinaryOp::UMax => Predicate::Ugt,
            _ => return self.saturating(op, left, right),
        };
        let condition = self.builder.compare(left_wins, left, right);
        self.builder.select(condition, left, right)
    }

    pub(super) fn absolute(&mut self, value: Value) -> Value {
        let ty = self.builder[value].ty;
        let zero = self.builder.zero(ty);
        let negated = self.builder.binary(BinaryOp::Sub, zero, value);
        let is_negative = self.builder.compare(Predicate::Slt, value, zero);
        self.builder.select(is_negative, negated, value)
    }

    pub(super) fn three_way(&mut self, sign: Sign, ty: Type, left: Value, right: Value) -> Value {
        let greater = if sign == Sign::Signed { Predicate::Sgt } else { Predicate::Ugt };
        let [above, below] = [greater, greater.swapped()].map(|predicate| {
            let holds = self.builder.compare(predicate, left, right);
            self.builder.cast(CastOp::ZExt, holds, ty)
        });
        self.builder.binary(BinaryOp::Sub, above, below)
    }

    fn saturating(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.context.count(Rule::ExpandSaturation);
        let [result, overflows] = match op {
            BinaryOp::SAddSat => self.checked_sum(OverflowOp::SAdd, left, right),
            BinaryOp::UAddSat => self.checked_sum(OverflowOp::UAdd, left, right),
            BinaryOp::SSubSat => self.checked_sum(OverflowOp::SSub, left, right),
            BinaryOp::USubSat => self.checked_sum(OverflowOp::USub, left, right),
            BinaryOp::SShlSat => self.checked_shift(BinaryOp::AShr, left, right),
            _ => self.checked_shift(BinaryOp::LShr, left, right),
        };
        let ty = self.builder[left].ty;
        let limit = match op {
            BinaryOp::USubSat => self.builder.zero(ty),
            BinaryOp::UAddSat | BinaryOp::UShlSat => self.builder.integer(ty, u128::MAX),
            // A signed result that overflows has the sign of the left operand.
            _ => {
                let signs =
                    self.builder.binary_constant(BinaryOp::AShr, left, (ty.bits() - 1).into());
                self.builder.binary_constant(BinaryOp::Xor, signs, mask(ty.bits()) >> 1)
            }
        };
        self.builder.select(overflows, limit, result)
    }

    /// A left shift overflows if shifting `back` does not undo it.
    fn checked_shift(&mut self, back: BinaryOp, value: Value, amount: Value) -> [Value; 2] {
        let shifted = self.builder.binary(BinaryOp::Shl, value, amount);
        let restored = self.builder.binary(back, shifted, amount);
        [shifted, self.builder.compare(Predicate::Ne, restored, value)]
    }

    /// The wrapped result and the overflow flag.
    pub(super) fn checked(&mut self, op: OverflowOp, left: Value, right: Value) -> [Value; 2] {
        self.context.count(Rule::ExpandOverflow);
        match op {
            OverflowOp::SMul | OverflowOp::UMul => self.checked_product(op, left, right),
            _ => self.checked_sum(op, left, right),
        }
    }

    fn checked_sum(&mut self, op: OverflowOp, left: Value, right: Value) -> [Value; 2] {
        let builder = &mut self.builder;
        let adds = matches!(op, OverflowOp::SAdd | OverflowOp::UAdd);
        let result = builder.binary(if adds { BinaryOp::Add } else { BinaryOp::Sub }, left, right);
        let overflows = match op {
            OverflowOp::UAdd => builder.compare(Predicate::Ult, result, left),
            OverflowOp::USub if self.context.is_planted(Fault::LegaliseBorrowWhenEqual) => {
                builder.compare(Predicate::Ule, left, right)
            }
            OverflowOp::USub => builder.compare(Predicate::Ult, left, right),
            // The result falls below the left operand exactly when it should not.
            _ => {
                let falls = builder.compare(Predicate::Slt, result, left);
                let should_fall = builder.compare_constant(
                    if adds { Predicate::Slt } else { Predicate::Sgt },
                    right,
                    0,
                );
                builder.binary(BinaryOp::Xor, falls, should_fall)
            }
        };
        [result, overflows]
    }

    fn checked_product(&mut self, op: OverflowOp, left: Value, right: Value) -> [Value; 2] {
        let builder = &mut self.builder;
        let (ty, sign) =
            (builder[left].ty, if op == OverflowOp::SMul { Sign::Signed } else { Sign::Unsigned });
        let factors = [left, right].map(|factor| builder.resize(factor, Type::I64, sign));
        let (product, wide_overflow) = if ty.bits() <= 32 {
            (builder.binary(BinaryOp::Mul, factors[0], factors[1]), None)
        } else {
            let both = builder.instruction(
                Op::Overflow(op),
                self.types.structure(&[Type::I64, Type::BOOL]),
                &factors,
            );
            let product = builder.instruction(Op::ExtractValue(0), Type::I64, &[both]);
            (product, Some(builder.instruction(Op::ExtractValue(1), Type::BOOL, &[both])))
        };
        if let Some(overflows) = wide_overflow.filter(|_| ty == Type::I64) {
            return [product, overflows];
        }
        let result = builder.resize(product, ty, sign);
        let restored = builder.resize(result, Type::I64, sign);
        let is_cut = builder.compare(Predicate::Ne, restored, product);
        [
            result,
            wide_overflow
                .map_or(is_cut, |overflows| builder.binary(BinaryOp::Or, overflows, is_cut)),
        ]
    }
}

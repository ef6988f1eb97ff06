//! How floats come to be compared, and the operations for which LLVM allows several results.

use cranelift_entity::EntityRef;
use phizz_ir::float::{FloatForm, FloatOp, FloatPredicate};
use phizz_ir::{Flags, Op, Type, Value};
use smallvec::SmallVec;
use strum::VariantArray;

use super::format_of;
use crate::generate::body::Generator;

impl Generator<'_> {
    /// Turns the innermost scope's unseen floats into integers for the checksum, or stores them. A
    /// store needs no guard, and shows that a NaN is one.
    pub fn fold_floats(&mut self) {
        let (first, function) = (self.body.nesting.first_value, &self.body.function);
        let is_due = |it: &mut Value| it.index() >= first && function[*it].ty.lane().is_float();
        let mut values: SmallVec<[Value; 16]> = self.body.unseen.extract_if(.., is_due).collect();
        while let Some(value) = values.pop() {
            // One that was only moved is right or far off, so a difference shows that too.
            let is_moved =
                |it: Value| matches!(self.body.function[it].op, Op::Parameter(_) | Op::Phi);
            let is_twin = |&it: &Value| is_moved(it) && self.type_of(it) == self.type_of(value);
            if let Some(twin) = values.iter().position(is_twin).filter(|_| values.len() > 3) {
                values[twin] = self.on_floats(FloatOp::FSub, &[values[twin], value]);
            } else if self.may_exhibit() && self.choices.percent(60) {
                self.exhibit(value);
            } else {
                let bits = self.bits_of(value);
                self.body.unseen.push(bits);
            }
        }
    }

    /// A result that is one of a few, or any at all. It is stored where nothing reads it.
    pub(super) fn open_result(&mut self) {
        use FloatOp::*;
        if !self.has_outlet() {
            return self.float_arithmetic();
        }
        let (subject, kind) = (self.float_subject(), self.choices.below(12));
        let ty = self.type_of(subject);
        let op = match kind {
            0 | 1 => self.choices.pick(&FloatOp::VARIANTS[Sin as usize..]),
            2 | 3 => self.choices.pick(&[MinNum, MaxNum]),
            4..8 => FMulAdd,
            _ => FMul,
        };
        if !self.takes_on_floats(op, ty) {
            return self.offer(subject);
        }
        let loose = [Flags::FAST_MATH - Flags::NNAN - Flags::NINF, Flags::REASSOC, Flags::ARCP];
        let flags = match kind {
            8 => self.choices.pick(&loose),
            9.. => Flags::CONTRACT,
            _ => Flags::empty(),
        };
        let mut operands = self.float_operands(op, subject);
        let mut value = match op.form() {
            FloatForm::Pair => self.emit_pair(Op::Float(op), [ty; 2], &operands)[kind as usize],
            form => {
                operands.extend((form == FloatForm::Power).then(|| self.exponent(Type::I32)));
                self.strict(Op::Float(op), ty, flags, &operands)
            }
        };
        if op == FMul {
            if self.choices.percent(25) {
                value = self.strict(Op::Float(FNeg), ty, flags, &[value]);
            }
            let other = self.partner(subject);
            let next = self.choices.pick(&[FAdd, FSub, if kind == 8 { FDiv } else { FSub }]);
            let operands = self.choices.pick(&[[value, other], [other, value]]);
            value = self.strict(Op::Float(next), ty, flags, &operands);
        }
        self.exhibit(value);
    }

    /// A conversion or a flag that gives poison on some inputs, under a test that masks it there.
    pub(super) fn masked_float_poison(&mut self) {
        let subject = self.float_subject();
        let (ty, format) = (self.type_of(subject), format_of(self.type_of(subject)));
        let (value, tested, limit) = if self.choices.percent(60) {
            let to = self.integers_for(ty);
            let limit = format.scale(format.nearest(1.0), (to.lane().bits() - 1).into());
            (self.emit(Op::Float(FloatOp::FPToSI), to, &[subject]), subject, limit)
        } else {
            // A finite sum or product has finite operands.
            let op = Op::Float(self.choices.pick(&[FloatOp::FAdd, FloatOp::FSub, FloatOp::FMul]));
            let operands = [subject, self.partner(subject)];
            let flags = self.choices.pick(&[Flags::NNAN, Flags::NINF, Flags::NNAN | Flags::NINF]);
            (self.strict(op, ty, flags, &operands), self.emit(op, ty, &operands), format.infinity())
        };
        let (size, limit) = (self.on_floats(FloatOp::FAbs, &[tested]), self.integer(ty, limit));
        let is_safe = self.float_test(FloatPredicate::Olt, size, limit);
        let fallback = self.constant(self.type_of(value));
        let result = self.select(is_safe, value, fallback);
        self.offer(result);
    }
}

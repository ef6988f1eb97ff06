//! Single operations on floats of any shape, each with the guards that leave it one result.

use phizz_ir::float::{Classes, FloatForm, FloatOp, FloatPredicate};
use phizz_ir::vector::VectorOp;
use phizz_ir::{BinaryOp, Flags, Node, Op, Type, Value};
use smallvec::{SmallVec, smallvec};
use strum::VariantArray;

use super::format_of;
use crate::generate::body::Generator;
use crate::generate::vectors::predicate_of;

/// The operations that have one result, of the type of their operands.
pub const EXACT: [FloatOp; 25] = {
    use FloatOp::*;
    [
        FNeg,
        FAdd,
        FSub,
        FMul,
        FDiv,
        FRem,
        FAbs,
        CopySign,
        Sqrt,
        Fma,
        Floor,
        Ceil,
        Trunc,
        Rint,
        NearbyInt,
        Round,
        RoundEven,
        MinNum,
        MaxNum,
        Minimum,
        Maximum,
        MinimumNum,
        MaximumNum,
        Canonicalize,
        Fence,
    ]
};

impl Generator<'_> {
    /// Adds an operation with some fast-math flags. Those that change a result are removed later.
    pub(super) fn emit_fast(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let mut flags = Flags::empty();
        if self.choices.percent(self.swarm.floats.fast_math) {
            let wanted = [Flags::NNAN, Flags::NINF, Flags::NSZ, Flags::CONTRACT];
            // The last two say nothing of a comparison.
            let wanted = &wanted[..if matches!(op, Op::FloatCompare(_)) { 2 } else { 4 }];
            flags = wanted.iter().copied().filter(|_| self.choices.percent(65)).collect();
            flags &= op.float_flags(ty, &self.module.types);
        }
        self.push(Node::new(op, ty, operands).with_flags(flags))
    }

    /// One of the [`EXACT`] operations. If the compiler does not take it, it negates or adds.
    pub fn on_floats(&mut self, op: FloatOp, operands: &[Value]) -> Value {
        let ty = self.type_of(operands[0]);
        match (op, operands) {
            (_, [_]) if !self.takes_on_floats(op, ty) => {
                self.emit_fast(Op::Float(FloatOp::FNeg), ty, operands)
            }
            _ if !self.takes_on_floats(op, ty) => {
                self.emit_fast(Op::Float(FloatOp::FAdd), ty, &operands[..2])
            }
            (FloatOp::CopySign, &[size, sign]) => {
                let operands = [size, self.deterministic(sign)];
                self.emit_fast(Op::Float(op), ty, &operands)
            }
            (FloatOp::MinNum | FloatOp::MaxNum, &[left, right]) => {
                let operands = [self.quiet(left), self.quiet(right)];
                let extreme = self.emit_fast(Op::Float(op), ty, &operands);
                self.unsigned_zeros(extreme)
            }
            _ => self.emit_fast(Op::Float(op), ty, operands),
        }
    }

    /// `first` and the further floats that an operation takes.
    pub(super) fn float_operands(&mut self, op: FloatOp, first: Value) -> SmallVec<[Value; 3]> {
        let mut operands: SmallVec<[Value; 3]> = match op.form() {
            FloatForm::Alike(2) => smallvec![first, self.partner(first)],
            FloatForm::Alike(3) => smallvec![first, self.partner(first), self.partner(first)],
            _ if op == FloatOp::Sqrt && self.choices.percent(80) => {
                smallvec![self.on_floats(FloatOp::FAbs, &[first])]
            }
            _ => smallvec![first],
        };
        if self.choices.percent(20) {
            operands.reverse();
        }
        operands
    }

    /// Applies one of the program's operations to a value.
    pub fn float_operation(&mut self, first: Value) -> Value {
        let op = self.choices.pick(&self.swarm.floats.operations);
        let operands = self.float_operands(op, first);
        self.on_floats(op, &operands)
    }

    /// Applies one of the program's operations on two floats, or else adds them.
    pub fn combine_floats(&mut self, left: Value, right: Value) -> Value {
        let op = self.choices.pick(&self.swarm.floats.operations);
        let op = if op.form() == FloatForm::Alike(2) { op } else { FloatOp::FAdd };
        self.on_floats(op, &[left, right])
    }

    /// A scalar from all the lanes, in order where that matters; or else from the first.
    pub fn reduce_floats(&mut self, vector: Value) -> Value {
        use FloatOp::*;
        let (ty, op) = (
            self.type_of(vector),
            self.choices.pick(&[FAdd, FAdd, FMul, MinNum, MaxNum, Minimum, Maximum]),
        );
        let (name, reduce) =
            (format!("reduce.{}", <&str>::from(op)), Op::Vector(VectorOp::ReduceFloats(op)));
        match op {
            _ if !self.takes_on_floats(op, ty) || self.settings.lacks(&name, ty) => {
                let first = self.integer(Type::I32, 0);
                self.emit(Op::Vector(VectorOp::ExtractElement), ty.lane(), &[vector, first])
            }
            FAdd | FMul => {
                let start = if self.choices.percent(50) {
                    self.constant(ty.lane())
                } else {
                    self.operand(ty.lane())
                };
                self.emit(reduce, ty.lane(), &[start, vector])
            }
            MinNum | MaxNum => {
                let vector = self.quiet(vector);
                let extreme = self.emit(reduce, ty.lane(), &[vector]);
                self.unsigned_zeros(extreme)
            }
            _ => self.emit(reduce, ty.lane(), &[vector]),
        }
    }

    pub fn float_arithmetic(&mut self) {
        let subject = self.float_subject();
        let value = self.chain(subject, &[1, 2, 2, 3, 4]);
        self.offer(value);
    }

    pub fn float_test(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        let ty = predicate_of(self.type_of(left));
        self.emit_fast(Op::FloatCompare(predicate), ty, &[left, right])
    }

    /// A test of a float, or of each lane.
    pub fn float_condition(&mut self, left: Value) -> Value {
        let ty = self.type_of(left);
        let right = match self.choices.below(10) {
            0 if self.takes_on_floats(FloatOp::IsClass, ty) => return self.class_test(left),
            1 => self.integer(ty, 0),
            2 => {
                let sample = self.samples(left)[0];
                self.float_near(ty, sample)
            }
            _ => self.partner(left),
        };
        let predicate = self.choices.pick(FloatPredicate::VARIANTS);
        self.float_test(predicate, left, right)
    }

    fn class_test(&mut self, mut value: Value) -> Value {
        let groups =
            [Classes::NAN, Classes::INFINITY, Classes::NORMAL, Classes::SUBNORMAL, Classes::ZERO];
        let whole: Classes = groups.into_iter().filter(|_| self.choices.percent(40)).collect();
        let any = Classes::from_bits_truncate(self.choices.below(1 << 10) as u16);
        let [negative, positive] = [0x3c, 0x3c0].map(Classes::from_bits_truncate);
        let classes = self.choices.pick(&[whole, whole, whole - negative, whole - positive, any]);
        if classes.intersects(Classes::NAN) && !classes.contains(Classes::NAN) {
            value = self.deterministic(value);
        }
        let operands = [value, self.integer(Type::I32, classes.bits().into())];
        self.emit(Op::Float(FloatOp::IsClass), predicate_of(self.type_of(value)), &operands)
    }

    /// Any exact operation, and above all those that take a float apart or scale it.
    pub(super) fn float_intrinsic(&mut self) {
        use FloatOp::*;
        let (subject, any) = (self.float_subject(), self.choices.pick(&EXACT));
        let (ty, op) =
            (self.type_of(subject), self.choices.pick(&[Ldexp, Frexp, Modf, any, any, any]));
        let (format, exponents) = (format_of(ty), ty.with_lane(Type::I32));
        let value = match op {
            Ldexp | Frexp | Modf
                if !self.takes_on_floats(op, ty) || !self.takes_type(exponents) =>
            {
                self.float_operation(subject)
            }
            Ldexp => {
                let operands = [subject, self.exponent(exponents)];
                self.emit_fast(Op::Float(op), ty, &operands)
            }
            Frexp => {
                let finite =
                    self.between(subject, [format.sign_bit(), 0].map(|it| it | format.infinity()));
                let [fraction, exponent] =
                    self.emit_pair(Op::Float(op), [ty, exponents], &[finite]);
                self.offer(exponent);
                fraction
            }
            Modf => {
                let [fraction, whole] = self.emit_pair(Op::Float(op), [ty; 2], &[subject]);
                self.offer(whole);
                fraction
            }
            _ => {
                let operands = self.float_operands(op, subject);
                self.on_floats(op, &operands)
            }
        };
        self.offer(value);
    }

    /// Mostly small, and now and then beyond the range of any format.
    pub(super) fn exponent(&mut self, ty: Type) -> Value {
        if self.choices.percent(25) {
            return self.constant(ty);
        }
        let (any, amount) = (self.operand(ty), self.choices.pick(&[28, 28, 26, 23, 20, 16, 1]));
        self.with_constant(BinaryOp::AShr, any, amount)
    }
}

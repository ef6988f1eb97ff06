//! Selects what moves lanes without computing: casts, selects, splats, insertion and extraction.

use phizz_ir::vector::{LaneOp, Logic, Probe, Reduction, VectorOp};
use phizz_ir::{self as ir, CastOp, Predicate, Sign, Type, Value};

use super::opcodes::Opcode;
use super::select::{container, element};
use super::{Size, SveOp};
use crate::machine::Register;
use crate::machine::op::{Condition, Op};
use crate::select::{Selector, input, result};
use crate::targets::aarch64::AArch64;

impl Selector<'_, '_, AArch64> {
    /// A cast that changes bits. The others are aliases of their operands.
    pub(super) fn vector_cast(&mut self, to: Register, ty: Type, cast: CastOp, operand: Value) {
        let (from, size, source) = (self.source[operand].ty, container(ty), self.register(operand));
        let is_signed = cast == CastOp::SExt;
        if from.is_predicate() {
            self.give(to, SveOp::Fill(if is_signed { -1 } else { 1 }), size, &[source]);
        } else if ty.is_predicate() {
            let raise = SveOp::ShiftBy(Opcode::Immediate(LaneOp::Lsl), size.bits() as u8 - 1);
            let inputs = [self.all_lanes(), self.vector(raise, size, &[source])];
            self.give(to, SveOp::Compare(Predicate::Ne, Some(0)), size, &inputs);
        } else {
            use LaneOp::*;
            let ops = if is_signed { [Sxtb, Sxth, Sxtw] } else { [Uxtb, Uxth, Uxtw] };
            self.everywhere(to, ops[element(from) as usize], size, &[source]);
        }
    }

    /// Sets every bit of a predicate to an `i1`.
    fn spread(&mut self, to: Register, condition: Value) {
        let bounds = [self.integer(0), self.extended(condition, Sign::Signed, false)];
        self.give(to, SveOp::While { predicate: Predicate::Ult, wide: false }, Size::B, &bounds);
    }

    fn blend(&mut self, to: Register, ty: Type, inputs: [Register; 3]) {
        let op = if ty.is_predicate() { SveOp::Logic(None) } else { SveOp::Select };
        self.give(to, op, container(ty), &inputs);
    }

    pub(super) fn choose(
        &mut self,
        to: Register,
        condition: Value,
        active: Value,
        inactive: Value,
    ) {
        if self.splat_bits(inactive) == Some(0) && self.fold_into_zeroing(to, condition, active) {
            return;
        }
        let governor = match self.source[condition].ty.is_vector() {
            true => self.register(condition),
            false => {
                let all_or_none = self.new_predicate();
                self.spread(all_or_none, condition);
                all_or_none
            }
        };
        let inputs = [governor, self.register(active), self.register(inactive)];
        self.blend(to, self.source[active].ty, inputs);
    }

    fn splat(&mut self, to: Register, ty: Type, lane: Value) {
        match ty.is_predicate() {
            true => self.spread(to, lane),
            false => self.direct(to, SveOp::Duplicate, element(ty), &[lane]),
        }
    }

    pub(super) fn broadcast(&mut self, to: Register, vector: Value) {
        let node = &self.source[vector];
        match (node.op, &node.operands[..]) {
            (ir::Op::Vector(VectorOp::InsertElement), &[_, lane, index])
                if self.unsigned(index) == Some(0) =>
            {
                self.splat(to, node.ty, lane);
            }
            _ if node.ty.is_predicate() => {
                let (size, lanes) = (container(node.ty), self.as_numbers(vector));
                let inputs = [self.all_lanes(), self.vector(SveOp::Duplicate, size, &[lanes])];
                self.give(to, SveOp::Compare(Predicate::Ne, Some(0)), size, &inputs);
            }
            _ => self.direct(to, SveOp::Duplicate, element(node.ty), &[vector]),
        }
    }

    /// A vector, or one with 1 in each active lane of a predicate.
    fn as_numbers(&mut self, value: Value) -> Register {
        let (ty, register) = (self.source[value].ty, self.register(value));
        if ty.is_predicate() {
            self.vector(SveOp::Fill(1), container(ty), &[register])
        } else {
            register
        }
    }

    /// The lanes whose numbers have this relation to `index`.
    fn lanes_up_to(&mut self, predicate: Predicate, size: Size, index: Value) -> Register {
        let bounds = [self.integer(0), self.extended(index, Sign::Unsigned, true)];
        self.predicate(SveOp::While { predicate, wide: true }, size, &bounds)
    }

    pub(super) fn extract(&mut self, to: Register, vector: Value, index: Value) {
        let size = container(self.source[vector].ty);
        let inputs = [self.lanes_up_to(Predicate::Ule, size, index), self.as_numbers(vector)];
        self.give(to, SveOp::Last { after: false }, size, &inputs);
    }

    pub(super) fn insert(&mut self, to: Register, vector: Value, lane: Value, index: Value) {
        let ty = self.source[vector].ty;
        let [through, before] = [Predicate::Ule, Predicate::Ult]
            .map(|test| self.lanes_up_to(test, container(ty), index));
        let only =
            self.predicate(SveOp::Logic(Some(Logic::Bic)), Size::B, &[through, through, before]);
        let splat = self.temporary_of(ty);
        self.splat(splat, ty, lane);
        let inputs = [only, splat, self.register(vector)];
        self.blend(to, ty, inputs);
    }

    pub(super) fn reduce_all(&mut self, to: Register, op: Reduction, vector: Value) {
        use Reduction::*;
        let ty = self.source[vector].ty;
        let (size, lanes, mut source) =
            (container(ty), self.exact_lanes(container(ty)), self.register(vector));
        match op {
            _ if !ty.is_predicate() => self.reduce(to, op, element(ty), [lanes, source]),
            // The count's lowest bit is the parity.
            Uaddv | Eorv => self.give(to, SveOp::Probe(Probe::Count), size, &[lanes, source]),
            // As a signed number, true is the least.
            Orv | Umaxv | Sminv => self.give(to, SveOp::Probe(Probe::Any), size, &[lanes, source]),
            _ => {
                source =
                    self.predicate(SveOp::Logic(Some(Logic::Nor)), size, &[lanes, source, source]);
                let inactive = self.general(SveOp::Probe(Probe::Count), size, &[lanes, source]);
                let none = Condition::wide(Predicate::Eq, Some(0));
                self.pure(Op::Set(none), &[result(to), input(inactive)]);
            }
        }
    }
}

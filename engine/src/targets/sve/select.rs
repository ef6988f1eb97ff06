//! Selects instructions on vectors: the dispatch, and what its parts share.

use phizz_ir::vector::{ALL_LANES, Reduction, SVE_GRANULE_BITS, VectorOp};
use phizz_ir::{self as ir, Sign, Type, Value};
use smallvec::SmallVec;

use super::{Size, SveOp};
use crate::machine::op::{Constant, Op};
use crate::machine::{Class, Register};
use crate::select::{Selector, across, hinted, input, result};
use crate::targets::aarch64::{AArch64, ArmOp};

/// The size of the containers that hold the lanes of a vector or a predicate.
pub fn container(ty: Type) -> Size {
    Size::of_bits(SVE_GRANULE_BITS / ty.as_vector().map_or(2, |shape| shape.count.into()))
}

/// The size of the lanes themselves. An operation at this size also works on the junk above them.
pub fn element(ty: Type) -> Size {
    if ty.is_predicate() { container(ty) } else { Size::of_bits(ty.lane().bits()) }
}

impl Selector<'_, '_, AArch64> {
    pub(in crate::targets) fn vector_instruction(&mut self, value: Value) {
        let node = &self.source[value];
        match (node.op, &node.operands[..]) {
            (ir::Op::Store { .. }, &[vector, address]) => self.store_lanes(vector, None, address),
            (ir::Op::Vector(VectorOp::Store), &[vector, governor, address])
            | (ir::Op::Vector(VectorOp::MaskedStore), &[vector, address, _, governor]) => {
                self.store_lanes(vector, Some(governor), address);
            }
            (op, operands) => {
                let to = self.destination(value);
                match (op, operands) {
                    (ir::Op::Vector(op), _) => self.vector_operation(to, node.ty, op, operands),
                    (ir::Op::Unary(op), &[operand]) => self.vector_unary(to, op, operand),
                    (ir::Op::Binary(op), &[left, right]) => self.vector_binary(to, op, left, right),
                    (ir::Op::Compare(test), &[left, right]) => {
                        let governor = self.all_lanes();
                        self.compare_lanes(to, test, governor, left, right);
                    }
                    (ir::Op::Float(op), _) => self.float_operation(to, op, operands),
                    (ir::Op::FloatCompare(test), &[left, right]) => {
                        let governor = self.all_lanes();
                        self.compare_floats(to, test, governor, left, right);
                    }
                    (ir::Op::Cast(cast), &[operand]) => {
                        self.vector_cast(to, node.ty, cast, operand)
                    }
                    (ir::Op::Select, &[condition, active, inactive]) => {
                        self.choose(to, condition, active, inactive);
                    }
                    (ir::Op::Load { .. }, &[address]) => {
                        self.load_lanes(to, node.ty, None, address)
                    }
                    _ => unreachable!("{op:?} is not legal on vectors"),
                }
            }
        }
    }

    fn vector_operation(&mut self, to: Register, ty: Type, op: VectorOp, operands: &[Value]) {
        let (size, source) = (container(ty), self.source);
        let type_of = |operand: Value| source[operand].ty;
        match (op, operands) {
            (VectorOp::Lanes(op, inactive), _) => {
                self.predicated(to, op, inactive, operands, false)
            }
            (VectorOp::ActiveLaneMask, _) => {
                self.predicate_operation(to, ty, VectorOp::While(ir::Predicate::Ult), operands)
            }
            (VectorOp::Window, &[first, second, lanes]) => self.window(to, first, second, lanes),
            (VectorOp::Choose, &[governor, active, inactive]) => {
                self.choose(to, governor, active, inactive);
            }
            (VectorOp::ExtractElement, &[vector, index]) => self.extract(to, vector, index),
            (VectorOp::InsertElement, &[vector, lane, index]) => {
                self.insert(to, vector, lane, index)
            }
            (VectorOp::Broadcast, &[vector]) => self.broadcast(to, vector),
            (VectorOp::Duplicate, _) => self.direct(to, SveOp::Duplicate, size, operands),
            (VectorOp::Index, _) => self.direct(to, SveOp::Index, size, operands),
            (VectorOp::Steps, _) => {
                let inputs = [0, 1].map(|number| self.integer(number));
                self.give(to, SveOp::Index, size, &inputs);
            }
            (VectorOp::Last { after }, &[_, vector]) => {
                self.direct(to, SveOp::Last { after }, container(type_of(vector)), operands);
            }
            (VectorOp::Reduce(op), &[vector]) => self.reduce_all(to, op, vector),
            (VectorOp::ReduceActive(op), &[governor, vector]) => {
                let inputs = [governor, vector].map(|operand| self.register(operand));
                self.reduce(to, op, element(type_of(vector)), inputs);
            }
            (VectorOp::OrderedSum, &[governor, start, vector]) => {
                let [governor, start, terms] =
                    [governor, start, vector].map(|operand| self.register(operand));
                let op = Op::Isa(ArmOp::Vector(SveOp::OrderedSum, element(type_of(vector))));
                self.fixed(op, &[result(to), input(governor), hinted(start), across(terms)]);
            }
            (VectorOp::Count(bits), &[pattern]) => {
                self.give(
                    to,
                    SveOp::Count(self.immediate(pattern) as u8),
                    Size::of_bits(bits.into()),
                    &[],
                );
            }
            (VectorOp::Scale, _) => {
                let words = self.general(SveOp::Count(ALL_LANES as u8), Size::D, &[]);
                let half =
                    ArmOp::Field { sign: Sign::Unsigned, wide: true, from: 1, to: 0, length: 63 };
                self.compute(to, half, &[words]);
            }
            (VectorOp::Load, &[governor, address]) => {
                self.load_lanes(to, ty, Some(governor), address)
            }
            (VectorOp::MaskedLoad, &[address, _, governor, inactive]) => {
                if matches!(source[inactive].op, ir::Op::Splat(0) | ir::Op::Undef | ir::Op::Poison)
                {
                    return self.load_lanes(to, ty, Some(governor), address);
                }
                let loaded = self.temporary_of(ty);
                self.load_lanes(loaded, ty, Some(governor), address);
                let inputs = [self.register(governor), loaded, self.register(inactive)];
                self.give(to, SveOp::Select, size, &inputs);
            }
            _ => self.predicate_operation(to, ty, op, operands),
        }
    }

    /// An operand that must be a constant.
    pub(super) fn immediate(&self, value: Value) -> u64 {
        self.unsigned(value).expect("the operand is a constant")
    }

    /// Adds a pure operation.
    pub(super) fn give(&mut self, to: Register, op: SveOp, size: Size, inputs: &[Register]) {
        self.compute(to, ArmOp::Vector(op, size), inputs);
    }

    /// An operation whose inputs are an instruction's operands, in order.
    pub(super) fn direct(&mut self, to: Register, op: SveOp, size: Size, operands: &[Value]) {
        let inputs: SmallVec<[_; 3]> = operands.iter().map(|&value| self.register(value)).collect();
        self.give(to, op, size, &inputs);
    }

    pub(super) fn new_vector(&mut self) -> Register {
        self.temporary_of(Type::I8.packed())
    }

    pub(super) fn new_predicate(&mut self) -> Register {
        self.temporary_of(Type::BOOL.packed())
    }

    pub(super) fn vector(&mut self, op: SveOp, size: Size, inputs: &[Register]) -> Register {
        let to = self.new_vector();
        self.give(to, op, size, inputs);
        to
    }

    pub(super) fn predicate(&mut self, op: SveOp, size: Size, inputs: &[Register]) -> Register {
        let to = self.new_predicate();
        self.give(to, op, size, inputs);
        to
    }

    pub(super) fn general(&mut self, op: SveOp, size: Size, inputs: &[Register]) -> Register {
        let to = self.temporary(Class::General);
        self.give(to, op, size, inputs);
        to
    }

    /// The predicate whose every bit is set.
    pub(super) fn all_lanes(&mut self) -> Register {
        self.constant(Constant::Lanes(true))
    }

    /// The predicate whose lanes of one size are set, with no junk between them.
    pub(super) fn exact_lanes(&mut self, size: Size) -> Register {
        match size {
            Size::B => self.all_lanes(),
            _ => self.predicate(SveOp::Pattern(ALL_LANES as u8), size, &[]),
        }
    }

    pub(super) fn reduce(
        &mut self,
        to: Register,
        op: Reduction,
        size: Size,
        inputs: [Register; 2],
    ) {
        if op.is_on_floats() {
            return self.give(to, SveOp::Reduce(op), size, &inputs);
        }
        let total = self.temporary(Class::Vector);
        self.give(total, SveOp::Reduce(op), size, &inputs);
        self.transfer(to, total);
    }

    pub(super) fn governor(&mut self, governor: Option<Value>) -> Register {
        match governor {
            Some(governor) => self.register(governor),
            None => self.all_lanes(),
        }
    }

    fn load_lanes(&mut self, to: Register, ty: Type, governor: Option<Value>, address: Value) {
        let operands = [result(to), input(self.governor(governor)), input(self.register(address))];
        self.fixed(Op::Isa(ArmOp::Vector(SveOp::Load(element(ty)), container(ty))), &operands);
    }

    fn store_lanes(&mut self, vector: Value, governor: Option<Value>, address: Value) {
        let ty = self.source[vector].ty;
        let inputs = [self.governor(governor), self.register(address), self.register(vector)];
        let op = ArmOp::Vector(SveOp::Store(element(ty)), container(ty));
        self.fixed(Op::Isa(op), &inputs.map(input));
    }
}

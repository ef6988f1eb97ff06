//! Atomic instructions, as the one thread sees them: each is a load, a store, or both.

use super::datum::{Datum, State};
use super::decode::Action;
use super::float::{Union, flushed_format, meets_subnormals};
use super::memory::{Memory, Place};
use super::{Cause, Frame, Machine, Open, Undefined, Unmodelled};
use crate::annotation::{Annotations, Meaning, Promise, Slot};
use crate::atomic::{Atomic, AtomicOp, Update};
use crate::float::Calculation;
use crate::wide::LIMB_BITS;
use crate::{BinaryOp, Flags, Function, Node, Op, Predicate, Type};

impl Machine<'_> {
    /// Replaces the operands in `passed` with any result.
    pub(super) fn run_atomic(
        &mut self,
        atomic: Atomic,
        function: &Function,
        node: &Node,
    ) -> Result<(), Cause> {
        let operands = Vec::from_iter(self.passed.drain(..));
        let Some(address) = operands.get(atomic.op.address_operand()) else { return Ok(()) };
        let ty = match atomic.op {
            AtomicOp::Load => node.ty,
            op => function[node.operands[1 - op.address_operand()]].ty,
        };
        let size = self.memory.module.types.store_size(ty);
        let access = |memory: &mut Memory, write| -> Result<Place, Cause> {
            memory.access(address, size, atomic.alignment.into(), write)
        };
        let place = access(&mut self.memory, atomic.op == AtomicOp::Store)?;
        self.check_target(atomic, node, address, size)?;
        if atomic.op == AtomicOp::Store {
            self.vectors.store_leaf(&mut self.memory, place, ty, operands[0]);
            return Ok(());
        }
        let old = self.vectors.load_leaf(&mut self.memory, place, ty);
        self.passed.push(old);
        let new = match atomic.op {
            AtomicOp::Update(update) => Some(self.updated(update, ty, [old, operands[1]])?),
            AtomicOp::CompareExchange { is_weak, .. } => {
                self.exchanged(is_weak, ty, [old, operands[1], operands[2]])?
            }
            _ => return Ok(()),
        };
        // An exchange that fails needs writable memory too.
        let place = access(&mut self.memory, true)?;
        new.into_iter().for_each(|new| self.vectors.store_leaf(&mut self.memory, place, ty, new));
        Ok(())
    }

    /// Checks what being atomic asks of the object that is accessed.
    fn check_target(
        &self,
        atomic: Atomic,
        node: &Node,
        address: &Datum,
        size: u64,
    ) -> Result<(), Cause> {
        let (memory, Some((object, _))) = (&self.memory, address.as_address()) else {
            return Ok(());
        };
        if memory.is_read_only(object) && 8 * size > memory.pointer_bits.into() {
            return Err(Unmodelled::AtomicConstant.into());
        }
        let is_shared = memory.outside_name(object).is_some()
            && !memory.is_read_only(object)
            && node.annotations.at(Slot::Scope).next().is_none();
        if is_shared && atomic.order.synchronises() {
            memory.watches.spend(self.frames.len() as u64)?;
            let forbids = |it: &Annotations| it.has(&Meaning::Promise(Promise::NoSync));
            let of_function = |it: &Frame| &memory.module.functions[it.function].annotations;
            if self.frames.iter().map(of_function).any(forbids) {
                return Err(Undefined::Promise("nosync").into());
            }
        }
        Ok(())
    }

    fn updated(&mut self, update: Update, ty: Type, values: [Datum; 2]) -> Result<Datum, Cause> {
        let Machine { memory, vectors, .. } = self;
        let (Some(op), Type::Float(format)) = (update.on_floats(), ty.lane()) else {
            return memory.updated_integer(update, values, memory.module.types.bits(ty));
        };
        let flushed = flushed_format(&memory.module.types, Op::Float(op), ty);
        let lane = |memory: &mut Memory, [old, value]: [Datum; 2]| {
            let operands = [old, value, value];
            let new = memory.calculate(&Calculation::alike(op, format), Flags::empty(), operands);
            match flushed.is_some_and(|it| meets_subnormals(it, Op::Float(op), operands, new)) {
                true => Ok(Datum::unknown(format.bits(), new.state)),
                false => Ok(new),
            }
        };
        vectors.pairwise(memory, ty, values, lane)
    }

    /// Adds to `passed` whether the exchange succeeds, and gives what it stores.
    fn exchanged(
        &mut self,
        is_weak: bool,
        ty: Type,
        [old, expected, value]: [Datum; 3],
    ) -> Result<Option<Datum>, Cause> {
        let width = self.memory.module.types.bits(ty);
        let is_equal = self.memory.holds(Predicate::Eq, old, expected, width)?;
        // Its expansion branches on the comparison.
        if !is_equal.is_defined() {
            return Err(Open::Branch.into());
        }
        let succeeds = match is_equal.bits == 1 {
            true if is_weak => self.freedom.weak_success(),
            is_equal => Datum::defined(is_equal.into()),
        };
        self.passed.push(succeeds);
        Ok(match succeeds.is_defined() {
            true => (succeeds.bits == 1).then_some(value),
            false if old.is_defined() && value.is_defined() && width <= LIMB_BITS => {
                let mut union = Union::default();
                [old, value].iter().for_each(|it| union.add(it.bits));
                Some(self.memory.floats.conclude(union, width, State::Open))
            }
            false => Some(self.memory.either(succeeds, [old, value], width)),
        })
    }
}

impl Memory<'_> {
    /// An operation without flags, on integers or pointers of one width.
    pub(super) fn apply_binary(
        &mut self,
        op: BinaryOp,
        [left, right]: [Datum; 2],
        width: u32,
    ) -> Result<Datum, Cause> {
        self.integer(Action::Binary(op), Flags::empty(), [width; 2], [left, right, left])
    }

    fn holds(
        &mut self,
        predicate: Predicate,
        left: Datum,
        right: Datum,
        width: u32,
    ) -> Result<Datum, Cause> {
        self.integer(Action::Compare(predicate), Flags::empty(), [width, 1], [left, right, left])
    }

    fn chosen(&mut self, condition: Datum, arms: [Datum; 2], width: u32) -> Datum {
        match condition.is_defined() {
            true => arms[usize::from(condition.bits == 0)],
            false => self.either(condition, arms, width),
        }
    }

    fn updated_integer(
        &mut self,
        update: Update,
        values @ [old, value]: [Datum; 2],
        width: u32,
    ) -> Result<Datum, Cause> {
        let [zero, one] = [0, 1].map(Datum::defined);
        let op = match update {
            Update::Add => BinaryOp::Add,
            Update::Sub => BinaryOp::Sub,
            Update::And => BinaryOp::And,
            Update::Or => BinaryOp::Or,
            Update::Xor => BinaryOp::Xor,
            Update::Max => BinaryOp::SMax,
            Update::Min => BinaryOp::SMin,
            Update::UMax => BinaryOp::UMax,
            Update::UMin => BinaryOp::UMin,
            Update::USubSat => BinaryOp::USubSat,
            Update::Nand => {
                let both = self.apply_binary(BinaryOp::And, values, width)?;
                let ones = self.apply_binary(BinaryOp::Sub, [zero, one], width)?;
                return self.apply_binary(BinaryOp::Xor, [both, ones], width);
            }
            Update::UIncWrap => {
                let wraps = self.holds(Predicate::Uge, old, value, width)?;
                let next = self.apply_binary(BinaryOp::Add, [old, one], width)?;
                return Ok(self.chosen(wraps, [zero, next], width));
            }
            // Below zero lies the greatest number, which no value exceeds.
            Update::UDecWrap => {
                let previous = self.apply_binary(BinaryOp::Sub, [old, one], width)?;
                return self.apply_binary(BinaryOp::UMin, [previous, value], width);
            }
            Update::USubCond => {
                let fits = self.holds(Predicate::Uge, old, value, width)?;
                let difference = self.apply_binary(BinaryOp::Sub, values, width)?;
                return Ok(self.chosen(fits, [difference, old], width));
            }
            Update::Xchg => return Ok(value),
            _ => unreachable!("{update:?} takes floats"),
        };
        self.apply_binary(op, values, width)
    }
}

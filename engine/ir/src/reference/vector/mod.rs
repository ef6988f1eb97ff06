//! Instructions on vectors. Each leaves the loop of scalar steps as a call does, so that loop knows
//! nothing of them.
//!
//! An operation first runs on all lanes as if they were defined, and then mends those that are not.

mod access;
mod aggregate;
mod explicit;
mod fixed_point;
mod float;
mod fold;
mod instruction;
mod integer;
mod lanes;
mod movement;
mod packing;
mod pointers;
mod query;
mod reduce;
mod shares;
mod transfer;

pub use self::access::shares_bytes;
use self::instruction::Instruction;
use self::lanes::{Lanes, Store, View};
pub use self::packing::store_packed;
use self::shares::Total;
use super::datum::{Datum, Link};
use super::decode::Step;
use super::memory::Memory;
use super::{Cause, Observer, Site};
use crate::vector::{Movement, Vector, VectorOp};
use crate::{FunctionId, Op, Type};

/// The vectors of one call.
#[derive(Default)]
pub struct Vectors {
    pub vscale: u32,
    store: Store,
    totals: Vec<Total>,
    result: Lanes,
    spares: [Lanes; 2],
}

impl Vectors {
    pub fn reset(&mut self, vscale: u32) {
        self.vscale = vscale;
        self.store.clear();
        self.totals.clear();
    }

    /// Replaces the operands in `passed` with any result. `slots` are those of all live frames.
    #[inline(never)]
    pub fn execute(
        &mut self,
        id: FunctionId,
        step: &Step,
        passed: &mut Vec<Datum>,
        slots: &mut [Datum],
        memory: &mut Memory,
        observer: &mut dyn Observer,
    ) -> Result<(), Cause> {
        let function = &memory.module.functions[id];
        let node = &function[step.instruction];
        let types = || node.operands.iter().map(|&operand| function[operand].ty);
        for (operand, ty) in passed.iter_mut().zip(types()) {
            if let Some(shape) = ty.as_vector() {
                *operand = self.stored(*operand, shape);
            }
        }
        let mut vectors = [View::default(); 4];
        for (view, operand) in vectors.iter_mut().zip(&*passed) {
            if operand.link == Link::Lanes {
                *view = self.store.view(operand);
            }
        }
        let Vectors { vscale, ref mut result, ref mut spares, ref mut totals, .. } = *self;
        let scalar = Instruction {
            function,
            node,
            step,
            scalars: passed,
            vectors,
            store: &self.store,
            totals,
            vscale,
            memory,
            observer,
            site: Site { function: id, instruction: step.instruction },
            result,
            spares,
        }
        .execute()?;
        passed.clear();
        passed.extend(scalar);
        let is_pair = matches!(node.op, Op::Overflow(_) | Op::Float(_)) && node.ty.is_aggregate();
        if node.ty.is_vector() || is_pair {
            self.store.compact([slots, passed])?;
            passed.push(self.store.keep(self.result.view()));
            passed.extend(is_pair.then(|| self.store.keep(self.spares[0].view())));
        } else if let Op::Vector(VectorOp::Move(Movement::Deinterleave(count))) = node.op {
            self.store.compact([slots, passed])?;
            let (whole, length) = (self.result.view(), self.result.bits.len() / usize::from(count));
            for member in 0..usize::from(count) {
                self.spares[0].gather(length, |lane| whole.get(member * length + lane));
                passed.push(self.store.keep(self.spares[0].view()));
            }
        }
        Ok(())
    }

    /// Frees the vectors that no slot of a live frame holds, if there are many.
    pub fn make_room(&mut self, slots: &mut [Datum]) -> Result<(), Cause> {
        Ok(self.store.compact([slots, &mut []])?)
    }

    /// The handle of a vector that may be held as one lane.
    fn stored(&mut self, value: Datum, shape: Vector) -> Datum {
        if value.link == Link::Lanes {
            return value;
        }
        self.result.fill(shape.length(self.vscale), value);
        self.store.keep(self.result.view())
    }

    /// The vector whose lanes repeat these until it is full.
    pub fn repeating(&mut self, lanes: &[Datum], shape: Vector) -> Datum {
        self.result.gather(shape.length(self.vscale), |lane| lanes[lane % lanes.len()]);
        self.store.keep(self.result.view())
    }

    /// Changes leaves of these types, as one list of their scalars and lanes.
    pub fn update<R>(
        &mut self,
        leaves: &mut [Datum],
        types: &[(Type, u64)],
        change: impl FnOnce(&mut [Datum]) -> R,
    ) -> R {
        let mut before = Vec::new();
        for (&leaf, (ty, _)) in leaves.iter().zip(types) {
            before.extend(ty.as_vector().map_or(vec![leaf], |shape| self.lanes(leaf, shape)));
        }
        let mut after = before.clone();
        let (result, mut start) = (change(&mut after), 0);
        for (leaf, (ty, _)) in leaves.iter_mut().zip(types).filter(|_| before != after) {
            let count = ty.as_vector().map_or(1, |shape| shape.length(self.vscale));
            let lanes = &after[start..][..count];
            *leaf = ty.as_vector().map_or(lanes[0], |shape| self.repeating(lanes, shape));
            start += count;
        }
        result
    }

    /// The vector with `change` applied to each lane.
    pub fn map(
        &mut self,
        value: Datum,
        shape: Vector,
        change: impl FnMut(Datum) -> Datum,
    ) -> Datum {
        let lanes = self.lanes(value, shape);
        let changed = Vec::from_iter(lanes.iter().copied().map(change));
        if changed == lanes {
            return value;
        }
        self.result.gather(lanes.len(), |lane| changed[lane]);
        self.store.keep(self.result.view())
    }

    /// An operation on two scalars, or on each pair of lanes if `ty` is a vector.
    pub fn pairwise(
        &mut self,
        memory: &mut Memory,
        ty: Type,
        operands: [Datum; 2],
        lane: impl Fn(&mut Memory, [Datum; 2]) -> Result<Datum, Cause>,
    ) -> Result<Datum, Cause> {
        let Some(shape) = ty.as_vector() else { return lane(memory, operands) };
        let [left, right] = operands.map(|operand| self.lanes(operand, shape));
        let lanes = left.into_iter().zip(right).map(|pair| lane(memory, pair.into()));
        Ok(self.repeating(&lanes.collect::<Result<Vec<_>, _>>()?, shape))
    }

    /// Now and then drops the vectors that none of these slots holds.
    pub fn compact(&mut self, slots: [&mut [Datum]; 2]) -> Result<(), Cause> {
        Ok(self.store.compact(slots)?)
    }

    pub fn lanes(&mut self, value: Datum, shape: Vector) -> Vec<Datum> {
        let handle = self.stored(value, shape);
        let view = self.store.view(&handle);
        (0..view.bits.len()).map(|lane| view.get(lane)).collect()
    }
}

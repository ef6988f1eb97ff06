//! The `llvm.vp.*` operations. Each is another operation, applied to the enabled lanes alone.

use std::cell::Cell;

use super::instruction::Instruction;
use super::lanes::{Lanes, View};
use super::movement::{joined, splice_start};
use super::transfer::{Addresses, Scattered};
use crate::reference::datum::{Datum, State};
use crate::reference::decode::Step;
use crate::reference::{Cause, Observer, Open, Undefined};
use crate::vector::{ExplicitOp, VectorOp};
use crate::{Flags, Node, Op, sign_extend};

impl Instruction<'_, '_> {
    /// Gives the result, if it is a scalar.
    pub(super) fn explicit(&mut self, op: ExplicitOp) -> Result<Option<Datum>, Cause> {
        use ExplicitOp::*;
        let ([first, second, third, _], last) = (self.vectors, self.scalars.len() - 1);
        let mask = match op {
            Select | Merge => first,
            Splice => self.vectors[last - 2],
            _ => self.vectors[last - 1],
        };
        let (length, end) = (mask.bits.len(), self.explicit_length(last, mask)?);
        let mut enabled = Lanes::default();
        enabled.gather(length, |lane| if lane < end { mask.get(lane) } else { Datum::defined(0) });
        let enabled = enabled.view();
        match op {
            Reduce(_) | ReduceFloats(_) | TrailingZeros if !enabled.is_defined() => {
                return Ok(Some(Datum::spoilt(State::Doubtful)));
            }
            Reduce(op) => return self.fold_integers(op, &self.terms(enabled)).map(Some),
            ReduceFloats(op) => return Ok(Some(self.fold_floats(op, &self.terms(enabled)))),
            TrailingZeros => return self.trailing_zeros(enabled.active(), end).map(Some),
            Select | Merge => {
                self.result.copy(second);
                self.result.merge(enabled, third);
                // The LangRef calls them undefined, and passes take that for poison.
                let tail = (end..length).filter(|_| op == Select);
                tail.for_each(|lane| self.result.set(lane, Datum::spoilt(State::Doubtful)));
                return Ok(None);
            }
            Splat => self.place_enabled(enabled, |this, _| this.scalars[0]),
            Reverse => self.place_enabled(enabled, |_, lane| first.get(end - 1 - lane)),
            Splice => {
                let first_end = self.explicit_length(last - 1, mask)?;
                let start = splice_start(self.scalars[2], first_end).ok_or(Undefined::LaneCount)?;
                self.place_enabled(enabled, |_, lane| {
                    joined(first, first_end, second, start + lane)
                });
                // As the tail of a select.
                (end..length)
                    .for_each(|lane| self.result.set(lane, Datum::spoilt(State::Doubtful)));
            }
            Load | Store | StridedLoad | StridedStore | Gather | Scatter => {
                self.access_enabled(op, enabled)?
            }
            Unary(_) | Binary(_) | Funnel(_) | Compare(_) | Cast(_) | Float(_)
            | FloatCompare(_) => {
                let plain = op.plain_node(self.function, self.node).expect("it is valid");
                self.apply_to_enabled(&plain, enabled)?
            }
        }
        Ok(None)
    }

    fn explicit_length(&self, operand: usize, mask: View) -> Result<usize, Cause> {
        let end = self.scalars[operand].decisive(Undefined::Length, Open::Length)? as usize;
        if end <= mask.bits.len() { Ok(end) } else { Err(Undefined::LaneCount.into()) }
    }

    /// The start of a reduction, and its enabled lanes.
    fn terms(&self, enabled: View) -> Vec<Datum> {
        let lanes = enabled.active().map(|lane| self.vectors[1].get(lane));
        [self.scalars[0]].into_iter().chain(lanes).collect()
    }

    fn disabled_lane(&self) -> Datum {
        let is_poison = self.memory.module.release.disabled_lane_is_poison();
        Datum::spoilt(if is_poison { State::Poison } else { State::Doubtful })
    }

    /// Gives the result a value for each lane that is certainly enabled, from the first to the last.
    fn place_enabled(&mut self, enabled: View, mut value: impl FnMut(&Self, usize) -> Datum) {
        self.result.fill(enabled.bits.len(), self.disabled_lane());
        for lane in 0..enabled.bits.len() {
            match enabled.get(lane) {
                on if !on.is_defined() => self.result.set(lane, Datum::spoilt(State::Doubtful)),
                on if on.bits == 1 => self.result.set(lane, value(self, lane)),
                _ => {}
            }
        }
    }

    /// Runs an ordinary instruction on shorter vectors, which have only the enabled lanes.
    fn apply_to_enabled(&mut self, plain: &Node, enabled: View) -> Result<(), Cause> {
        if matches!(plain.op, Op::Binary(op) if op.is_division()) && !enabled.is_defined() {
            return Err(Open::Division.into());
        }
        let lanes = Vec::from_iter(enabled.active().filter(|&lane| enabled.get(lane).is_defined()));
        let operands = self.vectors.map(|vector| {
            let mut picked = Lanes::default();
            let count = if vector.bits.is_empty() { 0 } else { lanes.len() };
            picked.gather(count, |index| vector.get(lanes[index]));
            picked
        });
        let (edge, mut result) = (plain.flags & Flags::EDGE_IS_POISON, Lanes::default());
        let step = Step { flags: Cell::new(self.step.flags.get() | edge), ..*self.step };
        if !lanes.is_empty() {
            // An observer cannot waive a flag that is an operand here.
            let observer: &mut dyn Observer = if edge.is_empty() { self.observer } else { &mut () };
            Instruction {
                node: plain,
                step: &step,
                scalars: &self.scalars[..plain.operands.len()],
                vectors: operands.each_ref().map(Lanes::view),
                memory: self.memory,
                observer,
                result: &mut result,
                spares: self.spares,
                totals: &mut Vec::new(),
                ..*self
            }
            .execute()?;
        }
        self.step.flags.set(step.flags.get() - edge);
        let mut results = (0..lanes.len()).map(|index| result.view().get(index));
        self.place_enabled(enabled, |_, _| results.next().expect("each has a result"));
        Ok(())
    }

    fn access_enabled(&mut self, op: ExplicitOp, governor: View) -> Result<(), Cause> {
        use ExplicitOp::*;
        let address = VectorOp::Explicit(op).address_operand().expect("it is an access");
        let ty = if op.writes_memory() { self.type_of(0) } else { self.node.ty };
        let accessed = if matches!(op, Load | Store) { ty } else { ty.lane() };
        let own = || self.memory.module.types.alignment(accessed);
        let alignment = self.alignment_of(address as u32).unwrap_or_else(own);
        let mut disabled = Lanes::default();
        disabled.fill(governor.bits.len(), self.disabled_lane());
        let addresses = match op {
            Load => return self.load(0, alignment, Some(governor), Some(disabled.view())),
            Store => return self.store(1, alignment, Some(governor)),
            Gather | Scatter => Addresses::Each(self.vectors[address]),
            _ => {
                let stride = Some(self.scalars[address + 1]).filter(Datum::is_defined);
                let stride =
                    sign_extend(stride.ok_or(Open::Address)?.bits, self.width_of(address + 1));
                Addresses::Strided(self.scalars[address], stride as u64)
            }
        };
        let access = Scattered { addresses, alignment, governor, lane: ty.lane() };
        if op.writes_memory() {
            return self.scatter(access, self.vectors[0]);
        }
        self.result.copy(disabled.view());
        self.gather(access)
    }
}

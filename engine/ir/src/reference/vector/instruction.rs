//! The meaning of one instruction on vectors.

use super::access::Access;
use super::integer::{self, each};
use super::lanes::{Lanes, Store, View};
use super::shares::Total;
use super::{float, packing, reduce};
use crate::float::Format;
use crate::reference::datum::{Datum, State};
use crate::reference::decode::{Action, Step};
use crate::reference::float::FloatInstruction;
use crate::reference::memory::Memory;
use crate::reference::{Cause, Observer, Site};
use crate::vector::{Comparison, Inactive, LaneForm, LaneOp, Logic, SVE_GRANULE_BITS, VectorOp};
use crate::{BinaryOp, ByteOrder, CastOp, Function, Node, Op, OverflowOp, Predicate, Type, mask};

/// An instruction with its operands. One that gives a vector leaves it in `result`, and any
/// second vector in the first spare.
pub struct Instruction<'a, 'm> {
    pub function: &'a Function,
    pub node: &'a Node,
    pub step: &'a Step,
    /// By position, the operands that are scalars.
    pub scalars: &'a [Datum],
    /// By position, those of the first operands that are vectors.
    pub vectors: [View<'a>; 4],
    /// Where any further ones are.
    pub store: &'a Store,
    pub totals: &'a mut Vec<Total>,
    pub vscale: u32,
    pub memory: &'a mut Memory<'m>,
    pub observer: &'a mut dyn Observer,
    pub site: Site,
    pub result: &'a mut Lanes,
    pub spares: &'a mut [Lanes; 2],
}

/// The number of lanes that a `ptrue` pattern covers.
fn covered(pattern: u128, length: usize) -> usize {
    let exactly = |count| if count <= length { count } else { 0 };
    match pattern as usize {
        0 => 1 << length.ilog2(),
        count @ 1..=8 => exactly(count),
        power @ 9..=13 => exactly(1 << (power - 5)),
        29 => length - length % 4,
        30 => length - length % 3,
        31 => length,
        _ => 0,
    }
}

/// Makes unknown each lane in which an operand is not defined.
fn mend(result: &mut Lanes, operands: [View; 3], width: u32) {
    if operands.iter().all(View::is_plain) {
        return;
    }
    for lane in 0..result.bits.len() {
        match operands.iter().map(|view| view.shadow(lane).state).max() {
            None | Some(State::Defined) => {}
            Some(state) => result.set(lane, Datum::unknown(width, state)),
        }
    }
}

impl Instruction<'_, '_> {
    /// Gives the result, if it is a scalar.
    pub fn execute(mut self) -> Result<Option<Datum>, Cause> {
        let [first, second, third, _] = self.vectors;
        match self.node.op {
            Op::Vector(op) => return self.vector_operation(op),
            Op::FixedPoint(op) => return self.fixed_point(op),
            Op::Binary(BinaryOp::Add) if self.adds_shares() => self.partial_sum(),
            Op::Unary(op) => self.ordinary(Action::Unary(op), 0, [first; 3])?,
            Op::Binary(op) => self.ordinary(Action::Binary(op), 0, [first, second, first])?,
            Op::Compare(test) => self.ordinary(Action::Compare(test), 0, [first, second, first])?,
            Op::ThreeWay(sign) => {
                self.ordinary(Action::ThreeWay(sign), 0, [first, second, first])?
            }
            Op::Funnel(way) => self.ordinary(Action::Funnel(way), 0, [first, second, third])?,
            Op::Overflow(op) => self.overflow(op),
            Op::Lanes => self.result.gather(self.scalars.len(), |lane| self.scalars[lane]),
            Op::Cast(CastOp::Bitcast) => return Ok(self.bitcast()),
            Op::Cast(op) => self.ordinary(Action::Cast(op), 0, [first; 3])?,
            Op::Float(_) | Op::FloatCompare(_) => self.float(),
            Op::Select => self.select(),
            Op::Freeze => {
                let width = self.width();
                self.result.gather(first.bits.len(), |lane| first.get(lane).frozen(width));
                self.observer.freeze_lanes(self.site, first.bits);
            }
            Op::Load { alignment } => self.load(0, alignment.into(), None, None)?,
            Op::Store { alignment } => self.store(1, alignment.into(), None)?,
            op => unreachable!("{op:?} takes no vector"),
        }
        if self.memory.trace.is_some()
            && matches!(self.node.op, Op::Compare(_) | Op::FloatCompare(_))
        {
            let result = self.result.view().get(0);
            self.memory.trace_decision(self.site, [first.get(0), second.get(0)], Some(result));
        }
        Ok(None)
    }

    /// The width of the result's lanes.
    pub(super) fn width(&self) -> u32 {
        self.memory.module.types.bits(self.node.ty.lane())
    }

    pub(super) fn type_of(&self, operand: usize) -> Type {
        self.function[self.node.operands[operand]].ty
    }

    pub(super) fn width_of(&self, operand: usize) -> u32 {
        self.memory.module.types.bits(self.type_of(operand).lane())
    }

    fn format_of(&self, operand: usize) -> Format {
        self.type_of(operand).lane().as_float().expect("it has floats")
    }

    pub(super) fn length(&self) -> usize {
        self.node.ty.as_vector().map_or(0, |shape| shape.length(self.vscale))
    }

    /// A scalar operand as a number, which is not an address.
    pub(super) fn scalar(&self, operand: usize) -> Datum {
        self.memory.as_bits(self.scalars[operand], self.width_of(operand))
    }

    fn vector_operation(&mut self, op: VectorOp) -> Result<Option<Datum>, Cause> {
        let ([first, second, third, fourth], length) = (self.vectors, self.length());
        let constant = |operand: usize| self.scalars[operand].bits;
        let open_lane = match op == VectorOp::Shuffle
            && !self.memory.module.release.open_shuffle_lane_is_poison()
        {
            true => Datum::unknown(self.width(), State::Undef),
            false => Datum::spoilt(State::Poison),
        };
        match op {
            VectorOp::InsertElement => self.insert(),
            VectorOp::Broadcast => self.result.fill(length, first.get(0)),
            VectorOp::Shuffle => self.result.gather(length, |lane| {
                let pick = third.get(lane);
                match (pick.bits as usize).checked_sub(first.bits.len()) {
                    _ if !pick.is_defined() => open_lane,
                    Some(lane) => second.get(lane),
                    None => first.get(pick.bits as usize),
                }
            }),
            VectorOp::Duplicate => self.result.fill(length, self.scalar(0)),
            VectorOp::Steps => {
                let kept = mask(self.width().min(64)) as u64;
                self.result.define((0..length as u64).map(|lane| lane & kept));
            }
            VectorOp::Index => self.index(),
            VectorOp::MaskedLoad => self.load(0, constant(1) as u64, Some(third), Some(fourth))?,
            VectorOp::MaskedStore => self.store(1, constant(2) as u64, Some(fourth))?,
            VectorOp::Load => self.load(1, 1, Some(first), None)?,
            VectorOp::Store => self.store(2, 1, Some(second))?,
            VectorOp::Move(op) => self.move_lanes(op),
            VectorOp::Transfer(op) => self.transfer(op)?,
            VectorOp::Query(op) => return self.query(op),
            VectorOp::Explicit(op) => return self.explicit(op),
            VectorOp::PartialSum | VectorOp::PartialFloatSum => self.partial_sum(),
            VectorOp::Reduce(op) => return self.reduce(op).map(Some),
            VectorOp::Product => {
                return self.fold_integers(BinaryOp::Mul, &self.all_terms()).map(Some);
            }
            VectorOp::ReduceFloats(op) => return Ok(Some(self.fold_floats(op, &self.all_terms()))),
            VectorOp::Lanes(op, inactive) => self.lanes(op, inactive),
            VectorOp::Compare(Comparison::Integer(test)) => {
                self.ordinary(Action::Compare(test), 1, [second, third, second])?;
                self.clear_inactive(first);
            }
            VectorOp::Compare(Comparison::Float(test)) => {
                let format = self.format_of(1);
                float::compare(self.result, test, format, [second, third], self.memory);
                self.clear_inactive(first);
            }
            VectorOp::Logic(op) => self.logic(op),
            VectorOp::Pattern => self.leading(covered(constant(0), length)),
            VectorOp::While(test) => self.while_holds(test),
            VectorOp::ActiveLaneMask
                if constant(1) == 0 && !self.memory.module.release.takes_empty_lane_mask() =>
            {
                self.result.fill(length, Datum::spoilt(State::Doubtful))
            }
            VectorOp::ActiveLaneMask => self.while_holds(Predicate::Ult),
            VectorOp::Choose => self.select(),
            VectorOp::Window => {
                let start = Some(constant(2) as usize).filter(|&start| start < length).unwrap_or(0);
                self.result.gather(length, |lane| match (start + lane).checked_sub(length) {
                    Some(lane) => second.get(lane),
                    None => first.get(start + lane),
                });
            }
            VectorOp::ToBytes => {
                let stride = length / first.bits.len();
                self.result.fill(length, Datum::default());
                (0..first.bits.len())
                    .for_each(|lane| self.result.set(lane * stride, first.get(lane)));
            }
            VectorOp::FromBytes => {
                let stride = first.bits.len() / length;
                self.result.gather(length, |lane| first.get(lane * stride));
            }
            _ => return Ok(Some(self.scalar_result(op))),
        }
        Ok(None)
    }

    fn scalar_result(&mut self, op: VectorOp) -> Datum {
        let ([first, second, third, _], width) = (self.vectors, self.width());
        match op {
            VectorOp::ExtractElement => match self.scalar(1) {
                index if !index.is_defined() => Datum::spoilt(index.state.max(State::Doubtful)),
                index if index.bits < first.bits.len() as u128 => first.get(index.bits as usize),
                _ => Datum::spoilt(State::Poison),
            },
            VectorOp::ReduceActive(op) if op.is_on_floats() => {
                reduce::floats(op, first, second, self.format_of(1), self.memory)
            }
            VectorOp::ReduceActive(op) => {
                reduce::reduce(op, Some(first), second, [self.width_of(1), width])
            }
            VectorOp::OrderedSum => {
                reduce::ordered_sum(first, self.scalar(1), third, self.format_of(1), self.memory)
            }
            VectorOp::Last { after } => reduce::last(after, first, second, width),
            VectorOp::Probe(probe) => reduce::probe(probe, first, second),
            VectorOp::Scale if self.vscale.ilog2() >= width => Datum::spoilt(State::Poison),
            VectorOp::Scale => Datum::defined(self.vscale.into()),
            VectorOp::Count(width) => {
                let length = (self.vscale * SVE_GRANULE_BITS / u32::from(width)) as usize;
                Datum::defined(covered(self.scalars[0].bits, length) as u128)
            }
            _ => unreachable!("{op:?} gives no scalar"),
        }
    }

    /// A scalar operation on each lane. `source` is the position of its first operand.
    fn ordinary(
        &mut self,
        action: Action,
        source: usize,
        operands: [View; 3],
    ) -> Result<(), Cause> {
        let (width, result_width) = (self.width_of(source) as u16, self.width() as u16);
        let step = Step { action, width, result_width, operands: [0, 1, 2], ..self.step.clone() };
        let outcome =
            integer::ordinary(self.result, &step, operands, self.memory, self.observer, self.site);
        self.step.flags.set(step.flags.get());
        if let Action::Binary(_) = action {
            self.observer.binary(self.site, self.result.bits != operands[0].bits);
        }
        outcome
    }

    fn overflow(&mut self, op: OverflowOp) {
        let ([left, right, ..], width) = (self.vectors, self.width_of(0));
        let (flags, memory) = (&mut self.spares[0], &mut *self.memory);
        flags.fill(left.bits.len(), Datum::default());
        self.result.gather(left.bits.len(), |lane| {
            let [result, flag] = memory.overflow(op, [left.get(lane), right.get(lane)], width);
            flags.set(lane, flag);
            result
        });
    }

    /// Either side may be a scalar. Gives the result, if that is.
    fn bitcast(&mut self) -> Option<Datum> {
        let (source, from, to) = (self.vectors[0], self.width_of(0), self.width());
        let scalar = source.bits.is_empty().then(|| self.scalars[0]);
        let part = |lane| scalar.unwrap_or_else(|| source.get(lane));
        let (length, memory) = (self.length(), &mut *self.memory);
        let is_plain = scalar.is_none()
            && source.is_plain()
            && memory.module.types.layout().byte_order() == ByteOrder::Little;
        let shapes = [(source.bits.len().max(1), from), (length.max(1), to)];
        let mut lane = |lane| memory.regrouped(part, shapes, lane);
        match length {
            0 => return Some(lane(0)),
            _ if from == to && scalar.is_none() => self.result.copy(source),
            _ if is_plain && [from, to].iter().all(|width| 64u32.is_multiple_of(*width)) => {
                packing::regroup_plain(self.result, source.bits, [from, to]);
            }
            length => self.result.gather(length, lane),
        }
        None
    }

    fn select(&mut self) {
        let [mut governor, active, inactive, _] = self.vectors;
        if governor.bits.is_empty() {
            let condition = self.scalar(0);
            self.spares[0].fill(active.bits.len(), condition);
            governor = self.spares[0].view();
        }
        self.result.copy(active);
        self.result.merge(governor, inactive);
    }

    fn insert(&mut self) {
        let (length, index) = (self.length(), self.scalar(2));
        if !index.is_defined() {
            self.result.fill(length, Datum::spoilt(index.state.max(State::Doubtful)));
        } else if index.bits >= length as u128 {
            self.result.fill(length, Datum::spoilt(State::Poison));
        } else {
            self.result.copy(self.vectors[0]);
            self.result.set(index.bits as usize, self.scalars[1]);
        }
    }

    fn index(&mut self) {
        let (start, step, width, length) =
            (self.scalar(0), self.scalar(1), self.width(), self.length());
        let lane =
            |lane: u64| (start.bits + u128::from(lane) * step.bits) as u64 & mask(width) as u64;
        match start.state.max(step.state) {
            State::Defined => self.result.define((0..length as u64).map(lane)),
            state => self.result.fill(length, Datum::unknown(width, state)),
        }
    }

    /// The predicate of the first `count` lanes.
    pub(super) fn leading(&mut self, count: usize) {
        self.result.define((0..self.length()).map(|lane| (lane < count).into()));
    }

    /// The counter wraps, so a test for "at most the maximum" never fails.
    fn while_holds(&mut self, test: Predicate) {
        let (start, end, width) = (self.scalar(0), self.scalar(1), self.width_of(0));
        let state = start.state.max(end.state);
        if state != State::Defined {
            return self.result.fill(self.length(), Datum::unknown(1, state));
        }
        let bias = u128::from(test.is_signed()) << (width - 1);
        let (start, end) = (start.bits ^ bias, end.bits ^ bias);
        let count = match matches!(test, Predicate::Ule | Predicate::Sle) {
            true if end == mask(width) => u128::MAX,
            inclusive => (end + u128::from(inclusive)).saturating_sub(start),
        };
        self.leading(count.try_into().unwrap_or(usize::MAX));
    }

    fn float(&mut self) {
        let (last, [second, repeated]) = (self.node.operands.len() - 1, &mut *self.spares);
        let mut operands = [0, 1, 2].map(|index: usize| self.vectors[index.min(last)]);
        if operands[2].bits.is_empty() {
            repeated.fill(operands[0].bits.len(), self.scalars[last]);
            operands[1..].fill(repeated.view());
        }
        let members = FloatInstruction::of(&self.memory.module.types, self.function, self.node);
        for (result, member) in [&mut *self.result, second].into_iter().zip(members) {
            let instruction = (member, self.step);
            float::ordinary(result, instruction, operands, self.memory, self.observer, self.site);
        }
    }

    fn logic(&mut self, op: Logic) {
        // From the lowest bit: the results for neither operand, the left, the right, and both.
        let table: u64 = match op {
            Logic::And => 0b1000,
            Logic::Bic => 0b0010,
            Logic::Eor => 0b0110,
            Logic::Nand => 0b0111,
            Logic::Nor => 0b0001,
            Logic::Orn => 0b1011,
            Logic::Orr => 0b1110,
        };
        let operands = [1, 2, 1].map(|index| self.vectors[index]);
        each(self.result, 1, operands, |left, right, _| table >> (left + 2 * right));
        mend(self.result, operands, 1);
        self.clear_inactive(self.vectors[0]);
    }

    pub(super) fn clear_inactive(&mut self, governor: View) {
        let length = self.length();
        self.spares[0].fill(length, Datum::default());
        self.result.merge(governor, self.spares[0].view());
    }

    fn lanes(&mut self, op: LaneOp, inactive: Inactive) {
        let ([first, second, third, fourth], width) = (self.vectors, self.width());
        let (length, [one, other]) = (self.length(), &mut *self.spares);
        let operands = match op.form() {
            LaneForm::Unary => [third; 3],
            LaneForm::Binary => [second, third, second],
            LaneForm::Ternary => [second, third, fourth],
            LaneForm::Immediate => {
                one.fill(length, self.scalars[2]);
                [second, one.view(), second]
            }
            LaneForm::Wide => {
                one.gather(length, |lane| third.get(lane * width as usize / 64));
                [second, one.view(), second]
            }
            LaneForm::Pairwise => {
                one.gather(length, |lane| [second, third][lane % 2].get(lane & !1));
                other.gather(length, |lane| [second, third][lane % 2].get(lane | 1));
                [one.view(), other.view(), one.view()]
            }
        };
        if op.gives_floats() || op.converts() {
            let types = [self.function[self.node.operands[2]].ty.lane(), self.node.ty.lane()];
            float::predicated(self.result, op, types, operands, self.memory);
        } else {
            integer::predicated(self.result, op, width, operands);
            mend(self.result, operands, width);
        }
        match (inactive, op.form()) {
            (Inactive::Undefined, _) => self.result.abandon(first, width),
            (Inactive::Merged, LaneForm::Unary) => self.result.merge(second, first),
            (Inactive::Merged, _) => self.result.merge(first, second),
        }
    }

    pub(super) fn load(
        &mut self,
        pointer: usize,
        alignment: u64,
        governor: Option<View>,
        inactive: Option<View>,
    ) -> Result<(), Cause> {
        let (pointer, length) = (self.scalars[pointer], self.length());
        let shape = self.node.ty.as_vector().expect("it loads a vector");
        match inactive {
            Some(inactive) => self.result.copy(inactive),
            None => self.result.fill(length, Datum::default()),
        }
        Access { pointer, alignment, governor, shape, length }.load(self.memory, self.result)
    }

    pub(super) fn store(
        &mut self,
        pointer: usize,
        alignment: u64,
        governor: Option<View>,
    ) -> Result<(), Cause> {
        let (pointer, vector) = (self.scalars[pointer], self.vectors[0]);
        let shape = self.type_of(0).as_vector().expect("it stores a vector");
        Access { pointer, alignment, governor, shape, length: vector.bits.len() }
            .store(self.memory, vector)
    }
}

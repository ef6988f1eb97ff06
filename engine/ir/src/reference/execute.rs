//! Runs the steps of one frame until it calls, returns, works on vectors or meets a promise.

use super::cost::ALLOCATED_BYTES_IN_A_STEP;
use super::datum::{Datum, DatumOf};
use super::decode::{Action, Code, Step};
use super::float::FloatInstruction;
use super::memory::Memory;
use super::{Cause, Limit, Observer, Open, Site, Undefined, compute};
use crate::semantics::Word;
use crate::{FunctionId, Op};

/// One activation of a function.
pub struct Activation<'a, 'm, O> {
    pub function: FunctionId,
    pub code: &'a Code,
    pub frame: &'a mut [Datum],
    pub memory: &'a mut Memory<'m>,
    pub observer: &'a mut O,
    /// Steps left before the limit.
    pub fuel: u64,
}

impl<O: Observer> Activation<'_, '_, O> {
    /// Runs from step `next`, or from the entry. Gives the index of the call or return that it
    /// reached, or of the step that failed.
    pub fn run(&mut self, next: Option<usize>) -> Result<usize, (usize, Cause)> {
        let mut index = match next {
            Some(next) => next,
            None => self.follow(0).map_err(|cause| (0, cause))?,
        };
        let steps = &self.code.steps[..];
        loop {
            match self.step(&steps[index], index) {
                Ok(Some(next)) => index = next,
                Ok(None) => return Ok(index),
                Err(cause) => return Err((index, cause)),
            }
        }
    }

    /// Gives the index of the next step, unless control leaves the frame.
    #[inline(always)]
    fn step(&mut self, step: &Step, index: usize) -> Result<Option<usize>, Cause> {
        let [first, second, third] = step.operands.map(|operand| operand as usize);
        let (result, width) = (step.result as usize, u32::from(step.result_width));
        let site = Site { function: self.function, instruction: step.instruction };
        match step.action {
            // Each arm gets its own copy of `integer`, without the other operations.
            Action::Binary(op) => self.integer(step, Action::Binary(op), site)?,
            Action::Compare(predicate) => {
                self.integer(step, Action::Compare(predicate), site)?;
                self.trace(site, [first, second], Some(result));
            }
            Action::Cast(op) => self.integer(step, Action::Cast(op), site)?,
            Action::Unary(_) | Action::ThreeWay(_) | Action::Funnel(_) => {
                self.integer(step, step.action, site)?;
            }
            Action::Overflow(op) => {
                let operands = [self.frame[first], self.frame[second]];
                let pair = self.memory.overflow(op, operands, step.width.into());
                self.frame[result..result + 2].copy_from_slice(&pair);
            }
            Action::Float => self.float(step, site),
            Action::Select => self.frame[result] = self.select(step),
            Action::Freeze => {
                if self.frame[first].is_defined() && !step.is_wide() {
                    self.observer.freeze(site, self.frame[first].bits);
                }
                self.frame[result] = self.frame[first].frozen(width);
            }
            Action::Limbs => self.limbs(step),
            Action::Copy => {
                (0..second).for_each(|leaf| self.frame[result + leaf] = self.frame[first + leaf])
            }
            Action::Alloca => {
                self.frame[result] =
                    self.memory.allocate(first as u64, second as u64, third != 0)?;
                self.spend(first as u64 / ALLOCATED_BYTES_IN_A_STEP)?;
            }
            Action::Load => {
                let place = self.memory.access(
                    &self.frame[first],
                    width.div_ceil(8).into(),
                    second as u64,
                    false,
                )?;
                self.frame[result] = self.memory.load(place, width, third != 0);
            }
            Action::Store => {
                let size = step.width.div_ceil(8).into();
                let place = self.memory.access(&self.frame[second], size, third as u64, true)?;
                self.memory.store(place, step.width.into(), &self.frame[first]);
            }
            Action::LoadAggregate => self.transfer_aggregate(step, false)?,
            Action::StoreAggregate => self.transfer_aggregate(step, true)?,
            Action::ElementPointer => {
                let (base, terms) = (&self.frame[first], &self.code.terms[second..third]);
                self.frame[result] =
                    self.memory.element_pointer((step.flags.get(), width), base, terms, self.frame);
            }
            Action::Builtin(builtin) => {
                let operands = [first, second, third].map(|slot| &self.frame[slot]);
                let (value, touched) = self.memory.builtin(builtin, operands, step.width.into())?;
                if width > 0 {
                    self.frame[result] = value;
                }
                self.spend(touched)?;
            }
            Action::Ownership(op) => self.ownership(op, step)?,
            Action::Jump => return self.follow(second).map(Some),
            Action::Branch | Action::Switch => {
                let selector = self.frame[first].decisive(Undefined::Branch, Open::Branch)?;
                self.trace(site, [first, first], None);
                let successor = match (self.observer.successor(site, selector), step.action) {
                    (Some(successor), _) => successor,
                    (None, Action::Branch) => usize::from(selector == 0),
                    (None, _) => {
                        let cases = &self.code.switches[third];
                        let found = cases.binary_search_by_key(&selector, |&(case, _)| case);
                        found.map_or(0, |index| cases[index].1 as usize)
                    }
                };
                return self.follow(second + successor).map(Some);
            }
            Action::WideSwitch => {
                return self.follow(second + self.wide_successor(step)?).map(Some);
            }
            Action::Call
            | Action::CallPointer
            | Action::Return
            | Action::Vector
            | Action::VectorElementPointer
            | Action::VectorAggregate
            | Action::ScalableAlloca
            | Action::Other
            | Action::FastMath
            | Action::Opaque
            | Action::Space(_)
            | Action::GridIndex(_)
            | Action::Open
            | Action::Close => {
                return Ok(None);
            }
            Action::Doubt(unmodelled) => return Err(unmodelled.into()),
            Action::Unreachable => return Err(Undefined::Unreachable.into()),
        }
        Ok(Some(index + 1))
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, steps: u64) -> Result<(), Limit> {
        self.fuel = self.fuel.checked_sub(steps).ok_or(Limit::Steps)?;
        Ok(())
    }

    /// Notes a decision on the values in these slots, if the run is traced.
    #[inline(always)]
    fn trace(&mut self, site: Site, operands: [usize; 2], result: Option<usize>) {
        if self.memory.trace.is_some() {
            let operands = operands.map(|slot| self.frame[slot]);
            self.memory.trace_decision(site, operands, result.map(|slot| self.frame[slot]));
        }
    }

    #[inline(always)]
    fn follow(&mut self, edge: usize) -> Result<usize, Cause> {
        let edge = &self.code.edges[edge];
        self.spend(edge.cost.into())?;
        self.observer.enter(self.function, edge.block);
        if let Some(trace) = &mut self.memory.trace {
            trace.enter(self.function, edge.block);
        }
        for copy in &self.code.moves[edge.moves.start as usize..edge.moves.end as usize] {
            self.frame[copy.target as usize] = self.frame[copy.source as usize];
        }
        Ok(edge.first_step as usize)
    }

    /// Handles defined operands of up to 64 bits itself, unless they give poison.
    #[inline(always)]
    fn integer(&mut self, step: &Step, action: Action, site: Site) -> Result<(), Cause> {
        let operand = |index: usize| &self.frame[step.operands[index] as usize];
        let first = operand(0);
        let second = if let Action::Cast(_) = action { first } else { operand(1) };
        let third = if let Action::Funnel(_) = action { operand(2) } else { first };
        let defined = first.is_defined() & second.is_defined() & third.is_defined();
        let operands = [first.bits, second.bits, third.bits].map(|bits| u128::from(bits as u64));
        if defined & (step.width.max(step.result_width) <= 64)
            && let Some(mut bits) = compute::on_defined::<_, Word<u64>>(
                action,
                step.flags.get(),
                step.widths(),
                operands,
            )?
        {
            match action {
                Action::Binary(_) => self.observer.binary(site, bits != operands[0]),
                Action::Compare(_) => {
                    bits = self.observer.compare(site, operands[0]).map_or(bits, u128::from)
                }
                _ => {}
            }
            self.frame[step.result as usize] = Datum::defined(bits);
        } else {
            self.frame[step.result as usize] =
                compute::general(step, self.frame, self.memory, self.observer, site)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn float(&mut self, step: &Step, site: Site) {
        let (module, operands) =
            (self.memory.module, step.operands.map(|it| self.frame[it as usize]));
        let function = &module.functions[self.function];
        let members = FloatInstruction::of(&module.types, function, &function[step.instruction]);
        for (slot, member) in self.frame[step.result as usize..].iter_mut().zip(members) {
            *slot = member.run(step, operands, self.memory, self.observer, site);
        }
        if let Op::FloatCompare(_) = function[step.instruction].op {
            let [left, right, _] = step.operands.map(|slot| slot as usize);
            self.trace(site, [left, right], Some(step.result as usize));
        }
    }

    #[inline(never)]
    fn limbs(&mut self, step: &Step) {
        let bits = self.memory.module.functions[self.function].wide_bits(step.instruction);
        let constant = DatumOf::defined(bits.expect("limbs are constants"));
        self.frame[step.result as usize] =
            self.memory.wides.keep(constant, step.result_width.into());
    }

    #[inline(never)]
    fn wide_successor(&self, step: &Step) -> Result<usize, Cause> {
        let function = &self.memory.module.functions[self.function];
        let selector =
            self.memory.widened(self.frame[step.operands[0] as usize], step.width.into());
        let selector = selector.decisive(Undefined::Branch, Open::Branch)?;
        let mut cases = function[step.instruction].operands[1..].iter();
        Ok(cases
            .position(|&case| function.wide_bits(case) == Some(selector))
            .map_or(0, |it| it + 1))
    }

    #[inline(always)]
    fn select(&mut self, step: &Step) -> Datum {
        let operand = |index: usize| self.frame[step.operands[index] as usize];
        let condition = self.memory.as_bits(operand(0), 1);
        if condition.is_defined() {
            return operand(2 - (condition.bits as usize & 1));
        }
        self.memory.either(condition, [operand(1), operand(2)], step.result_width.into())
    }

    /// A store makes the padding between leaves undefined.
    pub(super) fn transfer_aggregate(&mut self, step: &Step, write: bool) -> Result<(), Cause> {
        let [address, alignment, shape] = step.operands;
        let shape = &self.code.shapes[shape as usize];
        if shape.size == 0 {
            return Ok(());
        }
        let start = self.memory.access(
            &self.frame[address as usize],
            shape.size,
            alignment.into(),
            write,
        )?;
        if write {
            self.memory.region_mut(start.area).forget(start.at..start.at + shape.size as usize);
        }
        for (slot, &(ty, offset)) in
            self.frame[step.result as usize..].iter_mut().zip(&shape.leaves)
        {
            let place = start.after(offset as usize);
            match write {
                true => self.memory.store_scalar(place, ty, slot),
                false => *slot = self.memory.load_scalar(place, ty),
            }
        }
        Ok(self.spend(shape.leaves.len() as u64)?)
    }
}

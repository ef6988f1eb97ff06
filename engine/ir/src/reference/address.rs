//! Computing with addresses, whether they are typed as pointers or as integers.
//!
//! A result is defined only if it is the same wherever the objects lie. All that is assumed of
//! them is their alignment, that live ones are disjoint, that none touches address 0, and that none
//! straddles a boundary at which signed or unsigned numbers wrap.

use super::datum::{Container, Datum, Link, ObjectId, State};
use super::memory::Memory;
use crate::semantics::{self, Concrete, Word};
use crate::wide::LIMB_BITS;
use crate::{BinaryOp, CastOp, Flags, Function, Node, Op, Predicate, Types, mask};

/// One index of a `getelementptr`.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub slot: u32,
    pub width: u32,
    pub stride: u64,
}

/// Appends the terms of a `getelementptr`. `slot` finds an operand by its position, and slot 0 holds 1.
pub fn push_terms(
    types: &Types,
    function: &Function,
    node: &Node,
    vscale: u32,
    slot: impl Fn(usize) -> u32,
    terms: &mut Vec<Term>,
) {
    let Op::ElementPointer(mut current) = node.op else { return };
    for (position, &index) in node.operands.iter().enumerate().skip(1) {
        let constant = function.uniform_bits(index);
        let (ty, term) = match if position == 1 { Some(current) } else { types.element(current) } {
            Some(element) => {
                let (width, stride) =
                    (function[index].ty.lane().bits(), types.size_at(element, vscale));
                (
                    element,
                    (constant != Some(0)).then(|| Term { slot: slot(position), width, stride }),
                )
            }
            None => {
                let field = constant.and_then(|field| types.member(current, field as u64));
                let (ty, offset) = field.expect("a struct's index is a constant in range");
                let stride = offset.saturating_mul(types.scale(current, vscale));
                (ty, (stride > 0).then_some(Term { slot: 0, width: 32, stride }))
            }
        };
        terms.extend(term);
        current = ty;
    }
}

/// The plain meaning, on offsets.
fn on_offsets(op: BinaryOp, flags: Flags, left: u128, right: u128, width: u32) -> (u64, bool) {
    let [left, right] = [left, right].map(|bits| Word::<u64>::exact(bits, width));
    let meaning = semantics::binary(op, flags, &left, &right);
    (meaning.value.bits() as u64, meaning.poison)
}

/// An index at the width of a pointer, and whether its truncation breaks a flag.
fn resized_index<B: Container>(bits: B, wrap: Flags, [from, to]: [u32; 2]) -> (B, bool) {
    let (op, flags) =
        if from > to { (CastOp::Trunc, wrap) } else { (CastOp::SExt, Flags::empty()) };
    let meaning = semantics::cast(op, flags, &B::Word::exact(bits, from), to);
    (meaning.value.bits(), meaning.poison)
}

impl Memory<'_> {
    /// Inside the object, or just past its end.
    #[inline(always)]
    pub fn in_bounds(&self, object: ObjectId, offset: u64) -> bool {
        offset <= self.objects[object as usize].size
    }

    /// `width` is that of the pointer.
    #[inline(always)]
    pub fn element_pointer(
        &self,
        (flags, width): (Flags, u32),
        base: &Datum,
        terms: &[Term],
        frame: &[Datum],
    ) -> Datum {
        // Most often every step goes forwards and stays inside an object, so that all flags hold.
        if let Some((object, start)) = base.as_address() {
            let end = terms.iter().try_fold(start, |offset, term| {
                let index = &frame[term.slot as usize];
                let sign = term.width.min(width) - 1;
                let forwards = index.is_defined() && index.bits >> sign == 0;
                (index.bits as u64)
                    .checked_mul(term.stride)?
                    .checked_add(offset)
                    .filter(|_| forwards)
            });
            if let Some(end) = end.filter(|&end| self.in_bounds(object, end)) {
                return Datum::address(object, end);
            }
        }
        self.general_element_pointer((flags, width), base, terms, frame)
    }

    fn general_element_pointer(
        &self,
        (flags, width): (Flags, u32),
        base: &Datum,
        terms: &[Term],
        frame: &[Datum],
    ) -> Datum {
        let indices = terms.iter().map(|term| frame[term.slot as usize]);
        let worst_index = indices.clone().map(|index| index.state).max().unwrap_or_default();
        if worst_index != State::Defined || matches!(base.state, State::Open | State::Undef) {
            let least = if flags.is_empty() { State::Open } else { State::Doubtful };
            return Datum::unknown(width, least.max(worst_index).max(base.state));
        }
        if indices.clone().all(|index| index.bits == 0) {
            let is_outside =
                base.as_address().is_some_and(|(object, at)| !self.in_bounds(object, at));
            let is_strict =
                flags.contains(Flags::INBOUNDS) && !self.module.release.zero_offset_is_in_bounds();
            return if is_outside && is_strict {
                Datum { state: State::Doubtful, ..*base }
            } else {
                *base
            };
        }
        let mut wrap = flags & Flags::NUW;
        wrap.set(Flags::NSW, flags.intersects(Flags::INBOUNDS | Flags::NUSW));
        let (mut result, mut total) = (*base, 0u64);
        for (term, index) in terms.iter().zip(indices) {
            let (index, is_lossy) = match term.width > LIMB_BITS {
                true => {
                    let index = self.widened(index, term.width).bits;
                    let (bits, is_lossy) = resized_index(index, wrap, [term.width, width]);
                    (bits.to(), is_lossy)
                }
                false => resized_index(index.bits, wrap, [term.width, width]),
            };
            let step = on_offsets(BinaryOp::Mul, wrap, index, term.stride.into(), width);
            let sum = on_offsets(BinaryOp::Add, wrap, total.into(), step.0.into(), width);
            let state = match is_lossy || step.1 || sum.1 {
                true => State::Poison,
                false => self.state_after_step(flags, &result, step.0, width),
            };
            total = sum.0;
            let bits = (result.bits + u128::from(step.0)) & mask(width);
            result = Datum { state: result.state.max(state), bits, ..result };
        }
        result
    }

    /// Whether adding `step` to a pointer keeps the promises of `flags`.
    fn state_after_step(&self, flags: Flags, pointer: &Datum, step: u64, width: u32) -> State {
        let (start, end) =
            (pointer.bits as u64, (pointer.bits as u64).wrapping_add(step) & mask(width) as u64);
        let (inbounds, backwards) = (flags.contains(Flags::INBOUNDS), step >> (width - 1) != 0);
        let Link::Object(object) = pointer.link else {
            let wraps = (flags.contains(Flags::NUW) && end < start)
                || (flags.contains(Flags::NUSW) && (end < start) != backwards);
            return match (wraps, inbounds) {
                (false, false) => State::Defined,
                // Some object might lie at a plain address, but not at null.
                (false, true) if start != 0 || step == 0 => State::Doubtful,
                _ => State::Poison,
            };
        };
        let inside = self.in_bounds(object, start) && self.in_bounds(object, end);
        match inside {
            true if flags.contains(Flags::NUW) && backwards => State::Poison,
            false if inbounds => State::Poison,
            false if !flags.is_empty() => State::Doubtful,
            _ => State::Defined,
        }
    }

    /// Arithmetic that gives an address again, or the distance between two.
    pub fn address_binary(
        &self,
        op: BinaryOp,
        flags: Flags,
        left: Datum,
        right: Datum,
        width: u32,
    ) -> Option<Datum> {
        if left.is_defined() && right.state == State::Address && op.is_commutative() {
            return self.address_binary(op, flags, right, left, width);
        }
        let (object, offset) = left.as_address()?;
        let (result, _) = on_offsets(op, Flags::empty(), left.bits, right.bits, width);
        let inside = |other| {
            self.is_whole(object, width)
                && self.in_bounds(object, offset)
                && self.in_bounds(object, other)
        };
        if let Some((other_object, other)) = right.as_address() {
            let holds =
                flags.is_empty() || (inside(other) && (flags == Flags::NSW || other <= offset));
            let is_distance = op == BinaryOp::Sub && self.root(other_object) == self.root(object);
            return (is_distance && holds).then(|| Datum::defined(result.into()));
        }
        let alignment = u128::from(self.objects[object as usize].alignment);
        let stays_address = match op {
            _ if !right.is_defined() => false,
            BinaryOp::Add | BinaryOp::Sub => {
                flags.is_empty() || (inside(result) && right.bits >> (width - 1) == 0)
            }
            BinaryOp::And => !right.bits & mask(width) < alignment,
            BinaryOp::Or | BinaryOp::Xor => {
                right.bits < alignment && (flags.is_empty() || left.bits & right.bits == 0)
            }
            _ => false,
        };
        stays_address.then(|| Datum::address(object, result))
    }

    /// A comparison that involves an address, if every layout decides it the same way.
    pub fn address_compare(
        &self,
        predicate: Predicate,
        flags: Flags,
        left: Datum,
        right: Datum,
        width: u32,
    ) -> Option<bool> {
        if left.is_defined() && right.state == State::Address {
            return self.address_compare(predicate.swapped(), flags, right, left, width);
        }
        let (object, offset) = left.as_address()?;
        let holds = |left, right| predicate.holds(left, right, width);
        let equality = matches!(predicate, Predicate::Eq | Predicate::Ne) && flags.is_empty();
        let is_whole = self.is_whole(object, width);
        let ordered = |offset| is_whole && !predicate.is_signed() && self.in_bounds(object, offset);
        match right.as_address() {
            Some((other, other_offset)) if self.root(other) == self.root(object) => (equality
                || (ordered(offset) && ordered(other_offset)))
            .then(|| holds(left.bits, right.bits)),
            Some((other, other_offset)) => {
                let occupies = |id: ObjectId, offset| {
                    self.is_alive(id) && offset < self.objects[id as usize].size
                };
                // Constants may share their bytes.
                let may_merge = self.is_read_only(object) && self.is_read_only(other);
                let apart = occupies(object, offset) && occupies(other, other_offset) && !may_merge;
                let [ours, theirs] = [object, other].map(|it| self.objects[it as usize].home);
                let is_whole = is_whole && ours == theirs || width == self.pointer_bits;
                (equality && is_whole && apart).then(|| holds(0, 1))
            }
            None => {
                let may_be_null = width < self.pointer_bits && self.may_be_at_null(object);
                let is_null = right.is_defined() && right.bits == 0 && !may_be_null;
                (is_null && flags.is_empty() && ordered(offset)).then(|| holds(1, 0))
            }
        }
    }
}

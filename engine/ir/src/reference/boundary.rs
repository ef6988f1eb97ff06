//! What crosses a call's boundary: the input's arguments, attributes, and the final result.

use super::datum::{Datum, DatumOf, State};
use super::memory::Memory;
use super::promises::require_well_defined;
use super::{Cause, Machine};
use crate::input::Argument;
use crate::outcome::{Alternatives, Scalar};
use crate::{Parameter, Type, mask, wide};

impl<'a> Machine<'a> {
    /// Appends the leaves of one of the input's arguments to those that are being passed.
    pub(super) fn flatten(&mut self, argument: &Argument, ty: Type) -> Option<()> {
        let Machine { memory, passed, vectors, .. } = self;
        let types = &memory.module.types;
        match (argument, ty) {
            (Argument::Members(lanes), Type::Vector(shape)) if !lanes.is_empty() => {
                let lanes = lanes.iter().map(|lane| memory.scalar_argument(lane, shape.lane()));
                passed.push(vectors.repeating(&lanes.collect::<Option<Vec<_>>>()?, shape));
            }
            (Argument::Members(members), Type::Aggregate(_))
                if members.len() as u64 == types.member_count(ty) =>
            {
                let mut members = members.iter().zip(types.members(ty));
                return members.try_for_each(|(member, (ty, _))| self.flatten(member, ty));
            }
            _ => passed.push(memory.scalar_argument(argument, ty)?),
        }
        Some(())
    }

    /// Changes the value that starts at leaf `first` of `passed`, as a list of its scalars and lanes.
    pub(super) fn update<R>(
        &mut self,
        first: usize,
        ty: Type,
        change: impl FnOnce(&mut Memory<'a>, &mut [Datum]) -> R,
    ) -> R {
        let Machine { memory, passed, vectors, .. } = self;
        let types = &memory.module.types;
        let leaves = &mut passed[first..][..types.leaf_count(ty) as usize];
        match ty.is_vector() || types.holds_vectors(ty) {
            true => vectors.update(leaves, &types.leaves(ty), |lanes| change(memory, lanes)),
            false => change(memory, leaves),
        }
    }

    /// Makes a misaligned pointer or lane poison, which comes before every promise that forbids
    /// poison. The value is leaf `first` of `passed`.
    #[inline]
    pub(super) fn align(&mut self, parameter: &Parameter, first: usize) -> Result<(), Cause> {
        let attributes = &parameter.attributes;
        match (attributes.alignment, attributes.byval.or(attributes.sret)) {
            (Some(bytes), None) => {
                self.update(first, parameter.ty, |memory, lanes| memory.align_each(lanes, bytes))
            }
            _ => Ok(()),
        }
    }

    /// What the caller may expect of the leaves that have been returned.
    pub(super) fn result(&mut self, ty: Type) -> (Vec<Scalar>, Vec<(usize, Alternatives)>) {
        let (mut scalars, mut alternatives) = Default::default();
        self.describe(0, ty, &mut scalars, &mut alternatives);
        (scalars, alternatives)
    }

    /// Appends what can be expected of the value that starts at leaf `first` of `passed`.
    pub(super) fn describe(
        &mut self,
        first: usize,
        ty: Type,
        scalars: &mut Vec<Scalar>,
        alternatives: &mut Vec<(usize, Alternatives)>,
    ) {
        let Machine { memory, passed, vectors, .. } = self;
        let (types, passed) = (&memory.module.types, &passed[first..]);
        let mut add = |value, ty: Type| {
            if ty.is_wide() {
                let limbs = memory.widened(value, ty.bits()).limbs(ty.bits());
                return scalars.extend(limbs.map(|(limb, width)| memory.expected(limb, width)));
            }
            let set = memory.floats.alternatives(value, types.bits(ty));
            alternatives.extend(set.map(|set| (scalars.len(), set)));
            scalars.push(memory.expected(value, types.bits(ty)));
        };
        if ty.is_scalar() {
            return add(passed[0], ty);
        }
        for (&value, (leaf, _)) in passed.iter().zip(types.leaves(ty)) {
            match leaf.as_vector() {
                Some(shape) => {
                    vectors.lanes(value, shape).into_iter().for_each(|it| add(it, shape.lane()))
                }
                None => add(value, leaf),
            }
        }
    }
}

impl Memory<'_> {
    pub fn scalar_argument(&mut self, argument: &Argument, ty: Type) -> Option<Datum> {
        let types = &self.module.types;
        match *argument {
            _ if !ty.is_scalar() || ty == Type::Ref => None,
            Argument::Scalar(bits) => Some(Datum::defined(bits & mask(types.bits(ty)))),
            Argument::Pointer(pointer) => {
                let fits = ty.is_pointer() || ty == types.layout().pointer_integer();
                self.buffer_address(pointer).filter(|_| fits)
            }
            Argument::Poison => Some(Datum::spoilt(State::Poison)),
            Argument::Members(_) => {
                let bits = argument.wide_bits().filter(|_| ty.is_wide())?;
                Some(self.wides.keep(DatumOf::defined(bits & wide::all_ones(ty.bits())), ty.bits()))
            }
        }
    }

    pub fn align_each(&self, pointers: &mut [Datum], bytes: u32) -> Result<(), Cause> {
        pointers.iter_mut().try_for_each(|it| self.aligned(*it, bytes).map(|aligned| *it = aligned))
    }

    /// Applies the other attributes of a parameter or result to the value that starts `slots`.
    pub fn pass(&mut self, parameter: &Parameter, slots: &mut [Datum]) -> Result<(), Cause> {
        let (attributes, types) = (&parameter.attributes, &self.module.types);
        if let Some(ty) = attributes.byval.or(attributes.sret) {
            let size = types.size(ty);
            let alignment = attributes.alignment.map_or(types.alignment(ty), u64::from);
            self.require_bytes(&slots[0], size, false)?;
            self.require_alignment(&slots[0], alignment)?;
            if attributes.byval.is_some() {
                let source = self.access(&slots[0], size, 1, false)?;
                slots[0] = self.allocate(size, alignment, true)?;
                self.place(&slots[0], parameter.ty)?;
                let target = self.access(&slots[0], size, 1, true)?;
                self.copy(source, target, size as usize);
            }
        }
        if attributes.noundef {
            require_well_defined(&slots[..types.leaf_count(parameter.ty) as usize])?;
        }
        Ok(())
    }

    /// What the caller may expect of one leaf of the result.
    pub fn expected(&self, value: Datum, width: u32) -> Scalar {
        let is_whole = value.as_address().is_some_and(|(object, _)| self.is_whole(object, width));
        match (value.state, self.outside_address(value)) {
            (_, Some(address)) if is_whole => Scalar::Address(address),
            (State::Poison, _) => Scalar::Poison,
            (State::Defined | State::Open | State::Undef, _) => {
                Scalar::Bits { bits: value.bits, defined: mask(width) & !value.unknown }
            }
            _ => Scalar::Bits { bits: 0, defined: 0 },
        }
    }
}

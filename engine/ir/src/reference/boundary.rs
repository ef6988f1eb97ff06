//! What crosses a call's boundary: the input's arguments, attributes, and the final result.

use super::datum::{Datum, State};
use super::memory::Memory;
use super::promises::require_well_defined;
use super::{Cause, Machine};
use crate::input::Argument;
use crate::outcome::{Alternatives, Scalar};
use crate::{FunctionId, Parameter, Type, mask};

impl Machine<'_> {
    /// Appends the leaves of one of the input's arguments to those that are being passed.
    pub(super) fn flatten(&mut self, argument: &Argument, ty: Type) -> Option<()> {
        let (types, is_number) = (&self.memory.module.types, ty.is_scalar() && ty != Type::Ref);
        let leaf = match *argument {
            _ if let Some(shape) = ty.as_vector() => self.vectors.argument(argument, shape)?,
            Argument::Scalar(bits) if is_number => Datum::defined(bits & mask(types.bits(ty))),
            Argument::Pointer(pointer)
                if ty == Type::Ptr || ty == types.layout().pointer_integer() =>
            {
                self.memory.buffer_address(pointer)?
            }
            Argument::Poison if is_number => Datum::spoilt(State::Poison),
            Argument::Members(ref members)
                if ty.is_aggregate() && members.len() as u64 == types.member_count(ty) =>
            {
                let mut members = members.iter().zip(types.members(ty));
                return members.try_for_each(|(member, (ty, _))| self.flatten(member, ty));
            }
            _ => return None,
        };
        self.passed.push(leaf);
        Some(())
    }

    /// What the caller may expect of the leaves that `entry` has returned.
    pub(super) fn result(
        &mut self,
        entry: FunctionId,
    ) -> (Vec<Scalar>, Vec<(usize, Alternatives)>) {
        let Machine { memory, passed, vectors, .. } = self;
        let (types, ty) =
            (&memory.module.types, memory.module.functions[entry].signature.result.ty);
        let (mut scalars, mut alternatives) = (Vec::new(), Vec::new());
        let mut add = |value, ty| {
            let set = memory.floats.alternatives(value, types.bits(ty));
            alternatives.extend(set.map(|set| (scalars.len(), set)));
            scalars.push(memory.expected(value, types.bits(ty)));
        };
        if ty.is_scalar() {
            add(passed[0], ty);
            return (scalars, alternatives);
        }
        for (&value, (leaf, _)) in passed.iter().zip(types.leaves(ty)) {
            match leaf.as_vector() {
                Some(shape) => {
                    vectors.lanes(value, shape).into_iter().for_each(|it| add(it, shape.lane()))
                }
                None => add(value, leaf),
            }
        }
        (scalars, alternatives)
    }
}

impl Memory<'_> {
    /// Makes a misaligned pointer poison, which comes before every promise that forbids poison.
    pub fn align(&self, parameter: &Parameter, slots: &mut [Datum]) -> Result<(), Cause> {
        let attributes = &parameter.attributes;
        if let (Some(alignment), None) =
            (attributes.alignment, attributes.byval.or(attributes.sret))
        {
            slots[0] = self.aligned(slots[0], alignment)?;
        }
        Ok(())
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
        match (value.state, self.outside_address(value)) {
            (_, Some(address)) if width == self.pointer_bits => Scalar::Address(address),
            (State::Poison, _) => Scalar::Poison,
            (State::Defined | State::Open | State::Undef, _) => {
                Scalar::Bits { bits: value.bits, defined: mask(width) & !value.unknown }
            }
            _ => Scalar::Bits { bits: 0, defined: 0 },
        }
    }
}

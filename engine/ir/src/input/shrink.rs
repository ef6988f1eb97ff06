//! Makes an input smaller: lower numbers, simpler floats, shorter buffers and more zeroes.
//!
//! Every pointer stays within its buffer, so a `run` line can state the result.

use super::{Argument, BufferId, Input, floats, scalar_types, scalars};
use crate::float::Format;
use crate::{DataLayout, Signature, Type, Types};

/// The bytes of a buffer that are lowered one by one.
const MOST_SINGLE_BYTES: usize = 256;

/// A measure of an input, which is simpler the lower it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// The number with this index among the scalars of the arguments. Poison counts as 1.
    Number(usize),
    /// The float with this index among them. It counts through the [simplest](floats::SIMPLE_COUNT),
    /// from 0, 1 and 2, and then the bits of its fraction.
    Float(usize, Format),
    /// The offset of the pointer with this index among them.
    Offset(usize),
    /// The work-items along an axis, after the first.
    Items(usize),
    /// The position of the work-group along an axis.
    Group(usize),
    Length(BufferId),
    /// How many bytes come before the zeroes that end a buffer.
    Filled(BufferId),
    Byte(BufferId, usize),
}

impl Input {
    /// Its quantities with their values, the coarsest first.
    pub fn quantities(&self, signature: &Signature, types: &Types) -> Vec<(Quantity, u128)> {
        let types = scalar_types(&self.arguments, &signature.parameters, types);
        let of_scalar = |(index, scalar): (usize, &mut Argument)| match *scalar {
            Argument::Scalar(bits) if let Some(&Type::Float(format)) = types.get(index) => {
                (Quantity::Float(index, format), floats::complexity(format, bits).into())
            }
            Argument::Scalar(bits) => (Quantity::Number(index), bits),
            Argument::Pointer(pointer) => (Quantity::Offset(index), pointer.offset.into()),
            _ => (Quantity::Number(index), 1),
        };
        let mut arguments = self.arguments.clone();
        let mut all =
            Vec::from_iter(scalars(&mut arguments).into_iter().enumerate().map(of_scalar));
        for axis in (0..3).filter(|_| self.group != Default::default()) {
            all.push((Quantity::Items(axis), (self.group.size[axis] - 1).into()));
            all.push((Quantity::Group(axis), self.group.position[axis].into()));
        }
        for (id, buffer) in &self.buffers {
            let filled =
                buffer.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            all.push((Quantity::Length(id), buffer.bytes.len() as u128));
            all.push((Quantity::Filled(id), filled as u128));
            let bytes = buffer.bytes.iter().take(MOST_SINGLE_BYTES).enumerate();
            all.extend(bytes.map(|(at, &byte)| (Quantity::Byte(id, at), byte.into())));
        }
        all
    }

    /// Lowers a quantity towards `value`. `None` if the input no longer has it.
    pub fn lower(&mut self, quantity: Quantity, value: u128, layout: &DataLayout) -> Option<()> {
        match quantity {
            Quantity::Number(index) | Quantity::Offset(index) => {
                match scalars(&mut self.arguments).into_iter().nth(index)? {
                    Argument::Pointer(pointer) => pointer.offset = pointer.offset.min(value as u64),
                    Argument::Scalar(bits) => *bits = value.min(*bits),
                    poison => *poison = Argument::Scalar(value),
                }
            }
            Quantity::Float(index, format) => {
                if let Argument::Scalar(bits) =
                    scalars(&mut self.arguments).into_iter().nth(index)?
                {
                    *bits = floats::simplified(format, *bits, value as u32);
                }
            }
            Quantity::Items(axis) => {
                self.group.size[axis] = self.group.size[axis].min(value as u32 + 1)
            }
            Quantity::Group(axis) => {
                self.group.position[axis] = self.group.position[axis].min(value as u32)
            }
            Quantity::Length(id) => {
                let offsets = self.pointers().filter(|it| it.buffer == id).map(|it| it.offset);
                let length = offsets.fold(value as u64, u64::max);
                let buffer = self.buffers.get_mut(id)?;
                buffer.bytes.truncate(length as usize);
                buffer.pointers.retain(|&(at, _)| at + layout.pointer_bytes() <= length);
            }
            Quantity::Filled(id) => {
                self.buffers.get_mut(id)?.bytes.get_mut(value as usize..)?.fill(0)
            }
            Quantity::Byte(id, at) => {
                let byte = self.buffers.get_mut(id)?.bytes.get_mut(at)?;
                *byte = (value as u8).min(*byte);
            }
        }
        Some(())
    }

    /// Lowers each quantity for as long as `accepts` agrees: to the smallest numbers, or else by
    /// bisection. It ends early if `accepts` gives `None`.
    pub fn shrink(
        &mut self,
        signature: &Signature,
        types: &Types,
        mut accepts: impl FnMut(&Input) -> Option<bool>,
    ) -> Option<()> {
        for (quantity, mut high) in self.quantities(signature, types) {
            let smallest =
                if let Quantity::Float(..) = quantity { floats::SIMPLE_COUNT } else { 3 };
            let mut low = 0;
            while low < high {
                let (value, mut lowered) =
                    (if low < smallest.into() { low } else { low.midpoint(high) }, self.clone());
                lowered.lower(quantity, value, types.layout());
                match lowered == *self || accepts(&lowered)? {
                    true => (*self, high) = (lowered, value),
                    false => low = value + 1,
                }
            }
        }
        self.drop_unused_buffers();
        Some(())
    }
}

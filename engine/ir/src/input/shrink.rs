//! Makes an input smaller: lower numbers, shorter buffers and more zeroes.
//!
//! Every pointer stays within its buffer, so a `run` line can state the result.

use super::{Argument, BufferId, Input, scalars};
use crate::DataLayout;

/// The bytes of a buffer that are lowered one by one.
const MOST_SINGLE_BYTES: usize = 256;

/// A measure of an input, which is simpler the lower it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// The number with this index among the scalars of the arguments. Poison counts as 1.
    Number(usize),
    /// The offset of the pointer with this index among them.
    Offset(usize),
    Length(BufferId),
    /// How many bytes come before the zeroes that end a buffer.
    Filled(BufferId),
    Byte(BufferId, usize),
}

impl Input {
    /// Its quantities with their values, the coarsest first.
    pub fn quantities(&self) -> Vec<(Quantity, u128)> {
        let of_scalar = |(index, scalar): (usize, &mut Argument)| match *scalar {
            Argument::Scalar(bits) => (Quantity::Number(index), bits),
            Argument::Pointer(pointer) => (Quantity::Offset(index), pointer.offset.into()),
            _ => (Quantity::Number(index), 1),
        };
        let mut arguments = self.arguments.clone();
        let mut all =
            Vec::from_iter(scalars(&mut arguments).into_iter().enumerate().map(of_scalar));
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
        layout: &DataLayout,
        mut accepts: impl FnMut(&Input) -> Option<bool>,
    ) -> Option<()> {
        for (quantity, mut high) in self.quantities() {
            let mut low = 0;
            while low < high {
                let (value, mut lowered) =
                    (if low < 3 { low } else { low.midpoint(high) }, self.clone());
                lowered.lower(quantity, value, layout);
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

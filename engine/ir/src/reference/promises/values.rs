//! Promises about one value: its range, its alignment, and what can be read through it.

use crate::annotation::Promise;
use crate::reference::datum::{Datum, State};
use crate::reference::memory::Memory;
use crate::reference::{Cause, Machine, Open, Undefined};
use crate::{Type, Wide, wide};

impl Machine<'_> {
    /// Applies promises to the value that starts at leaf `first` of `passed`. Those that make poison
    /// come before those that forbid it.
    pub(super) fn check_value<'p>(
        &mut self,
        promises: impl Iterator<Item = &'p Promise> + Clone,
        ty: Type,
        first: usize,
    ) -> Result<(), Cause> {
        for promise in promises.clone() {
            match *promise {
                Promise::Range { width, ref ranges } => self.update(first, ty, |memory, lanes| {
                    lanes.iter_mut().for_each(|it| *it = memory.within(*it, width, ranges))
                }),
                Promise::NonNull => self.update(first, ty, |memory, lanes| {
                    lanes.iter_mut().for_each(|it| *it = memory.non_null(*it))
                }),
                Promise::Aligned(bytes) => {
                    self.update(first, ty, |memory, lanes| memory.align_each(lanes, bytes))?
                }
                Promise::NotInClasses(classes) => {
                    let Machine { memory, passed, vectors, .. } = self;
                    for (leaf, (ty, _)) in
                        passed[first..].iter_mut().zip(memory.module.types.leaves(ty))
                    {
                        let Type::Float(format) = ty.lane() else { continue };
                        let check = |lane| memory.outside_classes(lane, format, classes);
                        *leaf = match ty.as_vector() {
                            Some(shape) => vectors.map(*leaf, shape, check),
                            None => check(*leaf),
                        };
                    }
                }
                _ => {}
            }
        }
        let Machine { memory, passed, .. } = self;
        let leaves = &passed[first..][..memory.module.types.leaf_count(ty) as usize];
        let is_writable = promises.clone().any(|promise| *promise == Promise::Writable);
        for promise in promises {
            match *promise {
                Promise::NoUndef => require_well_defined(leaves)?,
                Promise::Dereferenceable { or_null: true, .. }
                    if leaves[0] == Datum::defined(0) => {}
                Promise::Dereferenceable { bytes, .. } => {
                    memory.require_bytes(&leaves[0], bytes, is_writable)?
                }
                _ => {}
            }
        }
        Ok(())
    }
}

pub fn require_well_defined(leaves: &[Datum]) -> Result<(), Cause> {
    let mut doubtful = leaves.iter().filter(|leaf| leaf.state >= State::Undef);
    doubtful.try_for_each(|leaf| leaf.decisive(Undefined::Noundef, Open::Promise).map(drop))
}

impl Memory<'_> {
    /// The value, or poison if it lies in none of the ranges.
    fn within(&self, value: Datum, width: u32, ranges: &[(Wide, Wide)]) -> Datum {
        let bits = self.widened(value, width);
        let holds_all = |&(low, high): &(Wide, Wide)| {
            let from_low = |bits: Wide| bits.wrapping_sub(low) & wide::all_ones(width);
            let [least, greatest] = [bits.bits, bits.highest()].map(from_low);
            least <= greatest && greatest < from_low(high)
        };
        match bits.state {
            _ if bits.is_spoilt() || ranges.iter().any(holds_all) => value,
            State::Defined => Datum::spoilt(State::Poison),
            _ => Datum::spoilt(State::Doubtful),
        }
    }

    fn non_null(&self, pointer: Datum) -> Datum {
        match pointer.as_address() {
            Some((object, at)) if self.in_bounds(object, at) && !self.may_be_at_null(object) => {
                pointer
            }
            Some(_) => Datum { state: State::Doubtful, ..pointer },
            None if pointer.is_spoilt() || pointer.bits != 0 => pointer,
            None if pointer.is_defined() => Datum::spoilt(State::Poison),
            None => Datum::spoilt(State::Doubtful),
        }
    }

    /// The pointer, or poison unless it is a multiple of `bytes`.
    pub fn aligned(&self, pointer: Datum, bytes: u32) -> Result<Datum, Cause> {
        let (bits, low) = (self.as_bits(pointer, self.pointer_bits), u128::from(bytes - 1));
        if bits.highest() & low == 0 {
            return Ok(pointer);
        } else if let Err(cause @ Cause::Open(Open::Alignment { .. })) =
            self.require_alignment(&pointer, bytes.into())
        {
            return Err(cause);
        }
        let state = if bits.bits & low != 0 { State::Poison } else { State::Doubtful };
        Ok(Datum { state: state.max(bits.state), unknown: 0, ..pointer })
    }
}

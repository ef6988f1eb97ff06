//! Puts a wrong byte in a wrapper's buffer in terms of the result of the function that it wraps.

use std::ops::Range;

use phizz_ir::outcome::{Contents, Object, Outcome, Trial};
use phizz_ir::refinement::{Difference, Observable};
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{Module, Signature, Type, mask, text};
use phizz_programs::adapt::record_fields;
use phizz_programs::wrap::wrapped;

use crate::case::Case;

/// A result that a wrapper stores in the last buffer of its input.
pub struct StoredResult<'a> {
    module: &'a Module,
    ty: Type,
    vscale: u32,
}

impl<'a> StoredResult<'a> {
    pub fn of(case: &'a Case) -> Option<StoredResult<'a>> {
        let (module, bits) = (&case.module, case.headers.vector_length);
        let vscale = bits.unwrap_or(LEAST_VECTOR_BITS) / module.types.layout().granule_bits();
        Some(StoredResult { module, ty: wrapped(module, case.entry)?.signature.result.ty, vscale })
    }

    /// `None` if the byte at `offset` is no part of the result, or is of an address in it.
    pub fn describe(&self, expected: &Contents, actual: &[u8], offset: usize) -> Option<String> {
        let (module, types) = (self.module, &self.module.types);
        let (fields, index) = self.field_at(offset)?;
        let scalars = types.scalars_at(self.ty, self.vscale);
        let read = |bytes: &[u8], index: usize| {
            let bits = types.layout().byte_order().read(&bytes[fields[index].clone()]);
            bits & mask(types.bits(scalars[index]))
        };
        let is_address =
            expected.addresses.iter().any(|it| fields[index].contains(&(it.0 as usize)));
        let ty = Some(scalars[index]).filter(|ty| ty.is_number() && !is_address)?;
        let spelt = |bits| format!("{} ({bits:#x})", text::value(module, ty, &[bits]));
        let allowed = expected.alternatives.iter().find(|it| it.0 == fields[index].start as u64);
        let wanted = match (allowed, read(&expected.bytes, index), read(&expected.defined, index)) {
            (Some((_, allowed)), ..) => allowed.to_string(),
            (_, bits, defined) if defined == mask(ty.bits()) => spelt(bits),
            (_, bits, defined) => format!("{bits:#x} in the bits {defined:#x}"),
        };
        let mut words = format!("expected {wanted}, got {}", spelt(read(actual, index)));
        if let Some(part) = self.part(index) {
            words = format!("in {part} of the result, {words}");
            if !self.ty.is_aggregate() || !types.is_scalable(self.ty) {
                let all = Vec::from_iter((0..fields.len()).map(|index| read(actual, index)));
                words += &format!("\nthe code returns {}", text::value(module, self.ty, &all));
            }
        }
        Some(words)
    }

    /// The same for an optimiser's output, which had this outcome.
    pub fn describe_output(
        &self,
        difference: &Difference,
        trial: &Trial,
        outcome: &Outcome,
    ) -> Option<String> {
        let (Difference::Value { observable: Observable::Memory(place), .. }
        | Difference::Alternative { observable: Observable::Memory(place), .. }) = *difference
        else {
            return None;
        };
        let (last, offset) = (trial.input.buffers.keys().next_back()?, place.offset as usize);
        let [expected, actual] = [&trial.expected, outcome].map(|outcome| {
            let is_result = |it: &&Contents| [it.object; 2] == [place.object, Object::Buffer(last)];
            outcome.written.iter().find(is_result)
        });
        if difference.shows_in_code() {
            return self.describe(expected?, &actual?.bytes, offset);
        }
        let (_, index) = expected.and_then(|_| self.field_at(offset))?;
        let part = self.part(index).map(|part| part + " of ").unwrap_or_default();
        Some(format!("only in the output, {part}the result is poison or `undef`"))
    }

    /// The place of each scalar, and the index of the one that has this byte.
    fn field_at(&self, offset: usize) -> Option<(Vec<Range<usize>>, usize)> {
        let signature = Signature::new(&[], self.ty);
        let fields = record_fields(&signature, &self.module.types, self.vscale).pop()?;
        let ranges = fields.iter().map(|it| it.offset as usize..(it.offset + it.size) as usize);
        let index = ranges.clone().position(|range| range.contains(&offset))?;
        Some((ranges.collect(), index))
    }

    /// Such as "lane 2", unless the scalar with this index is the whole.
    fn part(&self, mut index: usize) -> Option<String> {
        let types = &self.module.types;
        for (member, (leaf, _)) in types.leaves(self.ty).into_iter().enumerate() {
            let count = types.scalars_at(leaf, self.vscale).len();
            if index >= count {
                index -= count;
                continue;
            }
            let (limbs, width) = (leaf.lane().limbs().len(), types.bits(leaf.lane()) as usize);
            let low = 128 * (index % limbs);
            let parts = [
                (limbs > 1).then(|| format!("bits {low} to {}", width.min(low + 128) - 1)),
                leaf.is_vector().then(|| format!("lane {}", index / limbs)),
                self.ty.is_aggregate().then(|| format!("member {member}")),
            ];
            return parts.into_iter().flatten().reduce(|inner, outer| inner + " of " + &outer);
        }
        None
    }
}

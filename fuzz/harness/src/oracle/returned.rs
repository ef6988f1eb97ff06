//! Puts a wrong byte in a wrapper's buffer in terms of the result of the function that it wraps.

use phizz_ir::outcome::Contents;
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{Module, Signature, Type, mask, text};
use phizz_programs::adapt::{Field, record_fields};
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

    /// `None` if the byte at `offset` is no part of the result, or of a pointer in it.
    pub fn describe(&self, expected: &Contents, actual: &[u8], offset: usize) -> Option<String> {
        let (module, types) = (self.module, &self.module.types);
        let fields = record_fields(&Signature::new(&[], self.ty), types, self.vscale).pop()?;
        let range = |field: &Field| field.offset as usize..(field.offset + field.size) as usize;
        let index = fields.iter().position(|field| range(field).contains(&offset))?;
        let scalars = types.scalars_at(self.ty, self.vscale);
        let read = |bytes: &[u8], index: usize| {
            let bits = types.layout().byte_order().read(&bytes[range(&fields[index])]);
            bits & mask(types.bits(scalars[index]))
        };
        let ty = Some(scalars[index]).filter(|ty| ty.is_number())?;
        let spelt = |bits| format!("{} ({bits:#x})", text::value(module, ty, &[bits]));
        let allowed = expected.alternatives.iter().find(|it| it.0 == fields[index].offset);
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

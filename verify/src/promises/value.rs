//! `noundef`, `nonnull`, `align`, `range` and `dereferenceable`, on symbolic values.

use phizz_ir::annotation::{Annotations, Promise, Slot};
use phizz_ir::semantics::BitVector;
use phizz_ir::{Attributes, Function, Sign, mask};

use crate::Term;
use crate::objects::Objects;
use crate::scalar::{Leaves, Scalar};

/// A value at the boundary of a function or an instruction.
#[derive(Clone, Copy)]
pub enum Place {
    Operand(usize),
    Result,
}

impl Place {
    pub fn attributes(self, function: &Function) -> &Attributes {
        match self {
            Place::Operand(index) => &function.signature.parameters[index].attributes,
            Place::Result => &function.signature.result.attributes,
        }
    }
}

/// What is promised of one value.
pub struct Promised<'a>(Vec<(Slot, &'a Promise)>);

pub(super) fn is_about_a_value(promise: &Promise) -> bool {
    use Promise::*;
    matches!(promise, NoUndef | NonNull | Aligned(_) | Range { .. } | Dereferenceable { .. })
}

impl<'a> Promised<'a> {
    /// `None` if nothing is.
    pub fn at(annotations: &'a Annotations, place: Place) -> Option<Promised<'a>> {
        let is_here = |slot| match place {
            Place::Operand(index) => slot == Slot::Parameter(index as u32),
            Place::Result => !matches!(slot, Slot::Parameter(_)),
        };
        let all = annotations.promises().filter(|it| is_here(it.0) && is_about_a_value(it.1));
        Some(Promised(all.collect())).filter(|promised| !promised.0.is_empty())
    }

    /// Whether it is undefined behaviour if the value then holds poison or `undef`.
    pub fn demands_definite(&self) -> bool {
        self.0.iter().any(|it| matches!(it.1, Promise::NoUndef | Promise::Dereferenceable { .. }))
    }

    /// The value with the poison that the promises add, and when they are otherwise undefined behaviour.
    pub fn apply(&self, objects: &Objects, mut value: Leaves) -> (Leaves, Term) {
        let mut undefined = Term::FALSE;
        for (leaf, &(slot, promise)) in
            (0..value.len()).flat_map(|leaf| self.0.iter().map(move |promise| (leaf, promise)))
        {
            let broken = is_broken(objects, promise, &value[leaf]);
            if matches!(promise, Promise::Dereferenceable { .. })
                || slot == Slot::Metadata && !objects.module.release.broken_metadata_is_poison()
            {
                undefined |= broken & !value[leaf].poison;
            } else {
                value[leaf] = value[leaf].or_poison(broken);
            }
        }
        (value, undefined)
    }
}

fn is_broken(objects: &Objects, promise: &Promise, leaf: &Scalar) -> Term {
    match *promise {
        Promise::NonNull => objects.address(leaf).is(0),
        Promise::Aligned(alignment) => objects.is_misaligned(leaf, alignment.into()),
        Promise::Range { width, ref ranges } => !Term::any(ranges.iter().map(|&(low, high)| {
            let [low, high] = [low, high].map(|bound| Term::constant(bound.to(), width));
            leaf.bits.sub(&low).less(&high.sub(&low), Sign::Unsigned)
        })),
        Promise::Dereferenceable { bytes: 0, .. } => Term::FALSE,
        Promise::Dereferenceable { bytes, or_null } => {
            let is_excused = objects.address(leaf).is(0) & or_null.into();
            let size = objects.offset(bytes.min(mask(objects.pointer_bits) as u64));
            !objects.allows(leaf, size, false) & !is_excused
        }
        _ => Term::FALSE,
    }
}

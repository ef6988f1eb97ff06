//! Flattens signatures that have aggregates, as the C conventions pass them.
//!
//! Each leaf of an argument is an argument of its own. A result's leaves come back in registers if
//! they all fit, and otherwise through an `sret` pointer, which becomes the first parameter.

use phizz_ir::{AggregateData, Attributes, Parameter, Signature, Type, Types};
use strum::VariantArray;

use crate::machine::Class;
use crate::select::class_of;
use crate::targets::Convention;

pub struct Flattened {
    pub signature: Signature,
    /// For each original parameter, the position of its first leaf. Parameters that belong to
    /// none are padding, which only uses up registers.
    pub starts: Vec<usize>,
    pub has_indirect_result: bool,
}

pub fn flatten(original: &Signature, types: &mut Types, convention: &Convention) -> Flattened {
    let leaves_of =
        |types: &Types, ty| types.leaves(ty).into_iter().map(|(leaf, _)| leaf).collect::<Vec<_>>();
    let mut signature = Signature { parameters: Vec::new(), ..*original };
    let mut has_indirect_result = false;
    if original.result.ty.is_aggregate() {
        let leaves = leaves_of(types, original.result.ty);
        let fits = |&class: &Class| {
            leaves.iter().filter(|&&leaf| class_of(leaf) == class).count()
                <= convention.of(class).results.len()
        };
        has_indirect_result = !Class::VARIANTS.iter().all(fits);
        signature.result =
            if has_indirect_result { Type::Void } else { types.structure(&leaves) }.into();
    }
    if has_indirect_result {
        signature.parameters.push(Parameter {
            ty: Type::Ptr,
            attributes: Attributes { sret: Some(original.result.ty), ..Attributes::default() },
        });
    }

    let mut starts = Vec::with_capacity(original.parameters.len());
    for &parameter in &original.parameters {
        if let Some(&AggregateData::Array { element, length }) = types.aggregate(parameter.ty)
            && convention.keeps_arrays_together
            && !element.is_aggregate()
        {
            let left = registers_left(&signature, class_of(element), convention);
            signature.parameters.extend(std::iter::repeat_n(
                Parameter::from(element),
                if length > left as u64 { left } else { 0 },
            ));
        }
        starts.push(signature.parameters.len());
        match parameter.ty.is_aggregate() {
            true => signature
                .parameters
                .extend(leaves_of(types, parameter.ty).into_iter().map(Parameter::from)),
            false => signature.parameters.push(parameter),
        }
    }
    Flattened { signature, starts, has_indirect_result }
}

fn registers_left(signature: &Signature, class: Class, convention: &Convention) -> usize {
    let takes_one = |Parameter { ty, attributes }: &&Parameter| {
        class_of(*ty) == class
            && attributes.byval.is_none()
            && attributes.sret.and(convention.result_pointer).is_none()
    };
    convention
        .of(class)
        .arguments
        .len()
        .saturating_sub(signature.parameters.iter().filter(takes_one).count())
}

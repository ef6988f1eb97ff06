//! Lays a global's initialiser out as bytes.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::datum::{Datum, DatumOf, ObjectId, State};
use super::region::Region;
use super::vector::{shares_bytes, store_packed};
use crate::{AggregateData, Constant, Module, Type, Types, Wide, mask};

/// Fills `types.size(ty)` bytes. Padding is undefined, except inside `zeroinitializer`.
pub fn lay_out(region: &mut Region, at: usize, module: &Module, ty: Type, constant: &Constant) {
    region.forget(at..at + module.types.size(ty) as usize);
    write(region, at, module, ty, constant);
}

fn write(region: &mut Region, at: usize, module: &Module, ty: Type, constant: &Constant) {
    write_over(region, at..at + module.types.size(ty) as usize, module, ty, constant);
}

/// `whole` has any padding that belongs to the value.
fn write_over(
    region: &mut Region,
    whole: Range<usize>,
    module: &Module,
    ty: Type,
    constant: &Constant,
) {
    let (types, at) = (&module.types, whole.start);
    match *constant {
        Constant::Scalar(bits) if !ty.is_wide() => {
            region.store(at, types.bits(ty), &Datum::defined(bits))
        }
        Constant::Scalar(_) | Constant::Wide(_) => {
            region.store_wide(at, ty.bits(), integer(constant, ty.bits()))
        }
        Constant::Zero => {
            region.fill(whole, Datum::defined(0));
            if has_odd_width(types, ty) {
                for (leaf, offset) in types.leaves(ty) {
                    let lanes = |count| Constant::Members(vec![Constant::Scalar(0); count]);
                    let zero = leaf.fixed_lanes().map_or(Constant::Scalar(0), lanes);
                    write(region, at + offset as usize, module, leaf, &zero);
                }
            }
        }
        Constant::Undef => {}
        Constant::Poison => region.fill(whole, Datum::spoilt(State::Poison)),
        Constant::Bytes(ref bytes) => region.write_plain(at, bytes),
        Constant::Members(ref lanes) if ty.is_vector() && shares_bytes(ty.lane()) => {
            let width = ty.lane().bits();
            store_packed(region, at, lanes.len(), width, |lane| integer(&lanes[lane], width));
        }
        Constant::Members(ref lanes) if ty.is_vector() => {
            let size = types.store_size(ty.lane()) as usize;
            for (at, lane) in (at..).step_by(size).zip(lanes) {
                write_over(region, at..at + size, module, ty.lane(), lane);
            }
        }
        Constant::Members(ref members) => {
            for ((ty, offset), member) in types.members(ty).zip(members) {
                write(region, at + offset as usize, module, ty, member);
            }
        }
        Constant::Address { global, offset }
            if [module.globals[global].address_space, ty.address_space()]
                .into_iter()
                .all(|space| types.layout().home(space) == Some(Default::default())) =>
        {
            let width = types.bits(ty);
            let offset = (offset as u128 & mask(width)) as u64;
            region.store(at, width, &Datum::address(global.index() as ObjectId, offset));
        }
        Constant::Address { .. } | Constant::Relative { .. } => {
            region.fill(whole, Datum::unknown(8, State::Open))
        }
    }
}

fn integer(constant: &Constant, width: u32) -> DatumOf<Wide> {
    match *constant {
        Constant::Scalar(bits) => DatumOf::defined(Wide::from(bits)),
        Constant::Wide(ref bits) => DatumOf::defined(**bits),
        Constant::Zero => DatumOf::defined(Wide::ZERO),
        Constant::Poison => DatumOf::spoilt(State::Poison),
        _ => DatumOf::unknown(width, State::Undef),
    }
}

fn has_odd_width(types: &Types, ty: Type) -> bool {
    match types.aggregate(ty) {
        Some(data) => data.member_types().iter().any(|&member| has_odd_width(types, member)),
        None => !types.fixed_bits(ty).is_multiple_of(8),
    }
}

/// The scalar constant that starts `offset` bytes into an initialiser.
pub fn member_at<'a>(
    types: &Types,
    mut ty: Type,
    mut constant: &'a Constant,
    mut offset: u64,
) -> Option<&'a Constant> {
    while let Constant::Members(members) = constant {
        let index = match *types.aggregate(ty)? {
            AggregateData::Array { element, .. } => offset.checked_div(types.size(element))?,
            AggregateData::Struct { .. } => {
                types.members(ty).skip(1).take_while(|&(_, start)| start <= offset).count() as u64
            }
        };
        let (member, start) = types.member(ty, index)?;
        (ty, constant, offset) = (member, members.get(index as usize)?, offset - start);
    }
    (offset == 0).then_some(constant)
}

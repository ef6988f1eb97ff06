//! Chooses other types for a function's values: another width or format, more or fewer lanes,
//! vectors for scalars, and the reverse. [`retype`] carries that out.

use phizz_ir::float::Format;
use phizz_ir::vector::Vector;
use phizz_ir::{Op, Type, Value};
use strum::VariantArray;

use super::draft::Draft;
use super::opcodes::other;
use super::retype::retype;

const USUAL_WIDTHS: [u16; 4] = [8, 16, 32, 64];
const ODD_WIDTHS: [u16; 12] = [1, 2, 3, 4, 7, 12, 24, 33, 48, 65, 96, 256];

/// The type of the instruction or of one of its variable operands.
fn pick_type(draft: &mut Draft, site: Value, suits: fn(Type) -> bool) -> Option<Type> {
    let operands = draft[site].operands.iter().filter(|&&it| !draft[it].op.is_constant());
    let types = operands.chain([&site]).map(|&it| draft[it].ty);
    draft.pick(&Vec::from_iter(types.filter(|&ty| ty.lane().is_number() && suits(ty))))
}

/// A vector like `ty` with so many lanes, if there is one.
fn with_count(ty: Type, count: u32, scalable: bool) -> Type {
    let shape = u16::try_from(count).ok().and_then(|count| Vector::new(ty.lane(), count, scalable));
    shape.filter(|it| it.is_supported()).map_or(ty, Type::Vector)
}

/// Another lane type for every value that has one. Vectors now and then keep their size.
pub fn change_width(draft: &mut Draft, site: Value) -> Option<()> {
    let ty = pick_type(draft, site, |ty| ty.lane() != Type::BOOL)?;
    let (from, choices) = (ty.lane(), &mut draft.choices);
    let to = match (from, choices.below(20)) {
        (Type::Float(format), ..12) => {
            Type::Float(other(&[Format::Single, Format::Double], format, choices)?)
        }
        (Type::Float(format), _) => Type::Float(other(Format::VARIANTS, format, choices)?),
        (Type::Int(bits), ..16) => Type::Int(other(&USUAL_WIDTHS, bits, choices)?),
        (_, 16) => Type::I128,
        (Type::Int(bits @ 2..1024), 17) => Type::Int(choices.pick(&[bits - 1, bits + 1])),
        _ => Type::Int(choices.pick(&ODD_WIDTHS)),
    };
    let scale = |number: u32, [over, under]: [Type; 2]| {
        let product = number * over.bits();
        product.is_multiple_of(under.bits()).then_some(product / under.bits())
    };
    // Extensions keep their ratios if all integers change alike.
    let scales_all = from.is_int() && choices.percent(25);
    let lane = move |lane: Type| match lane {
        _ if lane == from => to,
        Type::Int(bits @ 8..) if scales_all => {
            let bits = scale(bits.into(), [to, from]).filter(|it| (8..=128).contains(it));
            bits.map_or(lane, |bits| Type::Int(bits as u16))
        }
        _ => lane,
    };
    let keeps_size = choices.percent(if ty.is_scalable() { 85 } else { 40 });
    let shape = ty.as_vector().filter(|_| keeps_size);
    let counts = shape.and_then(|it| Some((it.count, scale(it.count.into(), [from, to])?)));
    let map = move |ty: Type| match (ty.as_vector(), counts) {
        (Some(shape), Some((old, new))) if shape.count == old => {
            with_count(ty.with_lane(lane(ty.lane())), new, shape.scalable)
        }
        _ => ty.with_lane(lane(ty.lane())),
    };
    retype(draft, site, ty, &map)
}

/// Every vector's number of lanes changes in the same ratio, so that bitcasts stay valid.
pub fn change_count(draft: &mut Draft, site: Value) -> Option<()> {
    let ty = pick_type(draft, site, Type::is_vector)?;
    let old = u32::from(ty.as_vector()?.count);
    let odd = draft.choices.pick(&[1, 3, old - 1, old + 1, old * 3 / 2]);
    let new = draft.choices.pick(&[
        old * 2,
        old * 2,
        old * 2,
        old / 2,
        old / 2,
        old / 2,
        old * 4,
        old / 4,
        odd,
    ]);
    let map =
        move |ty: Type| match ty.as_vector().map(|it| (u32::from(it.count) * new, it.scalable)) {
            Some((product, scalable)) if product.is_multiple_of(old) => {
                with_count(ty, product / old, scalable)
            }
            _ => ty,
        };
    retype(draft, site, ty, &map)
}

pub fn to_vectors(draft: &mut Draft, site: Value) -> Option<()> {
    let ty = pick_type(draft, site, |ty| !ty.is_vector() && ty != Type::BOOL)?;
    let is_arithmetic =
        !matches!(draft[site].op, Op::Vector(_) | Op::ElementPointer(_) | Op::Opaque);
    let granule = draft.module.types.layout().granule_bits();
    let scalable = with_count(ty, granule / ty.bits(), true);
    let is_scalable = draft.limits.takes_type(scalable)
        && (!draft.limits.settings.fixed_vectors || draft.choices.percent(50));
    let bits =
        if is_scalable { granule } else { draft.choices.pick(&[64, 128, 128, 128, 256, 512]) };
    let count = (bits / ty.bits().next_power_of_two().max(8)).max(2);
    let count =
        if !is_scalable && draft.choices.percent(10) { draft.choices.between(1, 4) } else { count };
    let map = move |ty: Type| if ty.is_number() { with_count(ty, count, is_scalable) } else { ty };
    is_arithmetic.then(|| retype(draft, site, ty, &map))?
}

pub fn to_scalars(draft: &mut Draft, site: Value) -> Option<()> {
    let ty = pick_type(draft, site, Type::is_vector)?;
    let is_by_lanes = !matches!(draft[site].op, Op::Vector(_) | Op::Opaque);
    is_by_lanes.then(|| retype(draft, site, ty, &Type::lane))?
}

/// From fixed vectors to scalable ones, or the reverse.
pub fn change_scalability(draft: &mut Draft, site: Value) -> Option<()> {
    let ty = pick_type(draft, site, Type::is_vector)?;
    let scalable = !ty.is_scalable();
    let map =
        move |ty: Type| ty.as_vector().map_or(ty, |it| with_count(ty, it.count.into(), scalable));
    retype(draft, site, ty, &map)
}

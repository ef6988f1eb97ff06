//! Changes a constant: to a neighbour, or to a number that is related to it, to the function's other
//! constants, or to a width. Those are where a transformation's conditions stop holding.

use phizz_ir::float::Format;
use phizz_ir::input::{floats, numbers};
use phizz_ir::vector::VectorOp;
use phizz_ir::wide::all_ones;
use phizz_ir::{Function, Node, Op, Type, Value, Wide};

use super::convert::{lanes_of, of_lanes};
use super::draft::{Draft, Use};
use crate::generate::Features;

pub fn change(draft: &mut Draft, site: Value) -> Option<()> {
    let [old, new] = replace(draft, site)?;
    // A pattern often needs one constant in two places.
    if draft.choices.percent(30) {
        draft.uses(old).into_iter().for_each(|other| _ = set(draft, other, new));
    }
    Some(())
}

/// Leaves the constant's other users as they are.
pub fn change_one(draft: &mut Draft, site: Value) -> Option<()> {
    replace(draft, site).map(drop)
}

/// Gives the old constant and the new.
fn replace(draft: &mut Draft, site: Value) -> Option<[Value; 2]> {
    let takes_poison = draft.choices.percent(5);
    let chosen = draft.pick_use(site, |node| {
        is_number(node) && (takes_poison || !matches!(node.op, Op::Poison | Op::Undef))
    })?;
    (draft[site].op != Op::Vector(VectorOp::Shuffle) || chosen.index < 2).then_some(())?;
    let old = draft.operand(chosen);
    let new = near(draft, old);
    set(draft, chosen, new).map(|()| [old, new])
}

pub fn is_number(node: &Node) -> bool {
    node.op.is_constant() && node.ty.lane().is_number()
}

/// Refuses a constant that makes the result poison or undefined whatever the input is.
pub fn set(draft: &mut Draft, chosen: Use, constant: Value) -> Option<()> {
    let node = &draft[chosen.user];
    let lanes = || draft[node.operands[0]].ty.as_vector().map_or(0, |it| it.count.into());
    let allowed = match (node.op, chosen.index) {
        (Op::Binary(op), 1) if op.is_shift() => 0..node.ty.lane().bits().into(),
        (Op::Binary(op), 1) if op.is_division() => 1..u128::MAX,
        (Op::Vector(VectorOp::ExtractElement), 1) | (Op::Vector(VectorOp::InsertElement), 2) => {
            0..lanes()
        }
        _ => 0..u128::MAX,
    };
    let is_allowed = |bits: u128| allowed.contains(&bits.min(u128::MAX - 1));
    draft
        .uniform_bits(constant)
        .is_none_or(is_allowed)
        .then(|| draft.set_operand(chosen, constant))?
}

/// A constant to take the place of another.
pub fn near(draft: &mut Draft, constant: Value) -> Value {
    let (ty, mut lanes) = (draft[constant].ty, lanes_of(draft, constant));
    let index = draft.choices.index(lanes.len());
    let (old, is_splat) = (lanes[index], lanes.iter().all(|&lane| lane == lanes[0]));
    let new = near_scalar(draft, old);
    match (is_splat, draft.choices.below(20)) {
        _ if lanes.len() == 1 => lanes.fill(new),
        (_, 0) if draft.limits.has(Features::POISON) => {
            lanes[index] = draft.constant(Op::Poison, ty.lane())
        }
        (true, 1) => lanes.iter_mut().skip(index % 2).step_by(2).for_each(|lane| *lane = new),
        (true, 5..) => lanes.fill(new),
        (false, 1..3) => lanes.fill(old),
        (false, 3) => lanes.rotate_left(1),
        (false, 4..8) => lanes.iter_mut().filter(|lane| **lane == old).for_each(|lane| *lane = new),
        (false, 8..11) if ty.lane().is_int() => {
            let step = draft.choices.pick(&[Wide::ONE, Wide::MAX]);
            for lane in &mut lanes {
                if let Some(bits) = draft.wide_bits(*lane) {
                    *lane = draft.wide_integer(ty.lane(), bits.wrapping_add(step));
                }
            }
        }
        _ => lanes[index] = new,
    }
    of_lanes(draft, ty, &lanes)
}

/// A splat for a new operation, which has no constant to start from.
pub fn fresh(draft: &mut Draft, ty: Type) -> Value {
    let unknown = draft.constant(Op::Poison, ty.lane());
    let lane = near_scalar(draft, unknown);
    of_lanes(draft, ty, &[lane])
}

fn near_scalar(draft: &mut Draft, old: Value) -> Value {
    let ty = draft[old].ty;
    let bits = match ty {
        Type::Float(format) => Wide::from(near_float(draft, format, draft.constant_bits(old))),
        _ => near_integer(draft, ty.bits(), draft.wide_bits(old)),
    };
    draft.wide_integer(ty, bits)
}

fn near_float(draft: &mut Draft, format: Format, old: Option<u128>) -> u128 {
    let known = draft.nodes_in_use().filter_map(|node| match node.op {
        Op::Constant(bits) | Op::Splat(bits) => Some((node.ty.lane().as_float()?, bits)),
        _ => None,
    });
    let (known, choices) = (Vec::from_iter(known), &mut draft.choices);
    match (old, choices.below(10)) {
        (Some(bits), ..5) => floats::relative(choices, format, format.made_valid(bits)),
        (_, ..7) => format.nearest(choices.pick(&[0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5])),
        (_, 7) => choices.pick(&floats::specials(format)),
        _ => floats::draw(choices, format, &known),
    }
}

/// Its bits above the width are to be dropped.
fn near_integer(draft: &mut Draft, width: u32, old: Option<Wide>) -> Wide {
    let first = if old.is_some() { 0 } else { 67 };
    let (old, step) = (old.unwrap_or_default(), draft.choices.pick(&[Wide::ONE, Wide::MAX]));
    let related = match draft.choices.between(first, 99) {
        ..52 => return old.wrapping_add(step),
        52..55 => return old.wrapping_add(step << 1),
        55..67 => {
            let (bit, sign) = (Wide::ONE << draft.choices.below(width), Wide::ONE << (width - 1));
            let (double, half) = (old << 1, old >> 1);
            let relatives = [
                old.wrapping_neg(),
                !old,
                double,
                double,
                half,
                half,
                double | Wide::ONE,
                old ^ bit,
                old ^ sign,
            ];
            return draft.choices.pick(&relatives);
        }
        67..80 if let Some(other) = other_integer(draft, old) => {
            related_to(draft, other, old, width)
        }
        67..92 => {
            let widths = Vec::from_iter(integer_widths(draft).filter(|&it| 1 < it && it < width));
            let other = draft.pick(&widths).filter(|_| draft.choices.percent(40));
            draft.choices.pick(&landmarks(other.unwrap_or(width)))
        }
        92..97 => return draft.choices.pick(&[Wide::ZERO, Wide::ONE, Wide::MAX]),
        _ if width > 128 => return numbers::wide(&mut draft.choices, width),
        _ => return Wide::from(numbers::notable(&mut draft.choices, width)),
    };
    if draft.choices.percent(20) { related.wrapping_add(step) } else { related }
}

fn integer_widths(function: &Function) -> impl Iterator<Item = u32> {
    function.nodes_in_use().map(|node| node.ty.lane()).filter(|ty| ty.is_int()).map(Type::bits)
}

/// Another integer among the function's constants, sign-extended.
fn other_integer(draft: &mut Draft, old: Wide) -> Option<Wide> {
    let operands = draft.nodes().flat_map(|node| &node.operands).copied();
    let is_other = |&it: &Value| {
        is_number(&draft[it])
            && draft[it].ty.lane().is_int()
            && draft.uniform_bits(it).map(Wide::from) != Some(old)
    };
    let constant = draft.pick(&Vec::from_iter(operands.filter(is_other)))?;
    let lanes = lanes_of(draft, constant);
    let lane = draft.pick(&lanes)?;
    Some(sign_extended(draft.wide_bits(lane)?, draft[lane].ty.bits()))
}

/// As masks, shift amounts and bounds are related in the patterns that compilers know.
fn related_to(draft: &mut Draft, other: Wide, old: Wide, width: u32) -> Wide {
    let (ones, amount) = (all_ones(width), u32::try_from(other).ok().filter(|&it| it < width));
    let own = other & ones;
    match (amount, draft.choices.below(10)) {
        (_, ..3) => other,
        (Some(amount), ..8) => {
            let (bit, rest) = (Wide::ONE << amount, Wide::from(width - amount));
            draft.choices.pick(&[
                rest,
                rest,
                bit,
                !(ones << amount),
                ones << amount,
                ones >> amount,
                bit >> 1,
            ])
        }
        (None, ..6) => {
            let counts = [
                own.trailing_zeros(),
                own.count_ones(),
                own.bit_len(),
                width as usize - own.bit_len(),
            ];
            Wide::from(draft.choices.pick(&counts))
        }
        _ => draft.choices.pick(&[
            other.wrapping_neg(),
            !other,
            old.wrapping_add(other),
            old.wrapping_sub(other),
        ]),
    }
}

pub fn sign_extended(bits: Wide, width: u32) -> Wide {
    if bits.bit(width as usize - 1) { bits | !all_ones(width) } else { bits }
}

/// The numbers that mean something for integers of a width. Each has its place at every width.
pub fn landmarks(width: u32) -> [Wide; 12] {
    let (sign, half) = (Wide::ONE << (width - 1), Wide::ONE << (width / 2));
    let [last, whole, middle] = [width - 1, width, width / 2].map(Wide::from);
    let (greatest, low_half) = (sign - Wide::ONE, half - Wide::ONE);
    [
        last,
        whole,
        middle,
        sign,
        greatest,
        !greatest,
        all_ones(width),
        sign << 1,
        half,
        low_half,
        !low_half,
        low_half >> 1,
    ]
}

//! Changes the mask of a shuffle: mostly by one lane, so that it just misses a pattern.

use phizz_ir::vector::VectorOp;
use phizz_ir::{Function, Op, Value};

use super::draft::{Draft, Use};
use crate::generate::Features;

pub fn change_mask(draft: &mut Draft, site: Value) -> Option<()> {
    (draft[site].op == Op::Vector(VectorOp::Shuffle)).then_some(())?;
    let (mut picks, second) = (picks_of(draft, site), &draft[draft[site].operands[1]]);
    let length = second.ty.fixed_lanes()?;
    let bound = if matches!(second.op, Op::Poison | Op::Undef) { length } else { 2 * length };
    let (choices, count) = (&mut draft.choices, picks.len());
    let (lane, other, step) =
        (choices.index(count), choices.index(count), choices.pick(&[1, bound - 1]));
    let shift = |picks: &mut [Option<usize>], distance: usize| {
        picks.iter_mut().flatten().for_each(|pick| *pick = (*pick + distance) % bound)
    };
    match choices.below(16) {
        ..4 => shift(&mut picks[lane..=lane], step),
        4..6 => picks[lane] = Some(choices.index(bound)),
        6 => shift(&mut picks[lane..=lane], length),
        7..9 if draft.limits.has(Features::POISON) => picks[lane] = None,
        7..10 => picks.swap(lane, other),
        10 => picks[lane] = picks[other],
        11 => shift(&mut picks, step),
        12 => shift(&mut picks[count / 2..], choices.pick(&[length / 2, length])),
        13 => picks.rotate_left(choices.pick(&[1, count / 2])),
        14 => picks.chunks_mut(choices.pick(&[2, 4, count])).for_each(<[_]>::reverse),
        _ => {
            let (start, stride) = (choices.index(2), choices.index(5));
            picks = (0..count).map(|lane| Some((start + lane * stride) % bound)).collect();
        }
    }
    let mask = draft.shuffle_mask(&picks);
    draft.set_operand(Use { user: site, index: 2 }, mask)
}

/// The lane that each of a shuffle's own comes from.
pub fn picks_of(function: &Function, shuffle: Value) -> Vec<Option<usize>> {
    let node = &function[shuffle];
    let pick = |lane| match function.constant_lane(node.operands[2], lane) {
        Some(Op::Constant(pick)) => Some(pick as usize),
        _ => None,
    };
    (0..node.ty.fixed_lanes().unwrap_or(0)).map(pick).collect()
}

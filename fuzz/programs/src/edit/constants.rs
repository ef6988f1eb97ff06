//! Plainer constants to try in the place of one.

use phizz_ir::wide::all_ones;
use phizz_ir::{Function, Op, Value, Wide};

/// The distinct lanes of a vector that are each tried in all its lanes.
const MOST_SPLATS: usize = 4;

/// The bits for each lane. Each is plainer than the last, so the search ends.
pub fn plainer(function: &Function, constant: Value) -> Vec<Wide> {
    let node = &function[constant];
    let bits = match node.op {
        Op::Splat(bits) => Some(Wide::from(bits)),
        Op::Lanes if node.operands.iter().all(|&lane| lane == node.operands[0]) => {
            function.wide_bits(node.operands[0])
        }
        Op::Lanes => {
            let mut lanes =
                Vec::from_iter(node.operands.iter().flat_map(|&it| function.wide_bits(it)));
            lanes.sort();
            lanes.dedup();
            lanes.truncate(MOST_SPLATS);
            return lanes;
        }
        _ => function.wide_bits(constant),
    };
    let Some(bits) = bits.filter(|_| node.ty.lane().is_number()) else { return Vec::new() };
    let (width, length) = (node.ty.lane().bits(), bits.bit_len());
    let middle = all_ones(bits.trailing_zeros().min(length).midpoint(length) as u32);
    let highest = Wide::ONE << length.saturating_sub(1);
    let mut candidates = vec![Wide::ZERO, highest, bits & !middle];
    candidates.extend(match node.ty.lane().as_float() {
        Some(format) => vec![Wide::from(format.nearest(1.0))],
        None => vec![Wide::ONE, all_ones(width), all_ones(length as u32), bits & middle],
    });
    // The edges between runs of ones and zeros, and then the digits of its magnitude.
    let intricacy = |bits: &Wide| {
        let edges = (*bits ^ (*bits >> 1usize)) & all_ones(width - 1);
        (edges.count_ones(), edges.bit_len(), bits.bit(0))
    };
    let is_valid = |bits: &Wide| node.ty.lane().as_float().is_none_or(|it| it.is_valid(bits.to()));
    let is_one = node.ty.lane().as_float().is_some_and(|it| Wide::from(it.nearest(1.0)) == bits);
    candidates.retain(|it| intricacy(it) < intricacy(&bits) && is_valid(it) && !is_one);
    candidates.sort_by_key(intricacy);
    candidates.dedup();
    candidates
}

//! A few plausible run-time values for each integer, or for the lanes of a vector, worked out while generating.
//!
//! They ignore control flow and memory, so nothing rests on them for safety. They tell which values
//! have collapsed to a constant, and which are small.

use phizz_ir::semantics::{self, Concrete, Word};
use phizz_ir::{CastOp, Flags, Op};

pub type Samples = [u128; 4];

/// The samples of an operation's result, if they follow from its operands'.
pub fn evaluate(op: Op, operands: [Samples; 3], from: u32, to: u32) -> Option<Samples> {
    match from.max(to) {
        ..=64 => evaluate_as::<Word<u64>>(op, operands, from, to),
        _ => evaluate_as::<Word<u128>>(op, operands, from, to),
    }
}

fn evaluate_as<W: Concrete>(op: Op, operands: [Samples; 3], from: u32, to: u32) -> Option<Samples> {
    let mut results = [0; 4];
    for (lane, result) in results.iter_mut().enumerate() {
        let [first, second, third] = &operands.map(|samples| W::exact(samples[lane], from));
        let flags = Flags::empty();
        *result = match op {
            Op::Unary(op) => semantics::unary(op, flags, first).value.bits(),
            Op::Binary(op) => semantics::binary(op, flags, first, second).value.bits(),
            Op::Compare(predicate) => {
                semantics::compare(predicate, flags, first, second).value.bits()
            }
            Op::Cast(CastOp::Bitcast) if from != to => return None,
            Op::Cast(op) => semantics::cast(op, flags, first, to).value.bits(),
            Op::ThreeWay(sign) => semantics::three_way(sign, first, second, to).bits(),
            Op::Funnel(direction) => semantics::funnel(direction, first, second, third).bits(),
            Op::Select => operands[if first.bits() != 0 { 1 } else { 2 }][lane],
            Op::Freeze => first.bits(),
            _ => return None,
        };
    }
    Some(results)
}

/// The number of distinct samples.
pub fn variety(samples: &Samples) -> usize {
    (0..samples.len()).filter(|&index| !samples[..index].contains(&samples[index])).count()
}

//! A few plausible run-time values for each number, or for the lanes of a vector, worked out while generating.
//!
//! They ignore control flow and memory, so nothing rests on them for safety. They tell which values
//! have collapsed to a constant, and which are small.

use phizz_ir::float::{Answer, Calculation, FloatForm};
use phizz_ir::semantics::{self, Concrete, Word};
use phizz_ir::{CastOp, Flags, Op, Type};

pub type Samples = [u128; 4];

/// The samples of an operation's result, if they follow from its operands'.
/// The types are those of the first operand's lanes, and of the result's.
pub fn evaluate(op: Op, operands: [Samples; 3], from: Type, to: Type) -> Option<Samples> {
    let (from_bits, to_bits) = (from.bits(), to.bits());
    match (op, from_bits.max(to_bits)) {
        (_, 129..) => None,
        (Op::Float(_) | Op::FloatCompare(_), _) => evaluate_floats(op, operands, from, to),
        (_, ..=64) => evaluate_as::<Word<u64>>(op, operands, from_bits, to_bits),
        _ => evaluate_as::<Word<u128>>(op, operands, from_bits, to_bits),
    }
}

fn evaluate_floats(op: Op, operands: [Samples; 3], from: Type, to: Type) -> Option<Samples> {
    let mut results = [0; 4];
    for (lane, result) in results.iter_mut().enumerate() {
        let operands = operands.map(|samples| samples[lane]);
        *result = match op {
            Op::FloatCompare(predicate) => {
                predicate.holds(from.as_float()?.compare(operands[0], operands[1])).into()
            }
            Op::Float(op) if matches!(op.form(), FloatForm::Alike(_)) || op.form().converts() => {
                match Calculation::new(op, from, to).answer(operands) {
                    Answer::Exactly(bits) | Answer::Either(bits, _) => bits,
                    Answer::Any | Answer::Poison => return None,
                }
            }
            _ => return None,
        };
    }
    Some(results)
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

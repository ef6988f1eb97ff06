//! Runs vector ALU instructions, one family at a time and a whole register at a time.
//!
//! Results are computed for every lane and written to the active ones. A mask that an instruction
//! writes is zero in the inactive lanes.

use super::float::Values;
use super::instruction::{Encoding, Source, VectorInstruction};
use super::operand::{Operand, Part, Registers, Type};
use super::registers::{Lanes, State, spread};
use super::vector::Family;

const SIGN: u32 = 1 << 31;

/// Room for the words of an instruction's operands and results, low words first.
pub struct Workspace {
    operands: [[Lanes; 2]; 3],
    results: [Lanes; 2],
    floats: [Values; 4],
}

impl Workspace {
    pub fn new() -> Box<Workspace> {
        Box::new(Workspace {
            operands: [[[0; 64]; 2]; 3],
            results: [[0; 64]; 2],
            floats: [[0.0; 64]; 4],
        })
    }
}

/// The low and the high word of an operand in each lane. Only its type's words mean anything.
pub type Words<'a> = [&'a [u32]; 2];

pub fn wide([low, high]: Words) -> impl Iterator<Item = u64> {
    low.iter().zip(high).map(|(&low, &high)| u64::from(high) << 32 | u64::from(low))
}

/// The mask of the lanes for which something holds.
#[inline(always)]
pub fn gather(truths: impl Iterator<Item = bool>) -> u64 {
    let mut bytes = [0; 64];
    bytes.iter_mut().zip(truths).for_each(|(byte, truth)| *byte = truth.into());
    // The product collects the lowest bit of each byte in the highest byte.
    let eight = |bytes| (u64::from_le_bytes(bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(std::array::from_fn(|index| eight(bytes.as_chunks().0[index])))
}

#[inline(always)]
pub fn related<T: PartialOrd>(pairs: impl Iterator<Item = (T, T)>, relations: u8) -> u64 {
    let [less, equal, greater, unordered] = [1, 2, 4, 8].map(|bit| relations & bit != 0);
    gather(pairs.map(|(a, b)| {
        let is_unordered = a.partial_cmp(&b).is_none();
        (less & (a < b)) | (equal & (a == b)) | (greater & (a > b)) | (unordered & is_unordered)
    }))
}

fn compare(ty: Type, [a, b]: [Words; 2], relations: u8, is_signed: bool) -> u64 {
    let words = a[0].iter().zip(b[0]);
    match ty {
        Type::U64 | Type::I64 => {
            let bias = u64::from(is_signed) << 63;
            related(wide(a).zip(wide(b)).map(|(a, b)| (a ^ bias, b ^ bias)), relations)
        }
        _ => {
            let bias = if is_signed { SIGN } else { 0 };
            related(words.map(|(a, b)| (a ^ bias, b ^ bias)), relations)
        }
    }
}

/// Subtracts by adding the complement, and gives the carries or the borrows.
fn add_with_carry(results: &mut Lanes, [a, b, carries]: [&[u32]; 3], subtracts: bool) -> u64 {
    let flip = if subtracts { u32::MAX } else { 0 };
    let lanes = results.iter_mut().zip(a).zip(b).zip(carries);
    gather(lanes.map(|(((result, &a), &b), &carry)| {
        let b = b ^ flip;
        *result = a.wrapping_add(b).wrapping_sub(carry ^ flip);
        ((a & b | (a | b) & !*result) ^ flip) & SIGN != 0
    }))
}

fn multiply_add([low, high]: &mut [Lanes; 2], [a, b, c]: [Words; 3], is_signed: bool) -> u64 {
    let lanes = low.iter_mut().zip(high).zip(a[0].iter().zip(b[0])).zip(wide(c));
    gather(lanes.map(|(((low, high), (&a, &b)), c)| {
        let sum = match is_signed {
            true => i128::from(i64::from(a as i32) * i64::from(b as i32)) + i128::from(c as i64),
            false => i128::from(u64::from(a) * u64::from(b)) + i128::from(c),
        };
        (*low, *high) = (sum as u32, (sum >> 32) as u32);
        sum >> 64 & 1 != 0
    }))
}

impl State {
    /// An operand after its modifiers. A mask becomes all ones or zero in each lane.
    fn fetch<'a>(&'a self, source: &Source, ty: Type, room: &'a mut [Lanes; 2]) -> Words<'a> {
        let [low, high] = room.each_mut().map(|lanes| &mut lanes[..self.lanes]);
        let changes_sign = source.is_absolute || source.is_negated;
        match source.operand {
            Operand::Vector(Registers { first, words }) => {
                let registers = [first, first + (words - 1)];
                let words = registers.map(|index| &self.vectors[usize::from(index)][..self.lanes]);
                if source.part.width == 32 && !ty.is_half() && !changes_sign {
                    return words;
                }
                low.copy_from_slice(words[0]);
                if ty.is_wide() {
                    high.copy_from_slice(words[1]);
                }
            }
            operand if ty == Type::Mask => spread(self.read(operand), low),
            operand => {
                let value = self.read(operand);
                low.fill(value as u32);
                if ty.is_wide() {
                    high.fill((value >> 32) as u32);
                }
            }
        }
        source.part.extract(low);
        if ty.is_half() {
            Part::half(false, ty == Type::I16).extract(low);
        }
        if changes_sign {
            let sign = if ty.is_half() { SIGN >> 16 } else { SIGN };
            let [cleared, flipped] =
                [source.is_absolute, source.is_negated].map(|asked| if asked { sign } else { 0 });
            let signed = if ty.is_wide() { &mut *high } else { &mut *low };
            signed.iter_mut().for_each(|word| *word = *word & !cleared ^ flipped);
        }
        [low, high]
    }

    /// Fills in the results, and gives the scalar that the instruction makes, if any.
    fn compute(&self, instruction: &VectorInstruction, workspace: &mut Workspace) -> u64 {
        const ZEROS: Lanes = [0; 64];
        let (opcode, results) = (&instruction.opcode, &mut workspace.results);
        let mut operands = [[&ZEROS[..self.lanes]; 2]; 3];
        let sources = instruction.sources.iter().zip(opcode.sources).zip(&mut workspace.operands);
        for (operand, ((source, &ty), room)) in operands.iter_mut().zip(sources) {
            *operand = self.fetch(source, ty, room);
        }
        let ([a, b, c], exec) = (operands.map(|[low, _]| low), self.exec());
        match opcode.family {
            Family::Word(_, Some(kernel)) if instruction.clamps => {
                kernel(&mut results[0], [a, b, c])
            }
            Family::Word(kernel, _) => kernel(&mut results[0], [a, b, c]),
            Family::Float(operation) => {
                let floats = &mut workspace.floats;
                return self.compute_floats((instruction, operation), operands, floats, results)
                    & exec;
            }
            Family::Choose => {
                let lanes = results[0].iter_mut().zip(a).zip(b).zip(c);
                lanes.for_each(|(((result, a), b), chosen)| *result = a & !chosen | b & chosen);
            }
            Family::Carry { subtracts, is_reversed } => {
                let operands = if is_reversed { [b, a, c] } else { [a, b, c] };
                let carries = add_with_carry(&mut results[0], operands, subtracts);
                if instruction.clamps {
                    let limit = if subtracts { 0 } else { u32::MAX };
                    each_set(carries).for_each(|lane| results[0][lane] = limit);
                }
                return carries & exec;
            }
            Family::Shift64(shift) => {
                for (lane, (value, count)) in wide(operands[1]).zip(a).enumerate() {
                    let shifted = shift(value, count & 63);
                    (results[0][lane], results[1][lane]) = (shifted as u32, (shifted >> 32) as u32);
                }
            }
            Family::MultiplyAdd64 => {
                return multiply_add(results, operands, opcode.result == Type::I64) & exec;
            }
            Family::Compare { relations, is_signed } => {
                let pair = [operands[0], operands[1]];
                return compare(opcode.sources[0], pair, relations, is_signed) & exec;
            }
            Family::CountBelow(start) => {
                for (lane, ((result, a), b)) in results[0].iter_mut().zip(a).zip(b).enumerate() {
                    let below = (((1u64 << lane) - 1) >> start) as u32;
                    *result = (a & below).count_ones().wrapping_add(*b);
                }
            }
            Family::ReadLane => return a[b[0] as usize % self.lanes].into(),
            Family::ReadFirstLane => return a[exec.trailing_zeros() as usize % 64].into(),
            Family::WriteLane | Family::Swap | Family::Relative { .. } => {
                results[0][..self.lanes].copy_from_slice(a);
            }
        }
        0
    }

    /// Joins the lower results, which have been computed, with the upper ones.
    #[inline(never)]
    fn add_upper_halves(&self, instruction: &VectorInstruction, workspace: &mut Workspace) {
        let (lower, mut upper) = (workspace.results[0], *instruction);
        for source in &mut upper.sources {
            source.part = Part::half(source.upper.is_high, false);
            source.is_negated = source.upper.is_negated;
        }
        self.compute(&upper, workspace);
        let lanes = workspace.results[0].iter_mut().zip(lower);
        lanes.for_each(|(result, lower)| *result = *result << 16 | lower & 0xffff);
    }

    pub fn run_vector(&mut self, instruction: &VectorInstruction, workspace: &mut Workspace) {
        let VectorInstruction { opcode, sources, part, .. } = instruction;
        let scalar = self.compute(instruction, workspace);
        let Operand::Vector(mut destination) = instruction.destination else {
            return self.write(instruction.destination, scalar);
        };
        if instruction.encoding == Encoding::Packed && opcode.result.is_half() {
            self.add_upper_halves(instruction, workspace);
        }
        let results = &mut workspace.results;
        match (opcode.family, sources[0].operand) {
            (Family::WriteLane, _) => {
                let lane = self.read(sources[1].operand) as usize % self.lanes;
                self.vectors[usize::from(destination.first)][lane] = results[0][0];
                return;
            }
            (Family::Swap, Operand::Vector(other)) => {
                let old = self.vectors[usize::from(destination.first)];
                self.write_lanes(other.first.into(), &old, u32::MAX);
            }
            // Out of range, a relative read takes the first register, and a relative write is lost.
            (Family::Relative { source: moves_source, destination: moves_destination }, source) => {
                if let (true, Operand::Vector(source)) = (moves_source, source) {
                    let first = self.relative(source, 256).map_or(0, |moved| moved.first);
                    results[0] = self.vectors[usize::from(first)];
                }
                if moves_destination {
                    let Some(moved) = self.relative(destination, 256) else { return };
                    destination = moved;
                }
            }
            _ => {}
        }
        part.deposit(&mut results[0][..self.lanes]);
        let changed = if instruction.preserves { part.mask() } else { u32::MAX };
        for (word, result) in results[..destination.words.into()].iter().enumerate() {
            self.write_lanes(usize::from(destination.first) + word, result, changed);
        }
        if let Some(carries) = instruction.carries {
            self.write(carries, scalar);
        }
    }
}

/// The lanes of a mask, lowest first.
pub fn each_set(mask: u64) -> impl Iterator<Item = usize> {
    let rest = |mask: u64| (mask != 0).then_some(mask);
    std::iter::successors(rest(mask), move |mask| rest(mask & (mask - 1)))
        .map(|mask| mask.trailing_zeros() as usize)
}

//! Inputs to try: edges of each type, the functions' own constants, and counts of every magnitude.

use phizz_ir::input::{Argument, Buffer, BufferId, BufferPointer, Input};
use phizz_ir::{Type, mask};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::pair::Pair;

const BUFFER_BYTES: usize = 256;
/// The last finds an access that has grown.
const OFFSETS: [u64; 5] = [0, 0, 8, 128, BUFFER_BYTES as u64 - 1];
const MOST_CONSTANTS: usize = 256;

/// A number that is likelier than most to matter.
pub fn number(random: &mut SmallRng, width: u32, constants: &[u128]) -> u128 {
    let near = random.random_range(-1i128..=1) as u128;
    let bits = match random.random_range(0..8) {
        0 | 1 => random.random_range(0..10),
        2 => random.random_range(-8i128..0) as u128,
        3 => (1u128 << (width - 1)).wrapping_add(near),
        4 => (1u128 << random.random_range(0..width)).wrapping_add(near),
        5 | 6 if !constants.is_empty() => {
            constants[random.random_range(0..constants.len())].wrapping_add(near)
        }
        5 => random.random::<u128>() >> random.random_range(128 - width..128),
        _ => random.random(),
    };
    bits & mask(width)
}

pub struct Inputs<'a> {
    pair: &'a Pair<'a>,
    random: SmallRng,
    constants: Vec<u128>,
    /// The greatest count that a run has time for.
    most_laps: u64,
    drawn: u32,
}

impl<'a> Inputs<'a> {
    pub fn new(pair: &'a Pair<'a>, most_laps: u64) -> Inputs<'a> {
        let constants = pair.functions().into_iter().flat_map(|function| {
            let operands = function.all_instructions().flat_map(|value| &function[value].operands);
            operands.filter_map(|&operand| function.constant_bits(operand)).take(MOST_CONSTANTS)
        });
        let random = SmallRng::seed_from_u64(most_laps);
        Inputs { pair, random, constants: constants.collect(), most_laps, drawn: 0 }
    }

    /// The first inputs climb through the magnitudes, so that a loop runs ever longer.
    fn scalar(&mut self, width: u32) -> u128 {
        let count = 1u64.checked_shl(self.drawn / 3).filter(|&count| count <= self.most_laps);
        match count {
            Some(count) if self.drawn.is_multiple_of(3) || self.random.random() => {
                u128::from(count + 2) & mask(width)
            }
            Some(_) if self.most_laps > 1_000 => self.random.random_range(0..4) & mask(width),
            _ => number(&mut self.random, width, &self.constants),
        }
    }

    fn argument(&mut self, ty: Type, input: &mut Input) -> Argument {
        match ty {
            Type::Aggregate(_) => {
                let members = self.pair.module.types.members(ty);
                Argument::Members(members.map(|(ty, _)| self.argument(ty, input)).collect())
            }
            Type::Ptr => {
                let buffer = match input.buffers.len() as u32 {
                    count @ 1.. if self.random.random_ratio(1, 3) => {
                        BufferId::from_u32(self.random.random_range(0..count))
                    }
                    _ => input.buffers.push(self.buffer()),
                };
                Argument::Pointer(BufferPointer {
                    buffer,
                    offset: OFFSETS[self.random.random_range(0..OFFSETS.len())],
                })
            }
            _ => Argument::Scalar(self.scalar(ty.bits())),
        }
    }

    fn buffer(&mut self) -> Buffer {
        let size = 1 << self.random.random_range(0..4);
        let mut bytes = Vec::with_capacity(BUFFER_BYTES);
        while bytes.len() < BUFFER_BYTES {
            bytes.extend(
                &number(&mut self.random, 8 * size, &self.constants).to_le_bytes()[..size as usize],
            );
        }
        Buffer::new(bytes)
    }
}

impl Iterator for Inputs<'_> {
    type Item = Input;

    fn next(&mut self) -> Option<Input> {
        let mut input = Input::default();
        for parameter in &self.pair.functions()[0].signature.parameters {
            let argument = self.argument(parameter.ty, &mut input);
            input.arguments.push(argument);
        }
        self.drawn += 1;
        Some(input)
    }
}

//! The shapes that SVE and NEON instructions share: an operation on each lane, and a rearrangement.

use super::cpu::{Cpu, General, Lanes, Register};
use super::decode::Instruction;
use super::lanes::{self, GRANULE, MOST_BYTES, Vector, extend, map, repeat, specialise};
use super::operation::Operation;
use super::prefix::Pairing;

/// Where an operand's lanes come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The destination's old value, in an instruction that MOVPRFX may supply it to.
    Tied,
    Vector(Register),
    Constant(u64),
    Scalar(General),
    /// One lane of a vector, or zero if the vector is too short to have it.
    Element(Register, usize),
    /// Shift amounts of 64 bits, each for all the lanes that it overlaps.
    Wide(Register),
    /// The bottom or the top half of each lane, extended.
    Half {
        register: Register,
        is_top: bool,
        is_signed: bool,
    },
}

impl Source {
    /// The register that holds the lanes, which may be `temporary`.
    #[inline]
    fn fetch(self, cpu: &mut Cpu, size: u32, tied: Register, temporary: Register) -> Register {
        let value = match self {
            Source::Tied => return tied,
            Source::Vector(register) => return register,
            Source::Constant(value) => value,
            Source::Scalar(register) => cpu.read(register),
            Source::Element(_, lane) if lane << size >= cpu.length => 0,
            Source::Element(register, lane) => cpu.lane(register, size, lane),
            Source::Wide(register) => {
                for word in 0..cpu.length / 8 {
                    let amount = repeat(cpu.lane(register, 3, word).min(64), 8 << size);
                    lanes::set(&mut cpu.vectors[temporary], 3, word, amount);
                }
                return temporary;
            }
            Source::Half { register, is_top, is_signed } => {
                let (source, length) = (cpu.vectors[register], cpu.length);
                specialise!(size, {
                    let start = u32::from(is_top) * (4 << size);
                    let half =
                        |_, [lane, ..]: [u64; 3]| extend(lane >> start, 4 << size, is_signed);
                    map(&mut cpu.vectors[temporary][..length], size, [&source; 3], half)
                });
                return temporary;
            }
        };
        lanes::fill(&mut cpu.vectors[temporary], size, value);
        temporary
    }

    fn register_set(&self) -> u64 {
        match *self {
            Source::Vector(register)
            | Source::Element(register, _)
            | Source::Wide(register)
            | Source::Half { register, .. } => register.bit(),
            Source::Tied | Source::Constant(_) | Source::Scalar(_) => 0,
        }
    }
}

/// An operation on each lane.
#[derive(Clone, Copy)]
pub struct Lanewise {
    operation: Operation,
    size: u32,
    sources: [Source; 3],
}

pub fn lanewise<const N: usize>(operation: Operation, size: u32, given: [Source; N]) -> Lanewise {
    let mut sources = [Source::Vector(Register::temporary(0)); 3];
    sources[..N].copy_from_slice(&given);
    Lanewise { operation, size, sources }
}

impl Lanewise {
    /// Exchanges the first two operands.
    pub fn reversed_if(mut self, is_reversed: bool) -> Lanewise {
        self.sources.swap(0, is_reversed.into());
        self
    }

    /// What puts the result in [`Cpu::result`].
    fn computation(self, destination: Register, lanes: Lanes) -> impl Fn(&mut Cpu) {
        let (kernel, size, [a, b, c]) = (self.operation.kernel(), self.size, self.sources);
        move |cpu| {
            let a = a.fetch(cpu, size, destination, Register::temporary(0));
            let b = b.fetch(cpu, size, destination, Register::temporary(1));
            let c = c.fetch(cpu, size, destination, Register::temporary(2));
            let span = cpu.span(lanes).max(GRANULE);
            kernel(
                &mut cpu.result[..span],
                size,
                [&cpu.vectors[a], &cpu.vectors[b], &cpu.vectors[c]],
            );
        }
    }

    /// The instruction that writes the result. It takes a prefix if it merges or has a tied source.
    pub fn write(self, destination: Register, lanes: Lanes) -> Option<Instruction> {
        let (compute, size) = (self.computation(destination, lanes), self.size);
        let instruction = Instruction::new(move |cpu| {
            compute(cpu);
            cpu.commit(destination, size, lanes);
        });
        let governing = match lanes {
            Lanes::Merging(predicate) => Some((predicate, size)),
            _ if self.sources.contains(&Source::Tied) => None,
            _ => return Some(instruction),
        };
        let others = self.sources.iter().fold(0, |set, source| set | source.register_set());
        Some(instruction.paired(Pairing::Prefixable { destination, others, governing }))
    }

    /// The instruction that writes the result to a predicate, and may set the flags from it.
    pub fn decide(
        self,
        destination: Register,
        governing: Register,
        sets_flags: bool,
    ) -> Option<Instruction> {
        let (size, lanes) = (self.size, Lanes::Predicate(governing));
        let compute = self.computation(destination, lanes);
        Some(Instruction::new(move |cpu| {
            compute(cpu);
            if sets_flags {
                cpu.test_result(governing, size);
            }
            cpu.commit(destination, size, lanes);
        }))
    }
}

/// Combines neighbours among the first `count` lanes, a power of two, in a complete binary tree.
pub fn reduce_in_pairs(operation: Operation, size: u32, mut vector: Vector, count: usize) -> u64 {
    let operation = operation.scalar();
    for level in (0..count.ilog2()).rev() {
        for lane in 0..1 << level {
            let [left, right] = [0, 1].map(|side| lanes::get(&vector, size, 2 * lane + side));
            lanes::set(&mut vector, size, lane, operation([left, right, 0], 8 << size));
        }
    }
    lanes::get(&vector, size, 0)
}

/// The lane that a rearrangement is asked for.
#[derive(Clone, Copy)]
pub struct Place {
    pub size: u32,
    pub lane: usize,
    pub count: usize,
}

/// The instruction in which `pick` gives each lane of the result.
pub fn rearrange(
    destination: Register,
    size: u32,
    lanes: Lanes,
    pick: impl Fn(&Cpu, Place) -> u64 + 'static,
) -> Instruction {
    Instruction::new(move |cpu| {
        let (mut result, count) = ([0; MOST_BYTES], cpu.span(lanes) >> size);
        specialise!(size, {
            for lane in 0..count.min(MOST_BYTES >> size) {
                lanes::set(&mut result, size, lane, pick(cpu, Place { size, lane, count }));
            }
        });
        cpu.result = result;
        cpu.commit(destination, size, lanes);
    })
}

#[derive(Clone, Copy)]
pub enum Interleaving {
    Zip,
    Unzip,
    Transpose,
}

impl Interleaving {
    /// `part` is 0 for the instruction whose name ends in 1, and 1 for the other.
    pub fn write(
        self,
        part: usize,
        size: u32,
        [destination, first, second]: [Register; 3],
        lanes: Lanes,
    ) -> Instruction {
        let sources = [first, second];
        match self {
            Interleaving::Zip => rearrange(destination, size, lanes, move |cpu, at| {
                cpu.lane(sources[at.lane % 2], at.size, (part * at.count + at.lane) / 2)
            }),
            Interleaving::Unzip => rearrange(destination, size, lanes, move |cpu, at| {
                joined_lane(cpu, sources, Place { lane: 2 * at.lane + part, ..at })
            }),
            Interleaving::Transpose => rearrange(destination, size, lanes, move |cpu, at| {
                cpu.lane(sources[at.lane % 2], at.size, at.lane & !1 | part)
            }),
        }
    }
}

/// A lane of two vectors laid end to end.
#[inline(always)]
pub fn joined_lane(cpu: &Cpu, [first, second]: [Register; 2], at: Place) -> u64 {
    match at.lane.checked_sub(at.count) {
        None => cpu.lane(first, at.size, at.lane),
        Some(lane) => cpu.lane(second, at.size, lane),
    }
}

/// EXT: the bytes of two vectors from `start` on, or the first vector if it has no such byte.
pub fn extract(
    [destination, first, second]: [Register; 3],
    start: usize,
    lanes: Lanes,
) -> Instruction {
    Instruction::new(move |cpu| {
        let span = cpu.span(lanes);
        splice(cpu, first, if start < span { start..span } else { 0..span }, second, span);
        cpu.commit(destination, 0, lanes);
    })
}

/// Makes `span` bytes of result: a range of `first`, and then the start of `second`.
pub fn splice(
    cpu: &mut Cpu,
    first: Register,
    range: std::ops::Range<usize>,
    second: Register,
    span: usize,
) {
    let (head, tail) = cpu.result[..span].split_at_mut(range.len());
    head.copy_from_slice(&cpu.vectors[first][range]);
    tail.copy_from_slice(&cpu.vectors[second][..tail.len()]);
}

//! The C types of a library function, and where its target's convention puts their values.

use super::FloatOperation::*;
use super::Operation::{self, *};
use super::names::{RuntimeFunctions, Types};
use crate::machine::{Cpu, FloatFormat, FloatRegister, Origin, Passing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CType {
    Integer { bits: u32, is_signed: bool },
    Float(FloatFormat),
}

impl CType {
    pub const INT: CType = CType::Integer { bits: 32, is_signed: true };

    pub fn bits(self) -> u32 {
        match self {
            CType::Integer { bits, .. } => bits,
            CType::Float(format) => format.bits(),
        }
    }
}

/// Where an argument lies. Words are numbered as for [`Cpu::place_of`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// In as many as it needs from this one on, low word first.
    Words(usize),
    /// At the address in this word.
    Memory(usize),
    Register(FloatRegister),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// In the general registers for results.
    Words,
    /// At the address in the first word of the arguments.
    Memory,
    Register(FloatRegister),
    /// Libraries give a 16-bit float as an integer or as a float, as their own compilers chose.
    WordsAndRegister(FloatRegister),
}

/// A library function, as one object calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Routine {
    pub operation: Operation,
    /// The width of its integers, or the alignment of its pointers in bits.
    pub bits: u32,
    pub parameters: [Option<(CType, Source)>; 5],
    pub result: Option<(CType, Destination)>,
    /// How many words its arguments span.
    pub words: usize,
}

impl Cpu {
    /// `None` if no library has the function, or none that this object could call.
    pub fn routine(&self, name: &str, origin: &Origin) -> Option<Routine> {
        let (functions, types) = self.look_up(name, origin)?;
        let (operation, convention) = (functions.operation, &self.convention);
        let (parameters, result) = prototype(operation, types, self.space.word_bits());
        let result = match result.filter(|_| !functions.is_void) {
            Some(ty) => Some((ty, self.destination(ty, functions, origin)?)),
            None => None,
        };
        let (mut sources, mut used) =
            ([None; 5], usize::from(matches!(result, Some((_, Destination::Memory)))));
        let mut end_on_stack = 0;
        for ((index, ty), slot) in (0..).zip(parameters).zip(&mut sources) {
            let mut take = |bits| {
                if bits == 128 && convention.aligns_quads_since <= origin.release {
                    used = used.next_multiple_of(16 / self.space.word_bytes);
                }
                let words = self.words_of(used, bits);
                used = words.end;
                words.start
            };
            let passing =
                functions.passing(ty, |it| (convention.floats.argument)(it, index, origin));
            let source = match passing? {
                Passing::AsInteger
                    if convention.passes_pairs_by_reference
                        && ty.bits() > self.space.word_bits() =>
                {
                    Source::Memory(take(self.space.word_bits()))
                }
                Passing::AsInteger => Source::Words(take(ty.bits())),
                Passing::OnStack => {
                    let start = end_on_stack.max(convention.arguments.len());
                    end_on_stack = self.words_of(start, ty.bits()).end;
                    Source::Words(start)
                }
                Passing::In(register) => {
                    if convention.homes_arguments {
                        take(ty.bits());
                    }
                    Source::Register(register)
                }
            };
            *slot = Some((ty, source));
        }
        let words = used.max(end_on_stack);
        Some(Routine { operation, bits: types.bits, parameters: sources, result, words })
    }

    fn destination(
        &self,
        ty: CType,
        functions: &RuntimeFunctions,
        origin: &Origin,
    ) -> Option<Destination> {
        let (floats, results) = (&self.convention.floats, self.convention.results);
        let passing = functions.passing(ty, |format| match floats.result {
            Some(result) => result(format, origin),
            None => (floats.argument)(format, 0, origin),
        });
        Some(match passing? {
            Passing::In(register) if ty.bits() == 16 => Destination::WordsAndRegister(register),
            Passing::In(register) => Destination::Register(register),
            _ if ty.bits() > self.space.word_bits() * results.len() as u32 => Destination::Memory,
            _ => Destination::Words,
        })
    }
}

impl RuntimeFunctions {
    /// `usual` tells it for a float.
    fn passing(
        &self,
        ty: CType,
        usual: impl Fn(FloatFormat) -> Option<Passing>,
    ) -> Option<Passing> {
        match ty {
            CType::Float(format) if !self.as_integers.contains(&format) => usual(format),
            _ => Some(Passing::AsInteger),
        }
    }
}

/// The types of the parameters and of the result.
fn prototype(operation: Operation, types: Types, word_bits: u32) -> (Vec<CType>, Option<CType>) {
    let integer = |bits, is_signed| CType::Integer { bits, is_signed };
    let (own, word, int) = (integer(types.bits, true), integer(word_bits, true), CType::INT);
    let (parameters, result) = match operation {
        Memcpy | Memmove | Memset | MemsetReordered => (vec![word; 3], word),
        Memcmp | Bcmp => (vec![word; 3], int),
        Bzero => return (vec![word; 2], None),
        Strlen => (vec![word], word),
        StackCheckFailed => return (Vec::new(), None),
        Divide { .. } | Remainder { .. } | Multiply => (vec![own; 2], own),
        DivideWithRemainder { .. } => (vec![own; 2], integer(2 * types.bits, true)),
        MultiplyWithOverflow => (vec![own, own, word], own),
        ShiftLeft | ShiftRight { .. } => (vec![own, word], own),
        LeadingZeros | TrailingZeros | CountOnes => (vec![own], int),
        String { routine, is_checked } => return routine.prototype(is_checked, types.bits, word),
        Atomic(routine) => return routine.prototype(types.bits, word),
        Float(operation) => {
            let [float, other] = types.formats.expect("its name has a format").map(CType::Float);
            match operation {
                Sqrt | Fabs | Round(_) => (vec![float], float),
                Add | Subtract | Product | Quotient | Fmod | CopySign | Extremum(..) => {
                    (vec![float; 2], float)
                }
                Fma => (vec![float; 3], float),
                Inexact(count) => (vec![float; count], float),
                Frexp | Modf => (vec![float, word], float),
                Ldexp | Powi => (vec![float, int], float),
                SinCos => return (vec![float, word, word], None),
                Convert => (vec![float], other),
                ToInteger { is_signed, .. } => (vec![float], integer(types.bits, is_signed)),
                FromInteger { is_signed } => (vec![integer(types.bits, is_signed)], float),
                Compare { .. } | Test { .. } => (vec![float; 2], int),
            }
        }
    };
    (parameters, Some(result))
}

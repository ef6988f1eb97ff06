//! Memory as a log of writes, each with the condition under which it happens.
//!
//! A byte is found by going through the log from the caller's memory onwards. Paths that exclude one
//! another have conditions that do, so one log serves them all.

use phizz_ir::reference::Interpreter;
use phizz_ir::semantics::BitVector;
use phizz_ir::{Sign, Type};

use crate::Term;
use crate::objects::{self, Objects, Unknown, object, offset};
use crate::scalar::Scalar;

const SHAPE_WIDTH: u32 = 11;
/// A constant global that is read at an unknown offset is opaque if it is larger than this.
const MOST_TABLE_BYTES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Byte {
    /// Eight bits. Its object is that of the pointer that it is part of, or else 0.
    value: Scalar,
    /// For a part of an integer that does not fill its bytes, the width and which part. Else 0.
    shape: Term,
    /// Whether it has such an integer's padding bits, which are undefined.
    padded: Term,
}

impl Byte {
    pub fn plain(value: Scalar) -> Byte {
        let shape = Term::constant(0, SHAPE_WIDTH);
        Byte { value: Scalar { object: object(0), ..value }, shape, padded: Term::FALSE }
    }

    pub fn undef() -> Byte {
        Byte::plain(Scalar { undef: Term::TRUE, ..Scalar::number(Term::constant(0, 8)) })
    }

    fn choose(condition: Term, if_true: Byte, if_false: Byte) -> Byte {
        Byte {
            value: Scalar::choose(condition, if_true.value, if_false.value),
            shape: condition.choose(if_true.shape, if_false.shape),
            padded: condition.choose(if_true.padded, if_false.padded),
        }
    }

    /// A byte that the source stored as a plain number may be the same part of something else.
    pub fn refines(&self, source: &Byte) -> Term {
        if self == source && self.value.undef == Term::FALSE {
            return Term::TRUE;
        }
        let keeps = |own: Term, given: Term| given.is(0) | own.equals(&given);
        let is_alike = keeps(self.value.object, source.value.object)
            & keeps(self.shape, source.shape)
            & self.padded.implies(source.padded);
        let bits = Scalar { object: source.value.object, ..self.value };
        bits.refines(&source.value) & (source.value.poison | source.value.undef | is_alike)
    }
}

fn shape(width: u32, part: u32) -> Term {
    let bits = if width.is_multiple_of(8) { 0 } else { width << 4 | part };
    Term::constant(bits.into(), SHAPE_WIDTH)
}

pub fn to_bytes(objects: &Objects, value: &Scalar) -> impl Iterator<Item = Byte> + use<> {
    let (value, bits) = (*value, objects.address(value));
    let (width, count) = (bits.width(), bits.width().div_ceil(8));
    let whole = bits.resize(8 * count, Sign::Unsigned);
    let based_on = if value.is_pointer() { value.object } else { object(0) };
    (0..count).map(move |part| Byte {
        value: Scalar { bits: whole.extract(8 * part, 8), object: based_on, ..value },
        shape: shape(width, part),
        padded: (8 * (part + 1) > width).into(),
    })
}

/// A source's load is `undef` if all its bits are, and a target's if any is.
pub fn from_bytes(objects: &Objects, ty: Type, bytes: &[Byte], is_target: bool) -> Scalar {
    let width = ty.bits();
    let parts = bytes.iter().map(|byte| byte.value.bits);
    let bits =
        parts.reduce(|low, high| high.concat(low)).expect("a scalar has a byte").extract(0, width);
    let is_whole = width.is_multiple_of(8);
    let undef = match is_target {
        true => {
            Term::any(bytes.iter().map(|byte| byte.value.undef | (byte.padded & is_whole.into())))
        }
        false => Term::all(bytes.iter().map(|byte| byte.value.undef)),
    };
    let mut poison = Term::any(bytes.iter().map(|byte| byte.value.poison));
    if !is_whole {
        let misfits = bytes
            .iter()
            .zip(0..)
            .map(|(byte, part)| !byte.value.undef & byte.shape.differs(shape(width, part)));
        poison |= Term::any(misfits);
    }
    let mut value = Scalar::number(bits);
    if ty == Type::Ptr {
        let first = bytes[0].value.object;
        let is_intact =
            !first.is(0) & Term::all(bytes.iter().map(|byte| byte.value.object.equals(&first)));
        value = objects.pointer_at(is_intact.choose(first, objects.owner(bits)), bits);
    }
    Scalar { poison, undef, ..value }
}

pub enum Contents {
    Bytes(Vec<Byte>),
    /// One byte, so many times.
    Fill(Byte, Term),
    /// So many bytes from a pointer.
    Copy(Scalar, Term),
}

struct Write {
    guard: Term,
    start: Scalar,
    contents: Contents,
}

#[derive(Default)]
pub struct Memory {
    log: Vec<Write>,
}

impl Memory {
    pub fn write(&mut self, guard: Term, start: Scalar, contents: Contents) {
        self.log.push(Write { guard, start, contents });
    }

    pub fn length(&self) -> usize {
        self.log.len()
    }

    /// The copies whose length is unknown. Each doubles the cost of a read.
    pub fn open_copies(&self) -> usize {
        self.log.iter().filter(|write| matches!(write.contents, Contents::Copy(..))).count()
    }

    /// The byte at a place, for a reader that runs when `guard` holds.
    pub fn read(&self, objects: &Objects, guard: Term, place: [Term; 2]) -> Byte {
        read(&self.log, objects, guard, place)
    }
}

fn read(log: &[Write], objects: &Objects, guard: Term, [number, at]: [Term; 2]) -> Byte {
    let mut candidates = Vec::new();
    for (position, write) in log.iter().enumerate().rev() {
        let is_near =
            number.equals(&write.start.object) & (write.guard | (write.guard == guard).into());
        if is_near == Term::FALSE {
            continue;
        }
        let (distance, constant) = at.distance_from(write.start.bits);
        let within =
            |length: Term| distance.add(&offset(constant as u64)).less(&length, Sign::Unsigned);
        match &write.contents {
            Contents::Bytes(bytes) => {
                candidates.extend(bytes.iter().zip(0u128..).map(|(&byte, index)| {
                    (is_near & distance.is(index.wrapping_sub(constant)), byte)
                }))
            }
            &Contents::Fill(byte, length) => candidates.push((is_near & within(length), byte)),
            &Contents::Copy(from, length) => {
                let place = [from.object, from.bits.add(&distance).add(&offset(constant as u64))];
                candidates.push((
                    is_near & within(length),
                    read(&log[..position], objects, write.guard, place),
                ));
            }
        }
    }
    let first = initial(objects, [number, at]);
    candidates.into_iter().rev().fold(first, |older, (hit, byte)| Byte::choose(hit, byte, older))
}

/// The caller's memory may hold poison, but not `undef`.
pub fn initial(objects: &Objects, [number, at]: [Term; 2]) -> Byte {
    let part = |unknown: Unknown, width| unknown.of(width, number, at);
    let based_on = objects::outside(part(Unknown::Provenance, objects::WIDTH));
    let value =
        Scalar::pointer(based_on, part(Unknown::Bits, 8)).or_poison(part(Unknown::Poison, 1));
    let unknown = Byte { value, shape: part(Unknown::Shape, SHAPE_WIDTH), padded: Term::FALSE };
    let Some(table) = constant_table(objects, number) else { return unknown };
    let known = |byte: u8| Byte {
        shape: unknown.shape,
        ..Byte::plain(Scalar::number(Term::constant(byte.into(), 8)))
    };
    match at.as_constant() {
        Some(at) => table.get(at as usize).map_or(unknown, |&byte| known(byte)),
        None if table.len() > MOST_TABLE_BYTES => unknown,
        None => table
            .iter()
            .zip(0..)
            .fold(known(0), |other, (&byte, index)| Byte::choose(at.is(index), known(byte), other)),
    }
}

/// The bytes of a constant global, if they are all plain numbers.
fn constant_table(objects: &Objects, number: Term) -> Option<Vec<u8>> {
    let global = objects.as_global(number.as_constant()?)?;
    if !objects.trusts_globals || !objects.module.globals[global].read_only {
        return None;
    }
    let contents = Interpreter::new(objects.module).initial_contents(global).ok()?;
    contents.defined.iter().all(|&defined| defined == 0xff).then_some(contents.bytes)
}

/// Whether a byte of the caller's is one that a `run` line can state.
pub fn is_statable(byte: &Byte) -> Term {
    !byte.value.poison & byte.shape.is(0) & byte.value.object.is(0)
}

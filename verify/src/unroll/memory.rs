//! Memory as a log of writes, each with the condition under which it happens.
//!
//! A byte is found by going through the log from the caller's memory onwards. Paths that exclude one
//! another have conditions that do, so one log serves them all.

use phizz_ir::semantics::BitVector;
use phizz_ir::{Sign, Type};

use super::initial::Initial;
use crate::Term;
use crate::objects::{self, Objects, Unknown, object};
use crate::scalar::Scalar;

pub const SHAPE_WIDTH: u32 = 11;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Byte {
    /// Eight bits. In place of an object it has the [`provenance`] of the pointer that it is part of.
    pub value: Scalar,
    /// For a part of an integer that does not fill its bytes, the width and which part, from the
    /// lowest. Else 0.
    pub shape: Term,
    /// Whether it has such an integer's padding bits, which are undefined.
    pub padded: Term,
    /// Whether the call made it. Otherwise it was there at the start, or is a copy of one that was.
    pub is_written: Term,
}

/// Marks a byte as part of a pointer that is based on an object, which may be that of null.
pub fn provenance(number: Term) -> Term {
    Term::TRUE.concat(number)
}

pub fn no_provenance() -> Term {
    Term::constant(0, objects::WIDTH + 1)
}

impl Byte {
    pub fn plain(value: Scalar) -> Byte {
        let (value, shape) =
            (Scalar { object: no_provenance(), ..value }, Term::constant(0, SHAPE_WIDTH));
        Byte { value, shape, padded: Term::FALSE, is_written: Term::TRUE }
    }

    pub fn poison() -> Byte {
        Byte::plain(Scalar::number(Term::constant(0, 8)).or_poison(Term::TRUE))
    }

    pub fn undef() -> Byte {
        Byte::plain(Scalar { undef: Term::TRUE, ..Scalar::number(Term::constant(0, 8)) })
    }

    pub fn choose(condition: Term, if_true: Byte, if_false: Byte) -> Byte {
        Byte {
            value: Scalar::choose(condition, if_true.value, if_false.value),
            shape: condition.choose(if_true.shape, if_false.shape),
            padded: condition.choose(if_true.padded, if_false.padded),
            is_written: condition.choose(if_true.is_written, if_false.is_written),
        }
    }

    /// A byte that the source stored as a plain number may be the same part of something else, but of a
    /// pointer only if the caller made that.
    pub fn refines(&self, source: &Byte) -> Term {
        if self == source && self.value.undef == Term::FALSE {
            return Term::TRUE;
        }
        let keeps = |own: Term, given: Term| given.is(0) | own.equals(&given);
        let is_alike = keeps(self.value.object, source.value.object)
            & (self.is_written & source.value.object.is(0)).implies(self.value.object.is(0))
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

/// The significance of each byte of a scalar, in the order of their addresses.
fn parts(objects: &Objects, count: usize) -> impl Iterator<Item = u32> + use<> {
    let order = objects.module.types.layout().byte_order();
    (0..count).map(move |position| order.position(position, count) as u32)
}

/// In the order of their addresses.
pub fn to_bytes(objects: &Objects, value: &Scalar) -> impl Iterator<Item = Byte> + use<> {
    let (value, bits) = (*value, objects.address(value));
    let (width, count) = (bits.width(), bits.width().div_ceil(8));
    let whole = bits.resize(8 * count, Sign::Unsigned);
    // Null is the same as an integer zero.
    let based_on = match value.is_pointer() {
        true => (value.object.is(0) & value.bits.is(0))
            .choose(no_provenance(), provenance(value.object)),
        false => no_provenance(),
    };
    parts(objects, count as usize).map(move |part| Byte {
        value: Scalar { bits: whole.extract(8 * part, 8), object: based_on, ..value },
        shape: shape(width, part),
        padded: (8 * (part + 1) > width).into(),
        is_written: Term::TRUE,
    })
}

/// A source's load is `undef` if all its bits are, and a target's if any is. LLVM leaves
/// it open whether a load of the wrong odd width gives `undef` or poison.
pub fn from_bytes(objects: &Objects, ty: Type, bytes: &[Byte], is_target: bool) -> Scalar {
    let width = objects.module.types.bits(ty);
    let bytes = Vec::from_iter(parts(objects, bytes.len()).map(|part| bytes[part as usize]));
    let values = bytes.iter().map(|byte| byte.value.bits);
    let bits =
        values.reduce(|low, high| high.concat(low)).expect("a scalar has a byte").extract(0, width);
    let is_whole = width.is_multiple_of(8);
    let mut undef = match is_target {
        true => {
            Term::any(bytes.iter().map(|byte| byte.value.undef | (byte.padded & is_whole.into())))
        }
        false => Term::all(bytes.iter().map(|byte| byte.value.undef)),
    };
    let mut poison = Term::any(bytes.iter().map(|byte| byte.value.poison));
    if !is_whole {
        for (byte, part) in bytes.iter().zip(0..) {
            let misfit = !byte.value.undef & byte.shape.differs(shape(width, part));
            let is_lenient = byte.is_written & (!is_target).into();
            poison |= misfit & !is_lenient;
            undef |= misfit & is_lenient;
        }
    }
    let mut value = Scalar::number(bits);
    if ty == Type::Ptr {
        let first = bytes[0].value.object;
        let is_uniform = Term::all(bytes.iter().map(|byte| byte.value.object.equals(&first)));
        let whole = objects::for_each_arm(first, 0, &Term::choose, &|arm| {
            arm.extract(objects::WIDTH, 1)
                .choose(arm.extract(0, objects::WIDTH), objects.owner(bits))
        });
        let blend = Unknown::Blend.of(objects::WIDTH, Term::FALSE, bits);
        value =
            objects.pointer_at(is_uniform.choose(whole, bits.is(0).choose(object(0), blend)), bits);
    }
    Scalar { poison, undef, ..value }
}

/// What the log starts from.
pub type Start<'a, 'm> = (&'a Initial<'m>, &'a Objects<'m>);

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
    pub fn read(&self, start: Start, guard: Term, place: [Term; 2]) -> Byte {
        read(&self.log, start, guard, place)
    }
}

fn read(log: &[Write], start: Start, guard: Term, [number, at]: [Term; 2]) -> Byte {
    let mut candidates = Vec::new();
    for (position, write) in log.iter().enumerate().rev() {
        let is_near =
            number.equals(&write.start.object) & (write.guard | (write.guard == guard).into());
        if is_near == Term::FALSE {
            continue;
        }
        let (distance, constant) = at.distance_from(write.start.bits);
        let offset = start.1.offset(constant as u64);
        let within = |length: Term| distance.add(&offset).less(&length, Sign::Unsigned);
        match &write.contents {
            Contents::Bytes(bytes) => {
                candidates.extend(bytes.iter().zip(0u128..).map(|(&byte, index)| {
                    (is_near & distance.is(index.wrapping_sub(constant)), byte)
                }))
            }
            &Contents::Fill(byte, length) => candidates.push((is_near & within(length), byte)),
            &Contents::Copy(from, length) => {
                let place = [from.object, from.bits.add(&distance).add(&offset)];
                candidates.push((
                    is_near & within(length),
                    read(&log[..position], start, write.guard, place),
                ));
            }
        }
    }
    let first = start.0.byte(start.1, [number, at]);
    candidates.into_iter().rev().fold(first, |older, (hit, byte)| Byte::choose(hit, byte, older))
}

/// Whether a byte of the caller's is one that a `run` line can state.
pub fn is_statable(byte: &Byte) -> Term {
    !byte.value.poison & !byte.value.undef & byte.shape.is(0) & byte.value.object.is(0)
}

//! The instructions of SVE and SVE2.

mod count;
mod floating;
mod integer;
mod memory;
mod moves;
mod permute;
mod predicate;
mod reduce;
mod scattered;
mod shift;
mod widening;

use super::cpu::Lanes;
use super::decode::{Form, Instruction, Word};
use super::operation::Operation;
use super::prefix::Pairing;
use super::shape::Source::{Tied, Vector};
use super::shape::{Lanewise, lanewise, rearrange};

pub const FAMILIES: &[&[Form]] = &[
    integer::FORMS,
    moves::FORMS,
    floating::FORMS,
    predicate::FORMS,
    memory::FORMS,
    shift::FORMS,
    count::FORMS,
    reduce::FORMS,
    permute::FORMS,
    scattered::FORMS,
    widening::FORMS,
];

/// Writes the active lanes of the destination, and keeps the others.
fn merge(word: Word, shape: Lanewise) -> Option<Instruction> {
    shape.write(word.zd(), Lanes::Merging(word.governing()))
}

/// `op zd, pg/m, zn`
fn merging_unary(word: Word, operation: Operation) -> Option<Instruction> {
    merge(word, lanewise(operation, word.size(), [Vector(word.zn())]))
}

/// `op zd, pg/m, zd, zn`
fn destructive(word: Word, operation: Operation, is_reversed: bool) -> Option<Instruction> {
    merge(
        word,
        lanewise(operation, word.size(), [Tied, Vector(word.zn())]).reversed_if(is_reversed),
    )
}

/// `op zd, zn, zm`
fn constructive(word: Word, operation: Operation, size: u32) -> Option<Instruction> {
    lanewise(operation, size, [word.zn(), word.zm()].map(Vector)).write(word.zd(), Lanes::All)
}

/// Even lanes combine a pair of the destination's lanes, and odd ones a pair of the source's. An
/// active lane reads an inactive one, so the prefix must be unpredicated.
fn pairwise(word: Word, operation: Operation) -> Option<Instruction> {
    let (sources, operation) = ([word.zd(), word.zn()], operation.scalar());
    let lanes = Lanes::Merging(word.governing());
    let instruction = rearrange(word.zd(), word.size(), lanes, move |cpu, at| {
        let lane = |lane| cpu.lane(sources[at.lane % 2], at.size, lane);
        operation([lane(at.lane & !1), lane(at.lane | 1), 0], 8 << at.size)
    });
    Some(instruction.paired(Pairing::unpredicated(word.zd(), word.zn())))
}

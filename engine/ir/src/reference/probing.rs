//! A target's intrinsic, by what the module's [`IntrinsicOracle`] answers.
//!
//! The machine takes only known bits. So where an operand has others, they are filled in several
//! ways, and each lane of the result that changes with them is unknown as a whole. That is repeated
//! with other data in the known lanes, since a lane may depend on another without showing it.

use super::datum::{Datum, State};
use super::float::flushed_format;
use super::{Cause, Machine, Unmodelled};
use crate::input::choices::Choices;
use crate::opaque::families::Quirks;
use crate::opaque::{ConstantVectors, IntrinsicOracle, Probe, ProbeArgument, Unanswered};
use crate::{Flags, Function, Node, Type, mask};

/// The flags under which LLVM may round otherwise.
const LOOSENING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::AFN).union(Flags::CONTRACT);

/// One lane of a passed operand.
#[derive(Clone, Copy)]
struct Lane {
    /// Zero under `unknown`.
    bits: u128,
    unknown: u128,
    width: u32,
    /// Whether it is data, as opposed to a mask or a constant that steers data.
    is_data: bool,
    /// The known bits in its place in another operand of its type.
    peer: u128,
}

/// What stands in the place of some bits.
#[derive(Clone, Copy, PartialEq)]
enum Filling {
    Own,
    Zeros,
    Ones,
    /// The number 1, which is also the least float.
    Least,
    /// A number that is positive and large, and as a float moderate.
    Large,
    /// The extremes of a signed number. Those of an unsigned one are `Zeros` and `Ones`.
    Lowest,
    Highest,
    Random,
    Peer,
}

impl Filling {
    fn of(self, lane: &Lane, random: &mut Choices) -> u128 {
        mask(lane.width)
            & match self {
                Filling::Own => lane.bits,
                Filling::Zeros => 0,
                Filling::Ones => u128::MAX,
                Filling::Least => 1,
                Filling::Large => u128::from_ne_bytes([0x41; 16]),
                Filling::Lowest => 1 << (lane.width - 1),
                Filling::Highest => mask(lane.width) >> 1,
                Filling::Random => u128::from(random.word()) << 64 | u128::from(random.word()),
                Filling::Peer => lane.peer,
            }
    }
}

/// Each filling of the known data, with those of the unknown bits that are compared with zeros there.
const TRIES: [(Filling, &[Filling]); 3] = {
    use Filling::*;
    [
        (Random, &[Random, Large, Ones, Least]),
        (Zeros, &[Large, Ones]),
        (Own, &[Random, Peer, Ones, Lowest, Highest]),
    ]
};

/// The lanes of the results, each unless it depends on unknown bits.
fn settled(
    lanes: &[Lane],
    run: impl Fn(&[u128]) -> Result<Vec<u128>, Unanswered>,
) -> Result<Vec<Option<u128>>, Unanswered> {
    let fill = |data: Filling, unknown: Filling| {
        let [for_data, for_unknown] = &mut [1, 2].map(|seed| Choices::new(&[], seed));
        run(&Vec::from_iter(lanes.iter().map(|lane| {
            let known = if lane.is_data { data.of(lane, for_data) } else { lane.bits };
            known & !lane.unknown | unknown.of(lane, for_unknown) & lane.unknown
        })))
    };
    let mut results = Vec::from_iter(fill(Filling::Own, Filling::Zeros)?.into_iter().map(Some));
    if lanes.iter().all(|lane| lane.unknown == 0) {
        return Ok(results);
    }
    for &(data, fillings) in &TRIES {
        let first = fill(data, Filling::Zeros)?;
        for &unknown in fillings {
            for ((result, first), other) in results.iter_mut().zip(&first).zip(fill(data, unknown)?)
            {
                result.take_if(|_| *first != other);
            }
            if results.iter().all(Option::is_none) {
                return Ok(results);
            }
        }
    }
    Ok(results)
}

/// An instruction with the lanes of each of its operands.
struct Question<'a> {
    function: &'a Function,
    node: &'a Node,
    operands: Vec<Vec<Datum>>,
    quirks: Quirks,
    vscale: u32,
}

impl Question<'_> {
    fn operand(&self, position: usize) -> &Node {
        &self.function[self.node.operands[position]]
    }

    fn passed_lanes(&self, probe: &Probe) -> Vec<Lane> {
        let mut lanes = Vec::new();
        for (position, argument) in probe.arguments.iter().enumerate() {
            let ProbeArgument::Passed(ty) = *argument else { continue };
            let is_peer = |&other: &usize| other != position && self.operand(other).ty == ty;
            let (peer, width) = ((0..self.operands.len()).rfind(is_peer), ty.lane().bits());
            let is_data = ty.is_vector() && width > 1 && !self.operand(position).op.is_constant();
            lanes.extend(self.operands[position].iter().enumerate().map(|(index, datum)| Lane {
                bits: datum.bits,
                unknown: if datum.is_spoilt() { mask(width) } else { datum.unknown },
                width,
                is_data,
                peer: peer.map_or(0, |peer| self.operands[peer][index].bits),
            }));
        }
        lanes
    }

    /// The lanes of all the results.
    fn ask(&self, oracle: &dyn IntrinsicOracle, probe: &Probe) -> Result<Vec<Datum>, Unanswered> {
        let lanes = self.passed_lanes(probe);
        let mut answers = settled(&lanes, |bits| oracle.run(probe, self.vscale, bits))?.into_iter();
        let worst = match self.operands.iter().flatten().map(|lane| lane.state).max() {
            Some(State::Poison) => State::Doubtful,
            state => state.unwrap_or_default(),
        };
        // LLVM may put its own operations here, which pass poison on whatever its bits are.
        let is_replaceable = || !probe.passed().any(Type::is_vector) || oracle.is_upgraded(probe);
        let spoils_all = worst != State::Defined && is_replaceable();
        let mut results = Vec::new();
        for &ty in &probe.results {
            for index in 0..ty.as_vector().map_or(1, |shape| shape.length(self.vscale)) {
                results.push(match answers.next().flatten().filter(|_| !spoils_all) {
                    Some(bits) => self.promised(ty.lane(), index, bits),
                    None => Datum::unknown(ty.lane().bits(), worst),
                });
            }
        }
        Ok(results)
    }

    /// What LLVM promises of the lane at `index`, for which the machine gave these bits.
    fn promised(&self, ty: Type, index: usize, bits: u128) -> Datum {
        let is_inactive =
            || self.operands.first().and_then(|it| it.get(index)) != Some(&Datum::defined(1));
        let above = |lanes: u32| !mask((lanes * self.operand(0).ty.lane().bits()).min(128));
        let (unknown, state) = match ty.as_float() {
            _ if self.quirks.contains(Quirks::ABANDONS_INACTIVE) && is_inactive() => {
                (u128::MAX, State::Undef)
            }
            _ if self.quirks.contains(Quirks::LANE_WIDE) && ty.is_int() => (above(1), State::Undef),
            _ if self.quirks.contains(Quirks::TWO_LANES_WIDE) => (above(2), State::Undef),
            Some(_) if self.node.flags.intersects(LOOSENING) => (u128::MAX, State::Open),
            _ => (0, State::Defined),
        };
        Datum::partial(bits, unknown & mask(ty.bits()), state)
    }
}

impl Machine<'_> {
    /// Replaces the operands in `passed` with the result. The live frames end at slot `end`.
    pub(super) fn run_probe(
        &mut self,
        probe: &Probe,
        quirks: Quirks,
        (function, node): (&Function, &Node),
        end: usize,
    ) -> Result<(), Cause> {
        let (module, passed) = (self.memory.module, std::mem::take(&mut self.passed));
        let oracle =
            module.oracle.as_deref().ok_or(Unmodelled::Intrinsic(Unanswered::NoCompiler))?;
        let operands = passed.into_iter().zip(&node.operands);
        let operands =
            operands.map(|(it, &value)| self.given(it, function[value].ty, node, quirks));
        let operands = operands.collect();
        let question = Question { function, node, operands, quirks, vscale: self.vectors.vscale };
        let lanes = question.ask(oracle, probe).or_else(|reason| {
            let written = Probe::of(&module.types, function, node, ConstantVectors::Written);
            let written = written.filter(|_| reason == Unanswered::Uncompiled).ok_or(reason)?;
            question.ask(oracle, &written)
        });
        let mut lanes = lanes.map_err(Unmodelled::Intrinsic)?.into_iter();
        self.vectors.make_room(&mut self.slots[..end])?;
        for &ty in &probe.results {
            let count = ty.as_vector().map_or(1, |shape| shape.length(self.vectors.vscale));
            let own = lanes.by_ref().take(count);
            let own = Vec::from_iter(own.map(|lane| self.taken(lane, ty, node, quirks)));
            let leaf = ty.as_vector().map_or(own[0], |shape| self.vectors.repeating(&own, shape));
            self.passed.push(leaf);
        }
        Ok(())
    }

    /// The lanes of an operand, without the bits that LLVM need not heed.
    fn given(&mut self, operand: Datum, ty: Type, node: &Node, quirks: Quirks) -> Vec<Datum> {
        let lanes =
            ty.as_vector().map_or(vec![operand], |shape| self.vectors.lanes(operand, shape));
        let heeded = |lane: Datum| {
            let lane = self.memory.as_bits(lane, ty.lane().bits());
            match ty.lane().as_float() {
                _ if self.may_be_flushed(lane, ty, node) => {
                    Datum::unknown(ty.lane().bits(), lane.state)
                }
                Some(format)
                    if quirks.contains(Quirks::IGNORES_SIGNALS)
                        && format.is_signalling(lane.bits) =>
                {
                    Datum::partial(lane.bits, lane.unknown | format.quiet_bit(), lane.state)
                }
                _ => lane,
            }
        };
        lanes.into_iter().map(heeded).collect()
    }

    /// A lane of a result of type `ty`. A NaN may be any other.
    fn taken(&mut self, lane: Datum, ty: Type, node: &Node, quirks: Quirks) -> Datum {
        match ty.lane().as_float().filter(|_| lane.is_defined()) {
            Some(format) if format.is_nan(lane.bits) && !quirks.contains(Quirks::KEEPS_NANS) => {
                self.memory.floats.any_nan(format)
            }
            _ if self.may_be_flushed(lane, ty, node) => {
                Datum::unknown(ty.lane().bits(), lane.state)
            }
            _ => lane,
        }
    }

    fn may_be_flushed(&self, lane: Datum, ty: Type, node: &Node) -> bool {
        flushed_format(&self.memory.module.types, node.op, ty).is_some_and(|format| {
            (1..=format.fraction_mask()).contains(&format.magnitude(lane.bits))
        })
    }
}

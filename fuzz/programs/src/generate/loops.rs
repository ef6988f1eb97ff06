//! Loops that really iterate and always end, and the ways of leaving them.
//!
//! A loop is a ring of one or more headers, each of which may be entered from outside. Every edge
//! from inside to a header advances the loop's counter, and the counter is tested between any two
//! such edges, so no path can go round more often than the counter allows.

use phizz_ir::{BinaryOp, Op, Predicate, Type, Value};
use smallvec::SmallVec;

use super::body::Generator;
use super::control::Label;
use super::places::Place;
use super::swarm::Features;

/// Beyond this many instructions from its end, an early exit would leave too much unexecuted.
const EXIT_REACH: u32 = 60;

#[derive(Clone, Copy)]
enum Advance {
    By(BinaryOp, u128),
    ClearLowestBit,
    /// A pointer walks through this place, by so many bytes.
    Walk(Place, u32),
}

#[derive(Clone, Copy)]
struct Counter {
    start: Value,
    advance: Advance,
    /// The loop goes on while the counter has this relation to the limit.
    predicate: Predicate,
    limit: Value,
}

#[derive(Clone)]
pub struct Loop {
    /// Each with its counter's phi.
    headers: SmallVec<[(Label, Value); 1]>,
    /// The header that the current block lies behind.
    current: usize,
    exit: Label,
    counter: Counter,
    tests_first: bool,
    /// The carried values move one phi along in each iteration.
    rotates: bool,
    end: u32,
}

impl Generator<'_> {
    pub fn counted_loop(&mut self) {
        let repeats = self.body.nesting.repeats;
        let Some(size) = self.nested_size(10).filter(|_| repeats <= 6) else { return };
        let irreducible = self.has(Features::IRREDUCIBLE) && size >= 16 && self.choices.percent(50);
        let entries = if irreducible { self.choices.pick(&[2, 2, 3]) } else { 1 };
        let trips = match repeats == 1 && size < 20 && self.choices.percent(6) {
            true => self.choices.between(5, 20),
            false => self.choices.between(2, if repeats == 1 { 4 } else { 2 }).max(entries),
        };
        let counter = self.deciding(|generator| generator.counter(trips));
        let rotates = self.choices.percent(30);
        let mut types = self.carried_types();
        if rotates {
            let ty = self.data_type();
            types.insert_many(0, (0..self.choices.between(2, 5).min(size / 5)).map(|_| ty));
        }
        let (exit, tests_first) = (self.fresh_label(), self.choices.percent(25));
        let headers = (0..entries).map(|_| self.header(&types, counter.start)).collect();
        let state = Loop {
            headers,
            current: 0,
            exit,
            counter,
            tests_first,
            rotates,
            end: self.emitted + size,
        };
        self.enter_loop(&state);
        let exit = state.exit.clone();
        self.body.loops.push(state);
        for index in 0..entries as usize {
            self.segment(index, size / entries, trips);
        }
        self.body.loops.pop();
        self.arrive(&exit);
    }

    fn header(&mut self, types: &[Type], start: Value) -> (Label, Value) {
        let label = self.label(types);
        let phi = self.phi(label.block, self.type_of(start));
        self.set_uniform(phi, self.is_uniform(start));
        self.set_samples(phi, [0, 1, 2, 3].map(|step| step & phizz_ir::mask(self.width_of(start))));
        self.side_edge(&label);
        self.add_incoming(phi, start);
        (label, phi)
    }

    fn enter_loop(&mut self, state: &Loop) {
        let blocks: SmallVec<[_; 3]> = state.headers.iter().map(|(label, _)| label.block).collect();
        match blocks[..] {
            [_] => self.terminate(Op::Jump, &[], &blocks),
            [_, _] => {
                let condition = self.condition();
                self.terminate(Op::Branch, &[condition], &blocks)
            }
            _ => {
                let selector = self.bounded(Type::I32, 4);
                let operands = [selector, self.integer(Type::I32, 1), self.integer(Type::I32, 2)];
                self.terminate(Op::Switch, &operands, &blocks)
            }
        };
    }

    /// A counter that allows from 1 to `trips` iterations.
    fn counter(&mut self, trips: u32) -> Counter {
        use Predicate::*;
        let kind = self.choices.below(10);
        if kind == 0 && self.has(Features::MEMORY) {
            let stride = self.choices.pick(&[1, 2, 4, 8]).min(1 << (24 / trips).ilog2());
            let place = self.plain_place(stride * trips, false);
            let limit = self.displace(place, (stride * trips) as i32).pointer;
            let advance = Advance::Walk(place.spread(stride, trips), stride);
            return Counter {
                start: place.pointer,
                advance,
                predicate: self.choices.pick(&[Ne, Ult]),
                limit,
            };
        }
        let ty = Some(self.swarm_type()).filter(|ty| ty.bits() >= 8).unwrap_or(Type::I32);
        let zero = self.integer(ty, 0);
        let count = |generator: &mut Self| match generator.choices.percent(50) {
            true => generator.integer(ty, trips.into()),
            false => {
                let fewer = generator.bounded(ty, 2);
                let most = generator.integer(ty, trips.into());
                generator.binary(BinaryOp::Sub, most, fewer)
            }
        };
        let (start, advance, predicates, limit): (_, _, &[_], _) = match kind {
            0..4 => (zero, Advance::By(BinaryOp::Add, 1), &[Ne, Ult, Slt], count(self)),
            4..7 => {
                let advance = self
                    .choices
                    .pick(&[Advance::By(BinaryOp::Sub, 1), Advance::By(BinaryOp::Add, u128::MAX)]);
                (count(self), advance, &[Ne, Ugt, Sgt], zero)
            }
            7 | 8 => {
                // An odd step meets no value twice, however it wraps.
                let step = self.constants.draw(&mut self.choices, ty.bits()) | 1;
                let start = if kind == 7 { self.constant(ty) } else { self.operand(ty) };
                let limit =
                    self.with_constant(BinaryOp::Add, start, step.wrapping_mul(trips.into()));
                (start, Advance::By(BinaryOp::Add, step), &[Ne], limit)
            }
            _ => {
                let bits = self.bounded(ty, 1 << trips.min(4));
                let start = self.with_constant(BinaryOp::Or, bits, 1 << (trips.min(4) - 1));
                (
                    start,
                    self.choices.pick(&[Advance::By(BinaryOp::LShr, 1), Advance::ClearLowestBit]),
                    &[Ne],
                    zero,
                )
            }
        };
        Counter { start, advance, predicate: self.choices.pick(predicates), limit }
    }

    /// The code from one header of the innermost loop to the next.
    fn segment(&mut self, index: usize, size: u32, trips: u32) {
        let level = self.body.loops.len() - 1;
        self.body.loops[level].current = index;
        let state = self.body.loops[level].clone();
        let (header, phi) = &state.headers[index];
        let scope = self.open_scope(size);
        let nesting = &mut self.body.nesting;
        nesting.first_value = cranelift_entity::EntityRef::index(header.first_phi());
        nesting.repeats *= trips;
        nesting.visits =
            (nesting.visits * trips / (state.headers.len() as u32 + 1)).max(nesting.visits.min(8));
        self.arrive(header);
        if state.tests_first {
            self.side_edge(&state.exit);
            let (more, body) = (self.test(&state.counter, *phi), self.body.function.add_block());
            self.terminate(Op::Branch, &[more], &[body, state.exit.block]);
            self.move_to(body);
        }
        match state.counter.advance {
            Advance::Walk(place, _) => self.body.places.push(Place { pointer: *phi, ..place }),
            _ => self.body.pool.push(*phi),
        }
        self.fill();
        self.iterate(&state, (index + 1) % state.headers.len());
        let is_only_exit = self.body.function[state.exit.first_phi()].blocks.len() == 1;
        let escaping = self.escaping(header.block);
        match is_only_exit && state.headers.len() == 1 && !state.tests_first {
            true => self.close_keeping_values(scope),
            false => self.close_scope(scope),
        }
        escaping.into_iter().for_each(|value| self.offer(value));
    }

    fn test(&mut self, counter: &Counter, value: Value) -> Value {
        self.emit(Op::Compare(counter.predicate), Type::BOOL, &[value, counter.limit])
    }

    /// Ends the scope's last block by going to a header, or to the exit once the count is up.
    fn iterate(&mut self, state: &Loop, target: usize) {
        let ((current, count), (header, phi)) =
            (&state.headers[state.current], &state.headers[target]);
        let mut rotated = SmallVec::<[Value; 8]>::new();
        if state.rotates {
            let ty = self.type_of(current.carried[0]);
            rotated
                .extend(current.carried.iter().copied().take_while(|&phi| self.type_of(phi) == ty));
            rotated.rotate_left(1);
            if self.choices.percent(40) {
                rotated[0] = self.transform(rotated[0]);
            }
        }
        self.supply(header, &rotated);
        if !state.tests_first {
            self.supply(&state.exit, &[]);
        }
        self.fold_unseen();
        self.supply_checksum(header);
        let next = match state.counter.advance {
            Advance::By(op, bits) => self.with_constant(op, *count, bits),
            Advance::ClearLowestBit => {
                let less = self.with_constant(BinaryOp::Add, *count, u128::MAX);
                self.binary(BinaryOp::And, *count, less)
            }
            Advance::Walk(place, stride) => {
                self.displace(Place { pointer: *count, ..place }, stride as i32).pointer
            }
        };
        self.add_incoming(*phi, next);
        if state.tests_first {
            self.terminate(Op::Jump, &[], &[header.block]);
            return;
        }
        self.supply_checksum(&state.exit);
        let inverted = self.choices.percent(40);
        let predicate =
            if inverted { state.counter.predicate.inverse() } else { state.counter.predicate };
        let condition = self.test(&Counter { predicate, ..state.counter }, next);
        let blocks = if inverted {
            [state.exit.block, header.block]
        } else {
            [header.block, state.exit.block]
        };
        self.terminate(Op::Branch, &[condition], &blocks);
    }

    fn enclosing_loop(&mut self) -> Option<Loop> {
        let level = self.choices.index(self.body.loops.len());
        self.body.loops.get(level).filter(|state| state.end <= self.emitted + EXIT_REACH).cloned()
    }

    /// Ends the scope's last block with a break, a continue or a return, if one is in reach.
    pub fn exit(&mut self) -> bool {
        match (self.enclosing_loop(), self.choices.below(8)) {
            (Some(state), 0..3) => self.leave_to(&state.exit),
            (Some(state), 3..7) => {
                let target = self.choices.index(state.headers.len());
                self.iterate(&state, target);
            }
            _ if self.body.end <= self.emitted + EXIT_REACH => self.finish(),
            _ => return false,
        }
        true
    }

    /// A conditional break on a critical edge.
    pub fn side_exit(&mut self) {
        let Some(state) = self.enclosing_loop() else { return };
        self.side_edge(&state.exit);
        let (condition, next) = (self.deciding(Self::condition), self.body.function.add_block());
        self.steered_branch(condition, next, state.exit.block);
        self.move_to(next);
        self.body.nesting.visits /= 2;
    }
}

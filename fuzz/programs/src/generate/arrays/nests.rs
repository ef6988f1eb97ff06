//! Counted loops over arrays, one or two deep, with the subscripts, reductions and recurrences that
//! scalar evolution and the loop vectoriser know.
//!
//! They run long enough for a vector body and its remainder. Every array of a nest is long enough for
//! each of its subscripts.

use phizz_ir::float::FloatOp;
use phizz_ir::{BinaryOp, Block, Node, Op, Position, Predicate, Sign, Type, Value};
use smallvec::SmallVec;

use super::{ArrayShape, Walk};
use crate::generate::body::Generator;
use crate::generate::leaves::Demand;
use crate::generate::places::Place;

/// The fewest instructions that a nest and its call take.
const LEAST_SIZE: u32 = 24;
/// The most that a subscript adds to its multiple of the counter.
const MOST_OFFSET: u32 = 3;

/// One loop of a nest.
#[derive(Clone, Copy)]
struct Level {
    preheader: Block,
    header: Block,
    exit: Block,
    counter: Value,
    /// Runs through the numbers below `most_trips`, or the first of them, in either direction.
    position: Value,
    most_trips: u32,
    limit: Value,
    counts_down: bool,
    tests_first: bool,
}

#[derive(Clone)]
pub struct Nest {
    /// The outermost is first.
    levels: Vec<Level>,
    /// Of the innermost loop's subscripts.
    stride: u32,
    /// Whether the outer loop is the one that goes through adjacent elements.
    is_transposed: bool,
    has_named_arrays: bool,
    arrays: Vec<(Type, Value)>,
}

/// A value that each iteration hands to the next.
#[derive(Clone)]
struct Carried {
    /// One in each level's header.
    phis: SmallVec<[Value; 2]>,
    next: Value,
    is_result: bool,
}

impl Generator<'_> {
    pub fn loop_nest(&mut self) {
        if self.may_call_leaf(LEAST_SIZE) {
            let size = self.room().min(self.choices.pick(&[0, 0, 35, 50]));
            // A back end also meets loops that have been vectorised.
            let keeps_vectors = self.choices.percent(50);
            self.call_array_function(keeps_vectors, |g| g.write_nest(size));
        }
    }

    fn write_nest(&mut self, size: u32) {
        let (end, is_deep) =
            (self.emitted + size.saturating_sub(LEAST_SIZE / 2), self.choices.percent(30));
        let stride = if is_deep { 1 } else { self.choices.pick(&[1, 1, 1, 1, 1, 2, 3, 4]) };
        let trips = match is_deep {
            _ if self.swarm.vectors.is_some() => vec![self.choices.between(3, 8) / stride + 1],
            true => vec![self.choices.between(2, 4), self.choices.pick(&[4, 9, 18, 24])],
            false => vec![self.choices.pick(&[20, 37, 48, 70]).min(100 / stride)],
        };
        let ty = if self.choices.percent(70) { self.pointer_integer() } else { Type::I32 };
        let levels = Vec::from_iter(trips.into_iter().map(|trips| self.open_level(ty, trips)));
        let [is_transposed, has_named_arrays] = [40, 50].map(|chance| self.choices.percent(chance));
        let nest = Nest {
            levels: levels.clone(),
            stride,
            is_transposed,
            has_named_arrays,
            arrays: Vec::new(),
        };
        self.set_walk(Some(Walk::Nest(nest)));
        let mut carried = Vec::new();
        let early = self.choices.percent(10).then(|| self.early_exit(&levels, &mut carried));
        loop {
            self.body.pool.clear();
            self.nest_statement(&levels, &mut carried);
            if self.emitted >= end {
                break;
            }
        }
        self.set_walk(None);
        for (depth, level) in levels.iter().enumerate().rev() {
            self.close_level(
                level,
                depth,
                &mut carried,
                early.filter(|_| depth + 1 == levels.len()),
            );
        }
        self.body.pool.clear();
        self.body.unseen = carried.iter().filter(|it| it.is_result).map(|it| it.next).collect();
    }

    fn open_level(&mut self, ty: Type, most_trips: u32) -> Level {
        let variable =
            self.choices.percent(70).then(|| self.demand(ty, Demand::Count(most_trips))).flatten();
        let count = variable.unwrap_or_else(|| self.integer(ty, most_trips.into()));
        let [counts_down, tests_first] = [20, 20].map(|chance| self.choices.percent(chance));
        let (preheader, zero) = (self.body.block, self.integer(ty, 0));
        let [header, exit] = [(); 2].map(|()| self.body.function.add_block());
        let (counter, (start, limit)) =
            (self.phi(header, ty), if counts_down { (count, zero) } else { (zero, count) });
        self.add_incoming(counter, start);
        self.terminate(Op::Jump, &[], &[header]);
        self.move_to(header);
        let mut level = Level {
            preheader,
            header,
            exit,
            counter,
            position: counter,
            most_trips,
            limit,
            counts_down,
            tests_first,
        };
        if tests_first {
            let body = self.body.function.add_block();
            self.test_level(&level, counter, body);
            self.move_to(body);
        }
        if counts_down {
            level.position = self.with_constant(BinaryOp::Add, counter, u128::MAX);
        }
        self.body.nesting.repeats *= most_trips;
        level
    }

    fn test_level(&mut self, level: &Level, counter: Value, onward: Block) {
        use Predicate::*;
        let predicate =
            self.choices.pick(if level.counts_down { &[Ne, Ugt, Sgt] } else { &[Ne, Ult, Slt] });
        let (predicate, blocks) = match self.choices.percent(40) {
            true => (predicate.inverse(), [level.exit, onward]),
            false => (predicate, [onward, level.exit]),
        };
        let condition = self.compare(predicate, counter, level.limit);
        self.terminate(Op::Branch, &[condition], &blocks);
    }

    /// `early` is a block that leaves it before any value has moved on.
    fn close_level(
        &mut self,
        level: &Level,
        depth: usize,
        carried: &mut [Carried],
        early: Option<Block>,
    ) {
        let next = match level.counts_down {
            true => level.position,
            false => self.with_constant(BinaryOp::Add, level.counter, 1),
        };
        self.add_incoming(level.counter, next);
        carried.iter().for_each(|it| self.add_incoming(it.phis[depth], it.next));
        let latch = self.body.block;
        match level.tests_first {
            true => _ = self.terminate(Op::Jump, &[], &[level.header]),
            false => self.test_level(level, next, level.header),
        }
        self.body.nesting.repeats /= level.most_trips;
        self.move_to(level.exit);
        for Carried { phis, next, .. } in carried {
            if level.tests_first {
                *next = phis[depth];
            } else if let Some(early) = early {
                let merged = self.phi(level.exit, self.type_of(*next));
                self.body.function[merged].add_incoming(latch, *next);
                self.body.function[merged].add_incoming(early, phis[depth]);
                *next = merged;
            }
        }
    }

    /// A search that leaves the innermost loop, and gives how far it came.
    fn early_exit(&mut self, levels: &[Level], carried: &mut Vec<Carried>) -> Block {
        let (inner, ty) = (levels[levels.len() - 1], self.swarm_type());
        let element = self.operand(ty);
        let key = self.demand(ty, Demand::Below(8)).unwrap_or_else(|| self.integer(ty, 0));
        let (is_found, onward) =
            (self.compare(Predicate::Eq, element, key), self.body.function.add_block());
        self.terminate(Op::Branch, &[is_found], &[inner.exit, onward]);
        let early = self.body.block;
        self.move_to(onward);
        let phis = self.carry(levels, self.type_of(inner.position));
        carried.push(Carried { phis, next: inner.position, is_result: true });
        early
    }

    /// Phis that start from a constant or a parameter.
    fn carry(&mut self, levels: &[Level], ty: Type) -> SmallVec<[Value; 2]> {
        let parameter = self.choices.percent(40).then(|| self.demand(ty, Demand::Any)).flatten();
        let mut start = parameter.unwrap_or_else(|| {
            if self.choices.percent(50) { self.integer(ty, 0) } else { self.constant(ty) }
        });
        let mut phi_in = |level: &Level| {
            let phi = self.insert(Node::new(Op::Phi, ty, &[]), Position::Start(level.header));
            self.body.function[phi]
                .add_incoming(level.preheader, std::mem::replace(&mut start, phi));
            phi
        };
        levels.iter().map(&mut phi_in).collect()
    }

    fn nest_statement(&mut self, levels: &[Level], carried: &mut Vec<Carried>) {
        match self.choices.below(20) {
            ..6 => self.store_expression(),
            6 => {
                // A fill or a copy.
                let ty = self.data_type();
                let value =
                    if self.choices.percent(40) { self.integer(ty, 0) } else { self.operand(ty) };
                self.store_in_nest(value);
            }
            7 | 8 => {
                let condition = self.condition();
                self.only_if(condition, Self::store_expression);
            }
            9..16 => carried.push(self.reduction_in_nest(levels)),
            16 => {
                // The last position or constant at which a condition held.
                let (condition, position) = (self.condition(), levels[levels.len() - 1].position);
                let ty = self.type_of(position);
                let found = if self.choices.percent(60) { position } else { self.constant(ty) };
                let phis = self.carry(levels, ty);
                let next = self.select(condition, found, phis[levels.len() - 1]);
                carried.push(Carried { phis, next, is_result: true });
            }
            kind => {
                // An expression of the last iteration's element, or of a further induction variable.
                let ty = if kind == 17 { self.swarm_type() } else { self.data_type() };
                let phis = self.carry(levels, ty);
                let previous = phis[levels.len() - 1];
                let next = match kind {
                    17 => {
                        let step = self
                            .demand(ty, Demand::Any)
                            .filter(|_| ty.bits() > 8)
                            .unwrap_or_else(|| self.constant(ty));
                        self.binary(BinaryOp::Add, previous, step)
                    }
                    _ => self.operand(ty),
                };
                let (other, is_result) =
                    (if kind == 17 { self.operand(ty) } else { next }, self.choices.percent(30));
                let value = self.joined(other, previous);
                let value = self.chain(value, &[0, 1]);
                self.store_in_nest(value);
                carried.push(Carried { phis, next, is_result });
            }
        }
        self.body.unseen.clear();
    }

    fn reduction_in_nest(&mut self, levels: &[Level]) -> Carried {
        use {BinaryOp::*, FloatOp::*};
        let mut term = self.element_expression();
        if self.type_of(term).is_int() && self.choices.percent(40) {
            let wide =
                self.type_of(term).max(self.choices.pick(&[Type::I32, Type::I32, Type::I64]));
            term = self.convert(term, wide);
        }
        let phis = self.carry(levels, self.type_of(term));
        let total = phis[levels.len() - 1];
        let mut next = if self.type_of(term).lane().is_float() {
            let op = self.choices.pick(&[FAdd, FAdd, FMul, MinNum, MaxNum, Minimum, Maximum]);
            self.on_floats(op, &[total, term])
        } else {
            let op = self
                .choices
                .pick(&[Add, Add, Add, Add, Sub, Mul, And, Or, Xor, SMin, SMax, UMin, UMax]);
            self.binary(op, total, term)
        };
        if self.choices.percent(15) {
            let condition = self.condition();
            next = self.select(condition, next, total);
        }
        Carried { phis, next, is_result: true }
    }

    fn store_expression(&mut self) {
        let value = self.element_expression();
        self.store_in_nest(value);
    }

    /// Under a stride, it mostly fills the gaps too.
    fn store_in_nest(&mut self, value: Value) {
        let mut value = self.convert(value, super::element_for(self.type_of(value)));
        let Some(Walk::Nest(mut nest)) = self.set_walk(None) else {
            unreachable!("it is in a nest")
        };
        let ty = self.type_of(value);
        let array = self.array_in_nest(&mut nest, ty);
        let members = if self.choices.percent(70) { nest.stride } else { 1 };
        for member in 0..members {
            if member > 0 {
                let constant = self.constant(ty);
                value = self.joined(value, constant);
            }
            let place = self.subscript(&nest, array, ty, member);
            self.store_element(value, place);
        }
        self.set_walk(Some(Walk::Nest(nest)));
    }

    /// Mostly an element, and else the counter. `None` leaves it to be invariant.
    pub(super) fn nest_operand(&mut self, nest: &mut Nest, ty: Type) -> Option<Value> {
        let level = self.choices.pick(&nest.levels);
        match self.choices.below(20) {
            ..3 if !self.body.pool.is_empty() => return None,
            3 if ty.is_int() => return Some(self.convert(level.position, ty)),
            _ => {}
        }
        let array = self.array_in_nest(nest, ty);
        let place = match self.choices.below(20) {
            0 => {
                // By an index that is itself an element.
                let indices = self.array_in_nest(nest, Type::I32);
                let place = self.subscript(nest, indices, Type::I32, 0);
                let index = self.load(Type::I32, place);
                let index = self.confine(index, nest.length());
                self.element_place(ty, ty, &[array, index])
            }
            1 | 2 => self.element_place(ty, ty, &[array, level.position]),
            kind => {
                let offset =
                    self.choices.below(if kind < 6 { MOST_OFFSET + 1 } else { nest.stride });
                self.subscript(nest, array, ty, offset)
            }
        };
        Some(self.load(ty, place))
    }

    /// Mostly a new one. One that is used twice may carry a dependence.
    fn array_in_nest(&mut self, nest: &mut Nest, element: Type) -> Value {
        let known = self.choices.recent(&nest.arrays, 4, |it| it.0 == element);
        let chance = if nest.stride > 1 || nest.arrays.len() > 3 { 50 } else { 20 };
        known.filter(|_| self.choices.percent(chance)).map(|it| it.1).unwrap_or_else(|| {
            let array =
                self.array(ArrayShape { element, length: nest.length() }, nest.has_named_arrays);
            nest.arrays.push((element, array));
            array
        })
    }

    fn subscript(&mut self, nest: &Nest, array: Value, element: Type, offset: u32) -> Place {
        let (minor, major) = match nest.levels[..] {
            [outer, inner] if nest.is_transposed => (outer, Some(inner)),
            [outer, inner] => (inner, Some(outer)),
            _ => (nest.levels[0], None),
        };
        let mut index = minor.position;
        for (op, number, neutral) in [(BinaryOp::Mul, nest.stride, 1), (BinaryOp::Add, offset, 0)] {
            if number != neutral {
                index = self.with_constant(op, index, number.into());
            }
        }
        let (whole, sign) =
            (self.pointer_integer(), self.choices.pick(&[Sign::Signed, Sign::Unsigned]));
        let Some(major) = major else {
            let index = self.resize(index, whole, sign);
            return self.element_place(element, element, &[array, index]);
        };
        if nest.has_named_arrays {
            let row = self.module.types.array(element, minor.most_trips.into());
            let [row_index, index] = [major.position, index].map(|it| self.resize(it, whole, sign));
            return self.element_place(row, element, &[array, row_index, index]);
        }
        let start = self.with_constant(BinaryOp::Mul, major.position, minor.most_trips.into());
        let index = self.binary(BinaryOp::Add, start, index);
        let index = self.resize(index, whole, sign);
        self.element_place(element, element, &[array, index])
    }
}

impl Nest {
    fn length(&self) -> u32 {
        self.stride * self.levels.iter().map(|level| level.most_trips).product::<u32>()
            + MOST_OFFSET
    }
}

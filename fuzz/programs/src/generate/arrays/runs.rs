//! One expression, written out for each of several adjacent elements, as the SLP vectoriser and the
//! merging of loads and stores want it.
//!
//! Each lane replays the choices of the first, so all have its shape. A lane that strays, as when a
//! value proves constant there, is still valid.

use phizz_ir::float::FloatOp;
use phizz_ir::{BinaryOp, Op, Type, Value};

use super::{ArrayShape, Walk};
use crate::generate::body::Generator;
use crate::generate::leaves::Demand;

/// The fewest instructions that a run and its call take.
const LEAST_SIZE: u32 = 24;
const MOST_LANES: u32 = 16;
/// Enough for each [`Order`].
const LENGTH: u32 = 2 * MOST_LANES;

/// Which element a lane has.
#[derive(Clone, Copy)]
enum Order {
    /// Its own number, with these bits flipped.
    Flipped(u32),
    EveryOther,
    Shifted,
}

/// What one operand of the expression is in each lane.
#[derive(Clone, Copy)]
enum Column {
    Elements(Value, Order),
    Shared(Value),
    Constants,
}

#[derive(Clone)]
pub struct Run {
    lane: u32,
    has_named_arrays: bool,
    columns: Vec<(Type, Column)>,
    /// How many of them this lane has used.
    used: usize,
}

impl Generator<'_> {
    pub fn adjacent_run(&mut self) {
        if self.may_call_leaf(LEAST_SIZE) {
            let size = self.room();
            self.call_array_function(false, |g| g.write_run(size));
        }
    }

    fn write_run(&mut self, size: u32) {
        let (has_named_arrays, alternates) = (self.choices.percent(50), self.choices.percent(15));
        let wanted = self.choices.pick(&[2, 3, 4, 4, 4, 4, 8, 8, 8, MOST_LANES]);
        self.set_walk(Some(Walk::Run(Run {
            lane: 0,
            has_named_arrays,
            columns: Vec::new(),
            used: 0,
        })));
        let (start, replayed) = (self.emitted, (self.choices.clone(), self.constants.clone()));
        let mut values = vec![self.element_expression()];
        let (ty, fitting) = (self.type_of(values[0]), size / (self.emitted - start + 2));
        for lane in 1..wanted.min(1 << fitting.max(2).ilog2()) {
            if let Some(Walk::Run(run)) = self.set_walk(None) {
                self.set_walk(Some(Walk::Run(Run { lane, used: 0, ..run })));
            }
            (self.choices, self.constants) = replayed.clone();
            self.body.pool.clear();
            let value = self.element_expression();
            if alternates && lane % 2 == 1 {
                self.alternate(value);
            }
            values.extend((self.type_of(value) == ty).then_some(value));
        }
        self.set_walk(None);
        if self.choices.percent(30) {
            let total = self.reduce_run(values);
            return self.offer(total);
        }
        let array = self.array(ArrayShape { element: ty, length: LENGTH }, has_named_arrays);
        let mut stores = Vec::from_iter((0..).zip(values));
        if self.choices.percent(20) {
            stores.reverse();
        }
        // A use from outside needs its lane back.
        if self.choices.percent(15) {
            self.offer(stores[0].1);
        }
        let unseen = self.body.unseen.clone();
        for (position, value) in stores {
            let position = self.size_constant(position);
            let place = self.element_place(ty, ty, &[array, position]);
            self.store_element(value, place);
        }
        self.body.unseen = unseen;
    }

    /// Exchanges a sum and a difference.
    fn alternate(&mut self, value: Value) {
        let is_guard = self.decisions.is_pending(self.body.id, value);
        let op = &mut self.body.function[value].op;
        *op = match *op {
            op if is_guard => op,
            Op::Binary(BinaryOp::Add) => Op::Binary(BinaryOp::Sub),
            Op::Binary(BinaryOp::Sub) => Op::Binary(BinaryOp::Add),
            Op::Float(FloatOp::FSub) => Op::Float(FloatOp::FAdd),
            op => op,
        };
    }

    /// In a chain, or in a tree.
    fn reduce_run(&mut self, mut values: Vec<Value>) -> Value {
        use {BinaryOp::*, FloatOp::*};
        let op = self.choices.pick(&[Add, Add, Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax]);
        let (on_floats, is_tree) =
            (self.choices.pick(&[FAdd, Minimum, Maximum]), self.choices.percent(40));
        while let [left, right, ..] = values[..] {
            let total = match self.type_of(left).is_float() {
                true => self.on_floats(on_floats, &[left, right]),
                false => self.binary(op, left, right),
            };
            values.drain(..2);
            values.insert(if is_tree { values.len() } else { 0 }, total);
        }
        values[0]
    }

    pub(super) fn run_operand(&mut self, run: &mut Run, ty: Type) -> Value {
        let known = run.columns.get(run.used).filter(|it| it.0 == ty).map(|it| it.1);
        let column = known.unwrap_or_else(|| {
            let column = self.column(run, ty);
            run.columns.insert(run.used, (ty, column));
            column
        });
        run.used += 1;
        match column {
            Column::Shared(value) => value,
            Column::Constants => {
                // The replay would give each lane the same.
                (0..run.lane).for_each(|_| _ = self.choices.noise());
                let usual = self.constants.clone();
                let constant = self.constant(ty);
                self.constants = usual;
                constant
            }
            Column::Elements(array, order) => {
                let position = self.size_constant(u128::from(match order {
                    Order::Flipped(bits) => run.lane ^ bits,
                    Order::EveryOther => 2 * run.lane,
                    Order::Shifted => run.lane + 1,
                }));
                let place = self.aside(|g| g.element_place(ty, ty, &[array, position]));
                self.load(ty, place)
            }
        }
    }

    fn column(&mut self, run: &Run, ty: Type) -> Column {
        let same = run.columns.iter().find_map(|it| match *it {
            (own, Column::Elements(array, _)) if own == ty => Some(array),
            _ => None,
        });
        match (self.choices.below(10), same) {
            (0, _) if let Some(parameter) = self.demand(ty, Demand::Any) => {
                Column::Shared(parameter)
            }
            (1, _) if run.used > 0 => Column::Constants,
            (2, Some(array)) => {
                Column::Elements(array, self.choices.pick(&[Order::Shifted, Order::Flipped(1)]))
            }
            _ => {
                let array =
                    self.array(ArrayShape { element: ty, length: LENGTH }, run.has_named_arrays);
                let unusual = self.choices.pick(&[
                    Order::Flipped(1),
                    Order::Flipped(3),
                    Order::EveryOther,
                    Order::Shifted,
                ]);
                Column::Elements(
                    array,
                    if self.choices.percent(20) { unusual } else { Order::Flipped(0) },
                )
            }
        }
    }
}

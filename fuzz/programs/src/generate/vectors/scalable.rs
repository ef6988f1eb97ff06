//! What only scalable vectors have, in portable IR: their types, `stepvector`, `vscale`, and loops
//! that walk an array under a predicate.

use cranelift_entity::EntityRef;
use phizz_ir::float::FloatOp;
use phizz_ir::vector::{Reduction, Vector, VectorOp};
use phizz_ir::{BinaryOp, Flags, Op, Type, Value};
use phizz_platform::ScalableVectors;

use super::predicate_of;
use crate::generate::body::Generator;
use crate::generate::choices::Choices;
use crate::generate::places::Place;
use crate::generate::swarm::{ALWAYS, Features, StatementTable};

/// A loop goes round no more often than this.
const MOST_TRIPS: u32 = 3;

pub const STATEMENTS: StatementTable = &[
    (1, ALWAYS, |g| {
        let (lanes, ty) = (g.vector_type(), g.choices.pick(&[Type::I32, Type::I64]));
        let count = g.count_lanes(lanes, ty);
        g.offer(count);
    }),
    (3, Features::MEMORY.union(Features::LOOPS), |g| g.strip_mined_loop()),
];

/// Whether registers hold it, and at their longest it has no more lanes than an `i8` can number.
pub fn fits(shape: Vector, registers: ScalableVectors) -> bool {
    let ScalableVectors { granule_bits, most_bits, largest_group, .. } = registers;
    shape.least_bits() <= granule_bits * largest_group
        && u32::from(shape.count) * 64 >= granule_bits
        && shape.length(most_bits / granule_bits) <= 256
        && shape.count.is_power_of_two()
        && matches!(shape.lane().bits(), 1 | 8 | 16 | 32 | 64)
}

/// Each fills one register. Where registers form groups, some take half of one, or several.
pub fn draw_types(
    choices: &mut Choices,
    registers: ScalableVectors,
    has_floats: bool,
) -> [Type; 3] {
    [(); 3].map(|()| {
        let lane = match choices.percent(25) && has_floats {
            true => choices.pick(&[Type::FLOAT, Type::DOUBLE]),
            false => {
                choices.pick(&[Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::I64])
            }
        };
        let filling = |halves: u32| {
            let count = registers.granule_bits * halves / 2 / lane.bits();
            Vector::new(lane, count as u16, true).expect("a lane is a number")
        };
        let grouped = filling(choices.pick(&[1, 2, 2, 2, 4, 4, 8, 16]));
        let is_taken = registers.largest_group > 1 && fits(grouped, registers);
        Type::Vector(if is_taken { grouped } else { filling(2) })
    })
}

impl Generator<'_> {
    /// Gives each lane its number times `step`.
    pub(super) fn multiples(&mut self, ty: Type, step: u128) -> Value {
        let numbers = self.vector(VectorOp::Steps, ty, &[]);
        self.with_constant(BinaryOp::Mul, numbers, step)
    }

    /// The number of lanes in a vector, as an integer of type `ty`.
    fn count_lanes(&mut self, vector: Type, ty: Type) -> Value {
        let vscale = self.vector(VectorOp::Scale, ty, &[]);
        let count = vector.as_vector().map_or(1, |shape| shape.count);
        self.with_constant(BinaryOp::Mul, vscale, count.into())
    }

    /// Walks an array whose length is no multiple of the vector's, and sums what it computes.
    fn strip_mined_loop(&mut self) {
        let repeats = self.body.nesting.repeats;
        let Some(size) = self.nested_size(16).filter(|_| repeats <= 2) else { return };
        let (ty, index_type) = (self.vector_type(), self.pointer_integer());
        let (predicate, lanes) = (predicate_of(ty), self.lane_count(ty));
        let most = self.choices.between(lanes + 1, 2 * lanes + 1);
        let (array, fewer) = (self.lane_place(ty, most, true), self.bounded(index_type, lanes));
        let [zero, limit] = [0, most].map(|count| self.size_constant(count.into()));
        let end = self.binary(BinaryOp::Sub, limit, fewer);
        let (first, start) = (self.lanes_below(predicate, end), self.vector_of(ty));
        let header = self.label(&[index_type, predicate, ty]);
        self.supply(&header, &[zero, first, start]);
        self.supply_checksum(&header);
        self.terminate(Op::Jump, &[], &[header.block]);

        let scope = self.open_scope(size - 10);
        self.body.nesting.first_value = header.first_phi().index();
        self.body.nesting.repeats *= MOST_TRIPS;
        self.arrive(&header);
        let [index, active, sum] = [0, 1, 2].map(|phi| header.carried[phi]);
        let pointer = self.element_pointer(ty.lane(), &[array.pointer, index], Flags::empty());
        let place = Place { pointer, ..array.spread(ty.lane().bits() / 8, most) };
        let loaded = self.masked_load(ty, place, active);
        self.offer(loaded);
        self.fill();
        let term = self.vector_of(ty);
        let total = match ty.lane().is_float() {
            true => self.on_floats(FloatOp::FAdd, &[sum, term]),
            false => self.binary(BinaryOp::Add, sum, term),
        };
        let sum = self.select(active, total, sum);
        if self.choices.percent(60) {
            self.masked_store(term, place, active);
        }

        let step = self.count_lanes(ty, index_type);
        let next = self.binary(BinaryOp::Add, index, step);
        let active = self.vector(VectorOp::ActiveLaneMask, predicate, &[next, end]);
        let more = match self.choices.percent(50) {
            true => self.vector(VectorOp::ExtractElement, Type::BOOL, &[active, zero]),
            false => self.vector(VectorOp::Reduce(Reduction::Orv), Type::BOOL, &[active]),
        };
        self.supply(&header, &[next, active, sum]);
        self.fold_unseen();
        self.supply_checksum(&header);
        let exit = self.body.function.add_block();
        self.terminate(Op::Branch, &[more], &[header.block, exit]);
        self.close_keeping_values(scope);
        self.move_to(exit);
        self.offer(sum);
    }
}

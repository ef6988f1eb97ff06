//! Scalable vectors and predicates: their pool, and how they reach the checksum.
//!
//! Every lane of a pooled vector is defined, except that a float may be a NaN with an open payload.
//! Such a float is made *exact*, by replacing its NaNs, before anything looks at its bits.

mod arithmetic;
mod memory;
mod predicates;
mod sources;

use cranelift_entity::EntityRef;
use phizz_ir::vector::{
    FloatPredicate, Inactive, LaneOp, MOST_VECTOR_BITS, Reduction, SVE_GRANULE_BITS, VectorOp,
};
use phizz_ir::{BinaryOp, CastOp, Node, Op, Parameter, Position, Type, Value};
use smallvec::SmallVec;
use strum::VariantArray;

use super::body::Generator;
use super::calls::Role;
use super::choices::Choices;
use super::swarm::{Features, Statement};

const ALWAYS: Features = Features::empty();

/// Each kind of statement, with its usual weight and the features that it needs.
const STATEMENTS: &[(u32, Features, Statement)] = &[
    (24, ALWAYS, |g| g.predicated_operation()),
    (9, ALWAYS, |g| g.lanewise_operation()),
    (6, ALWAYS, |g| g.new_predicate()),
    (2, ALWAYS, |g| g.new_vector()),
    (2, ALWAYS, |g| g.blend()),
    (2, ALWAYS, |g| g.lane_move()),
    (2, ALWAYS, |g| g.lane_conversion()),
    (3, ALWAYS, |g| g.reduction()),
    (1, ALWAYS, |g| g.vector_burst()),
    (1, Features::POISON, |g| g.poison_lanes()),
    (4, Features::MEMORY, |g| g.vector_access()),
    (1, Features::MEMORY.union(Features::LOOPS), |g| g.strip_mined_loop()),
    (1, ALWAYS, |g| g.conditional()),
    (1, Features::LOOPS, |g| g.repetition()),
    (2, Features::CALLS, |g| g.call()),
];

/// One program's own mix of vector features.
#[derive(Clone, Copy)]
pub struct Mix {
    /// The vector length in bits.
    pub length: u32,
    lanes: [Type; 3],
    /// Drawn more often than the other operations.
    favourites: [LaneOp; 4],
    // Chances in a hundred.
    repeats: u32,
    zeroing: u32,
    undefined: u32,
}

impl Mix {
    /// Also outnumbers the scalar `statements` with vector ones.
    pub fn new(choices: &mut Choices, features: Features, statements: &mut Vec<Statement>) -> Mix {
        let mut own = vec![STATEMENTS[0].2; 8];
        for &(weight, needs, statement) in STATEMENTS {
            let copies = weight * choices.pick(&[0, 1, 1, 1, 1, 2, 3]);
            own.extend((0..copies).filter(|_| features.contains(needs)).map(|_| statement));
        }
        let share = own.len() / choices.pick(&[4, 8, 16]);
        let scalar: Vec<_> = (0..share).map(|_| choices.pick(statements)).collect();
        *statements = [own, scalar].concat();
        let all = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::I64];
        let mut lanes = [(); 3].map(|()| match choices.percent(30) {
            true => choices.pick(&[Type::Float, Type::Double]),
            false => choices.pick(&all),
        });
        let variety = choices.pick(&[1, 1, 2, 3]);
        (variety..3).for_each(|index| lanes[index] = lanes[0]);
        Mix {
            length: SVE_GRANULE_BITS * choices.between(1, MOST_VECTOR_BITS / SVE_GRANULE_BITS),
            lanes,
            favourites: [(); 4].map(|()| choices.pick(LaneOp::VARIANTS)),
            repeats: choices.pick(&[5, 15, 35]),
            zeroing: choices.pick(&[5, 30, 60]),
            undefined: choices.pick(&[0, 30, 60]),
        }
    }
}

/// The vectors and predicates of the function that is being written.
#[derive(Default)]
pub struct Pool {
    /// Those that dominate the current block.
    pub available: Vec<Value>,
    unseen: Vec<Value>,
    /// Float vectors with no open NaN.
    exact: Vec<Value>,
}

impl Pool {
    /// About how many instructions it takes to fold the values from `first` on.
    pub fn owed(&self, first: usize) -> u32 {
        match self.unseen.iter().filter(|value| value.index() >= first).count() as u32 {
            0 => 0,
            count => count + 2,
        }
    }
}

fn governor_of(ty: Type) -> Type {
    ty.with_lane(Type::BOOL)
}

/// The packed integers that have as many lanes as `ty`.
fn integers_like(ty: Type) -> Type {
    let count = ty.as_vector().map_or(2, |shape| shape.count);
    Type::Int((SVE_GRANULE_BITS / u32::from(count)) as u8).packed()
}

impl Generator<'_> {
    fn vector_mix(&self) -> Mix {
        self.swarm.vectors.expect("only a program with vectors has their statements")
    }

    fn vector_type(&mut self) -> Type {
        self.choices.pick(&self.vector_mix().lanes).packed()
    }

    fn lane_count(&self, ty: Type) -> u32 {
        let vscale = self.vector_mix().length / SVE_GRANULE_BITS;
        ty.as_vector().map_or(1, |shape| shape.length(vscale) as u32)
    }

    /// A type for a phi, a parameter or a result, if the program has vectors and chance says so.
    pub fn carried_vector_type(&mut self, chance: u32) -> Option<Type> {
        if self.swarm.fixed.is_some() {
            return self.choices.percent(chance / 2).then(|| self.carried_fixed_type());
        }
        self.swarm.vectors?;
        let ty = self.vector_type();
        let ty = if self.choices.percent(25) { governor_of(ty) } else { ty };
        self.choices.percent(chance).then_some(ty)
    }

    /// Puts vectors and predicates first, no more of them than have registers.
    pub fn pass_vectors(
        &mut self,
        parameters: &mut Vec<Parameter>,
        roles: &mut Vec<Role>,
        result: &mut Parameter,
    ) {
        if self.swarm.vectors.is_none() && self.swarm.fixed.is_none() || self.choices.percent(25) {
            return;
        }
        let mut room = [8u32, 4];
        for _ in 0..self.choices.pick(&[1, 2, 3, 4, 6, 14]) {
            let Some(ty) = self.carried_vector_type(90) else { continue };
            let left = &mut room[usize::from(ty.is_predicate())];
            if let Some(fewer) = left.checked_sub(1) {
                *left = fewer;
                parameters.insert(0, ty.into());
                roles.insert(0, Role::Aggregate);
            }
        }
        *result = self.carried_vector_type(65).map_or(*result, Parameter::from);
    }

    /// Adds an instruction. Most uses count as showing their operands.
    fn lanewise(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        for &operand in operands {
            if !self.choices.noise().is_multiple_of(6) {
                self.see(operand);
            }
        }
        self.insert(Node::new(op, ty, operands), Position::End(self.body.block))
    }

    fn vector(&mut self, op: VectorOp, ty: Type, operands: &[Value]) -> Value {
        self.lanewise(Op::Vector(op), ty, operands)
    }

    fn lanewise_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.lanewise(Op::Binary(op), self.type_of(left), &[left, right])
    }

    fn lanewise_constant(&mut self, op: BinaryOp, left: Value, right: u128) -> Value {
        let right = self.integer(self.type_of(left), right);
        self.lanewise_binary(op, left, right)
    }

    fn choose(&mut self, governor: Value, active: Value, inactive: Value) -> Value {
        let op = if self.choices.percent(15) { Op::Vector(VectorOp::Choose) } else { Op::Select };
        self.lanewise(op, self.type_of(active), &[governor, active, inactive])
    }

    pub fn see_vector(&mut self, value: Value) {
        if value.index() >= self.body.context.first_value || self.choices.percent(25) {
            self.body.vectors.unseen.retain(|&unseen| unseen != value);
        }
    }

    /// Has a value reach the checksum, without offering it to later statements.
    fn observe_vector(&mut self, value: Value) {
        if !self.body.function[value].op.is_constant() {
            self.body.vectors.unseen.push(value);
        }
    }

    pub fn offer_vector(&mut self, value: Value) {
        self.observe_vector(value);
        self.body.vectors.available.push(value);
    }

    /// A value of this type, often one that has not been used yet, so that it dies here.
    pub fn vector_of(&mut self, ty: Type) -> Value {
        let (function, pool) = (&self.body.function, &self.body.vectors);
        let suits = |value: &Value| function[*value].ty == ty;
        let window = if self.choices.percent(20) { 100 } else { self.swarm.window };
        let known = self.choices.recent(&pool.available, window, suits);
        let scarce = pool.available.iter().rev().take(24).filter(|value| suits(value)).count() < 3;
        let fresh = self.choices.percent(if scarce { 55 } else { 4 });
        known.filter(|_| !fresh).unwrap_or_else(|| {
            let value = if ty.is_scalable() { self.fresh_vector(ty) } else { self.fresh_fixed(ty) };
            self.body.vectors.available.push(value);
            value
        })
    }

    /// One more operand for an instruction that has `earlier` ones, which it may repeat.
    fn next_operand(&mut self, earlier: &[Value]) -> Value {
        let repeated = self.choices.pick(earlier);
        if self.choices.percent(self.vector_mix().repeats) {
            return repeated;
        }
        let other = self.vector_of(self.type_of(repeated));
        if earlier.contains(&other) { self.vector_of(self.type_of(repeated)) } else { other }
    }

    fn note_exact(&mut self, value: Value) -> Value {
        self.body.vectors.exact.push(value);
        value
    }

    /// The value with a number in place of each NaN that may be open.
    fn exact(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        let is_known = |pool: &Pool| pool.exact.iter().rev().take(32).any(|&known| known == value);
        if !ty.lane().is_float()
            || self.body.function[value].op.is_constant()
            || is_known(&self.body.vectors)
        {
            return value;
        }
        let test = VectorOp::FloatCompare(FloatPredicate::Uno);
        let (is_nan, number) =
            (self.vector(test, governor_of(ty), &[value; 2]), self.splat_constant(ty));
        let exact = self.choose(is_nan, number, value);
        self.note_exact(exact)
    }

    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            return value;
        }
        let value = self.exact(value);
        let cast = self.lanewise(Op::Cast(CastOp::Bitcast), ty, &[value]);
        if ty.lane().is_float() { self.note_exact(cast) } else { cast }
    }

    /// Sums the innermost scope's unseen vectors into one unseen scalar.
    pub fn fold_vectors(&mut self) {
        let first = self.body.context.first_value;
        let unseen = &mut self.body.vectors.unseen;
        let mut values: SmallVec<[Value; 16]> =
            unseen.extract_if(.., |value| value.index() >= first).collect();
        if self.swarm.fixed.is_some() {
            return self.fold_fixed(&mut values);
        }
        let order = |ty: Type| (integers_like(ty), ty.is_predicate());
        values.sort_by_key(|&value| order(self.type_of(value)));
        let Some(mut sum) =
            values.into_iter().fold(None, |sum, value| Some(self.add_in(sum, value)))
        else {
            return;
        };
        let ty = self.type_of(sum);
        if self.choices.percent(60) {
            // Odd weights tell the lanes apart, and lose no bit.
            let progression = [1, 2].map(|bits| self.integer(ty.lane(), bits));
            let weights = self.vector(VectorOp::Index, ty, &progression);
            sum = self.lanewise_binary(BinaryOp::Mul, sum, weights);
        }
        let all = self.all_lanes(governor_of(ty));
        let total = self.vector(VectorOp::ReduceActive(Reduction::Uaddv), Type::I64, &[all, sum]);
        self.body.unseen.push(total);
    }

    fn add_in(&mut self, sum: Option<Value>, value: Value) -> Value {
        let (ty, is_predicate) =
            (integers_like(self.type_of(value)), self.type_of(value).is_predicate());
        match (sum.map(|sum| self.reinterpret(sum, ty)), is_predicate) {
            (None, true) => self.lanewise(Op::Cast(CastOp::ZExt), ty, &[value]),
            (None, false) => self.reinterpret(value, ty),
            (Some(sum), true) => {
                self.vector(VectorOp::Lanes(LaneOp::Not, Inactive::Merged), ty, &[sum, value, sum])
            }
            (Some(sum), false) => {
                let op = self.choices.pick(&[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Xor]);
                let value = self.reinterpret(value, ty);
                self.lanewise_binary(op, sum, value)
            }
        }
    }
}

//! Vectors made from scalars, memory and vectors of other types.

use phizz_ir::vector::VectorOp;
use phizz_ir::{BinaryOp, CastOp, Op, Type, Value};

use super::memory::is_storable;
use crate::generate::body::Generator;
use crate::generate::swarm::Features;

impl Generator<'_> {
    pub(super) fn with_lane_at(&mut self, vector: Value, lane: Value, index: u32) -> Value {
        let index = self.integer(Type::I32, index.into());
        self.vector(VectorOp::InsertElement, self.type_of(vector), &[vector, lane, index])
    }

    pub fn splat(&mut self, ty: Type, lane: Value) -> Value {
        let blank = self.blank(Op::Poison, ty);
        let first = self.with_lane_at(blank, lane, 0);
        match ty.fixed_lanes() {
            Some(count) => self.shuffle(first, blank, &vec![Some(0); count]),
            None => self.vector(VectorOp::Broadcast, ty, &[first]),
        }
    }

    /// The integer that a vector can be cast to, if the compiler takes it.
    pub(super) fn as_one_integer(&self, ty: Type) -> Option<Type> {
        let bits = u16::try_from(ty.fixed_bits()).ok()?;
        (1..=self.settings.widest_integer).contains(&bits).then_some(Type::Int(bits))
    }

    /// A vector whose lanes mostly differ, and depend on the input.
    pub fn fresh_vector(&mut self, ty: Type) -> Value {
        if ty.lane().is_float() {
            return self.fresh_floats(ty);
        } else if let Some(value) = self.sve_source(ty) {
            return value;
        }
        let (count, other) = (self.lane_count(ty), self.find(|it| it.is_vector() && it != ty));
        let other = other.map(|value| (value, self.type_of(value)));
        let as_long = other.filter(|(_, it)| self.lane_count(*it) == count && it.lane().bits() > 1);
        match (self.choices.below(16), other) {
            (0 | 1, _) if let Some(whole) = self.as_one_integer(ty) => {
                let whole = self.operand(whole);
                self.emit(Op::Cast(CastOp::Bitcast), ty, &[whole])
            }
            (2, _) if ty.lane() == Type::BOOL => {
                let bound = self.bounded(Type::I32, count + 1);
                let end = self.with_constant(BinaryOp::Add, bound, 1);
                self.lanes_below(ty, end)
            }
            _ if ty.lane() == Type::BOOL => {
                let data =
                    as_long.map(|it| it.0).unwrap_or_else(|| self.vector_of(self.padded_lanes(ty)));
                self.condition_on(data)
            }
            (..6, _) if let Some((value, _)) = as_long.filter(|it| it.1.lane().is_int()) => {
                self.convert(value, ty)
            }
            (..8, Some((value, from))) if self.may_reinterpret(from, ty) => {
                self.reinterpret(value, ty)
            }
            (..9, Some((value, from))) if from.is_fixed_vector() && from.lane() == ty.lane() => {
                self.shuffled(value, count as usize)
            }
            (..13, _) if is_storable(ty) && self.has(Features::MEMORY) => self.vector_load(ty),
            (..14, _) if ty.is_fixed_vector() && count <= 4 => self.build_vector(ty),
            _ => {
                let (lane, step) = (self.operand(ty.lane()), self.choices.word() | 1);
                let splat = self.splat(ty, lane);
                let wild = match ty.is_scalable() {
                    true => self.multiples(ty, step.into()),
                    false => self.lanes_from(ty, |this, _| (this.choices.noise() | 1).into()),
                };
                let op = self.choices.pick(&[BinaryOp::Mul, BinaryOp::Add, BinaryOp::Xor]);
                self.binary(op, splat, wild)
            }
        }
    }

    /// The predicate of the first `count` lanes. In older releases, a count of zero gives poison.
    pub(super) fn lanes_below(&mut self, ty: Type, count: Value) -> Value {
        let zero = self.integer(self.type_of(count), 0);
        self.vector(VectorOp::ActiveLaneMask, ty, &[zero, count])
    }
}

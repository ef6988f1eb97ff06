//! Fixed vectors made from constants, scalars, memory and other vectors, and their stores.

use phizz_ir::vector::VectorOp;
use phizz_ir::{BinaryOp, CastOp, Op, Predicate, Type, Value};
use strum::VariantArray;

use super::{MOST_BITS, length};
use crate::generate::body::Generator;
use crate::generate::constants;
use crate::generate::places::Place;
use crate::generate::swarm::Features;

/// Whether memory holds it lane by lane, in a place of moderate size.
fn is_storable(ty: Type) -> bool {
    ty.lane().bits().is_multiple_of(8) && ty.fixed_bits() <= MOST_BITS
}

impl Generator<'_> {
    pub(super) fn lanes_from(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Self, usize) -> u128,
    ) -> Value {
        let lanes = Vec::from_iter((0..length(ty)).map(|index| {
            let bits = lane(self, index);
            self.integer(ty.lane(), bits)
        }));
        self.body.function.constant_vector(&lanes)
    }

    /// A splat, a short repeating pattern, a mask of whole lanes, or unrelated lanes.
    pub fn fixed_constant(&mut self, ty: Type) -> Value {
        let draw = |this: &mut Self| this.constants.draw(&mut this.choices, ty.lane().bits());
        let pair = [draw(self), draw(self)];
        match self.choices.below(10) {
            0..4 => self.integer(ty, pair[0]),
            4 => self.lanes_from(ty, |_, lane| pair[lane % 2]),
            5 => self.lanes_from(ty, |this, _| this.choices.pick(&pair)),
            6 => self.lanes_from(ty, |this, _| this.choices.pick(&[0, u128::MAX])),
            7 => self.lanes_from(ty, |this, _| 1 << this.choices.below(ty.lane().bits())),
            _ => self.lanes_from(ty, |this, _| draw(this)),
        }
    }

    /// A splat that may have one other lane.
    pub fn nearly_splat(&mut self, ty: Type, bits: u128) -> Value {
        let other = constants::relative(&mut self.choices, bits, ty.lane().bits());
        let odd_one = self.choices.index(length(ty));
        self.lanes_from(ty, |_, lane| if lane == odd_one { other } else { bits })
    }

    /// Constant shift amounts that differ among lanes.
    pub fn uneven_amounts(&mut self, ty: Type) -> Value {
        self.lanes_from(ty, |this, _| this.choices.below(ty.lane().bits()).into())
    }

    fn with_lane_at(&mut self, vector: Value, lane: Value, index: usize) -> Value {
        let index = self.integer(Type::I32, index as u128);
        self.plain(
            Op::Vector(VectorOp::InsertElement),
            self.type_of(vector),
            &[vector, lane, index],
        )
    }

    pub fn fixed_splat(&mut self, ty: Type, lane: Value) -> Value {
        let blank = self.body.function.constant(Op::Poison, ty);
        let first = self.with_lane_at(blank, lane, 0);
        self.shuffle(first, blank, &vec![Some(0); length(ty)])
    }

    pub(super) fn compared(&mut self, left: Value) -> Value {
        let (predicate, right) = (self.choices.pick(Predicate::VARIANTS), self.partner(left));
        self.compare(predicate, left, right)
    }

    /// A vector whose lanes mostly differ, and depend on the input.
    pub fn fresh_fixed(&mut self, ty: Type) -> Value {
        let (count, bits, function) = (length(ty), ty.fixed_bits(), &self.body.function);
        let mut other = |suits: &dyn Fn(Type) -> bool| {
            let suits = |&value: &Value| function[value].ty != ty && suits(function[value].ty);
            self.choices.recent(&self.body.vectors.available, 6, suits)
        };
        let as_long = other(&|other| length(other) == count && other.lane() != Type::BOOL);
        let as_large = other(&|other| other.fixed_bits() == bits);
        let of_such_lanes = other(&|other| other.lane() == ty.lane());
        match (self.choices.below(16), as_long, as_large, of_such_lanes) {
            (choice, ..) if choice >= 2 && ty.lane() == Type::BOOL => {
                let left = as_long.unwrap_or_else(|| self.vector_of(ty.with_lane(Type::I8)));
                self.compared(left)
            }
            (0..3, ..) if bits <= self.settings.widest_integer.into() => {
                let whole = self.operand(Type::Int(bits as u8));
                self.plain(Op::Cast(CastOp::Bitcast), ty, &[whole])
            }
            (3..6, Some(source), ..) => self.convert(source, ty),
            (6 | 7, _, Some(source), _) => self.plain(Op::Cast(CastOp::Bitcast), ty, &[source]),
            (8, _, _, Some(source)) => self.shuffled(source, count),
            (..13, ..) if is_storable(ty) && self.has(Features::MEMORY) => self.fixed_load(ty),
            (..14, ..) if count <= 4 => self.built(ty),
            _ => {
                let lane = self.operand(ty.lane());
                let splat = self.fixed_splat(ty, lane);
                let wild = self.lanes_from(ty, |this, _| (this.choices.noise() | 1).into());
                let op = self.choices.pick(&[BinaryOp::Mul, BinaryOp::Mul, BinaryOp::Xor]);
                self.binary(op, splat, wild)
            }
        }
    }

    /// Lane by lane, from scalars.
    fn built(&mut self, ty: Type) -> Value {
        let is_partial = self.choices.percent(30);
        let mut vector = if is_partial {
            self.constant(ty)
        } else {
            self.body.function.constant(Op::Poison, ty)
        };
        for index in 0..length(ty) {
            if !is_partial || index == 0 || self.choices.percent(50) {
                let lane = self.operand(ty.lane());
                vector = self.with_lane_at(vector, lane, index);
            }
        }
        vector
    }

    fn fixed_place(&mut self, ty: Type, writable: bool) -> Place {
        let place = self.plain_place(ty.fixed_bits() / 8, writable);
        if self.choices.percent(40) { self.within(place, ty.fixed_bits() / 8) } else { place }
    }

    /// The alignment and the mask of a masked access, if chance wants one.
    fn lane_mask(&mut self, ty: Type, place: Place) -> Option<[Value; 2]> {
        let is_usual = ty.lane().bits().is_power_of_two() && length(ty) <= 8;
        (is_usual && self.choices.percent(10)).then(|| {
            let mask = ty.with_lane(Type::BOOL);
            let mask =
                if self.choices.percent(30) { self.constant(mask) } else { self.vector_of(mask) };
            [self.integer(Type::I32, place.facts.alignment.into()), mask]
        })
    }

    fn fixed_load(&mut self, ty: Type) -> Value {
        let place = self.fixed_place(ty, false);
        let Some([alignment, mask]) = self.lane_mask(ty, place) else {
            return self.load(ty, place);
        };
        let inactive = self.constant(ty);
        self.plain(
            Op::Vector(VectorOp::MaskedLoad),
            ty,
            &[place.pointer, alignment, mask, inactive],
        )
    }

    pub(super) fn fixed_store(&mut self) {
        let (subject, steps) = (self.fixed_subject(), self.choices.below(3));
        let value = self.chain(subject, steps);
        let ty = self.type_of(value);
        if !is_storable(ty) {
            return self.offer(value);
        }
        let place = self.fixed_place(ty, true);
        let Some([alignment, mask]) = self.lane_mask(ty, place) else {
            return self.store(value, place);
        };
        self.plain(
            Op::Vector(VectorOp::MaskedStore),
            Type::Void,
            &[value, place.pointer, alignment, mask],
        );
    }
}

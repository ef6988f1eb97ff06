//! Float constants, and floats that are made from integers and memory.
//!
//! Most are of a moderate size with many bits in their fractions, so that arithmetic rounds and stays
//! finite. The program's mix says how many are at an edge instead.

use phizz_ir::float::FloatOp;
use phizz_ir::input::floats;
use phizz_ir::{BinaryOp, CastOp, Constant, Flags, Op, Sign, Type, Value, mask};

use super::format_of;
use crate::generate::body::Generator;
use crate::generate::choices::Choices;
use crate::generate::constants;
use crate::generate::places::{Facts, Lifetime, Place};
use crate::generate::swarm::Features;
use crate::generate::vectors::{integers_like, is_storable};

/// The numbers that compilers have identities or immediates for.
const SIMPLE: [f64; 10] = [0.0, -0.0, 1.0, 1.0, -1.0, 2.0, -2.0, 0.5, 4.0, 0.125];

impl Generator<'_> {
    fn wants_edge(&mut self) -> bool {
        self.choices.percent(self.swarm.floats.edges)
    }

    /// For one float of this type, or for one lane.
    pub fn float_bits(&mut self, ty: Type) -> u128 {
        let format = format_of(ty);
        match self.wants_edge() {
            true => self.constants.draw_float(&mut self.choices, format),
            false if self.choices.percent(30) => format.nearest(self.choices.pick(&SIMPLE)),
            false => floats::ordinary(&mut self.choices, format),
        }
    }

    pub fn float_constant(&mut self, ty: Type) -> Value {
        if ty.is_fixed_vector() && self.choices.percent(50) {
            return self.lanes_from(ty, |this, _| this.float_bits(ty));
        }
        let bits = self.float_bits(ty);
        self.integer(ty, bits)
    }

    /// A constant that has these bits, or is a step away from them.
    pub fn float_near(&mut self, ty: Type, bits: u128) -> Value {
        let format = format_of(ty);
        let bits = floats::relative(&mut self.choices, format, format.made_valid(bits));
        self.integer(ty, bits)
    }

    /// A scalar or a vector that depends on the input.
    pub fn fresh_floats(&mut self, ty: Type) -> Value {
        let (has_memory, takes_bits) = (self.has(Features::MEMORY), self.takes_any_bits(ty));
        let other = self.find(|it| it.lane().is_float() && it.with_lane(ty.lane()) == ty);
        let other = other.filter(|&it| self.may_convert(ty, self.type_of(it)));
        match (self.wants_edge(), self.choices.below(12)) {
            (true, ..5) if has_memory && self.computes_floats() => self.look_up_floats(ty),
            (true, ..7) if has_memory && ty.is_vector() && is_storable(ty) => self.vector_load(ty),
            (true, ..9) if takes_bits => self.assemble_floats(ty, true),
            (true, _) if takes_bits => {
                let bits = self.operand(integers_like(ty));
                self.emit(Op::Cast(CastOp::Bitcast), ty, &[bits])
            }
            (_, ..2) if let Some(other) = other => self.convert(other, ty),
            (_, 2) if ty.fixed_lanes().is_some_and(|count| count <= 4) => self.build_vector(ty),
            (_, 3) if ty.is_vector() && self.computes_floats() => {
                let (lane, factors) = (self.operand(ty.lane()), self.float_constant(ty));
                let splat = self.splat(ty, lane);
                self.on_floats(FloatOp::FMul, &[splat, factors])
            }
            (_, ..7) if takes_bits => self.assemble_floats(ty, false),
            _ => self.scaled_integers(ty),
        }
    }

    /// Integers that are mostly spread over all their bits, since inputs are often small.
    fn scrambled(&mut self, ty: Type) -> Value {
        let source = self.operand(ty);
        if self.choices.percent(30) {
            return source;
        }
        let factor = u128::from(self.choices.noise()) << 64 | u128::from(self.choices.noise() | 1);
        self.with_constant(BinaryOp::Mul, source, factor)
    }

    /// A few bits of an integer, converted and mostly scaled.
    fn scaled_integers(&mut self, ty: Type) -> Value {
        let integers = self.integers_for(ty);
        let (source, format) = (self.scrambled(integers), format_of(ty));
        let kept = self.choices.pick(&[4, 6, 10, 20]).min(format.greatest_exponent() as u32 / 2);
        let (sign, small) = match (self.sign(), integers.lane().bits().checked_sub(kept)) {
            (Sign::Signed, Some(amount @ 1..)) => {
                (Sign::Signed, self.with_constant(BinaryOp::AShr, source, amount.into()))
            }
            (_, _) => (self.sign(), self.with_constant(BinaryOp::And, source, mask(kept))),
        };
        let whole = self.convert_floats(small, ty, sign);
        if self.choices.percent(20) {
            return whole;
        }
        let scale = format.nearest(self.choices.pick(&[0.1, 0.37, 0.5, -1.0 / 3.0]));
        let scale = self.integer(ty, scale);
        self.on_floats(FloatOp::FMul, &[whole, scale])
    }

    /// Any sign and fraction, with one of four neighbouring exponents.
    fn assemble_floats(&mut self, ty: Type, is_edge: bool) -> Value {
        let (format, bits) = (format_of(ty), self.scrambled(integers_like(ty)));
        let (fraction_bits, bias) = (format.precision() - 1, format.greatest_exponent() as u128);
        let integer = self.choices.pick(&[fraction_bits, 7, 15, 31, 63]).min(bias as u32);
        let exponent = match is_edge {
            true => self.choices.pick(&[0, bias / 2, bias + u128::from(integer), 2 * bias]),
            false => bias + self.choices.pick(&[0, 1]),
        };
        let free =
            self.with_constant(BinaryOp::And, bits, format.sign_bit() | mask(fraction_bits + 2));
        let placed = self.with_constant(BinaryOp::Or, free, (exponent & !3) << fraction_bits);
        self.emit(Op::Cast(CastOp::Bitcast), ty, &[placed])
    }

    /// Loads from a variable position in a constant table of numbers that are at related edges.
    fn look_up_floats(&mut self, ty: Type) -> Value {
        const POSITIONS: u32 = 8;
        let (format, length) = (format_of(ty), POSITIONS - 1 + self.lane_count(ty));
        let mut entry = |_| Constant::Scalar(self.constants.draw_float(&mut self.choices, format));
        let entries = Constant::Members((0..length).map(&mut entry).collect());
        let array = self.module.types.array(ty.lane(), length.into());
        let facts = Facts { writable: false, ..self.typed_facts(array, Lifetime::Run) };
        let table = self.add_global(array, entries, facts);
        let operands =
            [self.global_place(table, facts).pointer, self.bounded(Type::I32, POSITIONS)];
        let pointer = self.element_pointer(ty.lane(), &operands, Flags::INBOUNDS);
        let value = self.load(ty, Place { pointer, facts });
        self.note_deterministic(value)
    }

    /// Plausible values of a float whose own are not known.
    pub fn random_float_samples(&mut self, ty: Type) -> [u128; 4] {
        let format = format_of(ty);
        let mut choices = Choices::new(&[], self.choices.noise());
        [(); 4].map(|()| {
            format.nearest(2.0) | constants::uniform(&mut choices, format.precision() - 1)
        })
    }

    /// Stores a scalar in plain memory, where it may be read as anything, or loads one from there.
    pub(super) fn float_access(&mut self) {
        let ty = self.swarm.floats.pick(&mut self.choices);
        let (size, writes) = (ty.bits() / 8, !self.takes_any_bits(ty) || self.choices.percent(60));
        let place = self.locate(size, writes);
        if writes {
            let value = if self.choices.percent(20) { self.constant(ty) } else { self.operand(ty) };
            let value = self.deterministic(value);
            return self.store(value, place);
        }
        let loaded = self.load(ty, place);
        self.note_deterministic(loaded);
        // Its size is arbitrary, and so is that of all that follows from it.
        match (self.float_operation(loaded), self.wants_edge()) {
            (value, true) => self.offer(value),
            (value, false) => self.body.unseen.push(value),
        }
    }
}

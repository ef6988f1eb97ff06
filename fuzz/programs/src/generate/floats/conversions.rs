//! Conversions among formats, and between floats and integers, by value or by bits.

use phizz_ir::float::{FloatOp, Format};
use phizz_ir::input::floats::hard_integer;
use phizz_ir::{BinaryOp, CastOp, Op, Sign, Type, Value, Wide};
use strum::VariantArray;

use super::format_of;
use crate::generate::body::Generator;
use crate::generate::vectors::integers_like;
use crate::generate::vectors::takes_type;
use crate::generate::{Features, Settings};

/// The nearest floats on either side that `op` does not convert to an integer of `width` bits.
fn bounds(op: FloatOp, format: Format, width: u32) -> [u128; 2] {
    let power = |exponent: u32| format.scale(format.nearest(1.0), exponent.into());
    let (half, minus_one) = (power(width - 1), format.nearest(-1.0));
    let lowest = half | format.sign_bit();
    match op {
        FloatOp::FPToUI => [minus_one, power(width)],
        FloatOp::FPToSI => match format.add(lowest, minus_one) {
            below if below.is_exact => [below.bits, half],
            _ => [format.next_down(lowest), half],
        },
        // The others may round away from zero.
        _ => [lowest, format.add(half, minus_one).bits],
    }
}

impl Settings {
    /// Whether one instruction converts between two types of one shape, of which the first has floats.
    pub(in crate::generate) fn may_convert(
        &self,
        features: Features,
        floats: Type,
        other: Type,
    ) -> bool {
        let name = match other.lane() {
            _ if !features.contains(Features::FLOAT_ARITHMETIC) => {
                return other == integers_like(floats);
            }
            Type::Int(..=32) => return takes_type(self, features, other),
            Type::Int(..=64) => "i64",
            Type::Int(..=128) => "i128",
            Type::Int(_) => "i256",
            lane if lane.bits() == floats.lane().bits() => return false,
            lane if lane.bits() < floats.lane().bits() => {
                return takes_type(self, features, other)
                    && self.may_convert(features, other, floats);
            }
            _ => format_of(other).into(),
        };
        takes_type(self, features, other) && !self.lacks(name, floats)
    }
}

impl Generator<'_> {
    pub fn may_convert(&self, floats: Type, other: Type) -> bool {
        self.settings.may_convert(self.swarm.features, floats, other)
    }

    /// Integers to convert floats of this type to or from.
    pub fn integers_for(&mut self, ty: Type) -> Type {
        let own = self.swarm_type_like(ty.with_lane(Type::I32)).lane();
        let lanes = [Type::I32, Type::I32, Type::I64, integers_like(ty).lane(), own, own, Type::I8];
        let drawn = ty.with_lane(self.choices.pick(&lanes));
        let usual =
            [drawn, ty.with_lane(Type::I32)].into_iter().find(|&it| self.may_convert(ty, it));
        usual.unwrap_or(integers_like(ty))
    }

    /// The same shape in a format that it converts to, and that suits. Else it is the type itself.
    pub fn other_format(&mut self, ty: Type, suits: impl Fn(u32) -> bool) -> Type {
        let own = self.swarm.floats.pick(&mut self.choices);
        let any = Type::Float(self.choices.pick(Format::VARIANTS));
        let mut types =
            [own, any, Type::FLOAT, Type::DOUBLE].into_iter().map(|it| ty.with_lane(it));
        types.find(|&it| suits(it.lane().bits()) && self.may_convert(ty, it)).unwrap_or(ty)
    }

    /// Converts between two types of one shape, of which one has floats. Two formats must be such
    /// that one instruction converts them.
    pub fn convert_floats(&mut self, value: Value, to: Type, sign: Sign) -> Value {
        use FloatOp::*;
        let (from, is_signed) = (self.type_of(value), sign == Sign::Signed);
        match (from.lane(), to.lane()) {
            _ if from == to => value,
            (Type::Int(_), _) if self.may_convert(to, from) => {
                let op = Op::Float(if is_signed { SIToFP } else { UIToFP });
                if self.computes_floats() {
                    self.emit_flagged(op, to, &[value])
                } else {
                    self.emit(op, to, &[value])
                }
            }
            (Type::Int(_), _) => {
                let usual = self.integers_for(to);
                let value = self.resize(value, usual, sign);
                self.convert_floats(value, to, sign)
            }
            (_, Type::Int(_)) => {
                self.integer_of(if is_signed { FPToSI } else { FPToUI }, value, to)
            }
            (narrow, wide) => {
                let op = if narrow.bits() < wide.bits() { FPExt } else { FPTrunc };
                self.emit_fast(Op::Float(op), to, &[value])
            }
        }
    }

    /// Converts to integers by `op`, or by a plainer one that the compiler takes.
    pub fn integer_of(&mut self, op: FloatOp, value: Value, to: Type) -> Value {
        use FloatOp::*;
        let from = self.type_of(value);
        let through = match op {
            LRound | LRint => from.with_lane(self.pointer_integer()),
            LLRound | LLRint => from.with_lane(Type::I64),
            // No release expands a wider one.
            FPToSISat | FPToUISat => from.with_lane(to.lane().min(Type::I128)),
            _ => to,
        };
        let (op, through) = match self.may_convert(from, through) {
            true if self.takes_on_floats(op, from) => (op, through),
            true => (FPToSI, through),
            false => (FPToSI, self.integers_for(from)),
        };
        let value = match op {
            FPToSISat | FPToUISat => value,
            _ => self.between(value, bounds(op, format_of(from), through.lane().bits())),
        };
        let integer = self.emit(Op::Float(op), through, &[value]);
        self.resize(integer, to, Sign::Signed)
    }

    pub fn bits_of(&mut self, value: Value) -> Value {
        let value = self.deterministic(value);
        self.emit(Op::Cast(CastOp::Bitcast), integers_like(self.type_of(value)), &[value])
    }

    /// Whether any bits are a float of this type.
    pub fn takes_any_bits(&self, ty: Type) -> bool {
        ty.lane() != Type::X86_FP80
    }

    /// Converts floats to another format or to integers.
    pub fn convert_floats_somehow(&mut self, value: Value) -> Value {
        use FloatOp::*;
        let ty = self.type_of(value);
        let kinds = [FPToSI, FPToUI, FPToSISat, FPToUISat, LRound, LLRound, LRint, LLRint];
        let (op, source) = match self.choices.below(16) {
            ..7 if self.computes_floats() => {
                let to = self.other_format(ty, |_| true);
                return self.convert(value, to);
            }
            7 => return self.bits_of(value),
            8 | 9 => (self.choices.pick(&kinds), value),
            10 | 11 => (FPToUI, self.on_floats(FAbs, &[value])),
            _ => (self.choices.pick(&kinds[..4]), value),
        };
        let to = self.integers_for(ty);
        self.integer_of(op, source, to)
    }

    pub(super) fn float_conversion(&mut self) {
        let (kind, ty) = (self.choices.below(20), self.float_type());
        let has_half_bits = [Type::FLOAT, Type::DOUBLE].contains(&ty)
            && self.takes_on_floats(FloatOp::ToHalfBits, ty);
        let value = match kind {
            0 if has_half_bits => {
                let bits = self.operand(Type::I16);
                self.emit(Op::Float(FloatOp::FromHalfBits), ty, &[bits])
            }
            1 if has_half_bits => {
                let source = self.operand(ty);
                let number = self.without_nans(source);
                self.emit(Op::Float(FloatOp::ToHalfBits), Type::I16, &[number])
            }
            ..7 => {
                let integers = self.integers_for(ty);
                let source =
                    if kind < 4 { self.near_tie(ty, integers) } else { self.operand(integers) };
                self.convert(source, ty)
            }
            _ => {
                let subject = self.float_subject();
                let source = self.chain(subject, &[0, 0, 1]);
                if self.type_of(source).lane().is_int() {
                    source
                } else {
                    self.convert_floats_somehow(source)
                }
            }
        };
        self.offer(value);
    }

    /// Integers on both sides of one that lies halfway between two floats.
    fn near_tie(&mut self, floats: Type, ty: Type) -> Value {
        let width = ty.lane().bits();
        let tie = hard_integer(&mut self.choices, format_of(floats), width.max(2));
        let (offset, start) =
            (self.bounded(ty, 4), self.wide_integer(ty, tie.wrapping_sub(Wide::ONE)));
        self.binary(BinaryOp::Add, offset, start)
    }
}

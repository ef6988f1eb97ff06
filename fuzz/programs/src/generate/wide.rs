//! Integers of over 128 bits, and lanes of over 64.
//!
//! They go through the same operations, guards and idioms as other integers, and are stored, passed
//! and carried by phis. Nothing that is settled by value gets one, such as a switch or a loop's counter.
//! A back end is slow on them, so a program has few.

use phizz_ir::input::numbers;
use phizz_ir::wide::{self, MOST_INTEGER_BITS};
use phizz_ir::{BinaryOp, Sign, Type, Value, Wide};

use super::Settings;
use super::body::Generator;
use super::choices::Choices;
use super::swarm::Features;

/// The chance in a hundred that a statement that takes any scalar works on wide integers.
const SHARE: u32 = 18;

/// Mostly of a few whole words.
pub fn draw_type(choices: &mut Choices) -> Type {
    let bits = match choices.below(16) {
        ..8 => choices.pick(&[192, 256, 256, 256]),
        8..11 => choices.between(129, 257),
        11..14 => choices.pick(&[129, 160, 320, 384, 512, 512]),
        14 => choices.between(258, MOST_INTEGER_BITS),
        _ => MOST_INTEGER_BITS,
    };
    Type::Int(bits as u16)
}

/// A short fixed vector.
pub fn draw_vector_type(choices: &mut Choices) -> Type {
    let odd = choices.between(65, 200) as u16;
    Type::Int(choices.pick(&[128, 128, 128, 96, 256, odd])).times(choices.pick(&[1, 2, 2, 2, 3, 4]))
}

impl Settings {
    /// Whether the compiler divides integers that have no library function, which it learnt late.
    pub(super) fn takes_division(&self, ty: Type) -> bool {
        let has_function = ty.lane().bits() <= 2 * self.layout.pointer_bits();
        match ty.is_vector() {
            true => has_function || self.release.0 >= 19,
            false => !ty.is_wide() || self.release.0 >= 16,
        }
    }
}

impl Generator<'_> {
    pub fn wide_integer(&mut self, ty: Type, bits: Wide) -> Value {
        self.body.function.wide_integer(ty, bits)
    }

    /// The constant that is `addend` above the lowest signed number.
    pub fn above_lowest(&mut self, ty: Type, addend: u128) -> Value {
        match ty.lane().bits() - 1 {
            sign @ ..128 => self.integer(ty, (1 << sign) + addend),
            sign => self.wide_integer(ty, (Wide::ONE << sign) + Wide::from(addend)),
        }
    }

    pub fn wide_constant(&mut self, ty: Type) -> Value {
        let bits = numbers::wide(&mut self.choices, ty.lane().bits());
        self.wide_integer(ty, bits)
    }

    pub fn wanted_wide_type(&mut self) -> Option<Type> {
        let types = self.swarm.wide_types?;
        self.choices.percent(SHARE).then(|| self.choices.pick(&types))
    }

    /// A scalar whose words mostly differ, and depend on the input.
    pub fn fresh_wide(&mut self, ty: Type) -> Value {
        let width = ty.bits();
        if self.has(Features::MEMORY) && self.choices.percent(30) {
            let whole = Type::Int(width.next_multiple_of(8) as u16);
            let place = self.plain_place(whole.bits() / 8, false);
            let loaded = self.load(whole, place);
            return self.convert(loaded, ty);
        }
        let [low, high] = [(); 2].map(|()| {
            let narrow = self.any_operand();
            self.convert(narrow, ty)
        });
        let distance = self.choices.between(width / 2, width - 8);
        let mut high = self.with_constant(BinaryOp::Shl, high, distance.into());
        if self.choices.percent(60) {
            let words = (0..MOST_INTEGER_BITS / wide::LIMB_BITS).map(|_| self.choices.noise());
            let noise = wide::from_limbs(words.map(|it| u128::from(it) * u128::from(!it)));
            let noise = self.wide_integer(ty, noise);
            high = self.binary(BinaryOp::Xor, high, noise);
        }
        self.binary(BinaryOp::Add, high, low)
    }

    /// Stores a wide scalar where it is compared, or sums its halves until 128 bits are left.
    pub fn narrowed(&mut self, mut value: Value) -> Option<Value> {
        if self.type_of(value).is_wide() && self.may_exhibit() && self.choices.percent(60) {
            self.exhibit(value);
            return None;
        }
        while self.type_of(value).is_wide() {
            let half = self.width_of(value).next_power_of_two() / 2;
            let high = self.with_constant(BinaryOp::LShr, value, half.into());
            let [low, high] =
                [value, high].map(|it| self.resize(it, Type::Int(half as u16), Sign::Unsigned));
            value = self.mix(Some(low), high);
        }
        Some(value)
    }
}

//! Pointers, what is known to lie behind them, and ways to derive one from another.
//!
//! Plain memory holds defined bytes, and takes any integer of whole bytes at any offset. Typed
//! memory is accessed only at its leaves' own types, so it may hold odd widths, pointers and
//! padding. A pointer that is stored or returned leads to `PORTABLE_BYTES` of plain, writable
//! memory that outlives the run.

use phizz_ir::input::numbers;
use phizz_ir::{
    AggregateData, BinaryOp, CastOp, Constant, Flags, Global, GlobalData, Linkage, Node, Op, Sign,
    Type, Value, mask, sign_extend,
};
use smallvec::{SmallVec, smallvec};

use super::body::Generator;
use super::constants;
use super::swarm::Features;

pub const PORTABLE_BYTES: u32 = 8;

/// How much of a global made for vectors a smaller access may use. Any index type spans it.
const REACH: u32 = 48;

/// How long a pointer stays valid, from the longest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    Run,
    Frame,
    /// Until a lifetime marker.
    Scope,
}

/// What is known of the memory behind a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// `None` for plain memory.
    pub ty: Option<Type>,
    /// The bytes that are sure to lie before the pointer, and from it on.
    pub before: u32,
    pub after: u32,
    pub alignment: u32,
    pub writable: bool,
    pub lifetime: Lifetime,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub pointer: Value,
    pub facts: Facts,
}

impl Facts {
    pub const fn plain(after: u32, alignment: u32, lifetime: Lifetime) -> Facts {
        Facts { ty: None, before: 0, after, alignment, writable: true, lifetime }
    }

    pub fn holds_plain(&self, size: u32, write: bool) -> bool {
        self.ty.is_none() && self.after >= size && (self.writable || !write)
    }
}

fn common_alignment(alignment: u32, offset: u64) -> u32 {
    1 << (u64::from(alignment) | offset).trailing_zeros()
}

impl Place {
    /// What holds of each of the `count` addresses that lie `stride` apart from here on.
    pub fn spread(self, stride: u32, count: u32) -> Place {
        let alignment = common_alignment(self.facts.alignment, stride.into());
        let after = self.facts.after - stride * (count - 1);
        Place { facts: Facts { after, alignment, ..self.facts }, ..self }
    }
}

impl Generator<'_> {
    pub fn add_global(&mut self, ty: Type, initialiser: Constant, facts: Facts) -> Global {
        let name = format!("{}g{}", self.settings.prefix, self.module.globals.len());
        // Whatever may be written is visible from outside, where it is compared.
        let linkage = if facts.writable { Linkage::External } else { Linkage::Internal };
        let (alignment, read_only) = (facts.alignment, !facts.writable);
        self.module.globals.push(GlobalData {
            annotations: Default::default(),
            name,
            linkage,
            address_space: Default::default(),
            ty,
            initialiser,
            alignment,
            read_only,
            function: None,
        })
    }

    pub fn global_place(&mut self, global: Global, facts: Facts) -> Place {
        Place { pointer: self.body.function.constant(Op::Global(global), Type::Ptr), facts }
    }

    /// A global of plain memory that is no less than `wanted`, but for a wave's being read-only.
    pub fn plain_global(&mut self, mut wanted: Facts) -> (Global, Facts) {
        wanted.writable &= !self.is_wave();
        let suits = |(_, facts): &(Global, Facts)| {
            facts.holds_plain(wanted.after, true) == wanted.writable
                && facts.holds_plain(wanted.after, false)
                && (facts.writable, facts.alignment >= wanted.alignment) == (wanted.writable, true)
        };
        let known = self.choices.recent(&self.globals, 8, suits).map(|(global, facts)| {
            (global, Facts { after: facts.after.min(wanted.after.max(REACH)), ..facts })
        });
        if let Some(known) = known.filter(|_| self.globals.len() > 2 || self.choices.percent(75)) {
            return known;
        }
        let element = self.choices.pick(&[Type::I8, Type::I16, Type::I32, Type::I64]);
        let after = wanted.after.next_multiple_of(8).max(self.choices.pick(&[8, 16, 24, 32]));
        let alignment = wanted.alignment.max(self.choices.pick(&[1, 4, 8, 8, 16]));
        let ty = self.module.types.array(element, (after * 8 / element.bits()).into());
        let facts =
            Facts { writable: wanted.writable, ..Facts::plain(after, alignment, Lifetime::Run) };
        let zeroed = wanted.writable && self.choices.percent(15);
        let initialiser = if zeroed { Constant::Zero } else { self.initialiser(ty) };
        let global = self.add_global(ty, initialiser, facts);
        self.globals.push((global, facts));
        (global, facts)
    }

    pub fn initialiser(&mut self, ty: Type) -> Constant {
        match (ty, self.module.types.aggregate(ty)) {
            (Type::Ptr, _) => {
                let (global, facts) =
                    self.plain_global(Facts::plain(PORTABLE_BYTES, 1, Lifetime::Run));
                Constant::Address {
                    global,
                    offset: self.choices.between(0, facts.after - PORTABLE_BYTES).into(),
                }
            }
            (_, Some(&AggregateData::Array { element: Type::I8, length })) => {
                Constant::Bytes((0..length).map(|_| self.choices.byte()).collect())
            }
            (_, Some(_)) => Constant::Members(
                self.parts_of(ty).into_iter().map(|(ty, _)| self.initialiser(ty)).collect(),
            ),
            (Type::Int(bits @ 129..), _) => {
                let bits = numbers::wide(&mut self.choices, bits.into());
                bits.try_into().map_or(Constant::Wide(bits.into()), Constant::Scalar)
            }
            (Type::Float(_), _) if self.computes_floats() => Constant::Scalar(self.float_bits(ty)),
            _ if self.choices.percent(30) => {
                Constant::Scalar(constants::notable(&mut self.choices, ty.bits()))
            }
            _ => Constant::Scalar(constants::uniform(&mut self.choices, ty.bits())),
        }
    }

    /// A place of plain memory that is no less than `wanted`.
    pub fn place_with(&mut self, wanted: Facts) -> Place {
        if let Some(place) = self.place_input(wanted) {
            return place;
        }
        let suits = |place: &Place| {
            let facts = &place.facts;
            facts.holds_plain(wanted.after, wanted.writable)
                && facts.alignment >= wanted.alignment
                && facts.lifetime <= wanted.lifetime
        };
        let known = self.choices.recent(&self.body.places, 6, suits);
        let known = known.filter(|_| self.choices.percent(85));
        known.or_else(|| wanted.writable.then(|| self.home(wanted.after))?).unwrap_or_else(|| {
            let writable = wanted.writable || self.choices.percent(75);
            let (global, facts) = self.plain_global(Facts { writable, ..wanted });
            self.global_place(global, facts)
        })
    }

    pub fn plain_place(&mut self, size: u32, writable: bool) -> Place {
        self.place_with(Facts { writable, ..Facts::plain(size, 1, Lifetime::Scope) })
    }

    pub fn portable_pointer(&mut self, lifetime: Lifetime) -> Value {
        let place = self.place_with(Facts::plain(PORTABLE_BYTES, 1, lifetime));
        if self.choices.percent(40) {
            self.within(place, PORTABLE_BYTES).pointer
        } else {
            place.pointer
        }
    }

    /// Takes in a portable pointer, and uses it once so that a wrong one shows.
    pub fn adopt_pointer(&mut self, pointer: Value, lifetime: Lifetime) {
        let place = Place { pointer, facts: Facts::plain(PORTABLE_BYTES, 1, lifetime) };
        self.body.places.push(place);
        let ty = self.plain_type(PORTABLE_BYTES);
        let value = self.load(ty, place);
        self.offer(value);
    }

    /// Flags for a `getelementptr` that stays in bounds.
    pub fn pointer_flags(&mut self, forwards: bool) -> Flags {
        let flags =
            self.choices.pick(&[Flags::empty(), Flags::INBOUNDS, Flags::INBOUNDS, Flags::NUSW]);
        if forwards && self.choices.percent(30) { flags | Flags::NUW } else { flags }
    }

    pub fn element_pointer(&mut self, element: Type, operands: &[Value], flags: Flags) -> Value {
        self.push(Node::new(Op::ElementPointer(element), Type::Ptr, operands).with_flags(flags))
    }

    /// Moves a pointer by way of an integer, which is as wide as it.
    pub fn add_to_address(&mut self, pointer: Value, bytes: Value) -> Value {
        let address = self.emit(Op::Cast(CastOp::PtrToInt), self.type_of(bytes), &[pointer]);
        let sum = self.emit(Op::Binary(BinaryOp::Add), self.type_of(bytes), &[address, bytes]);
        self.emit(Op::Cast(CastOp::IntToPtr), Type::Ptr, &[sum])
    }

    /// At least 8 bits wide.
    fn index_type(&mut self) -> Type {
        let (own, usual) = (self.swarm_type().max(Type::I8), self.pointer_integer());
        self.choices.pick(&[usual, Type::I64, Type::I32, Type::I32, Type::I8, Type::I16, own, own])
    }

    pub fn element_of_size(&mut self, size: u32) -> Type {
        match size {
            1 | 2 | 4 | 8 => Type::Int(8 * size as u16),
            _ => self.module.types.array(Type::I8, size.into()),
        }
    }

    /// Moves a constant number of bytes, within what is known to be there.
    pub fn displace(&mut self, place: Place, offset: i32) -> Place {
        if offset == 0 {
            return place;
        }
        let stride = common_alignment(self.choices.pick(&[1, 1, 4, 8]), offset as u64);
        let (element, ty) = (self.element_of_size(stride), self.index_type());
        let steps = offset / stride as i32;
        let ty = if i8::try_from(steps).is_ok() { ty } else { ty.max(Type::I16) };
        let (index, flags) = (self.integer(ty, steps as u128), self.pointer_flags(offset > 0));
        let facts = Facts {
            before: place.facts.before.saturating_add_signed(offset),
            after: place.facts.after.saturating_add_signed(-offset),
            alignment: common_alignment(place.facts.alignment, offset as u64),
            ..place.facts
        };
        Place { pointer: self.element_pointer(element, &[place.pointer, index], flags), facts }
    }

    /// Some address in plain memory that has `size` bytes from it on.
    pub fn within(&mut self, place: Place, size: u32) -> Place {
        let spare = place.facts.after - size;
        let natural = size.next_power_of_two().min(8);
        let stride = self.choices.pick(&[natural, natural, natural, 1, 2, 4, 3, 12]);
        let derived = if spare >= stride && self.choices.percent(40) {
            self.indexed(place, stride, spare / stride + 1)
        } else {
            let backwards = place.facts.before / stride;
            let steps =
                self.choices.between(0, backwards + spare / stride) as i32 - backwards as i32;
            self.displace(place, steps * stride as i32)
        };
        let derived =
            if self.choices.percent(6) { self.with_distant_base(derived) } else { derived };
        if derived.pointer != place.pointer && self.choices.percent(50) {
            self.body.places.push(derived);
        }
        derived
    }

    /// The same address, as a distant base and a displacement near the end of some field's range.
    fn with_distant_base(&mut self, place: Place) -> Place {
        let limit = 1i128 << self.choices.pick(&[7, 8, 11, 12, 15, 16, 23, 31, 31, 32]);
        let distance =
            self.choices.pick(&[limit, limit, -limit]) + 4 - i128::from(self.choices.below(16));
        let [away, back] = [-distance, distance].map(|bytes| self.size_constant(bytes as u128));
        let base = self.element_pointer(Type::I8, &[place.pointer, away], Flags::empty());
        let base = self.emit(Op::Freeze, Type::Ptr, &[base]);
        Place { pointer: self.element_pointer(Type::I8, &[base, back], Flags::empty()), ..place }
    }

    /// Scales an index in a narrow type, after adding high bits that the scaling wraps away.
    fn wrapped_offset(&mut self, index: Value, stride: u32) -> Value {
        let (ty, sign) = (self.choices.pick(&[Type::I16, Type::I32, Type::I32]), self.sign());
        let lost = self.constants.draw(&mut self.choices, ty.bits())
            << (ty.bits() - stride.trailing_zeros());
        let index = self.convert(index, ty);
        let index = self.with_constant(BinaryOp::Add, index, lost & mask(ty.bits()));
        let offset = match stride.is_power_of_two() {
            true => self.with_constant(BinaryOp::Shl, index, stride.ilog2().into()),
            false => self.with_constant(BinaryOp::Mul, index, stride.into()),
        };
        self.resize(offset, self.pointer_integer(), sign)
    }

    /// One of `count` addresses that lie `stride` apart, chosen at run time.
    fn indexed(&mut self, place: Place, stride: u32, count: u32) -> Place {
        let (element, ty) = (self.element_of_size(stride), self.index_type());
        let index = self.bounded(ty, count);
        let pointer = match self.choices.below(10) {
            0 => {
                let last = self.displace(place, (stride * (count - 1)) as i32).pointer;
                let (zero, flags) = (self.integer(ty, 0), self.pointer_flags(false));
                let backwards = self.binary(BinaryOp::Sub, zero, index);
                self.element_pointer(element, &[last, backwards], flags)
            }
            1 => {
                let index = self.convert(index, self.pointer_integer());
                let offset = self.with_constant(BinaryOp::Mul, index, stride.into());
                self.add_to_address(place.pointer, offset)
            }
            5 if stride * count < 1 << 15 => {
                let (offset, flags) =
                    (self.wrapped_offset(index, stride), self.pointer_flags(true));
                self.element_pointer(Type::I8, &[place.pointer, offset], flags)
            }
            2..5 if ty.bits() <= 64 => self.biased(place.pointer, element, index, count),
            _ => {
                let index = if self.choices.percent(50) {
                    self.convert(index, self.pointer_integer())
                } else {
                    index
                };
                let flags = self.pointer_flags(true);
                self.element_pointer(element, &[place.pointer, index], flags)
            }
        };
        Place { pointer, ..place.spread(stride, count) }
    }

    /// Adds a constant to a narrow index, extends it, and takes the constant off the address again.
    /// The addition may wrap in the way that the extension does not mind.
    fn biased(&mut self, base: Value, element: Type, index: Value, count: u32) -> Value {
        let (width, sign) = (self.width_of(index), self.sign());
        let drawn = self.constants.draw(&mut self.choices, width);
        let bias = match sign {
            Sign::Signed => {
                sign_extend(drawn, width).min((mask(width) >> 1) as i128 + 1 - i128::from(count))
            }
            Sign::Unsigned => drawn.min(mask(width) + 1 - u128::from(count)) as i128,
        };
        let mut index = self.with_constant(BinaryOp::Add, index, bias as u128);
        if sign == Sign::Unsigned || self.choices.percent(60) {
            index = self.resize(index, self.pointer_integer(), sign);
        }
        let back = self.size_constant(bias.wrapping_neg() as u128);
        let [first, second] = self.choices.pick(&[[index, back], [back, index]]);
        let outside = self.element_pointer(element, &[base, first], Flags::empty());
        self.element_pointer(element, &[outside, second], Flags::empty())
    }

    pub fn typed_facts(&self, ty: Type, lifetime: Lifetime) -> Facts {
        let types = &self.module.types;
        Facts {
            ty: Some(ty),
            ..Facts::plain(types.size(ty) as u32, types.alignment(ty) as u32, lifetime)
        }
    }

    /// A type for an object that is accessed by its leaves.
    pub fn object_type(&mut self) -> Type {
        let (scalar, length) = (self.data_type(), self.choices.between(2, 4));
        match self.choices.below(6) {
            0 => scalar,
            1 => Type::Ptr,
            2 | 3 => self.module.types.array(scalar, length.into()),
            _ if self.has(Features::AGGREGATES) => self.aggregate_type(),
            _ => self.module.types.structure(&[scalar, self.swarm.types[0]]),
        }
    }

    pub fn typed_place(&mut self) -> Place {
        let local = self.choices.recent(&self.body.places, 4, |place| place.facts.ty.is_some());
        if let Some(place) = local.filter(|_| self.choices.percent(80)) {
            return place;
        }
        let known = self.choices.recent(&self.globals, 4, |(_, facts)| facts.ty.is_some());
        let (global, facts) = known.filter(|_| self.choices.percent(85)).unwrap_or_else(|| {
            let mut ty = self.object_type();
            // A stored pointer must lead to writable memory, and no global of a wave is that.
            if self.is_wave() && self.module.types.leaves(ty).iter().any(|leaf| leaf.0 == Type::Ptr)
            {
                ty = self.module.types.array(self.swarm.types[0], 4);
            }
            let writable = self.choices.percent(75) && !self.is_wave();
            let facts = Facts { writable, ..self.typed_facts(ty, Lifetime::Run) };
            let initialiser = self.initialiser(ty);
            let global = self.add_global(ty, initialiser, facts);
            self.globals.push((global, facts));
            (global, facts)
        });
        self.global_place(global, facts)
    }

    /// A member of typed memory, at any depth; a leaf unless `may_stop` early.
    pub fn descend(&mut self, place: Place, outer: Type, may_stop: bool) -> (Place, Type) {
        let (mut ty, mut alignment) = (outer, place.facts.alignment);
        let mut operands: SmallVec<[Value; 4]> = smallvec![place.pointer, self.size_constant(0)];
        while ty.is_aggregate() && !(may_stop && self.choices.percent(25)) {
            let count = self.module.types.member_count(ty) as u32;
            let is_array =
                matches!(self.module.types.aggregate(ty), Some(AggregateData::Array { .. }));
            let is_variable = is_array && count > 1 && self.choices.percent(60);
            // A variable index is aligned like the second element.
            let position = if is_variable { 1 } else { self.choices.below(count) };
            let index_type = if is_array { self.index_type() } else { Type::I32 };
            operands.push(match is_variable {
                true => self.bounded(index_type, count),
                false => self.integer(index_type, position.into()),
            });
            let (member, offset) =
                self.module.types.member(ty, position.into()).expect("it is in range");
            (ty, alignment) = (member, common_alignment(alignment, offset));
        }
        if operands.len() == 2 {
            return (place, ty);
        }
        let flags = self.pointer_flags(true);
        let pointer = self.element_pointer(outer, &operands, flags);
        (Place { pointer, facts: Facts { alignment, ty: Some(ty), ..place.facts } }, ty)
    }
}

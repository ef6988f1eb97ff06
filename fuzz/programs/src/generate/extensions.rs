//! Narrow arithmetic under extensions, as C's integer promotions and array indices leave it.
//!
//! Operands are mostly small for their type, so that wrap flags often survive the inputs. Any link
//! of a chain may gain other users, before or after its end, and a block boundary may fall
//! between any two.

use phizz_ir::{BinaryOp, CastOp, Flags, Node, Op, Sign, Type, Value, mask};
use smallvec::SmallVec;

use super::body::Generator;
use super::places::Place;
use super::swarm::Features;

/// The most elements that an index may range over.
const MOST_ELEMENTS: i128 = 8;

/// An integer that lies between two bounds, when it is read with its chain's sign.
#[derive(Clone, Copy)]
struct Bounded {
    value: Value,
    low: i128,
    high: i128,
}

impl Generator<'_> {
    /// Arithmetic and casts that climb from a narrow source to a wide result.
    pub fn extension_chain(&mut self) {
        let (mut sign, ty) = (self.sign(), self.narrow_type());
        let mut value = self.narrow_source(ty);
        let mut links = SmallVec::<[Value; 5]>::new();
        for _ in 0..self.choices.between(1, 5) {
            value = match self.choices.below(12) {
                0..3 => self.widen(value, sign),
                3 => self.narrow_again(value, sign),
                4 => self.masked_shift(value, sign),
                5 if self.has(Features::POISON) => self.undefined_low_bits(value),
                _ => self.narrow_operation(value),
            };
            if self.choices.percent(30) {
                sign = self.sign();
            }
            self.between_links(value);
            links.push(value);
        }
        let result = self.widen(value, sign);
        self.offer(result);
        for link in links {
            if self.choices.percent(30) {
                self.offer_extended(link);
            }
        }
    }

    /// A byte climbs through each width, under extensions of both kinds and with work on the way.
    pub fn extension_ladder(&mut self) {
        let mut value = self.narrow_source(Type::I8);
        for wider in [Type::I16, Type::I32, Type::I64] {
            value = match self.choices.below(5) {
                0 => self.narrow_operation(value),
                1 | 2 => {
                    let op = self.choices.pick(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]);
                    let bits = self.choices.word();
                    self.with_constant(op, value, u128::from(bits) & mask(self.width_of(value)))
                }
                _ => value,
            };
            let (narrow, sign) = (value, self.sign());
            value = self.resize(narrow, wider, sign);
            if self.choices.percent(50) {
                let other = if sign == Sign::Signed { Sign::Unsigned } else { Sign::Signed };
                let sibling = self.resize(narrow, wider, other);
                self.offer(sibling);
            }
        }
        self.offer(value);
    }

    /// From 4 to 63 bits.
    fn narrow_type(&mut self) -> Type {
        let own = self.swarm_type().clamp(Type::Int(4), Type::Int(63));
        let own = if self.has(Features::ODD_WIDTHS) { own } else { Type::I32 };
        self.choices.pick(&[Type::I8, Type::I8, Type::I16, Type::I16, Type::I32, own])
    }

    /// Mostly a load, of this type or of a narrower one.
    fn narrow_source(&mut self, ty: Type) -> Value {
        if !self.has(Features::MEMORY) || self.choices.percent(25) {
            return self.operand(ty);
        }
        let bytes = self.choices.pick(&[1, 2, 4, 4]).min(ty.bits().div_ceil(8));
        let place = self.plain_place(bytes, false);
        let loaded = self.load(Type::Int(8 * bytes as u16), place);
        if self.choices.percent(20) {
            self.offer(loaded);
        }
        self.convert(loaded, ty)
    }

    /// An operation with every flag that turns out to hold, or with fewer.
    fn with_most_flags(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let all = Op::Binary(op).allowed_flags();
        let flags = self.choices.pick(&[all, all, all, all - Flags::NSW, all - Flags::NUW]);
        let flags = if self.choices.percent(10) { Flags::empty() } else { flags };
        self.push(Node::new(Op::Binary(op), self.type_of(left), &[left, right]).with_flags(flags))
    }

    fn narrow_operation(&mut self, left: Value) -> Value {
        use BinaryOp::*;
        let ty = self.type_of(left);
        let op = self.choices.pick(&[Add, Add, Add, Sub, Mul, Shl, LShr, AShr, And, Or, Xor]);
        let right = match self.choices.below(10) {
            0..4 => {
                let small = self.choices.pick(&[1, 1, 2, 3, 5, 12, -1, -2]);
                self.integer(ty, small as u128)
            }
            4..6 => self.constant(ty),
            6 => left,
            _ => self.narrow_source(ty),
        };
        let right = if op.is_shift() { self.confine(right, ty.bits()) } else { right };
        let is_swapped = !op.is_shift() && self.choices.percent(20);
        if is_swapped {
            self.with_most_flags(op, right, left)
        } else {
            self.with_most_flags(op, left, right)
        }
    }

    /// Leaves a value of the widest type as it is.
    fn widen(&mut self, value: Value, sign: Sign) -> Value {
        let (from, own) = (self.type_of(value), self.swarm_type());
        let wider = [Type::I16, Type::I32, Type::I32, Type::I64, Type::I64, own];
        let to = self.choices.pick(&wider);
        self.resize(value, if to > from { to } else { from.max(Type::I64) }, sign)
    }

    /// Extends and truncates again, to about the same width.
    fn narrow_again(&mut self, value: Value, sign: Sign) -> Value {
        let (from, wide) = (self.type_of(value), self.widen(value, sign));
        self.between_links(wide);
        let other = self.narrow_type();
        let to = self.choices.pick(&[from, from, other]).min(self.type_of(wide));
        self.resize(wide, to, sign)
    }

    /// A shift that may wrap, extended and masked to about its own width.
    fn masked_shift(&mut self, value: Value, sign: Sign) -> Value {
        let width = self.width_of(value);
        let amount = self.shift_constant(width);
        let shifted = self.with_constant(BinaryOp::Shl, value, amount);
        let wide = self.widen(shifted, sign);
        let kept = self.choices.between(width - 2, width + 2).min(self.width_of(wide));
        let holes = self.choices.pick(&[0, 0, 0x55]);
        self.with_constant(BinaryOp::And, wide, mask(kept) & !holes)
    }

    /// Mixes a narrow value with `undef`, extends it, and keeps only the bits above it.
    fn undefined_low_bits(&mut self, value: Value) -> Value {
        let (ty, op) = (self.type_of(value), self.choices.pick(&[BinaryOp::And, BinaryOp::Or]));
        if ty >= Type::I64 {
            return value;
        }
        let undef = self.body.function.constant(Op::Undef, ty);
        let partial = self.emit(Op::Binary(op), ty, &[value, undef]);
        let partial = self.emit(Op::Cast(CastOp::ZExt), Type::I64, &[partial]);
        let upper_bits = self.integer(Type::I64, !mask(ty.bits()));
        let upper = self.emit(Op::Binary(BinaryOp::And), Type::I64, &[partial, upper_bits]);
        let lower = self.convert(value, Type::I64);
        self.binary(BinaryOp::Add, upper, lower)
    }

    fn offer_extended(&mut self, value: Value) {
        let sign = self.sign();
        let extended = self.widen(value, sign);
        self.offer(extended);
    }

    /// Now and then gives a value another user, or ends the block.
    fn between_links(&mut self, value: Value) {
        match self.choices.below(16) {
            0 | 1 => self.offer(value),
            2 | 3 => self.offer_extended(value),
            4 => self.cross_blocks(),
            _ => {}
        }
    }

    /// Continues in a block that the current one dominates.
    fn cross_blocks(&mut self) {
        let block = self.body.block;
        if self.choices.percent(30) {
            self.conditional();
        }
        if self.body.block == block {
            let next = self.body.function.add_block();
            self.terminate(Op::Jump, &[], &[next]);
            self.move_to(next);
        }
    }

    /// Accesses whose indices are extended arithmetic on one narrow root.
    pub fn extended_indices(&mut self) {
        let (ty, count) = (self.narrow_type().max(Type::I8), self.choices.between(2, 4));
        let source = self.narrow_source(ty);
        let root = Bounded { value: self.confine(source, count), low: 0, high: (count - 1).into() };
        let sign = self.choices.pick(&[Sign::Signed, Sign::Signed, Sign::Unsigned]);
        for _ in 0..self.choices.pick(&[1, 1, 2, 3]) {
            let mut index = root;
            for _ in 0..self.choices.below(4) {
                index = self.index_link(index, sign);
                self.between_links(index.value);
            }
            let (size, writes) = (self.choices.pick(&[1, 2, 4, 8]), self.choices.percent(40));
            let place = self.element_at(index, sign, size, writes);
            self.access_element(place, size, writes);
        }
    }

    /// One more operation, if its result stays within the type and spans few elements.
    fn index_link(&mut self, index: Bounded, sign: Sign) -> Bounded {
        use BinaryOp::*;
        let (Bounded { value, low, high }, ty) = (index, self.type_of(index.value));
        let far = self.choices.pick(&[-1, -3, 100, -120, 255, 4096, -70_000, 1 << 31]);
        let number = self.choices.pick(&[1, 1, 2, 3, far]);
        let op = self.choices.pick(&[Add, Add, Add, Sub, Mul, Shl]);
        let is_variable = op == Add && self.choices.percent(30);
        let (low, high) = match op {
            _ if self.choices.percent(15) && ty < Type::I32 => {
                return Bounded { value: self.resize(value, Type::I32, sign), ..index };
            }
            Add if is_variable => (low, high + 1),
            Add => (low + number, high + number),
            Sub => (low - number, high - number),
            Mul if number > 0 => (low * number, high * number),
            Shl if number == 1 => (low * 2, high * 2),
            _ => return index,
        };
        let least = if sign == Sign::Signed { -1 << (ty.bits() - 1) } else { 0 };
        if low < least || high > least + mask(ty.bits()) as i128 || high - low >= MOST_ELEMENTS {
            return index;
        }
        let right =
            if is_variable { self.bounded(ty, 2) } else { self.integer(ty, number as u128) };
        Bounded { value: self.with_most_flags(op, value, right), low, high }
    }

    /// An address of `size` bytes that an index selects. Its least value selects the first element.
    fn element_at(&mut self, index: Bounded, sign: Sign, size: u32, writes: bool) -> Place {
        let (stride, count) =
            (self.choices.pick(&[size, size, 1]), (index.high - index.low) as u32);
        let uses = if self.choices.percent(25) && count < 4 { 2 } else { 1 };
        let object = self.plain_place(uses * count * stride + size, writes);
        let (element, mut pointer) = (self.element_of_size(stride), object.pointer);
        // Constant steps follow the first index, as the fields of nested records do.
        let fields = self.choices.pick(&[0, 0, 0, 1, 2, 3, 4]);
        let bias = -index.low * i128::from(uses) - fields;
        let flags = if index.low == 0 && fields == 0 { Flags::INBOUNDS } else { Flags::empty() };
        let bias_position = self.choices.below(uses + 1);
        let wide = self.resize(index.value, self.pointer_integer(), sign);
        for position in 0..=uses {
            if position == bias_position && bias != 0 {
                let bias = self.size_constant(bias as u128);
                pointer = self.element_pointer(element, &[pointer, bias], flags);
            }
            if position < uses {
                // A `getelementptr` extends a narrow index by its sign.
                let is_implicit =
                    (sign == Sign::Signed || index.high < 128) && self.choices.percent(10);
                let index = if is_implicit { index.value } else { wide };
                pointer = self.step_over(pointer, element, index, flags);
            }
            for _ in 0..if position == 0 { fields } else { 0 } {
                let one = self.size_constant(1);
                pointer = self.element_pointer(element, &[pointer, one], flags);
            }
        }
        Place { pointer, ..object.spread(stride, uses * count + 1) }
    }

    /// Adds `index` elements to a pointer, in one of several spellings.
    fn step_over(&mut self, pointer: Value, element: Type, index: Value, flags: Flags) -> Value {
        match self.choices.below(8) {
            0 => {
                let (row, zero) = (self.module.types.array(element, 0), self.size_constant(0));
                self.element_pointer(row, &[pointer, zero, index], flags)
            }
            spelling @ (1 | 2) if self.type_of(index) == self.pointer_integer() => {
                let bytes = self.with_constant(BinaryOp::Mul, index, (element.bits() / 8).into());
                if spelling == 1 {
                    return self.element_pointer(Type::I8, &[pointer, bytes], flags);
                }
                self.add_to_address(pointer, bytes)
            }
            _ => self.element_pointer(element, &[pointer, index], flags),
        }
    }

    /// Uses an address once or more, here or in later blocks, and may leave it for other statements.
    fn access_element(&mut self, place: Place, size: u32, writes: bool) {
        let ty = Type::Int(8 * size as u16);
        for _ in 0..self.choices.pick(&[1, 1, 1, 2, 3]) {
            if self.choices.percent(25) {
                self.cross_blocks();
            }
            if writes && self.choices.percent(70) {
                let value = self.operand(ty);
                self.store(value, place);
            } else {
                let value = self.load(ty, place);
                self.offer(value);
            }
        }
        if self.choices.percent(30) {
            self.body.places.push(place);
        }
    }
}

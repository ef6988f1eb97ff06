//! The instructions of each operation. The destination's class chooses the unit.
//!
//! A result may share its pair with any input, so no sequence writes a half that it has yet to read.

use phizz_ir::{Predicate, Sign};

use super::PRIVATE_BYTES;
use super::assembler::{Address, Assembler, Field, Holder, TEMPORARIES, VCC};
use super::opcodes::*;
use super::streams::Action;

const RESULTS: Field = Field::scalar(0).sized(true);
const PRIVATE_MEMORY: Field = Field::scalar(2).sized(true);
/// The lane's number on entry, and then its offset among the results.
const LANE: Field = Field::vector(0);
/// The offset of the middle of the lane's private memory, from which an instruction reaches it all.
const PRIVATE_OFFSET: Field = Field::vector(1);
const MIDDLE: u32 = PRIVATE_BYTES / 2;
const ZERO: Field = Field::constant(0);

/// A place in the lane's private memory.
pub fn private(offset: u32) -> Address {
    let offset = offset.wrapping_sub(MIDDLE) as i16;
    Address { vector: PRIVATE_OFFSET, base: Some(PRIVATE_MEMORY), offset }
}

/// Four registers in the class of `like`.
fn temporaries(like: Field) -> [Field; 4] {
    let register = if like.is_vector() { Field::vector } else { Field::scalar };
    [0, 1, 2, 3].map(|index| register(TEMPORARIES + index))
}

impl Assembler<'_, '_> {
    pub fn prologue(&mut self, has_private_memory: bool) {
        if has_private_memory {
            let shift = Field::constant(PRIVATE_BYTES.ilog2().into());
            self.alu(Alu::ShiftLeft, PRIVATE_OFFSET, LANE, shift);
            self.alu(Alu::Add, PRIVATE_OFFSET, PRIVATE_OFFSET, Field::constant(MIDDLE.into()));
        }
        self.alu(Alu::ShiftLeft, LANE, LANE, Field::constant(3));
    }

    /// The operands all have the operation's width.
    pub fn expand(&mut self, action: Action, operands: &[Field]) {
        match (action, operands) {
            (Action::Copy, &[result, value]) => self.copy(result, value),
            (Action::Alu(alu), &[result, value]) => self.unary(alu, result, value),
            (Action::Alu(alu), &[result, left, right]) if result.wide => {
                self.wide_alu(alu, result, left, right)
            }
            (Action::Alu(alu), &[result, left, right]) => self.alu(alu, result, left, right),
            (Action::Extend(from, sign), &[result, value]) => {
                self.extend(result, value, from, sign)
            }
            (Action::Compare { predicate, uniform }, &[result, left, right]) => {
                self.compare(predicate, uniform, result.sized(self.has_wide_masks), [left, right])
            }
            (Action::Select, &[result, mask, if_true, if_false]) => {
                self.select(result, mask.sized(self.has_wide_masks), if_true, if_false)
            }
            (Action::Global(global), &[result]) => self.global_address(result, global),
            (Action::Private(offset), &[result]) => {
                let distance = Field::constant(u64::from(offset).wrapping_sub(MIDDLE.into()));
                self.alu(Alu::Add, result.low(), PRIVATE_OFFSET, distance);
                self.alu(Alu::AddLow, result.low(), PRIVATE_MEMORY.low(), result.low());
                self.alu(Alu::AddHigh, result.high(), PRIVATE_MEMORY.high(), ZERO);
            }
            (Action::Load { bytes, offset }, &[result, pointer]) => {
                let address = self.address(pointer, offset);
                self.load(bytes, result, address);
            }
            (Action::Store { bytes, offset }, &[pointer, value]) => {
                let address = self.address(pointer, offset);
                self.store(bytes, value, address);
            }
            (Action::Result, &[value]) => {
                let address = Address { vector: LANE, base: Some(RESULTS), offset: 0 };
                self.store(if value.wide { 8 } else { 4 }, value, address);
            }
            (Action::End, _) => self.control(S_ENDPGM, 0, ""),
            _ => unreachable!("{action:?} has no expansion for these operands"),
        }
    }

    /// One instruction.
    fn alu(&mut self, alu: Alu, result: Field, left: Field, right: Field) {
        if !result.is_vector() {
            return self.instruction(alu.scalar(result.wide), Some(result), &[left, right]);
        }
        let is_reversed = alu.is_shift() || alu.is_commutative() && !right.is_vector();
        let [first, second] = if is_reversed { [right, left] } else { [left, right] };
        let count = if matches!(alu, Alu::AddHigh | Alu::SubtractHigh) { 3 } else { 2 };
        let sources = [first, second, self.mask(VCC)];
        self.instruction(alu.vector(result.wide), Some(result), &sources[..count]);
    }

    fn wide_alu(&mut self, alu: Alu, result: Field, left: Field, right: Field) {
        let [for_low, for_high] = match alu {
            Alu::Add => [Alu::AddLow, Alu::AddHigh],
            Alu::Subtract => [Alu::SubtractLow, Alu::SubtractHigh],
            Alu::Multiply => return self.multiply(result, left, right),
            Alu::MultiplyHigh => return self.multiply_high(result, left, right),
            _ if alu.is_shift() => return self.alu(alu, result, left, right.low()),
            _ if !result.is_vector() => return self.alu(alu, result, left, right),
            _ => [alu; 2],
        };
        self.alu(for_low, result.low(), left.low(), right.low());
        self.alu(for_high, result.high(), left.high(), right.high());
    }

    fn multiply(&mut self, result: Field, left: Field, right: Field) {
        let [sum, term, ..] = temporaries(result);
        self.alu(Alu::MultiplyHigh, sum, left.low(), right.low());
        self.alu(Alu::Multiply, term, left.low(), right.high());
        self.alu(Alu::Add, sum, sum, term);
        self.alu(Alu::Multiply, term, left.high(), right.low());
        self.alu(Alu::Add, result.high(), sum, term);
        self.alu(Alu::Multiply, result.low(), left.low(), right.low());
    }

    /// Long multiplication, by columns of 32 bits. Only the carries of the second column matter.
    fn multiply_high(&mut self, result: Field, left: Field, right: Field) {
        let [second, term, third, fourth] = temporaries(result);
        self.alu(Alu::MultiplyHigh, second, left.low(), right.low());
        for (left, right, addend) in
            [(left.low(), right.high(), ZERO), (left.high(), right.low(), third)]
        {
            self.alu(Alu::Multiply, term, left, right);
            self.alu(Alu::MultiplyHigh, fourth, left, right);
            self.alu(Alu::AddLow, second, second, term);
            self.alu(Alu::AddHigh, third, addend, fourth);
        }
        self.alu(Alu::AddHigh, fourth, ZERO, ZERO);
        self.alu(Alu::Multiply, second, left.high(), right.high());
        self.alu(Alu::MultiplyHigh, term, left.high(), right.high());
        self.alu(Alu::AddLow, result.low(), second, third);
        self.alu(Alu::AddHigh, result.high(), term, fourth);
    }

    fn unary(&mut self, alu: Alu, result: Field, value: Field) {
        let opcode = if result.is_vector() { alu.vector(false) } else { alu.scalar(false) };
        let ([low, high], [other, ..]) = (result.halves(), temporaries(result));
        let (mut first, mut second) = (value.low(), value.high());
        if result.wide && alu == Alu::TrailingZeros {
            (first, second) = (second, first);
        }
        if result.wide {
            self.instruction(opcode, Some(other), &[second]);
        }
        self.instruction(
            opcode,
            Some(if result.wide && alu == Alu::Reverse { high } else { low }),
            &[first],
        );
        if alu == Alu::Reverse {
            return self.copy(low, if result.wide { other } else { low });
        }
        self.alu(Alu::Minimum, low, low, Field::constant(32));
        if result.wide {
            // The count in `first` matters only if `second` is zero.
            self.alu(Alu::Add, low, low, Field::constant(32));
            self.alu(Alu::Minimum, low, low, other);
            self.copy(high, ZERO);
        }
    }

    fn extend(&mut self, result: Field, value: Field, from: u8, sign: Sign) {
        self.extend_word(result.low(), value.low(), from, sign);
        match sign {
            _ if !result.wide => {}
            _ if from > 32 => self.extend_word(result.high(), value.high(), from - 32, sign),
            Sign::Signed => {
                self.alu(Alu::ShiftSigned, result.high(), result.low(), Field::constant(31))
            }
            Sign::Unsigned => self.copy(result.high(), ZERO),
        }
    }

    fn extend_word(&mut self, result: Field, value: Field, from: u8, sign: Sign) {
        let (from, to) = (u64::from(from), Some(result));
        match sign {
            _ if from >= 32 => self.copy(result, value),
            Sign::Unsigned => self.alu(Alu::And, result, value, Field::constant((1 << from) - 1)),
            Sign::Signed if result.is_vector() => {
                self.instruction(V_BFE_SIGNED, to, &[value, ZERO, Field::constant(from)])
            }
            Sign::Signed => {
                self.instruction(S_BFE_SIGNED, to, &[value, Field::constant(from << 16)])
            }
        }
    }

    /// Sets SCC if a mask has any bit set.
    pub fn test(&mut self, mask: Field) {
        let opcode = scalar_comparison(Predicate::Ne, mask.wide).expect("equality is scalar");
        self.instruction(opcode, None, &[mask, ZERO.sized(mask.wide)]);
    }

    fn compare(&mut self, predicate: Predicate, uniform: bool, result: Field, sides: [Field; 2]) {
        let (wide, vcc) = (sides[0].wide, self.mask(VCC));
        if !uniform {
            return self.instruction(vector_comparison(predicate, wide), Some(result), &sides);
        }
        match scalar_comparison(predicate, wide) {
            Some(opcode) => self.instruction(opcode, None, &sides),
            None => {
                self.instruction(vector_comparison(predicate, wide), Some(vcc), &sides);
                self.test(vcc);
            }
        }
        let masks = [u64::MAX, 0].map(|bits| Field::constant(bits).sized(result.wide));
        self.instruction(S_CSELECT[usize::from(result.wide)], Some(result), &masks);
    }

    fn select(&mut self, result: Field, mask: Field, if_true: Field, if_false: Field) {
        if !result.is_vector() {
            self.test(mask);
            let opcode = S_CSELECT[usize::from(result.wide)];
            return self.instruction(opcode, Some(result), &[if_true, if_false]);
        }
        for ((result, if_true), if_false) in
            result.words().zip(if_true.words()).zip(if_false.words())
        {
            self.instruction(V_CNDMASK, Some(result), &[if_false, if_true, mask]);
        }
    }

    fn address(&mut self, pointer: Field, offset: i16) -> Address {
        let [_, _, spare, _] = temporaries(LANE);
        let pointer = pointer.sized(true);
        match pointer.holder {
            Holder::Vector(_) => Address { vector: pointer, base: None, offset },
            Holder::Scalar(_) => {
                self.copy(spare, ZERO);
                Address { vector: spare, base: Some(pointer), offset }
            }
            Holder::Constant(_) => {
                self.copy(spare.sized(true), pointer);
                Address { vector: spare.sized(true), base: None, offset }
            }
        }
    }

    /// A value in a vector register, which is a temporary unless the value is in one already.
    fn in_vector(value: Field) -> Field {
        if value.is_vector() { value } else { Field::vector(TEMPORARIES).sized(value.wide) }
    }

    fn load(&mut self, bytes: u8, result: Field, address: Address) {
        let data = Assembler::in_vector(result);
        self.access(true, bytes, data, address);
        for (result, data) in result.words().zip(data.words()).filter(|_| data != result) {
            self.instruction(V_READFIRSTLANE, Some(result), &[data]);
        }
    }

    pub fn store(&mut self, bytes: u8, value: Field, address: Address) {
        let data = Assembler::in_vector(value);
        self.copy(data, value);
        self.access(false, bytes, data, address);
    }
}

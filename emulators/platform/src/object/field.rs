//! Where in an instruction or a datum a relocation puts its value, and which values fit.

use std::ops::Range;

use object::Endianness;

/// Bits that are scattered over up to eight bytes, which are read as one number in the object's
/// byte order.
#[derive(Clone, Copy)]
pub struct Field {
    size: u8,
    /// Each has the lowest bit that it takes of the value, its width, and its lowest bit here.
    pieces: [[u8; 3]; 8],
    count: usize,
    shift: u8,
    carry: i64,
    inverted: i64,
    alignment: i64,
    range: (i64, i64),
    /// A mask, and the bits that replace those under it.
    opcode: (u64, u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldError {
    Truncated,
    Misaligned,
    OutOfRange,
}

impl Field {
    /// That many bytes, with no piece yet.
    pub const fn of(size: u8) -> Field {
        let (pieces, range, opcode) = ([[0; 3]; 8], (i64::MIN, i64::MAX), (0, 0));
        Field {
            size,
            pieces,
            count: 0,
            shift: 0,
            carry: 0,
            inverted: 0,
            alignment: 1,
            range,
            opcode,
        }
    }

    /// A datum of that many bits, to which the value is cut.
    pub const fn whole(bits: u8) -> Field {
        Field::of(bits / 8).bits(0..bits, 0)
    }

    /// Puts these bits of the value from bit `place` up.
    pub const fn bits(mut self, bits: Range<u8>, place: u8) -> Field {
        self.pieces[self.count] = [bits.start, bits.end - bits.start, place];
        Field { count: self.count + 1, ..self }
    }

    /// Shifts the value right first. An addend in the field is not shifted.
    pub const fn shifted(self, shift: u8) -> Field {
        Field { shift, ..self }
    }

    /// Makes up in the higher bits for the sign extension of the lowest `bits`.
    pub const fn rounded(self, bits: u8) -> Field {
        Field { carry: 1 << (bits - 1), ..self }
    }

    /// Inverts these bits of a value that is not negative.
    pub const fn inverted(self, inverted: i64) -> Field {
        Field { inverted, ..self }
    }

    pub const fn aligned(self, alignment: i64) -> Field {
        Field { alignment, ..self }
    }

    pub const fn signed(self, bits: u8) -> Field {
        Field { range: (-1 << (bits - 1), (1 << (bits - 1)) - 1), ..self }
    }

    pub const fn unsigned(self, bits: u8) -> Field {
        Field { range: (0, (1 << bits) - 1), ..self }
    }

    /// Takes what fits either as signed or as unsigned.
    pub const fn within(self, bits: u8) -> Field {
        Field { range: (-1 << (bits - 1), (1 << bits) - 1), ..self }
    }

    /// Also changes the instruction.
    pub const fn opcode(self, mask: u64, bits: u64) -> Field {
        Field { opcode: (mask, bits), ..self }
    }

    pub fn size(&self) -> usize {
        self.size.into()
    }

    pub fn holds(&self, value: i64) -> bool {
        (self.range.0..=self.range.1).contains(&value.wrapping_add(self.carry))
    }

    /// The signed number that the field holds at the start of `site`.
    pub fn read(&self, site: &[u8], endianness: Endianness) -> Result<i64, FieldError> {
        let (word, mut value, mut top) = (self.word(site, endianness)?, 0, 1);
        for &[start, width, place] in &self.pieces[..self.count] {
            value |= (word >> place & mask(width)) << start;
            top = top.max(start + width);
        }
        Ok(self.invert((value << (64 - top)) as i64 >> (64 - top)))
    }

    pub fn write(
        &self,
        site: &mut [u8],
        endianness: Endianness,
        value: i64,
    ) -> Result<(), FieldError> {
        let mut word = self.word(site, endianness)? & !self.opcode.0 | self.opcode.1;
        if !self.holds(value) {
            return Err(FieldError::OutOfRange);
        } else if value & (self.alignment - 1) != 0 {
            return Err(FieldError::Misaligned);
        }
        for &[start, width, place] in &self.pieces[..self.count] {
            let start = start + self.shift;
            let carry = if self.carry >> start == 0 { self.carry } else { 0 };
            let bits = (self.invert(value.wrapping_add(carry)) >> start) as u64 & mask(width);
            word = word & !(mask(width) << place) | bits << place;
        }
        site[..self.size()].copy_from_slice(
            &match endianness {
                Endianness::Little => word.to_le_bytes(),
                Endianness::Big => word.unbounded_shl(64 - 8 * self.size as u32).to_be_bytes(),
            }[..self.size()],
        );
        Ok(())
    }

    fn word(&self, site: &[u8], endianness: Endianness) -> Result<u64, FieldError> {
        let bytes = site.get(..self.size()).ok_or(FieldError::Truncated)?.iter();
        let append = |word, &byte| word << 8 | u64::from(byte);
        Ok(if endianness == Endianness::Big {
            bytes.fold(0, append)
        } else {
            bytes.rfold(0, append)
        })
    }

    fn invert(&self, value: i64) -> i64 {
        if value < 0 { value } else { value ^ self.inverted }
    }
}

fn mask(width: u8) -> u64 {
    u64::MAX >> (64 - width)
}

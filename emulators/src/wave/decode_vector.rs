//! The vector ALU's encodings. Each is read into one set of fields, which are then checked once.

use super::Rejection;
use super::decode::{Decoder, bit, bits, require};
use super::float::{self, FloatOperation};
use super::instruction::{Encoding, Source, Upper, VectorInstruction};
use super::operand::{EXEC, LITERAL, Operand, Part, Type, VCC, VECTOR};
use super::vector::{self, Family, Implicit, Opcode, VOP1, VOP2};

const SDWA: u32 = 0xf9;

/// The first of the opcodes that exist only in VOP3 and may take `op_sel`.
const SELECTING: u32 = 0x300;

struct Fields {
    implicit: Implicit,
    writes_exec: bool,
    encoding: Encoding,
    destination: u32,
    carries: u32,
    codes: [u32; 3],
    parts: [Part; 3],
    uppers: [Upper; 3],
    /// One bit for each source.
    absolute: u32,
    negated: u32,
    result_part: Part,
    preserves: bool,
    clamps: bool,
    scale: u32,
}

impl Fields {
    fn new(encoding: Encoding, destination: u32, codes: [u32; 3]) -> Fields {
        Fields {
            implicit: Implicit::None,
            writes_exec: false,
            encoding,
            destination,
            carries: VCC,
            codes,
            parts: [Part::WHOLE; 3],
            uppers: [Upper::default(); 3],
            absolute: 0,
            negated: 0,
            result_part: Part::WHOLE,
            preserves: false,
            clamps: false,
            scale: 0,
        }
    }

    fn for_opcode(self, number: u32) -> Fields {
        Fields { implicit: Implicit::of(number), writes_exec: vector::writes_exec(number), ..self }
    }

    /// A result of 16 bits leaves the other half of its register alone.
    fn write_half(&mut self, is_high: bool) {
        (self.result_part, self.preserves) = (Part::half(is_high, false), true);
    }

    fn read_sdwa(&mut self, word: u32, opcode: &Opcode) -> Result<(), Rejection> {
        let is_special = !matches!(
            opcode.family,
            Family::Word(..)
                | Family::Float(_)
                | Family::Choose
                | Family::Carry { .. }
                | Family::Compare { .. }
        );
        let is_wide = opcode.sources[0].is_wide() || opcode.result.is_wide();
        require(!is_special && !is_wide && self.implicit == Implicit::None)?;
        self.encoding = Encoding::Sdwa;
        self.codes[0] = VECTOR + bits(word, 0, 8);
        for (index, &ty) in opcode.sources.iter().enumerate().take(2) {
            let byte = bits(word, 16 + 8 * index as u32, 8);
            let takes_extension = !ty.is_float() || matches!(opcode.family, Family::Choose);
            require(takes_extension || !bit(byte, 3))?;
            self.parts[index] = Part::selected(bits(byte, 0, 3), bit(byte, 3))?;
            self.negated |= bits(byte, 4, 1) << index;
            self.absolute |= bits(byte, 5, 1) << index;
            self.codes[index] -= VECTOR * bits(byte, 7, 1);
            require(self.codes[index] != LITERAL)?;
        }
        if opcode.result == Type::Mask {
            self.destination = if bit(word, 15) { bits(word, 8, 7) } else { VCC };
            return Ok(());
        }
        let unused = bits(word, 11, 2);
        self.result_part = Part::selected(bits(word, 8, 3), unused == 1)?;
        (self.preserves, self.clamps) = (unused == 2, bit(word, 13));
        self.scale = bits(word, 14, 2);
        require(unused < 3)
    }
}

fn has_carries(opcode: &Opcode) -> bool {
    matches!(
        opcode.family,
        Family::Carry { .. } | Family::MultiplyAdd64 | Family::Float(FloatOperation::DivisionScale)
    )
}

impl Decoder<'_> {
    pub fn short_vector(&mut self, word: u32) -> Result<VectorInstruction, Rejection> {
        let (number, destination) = match word >> 25 {
            0x3f => (VOP1 + bits(word, 9, 8), bits(word, 17, 8)),
            0x3e => (bits(word, 17, 8), VCC),
            number => (VOP2 + number, bits(word, 17, 8)),
        };
        let opcode = vector::opcode(number).ok_or(Rejection::Unknown)?;
        let (first, second) = (bits(word, 0, 9), VECTOR + bits(word, 9, 8));
        let codes = match Implicit::of(number) {
            Implicit::LiteralFactor => [first, LITERAL, second],
            Implicit::LiteralAddend => [first, second, LITERAL],
            _ => [first, second, VCC],
        };
        let mut fields = Fields::new(Encoding::Short, destination, codes).for_opcode(number);
        if first == SDWA {
            fields.read_sdwa(self.word()?, &opcode)?;
        } else if opcode.result.is_half() {
            fields.write_half(false);
        }
        self.vector(opcode, fields)
    }

    pub fn long_vector(&mut self, word: u32) -> Result<VectorInstruction, Rejection> {
        let (number, second) = (bits(word, 16, 10), self.word()?);
        let opcode = vector::opcode(number).ok_or(Rejection::Unknown)?;
        let is_only_short = matches!(opcode.family, Family::ReadFirstLane | Family::Swap)
            || number == vector::ACCUMULATING_DOT
            || matches!(Implicit::of(number), Implicit::LiteralFactor | Implicit::LiteralAddend);
        require(!is_only_short)?;
        let codes = [0, 9, 18].map(|start| bits(second, start, 9));
        let mut fields = Fields::new(Encoding::Long, bits(word, 0, 8), codes).for_opcode(number);
        fields.scale = bits(second, 27, 2);
        (fields.negated, fields.clamps) = (second >> 29, bit(word, 15));
        if has_carries(&opcode) {
            fields.carries = bits(word, 8, 7);
            return self.vector(opcode, fields);
        }
        fields.absolute = bits(word, 8, 3);
        require(number >= SELECTING || bits(word, 11, 4) == 0)?;
        for index in (0..3).filter(|&index| bit(word, 11 + index as u32)) {
            let is_half = opcode.sources.get(index).is_some_and(|ty| ty.is_half());
            require(is_half && codes[index] >= VECTOR)?;
            fields.parts[index] = Part::half(true, false);
        }
        if opcode.result.is_half() {
            fields.write_half(bit(word, 14));
        } else {
            require(!bit(word, 14))?;
        }
        self.vector(opcode, fields)
    }

    pub fn packed_vector(&mut self, word: u32) -> Result<VectorInstruction, Rejection> {
        let (number, second) = (bits(word, 16, 7), self.word()?);
        // One bit for each source: `op_sel`, `op_sel_hi` and `neg_hi`.
        let (lower, upper) = (bits(word, 11, 3), bits(second, 27, 2) | bits(word, 14, 1) << 2);
        let upper_negated = bits(word, 8, 3);
        let codes = [0, 9, 18].map(|start| bits(second, start, 9));
        let mut fields = Fields::new(Encoding::Packed, bits(word, 0, 8), codes);
        (fields.negated, fields.clamps) = (second >> 29, bit(word, 15));
        let opcode = match number {
            0x20 => float::mixed("fma_mix_f32", Type::F32, upper),
            0x21 => float::mixed("fma_mixlo_f16", Type::F16, upper),
            0x22 => float::mixed("fma_mixhi_f16", Type::F16, upper),
            _ => vector::packed(number).ok_or(Rejection::Unknown)?,
        };
        for (index, ty) in (0..).zip(opcode.sources) {
            require(ty.is_half() || !bit(lower, index))?;
            if ty.is_half() {
                fields.parts[index as usize] = Part::half(bit(lower, index), false);
            }
            fields.uppers[index as usize] =
                Upper { is_high: bit(upper, index), is_negated: bit(upper_negated, index) };
        }
        if number >= 0x20 {
            (fields.encoding, fields.absolute) = (Encoding::Mixed, upper_negated);
            if opcode.result.is_half() {
                fields.write_half(number == 0x22);
            }
        } else {
            require(opcode.result.is_float() || upper_negated == 0)?;
            require(opcode.result.is_half() || upper == 7)?;
        }
        self.vector(opcode, fields)
    }

    fn vector(
        &mut self,
        opcode: Opcode,
        mut fields: Fields,
    ) -> Result<VectorInstruction, Rejection> {
        let mut count = opcode.sources.len();
        let takes_clamp = matches!(opcode.family, Family::Word(_, Some(_)))
            || (matches!(opcode.family, Family::Carry { .. }) && count == 2);
        let is_float = opcode.result.is_float();
        require((is_float || takes_clamp || !fields.clamps) && (is_float || fields.scale == 0))?;
        let mut sources = [Source {
            operand: Operand::Null,
            part: Part::WHOLE,
            is_absolute: false,
            is_negated: false,
            upper: Upper::default(),
        }; 3];
        if fields.implicit == Implicit::Destination {
            sources[2].operand = Operand::vector(fields.destination, 1)?;
            count = 2;
        }
        for (index, &ty) in opcode.sources[..count].iter().enumerate() {
            let source = &mut sources[index];
            // A packed constant is a whole word, but for a half's inline floats.
            let code = fields.codes[index];
            let is_packed = matches!(fields.encoding, Encoding::Packed | Encoding::Mixed);
            let is_word = is_packed && (ty != Type::F16 || code == LITERAL);
            source.operand = self.source(code, if is_word { Type::B32 } else { ty })?;
            (source.part, source.upper) = (fields.parts[index], fields.uppers[index]);
            if ty.is_float() {
                source.is_absolute = bit(fields.absolute, index as u32);
                source.is_negated = bit(fields.negated, index as u32);
                fields.absolute &= !(1 << index);
                fields.negated &= !(1 << index);
            }
        }
        require(fields.absolute | fields.negated == 0)?;
        check_sources(&opcode, &sources.map(|source| source.operand))?;
        let (words, mask_words) = (opcode.result.words(self.lanes), Type::Mask.words(self.lanes));
        let destination = match opcode.family {
            _ if fields.writes_exec => Operand::scalar(EXEC, words)?,
            _ if opcode.result == Type::Mask => Operand::scalar(fields.destination, words)?,
            Family::ReadLane | Family::ReadFirstLane => Operand::scalar(fields.destination, words)?,
            _ => Operand::vector(fields.destination, words)?,
        };
        let carries = has_carries(&opcode).then(|| Operand::scalar(fields.carries, mask_words));
        Ok(VectorInstruction {
            implicit: fields.implicit,
            opcode,
            encoding: fields.encoding,
            destination,
            part: fields.result_part,
            preserves: fields.preserves,
            clamps: fields.clamps,
            scale: fields.scale as u8,
            carries: carries.transpose()?,
            sources,
        })
    }
}

/// The hardware's rules on where operands come from.
fn check_sources(opcode: &Opcode, operands: &[Operand; 3]) -> Result<(), Rejection> {
    let [first, second, third] = operands.map(|operand| matches!(operand, Operand::Vector(_)));
    let has_right_files = match opcode.family {
        Family::ReadLane => first && !second,
        Family::WriteLane => !first && !second,
        Family::ReadFirstLane | Family::Swap | Family::Relative { source: true, .. } => first,
        _ => true,
    };
    let has_mask = opcode.sources.get(2) == Some(&Type::Mask);
    if !has_right_files || (has_mask && third) {
        return Err(Rejection::Illegal("an operand is in the wrong register file"));
    }
    require(!has_mask || matches!(operands[2], Operand::Scalar(_) | Operand::Null))?;
    require(
        !matches!(opcode.family, Family::ReadLane | Family::WriteLane)
            || !matches!(operands[1], Operand::Literal(_)),
    )?;
    let values = operands.map(Operand::bus_value);
    let is_new =
        |&index: &usize| values[index].is_some() && !values[..index].contains(&values[index]);
    let limit = if matches!(opcode.family, Family::Shift64(_)) { 1 } else { 2 };
    match (0..3).filter(is_new).count() > limit {
        true => Err(Rejection::Illegal("it reads more scalar values than the bus carries")),
        false => Ok(()),
    }
}

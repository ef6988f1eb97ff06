//! One method for each family of AArch64 instructions: its encoding from `aarchmrs-instructions`,
//! and its text.

use std::fmt::{self, Display};

use aarchmrs_instructions::A64::dpimm::{addsub_imm, bitfield, extract, log_imm, movewide};
use aarchmrs_instructions::A64::dpreg::{
    addsub_ext, addsub_shift, dp_1src, dp_2src, dp_3src, log_shift,
};
use aarchmrs_instructions::A64::ldst::{ldst_pos, ldst_regoff, ldst_unscaled};
use aarchmrs_types::{BitValue, InstructionCode};
use phizz_ir::Sign;

use super::{ADDRESS_SCRATCH, Arithmetic, LAST, Shift, Unary, immediate};
use crate::machine::frame::Frame;
use crate::machine::op::Index;
use crate::machine::{Class, Register};
use crate::output::Code;

/// The encoder of a form, or of the 32-bit or 64-bit one of a pair. Each is in a module of its name.
macro_rules! form {
    ($family:ident: $name:ident) => {
        $family::$name::$name
    };
    ($family:ident: $narrow:ident | $broad:ident, $wide:expr) => {
        if $wide { $family::$broad::$broad } else { $family::$narrow::$narrow }
    };
}
pub(in crate::targets) use form;

/// The field of a predicate may be narrower than five bits.
impl<const N: u32> From<Register> for BitValue<N> {
    fn from(register: Register) -> Self {
        register.number().into()
    }
}

/// A register as an operand of this many bytes.
#[derive(Clone, Copy)]
pub struct Name {
    register: Register,
    bytes: u8,
    may_be_stack: bool,
}

pub fn name(register: Register, wide: bool) -> Name {
    Name { register, bytes: if wide { 8 } else { 4 }, may_be_stack: false }
}

pub fn names<const N: usize>(registers: [Register; N], wide: bool) -> [Name; N] {
    registers.map(|register| name(register, wide))
}

/// For a position at which number 31 is the stack pointer.
pub fn name_or_stack(register: Register, wide: bool) -> Name {
    Name { may_be_stack: true, ..name(register, wide) }
}

impl Display for Name {
    fn fmt(&self, output: &mut fmt::Formatter) -> fmt::Result {
        let number = self.register.number();
        let prefix = match (self.register.physical_class(), self.bytes) {
            (Some(Class::Vector), 4) => 's',
            (Some(Class::Vector), 8) => 'd',
            (Some(Class::Vector), _) => 'q',
            (_, 8) => 'x',
            _ => 'w',
        };
        match self.register {
            LAST if self.may_be_stack => output.write_str("sp"),
            LAST => write!(output, "{prefix}zr"),
            _ => write!(output, "{prefix}{number}"),
        }
    }
}

/// What a load or store moves.
#[derive(Clone, Copy)]
pub struct Access {
    pub register: Register,
    pub bytes: u8,
    /// `None` for a store.
    pub load: Option<Sign>,
}

struct AccessForms {
    /// The mnemonic is `ld` or `st`, `u` if the offset is unscaled, then this.
    suffix: &'static str,
    scaled: fn(BitValue<12>, BitValue<5>, BitValue<5>) -> InstructionCode,
    unscaled: fn(BitValue<9>, BitValue<5>, BitValue<5>) -> InstructionCode,
    indexed: fn(BitValue<5>, BitValue<3>, BitValue<1>, BitValue<5>, BitValue<5>) -> InstructionCode,
}

impl Access {
    fn forms(self) -> AccessForms {
        macro_rules! forms {
            ($suffix:literal, $scaled:ident, $unscaled:ident, $indexed:ident) => {
                AccessForms { suffix: $suffix, scaled: form!(ldst_pos: $scaled), unscaled: form!(ldst_unscaled: $unscaled), indexed: form!(ldst_regoff: $indexed) }
            };
        }
        match (self.register.is_vector(), self.bytes, self.load) {
            (true, 4, None) => forms!("r", STR_S_ldst_pos, STUR_S_ldst_unscaled, STR_S_ldst_regoff),
            (true, 4, _) => forms!("r", LDR_S_ldst_pos, LDUR_S_ldst_unscaled, LDR_S_ldst_regoff),
            (true, 8, None) => forms!("r", STR_D_ldst_pos, STUR_D_ldst_unscaled, STR_D_ldst_regoff),
            (true, 8, _) => forms!("r", LDR_D_ldst_pos, LDUR_D_ldst_unscaled, LDR_D_ldst_regoff),
            (true, _, None) => forms!("r", STR_Q_ldst_pos, STUR_Q_ldst_unscaled, STR_Q_ldst_regoff),
            (true, _, _) => forms!("r", LDR_Q_ldst_pos, LDUR_Q_ldst_unscaled, LDR_Q_ldst_regoff),
            (_, 1, None) => {
                forms!("rb", STRB_32_ldst_pos, STURB_32_ldst_unscaled, STRB_32B_ldst_regoff)
            }
            (_, 1, Some(Sign::Unsigned)) => {
                forms!("rb", LDRB_32_ldst_pos, LDURB_32_ldst_unscaled, LDRB_32B_ldst_regoff)
            }
            (_, 1, Some(Sign::Signed)) => {
                forms!("rsb", LDRSB_64_ldst_pos, LDURSB_64_ldst_unscaled, LDRSB_64B_ldst_regoff)
            }
            (_, 2, None) => {
                forms!("rh", STRH_32_ldst_pos, STURH_32_ldst_unscaled, STRH_32_ldst_regoff)
            }
            (_, 2, Some(Sign::Unsigned)) => {
                forms!("rh", LDRH_32_ldst_pos, LDURH_32_ldst_unscaled, LDRH_32_ldst_regoff)
            }
            (_, 2, Some(Sign::Signed)) => {
                forms!("rsh", LDRSH_64_ldst_pos, LDURSH_64_ldst_unscaled, LDRSH_64_ldst_regoff)
            }
            (_, 4, None) => forms!("r", STR_32_ldst_pos, STUR_32_ldst_unscaled, STR_32_ldst_regoff),
            (_, 4, Some(Sign::Unsigned)) => {
                forms!("r", LDR_32_ldst_pos, LDUR_32_ldst_unscaled, LDR_32_ldst_regoff)
            }
            (_, 4, Some(Sign::Signed)) => {
                forms!("rsw", LDRSW_64_ldst_pos, LDURSW_64_ldst_unscaled, LDRSW_64_ldst_regoff)
            }
            (_, _, None) => forms!("r", STR_64_ldst_pos, STUR_64_ldst_unscaled, STR_64_ldst_regoff),
            (_, _, _) => forms!("r", LDR_64_ldst_pos, LDUR_64_ldst_unscaled, LDR_64_ldst_regoff),
        }
    }

    fn verb(self) -> &'static str {
        if self.load.is_some() { "ld" } else { "st" }
    }

    fn name(self) -> Name {
        let bytes = if self.load == Some(Sign::Signed) { 8 } else { self.bytes };
        Name { register: self.register, bytes, may_be_stack: false }
    }
}

/// What starts the mnemonic of an instruction that has a signed and an unsigned form.
fn letter(sign: Sign) -> char {
    if sign == Sign::Signed { 's' } else { 'u' }
}

/// The encoding and the name of an operand's extension.
fn extension(from: u8, sign: Sign) -> (u32, &'static str) {
    let option = from.ilog2() - 3 + if sign == Sign::Signed { 4 } else { 0 };
    (option, ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"][option as usize])
}

pub struct Assembler<'a, 'c> {
    pub code: &'a mut Code<'c>,
    pub frame: &'a Frame,
    /// Whether a conditional branch may be out of range.
    pub far: bool,
}

impl Assembler<'_, '_> {
    pub fn emit(&mut self, word: InstructionCode, text: fmt::Arguments) {
        self.code.instruction(&word.0, text);
    }

    pub fn shifted(
        &mut self,
        op: Arithmetic,
        wide: bool,
        registers @ [to, first, second]: [Register; 3],
        shift: Shift,
        amount: u8,
    ) {
        let encode = match op {
            Arithmetic::Add => form!(addsub_shift: ADD_32_addsub_shift | ADD_64_addsub_shift, wide),
            Arithmetic::Adds => {
                form!(addsub_shift: ADDS_32_addsub_shift | ADDS_64_addsub_shift, wide)
            }
            Arithmetic::Sub => form!(addsub_shift: SUB_32_addsub_shift | SUB_64_addsub_shift, wide),
            Arithmetic::Subs => {
                form!(addsub_shift: SUBS_32_addsub_shift | SUBS_64_addsub_shift, wide)
            }
            Arithmetic::And => form!(log_shift: AND_32_log_shift | AND_64_log_shift, wide),
            Arithmetic::Ands => form!(log_shift: ANDS_32_log_shift | ANDS_64_log_shift, wide),
            Arithmetic::Bic => form!(log_shift: BIC_32_log_shift | BIC_64_log_shift, wide),
            Arithmetic::Orr => form!(log_shift: ORR_32_log_shift | ORR_64_log_shift, wide),
            Arithmetic::Orn => form!(log_shift: ORN_32_log_shift | ORN_64_log_shift, wide),
            Arithmetic::Eor => form!(log_shift: EOR_32_log_shift | EOR_64_log_shift, wide),
            Arithmetic::Eon => form!(log_shift: EON_32_log_shift | EON_64_log_shift, wide),
        };
        let word =
            encode((shift as u32).into(), second.into(), amount.into(), first.into(), to.into());
        let [d, n, m] = names(registers, wide);
        match (op, first, shift, amount) {
            (Arithmetic::Orr, LAST, Shift::Lsl, 0) => self.emit(word, format_args!("mov {d}, {m}")),
            (_, _, Shift::Lsl, 0) => self.emit(word, format_args!("{op} {d}, {n}, {m}")),
            _ => self.emit(word, format_args!("{op} {d}, {n}, {m}, {shift} #{amount}")),
        }
    }

    /// A sum or difference. Number 31 is the stack pointer, except as `second`.
    pub fn extended(
        &mut self,
        op: Arithmetic,
        wide: bool,
        [to, first, second]: [Register; 3],
        (from, sign): (u8, Sign),
        shift: u8,
    ) {
        let encode = match op {
            Arithmetic::Add => form!(addsub_ext: ADD_32_addsub_ext | ADD_64_addsub_ext, wide),
            _ => form!(addsub_ext: SUB_32_addsub_ext | SUB_64_addsub_ext, wide),
        };
        let (option, extension) = extension(from, sign);
        let (d, n, m) =
            (name_or_stack(to, wide), name_or_stack(first, wide), name(second, from == 64));
        let word = encode(second.into(), option.into(), shift.into(), first.into(), to.into());
        self.emit(word, format_args!("{op} {d}, {n}, {m}, {extension} #{shift}"));
    }

    pub fn with_immediate(
        &mut self,
        op: Arithmetic,
        wide: bool,
        to: Register,
        first: Register,
        bits: u64,
    ) {
        let encode = match op {
            Arithmetic::Add => form!(addsub_imm: ADD_32_addsub_imm | ADD_64_addsub_imm, wide),
            Arithmetic::Adds => form!(addsub_imm: ADDS_32S_addsub_imm | ADDS_64S_addsub_imm, wide),
            Arithmetic::Sub => form!(addsub_imm: SUB_32_addsub_imm | SUB_64_addsub_imm, wide),
            Arithmetic::Subs => form!(addsub_imm: SUBS_32S_addsub_imm | SUBS_64S_addsub_imm, wide),
            _ => return self.with_mask(op, wide, to, first, bits),
        };
        let (value, is_shifted) = immediate::arithmetic(bits).expect("the immediate fits");
        let d = if matches!(op, Arithmetic::Add | Arithmetic::Sub) {
            name_or_stack(to, wide)
        } else {
            name(to, wide)
        };
        let word = encode(is_shifted.into(), value.into(), first.into(), to.into());
        self.emit(word, format_args!("{op} {d}, {}, #{bits}", name_or_stack(first, wide)));
    }

    fn with_mask(&mut self, op: Arithmetic, wide: bool, to: Register, first: Register, bits: u64) {
        let (narrow, broad): (fn(_, _, _, _) -> _, fn(_, _, _, _, _) -> _) = match op {
            Arithmetic::And => (form!(log_imm: AND_32_log_imm), form!(log_imm: AND_64_log_imm)),
            Arithmetic::Ands => {
                (form!(log_imm: ANDS_32S_log_imm), form!(log_imm: ANDS_64S_log_imm))
            }
            Arithmetic::Orr => (form!(log_imm: ORR_32_log_imm), form!(log_imm: ORR_64_log_imm)),
            Arithmetic::Eor => (form!(log_imm: EOR_32_log_imm), form!(log_imm: EOR_64_log_imm)),
            _ => unreachable!("{op:?} takes no immediate"),
        };
        let mask = immediate::logical(bits, wide).expect("the mask fits");
        let (rotation, length) = (mask.rotation.into(), mask.size_and_length.into());
        let word = match wide {
            true => broad(mask.is_one_element.into(), rotation, length, first.into(), to.into()),
            false => narrow(rotation, length, first.into(), to.into()),
        };
        let ([d, n], bits) =
            (names([to, first], wide), if wide { bits } else { bits & 0xffff_ffff });
        self.emit(word, format_args!("{op} {d}, {n}, #{bits:#x}"));
    }

    /// Sets a register from a mask, or from zeros or ones and then each halfword that differs.
    pub fn integer(&mut self, to: Register, bits: u64) {
        let halfwords = [0, 1, 2, 3].map(|index| (bits >> (16 * index)) as u16);
        let differing =
            |background| halfwords.iter().filter(|&&halfword| halfword != background).count();
        let background = if differing(u16::MAX) < differing(0) { u16::MAX } else { 0 };
        let wide = bits >> 32 != 0;
        if differing(background) > 1 && immediate::logical(bits, wide).is_some() {
            return self.with_mask(Arithmetic::Orr, wide, to, LAST, bits);
        }
        let first = halfwords.iter().position(|&halfword| halfword != background).unwrap_or(0);
        for (index, halfword) in halfwords
            .into_iter()
            .enumerate()
            .filter(|&(index, halfword)| index == first || halfword != background)
        {
            let (encode, mnemonic, halfword): (fn(_, _, _) -> _, _, _) = match background {
                _ if index != first => (form!(movewide: MOVK_64_movewide), "movk", halfword),
                0 => (form!(movewide: MOVZ_64_movewide), "movz", halfword),
                _ => (form!(movewide: MOVN_64_movewide), "movn", !halfword),
            };
            let word = encode((index as u32).into(), halfword.into(), to.into());
            let (d, shift) = (name(to, true), 16 * index);
            self.emit(word, format_args!("{mnemonic} {d}, #{halfword:#x}, lsl #{shift}"));
        }
    }

    /// `to = base + offset`, where either may be the stack pointer.
    pub fn add_offset(&mut self, to: Register, base: Register, offset: i64) {
        let op = if offset < 0 { Arithmetic::Sub } else { Arithmetic::Add };
        if immediate::arithmetic(offset.unsigned_abs()).is_some() {
            return self.with_immediate(op, true, to, base, offset.unsigned_abs());
        }
        self.integer(ADDRESS_SCRATCH, offset.unsigned_abs());
        self.extended(op, true, [to, base, ADDRESS_SCRATCH], (64, Sign::Unsigned), 0);
    }

    pub fn multiply_add(
        &mut self,
        subtract: bool,
        wide: bool,
        registers @ [to, left, right, addend]: [Register; 4],
    ) {
        let (encode, mnemonic) = match subtract {
            true => (form!(dp_3src: MSUB_32A_dp_3src | MSUB_64A_dp_3src, wide), "msub"),
            false => (form!(dp_3src: MADD_32A_dp_3src | MADD_64A_dp_3src, wide), "madd"),
        };
        let [d, n, m, a] = names(registers, wide);
        let word = encode(right.into(), addend.into(), left.into(), to.into());
        self.emit(word, format_args!("{mnemonic} {d}, {n}, {m}, {a}"));
    }

    pub fn multiply_high(&mut self, sign: Sign, registers: [Register; 3]) {
        let encode = form!(dp_3src: UMULH_64_dp_3src | SMULH_64_dp_3src, sign == Sign::Signed);
        self.two_sources(encode, format_args!("{}mulh", letter(sign)), true, registers);
    }

    pub fn divide(&mut self, sign: Sign, wide: bool, registers: [Register; 3]) {
        let encode = match sign {
            Sign::Signed => form!(dp_2src: SDIV_32_dp_2src | SDIV_64_dp_2src, wide),
            Sign::Unsigned => form!(dp_2src: UDIV_32_dp_2src | UDIV_64_dp_2src, wide),
        };
        self.two_sources(encode, format_args!("{}div", letter(sign)), wide, registers);
    }

    pub fn shift(&mut self, shift: Shift, wide: bool, registers: [Register; 3]) {
        let encode = match shift {
            Shift::Lsl => form!(dp_2src: LSLV_32_dp_2src | LSLV_64_dp_2src, wide),
            Shift::Lsr => form!(dp_2src: LSRV_32_dp_2src | LSRV_64_dp_2src, wide),
            Shift::Asr => form!(dp_2src: ASRV_32_dp_2src | ASRV_64_dp_2src, wide),
            Shift::Ror => form!(dp_2src: RORV_32_dp_2src | RORV_64_dp_2src, wide),
        };
        self.two_sources(encode, shift, wide, registers);
    }

    fn two_sources(
        &mut self,
        encode: fn(BitValue<5>, BitValue<5>, BitValue<5>) -> InstructionCode,
        mnemonic: impl Display,
        wide: bool,
        registers @ [to, left, right]: [Register; 3],
    ) {
        let [d, n, m] = names(registers, wide);
        let word = encode(right.into(), left.into(), to.into());
        self.emit(word, format_args!("{mnemonic} {d}, {n}, {m}"));
    }

    pub fn unary(&mut self, op: Unary, wide: bool, to: Register, source: Register) {
        let encode = match op {
            Unary::Clz => form!(dp_1src: CLZ_32_dp_1src | CLZ_64_dp_1src, wide),
            Unary::Rbit => form!(dp_1src: RBIT_32_dp_1src | RBIT_64_dp_1src, wide),
            Unary::Rev => form!(dp_1src: REV_32_dp_1src | REV_64_dp_1src, wide),
        };
        let [d, n] = names([to, source], wide);
        self.emit(encode(source.into(), to.into()), format_args!("{op} {d}, {n}"));
    }

    /// Moves `length` bits from position `from` to position `start`, one of which is 0.
    pub fn field(
        &mut self,
        sign: Sign,
        wide: bool,
        [to, source]: [Register; 2],
        [from, start, length]: [u8; 3],
    ) {
        let encode = match sign {
            Sign::Signed => form!(bitfield: SBFM_32M_bitfield | SBFM_64M_bitfield, wide),
            Sign::Unsigned => form!(bitfield: UBFM_32M_bitfield | UBFM_64M_bitfield, wide),
        };
        let (rotation, kind) =
            if start == 0 { (from, "bfx") } else { (if wide { 64 } else { 32 } - start, "bfiz") };
        let word = encode(rotation.into(), (from + length - 1).into(), source.into(), to.into());
        let ([d, n], letter) = (names([to, source], wide), letter(sign));
        self.emit(word, format_args!("{letter}{kind} {d}, {n}, #{}, #{length}", from + start));
    }

    pub fn extract(&mut self, wide: bool, registers @ [to, high, low]: [Register; 3], amount: u8) {
        let (m, n, d) = (low.into(), high.into(), to.into());
        let word = match wide {
            true => form!(extract: EXTR_64_extract)(m, amount.into(), n, d),
            false => form!(extract: EXTR_32_extract)(m, amount.into(), n, d),
        };
        let [d, n, m] = names(registers, wide);
        self.emit(word, format_args!("extr {d}, {n}, {m}, #{amount}"));
    }

    pub fn access_at_offset(&mut self, access: Access, base: Register, offset: i64) {
        let AccessForms { suffix, scaled, unscaled, .. } = access.forms();
        let (word, infix) = match immediate::scaled_offset(offset, access.bytes) {
            Some(multiple) => (scaled(multiple.into(), base.into(), access.register.into()), ""),
            None if immediate::is_unscaled_offset(offset) => {
                (unscaled((offset as i32).into(), base.into(), access.register.into()), "u")
            }
            None => {
                self.integer(ADDRESS_SCRATCH, offset as u64);
                return self.access_at_index(access, base, ADDRESS_SCRATCH, Index::default());
            }
        };
        let (verb, t, n) = (access.verb(), access.name(), name_or_stack(base, true));
        self.emit(word, format_args!("{verb}{infix}{suffix} {t}, [{n}, #{offset}]"));
    }

    pub fn access_at_index(
        &mut self,
        access: Access,
        base: Register,
        index: Register,
        form: Index,
    ) {
        let AccessForms { suffix, indexed, .. } = access.forms();
        let (option, extension) = form.extension.map_or((0b011, "lsl"), |sign| extension(32, sign));
        let word = indexed(
            index.into(),
            option.into(),
            (form.shift > 0).into(),
            base.into(),
            access.register.into(),
        );
        let (verb, t, n) = (access.verb(), access.name(), name_or_stack(base, true));
        let m = name(index, form.extension.is_none());
        let start = format_args!("{verb}{suffix} {t}, [{n}, {m}");
        match (form.extension, form.shift) {
            (None, 0) => self.emit(word, format_args!("{start}]")),
            (Some(_), 0) => self.emit(word, format_args!("{start}, {extension}]")),
            (_, shift) => self.emit(word, format_args!("{start}, {extension} #{shift}]")),
        }
    }
}

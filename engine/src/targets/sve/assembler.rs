//! SVE's operand syntax, destructive instructions with their prefixes, and moves of whole registers.

use std::fmt::{self, Display};

use aarchmrs_instructions::A64::sve::sve_alloca::{sve_int_arith_vl, sve_int_read_vl_a};
use aarchmrs_instructions::A64::sve::sve_int_pred_red::sve_int_movprfx_pred;
use aarchmrs_instructions::A64::sve::sve_int_unpred_misc::sve_int_bin_cons_misc_0_d;
use aarchmrs_instructions::A64::sve::sve_maskimm::sve_int_dup_mask_imm;
use aarchmrs_instructions::A64::sve::sve_mem32::{sve_mem_32b_fill, sve_mem_32b_pfill};
use aarchmrs_instructions::A64::sve::sve_memst_cs::{sve_mem_pspill, sve_mem_spill};
use aarchmrs_instructions::A64::sve::sve_perm_extract::sve_int_perm_extract_i;
use aarchmrs_instructions::A64::sve::sve_pred_gen_d::sve_int_pfalse;
use aarchmrs_instructions::A64::sve::sve_wideimm_unpred::sve_int_dup_imm;
use aarchmrs_types::BitValue;
use phizz_ir::vector::{ALL_LANES, LaneOp, Logic};
use strum::VariantArray;

use super::expand::{Kind, Step, expand};
use super::opcodes::{Family, Opcode, float_bits};
use super::{Pseudo, Size};
use crate::Fault;
use crate::machine::op::Constant;
use crate::machine::{Class, Operand, Register};
use crate::targets::aarch64::{
    ADDRESS_SCRATCH, Assembler, FRAME_POINTER, LAST, VALUE_SCRATCH, form, immediate, name_or_stack,
};

impl From<Size> for BitValue<2> {
    fn from(size: Size) -> Self {
        (size as u32).into()
    }
}

/// A whole vector or predicate register.
pub struct Whole(pub Register);

impl Display for Whole {
    fn fmt(&self, output: &mut fmt::Formatter) -> fmt::Result {
        write!(output, "{}{}", if is_predicate(self.0) { 'p' } else { 'z' }, self.0.number())
    }
}

/// The same, as elements of a size.
pub struct Elements(pub Register, pub Size);

impl Display for Elements {
    fn fmt(&self, output: &mut fmt::Formatter) -> fmt::Result {
        write!(output, "{}.{}", Whole(self.0), self.1)
    }
}

pub fn is_predicate(register: Register) -> bool {
    register.physical_class() == Some(Class::Predicate)
}

/// The three fields that hold a shift's element size and amount together.
pub fn shift_fields(
    opcode: Opcode,
    size: Size,
    amount: u32,
) -> (BitValue<2>, BitValue<2>, BitValue<3>) {
    let is_left = opcode == Opcode::Immediate(LaneOp::Lsl);
    let both = if is_left { size.bits() + amount } else { 2 * size.bits() - amount };
    ((both >> 5).into(), (both >> 3 & 3).into(), (both & 7).into())
}

fn mask_field(bits: u64) -> Option<BitValue<13>> {
    let mask = immediate::logical(bits, true)?;
    Some((u32::from(mask.is_one_element) << 12 | mask.rotation << 6 | mask.size_and_length).into())
}

/// A destructive instruction's operands.
struct Destructive<'a> {
    size: Size,
    to: Register,
    /// Not used by an unpredicated instruction.
    governor: Register,
    others: &'a [Register],
    immediate: u64,
}

impl Assembler<'_, '_> {
    pub(super) fn pseudo(&mut self, pseudo: Pseudo, size: Size, operands: &[Operand]) {
        let (Pseudo { opcode, mode, immediate, is_tied }, kind) = (pseudo, pseudo.opcode.kind());
        let (to, governor) = (operands[0].register, operands[1].register);
        let sources = &operands[1 + usize::from(kind.is_predicated())..];
        let sources: smallvec::SmallVec<[_; 3]> =
            sources.iter().map(|source| source.register).collect();
        let expansion = expand(kind, mode, to, &sources, self.code.planted)
            .expect("the allocator kept the operands apart");
        self.code.rules.push(expansion.rule);
        let alone = Destructive { size, to, governor, others: &[], immediate: 0 };
        for step in expansion.steps {
            match step {
                Step::Prefix(source) if is_tied => {
                    self.code.count_move();
                    self.move_whole(to, source);
                }
                Step::Prefix(source) => {
                    self.code.statistics.prefixes += 1;
                    let word =
                        form!(sve_int_bin_cons_misc_0_d: movprfx_z_z_)(source.into(), to.into());
                    self.emit(word, format_args!("movprfx {}, {}", Whole(to), Whole(source)));
                }
                Step::ZeroingPrefix(source) => {
                    self.code.statistics.prefixes += 1;
                    let is_bytewise = self.code.planted.contains(Fault::SvePrefixSizeByte);
                    let size = if is_bytewise { Size::B } else { size };
                    let encode = form!(sve_int_movprfx_pred: movprfx_z_p_z_);
                    let word = encode(
                        size.into(),
                        false.into(),
                        governor.into(),
                        source.into(),
                        to.into(),
                    );
                    let (d, n) = (Elements(to, size), Elements(source, size));
                    self.emit(word, format_args!("movprfx {d}, {}/z, {n}", Whole(governor)));
                }
                Step::Absorb => self.destructive(Opcode::Immediate(LaneOp::Lsl), false, &alone),
                Step::Operate { reversed, others } => {
                    self.destructive(
                        opcode,
                        reversed,
                        &Destructive { others: &others, immediate, ..alone },
                    );
                }
            }
        }
    }

    fn destructive(&mut self, opcode: Opcode, reversed: bool, operands: &Destructive) {
        let &Destructive { size, to, governor, others, immediate } = operands;
        let (d, g) = (Elements(to, size), Whole(governor));
        let form = if reversed {
            opcode.reversed()
        } else {
            opcode.family().map(|family| (opcode.mnemonic(), family))
        };
        let Some((mnemonic, family)) = form else {
            return self.window(to, others[0], immediate as u32);
        };
        let (z, p, elements) = (to.into(), || governor.into(), size.into());
        match (family, others) {
            (Family::Predicated(encode), &[other]) => {
                let word = encode(elements, p(), other.into(), z);
                let m = Elements(other, if opcode.kind() == Kind::Wide { Size::D } else { size });
                match opcode.kind() {
                    Kind::Unary => self.emit(word, format_args!("{mnemonic} {d}, {g}/m, {m}")),
                    _ => self.emit(word, format_args!("{mnemonic} {d}, {g}/m, {d}, {m}")),
                }
            }
            (Family::Conversion(encoders), &[source]) => {
                let word = encoders[usize::from(size == Size::D)](p(), source.into(), z);
                self.emit(word, format_args!("{mnemonic} {d}, {g}/m, {}", Elements(source, size)));
            }
            (
                ref family @ (Family::Ternary(encode) | Family::IntegerMad(encode)),
                &[first, last],
            ) => {
                let [high, low] =
                    if let Family::Ternary(_) = family { [last, first] } else { [first, last] };
                let (n, m) = (Elements(first, size), Elements(last, size));
                let word = encode(elements, high.into(), p(), low.into(), z);
                self.emit(word, format_args!("{mnemonic} {d}, {g}/m, {n}, {m}"));
            }
            (Family::Shift(encode), []) => {
                let (high, low, amount) = shift_fields(opcode, size, immediate as u32);
                let word = encode(high, p(), low, amount, z);
                self.emit(word, format_args!("{mnemonic} {d}, {g}/m, {d}, #{immediate}"));
            }
            (Family::Float(encode, numbers), []) => {
                let is_second = immediate == float_bits(numbers[1], size);
                let (word, number) =
                    (encode(elements, p(), is_second.into(), z), numbers[usize::from(is_second)]);
                self.emit(word, format_args!("{mnemonic} {d}, {g}/m, {d}, #{number:.1}"));
            }
            (Family::Sum(encode), []) => {
                let byte = immediate.to_le_bytes()[usize::from(immediate > 0xff)];
                let word = encode(elements, (immediate > 0xff).into(), byte.into(), z);
                self.emit(word, format_args!("{mnemonic} {d}, {d}, #{immediate}"));
            }
            (Family::Byte(encode, is_signed), []) => {
                let number = if is_signed { size.signed(immediate) } else { immediate as i64 };
                let word = encode(elements, (immediate as u8).into(), z);
                self.emit(word, format_args!("{mnemonic} {d}, {d}, #{number}"));
            }
            (Family::Mask(encode), []) => {
                let (bits, d) = (size.repeated(immediate), Elements(to, Size::D));
                let word = encode(mask_field(bits).expect("the mask fits"), z);
                self.emit(word, format_args!("{mnemonic} {d}, {d}, #{bits:#x}"));
            }
            _ => unreachable!("{opcode:?} has other operands"),
        }
    }

    fn window(&mut self, to: Register, second: Register, offset: u32) {
        let encode = form!(sve_int_perm_extract_i: ext_z_zi_des);
        let word = encode((offset >> 3).into(), (offset & 7).into(), second.into(), to.into());
        let (d, m) = (Elements(to, Size::B), Elements(second, Size::B));
        self.emit(word, format_args!("ext {d}, {d}, {m}, #{offset}"));
    }

    pub fn move_whole(&mut self, to: Register, from: Register) {
        match is_predicate(to) {
            true => self.logic(Some(Logic::Orr), [to, from, from, from]),
            false => self.constructive(Opcode::Lanes(LaneOp::Orr), Size::D, [to, from, from]),
        }
    }

    pub fn scalable_constant(&mut self, to: Register, constant: Constant) {
        let bits = match constant {
            Constant::Lanes(true) => return self.pattern(to, Size::B, ALL_LANES as u8),
            Constant::Splat(bits) => bits,
            _ => {
                let word = form!(sve_int_pfalse: pfalse_p_)(to.into());
                return self.emit(word, format_args!("pfalse {}", Elements(to, Size::B)));
            }
        };
        let is_small = |size: &Size| size.repeated(bits as i8 as u64) == bits;
        if let Some(size) = Size::VARIANTS.iter().copied().find(is_small) {
            let word = form!(sve_int_dup_imm: dup_z_i_)(
                size.into(),
                false.into(),
                (bits as u8).into(),
                to.into(),
            );
            self.emit(word, format_args!("dup {}, #{}", Elements(to, size), bits as i8));
        } else if let Some(field) = mask_field(bits) {
            let word = form!(sve_int_dup_mask_imm: dupm_z_i_)(field, to.into());
            self.emit(word, format_args!("dupm {}, #{bits:#x}", Elements(to, Size::D)));
        } else {
            let size = Size::VARIANTS
                .iter()
                .copied()
                .find(|size| size.repeated(bits) == bits)
                .unwrap_or(Size::D);
            self.integer(VALUE_SCRATCH, bits & size.mask());
            self.duplicate(to, size, VALUE_SCRATCH);
        }
    }

    /// Loads or stores the slot that lies `offset` times the register's size from the frame pointer.
    pub fn access_whole(&mut self, register: Register, mut offset: i64, is_load: bool) {
        let mut base = FRAME_POINTER;
        if offset < -256 {
            let (vectors, rest) =
                if is_predicate(register) { (offset / 8, offset % 8) } else { (offset, 0) };
            self.add_vectors(ADDRESS_SCRATCH, base, vectors);
            (base, offset) = (ADDRESS_SCRATCH, rest);
        }
        let (high, low) = ((offset as i32 >> 3).into(), (offset as u32 & 7).into());
        let word = match (is_predicate(register), is_load) {
            (true, true) => {
                form!(sve_mem_32b_pfill: ldr_p_bi_)(high, low, base.into(), register.into())
            }
            (true, false) => {
                form!(sve_mem_pspill: str_p_bi_)(high, low, base.into(), register.into())
            }
            (false, true) => {
                form!(sve_mem_32b_fill: ldr_z_bi_)(high, low, base.into(), register.into())
            }
            (false, false) => {
                form!(sve_mem_spill: str_z_bi_)(high, low, base.into(), register.into())
            }
        };
        let (verb, base) = (if is_load { "ldr" } else { "str" }, name_or_stack(base, true));
        self.emit(word, format_args!("{verb} {}, [{base}, #{offset}, mul vl]", Whole(register)));
    }

    /// `to = base + count × the vector length`, where `base` is not the stack pointer.
    pub fn add_vectors(&mut self, to: Register, mut base: Register, mut count: i64) {
        if count < -32 {
            let word = form!(sve_int_read_vl_a: rdvl_r_i_)(1.into(), ADDRESS_SCRATCH.into());
            self.emit(word, format_args!("rdvl {}, #1", name_or_stack(ADDRESS_SCRATCH, true)));
            self.integer(VALUE_SCRATCH, count as u64);
            self.multiply_add(false, true, [ADDRESS_SCRATCH, ADDRESS_SCRATCH, VALUE_SCRATCH, base]);
            if to != LAST {
                debug_assert_eq!(to, ADDRESS_SCRATCH);
                return;
            }
            (base, count) = (ADDRESS_SCRATCH, 0);
        }
        let word =
            form!(sve_int_arith_vl: addvl_r_ri_)(base.into(), (count as i32).into(), to.into());
        let (d, n) = (name_or_stack(to, true), name_or_stack(base, true));
        self.emit(word, format_args!("addvl {d}, {n}, #{count}"));
    }
}

//! Expands allocated operations into AArch64 instructions.

use aarchmrs_instructions::A64::control::{
    branch_imm, branch_reg, compbranch, condbranch, exception,
};
use aarchmrs_instructions::A64::dpimm::{addsub_imm, pcreladdr};
use aarchmrs_instructions::A64::dpreg::condsel;
use aarchmrs_instructions::A64::ldst::{ldstpair_post, ldstpair_pre};
use aarchmrs_instructions::A64::simd_dp::{asimdsame, float2int};
use object::elf;
use phizz_ir::{Predicate, Sign};

use super::assembler::{Access, Assembler, form, name, names};
use super::{
    ADDRESS_SCRATCH, Arithmetic, ArmOp, FRAME_POINTER, LAST, LINK, Second, Shift, VALUE_SCRATCH,
    VECTOR_SCRATCH, immediate,
};
use crate::machine::op::{Address, Area, Condition, Constant, Index, Op, Symbol};
use crate::machine::{Class, Operand, Register, Width};
use crate::output::{Code, Emitter, Label, Location, Patch, Relocation};
use crate::targets::sve::PREDICATE_SCRATCH;

const BRANCH_26: Patch = |word, distance| word | (distance >> 2) as u32 & 0x3ff_ffff;
/// Also serves `adr`, whose two low bits stay zero.
const BRANCH_19: Patch = |word, distance| word | ((distance >> 2) as u32 & 0x7_ffff) << 5;

/// The encoding and the name of the condition under which a predicate holds after a subtraction.
pub fn condition_code(predicate: Predicate) -> (u32, &'static str) {
    match predicate {
        Predicate::Eq => (0, "eq"),
        Predicate::Ne => (1, "ne"),
        Predicate::Uge => (2, "hs"),
        Predicate::Ult => (3, "lo"),
        Predicate::Ugt => (8, "hi"),
        Predicate::Ule => (9, "ls"),
        Predicate::Sge => (10, "ge"),
        Predicate::Slt => (11, "lt"),
        Predicate::Sgt => (12, "gt"),
        Predicate::Sle => (13, "le"),
    }
}

/// The first `N` operands' registers, then the zero register for any that are left out.
pub fn registers<const N: usize>(operands: &[Operand]) -> [Register; N] {
    std::array::from_fn(|index| operands.get(index).map_or(LAST, |operand| operand.register))
}

impl<'c> Emitter<'c, ArmOp> for Assembler<'_, 'c> {
    fn code(&mut self) -> &mut Code<'c> {
        self.code
    }

    fn prologue(&mut self) {
        self.frame.saved.chunks(2).for_each(|pair| self.access_saved(pair, false));
        if self.frame.scalable_size > 0 {
            self.add_offset(FRAME_POINTER, LAST, 0);
            self.add_vectors(LAST, FRAME_POINTER, (-self.frame.scalable_size).into());
        }
        if self.frame.local_bytes > 0 {
            self.add_offset(LAST, LAST, -i64::from(self.frame.local_bytes));
        }
        for &(register, width, offset) in &self.frame.preserved {
            self.access_slot(register, offset.into(), width, false);
        }
    }

    fn operation(&mut self, op: &Op<ArmOp>, operands: &[Operand]) {
        let [first, second] = registers(operands);
        match *op {
            Op::Load { bytes, sign, ref address } => self.access(
                Access { register: first, bytes, load: Some(sign) },
                address,
                &operands[1..],
            ),
            Op::Store { bytes, ref address, immediate } => {
                let register =
                    if immediate.is_some() { LAST } else { operands[operands.len() - 1].register };
                self.access(Access { register, bytes, load: None }, address, operands);
            }
            Op::Extend { from, sign, wide } => {
                self.field(sign, wide, [first, second], [0, 0, from])
            }
            Op::Transfer => {
                let encode =
                    form!(float2int: FMOV_64D_float2int | FMOV_D64_float2int, first.is_vector());
                let [d, n] = names([first, second], true);
                self.emit(encode(second.into(), first.into()), format_args!("fmov {d}, {n}"));
            }
            Op::Set(condition) => {
                self.compare(condition, &operands[1..]);
                self.set(first, condition_code(condition.predicate));
            }
            Op::Select { condition, wide } => {
                self.compare(condition, &operands[1..]);
                let (code, text) = condition_code(condition.predicate);
                let [if_true, if_false] = registers(&operands[1 + condition.input_count()..]);
                let encode = form!(condsel: CSEL_32_condsel | CSEL_64_condsel, wide);
                let word = encode(if_false.into(), code.into(), if_true.into(), first.into());
                let [d, n, m] = names([first, if_true, if_false], wide);
                self.emit(word, format_args!("csel {d}, {n}, {m}, {text}"));
            }
            Op::Call(symbol) => {
                self.relocate(elf::R_AARCH64_CALL26, symbol, 0);
                self.emit(
                    form!(branch_imm: BL_only_branch_imm)(0.into()),
                    format_args!("bl {}", self.code.name(symbol)),
                );
            }
            Op::Return => self.epilogue(),
            Op::Trap => {
                self.emit(form!(exception: BRK_EX_exception)(1.into()), format_args!("brk #1"))
            }
            Op::Isa(ref op) => self.own_operation(op, operands),
            Op::Constant(_) | Op::Branch(_) | Op::Table { .. } => {
                unreachable!("{op:?} has its own method")
            }
        }
    }

    fn copy(&mut self, destination: Location, source: Location, width: Width) {
        match (destination, source) {
            (Location::Register(to), Location::Register(from)) if width.bytes().is_none() => {
                self.move_whole(to, from)
            }
            (Location::Register(to), Location::Register(from)) if to.is_vector() => {
                let word = form!(asimdsame: ORR_asimdsame_only)(
                    true.into(),
                    from.into(),
                    from.into(),
                    to.into(),
                );
                self.emit(word, format_args!("mov v{}.16b, v{}.16b", to.number(), from.number()));
            }
            (Location::Register(to), Location::Register(from)) => {
                self.shifted(Arithmetic::Orr, true, [to, LAST, from], Shift::Lsl, 0)
            }
            (Location::Register(register), Location::Slot(from)) => {
                self.access_slot(register, from, width, true)
            }
            (Location::Register(to), Location::Constant(constant)) => self.constant(to, constant),
            (Location::Slot(to), Location::Register(register)) => {
                self.access_slot(register, to, width, false)
            }
            (Location::Slot(_), _) => {
                let scratch = Location::Register(match width {
                    Width::Word => VALUE_SCRATCH,
                    Width::Wide | Width::Scalable => VECTOR_SCRATCH,
                    Width::Predicate => PREDICATE_SCRATCH,
                });
                self.copy(scratch, source, width);
                self.copy(destination, scratch, width);
            }
            (Location::Constant(_), _) => unreachable!("the checker rejects a write to a constant"),
        }
    }

    fn swap(&mut self, first: Register, second: Register) {
        let (scratch, width) = match first.physical_class() {
            Some(Class::Predicate) => (PREDICATE_SCRATCH, Width::Predicate),
            Some(Class::Vector) if self.frame.has_scalable_vectors => {
                (VECTOR_SCRATCH, Width::Scalable)
            }
            Some(Class::Vector) => (VECTOR_SCRATCH, Width::Wide),
            _ => (VALUE_SCRATCH, Width::Word),
        };
        for (to, from) in [(scratch, first), (first, second), (second, scratch)] {
            self.copy(Location::Register(to), Location::Register(from), width);
        }
    }

    fn jump(&mut self, target: Label) {
        self.refer(target, BRANCH_26);
        self.emit(form!(branch_imm: B_only_branch_imm)(0.into()), format_args!("b {target}"));
    }

    fn branch(&mut self, condition: Condition, operands: &[Operand], target: Label) {
        if !self.far {
            return self.near_branch(condition, operands, target);
        }
        let otherwise = self.code.label();
        let inverse = Condition { predicate: condition.predicate.inverse(), ..condition };
        self.near_branch(inverse, operands, otherwise);
        self.jump(target);
        self.code.bind(otherwise);
    }

    fn table(&mut self, operands: &[Operand], targets: &[Label], default: Label) {
        let ([base, entry, index], table) = (registers(operands), self.code.label());
        let length = targets.len() as u64;
        let immediate = immediate::arithmetic(length).map(|_| length as i64);
        if immediate.is_none() {
            self.integer(entry, length);
        }
        let beyond = Condition::wide(Predicate::Uge, immediate);
        self.branch(beyond, &[operands[2], operands[1]], default);
        self.refer(table, BRANCH_19);
        self.emit(
            form!(pcreladdr: ADR_only_pcreladdr)(0.into(), 0.into(), base.into()),
            format_args!("adr {}, {table}", name(base, true)),
        );
        let access = Access { register: entry, bytes: 4, load: Some(Sign::Signed) };
        self.access_at_index(access, base, index, Index { shift: 2, extension: None });
        self.shifted(Arithmetic::Add, true, [base, base, entry], Shift::Lsl, 0);
        self.emit(
            form!(branch_reg: BR_64_branch_reg)(base.into()),
            format_args!("br {}", name(base, true)),
        );
        self.code.table(table, targets.iter().copied());
    }
}

impl Assembler<'_, '_> {
    fn own_operation(&mut self, op: &ArmOp, operands: &[Operand]) {
        let three @ [to, first, _] = registers(operands);
        match *op {
            ArmOp::Arithmetic { op, wide, from_zero, second } => {
                let three = if from_zero { [to, LAST, first] } else { three };
                match second {
                    Second::Shifted(shift, amount) => self.shifted(op, wide, three, shift, amount),
                    Second::Extended { from, sign, shift } => {
                        self.extended(op, wide, three, (from, sign), shift)
                    }
                    Second::Immediate(bits) => self.with_immediate(op, wide, to, first, bits),
                }
            }
            ArmOp::MultiplyAdd { subtract, wide } => {
                self.multiply_add(subtract, wide, registers(operands))
            }
            ArmOp::MultiplyHigh(sign) => self.multiply_high(sign, three),
            ArmOp::Divide { sign, wide } => self.divide(sign, wide, three),
            ArmOp::Shift { shift, wide } => self.shift(shift, wide, three),
            ArmOp::Field { sign, wide, from, to: start, length } => {
                self.field(sign, wide, [to, first], [from, start, length])
            }
            ArmOp::Extract { wide, amount } => self.extract(wide, three, amount),
            ArmOp::Unary { op, wide } => self.unary(op, wide, to, first),
            ArmOp::Vector(op, size) => self.vector_operation(op, size, operands),
        }
    }

    /// Sets a register to whether a condition, given by its encoding and name, holds.
    pub fn set(&mut self, to: Register, (code, text): (u32, &str)) {
        let word = form!(condsel: CSINC_32_condsel)(
            LAST.into(),
            (code ^ 1).into(),
            LAST.into(),
            to.into(),
        );
        self.emit(word, format_args!("cset {}, {text}", name(to, false)));
    }

    /// Pushes or pops one or two registers.
    fn access_saved(&mut self, pair: &[Register], is_load: bool) {
        let (first, second) = (pair[0], pair.get(1).copied().unwrap_or(LAST));
        let (encode, words, verb, address): (fn(_, _, _, _) -> _, i32, _, _) = match is_load {
            true => (form!(ldstpair_post: LDP_64_ldstpair_post), 2, "ldp", "[sp], #16"),
            false => (form!(ldstpair_pre: STP_64_ldstpair_pre), -2, "stp", "[sp, #-16]!"),
        };
        let word = encode(words.into(), second.into(), LAST.into(), first.into());
        let [t, u] = names([first, second], true);
        self.emit(word, format_args!("{verb} {t}, {u}, {address}"));
    }

    fn access_slot(&mut self, register: Register, offset: i64, width: Width, is_load: bool) {
        let Some(bytes) = width.bytes() else {
            return self.access_whole(register, offset, is_load);
        };
        let load = is_load.then_some(Sign::Unsigned);
        self.access_at_offset(Access { register, bytes: bytes as u8, load }, LAST, offset);
    }

    /// The base and offset of a place in the frame.
    fn place(&self, area: Area, offset: i32) -> (Register, i64) {
        let offset = self.frame.area(area) + i64::from(offset);
        match area == Area::Incoming && self.frame.scalable_size > 0 {
            true => (FRAME_POINTER, offset - i64::from(self.frame.local_bytes)),
            false => (LAST, offset),
        }
    }

    fn epilogue(&mut self) {
        for &(register, width, offset) in &self.frame.preserved {
            self.access_slot(register, offset.into(), width, true);
        }
        if self.frame.scalable_size > 0 {
            self.add_offset(LAST, FRAME_POINTER, 0);
        } else if self.frame.local_bytes > 0 {
            self.add_offset(LAST, LAST, self.frame.local_bytes.into());
        }
        self.frame.saved.chunks(2).rev().for_each(|pair| self.access_saved(pair, true));
        self.emit(form!(branch_reg: RET_64R_branch_reg)(LINK.into()), format_args!("ret"));
    }

    /// Accesses an address whose inputs start `operands`.
    fn access(&mut self, access: Access, address: &Address, operands: &[Operand]) {
        let [base, index] = registers(operands);
        match (address.area, address.index) {
            (Some(area), _) => {
                let (base, offset) = self.place(area, address.offset);
                self.access_at_offset(access, base, offset);
            }
            (None, Some(form)) => self.access_at_index(access, base, index, form),
            (None, None) => self.access_at_offset(access, base, address.offset.into()),
        }
    }

    fn compare(
        &mut self,
        Condition { masked, wide, immediate, .. }: Condition,
        operands: &[Operand],
    ) {
        let [left, right] = registers(operands);
        let op = if masked { Arithmetic::Ands } else { Arithmetic::Subs };
        match immediate {
            None => self.shifted(op, wide, [LAST, left, right], Shift::Lsl, 0),
            Some(bits) if bits < 0 && !masked => {
                self.with_immediate(Arithmetic::Adds, wide, LAST, left, bits.unsigned_abs())
            }
            Some(bits) => self.with_immediate(op, wide, LAST, left, bits as u64),
        }
    }

    fn near_branch(&mut self, condition: Condition, operands: &[Operand], target: Label) {
        let Condition { predicate, masked, wide, immediate } = condition;
        let (encode, mnemonic) = match (predicate, masked, immediate) {
            (Predicate::Eq, false, Some(0)) => {
                (form!(compbranch: CBZ_32_compbranch | CBZ_64_compbranch, wide), "cbz")
            }
            (Predicate::Ne, false, Some(0)) => {
                (form!(compbranch: CBNZ_32_compbranch | CBNZ_64_compbranch, wide), "cbnz")
            }
            _ => {
                self.compare(condition, operands);
                self.refer(target, BRANCH_19);
                let (code, text) = condition_code(predicate);
                return self.emit(
                    form!(condbranch: B_only_condbranch)(0.into(), code.into()),
                    format_args!("b.{text} {target}"),
                );
            }
        };
        let [tested] = registers(operands);
        self.refer(target, BRANCH_19);
        self.emit(
            encode(0.into(), tested.into()),
            format_args!("{mnemonic} {}, {target}", name(tested, wide)),
        );
    }

    fn constant(&mut self, to: Register, constant: Constant) {
        debug_assert_ne!(to, ADDRESS_SCRATCH);
        match constant {
            Constant::Integer(bits) => self.integer(to, bits),
            Constant::Address(Area::Global(global), offset) => {
                let (symbol, register) = (Symbol::Global(global), name(to, true));
                let target = format_args!("{}{offset:+}", self.code.name(symbol));
                self.relocate(elf::R_AARCH64_ADR_PREL_PG_HI21, symbol, offset);
                self.emit(
                    form!(pcreladdr: ADRP_only_pcreladdr)(0.into(), 0.into(), to.into()),
                    format_args!("adrp {register}, {target}"),
                );
                self.relocate(elf::R_AARCH64_ADD_ABS_LO12_NC, symbol, offset);
                let word = form!(addsub_imm: ADD_64_addsub_imm)(
                    false.into(),
                    0.into(),
                    to.into(),
                    to.into(),
                );
                self.emit(word, format_args!("add {register}, {register}, :lo12:{target}"));
            }
            Constant::Address(area, offset) => {
                let (base, offset) = self.place(area, offset);
                self.add_offset(to, base, offset);
            }
            Constant::Splat(_) | Constant::Lanes(_) => self.scalable_constant(to, constant),
            Constant::Argument(offset) => {
                let (base, offset) = self.place(Area::Incoming, offset);
                let access = Access { register: to, bytes: 8, load: Some(Sign::Unsigned) };
                self.access_at_offset(access, base, offset);
            }
        }
    }

    /// Ties the next instruction to a label.
    fn refer(&mut self, label: Label, patch: Patch) {
        let offset = self.code.text.bytes.len();
        self.code.refer(offset, offset, label, patch);
    }

    /// Ties the next instruction to a symbol.
    fn relocate(&mut self, kind: elf::RelocationType, symbol: Symbol, addend: i32) {
        let (offset, addend) = (self.code.text.bytes.len(), addend.into());
        self.code.text.relocations.push(Relocation { offset, kind, symbol, addend });
    }
}

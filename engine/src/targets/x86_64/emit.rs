//! Expands allocated operations into x86-64 instructions. Any of them may change the flags.

use Argument::Immediate;
use iced_x86::Code::{self as Opcode, *};
use phizz_ir::{Predicate, Sign};

use super::assembler::{Argument, Assembler, Memory, Reference, sized};
use super::{Arithmetic, RAX, RCX, RDX, RSP, SCRATCH, Shift, Unary, X86Op};
use crate::machine::op::{Address, Area, Condition, Constant, Op};
use crate::machine::{Operand, Register, Width};
use crate::output::{Code, Emitter, Label, Location};

fn part(register: Register, bytes: u8) -> Argument {
    Argument::Register(sized(register, bytes))
}

fn whole(register: Register, wide: bool) -> Argument {
    part(register, if wide { 8 } else { 4 })
}

/// The 32-bit or the 64-bit one of a pair of forms.
fn pick(forms: [Opcode; 2], wide: bool) -> Opcode {
    forms[usize::from(wide)]
}

/// The jump, set, and pair of conditional moves that test a predicate.
fn conditional(predicate: Predicate) -> (Opcode, Opcode, [Opcode; 2]) {
    match predicate {
        Predicate::Eq => (Je_rel32_64, Sete_rm8, [Cmove_r32_rm32, Cmove_r64_rm64]),
        Predicate::Ne => (Jne_rel32_64, Setne_rm8, [Cmovne_r32_rm32, Cmovne_r64_rm64]),
        Predicate::Ult => (Jb_rel32_64, Setb_rm8, [Cmovb_r32_rm32, Cmovb_r64_rm64]),
        Predicate::Ule => (Jbe_rel32_64, Setbe_rm8, [Cmovbe_r32_rm32, Cmovbe_r64_rm64]),
        Predicate::Ugt => (Ja_rel32_64, Seta_rm8, [Cmova_r32_rm32, Cmova_r64_rm64]),
        Predicate::Uge => (Jae_rel32_64, Setae_rm8, [Cmovae_r32_rm32, Cmovae_r64_rm64]),
        Predicate::Slt => (Jl_rel32_64, Setl_rm8, [Cmovl_r32_rm32, Cmovl_r64_rm64]),
        Predicate::Sle => (Jle_rel32_64, Setle_rm8, [Cmovle_r32_rm32, Cmovle_r64_rm64]),
        Predicate::Sgt => (Jg_rel32_64, Setg_rm8, [Cmovg_r32_rm32, Cmovg_r64_rm64]),
        Predicate::Sge => (Jge_rel32_64, Setge_rm8, [Cmovge_r32_rm32, Cmovge_r64_rm64]),
    }
}

/// The pairs of forms with a register, an 8-bit immediate and a 32-bit immediate.
type Forms = [[Opcode; 2]; 3];

const COMPARE: Forms = [
    [Cmp_rm32_r32, Cmp_rm64_r64],
    [Cmp_rm32_imm8, Cmp_rm64_imm8],
    [Cmp_rm32_imm32, Cmp_rm64_imm32],
];
const TEST: Forms = [
    [Test_rm32_r32, Test_rm64_r64],
    [Test_rm32_imm32, Test_rm64_imm32],
    [Test_rm32_imm32, Test_rm64_imm32],
];

fn forms_of(op: Arithmetic) -> Forms {
    match op {
        Arithmetic::Add => [
            [Add_rm32_r32, Add_rm64_r64],
            [Add_rm32_imm8, Add_rm64_imm8],
            [Add_rm32_imm32, Add_rm64_imm32],
        ],
        Arithmetic::Subtract => [
            [Sub_rm32_r32, Sub_rm64_r64],
            [Sub_rm32_imm8, Sub_rm64_imm8],
            [Sub_rm32_imm32, Sub_rm64_imm32],
        ],
        Arithmetic::And => [
            [And_rm32_r32, And_rm64_r64],
            [And_rm32_imm8, And_rm64_imm8],
            [And_rm32_imm32, And_rm64_imm32],
        ],
        Arithmetic::Or => [
            [Or_rm32_r32, Or_rm64_r64],
            [Or_rm32_imm8, Or_rm64_imm8],
            [Or_rm32_imm32, Or_rm64_imm32],
        ],
        Arithmetic::Xor => [
            [Xor_rm32_r32, Xor_rm64_r64],
            [Xor_rm32_imm8, Xor_rm64_imm8],
            [Xor_rm32_imm32, Xor_rm64_imm32],
        ],
        Arithmetic::Multiply => [
            [Imul_r32_rm32, Imul_r64_rm64],
            [Imul_r32_rm32_imm8, Imul_r64_rm64_imm8],
            [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32],
        ],
    }
}

fn immediate_form(forms: Forms, immediate: i64, wide: bool) -> Opcode {
    pick(forms[if i8::try_from(immediate).is_ok() { 1 } else { 2 }], wide)
}

impl<'c> Emitter<'c, X86Op> for Assembler<'_, 'c> {
    fn code(&mut self) -> &mut Code<'c> {
        self.code
    }

    fn prologue(&mut self) {
        for &register in &self.frame.saved {
            self.emit(Push_r64, &[part(register, 8)]);
        }
        self.adjust_stack(Arithmetic::Subtract);
    }

    fn operation(&mut self, op: &Op<X86Op>, operands: &[Operand]) {
        let register = |index: usize| operands[index].register;
        match *op {
            Op::Load { bytes, sign, ref address } => {
                self.load(register(0), self.memory(address, &operands[1..]), bytes, sign)
            }
            Op::Store { bytes, ref address, immediate: None } => {
                self.store(self.memory(address, operands), register(operands.len() - 1), bytes)
            }
            Op::Store { bytes, ref address, immediate: Some(immediate) } => {
                let opcode = [Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32]
                    [bytes.ilog2() as usize];
                let memory = Argument::Memory(self.memory(address, operands));
                self.emit(opcode, &[memory, Immediate(immediate.into())]);
            }
            Op::Extend { from, sign, wide } => {
                self.extend(register(0), register(1), from, sign, wide)
            }
            Op::Transfer => self.change_class(register(0), register(1)),
            Op::Set(condition) => {
                self.compare(condition, &operands[1..]);
                self.set(conditional(condition.predicate).1, register(0));
            }
            Op::Select { condition, wide } => self.select(condition, wide, operands),
            Op::Call(symbol) => self.transfer(Call_rel32_64, Reference::Symbol(symbol, 0)),
            Op::Return => {
                self.adjust_stack(Arithmetic::Add);
                for &register in self.frame.saved.iter().rev() {
                    self.emit(Pop_r64, &[part(register, 8)]);
                }
                self.emit(Retnq, &[]);
            }
            Op::Trap => self.emit(Ud2, &[]),
            Op::Isa(ref op) => self.own_operation(op, operands),
            Op::Constant(_) | Op::Branch(_) | Op::Table { .. } => {
                unreachable!("{op:?} has its own method")
            }
        }
    }

    fn copy(&mut self, destination: Location, source: Location, width: Width) {
        let slot = |offset| Memory::at(RSP, None, offset);
        let bytes = width.bytes().expect("there are no scalable vectors") as u8;
        match (destination, source) {
            (Location::Register(to), Location::Register(from)) if to.is_vector() => {
                self.emit(Movaps_xmm_xmmm128, &[part(to, 16), part(from, 16)])
            }
            (Location::Register(to), Location::Register(from)) => {
                self.emit(Mov_rm64_r64, &[part(to, 8), part(from, 8)])
            }
            (Location::Register(to), Location::Slot(from)) => {
                self.load(to, slot(from), bytes, Sign::Unsigned)
            }
            (Location::Register(to), Location::Constant(constant)) => self.constant(to, constant),
            (Location::Slot(to), Location::Register(from)) => self.store(slot(to), from, bytes),
            (Location::Slot(to), Location::Slot(from)) => {
                self.load(SCRATCH, slot(from), bytes, Sign::Unsigned);
                self.store(slot(to), SCRATCH, bytes);
            }
            (Location::Slot(to), Location::Constant(Constant::Integer(bits)))
                if i32::try_from(bits as i64).is_ok() =>
            {
                self.emit(Mov_rm64_imm32, &[Argument::Memory(slot(to)), Immediate(bits as i64)]);
            }
            (Location::Slot(to), Location::Constant(constant)) => {
                // No general register is reserved, so one waits in the vector scratch.
                self.change_class(SCRATCH, RAX);
                self.constant(RAX, constant);
                self.store(slot(to), RAX, 8);
                self.change_class(RAX, SCRATCH);
            }
            (Location::Constant(_), _) => unreachable!("the checker rejects a write to a constant"),
        }
    }

    fn swap(&mut self, first: Register, second: Register) {
        if !first.is_vector() {
            return self.emit(Xchg_rm64_r64, &[part(first, 8), part(second, 8)]);
        }
        for (to, from) in [(SCRATCH, first), (first, second), (second, SCRATCH)] {
            self.copy(Location::Register(to), Location::Register(from), Width::Wide);
        }
    }

    fn jump(&mut self, target: Label) {
        self.transfer(Jmp_rel32_64, Reference::Label(target));
    }

    fn branch(&mut self, condition: Condition, operands: &[Operand], target: Label) {
        self.compare(condition, operands);
        self.transfer(conditional(condition.predicate).0, Reference::Label(target));
    }

    fn table(&mut self, operands: &[Operand], targets: &[Label], default: Label) {
        let (base, entry, table) = (operands[0].register, operands[1].register, self.code.label());
        let beyond = Condition::wide(Predicate::Uge, Some(targets.len() as i64));
        self.branch(beyond, &operands[2..], default);
        self.load_address(base, Memory::relative(Reference::Label(table)), true);
        self.load(entry, Memory::at(base, Some((operands[2].register, 2)), 0), 4, Sign::Signed);
        self.emit(Add_rm64_r64, &[part(base, 8), part(entry, 8)]);
        self.emit(Jmp_rm64, &[part(base, 8)]);
        self.code.table(table, targets.iter().copied());
    }
}

impl Assembler<'_, '_> {
    fn own_operation(&mut self, op: &X86Op, operands: &[Operand]) {
        let register = |index: usize| operands[index].register;
        match *op {
            X86Op::Arithmetic { op, wide, immediate: None } => {
                self.with_registers(op, wide, register(0), register(1), register(2))
            }
            X86Op::Arithmetic { op, wide, immediate: Some(immediate) } => {
                self.with_immediate(op, wide, register(0), register(1), immediate.into())
            }
            X86Op::LoadAddress { ref address, wide } => {
                self.load_address(register(0), self.memory(address, &operands[1..]), wide)
            }
            X86Op::Shift { shift, wide, amount } => {
                self.tie(register(0), register(1), wide);
                self.shift(shift, wide, register(0), amount);
            }
            X86Op::DoubleShiftLeft { wide, amount } => {
                self.tie(register(0), register(1), wide);
                let arguments =
                    [whole(register(0), wide), whole(register(2), wide), Immediate(amount.into())];
                self.emit(pick([Shld_rm32_r32_imm8, Shld_rm64_r64_imm8], wide), &arguments);
            }
            X86Op::Unary { op, wide } => {
                let forms = match op {
                    Unary::Negate => [Neg_rm32, Neg_rm64],
                    Unary::Not => [Not_rm32, Not_rm64],
                    Unary::SwapBytes => [Bswap_r32, Bswap_r64],
                };
                self.tie(register(0), register(1), wide);
                self.emit(pick(forms, wide), &[whole(register(0), wide)]);
            }
            X86Op::CountZeros { leading, wide } => {
                self.count_zeros(leading, wide, register(0), register(1), register(2))
            }
            X86Op::Divide { sign: Sign::Signed, wide } => {
                self.emit(pick([Cdq, Cqo], wide), &[]);
                self.emit(pick([Idiv_rm32, Idiv_rm64], wide), &[whole(register(3), wide)]);
            }
            X86Op::Divide { sign: Sign::Unsigned, wide } => {
                self.constant(RDX, Constant::Integer(0));
                self.emit(pick([Div_rm32, Div_rm64], wide), &[whole(register(3), wide)]);
            }
            X86Op::MultiplyChecked(sign) => {
                self.emit(
                    if sign == Sign::Signed { Imul_rm64 } else { Mul_rm64 },
                    &[part(register(3), 8)],
                );
                self.set(Seto_rm8, RDX);
            }
        }
    }

    /// Brings the first input of a two-address instruction into its result. Keeps the flags.
    fn tie(&mut self, destination: Register, source: Register, wide: bool) {
        if destination != source {
            self.code.count_move();
            self.emit(
                pick([Mov_rm32_r32, Mov_rm64_r64], wide),
                &[whole(destination, wide), whole(source, wide)],
            );
        }
    }

    fn with_registers(
        &mut self,
        op: Arithmetic,
        wide: bool,
        destination: Register,
        mut left: Register,
        mut right: Register,
    ) {
        if destination == right {
            // A subtraction's right operand never shares the result's register.
            (left, right) = (right, left);
        }
        if op == Arithmetic::Add && destination != left {
            return self.load_address(destination, Memory::at(left, Some((right, 0)), 0), wide);
        }
        self.tie(destination, left, wide);
        self.emit(pick(forms_of(op)[0], wide), &[whole(destination, wide), whole(right, wide)]);
    }

    fn with_immediate(
        &mut self,
        op: Arithmetic,
        wide: bool,
        destination: Register,
        left: Register,
        immediate: i64,
    ) {
        let opcode = immediate_form(forms_of(op), immediate, wide);
        match op {
            Arithmetic::Multiply => self
                .emit(opcode, &[whole(destination, wide), whole(left, wide), Immediate(immediate)]),
            Arithmetic::Add if destination != left => {
                self.load_address(destination, Memory::at(left, None, immediate), wide)
            }
            Arithmetic::And if matches!(immediate, 0xff | 0xffff) => {
                self.extend(destination, left, immediate.count_ones() as u8, Sign::Unsigned, false)
            }
            _ => {
                self.tie(destination, left, wide);
                self.emit(opcode, &[whole(destination, wide), Immediate(immediate)]);
            }
        }
    }

    /// Without an amount, it is in `cl`.
    fn shift(&mut self, shift: Shift, wide: bool, register: Register, amount: Option<u8>) {
        let [constant, variable] = match shift {
            Shift::Left => [[Shl_rm32_imm8, Shl_rm64_imm8], [Shl_rm32_CL, Shl_rm64_CL]],
            Shift::Right => [[Shr_rm32_imm8, Shr_rm64_imm8], [Shr_rm32_CL, Shr_rm64_CL]],
            Shift::RightSigned => [[Sar_rm32_imm8, Sar_rm64_imm8], [Sar_rm32_CL, Sar_rm64_CL]],
            Shift::RotateLeft => [[Rol_rm32_imm8, Rol_rm64_imm8], [Rol_rm32_CL, Rol_rm64_CL]],
            Shift::RotateRight => [[Ror_rm32_imm8, Ror_rm64_imm8], [Ror_rm32_CL, Ror_rm64_CL]],
        };
        match amount {
            Some(amount) => {
                self.emit(pick(constant, wide), &[whole(register, wide), Immediate(amount.into())])
            }
            None => self.emit(pick(variable, wide), &[whole(register, wide), part(RCX, 1)]),
        }
    }

    /// The bit scans leave their result undefined for zero, and set the zero flag.
    fn count_zeros(
        &mut self,
        leading: bool,
        wide: bool,
        destination: Register,
        scratch: Register,
        source: Register,
    ) {
        let bits = if wide { 64 } else { 32 };
        let scan =
            if leading { [Bsr_r32_rm32, Bsr_r64_rm64] } else { [Bsf_r32_rm32, Bsf_r64_rm64] };
        self.emit(pick(scan, wide), &[whole(destination, wide), whole(source, wide)]);
        self.emit(
            Mov_r32_imm32,
            &[part(scratch, 4), Immediate(if leading { 2 * bits - 1 } else { bits })],
        );
        self.emit(Cmove_r32_rm32, &[part(destination, 4), part(scratch, 4)]);
        if leading {
            self.with_immediate(Arithmetic::Xor, false, destination, destination, bits - 1);
        }
    }

    fn extend(
        &mut self,
        destination: Register,
        source: Register,
        from: u8,
        sign: Sign,
        wide: bool,
    ) {
        let (opcode, wide) = match (sign, from) {
            (Sign::Unsigned, 8) => (Movzx_r32_rm8, false),
            (Sign::Unsigned, 16) => (Movzx_r32_rm16, false),
            (Sign::Unsigned, 32) => (Mov_rm32_r32, false),
            (Sign::Unsigned, ..32) => {
                let mask = (1 << from) - 1;
                return self.with_immediate(Arithmetic::And, false, destination, source, mask);
            }
            (Sign::Signed, 8) => (pick([Movsx_r32_rm8, Movsx_r64_rm8], wide), wide),
            (Sign::Signed, 16) => (pick([Movsx_r32_rm16, Movsx_r64_rm16], wide), wide),
            (Sign::Signed, 32) => (Movsxd_r64_rm32, true),
            _ => {
                let amount = Some(if wide { 64 } else { 32 } - from);
                self.tie(destination, source, wide);
                self.shift(Shift::Left, wide, destination, amount);
                let back = if sign == Sign::Signed { Shift::RightSigned } else { Shift::Right };
                return self.shift(back, wide, destination, amount);
            }
        };
        self.emit(opcode, &[whole(destination, wide), part(source, from / 8)]);
    }

    fn compare(
        &mut self,
        Condition { masked, wide, immediate, .. }: Condition,
        operands: &[Operand],
    ) {
        let (forms, left) =
            (if masked { TEST } else { COMPARE }, whole(operands[0].register, wide));
        match immediate {
            None => self.emit(pick(forms[0], wide), &[left, whole(operands[1].register, wide)]),
            Some(0) if !masked => self.emit(pick(TEST[0], wide), &[left, left]),
            Some(immediate) => {
                self.emit(immediate_form(forms, immediate, wide), &[left, Immediate(immediate)])
            }
        }
    }

    fn set(&mut self, opcode: Opcode, destination: Register) {
        self.emit(opcode, &[part(destination, 1)]);
        self.extend(destination, destination, 8, Sign::Unsigned, false);
    }

    fn select(&mut self, condition: Condition, wide: bool, operands: &[Operand]) {
        let (destination, arms) = (operands[0].register, &operands[1 + condition.input_count()..]);
        let (predicate, moved, kept) = match arms[0].register == destination {
            true => (condition.predicate.inverse(), arms[1], arms[0]),
            false => (condition.predicate, arms[0], arms[1]),
        };
        self.compare(condition, &operands[1..]);
        self.tie(destination, kept.register, wide);
        self.emit(
            pick(conditional(predicate).2, wide),
            &[whole(destination, wide), whole(moved.register, wide)],
        );
    }

    fn load(&mut self, destination: Register, memory: Memory, bytes: u8, sign: Sign) {
        let (opcode, wide) = match (bytes, sign) {
            (16, _) => (Movups_xmm_xmmm128, true),
            (4, _) if destination.is_vector() => (Movd_xmm_rm32, true),
            (_, _) if destination.is_vector() => (Movq_xmm_xmmm64, true),
            (1, Sign::Signed) => (Movsx_r64_rm8, true),
            (2, Sign::Signed) => (Movsx_r64_rm16, true),
            (4, Sign::Signed) => (Movsxd_r64_rm32, true),
            (1, Sign::Unsigned) => (Movzx_r32_rm8, false),
            (2, Sign::Unsigned) => (Movzx_r32_rm16, false),
            (4, Sign::Unsigned) => (Mov_r32_rm32, false),
            _ => (Mov_r64_rm64, true),
        };
        self.emit(opcode, &[whole(destination, wide), Argument::Memory(memory)]);
    }

    fn store(&mut self, memory: Memory, source: Register, bytes: u8) {
        let opcode = match bytes {
            16 => Movups_xmmm128_xmm,
            4 if source.is_vector() => Movd_rm32_xmm,
            _ if source.is_vector() => Movq_xmmm64_xmm,
            _ => [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64][bytes.ilog2() as usize],
        };
        self.emit(opcode, &[Argument::Memory(memory), part(source, bytes)]);
    }

    fn load_address(&mut self, destination: Register, memory: Memory, wide: bool) {
        self.emit(
            pick([Lea_r32_m, Lea_r64_m], wide),
            &[whole(destination, wide), Argument::Memory(memory)],
        );
    }

    fn change_class(&mut self, destination: Register, source: Register) {
        let opcode = if destination.is_vector() { Movq_xmm_rm64 } else { Movq_rm64_xmm };
        self.emit(opcode, &[part(destination, 8), part(source, 8)]);
    }

    fn constant(&mut self, destination: Register, constant: Constant) {
        let place =
            |area, offset| self.memory(&Address { area: Some(area), index: None, offset }, &[]);
        match constant {
            Constant::Integer(0) => {
                self.emit(Xor_rm32_r32, &[part(destination, 4), part(destination, 4)])
            }
            Constant::Integer(bits @ ..=0xffff_ffff) => {
                self.emit(Mov_r32_imm32, &[part(destination, 4), Immediate((bits as i32).into())])
            }
            Constant::Integer(bits) => {
                let opcode =
                    if i32::try_from(bits as i64).is_ok() { Mov_rm64_imm32 } else { Mov_r64_imm64 };
                self.emit(opcode, &[part(destination, 8), Immediate(bits as i64)]);
            }
            Constant::Address(area, offset) => {
                self.load_address(destination, place(area, offset), true)
            }
            Constant::Splat(_) | Constant::Lanes(_) => unreachable!("there are no vectors"),
            Constant::Argument(offset) => {
                self.load(destination, place(Area::Incoming, offset), 8, Sign::Unsigned)
            }
        }
    }

    fn adjust_stack(&mut self, op: Arithmetic) {
        if self.frame.local_bytes > 0 {
            self.with_immediate(op, true, RSP, RSP, self.frame.local_bytes.into());
        }
    }
}

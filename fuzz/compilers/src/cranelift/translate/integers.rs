//! Small steps on CLIF integers, of which the operations are made.

use std::cmp::Ordering;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, Opcode, Value, types};
use phizz_ir::{Sign, mask};

use super::Translator;

impl Translator<'_> {
    pub(super) fn type_of(&self, value: Value) -> clif::Type {
        self.cursor.func.dfg.value_type(value)
    }

    /// The results of a binary instruction.
    fn results(&mut self, opcode: Opcode, left: Value, right: Value) -> &[Value] {
        let ty = self.type_of(left);
        let (instruction, _) = self.cursor.ins().Binary(opcode, ty, left, right);
        self.cursor.func.dfg.inst_results(instruction)
    }

    pub(super) fn apply(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.results(opcode, left, right)[0]
    }

    /// The two results of an instruction such as `uadd_overflow`.
    pub(super) fn apply_checked(
        &mut self,
        opcode: Opcode,
        left: Value,
        right: Value,
    ) -> [Value; 2] {
        let results = self.results(opcode, left, right);
        [results[0], results[1]]
    }

    pub(super) fn apply_constant(&mut self, opcode: Opcode, left: Value, right: u128) -> Value {
        let right = self.constant(self.type_of(left), right);
        self.apply(opcode, left, right)
    }

    pub(super) fn test_constant(&mut self, condition: IntCC, left: Value, right: u128) -> Value {
        let right = self.constant(self.type_of(left), right);
        self.cursor.ins().icmp(condition, left, right)
    }

    pub(super) fn shift(&mut self, opcode: Opcode, value: Value, amount: u32) -> Value {
        if amount == 0 {
            return value;
        }
        let ty = Some(self.type_of(value)).filter(|ty| ty.bits() <= 64).unwrap_or(types::I64);
        let amount = self.constant(ty, amount.into());
        self.apply(opcode, value, amount)
    }

    /// The number of bits in a value's type above `width`.
    pub(super) fn slack(&self, value: Value, width: u32) -> u32 {
        self.type_of(value).bits() - width
    }

    /// Clears the bits above `width`.
    pub(super) fn wrap(&mut self, value: Value, width: u32) -> Value {
        match self.slack(value, width) {
            0 => value,
            _ => self.apply_constant(Opcode::Band, value, mask(width)),
        }
    }

    /// Moves `width` bits to the top of their type, where they overflow as the type does.
    pub(super) fn raise(&mut self, value: Value, width: u32) -> Value {
        self.shift(Opcode::Ishl, value, self.slack(value, width))
    }

    /// Undoes `raise`.
    pub(super) fn lower(&mut self, value: Value, width: u32) -> Value {
        self.shift(Opcode::Ushr, value, self.slack(value, width))
    }

    /// Makes the whole type hold the number that the low `width` bits stand for.
    pub(super) fn fill(&mut self, value: Value, width: u32, sign: Sign) -> Value {
        if sign == Sign::Unsigned {
            return value;
        }
        let raised = self.raise(value, width);
        self.shift(Opcode::Sshr, raised, self.slack(value, width))
    }

    /// Truncates or extends to another type.
    pub(super) fn resize(&mut self, value: Value, ty: clif::Type, sign: Sign) -> Value {
        match (self.type_of(value).bits().cmp(&ty.bits()), sign) {
            (Ordering::Equal, _) => value,
            (Ordering::Greater, _) => self.cursor.ins().ireduce(ty, value),
            (Ordering::Less, Sign::Signed) => self.cursor.ins().sextend(ty, value),
            (Ordering::Less, Sign::Unsigned) => self.cursor.ins().uextend(ty, value),
        }
    }

    /// The number that an operand stands for, in the whole of its type.
    pub(super) fn number(&mut self, operand: phizz_ir::Value, sign: Sign) -> Value {
        let (node, width) = (&self.source[operand], self.width(operand));
        if let (phizz_ir::Op::Constant(bits), Sign::Signed) = (node.op, sign) {
            let number = phizz_ir::sign_extend(bits, width);
            return self.constant(super::container(node.ty), number as u128);
        }
        let value = self.scalar(operand);
        self.fill(value, width, sign)
    }

    /// The same in 64 bits, as for an offset or a length.
    pub(super) fn word(&mut self, operand: phizz_ir::Value, sign: Sign) -> Value {
        let number = self.number(operand, sign);
        self.resize(number, types::I64, sign)
    }
}

//! Objects, addresses, loads and stores. An access touches exactly the bytes of its leaves.

use cranelift_codegen::ir::{
    self as clif, GlobalValueData, InstBuilder, MemFlagsData, Opcode, StackSlotData, StackSlotKind,
    types,
};
use phizz_engine::Indices;
use phizz_ir::{Builtin, CastOp, Flags, Global, Linkage, Op, Sign, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::{Leaves, Translator, container};

/// Cranelift aligns a stack slot only within a frame that has this alignment.
const FRAME_ALIGNMENT: u32 = 16;

/// Where a load or a store starts.
#[derive(Clone, Copy)]
struct Access {
    base: clif::Value,
    offset: i32,
    alignment: u32,
    is_volatile: bool,
}

impl Access {
    /// The same access, further on. A value is far smaller than the range of an offset.
    fn plus(self, bytes: u64) -> Access {
        let alignment = 1 << (self.alignment | bytes as u32).trailing_zeros();
        Access { offset: self.offset + bytes as i32, alignment, ..self }
    }

    /// Cranelift keeps an access that may trap, which is its nearest thing to a volatile one.
    fn flags(self, ty: clif::Type) -> MemFlagsData {
        let mut flags = MemFlagsData::new();
        if !self.is_volatile {
            flags.set_notrap();
        }
        if self.alignment >= ty.bytes() {
            flags.set_aligned();
        }
        flags
    }
}

/// The accesses that make up an integer's bytes, with their offsets.
fn pieces(width: u32) -> impl Iterator<Item = (clif::Type, u32)> {
    let bytes = width.div_ceil(8);
    let all = [types::I128, types::I64, types::I32, types::I16, types::I8].into_iter();
    all.filter(move |ty| bytes & ty.bytes() != 0).map(move |ty| (ty, bytes & !(2 * ty.bytes() - 1)))
}

impl Translator<'_> {
    pub(super) fn stack_object(&mut self, ty: Type, alignment: u32) -> clif::Value {
        let padding = alignment.saturating_sub(FRAME_ALIGNMENT);
        let size = self.module.types.size(ty).max(1) as u32 + padding;
        let shift = alignment.min(FRAME_ALIGNMENT).ilog2() as u8;
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, size, shift);
        let slot = self.cursor.func.create_sized_stack_slot(slot);
        let start = self.cursor.ins().stack_addr(types::I64, slot, 0);
        if padding == 0 {
            return start;
        }
        let padded = self.apply_constant(Opcode::Iadd, start, padding.into());
        self.apply_constant(Opcode::Band, padded, !u128::from(alignment - 1))
    }

    pub(super) fn global_address(&mut self, global: Global) -> clif::Value {
        let symbol = *self.globals.entry(global).or_insert_with(|| {
            self.cursor.func.create_global_value(GlobalValueData::Symbol {
                name: self.symbols.name(phizz_engine::Symbol::Global(global)),
                offset: 0.into(),
                colocated: self.module.globals[global].linkage == Linkage::Internal,
                tls: false,
            })
        });
        self.cursor.ins().symbol_value(types::I64, symbol)
    }

    pub(super) fn element_pointer(&mut self, pointer: Value) -> clif::Value {
        let Indices { offset, variable, .. } =
            Indices::of(self.source, &self.module.types, pointer);
        let operands = &self.source[pointer].operands;
        let mut address = self.scalar(operands[0]);
        for (position, stride) in variable {
            let (index, stride) = (self.word(operands[position], Sign::Signed), stride as u64);
            let bytes = match stride.is_power_of_two() {
                true => self.shift(Opcode::Ishl, index, stride.ilog2()),
                false => self.apply_constant(Opcode::Imul, index, stride.into()),
            };
            address = self.apply(Opcode::Iadd, address, bytes);
        }
        match offset {
            0 => address,
            _ => self.apply_constant(Opcode::Iadd, address, (offset as u64).into()),
        }
    }

    /// The instruction just before `user`, if that is `operand`.
    fn neighbour(&self, operand: Value, user: Value) -> Option<Value> {
        self.source.previous(user).filter(|&previous| previous == operand)
    }

    fn access(&mut self, instruction: Value) -> Access {
        const OFFSETS: std::ops::Range<i64> = -(1 << 30)..1 << 30;
        let node = &self.source[instruction];
        let (Op::Load { alignment } | Op::Store { alignment }, [.., pointer]) =
            (node.op, &node.operands[..])
        else {
            unreachable!("only loads and stores are accesses");
        };
        let is_step = |&pointer: &Value| matches!(self.source[pointer].op, Op::ElementPointer(_));
        let step = self.neighbour(*pointer, instruction).filter(is_step);
        let (base, offset) = match step.map(|it| Indices::of(self.source, &self.module.types, it)) {
            Some(Indices { offset, variable, .. })
                if variable.is_empty() && OFFSETS.contains(&offset) =>
            {
                (self.source[*pointer].operands[0], offset as i32)
            }
            _ => (*pointer, 0),
        };
        let is_volatile = node.flags.contains(Flags::VOLATILE);
        Access { base: self.scalar(base), offset, alignment, is_volatile }
    }

    pub(super) fn load(&mut self, load: Value) -> Leaves {
        let access = self.access(load);
        let leaves = self.module.types.leaves(self.source[load].ty).into_iter();
        leaves.map(|(leaf, offset)| self.load_leaf(leaf, access.plus(offset))).collect()
    }

    fn load_leaf(&mut self, leaf: Type, access: Access) -> clif::Value {
        let ty = container(leaf);
        if self.module.types.bits(leaf) == ty.bits() {
            return self.load_piece(ty, ty, Sign::Unsigned, access);
        }
        let mut whole = None;
        for (piece, offset) in pieces(leaf.bits()) {
            let piece = self.load_piece(piece, ty, Sign::Unsigned, access.plus(offset.into()));
            let piece = self.shift(Opcode::Ishl, piece, 8 * offset);
            whole = Some(whole.map_or(piece, |lower| self.apply(Opcode::Bor, lower, piece)));
        }
        self.wrap(whole.expect("an integer has a byte"), leaf.bits())
    }

    /// Loads a `piece`, and extends it to `ty`.
    fn load_piece(
        &mut self,
        piece: clif::Type,
        ty: clif::Type,
        sign: Sign,
        at: Access,
    ) -> clif::Value {
        let (flags, base, offset) = (at.flags(piece), at.base, at.offset);
        let builder = self.cursor.ins();
        match (piece, sign) {
            _ if piece == ty => builder.load(ty, flags, base, offset),
            _ if ty == types::I128 => {
                let loaded = builder.load(piece, flags, base, offset);
                self.resize(loaded, ty, sign)
            }
            (types::I8, Sign::Unsigned) => builder.uload8(ty, flags, base, offset),
            (types::I8, Sign::Signed) => builder.sload8(ty, flags, base, offset),
            (types::I16, Sign::Unsigned) => builder.uload16(ty, flags, base, offset),
            (types::I16, Sign::Signed) => builder.sload16(ty, flags, base, offset),
            (_, Sign::Unsigned) => builder.uload32(flags, base, offset),
            (_, Sign::Signed) => builder.sload32(flags, base, offset),
        }
    }

    /// A `cast` of the load just before it, as one instruction.
    pub(super) fn extending_load(
        &mut self,
        op: CastOp,
        load: Value,
        cast: Value,
    ) -> Option<clif::Value> {
        let (from, to) = (&self.source[self.neighbour(load, cast)?], self.source[cast].ty);
        let sign = match (op, from.op, self.module.types.bits(from.ty), self.module.types.bits(to))
        {
            (CastOp::ZExt, Op::Load { .. }, 8 | 16 | 32, 16 | 32 | 64) => Sign::Unsigned,
            (CastOp::SExt, Op::Load { .. }, 8 | 16 | 32, 16 | 32 | 64) => Sign::Signed,
            _ => return None,
        };
        let access = self.access(load);
        Some(self.load_piece(container(from.ty), container(to), sign, access))
    }

    pub(super) fn store(&mut self, store: Value) {
        let (access, stored) = (self.access(store), self.source[store].operands[0]);
        let node = &self.source[stored];
        // The bits of a last byte that are above the width may be anything.
        let values = match (node.op, self.neighbour(stored, store)) {
            (Op::Cast(CastOp::Trunc), Some(_)) => self.leaves(node.operands[0]),
            _ => self.leaves(stored),
        };
        for ((leaf, offset), value) in self.module.types.leaves(node.ty).into_iter().zip(values) {
            let access = access.plus(offset);
            if !leaf.is_int() {
                self.store_piece(container(leaf), value, access);
                continue;
            }
            for (piece, offset) in pieces(leaf.bits()) {
                let shifted = self.shift(Opcode::Ushr, value, 8 * offset);
                self.store_piece(piece, shifted, access.plus(offset.into()));
            }
        }
    }

    /// Stores the low part of `value` that a `piece` holds.
    fn store_piece(&mut self, piece: clif::Type, value: clif::Value, at: Access) {
        let is_wide = self.type_of(value) == types::I128;
        let value = if is_wide { self.resize(value, piece, Sign::Unsigned) } else { value };
        let (flags, is_whole) = (at.flags(piece), self.type_of(value) == piece);
        let builder = self.cursor.ins();
        match piece {
            _ if is_whole => builder.store(flags, value, at.base, at.offset),
            types::I8 => builder.istore8(flags, value, at.base, at.offset),
            types::I16 => builder.istore16(flags, value, at.base, at.offset),
            _ => builder.istore32(flags, value, at.base, at.offset),
        };
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, operands: &[Value]) -> Leaves {
        let (name, result) = match builtin {
            Builtin::LifetimeStart | Builtin::LifetimeEnd | Builtin::Assume | Builtin::Hint => {
                return Leaves::new();
            }
            Builtin::LoadRelative => {
                let table = self.scalar(operands[0]);
                let offset = self.word(operands[1], Sign::Signed);
                let entry = self.apply(Opcode::Iadd, table, offset);
                let distance = self.cursor.ins().sload32(MemFlagsData::new(), entry, 0);
                return smallvec![self.apply(Opcode::Iadd, table, distance)];
            }
            Builtin::Memcpy => ("memcpy", None),
            Builtin::Memmove => ("memmove", None),
            Builtin::Memset => ("memset", None),
            Builtin::Memcmp | Builtin::Bcmp => ("memcmp", Some(types::I32)),
            Builtin::Strlen => ("strlen", Some(types::I64)),
        };
        let mut arguments: SmallVec<[_; 3]> =
            operands.iter().map(|&operand| self.word(operand, Sign::Unsigned)).collect();
        if builtin == Builtin::Memset {
            let byte = self.scalar(operands[1]);
            arguments[1] = self.resize(byte, types::I32, Sign::Unsigned);
        }
        let returned = self.call_library(name, &arguments, result.unwrap_or(types::I64));
        result.map(|_| returned).into_iter().collect()
    }
}

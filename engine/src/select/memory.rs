//! Addresses, loads and stores, frame objects, and short copies and fills.

use phizz_ir::{self as ir, BinaryOp, Builtin, CastOp, Node, Sign, Value};
use smallvec::{SmallVec, smallvec};

use super::calls::Location;
use super::{Selector, class_of, input, result};
use crate::machine::frame::{FrameObject, STACK_ALIGNMENT};
use crate::machine::op::{Address, Area, Constant, Index, Op};
use crate::machine::{Class, Operand, Register, Width};
use crate::targets::BackEnd;
use crate::{Fault, Rule};

/// Longer copies and fills call the C library.
const INLINE_BYTES: u64 = 96;
/// Keeps an offset's sum with any place in a frame or an image within 32 bits.
const MAXIMUM_OFFSET: u32 = 1 << 28;
/// The most instructions that one address folds.
const MAXIMUM_DEPTH: usize = 4;

/// An address and its inputs.
pub type Addressing = (Address, SmallVec<[Operand; 4]>);

/// The start of some bytes.
#[derive(Clone, Copy)]
pub enum Start {
    Pointer(Value),
    Outgoing(i32),
}

impl<T: BackEnd> Selector<'_, '_, T> {
    pub(super) fn select_load(&mut self, value: Value) {
        let (bytes, sign) = ((self.bits(value) / 8) as u8, self.facts.load_extension(value));
        if sign == Sign::Signed {
            self.count(Rule::SignExtendingLoad);
        }
        let addressing = self.address(self.source[value].operands[0], 0, bytes);
        let destination = self.destination(value);
        self.load(destination, bytes, sign, addressing);
    }

    pub(super) fn load(
        &mut self,
        destination: Register,
        bytes: u8,
        sign: Sign,
        (address, mut operands): Addressing,
    ) {
        operands.insert(0, result(destination));
        self.fixed(Op::Load { bytes, sign, address }, &operands);
    }

    pub(super) fn select_store(&mut self, node: &Node) {
        let (value, bytes) = (node.operands[0], (self.bits(node.operands[0]) / 8) as u8);
        let addressing = self.address(node.operands[1], 0, bytes);
        match self.signed(value) {
            Some(bits) => self.store_constant(bits, bytes, addressing),
            None => {
                let register = self.register(value);
                self.store(register, bytes, addressing);
            }
        }
    }

    pub(super) fn store(
        &mut self,
        value: Register,
        bytes: u8,
        (address, mut operands): Addressing,
    ) {
        operands.push(input(value));
        self.fixed(Op::Store { bytes, address, immediate: None }, &operands);
    }

    fn store_constant(&mut self, bits: i64, bytes: u8, addressing: Addressing) {
        let immediate = i32::try_from(bits).ok().filter(|&bits| T::is_legal_store_immediate(bits));
        if immediate.is_some() {
            self.count(Rule::StoreImmediate);
            self.fixed(Op::Store { bytes, address: addressing.0, immediate }, &addressing.1);
        } else {
            let register = self.integer(bits as u64 & u64::MAX >> (64 - 8 * bytes));
            self.store(register, bytes, addressing);
        }
    }

    /// The address of `bytes` at a small `offset` from `pointer`, with as much folded as is legal.
    pub fn address(&mut self, pointer: Value, offset: i32, bytes: u8) -> Addressing {
        let wraps = self.is_planted(Fault::IselDisplacementWraps);
        let is_legal = |address: &Address| {
            (address.offset.unsigned_abs() < MAXIMUM_OFFSET || wraps)
                && T::is_legal_address(address, bytes)
        };
        let mut address = Address { offset, ..Address::default() };
        let (mut base, mut index) = (pointer, None);
        for _ in 0..MAXIMUM_DEPTH {
            let Some(Node { op: ir::Op::ElementPointer(_), operands, .. }) = self.local(base)
            else {
                break;
            };
            if let Some(constant) = self.signed(operands[1]) {
                let Ok(constant) = i32::try_from(constant) else { break };
                let (offset, overflows) = constant.overflowing_add(address.offset);
                let folded = Address { offset, ..address };
                if overflows && !wraps || !is_legal(&folded) {
                    break;
                }
                address = folded;
                self.count(Rule::AddressOffset);
            } else {
                let with_index = |form| is_legal(&Address { index: Some(form), ..address });
                let Some((value, form)) =
                    index.is_none().then(|| self.index(operands[1], with_index)).flatten()
                else {
                    break;
                };
                (index, address.index) = (Some(value), Some(form));
            }
            base = operands[0];
        }

        let area = self.area_of(self.facts.root(base));
        let in_area = area.map(|(area, start)| Address {
            area: Some(area),
            offset: address.offset + start,
            ..address
        });
        let mut operands = SmallVec::new();
        match in_area.filter(is_legal) {
            Some(in_area) => address = in_area,
            None => operands.push(input(self.register(base))),
        }
        if let (Some(value), Some(Index { shift, extension })) = (index, address.index) {
            operands.push(input(self.register(value)));
            self.count(if shift > 0 { Rule::AddressScaledIndex } else { Rule::AddressIndex });
            if extension.is_some() {
                self.count(Rule::AddressExtendedIndex);
            }
        }
        (address, operands)
    }

    /// The richest legal form of a byte offset as an index.
    fn index(&self, offset: Value, is_legal: impl Fn(Index) -> bool) -> Option<(Value, Index)> {
        let computed = match self.local(offset) {
            Some(node)
                if node.op == ir::Op::Cast(CastOp::ZExt)
                    && self.bits(node.operands[0]) == 32
                    && self.is_planted(Fault::IselNarrowShiftInAddress) =>
            {
                node.operands[0]
            }
            _ => offset,
        };
        let shift = self.local(computed).filter(|node| node.op == ir::Op::Binary(BinaryOp::Shl));
        let shifted =
            shift.and_then(|node| Some((node.operands[0], self.amount(node.operands[1])?)));
        let forms = shifted.into_iter().chain([(offset, 0)]).flat_map(|(value, shift)| {
            let extended =
                self.fold_extension(value).filter(|&(narrow, _)| self.bits(narrow) == 32);
            let extended =
                extended.map(|(narrow, sign)| (narrow, Index { shift, extension: Some(sign) }));
            extended.into_iter().chain([(value, Index { shift, extension: None })])
        });
        forms.into_iter().find(|&(_, form)| is_legal(form))
    }

    /// The object of an `alloca`. Legalisation has brought its alignment down to the stack's.
    pub(super) fn object(&mut self, alloca: Value) -> FrameObject {
        let ir::Op::Alloca { ty, alignment } = self.source[alloca].op else {
            unreachable!("only an alloca is an object")
        };
        debug_assert!(alignment <= STACK_ALIGNMENT);
        let size = self.module.types.size(ty) as u32;
        *self
            .objects
            .entry(alloca)
            .or_insert_with(|| self.selected.needs.objects.push((size, alignment)))
    }

    pub(super) fn select_builtin(&mut self, value: Value, builtin: Builtin) {
        let operands = &self.source[value].operands;
        let length = operands
            .get(2)
            .and_then(|&length| self.unsigned(length))
            .filter(|&length| length <= INLINE_BYTES);
        match (builtin, length, operands.get(1).and_then(|&byte| self.unsigned(byte))) {
            (Builtin::Memcpy | Builtin::Memmove, Some(length), _) => {
                self.copy_inline(Start::Pointer(operands[0]), operands[1], length)
            }
            (Builtin::Memset, Some(length), Some(byte)) => {
                self.fill_inline(operands[0], byte as u8, length)
            }
            (Builtin::LoadRelative, ..) => self.select_load_relative(value),
            _ => self.select_library_call(value, builtin),
        }
    }

    fn select_load_relative(&mut self, value: Value) {
        let operands = &self.source[value].operands;
        let table = self.register(operands[0]);
        let inputs = smallvec![input(table), input(self.extended(operands[1], Sign::Signed, true))];
        let entry = self.temporary(Class::General);
        let address = Address { index: Some(Index::default()), ..Address::default() };
        self.load(entry, 4, Sign::Signed, (address, inputs));
        let destination = self.destination(value);
        self.compute(destination, T::ADD, &[table, entry]);
    }

    /// Copies a `byval` argument to the outgoing area.
    pub(super) fn copy_argument(&mut self, offset: i32, source: Value, length: u64) {
        self.count(Rule::ArgumentCopy);
        if length <= INLINE_BYTES {
            return self.copy_inline(Start::Outgoing(offset), source, length);
        }
        let destination = self.constant(Constant::Address(Area::Outgoing, offset));
        let arguments = [destination, self.register(source), self.integer(length)];
        self.call_library("memcpy", &arguments, None);
    }

    /// All loads come before all stores, so the two ranges may overlap.
    fn copy_inline(&mut self, destination: Start, source: Value, length: u64) {
        self.count(Rule::InlineCopy);
        let loaded: SmallVec<[_; 8]> = pieces(length, 16)
            .map(|(offset, bytes)| {
                let piece =
                    self.temporary(if bytes == 16 { Class::Vector } else { Class::General });
                self.selected.function.registers[piece].width =
                    if bytes == 16 { Width::Wide } else { Width::Word };
                let addressing = self.address(source, offset, bytes);
                self.load(piece, bytes, Sign::Unsigned, addressing);
                piece
            })
            .collect();
        for ((offset, bytes), piece) in pieces(length, 16).zip(loaded) {
            let addressing = match destination {
                Start::Pointer(pointer) => self.address(pointer, offset, bytes),
                Start::Outgoing(start) => in_area(Area::Outgoing, start + offset),
            };
            self.store(piece, bytes, addressing);
        }
    }

    fn fill_inline(&mut self, destination: Value, byte: u8, length: u64) {
        self.count(Rule::InlineFill);
        for (offset, bytes) in pieces(length, 8) {
            let addressing = self.address(destination, offset, bytes);
            let bits = i64::from_le_bytes([byte; 8]) >> (64 - 8 * bytes);
            self.store_constant(bits, bytes, addressing);
        }
    }

    /// The register of a parameter that arrives on the stack.
    pub(super) fn stack_argument(&mut self, value: Value) -> Option<Register> {
        let Location::Stack(offset) = self.arrival(value)? else { return None };
        let word = self.constant(Constant::Argument(offset));
        self.count(Rule::StackArgument);
        Some(self.in_class(word, class_of(self.source[value].ty)))
    }
}

pub fn in_area(area: Area, offset: i32) -> Addressing {
    (Address { area: Some(area), index: None, offset }, SmallVec::new())
}

/// Offsets and sizes, powers of two up to `largest`, that cover `length` bytes.
pub fn pieces(length: u64, largest: u64) -> impl Iterator<Item = (i32, u8)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let bytes = largest.min(1 << (length - offset).checked_ilog2()?);
        offset += bytes;
        Some(((offset - bytes) as i32, bytes as u8))
    })
}

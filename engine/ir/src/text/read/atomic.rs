//! Atomic instructions and fences.

use super::body::Body;
use super::lexer::Kind;
use super::{Result, unsupported};
use crate::annotation::{Meaning, Slot};
use crate::atomic::{Atomic, AtomicOp, MemoryOrder, Update};
use crate::{AggregateData, Node, Op, Type};

impl Body<'_, '_> {
    /// Reads the rest of an instruction, if it is atomic.
    pub(super) fn atomic_instruction(&mut self, opcode: &str) -> Result<Option<Node>> {
        let is_access = matches!(opcode, "load" | "store") && self.cursor.eat_word("atomic");
        if !is_access && !matches!(opcode, "atomicrmw" | "cmpxchg" | "fence") {
            return Ok(None);
        }
        let (is_weak, flags) = (opcode == "cmpxchg" && self.cursor.eat_word("weak"), self.flags());
        let (mut op, accessed, operands) = match opcode {
            "load" => {
                let ty = self.value_type()?;
                self.cursor.expect(b',')?;
                (AtomicOp::Load, ty, vec![self.typed_operand()?])
            }
            "store" => {
                let operands = self.typed_operands::<2>()?;
                (AtomicOp::Store, self.function[operands[0]].ty, operands.into())
            }
            "atomicrmw" => {
                let (update, operands) = (self.update()?, self.typed_operands::<2>()?);
                (AtomicOp::Update(update), self.function[operands[1]].ty, operands.into())
            }
            "cmpxchg" => {
                let operands = self.typed_operands::<3>()?;
                let op = AtomicOp::CompareExchange { on_failure: MemoryOrder::SeqCst, is_weak };
                (op, self.function[operands[1]].ty, operands.into())
            }
            _ => (AtomicOp::Fence, Type::I8, Vec::new()),
        };
        self.scope()?;
        let order = self.memory_order()?;
        let ty = match &mut op {
            AtomicOp::CompareExchange { .. } if matches!(accessed, Type::PtrIn(_)) => {
                return unsupported(self.at, "cmpxchg of a pointer in another address space");
            }
            AtomicOp::CompareExchange { on_failure, .. } => {
                *on_failure = self.memory_order()?;
                let fields = [accessed, Type::BOOL].into();
                let at = self.at;
                self.intern(AggregateData::Struct { fields, packed: false }, at)?
            }
            AtomicOp::Store | AtomicOp::Fence => Type::Void,
            _ => accessed,
        };
        let size = self.module.types.store_size(accessed).next_power_of_two();
        let alignment = self.trailer()?.unwrap_or(size as u32);
        let op = Op::Atomic(Atomic { op, order, alignment });
        Ok(Some(Node::new(op, ty, &operands).with_flags(flags)))
    }

    /// A word that phizz lacks may be a newer release's.
    fn update(&mut self) -> Result<Update> {
        let word = self.cursor.expect_kind(Kind::Word, "an operation, such as `add`")?;
        word.text.parse().or_else(|_| unsupported(word.start, format!("atomicrmw {}", word.text)))
    }

    fn scope(&mut self) -> Result<()> {
        let first = self.cursor.token;
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            self.cursor.expect_kind(Kind::String, "the name of a scope")?;
            self.cursor.expect(b')')?;
            let scope = self.annotation(first, Slot::Scope, Meaning::Hint);
            self.pending.push(scope);
        }
        Ok(())
    }

    fn memory_order(&mut self) -> Result<MemoryOrder> {
        let Ok(order) = self.cursor.word().parse() else {
            return self.cursor.expected("an ordering, such as `seq_cst`");
        };
        self.cursor.take();
        Ok(order)
    }
}

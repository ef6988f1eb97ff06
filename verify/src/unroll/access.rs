//! The instructions that touch memory, with the rules for an access.

use phizz_ir::semantics::BitVector;
use phizz_ir::{Builtin, Flags, Function, Node, Op, Sign, Type};

use super::execute::{Attempt, Execution};
use super::memory::{self, Byte, Contents};
use super::{Choice, TOO_LARGE};
use crate::Term;
use crate::scalar::{Leaves, Scalar};

/// A copy of a known length up to this is made byte by byte.
const MOST_LISTED_BYTES: u128 = 256;
const MOST_OPEN_COPIES: usize = 4;
const MOST_VALUE_BYTES: u64 = 4096;

impl Execution<'_, '_> {
    pub fn touch_memory(
        &mut self,
        function: &Function,
        node: &Node,
        operands: &[Leaves],
    ) -> Attempt<Leaves> {
        let types = &self.shared.objects.module.types;
        let scalar = |position: usize| operands[position][0];
        match node.op {
            _ if node.flags.contains(Flags::VOLATILE) => {
                return Err("unrolling lacks volatile accesses".into());
            }
            Op::Alloca { ty, alignment } => {
                return Ok(Leaves::from_elem(self.allocate(types.size(ty), alignment), 1));
            }
            Op::Load { alignment } => return self.load(node.ty, scalar(0), alignment),
            Op::Store { alignment } => {
                self.store(function[node.operands[0]].ty, &operands[0], scalar(1), alignment)?
            }
            Op::Builtin(Builtin::Memset) => {
                let length = self.length(scalar(2));
                self.access(scalar(0), length, 1, true);
                self.memory.write(
                    self.guard,
                    scalar(0),
                    Contents::Fill(Byte::plain(scalar(1)), length),
                );
            }
            Op::Builtin(builtin @ (Builtin::Memcpy | Builtin::Memmove)) => {
                let length = self.length(scalar(2));
                self.access(scalar(0), length, 1, true);
                self.access(scalar(1), length, 1, false);
                self.fail_if(
                    overlaps(scalar(0), scalar(1), length) & (builtin == Builtin::Memcpy).into(),
                );
                self.copy(scalar(0), scalar(1), length)?;
            }
            Op::Builtin(builtin @ (Builtin::LifetimeStart | Builtin::LifetimeEnd)) => {
                self.mark_lifetime(scalar(0), builtin == Builtin::LifetimeEnd)
            }
            Op::Builtin(builtin) => {
                return Err(format!("unrolling lacks {builtin:?}").to_lowercase());
            }
            _ => return Err("unrolling lacks the operations on references".into()),
        }
        Ok(Leaves::new())
    }

    /// A `byval` or `sret` argument, as the callee has it.
    pub fn pass_memory(
        &mut self,
        pointer: Scalar,
        size: u64,
        alignment: u64,
        copies: bool,
    ) -> Attempt<Scalar> {
        self.access(pointer, self.offset(size), alignment, false);
        if !copies {
            return Ok(pointer);
        }
        let copy = self.allocate(size, alignment as u32);
        self.copy(copy, pointer, self.offset(size)).map(|()| copy)
    }

    fn allocate(&mut self, size: u64, alignment: u32) -> Scalar {
        let pointer = self.choose(Choice::Alloca { size, alignment });
        self.locals.push((pointer.object, Term::FALSE));
        self.memory.write(Term::TRUE, pointer, Contents::Fill(Byte::undef(), self.offset(size)));
        pointer
    }

    pub fn mark_lifetime(&mut self, pointer: Scalar, ends: bool) {
        let guard = self.guard & !pointer.poison;
        for (number, dead) in &mut self.locals {
            *dead = (guard & pointer.object.equals(number)).choose(ends.into(), *dead);
        }
        let size = self.shared.objects.size(pointer.object);
        let byte = if ends { Byte::poison() } else { Byte::undef() };
        self.memory.write(guard, pointer, Contents::Fill(byte, size));
    }

    /// Ends the allocas from this one on, whose function has returned.
    pub fn release(&mut self, first: usize) {
        for (number, dead) in &mut self.locals[first..] {
            if std::mem::replace(dead, Term::TRUE) != Term::TRUE {
                let contents = Contents::Fill(Byte::poison(), self.shared.objects.size(*number));
                self.memory.write(Term::TRUE, self.shared.objects.start(*number), contents);
            }
        }
    }

    fn offset(&self, bytes: u64) -> Term {
        self.shared.objects.offset(bytes)
    }

    fn length(&mut self, length: Scalar) -> Term {
        let bits = self.decisive(length);
        let low = bits.resize(self.shared.objects.pointer_bits, Sign::Unsigned);
        self.fail_if(low.resize(bits.width(), Sign::Unsigned).differs(bits));
        low
    }

    fn access(&mut self, pointer: Scalar, size: Term, alignment: u64, write: bool) {
        // A dead alloca holds poison. The target may count on that only where the LangRef says so.
        self.check(pointer, size, alignment, write, write || self.is_target)
    }

    /// An access of no bytes needs nothing of its pointer.
    fn check(
        &mut self,
        pointer: Scalar,
        size: Term,
        alignment: u64,
        write: bool,
        needs_life: bool,
    ) {
        let objects = &self.shared.objects;
        let locals = self.locals.iter().filter(|_| needs_life);
        let dead = Term::any(locals.map(|(number, dead)| *dead & pointer.object.equals(number)));
        let is_allowed = objects.allows(&pointer, size, write) & !dead;
        let is_bad = pointer.poison
            | pointer.undef
            | !is_allowed
            | objects.is_misaligned(&pointer, alignment);
        self.fail_if(is_bad & !size.is(0));
    }

    fn read(&mut self, pointer: Scalar, start: u64, count: u64) -> Attempt<Vec<Byte>> {
        let byte = |at| {
            let place = [pointer.object, pointer.bits.add(&self.offset(at))];
            let byte =
                self.memory.read((&self.shared.initial, &self.shared.objects), self.guard, place);
            self.spend(self.memory.length()).map(|()| byte)
        };
        (start..start + count).map(byte).collect()
    }

    fn copy(&mut self, to: Scalar, from: Scalar, length: Term) -> Attempt {
        let contents = match length.as_constant() {
            Some(count @ ..=MOST_LISTED_BYTES) => {
                Contents::Bytes(self.read(from, 0, count as u64)?)
            }
            _ if self.memory.open_copies() == MOST_OPEN_COPIES => return Err(TOO_LARGE.into()),
            _ => Contents::Copy(from, length),
        };
        self.memory.write(self.guard, to, contents);
        Ok(())
    }

    fn value_size(&self, ty: Type) -> Attempt<u64> {
        let size = self.shared.objects.module.types.store_size(ty);
        if size > MOST_VALUE_BYTES { Err(TOO_LARGE.into()) } else { Ok(size) }
    }

    fn load(&mut self, ty: Type, pointer: Scalar, alignment: u32) -> Attempt<Leaves> {
        let needs_life =
            self.is_target && !self.shared.objects.module.release.dead_load_is_poison();
        self.check(pointer, self.offset(self.value_size(ty)?), alignment.into(), false, needs_life);
        let types = &self.shared.objects.module.types;
        let leaf = |(ty, start): (Type, u64)| {
            let bytes = self.read(pointer, start, types.store_size(ty))?;
            Ok(memory::from_bytes(&self.shared.objects, ty, &bytes, self.is_target))
        };
        types.leaves(ty).into_iter().map(leaf).collect()
    }

    /// The padding between an aggregate's leaves becomes undefined.
    fn store(&mut self, ty: Type, value: &Leaves, pointer: Scalar, alignment: u32) -> Attempt {
        let size = self.value_size(ty)?;
        self.access(pointer, self.offset(size), alignment.into(), true);
        let mut bytes = vec![Byte::undef(); size as usize];
        for (leaf, (_, start)) in value.iter().zip(self.shared.objects.module.types.leaves(ty)) {
            let parts = memory::to_bytes(&self.shared.objects, leaf);
            bytes[start as usize..].iter_mut().zip(parts).for_each(|(byte, part)| *byte = part);
        }
        self.memory.write(self.guard, pointer, Contents::Bytes(bytes));
        Ok(())
    }
}

/// Whether two ranges share some bytes, but not all.
fn overlaps(first: Scalar, second: Scalar, length: Term) -> Term {
    let is_near = |from: Term, to: Term| to.sub(&from).less(&length, Sign::Unsigned);
    first.object.equals(&second.object)
        & first.bits.differs(second.bits)
        & (is_near(first.bits, second.bits) | is_near(second.bits, first.bits))
}

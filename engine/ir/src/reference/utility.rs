//! The [`Utility`] intrinsics, and `alloca`s whose size is a variable.

use super::cost::ALLOCATED_BYTES_IN_A_STEP;
use super::datum::{Datum, DatumOf, Link, State};
use super::decode::Step;
use super::memory::Memory;
use super::{Cause, Limit, Machine, Open, Undefined};
use crate::{BinaryOp, Builtin, Function, Node, Op, Type, Utility, Wide, mask, wide};

/// Machine code rounds each dynamic `alloca` up to at most this.
const STACK_ALIGNMENT: u64 = 16;

impl Machine<'_> {
    /// Replaces the operands in `passed` with any result, for an instruction that has no action of
    /// its own. The live frames end at slot `end`. Gives the further steps that it counts for.
    #[inline(never)]
    pub(super) fn run_other(
        &mut self,
        function: &Function,
        step: &Step,
        end: usize,
    ) -> Result<u64, Cause> {
        let node = &function[step.instruction];
        let steps = match node.op {
            Op::Atomic(atomic) => self.run_atomic(atomic, function, node).map(|()| 0)?,
            Op::Utility(op) => self.run_utility(op, function, node)?,
            Op::DynamicAlloca { ty, alignment } => {
                self.allocate_many(ty, alignment, step.operands[0] != 0)?
            }
            op => unreachable!("{op:?} has an action"),
        };
        self.vectors.compact([&mut self.slots[..end], &mut self.passed])?;
        Ok(steps)
    }

    /// Replaces the count in `passed` with the new object. Gives the further steps.
    fn allocate_many(
        &mut self,
        ty: Type,
        alignment: u32,
        starts_alive: bool,
    ) -> Result<u64, Cause> {
        let count = self.passed[0].decisive(Undefined::Length, Open::Length)?;
        let each = self.memory.module.types.size_at(ty, self.vectors.vscale);
        let size = u64::try_from(count).ok().and_then(|count| count.checked_mul(each));
        let (size, alignment) = (size.ok_or(Limit::Memory)?, u64::from(alignment));
        // The padding counts, so that a loop cannot exhaust the machine's stack unseen.
        self.memory.allocate(alignment.max(STACK_ALIGNMENT), 1, false)?;
        self.passed[0] = self.memory.allocate(size, alignment, starts_alive)?;
        Ok((size + alignment) / ALLOCATED_BYTES_IN_A_STEP)
    }

    fn run_utility(&mut self, op: Utility, function: &Function, node: &Node) -> Result<u64, Cause> {
        use Utility::*;
        let Machine { memory, passed, vectors, frames, freedom, .. } = self;
        let operands = Vec::from_iter(passed.drain(..));
        let width = memory.module.types.bits(node.ty.lane());
        let result = match op {
            StackSave => memory.save_stack(width)?,
            StackRestore => {
                let frame = frames.last().expect("a function is running");
                return memory.restore_stack(&operands[0], frame.stack).map(|()| 0);
            }
            PointerMask => {
                let lane = |memory: &mut Memory, [pointer, kept]: [Datum; 2]| {
                    memory.apply_binary(
                        BinaryOp::And,
                        [pointer, memory.as_bits(kept, width)],
                        width,
                    )
                };
                vectors.pairwise(memory, node.ty, [operands[0], operands[1]], lane)?
            }
            AddressOf => {
                let lane = |memory: &mut Memory, [it, _]: [Datum; 2]| memory.without_provenance(it);
                vectors.pairwise(memory, node.ty, [operands[0]; 2], lane)?
            }
            CarrylessProduct => {
                let lane = |memory: &mut Memory, factors| Ok(memory.carryless(factors, width));
                vectors.pairwise(memory, node.ty, [operands[0], operands[1]], lane)?
            }
            ObjectSize => memory.object_size(&operands[0], operands[1].bits == 1, width),
            IsConstant if is_manifest(function[node.operands[0]].op) => Datum::defined(1),
            IsConstant | AllowCheck | WidenableCondition => freedom.answer(),
            InvariantStart => {
                memory.make_invariant(&operands[1])?;
                Datum::unknown(width, State::Undef)
            }
            InvariantEnd | SideEffect => return Ok(0),
            ListStart | ListCopy | ListEnd | NextArgument => {
                return self.run_on_list(op, function, node.ty, &operands).map(|()| 0);
            }
            FillPattern => {
                let ty = function[node.operands[1]].ty;
                let (types, start) = (&memory.module.types, &operands[0]);
                let count = operands[2].decisive(Undefined::Length, Open::Length)?;
                let (stride, size) = (types.size(ty), types.store_size(ty));
                // Each store fails at last, beyond its object.
                for index in 0..count.try_into().unwrap_or(u64::MAX) {
                    let place =
                        memory.access(&memory.advanced(start, index * stride), size, 1, true)?;
                    vectors.store_leaf(memory, place, ty, operands[1]);
                }
                return Ok(count as u64 * stride);
            }
            CopyElements | MoveElements | FillElements => {
                let [target, source, length, element] = [0, 1, 2, 3].map(|it| &operands[it]);
                if length.decisive(Undefined::Length, Open::Length)? % element.bits != 0 {
                    return Err(Undefined::PartialElement.into());
                }
                let builtin = match op {
                    CopyElements => Builtin::Memcpy,
                    MoveElements => Builtin::Memmove,
                    _ => Builtin::Memset,
                };
                return Ok(memory.builtin(builtin, [target, source, length], 8)?.1);
            }
        };
        passed.push(result);
        Ok(0)
    }
}

/// Whether every compilation knows a value for a constant.
fn is_manifest(op: Op) -> bool {
    matches!(op, Op::Constant(_) | Op::Splat(_) | Op::Limbs | Op::Zero)
}

impl Memory<'_> {
    /// A bound on the bytes from a pointer to the end of its object. Any bound is right.
    fn object_size(&self, pointer: &Datum, is_minimum: bool, width: u32) -> Datum {
        let unknown = Datum::unknown(width, pointer.state);
        let Some((object, offset)) = pointer.as_address() else { return unknown };
        let left = self.objects[object as usize].size.saturating_sub(offset);
        match u32::try_from(left) {
            Ok(left) if u128::from(left) > mask(width) => unknown,
            Ok(left) if is_minimum => {
                Datum::partial(0, (u128::from(left) + 1).next_power_of_two() - 1, State::Open)
            }
            Ok(left) => Datum { link: Link::AtLeast(left), ..unknown },
            Err(_) => unknown,
        }
    }

    fn carryless(&mut self, factors: [Datum; 2], width: u32) -> Datum {
        let [left, right] = factors.map(|factor| self.widened(factor, width));
        if !left.is_defined() || !right.is_defined() {
            return Datum::unknown(width, left.state.max(right.state));
        }
        let shifts = (0..width as usize).filter(|&bit| right.bits.bit(bit));
        let product = shifts.fold(Wide::ZERO, |sum, shift| sum ^ (left.bits << shift));
        self.wides.keep(DatumOf::defined(product & wide::all_ones(width)), width)
    }
}

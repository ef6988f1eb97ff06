//! Carries out a [`LaneTransfer`], lane by lane. Only active lanes access memory.

use super::datum::Datum;
use super::vector::shares_bytes;
use super::{Cause, Machine, Open, Unmodelled};
use crate::opaque::transfers::{Arrangement, LaneTransfer, Role};
use crate::{Function, Node, Type, sign_extend};

/// The operands of one transfer, each with its role, its type and its lanes. A scalar has one.
struct Parts(Vec<(Role, Type, Vec<Datum>)>);

impl Parts {
    fn all(&self, role: Role) -> impl Iterator<Item = (Type, &[Datum])> {
        self.0.iter().filter(move |part| part.0 == role).map(|(_, ty, lanes)| (*ty, &lanes[..]))
    }

    fn number(&self, role: Role) -> Result<Option<u64>, Cause> {
        self.all(role)
            .next()
            .map(|(_, lanes)| known(lanes[0], u128::MAX).map(|it| it as u64))
            .transpose()
    }

    /// A lane that has no offset is not.
    fn is_active(&self, lane: usize) -> Result<bool, Cause> {
        let is_masked = match self.all(Role::Mask).next() {
            _ if self.all(Role::Offsets).any(|(_, offsets)| lane >= offsets.len()) => true,
            Some((ty, lanes)) if ty.is_vector() => {
                known(*lanes.get(lane).ok_or(Unmodelled::Opaque)?, 1 << (ty.lane().bits() - 1))?
                    == 0
            }
            Some((_, bits)) => known(bits[0], 1u128.unbounded_shl(lane as u32))? == 0,
            None => false,
        };
        Ok(!is_masked && self.number(Role::OnlyLane)?.is_none_or(|only| only == lane as u64))
    }

    /// That of an active lane, in the unit that its intrinsic counts.
    fn offset(&self, lane: usize, is_signed: bool) -> Result<u64, Cause> {
        let (ty, offsets) = self.all(Role::Offsets).next().ok_or(Unmodelled::Opaque)?;
        let bits = known(offsets[lane], u128::MAX)?;
        let offset =
            if is_signed { sign_extend(bits, ty.lane().bits()) as u64 } else { bits as u64 };
        Ok(offset.wrapping_mul(self.number(Role::Scale)?.unwrap_or(1)))
    }
}

/// Some bits of a value that decide what is accessed.
fn known(value: Datum, wanted: u128) -> Result<u128, Cause> {
    let is_known =
        !value.is_spoilt() && value.as_address().is_none() && value.unknown & wanted == 0;
    if is_known { Ok(value.bits & wanted) } else { Err(Open::Address.into()) }
}

/// Whether an operand of this type can have a role, where the data are `vector`s.
fn suits(role: Role, ty: Type, vector: Type) -> bool {
    match role {
        Role::Base => ty == Type::Ptr,
        Role::Data => ty == vector,
        _ => ty.lane().is_number() && !ty.lane().is_wide(),
    }
}

impl Machine<'_> {
    /// Replaces the operands in `passed` with any result. The live frames end at slot `end`.
    pub(super) fn transfer_lanes(
        &mut self,
        transfer: LaneTransfer,
        function: &Function,
        node: &Node,
        end: usize,
    ) -> Result<(), Cause> {
        let (types, passed) = (&self.memory.module.types, std::mem::take(&mut self.passed));
        let is_store = node.ty == Type::Void;
        if transfer.arrangement == Arrangement::Idle && is_store {
            return Ok(());
        }
        let roles = transfer.cast(node.operands.len()).ok_or(Unmodelled::Opaque)?;
        let operands =
            || roles.iter().copied().zip(node.operands.iter().map(|&it| function[it].ty));
        let members = match is_store {
            true => Vec::from_iter(operands().filter(|it| it.0 == Role::Data).map(|it| it.1)),
            false => Vec::from_iter(types.leaves(node.ty).into_iter().map(|it| it.0)),
        };
        let (ty, count) = (*members.first().ok_or(Unmodelled::Opaque)?, members.len());
        let is_regular = members.iter().all(|&member| member == ty)
            && operands().all(|(role, own)| suits(role, own, ty))
            && !shares_bytes(ty.lane());
        let shape = ty.as_vector().filter(|_| is_regular).ok_or(Unmodelled::Opaque)?;
        let (length, size) = (shape.length(self.vectors.vscale), types.store_size(ty.lane()));
        let parts = Parts(Vec::from_iter(operands().zip(passed).map(|((role, ty), it)| {
            (role, ty, ty.as_vector().map_or(vec![it], |shape| self.vectors.lanes(it, shape)))
        })));
        let base = parts.all(Role::Base).next().ok_or(Unmodelled::Opaque)?.1[0];
        let alignment = match transfer.arrangement {
            Arrangement::Aligned => size * length as u64,
            _ => parts.number(Role::Alignment)?.filter(|it| it.is_power_of_two()).unwrap_or(1),
        };
        if alignment > 1 {
            self.memory.require_alignment(&base, alignment)?;
        }

        let mut data = Vec::from_iter(parts.all(Role::Data).map(|it| it.1.to_vec()));
        data.resize(count, vec![Datum::defined(0); length]);
        let (mut active, per_quadword) = (0, (16 / size).max(1) as usize);
        for lane in 0..length {
            let is_repeated = transfer.arrangement == Arrangement::Quadword;
            let source = if is_repeated { lane % per_quadword } else { lane };
            if parts.all(Role::Offsets).any(|(_, offsets)| lane >= offsets.len()) {
                data.iter_mut().for_each(|vector| vector[lane] = Datum::defined(0));
            }
            if !parts.is_active(source)? {
                continue;
            }
            for (member, vector) in data.iter_mut().enumerate() {
                let offset = match transfer.arrangement {
                    Arrangement::Interleaved => size * (lane * count + member) as u64,
                    Arrangement::Replicated => size * member as u64,
                    Arrangement::Packed => size * active,
                    Arrangement::Scattered { is_signed, counts_elements } => {
                        let unit = if counts_elements { size } else { 1 };
                        parts.offset(lane, is_signed)?.wrapping_mul(unit)
                    }
                    _ => size * (member * length + source) as u64,
                };
                let address = self.memory.advanced(&base, offset);
                let place = self.memory.access(&address, size, 1, is_store)?;
                match is_store {
                    true => self.memory.store_scalar(place, ty.lane(), &vector[lane]),
                    false => vector[lane] = self.memory.load_scalar(place, ty.lane()),
                }
            }
            active += 1;
        }
        self.vectors.make_room(&mut self.slots[..end])?;
        let loaded = data.iter().filter(|_| !is_store);
        self.passed.extend(loaded.map(|lanes| self.vectors.repeating(lanes, shape)));
        Ok(())
    }
}

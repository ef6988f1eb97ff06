//! The intrinsics that only move lanes.

use phizz_ir::vector::{Movement, VectorOp};
use phizz_ir::{Direction, Op, Type, Value};

use super::{least_count, with_count};
use crate::generate::body::Generator;
use crate::generate::vectors::predicate_of;

impl Generator<'_> {
    fn moved(&mut self, op: Movement, ty: Type, operands: &[Value]) -> Value {
        self.emit(Op::Vector(VectorOp::Move(op)), ty, operands)
    }

    /// `start` counts as the intrinsics do: for a scalable part, in units of `vscale`.
    fn with_part(&mut self, whole: Value, part: Value, start: u32) -> Value {
        let start = self.integer(Type::I64, start.into());
        self.moved(Movement::Insert, self.type_of(whole), &[whole, part, start])
    }

    fn part(&mut self, whole: Value, ty: Type, start: u32) -> Value {
        let start = self.integer(Type::I64, start.into());
        self.moved(Movement::Extract, ty, &[whole, start])
    }

    /// The type of a part of `whole`, and a start at which it lies inside at run time.
    fn draw_part(&mut self, whole: Type) -> (Type, u32) {
        let least = least_count(whole);
        let count = (least >> self.choices.below(3)).max(1);
        let (alike, fixed) = (with_count(whole, count), whole.lane().times(count as usize));
        let (ty, room) = match self.takes_type(alike) && self.choices.percent(70) {
            true => (alike, least),
            false => (fixed, self.choices.pick(&[least, self.lane_count(whole)])),
        };
        (ty, count * self.choices.below(room / count))
    }

    pub(super) fn movement(&mut self) {
        use Movement::*;
        let mut first = self.vector_subject();
        let [left, right] = [Direction::Left, Direction::Right].map(Slide);
        let op =
            self.choices.pick(&[Insert, Insert, Extract, Reverse, Splice, left, right, Compress]);
        if matches!(op, Reverse | Splice | Slide(_)) && self.choices.percent(15) {
            first = self.vector_of(predicate_of(self.type_of(first)));
        }
        let (ty, count) = (self.type_of(first), least_count(self.type_of(first)));
        let needed = if op == Extract && ty.is_scalable() { Insert } else { op };
        if !self.settings.compiles(VectorOp::Move(needed), ty) {
            return;
        }
        let value = match op {
            Insert | Extract => self.exchange_part(op, first),
            Reverse => self.moved(op, ty, &[first]),
            Compress => {
                let operands = [first, self.mask_for(ty), self.background(ty)];
                self.moved(op, ty, &operands)
            }
            _ => {
                let amount = i128::from(self.choices.below(count));
                let offset = match op {
                    Splice => self.choices.pick(&[amount, -1 - amount]),
                    Slide(Direction::Right) => amount + 1,
                    _ => amount,
                };
                let operands =
                    [first, self.partner(first), self.integer(Type::I32, offset as u128)];
                self.moved(op, ty, &operands)
            }
        };
        self.offer(value);
    }

    /// A program with scalable vectors pools no fixed one, so such a part goes straight back into one.
    fn exchange_part(&mut self, op: Movement, whole: Value) -> Value {
        let whole_type = self.type_of(whole);
        let (ty, start) = self.draw_part(whole_type);
        let may_pool = ty.is_scalable() == whole_type.is_scalable();
        if op == Movement::Insert && may_pool {
            let part = self.vector_of(ty);
            return self.with_part(whole, part, start);
        }
        let part = self.part(whole, ty, start);
        if may_pool {
            return part;
        }
        let (other, count) = (self.partner(whole), least_count(ty));
        let start = count * self.choices.below(least_count(whole_type) / count);
        self.with_part(other, part, start)
    }

    /// Interleaves vectors and cuts the whole in pieces, or joins them and deinterleaves that.
    pub(super) fn interleaving(&mut self) {
        let (first, any) = (self.vector_subject(), self.choices.between(2, 8) as u8);
        let (ty, factor) = (self.type_of(first), self.choices.pick(&[2, 2, any]));
        let op = self.choices.pick(&[Movement::Interleave(factor), Movement::Deinterleave(factor)]);
        let count = least_count(ty);
        let whole_type = with_count(ty, count * u32::from(factor));
        let is_moderate =
            least_count(whole_type) <= 64 && least_count(whole_type) * ty.lane().bits() <= 512;
        let helper =
            if let Movement::Interleave(_) = op { Movement::Extract } else { Movement::Insert };
        if !is_moderate
            || ![op, helper].iter().all(|&op| self.settings.compiles(VectorOp::Move(op), ty))
        {
            return;
        }
        let mut parts = vec![first];
        parts.resize_with(factor.into(), || self.partner(first));
        let result = if let Movement::Interleave(_) = op {
            self.moved(op, whole_type, &parts)
        } else {
            let blank = self.poison(whole_type);
            let join =
                |whole, (index, &part): (u32, &Value)| self.with_part(whole, part, index * count);
            let whole = (0..).zip(&parts).fold(blank, join);
            let members = self.module.types.structure(&vec![ty; factor.into()]);
            self.moved(op, members, &[whole])
        };
        for _ in 0..2 {
            let index = self.choices.below(factor.into());
            let piece = match op {
                Movement::Interleave(_) => self.part(result, ty, index * count),
                _ => self.emit(Op::ExtractValue(index), ty, &[result]),
            };
            self.offer(piece);
        }
    }
}

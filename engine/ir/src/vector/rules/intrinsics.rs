//! The types and constants that the target-independent intrinsics take.

use super::{Call, governs};
use crate::annotation::Promise;
use crate::float::FloatOp;
use crate::validate::check_instruction;
use crate::vector::{ExplicitOp, Movement, Query, Transfer, Vector};
use crate::{AggregateData, Direction, Type, sign_extend};

/// How many times as many lanes `whole` has as `part`, if they are otherwise alike.
fn factor(whole: Type, part: Type) -> Option<u16> {
    let (whole, part) = (whole.as_vector()?, part.as_vector()?);
    let are_alike = whole.lane() == part.lane() && whole.scalable == part.scalable;
    (are_alike && whole.count.is_multiple_of(part.count)).then(|| whole.count / part.count)
}

fn addresses_of(addresses: Type, vector: Type) -> bool {
    vector.is_vector() && addresses == vector.with_lane(Type::Ptr)
}

fn has_integers(ty: Type) -> bool {
    ty.is_vector() && ty.lane().is_int()
}

impl Call<'_> {
    pub(super) fn is_movement(&self, op: Movement) -> bool {
        let ty = self.node.ty;
        match (op, &self.operands[..]) {
            (Movement::Insert, &[whole, part, Type::I64]) => {
                whole == ty && self.is_part(whole, part, 2)
            }
            (Movement::Extract, &[whole, Type::I64]) => self.is_part(whole, ty, 1),
            (Movement::Reverse, &[vector]) => ty.is_vector() && vector == ty,
            (Movement::Splice | Movement::Slide(_), &[first, second, Type::I32]) => {
                [first, second] == [ty; 2] && self.has_offset(op)
            }
            (Movement::Interleave(count), parts @ &[part, ..]) => {
                parts == vec![part; count.into()] && factor(ty, part) == Some(count.into())
            }
            (Movement::Deinterleave(count), &[whole]) => matches!(
                self.module.types.aggregate(ty),
                Some(AggregateData::Struct { fields, packed: false })
                    if fields.len() == count.into()
                        && fields.iter().all(|&part| factor(whole, part) == Some(count.into()))
            ),
            (Movement::Compress, &[vector, mask, rest]) => {
                governs(mask, ty) && [vector, rest] == [ty; 2]
            }
            _ => false,
        }
    }

    /// Only at run time is it known whether a fixed part lies inside a scalable whole.
    fn is_part(&self, whole: Type, part: Type, start: usize) -> bool {
        let (Some(whole), Some(part)) = (whole.as_vector(), part.as_vector()) else { return false };
        let fits = |start: u128| match (whole.scalable, part.scalable) {
            (true, false) => start <= u32::MAX.into(),
            (false, true) => false,
            _ => start + u128::from(part.count) <= whole.count.into(),
        };
        whole.lane() == part.lane()
            && self
                .has_constant(start, |start| start.is_multiple_of(part.count.into()) && fits(start))
    }

    /// Whether a splice's offset is within the fewest lanes that its vectors may have.
    fn has_offset(&self, op: Movement) -> bool {
        let least_scale = self.function.annotations.promises().find_map(|it| match *it.1 {
            Promise::VectorScale { least, .. } => Some(least),
            _ => None,
        });
        let length = |shape: Vector| shape.length(least_scale.unwrap_or(1)) as i128;
        let Some(length) = self.node.ty.as_vector().map(length) else { return false };
        let offsets = match op {
            Movement::Slide(Direction::Left) => 0..length,
            Movement::Slide(Direction::Right) => 0..length + 1,
            _ => -length..length,
        };
        self.has_constant(2, |offset| offsets.contains(&sign_extend(offset, 32)))
    }

    pub(super) fn is_transfer(&self, op: Transfer) -> bool {
        let ty = self.node.ty;
        // Zero stands for the lane's own alignment.
        let is_aligned = |at| self.has_constant(at, |bytes| bytes.count_ones() < 2);
        // Back ends differ on how far apart the elements are, if an array of them has gaps.
        let has_no_gaps = |ty: Type| {
            let types = &self.module.types;
            types.size(ty.lane()) * 8 == types.bits(ty.lane()).into()
        };
        (ty == Type::Void) == op.writes_memory()
            && match (op, &self.operands[..]) {
                (Transfer::Gather, &[addresses, Type::I32, mask, inactive]) => {
                    addresses_of(addresses, ty)
                        && is_aligned(1)
                        && governs(mask, ty)
                        && inactive == ty
                }
                (Transfer::Scatter, &[vector, addresses, Type::I32, mask]) => {
                    addresses_of(addresses, vector) && is_aligned(2) && governs(mask, vector)
                }
                (Transfer::ExpandingLoad, &[Type::Ptr, mask, inactive]) => {
                    governs(mask, ty) && has_no_gaps(ty) && inactive == ty
                }
                (Transfer::CompressingStore, &[vector, Type::Ptr, mask]) => {
                    governs(mask, vector) && has_no_gaps(vector)
                }
                (Transfer::Histogram(_), &[addresses, Type::Int(_), mask]) => {
                    addresses_of(addresses, mask) && governs(mask, addresses)
                }
                _ => false,
            }
    }

    pub(super) fn is_query(&self, op: Query) -> bool {
        let ty = self.node.ty;
        match (op, &self.operands[..]) {
            (Query::TrailingZeros, &[vector, Type::BOOL]) => self.counts_zeros(vector),
            (Query::LastActive, &[vector, mask, otherwise]) => {
                governs(mask, vector) && [otherwise, ty] == [vector.lane(); 2]
            }
            (Query::Match, &[vector, wanted, mask]) => {
                has_integers(vector)
                    && wanted.is_fixed_vector()
                    && wanted.lane() == vector.lane()
                    && governs(mask, vector)
                    && ty == mask
            }
            (Query::NextLength, &[Type::Int(..=128), Type::I32, Type::BOOL]) => {
                ty == Type::I32
                    && self.has_constant(1, |lanes| sign_extend(lanes, 32) > 0)
                    && self.has_constant(2, |_| true)
            }
            (Query::WriteAfterRead | Query::ReadAfterWrite, &[Type::Ptr, Type::Ptr, Type::I64]) => {
                governs(ty, ty) && self.has_constant(2, |size| size > 0)
            }
            _ => false,
        }
    }

    fn counts_zeros(&self, vector: Type) -> bool {
        has_integers(vector)
            && matches!(self.node.ty, Type::Int(..=128))
            && self.has_constant(1, |_| true)
    }

    /// A sum or a product has a start, and an extreme has none.
    pub(super) fn reduces_floats(&self, op: FloatOp) -> bool {
        let ty = self.node.ty;
        self.operands.split_last().is_some_and(|(vector, start)| {
            ty.is_float()
                && vector.is_vector()
                && vector.lane() == ty
                && start == if op.is_extreme() { &[] } else { std::slice::from_ref(&ty) }
        })
    }

    pub(super) fn is_partial_sum(&self, is_lane: fn(Type) -> bool) -> bool {
        let ty = self.node.ty;
        matches!(self.operands[..], [sums, terms] if sums == ty && factor(terms, ty).is_some())
            && is_lane(ty.lane())
    }

    pub(super) fn is_explicit(&self, op: ExplicitOp) -> bool {
        use ExplicitOp::*;
        use Type::{Int, Ptr};
        let ty = self.node.ty;
        let (own, mask) = match (op, &self.operands[..]) {
            (Select | Merge, &[mask, ref own @ .., Type::I32]) => (own, mask),
            (Splice, &[ref own @ .., mask, Type::I32, Type::I32]) => (own, mask),
            (Splice, _) => return false,
            (_, &[ref own @ .., mask, Type::I32]) => (own, mask),
            _ => return false,
        };
        let data = match op {
            Reduce(_) | ReduceFloats(_) => own.last().copied().unwrap_or(ty),
            TrailingZeros | Store | StridedStore | Scatter => own.first().copied().unwrap_or(ty),
            _ => ty,
        };
        governs(mask, data)
            && (ty == Type::Void) == op.writes_memory()
            && match (op, own) {
                (Reduce(_), &[start, _]) => ty.is_int() && [start, data.lane()] == [ty; 2],
                (ReduceFloats(_), &[start, _]) => ty.is_float() && [start, data.lane()] == [ty; 2],
                (TrailingZeros, [_, Type::BOOL]) => self.counts_zeros(data),
                (Select | Merge, _) => own == [ty; 2],
                (Splat, _) => own == [ty.lane()],
                (Reverse, _) => own == [ty],
                (Splice, _) => own == [ty, ty, Type::I32] && self.has_offset(Movement::Splice),
                (Load, [Ptr]) | (Store, [_, Ptr]) => self.has_whole_bytes(data),
                (StridedLoad, [Ptr, Int(..=128)]) | (StridedStore, [_, Ptr, Int(..=128)]) => true,
                (Gather, &[addresses]) | (Scatter, &[_, addresses]) => {
                    addresses_of(addresses, data)
                }
                _ => op.plain_node(self.function, self.node).is_some_and(|plain| {
                    check_instruction(self.module, self.function, &plain).is_ok()
                }),
            }
    }
}

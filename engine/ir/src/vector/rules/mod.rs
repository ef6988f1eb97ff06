//! The types and constants that each vector operation takes.

mod intrinsics;

use smallvec::SmallVec;

use super::{Comparison, Inactive, LaneForm, LaneOp, Reduction, Vector, VectorOp};
use crate::{Function, Module, Node, Op, Type};

fn is_data(ty: Type, of_floats: bool) -> bool {
    ty.is_packed() && ty.lane().is_float() == of_floats
}

fn governs(mask: Type, ty: Type) -> bool {
    ty.is_vector() && mask == ty.with_lane(Type::BOOL)
}

/// Whether an operation that may convert its operand gives `ty` from `source`.
fn gives(op: LaneOp, ty: Type, source: Type) -> bool {
    let (from, to) = (source.lane(), ty.lane());
    ty.is_vector()
        && source.is_vector()
        && source == ty.with_lane(from)
        && from.bits() == to.bits()
        && to.is_float() == op.gives_floats()
        && (from != to) == op.converts()
        && op.has_width(to.bits())
}

/// An instruction that is being checked.
struct Call<'a> {
    module: &'a Module,
    function: &'a Function,
    node: &'a Node,
    operands: SmallVec<[Type; 4]>,
}

impl VectorOp {
    /// Whether `node`, which has this operation, is well formed.
    pub(crate) fn accepts(self, module: &Module, function: &Function, node: &Node) -> bool {
        // An address may be in any space, but a lane's is part of the vector's type.
        let is_address = |ty: Type| ty.is_pointer() && self != VectorOp::InsertElement;
        let operands = node.operands.iter().map(|&it| function[it].ty);
        let operands = operands.map(|ty| if is_address(ty) { Type::Ptr } else { ty });
        let call = Call { module, function, node, operands: operands.collect() };
        let mut shapes = call.operands.iter().chain([&node.ty]).filter_map(|ty| ty.as_vector());
        let is_known = match self {
            _ if self.is_sve_intrinsic() => shapes.all(Vector::fits_sve),
            VectorOp::ReduceFloats(_)
            | VectorOp::Move(_)
            | VectorOp::Transfer(_)
            | VectorOp::Explicit(_) => crate::text::spelling::is_spelt(self),
            _ => true,
        };
        is_known && call.has_types(self) && call.has_constants(self)
    }
}

impl Call<'_> {
    fn has_constant(&self, operand: usize, is_valid: impl Fn(u128) -> bool) -> bool {
        self.function.constant_bits(self.node.operands[operand]).is_some_and(is_valid)
    }

    /// Whether it is a vector whose lanes share no byte.
    fn has_whole_bytes(&self, ty: Type) -> bool {
        ty.is_vector() && self.module.types.bits(ty.lane()).is_multiple_of(8)
    }

    fn has_constants(&self, op: VectorOp) -> bool {
        let width = || u128::from(self.node.ty.lane().bits());
        match op {
            VectorOp::Shuffle => is_mask(self.function, self.node),
            VectorOp::MaskedLoad => self.has_constant(1, u128::is_power_of_two),
            VectorOp::MaskedStore => self.has_constant(2, u128::is_power_of_two),
            VectorOp::Pattern | VectorOp::Count(_) => self.has_constant(0, |pattern| pattern < 32),
            VectorOp::Window => self.has_constant(2, |lanes| lanes * width() < 2048),
            VectorOp::Lanes(LaneOp::Asrd, _) => {
                self.has_constant(2, |amount| (1..=width()).contains(&amount))
            }
            _ => true,
        }
    }

    fn has_types(&self, op: VectorOp) -> bool {
        use Type::{Int, Ptr, Void};
        use VectorOp::*;
        let (ty, operands) = (self.node.ty, &self.operands[..]);
        let all_are = |types: &[Type], ty| types.iter().all(|&other| other == ty);
        let is_stored = |ty| self.has_whole_bytes(ty);
        let bytes = Type::BOOL.packed();
        match (op, operands) {
            (ExtractElement, &[vector, Int(_)]) => vector.is_vector() && ty == vector.lane(),
            (InsertElement, &[vector, lane, Int(_)]) => {
                ty.is_vector() && vector == ty && lane == ty.lane()
            }
            (Broadcast, &[vector]) => {
                ty.is_scalable() && vector.is_scalable() && vector.lane() == ty.lane()
            }
            (Shuffle, &[first, second, mask]) => {
                first.is_fixed_vector()
                    && first == second
                    && ty.is_fixed_vector()
                    && ty.lane() == first.lane()
                    && mask == ty.with_lane(Type::I32)
            }
            (Reduce(op), _) if op.operation().is_none() => false,
            (Reduce(_) | Product, &[vector]) => {
                vector.is_vector() && ty.is_int() && ty == vector.lane()
            }
            (ReduceFloats(op), _) => self.reduces_floats(op),
            (PartialSum, _) => self.is_partial_sum(Type::is_int),
            (PartialFloatSum, _) => self.is_partial_sum(Type::is_float),
            (Move(op), _) => self.is_movement(op),
            (Transfer(op), _) => self.is_transfer(op),
            (Query(op), _) => self.is_query(op),
            (Explicit(op), _) => self.is_explicit(op),
            (Scale, []) => ty.is_int(),
            (Steps, []) => ty.is_vector() && matches!(ty.lane(), Int(8..)),
            (ActiveLaneMask, &[base @ Int(..=128), count]) => governs(ty, ty) && base == count,
            (MaskedLoad, &[Ptr, Int(32), mask, inactive]) => {
                is_stored(ty) && governs(mask, ty) && inactive == ty
            }
            (MaskedStore, &[vector, Ptr, Int(32), mask]) | (Store, &[vector, mask, Ptr]) => {
                is_stored(vector) && governs(mask, vector) && ty == Void
            }
            (Load, &[mask, Ptr]) => is_stored(ty) && governs(mask, ty),
            (Lanes(op, inactive), _) => {
                (inactive == Inactive::Merged || op.may_leave_undefined())
                    && ty.is_packed()
                    && has_lane_types(op, ty, operands)
            }
            (Compare(comparison), &[mask, left, right]) => {
                is_data(left, matches!(comparison, Comparison::Float(_)))
                    && left == right
                    && governs(ty, left)
                    && mask == ty
                    && crate::text::spelling::is_spelt(op)
            }
            (Logic(_), [_, _, _]) => ty.is_predicate() && all_are(operands, ty),
            (ReduceActive(op), &[mask, vector]) => {
                let is_sum = matches!(op, Reduction::Uaddv | Reduction::Saddv);
                is_data(vector, op.is_on_floats())
                    && governs(mask, vector)
                    && ty == if is_sum { Type::I64 } else { vector.lane() }
            }
            (OrderedSum, &[mask, start, vector]) => {
                is_data(vector, true) && governs(mask, vector) && ty == start && ty == vector.lane()
            }
            (Last { .. }, &[mask, vector]) => {
                vector.is_packed() && governs(mask, vector) && ty == vector.lane()
            }
            (Probe(probe), &[mask, predicate]) => {
                governs(mask, predicate)
                    && predicate.is_predicate()
                    && ty == if probe == super::Probe::Count { Type::I64 } else { Type::BOOL }
            }
            (Pattern, [Int(32)]) => ty.is_predicate(),
            (Count(8 | 16 | 32 | 64), [Int(32)]) => ty == Type::I64,
            (While(_), &[start @ Int(32 | 64), end]) => {
                ty.is_predicate() && start == end && crate::text::spelling::is_spelt(op)
            }
            (Index, [_, _]) => is_data(ty, false) && all_are(operands, ty.lane()),
            (Duplicate, &[lane]) => ty.is_packed() && lane == ty.lane(),
            (Choose, &[mask, ref arms @ ..]) => {
                governs(mask, ty) && arms.len() == 2 && all_are(arms, ty)
            }
            (Window, &[first, second, Int(32)]) => ty.is_packed() && all_are(&[first, second], ty),
            (ToBytes, &[predicate]) => predicate.is_predicate() && ty == bytes,
            (FromBytes, &[predicate]) => predicate == bytes && ty.is_predicate(),
            _ => false,
        }
    }
}

/// Whether a shuffle's mask is a constant that names only lanes that its operands have.
fn is_mask(function: &Function, shuffle: &Node) -> bool {
    let length = |ty: Type| ty.fixed_lanes().unwrap_or(0);
    let bound = 2 * length(function[shuffle.operands[0]].ty) as u128;
    (0..length(shuffle.ty)).all(|lane| match function.constant_lane(shuffle.operands[2], lane) {
        Some(Op::Constant(pick)) => pick < bound,
        other => other.is_some(),
    })
}

fn has_lane_types(op: LaneOp, ty: Type, operands: &[Type]) -> bool {
    let (mask, first, others_fit) = match (op.form(), operands) {
        (LaneForm::Unary, &[inactive, mask, source]) => (mask, source, inactive == ty),
        (LaneForm::Binary | LaneForm::Pairwise, &[mask, left, right]) => (mask, left, right == ty),
        (LaneForm::Wide, &[mask, left, right]) => (mask, left, right == Type::I64.packed()),
        (LaneForm::Immediate, &[mask, left, amount]) => (mask, left, amount == Type::I32),
        (LaneForm::Ternary, &[mask, first, second, third]) => {
            (mask, first, second == ty && third == ty)
        }
        _ => return false,
    };
    others_fit && governs(mask, ty) && gives(op, ty, first)
}

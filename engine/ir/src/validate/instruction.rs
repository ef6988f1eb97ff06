//! The rules on one instruction's operands, flags and type. Each operation has one arm here.

use smallvec::SmallVec;

use super::symbols::{check_alignment, check_laid_out, check_sized, check_value_type};
use super::{Check, INDEX_INTO_VECTOR, POINTER_AS_VECTOR, UNUSUAL_INTRINSIC, require, unwind};
use crate::float::{Classes, FloatOp};
use crate::{
    AggregateData, Builtin, CastOp, Flags, Function, Module, Node, Op, Type, Types, UnaryOp, Value,
    Wide, mask,
};

const WRONG_TYPES: &str = "the operands or the result have the wrong number or types";

/// Checks an operand that is a parameter or a constant.
#[inline]
pub(super) fn check_leaf(function: &Function, value: Value, node: &Node) -> Check {
    check_value_type(node.ty)?;
    match node.op {
        Op::Parameter(index) => require(
            (index as usize) < function.signature.parameters.len()
                && function.parameter(index as usize) == value,
            "a parameter is a copy",
        ),
        Op::Constant(bits) | Op::Splat(bits) if node.ty.lane().is_pointer() => {
            let is_splat = matches!(node.op, Op::Splat(_));
            require(node.ty.is_vector() == is_splat, "a constant does not fit its type")?;
            require(bits == 0, "a constant pointer is not null")
        }
        Op::Constant(bits) if node.ty == Type::Ref => {
            require(bits == 0, "a constant reference is not zero")
        }
        Op::Constant(bits) => require(
            node.ty.is_scalar() && bits <= mask(node.ty.bits()),
            "a constant does not fit its type",
        ),
        Op::Splat(bits) => require(
            node.ty.is_vector() && bits <= mask(node.ty.lane().bits()),
            "a constant does not fit its type",
        ),
        Op::Limbs => {
            let is_limb = |&limb: &Value| {
                matches!((function[limb].op, function[limb].ty), (Op::Constant(_), Type::I128))
            };
            let needs_limbs =
                |bits: Wide| (129..=node.ty.bits() as usize).contains(&bits.bit_len());
            let fits = node.ty.is_wide()
                && node.operands.len() == node.ty.limbs().len()
                && node.operands.iter().all(is_limb)
                && function.wide_bits(value).is_some_and(needs_limbs);
            require(fits, "a constant does not fit its type")
        }
        Op::Lanes => {
            let is_lane = |&lane: &Value| {
                matches!(function[lane].op, Op::Constant(_) | Op::Limbs | Op::Undef | Op::Poison)
                    && function[lane].ty == node.ty.lane()
                    && check_leaf(function, lane, &function[lane]).is_ok()
            };
            let is_full = node.ty.fixed_lanes() == Some(node.operands.len());
            require(
                is_full && node.operands.iter().all(is_lane),
                "a constant does not fit its type",
            )
        }
        Op::Zero => require(node.ty.is_aggregate(), "a scalar zero is not a plain constant"),
        _ => Ok(()),
    }
}

/// Checks an instruction whose operands exist.
#[inline]
pub(crate) fn check(module: &Module, function: &Function, node: &Node) -> Check {
    if !node.flags.is_empty() {
        let allowed = node.op.allowed_flags() | node.op.float_flags(node.ty, &module.types);
        require(allowed.contains(node.flags), "the operation takes no such flag")?;
        let both = node.flags.contains(Flags::INBOUNDS | Flags::NUSW);
        require(!both, "`nusw` is set although `inbounds` implies it")?;
    }
    let successors = match node.op {
        Op::Jump => 1,
        Op::Branch | Op::Invoke => 2,
        Op::Switch | Op::Phi => node.operands.len(),
        _ => 0,
    };
    require(node.blocks.len() == successors, "the number of successors is wrong")?;
    if node.ty != Type::Void {
        check_value_type(node.ty)?;
    }
    let mut operands = SmallVec::<[Type; 8]>::new();
    for &operand in &node.operands {
        let Node { op, ty, .. } = function[operand];
        require(ty != Type::Void, "an operand has no value")?;
        if let Op::Global(global) = op {
            let space = module.globals.get(global).ok_or("a global does not exist")?.address_space;
            require(ty == space.pointer(), "a global's address is not a pointer into its space")?;
        }
        operands.push(ty);
    }
    let fits = has_right_types(module, function, node, node.ty, &operands)?
        || has_right_lanes(module, function, node, node.ty, &operands)?
        || has_right_spaces(module, function, node, &operands)?;
    require(fits, WRONG_TYPES)
}

/// Whether an operation on pointers has them in address spaces that go together.
fn has_right_spaces(
    module: &Module,
    function: &Function,
    node: &Node,
    operands: &[Type],
) -> Result<bool, &'static str> {
    use Builtin::{LifetimeEnd, LifetimeStart, Memcpy, Memmove, Memset};
    let ty = node.ty;
    let go_together = match (node.op, operands) {
        (Op::Cast(CastOp::AddrSpaceCast), &[from]) => {
            let are_alike = from.without_address_space() == ty.without_address_space();
            return Ok(are_alike && from != ty);
        }
        (Op::Cast(CastOp::Bitcast) | Op::ElementPointer(_), &[from, ..]) => {
            from.lane() == ty.lane()
        }
        (Op::Compare(_), [left, right]) => left == right,
        (Op::DynamicAlloca { .. }, _) => true,
        (Op::Cast(_) | Op::Alloca { .. } | Op::Load { .. } | Op::Store { .. }, _) => true,
        (Op::Builtin(Memcpy | Memmove | Memset | LifetimeStart | LifetimeEnd), _) => {
            ty == Type::Void
        }
        _ => false,
    };
    let plain =
        SmallVec::<[Type; 4]>::from_iter(operands.iter().map(|it| it.without_address_space()));
    let ty = ty.without_address_space();
    Ok(go_together
        && (has_right_types(module, function, node, ty, &plain)?
            || has_right_lanes(module, function, node, ty, &plain)?))
}

/// Whether a scalar operation has vectors of one shape, whose lanes it would take.
fn has_right_lanes(
    module: &Module,
    function: &Function,
    node: &Node,
    ty: Type,
    operands: &[Type],
) -> Result<bool, &'static str> {
    let has_shape = |operand: &Type| operand.with_lane(Type::BOOL) == ty.with_lane(Type::BOOL);
    match (node.op, operands) {
        (Op::Cast(CastOp::Bitcast), &[from]) if from.is_vector() || ty.is_vector() => {
            let types = &module.types;
            let fits = types.least_bits(from) == types.least_bits(ty)
                && from.is_scalable() == ty.is_scalable();
            if (from.lane(), ty.lane()) == (Type::Ptr, Type::Ptr) {
                return require(!fits || from == ty, POINTER_AS_VECTOR).map(|()| fits);
            }
            Ok(fits && from.lane().is_number() && ty.lane().is_number())
        }
        (Op::ElementPointer(_), _) if operands.iter().any(|it| it.is_vector()) => {
            let lanes: SmallVec<[Type; 4]> = operands.iter().map(|ty| ty.lane()).collect();
            Ok(operands.iter().filter(|it| it.is_vector()).all(has_shape)
                && has_right_types(module, function, node, ty.lane(), &lanes)?)
        }
        (
            Op::Unary(_)
            | Op::Binary(_)
            | Op::Funnel(_)
            | Op::ThreeWay(_)
            | Op::Compare(_)
            | Op::Cast(_)
            | Op::Select,
            _,
        ) if operands.iter().all(has_shape) => {
            let lanes: SmallVec<[Type; 4]> = operands.iter().map(|ty| ty.lane()).collect();
            has_right_types(module, function, node, ty.lane(), &lanes)
        }
        _ => Ok(false),
    }
}

#[inline(always)]
fn has_right_types(
    module: &Module,
    function: &Function,
    node: &Node,
    ty: Type,
    operands: &[Type],
) -> Result<bool, &'static str> {
    use Type::{Int, Ptr, Void};
    let types = &module.types;
    let all_are = |ty| operands.iter().all(|&operand| operand == ty);
    let member = |index: u32| types.member(ty, index.into()).map(|(member, _)| member);
    Ok(match (node.op, operands) {
        (Op::Unary(UnaryOp::Bswap), [Int(bits)]) => all_are(ty) && bits % 16 == 0,
        (Op::Unary(_), [Int(_)]) | (Op::Binary(_), [Int(_), _]) => all_are(ty),
        (Op::Funnel(_), [Int(_), _, _]) | (Op::Freeze, [_]) => all_are(ty),
        (Op::Overflow(_), &[left, right]) if left.lane().is_int() => {
            matches!(types.aggregate(ty), Some(AggregateData::Struct { fields, packed: false })
                if left == right && fields[..] == [left, left.with_lane(Type::BOOL)])
        }
        (Op::ThreeWay(_), [left @ Int(_), right]) => left == right && matches!(ty, Int(2..)),
        (Op::Compare(_), [left @ (Int(_) | Ptr), right]) => left == right && ty == Type::BOOL,
        (Op::Cast(cast), &[from]) => is_valid_cast(cast, from, ty),
        (Op::Select, &[Type::BOOL, if_true, if_false]) => if_true == ty && if_false == ty,
        (Op::Phi, _) => ty != Void && all_are(ty),
        (Op::ExtractValue(index), &[aggregate]) => {
            types.member(aggregate, index.into()).is_some_and(|(member, _)| member == ty)
        }
        (Op::InsertValue(index), &[aggregate, new]) => {
            aggregate == ty && member(index) == Some(new)
        }
        (Op::Alloca { ty: allocated, alignment }, [])
        | (Op::DynamicAlloca { ty: allocated, alignment }, [Int(_)]) => {
            check_sized(types, allocated).and(check_alignment(alignment))?;
            ty == Ptr
        }
        (Op::Load { alignment }, [Ptr]) => {
            check_alignment(alignment).and(check_laid_out(types, ty)).map(|()| ty != Void)?
        }
        (Op::Store { alignment }, &[stored, Ptr]) => {
            check_alignment(alignment).and(check_laid_out(types, stored)).map(|()| ty == Void)?
        }
        (Op::Atomic(atomic), _) => {
            check_alignment(atomic.alignment)?;
            require(atomic.op.takes(atomic.order), "the operation takes no such ordering")?;
            atomic.op.has_right_types(types, ty, operands)
        }
        (Op::Utility(op), _) => {
            require(op.accepts(types, function, node), UNUSUAL_INTRINSIC).map(|()| true)?
        }
        (Op::Invoke | Op::LandingPad { .. } | Op::Resume, _)
            if function.personality().is_none() =>
        {
            return Err("a function that may unwind has no personality");
        }
        (Op::Invoke, []) | (Op::Resume, [_]) => ty == Void,
        (Op::LandingPad { is_cleanup }, _) => unwind::has_right_clauses(function, node, is_cleanup),
        (Op::ElementPointer(source), [Ptr, indices @ ..]) => {
            check_indices(types, function, source, &node.operands[1..])?;
            ty == Ptr && indices.iter().all(|index| index.is_int())
        }
        (Op::Call(callee), _) => {
            let signature =
                &module.functions.get(callee).ok_or("a callee does not exist")?.signature;
            let parameters = signature.parameters.iter().map(|parameter| &parameter.ty);
            ty == signature.result.ty && parameters.eq(operands)
        }
        (Op::CallPointer(id), [arguments @ .., Ptr]) => {
            let signature = types.signature(id);
            signature
                .parameters
                .iter()
                .try_for_each(|it| super::symbols::check_parameter(types, it))?;
            ty == signature.result.ty && signature.parameters.iter().map(|it| &it.ty).eq(arguments)
        }
        (Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd), [Ptr]) => {
            let op = function[node.operands[0]].op;
            let is_alloca = matches!(op, Op::Alloca { .. } | Op::DynamicAlloca { .. } | Op::Poison);
            require(is_alloca, "a lifetime marker is not on an alloca").map(|()| ty == Void)?
        }
        (Op::Builtin(Builtin::Hint), _) => ty == Void || operands.first() == Some(&ty),
        (Op::Float(FloatOp::IsClass), [_, _]) if !names_classes(function, node.operands[1]) => {
            false
        }
        (Op::Float(op), _) => op.has_right_types(types, ty, operands),
        (Op::FloatCompare(_), &[left, right]) => {
            left.lane().is_float() && left == right && ty == left.with_lane(Type::BOOL)
        }
        (Op::Vector(op), _) => op.accepts(module, function, node),
        (Op::Opaque, _) => node.opaque_callee().is_some_and(|it| it.accepts(function, node)),
        (Op::GridIndex(_), []) => ty == Type::I32,
        (Op::FixedPoint(op), _) => op.accepts(function, node),
        (Op::Ownership(op), _) => op.has_right_types(types, ty, operands),
        (Op::Builtin(builtin), _) => {
            builtin.has_right_types(types, ty, operands) && (ty == Void || node.flags.is_empty())
        }
        (Op::Jump | Op::Unreachable, []) | (Op::Branch, [Type::BOOL]) => ty == Void,
        (Op::Switch, &[selector @ Int(_), ..]) => {
            check_cases(function, &node.operands[1..])?;
            ty == Void && all_are(selector)
        }
        (Op::Return, [] | [_]) => {
            let returned = operands.first().copied().unwrap_or(Void);
            let problem = "the returned value is not of the function's result type";
            require(returned == function.signature.result.ty, problem).map(|()| ty == Void)?
        }
        _ => false,
    })
}

fn is_valid_cast(cast: CastOp, from: Type, to: Type) -> bool {
    use Type::{Int, Ptr, PtrIn, Ref};
    match (cast, from, to) {
        (CastOp::Trunc, Int(from), Int(to)) => from > to,
        (CastOp::ZExt | CastOp::SExt, Int(from), Int(to)) => from < to,
        (CastOp::PtrToInt, Ptr, Int(_)) | (CastOp::IntToPtr, Int(_), Ptr) => true,
        (CastOp::Bitcast, Ptr, Ptr) => true,
        (_, Ptr | PtrIn(_) | Ref, _) | (_, _, Ptr | PtrIn(_) | Ref) => false,
        (CastOp::Bitcast, ..) => from.is_scalar() && from.bits() == to.bits(),
        _ => false,
    }
}

impl Builtin {
    /// Whether its intrinsic or its C function has these types. Hints and markers are not covered.
    pub(crate) fn has_right_types(self, types: &Types, result: Type, operands: &[Type]) -> bool {
        use Builtin::*;
        use Type::{Int, Ptr, Void};
        match (self, operands, result) {
            (Memcpy | Memmove, [Ptr, Ptr, Int(_)], Void)
            | (Memset, [Ptr, Int(8), Int(_)], Void)
            | (Assume, [Int(1)], Void)
            | (LoadRelative, [Ptr, Int(_)], Ptr) => true,
            (Memcpy | Memmove, &[Ptr, Ptr, size], Ptr)
            | (Memset, &[Ptr, Int(32), size], Ptr)
            | (Memcmp | Bcmp, &[Ptr, Ptr, size], Int(32))
            | (Strlen, &[Ptr], size) => size == types.layout().pointer_integer(),
            _ => false,
        }
    }
}

fn names_classes(function: &Function, operand: Value) -> bool {
    function.constant_bits(operand).is_some_and(|bits| bits <= Classes::all().bits().into())
}

fn check_indices(types: &Types, function: &Function, mut ty: Type, indices: &[Value]) -> Check {
    check_sized(types, ty)?;
    let is_struct = matches!(types.aggregate(ty), Some(AggregateData::Struct { .. }));
    require(!is_struct || !types.is_scalable(ty), "a `getelementptr` is over a scalable struct")?;
    for &index in indices.iter().skip(1) {
        if let Some(lane) = ty.as_vector().map(|shape| shape.lane()) {
            require(u64::from(types.bits(lane)) == 8 * types.size(lane), INDEX_INTO_VECTOR)?;
        }
        ty = match types.aggregate(ty) {
            Some(AggregateData::Struct { fields, .. }) => *function
                .uniform_bits(index)
                .filter(|_| function[index].ty.lane() == Type::I32)
                .and_then(|field| fields.get(field as usize))
                .ok_or("a struct's index is not an `i32` constant that names a field")?,
            _ => types.element(ty).ok_or("an index goes into a scalar")?,
        };
    }
    Ok(())
}

fn check_cases(function: &Function, cases: &[Value]) -> Check {
    // Constants are interned, so a handle tells one with limbs from any other.
    let key = |&case: &Value| match function[case].op {
        Op::Limbs => Some((0, Some(case))),
        _ => Some((function.constant_bits(case)?, None)),
    };
    let cases: Option<SmallVec<[_; 16]>> = cases.iter().map(key).collect();
    let mut cases = cases.ok_or("a switch's case is not a constant")?;
    cases.sort_unstable();
    require(cases.is_sorted_by(|left, right| left < right), "a switch has the same case twice")
}

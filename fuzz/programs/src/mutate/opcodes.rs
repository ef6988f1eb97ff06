//! Gives an instruction another operation on the same operands, mostly a close relative.

use phizz_ir::atomic::{Atomic, AtomicOp, MemoryOrder, Update};
use phizz_ir::float::FloatOp;
use phizz_ir::input::choices::Choices;
use phizz_ir::vector::{ExplicitOp, Inactive, LaneOp, Logic, Probe, Reduction, VectorOp};
use phizz_ir::{
    BinaryOp, Builtin, CastOp, Direction, FixedPointOp, Flags, Node, Op, OverflowOp, Sign, Type,
    UnaryOp, Value,
};
use strum::VariantArray;

use super::draft::Draft;

/// The operations that one pattern may well confuse.
const BINARY_FAMILIES: [&[BinaryOp]; 9] = {
    use BinaryOp::*;
    [
        &[Add, Sub],
        &[Add, Sub, Mul, Or, Xor],
        &[And, Or, Xor],
        &[Shl, LShr, AShr],
        &[UDiv, SDiv, URem, SRem],
        &[SMin, SMax, UMin, UMax],
        &[SAddSat, UAddSat, SSubSat, USubSat],
        &[SShlSat, UShlSat],
        &[LShr, AShr],
    ]
};

const FLOAT_FAMILIES: [&[FloatOp]; 7] = {
    use FloatOp::*;
    [
        &[FAdd, FSub, FMul, FDiv],
        &[FNeg, FAbs],
        &[MinNum, MaxNum, Minimum, Maximum, MinimumNum, MaximumNum],
        &[Floor, Ceil, Trunc, Rint, NearbyInt, Round, RoundEven],
        &[FPToSI, FPToUI, FPToSISat, FPToUISat],
        &[SIToFP, UIToFP],
        &[Fma, FMulAdd],
    ]
};

pub fn change(draft: &mut Draft, site: Value) -> Option<()> {
    if draft.choices.percent(6) {
        return change_form(draft, site);
    }
    let op = alternative(draft[site].op, &mut draft.choices)?;
    set(draft, site, op)
}

/// It keeps the flags that the new operation takes.
pub fn set(draft: &mut Draft, site: Value, op: Op) -> Option<()> {
    let old = &draft[site];
    let allowed = op.allowed_flags() | op.float_flags(old.ty, &draft.module.types);
    let flags = old.flags & (allowed - Flags::CONSTRAINED - Flags::LIBRARY);
    let node = Node::new(op, old.ty, &old.operands).with_flags(flags);
    (op != old.op).then(|| draft.rewrite(site, node))?
}

/// Another of the items, if there is one.
pub fn other<T: Copy + PartialEq>(items: &[T], old: T, choices: &mut Choices) -> Option<T> {
    let others = || items.iter().copied().filter(|&it| it != old);
    others().nth(choices.index(others().count()))
}

fn relative<T: Copy + PartialEq>(families: &[&[T]], old: T, choices: &mut Choices) -> Option<T> {
    let own = || families.iter().filter(|family| family.contains(&old));
    other(own().nth(choices.index(own().count()))?, old, choices)
}

/// The instructions, or now and then the intrinsics too.
pub fn binary_operations(choices: &mut Choices) -> &'static [BinaryOp] {
    let (all, instructions) = (BinaryOp::VARIANTS, BinaryOp::SMin as usize);
    if choices.percent(70) { &all[..instructions] } else { all }
}

fn binary(old: BinaryOp, choices: &mut Choices) -> Option<BinaryOp> {
    match choices.percent(65) {
        true => relative(&BINARY_FAMILIES, old, choices),
        false => other(binary_operations(choices), old, choices),
    }
}

fn float(old: FloatOp, choices: &mut Choices) -> Option<FloatOp> {
    let is_alike = |it: &FloatOp| it.form() == old.form() && !it.is_approximate();
    let close = relative(&FLOAT_FAMILIES, old, choices).filter(|_| choices.percent(70));
    close.or_else(|| {
        other(&Vec::from_iter(FloatOp::VARIANTS.iter().copied().filter(is_alike)), old, choices)
    })
}

fn alternative(op: Op, choices: &mut Choices) -> Option<Op> {
    Some(match op {
        Op::Unary(op) => Op::Unary(other(UnaryOp::VARIANTS, op, choices)?),
        Op::Binary(op) => Op::Binary(binary(op, choices)?),
        Op::Overflow(op) => Op::Overflow(other(OverflowOp::VARIANTS, op, choices)?),
        Op::ThreeWay(sign) => Op::ThreeWay(other(Sign::VARIANTS, sign, choices)?),
        Op::Funnel(direction) => Op::Funnel(other(Direction::VARIANTS, direction, choices)?),
        Op::FixedPoint(op) => Op::FixedPoint(other(FixedPointOp::VARIANTS, op, choices)?),
        Op::Cast(CastOp::ZExt) => Op::Cast(CastOp::SExt),
        Op::Cast(CastOp::SExt) => Op::Cast(CastOp::ZExt),
        Op::Float(op) => Op::Float(float(op, choices)?),
        Op::Builtin(Builtin::Memcpy) => Op::Builtin(Builtin::Memmove),
        Op::Builtin(Builtin::Memmove) => Op::Builtin(Builtin::Memcpy),
        Op::Builtin(Builtin::Bcmp) => Op::Builtin(Builtin::Memcmp),
        Op::Atomic(atomic @ Atomic { op: AtomicOp::Update(update), .. }) if choices.percent(70) => {
            Op::Atomic(Atomic {
                op: AtomicOp::Update(other(Update::VARIANTS, update, choices)?),
                ..atomic
            })
        }
        Op::Atomic(atomic) => Op::Atomic(Atomic {
            order: other(MemoryOrder::VARIANTS, atomic.order, choices)?,
            ..atomic
        }),
        Op::Vector(op) => Op::Vector(vector_alternative(op, choices)?),
        _ => return None,
    })
}

fn vector_alternative(op: VectorOp, choices: &mut Choices) -> Option<VectorOp> {
    use VectorOp as V;
    Some(match op {
        V::Reduce(_) if choices.percent(10) => V::Product,
        V::Reduce(op) => V::Reduce(other(Reduction::VARIANTS, op, choices)?),
        V::Product => V::Reduce(choices.pick(Reduction::VARIANTS)),
        V::ReduceActive(op) => V::ReduceActive(other(Reduction::VARIANTS, op, choices)?),
        V::ReduceFloats(op) => V::ReduceFloats(float(op, choices)?),
        V::Explicit(ExplicitOp::Reduce(op)) => {
            V::Explicit(ExplicitOp::Reduce(binary(op, choices)?))
        }
        V::Explicit(op) => V::Explicit(ExplicitOp::of_plain(alternative(op.plain()?, choices)?)?),
        V::Lanes(op, inactive) if choices.percent(15) => {
            V::Lanes(op, other(&[Inactive::Merged, Inactive::Undefined], inactive, choices)?)
        }
        V::Lanes(op, inactive) => {
            let is_alike =
                |it: &LaneOp| (it.form(), it.gives_floats()) == (op.form(), op.gives_floats());
            let alike = Vec::from_iter(LaneOp::VARIANTS.iter().copied().filter(is_alike));
            V::Lanes(other(&alike, op, choices)?, inactive)
        }
        V::Logic(op) => V::Logic(other(Logic::VARIANTS, op, choices)?),
        V::Probe(probe) => V::Probe(other(Probe::VARIANTS, probe, choices)?),
        V::Last { after } => V::Last { after: !after },
        _ => return None,
    })
}

/// To an operation that has other operands, or that gives a pair.
fn change_form(draft: &mut Draft, site: Value) -> Option<()> {
    let Node { op, ty, operands, .. } = draft[site].clone();
    let node = match (op, &operands[..]) {
        (Op::Binary(op), &[left, right]) if op.is_shift() => {
            Node::new(Op::Funnel(draft.choices.pick(Direction::VARIANTS)), ty, &[left, left, right])
        }
        (Op::Funnel(_), &[high, _, amount]) => Node::new(
            Op::Binary(draft.choices.pick(&[BinaryOp::Shl, BinaryOp::LShr])),
            ty,
            &[high, amount],
        ),
        (Op::Binary(_), &[left, right]) if draft.choices.percent(30) => {
            Node::new(Op::ThreeWay(draft.sign()), ty, &[left, right])
        }
        (Op::Binary(_) | Op::Compare(_), &[left, right]) => {
            let members = [draft[left].ty, ty.with_lane(Type::BOOL)];
            let overflow = Op::Overflow(draft.choices.pick(OverflowOp::VARIANTS));
            let pair = Node::new(overflow, draft.module.types.structure(&members), &[left, right]);
            let pair = draft.takes(&pair).then(|| draft.before(site).push(pair))?;
            Node::new(Op::ExtractValue(matches!(op, Op::Compare(_)).into()), ty, &[pair])
        }
        _ => return None,
    };
    draft.rewrite(site, node)
}

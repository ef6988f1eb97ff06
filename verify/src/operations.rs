//! The operations that neither touch memory nor choose freely, on symbolic values.
//!
//! `semantics` gives the meaning of each integer operation. This adds what poison operands do,
//! aggregates, and pointers.

use phizz_ir::semantics::{self, BitVector, Meaning};
use phizz_ir::{
    AggregateData, Attributes, BinaryOp, Block, CastOp, Flags, Function, Node, Op, Sign, Type,
};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::Term;
use crate::objects::{Objects, object};
use crate::scalar::{self, Leaves, Scalar};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Computed {
    pub value: Leaves,
    /// When executing it is undefined behaviour.
    pub undefined: Term,
}

/// Whether [`compute`] takes the operation.
pub fn is_pure(op: Op) -> bool {
    use Op::*;
    matches!(op, Unary(_) | Binary(_) | Overflow(_) | ThreeWay(_) | Funnel(_) | Compare(_))
        || matches!(op, Cast(_) | Select | ExtractValue(_) | InsertValue(_) | ElementPointer(_))
}

/// The value of a constant. For `undef` it is zero, which callers must widen or may choose.
pub fn constant(objects: &mut Objects, node: &Node) -> Leaves {
    let (bits, poison) = match node.op {
        Op::Global(global) => return smallvec![objects.global(global)],
        Op::Constant(bits) => (bits, false),
        op => (0, op == Op::Poison),
    };
    let types = &objects.module.types;
    scalar::leaves(types, node.ty, |ty| {
        let based_on = if ty == Type::Ptr { object(0) } else { Term::FALSE };
        Scalar::pointer(based_on, Term::constant(bits, types.bits(ty))).or_poison(poison.into())
    })
}

/// A value as a parameter or result with these attributes has it, `noundef` aside.
pub fn aligned(objects: &Objects, attributes: &Attributes, mut value: Leaves) -> Leaves {
    if let Some(alignment) = attributes.alignment.filter(|_| attributes.byval.is_none()) {
        for leaf in value.iter_mut().filter(|leaf| leaf.is_pointer()) {
            *leaf = leaf.or_poison(objects.is_misaligned(leaf, alignment.into()));
        }
    }
    value
}

/// Each distinct successor of a terminator that may be taken, and when it is.
pub fn edges(function: &Function, node: &Node, selector: Term) -> Vec<(Block, Term)> {
    let mut conditions = match node.op {
        Op::Branch => vec![selector, !selector],
        Op::Switch => {
            let cases = node.operands[1..].iter().filter_map(|&case| function.constant_bits(case));
            let cases: Vec<Term> = cases.map(|bits| selector.is(bits)).collect();
            [vec![!Term::any(cases.iter().copied())], cases].concat()
        }
        _ => vec![Term::TRUE],
    };
    let mut first_positions = FxHashMap::default();
    for (position, block) in node.blocks.iter().enumerate() {
        let first = *first_positions.entry(block).or_insert(position);
        let condition = std::mem::replace(&mut conditions[position], Term::FALSE);
        conditions[first] |= condition;
    }
    node.blocks.iter().copied().zip(conditions).filter(|&(_, taken)| taken != Term::FALSE).collect()
}

pub fn compute(
    objects: &Objects,
    function: &Function,
    node: &Node,
    operands: &[Leaves],
) -> Computed {
    let types = &objects.module.types;
    let member =
        |index: u32| types.first_leaf(function[node.operands[0]].ty, index.into()) as usize;
    let value = match node.op {
        Op::Select => {
            let condition = operands[0][0];
            let chosen = scalar::choose(condition.bits, &operands[1], &operands[2]);
            chosen.iter().map(|leaf| leaf.or_poison(condition.poison)).collect()
        }
        Op::ExtractValue(index) => {
            operands[0][member(index)..][..types.leaf_count(node.ty) as usize].into()
        }
        Op::InsertValue(index) => {
            let mut whole = operands[0].clone();
            whole[member(index)..][..operands[1].len()].copy_from_slice(&operands[1]);
            whole
        }
        Op::Cast(CastOp::Bitcast) => operands[0].clone(),
        _ => {
            let poison = Term::any(operands.iter().map(|operand| operand[0].poison));
            arithmetic(objects, node, operands).iter().map(|leaf| leaf.or_poison(poison)).collect()
        }
    };
    let undefined = match node.op {
        Op::Binary(op) if op.is_division() => bad_division(op, &operands[0][0], &operands[1][0]),
        _ => Term::FALSE,
    };
    Computed { value, undefined }
}

/// A poison dividend may be the minimum, so dividing it by -1 is undefined behaviour too.
fn bad_division(op: BinaryOp, left: &Scalar, right: &Scalar) -> Term {
    let width = left.bits.width();
    let dividend = left.poison.choose(Term::constant(1 << (width - 1), width), left.bits);
    right.poison | semantics::binary_is_undefined(op, &dividend, &right.bits)
}

fn arithmetic(objects: &Objects, node: &Node, operands: &[Leaves]) -> Leaves {
    let bits = |position: usize| objects.address(&operands[position][0]);
    let number = |Meaning { value, poison }| Scalar::number(value).or_poison(poison);
    let (flags, width) = (node.flags, objects.module.types.bits(node.ty));
    smallvec![match node.op {
        Op::Unary(op) => number(semantics::unary(op, flags, &bits(0))),
        Op::Binary(op) => number(semantics::binary(op, flags, &bits(0), &bits(1))),
        Op::Overflow(op) => {
            let (result, overflowed) = semantics::overflow(op, &bits(0), &bits(1));
            return smallvec![Scalar::number(result), Scalar::number(overflowed)];
        }
        Op::ThreeWay(sign) => Scalar::number(semantics::three_way(sign, &bits(0), &bits(1), width)),
        Op::Funnel(side) => Scalar::number(semantics::funnel(side, &bits(0), &bits(1), &bits(2))),
        Op::Compare(predicate) => number(semantics::compare(predicate, flags, &bits(0), &bits(1))),
        Op::Cast(CastOp::IntToPtr) => {
            let address = bits(0).resize(width, Sign::Unsigned);
            objects.pointer_at(objects.owner(address), address)
        }
        Op::Cast(op) => number(semantics::cast(op, flags, &bits(0), width)),
        Op::ElementPointer(ty) => element_pointer(objects, ty, flags, operands),
        op => unreachable!("{op:?} is not pure"),
    }]
}

fn element_pointer(objects: &Objects, mut ty: Type, flags: Flags, operands: &[Leaves]) -> Scalar {
    let (types, width) = (&objects.module.types, objects.pointer_bits);
    let mut wrap = flags & Flags::NUW;
    wrap.set(Flags::NSW, flags.intersects(Flags::INBOUNDS | Flags::NUSW));
    let mut pointer = Scalar::pointer(operands[0][0].object, operands[0][0].bits);
    let (mut total, mut poison) = (objects.offset(0), Term::FALSE);
    let mut moves = Term::from(!objects.module.release.zero_offset_is_in_bounds());
    for (position, index) in operands[1..].iter().map(|index| index[0].bits).enumerate() {
        moves |= !index.is(0);
        let (index, stride) = match types.aggregate(ty).filter(|_| position > 0) {
            Some(AggregateData::Struct { .. }) => {
                let field = index.as_constant().and_then(|field| types.member(ty, field as u64));
                let start;
                (ty, start) = field.expect("a field's index is a constant in range");
                (objects.offset(start), 1)
            }
            Some(&AggregateData::Array { element, .. }) => {
                ty = element;
                (index, types.size(ty))
            }
            None => (index, types.size(ty)),
        };
        let index = match index.width() > width {
            true => semantics::cast(CastOp::Trunc, wrap, &index, width),
            false => semantics::cast(CastOp::SExt, Flags::empty(), &index, width),
        };
        let step = semantics::binary(BinaryOp::Mul, wrap, &index.value, &objects.offset(stride));
        let sum = semantics::binary(BinaryOp::Add, wrap, &total, &step.value);
        poison |= index.poison | step.poison | breaks_promise(objects, flags, &pointer, step.value);
        // Between two places in one object, no sum of steps can wrap.
        if !flags.contains(Flags::INBOUNDS) {
            poison |= sum.poison;
        }
        (total, pointer.bits) = (sum.value, pointer.bits.add(&step.value));
    }
    if operands.len() == 1 {
        poison = breaks_promise(objects, flags, &pointer, total);
    }
    pointer.or_poison(moves & poison)
}

/// Whether adding `step` to a pointer goes against `flags`.
fn breaks_promise(objects: &Objects, flags: Flags, pointer: &Scalar, step: Term) -> Term {
    let has = |flag| Term::from(flags.contains(flag));
    let backwards = step.less(&objects.offset(0), Sign::Signed);
    if flags.contains(Flags::INBOUNDS) {
        let size = objects.size(pointer.object);
        let inside = pointer.bits.at_most(size) & pointer.bits.add(&step).at_most(size);
        return !inside | (has(Flags::NUW) & backwards);
    }
    let start = objects.address(pointer);
    let carries = start.add(&step).less(&start, Sign::Unsigned);
    (has(Flags::NUW) & carries) | (has(Flags::NUSW) & (carries ^ backwards))
}

//! Constant folding, in one pass in reverse postorder: operations on constants, identities, powers
//! of two, phis of one value, and branches whose way is known.

use phizz_ir::graph::Graph;
use phizz_ir::{BinaryOp, Block, Flags, Function, Node, Op, Type, Types, Value, mask};
use smallvec::SmallVec;

use super::evaluate::evaluate;
use super::rewrite::{Replacements, for_each_instruction, remove_unreachable_blocks};
use crate::layout::width;
use crate::phis::EdgeChanges;
use crate::{Context, Fault, Rule};

pub fn fold(function: &mut Function, types: &Types, context: &mut Context) -> bool {
    let graph = Graph::of(function);
    let mut changed = remove_unreachable_blocks(function, &graph, context);
    let mut replacements = Replacements::default();
    let mut known_ways = Vec::new();
    for_each_instruction(function, graph.order(), |function, value| {
        replacements.update_operands(function, value);
        // A phi ends the lifetime of its operands, on which the order of borrows may rely.
        if types.is_trivial(function[value].ty)
            && let Some((replacement, rule)) = simplify(function, value, context)
        {
            replacements.replace(function, value, replacement);
            context.count(rule);
        } else if use_shift_or_mask(function, value, context) {
            context.count(Rule::FoldPowerOfTwo);
            changed = true;
        } else if let Some(way) = known_way(function, &function[value]) {
            known_ways.push((value, way));
        }
    });
    changed |= replacements.finish(function);

    // Edges go last, so that every phi above still saw all its inputs.
    let mut edges = EdgeChanges::default();
    for &(terminator, way) in &known_ways {
        let block = function.block_of(terminator).expect("a terminator is never replaced");
        for &to in graph.successors(block).iter().filter(|&&to| to != way) {
            edges.remove(block, to);
        }
        function[terminator] = Node::new(Op::Jump, Type::Void, &[]).with_blocks(&[way]);
        context.count(Rule::FoldBranch);
    }
    edges.apply(function);
    if !known_ways.is_empty() {
        remove_unreachable_blocks(function, &Graph::of(function), context);
    }
    changed || !known_ways.is_empty()
}

/// An existing value, or a constant, that can stand in for an instruction.
fn simplify(function: &mut Function, value: Value, context: &Context) -> Option<(Value, Rule)> {
    let node = &function[value];
    let (op, ty, first) = (node.op, node.ty, *node.operands.first()?);
    if op == Op::Phi {
        let mut others = node.operands.iter().copied().filter(|&operand| operand != value);
        return others
            .next()
            .filter(|&only| others.all(|other| other == only))
            .map(|only| (only, Rule::FoldPhi));
    }
    if function.constant_bits(first).is_some()
        && let Some(constants) = node
            .operands
            .iter()
            .map(|&operand| function.constant_bits(operand))
            .collect::<Option<SmallVec<[_; 3]>>>()
        && let Some(bits) = evaluate(op, width(function[first].ty), &constants)
    {
        return Some((function.integer(ty, bits), Rule::FoldConstant));
    }
    let same = match (op, &node.operands[..]) {
        (Op::Binary(op), &[left, right])
            if (op.is_commutative()
                || op == BinaryOp::Sub && context.is_planted(Fault::FoldSubtractionCommutes))
                && function.constant_bits(left).is_some() =>
        {
            identity(function, op, right, left)
        }
        (Op::Binary(op), &[left, right]) => identity(function, op, left, right),
        (Op::Select, &[_, if_true, if_false]) if if_true == if_false => Some(if_true),
        (Op::Select, &[condition, if_true, if_false]) => {
            function.constant_bits(condition).map(|bit| if bit == 1 { if_true } else { if_false })
        }
        _ => None,
    };
    same.map(|same| (same, Rule::FoldIdentity))
}

fn identity(function: &mut Function, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
    use BinaryOp::*;
    let ty = function[left].ty;
    let is_all_ones = function.constant_bits(right).is_some_and(|bits| bits == mask(ty.bits()));
    match (op, function.constant_bits(right)) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0)) | (Mul | UDiv, Some(1)) => Some(left),
        (Mul | And, Some(0)) => Some(right),
        (And, _) if is_all_ones => Some(left),
        (Or, _) if is_all_ones => Some(right),
        (And | Or | SMin | SMax | UMin | UMax, _) if left == right => Some(left),
        (Sub | Xor, _) if left == right => Some(function.zero(ty)),
        _ => None,
    }
}

/// Rewrites a multiplication or an unsigned division by a power of two.
fn use_shift_or_mask(function: &mut Function, value: Value, context: &Context) -> bool {
    let node = &function[value];
    let Op::Binary(op @ (BinaryOp::Mul | BinaryOp::UDiv | BinaryOp::URem)) = node.op else {
        return false;
    };
    let Some(power) =
        function.constant_bits(node.operands[1]).filter(|bits| bits.is_power_of_two())
    else {
        return false;
    };
    let (ty, left, exponent) = (node.ty, node.operands[0], power.ilog2());
    let (op, right, flags) = match op {
        // As a signed factor, the top bit is negative.
        BinaryOp::Mul if exponent == ty.bits() - 1 => {
            (BinaryOp::Shl, exponent.into(), node.flags - Flags::NSW)
        }
        BinaryOp::Mul => (BinaryOp::Shl, exponent.into(), node.flags),
        BinaryOp::UDiv => (BinaryOp::LShr, exponent.into(), node.flags),
        _ if context.is_planted(Fault::FoldRemainderMaskTooWide) => {
            (BinaryOp::And, power | (power - 1), Flags::empty())
        }
        _ => (BinaryOp::And, power - 1, Flags::empty()),
    };
    let right = function.integer(ty, right);
    function[value] = Node::new(Op::Binary(op), ty, &[left, right]).with_flags(flags);
    true
}

/// Where a branch or switch on a constant goes.
fn known_way(function: &Function, node: &Node) -> Option<Block> {
    let selector = *node.operands.first().filter(|_| matches!(node.op, Op::Branch | Op::Switch))?;
    let bits = function.constant_bits(selector)?;
    let index = match node.op {
        Op::Branch => usize::from(bits == 0),
        _ => node.operands.iter().rposition(|&case| case == selector)?,
    };
    Some(node.blocks[index])
}

//! The rules on `invoke`, `landingpad` and `resume`, beyond the types of each.

use rustc_hash::FxHashSet;

use super::{Check, INVOKED_INTRINSIC, Violation, require};
use crate::annotation::Meaning;
use crate::graph::{Dominators, Graph};
use crate::{Block, Function, Node, Op, Type, Value};

struct Unwinding<'a> {
    function: &'a Function,
    graph: Graph,
    dominators: Dominators,
    pads: FxHashSet<Block>,
    /// Of the landing pads and `resume`s so far.
    exception: Option<Type>,
}

/// Checks a function that has a personality, and keeps every other rule.
pub(super) fn check(function: &Function) -> Result<(), Violation> {
    let graph = Graph::of(function);
    let pads = function.layout.iter().copied().filter(|&it| function.is_landing_pad(it)).collect();
    let dominators = Dominators::new(&graph);
    let mut unwinding = Unwinding { function, graph, dominators, pads, exception: None };
    for &block in &function.layout {
        for value in function.instructions(block) {
            (unwinding.check_place(block, value))
                .and_then(|()| unwinding.check_uses(block, &function[value]))
                .map_err(|problem| Violation { problem, instruction: Some(value) })?;
        }
    }
    Ok(())
}

impl Unwinding<'_> {
    fn check_place(&mut self, block: Block, value: Value) -> Check {
        let (function, node) = (self.function, &self.function[value]);
        match node.op {
            Op::Invoke => {
                let call = function.previous(value).map(|call| &function[call]);
                require(call.is_some_and(Node::can_be_invoked), INVOKED_INTRINSIC)?;
            }
            Op::LandingPad { .. } => {
                let is_first = function.previous(value).is_none_or(|it| function[it].op == Op::Phi);
                require(is_first && block != function.entry(), "a landing pad starts no block")?;
                self.require_exception(node.ty)?;
            }
            Op::Resume => self.require_exception(function[node.operands[0]].ty)?,
            _ => {}
        }
        let mut successors = node.blocks.iter().enumerate().filter(|_| node.op != Op::Phi);
        let unwinds = |index| node.op == Op::Invoke && index == 1;
        require(
            successors.all(|(index, to)| self.pads.contains(to) == unwinds(index)),
            "the edges to landing pads are not exactly those that unwind",
        )
    }

    fn require_exception(&mut self, ty: Type) -> Check {
        let is_same = *self.exception.get_or_insert(ty) == ty;
        require(is_same, "the landing pads and `resume`s of a function differ in type")
    }

    /// The result of an `invoke` is defined on its first edge.
    fn check_uses(&self, block: Block, node: &Node) -> Check {
        let function = self.function;
        for (index, &operand) in node.operands.iter().enumerate() {
            let Some((home, invoke)) = function.block_of(operand).zip(function.invoker(operand))
            else {
                continue;
            };
            let normal = function[invoke].blocks[0];
            let user = if node.op == Op::Phi { node.blocks[index] } else { block };
            let is_on_edge = node.op == Op::Phi && (user, block) == (home, normal);
            let is_behind = |it: Block| self.dominators.dominates(normal, it);
            let mut ways_in = self.graph.predecessors(normal).iter();
            let is_defined = is_on_edge
                || !self.graph.is_reachable(user)
                || node.op == Op::Builtin(crate::Builtin::Hint)
                    && node.annotations.has(&Meaning::Debug)
                || is_behind(user) && ways_in.all(|&from| from == home || is_behind(from));
            require(is_defined, "the result of an `invoke` is used where it may have unwound")?;
        }
        Ok(())
    }
}

/// Whether a landing pad's clauses are constants, of which it needs one unless it is a cleanup.
pub(super) fn has_right_clauses(function: &Function, node: &Node, is_cleanup: bool) -> bool {
    let is_clause = |&clause: &Value| {
        let Node { op, ty, .. } = function[clause];
        op.is_constant() && (ty == Type::Ptr || ty.is_aggregate())
    };
    node.ty != Type::Void
        && (is_cleanup || !node.operands.is_empty())
        && node.operands.iter().all(is_clause)
}

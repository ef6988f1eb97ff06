//! Stores, calls, and whatever else touches memory or may not return.
//!
//! An effect is not interpreted. The same effect, on operands and memory that refine the source's,
//! leaves a result and memory that refine the source's.

use phizz_ir::{Builtin, FunctionId, Node, Op, Value, text};

use super::{Failure, Step, Walk};
use crate::promises::Place;
use crate::survey::is_interposable;

/// Whether two nodes are the same operation, of which the target's claims no more alignment.
pub fn is_weaker(target: &Node, source: &Node) -> bool {
    let is_same_kind = match (target.op, source.op) {
        (Op::Load { alignment }, Op::Load { alignment: given })
        | (Op::Store { alignment }, Op::Store { alignment: given }) => alignment <= given,
        (Op::Call(_), Op::Call(_)) => true,
        (own, other) => own == other,
    };
    is_same_kind && (target.ty, target.flags) == (source.ty, source.flags)
}

impl Walk<'_> {
    pub(super) fn effects(&mut self, [ours, theirs]: [Value; 2]) -> Step {
        let (source, target) = (self.source.function, self.target.function);
        let our_types = source[ours].operands.iter().map(|&operand| source[operand].ty);
        let their_types = target[theirs].operands.iter().map(|&operand| target[operand].ty);
        if !is_weaker(&target[theirs], &source[ours]) || !our_types.eq(their_types) {
            return Err(self.mismatch(theirs));
        }
        if let (Op::Call(first), Op::Call(second)) = (source[ours].op, target[theirs].op)
            && first != second
        {
            self.pair_callees([first, second])?;
        }
        self.conduct(Some(ours), Some(theirs))?;
        let given = self.source.operands(ours, &mut self.objects, &mut self.undef);
        let given = self.source_operands(ours, given);
        let operands = self.target_operands(theirs)?;
        // A marker on poison does nothing, so one on an alloca does not refine it.
        let is_marker =
            matches!(source[ours].op, Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd));
        let mut pairs = operands.iter().zip(&given);
        if !pairs.all(|(theirs, ours)| theirs == ours || !is_marker && self.justifies(ours, theirs))
        {
            return Err(self.mismatch(theirs));
        }
        let result = self.undef.unknown(&self.pair.module.types, source[ours].ty, true);
        self.source.values[ours] = self.assumed(ours, Place::Result, result.clone());
        self.target.values[theirs] = self.shared_result([ours, theirs], result)?;
        Ok(())
    }

    /// The body of a callee that the linker may replace says nothing, unless both name that symbol.
    fn pair_callees(&mut self, callees: [FunctionId; 2]) -> Step {
        let functions = callees.map(|id| &self.pair.module.functions[id]);
        let is_one_symbol = self.pair.survey.sharing.later.get(&callees[0]) == Some(&callees[1]);
        match functions.into_iter().find(|function| is_interposable(function)) {
            Some(weak) if !is_one_symbol || !functions.into_iter().all(is_interposable) => Err(
                Failure::Mismatch(format!("the linker may replace {}", text::symbol(&weak.name))),
            ),
            _ => {
                self.callees.push(callees);
                Ok(())
            }
        }
    }
}

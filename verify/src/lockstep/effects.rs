//! Stores, calls, and whatever else touches memory or may not return.
//!
//! An effect is not interpreted. The same effect, on operands and memory that refine the source's,
//! leaves a result and memory that refine the source's.

use phizz_ir::{Node, Op, Value};

use super::{Step, Walk};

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
            self.callees.push([first, second]);
        }
        let given = self.source.operands(ours, &mut self.objects, &mut self.undef);
        let operands = self.target.operands(theirs, &mut self.objects, &mut self.undef);
        if !operands.iter().zip(&given).all(|(theirs, ours)| self.justifies(ours, theirs)) {
            return Err(self.mismatch(theirs));
        }
        let result = self.undef.unknown(&self.pair.module.types, source[ours].ty, true);
        self.source.values[ours] = result.clone();
        self.target.values[theirs] = result;
        Ok(())
    }
}

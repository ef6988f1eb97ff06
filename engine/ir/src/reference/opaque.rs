//! Opaque instructions. Most stop the call that reaches them.

use super::datum::{Datum, State};
use super::{Cause, Machine, Unmodelled};
use crate::Node;
use crate::opaque::{AssemblyOutput, CalleeKind};

impl Machine<'_> {
    /// Replaces the operands in `passed` with the result.
    #[inline(never)]
    pub(super) fn run_opaque(&mut self, node: &Node) -> Result<(), Cause> {
        let Some(CalleeKind::IdleAssembly(outputs)) = node.opaque_callee().map(|it| &it.kind)
        else {
            return Err(Unmodelled::Opaque.into());
        };
        let (types, operands) = (&self.memory.module.types, std::mem::take(&mut self.passed));
        let held = |(output, (ty, _)): (&AssemblyOutput, (crate::Type, u64))| match *output {
            AssemblyOutput::Tied(position) => operands[position],
            // A compiler may repeat the assembly for each use.
            AssemblyOutput::Open => Datum::unknown(types.bits(ty.lane()), State::Undef),
        };
        self.passed.extend(outputs.iter().zip(types.leaves(node.ty)).map(held));
        Ok(())
    }
}

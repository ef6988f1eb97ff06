//! Opaque instructions. One stops the call, unless it does nothing, only moves lanes, or is an
//! intrinsic that the machine answers for.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cost::STEPS_IN_A_PROBE;
use super::datum::{Datum, State};
use super::{Cause, Machine, Unmodelled};
use crate::opaque::families::{self, Quirks};
use crate::opaque::transfers::LaneTransfer;
use crate::opaque::{AssemblyOutput, CalleeKind, ConstantVectors, Probe};
use crate::{Function, FunctionId, Node, Type, Types, Value};

/// How each intrinsic that has been reached is run.
pub type Treatments = FxHashMap<(FunctionId, Value), Result<Treatment, Unmodelled>>;

#[derive(Clone)]
pub enum Treatment {
    Transfer(LaneTransfer),
    Probe(Rc<Probe>, Quirks),
}

fn treatment(types: &Types, function: &Function, node: &Node) -> Result<Treatment, Unmodelled> {
    let stem = node.opaque_callee().and_then(|it| it.intrinsic()).ok_or(Unmodelled::Opaque)?;
    if let Some(transfer) = LaneTransfer::of(stem) {
        return Ok(Treatment::Transfer(transfer));
    } else if let Some(reason) = families::exclusion(stem) {
        return Err(Unmodelled::Intrinsic(reason));
    }
    let probe = Probe::of(types, function, node, ConstantVectors::Passed);
    Ok(Treatment::Probe(probe.ok_or(Unmodelled::Opaque)?.into(), families::quirks(stem)))
}

impl Machine<'_> {
    /// Replaces the operands in `passed` with the result, and gives the further steps that this counts
    /// for. The live frames end at slot `end`.
    #[inline(never)]
    pub(super) fn run_opaque(
        &mut self,
        id: FunctionId,
        instruction: Value,
        end: usize,
    ) -> Result<u64, Cause> {
        let module = self.memory.module;
        let (function, node) = (&module.functions[id], &module.functions[id][instruction]);
        if let Some(CalleeKind::IdleAssembly(outputs)) = node.opaque_callee().map(|it| &it.kind) {
            self.pass_through(outputs, node.ty);
            return Ok(0);
        }
        let known = self.treatments.entry((id, instruction));
        match known.or_insert_with(|| treatment(&module.types, function, node)).clone()? {
            Treatment::Transfer(transfer) => {
                self.transfer_lanes(transfer, function, node, end).map(|()| 0)
            }
            Treatment::Probe(probe, quirks) => {
                self.run_probe(&probe, quirks, (function, node), end).map(|()| STEPS_IN_A_PROBE)
            }
        }
    }

    fn pass_through(&mut self, outputs: &[AssemblyOutput], result: Type) {
        let (types, operands) = (&self.memory.module.types, std::mem::take(&mut self.passed));
        let held = |(output, (ty, _)): (&AssemblyOutput, (Type, u64))| match *output {
            AssemblyOutput::Tied(position) => operands[position],
            // A compiler may repeat the assembly for each use.
            AssemblyOutput::Open => Datum::unknown(types.bits(ty.lane()), State::Undef),
        };
        self.passed.extend(outputs.iter().zip(types.leaves(result)).map(held));
    }
}

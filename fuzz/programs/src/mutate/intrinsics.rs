//! Puts one of the target's own intrinsics in the place of an operation on the same types.
//!
//! An intrinsic that the seed calls keeps its scalar constants. Only the back end knows their ranges,
//! and the reference would need a new compilation for each.

use phizz_ir::opaque::Probe;
use phizz_ir::{Op, Value};

use super::draft::Draft;

pub fn exchange(draft: &mut Draft, site: Value) -> Option<()> {
    let node = &draft.module.functions[draft.id][site];
    let is_wanted =
        node.op == Op::Opaque || matches!(node.op, Op::Binary(_)) && draft.choices.percent(10);
    let (ty, operands) = is_wanted.then(|| (node.ty, node.operands.clone()))?;
    let fits = |probe: &&Probe| {
        *probe.results == [ty] && probe.passed().eq(operands.iter().map(|&it| draft[it].ty))
    };
    let probe = draft.pick(&Vec::from_iter(draft.limits.repertoire(draft).iter().filter(fits)))?;
    let module = &mut draft.module;
    let call = probe.call(&module.functions[draft.id], &mut module.types, &operands);
    draft.rewrite(site, call)
}

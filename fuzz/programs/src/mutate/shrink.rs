//! Takes code away, so that operations meet which were apart, and so that descendants stay small.

use phizz_ir::input::Origin;
use phizz_ir::{Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::draft::Draft;
use crate::edit::control;

/// Has an instruction's users take one of its operands instead, or else a new parameter.
pub fn bypass(draft: &mut Draft, site: Value) -> Option<()> {
    let (ty, uses) = (draft[site].ty, draft.uses(site));
    // The function must still compute something.
    (!uses.is_empty() && draft.all_instructions().count() > 2).then_some(())?;
    let operand = draft.pick_use(site, |node| node.ty == ty && !node.op.is_constant());
    let new = match operand.filter(|_| draft[site].op != Op::Phi) {
        Some(chosen) => draft.operand(chosen),
        None if ty.lane().is_number() && uses.iter().all(|it| draft[it.user].op != Op::Return) => {
            let own = draft.parameters().find(|&it| draft[it].ty == ty);
            draft.add_parameter(ty, Origin::Drawn).or(own)?
        }
        None => return None,
    };
    draft.redirect(&uses, new);
    draft.remove(site);
    Some(())
}

/// Removes a store, a call or an assumption.
pub fn erase(draft: &mut Draft, site: Value) -> Option<()> {
    (draft[site].ty == Type::Void && !draft[site].op.is_terminator()).then(|| draft.remove(site))
}

/// Makes a branch or a switch go one way, or joins the blocks of a jump.
pub fn straighten(draft: &mut Draft, site: Value) -> Option<()> {
    matches!(draft[site].op, Op::Branch | Op::Switch | Op::Jump).then_some(())?;
    let target = draft.pick(&draft[site].blocks.clone())?;
    control::jump(draft, site, target)?;
    join(draft, site);
    Some(())
}

/// Removes a jump where that is simple.
pub fn join(function: &mut Function, jump: Value) {
    let phis = FxHashMap::from_iter(control::join(function, jump));
    function.replace_uses(&phis);
}

//! Has a value come from memory or go there, where a back end folds the access into its neighbour.

use phizz_ir::input::BUFFER_ALIGNMENT;
use phizz_ir::{Op, Sign, Type, Value};

use super::draft::Draft;
use crate::generate::Features;
use crate::wrap::widened;

pub fn load_argument(draft: &mut Draft, site: Value) -> Option<()> {
    let chosen = draft.pick_number(site, |node| matches!(node.op, Op::Parameter(_)))?;
    let old = draft.operand(chosen);
    let (ty, uses) = (draft[old].ty, draft.uses(old));
    let stored = stored_type(draft, ty).filter(|_| draft.is_free())?;
    let anchor = match uses[..] {
        [only] if draft.may_precede(only.user) => only.user,
        _ => draft.following(old)?,
    };
    let (pointer, alignment) = (draft.replace_parameter(old, Type::Ptr), alignment(draft, stored));
    draft.allow_accesses();
    let mut builder = draft.before(anchor);
    let loaded = builder.load(stored, pointer, alignment);
    let value = builder.resize(loaded, ty, Sign::Unsigned);
    draft.redirect(&uses, value);
    Some(())
}

/// Now and then over what it was computed from, for an instruction that updates memory.
pub fn store_result(draft: &mut Draft, site: Value) -> Option<()> {
    let result = draft.sole_result(site).filter(|&it| draft[it].ty.lane().is_number())?;
    let is_source = |&it: &Value| {
        matches!(draft[it].op, Op::Load { .. })
            && draft[it].ty == draft[result].ty
            && matches!(draft[draft[it].operands[0]].op, Op::Parameter(_))
    };
    let source = draft.available(site).into_iter().find(is_source);
    match source.filter(|_| !draft.limits.settings.target.is_wave() && draft.choices.percent(50)) {
        Some(load) => {
            let (pointer, alignment) =
                (draft[load].operands[0], alignment(draft, draft[result].ty));
            draft.allow_accesses();
            draft.before(site).store(result, pointer, alignment);
        }
        None => store(draft, result, site)?,
    }
    draft.set_result(site, None);
    Some(())
}

/// Stores a value through a new parameter.
pub fn store(draft: &mut Draft, value: Value, anchor: Value) -> Option<()> {
    let ty = stored_type(draft, draft[value].ty)?;
    let (pointer, alignment, sign) = (draft.add_pointer()?, alignment(draft, ty), draft.sign());
    let mut builder = draft.before(anchor);
    let value = builder.resize(value, ty, sign);
    builder.store(value, pointer, alignment);
    Some(())
}

/// A type of whole bytes that holds a value, if the program may keep that in memory.
pub fn stored_type(draft: &Draft, ty: Type) -> Option<Type> {
    let has_whole_bytes = draft.module.types.bits(ty.lane()).is_multiple_of(8);
    let stored = if has_whole_bytes { ty } else { widened(ty) };
    (draft.limits.has(Features::MEMORY) && draft.limits.takes_type(stored)).then_some(stored)
}

/// Mostly that of the whole, and else that of a lane.
fn alignment(draft: &mut Draft, ty: Type) -> u32 {
    let unit = draft.choices.pick(&[ty, ty, ty.lane()]);
    draft.module.types.alignment(unit).min(BUFFER_ALIGNMENT) as u32
}

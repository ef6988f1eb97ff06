//! Changes what an instruction claims of its operands: its flags, and the alignment of an access.

use phizz_ir::{Flags, Op, Value};

use super::draft::Draft;

/// With these a result is left open.
pub const LOOSENING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::AFN);
/// The others make an instruction a call.
const NEVER_ADDED: Flags = LOOSENING.union(Flags::CONSTRAINED).union(Flags::LIBRARY);

/// The greatest alignment that every buffer can have.
const MOST_ALIGNMENT: u32 = phizz_ir::input::BUFFER_ALIGNMENT as u32;

pub fn toggle(draft: &mut Draft, site: Value) -> Option<()> {
    let (mut node, types) = (draft[site].clone(), &draft.module.types);
    let missing = draft.limits.settings.release.missing_flags(node.op, node.ty, types);
    let allowed = (node.op.allowed_flags() | node.op.float_flags(node.ty, types)) - missing;
    let loosening = node.flags & LOOSENING;
    let candidates = Vec::from_iter((allowed - NEVER_ADDED).iter());
    match draft.choices.below(10) {
        _ if !loosening.is_empty() => node.flags -= loosening,
        0 => node.flags &= NEVER_ADDED,
        _ => node.flags ^= draft.pick(&candidates)?,
    }
    draft.rewrite(site, node)
}

pub fn realign(draft: &mut Draft, site: Value) -> Option<()> {
    let mut node = draft[site].clone();
    let (Op::Load { alignment } | Op::Store { alignment }) = &mut node.op else { return None };
    let old = *alignment;
    *alignment =
        draft.choices.pick(&[1, (old / 2).max(1), old.saturating_mul(2).min(MOST_ALIGNMENT)]);
    draft.rewrite(site, node)
}

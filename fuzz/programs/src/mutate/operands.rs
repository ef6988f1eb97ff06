//! Gives an instruction its operands in another order, or another operand.

use phizz_ir::input::Origin;
use phizz_ir::{Op, Type, Value};

use super::constants;
use super::convert::convert;
use super::draft::Draft;

/// Exchanges two operands of one type, or the targets of a branch.
pub fn swap(draft: &mut Draft, site: Value) -> Option<()> {
    let mut node = draft[site].clone();
    if node.op == Op::Branch {
        node.blocks.swap(0, 1);
        return draft.rewrite(site, node);
    }
    let (count, ty) = (node.operands.len().min(8), |index: usize| draft[node.operands[index]].ty);
    let pairs = (0..count).flat_map(|first| (0..first).map(move |second| (first, second)));
    let pairs = Vec::from_iter(pairs.filter(|&(first, second)| ty(first) == ty(second)));
    let (first, second) = draft.pick(&pairs)?;
    node.operands.swap(first, second);
    // A phi's operands are each at hand only in their own block.
    let is_everywhere = |index: usize| !draft[node.operands[index]].op.is_instruction();
    (node.op != Op::Phi || is_everywhere(first) && is_everywhere(second))
        .then(|| draft.rewrite(site, node))?
}

/// With any value that dominates it, which is now and then converted.
pub fn replace(draft: &mut Draft, site: Value) -> Option<()> {
    let chosen = draft.pick_use(site, |node| !matches!(node.op, Op::Global(_)))?;
    let (old, anchor) = (draft.operand(chosen), draft.anchor(chosen));
    let (ty, sign) = (draft[old].ty, draft.sign());
    let converts = ty.lane().is_int() && draft.may_precede(anchor) && draft.choices.percent(15);
    let suits =
        |value, other: Type| value != old && (other == ty || converts && other.lane().is_int());
    let new = draft.pick_available(anchor, suits)?;
    let new = if converts { convert(&mut draft.before(anchor), new, ty, sign) } else { new };
    draft.set_operand(chosen, new)
}

/// Hides what was known of a constant or of a computed value, or parts two uses of a parameter.
pub fn to_parameter(draft: &mut Draft, site: Value) -> Option<()> {
    let chosen = draft.pick_number(site, |_| true)?;
    let old = draft.operand(chosen);
    let (ty, uses) = (draft[old].ty, draft.uses(old));
    let is_only_use = uses.len() == 1 && matches!(draft[old].op, Op::Parameter(_));
    (!is_only_use && draft[site].op != Op::Return).then_some(())?;
    let bits = draft.constant_bits(old).filter(|_| ty.is_int() && !ty.is_wide());
    let parameter = draft.add_parameter(ty, bits.map_or(Origin::Drawn, Origin::Near))?;
    draft.set_operand(chosen, parameter)
}

/// Another operand stays variable, or else the compiler would only fold the instruction.
pub fn to_constant(draft: &mut Draft, site: Value) -> Option<()> {
    let variables = draft[site].operands.iter().filter(|&&it| !draft[it].op.is_constant());
    (variables.count() > 1 || draft.choices.percent(5)).then_some(())?;
    let chosen = draft.pick_number(site, |node| !node.op.is_constant())?;
    let ty = draft[draft.operand(chosen)].ty;
    let mut constant = constants::fresh(draft, ty);
    if ty.is_fixed_vector() && draft.choices.percent(30) {
        constant = constants::near(draft, constant);
    }
    constants::set(draft, chosen, constant)
}

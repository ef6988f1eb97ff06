//! Spreads code over blocks. A selector sees one block at a time, and learns late what a phi holds.

use phizz_ir::graph::{Dominators, Graph};
use phizz_ir::input::Origin;
use phizz_ir::{Block, Builder, CastOp, Function, Node, Op, Position, Type, Value};

use super::draft::Draft;
use super::insert::Insertion;
use super::{constants, memory};
use crate::edit::control::move_rest;
use crate::edit::tidy::has_effect;

/// Ends a block before an instruction, and gives its two parts. The first has no terminator.
pub fn split(function: &mut Function, anchor: Value) -> [Block; 2] {
    gather_allocas(function);
    let head = function.block_of(anchor).expect("an anchor is in a block");
    let tail = add_block_after(function, head);
    move_rest(function, Some(anchor), head, tail);
    [head, tail]
}

/// Moves the entry block's allocas to its start, where they stay in it when it is split.
pub fn gather_allocas(function: &mut Function) {
    let is_alloca = |&it: &Value| matches!(function[it].op, Op::Alloca { .. });
    let allocas = Vec::from_iter(function.instructions(function.entry()).filter(is_alloca));
    for &alloca in allocas.iter().rev() {
        function.remove(alloca);
        function.insert(alloca, Position::Start(function.entry()));
    }
}

fn add_block_after(function: &mut Function, previous: Block) -> Block {
    let position =
        function.layout.iter().position(|&it| it == previous).expect("it is in the layout");
    let block = function.add_block();
    function.layout[position + 1..].rotate_right(1);
    block
}

/// A branch round a block that has only a jump.
struct Detour {
    head: Block,
    side: Block,
    tail: Block,
}

impl Detour {
    fn before(function: &mut Function, anchor: Value, condition: Value) -> Detour {
        let [head, tail] = split(function, anchor);
        let side = add_block_after(function, head);
        Builder::new(function, Position::End(head)).branch(condition, side, tail);
        Builder::new(function, Position::End(side)).jump(tail);
        Detour { head, side, tail }
    }

    /// On a new parameter, or on something that is at hand.
    fn on_any_condition(draft: &mut Draft, anchor: Value) -> Option<Detour> {
        draft.may_precede(anchor).then_some(())?;
        let parameter =
            draft.choices.percent(50).then(|| draft.add_parameter(Type::BOOL, Origin::Drawn));
        let condition = parameter.flatten().or_else(|| {
            let value = draft.pick_available(anchor, |_, ty| ty.is_int())?;
            if draft[value].ty == Type::BOOL {
                Some(value)
            } else {
                Insertion { draft, anchor }.comparison(value)
            }
        })?;
        Some(Detour::before(draft, anchor, condition))
    }

    fn phi(&self, function: &mut Function, [taken, skipped]: [Value; 2]) -> Value {
        let phi = Node::new(Op::Phi, function[taken].ty, &[taken, skipped])
            .with_blocks(&[self.side, self.head]);
        Builder::new(function, Position::Start(self.tail)).push(phi)
    }

    /// Puts a store on it if it can, without which a compiler would take the branch out again.
    fn anchor_with_store(&self, draft: &mut Draft) {
        let (zero, jump) = (draft.zero(Type::I32), draft.terminator(self.side));
        memory::store(draft, zero, jump);
    }

    fn take_in(&self, function: &mut Function, instruction: Value) {
        function.remove(instruction);
        function.insert(instruction, Position::Start(self.side));
    }
}

/// Behind a phi of that constant, or of it and a neighbour, or behind an operation that does nothing.
pub fn hide_constant(draft: &mut Draft, site: Value) -> Option<()> {
    let chosen = draft.pick_number(site, |node| {
        node.op.is_constant() && !matches!(node.op, Op::Poison | Op::Undef)
    })?;
    let constant = draft.operand(chosen);
    let ty = draft[constant].ty;
    draft.may_precede(site).then_some(())?;
    let hidden = match draft.choices.below(8) {
        0 => draft.before(site).instruction(Op::Freeze, ty, &[constant]),
        1 => draft.before(site).cast(CastOp::Bitcast, constant, ty),
        2 => {
            let [head, tail] = split(draft, site);
            Builder::new(draft, Position::End(head)).jump(tail);
            draft.before(site).push(Node::new(Op::Phi, ty, &[constant]).with_blocks(&[head]))
        }
        choice => {
            let other = if choice < 6 { constant } else { constants::near(draft, constant) };
            let detour = Detour::on_any_condition(draft, site)?;
            if draft.choices.percent(60) {
                detour.anchor_with_store(draft);
            }
            detour.phi(draft, [other, constant])
        }
    };
    draft.redirect(&[chosen], hidden);
    Some(())
}

/// Parts an instruction from its operands, with a branch between them.
pub fn split_block(draft: &mut Draft, site: Value) -> Option<()> {
    draft.previous(site)?;
    Detour::on_any_condition(draft, site).map(|detour| detour.anchor_with_store(draft))
}

/// Where the instruction is skipped, an operand or some other value takes its place.
pub fn put_under_condition(draft: &mut Draft, site: Value) -> Option<()> {
    let Node { op, ty, .. } = draft[site];
    (!op.is_terminator() && (ty == Type::Void || ty.lane().is_number())).then_some(())?;
    let operand = draft[site].operands.iter().copied().find(|&it| draft[it].ty == ty);
    let (detour, uses) = (Detour::on_any_condition(draft, site)?, draft.uses(site));
    detour.take_in(draft, site);
    if ty != Type::Void {
        let anchor = draft.terminator(detour.head);
        let operand = operand.filter(|_| draft.choices.percent(50));
        let otherwise = operand.unwrap_or_else(|| Insertion { draft, anchor }.partner(site));
        let phi = detour.phi(draft, [site, otherwise]);
        draft.redirect(&uses, phi);
    }
    Some(())
}

pub fn branch_for_select(draft: &mut Draft, site: Value) -> Option<()> {
    let (Op::Select, &[condition, taken, skipped]) = (draft[site].op, &draft[site].operands[..])
    else {
        return None;
    };
    (draft[condition].ty == Type::BOOL).then_some(())?;
    let sinks = is_movable(draft, taken) && draft.uses(taken).len() == 1;
    let (detour, uses) = (Detour::before(draft, site, condition), draft.uses(site));
    if sinks {
        detour.take_in(draft, taken);
    }
    let phi = detour.phi(draft, [taken, skipped]);
    draft.redirect(&uses, phi);
    Some(())
}

fn is_movable(draft: &Draft, value: Value) -> bool {
    draft[value].op.is_instruction() && draft.may_precede(value) && !has_effect(&draft[value])
}

/// Sinks an instruction to its only user, or hoists it into the block that dominates its own. An
/// access may also pass the instruction before it.
pub fn move_instruction(draft: &mut Draft, site: Value) -> Option<()> {
    let (block, is_access) =
        (draft.block_of(site)?, matches!(draft[site].op, Op::Load { .. } | Op::Store { .. }));
    let anchor = match (&draft.uses(site)[..], draft.choices.below(3)) {
        (_, 0) if is_access => draft.previous(site)?,
        _ if !is_movable(draft, site) || draft.layout.len() == 1 && !is_access => return None,
        (&[only], 1) => Some(draft.anchor(only)).filter(|&it| draft.next(site) != Some(it))?,
        _ => draft.terminator(Dominators::new(&Graph::of(draft)).parent(block)?),
    };
    let available = draft.available(anchor);
    let is_at_hand = |it: &Value| !draft[*it].op.is_instruction() || available.contains(it);
    (draft.may_precede(anchor) && draft[site].operands.iter().all(is_at_hand)).then(|| {
        draft.remove(site);
        draft.insert(site, Position::Before(anchor));
    })
}

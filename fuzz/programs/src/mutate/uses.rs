//! Gives a value a further use. Many transformations hold only for a value with one, or must leave
//! the old value in place for the others.

use phizz_ir::{BinaryOp, Op, Type, Value};

use super::convert::convert;
use super::draft::{Draft, Use};
use super::{constants, memory, opcodes, operands, predicates};
use crate::edit::tidy::has_effect;

pub fn add(draft: &mut Draft, site: Value) -> Option<()> {
    let is_returned = draft.uses(site).iter().all(|it| draft[it.user].op == Op::Return);
    (!is_returned).then(|| observe(draft, site))?
}

/// Adds a copy of an instruction that differs a little, so that its operands have two related users.
pub fn add_relative(draft: &mut Draft, site: Value) -> Option<()> {
    let node = draft[site].clone();
    (!has_effect(&node) && draft.may_precede(site)).then_some(())?;
    let copy = draft.before(site).push(node);
    let change = draft.choices.pick(&[
        opcodes::change,
        predicates::change,
        operands::swap,
        constants::change_one,
    ]);
    change(draft, copy)?;
    observe(draft, copy)
}

/// Stores a value through a new parameter, or mixes it into the result.
fn observe(draft: &mut Draft, value: Value) -> Option<()> {
    let ty = draft[value].ty;
    (ty.lane().is_number() || ty == Type::Ptr).then_some(())?;
    let next = draft.following(value)?;
    if draft.choices.percent(70) && memory::store(draft, value, next).is_some() {
        return Some(());
    }
    let is_reached =
        |&it: &Value| draft[it].op == Op::Return && draft.available(it).contains(&value);
    let user = draft.all_instructions().find(is_reached).filter(|_| ty != Type::Ptr)?;
    let result =
        draft[user].operands.first().copied().filter(|&it| draft[it].ty.lane().is_int())?;
    let (sign, op) =
        (draft.sign(), draft.choices.pick(&[BinaryOp::Xor, BinaryOp::Add, BinaryOp::Sub]));
    let (ty, mut builder) = (draft[result].ty, draft.before(user));
    let term = convert(&mut builder, value, ty, sign);
    let mixed = builder.binary(op, result, term);
    draft.set_operand(Use { user, index: 0 }, mixed)
}

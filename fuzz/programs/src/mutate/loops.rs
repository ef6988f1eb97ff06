//! Puts code into a counted loop: as a recurrence, or once for each element of some arrays.

use std::iter::successors;

use phizz_ir::{
    BinaryOp, Block, Builder, Function, Node, Op, Position, Predicate, Sign, Type, Value,
};

use super::branches::split;
use super::draft::{Draft, Use};
use super::memory::stored_type;
use crate::generate::Features;

/// The most instructions that a recurrence takes in.
const MOST_REPEATED: u32 = 6;
/// The largest function that is run over arrays.
const MOST_MAPPED: usize = 24;

/// A loop of one block, whose counter starts at zero.
struct CountedLoop {
    head: Block,
    body: Block,
    counter: Value,
}

impl CountedLoop {
    /// Round the instructions from `first` to just before `end`. It runs `trips` times, and at least once.
    fn around(function: &mut Function, [first, end]: [Value; 2], trips: Value) -> CountedLoop {
        let ([head, body], [_, exit]) = (split(function, first), split(function, end));
        let ty = function[trips].ty;
        Builder::new(function, Position::End(head)).jump(body);
        let zero = function.zero(ty);
        let counted = CountedLoop { head, body, counter: zero };
        let counter = counted.phi(function, zero);
        let mut builder = Builder::new(function, Position::End(body));
        let next = builder.binary_constant(BinaryOp::Add, counter, 1);
        let goes_on = builder.compare(Predicate::Ult, next, trips);
        builder.branch(goes_on, body, exit);
        function[counter].add_incoming(body, next);
        CountedLoop { counter, ..counted }
    }

    /// It lacks the value that comes round.
    fn phi(&self, function: &mut Function, start: Value) -> Value {
        let phi = Node::new(Op::Phi, function[start].ty, &[start]).with_blocks(&[self.head]);
        Builder::new(function, Position::Start(self.body)).push(phi)
    }
}

/// A constant, or the low bits of a new parameter.
fn trip_count(draft: &mut Draft, anchor: Value, ty: Type, most: u32) -> Value {
    let origin = phizz_ir::input::Origin::Drawn;
    match draft.choices.percent(50).then(|| draft.add_parameter(ty, origin)).flatten() {
        Some(parameter) => {
            draft.before(anchor).binary_constant(BinaryOp::And, parameter, (most - 1).into())
        }
        None => {
            let any = draft.choices.between(2, most);
            let trips = draft.choices.pick(&[most / 2, most, any]);
            draft.integer(ty, trips.into())
        }
    }
}

/// Repeats a few instructions. One operand becomes what the last of its type gave, or the counter.
pub fn repeat(draft: &mut Draft, site: Value) -> Option<()> {
    (draft.limits.has(Features::LOOPS) && draft.may_precede(site)).then_some(())?;
    let chosen = draft.pick_number(site, |_| true)?;
    let length = draft.choices.between(1, MOST_REPEATED) as usize;
    let may_repeat = |&it: &Value| {
        !draft[it].op.is_terminator()
            && !matches!(draft[it].op, Op::Alloca { .. } | Op::DynamicAlloca { .. })
    };
    let run = Vec::from_iter(
        successors(Some(site), |&it| draft.next(it)).take_while(may_repeat).take(length),
    );
    let end = draft.next(*run.last()?).filter(|&it| draft.may_precede(it))?;
    let start = draft.operand(chosen);
    let ty = draft[start].ty;
    let carried = run.iter().rev().copied().find(|&it| draft[it].ty == ty);
    let carried = carried.filter(|_| !ty.is_int() || draft.choices.percent(70));
    (carried.is_some() || ty.is_int()).then_some(())?;

    let trips = trip_count(draft, site, Type::I32, 8);
    let counted = CountedLoop::around(draft, [site, end], trips);
    let phi = counted.phi(draft, start);
    let next = carried.unwrap_or_else(|| draft.before(site).binary_constant(BinaryOp::Add, phi, 1));
    draft[phi].add_incoming(counted.body, next);
    let is_inside = |it: &Use| run.contains(&it.user);
    let uses = match draft[start].op.is_constant() {
        true => vec![chosen],
        false => draft.uses(start).into_iter().filter(is_inside).collect(),
    };
    draft.redirect(&uses, phi);
    Some(())
}

/// Makes a function of one block the body of a loop that a vectoriser takes. Most parameters become
/// arrays, and the results are stored in another or reduced to one.
pub fn over_arrays(draft: &mut Draft, site: Value) -> Option<()> {
    let result = draft.sole_result(site).filter(|&it| draft[it].ty.is_number())?;
    let is_plain = |node: &Node| !node.ty.lane().is_pointer() && !node.ty.is_vector();
    let is_fit = draft.limits.has(Features::LOOPS)
        && draft.layout.len() == 1
        && draft[result].op.is_instruction()
        && draft.all_instructions().count() <= MOST_MAPPED
        && draft.nodes_in_use().all(is_plain);
    let (first, ty) =
        (draft.first(draft.entry())?, stored_type(draft, draft[result].ty).filter(|_| is_fit)?);
    let results = match ty.is_int() && draft.choices.percent(30) {
        true => None,
        false => Some(draft.add_pointer()?),
    };
    draft.allow_accesses();
    let trips = trip_count(draft, first, draft.module.types.layout().pointer_integer(), 32);
    let counted = CountedLoop::around(draft, [first, site], trips);
    let element = |draft: &mut Draft, anchor, array, ty| {
        let alignment = draft.module.types.alignment(ty).min(16) as u32;
        (
            draft.before(anchor).instruction(
                Op::ElementPointer(ty),
                Type::Ptr,
                &[array, counted.counter],
            ),
            alignment,
        )
    };

    let anchor = draft.following(result).expect("the loop has its counter");
    let term = draft.before(anchor).resize(result, ty, Sign::Unsigned);
    let returned = match results {
        Some(array) => {
            let (address, alignment) = element(draft, anchor, array, ty);
            draft.before(anchor).store(term, address, alignment);
            None
        }
        None => {
            use BinaryOp::*;
            let (op, zero) = (draft.choices.pick(&[Add, Add, Xor, Or, SMax, UMax]), draft.zero(ty));
            let sum = counted.phi(draft, zero);
            let next = draft.before(anchor).binary(op, sum, term);
            draft[sum].add_incoming(counted.body, next);
            Some(next)
        }
    };
    draft.set_result(site, returned);
    for (index, parameter) in draft.parameters().enumerate() {
        let (own, uses) = (draft[parameter].ty, draft.uses(parameter));
        let is_array =
            own.is_number() && !uses.is_empty() && (index == 0 || draft.choices.percent(75));
        if let Some(ty) = stored_type(draft, own).filter(|_| is_array) {
            let array = draft.replace_parameter(parameter, Type::Ptr);
            let (address, alignment) = element(draft, first, array, ty);
            let loaded = draft.before(first).load(ty, address, alignment);
            let value = draft.before(first).resize(loaded, own, Sign::Unsigned);
            draft.redirect(&uses, value);
        }
    }
    Some(())
}

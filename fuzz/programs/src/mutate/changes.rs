//! Random changes to a case. They may leave it invalid or undefined, and it is then thrown away.

use phizz_ir::atomic::{AtomicOp, MemoryOrder, Update};
use phizz_ir::float::{FloatOp, FloatPredicate};
use phizz_ir::input::choices::Choices;
use phizz_ir::input::numbers::{nearby, notable};
use phizz_ir::input::{Argument, Drawer};
use phizz_ir::{
    BinaryOp, Builder, Flags, Function, FunctionId, Op, Position, Predicate, Sign, Type, Value,
};
use strum::VariantArray;

use crate::case::Case;
use crate::generate::Settings;

fn pick<T: Copy>(items: &[T], choices: &mut Choices) -> Option<T> {
    items.get(choices.index(items.len())).copied()
}

/// The parameters, and the values in the block of `user` that come before it.
fn in_scope(function: &Function, user: Value, fits: impl Fn(Type) -> bool) -> Vec<Value> {
    let earlier = std::iter::successors(function.previous(user), |&value| function.previous(value));
    function.parameters().chain(earlier).filter(|&value| fits(function[value].ty)).collect()
}

/// One to three changes, to instructions, inputs or the limit on registers.
pub fn change(case: &Case, settings: &Settings, choices: &mut Choices) -> Case {
    let mut case = case.clone();
    for _ in 0..choices.between(1, 3) {
        match choices.below(10) {
            0 => {
                case.headers.registers =
                    settings.registers.clone().map(|it| choices.between(*it.start(), *it.end()))
            }
            1 | 2 => _ = change_input(&mut case, choices),
            _ => {
                let id = pick(&Vec::from_iter(case.module.functions.keys()), choices)
                    .unwrap_or(case.entry);
                change_instruction(&mut case.module.functions[id], choices);
            }
        }
    }
    case
}

fn change_input(case: &mut Case, choices: &mut Choices) -> Option<()> {
    let (module, trial) = (&case.module, choices.index(case.trials.len()));
    let mut drawer = Drawer::guessing(module, case.entry, module.functions.keys(), choices.word());
    drawer.vary(&mut case.trials.get_mut(trial)?.input);
    Some(())
}

fn change_instruction(function: &mut Function, choices: &mut Choices) -> Option<()> {
    let value = pick(&Vec::from_iter(function.all_instructions()), choices)?;
    let node = &mut function[value];
    match (node.op, choices.below(4)) {
        (Op::Binary(_), 0) => {
            (node.op, node.flags) = (Op::Binary(pick(BinaryOp::VARIANTS, choices)?), Flags::empty())
        }
        (Op::Compare(_), 0) => node.op = Op::Compare(pick(Predicate::VARIANTS, choices)?),
        (Op::FloatCompare(_), 0) => {
            node.op = Op::FloatCompare(pick(FloatPredicate::VARIANTS, choices)?)
        }
        (Op::Atomic(mut atomic), choice @ (0 | 1)) => {
            match &mut atomic.op {
                AtomicOp::Update(update) if choice == 0 => {
                    *update = pick(Update::VARIANTS, choices)?
                }
                _ => atomic.order = pick(MemoryOrder::VARIANTS, choices)?,
            }
            node.op = Op::Atomic(atomic);
        }
        (Op::Float(op), 0) => {
            let is_alike = |other: &FloatOp| other.form() == op.form() && !other.is_approximate();
            let others = Vec::from_iter(FloatOp::VARIANTS.iter().copied().filter(is_alike));
            (node.op, node.flags) = (Op::Float(pick(&others, choices)?), Flags::empty())
        }
        (Op::Float(_) | Op::FloatCompare(_), 1) => {
            node.flags ^= pick(&[Flags::NNAN, Flags::NINF, Flags::NSZ, Flags::CONTRACT], choices)?
        }
        (Op::Binary(_) | Op::Cast(_), 1) => {
            node.flags ^= Flags::from_bits_truncate(choices.word() as _) & node.op.allowed_flags()
        }
        _ => {
            let index = choices.index(node.operands.len());
            let operand = *node.operands.get(index)?;
            function[value].operands[index] = other_operand(function, value, operand, choices)?;
        }
    }
    Some(())
}

/// A nearby constant, another value of the same type, or a new operation on the old operand.
fn other_operand(
    function: &mut Function,
    user: Value,
    old: Value,
    choices: &mut Choices,
) -> Option<Value> {
    let ty = function[old].ty;
    if let Some(bits) = function.constant_bits(old).filter(|_| ty.is_int() && choices.percent(50)) {
        return Some(function.integer(ty, nearby(choices, bits, ty.bits())));
    }
    if !ty.is_int() || function[user].op == Op::Phi || choices.percent(33) {
        return pick(&in_scope(function, user, |other| other == ty), choices);
    }
    let other =
        pick(&in_scope(function, user, Type::is_int), choices).filter(|_| choices.percent(50));
    let mut builder = Builder::new(function, Position::Before(user));
    let other = match other {
        Some(other) => builder.resize(other, ty, pick(Sign::VARIANTS, choices)?),
        None => builder.integer(ty, notable(choices, ty.bits())),
    };
    Some(builder.binary(pick(BinaryOp::VARIANTS, choices)?, old, other))
}

/// Adds `other` to a case, calls it from the entry, and mixes its result into an operand.
pub fn call(case: &Case, mut other: Case, choices: &mut Choices) -> Case {
    let prefix = format!("m{}.", case.module.functions.len());
    other.rename_symbols(|name| format!("{prefix}{name}"));
    let mut case = case.clone();
    let callee = case.module.append(other.module)[&other.entry];
    let arguments = other.trials.first().map_or(&[][..], |trial| &trial.input.arguments);
    add_call(&mut case, callee, arguments, choices);
    case
}

/// An argument is a value of the caller, or else the number that the callee was run on.
fn add_call(
    case: &mut Case,
    callee: FunctionId,
    known: &[Argument],
    choices: &mut Choices,
) -> Option<()> {
    let signature = case.module.functions[callee].signature.clone();
    let function = &mut case.module.functions[case.entry];
    let user = pick(
        &Vec::from_iter(function.all_instructions().filter(|&value| function[value].op != Op::Phi)),
        choices,
    )?;
    let mut arguments = Vec::new();
    for (parameter, known) in signature.parameters.iter().zip(known) {
        let own = pick(&in_scope(function, user, |ty| ty == parameter.ty), choices);
        arguments.push(match *known {
            Argument::Scalar(bits) if own.is_none() || choices.percent(50) => {
                function.integer(parameter.ty, bits)
            }
            _ => own.unwrap_or_else(|| function.zero(parameter.ty)),
        });
    }
    let mut builder = Builder::new(function, Position::Before(user));
    let result = builder.instruction(Op::Call(callee), signature.result.ty, &arguments);
    let operand = *builder[user].operands.first()?;
    let ty = builder[operand].ty;
    if ty.is_int() && signature.result.ty.is_int() {
        let result = builder.resize(result, ty, Sign::Unsigned);
        builder[user].operands[0] = builder.binary(BinaryOp::Xor, operand, result);
    }
    Some(())
}

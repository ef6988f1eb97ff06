//! Random changes to a case. They may leave it invalid or undefined, and it is then thrown away.

use phizz_ir::input::Argument;
use phizz_ir::{
    BinaryOp, Builder, Flags, Function, Op, Position, Predicate, Program, Sign, Type, Value, mask,
};
use rand::RngExt;
use strum::VariantArray;

use super::Random;
use crate::case::Case;
use crate::generate::Settings;

fn pick<T: Copy>(items: &[T], random: &mut Random) -> Option<T> {
    items.get(random.random_range(..items.len().max(1))).copied()
}

/// A number near `bits`, or one at an edge.
fn nearby(bits: u128, width: u32, random: &mut Random) -> u128 {
    let power = 1 << random.random_range(..width.max(1));
    let near = [
        bits ^ power,
        bits.wrapping_add(1),
        bits.wrapping_sub(1),
        !bits,
        bits >> 1,
        power,
        power - 1,
        random.random(),
    ];
    near[random.random_range(..near.len())] & mask(width)
}

/// The parameters, and the values in the block of `user` that come before it.
fn in_scope(function: &Function, user: Value, fits: impl Fn(Type) -> bool) -> Vec<Value> {
    let earlier = std::iter::successors(function.previous(user), |&value| function.previous(value));
    function.parameters().chain(earlier).filter(|&value| fits(function[value].ty)).collect()
}

/// One to three changes, to instructions, inputs or the limit on registers.
pub fn change(case: &Case, settings: &Settings, random: &mut Random) -> Case {
    let mut case = case.clone();
    for _ in 0..random.random_range(1..=3) {
        match random.random_range(..10u32) {
            0 => {
                case.headers.registers =
                    settings.registers.clone().map(|it| random.random_range(it))
            }
            1 | 2 => _ = change_input(&mut case, random),
            _ => {
                let id = pick(&Vec::from_iter(case.module.functions.keys()), random)
                    .unwrap_or(case.entry);
                change_instruction(&mut case.module.functions[id], random);
            }
        }
    }
    case
}

fn change_input(case: &mut Case, random: &mut Random) -> Option<()> {
    let trial = random.random_range(..case.trials.len().max(1));
    let input = &mut case.trials.get_mut(trial)?.input;
    let index = random.random_range(..input.arguments.len().max(1));
    match (
        input.arguments.get_mut(index)?,
        case.module.functions[case.entry].signature.parameters[index].ty,
    ) {
        (Argument::Scalar(bits), Type::Int(width)) => *bits = nearby(*bits, width.into(), random),
        (Argument::Pointer(pointer), _) => {
            let bytes = &mut input.buffers[pointer.buffer].bytes;
            let at = random.random_range(..bytes.len().max(1));
            *bytes.get_mut(at)? = random.random();
        }
        _ => {}
    }
    Some(())
}

fn change_instruction(function: &mut Function, random: &mut Random) -> Option<()> {
    let value = pick(&Vec::from_iter(function.all_instructions()), random)?;
    let node = &mut function[value];
    match (node.op, random.random_range(..4u32)) {
        (Op::Binary(_), 0) => {
            (node.op, node.flags) = (Op::Binary(pick(BinaryOp::VARIANTS, random)?), Flags::empty())
        }
        (Op::Compare(_), 0) => node.op = Op::Compare(pick(Predicate::VARIANTS, random)?),
        (Op::Binary(_) | Op::Cast(_), 1) => {
            node.flags ^= Flags::from_bits_truncate(random.random()) & node.op.allowed_flags()
        }
        _ => {
            let index = random.random_range(..node.operands.len().max(1));
            let operand = *node.operands.get(index)?;
            function[value].operands[index] = other_operand(function, value, operand, random)?;
        }
    }
    Some(())
}

/// A nearby constant, another value of the same type, or a new operation on the old operand.
fn other_operand(
    function: &mut Function,
    user: Value,
    old: Value,
    random: &mut Random,
) -> Option<Value> {
    let ty = function[old].ty;
    if let Some(bits) = function.constant_bits(old).filter(|_| ty.is_int() && random.random()) {
        return Some(function.integer(ty, nearby(bits, ty.bits(), random)));
    }
    if !ty.is_int() || function[user].op == Op::Phi || random.random_ratio(1, 3) {
        return pick(&in_scope(function, user, |other| other == ty), random);
    }
    let other = pick(&in_scope(function, user, Type::is_int), random).filter(|_| random.random());
    let mut builder = Builder::new(function, Position::Before(user));
    let other = match other {
        Some(other) => builder.resize(other, ty, pick(Sign::VARIANTS, random)?),
        None => builder.integer(ty, nearby(0, ty.bits(), random)),
    };
    Some(builder.binary(pick(BinaryOp::VARIANTS, random)?, old, other))
}

/// Adds `other` to a case, calls it from the entry, and mixes its result into an operand.
pub fn call(case: &Case, mut other: Case, random: &mut Random) -> Case {
    let prefix = format!("m{}.", case.module.functions.len());
    other.rename_symbols(|name| format!("{prefix}{name}"));
    let callee = &other.module.functions[other.entry].name.clone();
    let mut program = Program { module: case.module.clone(), ..Program::default() };
    program.append(Program { module: other.module, ..Program::default() });
    let mut case = Case { module: program.module, ..case.clone() };
    let arguments = other.trials.first().map_or(&[][..], |trial| &trial.input.arguments);
    add_call(&mut case, callee, arguments, random);
    case
}

/// An argument is a value of the caller, or else the number that the callee was run on.
fn add_call(case: &mut Case, callee: &str, known: &[Argument], random: &mut Random) -> Option<()> {
    let callee = case.module.function_named(callee)?;
    let signature = case.module.functions[callee].signature.clone();
    let function = &mut case.module.functions[case.entry];
    let user = pick(
        &Vec::from_iter(function.all_instructions().filter(|&value| function[value].op != Op::Phi)),
        random,
    )?;
    let mut arguments = Vec::new();
    for (parameter, known) in signature.parameters.iter().zip(known) {
        let own = pick(&in_scope(function, user, |ty| ty == parameter.ty), random);
        arguments.push(match *known {
            Argument::Scalar(bits) if own.is_none() || random.random() => {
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

//! Gives a comparison another predicate, mostly one that differs in one respect.

use phizz_ir::float::FloatPredicate;
use phizz_ir::input::choices::Choices;
use phizz_ir::vector::{Comparison, ExplicitOp, VectorOp};
use phizz_ir::{Op, Predicate, Value};
use strum::VariantArray;

use super::draft::Draft;
use super::opcodes::{self, other};

pub fn change(draft: &mut Draft, site: Value) -> Option<()> {
    let op = alternative(draft[site].op, &mut draft.choices)?;
    opcodes::set(draft, site, op)
}

fn alternative(op: Op, choices: &mut Choices) -> Option<Op> {
    use VectorOp::{Compare, Explicit, While};
    Some(match op {
        Op::Compare(old) => Op::Compare(integer(old, choices)?),
        Op::FloatCompare(old) => Op::FloatCompare(float(old, choices)),
        Op::Vector(op) => Op::Vector(match op {
            Compare(Comparison::Integer(old)) => {
                Compare(Comparison::Integer(integer(old, choices)?))
            }
            Compare(Comparison::Float(old)) => Compare(Comparison::Float(float(old, choices))),
            While(old) => While(integer(old, choices)?),
            Explicit(op) => Explicit(ExplicitOp::of_plain(alternative(op.plain()?, choices)?)?),
            _ => return None,
        }),
        _ => return None,
    })
}

fn integer(old: Predicate, choices: &mut Choices) -> Option<Predicate> {
    use Predicate::*;
    let other_sign = [(Ult, Slt), (Ule, Sle), (Ugt, Sgt), (Uge, Sge)].into_iter().find_map(
        |(unsigned, signed)| {
            [unsigned, signed].contains(&old).then_some(if old == signed {
                unsigned
            } else {
                signed
            })
        },
    );
    match (other_sign, choices.below(10)) {
        (None, ..3) => Some(old.inverse()),
        // Strict for not strict, or the reverse.
        (Some(_), ..2) => Some(old.inverse().swapped()),
        (Some(_), ..4) => other_sign,
        _ => other(Predicate::VARIANTS, old, choices),
    }
}

/// Each bit of its number is one way in which it holds.
fn float(old: FloatPredicate, choices: &mut Choices) -> FloatPredicate {
    let any = choices.between(1, 15) as usize;
    FloatPredicate::VARIANTS[old as usize ^ choices.pick(&[1, 1, 8, 8, 6, 15, any, any, any])]
}

//! Rewrites that look at a whole formula. Each keeps exactly the formula's examples.

use phizz_ir::semantics::BitVector;
use rustc_hash::FxHashMap;

use crate::budget::{self, Budget};
use crate::term::{Circuit, Operator, Shape, Term};

/// A use of an unknown function, and the term that has taken its place.
pub struct Application {
    pub function: Operator,
    pub operands: [Term; 2],
    pub value: Term,
}

/// Makes each use of an unknown function the value of the first with equal operands, or a new one.
/// That takes quadratic work, so it gives `None` once the budget is spent.
pub fn remove_applications(formula: Term, budget: Budget) -> Option<(Term, Vec<Application>)> {
    if budget.is_spent() {
        return None;
    }
    let mut applications = Vec::new();
    let mut earlier: Vec<(Shape, Term)> = Vec::new();
    let plain = Circuit::of(formula).rewrite(|_, term| {
        let shape @ Shape { operator: function @ Operator::Apply(_), .. } = term.shape() else {
            return term;
        };
        if budget.is_spent() {
            return term;
        }
        budget::charge(earlier.len() as u64 / 8);
        let (own, [first, second, _]) = (Term::variable(shape.width), shape.operands);
        let others = earlier.iter().rev().filter(|(other, _)| other.operator == function);
        let value =
            others.fold(own, |value, (other, its_own)| match first.equals(&other.operands[0]) {
                Term::FALSE => value,
                same => (same & second.equals_as_sum(other.operands[1])).choose(*its_own, value),
            });
        earlier.push((shape, own));
        applications.push(Application { function, operands: [first, second], value });
        value
    });
    (!budget.is_spent()).then_some((plain, applications))
}

pub fn simplify(formula: Term) -> Term {
    let formula = Circuit::of(propagate(formula)).rewrite(|_, term| {
        let Shape { operator, width, operands: [first, second, _] } = term.shape();
        let Shape { operator: inner, operands: [left, right, _], .. } = first.shape();
        match (operator, inner) {
            (Operator::Equals, _) if is_sum(first) && is_sum(second) => first.equals_as_sum(second),
            (Operator::Extend(sign), Operator::And | Operator::Or | Operator::Xor) => {
                Term::build(inner, width, &[left, right].map(|bits| bits.resize(width, sign)))
            }
            _ => term,
        }
    });
    propagate(formula)
}

fn is_sum(term: Term) -> bool {
    let Shape { operator, operands, .. } = term.shape();
    let is_scaled = matches!(operator, Operator::Mul | Operator::Shl);
    matches!(operator, Operator::Add | Operator::Sub)
        || (is_scaled && operands[1].as_constant().is_some())
}

/// A formula taken apart.
pub struct Conjunction {
    /// The truth value that the formula gives each part, and each connective above them.
    pub known: FxHashMap<Term, bool>,
    pub parts: Vec<Term>,
}

impl Conjunction {
    /// `None` if two parts contradict one another.
    pub fn of(formula: Term) -> Option<Conjunction> {
        let mut known: FxHashMap<Term, bool> = FxHashMap::default();
        let mut parts = Vec::new();
        let mut pending = vec![(formula, true)];
        while let Some((term, holds)) = pending.pop() {
            match known.insert(term, holds) {
                _ if term == Term::from(holds) => continue,
                Some(held) if held == holds => continue,
                Some(_) => return None,
                None => {}
            }
            let Shape { operator, operands: [left, right, _], .. } = term.shape();
            match (operator, holds) {
                (Operator::Not, _) => pending.push((left, !holds)),
                (Operator::And, true) | (Operator::Or, false) => {
                    pending.extend([(left, holds), (right, holds)])
                }
                _ => parts.push(term),
            }
        }
        Some(Conjunction { known, parts })
    }
}

/// Uses each part of a conjunction to decide its occurrences inside the other parts.
fn propagate(formula: Term) -> Term {
    let Some(Conjunction { known, parts }) = Conjunction::of(formula) else { return Term::FALSE };
    // A part is rebuilt from operands, which are older, so it never vouches for itself.
    let mut rebuilt = FxHashMap::default();
    Circuit::of(formula).rewrite(|old, new| {
        let Some(&holds) = known.get(&old) else { return new };
        rebuilt.insert(old, if holds { new } else { !new });
        holds.into()
    });
    Term::all(parts.iter().map(|part| rebuilt[part]))
}

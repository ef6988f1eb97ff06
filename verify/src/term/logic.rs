//! Bitwise operations and choices, which are also the connectives of truth values.

use std::ops::{BitAnd, BitOr, BitOrAssign, BitXor, Not};

use phizz_ir::mask;
use phizz_ir::semantics::BitVector;

use super::{Operator, Shape, Term};

pub fn simplify(Shape { operator, width, operands: [left, right, third] }: Shape) -> Option<Term> {
    use Operator::*;
    let ones = mask(width);
    let are_opposite = || right.operands_of(Not).is_some_and(|[inner, ..]| inner == left);
    let right_holds_left =
        |inner| right.operands_of(inner).is_some_and(|of| of[..2].contains(&left));
    Some(match (operator, right.as_constant()) {
        (Not, _) => left.operands_of(Not)?[0],
        (Select, _) => return simplify_choice(left, right, third),
        (And, Some(0)) => right,
        (Or | Xor, Some(0)) => left,
        (And, Some(bits)) if bits == ones => left,
        (Or, Some(bits)) if bits == ones => right,
        (Xor, Some(bits)) if bits == ones => !left,
        (And | Or, _) if left == right || right_holds_left(operator) => right,
        (Xor, _) if left == right => Term::constant(0, width),
        (And, _) if are_opposite() => Term::constant(0, width),
        (Or | Xor, _) if are_opposite() => Term::constant(ones, width),
        (And, _) if right_holds_left(Or) => left,
        (Or, _) if right_holds_left(And) => left,
        (Or, _) => return rejoin(left, right),
        _ => return None,
    })
}

/// `a & c | a & !c` is `a`: the condition of a block where two arms meet.
fn rejoin(left: Term, right: Term) -> Option<Term> {
    let (left, right) = (left.operands_of(Operator::And)?, right.operands_of(Operator::And)?);
    let negates =
        |term: Term, other| term.operands_of(Operator::Not).is_some_and(|of| of[0] == other);
    [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find_map(|(i, j)| {
        let (first, second) = (left[1 - i], right[1 - j]);
        (left[i] == right[j] && (negates(first, second) || negates(second, first)))
            .then_some(left[i])
    })
}

fn simplify_choice(condition: Term, if_true: Term, if_false: Term) -> Option<Term> {
    Some(match (condition, if_true, if_false) {
        (Term::TRUE, ..) => if_true,
        (Term::FALSE, ..) => if_false,
        _ if if_true == if_false => if_true,
        (_, Term::TRUE, _) => condition | if_false,
        (_, Term::FALSE, _) => !condition & if_false,
        (.., Term::TRUE) => !condition | if_true,
        (.., Term::FALSE) => condition & if_true,
        _ => {
            let positive = condition.operands_of(Operator::Not)?[0];
            positive.choose(if_false, if_true)
        }
    })
}

impl Term {
    pub fn implies(self, conclusion: Term) -> Term {
        !self | conclusion
    }

    pub fn all(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::TRUE, Term::bitand)
    }

    pub fn any(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::FALSE, Term::bitor)
    }
}

impl From<bool> for Term {
    fn from(value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }
}

impl Not for Term {
    type Output = Term;

    fn not(self) -> Term {
        Term::build(Operator::Not, self.width(), &[self])
    }
}

impl BitAnd for Term {
    type Output = Term;

    fn bitand(self, other: Term) -> Term {
        self.binary(Operator::And, other)
    }
}

impl BitOr for Term {
    type Output = Term;

    fn bitor(self, other: Term) -> Term {
        if (self, other) == (Term::FALSE, Term::FALSE) {
            return Term::FALSE;
        }
        self.binary(Operator::Or, other)
    }
}

impl BitOrAssign for Term {
    fn bitor_assign(&mut self, other: Term) {
        *self = *self | other;
    }
}

impl BitXor for Term {
    type Output = Term;

    fn bitxor(self, other: Term) -> Term {
        self.binary(Operator::Xor, other)
    }
}

//! Differences of sums, with all that the two sides share cancelled.
//!
//! Addresses are sums of scaled indices, and a SAT solver is slow to see that their order is of no
//! account.

use std::collections::BTreeMap;

use phizz_ir::mask;
use phizz_ir::semantics::BitVector;

use super::{Operator, Shape, Term};

/// Further sums are left whole.
const MOST_STEPS: u32 = 48;

/// A constant plus multiples of terms, modulo 2 to the width.
struct Sum {
    width: u32,
    constant: u128,
    multiples: BTreeMap<Term, u128>,
}

impl Sum {
    fn difference(left: Term, right: Term) -> Sum {
        let width = left.width();
        let mut sum = Sum { width, constant: 0, multiples: BTreeMap::new() };
        // Newer terms go first, so that a shared one cancels before it is taken apart.
        let mut pending = BTreeMap::from([(left, 1)]);
        add(&mut pending, right, u128::MAX);
        let mut steps = 0;
        while let Some((term, factor)) = pending.pop_last() {
            let Shape { operator, operands: [first, second, _], .. } = term.shape();
            let factor = factor & mask(width);
            steps += 1;
            match (operator, second.as_constant()) {
                _ if factor == 0 => {}
                (Operator::Constant(bits), _) => {
                    sum.constant = sum.constant.wrapping_add(bits.wrapping_mul(factor))
                }
                _ if steps > MOST_STEPS => add(&mut sum.multiples, term, factor),
                (Operator::Add | Operator::Sub, _) => {
                    add(&mut pending, first, factor);
                    let negates = operator == Operator::Sub;
                    add(&mut pending, second, if negates { factor.wrapping_neg() } else { factor });
                }
                (Operator::Mul, Some(scale)) => {
                    add(&mut pending, first, factor.wrapping_mul(scale))
                }
                (Operator::Shl, Some(amount)) if amount < width.into() => {
                    add(&mut pending, first, factor << amount)
                }
                _ => add(&mut sum.multiples, term, factor),
            }
        }
        crate::budget::charge(steps.into());
        sum
    }

    /// The sums of the positive multiples and of the negative ones, negated.
    fn sides(&self) -> [Term; 2] {
        let mut sides = [Term::constant(0, self.width); 2];
        for (term, &factor) in &self.multiples {
            let is_negative = factor >> (self.width - 1) == 1;
            let factor = if is_negative { factor.wrapping_neg() } else { factor };
            let side = &mut sides[usize::from(is_negative)];
            *side = side.add(&term.mul(&Term::constant(factor, self.width)));
        }
        sides
    }
}

fn add(multiples: &mut BTreeMap<Term, u128>, term: Term, factor: u128) {
    let known = multiples.entry(term).or_default();
    *known = known.wrapping_add(factor);
}

impl Term {
    /// `self - other`, as a term and a constant to add to it.
    pub(crate) fn distance_from(self, other: Term) -> (Term, u128) {
        let sum = Sum::difference(self, other);
        let [positive, negative] = sum.sides();
        (positive.sub(&negative), sum.constant & mask(sum.width))
    }

    /// Equality, after cancelling.
    pub(crate) fn equals_as_sum(self, other: Term) -> Term {
        let (distance, constant) = self.distance_from(other);
        distance.is(constant.wrapping_neg())
    }
}

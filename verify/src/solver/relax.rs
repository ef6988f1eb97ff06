//! Leaves products and quotients unknown, but for a few laws that relate them to one another.
//!
//! The relaxed formula has every example of the original, so if it has none, nor has the original.
//! This spares the solver from comparing two multipliers bit by bit, which it cannot do in time.

use phizz_ir::Sign::{self, Signed, Unsigned};
use phizz_ir::semantics::BitVector;

use crate::term::{Circuit, Operator, Shape, Term};

/// Laws are stated for each pair, so only among this many.
const MOST_RELATED: usize = 24;

fn is_hard(Shape { operator, operands, .. }: Shape) -> bool {
    use Operator::*;
    let is_shift = operands[1].as_constant().is_some_and(u128::is_power_of_two);
    matches!(operator, Mul | MulOverflows(_) | Div(_) | Rem(_)) && !is_shift
}

/// `None` if there is nothing to leave unknown.
pub fn without_products(circuit: &Circuit) -> Option<Term> {
    let hard: Vec<Term> = circuit.terms.iter().copied().filter(|of| is_hard(of.shape())).collect();
    if hard.is_empty() {
        return None;
    }
    let related = &hard[hard.len().saturating_sub(MOST_RELATED)..];
    let pairs =
        related.iter().flat_map(|&first| related.iter().map(move |&second| (first, second)));
    let laws = Term::all(pairs.map(|(first, second)| law(first, second)));
    let formula = Circuit::of(*circuit.terms.last()? & laws);
    Some(formula.rewrite(|old, new| match is_hard(old.shape()) && new.as_constant().is_none() {
        true => Term::variable(old.width()),
        false => new,
    }))
}

fn law(first: Term, second: Term) -> Term {
    let [(operator, narrow), (other, wide)] = [first, second].map(|term| {
        let Shape { operator, operands: [left, right, _], .. } = term.shape();
        (operator, [left, right])
    });
    let is_product = |operator| matches!(operator, Operator::Mul | Operator::MulOverflows(_));
    let widths = [narrow[0].width(), wide[0].width()];
    if widths[0] < widths[1] && is_product(operator) && is_product(other) {
        widening(narrow, wide, Signed) & widening(narrow, wide, Unsigned)
    } else if widths[0] == widths[1] && operator == other && first < second {
        same_operands(narrow, wide, is_product(operator)).implies(first.equals(&second))
    } else {
        Term::TRUE
    }
}

fn same_operands([first, second]: [Term; 2], [left, right]: [Term; 2], commutes: bool) -> Term {
    let swapped = Term::from(commutes) & first.equals(&right) & second.equals(&left);
    (first.equals(&left) & second.equals(&right)) | swapped
}

/// A narrow product that is exact is also the product of the extended operands.
fn widening(narrow: [Term; 2], wide: [Term; 2], sign: Sign) -> Term {
    let extend = |term: Term| term.resize(wide[0].width(), sign);
    let fits = |[left, right]: [Term; 2], sign| !left.mul_overflows(&right, sign);
    let agree = wide[0].mul(&wide[1]).equals(&extend(narrow[0].mul(&narrow[1])));
    let conclusion =
        agree & fits(wide, Signed) & fits(narrow, Unsigned).implies(fits(wide, Unsigned));
    (same_operands(narrow.map(extend), wide, true) & fits(narrow, sign)).implies(conclusion)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widening_holds_of_all_small_numbers() {
        for (width, extra) in (1..=5).flat_map(|width| [1, 2, 6].map(|extra| (width, extra))) {
            for (bits, sign) in (0..1 << (2 * width)).flat_map(|at| [(at, Signed), (at, Unsigned)])
            {
                let narrow = [bits, bits >> width].map(|bits| Term::constant(bits, width));
                let wide = narrow.map(|term| term.resize(width + extra, sign));
                assert_eq!(widening(narrow, wide, sign), Term::TRUE, "{bits} at {width}, {sign:?}");
            }
        }
    }
}

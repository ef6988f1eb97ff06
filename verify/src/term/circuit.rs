//! A term with all that it depends on, in order: for evaluating, rewriting and solving.
//!
//! The numbering follows the term's structure alone, so two terms that differ only in the names of
//! their unknowns have equal gates.

use phizz_ir::{Sign, mask, sign_extend};
use rustc_hash::FxHashMap;

use super::{Operator, Shape, Term};
use crate::budget;

/// A [`Shape`] whose operands are positions of earlier gates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gate {
    pub operator: Operator,
    pub width: u32,
    pub operands: [usize; 3],
}

pub struct Circuit {
    /// The last is the root.
    pub gates: Vec<Gate>,
    /// The term of each gate.
    pub terms: Vec<Term>,
}

impl Circuit {
    pub fn of(root: Term) -> Circuit {
        Circuit::down_to(root, |_| false)
    }

    /// The circuit in which each term that `is_input` holds of is an unknown.
    pub fn down_to(root: Term, is_input: impl Fn(Term) -> bool) -> Circuit {
        let mut circuit = Circuit { gates: Vec::new(), terms: Vec::new() };
        let mut positions = FxHashMap::default();
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let mut shape = term.shape();
            if matches!(shape.operator, Operator::Variable(_)) || is_input(term) {
                shape = Shape::new(Operator::Variable(0), shape.width, &[]);
            }
            if let Some(&next) = shape.operands().iter().find(|&of| !positions.contains_key(of)) {
                pending.push(next);
                continue;
            }
            let mut operands = [0; 3];
            operands.iter_mut().zip(shape.operands()).for_each(|(at, of)| *at = positions[of]);
            positions.insert(term, circuit.gates.len());
            circuit.gates.push(Gate { operator: shape.operator, width: shape.width, operands });
            circuit.terms.push(term);
            pending.pop();
        }
        budget::charge(circuit.gates.len() as u64);
        circuit
    }

    /// The positions of the unknowns.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        (0..self.gates.len()).filter(|&at| self.gates[at].operator == Operator::Variable(0))
    }

    /// The root's value. `unknown` gives that of each unknown or application, by its position and
    /// the values of its operands.
    pub fn evaluate(&self, mut unknown: impl FnMut(usize, [u128; 2]) -> u128) -> u128 {
        budget::charge(self.gates.len() as u64 / 8);
        let mut values = vec![0; self.gates.len()];
        for (position, &Gate { operator, width, operands }) in self.gates.iter().enumerate() {
            let [first, second, third] = operands.map(|operand| values[operand]);
            let widths = [0, 1].map(|index| self.gates[operands[index]].width);
            values[position] = match operator {
                Operator::Variable(_) | Operator::Apply(_) => {
                    unknown(position, [first, second]) & mask(width)
                }
                _ => compute(operator, width, widths, [first, second, third]),
            };
        }
        values[values.len() - 1]
    }

    /// Builds the root again. `change` sees each old term, and what it has become so far.
    pub fn rewrite(&self, mut change: impl FnMut(Term, Term) -> Term) -> Term {
        let mut built: Vec<Term> = Vec::with_capacity(self.gates.len());
        for (gate, &term) in self.gates.iter().zip(&self.terms) {
            let positions = &gate.operands[..gate.operator.arity()];
            let mut new = term;
            if positions.iter().any(|&at| built[at] != self.terms[at]) {
                let operands = gate.operands.map(|at| built[at]);
                new = Term::build(gate.operator, gate.width, &operands[..positions.len()]);
            }
            built.push(change(term, new));
        }
        built[built.len() - 1]
    }
}

/// The value of an operator whose first two operands have these widths.
pub fn compute(operator: Operator, width: u32, widths: [u32; 2], operands: [u128; 3]) -> u128 {
    use {Operator::*, Sign::*};
    let ([left, right, third], own) = (operands, widths[0]);
    let signed = |bits| sign_extend(bits, own);
    let bits = match operator {
        Constant(bits) => bits,
        Variable(_) | Apply(_) => unreachable!("an unknown has no value of its own"),
        Not => !left,
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        Add => left.wrapping_add(right),
        Sub => left.wrapping_sub(right),
        Mul => left.wrapping_mul(right),
        MulOverflows(Unsigned) => {
            left.checked_mul(right).is_none_or(|product| product > mask(own)).into()
        }
        MulOverflows(Signed) => {
            let product = signed(left).checked_mul(signed(right));
            product.is_none_or(|product| signed(product as u128) != product).into()
        }
        Div(Signed) if right == 0 && signed(left) < 0 => 1,
        Div(_) if right == 0 => u128::MAX,
        Rem(_) if right == 0 => left,
        Div(Unsigned) => left / right,
        Rem(Unsigned) => left % right,
        Div(Signed) => signed(left).wrapping_div(signed(right)) as u128,
        Rem(Signed) => signed(left).wrapping_rem(signed(right)) as u128,
        Shl | Shr(Unsigned) if right >= own.into() => 0,
        Shl => left << right,
        Shr(Unsigned) => left >> right,
        Shr(Signed) => (signed(left) >> right.min(127)) as u128,
        Equals => (left == right).into(),
        Less(Unsigned) => (left < right).into(),
        Less(Signed) => (signed(left) < signed(right)).into(),
        Select => [third, right][left as usize],
        Extract(low) => left >> low,
        Concat => left << widths[1] | right,
        Extend(Unsigned) => left,
        Extend(Signed) => signed(left) as u128,
        CountOnes => left.count_ones().into(),
        LeadingZeros => (left.leading_zeros() + own - 128).into(),
        ReverseBits => left.reverse_bits() >> (128 - own),
        SwapBytes => left.swap_bytes() >> (128 - own),
    };
    bits & mask(width)
}

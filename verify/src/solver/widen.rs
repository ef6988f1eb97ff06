//! Settles the commonest question without Z3: whether an exact operation may be done wider.
//!
//! Where a formula says that a narrow operation does not wrap, its extended result is the wide
//! operation on extended operands, and that does not wrap either.

use phizz_ir::semantics::{self, BitVector};
use phizz_ir::{BinaryOp, Flags, Sign};
use rustc_hash::FxHashMap;

use super::prepare::{self, Conjunction};
use crate::term::{Circuit, Operator, Shape, Term};

/// True only if the formula has no example. Each replacement is right wherever the formula holds.
pub fn is_contradictory(formula: Term, circuit: &Circuit) -> bool {
    let Some(Conjunction { known, parts }) = Conjunction::of(formula) else { return true };
    let equalities = parts
        .iter()
        .filter(|part| known[part])
        .filter_map(|part| part.operands_of(Operator::Equals));
    let mut replacements: FxHashMap<Term, Term> = equalities
        .map(|[older, newer, _]| (newer, older))
        .filter(|(newer, _)| newer.as_constant().is_none())
        .collect();
    for &term in &circuit.terms {
        let Shape { operator: Operator::Extend(sign), width, operands: [narrow, ..] } =
            term.shape()
        else {
            continue;
        };
        let Shape { operator, operands: [left, right, _], .. } = narrow.shape();
        let op = match operator {
            Operator::Add => BinaryOp::Add,
            Operator::Sub => BinaryOp::Sub,
            Operator::Mul => BinaryOp::Mul,
            Operator::Shl => BinaryOp::Shl,
            _ => continue,
        };
        let flag = if sign == Sign::Signed { Flags::NSW } else { Flags::NUW };
        let extend = |operand: Term| {
            let extended = operand.resize(width, sign);
            *replacements.get(&extended).unwrap_or(&extended)
        };
        // The overflow test of a sum may have been written with its operands either way round.
        let is_known = |exact: Conjunction| {
            exact.parts.iter().all(|part| known.get(part) == exact.known.get(part))
        };
        let is_exact = |[left, right]: [Term; 2]| {
            Conjunction::of(!semantics::binary(op, flag, &left, &right).poison)
                .is_some_and(is_known)
        };
        if is_exact([left, right]) || (op.is_commutative() && is_exact([right, left])) {
            let wide = semantics::binary(op, flag, &extend(left), &extend(right));
            if let Some(Conjunction { known, parts }) = Conjunction::of(!wide.poison) {
                replacements.extend(parts.iter().map(|part| (*part, known[part].into())));
            }
            replacements.insert(term, wide.value);
        }
    }
    let rewritten = circuit.rewrite(|old, new| *replacements.get(&old).unwrap_or(&new));
    prepare::simplify(rewritten) == Term::FALSE
}

//! Keeps each question close to what changed.
//!
//! A term that both functions compute is replaced by an unknown. If the claim then holds, it holds
//! of that term too. Only if it does not are shared terms opened, a few levels at a time, and at
//! last the nearest facts of the path are brought in.

use std::collections::{BTreeMap, VecDeque};

use phizz_ir::semantics::BitVector;
use rustc_hash::FxHashSet;

use crate::scalar::Scalar;
use crate::term::Circuit;
use crate::{Solver, Term};

/// How many levels of shared terms are opened, in turn.
const DEPTHS: [u32; 4] = [0, 1, 3, 7];

/// How many terms a question about the path has, in turn. The limit keeps a proof's time linear.
const REACHES: [usize; 2] = [400, 4000];

pub struct Prover<'a> {
    solver: &'a mut Solver,
    /// What holds at the present point, unless the source has undefined behaviour.
    facts: Term,
    /// The conditions of undefined behaviour that the source has met in the present block.
    excluded: Vec<Term>,
    excluded_set: FxHashSet<Term>,
}

impl<'a> Prover<'a> {
    pub fn new(solver: &'a mut Solver) -> Prover<'a> {
        Prover {
            solver,
            facts: Term::TRUE,
            excluded: Vec::new(),
            excluded_set: FxHashSet::default(),
        }
    }

    pub fn has_given_up(&self) -> bool {
        self.solver.budget().is_spent()
    }

    pub fn facts(&self) -> Term {
        self.facts
    }

    pub fn enter(&mut self, facts: Term) {
        self.facts = facts;
        self.excluded.clear();
        self.excluded_set.clear();
    }

    pub fn exclude(&mut self, undefined: Term) {
        if undefined != Term::FALSE && self.excluded_set.insert(undefined) {
            self.facts = self.facts & !undefined;
            self.excluded.push(undefined);
        }
    }

    pub fn is_excluded(&mut self, undefined: Term) -> bool {
        if undefined == Term::FALSE || self.excluded_set.contains(&undefined) {
            return true;
        }
        let recent = Term::any(self.excluded.iter().rev().take(8).copied());
        self.is_impossible(undefined & !recent, [&[recent], &[undefined]], Some(self.facts))
    }

    pub fn refines(&mut self, target: &[Scalar], source: &[Scalar]) -> bool {
        self.refines_given(target, source, Some(self.facts))
    }

    /// For a guess, which is not worth a large question.
    pub fn refines_nearby(&mut self, target: &[Scalar], source: &[Scalar]) -> bool {
        self.refines_given(target, source, None)
    }

    /// Without `facts`, no question is asked about the path.
    pub fn refines_given(
        &mut self,
        target: &[Scalar],
        source: &[Scalar],
        facts: Option<Term>,
    ) -> bool {
        let mut pairs = target.iter().zip(source);
        target.len() == source.len()
            && pairs.clone().all(|(theirs, ours)| theirs.has_type_of(ours))
            && pairs.all(|(theirs, ours)| {
                theirs == ours
                    || self.is_impossible(
                        !theirs.refines(ours),
                        [&ours.terms(), &theirs.terms()],
                        facts,
                    )
            })
    }

    fn is_impossible(&mut self, formula: Term, sides: [&[Term]; 2], facts: Option<Term>) -> bool {
        if self.has_given_up() {
            return false;
        }
        let mut previous = None;
        for depth in DEPTHS {
            let cut = shared_terms(sides, depth);
            if previous.as_ref() == Some(&cut) {
                break;
            }
            if self.solver.is_impossible(generalised(formula, &cut)) {
                return true;
            }
            previous = Some(cut);
        }
        let Some(formula) = facts.map(|facts| formula & facts) else { return false };
        for reach in REACHES {
            let cut = distant_terms(formula, reach);
            if self.solver.is_impossible(generalised(formula, &cut)) {
                return true;
            } else if cut.is_empty() {
                break;
            }
        }
        false
    }
}

/// `formula` with an unknown for each term of `cut`.
fn generalised(formula: Term, cut: &FxHashSet<Term>) -> Term {
    Circuit::down_to(formula, |term| cut.contains(&term))
        .rewrite(|old, new| if cut.contains(&old) { Term::variable(old.width()) } else { new })
}

/// What the `count` terms nearest to the root rest on.
fn distant_terms(root: Term, count: usize) -> FxHashSet<Term> {
    let (mut seen, mut pending) = (FxHashSet::from_iter([root]), VecDeque::from([root]));
    for _ in 0..count {
        let Some(term) = pending.pop_front() else { break };
        let shape = term.shape();
        let inner =
            shape.operands().iter().filter(|operand| !operand.shape().operands().is_empty());
        pending.extend(inner.filter(|&&operand| seen.insert(operand)));
    }
    pending.into_iter().collect()
}

/// The terms that lie `depth` levels below the newest ones that both sides use.
fn shared_terms(sides: [&[Term]; 2], depth: u32) -> FxHashSet<Term> {
    const BOTH: u8 = 3;
    // Each term has the sides that use it, and the levels of shared terms above it.
    let mut pending: BTreeMap<Term, (u8, u32)> = BTreeMap::new();
    for (terms, side) in sides.into_iter().zip(1..) {
        terms.iter().for_each(|&term| pending.entry(term).or_default().0 |= side);
    }
    let mut cut = FxHashSet::default();
    while let Some((term, (users, level))) = pending.pop_last() {
        crate::budget::charge(1);
        let shape = term.shape();
        if shape.operands().is_empty() {
            continue;
        } else if users == BOTH && level >= depth {
            cut.insert(term);
            continue;
        }
        let level = level + u32::from(users == BOTH);
        for &operand in shape.operands() {
            let known = pending.entry(operand).or_insert((0, level));
            *known = (known.0 | users, known.1.min(level));
        }
    }
    cut
}

//! Decides whether one function refines another: test, induct, unroll, then test for longer.

use phizz_ir::input::Input;
use phizz_ir::{FunctionId, Module, Op, text};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::concrete::{self, Counterexample, Witness};
use crate::pair::{self, Pair};
use crate::unroll::{self, Finding};
use crate::{Effort, Solver, Verdict, lockstep, slots};

/// The bounds that loops are unrolled to, in turn.
const BOUNDS: [u32; 3] = [1, 4, 16];
const EXHAUSTED: &str = "the solver needs more --effort";

/// Compares functions of one valid module.
pub struct Refinement<'a> {
    module: &'a Module,
    effort: Effort,
    may_have_undef: bool,
    called: FxHashSet<FunctionId>,
    /// For each pair that has been walked, the callees that its proof rests on, or why it has none.
    walks: FxHashMap<[FunctionId; 2], Result<Vec<[FunctionId; 2]>, String>>,
}

impl<'a> Refinement<'a> {
    pub fn new(module: &'a Module, effort: Effort) -> Refinement<'a> {
        let ops = module
            .functions
            .values()
            .flat_map(|function| function.all_instructions().map(|value| function[value].op));
        let called = ops
            .filter_map(|op| if let Op::Call(callee) = op { Some(callee) } else { None })
            .collect();
        Refinement {
            module,
            effort,
            may_have_undef: pair::may_have_undef(module),
            called,
            walks: FxHashMap::default(),
        }
    }

    /// Whether the second function refines the first. `inputs` are worth trying.
    pub fn check(&mut self, ids: [FunctionId; 2], inputs: &[Input]) -> Verdict<Counterexample> {
        let pair = self.pair(ids);
        if let Some(reason) = pair.obstacle() {
            return Verdict::Unknown(reason);
        }
        let verdict = self.decide(&pair, inputs);
        let unmodelled = match verdict {
            Verdict::Proved | Verdict::Bounded(_) => pair.spoils_proof(),
            Verdict::Refuted(_) => pair.spoils_refutation(),
            Verdict::Unknown(_) => None,
        };
        match (unmodelled, verdict) {
            (None, Verdict::Proved | Verdict::Bounded(_)) if pair.adds_noundef() => {
                Verdict::Unknown(
                    "the target adds `noundef` to a parameter, which no proof here covers".into(),
                )
            }
            (Some(name), verdict) => Verdict::Unknown(format!(
                "phizz does not model `{name}`; without such attributes it is {}",
                verdict.name()
            )),
            (None, Verdict::Refuted(witness)) => concrete::confirm(&pair, witness).map_or_else(
                || Verdict::Unknown("a counterexample did not replay".into()),
                Verdict::Refuted,
            ),
            (None, verdict) => verdict.map(|_| unreachable!("it is not refuted")),
        }
    }

    fn pair(&self, ids: [FunctionId; 2]) -> Pair<'a> {
        Pair::new(self.module, ids, self.may_have_undef, self.called.contains(&ids[0]))
    }

    fn decide(&mut self, pair: &Pair, inputs: &[Input]) -> Verdict<Witness> {
        let test = |inputs, round| concrete::search(pair, inputs, round).map(Verdict::Refuted);
        if let Some(refuted) = test(inputs, &concrete::QUICK) {
            return refuted;
        }
        let Err(reason) = self.induct(pair.ids) else { return Verdict::Proved };
        if self.induct_without_allocas(pair.ids) {
            return Verdict::Proved;
        }
        match test(inputs, &concrete::BROAD).unwrap_or_else(|| self.unroll(pair, &reason)) {
            open @ (Verdict::Bounded(_) | Verdict::Unknown(_)) => {
                test(inputs, &concrete::LONG).unwrap_or(open)
            }
            decided => decided,
        }
    }

    /// Each proof may assume those of its callees, itself included: a run that goes wrong does so
    /// first in one call.
    fn induct(&mut self, ids: [FunctionId; 2]) -> Result<(), String> {
        let (mut pending, mut seen) = (vec![ids], FxHashSet::from_iter([ids]));
        while let Some(next) = pending.pop() {
            if !self.walks.contains_key(&next) {
                self.walks.insert(next, self.walk(next));
            }
            match &self.walks[&next] {
                Ok(callees) => {
                    pending.extend(callees.iter().filter(|&&callees| seen.insert(callees)))
                }
                Err(reason) if next == ids => return Err(reason.clone()),
                Err(reason) => {
                    return Err(format!(
                        "in {}, {reason}",
                        text::symbol(&self.module.functions[next[0]].name)
                    ));
                }
            }
        }
        Ok(())
    }

    fn induct_without_allocas(&self, ids: [FunctionId; 2]) -> bool {
        let (mut module, pair) = self.module.extract_all(&ids);
        let Module { functions, types, .. } = &mut module;
        let removed =
            functions.values_mut().map(|function| slots::remove_private_allocas(function, types));
        if removed.filter(|&any| any).count() == 0 {
            return false;
        }
        let mut refinement = Refinement::new(&module, self.effort);
        refinement.may_have_undef = self.may_have_undef;
        refinement.called.extend(self.called.contains(&ids[0]).then_some(pair[0]));
        refinement.induct([pair[0], pair[1]]).is_ok()
    }

    fn walk(&self, ids: [FunctionId; 2]) -> Result<Vec<[FunctionId; 2]>, String> {
        let (pair, mut solver) = (self.pair(ids), Solver::new(self.effort));
        match pair.obstacle() {
            Some(reason) => Err(reason),
            None => lockstep::prove(&pair, &mut solver)
                .map_err(|reason| if solver.ran_out() { EXHAUSTED.into() } else { reason }),
        }
    }

    /// `reason` says why induction failed.
    fn unroll(&self, pair: &Pair, reason: &str) -> Verdict<Witness> {
        let mut solver = Solver::new(self.effort);
        let unknown = |also: &str| {
            Verdict::Unknown(if also == reason {
                also.into()
            } else {
                format!("{reason}, and {also}")
            })
        };
        let mut best = None;
        for bound in BOUNDS {
            match unroll::compare(pair, bound, &mut solver) {
                Ok(Finding::Always) => return Verdict::Proved,
                Ok(Finding::WithinBound) => best = Some(Verdict::Bounded(bound)),
                Ok(Finding::Vacuous) => {}
                Ok(Finding::Suspect(Some(witness))) => return Verdict::Refuted(witness),
                Ok(Finding::Suspect(None)) => {
                    return unknown(
                        "the solver suspects a difference that the interpreter cannot confirm",
                    );
                }
                Ok(Finding::Exhausted) => return best.unwrap_or_else(|| unknown(EXHAUSTED)),
                Err(obstacle) => return best.unwrap_or_else(|| unknown(&obstacle)),
            }
        }
        best.unwrap_or_else(|| unknown("no run ends within the unrolling"))
    }
}

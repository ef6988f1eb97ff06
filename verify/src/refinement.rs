//! Decides whether one function refines another: test, induct, unroll, then test for longer.

use std::cell::RefCell;

use phizz_ir::input::Input;
use phizz_ir::{FunctionId, Module, text};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::change::Sharing;
use crate::concrete::{self, Counterexample, Runner, Witness};
use crate::pair::Pair;
use crate::survey::{self, Survey, Traits};
use crate::unroll::{self, Finding};
use crate::{Effort, Solver, Verdict, lockstep, promises, sequence, slots};

/// The bounds that loops are unrolled to, in turn.
const BOUNDS: [u32; 3] = [1, 4, 16];
const EXHAUSTED: &str = "the solver needs more --effort";

/// The callees that a pair's proof by induction rests on, or why it has none.
type Walk = Result<Vec<[FunctionId; 2]>, String>;

/// Compares functions of one valid module.
pub struct PairProver<'a> {
    survey: Survey<'a>,
    effort: Effort,
    /// It keeps the functions that it has decoded.
    runner: RefCell<Runner<'a>>,
    /// A pair that is proved, with all its callees, rests on none.
    walks: RefCell<FxHashMap<[FunctionId; 2], Walk>>,
}

impl<'a> PairProver<'a> {
    pub fn new(module: &'a Module, effort: Effort) -> PairProver<'a> {
        PairProver::sharing(module, Sharing::default(), effort)
    }

    pub(crate) fn sharing(module: &'a Module, sharing: Sharing, effort: Effort) -> PairProver<'a> {
        let (survey, runner) = (Survey::new(module, sharing), Runner::new(module).into());
        PairProver { survey, effort, runner, walks: RefCell::default() }
    }

    /// Whether the second function refines the first. `inputs` are worth trying.
    pub fn check(&self, ids: [FunctionId; 2], inputs: &[Input]) -> Verdict<Counterexample> {
        let pair = Pair::new(&self.survey, ids);
        if let Some(reason) = pair.obstacle() {
            return Verdict::Unknown(reason);
        }
        let verdict = match self.decide(&pair, inputs) {
            Verdict::Refuted(_) if pair.has(Traits::UNSETTLED_STATE) => Verdict::Unknown(
                "it uses a variable that the pass changed, and that other code may set or read"
                    .into(),
            ),
            Verdict::Refuted(witness) => concrete::confirm(&pair, witness).map_or_else(
                || Verdict::Unknown("a counterexample did not replay".into()),
                Verdict::Refuted,
            ),
            verdict => verdict.map(|_| unreachable!("it is not refuted")),
        };
        match verdict {
            Verdict::Proved | Verdict::Bounded(_) if let Some(reason) = pair.spoils_proof() => {
                Verdict::Unknown(reason)
            }
            Verdict::Bounded(_) | Verdict::Unknown(_) => {
                sequence::refute(&pair, self.effort).map_or(verdict, Verdict::Refuted)
            }
            _ => verdict,
        }
    }

    /// The part of [`PairProver::check`] that needs no run.
    pub(crate) fn holds_by_induction(&self, ids: [FunctionId; 2]) -> bool {
        Pair::new(&self.survey, ids).spoils_proof().is_none() && self.induct(ids).is_ok()
    }

    fn decide(&self, pair: &Pair, inputs: &[Input]) -> Verdict<Witness> {
        let test =
            |quota| self.runner.borrow_mut().search(pair, inputs, quota).map(Verdict::Refuted);
        if let Some(refuted) = test(concrete::QUICK) {
            return refuted;
        }
        let Err(reason) = self.induct(pair.ids) else { return Verdict::Proved };
        if self.induct_without_allocas(pair) {
            return Verdict::Proved;
        }
        match test(concrete::broad(self.effort)).unwrap_or_else(|| self.unroll(pair, &reason)) {
            open @ (Verdict::Bounded(_) | Verdict::Unknown(_)) => {
                test(concrete::long(self.effort)).unwrap_or(open)
            }
            decided => decided,
        }
    }

    /// Each proof may assume those of its callees, itself included: a run that goes wrong does so
    /// first in one call.
    fn induct(&self, ids: [FunctionId; 2]) -> Result<(), String> {
        let (mut pending, mut seen) = (vec![ids], FxHashSet::from_iter([ids]));
        let mut walks = self.walks.borrow_mut();
        while let Some(next) = pending.pop() {
            match &*walks.entry(next).or_insert_with(|| self.walk(next)) {
                Ok(callees) => {
                    pending.extend(callees.iter().filter(|&&callees| seen.insert(callees)))
                }
                Err(reason) if next == ids => return Err(reason.clone()),
                Err(reason) => {
                    let name = text::symbol(&self.survey.module.functions[next[0]].name);
                    return Err(format!("in {name}, {reason}"));
                }
            }
        }
        walks.extend(seen.into_iter().map(|proved| (proved, Ok(Vec::new()))));
        Ok(())
    }

    fn induct_without_allocas(&self, pair: &Pair) -> bool {
        if !pair.has(Traits::ALLOCAS) {
            return false;
        }
        let (mut module, ids) = pair.module.extract_all(&pair.ids);
        let in_target = FxHashSet::from_iter(survey::reached(&module, ids[1]));
        let Module { functions, types, .. } = &mut module;
        let removed = functions.iter_mut().map(|(id, function)| {
            slots::remove_private_allocas(function, types, in_target.contains(&id))
        });
        if removed.filter(|&any| any).count() == 0 {
            return false;
        }
        let mut prover = PairProver::new(&module, self.effort);
        prover.survey.may_have_undef = self.survey.may_have_undef;
        prover.survey.functions[ids[0]].callers.extend(pair.is_called().then_some(ids[0]));
        prover.induct([ids[0], ids[1]]).is_ok()
    }

    fn walk(&self, ids: [FunctionId; 2]) -> Walk {
        let pair = Pair::new(&self.survey, ids);
        let mut solver = Solver::sized(self.effort, pair.size());
        match pair.obstacle() {
            Some(reason) => Err(reason),
            None => lockstep::prove(&pair, &mut solver)
                .map_err(|reason| if solver.ran_out() { EXHAUSTED.into() } else { reason }),
        }
    }

    /// `reason` says why induction failed.
    fn unroll(&self, pair: &Pair, reason: &str) -> Verdict<Witness> {
        let mut solver = Solver::sized(self.effort, pair.size());
        let unknown = |also: &str| {
            Verdict::Unknown(if also == reason {
                also.into()
            } else {
                format!("{reason}, and {also}")
            })
        };
        let (mut best, mut failure) = (None, "no run ends within the unrolling".to_string());
        for bound in BOUNDS {
            match unroll::compare(pair, bound, &mut solver) {
                Ok(Finding::Always) => {
                    best = Some(Verdict::Proved);
                    break;
                }
                Ok(Finding::WithinBound) => best = Some(Verdict::Bounded(bound)),
                Ok(Finding::Vacuous) => {}
                Ok(Finding::Suspect(Some(witness))) => return Verdict::Refuted(witness),
                Ok(Finding::Suspect(None)) => {
                    return unknown(
                        "the solver suspects a difference that the interpreter cannot confirm",
                    );
                }
                Err(obstacle) if !solver.budget().is_spent() => {
                    failure = obstacle;
                    break;
                }
                Ok(Finding::Exhausted) | Err(_) => {
                    failure = EXHAUSTED.into();
                    break;
                }
            }
        }
        let Some(verdict) = best else { return unknown(&failure) };
        promises::open_after_unrolling(pair)
            .map_or(verdict, |it| Verdict::Unknown(promises::unproved(it)))
    }
}

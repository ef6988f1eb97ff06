//! Decides whether a formula can hold, by the cheapest means that will do.
//!
//! The order is: simplify, try values, widen exact operations, ask Z3 with products and quotients left unknown, ask Z3 in
//! full. Every example is checked by evaluating the formula. An answer depends only on the formula
//! and the effort, never on the clock. Once the solver's budget is spent, it answers nothing more.

mod backend;
mod prepare;
mod relax;
mod widen;

use phizz_ir::input::choices::Choices;
use phizz_ir::input::numbers;
use rustc_hash::FxHashMap;

pub use self::backend::z3_version;
use crate::budget::{self, Budget, Effort};
use crate::term::{Circuit, Operator, Term};

/// A solver gives up for good after this many questions that took all their effort.
const MOST_EXHAUSTED: u32 = 4;
/// With no more unknown bits than this, all values are tried.
const MOST_ENUMERATED_BITS: u32 = 8;
const SAMPLES: u32 = 32;

pub enum Answer {
    Never,
    Example(Model),
    /// The effort ran out.
    Unknown,
}

/// Values of the unknowns. Those that it lacks are zero.
#[derive(Default)]
pub struct Model {
    variables: FxHashMap<Term, u128>,
    applications: FxHashMap<(Operator, [u128; 2]), u128>,
}

impl Model {
    pub fn value(&self, term: Term) -> u128 {
        let circuit = Circuit::of(term);
        circuit.evaluate(|at, operands| {
            let variable = self.variables.get(&circuit.terms[at]);
            let application = || self.applications.get(&(circuit.gates[at].operator, operands));
            variable.or_else(application).copied().unwrap_or(0)
        })
    }

    pub fn holds(&self, formula: Term) -> bool {
        self.value(formula) == 1
    }

    fn of(circuit: &Circuit, values: &[u128]) -> Model {
        let variables = circuit.inputs().map(|at| circuit.terms[at]).zip(values.iter().copied());
        Model { variables: variables.collect(), ..Model::default() }
    }
}

/// Answers the questions of one proof.
pub struct Solver {
    effort: Effort,
    budget: Budget,
    exhausted: u32,
}

impl Solver {
    pub fn new(effort: Effort) -> Solver {
        Solver::sized(effort, 0)
    }

    /// For a proof about so many instructions.
    pub(crate) fn sized(effort: Effort, instructions: usize) -> Solver {
        Solver { effort, budget: Budget::new(effort, instructions), exhausted: 0 }
    }

    pub(crate) fn budget(&self) -> Budget {
        self.budget
    }

    /// Whether some question took all its effort, or all of them the budget.
    pub fn ran_out(&self) -> bool {
        self.exhausted > 0 || self.budget.is_spent()
    }

    pub fn is_impossible(&mut self, formula: Term) -> bool {
        matches!(self.find(formula), Answer::Never)
    }

    /// Looks for values that make `formula` true.
    pub fn find(&mut self, formula: Term) -> Answer {
        if formula == Term::FALSE {
            return Answer::Never;
        }
        let Some((plain, applications)) = prepare::remove_applications(formula, self.budget) else {
            return Answer::Unknown;
        };
        let mut model = match self.find_plain(prepare::simplify(plain)) {
            Answer::Example(model) => model,
            other => return other,
        };
        for application in applications {
            if self.budget.is_spent() {
                return Answer::Unknown;
            }
            let operands = application.operands.map(|operand| model.value(operand));
            let value = model.value(application.value);
            model.applications.entry((application.function, operands)).or_insert(value);
        }
        assert!(model.holds(formula), "the solver's example does not satisfy its formula");
        Answer::Example(model)
    }

    fn find_plain(&mut self, formula: Term) -> Answer {
        let circuit = Circuit::of(formula);
        if let Some(answer) = try_values(&circuit) {
            return answer;
        }
        if widen::is_contradictory(formula, &circuit) {
            return Answer::Never;
        }
        if let Some(relaxed) = relax::without_products(&circuit) {
            match self.ask(&Circuit::of(prepare::simplify(relaxed))) {
                Answer::Example(model) if !model.holds(formula) => {}
                answer => return answer,
            }
        }
        self.ask(&circuit)
    }

    fn ask(&mut self, circuit: &Circuit) -> Answer {
        if let Some(answer) = try_values(circuit) {
            return answer;
        } else if self.exhausted >= MOST_EXHAUSTED || self.budget.is_spent() {
            return Answer::Unknown;
        }
        let (solution, cost) = backend::solve(circuit, self.effort);
        budget::charge(cost * budget::Z3_UNIT);
        match solution {
            Ok(Some(values)) => Answer::Example(Model::of(circuit, &values)),
            Ok(None) => Answer::Never,
            Err(backend::Exhausted) => {
                self.exhausted += 1;
                Answer::Unknown
            }
        }
    }
}

/// Tries all values where they are few, and otherwise some that often matter.
fn try_values(circuit: &Circuit) -> Option<Answer> {
    let widths: Vec<u32> = circuit.inputs().map(|at| circuit.gates[at].width).collect();
    let bits: u32 = widths.iter().sum();
    let is_exhaustive = bits <= MOST_ENUMERATED_BITS;
    let mut choices = Choices::new(&[], 0);
    for round in 0..if is_exhaustive { 1 << bits } else { SAMPLES } {
        let mut rest = u128::from(round);
        let mut draw = |&width: &u32| match width {
            _ if is_exhaustive => (rest & phizz_ir::mask(width), rest >>= width).0,
            // Most single bits say that something is poison, which decides little.
            1 if round % 4 != 0 => 0,
            _ => numbers::notable(&mut choices, width),
        };
        let values: Vec<u128> = widths.iter().map(&mut draw).collect();
        let mut next = values.iter();
        if circuit.evaluate(|_, _| *next.next().expect("each unknown has a value")) == 1 {
            return Some(Answer::Example(Model::of(circuit, &values)));
        }
    }
    is_exhaustive.then_some(Answer::Never)
}

/// Asks Z3 itself, with no shortcut.
#[cfg(test)]
pub fn z3_finds_example(formula: Term) -> bool {
    matches!(backend::solve(&Circuit::of(formula), Effort::DEFAULT).0, Ok(Some(_)))
}

//! Whether what a target function does on an input refines what its source does.
//!
//! Only what the source's outcome specifies counts, so a choice that the source was free to make is
//! never held against the target. Where the reference knows too little of the target, the answer is
//! neither a pass nor a failure. An internal global is the compiler's to change until a caller has a
//! pointer to it. Arrays of two hold the source's, then the target's.

mod answer;
mod events;
mod outcomes;
mod symbols;

use rustc_hash::FxHashMap;

use self::Refinement::{Fails, Undecided};
pub use self::answer::{Difference, Observable, Refinement, Uncertainty};
use self::outcomes::{Locals, Outcomes};
use crate::input::Input;
use crate::outcome::{Object, Outcome, Trial};
use crate::reference::{Cause, Interpreter, Open, Script, Undefined};
use crate::{FunctionId, Global, GlobalData, Linkage, Module};

const SOURCE: usize = 0;
const TARGET: usize = 1;

/// Compares functions of two modules, or of one, whose globals correspond by name.
pub struct RefinementCheck<'a> {
    /// Whether internal globals must be kept like exported ones.
    pub exports_all: bool,
    /// That of the target's last run that came to its end.
    pub last_outcome: Option<Outcome>,
    modules: [&'a Module; 2],
    interpreters: [Interpreter<'a>; 2],
    /// For each global of a side, the other side's.
    counterparts: [Vec<Option<Global>>; 2],
}

impl<'a> RefinementCheck<'a> {
    pub fn new(modules: [&'a Module; 2], vector_length: Option<u32>) -> RefinementCheck<'a> {
        let interpreters = modules.map(|it| Interpreter::new(it).with_vector_length(vector_length));
        let counterparts = [modules, [modules[TARGET], modules[SOURCE]]].map(counterparts);
        RefinementCheck {
            exports_all: false,
            last_outcome: None,
            modules,
            interpreters,
            counterparts,
        }
    }

    /// The steps of all runs of a target so far.
    pub fn spent(&self) -> u64 {
        self.interpreters[TARGET].spent
    }

    /// Runs the target on a trial of the source.
    pub fn call(
        &mut self,
        [source, target]: [FunctionId; 2],
        trial: &Trial,
        most_steps: u64,
    ) -> Refinement {
        let (module, Trial { input, expected }) = (self.modules[SOURCE], trial);
        self.interpreters[TARGET].limits.steps = most_steps;
        let script = Script::new(&expected.events, &self.counterparts[SOURCE]);
        let stop = match self.interpreters[TARGET].follow(target, input, Some(&script)) {
            Ok(actual) => {
                let refinement = self.outcomes(source, input, [expected, &actual]);
                let refinement =
                    self.excuse_library([&expected.events, &actual.events], refinement);
                self.last_outcome = Some(actual);
                return refinement;
            }
            Err(stop) => stop,
        };
        let refinement = match stop.cause {
            Cause::Undefined(Undefined::AliasedRead)
                if module.extract(source).0.has_noalias_parameter() =>
            {
                Undecided(Uncertainty::SpeculativeLoad)
            }
            // The caller's buffers need have no more alignment than the source asked for.
            Cause::Undefined(_) | Cause::Open(Open::Alignment { .. }) => {
                Fails(Difference::Undefined(stop))
            }
            _ => Undecided(Uncertainty::Stopped(stop)),
        };
        self.excuse_library(
            [&expected.events, self.interpreters[TARGET].events_so_far()],
            refinement,
        )
    }

    fn outcomes(&mut self, source: FunctionId, input: &Input, both: [&Outcome; 2]) -> Refinement {
        let (module, mut locals) = (self.modules[SOURCE], Locals::default());
        let events = self.events(input, both, &mut locals);
        if !both.iter().all(|it| it.returns()) {
            return events;
        }
        let types =
            module.types.scalars_at(module.functions[source].signature.result.ty, self.vscale());
        let mut outcomes =
            Outcomes::new(self, input, both.map(|it| it.written.iter().collect()), &mut locals);
        let results = both.map(|it| (&it.result[..], &it.alternatives[..]));
        let result = outcomes.scalars(Observable::Result, types.into_iter(), results);
        let refinement = events.and(result).and(outcomes.writes());
        refinement.and(events::placed(both.map(|it| &it.allocated[..]), &locals))
    }

    fn vscale(&self) -> u32 {
        self.interpreters[SOURCE].vector_length / self.modules[SOURCE].types.layout().granule_bits()
    }

    fn global(&self, side: usize, object: Object) -> Option<&'a GlobalData> {
        let Object::Global(global) = object else { return None };
        Some(&self.modules[side].globals[global])
    }

    /// What an object of one side is on the other.
    fn counterpart(&self, side: usize, object: Object) -> Option<Object> {
        let Object::Global(global) = object else { return Some(object) };
        self.counterparts[side][global.as_u32() as usize].map(Object::Global)
    }

    /// Whether an object of the source is the compiler's to change.
    fn is_internal(&self, object: Object) -> bool {
        let global = self.global(SOURCE, object).filter(|_| !self.exports_all);
        global.is_some_and(|it| it.linkage == Linkage::Internal)
    }
}

/// A module that was joined from two may have a name twice, so a global prefers its own handle.
fn counterparts([ours, theirs]: [&Module; 2]) -> Vec<Option<Global>> {
    let named = FxHashMap::from_iter(theirs.globals.iter().map(|(id, global)| (&global.name, id)));
    let find = |(id, global): (Global, &GlobalData)| match theirs.globals.get(id) {
        Some(other) if other.name == global.name => Some(id),
        _ => named.get(&global.name).copied(),
    };
    ours.globals.iter().map(find).collect()
}

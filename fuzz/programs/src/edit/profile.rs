//! What each value held when the reference ran a case.

use phizz_ir::reference::{Interpreter, Observer, Site};
use phizz_ir::{Builder, FunctionId, Op, Position, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::case::Case;

type Definition = (FunctionId, Value);

/// The bits of each lane. A scalar has one.
pub type Lanes = SmallVec<[u128; 1]>;

#[derive(Default)]
pub struct Profile {
    /// For each trial: how often a value was made, and what it held on one of those times.
    values: Vec<FxHashMap<Definition, (u64, Lanes)>>,
    /// The value that each added `freeze` shows.
    shown: FxHashMap<Definition, Value>,
    /// Chooses among the times.
    round: u64,
}

impl Observer for Profile {
    fn freeze(&mut self, site: Site, bits: u128) {
        self.see(site, std::iter::once(bits));
    }

    fn freeze_lanes(&mut self, site: Site, lanes: &[u64]) {
        self.see(site, lanes.iter().map(|&lane| lane.into()));
    }
}

impl Profile {
    /// Runs a copy of the case in which every number and vector is frozen as soon as it is made.
    pub fn new(case: &Case, round: u64) -> Profile {
        let (mut module, mut profile) =
            (case.module.clone(), Profile { round, ..Profile::default() });
        for (id, function) in &mut module.functions {
            for value in Vec::from_iter(function.parameters().chain(function.all_instructions())) {
                let ty = function[value].ty;
                let position = match function.block_of(value) {
                    _ if !ty.lane().is_number() => continue,
                    None => Position::Start(function.entry()),
                    Some(block) if function[value].op == Op::Phi => function.after_phis(block),
                    Some(_) => Position::After(value),
                };
                let freeze = Builder::new(function, position).instruction(Op::Freeze, ty, &[value]);
                profile.shown.insert((id, freeze), value);
            }
        }
        let mut interpreter =
            Interpreter::observed(&module, profile).with_vector_length(case.headers.vector_length);
        for trial in &case.trials {
            interpreter.observer.values.push(FxHashMap::default());
            // What was seen before a stop is still of use.
            let _ = interpreter.run(case.entry, &trial.input);
        }
        interpreter.observer
    }

    fn see(&mut self, site: Site, lanes: impl Iterator<Item = u128>) {
        let Some(&value) = self.shown.get(&(site.function, site.instruction)) else { return };
        let values = self.values.last_mut().expect("a trial is under way");
        let (times, kept) = values.entry((site.function, value)).or_default();
        *times += 1;
        // The first time, the last or the second.
        if *times == 1 || self.round % 3 == 2 || self.round.is_multiple_of(3) && *times == 2 {
            *kept = lanes.collect();
        }
    }

    /// What a value held in each trial.
    pub fn lanes(
        &self,
        function: FunctionId,
        value: Value,
    ) -> impl Iterator<Item = Option<&Lanes>> {
        self.values.iter().map(move |values| values.get(&(function, value)).map(|seen| &seen.1))
    }

    /// The bits of a value's first lane in some trial.
    pub fn any_bits(&self, function: FunctionId, value: Value) -> Option<u128> {
        self.lanes(function, value).flatten().next().map(|lanes| lanes[0])
    }
}

//! Chooses the targets of each function in a user's file, and finds its inputs.

use phizz_engine::Target;
use phizz_ir::reference::Interpreter;
use phizz_ir::{DataLayout, FunctionId, Run, text};

use super::run::{check_line, note_unmodelled, runs_by_function, vector_length};
use super::{Check, Report, Source};
use crate::case::{Case, Trial};
use crate::{inputs, oracle, wrap};

/// One function to check.
pub(super) struct Task<'a> {
    pub source: &'a Source,
    pub function: FunctionId,
    pub runs: Vec<&'a Run>,
    pub targets: Vec<Target>,
}

/// A function with its inputs, ready for any target that has its layout.
pub(super) struct Prepared {
    pub layout: DataLayout,
    /// The user's function, or why it cannot be compared.
    pub case: Result<Case, String>,
    /// What is compiled in its place, if the oracle cannot call it. The trials correspond.
    pub wrapped: Option<Case>,
}

impl Check<'_> {
    /// The functions of a file that can be checked. The others go into `report` as skips.
    pub(super) fn tasks<'a>(&self, source: &'a Source, report: &mut Report) -> Vec<Task<'a>> {
        let module = &source.program.module;
        let targets = match (self.targets, &source.program.headers.target) {
            ([], None) => Target::DEFAULT
                .iter()
                .copied()
                .filter(|&target| self.setup.compiler.refusal(target).is_none())
                .collect(),
            ([], Some(name)) => {
                let Ok(target) = name.parse() else {
                    let cause = format!("there is no target `{name}`");
                    let read =
                        module.functions.values().map(|function| (&function.name, function.line));
                    let unread =
                        module.skipped.iter().map(|skipped| (&skipped.function, skipped.line));
                    read.chain(unread).for_each(|(function, line)| {
                        report.skip(source, function, line, name, &cause)
                    });
                    return Vec::new();
                };
                vec![target]
            }
            (chosen, _) => chosen.to_vec(),
        };
        for skipped in &module.skipped {
            targets
                .iter()
                .filter(|&&target| !self.is_optional(source, target))
                .for_each(|target| report.skip_unread(source, skipped, &target.to_string()));
        }
        note_unmodelled(source, report);
        let task = |(function, runs)| Task { source, function, runs, targets: targets.clone() };
        runs_by_function(source).into_iter().map(task).collect()
    }

    /// A wave takes only some functions, so its skips are reported only if it was asked for.
    pub(super) fn is_optional(&self, source: &Source, target: Target) -> bool {
        self.targets.is_empty()
            && source.program.headers.target.is_none()
            && target.lanes().is_some()
    }

    pub(super) fn prepare(&self, task: &Task, layout: DataLayout, report: &mut Report) -> Prepared {
        let mut case = self.find_trials(task, layout, report);
        let needs_wrapper =
            |case: &&mut Case| !oracle::is_callable(&case.module.functions[case.entry]);
        let wrapped = case.as_mut().ok().filter(needs_wrapper).map(wrap::wrap_case);
        Prepared { layout, case, wrapped }
    }

    fn find_trials(
        &self,
        task: &Task,
        layout: DataLayout,
        report: &mut Report,
    ) -> Result<Case, String> {
        let Task { source, function, runs, .. } = task;
        let (mut module, entry) = source.program.module.extract(*function);
        module.types.set_layout(layout);
        let function = &module.functions[entry];
        let boundary = function.signature.parameters.iter().chain([&function.signature.result]);
        if !boundary.map(|parameter| parameter.ty).all(|ty| module.types.is_trivial(ty)) {
            return Err("a reference as a parameter or result".into());
        }
        if !wrap::is_within_limit(&function.signature, &module.types) {
            return Err(format!(
                "a parameter or result of more than {} scalars",
                wrap::MOST_LEAVES
            ));
        }
        let vector_length = vector_length(source, runs, self.setup);
        let (trials, dropped_inputs) = if runs.is_empty() {
            let found = inputs::search(&module, entry, vector_length);
            if let (true, Some(stop)) = (found.trials.is_empty(), found.obstacle) {
                return Err(format!("no input is defined: {}", stop.cause));
            }
            if found.trials.iter().all(|trial| inputs::has_open_result(&trial.expected)) {
                let text = format!(
                    "{} gives poison or undefined bits on every input tried, so its result is not compared",
                    text::symbol(&function.name)
                );
                report.note(source, function.line, text);
            }
            (found.trials, found.dropped)
        } else {
            let mut interpreter = Interpreter::new(&module).with_vector_length(vector_length);
            let trial = |run: &&Run| {
                let outcome = interpreter.run(entry, &run.input);
                check_line(source, run, &outcome, self.setup, report);
                Some(Trial { input: run.input.clone(), expected: outcome.ok()? })
            };
            let trials: Vec<Trial> = runs.iter().filter_map(trial).collect();
            let dropped = (runs.len() - trials.len()) as u32;
            (trials, dropped)
        };
        let headers = phizz_ir::Headers { vector_length, ..source.program.headers.clone() };
        Ok(Case { headers, module, entry, trials, dropped_inputs, executed_instructions: 0 })
    }
}

//! Chooses the targets of each function in a user's file, and finds its inputs.

use phizz_ir::annotation::{Meaning, Slot};
use phizz_ir::input::{self, BlockShare};
use phizz_ir::reference::Interpreter;
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{Function, FunctionId, Global, GlobalData, Module, Run, text};
use phizz_programs::wrap;

use super::run::{check_line, runs_by_function, vector_length};
use super::{Checked, Configuration};
use crate::Target;
use crate::case::{Case, Entry, Trial, least_vector_length};
use crate::compiler::Kernels;
use crate::source::{Source, Wishes, retarget};

/// The largest global whose initialiser is compared although no function names it.
const MOST_UNUSED_BYTES: u64 = 1 << 20;

/// One function to check under one configuration.
pub(super) struct Task<'a> {
    pub source: &'a Source,
    pub function: FunctionId,
    /// Its index in the round.
    pub configuration: usize,
    pub runs: Vec<&'a Run>,
    pub targets: Vec<Target>,
    /// Whether nothing chose the targets.
    pub is_for_any_target: bool,
    /// The file's globals that no function names. Its first function takes them along.
    unused_globals: Vec<Global>,
}

impl Task<'_> {
    pub fn function(&self) -> &Function {
        &self.source.program.module.functions[self.function]
    }

    pub fn has_function_of(&self, other: &Task) -> bool {
        std::ptr::eq(self.source, other.source) && self.function == other.function
    }

    /// A wave takes only some functions, so its skips are reported only if it was asked for.
    pub fn is_optional(&self, target: Target) -> bool {
        self.is_for_any_target && target.is_wave()
    }
}

/// A function with its inputs, ready for one target.
pub(super) struct Prepared {
    /// The user's function, or why it cannot be compared.
    pub case: Result<Case, String>,
    /// What is compiled in its place, if the oracle cannot call it. The trials correspond.
    pub wrapped: Option<Case>,
    /// Of the user's function.
    pub blocks: BlockShare,
}

impl Prepared {
    pub fn skipped(cause: String) -> Prepared {
        Prepared { case: Err(cause), wrapped: None, blocks: BlockShare::default() }
    }
}

fn unused_globals(module: &Module) -> Vec<Global> {
    let is_plain = |global: &GlobalData| {
        let is_special = |it: &phizz_ir::annotation::Annotation| {
            it.meaning != Meaning::Hint || it.slot == Slot::Placement
        };
        global.linkage == phizz_ir::Linkage::External
            && global.address_space.is_default()
            && module.types.size(global.ty) <= MOST_UNUSED_BYTES
            && !global.annotations.iter().any(is_special)
    };
    module.unused_globals().into_iter().filter(|&it| is_plain(&module.globals[it])).collect()
}

impl Configuration<'_> {
    /// The functions of a file that can be checked. The others go into `report` as skips.
    pub(super) fn tasks<'a>(
        &self,
        source: &'a Source,
        configuration: usize,
        report: &mut Checked,
    ) -> Vec<Task<'a>> {
        let (module, wishes) = (
            &source.program.module,
            Wishes::of(&source.program, self.setup.compiler.chosen_targets()),
        );
        let suits = |target: Target| {
            let layout = self.setup.compiler.support(target).layout_on(target);
            !module.preamble.states_layout || layout.is_compatible_with(module.types.layout())
        };
        let is_taken = |&target: &Target| {
            crate::targets::obstacle(self.setup.compiler, target).is_none() && suits(target)
        };
        // Gives the targets, and whether nothing chose them.
        let targets = |function| {
            let chosen = if self.targets.is_empty() {
                wishes.targets(function)?
            } else {
                self.targets.to_vec()
            };
            Ok(match (chosen.is_empty(), self.is_lit) {
                (false, _) => (chosen, false),
                (true, false) => (Target::all().filter(is_taken).collect(), true),
                (true, true) => {
                    let target = Target::all().filter(|it| !it.is_wave()).find(is_taken);
                    (target.into_iter().chain(Target::all()).take(1).collect(), true)
                }
            })
        };
        for skipped in &module.skipped {
            let names = match targets(None) {
                Ok((targets, is_open)) => Vec::from_iter(
                    targets.iter().filter(|it| !is_open || !it.is_wave()).map(Target::to_string),
                ),
                Err((name, _)) => vec![name],
            };
            names.iter().for_each(|name| report.skip_unread(source, skipped, name));
        }
        let (mut tasks, mut unused) = (Vec::new(), unused_globals(module));
        for (function, runs) in runs_by_function(source) {
            match targets(Some(function)) {
                Ok((targets, is_for_any_target)) => {
                    let unused_globals = std::mem::take(&mut unused);
                    tasks.push(Task {
                        source,
                        function,
                        configuration,
                        runs,
                        targets,
                        is_for_any_target,
                        unused_globals,
                    })
                }
                Err::<_, (String, String)>((name, cause)) => {
                    let function = &module.functions[function];
                    report.skip(&source.path, &function.name, function.line, &name, &cause)
                }
            }
        }
        tasks
    }

    /// Lets the probes of all these functions share a run of their compiler.
    pub(super) fn announce_probes(&self, tasks: &[Task]) {
        let Some(oracle) = self.setup.compiler.intrinsic_oracle() else { return };
        let probes = tasks.chunk_by(Task::has_function_of).flat_map(|same| {
            let module = &same[0].source.program.module;
            module.functions[same[0].function].probes(&module.types)
        });
        oracle.expect(probes.collect());
    }

    /// Some functions of a file with their inputs, or why each cannot be compared.
    pub(crate) fn cases(
        &self,
        source: &Source,
        functions: &[FunctionId],
        target: Target,
    ) -> Vec<(FunctionId, Result<Case, String>)> {
        let report = &mut Checked::default();
        let mut tasks = self.tasks(source, 0, report);
        tasks.retain(|task| functions.contains(&task.function));
        tasks.iter_mut().for_each(|task| task.unused_globals.clear());
        self.announce_probes(&tasks);
        tasks.iter().map(|task| (task.function, self.prepare(task, target, report).case)).collect()
    }

    pub(super) fn prepare(&self, task: &Task, target: Target, report: &mut Checked) -> Prepared {
        let (module, function) = match self.extract(&[task], target, report) {
            Ok((module, functions)) => (module, functions[0]),
            Err(cause) => return Prepared::skipped(cause),
        };
        let interpreter = &mut Interpreter::new(&module);
        let (entry, obstacle) =
            match self.find_trials((task, target), interpreter, function, u64::MAX, report) {
                Ok(entry) => (entry, None),
                Err(cause) => {
                    let vector_length = self.vector_length(task, &module);
                    (
                        Entry { function, vector_length, trials: Vec::new(), dropped_inputs: 0 },
                        Some(cause),
                    )
                }
            };
        let mut blocks = BlockShare::of(interpreter, [function; 2], &entry.trials);
        let mut headers = task.source.program.headers.clone();
        self.setup.override_headers(&mut headers, target);
        let may_choose = task.runs.is_empty() && !target.is_wave() && !headers.is_whole;
        let mut case = Case::new(headers, module, entry);
        if let Some(better) = may_choose.then(|| case.with_chosen_variables(blocks)).flatten() {
            (blocks, case) = (better.blocks_of(function), better);
        } else if let Some(cause) = obstacle {
            return Prepared::skipped(cause);
        }
        let is_callable = wrap::is_callable(&case.module.functions[case.entry]);
        let wrapped = (!is_callable).then(|| wrap::wrap_case(&mut case));
        Prepared { case: Ok(case), wrapped, blocks }
    }

    fn vector_length(&self, task: &Task, module: &Module) -> Option<u32> {
        vector_length(task.source, &task.runs, &self.setup).or_else(|| least_vector_length(module))
    }

    /// A module for the target with the functions of some tasks of one file, and their handles there.
    pub(super) fn extract(
        &self,
        tasks: &[&Task],
        target: Target,
        report: &mut Checked,
    ) -> Result<(Module, Vec<FunctionId>), String> {
        let (source, functions) =
            (tasks[0].source, Vec::from_iter(tasks.iter().map(|task| task.function)));
        let calls = |&id: &FunctionId| source.program.module.functions[id].callees().count() > 0;
        let has_calls = functions.iter().any(calls);
        let program =
            source.read_as(&self.setup.context(target)).map_err(|error| error.to_string())?;
        // The target's layout may move a symbol into the subset, or out of it.
        let (first, module) = (&source.program.module, &program.module);
        let find = |id: FunctionId| {
            let name = &first.functions[id].name;
            let same = module.functions.get(id).filter(|it| it.name == *name).map(|_| id);
            same.or_else(|| module.function_named(name))
        };
        let functions = functions.into_iter().map(find).collect::<Option<Vec<_>>>();
        let functions =
            functions.ok_or_else(|| format!("it does not suit the data layout of {target}"))?;
        // A wave has no writable globals.
        let has_unused = !target.is_wave() && module.globals.len() == first.globals.len();
        let unused = if has_unused { &tasks[0].unused_globals[..] } else { &[] };
        let (mut module, functions) = module.extract_with(&functions, unused);
        if target.is_wave() && module.has_function_pointers() {
            return Err("a call in a wave".into());
        }
        let support = self.setup.compiler.support(target);
        let own = module.types.layout().clone();
        module.fit_layout(&if support.writes_ir { own } else { support.layout_on(target) })?;
        if let Some(text) = retarget(
            &mut module,
            &source.program.headers,
            target,
            support.writes_ir,
            support.kernels,
        ) {
            report.note(&source.path, 1, text);
        }
        if target.is_wave() && has_calls && support.kernels == Kernels::Never {
            return Err("a call in a wave".into());
        }
        // A callee may write any variable that it can reach, and the stack would then seem smashed.
        if module.globals.values().any(|global| global.name == "__stack_chk_guard") {
            return Err("a use of the stack protector's own guard".into());
        }
        support.lack(&module).map_or(Ok(()), Err)?;
        module.consult(self.setup.compiler.intrinsic_oracle());
        Ok((module, functions))
    }

    /// Finds the inputs of a task, which is `entry` in the interpreter's module, and leaves the
    /// interpreter at its vector length. `budget` is that of [`input::sample`].
    pub(super) fn find_trials(
        &self,
        (task @ Task { source, runs, is_for_any_target, .. }, target): (&Task, Target),
        interpreter: &mut Interpreter,
        entry: FunctionId,
        budget: u64,
        report: &mut Checked,
    ) -> Result<Entry, String> {
        let module = interpreter.module();
        wrap::obstacle(module, entry).map_or(Ok(()), Err)?;
        let vector_length = self.vector_length(task, module);
        interpreter.vector_length = vector_length.unwrap_or(LEAST_VECTOR_BITS);
        let (trials, dropped_inputs) = if runs.is_empty() {
            let (found, function) =
                (input::sample(interpreter, entry, budget), &module.functions[entry]);
            if let (true, Some(stop)) = (found.trials.is_empty(), found.obstacle()) {
                return Err(format!("no input is defined: {}", stop.reason()));
            }
            if found.trials.iter().all(|trial| trial.expected.has_open_result()) {
                let text = format!(
                    "{} gives poison or undefined bits on every input tried, so its result is not compared",
                    text::symbol(&function.name)
                );
                report.note(&source.path, function.line, text);
            }
            (found.trials, found.stops.len() as u32)
        } else {
            // The numbers and pointers in a buffer lie as the target has them.
            let program =
                source.read_as(&self.setup.context(target)).map_err(|it| it.to_string())?;
            let trial = |run: &&Run| {
                let index = program.runs.binary_search_by_key(&run.line, |it| it.line).ok()?;
                let run = &program.runs[index];
                let (input, outcome) =
                    input::run_repaired(interpreter, entry, run.input.clone(), None);
                // What a line states is for the layout that the file has by itself, unless a target was chosen.
                if module.types.layout().is_compatible_with(source.program.module.types.layout()) {
                    check_line(source, run, &outcome, &self.setup.replay_run(), report);
                } else if !is_for_any_target {
                    check_line(source, run, &outcome, &self.setup.replay("check", target), report);
                }
                Some(Trial { input, expected: outcome.ok()? })
            };
            let trials: Vec<Trial> = runs.iter().filter_map(trial).collect();
            let dropped = (runs.len() - trials.len()) as u32;
            (trials, dropped)
        };
        Ok(Entry { function: entry, vector_length, trials, dropped_inputs })
    }
}

impl Checked {
    /// Skips a function that could not be prepared.
    pub(super) fn skip_task(&mut self, task: &Task, target: Target, cause: &str) {
        let function = task.function();
        if !task.is_optional(target) {
            self.skip(&task.source.path, &function.name, function.line, &target.to_string(), cause);
        }
    }
}

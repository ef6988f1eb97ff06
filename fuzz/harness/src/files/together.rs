//! Checks the functions of a file in one module, where they share so many callees that compiling each
//! with its own would take quadratic time.
//!
//! Each run of a caller runs those callees again, so the file has a budget of steps, and a function
//! whose runs are long gets few inputs. Its callees get their own.

use phizz_ir::input::BlockShare;
use phizz_ir::reference::Interpreter;
use phizz_programs::wrap;

use super::compare::{Comparison, Ready};
use super::prepare::Task;
use super::{Checked, Reach};
use crate::case::{Case, Entry};
use crate::source::calls::CallGraph;
use crate::{Error, watch};

/// Functions are checked together if by themselves they would come to this many instructions, and to
/// this many times the file's.
const FEWEST_INSTRUCTIONS: usize = 100_000;
const LEAST_REPEATS: usize = 16;
/// What the inputs of all the functions may cost in the reference, beyond a few for each.
const STEPS: u64 = 40_000_000;

/// Whether the tasks of one file are to be checked together.
pub(super) fn share_much(tasks: &[Task]) -> bool {
    let Some(program) = tasks.first().map(|task| &task.source.program) else { return false };
    let most = FEWEST_INSTRUCTIONS.max(LEAST_REPEATS * program.module.instruction_count());
    let (mut graph, mut total) = (CallGraph::of(&program.module), 0);
    !program.headers.is_whole
        && tasks.chunk_by(Task::has_function_of).any(|same| {
            total += graph.size_with_callees(same[0].function);
            total > most
        })
}

impl Comparison<'_, '_> {
    /// Tells whether the module was compiled. If not, nothing is reported.
    pub(super) fn check_together(&mut self, tasks: &[&Task]) -> Result<bool, Error> {
        let (configuration, target) = (self.configuration, self.tester.target);
        let (source, mut report) = (tasks[0].source, Checked::default());
        let Ok((mut module, functions)) = configuration.extract(tasks, target, &mut report) else {
            return Ok(false);
        };
        let mut graph = CallGraph::of(&module);
        let entry_point = |&function: &_| {
            let is_wrapped = !wrap::is_callable(&module.functions[function])
                && wrap::obstacle(&module, function).is_none();
            if is_wrapped { wrap::wrap(&mut module, function) } else { function }
        };
        let entry_points = Vec::from_iter(functions.iter().map(entry_point));
        let (mut interpreter, mut found, mut tested) =
            (Interpreter::new(&module), Vec::new(), Vec::new());
        for ((&task, &function), &entry_point) in tasks.iter().zip(&functions).zip(&entry_points) {
            match configuration.find_trials(
                (task, target),
                &mut interpreter,
                function,
                STEPS / tasks.len() as u64,
                &mut report,
            ) {
                Ok(mut own) => {
                    let trials = match entry_point == function {
                        true => own.trials.clone(),
                        false => wrap::wrap_trials(
                            &mut interpreter,
                            [function, entry_point],
                            &mut own.trials,
                        ),
                    };
                    tested.push(Entry { function: entry_point, trials, ..own });
                    found.push((
                        task,
                        BlockShare::of(&mut interpreter, [function; 2], &own.trials),
                        own,
                    ));
                }
                Err(cause) => report.skip_task(task, target, &cause),
            }
        }
        let mut headers = source.program.headers.clone();
        configuration.setup.override_headers(&mut headers, target);
        let Some(first) = tested.first() else { return Ok(false) };
        let mut case = Case::new(headers, module, first.clone());
        let size = (case.module.instruction_count() * tasks.len()) as u64;
        let test = || self.tester.test_entries(&mut case, &tested);
        let name = (&source.path, tasks[0].configuration, target, "together");
        let Ok(Ok(verdicts)) = watch::attempt(name, size, test) else {
            return watch::check_halt().map(|()| false);
        };
        self.report.merge(report);
        // Blame would compile the whole module many times, but reduction soon leaves it behind.
        let reach = if self.keeps_failures { Reach::Function } else { Reach::Module };
        for ((task, blocks, own), verdict) in found.into_iter().zip(verdicts) {
            let instructions = graph.size_with_callees(own.function);
            case.enter(own);
            self.record(
                &Ready { task, case: &case, tested: &case, instructions, blocks },
                verdict,
                reach,
            );
        }
        Ok(true)
    }
}

//! `reproduce.sh` and the files beside it, which show a bug without phizz.
//!
//! The script exits with 1 if the bug shows, 0 if it does not, and 125 if it cannot tell. Where its own
//! means do not suffice, it asks phizz. It never takes a failure to build or to run for a verdict.

mod driver;
mod script;

use phizz_emulators::CallErrorKind;

use self::script::{ShellScript, Sign};
use crate::case::Case;
use crate::compiler::{Compiler, without_layout};
use crate::setup::Replay;
use crate::tester::{Compilation, Tester};
use crate::verdict::{Failure, Kind, Symptom};

pub const SCRIPT: &str = "reproduce.sh";
pub const REDUCED: &str = "reduced.ll";
/// All that the compiler is given, where that is more than the reproducer.
const WHOLE: &str = "with-caller.ll";

/// A script that only asks phizz.
pub fn with_phizz(replay: &Replay, kind: Kind) -> String {
    script::only_phizz(replay, kind)
}

/// A failure of `tested`, which is the reproducer or its wrapper.
pub struct Reproduction<'a> {
    pub tested: &'a Case,
    pub failure: &'a Failure,
    pub compiler: &'a dyn Compiler,
    pub replay: &'a Replay,
    /// The text of the reproducer.
    pub reduced: &'a str,
}

impl Reproduction<'_> {
    /// The script and all that it reads, by name. `None` if only phizz can see the failure.
    pub fn files(&self, tester: &Tester) -> Option<Vec<(String, String)>> {
        let Reproduction { tested, failure, compiler, replay, reduced } = *self;
        let (target, adapted) = (tester.target, tester.adapted(compiler, tested));
        let case = adapted.as_ref().unwrap_or(tested);
        let (recipe, mut files) = (compiler.recipe(case, target)?, Vec::new());
        let evidence = match (failure.kind, failure.trial) {
            (Kind::Crash, None) => Sign::Crash(telling_words(failure)),
            (Kind::Hang, None) => Sign::Hang,
            (_, Some(trial)) if shows_in_a_process(&failure.symptom) => {
                let support = compiler.support(target);
                let batch = std::slice::from_ref(case);
                let output =
                    Compilation::of(compiler, batch, target, &mut Vec::new()).output.ok()?;
                let driver = driver::Driver::new(case, trial, failure, (target, &support), output)?;
                files.extend(driver.files());
                Sign::Run(driver)
            }
            _ => return None,
        };
        let is_reproducer = without_layout(&recipe.text) == without_layout(reduced);
        let mut programs = vec![if is_reproducer { REDUCED } else { WHOLE }.to_owned()];
        files.extend((!is_reproducer).then(|| (WHOLE.into(), recipe.text.clone())));
        for (release, text) in &recipe.older_texts {
            programs.push(format!("for-llvm-{}.ll", release.0));
            files.push((programs.last()?.clone(), text.clone()));
        }
        let script = ShellScript { recipe: &recipe, programs, evidence, replay, target };
        files.push((SCRIPT.into(), script.text()));
        Some(files)
    }
}

/// Whether a C program that makes the call can tell.
fn shows_in_a_process(symptom: &Symptom) -> bool {
    use CallErrorKind::*;
    match *symptom {
        Symptom::WrongOutput { shows_in_code } => shows_in_code,
        Symptom::Call(kind) => matches!(
            kind,
            OutOfFuel
                | OutOfTime
                | WildAccess
                | BadAccess
                | ReadOnlyWrite
                | SmashedStack
                | FailedSizeCheck
                | Division
                | Trap
                | IllegalInstruction
        ),
        Symptom::WrongResult
        | Symptom::ResultIsNotExtended
        | Symptom::WrongMemory
        | Symptom::WrongArgument
        | Symptom::ArgumentIsNotExtended
        | Symptom::WrongMemoryAtCall
        | Symptom::WrongCall
        | Symptom::MissingCall
        | Symptom::StrayWrite => true,
        _ => false,
    }
}

/// The longest part of a crash's symptom that the compiler printed itself.
fn telling_words(failure: &Failure) -> Option<String> {
    const FEWEST_LETTERS: usize = 8;
    let (symptom, printed) = (failure.symptom.to_string(), failure.detail.split_once('\n')?.1);
    let printed = printed.to_lowercase();
    let parts = symptom.split('#').flat_map(|part| [part].into_iter().chain(part.split(": ")));
    let printed = parts.map(str::trim).filter(|part| printed.contains(&part.to_lowercase()));
    printed.max_by_key(|part| part.len()).filter(|it| it.len() >= FEWEST_LETTERS).map(String::from)
}

//! What became of one program on one target.

mod symptom;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::symptom::{Symptom, generalise, names_a_place};
use crate::plain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// The code gave a wrong value, faulted, or broke the calling convention.
    WrongCode,
    /// The compiler's output is not a program.
    IllegalCode,
    /// The compiler's own checks rejected its work.
    Invariant,
    /// A pass changed the meaning of a function, as a counterexample shows.
    Refuted,
    Crash,
    /// The compiler, or its code, did not finish.
    Hang,
}

/// One of a compiler's passes, by the name that the compiler has for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pass(String);

impl Pass {
    pub fn named(name: impl fmt::Display) -> Pass {
        Pass(plain::line(&name.to_string()))
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// A sign of a bug in the compiler under test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: Kind,
    pub pass: Option<Pass>,
    pub symptom: Symptom,
    /// What happened to this program.
    pub detail: String,
    /// The index of the trial that shows it.
    pub trial: Option<usize>,
    /// The second executor that saw it too.
    pub confirmed_on: Option<&'static str>,
    /// Whether the baseline fails on the program in the same sort of way.
    pub is_shared: bool,
}

impl Failure {
    pub fn new(kind: Kind, symptom: impl Into<Symptom>, detail: impl Into<String>) -> Failure {
        let (symptom, detail) = (symptom.into(), plain::text(&detail.into()));
        Failure {
            kind,
            pass: None,
            symptom,
            detail,
            trial: None,
            confirmed_on: None,
            is_shared: false,
        }
    }

    /// A failure that the compiler described itself.
    pub fn from_message(kind: Kind, message: &str) -> Failure {
        Failure::new(kind, generalise(message), message)
    }

    pub fn in_pass(self, name: impl fmt::Display) -> Failure {
        Failure { pass: Some(Pass::named(name)), ..self }
    }

    /// Whether it is the compiler that does not finish, and not its code.
    pub fn is_compilers_hang(&self) -> bool {
        self.kind == Kind::Hang && self.trial.is_none()
    }

    /// Whether one bug could cause both. Wrong code may show in any way when it runs.
    pub fn is_of_sort(&self, other: &Failure) -> bool {
        self.trial.is_some() == other.trial.is_some()
            && (self.trial.is_some() || self.kind == other.kind)
    }

    /// Whether both look the same.
    pub fn is_like(&self, other: &Failure) -> bool {
        (self.kind, &self.symptom) == (other.kind, &other.symptom)
    }

    /// The words in a signature that keep a shared failure apart from a new one.
    pub fn sharing(&self) -> &'static str {
        if self.is_shared { ", as in the baseline" } else { "" }
    }
}

/// Why a program was not compared on all its inputs. It is never a finding or a pass. Its text is
/// the cause under which it is counted.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum Skip {
    /// The compiler does not take it, and said `message`.
    #[strum(to_string = "{cause}")]
    Refused { cause: String, message: String },
    /// phizz lacks what this names.
    #[strum(transparent)]
    Unsupported(String),
    #[strum(to_string = "no input is defined")]
    NoDefinedInput,
    /// One executor fails it, and the other puts that in doubt.
    #[strum(to_string = "the executors disagree: {0}")]
    Disputed(String),
    /// The compiler's failure, which is a finding, left nothing to compare.
    #[strum(to_string = "the compiler failed")]
    CompilerFailed,
    /// Time or memory ran out, or a process died that is not under test.
    #[strum(transparent)]
    Interrupted(String),
}

impl Skip {
    /// What the compiler said, if anything.
    pub fn message(&self) -> &str {
        if let Skip::Refused { message, .. } = self { message } else { "" }
    }
}

/// Why there is no comparison, or why it did not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    Skip(Skip),
    Failure(Failure),
}

impl Problem {
    /// A compiler's refusal in its own words, of which the first line is the cause.
    pub fn refused(words: impl fmt::Display) -> Problem {
        let words = words.to_string();
        let (cause, message) = words.split_once('\n').unwrap_or((&words, ""));
        Skip::Refused { cause: cause.into(), message: message.into() }.into()
    }

    pub fn unsupported(cause: impl fmt::Display) -> Problem {
        Skip::Unsupported(cause.to_string()).into()
    }

    /// Says where a failure is.
    pub fn within(self, place: &str) -> Problem {
        let Problem::Failure(failure) = self else { return self };
        Failure { detail: format!("{place}, {}", failure.detail), ..failure }.into()
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Problem::Failure(failure) => Some(failure),
            Problem::Skip(_) => None,
        }
    }
}

/// With all that the compiler said.
impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Problem::Skip(skip) => {
                formatter.write_str(format!("{skip}\n{}", skip.message()).trim_end())
            }
            Problem::Failure(failure) => formatter.write_str(&failure.detail),
        }
    }
}

impl From<Skip> for Problem {
    fn from(skip: Skip) -> Problem {
        Problem::Skip(skip)
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Problem {
        Problem::Failure(failure)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// The trials that were compared, with the one that failed.
    pub compared: u32,
    /// `None` only if some trial was compared, and all of those agreed.
    pub problem: Option<Problem>,
    /// An optimiser gave back each of its functions as it was.
    pub is_unchanged: bool,
    /// The baseline makes other code of it.
    pub differs_from_baseline: bool,
}

impl From<Problem> for Verdict {
    fn from(problem: Problem) -> Verdict {
        Verdict { problem: Some(problem), ..Verdict::default() }
    }
}

impl Verdict {
    pub fn failure(&self) -> Option<&Failure> {
        self.problem.as_ref()?.failure()
    }

    /// Why it was not compared on all its inputs.
    pub fn skip(&self) -> Option<&Skip> {
        match &self.problem {
            Some(Problem::Skip(skip)) => Some(skip),
            Some(Problem::Failure(_)) if self.compared == 0 => Some(&Skip::CompilerFailed),
            _ => None,
        }
    }
}

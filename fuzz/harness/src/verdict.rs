//! What became of one program on one target.

use serde::{Deserialize, Serialize};

use crate::plain;

/// The cause under which a program is counted if its failure left nothing to compare.
pub const COMPILER_FAILED: &str = "the compiler failed";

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

/// A sign of a bug in the compiler under test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: Kind,
    pub pass: Option<String>,
    /// One line that stays the same from one program with this bug to the next.
    pub symptom: String,
    /// What happened to this program.
    pub detail: String,
    /// The index of the trial that shows it.
    pub trial: Option<usize>,
    /// The second executor that saw it too.
    pub confirmed_on: Option<&'static str>,
}

impl Failure {
    pub fn new(kind: Kind, symptom: impl Into<String>, detail: impl Into<String>) -> Failure {
        let (symptom, detail) = (plain::line(&symptom.into()), plain::text(&detail.into()));
        Failure { kind, pass: None, symptom, detail, trial: None, confirmed_on: None }
    }

    /// A failure that the compiler described itself.
    pub fn from_message(kind: Kind, message: &str) -> Failure {
        Failure::new(kind, generalise(message), message)
    }

    pub fn in_pass(self, pass: &str) -> Failure {
        Failure { pass: (!pass.is_empty()).then(|| plain::line(pass)), ..self }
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
}

/// A message's first line, with `#` for each word that names a value or holds a digit.
pub fn generalise(message: &str) -> String {
    const LONGEST: usize = 120;
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_.%@".contains(letter);
    let mut general = String::new();
    for piece in message.lines().next().unwrap_or("").split_inclusive(|letter| !is_in_word(letter))
    {
        let word = piece.trim_end_matches(|letter| !is_in_word(letter));
        let is_particular =
            word.contains(|letter: char| letter.is_ascii_digit() || "%@".contains(letter));
        general.push_str(if is_particular { "#" } else { word });
        general.push_str(&piece[word.len()..]);
    }
    general.chars().take(LONGEST).collect()
}

/// Why there is no comparison, or why it did not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The compiler, the loader or the executor lacks what this names. Never a finding or a pass.
    /// The first line is the cause, and any others are what a compiler said.
    Skip(String),
    Failure(Failure),
}

impl Problem {
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Problem::Failure(failure) => Some(failure),
            Problem::Skip(_) => None,
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Problem::Skip(text) => text,
            Problem::Failure(failure) => &failure.detail,
        }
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
    /// It is a skip because two executors disagree.
    pub is_disputed: bool,
    /// An optimiser gave back each of its functions as it was.
    pub is_unchanged: bool,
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

    /// The cause of a skip, and what the compiler said.
    pub fn skip_text(&self) -> Option<&str> {
        self.problem.as_ref().filter(|problem| problem.failure().is_none()).map(Problem::text)
    }

    /// Why it was not compared on all its inputs.
    pub fn skip_cause(&self) -> Option<&str> {
        match &self.problem {
            Some(Problem::Skip(cause)) => Some(cause.lines().next().unwrap_or_default()),
            Some(Problem::Failure(_)) if self.compared == 0 => Some(COMPILER_FAILED),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::generalise;

    #[test]
    fn names_and_numbers_do_not_split_a_bug() {
        let message = "in @p7_f: v12 is not in r8, but %x is (at 0x1f)\n  more";
        assert_eq!(generalise(message), "in #: # is not in #, but # is (at #)");
    }
}

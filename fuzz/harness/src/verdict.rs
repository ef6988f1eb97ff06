//! What became of one program on one target.

use serde::{Deserialize, Serialize};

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
        let (symptom, detail) = (symptom.into(), detail.into());
        Failure { kind, pass: None, symptom, detail, trial: None, confirmed_on: None }
    }

    /// A failure that the compiler described itself.
    pub fn from_message(kind: Kind, message: &str) -> Failure {
        Failure::new(kind, generalise(message), message)
    }

    pub fn in_pass(self, pass: &str) -> Failure {
        Failure { pass: (!pass.is_empty()).then(|| pass.into()), ..self }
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The trials that were compared, with the one that failed.
    pub compared: u32,
    /// `None` only if some trial was compared, and all of those agreed.
    pub problem: Option<Problem>,
}

impl From<Problem> for Verdict {
    fn from(problem: Problem) -> Verdict {
        Verdict { compared: 0, problem: Some(problem) }
    }
}

impl Verdict {
    pub fn failure(&self) -> Option<&Failure> {
        match &self.problem {
            Some(Problem::Failure(failure)) => Some(failure),
            _ => None,
        }
    }

    /// Why nothing was compared.
    pub fn skip_cause(&self) -> Option<&str> {
        match &self.problem {
            Some(Problem::Skip(cause)) => Some(cause.lines().next().unwrap_or_default()),
            Some(Problem::Failure(_)) if self.compared == 0 => Some("the compiler failed"),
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

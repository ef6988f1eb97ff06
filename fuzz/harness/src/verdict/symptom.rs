//! How a failure shows. Its text is a part of signatures, which users store.

use std::fmt;

use phizz_emulators::CallErrorKind;

use crate::plain;

/// It stays the same from one program with a bug to the next.
#[derive(Clone, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Symptom {
    WrongResult,
    ResultIsNotExtended,
    WrongMemory,
    WrongArgument,
    ArgumentIsNotExtended,
    /// A callee finds the wrong bytes.
    WrongMemoryAtCall,
    WrongCall,
    MissingCall,
    /// A local object is misaligned, too small, or overlaps another.
    MisplacedObject,
    StrayWrite,
    WrongInitialiser,
    MisplacedGlobal,
    MisalignedGlobal,
    LostExport,
    ReadOnlyVariable,
    /// An optimiser's output does not refine its input.
    WrongOutput {
        shows_in_code: bool,
    },
    /// The code did not return properly.
    Call(CallErrorKind),
    /// With its cause, of a program that the baseline compiles.
    Refusal(String),
    /// In the words of a compiler, a checker or a prover.
    Message(String),
}

impl Symptom {
    /// Whether it names a function or a file of the compiler's source, as a bare signal does not.
    pub fn names_a_place(&self) -> bool {
        matches!(self, Symptom::Message(message) if names_a_place(message))
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&match self {
            Symptom::Message(message) | Symptom::Refusal(message) => message.clone(),
            Symptom::ReadOnlyVariable => "read-only variable".into(),
            Symptom::Call(kind) => kind.to_string().replace('-', " "),
            named => <&str>::from(named).replace('-', " "),
        })
    }
}

impl<T: AsRef<str>> From<T> for Symptom {
    fn from(message: T) -> Symptom {
        Symptom::Message(plain::line(message.as_ref()))
    }
}

/// The same of any text that quotes a compiler.
pub fn names_a_place(message: &str) -> bool {
    ["::", ".rs:", ".c:", ".cc:", ".cpp:", ".h:"].iter().any(|sign| message.contains(sign))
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

#[cfg(test)]
mod tests {
    use super::generalise;

    #[test]
    fn names_and_numbers_do_not_split_a_bug() {
        let message = "in @p7_f: v12 is not in r8, but %x is (at 0x1f)\n  more";
        assert_eq!(generalise(message), "in #: # is not in #, but # is (at #)");
    }
}

//! What an attempt at a proof comes to.

use strum::IntoStaticStr;

/// `E` is the evidence of a refutation. The `strum` names are the command line's.
#[derive(Clone, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict<E> {
    /// For all inputs and all trip counts.
    Proved,
    Refuted(E),
    /// For the runs that go round loops, or into recursion, at most this often in all.
    Bounded(u32),
    /// With the reason.
    Unknown(String),
}

impl<E> Verdict<E> {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    pub fn refutation(self) -> Option<E> {
        if let Verdict::Refuted(evidence) = self { Some(evidence) } else { None }
    }

    pub fn is_proved(&self) -> bool {
        matches!(self, Verdict::Proved)
    }

    pub fn map<F>(self, convert: impl FnOnce(E) -> F) -> Verdict<F> {
        match self {
            Verdict::Proved => Verdict::Proved,
            Verdict::Refuted(evidence) => Verdict::Refuted(convert(evidence)),
            Verdict::Bounded(bound) => Verdict::Bounded(bound),
            Verdict::Unknown(reason) => Verdict::Unknown(reason),
        }
    }

    /// The verdict on two claims together.
    pub fn and(self, other: Verdict<E>) -> Verdict<E> {
        use Verdict::*;
        match (self, other) {
            (Bounded(first), Bounded(second)) => Bounded(first.min(second)),
            (weaker @ Refuted(_), _) | (_, weaker @ Refuted(_)) => weaker,
            (weaker @ Unknown(_), _) | (_, weaker @ Unknown(_)) => weaker,
            (weaker, Proved) | (Proved, weaker) => weaker,
        }
    }
}

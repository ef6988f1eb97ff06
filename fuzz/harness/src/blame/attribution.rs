//! Which pass holds a bug, and which releases and settings share it.

use std::cmp::Ordering;
use std::fmt;

use phizz_ir::reference::Limits;
use phizz_programs::edit::settle;
use phizz_programs::wrap::callable;
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::compiler::{Compiler, Culprit, Inquiry};
use crate::tester::Tester;
use crate::verdict::{Failure, Pass};

/// It is best asked of a small case.
#[derive(Clone, Debug, Default)]
pub struct Attribution {
    pub culprit: Option<Culprit>,
    pub elsewhere: Vec<Elsewhere>,
}

/// What another compiler is to the one under test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    OlderRelease,
    /// Such as the release that a patched build comes from.
    SameRelease,
    NewerRelease,
    OtherSettings,
}

/// Whether another release of a compiler, or the same one with other flags, shares a bug.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Elsewhere {
    pub compiler: String,
    pub flags: Vec<String>,
    /// `None` if it could not be compared.
    pub fails: Option<bool>,
    /// Format 1 has none.
    #[serde(default)]
    pub relation: Option<Relation>,
}

impl fmt::Display for Elsewhere {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let state = self.fails.map_or("skipped", |fails| if fails { "wrong" } else { "right" });
        write!(formatter, "{state:<8}{} {}", self.compiler, self.flags.join(" "))
    }
}

impl Attribution {
    /// Of the tester's own compiler.
    pub fn of(case: &Case, failure: &Failure, tester: &mut Tester) -> Attribution {
        let culprit = Attribution::culprit(case, failure, tester);
        Attribution { culprit, elsewhere: elsewhere(case, failure, tester) }
    }

    pub fn pass(&self) -> Option<Pass> {
        self.culprit.as_ref().map(|culprit| culprit.pass.clone())
    }

    pub fn culprit(case: &Case, failure: &Failure, tester: &mut Tester) -> Option<Culprit> {
        let compiler = tester.compiler;
        tester.inquire(&callable(case), failure, |inquiry| compiler.culprit(inquiry))
    }
}

/// Whether a compiler gets a case wrong on the tester's target, under its own layout there.
pub fn fails_with(
    case: &Case,
    failure: &Failure,
    other: &dyn Compiler,
    tester: &mut Tester,
) -> Option<bool> {
    let mut draft = case.clone();
    draft.module.types.set_layout(other.support(tester.target).layout_on(tester.target));
    let case = settle(&draft, Limits::default().steps)?;
    tester.inquire(&callable(&case), failure, |inquiry: &mut Inquiry| inquiry.fails_with(other))
}

/// The verdicts on the relatives of the tester's compiler, and on any baseline.
fn elsewhere(case: &Case, failure: &Failure, tester: &mut Tester) -> Vec<Elsewhere> {
    let compiler = tester.compiler;
    let (target, relatives) = (tester.target, compiler.relatives(tester.target));
    let is_new = |it: &&dyn Compiler| relatives.iter().all(|other| other.name() != it.name());
    let baseline = tester.baseline_beside(compiler).filter(is_new);
    let try_on = |other: &dyn Compiler| {
        let relation = match other.support(target).release.cmp(&compiler.support(target).release) {
            _ if other.name() == compiler.name() => Relation::OtherSettings,
            Ordering::Less => Relation::OlderRelease,
            Ordering::Equal => Relation::SameRelease,
            Ordering::Greater => Relation::NewerRelease,
        };
        let fails = fails_with(case, failure, other, tester);
        Elsewhere {
            compiler: other.name().into(),
            flags: other.flags().into(),
            fails,
            relation: Some(relation),
        }
    };
    baseline.into_iter().chain(relatives.iter().map(|it| &**it)).map(try_on).collect()
}

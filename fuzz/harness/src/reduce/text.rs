//! Shrinks a failure in a text that the reader cannot take, or that needs several of its functions.
//!
//! Nothing is run, so this suits a crash or a script, and never wrong code. Only a candidate that
//! LLVM's verifier takes can be accepted.

use phizz_programs::edit::outline::{Outline, STEPS};

use super::{Reduced, Reduction};
use crate::compiler::Compiler;
use crate::stored::write_atomically;
use crate::{Error, watch};

/// Tells whether a text still fails.
pub(super) type TextJudge<'a> = &'a mut dyn FnMut(&str) -> Result<bool, Error>;

struct TextReducer<'a> {
    reduction: &'a Reduction<'a>,
    /// `None` if the judge verifies each text itself.
    verifier: Option<Box<dyn Compiler>>,
    tests: u64,
}

impl Reduction<'_> {
    /// The result and its text, or `None` if the text does not fail.
    pub(super) fn as_text(
        &self,
        text: &[u8],
        judge_verifies: bool,
        still_fails: TextJudge,
    ) -> Result<Option<(Reduced, String)>, Error> {
        let Ok(first) = str::from_utf8(text).map(Outline::of) else { return Ok(None) };
        let takes_it =
            |it: &dyn Compiler| it.compile_text(first.to_string().as_bytes(), None).is_ok();
        let verifier = match judge_verifies {
            true => None,
            false => (self.verifiers)().into_iter().find(|it| takes_it(&**it)),
        };
        let may_try = judge_verifies || verifier.is_some();
        let mut reducer = TextReducer { reduction: self, verifier, tests: 0 };
        if !may_try || !reducer.accepts(&first, still_fails)? {
            return watch::check_halt().map(|()| None);
        }
        let instructions_before = first.instruction_count();
        let best = reducer.run(first, still_fails)?;
        let reduced = Reduced {
            instructions_before,
            instructions_after: best.instruction_count(),
            tests: reducer.tests,
            file: self.output.into(),
            is_defined: false,
            finding: None,
        };
        Ok(Some((reduced, best.to_string())))
    }
}

impl TextReducer<'_> {
    /// Tries each step's splices in ever smaller groups, until none applies.
    fn run(&mut self, mut best: Outline, still_fails: TextJudge) -> Result<Outline, Error> {
        loop {
            let size = best.size();
            for step in STEPS {
                let mut splices = step(&best);
                let mut length = splices.len();
                while length > 0 {
                    let mut start = 0;
                    while start < splices.len() {
                        let candidate =
                            best.spliced(&splices[start..splices.len().min(start + length)]);
                        if candidate.size() < best.size()
                            && self.accepts(&candidate, still_fails)?
                        {
                            (splices, best) = (step(&candidate), candidate);
                        } else {
                            start += length;
                        }
                    }
                    length = length.min(splices.len().max(2)) / 2;
                }
            }
            if best.size() == size {
                return Ok(best);
            }
        }
    }

    /// Saves a candidate that it accepts.
    fn accepts(&mut self, candidate: &Outline, still_fails: TextJudge) -> Result<bool, Error> {
        let text = candidate.to_string();
        let is_valid =
            self.verifier.iter().all(|it| it.compile_text(text.as_bytes(), None).is_ok());
        self.tests += u64::from(is_valid);
        let fails = is_valid && still_fails(&text)?;
        watch::check_halt()?;
        if fails {
            (self.reduction.progress)(candidate.instruction_count());
            write_atomically(self.reduction.output, &text)?;
        }
        Ok(fails)
    }
}

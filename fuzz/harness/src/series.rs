//! The programs of a campaign. Each depends only on its number, the seed, the size and the setup.

use phizz_ir::Program;
use phizz_ir::input::choices::Choices;
use phizz_programs::generate::{self, Settings};

use crate::Target;
use crate::case::Case;
use crate::setup::Setup;

/// An endless series of programs for each target.
pub struct Series<'a> {
    pub setup: &'a Setup<'a>,
    pub seed: u64,
    /// The mean number of instructions in a program.
    pub size: u32,
}

impl Series<'_> {
    /// No two cases share a symbol.
    pub fn case(&self, index: u64, target: Target) -> Case {
        let setup = self.setup.numbered(index, target);
        let settings = Settings {
            size: self.size,
            prefix: Series::prefix(index),
            repertoire: setup.compiler.repertoire(target),
            ..setup.settings(target)
        };
        let mut case = generate::from_seed(self.seed, index, &settings);
        self.setup.override_headers(&mut case.headers, target);
        case
    }

    /// Starts the name of each symbol in a case.
    pub fn prefix(index: u64) -> String {
        format!("p{index}_")
    }

    /// Takes that off again.
    pub(crate) fn unnumber(case: &mut Case, index: u64) {
        let prefix = Series::prefix(index);
        case.rename_symbols(|name| name.strip_prefix(&prefix).unwrap_or(name).into());
    }

    /// Random choices that depend only on the seed and on `stream`.
    pub(crate) fn choices(&self, stream: u64) -> Choices<'static> {
        Choices::new(&[], Choices::new(&[], self.seed).noise().wrapping_add(stream))
    }

    /// The first `count` cases as one module, with the headers of the first.
    pub fn program(&self, count: u64, target: Target) -> Program {
        let mut programs = (0..count).map(|index| self.case(index, target).to_program());
        let mut whole = programs.next().unwrap_or_default();
        programs.for_each(|program| whole.append(program));
        whole
    }
}

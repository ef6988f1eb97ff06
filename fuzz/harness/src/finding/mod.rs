//! One distinct bug, and the files that reproduce it.

mod draft;
mod folder;

use std::fmt;
use std::path::{Path, PathBuf};

use phizz_engine::Target;
use phizz_ir::text;
use serde::{Serialize, Serializer};

pub use self::folder::{Folder, write_atomically};
use crate::case::Case;
use crate::setup::Setup;
use crate::verdict::{Failure, Kind};

/// Where findings are saved unless the user says otherwise.
pub const DEFAULT_FOLDER: &str = "phizz-out";

/// The version of the files of a saved finding.
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub kind: Kind,
    /// The reproducer's.
    pub target: String,
    /// All on which it was seen.
    pub targets: Vec<String>,
    /// The same for every failure that looks like this bug, on any machine.
    pub signature: String,
    pub count: u64,
    pub pass: Option<String>,
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    pub function: String,
    pub instructions: u64,
    pub replay: String,
    pub detail: String,
    /// The `run` line that shows it, if it takes one.
    pub input: Option<String>,
}

/// A path need not be UTF-8, but JSON must.
pub fn serialise_path<S: Serializer>(path: &Path, serialiser: S) -> Result<S::Ok, S::Error> {
    serialiser.collect_str(&path.display())
}

pub fn signature(failure: &Failure, target: impl fmt::Display) -> String {
    let pass = failure.pass.as_ref().map(|pass| format!(" in {pass}")).unwrap_or_default();
    format!("{target} {}{pass}: {}", failure.kind, failure.symptom)
}

impl Finding {
    /// The first sighting of a failure of `case`, which `file` holds.
    pub fn new(
        failure: &Failure,
        case: &Case,
        target: Target,
        file: &Path,
        setup: &Setup,
    ) -> Finding {
        let input = |trial: usize| text::run(&case.module, &case.to_program().runs[trial]);
        Finding {
            kind: failure.kind,
            target: target.to_string(),
            targets: vec![target.to_string()],
            signature: signature(failure, target),
            count: 1,
            pass: failure.pass.clone(),
            file: file.into(),
            function: case.module.functions[case.entry].name.clone(),
            instructions: case.module.instruction_count() as u64,
            replay: setup.command_for(
                if failure.kind == Kind::Refuted { "verify" } else { "check" },
                file,
                target,
            ),
            detail: failure.detail.clone(),
            input: failure.trial.map(input),
        }
    }

    /// Each line has a bar, so that no compiler's message can pass for a header.
    fn comment(&self) -> String {
        let text = self.to_string();
        let lines: String = text.split(['\n', '\r']).map(|line| format!("; | {line}\n")).collect();
        format!(
            "; A finding of phizz {}, in format {FORMAT_VERSION}.\n{lines}",
            env!("CARGO_PKG_VERSION")
        )
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const LONGEST_INPUT: usize = 400;
        writeln!(formatter, "{}", self.signature)?;
        self.detail.lines().try_for_each(|line| writeln!(formatter, "  {line}"))?;
        if let Some(input) = &self.input {
            let input = input.trim_start_matches("; run: ");
            let more = if input.chars().count() > LONGEST_INPUT { " ..." } else { "" };
            writeln!(formatter, "  input:  {input:.LONGEST_INPUT$}{more}")?;
        }
        let (function, file) = (text::symbol(&self.function), self.file.display());
        writeln!(formatter, "  where:  {function} in {file}, {} instructions", self.instructions)?;
        write!(formatter, "  replay: {}", self.replay)
    }
}

//! One distinct bug, and the files that reproduce it.

mod assessment;
mod belongings;
pub(crate) mod draft;
pub mod evidence;
mod first_draft;
mod folder;
mod known;
mod marks;
mod shelf;
mod trail;

use std::fmt;
use std::path::{Path, PathBuf};

use phizz_ir::text;
use serde::{Deserialize, Serialize, Serializer};

pub use self::assessment::{Assessment, Oddity};
pub use self::folder::{DISASSEMBLY, Excerpt, Folder, Form, RECORD};
pub use self::known::{Doubt, KnownBug, KnownBugs, Standing};
pub use self::marks::{Frequencies, Marks};
pub use self::shelf::Shelf;
pub use self::trail::{Outcomes, Trail};
use crate::Target;
use crate::blame::Elsewhere;
use crate::case::Case;
pub use crate::reproduce::REDUCED;
use crate::setup::Setup;
use crate::verdict::{Failure, Kind, Pass};

/// Where findings are saved unless the user says otherwise.
pub const DEFAULT_FOLDER: &str = "phizz-out";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub compiler: String,
    pub flags: Vec<String>,
    /// The reproducer's.
    pub target: String,
    /// All on which it was seen.
    pub targets: Vec<String>,
    /// The same for every failure that looks like this bug, on any machine.
    pub signature: String,
    pub count: u64,
    pub pass: Option<Pass>,
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    pub function: String,
    pub instructions: u64,
    pub replay: String,
    pub detail: String,
    /// The `run` line that shows it, if it takes one.
    pub input: Option<String>,
    /// The second executor that saw it too.
    pub confirmed_on: Option<String>,
    /// How other releases and settings fare on the reproducer.
    pub elsewhere: Vec<Elsewhere>,
    /// Whether a bug that the user has listed, or the baseline, excuses it, so that it fails no job.
    pub known: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared_with_baseline: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    #[serde(flatten)]
    pub assessment: Assessment,
}

/// A path need not be UTF-8, but JSON must.
pub fn serialise_path<S: Serializer>(path: &Path, serialiser: S) -> Result<S::Ok, S::Error> {
    serialiser.collect_str(&path.display())
}

/// `place` tells the failure from others with its symptom.
pub fn signature(failure: &Failure, target: Target, place: &str) -> String {
    let pass = failure.pass.as_ref().map(|pass| format!(" in {pass}")).unwrap_or_default();
    format!("{target} {}{pass}: {}{place}{}", failure.kind, failure.symptom, failure.sharing())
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
        let mut finding = Finding {
            kind: failure.kind,
            compiler: setup.compiler.name().into(),
            flags: setup.compiler.flags().to_vec(),
            target: target.to_string(),
            targets: vec![target.to_string()],
            signature: signature(failure, target, ""),
            count: 1,
            pass: failure.pass.clone(),
            file: file.into(),
            function: case.module.functions[case.entry].name.clone(),
            instructions: case.module.instruction_count() as u64,
            replay: setup.replay_of(failure, target).of(file),
            detail: failure.detail.clone(),
            input: failure.trial.map(input),
            confirmed_on: failure.confirmed_on.map(String::from),
            elsewhere: Vec::new(),
            known: failure.is_shared,
            shared_with_baseline: failure.is_shared,
            doubt: None,
            assessment: Assessment::default(),
        };
        finding.entitle(failure, &case.module);
        finding
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const LONGEST_INPUT: usize = 400;
        let Assessment { reduced, certainty, cures, junk, regression, .. } = &self.assessment;
        let notes = [
            (self.known, " (known)"),
            (*regression, " (regression)"),
            (*reduced == Some(false), " (not reduced)"),
        ];
        let notes = String::from_iter(notes.into_iter().filter(|note| note.0).map(|note| note.1));
        writeln!(formatter, "{}{notes}", self.signature)?;
        self.detail.lines().try_for_each(|line| writeln!(formatter, "  {line}"))?;
        if let Some(doubt) = self.doubt {
            writeln!(formatter, "  new:    {doubt}")?;
        }
        if let Some(input) = &self.input {
            let input = input.trim_start_matches("; run: ");
            let more = if input.chars().count() > LONGEST_INPUT { " ..." } else { "" };
            writeln!(formatter, "  input:  {input:.LONGEST_INPUT$}{more}")?;
        }
        if let Some(junk) = junk {
            writeln!(formatter, "  junk:   {junk}")?;
        }
        if let Some(executor) = &self.confirmed_on {
            writeln!(formatter, "  again:  on {executor}")?;
        }
        match (&self.pass, certainty) {
            (Some(pass), Some(certainty)) => {
                writeln!(formatter, "  pass:   {pass} ({})", certainty.word())?
            }
            (Some(pass), None) if !self.signature.contains(&pass.to_string()) => {
                writeln!(formatter, "  pass:   {pass}")?
            }
            _ => {}
        }
        if !cures.is_empty() {
            writeln!(formatter, "  cure:   {}", cures.join("; "))?;
        }
        for (label, fails) in [("also:  ", true), ("not in:", false)] {
            let name = |other: &Elsewhere| {
                if other.compiler == self.compiler {
                    other.flags.join(" ")
                } else {
                    other.compiler.clone()
                }
            };
            let others = Vec::from_iter(
                self.elsewhere.iter().filter(|other| other.fails == Some(fails)).map(name),
            );
            if !others.is_empty() {
                writeln!(formatter, "  {label} {}", others.join("; "))?;
            }
        }
        let (function, file) =
            (text::symbol(&self.function), crate::plain::line(&self.file.to_string_lossy()));
        writeln!(formatter, "  where:  {function} in {file}, {} instructions", self.instructions)?;
        write!(formatter, "  replay: {}", self.replay)
    }
}

//! Users' own programs: reading them, and the reports of [`check`] and [`run`].

mod calls;
mod check;
mod opening;
mod prepare;
mod run;
mod target;
mod together;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use phizz_engine::Target;
use phizz_ir::text::Context;
use phizz_ir::{Program, Skipped, text};
use serde::Serialize;
use walkdir::WalkDir;

pub use self::check::Check;
pub(crate) use self::opening::Opening;
pub use self::run::run;
pub(crate) use self::target::{Wishes, has_feature, is_scalable, least_vector_length, retarget};
use crate::Error;
use crate::finding::serialise_path;
use crate::summary::Summary;

/// The largest file that is read.
const MOST_BYTES: u64 = 256 << 20;

pub struct Source {
    pub path: PathBuf,
    /// As it reads with no target in view.
    pub program: Program,
    /// The file as it was, but for any byte-order mark.
    pub bytes: Vec<u8>,
    readings: Mutex<Vec<(Context, Arc<Program>)>>,
}

impl Source {
    /// Reads one file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Source, Error> {
        let reader: Box<dyn Read> = match path.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ => Box::new(File::open(path).map_err(Error::in_file(path))?),
        };
        let mut bytes = Vec::new();
        reader.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(Error::in_file(path))?;
        let refuse =
            |problem: &str| Err(Error::Input { path: path.into(), problem: problem.into() });
        if bytes.len() as u64 > MOST_BYTES {
            return refuse("it is larger than the limit of 256 MiB");
        }
        Source::of(path, bytes)
    }

    /// A file with these contents.
    pub fn of(path: &Path, mut bytes: Vec<u8>) -> Result<Source, Error> {
        bytes.drain(..if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        let context = Opening::of(&bytes).map(|opening| opening.context).unwrap_or_default();
        let program = text::parse_in(&bytes, &context)
            .map_err(|cause| Error::Parse { path: path.into(), cause })?;
        Ok(Source { path: path.into(), program, bytes, readings: Mutex::default() })
    }

    /// The target that the file itself chooses for all its functions, if it chooses one.
    pub fn own_target(&self) -> Option<Target> {
        let wishes = Wishes::of(&self.program);
        let each = self.program.module.functions.keys().map(Some).chain([None]);
        let targets = each.filter_map(|id| wishes.targets(id).ok()?.first().copied());
        targets.min_by_key(|&target| target != Target::Sve)
    }

    /// The program as a target and a release mean it. It has the functions of `program`, unless a
    /// type has grown past a limit.
    pub fn read_as(&self, context: &Context) -> Result<Arc<Program>, Error> {
        let mut readings = self.readings.lock().expect("reading does not panic");
        let is_it = |it: &Context| {
            it == context
                && it.layout.as_ref().map(ToString::to_string)
                    == context.layout.as_ref().map(ToString::to_string)
        };
        if let Some((_, program)) = readings.iter().find(|reading| is_it(&reading.0)) {
            return Ok(program.clone());
        }
        let program = text::parse_in(&self.bytes, context);
        let program =
            Arc::new(program.map_err(|cause| Error::Parse { path: self.path.clone(), cause })?);
        readings.push((context.clone(), program.clone()));
        Ok(program)
    }
}

/// The files that could be read, and what was wrong with the others.
#[derive(Default)]
pub struct Sources {
    pub read: Vec<Source>,
    pub errors: Vec<Error>,
}

impl Sources {
    /// Reads files, and the `.ll` files under folders in the order of their names.
    pub fn read(paths: &[PathBuf]) -> Sources {
        let mut sources = Sources::default();
        for path in paths {
            let files = if path.is_dir() { files_under(path) } else { vec![Ok(path.clone())] };
            for file in files {
                match file.and_then(|file| Source::read(&file)) {
                    Ok(source) => sources.read.push(source),
                    Err(error) => sources.errors.push(error),
                }
            }
        }
        sources
    }
}

fn files_under(folder: &Path) -> Vec<Result<PathBuf, Error>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        match entry.map(walkdir::DirEntry::into_path) {
            Ok(path) if path.extension() == Some("ll".as_ref()) && !path.is_dir() => {
                files.push(Ok(path))
            }
            Ok(_) => {}
            Err(cause) => files.push(Err(Error::in_file(folder)(cause.into()))),
        }
    }
    if files.is_empty() {
        files.push(Err(Error::Input {
            path: folder.into(),
            problem: "the folder holds no .ll file".into(),
        }));
    }
    files
}

/// The wanted files at any depth under a folder, in the order of their names, but for any that are
/// still being written.
pub(crate) fn named_under(
    folder: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, Error> {
    let is_whole = |entry: &walkdir::DirEntry| {
        !entry.file_name().to_string_lossy().starts_with(crate::stored::PARTIAL)
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_whole);
    let paths = entries.map(|entry| entry.map(walkdir::DirEntry::into_path));
    let wanted = paths.filter(|path| path.as_ref().map_or(true, |path| is_wanted(path)));
    wanted.collect::<Result<_, _>>().map_err(|cause| Error::in_file(folder)(cause.into()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Agreed,
    Failed,
    Skipped,
}

/// What became of one function on one target.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionReport {
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    /// The line of the construct that it was skipped for, or else of its `define`.
    pub line: u32,
    pub function: String,
    pub target: String,
    pub status: Status,
    /// The inputs that were compared.
    pub inputs: u32,
    /// Why it was skipped.
    pub reason: Option<String>,
}

/// Something that bears on how far a verdict can be trusted, or a value that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Note {
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    pub line: u32,
    pub text: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub summary: Summary,
    pub functions: Vec<FunctionReport>,
    pub notes: Vec<Note>,
}

/// What is amiss with a comment that was probably meant as a `run` line or a header.
fn slip(comment: &str) -> Option<&'static str> {
    let (key, value) = comment.split_once(':')?;
    let (bare_key, value) = (key.trim_start_matches(';').trim(), value.trim());
    let is_target = |name: &str| name.parse::<Target>().is_ok();
    match (bare_key, key.trim() == bare_key) {
        ("run", is_plain) if value.contains('(') && !(is_plain && value.starts_with('@')) => {
            Some("this is an ordinary comment: a run line starts with `; run: @`")
        }
        ("target", is_plain)
            if is_target(&value.to_lowercase()) && !(is_plain && is_target(value)) =>
        {
            Some("this is an ordinary comment: a header is in lower case, after one `;`")
        }
        _ => None,
    }
}

impl Report {
    fn merge(&mut self, other: Report) {
        self.summary.merge(other.summary);
        self.functions.extend(other.functions);
        self.notes.extend(other.notes);
    }

    fn note(&mut self, source: &Source, line: u32, text: String) {
        let note = Note { file: source.path.clone(), line, text };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Lists a function, without counting it.
    fn list(
        &mut self,
        source: &Source,
        function: &str,
        line: u32,
        target: &str,
    ) -> &mut FunctionReport {
        let (file, function, target) = (source.path.clone(), function.into(), target.into());
        let status = Status::Skipped;
        self.functions.push_mut(FunctionReport {
            file,
            line,
            function,
            target,
            status,
            inputs: 0,
            reason: None,
        })
    }

    /// Says so if a file has no function at all.
    fn note_slips(&mut self, source: &Source) {
        let module = &source.program.module;
        if module.functions.is_empty() && module.skipped.is_empty() {
            self.note(source, 1, "the file defines no function".into());
        }
        for (number, line) in (1..).zip(source.bytes.split(|&byte| byte == b'\n')) {
            let comment =
                line.trim_ascii().strip_prefix(b";").and_then(|it| str::from_utf8(it).ok());
            if let Some(text) = comment.and_then(slip) {
                self.note(source, number, text.into());
            }
        }
    }

    fn skip(&mut self, source: &Source, function: &str, line: u32, target: &str, cause: &str) {
        self.summary.count_skip(cause);
        self.list(source, function, line, target).reason = Some(cause.into());
    }

    /// Skips a function that the parser could not take.
    fn skip_unread(&mut self, source: &Source, skipped: &Skipped, target: &str) {
        let cause = format!("outside the subset: {}", skipped.construct);
        self.skip(source, &skipped.function, skipped.line, target, &cause);
    }
}

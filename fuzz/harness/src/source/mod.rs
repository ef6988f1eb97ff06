//! Users' files: how they are read, and which targets they are for.

pub(crate) mod calls;
mod listing;
pub mod lit;
mod opening;
mod target;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use phizz_ir::text::{self, Context};
use phizz_ir::{DataLayout, Program, Release, Triple};

pub(crate) use self::listing::contents;
pub use self::listing::{ListedFile, Listing, Sources};
pub(crate) use self::opening::Opening;
pub use self::target::{HSA, Kernels, has_feature, is_scalable, owner};
pub(crate) use self::target::{Wishes, retarget};
use crate::{Error, Target};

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
        Source::of(path, contents(path)?)
    }

    /// A file with these contents.
    pub fn of(path: &Path, mut bytes: Vec<u8>) -> Result<Source, Error> {
        bytes.drain(..if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        let context = Opening::of(&bytes).map(|opening| opening.context).unwrap_or_default();
        let program = parse(path, &bytes, &context)?;
        Ok(Source { path: path.into(), program, bytes, readings: Mutex::default() })
    }

    pub fn refuse(&self, problem: impl Display) -> Error {
        Error::Input { path: self.path.clone(), problem: problem.to_string() }
    }

    /// The target that the file itself chooses for all its functions, if it chooses one.
    pub fn own_target(&self) -> Option<Target> {
        let wishes = Wishes::of(&self.program, Vec::new());
        let each = self.program.module.functions.keys().map(Some).chain([None]);
        let targets = each.filter_map(|id| wishes.targets(id).ok()?.first().copied());
        targets.min_by_key(|&target| target.scalable_vectors.is_none())
    }

    /// The program as a target and a release mean it. It has the functions of `program`, unless
    /// the layout decides whether one is in the subset.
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
        let program = Arc::new(parse(&self.path, &self.bytes, context)?);
        readings.push((context.clone(), program.clone()));
        Ok(program)
    }
}

/// Where the context has no layout, that of the `target` header takes its place.
fn parse(path: &Path, bytes: &[u8], context: &Context) -> Result<Program, Error> {
    let program = text::parse_in(bytes, context)
        .map_err(|cause| Error::Parse { path: path.into(), cause })?;
    let target = program.headers.target.as_ref().and_then(|name| name.parse().ok());
    match target.and_then(header_layout).filter(|_| context.layout.is_none()) {
        None => Ok(program),
        layout => parse(path, bytes, &Context { layout, ..*context }),
    }
}

/// The layout that a header gives, unless it is the natural one that the parser assumes. Files for
/// a wave have that too, although AMDGPU aligns `i128` to 8 bytes.
fn header_layout(target: Target) -> Option<DataLayout> {
    let layout = Triple::new(target.triple).layout(Release::NEWEST)?;
    (!target.is_wave() && layout != DataLayout::default()).then_some(layout)
}

/// The names and lines of the functions in a text that may not parse.
pub fn defined_functions(text: &[u8]) -> Vec<(String, u32)> {
    let name = |(line, number): (&str, u32)| {
        let name =
            line.trim_start().strip_prefix("define ")?.split_once('@')?.1.split('(').next()?;
        Some((name.trim().trim_matches('"').into(), number))
    };
    String::from_utf8_lossy(text).lines().zip(1..).filter_map(name).collect()
}

/// The triple of a text that may not parse.
pub fn stated_triple(text: &[u8]) -> Option<Triple> {
    let text = String::from_utf8_lossy(text);
    let line = text.lines().find(|line| line.trim_start().starts_with("target triple"))?;
    Some(Triple::new(line.split('"').nth(1)?)).filter(Triple::has_architecture)
}

//! Files that outlive a run. Each is replaced whole, and each JSON file states its format.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::Error;

/// The version of findings and of campaigns' state. Each field that an earlier one lacks has a default.
pub const FORMAT: u32 = 2;
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Starts the name of a file or a folder that is still being written.
pub const PARTIAL: &str = ".partial-";

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

pub fn to_json(contents: &impl Serialize) -> String {
    serde_json::to_string_pretty(&Versioned { format: FORMAT, contents })
        .expect("its keys are strings")
        + "\n"
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let text = read_text(path)?;
    let refuse = |problem: String| Error::Input { path: path.into(), problem };
    let damaged = |error| refuse(format!("it is damaged ({error}); move it away to go on"));
    match serde_json::from_str::<Versioned<()>>(&text).map_err(damaged)?.format {
        1..=FORMAT => serde_json::from_str(&text).map_err(damaged),
        format => {
            Err(refuse(format!("it has format {format}, which needs a later phizz than {VERSION}")))
        }
    }
}

/// Without any byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    Ok(fs::read_to_string(path)
        .map_err(Error::in_file(path))?
        .trim_start_matches('\u{feff}')
        .into())
}

/// A reader sees the old file or the whole new one, whenever this process dies.
pub fn write_atomically(path: &Path, text: &str) -> Result<(), Error> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        let ordinary = fs::Permissions::from_mode(0o666);
        let mut file =
            tempfile::Builder::new().prefix(PARTIAL).permissions(ordinary).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(Error::in_file(path))
}

/// Writes a file that will be renamed, and waits for the disk. A script can be run.
pub fn write_durably(path: &Path, text: &str) -> std::io::Result<()> {
    let mode = if text.starts_with("#!") { 0o777 } else { 0o666 };
    let mut file =
        fs::File::options().write(true).create(true).truncate(true).mode(mode).open(path)?;
    file.write_all(text.as_bytes()).and_then(|()| file.sync_data())
}

/// The wanted files at any depth under a folder, in the order of their names, but for any that are
/// still being written.
pub(crate) fn named_under(
    folder: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, Error> {
    let is_whole =
        |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with(PARTIAL);
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_whole);
    let paths = entries.map(|entry| entry.map(walkdir::DirEntry::into_path));
    let wanted = paths.filter(|path| path.as_ref().map_or(true, |path| is_wanted(path)));
    wanted.collect::<Result<_, _>>().map_err(|cause| Error::in_file(folder)(cause.into()))
}

/// Ten hex digits for a name.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:010x}", hasher.finish() >> 24)
}

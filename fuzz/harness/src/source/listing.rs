//! The files that the paths on a command line stand for.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Source;
use crate::Error;

/// The largest file that is read.
const MOST_BYTES: u64 = 256 << 20;

/// A file that can be read when its turn comes, and again if the process is started anew.
pub struct ListedFile {
    pub path: PathBuf,
    pub length: u64,
    /// The contents of a pipe, which gives them only once.
    held: Option<Vec<u8>>,
}

impl ListedFile {
    fn at(path: PathBuf) -> Result<ListedFile, Error> {
        match path.metadata().ok().filter(|it| it.is_file() && path != *"-") {
            Some(metadata) => Ok(ListedFile { path, length: metadata.len(), held: None }),
            None => contents(&path).map(|it| ListedFile {
                path,
                length: it.len() as u64,
                held: Some(it),
            }),
        }
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Error> {
        self.held.clone().map_or_else(|| contents(&self.path), Ok)
    }

    pub fn source(&self) -> Result<Source, Error> {
        Source::of(&self.path, self.bytes()?)
    }
}

#[derive(Default)]
pub struct Listing {
    /// As they were given.
    pub paths: Vec<PathBuf>,
    pub files: Vec<ListedFile>,
    /// What was wrong with the others.
    pub errors: Vec<String>,
}

impl Listing {
    /// Lists files, and the `.ll` files under folders in the order of their names.
    pub fn of(paths: &[PathBuf]) -> Listing {
        let mut listing = Listing { paths: paths.into(), ..Listing::default() };
        for file in files(paths) {
            match file.and_then(ListedFile::at) {
                Ok(file) => listing.files.push(file),
                Err(error) => listing.errors.push(error.to_string()),
            }
        }
        listing
    }
}

/// The files that could be read, and what was wrong with the others.
#[derive(Default)]
pub struct Sources {
    pub read: Vec<Source>,
    pub errors: Vec<Error>,
}

impl Sources {
    /// Reads all that [`Listing::of`] would list.
    pub fn read(paths: &[PathBuf]) -> Sources {
        let mut sources = Sources::default();
        for file in files(paths) {
            match file.and_then(|file| Source::read(&file)) {
                Ok(source) => sources.read.push(source),
                Err(error) => sources.errors.push(error),
            }
        }
        sources
    }
}

/// Of a file, or of standard input for `-`.
pub fn contents(path: &Path) -> Result<Vec<u8>, Error> {
    let reader: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path).map_err(Error::in_file(path))?),
    };
    let mut bytes = Vec::new();
    reader.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(Error::in_file(path))?;
    if bytes.len() as u64 > MOST_BYTES {
        let problem = "it is larger than the limit of 256 MiB".into();
        return Err(Error::Input { path: path.into(), problem });
    }
    Ok(bytes)
}

fn files(paths: &[PathBuf]) -> impl Iterator<Item = Result<PathBuf, Error>> {
    let each =
        |path: &PathBuf| if path.is_dir() { files_under(path) } else { vec![Ok(path.clone())] };
    paths.iter().flat_map(each)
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

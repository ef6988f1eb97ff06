//! What must outlast a finding's folder: its reproducer, and all that a user added or edited.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use walkdir::WalkDir;

use super::REDUCED;
use super::folder::{DRAFT, Folder, ORIGINAL, RECORD, without_heading};
use crate::written::{self, Written};
use crate::{Error, stored};

/// Within a finding's folder, the reproducers that it had before, or took in from other findings.
const OTHERS: &str = "others";

/// Keeps the reproducer in the folder `from` among the others in `to`, unless `finding` has it.
pub fn keep_reproducer(from: &Path, to: &Path, finding: &Folder) -> Result<(), Error> {
    let Ok(text) = stored::read_text(&from.join(REDUCED)) else { return Ok(()) };
    let program = without_heading(&text);
    if [REDUCED, ORIGINAL].iter().all(|&name| finding.files.get(name) != Some(&program)) {
        let name = format!("{}.ll", stored::digest(&program));
        if !to.join(OTHERS).join(&name).exists() {
            written::keep(&to.join(OTHERS).join(name), &text)?;
        }
    }
    Ok(())
}

/// Copies all that phizz would not write again. Nothing in `to` is replaced but an unedited draft.
pub fn copy_notes(from: &Path, to: &Path, finding: &Folder) -> Result<(), Error> {
    let (source, destination) = (written_in(from), Written::in_folder(to));
    let is_note = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with(stored::PARTIAL)
            && (entry.depth() > 1 || name != written::LIST && !source.is_own(&name))
    };
    let is_reserved = |place: &Path| {
        finding.files.keys().map(String::as_str).chain([RECORD]).any(|name| to.join(name) == place)
    };
    let is_free = |place: &Path| {
        place.symlink_metadata().is_err() || place == to.join(DRAFT) && destination.is_own(DRAFT)
    };
    for entry in
        WalkDir::new(from).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_note)
    {
        let entry = entry.map_err(|cause| Error::in_file(from)(cause.into()))?;
        let (note, kind) = (entry.path(), entry.file_type());
        let contents = |path: &Path| match fs::read_link(path) {
            Ok(target) => Some(Err(target)),
            Err(_) => fs::read(path).ok().map(Ok),
        };
        let wanted = to.join(note.strip_prefix(from).expect("it lies in the folder"));
        let copy = || {
            if kind.is_dir() {
                return fs::create_dir_all(&wanted);
            }
            let own = contents(note);
            let mut places = written::numbered(&wanted).filter(|place| !is_reserved(place));
            match places.find(|place| is_free(place) || contents(place) == own) {
                Some(place) if !is_free(&place) => Ok(()),
                Some(place) if kind.is_symlink() => symlink(fs::read_link(note)?, place),
                Some(place) => fs::copy(note, place).map(drop),
                None => unreachable!("the names never end"),
            }
        };
        // A pipe or a socket holds nothing.
        if kind.is_dir() || kind.is_file() || kind.is_symlink() {
            copy().map_err(Error::in_file(note))?;
        }
    }
    Ok(())
}

/// A folder of format 1 has no list, but its draft shows whether it was edited.
fn written_in(path: &Path) -> Written {
    let mut written = Written::in_folder(path);
    if written.is_empty()
        && let Ok(folder) = Folder::read(path)
    {
        written.adopt(RECORD);
        if stored::read_text(&path.join(DRAFT))
            .is_ok_and(|text| text == super::first_draft::write(&folder))
        {
            folder
                .files
                .keys()
                .map(String::as_str)
                .chain([DRAFT])
                .for_each(|name| written.adopt(name));
        }
    }
    written
}

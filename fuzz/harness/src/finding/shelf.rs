//! One owner's findings under an output folder, which other owners may share.
//!
//! A folder's name ends in a hash of its owner and of the failure that began it. So no owner touches
//! another's, a run that meets the same failure again finds its folder, and any other failure gets
//! its own, whatever its signature. A new folder appears whole, and an improved one has each file
//! replaced whole. No reproducer that was saved is lost, and nothing that a user added or edited.

use std::fs;
use std::path::{Path, PathBuf};

use super::belongings::{copy_notes, keep_reproducer};
use super::{Finding, Folder, KnownBugs, RECORD, REDUCED};
use crate::written::Written;
use crate::{Error, stored};

#[derive(Clone)]
pub struct Shelf {
    out: PathBuf,
    owner: String,
    /// No two are the same bug.
    pub folders: Vec<Folder>,
}

impl Shelf {
    /// No other process may have this `owner` at the same time.
    pub fn new(out: &Path, owner: &str, folders: Vec<Folder>) -> Shelf {
        let shelf = Shelf { out: out.into(), owner: owner.into(), folders };
        _ = fs::remove_dir_all(shelf.staging());
        shelf
    }

    /// The folders of findings at any depth under `path`, in the order of their names.
    pub fn find_under(path: &Path) -> Result<Vec<Folder>, Error> {
        stored::named_under(path, |file| file.ends_with(RECORD))?
            .iter()
            .map(|file| Folder::read(file.parent().unwrap_or(path)))
            .collect()
    }

    pub fn owner(&self) -> &str {
        &self.owner
    }

    /// The first finding that `folder` belongs with. What a known bug explains is kept apart from
    /// what it does not.
    pub fn home_of(&self, folder: &Folder, known: &KnownBugs) -> Option<usize> {
        self.folders.iter().position(|other| {
            other.shares_failures_with(folder)
                || other.is_same_bug(folder) && known.explains(other) == known.explains(folder)
        })
    }

    /// Puts a finding last, merged with all that it belongs with. Tells whether there was none.
    pub fn insert(&mut self, mut folder: Folder, known: &KnownBugs) -> bool {
        let before = self.folders.len();
        while let Some(index) = self.home_of(&folder, known) {
            folder = self.folders.remove(index).merged(folder);
        }
        self.folders.push(folder);
        self.folders.len() > before
    }

    /// Saves the present counts.
    pub fn save_all(&mut self) -> Result<(), Error> {
        (0..self.folders.len()).try_for_each(|index| self.save(index).map(drop))
    }

    pub fn save(&mut self, index: usize) -> Result<&Finding, Error> {
        let path = self.out.join(self.name_of(&self.folders[index]));
        let files = self.folders[index].render(&path);
        let sources = std::mem::take(&mut self.folders[index].sources);
        let (folder, staging) = (&self.folders[index], self.staging());
        let rename = |from: &Path, to: &Path| fs::rename(from, to).map_err(Error::in_file(to));
        let mut earlier = self.saved_as(folder);
        let is_foreign = |source: &&PathBuf| {
            earlier.iter().all(|own| own.canonicalize().ok() != source.canonicalize().ok())
        };
        let sources = Vec::from_iter(sources.iter().filter(is_foreign));
        earlier.retain(|other| *other != path);
        if !path.exists()
            && let Some(other) = earlier.pop()
        {
            rename(&other, &path)?;
        }

        let place = if path.exists() { &path } else { &staging };
        let fill = || {
            fs::create_dir_all(place).map_err(Error::in_file(&path))?;
            if Written::in_folder(place).is_own(REDUCED) {
                keep_reproducer(place, place, folder)?;
            }
            for other in earlier.iter().chain(sources) {
                copy_notes(other, place, folder)?;
                keep_reproducer(other, place, folder)?;
            }
            Written::in_folder(place).replace(&files)?;
            if *place == staging { rename(place, &path) } else { Ok(()) }
        };
        fill().inspect_err(|_| _ = fs::remove_dir_all(&staging))?;
        for other in &earlier {
            // Out of its place first, so that no half of it is ever seen.
            rename(other, &staging)?;
            fs::remove_dir_all(&staging).map_err(Error::in_file(&staging))?;
        }
        Ok(&folder.record.finding)
    }

    fn staging(&self) -> PathBuf {
        self.out.join(format!("{}{}", stored::PARTIAL, self.owner))
    }

    fn ending(&self, origin: &str) -> String {
        format!("-{}", stored::digest((&self.owner, origin)))
    }

    fn name_of(&self, folder: &Folder) -> String {
        let signature = folder.marks().signature();
        let words = signature
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let words = Vec::from_iter(words).join("-").to_lowercase();
        format!("{words:.56}{}", self.ending(folder.origin()))
    }

    /// The folders in which this owner has saved the finding, or any that it took in.
    fn saved_as(&self, folder: &Folder) -> Vec<PathBuf> {
        let endings = Vec::from_iter(folder.origins().map(|origin| self.ending(origin)));
        let is_its = |entry: &fs::DirEntry| {
            entry.file_type().is_ok_and(|kind| kind.is_dir())
                && endings
                    .iter()
                    .any(|ending| entry.file_name().to_string_lossy().ends_with(ending))
        };
        let entries = fs::read_dir(&self.out).into_iter().flatten().flatten();
        let mut paths = Vec::from_iter(entries.filter(is_its).map(|entry| entry.path()));
        paths.sort();
        paths
    }
}

//! One owner's findings under an output folder, which other owners may share.
//!
//! A folder's name has a hash of its owner, so no owner touches another's. A new folder appears
//! whole, and an improved one has each file replaced whole.

use std::fs;
use std::path::{Path, PathBuf};

use super::folder::{self, RECORD};
use super::{Finding, Folder};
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
        crate::files::named_under(path, |file| file.ends_with(RECORD))?
            .iter()
            .map(|file| Folder::read(file.parent().unwrap_or(path)))
            .collect()
    }

    /// Puts a finding last, merged with all that it explains. Tells whether there was none.
    pub fn insert(&mut self, mut folder: Folder) -> bool {
        let before = self.folders.len();
        while let Some(index) = self.folders.iter().position(|known| known.is_same_bug(&folder)) {
            folder = self.folders.remove(index).merged(folder);
        }
        self.folders.push(folder);
        self.folders.len() > before
    }

    pub fn save_last(&mut self) -> Result<&Finding, Error> {
        let index = self.folders.len() - 1;
        self.save(index).map(|()| &self.folders[index].record.finding)
    }

    /// Saves the present counts.
    pub fn save_all(&mut self) -> Result<(), Error> {
        (0..self.folders.len()).try_for_each(|index| self.save(index))
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.folders.iter().flat_map(|folder| &folder.saved)
    }

    /// Removes a folder that this owner saved earlier, unless a present finding has its name.
    pub fn discard(&self, name: &str) {
        if self.names().all(|own| own != name) {
            // Out of its place first, so that no half of it is ever seen.
            let (path, aside) = (self.out.join(name), self.staging());
            let is_whole = Folder::read(&path).is_ok_and(|folder| {
                fs::read_dir(&path).is_ok_and(|entries| entries.count() <= folder.files.len() + 2)
            });
            folder::remove(if is_whole && fs::rename(&path, &aside).is_ok() {
                &aside
            } else {
                &path
            });
        }
    }

    fn staging(&self) -> PathBuf {
        self.out.join(format!("{}{}", stored::PARTIAL, self.owner))
    }

    fn save(&mut self, index: usize) -> Result<(), Error> {
        let (staging, folder) = (self.staging(), &mut self.folders[index]);
        let signature = folder.record.marks.signature();
        let words = signature
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let words = Vec::from_iter(words).join("-").to_lowercase();
        let name = format!(
            "{words:.56}-{}",
            stored::digest((&signature, &folder.record.finding.compiler, &self.owner))
        );
        let path = self.out.join(&name);
        let files = folder.render(&path, &name);

        let write = || {
            fs::create_dir_all(&staging)?;
            files
                .iter()
                .try_for_each(|(name, text)| stored::write_durably(&staging.join(name), text))?;
            match path.exists() {
                true => files
                    .iter()
                    .try_for_each(|(name, _)| fs::rename(staging.join(name), path.join(name))),
                false => fs::rename(&staging, &path),
            }
        };
        let written = write();
        _ = fs::remove_dir_all(&staging);
        written.map_err(Error::in_file(&path))?;
        let old = std::mem::replace(&mut folder.saved, vec![name]);
        old.iter().for_each(|name| self.discard(name));
        Ok(())
    }
}

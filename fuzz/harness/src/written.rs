//! Tells the files that phizz wrote in a folder from those that a user added or edited.
//!
//! A list in the folder has the checksum of each file that phizz wrote. It is extended before a file
//! is replaced, so it holds whenever the process dies. Any other file is the user's, and stays.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, stored};

pub const LIST: &str = "phizz.sums";

pub struct Written {
    folder: PathBuf,
    /// Names with checksums.
    sums: BTreeSet<(String, String)>,
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:08x}-{}", crc32fast::hash(bytes), bytes.len())
}

/// Whether a name is that of a file in a folder, and cannot lead out of it.
pub fn is_plain(name: &str) -> bool {
    Path::new(name).file_name() == Some(name.as_ref())
}

impl Written {
    /// Without a list, every file is the user's.
    pub fn in_folder(folder: &Path) -> Written {
        let list = stored::read_text(&folder.join(LIST)).unwrap_or_default();
        let lines = list.lines().filter_map(|line| line.split_once(' '));
        let sums = lines.filter(|(_, name)| is_plain(name));
        let sums = sums.map(|(sum, name)| (name.into(), sum.into())).collect();
        Written { folder: folder.into(), sums }
    }

    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }

    /// Takes a file, as it now is, for one that phizz wrote.
    pub fn adopt(&mut self, name: &str) {
        self.sums.extend(self.present(name));
    }

    fn present(&self, name: &str) -> Option<(String, String)> {
        let path = self.folder.join(name);
        path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        Some((name.into(), checksum(&fs::read(path).ok()?)))
    }

    pub fn is_own(&self, name: &str) -> bool {
        self.sums.iter().any(|(listed, _)| listed == name)
            && self.present(name).is_some_and(|entry| self.sums.contains(&entry))
    }

    pub fn is_users(&self, name: &str) -> bool {
        self.folder.join(name).symlink_metadata().is_ok() && !self.is_own(name)
    }

    /// Makes these the files that phizz has in the folder, each whole and in this order. Where the
    /// user has `report.md`, a text that is new goes to `report.new.md`.
    pub fn replace(mut self, files: &[(String, String)]) -> Result<(), Error> {
        let (mut sums, mut changed) = (BTreeSet::new(), Vec::new());
        for (name, text) in files {
            let mut entry = (name.clone(), checksum(text.as_bytes()));
            while self.is_users(&entry.0) && !self.sums.contains(&entry) {
                entry.0 = with_infix(Path::new(&entry.0), "new").display().to_string();
            }
            if !self.is_users(&entry.0) && self.present(&entry.0).as_ref() != Some(&entry) {
                changed.push((entry.0.clone(), text));
            }
            sums.insert(entry);
        }
        let is_wanted = |name: &String| sums.iter().any(|(wanted, _)| wanted == name);
        let names = self.sums.iter().map(|(name, _)| name.clone());
        let stale = BTreeSet::from_iter(names.filter(|name| !is_wanted(name) && self.is_own(name)));
        if changed.is_empty() && stale.is_empty() {
            return Ok(());
        }
        sums.extend(
            std::mem::take(&mut self.sums)
                .into_iter()
                .filter(|entry| self.present(&entry.0).as_ref() == Some(entry)),
        );
        let list = String::from_iter(sums.iter().map(|(name, sum)| format!("{sum} {name}\n")));
        changed.insert(0, (LIST.into(), &list));

        let partial = |name: &str| self.folder.join(format!("{}{name}", stored::PARTIAL));
        let write = || {
            changed
                .iter()
                .try_for_each(|(name, text)| stored::write_durably(&partial(name), text))?;
            changed
                .iter()
                .try_for_each(|(name, _)| fs::rename(partial(name), self.folder.join(name)))?;
            stale.iter().try_for_each(|name| fs::remove_file(self.folder.join(name)))
        };
        let discard = || changed.iter().for_each(|(name, _)| _ = fs::remove_file(partial(name)));
        write().inspect_err(|_| discard()).map_err(Error::in_file(&self.folder))
    }
}

/// `notes.md` becomes `notes.INFIX.md`.
fn with_infix(path: &Path, infix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    for part in [infix.as_ref()].into_iter().chain(path.extension()) {
        name.extend([".".as_ref(), part]);
    }
    path.with_file_name(name)
}

/// The path, and then the same with ever higher numbers in its name.
pub fn numbered(path: &Path) -> impl Iterator<Item = PathBuf> {
    [path.into()].into_iter().chain((2u64..).map(|number| with_infix(path, &number.to_string())))
}

/// Saves a text under the first free name of [`numbered`], unless one of them has it already.
pub fn keep(path: &Path, text: &str) -> Result<PathBuf, Error> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map_err(Error::in_file(folder))?;
    let is_same = |place: &Path| fs::read(place).is_ok_and(|bytes| bytes == text.as_bytes());
    let place = numbered(path).find(|place| place.symlink_metadata().is_err() || is_same(place));
    let place = place.expect("the names never end");
    stored::write_atomically(&place, text).map(|()| place)
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20,
            rng_seed: RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_folder_has_the_files_that_were_last_written(
            versions in vec(btree_map("[ab]", "[xyz]", 0..3), 5)
        ) {
            let folder = tempfile::tempdir().unwrap();
            for files in versions {
                Written::in_folder(folder.path()).replace(&Vec::from_iter(files.clone())).unwrap();
                for name in ["a", "b"] {
                    let text = fs::read_to_string(folder.path().join(name)).ok();
                    prop_assert_eq!(text.as_ref(), files.get(name));
                }
            }
        }
    }
}

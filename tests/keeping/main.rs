//! Known bugs hide no new one, nothing that was saved is lost, and format 1 still opens.

#[path = "../common/mod.rs"]
mod common;
mod known;
mod notes;
mod stored;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

/// A folder in which commands run.
struct Desk(TempDir);

impl Desk {
    fn new() -> Desk {
        Desk(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, line: &str) -> (i32, Value) {
        common::json(self.0.path(), &Vec::from_iter(line.split_whitespace()))
    }

    fn write(&self, name: impl AsRef<Path>, text: &str) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The text of each file under a folder.
    fn files(&self, name: impl AsRef<Path>) -> BTreeMap<PathBuf, String> {
        files_under(&self.path(name))
    }

    fn holds(&self, folder: impl AsRef<Path>, text: &str) -> bool {
        self.files(folder).values().any(|found| found.contains(text))
    }

    /// Makes `./llc` an `llc` that dies without a word on any program with this operation.
    fn crash_on(&self, operation: &str) {
        let script = format!(
            "#!/bin/sh\nfor word; do case $word in *.ll) \
             grep -q ' = {operation} ' \"$word\" && kill -SEGV $$;; esac; done\nexec llc-22 \"$@\"\n"
        );
        self.write("llc", &script);
        fs::set_permissions(self.path("llc"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A campaign on `./llc`.
    fn fuzz_llc(&self, options: &str) -> (i32, Value) {
        let campaign = "fuzz --compiler ./llc --target x86-64 --programs 6 --size 12";
        self.run(&format!("{campaign} {options} -- -O0"))
    }
}

fn files_under(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match path.is_dir() {
            true => files.extend(files_under(&path)),
            false => _ = files.insert(path.clone(), fs::read_to_string(path).unwrap()),
        }
    }
    files
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap_or_else(|| panic!("{report:#}"))
}

fn folder_of(finding: &Value) -> &Path {
    Path::new(finding["file"].as_str().unwrap()).parent().unwrap()
}

fn excuses(report: &Value) -> Vec<bool> {
    findings(report).iter().map(|finding| finding["known"] == true).collect()
}

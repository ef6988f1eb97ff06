//! Decides which runs of an LLVM tool are forked from a [server](phizz_preload::ForkServer).
//!
//! Each thread has a keeper of its own for each executable that it runs often. If anything goes wrong
//! with one, that run and all later ones get a new process.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::time::SystemTime;

use super::locate;

/// A server costs as much as one run, and holds memory.
const FIRST_RUNS: u32 = 3;

/// All that the runs of one server have in common. A tool that is rebuilt gets another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Executable {
    path: PathBuf,
    modified: SystemTime,
    memory_bytes: Option<u64>,
}

thread_local! {
    /// How often each has run. `None` if it cannot be forked.
    static RUNS: RefCell<HashMap<Executable, Option<u32>>> = RefCell::default();
}

impl Executable {
    /// Counts a run of a program, and tells whether that is to be forked.
    pub fn to_fork(program: &str, memory_bytes: Option<u64>) -> Option<Executable> {
        let path = locate(program)?;
        let modified = path.metadata().and_then(|it| it.modified()).ok()?;
        let executable = Executable { path, modified, memory_bytes };
        RUNS.with_borrow_mut(|all| {
            let first = || executable.is_binary().then_some(0);
            let runs = all.entry(executable.clone()).or_insert_with(first).as_mut()?;
            *runs = runs.saturating_add(1);
            (*runs > FIRST_RUNS).then_some(executable)
        })
    }

    pub fn never_fork(self) {
        RUNS.with_borrow_mut(|all| all.insert(self, None));
    }

    /// The `main` of a script is that of its shell.
    fn is_binary(&self) -> bool {
        let mut magic = [0; 4];
        _ = File::open(&self.path).and_then(|mut file| file.read_exact(&mut magic));
        magic == object::elf::ELFMAG
    }
}

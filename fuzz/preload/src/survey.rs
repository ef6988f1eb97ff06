//! Learns which files hold a compiler's code, from what its processes load.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::memory::{MemoryFile, map_program};
use crate::shared::SURVEY_VARIABLE;
use crate::{Environment, Library};

/// LLVM's namespace, in a symbol and in the name of a type.
const MARKS_OF_LLVM: [&[u8]; 2] = [b"N4llvm", b"llvm::"];

pub struct Survey {
    library: Library,
    list: MemoryFile,
}

impl Survey {
    pub fn new() -> io::Result<Survey> {
        Ok(Survey { library: Library::new()?, list: MemoryFile::zeroed(0)? })
    }

    /// To be added to that of one run of the compiler.
    pub fn environment(&self) -> Environment {
        vec![self.library.as_variable(), self.list.as_variable(SURVEY_VARIABLE)]
    }

    /// Those with code of LLVM. If there are none, the executable of the run's only process.
    pub fn files(self) -> io::Result<Vec<PathBuf>> {
        let list = fs::read(&self.list.path)?;
        let Some(list) = list.strip_suffix(&[0]) else {
            return Err(io::Error::other(
                "it loads no library, as when it is fully static or runs in a sandbox",
            ));
        };
        let entries = Vec::from_iter(
            list.split(|&byte| byte == 0).map(|it| Path::new(OsStr::from_bytes(it))),
        );
        let (ends, paths): (Vec<&Path>, Vec<&Path>) =
            entries.iter().partition(|it| it.as_os_str().is_empty());
        let files = Vec::from_iter(
            BTreeSet::from_iter(&paths).into_iter().filter(|it| has_llvm(it)).map(PathBuf::from),
        );
        match (files.is_empty(), &paths[..], ends.len()) {
            (false, ..) => Ok(files),
            (true, [executable, ..], 1) => Ok(vec![executable.into()]),
            _ => Err(io::Error::other("it runs several programs, and LLVM was seen in none")),
        }
    }
}

fn has_llvm(path: &Path) -> bool {
    let bytes = File::open(path).and_then(|file| map_program(&file));
    bytes.is_ok_and(|bytes| MARKS_OF_LLVM.iter().any(|mark| memmem::find(&bytes, mark).is_some()))
}

//! Counts the basic blocks that an unmodified compiler reaches, and spares it most of its start, with
//! a library that is preloaded into it on x86-64 Linux.
//!
//! A [`Survey`] tells which files hold its code. [`Breakpoints`] keeps one copy of that code, with a
//! breakpoint on each block that is not yet reached. The library, which is in `inside`, maps the copy
//! into each process of a [`Watch`]. So a block traps once in all, and then costs nothing.
//! A [`ForkServer`] is a process that waits before `main`, and runs that in a child for each request.
//!
//! This crate starts no process: it gives the variables that a command must be run with.

mod blocks;
// It is compiled by `build.rs`, and is named here only to be linted and formatted.
#[cfg(all(clippy, target_arch = "x86_64"))]
#[allow(unsafe_code)]
mod inside;
mod memory;
mod server;
mod shared;
mod survey;
mod watch;

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use self::blocks::{Code, PAGE_BYTES};
use self::memory::{MemoryFile, map_program};
pub use self::server::ForkServer;
use self::shared::{BREAKPOINT, Directory, MOST_SEGMENTS, Segment};
pub use self::survey::Survey;
pub use self::watch::{Reach, Watch};

pub type Environment = Vec<(String, String)>;

/// The library to preload.
struct Library(MemoryFile);

impl Library {
    fn new() -> io::Result<Library> {
        match &include_bytes!(concat!(env!("OUT_DIR"), "/preloaded.so"))[..] {
            [] => Err(io::Error::other("coverage needs an x86-64 host with glibc")),
            bytes => MemoryFile::holding(bytes).map(Library),
        }
    }

    /// It comes after any that the user preloads.
    fn as_variable(&self) -> (String, String) {
        let others = env::var("LD_PRELOAD").map(|it| it + ":").unwrap_or_default();
        ("LD_PRELOAD".into(), others + &self.0.path)
    }
}

/// One copy of a compiler's code, for all its processes.
pub struct Breakpoints {
    library: Library,
    code: MemoryFile,
}

impl Breakpoints {
    /// Sets one on every block of these executables and libraries.
    pub fn set(paths: &[PathBuf]) -> io::Result<Breakpoints> {
        let blame = |path: &Path, cause: &dyn std::fmt::Display| {
            io::Error::other(format!("{}: {cause}", path.display()))
        };
        let open = |path: &PathBuf| {
            let read =
                File::open(path).and_then(|file| Ok((file.metadata()?, map_program(&file)?)));
            read.map_err(|cause| blame(path, &cause))
        };
        let files = paths.iter().map(open).collect::<io::Result<Vec<_>>>()?;
        let (mut segments, mut position) = (Vec::new(), size_of::<Directory>());
        for (path, (it, bytes)) in paths.iter().zip(&files) {
            let identity =
                [it.dev(), it.ino(), it.size(), it.mtime() as u64, it.mtime_nsec() as u64];
            for code in blocks::find(bytes).map_err(|cause| blame(path, &cause))? {
                position = position.next_multiple_of(PAGE_BYTES);
                let (length, blocks) =
                    (code.bytes.len().next_multiple_of(PAGE_BYTES), code.starts.len());
                segments.push((
                    Segment { identity, address: code.address, length, blocks, position },
                    code,
                ));
                position += length + blocks * (size_of::<u32>() + 1);
            }
        }
        if segments.len() > MOST_SEGMENTS {
            return Err(io::Error::other(format!("it has over {MOST_SEGMENTS} libraries")));
        }
        let code = MemoryFile::zeroed(position)?;
        let mapping = code.map()?;
        #[allow(unsafe_code)]
        // SAFETY: The file starts with room for it, and no other process knows of the file yet.
        let directory = unsafe { &mut *mapping.as_mut_ptr().cast::<Directory>() };
        directory.count = segments.len();
        for ((segment, original), entry) in segments.iter().zip(&mut directory.segments) {
            *entry = *segment;
            write_copy(&code.file, segment, original)?;
        }
        Ok(Breakpoints { library: Library::new()?, code })
    }
}

/// Writes what [`Segment::position`] describes.
fn write_copy(file: &File, segment: &Segment, Code { bytes, starts, .. }: &Code) -> io::Result<()> {
    const CHUNK_BYTES: usize = 1 << 18;
    let (mut copy, mut rest) = (Vec::new(), starts.iter().map(|&start| start as usize).peekable());
    for (offset, chunk) in (0..).step_by(CHUNK_BYTES).zip(bytes.chunks(CHUNK_BYTES)) {
        chunk.clone_into(&mut copy);
        while let Some(start) = rest.next_if(|&start| start < offset + chunk.len()) {
            copy[start - offset] = BREAKPOINT;
        }
        file.write_all_at(&copy, (segment.position + offset) as u64)?;
    }
    copy.clear();
    starts.iter().for_each(|start| copy.extend_from_slice(&start.to_ne_bytes()));
    copy.extend(starts.iter().map(|&start| bytes[start as usize]));
    file.write_all_at(&copy, (segment.position + segment.length) as u64)
}

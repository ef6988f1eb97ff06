//! Files that have no name, and so are gone with this process, however it ends.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;

use memmap2::{Mmap, MmapRaw};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::resource::{Resource, getrlimit};

pub struct MemoryFile {
    pub file: File,
    /// By which another process of this user can open it.
    pub path: String,
}

impl MemoryFile {
    pub fn zeroed(length: usize) -> io::Result<MemoryFile> {
        // To pass the limit would raise a signal.
        if length as u64 > getrlimit(Resource::RLIMIT_FSIZE)?.0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let file = File::from(memfd_create(c"phizz", MFdFlags::MFD_CLOEXEC)?);
        file.set_len(length as u64)?;
        let path =
            format!("/proc/{}/fd/{}", fs::read_link("/proc/self")?.display(), file.as_raw_fd());
        Ok(MemoryFile { file, path })
    }

    pub fn holding(bytes: &[u8]) -> io::Result<MemoryFile> {
        let mut memory = MemoryFile::zeroed(bytes.len())?;
        memory.file.write_all(bytes)?;
        Ok(memory)
    }

    pub fn map(&self) -> io::Result<MmapRaw> {
        MmapRaw::map_raw(&self.file)
    }

    pub fn as_variable(&self, name: &CStr) -> (String, String) {
        (name.to_string_lossy().into(), self.path.clone())
    }
}

/// The bytes of an executable or a library.
#[allow(unsafe_code)]
pub fn map_program(file: &File) -> io::Result<Mmap> {
    // SAFETY: Linkers and installers replace such a file, since processes may have it mapped.
    unsafe { Mmap::map(file) }
}

//! This end of the socket to a compiler that waits before `main`.
//!
//! Loading LLVM and running its constructors takes longer than compiling a small function. A child
//! of the server has all that behind it, and is otherwise as a new process is.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use crate::shared::{GREETING, MOST_REQUEST_BYTES, MOST_WORDS, SERVER_VARIABLE};
use crate::{Environment, Library};

/// The server ends when this is dropped.
pub struct ForkServer(UnixStream);

impl ForkServer {
    /// `spawn` must start an executable with these variables and this standard input. It fails if
    /// that ends without a greeting, as a static one does.
    pub fn start(
        spawn: impl FnOnce(Environment, OwnedFd) -> io::Result<()>,
    ) -> io::Result<ForkServer> {
        let (library, (mut socket, other_end)) = (Library::new()?, UnixStream::pair()?);
        let mark = (SERVER_VARIABLE.to_string_lossy().into(), "1".into());
        spawn(vec![library.as_variable(), mark], other_end.into())?;
        let mut greeting = [0; GREETING.len()];
        socket.read_exact(&mut greeting)?;
        (greeting == GREETING)
            .then_some(ForkServer(socket))
            .ok_or(io::ErrorKind::InvalidData.into())
    }

    /// Runs a command of the executable, under these soft and hard limits on its CPU seconds, with
    /// this `TMPDIR`. Gives its status and its CPU time.
    pub fn run(
        &mut self,
        words: &[OsString],
        [soft, hard]: [u64; 2],
        folder: &Path,
    ) -> io::Result<(ExitStatus, Duration)> {
        let texts = [folder.as_os_str()].into_iter().chain(words.iter().map(|word| &**word));
        let texts = Vec::from_iter(texts.flat_map(|it| it.as_bytes().iter().copied().chain([0])));
        if texts.len() > MOST_REQUEST_BYTES || words.len() >= MOST_WORDS {
            return Err(io::ErrorKind::ArgumentListTooLong.into());
        }
        let heading = [soft, hard, texts.len() as u64].map(u64::to_ne_bytes);
        self.0.write_all(&[heading.as_flattened(), &texts].concat())?;
        let mut answer = [[0; 8]; 2];
        self.0.read_exact(answer.as_flattened_mut())?;
        let [status, microseconds] = answer.map(u64::from_ne_bytes);
        Ok((ExitStatus::from_raw(status as i32), Duration::from_micros(microseconds)))
    }
}

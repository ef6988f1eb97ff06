//! Runs an outside program on one input file, under limits, and leaves nothing of it behind.
//!
//! The program joins the process group of a guard, which waits on a pipe from this process. If this
//! process dies in any way, the guard removes the temporary folder and kills the group.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::case::Case;
use crate::watch;

const GUARD: &str = r#"read -r line; rm -rf "$0"; kill -s KILL 0"#;
/// Takes the CPU seconds and the kibibytes, and then the command.
const LIMITED: &str =
    r#"ulimit -c 0; ulimit -t $(($0 + 3)); ulimit -S -t $0; ulimit -d $1; shift; exec "$@""#;
const TICK_MILLISECONDS: u16 = 50;
/// A program that sleeps is stopped after this many times its CPU time.
const WAITING_FACTOR: u64 = 3;
const MOST_MESSAGE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// `None` suits a build with a sanitiser, which reserves terabytes.
    pub memory_bytes: Option<u64>,
    /// Multiplies every time limit.
    pub slowness: f64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { memory_bytes: Some(4 << 30), slowness: 1.0 }
    }
}

impl Limits {
    /// The limits for a program that does `trivial` work as slowly as this, as a debug build may.
    pub(super) fn scaled_by(self, trivial: impl Fn()) -> Limits {
        const USUAL: Duration = Duration::from_millis(80);
        let start = Instant::now();
        trivial();
        Limits {
            slowness: self.slowness * start.elapsed().div_duration_f64(USUAL).max(1.0),
            ..self
        }
    }

    /// Some hundred times what `llc -O2` takes for one small program, and ten times for a batch.
    pub(super) fn seconds_for(self, sizes: impl Iterator<Item = usize>) -> u64 {
        let (largest, total) = sizes.fold((0, 0), |(most, sum), size| (size.max(most), sum + size));
        (self.slowness * (2.0 + largest as f64 / 100.0 + total as f64 / 2000.0)).ceil() as u64
    }

    pub(super) fn seconds(self, batch: &[Case]) -> u64 {
        self.seconds_for(batch.iter().map(|case| case.module.instruction_count()))
    }
}

pub struct Run {
    pub end: End,
    /// Its standard output and standard error.
    pub messages: String,
}

pub enum End {
    /// With its output file, if it wrote one.
    Success(Option<Vec<u8>>),
    Status(i32),
    Signal(Signal),
    /// It passed a limit of this many seconds.
    Late(u64),
}

/// `command` gives the program and its arguments, from the paths of the input and the output.
pub fn run(
    command: impl Fn(&Path, &Path) -> Vec<OsString>,
    input: &[u8],
    seconds: u64,
    limits: Limits,
) -> io::Result<Run> {
    let folder = tempfile::Builder::new().prefix("phizz").tempdir()?;
    let mut guard = shell(GUARD);
    guard.arg(folder.path()).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let guard = Group(guard.process_group(0).spawn()?);
    let [source, output] = ["in.ll", "out.o"].map(|name| folder.path().join(name));
    fs::write(&source, input)?;

    let (reader, writer) = io::pipe()?;
    let memory = limits.memory_bytes.map_or("unlimited".into(), |bytes| (bytes >> 10).to_string());
    let mut child = shell(LIMITED)
        .args([seconds.to_string(), memory])
        .args(command(&source, &output))
        .env("TMPDIR", folder.path())
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .process_group(guard.0.id() as i32)
        .spawn()?;
    let mut messages = Vec::new();
    let status = wait(&mut child, reader, seconds, &mut messages);
    drop(guard);
    // It may have left the group.
    child.kill().and_then(|()| child.wait())?;

    // A shell reports its child's signal as a status.
    let signal = |status: ExitStatus| status.signal().or(status.code().map(|code| code - 128));
    let end = match status?
        .map(|status| (status.code(), signal(status).and_then(|it| it.try_into().ok())))
    {
        None | Some((_, Some(Signal::SIGXCPU))) => End::Late(seconds),
        Some((_, Some(signal))) => End::Signal(signal),
        Some((Some(0), _)) => End::Success(fs::read(output).ok()),
        Some((code, _)) => End::Status(code.unwrap_or(-1)),
    };
    let place = format!("{}/", folder.path().display());
    Ok(Run { end, messages: String::from_utf8_lossy(&messages).replace(&place, "") })
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]);
    command
}

/// A guard, whose whole group ends with it.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        _ = killpg(Pid::from_raw(self.0.id() as i32), Signal::SIGKILL);
        _ = self.0.wait();
    }
}

/// `None` if the time is up, or the result is no longer wanted. A pause of this process is not counted.
fn wait(
    child: &mut Child,
    mut pipe: PipeReader,
    seconds: u64,
    messages: &mut Vec<u8>,
) -> io::Result<Option<ExitStatus>> {
    let tick = Duration::from_millis(TICK_MILLISECONDS.into());
    let (mut left, mut is_open) = (Duration::from_secs(WAITING_FACTOR * seconds), true);
    let mut buffer = [0; 1 << 14];
    while !left.is_zero() && !watch::is_cancelled() {
        let start = Instant::now();
        if is_open
            && poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)], TICK_MILLISECONDS) == Ok(1)
        {
            let length = pipe.read(&mut buffer)?;
            is_open = length > 0;
            messages.extend(buffer[..length].iter().take(MOST_MESSAGE_BYTES - messages.len()));
        } else if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        } else if !is_open {
            std::thread::sleep(Duration::from_micros(300));
        }
        left = left.saturating_sub(start.elapsed().min(tick));
    }
    Ok(None)
}

/// The file that a shell would run for this word.
pub fn locate(program: &str) -> Option<PathBuf> {
    if program.contains('/') {
        return Some(PathBuf::from(program)).filter(|path| path.is_file());
    }
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
}

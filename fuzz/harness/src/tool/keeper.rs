//! The process that runs one outside program for phizz, and removes all that the program leaves.
//!
//! A keeper is a subreaper, so whatever the program starts stays among its descendants, also in a
//! session of its own. It holds a socket to phizz. When that closes, even because phizz was killed,
//! it kills them all and removes their temporary folder.
//!
//! A keeper is this executable, started again and turned aside before `main`. So any program that
//! links the harness has one.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, thread};

use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::processes::{Process, descendants};

/// Set in a keeper's environment alone.
const MARK: &str = "PHIZZ_KEEPER";
/// After SIGXCPU, a program has this long to say where it was.
const LAST_SECONDS: u64 = 3;

/// A program to run. The limits hold for each of its processes.
#[derive(Default, Serialize, Deserialize)]
pub struct Order {
    pub words: Vec<OsString>,
    pub environment: Vec<(String, String)>,
    pub cpu_seconds: Option<u64>,
    pub memory_bytes: Option<u64>,
}

/// One line of JSON for each message: the folder, then the order, then the program's status.
struct Channel(BufReader<UnixStream>);

impl Channel {
    fn send(&self, message: &impl Serialize) -> io::Result<()> {
        self.0.get_ref().write_all((serde_json::to_string(message)? + "\n").as_bytes())
    }

    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = String::new();
        match self.0.read_line(&mut line)? {
            0 => Err(io::Error::other("the process that keeps an outside program was killed")),
            _ => Ok(serde_json::from_str(&line)?),
        }
    }
}

/// phizz's end of a keeper. Once it is dropped, nothing of the program is left.
pub struct Keeper {
    process: Child,
    channel: Channel,
    /// The program's `TMPDIR`.
    pub folder: PathBuf,
}

impl Keeper {
    /// The program's standard output and standard error will go to `messages`.
    pub fn start(messages: PipeWriter) -> io::Result<Keeper> {
        let (own_end, keepers_end) = UnixStream::pair()?;
        let process = Command::new("/proc/self/exe")
            .arg0("keeper")
            .env(MARK, "1")
            .stdin(OwnedFd::from(keepers_end))
            .stdout(messages.try_clone()?)
            .stderr(messages)
            .process_group(0)
            .spawn()?;
        let channel = Channel(BufReader::new(own_end));
        let mut keeper = Keeper { process, channel, folder: PathBuf::new() };
        let folder: Result<OsString, String> = keeper.channel.receive()?;
        keeper.folder = folder.map_err(io::Error::other)?.into();
        Ok(keeper)
    }

    pub fn order(&self, order: &Order) -> io::Result<()> {
        self.channel.send(order)
    }

    /// Becomes readable when the program has ended, and all that it started too.
    pub fn socket(&self) -> BorrowedFd<'_> {
        self.channel.0.get_ref().as_fd()
    }

    /// Waits for the program's status and CPU seconds, or for why it could not be started.
    pub fn status(&mut self) -> io::Result<Result<(ExitStatus, f64), String>> {
        let ended = self.channel.receive::<Result<(i32, f64), String>>()?;
        Ok(ended.map(|(status, seconds)| (ExitStatus::from_raw(status), seconds)))
    }

    pub fn processes(&self) -> Vec<Process> {
        descendants(Pid::from_raw(self.process.id() as i32))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        _ = self.channel.0.get_ref().shutdown(Shutdown::Both);
        _ = self.process.wait();
    }
}

#[used]
#[allow(unsafe_code)]
// SAFETY: The section holds functions of this type, and the C library is ready when they run.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn keep_if_marked() {
        if env::var_os(MARK).is_some() {
            process::exit(keep().is_err().into())
        }
    }
    keep_if_marked
};

/// The life of a keeper.
fn keep() -> io::Result<()> {
    // A signal to every process of a job must leave this one to tidy up.
    SigSet::all().thread_block()?;
    prctl::set_child_subreaper(true)?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut channel = Channel(BufReader::new(socket.try_clone()?));
    let folder = tempfile::Builder::new().prefix("phizz").tempdir();
    channel.send(&folder.as_ref().map(|it| it.path().as_os_str()).map_err(ToString::to_string))?;
    let (folder, order) = (folder?, channel.receive()?);
    let mut program = match spawn(&order, folder.path()) {
        Ok(program) => program,
        Err(cause) => return channel.send(&Err::<i32, _>(cause.to_string())),
    };
    let has_ended = Arc::new(AtomicBool::new(false));
    let listener = thread::Builder::new().spawn({
        let has_ended = has_ended.clone();
        move || {
            _ = io::copy(&mut &socket, &mut io::sink());
            _ = !has_ended.load(Relaxed) && kill_descendants();
        }
    });
    let ended = listener.and_then(|listener| Ok((program.wait()?, listener)));
    sweep();
    has_ended.store(true, Relaxed);
    let (status, listener) = ended?;
    // The handler of SIGXCPU may itself crash, as LLVM's does now and then.
    // The kernel's accounting may lag its signal a little.
    let seconds = crate::watch::children_cpu_seconds();
    let is_late =
        !status.success() && order.cpu_seconds.is_some_and(|it| seconds + 0.1 >= it as f64);
    let status = if is_late { Signal::SIGXCPU as i32 } else { status.into_raw() };
    channel.send(&Ok::<_, String>((status, seconds)))?;
    _ = listener.join();
    Ok(())
}

#[allow(unsafe_code)]
fn spawn(order: &Order, folder: &Path) -> io::Result<Child> {
    let Order { cpu_seconds, memory_bytes, .. } = *order;
    let lower = |resource, soft: u64, hard: u64| {
        let most = getrlimit(resource)?.1;
        setrlimit(resource, soft.min(most), hard.min(most))
    };
    let confine = move || {
        lower(Resource::RLIMIT_CORE, 0, 0)?;
        cpu_seconds.map_or(Ok(()), |it| lower(Resource::RLIMIT_CPU, it, it + LAST_SECONDS))?;
        memory_bytes.map_or(Ok(()), |it| lower(Resource::RLIMIT_DATA, it, it))?;
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        Ok(SigSet::empty().thread_set_mask()?)
    };
    let mut command = Command::new(&order.words[0]);
    command.args(&order.words[1..]).envs(order.environment.iter().cloned());
    command.env("TMPDIR", folder).env_remove(MARK).stdin(Stdio::null()).process_group(0);
    // SAFETY: The keeper has one thread, and `confine` only makes system calls.
    unsafe { command.pre_exec(confine) }.spawn()
}

/// Kills and reaps until no child is left. Each that dies hands its own children to this process.
fn sweep() {
    while let Ok(status) = waitpid(None, Some(WaitPidFlag::WNOHANG)) {
        if status == WaitStatus::StillAlive && !(kill_descendants() && waitpid(None, None).is_ok())
        {
            break;
        }
    }
}

/// Tells whether it could kill any. One that runs as another user is out of reach.
fn kill_descendants() -> bool {
    let processes = descendants(Pid::this());
    processes.iter().filter(|process| kill(process.id, Signal::SIGKILL).is_ok()).count() > 0
}

//! The process that runs outside programs for phizz, one at a time, and removes all that each leaves.
//!
//! A keeper is a subreaper, so whatever the program starts stays among its descendants, also in a
//! session of its own. It holds a socket to phizz. When that closes, even because phizz was killed,
//! it kills them all and removes their temporary folder.
//!
//! A keeper is this executable, started again and turned aside before `main`. So any program that
//! links the harness has one. Starting it costs a good part of a small compilation, so each thread keeps one.
//! One that has a [fork server](super::forking) runs nothing else, and leaves that alive between runs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, thread};

use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use phizz_preload::ForkServer;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::forking::Executable;
use super::processes::{Process, descendants};
use crate::watch::usage;

/// Set in a keeper's environment alone.
const MARK: &str = "PHIZZ_KEEPER";
/// Its value for one that has a fork server.
const FORKS: &str = "forks";
/// After SIGXCPU, a program has this long to say where it was.
const LAST_SECONDS: u64 = 3;

/// A program to run. The limits hold for each of its processes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Order {
    pub words: Vec<OsString>,
    pub environment: Vec<(String, String)>,
    pub cpu_seconds: Option<u64>,
    pub memory_bytes: Option<u64>,
}

/// One line of JSON for each message. For each program, phizz sends a start, the order and an end,
/// and the keeper answers with the folder, the status, and once it has removed the folder.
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

thread_local! {
    /// With the process that started it, since a forked one must not share it.
    static IDLE: RefCell<HashMap<Option<Executable>, (Pid, Keeper)>> = RefCell::default();
}

/// phizz's end of a keeper. Once it is released or dropped, nothing of the program is left.
pub struct Keeper {
    process: Child,
    channel: Channel,
    /// The program's standard output and standard error.
    pub messages: PipeReader,
    /// The program's `TMPDIR`.
    pub folder: PathBuf,
    /// What its programs have taken, which the kernel tells this process only when the keeper ends.
    cpu_seconds: f64,
    forked: Option<Executable>,
}

impl Keeper {
    /// One that is ready for an order.
    pub fn take(forked: Option<Executable>) -> io::Result<Keeper> {
        let idle = match IDLE.with_borrow_mut(|idle| idle.remove(&forked)) {
            Some((owner, keeper)) if owner == Pid::this() => keeper.open().ok(),
            foreign => {
                std::mem::forget(foreign);
                None
            }
        };
        idle.map_or_else(|| Keeper::start(forked)?.open(), Ok)
    }

    fn start(forked: Option<Executable>) -> io::Result<Keeper> {
        let ((own_end, keepers_end), (messages, output)) = (UnixStream::pair()?, io::pipe()?);
        let process = Command::new("/proc/self/exe")
            .arg0("keeper")
            .env(MARK, if forked.is_some() { FORKS } else { "spawns" })
            .stdin(OwnedFd::from(keepers_end))
            .stdout(output.try_clone()?)
            .stderr(output)
            .process_group(0)
            .spawn()?;
        let channel = Channel(BufReader::new(own_end));
        Ok(Keeper { process, channel, messages, folder: PathBuf::new(), cpu_seconds: 0.0, forked })
    }

    fn open(mut self) -> io::Result<Keeper> {
        self.channel.send(&())?;
        let folder: Result<OsString, String> = self.channel.receive()?;
        self.folder = folder.map_err(io::Error::other)?.into();
        Ok(self)
    }

    /// Keeps it for this thread's next program. The last must have given its status.
    pub fn release(mut self) {
        if self.channel.send(&()).and_then(|()| self.channel.receive::<()>()).is_ok() {
            IDLE.with_borrow_mut(|idle| idle.insert(self.forked.clone(), (Pid::this(), self)));
        }
    }

    pub fn order(&self, order: &Order) -> io::Result<()> {
        self.channel.send(order)
    }

    /// Becomes readable when the program has ended, and all that it started too.
    pub fn socket(&self) -> BorrowedFd<'_> {
        self.channel.0.get_ref().as_fd()
    }

    /// Waits for the program's status, or for why it could not be started.
    pub fn status(&mut self) -> io::Result<Result<ExitStatus, String>> {
        let (status, seconds) = self.channel.receive::<(Result<i32, String>, f64)>()?;
        self.cpu_seconds += seconds;
        usage::count_tool(seconds);
        Ok(status.map(ExitStatus::from_raw))
    }

    /// Without any fork server.
    pub fn processes(&self) -> Vec<Process> {
        let keeper = Pid::from_raw(self.process.id() as i32);
        let mut all = descendants(keeper);
        all.retain(|process| self.forked.is_none() || process.parent != keeper);
        all
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        _ = self.channel.0.get_ref().shutdown(Shutdown::Both);
        _ = self.process.wait();
        usage::count_reaped(self.cpu_seconds);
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
    let (mut channel, answers) =
        (Channel(BufReader::new(socket.try_clone()?)), Channel(BufReader::new(socket)));
    let mut server = (env::var(MARK).as_deref() == Ok(FORKS)).then_some(None);
    let mut serve = || {
        while let Ok(()) = channel.receive() {
            let folder = tempfile::Builder::new().prefix("phizz").tempdir();
            let path = folder.as_ref().map(|it| it.path().as_os_str());
            answers.send(&path.map_err(ToString::to_string))?;
            let (folder, order) = (folder?, channel.receive()?);
            match &mut server {
                Some(server) => {
                    let started = server.take().map_or_else(|| start_server(&order), Ok);
                    let program = started.map(|it| server.insert(it));
                    let wait = |it: &mut ForkServer| fork(it, &order, folder.path());
                    run(&order, program, wait, &mut channel, &answers)?
                }
                None => run(&order, spawn(&order, folder.path()), wait, &mut channel, &answers)?,
            }
            drop(folder);
            answers.send(&())?;
        }
        Ok(())
    };
    let result = serve();
    sweep();
    result
}

/// Waits for one program, sends its status and its CPU seconds, and waits until phizz is done with the folder.
fn run<Program>(
    order: &Order,
    program: io::Result<Program>,
    wait: impl FnOnce(Program) -> io::Result<(ExitStatus, f64)>,
    channel: &mut Channel,
    answers: &Channel,
) -> io::Result<()> {
    let has_ended = AtomicBool::new(false);
    let program = match program {
        Ok(program) => program,
        Err(cause) => {
            return answers
                .send(&(Err::<i32, _>(cause.to_string()), 0.0))
                .and_then(|()| channel.receive());
        }
    };
    thread::scope(|scope| {
        let listen = || {
            channel
                .receive::<()>()
                .inspect_err(|_| _ = !has_ended.load(Relaxed) && kill_descendants())
        };
        let listener =
            thread::Builder::new().spawn_scoped(scope, listen).inspect_err(|_| sweep())?;
        let ended = wait(program);
        has_ended.store(true, Relaxed);
        // The handler of SIGXCPU may itself crash, as LLVM's does now and then. The kernel sends
        // it by a count of ticks, which on a busy machine runs ahead of the time that it reports.
        let judge = |(status, seconds): (ExitStatus, f64)| {
            let is_late =
                !status.success() && order.cpu_seconds.is_some_and(|it| seconds >= 0.8 * it as f64);
            (Ok(if is_late { Signal::SIGXCPU as i32 } else { status.into_raw() }), seconds)
        };
        answers.send(&ended.map_or_else(|cause| (Err(cause.to_string()), 0.0), judge))?;
        listener.join().expect("listening does not panic")
    })
}

/// For a program, and all that it started.
fn wait(mut program: Child) -> io::Result<(ExitStatus, f64)> {
    let before = usage::children_cpu_seconds();
    let status = program.wait();
    sweep();
    Ok((status?, usage::children_cpu_seconds() - before))
}

/// If the library has no effect, the program only prints its version.
fn start_server(order: &Order) -> io::Result<ForkServer> {
    ForkServer::start(|variables, socket| {
        let mut command = confined(&Order { cpu_seconds: None, ..order.clone() });
        command.arg("--version").envs(variables).stdin(socket).spawn().map(drop)
    })
}

fn fork(server: &mut ForkServer, order: &Order, folder: &Path) -> io::Result<(ExitStatus, f64)> {
    let most = getrlimit(Resource::RLIMIT_CPU)?.1;
    let limits = order.cpu_seconds.map_or([most; 2], |it| [it, it + LAST_SECONDS]);
    let (status, time) = server.run(&order.words, limits.map(|it| it.min(most)), folder)?;
    Ok((status, time.as_secs_f64()))
}

fn spawn(order: &Order, folder: &Path) -> io::Result<Child> {
    confined(order).args(&order.words[1..]).env("TMPDIR", folder).stdin(Stdio::null()).spawn()
}

/// Without its arguments.
#[allow(unsafe_code)]
fn confined(order: &Order) -> Command {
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
    command.envs(order.environment.iter().cloned()).env_remove(MARK).process_group(0);
    // SAFETY: The keeper has one thread, and `confine` only makes system calls.
    unsafe { command.pre_exec(confine) };
    command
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

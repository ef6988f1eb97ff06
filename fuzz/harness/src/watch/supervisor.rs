//! Runs work in a child process, and starts it again whenever that dies or hangs.
//!
//! A crash is blamed on an attempt when it happens a second time, with that attempt running alone.
//! One that does not come again counts only if the compiler's own thread faulted. A hang is measured in the CPU time of its thread, so the machine's load cannot cause one.

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::panic::{self, AssertUnwindSafe};
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, SysconfVar, fork, getppid, sysconf};

use super::board::{Activity, Board};
use super::{Death, Ending, History, Phase, SUPERVISION, Supervision};
use crate::Error;

const TICK: Duration = Duration::from_millis(100);

/// Deaths in a row that teach nothing, after which the work cannot be done.
const MOST_FRUITLESS_DEATHS: u32 = 3;

pub struct Supervisor<'a> {
    /// The CPU time that a compiler may take for a tiny program, and again for each 5,000
    /// instructions. An emulator gets 3 times as much, and phizz's own steps 10 times.
    pub patience: Duration,
    pub most_memory_bytes: u64,
    /// Once this is set, the worker is sent SIGTERM.
    pub stop: Option<&'a AtomicBool>,
}

/// Why the supervisor killed its worker.
enum Offence {
    Hang(Activity, Duration),
    Memory,
}

impl Supervisor<'_> {
    pub fn new(jobs: usize) -> Self {
        let most_memory_bytes = (8 + jobs as u64) << 30;
        Supervisor { patience: Duration::from_secs(10), most_memory_bytes, stop: None }
    }

    /// Gives the exit status that `work` returns. Its other effects on memory stay in the child.
    ///
    /// This forks, so the process must have no other thread. `work` should keep its progress in a
    /// file, and print its results only at its end.
    #[allow(unsafe_code)]
    pub fn run(&self, work: impl Fn() -> u8) -> Result<u8, Error> {
        let fail = |cause: io::Error| Error::Worker(cause);
        let (board, supervisor) = (Board::new().map_err(fail)?, Pid::this());
        let (mut history, mut fruitless) = (History::default(), 0);
        loop {
            // The worker's end closes when it ends, in whatever way.
            let (pulse, workers_end) = UnixStream::pair().map_err(fail)?;
            // SAFETY: There is no other thread whose locks the child could inherit.
            let worker = match unsafe { fork() }.map_err(|errno| fail(errno.into()))? {
                ForkResult::Child => serve(board, history, supervisor, work),
                ForkResult::Parent { child } => child,
            };
            drop(workers_end);
            let offence = self.watch(worker, board, pulse).map_err(fail)?;
            let cause = match waitpid(worker, None).map_err(|errno| fail(errno.into()))? {
                WaitStatus::Exited(_, status) if board.is_done.load(Relaxed) => {
                    return Ok(status as u8);
                }
                WaitStatus::Signaled(_, signal, _) => match signal {
                    Signal::SIGINT | Signal::SIGTERM | Signal::SIGHUP | Signal::SIGQUIT => {
                        return Ok(128 + signal as u8);
                    }
                    Signal::SIGKILL => Ending::Memory,
                    _ => Ending::Crash(format!("dies of {signal}")),
                },
                _ => Ending::Crash("exits".into()),
            };
            let has_learnt = match offence {
                Some(Offence::Hang(Activity { key, phase, .. }, limit)) => {
                    history.convict(key, Death::new(phase, Ending::Hang(limit.as_secs())))
                }
                Some(Offence::Memory) | None => {
                    history.learn(&board.activities(), board.culprit.load(Relaxed), &cause)
                }
            };
            fruitless = if has_learnt { 0 } else { fruitless + 1 };
            if fruitless == MOST_FRUITLESS_DEATHS {
                let how =
                    if let Ending::Crash(how) = cause { how } else { "runs out of memory".into() };
                return Err(Error::Died(how));
            }
            board.clear();
        }
    }

    /// Returns when the worker has ended, or has been killed for an offence.
    fn watch(
        &self,
        worker: Pid,
        board: &Board,
        mut pulse: UnixStream,
    ) -> io::Result<Option<Offence>> {
        pulse.set_read_timeout(Some(TICK))?;
        // For each thread: what it was doing at the last tick, and its CPU time when that was new.
        let mut seen = HashMap::<i32, (Activity, Option<Duration>)>::new();
        loop {
            match pulse.read(&mut [0]).map_err(|error| error.kind()) {
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                _ => return Ok(None),
            }
            if self.stop.is_some_and(|stop| stop.load(Relaxed)) {
                kill(worker, Signal::SIGTERM)?;
            }
            let hang = board.activities().into_iter().find_map(|activity| {
                let (last, start) = seen.entry(activity.thread).or_insert((activity, None));
                if *last != activity {
                    (*last, *start) = (activity, None);
                    return None;
                }
                let (now, limit) = (cpu_time(worker, activity.thread)?, self.limit(activity));
                (now.saturating_sub(*start.get_or_insert(now)) > limit)
                    .then_some(Offence::Hang(activity, limit))
            });
            let is_greedy = resident_bytes(worker.as_raw() as u32) > self.most_memory_bytes;
            if let Some(offence) = hang.or(is_greedy.then_some(Offence::Memory)) {
                kill(worker, Signal::SIGKILL)?;
                return Ok(Some(offence));
            }
        }
    }

    fn limit(&self, activity: Activity) -> Duration {
        let factor = match activity.phase {
            Phase::Compiler => 1.0,
            Phase::Emulator => 3.0,
            Phase::Harness => 10.0,
        };
        self.patience.mul_f64(factor * (1.0 + activity.instructions as f64 / 5000.0))
    }
}

/// The life of a worker process, which does not outlast its supervisor.
fn serve(board: &'static Board, history: History, supervisor: Pid, work: impl Fn() -> u8) -> ! {
    const PANICKED: u8 = 101;
    _ = nix::sys::prctl::set_pdeathsig(Signal::SIGKILL);
    if getppid() != supervisor {
        std::process::abort();
    }
    // A frequent crash would fill the disk.
    _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    let begun_before = board.begun.load(Relaxed);
    _ = SUPERVISION.set(Supervision { board, history, begun_before, turn: RwLock::default() });
    super::culprit::install();
    let status = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or(PANICKED);
    board.is_done.store(true, Relaxed);
    std::process::exit(status.into())
}

impl History {
    /// Takes note of what was under way at a death. Tells whether any of that is news.
    fn learn(&mut self, activities: &[Activity], culprit: i32, cause: &Ending) -> bool {
        if let [only] = activities
            && self.suspects.contains(&only.key)
        {
            return self.convict(only.key, Death::new(only.phase, cause.clone()));
        }
        let is_culprit = |it: &&Activity| it.thread == culprit && it.phase == Phase::Compiler;
        if let (Some(activity), Ending::Crash(_)) = (activities.iter().find(is_culprit), cause) {
            let death = Death { is_repeated: false, ..Death::new(activity.phase, cause.clone()) };
            self.lapses.insert(activity.key, death);
        }
        let before = self.suspects.len();
        self.suspects.extend(activities.iter().map(|activity| activity.key));
        self.suspects.len() > before
    }

    fn convict(&mut self, key: u64, death: Death) -> bool {
        self.suspects.remove(&key);
        self.deaths.insert(key, death).is_none()
    }
}

fn cpu_time(process: Pid, thread: i32) -> Option<Duration> {
    let line = fs::read_to_string(format!("/proc/{process}/task/{thread}/stat")).ok()?;
    // The user and system times are the 12th and 13th fields after the name.
    let times = line.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    let ticks: f64 = times.flat_map(str::parse::<f64>).sum();
    Some(Duration::from_secs_f64(ticks / sysconf(SysconfVar::CLK_TCK).ok()?? as f64))
}

/// The memory that a process now holds, or zero if it has ended.
pub fn resident_bytes(process: u32) -> u64 {
    let read = || {
        let line = fs::read_to_string(format!("/proc/{process}/statm")).ok()?;
        let pages: u64 = line.split(' ').nth(1)?.parse().ok()?;
        Some(pages * sysconf(SysconfVar::PAGE_SIZE).ok()?? as u64)
    };
    read().unwrap_or(0)
}

//! Makes a crash, a stack overflow or an endless loop cost one program, and not the run.
//!
//! Work is done in [`attempt`]s, each with a name that is the same in every process, and says
//! which [`Phase`] it is in. Under a [`Supervisor`] that is posted in shared memory. When the process
//! dies, the supervisor starts the work again, and the attempt that killed it then gives a
//! [`Death`] without running. With no supervisor, only panics are caught.

mod board;
mod supervisor;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, RwLock};
use std::time::Instant;

use self::board::{Board, Claim};
pub use self::supervisor::{Supervisor, resident_bytes};
use crate::verdict::{Failure, Kind, Problem, generalise};

/// Whose code is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Phase {
    Harness,
    Compiler,
    Emulator,
}

/// How an attempt ended its process or its thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Death {
    phase: Phase,
    cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Cause {
    /// Such as "dies of SIGSEGV".
    Crash(String),
    /// After these CPU seconds.
    Hang(u64),
    Memory,
}

/// Why an attempt has no result.
#[derive(Debug)]
pub enum Abandoned {
    Died(Death),
    Cancelled,
}

/// What the supervisor has learnt from earlier processes.
#[derive(Clone, Default)]
struct History {
    /// Attempts that were under way at a death. Each then runs alone.
    suspects: HashSet<u64>,
    deaths: HashMap<u64, Death>,
}

struct Supervision {
    board: &'static Board,
    history: History,
    /// A suspect takes this to write, and every other attempt to read.
    turn: RwLock<()>,
}

static SUPERVISION: OnceLock<Supervision> = OnceLock::new();

thread_local! {
    static CLAIM: Option<Claim> = SUPERVISION.get().and_then(|shared| shared.board.claim());
    static CANCELLATION: RefCell<Cancellation> = RefCell::default();
}

/// When a thread's attempts are abandoned.
#[derive(Clone, Default)]
pub struct Cancellation {
    pub flag: Arc<AtomicBool>,
    pub deadline: Option<Instant>,
}

/// What a cancelled attempt unwinds with.
struct Cancelled;

/// Runs `work`, unless it is known to be deadly. `instructions` is about the size of its programs.
///
/// Attempts do not nest, and none waits for another. What `work` borrows may be left half changed.
pub fn attempt<T>(
    name: impl Hash,
    instructions: u64,
    work: impl FnOnce() -> T,
) -> Result<T, Abandoned> {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    let key = hasher.finish() | 1;
    let (mut _alone, mut _together) = (None, None);
    if let Some(Supervision { history, turn, .. }) = SUPERVISION.get() {
        if let Some(death) = history.deaths.get(&key) {
            return Err(Abandoned::Died(death.clone()));
        } else if history.suspects.contains(&key) {
            _alone = Some(turn.write());
        } else if !history.suspects.is_empty() {
            _together = Some(turn.read());
        }
    }
    on_slot(|claim| claim.begin(key, instructions));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    on_slot(Claim::end);
    result.map_err(|payload| {
        if payload.is::<Cancelled>() {
            return Abandoned::Cancelled;
        }
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
        let cause = Cause::Crash(format!("panics: {}", generalise(message)));
        Abandoned::Died(Death { phase: Phase::Harness, cause })
    })
}

/// Runs one phase of an attempt, with a time limit of its own. A cancelled attempt ends here.
pub fn during<T>(phase: Phase, work: impl FnOnce() -> T) -> T {
    leave_if_cancelled();
    on_slot(|claim| claim.enter(phase));
    let result = work();
    on_slot(|claim| claim.enter(Phase::Harness));
    leave_if_cancelled();
    result
}

pub fn cancel_on(cancellation: Cancellation) {
    CANCELLATION.set(cancellation);
}

/// Whether this thread's result is no longer wanted, so that a long wait may be cut short.
pub fn is_cancelled() -> bool {
    CANCELLATION.with_borrow(|Cancellation { flag, deadline }| {
        flag.load(Relaxed) || deadline.is_some_and(|deadline| Instant::now() >= deadline)
    })
}

fn leave_if_cancelled() {
    if is_cancelled() {
        panic::resume_unwind(Box::new(Cancelled));
    }
}

fn on_slot(post: impl FnOnce(&Claim)) {
    CLAIM.with(|claim| claim.as_ref().map(post));
}

/// Only a compiler's crash or hang is a finding. A lack of memory may be the machine's.
impl From<Death> for Problem {
    fn from(Death { phase, cause }: Death) -> Problem {
        let who = match phase {
            Phase::Harness => "phizz",
            Phase::Compiler => "the compiler",
            Phase::Emulator => "the emulator",
        };
        let (kind, symptom, detail) = match cause {
            Cause::Memory => return Problem::Skip(format!("{who} runs out of memory")),
            Cause::Crash(how) => (
                Kind::Crash,
                format!("{who} {how}"),
                "It did so twice, and took the process with it.".into(),
            ),
            Cause::Hang(seconds) => {
                let detail = format!("It was stopped after {seconds} s of CPU time.");
                (Kind::Hang, format!("{who} does not finish"), detail)
            }
        };
        match phase {
            Phase::Compiler => Failure::new(kind, &symptom, format!("{symptom}\n{detail}")).into(),
            _ => Problem::Skip(symptom),
        }
    }
}

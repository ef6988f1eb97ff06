//! Makes a crash, a stack overflow or an endless loop cost one program, and not the run.
//!
//! Work is done in [`attempt`]s, each with a name that is the same in every process, and says
//! which [`Phase`] it is in. Under a [`Supervisor`] that is posted in shared memory. When the process
//! dies, the supervisor starts the work again, and the attempt that killed it then gives a
//! [`Death`] without running. With no supervisor, only panics are caught.
//!
//! Work that is cancelled, or [halted](halt) by a failing machine, unwinds. So no caller can take
//! either for a verdict.

mod board;
mod culprit;
pub mod panic;
mod supervisor;
pub(crate) mod usage;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, RwLock};
use std::time::Instant;

use self::board::{Board, Claim};
pub use self::supervisor::{Supervisor, resident_bytes};
pub use self::usage::cpu_seconds;
use crate::Error;
use crate::verdict::{Failure, Kind, Problem, Skip, generalise};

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
    pub phase: Phase,
    cause: Ending,
    /// False if the attempt succeeded when it ran again.
    pub is_repeated: bool,
}

impl Death {
    fn new(phase: Phase, cause: Ending) -> Death {
        Death { phase, cause, is_repeated: true }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Ending {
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
    /// Suspects in which the compiler is known to have crashed once.
    lapses: HashMap<u64, Death>,
}

struct Supervision {
    board: &'static Board,
    history: History,
    /// How many pieces of the work earlier processes began.
    begun_before: u64,
    /// A suspect takes this to write, and every other attempt to read.
    turn: RwLock<()>,
}

static SUPERVISION: OnceLock<Supervision> = OnceLock::new();

thread_local! {
    static CLAIM: Option<Claim> = SUPERVISION.get().and_then(|shared| shared.board.claim());
    static CANCELLATION: RefCell<Cancellation> = RefCell::default();
    static IGNORES_DEADLINE: Cell<bool> = const { Cell::new(false) };
    static CAN_HALT: Cell<bool> = const { Cell::new(false) };
    static HALT: RefCell<Option<Error>> = const { RefCell::new(None) };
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
    let result = catch_unwind(AssertUnwindSafe(work));
    on_slot(Claim::end);
    if let (Ok(_), Some(death)) =
        (&result, SUPERVISION.get().and_then(|it| it.history.lapses.get(&key)))
    {
        return Err(Abandoned::Died(death.clone()));
    }
    result.map_err(|payload| {
        if payload.is::<Cancelled>() {
            return Abandoned::Cancelled;
        }
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
        let cause = Ending::Crash(format!("panics: {}", generalise(message)));
        Abandoned::Died(Death::new(Phase::Harness, cause))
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

/// Gives the one that it replaces.
pub fn cancel_on(cancellation: Cancellation) -> Cancellation {
    CANCELLATION.replace(cancellation)
}

/// Whether this thread's result is no longer wanted, so that a long wait may be cut short.
pub fn is_cancelled() -> bool {
    is_stopped() || !IGNORES_DEADLINE.get() && is_overdue()
}

/// Whether this thread's work was interrupted or halted.
pub fn is_stopped() -> bool {
    CANCELLATION.with_borrow(|it| it.flag.load(Relaxed)) || HALT.with_borrow(Option::is_some)
}

pub fn is_overdue() -> bool {
    CANCELLATION.with_borrow(|it| it.deadline).is_some_and(|deadline| Instant::now() >= deadline)
}

/// Runs work that the deadline does not cancel. It must ask [`is_overdue`] itself.
pub fn despite_deadline<T>(work: impl FnOnce() -> T) -> T {
    let before = IGNORES_DEADLINE.replace(true);
    let result = work();
    IGNORES_DEADLINE.set(before);
    result
}

/// Notes that a numbered piece of the work begins.
pub fn begin_piece(number: u64) {
    SUPERVISION.get().map(|shared| shared.board.begun.fetch_max(number + 1, Relaxed));
}

/// Whether a process that died had begun this piece. It may hold the reason.
pub fn was_begun(number: u64) -> bool {
    SUPERVISION.get().is_some_and(|shared| number < shared.begun_before)
}

/// Ends this thread's work, and has [`unless_halted`] give the error. Outside that, it returns it.
pub fn halt(error: Error) -> Error {
    if !CAN_HALT.get() {
        return error;
    }
    HALT.set(Some(error));
    resume_unwind(Box::new(Cancelled))
}

/// Runs `work`, which trouble with the machine may [`halt`] at any depth.
pub fn unless_halted<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let before = CAN_HALT.replace(true);
    let result = catch_unwind(AssertUnwindSafe(work));
    CAN_HALT.set(before);
    match HALT.take() {
        Some(error) => Err(error.into()),
        None => result.unwrap_or_else(|payload| resume_unwind(payload)),
    }
}

/// Gives the error that has halted this thread, in an attempt that it then abandoned.
pub fn check_halt() -> Result<(), Error> {
    HALT.take().map_or(Ok(()), Err)
}

fn leave_if_cancelled() {
    if is_cancelled() {
        resume_unwind(Box::new(Cancelled));
    }
}

fn on_slot(post: impl FnOnce(&Claim)) {
    CLAIM.with(|claim| claim.as_ref().map(post));
}

/// Only a compiler's crash or hang is a finding. A lack of memory may be the machine's.
impl From<Death> for Problem {
    fn from(Death { phase, cause, .. }: Death) -> Problem {
        let who = match phase {
            Phase::Harness => "phizz",
            Phase::Compiler => "the compiler",
            Phase::Emulator => "the emulator",
        };
        let (kind, symptom, detail) = match cause {
            Ending::Memory => return Skip::Interrupted(format!("{who} runs out of memory")).into(),
            Ending::Crash(how) => {
                (Kind::Crash, format!("{who} {how}"), "It took the process with it.".into())
            }
            Ending::Hang(seconds) => {
                let detail = format!("It was stopped after {seconds} s of CPU time.");
                (Kind::Hang, format!("{who} does not finish"), detail)
            }
        };
        match phase {
            Phase::Compiler => Failure::new(kind, &symptom, format!("{symptom}\n{detail}")).into(),
            _ => Skip::Interrupted(symptom).into(),
        }
    }
}

//! The basic blocks of an outside compiler that a campaign has reached. `docs/coverage.md` has the method.
//!
//! Following a run never changes its result: one that the breakpoints may have ended is run again
//! without them.

use std::cell::{OnceCell, RefCell};
use std::io;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use nix::sys::signal::Signal;
use phizz_preload::{Breakpoints, Reach, Survey};

use crate::tool::launcher::{Launch, Launcher, launched_by};
use crate::tool::{self, End, Run};

/// Five times the usual cost of one.
const SLOW_TRAP: Duration = Duration::from_micros(50);

/// One serves all the threads of a campaign.
pub struct Coverage(Arc<Followed>);

/// The compiler that is followed.
struct Followed {
    programs: Vec<PathBuf>,
    breakpoints: Breakpoints,
    blocks_reached: AtomicU64,
}

impl Coverage {
    /// For the programs that a compiler [runs](crate::compiler::Compiler::files). `trial` must
    /// compile something small with it. The error says why there can be no coverage.
    pub fn start(programs: &[PathBuf], trial: impl FnOnce()) -> Result<Coverage, String> {
        if programs.is_empty() {
            return Err("the compiler is not an outside program".into());
        }
        let rehearsal = Rc::new(Rehearsal { programs: programs.into(), followed: OnceCell::new() });
        launched_by(rehearsal.clone(), trial);
        match Rc::into_inner(rehearsal).and_then(|it| it.followed.into_inner()) {
            Some(Ok(followed)) => Ok(Coverage(Arc::new(followed))),
            Some(Err(cause)) => Err(cause.to_string()),
            None => Err("the compiler made nothing of a small program".into()),
        }
    }

    /// All that the trial and the followed runs have reached so far.
    pub fn blocks_reached(&self) -> u64 {
        self.0.blocks_reached.load(Relaxed)
    }

    /// Follows the compiler whenever this thread runs it during `work`. `owners` has the names of
    /// the functions of each program in the batch. Gives the number of blocks that each program was
    /// the first to reach.
    pub fn follow<T>(&self, owners: &[Vec<String>], work: impl FnOnce() -> T) -> (T, Vec<u32>) {
        let credits = RefCell::new(vec![0; owners.len()]);
        let follower =
            Rc::new(Follower { followed: self.0.clone(), owners: owners.into(), credits });
        (launched_by(follower.clone(), work), follower.credits.take())
    }
}

/// Other programs run too, such as those that the reference asks about an intrinsic.
fn is_among(programs: &[PathBuf], launch: &Launch) -> bool {
    launch.program.to_str().and_then(tool::locate).is_some_and(|path| programs.contains(&path))
}

/// Whether the breakpoints could be why a run ended as it did.
fn is_in_doubt(end: &End, reach: &Reach) -> bool {
    reach.is_disturbed
        || match end {
            End::Signal(signal) => *signal == Signal::SIGTRAP,
            End::Late(seconds) => 10 * SLOW_TRAP * reach.blocks > Duration::from_secs(*seconds),
            // A wrapper has hidden which signal it was.
            End::Success(_) | End::Status(_) => reach.has_casualty,
        }
}

/// Sets the breakpoints when the compiler first succeeds, and sees that they change nothing.
struct Rehearsal {
    programs: Vec<PathBuf>,
    followed: OnceCell<io::Result<Followed>>,
}

impl Launcher for Rehearsal {
    fn run(&self, launch: &Launch) -> io::Result<Run> {
        let plain = (launch.run)(Vec::new())?;
        if matches!(plain.end, End::Success(Some(_))) && is_among(&self.programs, launch) {
            self.followed.get_or_init(|| self.set_breakpoints(launch, &plain));
        }
        Ok(plain)
    }
}

impl Rehearsal {
    fn set_breakpoints(&self, launch: &Launch, plain: &Run) -> io::Result<Followed> {
        let survey = Survey::new()?;
        (launch.run)(survey.environment())?;
        let breakpoints = Breakpoints::set(&survey.files()?)?;
        let watch = breakpoints.watch(&[], launch.input)?;
        let (run, reach) = ((launch.run)(watch.environment())?, watch.finish());
        if run != *plain || is_in_doubt(&run.end, &reach) {
            return Err(io::Error::other(match (launch.run)(Vec::new())? == *plain {
                true => "the compiler gave another result with breakpoints in it",
                false => "the compiler's output or messages differ from run to run",
            }));
        } else if reach.blocks == 0 {
            return Err(io::Error::other("the compiler reached none of the breakpoints"));
        }
        let blocks_reached = AtomicU64::new(reach.blocks.into());
        Ok(Followed { programs: self.programs.clone(), breakpoints, blocks_reached })
    }
}

struct Follower {
    followed: Arc<Followed>,
    owners: Vec<Vec<String>>,
    credits: RefCell<Vec<u32>>,
}

impl Launcher for Follower {
    fn run(&self, launch: &Launch) -> io::Result<Run> {
        let Followed { programs, breakpoints, blocks_reached } = &*self.followed;
        if is_among(programs, launch)
            && let Ok(watch) = breakpoints.watch(&self.owners, launch.input)
        {
            let (run, reach) = ((launch.run)(watch.environment())?, watch.finish());
            blocks_reached.fetch_add(reach.blocks.into(), Relaxed);
            for &(owner, blocks) in &reach.credits {
                self.credits.borrow_mut()[owner] += blocks;
            }
            if !is_in_doubt(&run.end, &reach) {
                return Ok(run);
            }
        }
        (launch.run)(Vec::new())
    }
}

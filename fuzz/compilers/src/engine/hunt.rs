//! Runs the default campaign on the engine with one fault planted, up to the first sign of it.

use phizz_engine::Fault;
use phizz_harness::campaign::Series;
use phizz_harness::setup::Setup;
use phizz_harness::tester::Tester;
use phizz_harness::verdict::{Failure, Kind};
use phizz_harness::watch::cpu_seconds;
use phizz_harness::{Error, Target};
use phizz_programs::generate::Settings;

use super::Engine;

#[derive(Clone, Copy, Debug)]
pub struct Hunt {
    pub fault: Fault,
    pub seed: u64,
    /// The structural checkers are off, and a crash of the engine does not count.
    pub is_by_execution: bool,
    pub most_programs: u64,
    pub most_cpu_seconds: f64,
}

/// The first failure of a hunt, and what it took.
#[derive(Clone, Debug)]
pub struct Catch {
    pub failure: Failure,
    pub programs: u64,
    /// Of the whole process, with the start of the emulator.
    pub cpu_seconds: f64,
}

impl Hunt {
    /// `None` if a limit came first.
    pub fn run(self) -> Result<Option<Catch>, Error> {
        self.run_on(super::target(self.fault.target()))
    }

    pub fn run_on(self, target: Target) -> Result<Option<Catch>, Error> {
        let start = cpu_seconds();
        let planted = [self.fault].into_iter().collect();
        let engine = Engine { planted, is_unchecked: self.is_by_execution, passes: None };
        let series =
            Series { setup: &Setup::new(&engine), seed: self.seed, size: Settings::default().size };
        let mut tester = Tester::new(&engine, target)?;
        let counts = |failure: &&Failure| {
            !self.is_by_execution || !matches!(failure.kind, Kind::Crash | Kind::Invariant)
        };
        for index in 0..self.most_programs {
            let verdict = tester.test(&series.case(index, target));
            let cpu_seconds = cpu_seconds() - start;
            if cpu_seconds > self.most_cpu_seconds {
                break;
            } else if let Some(failure) = verdict.failure().filter(counts).cloned() {
                return Ok(Some(Catch { failure, programs: index + 1, cpu_seconds }));
            }
        }
        Ok(None)
    }
}

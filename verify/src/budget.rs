//! Counts a thread's work, so that effort bounds a proof without a clock.
//!
//! A unit is about the cost of building one term. Z3's work is counted too.

use std::cell::Cell;

/// The most units of Z3's resource count that one question may take. All other limits follow from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effort(pub u32);

impl Effort {
    /// A few seconds.
    pub const DEFAULT: Effort = Effort(20_000_000);
}

/// What one unit of Z3's resource count is worth.
pub const Z3_UNIT: u64 = 8;
/// How many questions that take all their effort a step of a proof has room for.
const QUESTIONS: u64 = 4;
/// What any effort allows, in all and for each instruction: enough for a proof that needs no search.
const LEAST_WORK: u64 = 200_000;
const WORK_PER_INSTRUCTION: u64 = 500;

thread_local! {
    static WORK: Cell<u64> = const { Cell::new(0) };
}

pub fn charge(units: u64) {
    WORK.set(WORK.get() + units);
}

/// The work that one step of a proof may do, from the moment at which this is made.
#[derive(Clone, Copy)]
pub struct Budget {
    end: u64,
}

impl Budget {
    pub fn new(effort: Effort, instructions: usize) -> Budget {
        let search = QUESTIONS * Z3_UNIT * u64::from(effort.0);
        let linear = LEAST_WORK + WORK_PER_INSTRUCTION * instructions as u64;
        Budget { end: WORK.get() + search + linear }
    }

    pub fn is_spent(self) -> bool {
        WORK.get() >= self.end
    }
}

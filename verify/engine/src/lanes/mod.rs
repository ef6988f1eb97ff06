//! Proves that a wave which follows a [`Linear`] graph does what each lane's [`Logical`] one says.
//!
//! # The claim
//!
//! For any number of lanes, any values, any pattern of divergence and any trip counts:
//!
//! 1. A lane is active in a `Run` only if that block is next on its logical path, and the wave
//!    returns only when every lane has.
//! 2. Where a lane runs a block, each phi's register has the lane's logical value, unless that is
//!    undefined: its own bit for a divergent phi, and all bits for a uniform one. From there on an
//!    undefined phi counts as whatever its register held, so it must stay as steady as any other.
//! 3. No block runs with an empty `exec`, and each cycle runs a block. So every trip advances some
//!    lane, and the wave ends if its lanes' paths do.
//!
//! A branch on [`Mask::Undefined`] itself is undefined behaviour, and ends the claim.
//!
//! # Why a proof is sound
//!
//! The prover follows one arbitrary lane. For each linear block, and each logical block at which
//! that lane may be waiting, it infers an invariant: a set of equalities between registers and the
//! lane's logical values. Invariants are weakened until the entry has one and every step from one
//! leads to another, so they hold after any number of steps. No loop is unrolled.
//!
//! The other lanes are left free. Mask operations are bitwise, so the lane's bit of a result depends
//! on its own bits alone, and of the other bits nothing is kept. Other lanes matter only where the
//! wave tests a whole register. There both sides are taken, unless the facts rule one out: a
//! register in which this lane's bit is set is not empty, and a uniform condition is what it was
//! when the lane chose its arm. Whatever the others do, the real run is thus among those covered.
//! The lane's number and the wave's size are never used, so the proof holds for all of them.
//!
//! That `exec` is not empty is a claim about some lane, which becomes one about each as follows.
//! Call a lane a *witness* if it was active when `exec` was last known to have one: on entry, at a
//! `Run`, or on the true side of a test of `exec`. There is always a witness, so it is enough that
//! each witness is active at the next `Run`.
//!
//! Nothing is assumed of how the graphs were made, not even SSA form or that the lanes bring equal
//! values to a uniform phi. [`certify`] has Z3 check the same invariants again on real masks.
//!
//! # Why a refutation is real
//!
//! Free lanes can do what no real ones would, so a failed proof shows nothing by itself. Only a run
//! of both graphs on concrete masks refutes. If none is found, the verdict is unknown.
//!
//! # Limits
//!
//! The graphs do not show the code inside a block. So the claim covers neither that code's reads,
//! nor whether a condition that the logical graph calls uniform really is.

mod certificate;
mod exhaustive;
mod facts;
mod invariants;
mod replay;
mod sketch;
mod survey;
mod text;

#[cfg(doc)]
use phizz_engine::lanes::Mask;
use phizz_engine::lanes::{Linear, Logical};
use phizz_verify::{Effort, Verdict};

pub use self::exhaustive::{Census, prove_all};
pub use self::replay::{Divergence, search};
pub use self::sketch::Sketch;
use self::survey::Survey;
pub use self::text::listing;

/// Holds for waves of every size. It needs no solver.
pub fn prove(logical: &Logical, linear: &Linear, effort: Effort) -> Verdict<Divergence> {
    judge(logical, linear, effort, None)
}

/// Like [`prove`], but Z3 must also accept the invariants, on masks of this many lanes.
pub fn certify(
    logical: &Logical,
    linear: &Linear,
    lanes: u32,
    effort: Effort,
) -> Verdict<Divergence> {
    judge(logical, linear, effort, Some(lanes))
}

fn judge(
    logical: &Logical,
    linear: &Linear,
    effort: Effort,
    lanes: Option<u32>,
) -> Verdict<Divergence> {
    let survey = match Survey::new(logical, linear) {
        Ok(survey) => survey,
        Err(flaw) => return Verdict::Unknown(format!("the linear graph is malformed: {flaw}")),
    };
    let proof = invariants::infer(&survey, effort).and_then(|invariants| {
        lanes.map_or(Ok(()), |lanes| certificate::check(&survey, &invariants, lanes, effort))
    });
    match proof {
        Ok(()) => Verdict::Proved,
        Err(doubt) => {
            replay::refute(&survey, effort).map_or(Verdict::Unknown(doubt), Verdict::Refuted)
        }
    }
}

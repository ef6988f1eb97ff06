//! One function for each command: it calls the libraries, prints, and gives the exit status.

mod check;
mod compile;
mod doctor;
#[cfg(feature = "verify")]
mod exhaust;
mod faults;
mod fuzz;
mod reduce;
#[cfg(feature = "verify")]
mod verify;

use phizz_engine::Target;
use strum::VariantArray;

pub use self::check::{check, run};
pub use self::compile::compile;
pub use self::doctor::doctor;
pub use self::faults::faults;
pub use self::fuzz::{fuzz, generate};
pub use self::reduce::reduce;
#[cfg(feature = "verify")]
pub use self::verify::verify;

#[cfg(not(feature = "verify"))]
pub fn verify(
    _: crate::arguments::Verify,
    _: &crate::output::Output,
) -> anyhow::Result<crate::output::Status> {
    anyhow::bail!(phizz_harness::WITHOUT_PROOFS)
}

fn require_z3() -> anyhow::Result<()> {
    #[cfg(feature = "verify")]
    return phizz_harness::prove::z3_version().map(drop).map_err(anyhow::Error::msg);
    #[cfg(not(feature = "verify"))]
    anyhow::bail!(phizz_harness::WITHOUT_PROOFS)
}

/// The chosen targets, once each, or the default ones if none was chosen.
fn chosen_or_all(chosen: &[Target]) -> Vec<Target> {
    let all = Target::VARIANTS.iter().copied();
    let chosen = if chosen.is_empty() { Target::DEFAULT } else { chosen };
    all.filter(|target| chosen.contains(target)).collect()
}

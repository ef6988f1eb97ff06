//! One function for each command: it calls the libraries, prints, and gives the exit status.

mod check;
mod compile;
mod completions;
mod doctor;
#[cfg(feature = "verify")]
mod exhaust;
mod faults;
mod features;
mod fuzz;
mod reduce;
mod report;
#[cfg(feature = "verify")]
mod verify;

use std::path::{Path, PathBuf};

use anyhow::Context;
use phizz_harness::compiler::{Compiler, LitTool};
use phizz_harness::overwrite;
use phizz_harness::watch::{Supervisor, unless_halted};

pub use self::check::{check, run};
pub use self::compile::compile;
pub use self::completions::completions;
pub use self::doctor::doctor;
pub use self::faults::faults;
pub use self::features::features;
pub use self::fuzz::{fuzz, generate};
pub use self::reduce::reduce;
pub use self::report::report;
#[cfg(feature = "verify")]
pub use self::verify::verify;
use crate::output::{Output, Status};

#[cfg(not(feature = "verify"))]
pub fn verify(_: crate::arguments::Verify, _: &Output) -> anyhow::Result<Status> {
    anyhow::bail!(phizz_harness::WITHOUT_PROOFS)
}

fn require_z3() -> anyhow::Result<()> {
    #[cfg(feature = "verify")]
    return phizz_harness::prove::z3_version().map(drop).map_err(anyhow::Error::msg);
    #[cfg(not(feature = "verify"))]
    anyhow::bail!(phizz_harness::WITHOUT_PROOFS)
}

/// Runs `work` in a process that is started again if a program kills it.
fn supervised(
    supervisor: &Supervisor,
    output: &Output,
    work: impl Fn() -> anyhow::Result<Status>,
) -> anyhow::Result<Status> {
    let status = supervisor.run(|| {
        unless_halted(&work).unwrap_or_else(|error| output.fail(&format!("{error:#}"))) as u8
    })?;
    Status::from_repr(status)
        .with_context(|| format!("phizz's own process ended with status {status}"))
}

/// Fails if a report would take the place of one of the `inputs`, or of the compiler.
fn refuse_overwrite(
    file: Option<&Path>,
    inputs: &[PathBuf],
    compiler: &dyn Compiler,
) -> anyhow::Result<()> {
    let Some(file) = file else { return Ok(()) };
    Ok(overwrite::refuse(file, &[inputs, &compiler.files()].concat())?)
}

/// Writes a report that was asked for. Its folder is made if need be.
fn write_report(file: Option<&Path>, text: impl FnOnce() -> String) -> anyhow::Result<()> {
    let Some(file) = file else { return Ok(()) };
    let write = || {
        std::fs::create_dir_all(file.parent().unwrap_or(file))?;
        std::fs::write(file, text())
    };
    write().with_context(|| file.display().to_string())
}

fn lit_tool(compiler: &dyn Compiler) -> anyhow::Result<&dyn LitTool> {
    compiler.lit().context("--lit needs an llc or opt as --compiler")
}

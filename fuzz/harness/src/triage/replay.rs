//! Tries the reproducers of known bugs, to learn which of them are fixed.

use crate::compiler::{Compiler, LitTool};
use crate::files::Check;
use crate::finding::{Folder, KnownBugs, REDUCED, Standing};
use crate::setup::Setup;
use crate::source::Source;
use crate::verdict::Kind;
use crate::{Error, Target};

/// More than any compiler's rotation has.
pub const MOST_VARIANTS: u64 = 32;

/// Tries each whose flags are among those under test, or could come from a `RUN` line.
pub fn replay_known(
    known: &mut KnownBugs,
    setup: &Setup,
    targets: &[Target],
    lit: Option<&dyn LitTool>,
) -> Result<(), Error> {
    known.try_each(setup.compiler.name(), |folder| {
        let flags = met_under(folder);
        let own = flags.strip_suffix(setup.compiler.flags()).unwrap_or(flags);
        let chosen = lit.and_then(|tool| Some(tool.under(&tool.settings(own, None).ok()?.flags)));
        match chosen.filter(|compiler| compiler.flags() == flags) {
            Some(compiler) => {
                replay(folder, &Setup { compiler: &*compiler, ..setup.clone() }, targets)
            }
            None => replay(folder, setup, targets),
        }
    })
}

/// A bug in a pass may show on any target, so a tracer's reproducers are tried on their own.
fn replay(folder: &Folder, setup: &Setup, targets: &[Target]) -> Result<Standing, Error> {
    let finding = &folder.record.finding;
    let is_tested = |it: &Target| targets.contains(it) || setup.compiler.tracer().is_some();
    let target = finding.target.parse().ok().filter(is_tested);
    let read = |text: &String| Source::of(&finding.file, text.clone().into()).ok();
    let source = folder.files.get(REDUCED).and_then(read);
    let (Some(target), Some(source), false) = (target, source, finding.kind == Kind::Refuted)
    else {
        return Ok(Standing::Unseen);
    };
    let variants = (0..MOST_VARIANTS).map(|index| setup.numbered(index, target));
    let mut variants = variants.chain([setup.clone()]);
    let Some(setup) = variants.find(|setup| setup.compiler.flags() == met_under(folder)) else {
        return Ok(Standing::Unseen);
    };
    let plainer = match folder
        .record
        .met_under
        .as_ref()
        .map(|_| under_plainer(&finding.flags, setup.compiler))
    {
        Some(None) => return Ok(Standing::Unseen),
        plainer => plainer.flatten(),
    };
    let setup = Setup { compiler: plainer.as_deref().unwrap_or(setup.compiler), ..setup };
    let check = Check { setup: &setup, targets: &[target], jobs: 1 };
    let summary = check.run(&[source], &|_| {})?.summary;
    Ok(match (summary.findings.len(), summary.programs, summary.skipped) {
        (1.., ..) => Standing::Present,
        (0, 1.., 0) => Standing::Fixed,
        _ => Standing::Unseen,
    })
}

fn met_under(folder: &Folder) -> &[String] {
    folder.record.met_under.as_ref().unwrap_or(&folder.record.finding.flags)
}

/// A file chooses only harmless flags, and those that the compiler has anyway.
fn under_plainer(flags: &[String], compiler: &dyn Compiler) -> Option<Box<dyn Compiler>> {
    let (own, others): (Vec<_>, Vec<_>) =
        flags.iter().cloned().partition(|it| compiler.flags().contains(it));
    let bare = compiler.lit()?.under(&[]);
    let harmless = bare.lit()?.settings(&others, None).ok().filter(|it| it.left_out.is_empty())?;
    Some(bare.lit()?.under(&[harmless.flags, own].concat()))
}

//! Chooses the targets on which a compiler is tested.

use std::collections::BTreeMap;

use crate::compiler::Compiler;
use crate::series::Series;
use crate::setup::Setup;
use crate::{Error, Target, machine};

/// Why a compiler cannot be tested on a target here.
pub fn obstacle(compiler: &dyn Compiler, target: Target) -> Option<String> {
    let of_machine = || machine::obstacle(target).filter(|_| !compiler.support(target).writes_ir);
    compiler.refusal(target).or_else(of_machine)
}

pub struct Targets {
    pub taken: Vec<Target>,
    /// Those that are left out although nothing ruled them out, each with the reason.
    pub dropped: BTreeMap<String, String>,
}

impl Targets {
    /// The `named` targets once each, if the compiler can be tested on them all. With none named, each
    /// that its flags allow and on which it can, if there is one.
    pub fn choose(compiler: &dyn Compiler, named: &[Target]) -> Result<Targets, Error> {
        let wanted = if named.is_empty() { compiler.chosen_targets() } else { named.into() };
        let (mut taken, mut dropped) = (Vec::new(), Vec::new());
        for target in Target::all().filter(|it| wanted.is_empty() || wanted.contains(it)) {
            match obstacle(compiler, target) {
                Some(problem) => dropped.push((target.to_string(), problem)),
                None => taken.push(target),
            }
        }
        if dropped.is_empty() || named.is_empty() && !taken.is_empty() {
            return Ok(Targets { taken, dropped: dropped.into_iter().collect() });
        }
        // The user may have meant any of them.
        let mut problems = Vec::from_iter(dropped.into_iter().map(|(_, problem)| problem));
        problems.dedup();
        Err(Error::Compiler { name: compiler.name().into(), problem: problems.join("\n") })
    }

    /// Drops each target on which the programs cannot have all that `--only` names. It is an error
    /// if that target is `named`, or is the last.
    pub fn keep_selected(&mut self, series: &Series, named: &[Target]) -> Result<(), Error> {
        for target in self.taken.clone() {
            let Some(problem) = unmet_selection(series, target) else { continue };
            self.taken.retain(|&other| other != target);
            if self.taken.is_empty() || named.contains(&target) {
                return Err(Error::Compiler { name: series.setup.compiler.name().into(), problem });
            }
            self.dropped.insert(target.to_string(), problem);
        }
        Ok(())
    }
}

/// Many things decide what programs can have, so the generator is asked.
fn unmet_selection(series: &Series, target: Target) -> Option<String> {
    // Enough to meet the most usual of a compiler's rotating flags.
    const PROGRAMS: u64 = 12;
    let selection = series.setup.selection;
    let feature = selection.only().iter().find(|&feature| {
        let setup = &Setup { selection: selection.narrowed_to(feature), ..series.setup.clone() };
        !(0..PROGRAMS).any(|index| {
            let case = Series { setup, ..*series }.case(index, target);
            setup.numbered(index, target).settings(target).is_wanted(&case.module)
        })
    })?;
    let is_scalable = feature == crate::features::Feature::ScalableVectors;
    let hint = if is_scalable { "; with an llc, try --target sve" } else { "" };
    Some(format!(
        "--only {feature}: no program of size {} for this compiler on {target} can have it{hint}",
        series.size
    ))
}

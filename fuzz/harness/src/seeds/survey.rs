//! Learns which functions the seeds' files have, and which targets and flags each is for.

use std::collections::BTreeMap;
use std::path::PathBuf;

use phizz_ir::FunctionId;

use super::{Bed, Lot, Seeds};
use crate::audit::{self, honoured_settings};
use crate::compiler::{LitSettings, LitTool};
use crate::setup::{Setup, Variant};
use crate::source::{ListedFile, Listing, Source, Wishes, owner};
use crate::workers::{self, locked};
use crate::{Error, Target, case, plain, stored};

/// Where the flags for a file's functions come from.
#[derive(Clone, Copy)]
pub enum Flagging<'a> {
    /// They take any of the compiler's variants.
    Any,
    RunLines(&'a dyn LitTool),
    /// The file's first line is one of these, or else they take any.
    Recorded(&'a BTreeMap<String, Variant>),
}

/// How files become seeds.
pub struct Sowing<'a> {
    pub setup: &'a Setup<'a>,
    pub targets: &'a [Target],
    /// Whether the user chose the targets. They then get the functions for other processors too.
    pub are_named: bool,
    pub flagging: Flagging<'a>,
    pub jobs: usize,
}

/// What lots must have in common to share a bed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Soil {
    target: Target,
    stated_flags: Option<Vec<String>>,
    variant: Option<Variant>,
    platform: u64,
}

#[derive(Default)]
struct Surveyed {
    digest: String,
    lots: Vec<(Soil, Lot)>,
    /// A cause for each function that is of no use, or one for the file.
    unused: Vec<String>,
}

impl Sowing<'_> {
    /// The `.ll` files at these paths. A file that is named must be readable, and some function of use.
    pub fn read(&self, paths: &[PathBuf]) -> Result<Seeds, Error> {
        let listing = Listing::of(paths);
        if let Some(problem) = listing.errors.first() {
            return Err(Error::Usage(problem.clone()));
        }
        let mut seeds = self.survey(listing.files, paths)?;
        let lacking = self.targets.iter().find(|target| !seeds.beds.contains_key(target));
        if let Some(target) = lacking.filter(|_| self.are_named || seeds.beds.is_empty()) {
            let causes = seeds.unused().into_keys().take(5).map(|cause| format!("\n  {cause}"));
            let place = if self.are_named { format!(" on {target}") } else { String::new() };
            let causes = String::from_iter(causes);
            return Err(Error::Usage(format!("--from has no function to mutate{place}{causes}")));
        }
        let words = paths.iter().flat_map(|path| ["--from".into(), path.display().to_string()]);
        let lit = matches!(self.flagging, Flagging::RunLines(_)).then(|| "--lit".into());
        seeds.options = words.chain(lit).collect();
        Ok(seeds)
    }

    pub(crate) fn survey(&self, files: Vec<ListedFile>, named: &[PathBuf]) -> Result<Seeds, Error> {
        let survey = |&(index, file): &(usize, &ListedFile)| match audit::read(file) {
            Ok(source) => Ok(self.survey_file(&source, index)),
            Err(error) if named.contains(&file.path) => Err(error),
            Err(_) => {
                let unused = vec!["phizz cannot read the file, as `check` will show".into()];
                Ok(Surveyed { unused, ..Surveyed::default() })
            }
        };
        let all = workers::map(self.jobs, &Vec::from_iter(files.iter().enumerate()), survey)?;
        let digest = stored::digest(Vec::from_iter(all.iter().map(|it| &it.digest)));
        let mut seeds = Seeds { files, digest, ..Seeds::default() };
        let mut by_soil = BTreeMap::<Soil, Vec<Lot>>::new();
        for (file, Surveyed { lots, unused, .. }) in all.into_iter().enumerate() {
            lots.into_iter().for_each(|(soil, lot)| by_soil.entry(soil).or_default().push(lot));
            for (place, cause) in unused.iter().enumerate() {
                locked(&seeds.unused).entry(plain::line(cause)).or_default().insert((file, !place));
            }
        }
        let mut variants = BTreeMap::new();
        for (Soil { target, stated_flags, mut variant, .. }, lots) in by_soil {
            if let (Some(flags), Flagging::RunLines(tool)) = (stated_flags, self.flagging) {
                let add = |flags: &Vec<String>| {
                    seeds.stated.push(tool.under(flags));
                    Variant::Stated(seeds.stated.len() - 1)
                };
                variant = Some(*variants.entry(flags).or_insert_with_key(add));
            }
            let beds = seeds.beds.entry(target).or_default();
            let earlier = beds.last().map_or(0.0, |bed| bed.weight_so_far);
            let weight_so_far = earlier + lots.iter().map(Lot::weight).sum::<f64>();
            beds.push(Bed { variant, lots, weight_so_far });
        }
        Ok(seeds)
    }

    fn survey_file(&self, source: &Source, file: usize) -> Surveyed {
        let module = &source.program.module;
        let unread =
            module.skipped.iter().map(|it| format!("outside the subset: {}", it.construct));
        let (digest, unused) = (stored::digest(&source.bytes), unread.collect());
        let mut surveyed = Surveyed { digest, lots: Vec::new(), unused };
        let (lines, mut reasons, variant) = match self.flagging {
            Flagging::Any => (vec![None], Vec::new(), None),
            Flagging::Recorded(variants) => {
                let first = String::from_utf8_lossy(&source.bytes).lines().next().map(String::from);
                (vec![None], Vec::new(), first.and_then(|line| variants.get(&line).copied()))
            }
            Flagging::RunLines(tool) => {
                let file = (&*source.path, &*source.bytes, module.preamble.triple.as_ref());
                let named = if self.are_named { self.targets } else { &[] };
                let (honoured, reasons) = honoured_settings(tool, file, named, &mut Vec::new());
                (honoured.into_iter().map(Some).collect(), reasons, None)
            }
        };
        let platform = case::platform(module);
        let (chosen, others): (Vec<_>, Vec<_>) =
            module.functions.keys().partition(|&id| self.setup.selection.takes_seed(module, id));
        surveyed.unused.extend(vec!["--only or --without rules it out".into(); others.len()]);
        for line in &lines {
            for (target, functions) in self.functions_by_target(source, &chosen, line.as_ref()) {
                let stated_flags = line.as_ref().map(|line| line.flags.clone());
                let lacks_option = line.as_ref().is_some_and(|line| !line.left_out.is_empty());
                let soil = Soil { target, stated_flags, variant, platform };
                surveyed.lots.push((soil, Lot { file, functions, lacks_option }));
            }
        }
        reasons.push("it is for another target".into());
        let is_used = |id: &FunctionId| {
            surveyed.lots.iter().any(|it| it.1.functions.binary_search(id).is_ok())
        };
        let idle = chosen.iter().filter(|id| !is_used(id)).count();
        surveyed.unused.extend(vec![reasons.swap_remove(0); idle]);
        surveyed
    }

    fn functions_by_target(
        &self,
        source: &Source,
        functions: &[FunctionId],
        line: Option<&LitSettings>,
    ) -> BTreeMap<Target, Vec<FunctionId>> {
        let stated = line.and_then(|line| line.target);
        let chosen = stated
            .map_or_else(|| self.setup.compiler.chosen_targets(), |it| it.relatives().collect());
        let (wishes, module) = (Wishes::of(&source.program, chosen), &source.program.module);
        let mut by_target = BTreeMap::<Target, Vec<FunctionId>>::new();
        for &id in functions {
            let function = &module.functions[id];
            let wished = match stated.filter(|it| it.llvm.required.is_some()) {
                Some(own) => Some(vec![own]),
                None => wishes.targets(Some(id)).ok(),
            };
            let intrinsics = function.nodes().filter_map(|node| node.opaque_callee()?.intrinsic());
            let owned = Vec::from_iter(intrinsics.filter(|it| owner(it).is_some()));
            let suits = |&(position, &target): &(usize, &Target)| {
                let is_kin = |other: &Target| target.relatives().any(|it| it == *other);
                owned.iter().all(|it| it.starts_with(target.llvm.intrinsic_prefix))
                    && match wished.as_deref() {
                        // A line for no target in particular is the same test on each.
                        Some([]) => self.are_named || line.is_none() || position == 0,
                        Some(wished) if wished.contains(&target) => true,
                        Some([own, ..]) if own.llvm.required.is_some() => false,
                        Some([own, ..]) if stated.is_some() => self.are_named && is_kin(own),
                        _ => self.are_named,
                    }
            };
            for (_, &target) in self.targets.iter().enumerate().filter(suits) {
                by_target.entry(target).or_default().push(id);
            }
        }
        by_target
    }
}

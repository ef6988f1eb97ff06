//! The functions of users' files, as parents of mutants.
//!
//! All files are [surveyed](survey) once, and then read again a few at a time, so that a whole test
//! suite takes little memory. A seed is mutated only if the compiler gets it right as it stands: its
//! mutants would otherwise repeat one refusal or one bug.

mod brood;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use phizz_ir::FunctionId;
use phizz_ir::input::choices::Choices;
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_programs::wrap::callable;
use rustc_hash::FxHashMap;

pub use self::brood::{BROOD, Brood, sample_of_mutants};
pub use self::survey::{Flagging, Sowing};
use crate::batch::{self, Witness};
use crate::case::{self, Case};
use crate::compiler::Compiler;
use crate::files::Configuration;
use crate::setup::{Setup, Variant};
use crate::source::ListedFile;
use crate::tester::Tester;
use crate::verdict::{Problem, Verdict};
use crate::watch::{self, Abandoned};
use crate::workers::locked;
use crate::{Target, audit, plain};

/// The seeds of one brood, and the most that come from one file while there are others.
const PARENTS: usize = 24;
const PARENTS_PER_FILE: usize = 8;
/// Beyond this many, a seed is read and tried again each time that it is drawn.
const MOST_REMEMBERED: usize = 4096;

#[derive(Default)]
pub struct Seeds {
    /// For [`Setup::stated`].
    pub stated: Vec<Box<dyn Compiler>>,
    /// The words of a command line that choose them.
    pub options: Vec<String>,
    /// Of the files' contents.
    pub(crate) digest: String,
    files: Vec<ListedFile>,
    beds: BTreeMap<Target, Vec<Bed>>,
    /// By cause, each as its file and its place there.
    unused: Mutex<BTreeMap<String, BTreeSet<(usize, usize)>>>,
    remembered: Mutex<FxHashMap<Vetting, Option<Seed>>>,
}

/// A seed on a target, under some flags.
type Vetting = (SeedId, Target, Vec<String>);

/// Seeds that take the same flags, and that can share a module.
struct Bed {
    /// Unless any will do.
    variant: Option<Variant>,
    lots: Vec<Lot>,
    /// The sum of the weights of its lots, and of all in earlier beds.
    weight_so_far: f64,
}

/// Functions of one file.
struct Lot {
    file: usize,
    functions: Vec<FunctionId>,
    /// Whether their `RUN` line has an option that is left out, so that the compiler may rightly fail.
    lacks_option: bool,
}

impl Lot {
    /// A file of a thousand functions has them all alike.
    fn weight(&self) -> f64 {
        (self.functions.len() as f64).sqrt()
    }

    fn seeds(&self) -> impl Iterator<Item = SeedId> {
        let Lot { file, lacks_option, .. } = *self;
        self.functions.iter().map(move |&function| SeedId { file, function, lacks_option })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SeedId {
    file: usize,
    function: FunctionId,
    lacks_option: bool,
}

#[derive(Clone)]
pub(crate) struct Seed {
    pub id: SeedId,
    pub case: Arc<Case>,
    /// Whether the compiler was seen to fail on it.
    pub fails: bool,
}

/// Seeds of one bed, in the order of their files.
pub(crate) struct Handful {
    pub variant: Variant,
    ids: Vec<SeedId>,
}

impl Handful {
    /// Those beyond the first `length`, if there are any.
    pub fn split_off(&mut self, length: usize) -> Option<Handful> {
        (self.ids.len() > length).then(|| Handful { ids: self.ids.split_off(length), ..*self })
    }

    pub fn lacks_option(&self) -> bool {
        self.ids.iter().any(|id| id.lacks_option)
    }
}

impl Seeds {
    /// Those that have some seed.
    pub fn targets(&self) -> Vec<Target> {
        self.beds.keys().copied().collect()
    }

    /// How many functions, or files that have none to count, were found of no use so far, by cause.
    pub fn unused(&self) -> BTreeMap<String, u64> {
        locked(&self.unused).iter().map(|(cause, all)| (cause.clone(), all.len() as u64)).collect()
    }

    pub(crate) fn set_aside(&self, id: SeedId, cause: &str) {
        let place = (id.file, id.function.as_u32() as usize);
        locked(&self.unused).entry(plain::line(cause)).or_default().insert(place);
    }

    fn beds(&self, target: Target) -> &[Bed] {
        self.beds.get(&target).map_or(&[], Vec::as_slice)
    }

    /// Every seed of a target once, in handfuls of at most `length`.
    pub(crate) fn all(&self, target: Target, length: usize) -> Vec<Handful> {
        let mut handfuls = Vec::new();
        for bed in self.beds(target) {
            for ids in Vec::from_iter(bed.lots.iter().flat_map(Lot::seeds)).chunks(length) {
                let variant = bed.variant.unwrap_or(Variant::Numbered(handfuls.len() as u64));
                handfuls.push(Handful { variant, ids: ids.into() });
            }
        }
        handfuls
    }

    /// Some seeds of the bed at `share` of the way through all. `variant` is for those that take any.
    fn draw(&self, target: Target, share: f64, variant: Variant, choices: &mut Choices) -> Handful {
        let (beds, mut ids) = (self.beds(target), BTreeSet::new());
        let Some(last) = beds.last() else { return Handful { variant, ids: Vec::new() } };
        let is_passed = |bed: &Bed| bed.weight_so_far < share * last.weight_so_far;
        let bed = beds.get(beds.partition_point(is_passed)).unwrap_or(last);
        let weights = Vec::from_iter(bed.lots.iter().map(Lot::weight));
        for _ in 0..PARENTS {
            if ids.len() >= PARENTS {
                break;
            }
            let mut own = Vec::from_iter(bed.lots[choices.weighted(&weights)].seeds());
            for _ in 0..own.len().min(PARENTS_PER_FILE) {
                ids.insert(own.swap_remove(choices.index(own.len())));
            }
        }
        Handful { variant: bed.variant.unwrap_or(variant), ids: ids.into_iter().collect() }
    }

    /// Those of a handful that have inputs. `None` if the work was cancelled.
    pub(crate) fn load(
        &self,
        handful: &Handful,
        setup: &Setup,
        target: Target,
    ) -> Option<Vec<Seed>> {
        let mut setup = setup.under(handful.variant, target);
        setup.keep_promised_length(target.relatives());
        let configuration =
            Configuration { setup, targets: vec![target], is_lit: false, left_out: None };
        // With a length, mutants can have scalable vectors although their seed has none.
        let lengths = configuration.setup.compiler.support(target).vector_lengths;
        let usual_length =
            lengths.filter(|_| target.scalable_vectors.is_some()).and(Some(LEAST_VECTOR_BITS));
        let mut seeds = Vec::new();
        for ids in handful.ids.chunk_by(|left, right| left.file == right.file) {
            let file = &self.files[ids[0].file];
            let functions = Vec::from_iter(ids.iter().map(|id| id.function));
            let cases = audit::read(file).map_err(|error| error.to_string()).map(|source| {
                let prepare = || configuration.cases(&source, &functions, target);
                watch::attempt((&file.path, target, &functions), file.length, prepare)
            });
            let all_failed =
                |cause: String| functions.iter().map(|&it| (it, Err(cause.clone()))).collect();
            let cases = match cases {
                Ok(Ok(cases)) => cases,
                Ok(Err(Abandoned::Cancelled)) => return None,
                Ok(Err(Abandoned::Died(death))) => all_failed(Problem::from(death).to_string()),
                Err(cause) => all_failed(cause),
            };
            for (function, case) in cases {
                let id = SeedId { function, ..ids[0] };
                match case {
                    Ok(mut case) => {
                        case.headers.is_whole = false;
                        case.headers.vector_length = case.headers.vector_length.or(usual_length);
                        seeds.push(Seed { id, case: Arc::new(case), fails: false });
                    }
                    Err(cause) => self.set_aside(id, &cause),
                }
            }
        }
        Some(seeds)
    }

    /// Those of a handful that the compiler takes. A failure that none shows by itself goes to
    /// `witnesses`. `None` if the work was cancelled.
    pub(crate) fn vet(
        &self,
        handful: &Handful,
        setup: &Setup,
        tester: &mut Tester,
        witnesses: &mut Vec<Witness>,
    ) -> Option<Vec<Seed>> {
        tester.choose(handful.variant);
        let (target, flags) = (tester.target, tester.compiler.flags());
        let key = |id: SeedId| (id, target, flags.to_vec());
        let (mut seeds, mut ids) = (Vec::new(), Vec::new());
        for &id in &handful.ids {
            match locked(&self.remembered).get(&key(id)) {
                Some(seed) => seeds.extend(seed.clone()),
                None => ids.push(id),
            }
        }
        let fresh = Handful { ids, ..*handful };
        let loaded = self.load(&fresh, setup, target)?.into_iter().enumerate();
        let loaded = loaded.map(|(index, seed)| (callable(&seed.case).numbered(index), seed));
        for company in case::companies(loaded.collect(), |it| &it.0) {
            let (cases, company): (Vec<_>, Vec<_>) = company.into_iter().unzip();
            let size = cases.iter().map(|case| case.module.instruction_count() as u64).sum();
            let name = (target, flags, Vec::from_iter(company.iter().map(|seed| seed.id)));
            let counters = tester.counters.clone();
            let verdicts = match watch::attempt(name, size, || {
                batch::examine(tester, &cases, |at| &cases[at])
            }) {
                Ok(examined) => {
                    let counts =
                        |it: &Witness| it.failure.trial.is_some() || !handful.lacks_option();
                    witnesses.extend(examined.witnesses.into_iter().filter(counts));
                    examined.verdicts
                }
                // Each is then tested as a program of the campaign, which traces the death.
                Err(Abandoned::Died(_)) => vec![None; cases.len()],
                Err(Abandoned::Cancelled) => return None,
            };
            tester.counters = counters;
            seeds.extend(
                company.into_iter().zip(verdicts).filter_map(|(seed, it)| self.judged(seed, it)),
            );
        }
        let mut remembered = locked(&self.remembered);
        for &id in fresh.ids.iter().take(MOST_REMEMBERED.saturating_sub(remembered.len())) {
            remembered.insert(key(id), seeds.iter().find(|seed| seed.id == id).cloned());
        }
        seeds.sort_by_key(|seed| seed.id);
        Some(seeds)
    }

    fn judged(&self, seed: Seed, verdict: Option<Verdict>) -> Option<Seed> {
        let cause = match verdict.map(|verdict| verdict.problem) {
            Some(None) => return Some(seed),
            Some(Some(Problem::Skip(skip))) => skip.to_string(),
            Some(Some(Problem::Failure(failure)))
                if failure.trial.is_none() && seed.id.lacks_option =>
            {
                "the compiler fails without an option that is left out".into()
            }
            _ => return Some(Seed { fails: true, ..seed }),
        };
        self.set_aside(seed.id, &cause);
        None
    }
}

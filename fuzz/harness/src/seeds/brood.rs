//! Mutants that are compiled together: they have the same flags, and parents that can share a module.
//!
//! Mutant number `n` of a series belongs to brood `n / BROOD`. It depends on that number, the files
//! and the series, and on which seeds the compiler gets right.

use std::sync::Arc;

use phizz_ir::Program;
use phizz_programs::edit::settle;
use phizz_programs::generate::Settings;
use phizz_programs::mutate::mutant;
use rustc_hash::FxHashMap;

use super::{Seed, Seeds};
use crate::batch::Witness;
use crate::case::{self, Case};
use crate::oracle::refines::usual_steps;
use crate::series::Series;
use crate::setup::Variant;
use crate::tester::Tester;
use crate::{Error, Target};

/// Enough small functions that starting a compiler costs a twentieth of its time.
pub const BROOD: u64 = 256;
/// How often other seeds are drawn while none is of use, and other parents while none has a mutant.
const MOST_DRAWS: u64 = 12;
/// Steps of this share spread any number of broods evenly over the seeds.
const GOLDEN_SHARE: f64 = 0.618_033_988_749_895;

pub struct Brood {
    pub variant: Variant,
    parents: Vec<Arc<Case>>,
    /// By number, the programs that are seeds as they stand.
    pub(crate) unmutated: FxHashMap<u64, Seed>,
    /// What failed while its seeds were tried, but not in any one of them.
    pub(crate) witnesses: Vec<Witness>,
    settings: Settings,
}

impl Brood {
    pub(crate) fn new(
        series: &Series,
        target: Target,
        variant: Variant,
        parents: Vec<Arc<Case>>,
    ) -> Brood {
        let setup = series.setup.under(variant, target);
        let settings =
            Settings { repertoire: setup.compiler.repertoire(target), ..setup.settings(target) };
        Brood { variant, parents, unmutated: FxHashMap::default(), witnesses: Vec::new(), settings }
    }

    /// About the instructions of each of its programs.
    pub fn mean_size(&self) -> u64 {
        let sizes = self.parents.iter().map(|parent| parent.module.instruction_count());
        1 + (sizes.sum::<usize>() / self.parents.len().max(1)) as u64
    }

    /// Program number `index`, with its own symbols. The error says why there is none.
    pub fn case(&self, series: &Series, index: u64) -> Result<Case, &'static str> {
        let (choices, parents) = (&mut series.choices(index), &self.parents);
        let donors = Vec::from_iter(parents.iter().map(Arc::as_ref));
        let mutate = |_| mutant(choices.pick(&donors), &donors, &self.settings, choices);
        let mut case = match self.unmutated.get(&index) {
            Some(seed) => Case::clone(&seed.case),
            None if parents.is_empty() => return Err("no seed could be compared"),
            None => (0..MOST_DRAWS).find_map(mutate).ok_or("no mutant of the seeds is defined")?,
        };
        let prefix = Series::prefix(index);
        case.rename_symbols(|name| format!("{prefix}{name}"));
        Ok(case)
    }
}

impl Seeds {
    /// A seed that fails is one of its programs, and is a parent only if all fail. `None` if the work
    /// was cancelled.
    pub fn brood(&self, series: &Series, number: u64, tester: &mut Tester) -> Option<Brood> {
        let (target, choices) = (tester.target, &mut series.choices(!number));
        let start = series.choices(0).fraction();
        let (mut variant, mut seeds) = (Variant::Numbered(number), Vec::new());
        let mut witnesses = Vec::new();
        for draw in 0..MOST_DRAWS {
            let even = (start + GOLDEN_SHARE * number as f64).fract();
            let share = if draw == 0 { even } else { choices.fraction() };
            let handful = self.draw(target, share, Variant::Numbered(number), choices);
            (variant, seeds) =
                (handful.variant, self.vet(&handful, series.setup, tester, &mut witnesses)?);
            if !seeds.is_empty() || !witnesses.is_empty() {
                break;
            }
        }
        let all_fail = seeds.iter().all(|seed| seed.fails);
        let parents =
            seeds.iter().filter(|seed| all_fail || !seed.fails).map(|seed| seed.case.clone());
        let brood = Brood::new(series, target, variant, parents.collect());
        let failing = seeds.into_iter().filter(|seed| seed.fails);
        Some(Brood { unmutated: (number * BROOD..).zip(failing).collect(), witnesses, ..brood })
    }
}

/// The first `count` mutants of a series that can stand in one module, with the headers of the first,
/// and how many there are.
pub fn sample_of_mutants(
    seeds: &Seeds,
    series: &Series,
    count: u64,
    target: Target,
) -> Result<(u64, Program), Error> {
    let (tester, mut cases) = (&mut Tester::of(series.setup, target)?, Vec::<Case>::new());
    for number in 0..MOST_DRAWS * count.div_ceil(BROOD) {
        let wanted = count as usize - cases.len();
        let Some(brood) = (wanted > 0).then(|| seeds.brood(series, number, tester)).flatten()
        else {
            break;
        };
        let indices = (number * BROOD..).take(BROOD as usize);
        for case in indices.filter_map(|index| brood.case(series, index).ok()).take(wanted) {
            let joined =
                cases.first().map_or(Some(case.clone()), |first| on_platform_of(first, case));
            cases.extend(joined);
        }
        cases = case::companies(cases, |it| it).into_iter().next().unwrap_or_default();
    }
    let mut programs = cases.iter().map(Case::to_program);
    let none = || Error::Usage(format!("no function of --from could be compared on {target}"));
    let mut whole = programs.next().ok_or_else(none)?;
    programs.for_each(|program| whole.append(program));
    Ok((cases.len() as u64, whole))
}

fn on_platform_of(first: &Case, mut case: Case) -> Option<Case> {
    if !case.module.preamble.agrees_with(&first.module.preamble) {
        case.module.preamble.clone_from(&first.module.preamble);
    }
    let layout = first.module.types.layout();
    if case.module.types.layout() == layout {
        return Some(case);
    }
    case.module.types.set_layout(layout.clone());
    settle(&case, usual_steps(case.most_steps())).filter(|case| !case.trials.is_empty())
}

//! Whether knowing one planted fault hides another, and whether it is still excused alone.
//!
//! `PHIZZ_PAIRS_SEED` chooses other pairs and seeds.

use std::collections::HashMap;
use std::env;
use std::path::Path;

use phizz_compilers::engine::hunt::Hunt;
use phizz_engine::Fault;
use phizz_harness::Target;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use strum::VariantArray;

use crate::{SEED, phizz, table};

/// Each sort of pair, with their number and whether the two must be in one pass.
const SORTS: [(&str, u64, bool); 2] =
    [("Any two faults", 50, false), ("Two faults in one pass", 20, true)];
const PROGRAMS: u64 = 1000;

/// For each finding of a campaign, whether it is excused.
fn fuzz(
    faults: &[Fault],
    target: Target,
    seed: u64,
    out: &Path,
    known: Option<&Path>,
) -> Vec<bool> {
    let faults = Vec::from_iter(faults.iter().map(Fault::to_string)).join(",");
    let line =
        format!("fuzz -j1 --programs {PROGRAMS} --target {target} --seed {seed} --plant {faults}");
    let paths = [("--out", out)].into_iter().chain(known.map(|path| ("--known", path)));
    let paths = paths.flat_map(|(option, path)| [option, path.to_str().expect("it is UTF-8")]);
    let report = phizz(&Vec::from_iter(line.split(' ').chain(paths)));
    let findings = report["findings"].as_array().unwrap_or_else(|| panic!("{report}"));
    findings.iter().map(|finding| finding["known"] == Value::Bool(true)).collect()
}

/// A target that has the code of both faults.
fn target_of(faults: [Fault; 2]) -> Option<Target> {
    match faults.map(|fault| fault.info().target) {
        [Some(first), Some(second)] => (first == second).then_some(first),
        [first, second] => first.or(second).or(Some(faults[0].target())),
    }
    .map(phizz_compilers::engine::target)
}

pub fn measure() {
    let seed = env::var("PHIZZ_PAIRS_SEED")
        .map_or(SEED, |text| text.parse().expect("PHIZZ_PAIRS_SEED is a whole number"));
    let mut random = Random::seed_from_u64(seed);
    let scratch = tempfile::tempdir().expect("there is a temporary folder");
    let (out, mut listed, mut misses) = (scratch.path().join("out"), HashMap::new(), Vec::new());
    table(&["Pairs", "Number", "The new fault is hidden", "The known fault alone is excused"]);
    for (sort, number, is_in_one_pass) in SORTS {
        let (mut pairs, mut hidden, mut excused) = (0, 0, 0);
        while pairs < number {
            let [known, new] = Fault::VARIANTS.sample_array(&mut random).expect("there are two");
            let is_wanted = !is_in_one_pass || known.info().pass == new.info().pass;
            let Some(target) = target_of([known, new]).filter(|_| is_wanted) else { continue };
            let [first, fresh] = [(); 2].map(|()| u64::from(random.random::<u32>()));
            let folder = scratch.path().join(format!("{known}-{target}"));
            let shows =
                |fault, seed, out: &Path| !fuzz(&[fault], target, seed, out, None).is_empty();
            // A fault that does not show can be neither listed, nor hidden, nor excused.
            if !*listed.entry(folder.clone()).or_insert_with(|| shows(known, first, &folder)) {
                continue;
            }
            let excuses = |faults: &[Fault]| fuzz(faults, target, fresh, &out, Some(&folder));
            let hunt = Hunt {
                fault: new,
                seed: fresh,
                is_by_execution: false,
                most_programs: PROGRAMS,
                most_cpu_seconds: f64::INFINITY,
            };
            if hunt.run_on(target).expect("the emulator starts").is_none() {
                continue;
            }
            let alone = excuses(&[known]);
            if alone.is_empty() {
                continue;
            }
            let is_excused = !alone.contains(&false);
            let is_hidden = !excuses(&[known, new]).contains(&false);
            eprintln!("{known} and {new} on {target}: hidden {is_hidden}, excused {is_excused}");
            if is_hidden {
                misses.push(format!("`{known}` hides `{new}` on {target}, with seed {fresh}."));
            }
            if !is_excused {
                misses.push(format!("`{known}` is not excused on {target}, with seed {fresh}."));
            }
            (pairs, hidden, excused) =
                (pairs + 1, hidden + u64::from(is_hidden), excused + u64::from(is_excused));
        }
        println!("| {sort} | {pairs} | {hidden} | {excused} |");
    }
    println!("\n{}", misses.join("\n"));
}

//! The default campaign finds each planted fault, and execution alone finds each that it can.

use phizz_compilers::engine::hunt::Hunt;
use phizz_engine::Fault;
use strum::VariantArray;

/// About two CPU seconds' worth in a release build. Most faults take under a hundred.
const MOST_PROGRAMS: u64 = 6_000;
const SEEDS: u64 = 4;

/// A miss is tried on further seeds, so that a change to the generator seldom causes one by chance.
fn missed(faults: impl Iterator<Item = Fault>, is_by_execution: bool) -> Vec<String> {
    let is_found = |fault, seed| {
        let (most_programs, most_cpu_seconds) = (MOST_PROGRAMS, f64::INFINITY);
        let hunt = Hunt { fault, seed, is_by_execution, most_programs, most_cpu_seconds };
        hunt.run().unwrap().is_some()
    };
    let missed = faults.filter(|&fault| !(0..SEEDS).any(|seed| is_found(fault, seed)));
    missed.map(|fault| fault.to_string()).collect()
}

#[test]
fn the_default_campaign_finds_each_fault() {
    assert_eq!(missed(Fault::VARIANTS.iter().copied(), false), [""; 0]);
}

#[test]
fn execution_alone_finds_each_fault_that_changes_results() {
    let faults = Fault::VARIANTS.iter().copied().filter(|fault| fault.info().changes_results);
    assert_eq!(missed(faults, true), [""; 0]);
}

#[test]
fn the_manual_names_each_fault() {
    let manual = include_str!("../docs/faults.md");
    for fault in Fault::VARIANTS {
        assert!(manual.contains(&format!("`{fault}`")), "docs/faults.md lacks {fault}");
    }
}

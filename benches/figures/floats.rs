//! How much of a default campaign is on floats, and whether `llc-22 -O0` agrees with the reference.

use std::fs;
use std::path::Path;

use phizz_compilers::Llvm;
use phizz_harness::series::Series;
use phizz_harness::setup::Setup;
use phizz_harness::tester::Tester;
use phizz_harness::tool::Limits;
use phizz_harness::{Target, batch};
use phizz_programs::census::FloatCensus;
use phizz_programs::generate::{Features, Settings, from_seed};

use crate::{SEED, phizz, table};

const LLC: &str = "llc-22";
const COUNTED: u64 = 1_000;
const COMPARED: u64 = 10_000;
const BATCH: u64 = 50;

/// The mismatches stay in the build's temporary folder, to be read.
pub fn measure() {
    let Ok(llc) = Llvm::new(LLC, &["-O0".into()], Limits::default()) else {
        return println!("Skipped: {LLC} is not installed.");
    };
    let setup = Setup::new(&llc);
    table(&["Target", "Programs with float arithmetic", "Their bits compared"]);
    for target in Target::all() {
        let (series, mut census) =
            (Series { setup: &setup, seed: SEED, size: 100 }, FloatCensus::default());
        (0..COUNTED).for_each(|index| census.add(&series.case(index, target)));
        let [floats, compared] =
            [census.float_share(), census.compared_share()].map(|it| 100.0 * it);
        println!("| `{target}` | {floats:.0}% | {compared:.1}% |");
    }
    println!();
    table(&["Target", "Agree", "Mismatch", "Skipped", "Findings"]);
    for name in ["x86-64", "aarch64", "riscv64"] {
        let target: Target = name.parse().expect("it is a target");
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("floats").join(name);
        _ = fs::remove_dir_all(&folder);
        let [mismatches, out] = ["mismatches", "findings"].map(|name| folder.join(name));
        let [agreed, failed, skipped] = compare(&setup, target, &mismatches);
        let [mismatches, out] = [mismatches, out].map(|path| path.display().to_string());
        let options = format!("--reduce --target {target} --compiler {LLC} -- -O0");
        let words = ["check", &mismatches, "--out", &out].into_iter().chain(options.split(' '));
        let findings = phizz(&Vec::from_iter(words))["findings"].as_array().map_or(0, Vec::len);
        println!("| `{target}` | {agreed} | {failed} | {skipped} | {findings} |");
    }
}

/// Counts the programs that agree, fail and are skipped, and saves those that fail.
fn compare(setup: &Setup, target: Target, folder: &Path) -> [u32; 3] {
    fs::create_dir_all(folder).expect("the folder is writable");
    let mut tester = Tester::new(setup.compiler, target).expect("the emulator starts");
    let mut counts = [0; 3];
    for start in (0..COMPARED).step_by(BATCH as usize) {
        let case = |index| {
            let (forced, prefix) = (Features::FLOAT_ARITHMETIC, Series::prefix(index));
            from_seed(SEED, index, &Settings { forced, prefix, ..setup.settings(target) })
        };
        let cases = Vec::from_iter((start..start + BATCH).map(case));
        let verdicts = batch::examine(&mut tester, &cases, |index| &cases[index]).verdicts;
        for ((index, case), verdict) in (start..).zip(&cases).zip(verdicts) {
            let verdict = verdict.expect("there is no time limit");
            if verdict.failure().is_some() {
                let file = folder.join(format!("{index}.ll"));
                fs::write(file, case.to_program().to_string()).expect("the folder is writable");
            }
            counts[if verdict.failure().is_some() {
                1
            } else {
                2 * usize::from(verdict.skip().is_some())
            }] += 1;
        }
    }
    counts
}

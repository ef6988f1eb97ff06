//! Default campaigns of `llc-22` on the targets that only outside compilers have.

use std::path::Path;

use phizz_harness::Target;

use crate::{SEED, number, phizz, table};

/// The findings stay in the build's temporary folder, to be read.
pub fn measure() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("targets");
    _ = std::fs::remove_dir_all(&folder);
    table(&["Target", "Compared", "Skipped", "Findings", "CPU seconds", "CPU time in LLVM"]);
    for target in Target::all().filter(|it| !phizz_compilers::engine::targets().contains(it)) {
        let out = folder.join(target.name).display().to_string();
        let line =
            format!("fuzz --compiler llc-22 --target {target} --programs 10000 --seed {SEED}");
        let report = phizz(&Vec::from_iter(line.split(' ').chain(["--out", &out])));
        let Some(findings) = report["findings"].as_array() else {
            println!("| `{target}` | skipped: {} | | | | |", report["error"]);
            continue;
        };
        let [compared, skipped, seconds, inside] =
            ["programs", "skipped", "cpu_seconds", "compiler_cpu_seconds"]
                .map(|it| number(&report, it));
        let (count, share) = (findings.len(), 100.0 * inside / seconds);
        println!("| `{target}` | {compared} | {skipped} | {count} | {seconds:.0} | {share:.0}% |");
    }
}

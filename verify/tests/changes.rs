//! Modules before and after a pass.
//!
//! Each file of `changes/` has both, and its first line says what becomes of each function.

use std::fs;
use std::path::Path;

use phizz_ir::text;
use phizz_verify::{Change, Counterexample, Effort, Judgement, PairProver, Verdict};

const EFFORT: Effort = Effort(1_000_000);

fn replays(counterexample: &Counterexample) -> bool {
    let program = text::parse(&counterexample.program.to_string()).unwrap();
    let pair = ["src", "tgt"].map(|name| program.module.function_named(name).unwrap());
    let inputs = [program.runs[0].input.clone()];
    matches!(PairProver::new(&program.module, Effort(1)).check(pair, &inputs), Verdict::Refuted(_))
}

fn outcomes(source: &str) -> String {
    let halves = <[&str; 2]>::from(source.split_once("; after\n").unwrap());
    let [before, after] = halves.map(|half| text::parse(half).unwrap().module);
    let subjects = Vec::from_iter(before.functions.keys().map(|id| (id, Vec::new())));
    let Ok(change) = Change::new(before, after) else { return "unknown".into() };
    let name = |judgement| match judgement {
        Judgement::Unchanged => "unchanged",
        Judgement::Internal => "internal",
        Judgement::Changed(Verdict::Refuted(it)) if !replays(&it) => "refuted-without-replay",
        Judgement::Changed(verdict) => verdict.name(),
    };
    Vec::from_iter(change.judge(&subjects, EFFORT).into_iter().map(name)).join(" ")
}

#[test]
fn a_module_is_judged_as_its_outside_callers_see_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/changes");
    let files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    let mistake = |file| {
        let source = fs::read_to_string(file).unwrap();
        let found = format!("; expect: {}\n", outcomes(&source));
        (!source.starts_with(&found)).then_some((file, found))
    };
    assert!(files.len() > 20);
    assert_eq!(Vec::from_iter(files.iter().filter_map(mistake)), []);
}

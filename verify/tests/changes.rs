//! Modules before and after a pass, and pairs whose verdicts depend on the data layout.
//!
//! Each file of `changes/` has both modules, and its first line says what becomes of each function.
//! That of a file of `layouts/` lists the layouts under which its pair is valid.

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

/// A pair differs for one argument in 2 to the 64, or only after 2 to the 31 rounds.
#[test]
fn a_pair_is_proved_under_just_the_layouts_that_make_it_valid() {
    let layouts =
        [("little-64", "e"), ("big-64", "E"), ("little-32", "e-p:32:32"), ("big-32", "E-p:32:32")];
    let (mut refuted, folder) = (0, Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/layouts"));
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let source = fs::read_to_string(&file).unwrap();
        for (name, layout) in layouts {
            let text = format!("target datalayout = \"{layout}\"\n{source}");
            let module = text::parse(&text).unwrap().module;
            let pair = ["src", "tgt"].map(|name| module.function_named(name).unwrap());
            let verdict = PairProver::new(&module, EFFORT).check(pair, &[]);
            let is_valid = source.lines().next().unwrap().contains(name);
            assert_eq!(verdict.is_proved(), is_valid, "{file:?} under {name}: {}", verdict.name());
            if let Verdict::Refuted(counterexample) = verdict {
                assert!(replays(&counterexample), "{file:?} under {name}");
                refuted += 1;
            }
        }
    }
    assert!(refuted >= 20, "{refuted}");
}

//! The check of refinement on the pairs of `refinement.ll`.
//!
//! Each `run` line of a source is followed by `; @TARGET: TEXT` for each of its targets.

use phizz_ir::outcome::Trial;
use phizz_ir::reference::Interpreter;
use phizz_ir::refinement::{Refinement, RefinementCheck};

const PAIRS: &str = include_str!("refinement.ll");

#[test]
fn each_target_gets_its_answer_in_each_layout() {
    let mut mistakes = Vec::new();
    for program in super::in_each_layout(PAIRS) {
        let (module, mut count) = (&program.module, 0);
        let mut check = RefinementCheck::new([module; 2], None);
        for run in &program.runs {
            let expected = Interpreter::new(module).run(run.function, &run.input).unwrap();
            let trial = Trial { input: run.input.clone(), expected };
            let lines = PAIRS.lines().skip(run.line as usize);
            for (name, wanted) in lines.map_while(|it| it.strip_prefix("; @")?.split_once(": ")) {
                let target = module.function_named(name).unwrap();
                let answer = match check.call([run.function, target], &trial, 1000) {
                    Refinement::Fails(it) => check.describe(&it, ["source", "target"]),
                    answer => format!("{answer:?}"),
                };
                if !answer.starts_with(wanted) {
                    mistakes.push(format!("@{name} under {}: {answer}", module.types.layout()));
                }
                count += 1;
            }
        }
        assert_eq!(count, PAIRS.matches("\n; @").count());
    }
    assert!(mistakes.is_empty(), "{mistakes:#?}");
}

//! Plugs a back end into phizz, and fuzzes it.
//!
//! This one stands in for yours. It rewrites `x - y` as `y - x`, which is its bug, and leaves the
//! rest to the engine.

use std::path::Path;

use phizz_engine::{Options, Trace};
use phizz_harness::Target;
use phizz_harness::campaign::{Campaign, Limit, Series};
use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Counters, Support, link};
use phizz_harness::finding::Finding;
use phizz_harness::setup::Setup;
use phizz_harness::verdict::Problem;
use phizz_ir::{BinaryOp, Op};

struct BackEnd;

impl Compiler for BackEnd {
    fn name(&self) -> &str {
        "back-end"
    }

    fn support(&self, _: Target) -> Support {
        Support::default()
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        _: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        let mut module = link(batch);
        for function in module.functions.values_mut() {
            for value in Vec::from_iter(function.all_instructions()) {
                if function[value].op == Op::Binary(BinaryOp::Sub) {
                    function[value].operands.swap(0, 1);
                }
            }
        }
        let options = Options::new(target.name.parse().map_err(Problem::refused)?);
        let compiled = phizz_engine::compile(module, &options, &mut Trace::default());
        compiled.map(|code| code.object()).map_err(Problem::refused)
    }
}

fn fuzz(out: &Path) -> Result<Vec<Finding>, phizz_harness::Error> {
    let setup = Setup::new(&BackEnd);
    let series = Series { setup: &setup, seed: 0, size: 30 };
    let campaign = Campaign::new(series, vec![Target::X86_64], Limit::Programs(100));
    Ok(Campaign { out: out.into(), ..campaign }.run(&|_| {})?.summary.findings)
}

fn main() -> Result<(), phizz_harness::Error> {
    fuzz(Path::new("phizz-out"))?.iter().for_each(|finding| println!("{finding}"));
    Ok(())
}

#[test]
fn the_bug_is_found_and_reduced() {
    let findings = fuzz(tempfile::tempdir().unwrap().path()).unwrap();
    assert_eq!((findings.len(), findings[0].instructions), (1, 2), "{findings:#?}");
    assert_eq!(findings[0].signature, "x86-64 wrong-code: sub");
}

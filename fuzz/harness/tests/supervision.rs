//! A compiler that takes its process down costs one program. The supervisor forks, so this test has
//! no harness and no threads of its own.

use std::hint::black_box;
use std::time::Duration;

use phizz_engine::{Counters, Target};
use phizz_harness::campaign::{Campaign, Limit, Series};
use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Engine, Support};
use phizz_harness::setup::Setup;
use phizz_harness::verdict::{Kind, Problem};
use phizz_harness::watch::Supervisor;

struct Deadly;

fn recur(depth: u64) -> u64 {
    if black_box(depth) == 0 { 0 } else { black_box(recur(depth + 1)) + 1 }
}

impl Compiler for Deadly {
    fn name(&self) -> &str {
        "deadly"
    }

    fn support(&self, target: Target) -> Support {
        Engine.support(target)
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        match batch[0].module.functions[batch[0].entry].name.as_str() {
            "p7_f" => std::process::abort(),
            "p250_f" => _ = recur(1),
            "p260_f" => while black_box(true) {},
            "p420_f" => panic!("as planned"),
            _ => {}
        }
        Engine.compile(batch, target, counters)
    }
}

fn main() {
    let (folder, setup) = (tempfile::tempdir().unwrap(), Setup::new(&Deadly));
    let campaign = Campaign::new(
        Series { setup: &setup, seed: 0, size: 20 },
        vec![Target::X86_64],
        Limit::Programs(600),
    );
    let campaign = Campaign { jobs: 2, out: folder.path().into(), ..campaign };
    let supervisor = Supervisor { patience: Duration::from_secs(1), ..Supervisor::new(2) };
    let status = supervisor.run(|| {
        let summary = campaign.run(&|_| {}).unwrap().summary;
        let found =
            Vec::from_iter(summary.findings.iter().map(|finding| (finding.kind, finding.count)));
        assert_eq!((summary.programs, summary.skipped), (596, 4), "{summary:#?}");
        assert_eq!(found, [(Kind::Crash, 1), (Kind::Crash, 2), (Kind::Hang, 1)], "{summary:#?}");
        0
    });
    assert_eq!(status.unwrap(), 0);
}

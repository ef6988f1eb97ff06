//! A compiler that takes its process down costs one program. The supervisor forks, so this test has
//! no harness and no threads of its own.

use std::hint::black_box;
use std::time::Duration;

use phizz_compilers::ENGINE;
use phizz_harness::Target;
use phizz_harness::campaign::{Campaign, Limit, Series};
use phizz_harness::case::Case;
use phizz_harness::compiler::Counters;
use phizz_harness::compiler::{Compiler, Support};
use phizz_harness::setup::Setup;
use phizz_harness::verdict::{Kind, Problem};
use phizz_harness::watch::Supervisor;

/// It makes this folder when it has crashed on the program that kills only once.
struct Deadly(std::path::PathBuf);

fn recur(depth: u64) -> u64 {
    if black_box(depth) == 0 { 0 } else { black_box(recur(depth + 1)) + 1 }
}

impl Compiler for Deadly {
    fn name(&self) -> &str {
        "deadly"
    }

    fn support(&self, target: Target) -> Support {
        ENGINE.support(target)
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
            "p500_f" if std::fs::create_dir(&self.0).is_ok() => std::process::abort(),
            _ => {}
        }
        ENGINE.compile(batch, target, counters)
    }
}

/// Hangs on its first program.
struct Stuck;

impl Compiler for Stuck {
    fn name(&self) -> &str {
        "stuck"
    }

    fn support(&self, target: Target) -> Support {
        ENGINE.support(target)
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        while black_box(batch[0].module.function_named("p0_f").is_some()) {}
        ENGINE.compile(batch, target, counters)
    }
}

fn main() {
    each_death_costs_one_program();
    a_hang_outlasts_the_time_limit();
}

fn a_hang_outlasts_the_time_limit() {
    let (folder, setup) = (tempfile::tempdir().unwrap(), Setup::new(&Stuck));
    let (series, time) = (Series { setup: &setup, seed: 0, size: 20 }, Duration::from_secs(2));
    let campaign = Campaign::new(series, vec![Target::X86_64], Limit::Time(time));
    let campaign = Campaign { out: folder.path().into(), ..campaign };
    let status = Supervisor { patience: time, ..Supervisor::new(1) }.run(|| {
        let findings = campaign.run(&|_| {}).unwrap().summary.findings;
        assert_eq!(Vec::from_iter(findings.iter().map(|finding| finding.kind)), [Kind::Hang]);
        0
    });
    assert_eq!(status.unwrap(), 0);
}

fn each_death_costs_one_program() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = Deadly(folder.path().join("crashed"));
    let setup = Setup::new(&compiler);
    let campaign = Campaign::new(
        Series { setup: &setup, seed: 0, size: 20 },
        vec![Target::X86_64],
        Limit::Programs(600),
    );
    let campaign = Campaign { jobs: 2, out: folder.path().into(), ..campaign };
    let supervisor = Supervisor { patience: Duration::from_secs(1), ..Supervisor::new(2) };
    let status = supervisor.run(|| {
        let summary = campaign.run(&|_| {}).unwrap().summary;
        let found = summary.findings.iter().map(|it| (it.kind == Kind::Hang, it.count, it.kind));
        let mut found = Vec::from_iter(found);
        found.sort_by_key(|&(is_hang, count, _)| (is_hang, count));
        assert_eq!((summary.programs, summary.skipped), (595, 5), "{summary:#?}");
        let crashes = [1, 1, 2].map(|count| (false, count, Kind::Crash));
        assert_eq!(found, [&crashes[..], &[(true, 1, Kind::Hang)]].concat(), "{summary:#?}");
        let elusive =
            summary.findings.iter().filter(|it| it.signature.ends_with("only on some runs"));
        assert_eq!(elusive.count(), 1, "{summary:#?}");
        0
    });
    assert_eq!(status.unwrap(), 0);
}

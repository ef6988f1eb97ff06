//! Finds out what works on this machine, by trying it.

use phizz_harness::Target;
use phizz_harness::campaign::Series;
use phizz_harness::compiler::Compiler;
use phizz_harness::setup::Setup;
use phizz_harness::tester::Tester;
use phizz_harness::tool::Limits;
use serde::Serialize;

use super::{CRANELIFT, ENGINE, Llvm, Tool, WITHOUT_CRANELIFT};

#[derive(Debug, Serialize)]
pub struct Component {
    pub name: String,
    pub works: bool,
    /// Whether phizz is of no use without it.
    pub required: bool,
    /// What it is, or what is wrong and how to get it.
    pub detail: String,
}

impl Component {
    fn new(name: &str, required: bool, detail: Result<String, String>) -> Component {
        let works = detail.is_ok();
        Component {
            name: name.into(),
            works,
            required,
            detail: detail.unwrap_or_else(|problem| problem),
        }
    }
}

pub fn examine() -> Vec<Component> {
    let mut components = Vec::new();
    for target in Target::all() {
        let start = |runner| {
            let executor = phizz_emulators::start(target.machine.cpu()?, runner);
            Some(executor.map(|executor| executor.name()).map_err(|error| error.to_string()))
        };
        let runners = target.machine.cpu().map(|cpu| [Some(cpu.first), cpu.second]);
        let [first, second] = runners.unwrap_or_default().map(|runner| start(runner?));
        let name = first.unwrap_or(Ok("the wave interpreter"));
        components.push(match ENGINE.refusal(target) {
            None => {
                Component::new(target.name, true, name.and_then(|name| try_engine(target, name)))
            }
            Some(_) => Component::new(
                target.name,
                false,
                name.map(|name| format!("outside compilers' code runs on {name}")),
            ),
        });
        let detail =
            second.map(|it| it.map(|name| format!("outside compilers' code runs again on {name}")));
        components.extend(detail.map(|it| Component::new(&format!("second {target}"), false, it)));
    }
    let cranelift = super::named(CRANELIFT, &[], &[], Limits::default());
    let detail = cranelift.map(|it| it.version()).map_err(|_| WITHOUT_CRANELIFT.into());
    components.push(Component::new(CRANELIFT, false, detail));
    for tool in [Tool::Llc, Tool::Opt] {
        let plain = Llvm::new(&tool.to_string(), &[], Limits::default());
        let found = Vec::from_iter(plain.iter().chain(Llvm::installed(tool)));
        components
            .extend(found.iter().map(|it| Component::new(it.name(), false, Ok(it.version()))));
        let remedy = "only --compiler needs it. On Debian, `apt-get install llvm-22`";
        components.extend(
            found.is_empty().then(|| Component::new(&tool.to_string(), false, Err(remedy.into()))),
        );
    }
    components.push(Component::new("z3", false, z3()));
    components
}

#[cfg(feature = "verify")]
fn z3() -> Result<String, String> {
    phizz_harness::prove::try_z3()
}

#[cfg(not(feature = "verify"))]
fn z3() -> Result<String, String> {
    Err(phizz_harness::WITHOUT_PROOFS.into())
}

/// Takes one small program all the way.
fn try_engine(target: Target, executor: &str) -> Result<String, String> {
    let case = Series { setup: &Setup::new(&ENGINE), seed: 0, size: 10 }.case(0, target);
    match Tester::new(&ENGINE, target).map_err(|error| error.to_string())?.test(&case).problem {
        None => Ok(format!("the engine's code runs on {executor}")),
        Some(problem) => Err(problem.to_string()),
    }
}

//! Finds out what works on this machine, by trying it.

use phizz_emulators::UnicornExecutor;
use phizz_engine::Target;
use serde::Serialize;

use crate::campaign::Series;
use crate::compiler::{Engine, Llc};
use crate::setup::Setup;
use crate::tester::Tester;
use crate::verdict::Problem;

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
    let target = |&target: &Target| Component::new(&target.to_string(), true, try_target(target));
    let mut components: Vec<Component> = Target::DEFAULT.iter().map(target).collect();
    let names = ["llc".into()].into_iter().chain((13..=22).map(|release| format!("llc-{release}")));
    components.extend(names.filter_map(|name: String| {
        let detail = format!("LLVM {}, for --compiler {name}", Llc::major_version(&name).ok()?);
        Some(Component::new(&name, false, Ok(detail)))
    }));
    if components.len() == Target::DEFAULT.len() {
        let remedy = "only --compiler needs it; on Debian, `apt-get install llvm-22`";
        components.push(Component::new("llc", false, Err(remedy.into())));
    }
    components.push(Component::new("z3", false, z3()));
    components
}

#[cfg(feature = "verify")]
fn z3() -> Result<String, String> {
    crate::prove::try_z3()
}

#[cfg(not(feature = "verify"))]
fn z3() -> Result<String, String> {
    Err(crate::WITHOUT_PROOFS.into())
}

/// Takes one small program all the way.
fn try_target(target: Target) -> Result<String, String> {
    let case = Series { setup: &Setup::new(&Engine), seed: 0, size: 10 }.case(0, target);
    match Tester::new(&Engine, target).map_err(|error| error.to_string())?.test(&case).problem {
        None if target.lanes().is_some() => {
            Ok("the engine's code runs on the wave interpreter".into())
        }
        None if target == Target::Sve => Ok("the engine's code runs on the SVE interpreter".into()),
        None => Ok(format!("the engine's code runs on Unicorn {}", UnicornExecutor::version())),
        Some(Problem::Skip(cause)) => Err(cause),
        Some(Problem::Failure(failure)) => Err(failure.detail),
    }
}

//! The built-in engine as a compiler under test.

mod blame;
pub mod hunt;
#[cfg(feature = "verify")]
pub mod lowering;
#[cfg(feature = "verify")]
pub mod proofs;
pub mod properties;

use phizz_engine::{Faults, Isa, Options, Pass, Rule, Trace};
use phizz_harness::Target;
use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Counters, Culprit, Inquiry, Support, Tracer, link};
use phizz_harness::verdict::{self, Failure, Kind, Problem};
use phizz_harness::watch::panic;
use phizz_ir::{DataLayout, Headers};
use phizz_programs::generate::Features;
use strum::VariantArray;

/// What `--compiler` calls it.
pub const NAME: &str = "engine";

/// The engine as it is.
pub const ENGINE: Engine = Engine { planted: Faults::NONE, is_unchecked: false, passes: None };

/// Only the command line can ask for these: no file can.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Engine {
    pub planted: Faults,
    /// Whether its structural checkers are off.
    pub is_unchecked: bool,
    /// The IR passes to run in place of the usual ones.
    pub passes: Option<Vec<Pass>>,
}

/// The engine's instruction set for a target, which has the same name.
pub fn isa(target: Target) -> Result<Isa, String> {
    let lacking = |_| {
        format!(
            "the engine has no back end for {target}; test it with another compiler, such as --compiler llc-22"
        )
    };
    target.name.parse().map_err(lacking)
}

/// The target that runs an instruction set.
pub fn target(isa: Isa) -> Target {
    isa.to_string().parse().expect("each instruction set has a target")
}

pub fn targets() -> Vec<Target> {
    Isa::VARIANTS.iter().copied().map(target).collect()
}

impl Engine {
    /// The options for a program with these headers, or what is wrong with them.
    pub fn configure(&self, headers: &Headers, target: Target) -> Result<Options, String> {
        let switch =
            |name: &String| name.parse().map_err(|_| format!("the unknown switch `{name}`"));
        Ok(Options {
            target: isa(target)?,
            registers: headers.registers,
            passes: self.passes.clone(),
            disabled: headers.disable.iter().map(switch).collect::<Result<_, _>>()?,
            planted: self.planted,
            is_checked: !self.is_unchecked,
        })
    }

    /// Runs the engine so that a refusal is a skip, and a panic or a broken invariant a failure.
    pub fn guard<T>(
        trace: &mut Trace,
        work: impl FnOnce(&mut Trace) -> Result<T, phizz_engine::Error>,
    ) -> Result<T, Problem> {
        match panic::catch(|| work(trace)) {
            Ok(Ok(result)) => Ok(result),
            Ok(Err(phizz_engine::Error::Unsupported { construct, .. })) => {
                Err(Problem::refused(format!("the engine lacks {construct}")))
            }
            Ok(Err(phizz_engine::Error::Invariant { stage, message })) => {
                Err(Failure::from_message(Kind::Invariant, &message).in_pass(stage).into())
            }
            Err(failure) => Err(failure.in_pass(trace.stage).into()),
        }
    }
}

impl Compiler for Engine {
    fn name(&self) -> &str {
        NAME
    }

    fn options(&self) -> Vec<String> {
        let planted = self.planted.iter().flat_map(|fault| ["--plant".into(), fault.to_string()]);
        planted.chain(self.is_unchecked.then(|| "--no-checkers".into())).collect()
    }

    fn version(&self) -> String {
        format!("built into phizz {}", env!("CARGO_PKG_VERSION"))
    }

    fn refusal(&self, target: Target) -> Option<String> {
        isa(target).err()
    }

    fn support(&self, target: Target) -> Support {
        let isa = isa(target).ok();
        let mut support = Support {
            layout: isa.map(|_| DataLayout::default()),
            registers: isa.map(Isa::register_range),
            is_position_independent: true,
            may_vary: false,
            needs_second_executor: false,
            extended_result_width: 32,
            ..Support::default()
        };
        support.features.set(Features::OWNERSHIP, !target.is_wave());
        support.features.remove(Features::SCALABLE_EXPANSIONS);
        support
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        let options = self.configure(&batch[0].headers, target).map_err(Problem::refused)?;
        let (module, mut trace) = (link(batch), Trace::default());
        let object = Engine::guard(&mut trace, |trace| {
            phizz_engine::compile(module, &options, trace).map(|compiled| compiled.object())
        });
        counters.resize(Rule::VARIANTS.len(), 0);
        for (count, &rule) in counters.iter_mut().zip(Rule::VARIANTS) {
            *count += trace.counters.get(rule);
        }
        object
    }

    fn disassembly(&self, case: &Case, target: Target) -> Option<String> {
        // The code that a checker rejects is worth seeing too.
        let options = Options { is_checked: false, ..self.configure(&case.headers, target).ok()? };
        let compile = |trace: &mut Trace| {
            Ok(phizz_engine::compile(case.module.clone(), &options, trace)?.assembly())
        };
        Engine::guard(&mut Trace::default(), compile).ok()
    }

    fn rules(&self, target: Target, counters: &Counters) -> Vec<(String, u64)> {
        let count = |rule: Rule| counters.get(rule as usize).copied().unwrap_or(0);
        let rules = isa(target).into_iter().flat_map(Rule::of);
        rules.map(|rule| (<&str>::from(rule).into(), count(rule))).collect()
    }

    fn culprit(&self, inquiry: &mut Inquiry) -> Option<Culprit> {
        blame::culprit(self, inquiry).map(|stage| Culprit::new(verdict::Pass::named(stage), None))
    }

    fn tracer(&self) -> Option<&dyn Tracer> {
        Some(self)
    }

    #[cfg(feature = "verify")]
    fn prover(&self) -> Option<&dyn phizz_harness::compiler::proofs::Prover> {
        Some(self)
    }
}

//! Runs a case's trials on compiled code, and compares each with the reference's outcome.
//!
//! Every specified bit of the result and of memory must be right, and every other byte of the
//! globals, the buffers and the guard zones among them must be as it was. So must the calls that it
//! makes on the way. The executor checks the calling convention.
//! A trial's junk depends only on the case, so a saved case replays exactly.
//! A case agrees only if every one of its trials was run.

mod callees;
pub mod confirm;
pub mod declared;
mod initialisers;
pub mod kernel;
mod memory;
pub mod refines;
mod returned;
mod symbols;
pub mod wave;

use std::hash::{Hash, Hasher};

use phizz_emulators::{Call, CallError, Executor, Junk, Region};
use phizz_ir::input::Argument;
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{Extension, Function, Parameter, Types, mask, sign_extend};
use phizz_platform::machine::Convention;
use phizz_programs::wrap::is_callable;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use self::callees::{Callees, Routes};
use self::confirm::Second;
use self::memory::Placement;
use crate::case::{Case, Trial};
use crate::loader::Linked;
use crate::verdict::{Failure, Kind, Problem, Skip, Symptom, Verdict};

/// Fuel, in basic blocks, for a call and for each step of the reference. Right code stays far
/// below this even where one operation becomes a loop over its bits.
const FUEL_PER_CALL: u64 = 100_000;
const FUEL_PER_STEP: u64 = 160;

/// The junk that a call starts with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Soiling {
    #[default]
    Everywhere,
    /// Zeros take its place.
    Nowhere,
    /// Only above the bits of the argument at this index, which gets these.
    AboveArgument(usize, u64),
}

/// How the oracle makes a call.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub convention: &'a Convention,
    /// The compiler extends a `signext` or `zeroext` result to this, even if the convention asks for less.
    pub extended_result_width: u32,
    pub soiling: Soiling,
}

/// Judges a case whose code is in `linked`, which `first` has loaded.
pub fn judge(
    case: &Case,
    linked: &Linked,
    first: &mut dyn Executor,
    mut second: Option<&mut Second>,
    Caller { convention, extended_result_width, soiling }: Caller,
) -> Verdict {
    let function = &case.module.functions[case.entry];
    let Some(entry) = linked.address_of(&function.name).filter(|_| is_callable(function)) else {
        return Problem::unsupported("an entry point that cannot be called").into();
    };
    if convention.heeds_inreg && function.signature.parameters.iter().any(|it| it.attributes.inreg)
    {
        return Problem::unsupported("an entry point with an `inreg` parameter").into();
    }
    let (placement, mut tally) = (Placement::new(case, linked), Tally::default());
    let extended_result_width = extended_result_width.max(convention.extended_result_bits);
    let mut oracle =
        Oracle { case, linked, entry, convention, extended_result_width, soiling, placement };
    let mut seeds = SmallVec::<[u64; 32]>::new();
    for (index, trial) in case.trials.iter().enumerate() {
        // Equal inputs get different junk.
        let mut seed = seed_of(&trial.input.arguments);
        while seeds.contains(&seed) {
            seed = seed.wrapping_add(1);
        }
        seeds.push(seed);
        let result = oracle.run(first, trial, seed);
        let repeat = |executor: &mut dyn Executor| oracle.run(executor, trial, seed);
        let result = match &mut second {
            Some(second) => second.review((first, result), index, &linked.image, repeat),
            None => result.map_err(|objection| *objection.problem),
        };
        match result {
            Ok(()) => tally.compared += 1,
            Err(Problem::Skip(skip)) => tally.note(skip),
            Err(Problem::Failure(failure)) => return tally.failed(index, failure),
        }
    }
    match symbols::check(case, linked) {
        Err(failure) if !case.trials.is_empty() => tally.failed_throughout(failure),
        _ => tally.finish(case, linked),
    }
}

/// What a case's trials have come to, while none has failed.
#[derive(Default)]
struct Tally {
    compared: u32,
    /// Why some trial could not be run.
    skip: Option<Skip>,
}

impl Tally {
    /// A dispute outranks any other skip.
    fn note(&mut self, skip: Skip) {
        if !matches!(self.skip, Some(Skip::Disputed(_))) {
            self.skip = Some(skip);
        }
    }

    fn failed(self, trial: usize, failure: Failure) -> Verdict {
        let failure = Failure { trial: Some(trial), ..failure };
        Verdict { compared: self.compared + 1, ..Problem::from(failure).into() }
    }

    /// The object is wrong on every input, and they have been counted.
    fn failed_throughout(self, failure: Failure) -> Verdict {
        Tally { compared: self.compared.saturating_sub(1), ..self }.failed(0, failure)
    }

    fn finish(mut self, case: &Case, linked: &Linked) -> Verdict {
        if case.trials.is_empty() {
            return Problem::from(Skip::NoDefinedInput).into();
        }
        match initialisers::check(case, linked) {
            Ok(()) => {}
            Err(Problem::Skip(cause)) => self.skip = self.skip.or(Some(cause)),
            Err(Problem::Failure(failure)) => return self.failed_throughout(failure),
        }
        Verdict {
            compared: self.compared,
            problem: self.skip.map(Problem::Skip),
            ..Verdict::default()
        }
    }
}

/// Why a trial did not agree on one executor.
struct Objection {
    problem: Box<Problem>,
    /// What stopped the call, unless it returned.
    error: Option<Box<CallError>>,
}

impl From<Problem> for Objection {
    fn from(problem: Problem) -> Objection {
        Objection { problem: problem.into(), error: None }
    }
}

/// Leaves buffers out, because the text form may number them afresh.
fn seed_of(arguments: &[Argument]) -> u64 {
    let mut hasher = FxHasher::default();
    for argument in arguments {
        if let Argument::Scalar(bits) = argument {
            bits.hash(&mut hasher);
        }
    }
    hasher.finish()
}

struct Oracle<'a> {
    case: &'a Case,
    linked: &'a Linked<'a>,
    entry: u64,
    convention: &'a Convention,
    extended_result_width: u32,
    soiling: Soiling,
    placement: Placement<'a>,
}

impl Oracle<'_> {
    fn run(
        &mut self,
        executor: &mut dyn Executor,
        trial: &Trial,
        seed: u64,
    ) -> Result<(), Objection> {
        executor.set_vector_length(self.case.headers.vector_length.unwrap_or(LEAST_VECTOR_BITS));
        let signature = &self.case.module.functions[self.case.entry].signature;
        let routes = Routes::of(&self.case.module, self.linked, trial, self.convention)?;
        let callbacks = routes.callbacks.iter().map(|(&buffer, place)| (buffer, place.0));
        self.placement.place_buffers(trial, callbacks, seed)?;
        let mut arguments: SmallVec<[_; 16]> = (signature
            .parameters
            .iter()
            .zip(&trial.input.arguments))
        .map(|(parameter, argument)| self.in_register(parameter, self.placement.bits_of(argument)))
        .collect();
        if let Soiling::AboveArgument(index, junk) = self.soiling {
            let word_bits = self.case.module.types.layout().pointer_bits();
            let argument = &mut arguments[index];
            argument.bits = with_junk(*argument, junk);
            argument.width = argument.width.next_multiple_of(word_bits);
        }
        let seed = if self.soiling == Soiling::Everywhere { seed } else { Junk::ZEROS };
        let fuel = FUEL_PER_CALL + FUEL_PER_STEP * trial.expected.steps;
        let buffers = self.placement.buffers();
        let mut call = Call { entry: self.entry, arguments: &arguments, buffers, fuel, seed };
        let (mut has_slack, mut callees) = (true, Callees::new(self, trial, &routes));
        let returned = loop {
            match executor.call_in(&call, &mut callees) {
                Ok(returned) => break returned,
                // On s390x, a conditional trap raises the signal of a division.
                Err(CallError::Trap { .. } | CallError::Division) if callees.expects_trap() => {
                    return Ok(());
                }
                // A switch is one step, but may become a chain of comparisons.
                Err(CallError::OutOfFuel { .. } | CallError::OutOfTime) if has_slack => {
                    has_slack = false;
                    call.fuel += 2 * widest_instruction(self.case) * trial.expected.steps;
                }
                Err(error) => {
                    let problem = callees.excuse(explain(&error, self.case, trial));
                    return Err(Objection {
                        problem: Box::new(problem),
                        error: Some(error.into()),
                    });
                }
            }
        };
        callees.finish()?;
        let (Trial { expected, .. }, width) = (trial, self.extended_result_width);
        let result =
            self.placement.check_result(returned.result, expected, &signature.result, width);
        let memory = |()| match expected.returns() {
            true => (self.placement.check(expected, returned, callees.allocations()))
                .and_then(|()| callees.check_places(&expected.allocated)),
            false => Ok(()),
        };
        Ok(result.and_then(memory).map_err(|problem| callees.excuse(problem))?)
    }

    fn in_register(&self, parameter: &Parameter, bits: u64) -> phizz_emulators::Argument {
        let width = passed_width(parameter, &self.case.module.types, self.convention);
        phizz_emulators::Argument { bits: extend(bits, parameter), width }
    }
}

/// The bits of an argument that the convention defines.
pub fn passed_width(parameter: &Parameter, types: &Types, convention: &Convention) -> u32 {
    let own_width = types.bits(parameter.ty);
    match parameter.attributes.extension {
        Extension::None if own_width == 1 => convention.boolean_bits,
        Extension::None => own_width,
        Extension::Sign | Extension::Zero => {
            own_width.next_multiple_of(convention.extended_argument_bits)
        }
    }
}

pub fn with_junk(argument: phizz_emulators::Argument, junk: u64) -> u64 {
    let defined = mask(argument.width) as u64;
    argument.bits & defined | junk & !defined
}

/// A value under its `signext` or `zeroext`.
pub fn extend(bits: u64, parameter: &Parameter) -> u64 {
    match parameter.attributes.extension {
        Extension::Sign => sign_extend(bits.into(), parameter.ty.bits()) as u64,
        Extension::Zero | Extension::None => bits,
    }
}

fn widest_instruction(case: &Case) -> u64 {
    let widest = |function: &Function| {
        function.all_instructions().map(|value| function[value].operands.len()).max()
    };
    case.module.functions.values().filter_map(widest).max().unwrap_or(0) as u64
}

/// A generous bound on the stack that right code needs: each frame may hold every alloca and a
/// slot for every value.
fn stack_bound(case: &Case, trial: &Trial) -> u64 {
    let types = &case.module.types;
    let frame = |function: &Function| {
        let bytes = function.all_instructions().map(|value| match function[value].op {
            phizz_ir::Op::Alloca { ty, alignment } => {
                types.size(ty).saturating_add(alignment.into())
            }
            _ => types.size(function[value].ty).saturating_add(16),
        });
        bytes.fold(512, u64::saturating_add)
    };
    let largest = case.module.functions.values().map(frame).max().unwrap_or(0);
    let depth = u64::from(trial.expected.call_depth) + 1;
    largest.saturating_mul(depth).saturating_add(trial.expected.stack_bytes)
}

fn explain(error: &CallError, case: &Case, trial: &Trial) -> Problem {
    let kind = match error {
        CallError::Unsupported(_) => return Problem::unsupported(error),
        CallError::IllegalPrefix { error: rule, .. } => {
            let symptom = format!("illegal MOVPRFX: {rule}");
            return Failure::new(Kind::IllegalCode, symptom, error.to_string()).into();
        }
        CallError::WildAccess { .. } | CallError::BadAccess { .. }
            if stack_bound(case, trial) > Region::Stack.capacity() as u64 =>
        {
            return Problem::unsupported("a call that may need more than 64 MiB of stack");
        }
        CallError::OutOfFuel { .. } | CallError::OutOfTime => Kind::Hang,
        CallError::IllegalInstruction { .. } => Kind::IllegalCode,
        _ => Kind::WrongCode,
    };
    Failure::new(kind, Symptom::Call(error.into()), error.to_string()).into()
}

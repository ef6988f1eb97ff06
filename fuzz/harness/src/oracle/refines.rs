//! Whether a module that a pass made still gives a trial's outcome.

use phizz_ir::annotation::Meaning;
use phizz_ir::input::Input;
use phizz_ir::outcome::{Address, Contents, Object, Outcome, Scalar};
use phizz_ir::reference::{Cause, Interpreter, Limits, Open, Stop, Undefined};
use phizz_ir::{FunctionId, Global, GlobalData, Linkage, Module, mask, text};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::case::Case;
use crate::verdict::{Failure, Kind, Problem, Skip, Symptom, Verdict};

/// In order of strength: the strongest answer about any part is the answer about the whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refinement {
    Holds,
    /// The reference no longer knows some bits that it knew, or stops for this reason.
    Undecided(String),
    /// A defined bit changed or became poison, or the call is now undefined.
    Fails(String),
}

fn unknown_bits() -> Refinement {
    Refinement::Undecided("some bits that were defined are not known to be".into())
}

/// The steps that the work of a pass usually needs, if the original needed `steps`.
pub fn usual_steps(steps: u64) -> u64 {
    100 * steps + 10_000
}

/// `module` has the entry and the globals of `case`, under the same handles.
pub fn check(case: &Case, trial: usize, module: &Module) -> Refinement {
    let (trial, globals) = (&case.trials[trial], case.module.globals.keys().map(Some).collect());
    let mut comparison = Comparison::new(case, module, case.entry, globals, false);
    comparison.after.limits.steps = usual_steps(trial.expected.steps);
    comparison.run(&trial.input, &trial.expected)
}

/// Judges a case by what an optimiser made of it, in which only external symbols keep their meaning.
pub fn judge(case: &Case, module: &Module) -> Verdict {
    let name = &case.module.functions[case.entry].name;
    let skip = |cause: String| Verdict::from(Problem::unsupported(cause));
    let Some(entry) = module.function_named(name) else {
        let skipped = module.skipped.iter().find(|skipped| skipped.function == *name);
        let construct = skipped.map_or("no such function", |skipped| {
            skipped.construct.split(" in @").next().unwrap_or_default()
        });
        return skip(format!("the output is outside the subset: {construct}"));
    };
    if !case.module.types.aggregates_agree_with(module.types.layout()) {
        return skip("the output lays out the types otherwise".into());
    } else if case.trials.is_empty() {
        return Problem::from(Skip::NoDefinedInput).into();
    }
    let names = FxHashMap::from_iter(module.globals.iter().map(|(id, global)| (&global.name, id)));
    let globals = case.module.globals.values().map(|global| names.get(&global.name).copied());
    let is_declared = |global: &GlobalData| global.annotations.has(&Meaning::Declared);
    let mut pairs = case.module.globals.values().zip(globals.clone());
    if pairs.any(|(ours, theirs)| {
        !is_declared(ours) && theirs.is_some_and(|it| is_declared(&module.globals[it]))
    }) {
        return skip("the output leaves a global's initialiser to another module".into());
    }
    let mut comparison = Comparison::new(case, module, entry, globals.collect(), true);
    let (mut compared, mut doubt) = (0, None);
    for (index, trial) in case.trials.iter().enumerate() {
        // One run to the limit shows that the case is a skip, unless a short one fails.
        let generous = if doubt.is_none() { Limits::default().steps } else { 0 };
        comparison.after.limits.steps = usual_steps(trial.expected.steps).max(generous);
        let symbols = match index {
            0 => comparison.interface().max(comparison.initialisers()),
            _ => Refinement::Holds,
        };
        match comparison.run(&trial.input, &trial.expected).max(symbols) {
            Refinement::Holds => compared += 1,
            Refinement::Undecided(reason) => doubt = doubt.or(Some(reason)),
            Refinement::Fails(detail) => {
                let failure = Failure {
                    trial: Some(index),
                    ..Failure::new(Kind::WrongCode, Symptom::WrongOutput, detail)
                };
                return Verdict { compared: compared + 1, ..Problem::from(failure).into() };
            }
        }
    }
    let skip =
        |reason| Problem::unsupported(format!("the reference cannot decide the output: {reason}"));
    Verdict { compared, problem: doubt.map(skip), ..Verdict::default() }
}

struct Comparison<'a> {
    modules: [&'a Module; 2],
    before: Interpreter<'a>,
    after: Interpreter<'a>,
    entry: FunctionId,
    /// What each of the case's globals has become.
    globals: Vec<Option<Global>>,
    /// Whether the pass may change internal globals, and merge constants.
    sees_whole_module: bool,
    /// The width of each scalar of the result. The last stands for any more.
    widths: Vec<u32>,
}

impl<'a> Comparison<'a> {
    fn new(
        case: &'a Case,
        module: &'a Module,
        entry: FunctionId,
        globals: Vec<Option<Global>>,
        sees_whole_module: bool,
    ) -> Comparison<'a> {
        let result = case.module.functions[case.entry].signature.result.ty;
        let widths = case
            .module
            .types
            .scalars(result)
            .iter()
            .map(|&ty| case.module.types.bits(ty))
            .collect();
        let modules = [&case.module, module];
        let [before, after] =
            modules.map(|it| Interpreter::new(it).with_vector_length(case.headers.vector_length));
        Comparison { modules, before, after, entry, globals, sees_whole_module, widths }
    }

    fn counterpart(&self, object: Object) -> Option<Object> {
        match object {
            Object::Global(global) => self.globals[global.as_u32() as usize].map(Object::Global),
            buffer => Some(buffer),
        }
    }

    /// Whether an object of one side is the pass's to change.
    fn is_internal(&self, side: usize, object: Object) -> bool {
        self.global(side, object)
            .is_some_and(|it| self.sees_whole_module && it.linkage == Linkage::Internal)
    }

    fn global(&self, side: usize, object: Object) -> Option<&'a GlobalData> {
        if let Object::Global(global) = object {
            Some(&self.modules[side].globals[global])
        } else {
            None
        }
    }

    /// Whether other modules can use the external symbols as they did.
    fn interface(&self) -> Refinement {
        let [before, after] = self.modules;
        let rebound = || Refinement::Undecided("it changes the linkage of a symbol".into());
        let fails = |name: &str, how: &str| {
            Refinement::Fails(format!("in the output, {} {how}", text::symbol(name)))
        };
        let compare = |(ours, theirs): (&GlobalData, &Option<Global>)| {
            let is_defined = !ours.annotations.has(&Meaning::Declared);
            match theirs.map(|it| &after.globals[it]).filter(|_| ours.linkage == Linkage::External)
            {
                Some(theirs) if !ours.is_bound_as(theirs) => rebound(),
                Some(theirs) if theirs.read_only && !ours.read_only => {
                    fails(&ours.name, "is a constant")
                }
                Some(theirs) if is_defined && theirs.alignment < ours.alignment => {
                    fails(&ours.name, "is less aligned")
                }
                _ => Refinement::Holds,
            }
        };
        let later = FxHashMap::from_iter(after.functions.values().map(|it| (&it.name, it)));
        let exported = before.functions.values().filter(|it| it.linkage == Linkage::External);
        let functions = exported.map(|ours| match later.get(&ours.name) {
            Some(theirs) if !ours.is_bound_as(theirs) => rebound(),
            Some(theirs) if !theirs.can_be_called_as(ours) => {
                fails(&ours.name, "is called in another way")
            }
            _ => Refinement::Holds,
        });
        let globals = before.globals.values().zip(&self.globals).map(compare);
        globals.chain(functions).max().unwrap_or(Refinement::Holds)
    }

    /// What the external globals hold before any call.
    fn initialisers(&mut self) -> Refinement {
        let globals = &self.modules[0].globals;
        let all = globals.keys().map(Object::Global);
        let external = Vec::from_iter(all.filter(|&it| !self.is_internal(0, it)));
        let is_missed = |&object: &Object| {
            let annotations = &self.global(0, object).expect("it is a global").annotations;
            self.counterpart(object).is_none()
                && !annotations.has(&Meaning::Declared)
                && !annotations.has(&Meaning::Discardable)
        };
        let missed = match external.iter().any(is_missed) {
            true => Refinement::Undecided("it lacks an external global".into()),
            false => Refinement::Holds,
        };
        self.visible(&Input::default(), external, [&[], &[]]).max(missed)
    }

    /// Compares objects that a caller can read, and the internal globals to which they lead it.
    fn visible(
        &mut self,
        input: &Input,
        mut pending: Vec<Object>,
        written: [&[Contents]; 2],
    ) -> Refinement {
        let (mut seen, mut worst) = (FxHashSet::default(), Refinement::Holds);
        while let Some(object) = pending.pop() {
            if !seen.insert(object) {
                continue;
            }
            let is_constant = |side, it| self.global(side, it).is_some_and(|it| it.read_only);
            if self.is_internal(0, object)
                && !is_constant(0, object)
                && self.counterpart(object).is_some_and(|it| is_constant(1, it))
            {
                return Refinement::Fails("the output hands out a constant for a variable".into());
            }
            let (refinement, pointees) = self.object(input, object, written);
            pending.extend(pointees.into_iter().filter(|&it| self.is_internal(0, it)));
            worst = worst.max(refinement);
        }
        worst
    }

    fn run(&mut self, input: &Input, expected: &Outcome) -> Refinement {
        let actual = match self.after.run(self.entry, input) {
            Ok(actual) => actual,
            Err(Stop { cause: Cause::Undefined(Undefined::AliasedRead), .. })
                if self.modules[0].has_noalias_parameter() =>
            {
                return Refinement::Undecided(
                    "a load, perhaps speculative, breaks `noalias`".into(),
                );
            }
            // The caller's buffers need have no more alignment than the original asked for.
            Err(stop)
                if matches!(
                    stop.cause,
                    Cause::Undefined(_) | Cause::Open(Open::Alignment { .. })
                ) =>
            {
                return Refinement::Fails(format!("the output stops: {stop}"));
            }
            Err(stop) => return Refinement::Undecided(stop.reason()),
        };
        let is_written = |object: &Object| {
            expected.written.iter().any(|it| it.object == *object)
                || actual.written.iter().any(|it| Some(it.object) == self.counterpart(*object))
        };
        let globals = self.modules[0].globals.keys().map(Object::Global);
        let all = globals.chain(input.buffers.keys().map(Object::Buffer));
        let (hidden, mut visible): (Vec<_>, Vec<_>) =
            all.filter(is_written).partition(|&it| self.is_internal(0, it));
        visible.extend(expected.result.iter().filter_map(|scalar| match scalar {
            Scalar::Address(it) if self.is_internal(0, it.object) => Some(it.object),
            _ => None,
        }));
        let written = [&expected.written[..], &actual.written];
        let mut worst = self.visible(input, visible, written);
        for object in hidden {
            worst = worst.max(match self.object(input, object, written).0 {
                // A later call may read it, or the pass may have given it another form.
                Refinement::Fails(_) => {
                    Refinement::Undecided("it leaves other contents in an internal global".into())
                }
                refinement => refinement,
            });
        }
        let scalars = expected.result.iter().zip(&actual.result).zip(self.widths.iter().cycle());
        scalars
            .map(|((&ours, &theirs), &width)| self.scalar(ours, theirs, width))
            .fold(worst, Ord::max)
    }

    /// Compares what an object of the case holds in the end, given what each side has written. Also
    /// gives the objects to which it then points.
    fn object(
        &mut self,
        input: &Input,
        object: Object,
        written: [&[Contents]; 2],
    ) -> (Refinement, Vec<Object>) {
        let Some(counterpart) = self.counterpart(object) else {
            return (Refinement::Holds, Vec::new());
        };
        let contents = |interpreter: &mut Interpreter, written: &[Contents], object: Object| {
            let found = written.iter().find(|contents| contents.object == object).cloned();
            found.or_else(|| match object {
                Object::Global(global) => interpreter.initial_contents(global).ok(),
                Object::Buffer(buffer) => {
                    Some(Contents::of_buffer(input, buffer, interpreter.module().types.layout()))
                }
            })
        };
        let ours = contents(&mut self.before, written[0], object);
        let Some((ours, theirs)) = ours.zip(contents(&mut self.after, written[1], counterpart))
        else {
            return (Refinement::Undecided("a global is too large".into()), Vec::new());
        };
        let place = self.global(0, object).map_or("a buffer".into(), |it| text::symbol(&it.name));
        (self.memory(&ours, &theirs, &place), ours.addresses.iter().map(|it| it.1.object).collect())
    }

    fn scalar(&self, expected: Scalar, actual: Scalar, width: u32) -> Refinement {
        let fails = |how: &str| Refinement::Fails(format!("the output {how}"));
        match (expected, actual) {
            (Scalar::Poison | Scalar::Bits { defined: 0, .. }, _) => Refinement::Holds,
            (_, Scalar::Poison) => fails("gives poison"),
            (Scalar::Bits { bits, defined }, Scalar::Bits { bits: actual, defined: known }) => {
                compare([bits, actual], [defined, known], "the result")
            }
            (Scalar::Address(ours), Scalar::Address(theirs)) => self.address(ours, theirs),
            // No object has one address wherever it lies.
            (_, Scalar::Bits { defined, bits }) if defined == mask(width) => {
                fails(&format!("gives {bits:#x} for an address"))
            }
            (Scalar::Bits { defined, bits }, _) if defined == mask(width) => {
                fails(&format!("gives an address for {bits:#x}"))
            }
            _ => unknown_bits(),
        }
    }

    fn address(&self, ours: Address, theirs: Address) -> Refinement {
        let may_move = |side, object| {
            let is_unnamed =
                |it: &GlobalData| it.read_only && it.annotations.has(&Meaning::UnnamedAddress);
            self.is_internal(side, object)
                || self.sees_whole_module && self.global(side, object).is_some_and(is_unnamed)
        };
        let is_global = |it: Address| matches!(it.object, Object::Global(_));
        match self.counterpart(ours.object) == Some(theirs.object) {
            true if ours.offset == theirs.offset => Refinement::Holds,
            true => Refinement::Fails("the output gives another address".into()),
            false if is_global(ours) && is_global(theirs) && may_move(0, ours.object) => {
                Refinement::Undecided(
                    "it points to another global, which may be a merged one".into(),
                )
            }
            false => Refinement::Fails("the output points to another object".into()),
        }
    }

    fn memory(&self, expected: &Contents, actual: &Contents, place: &str) -> Refinement {
        if actual.bytes.len() < expected.bytes.len() {
            return Refinement::Fails(format!("{place} is shorter in the output"));
        }
        let both = [expected, actual];
        let differs = |&at: &usize| {
            (expected.bytes[at] ^ actual.bytes[at] | !actual.defined[at]) & expected.defined[at]
                != 0
        };
        let bytes = (0..expected.bytes.len()).filter(differs).map(|at| {
            match actual.poison.binary_search(&(at as u64)) {
                Ok(_) => {
                    Refinement::Fails(format!("the output leaves poison in byte {at} of {place}"))
                }
                Err(_) => compare(
                    both.map(|it| it.bytes[at].into()),
                    both.map(|it| it.defined[at].into()),
                    &format!("byte {at} of {place}"),
                ),
            }
        });
        let offsets = expected.addresses.iter().chain(&actual.addresses).map(|it| it.0);
        let addresses =
            offsets.filter_map(|at| Some(self.scalar(word(expected, at)?, word(actual, at)?, 64)));
        let mut worst = Refinement::Holds;
        for refinement in bytes.chain(addresses) {
            if let Refinement::Fails(_) = refinement {
                return refinement;
            }
            worst = worst.max(refinement);
        }
        worst
    }
}

/// The eight bytes at an offset, as a scalar.
fn word(contents: &Contents, at: u64) -> Option<Scalar> {
    let read =
        |bytes: &[u8]| Some(u64::from_le_bytes(*bytes.get(at as usize..)?.first_chunk()?).into());
    let first_poison = contents.poison.get(contents.poison.partition_point(|&it| it < at));
    Some(match contents.addresses.iter().find(|it| it.0 == at) {
        Some(&(_, address)) => Scalar::Address(address),
        None if first_poison.is_some_and(|&it| it < at + 8) => Scalar::Poison,
        None => Scalar::Bits { bits: read(&contents.bytes)?, defined: read(&contents.defined)? },
    })
}

fn compare([expected, actual]: [u128; 2], [defined, known]: [u128; 2], place: &str) -> Refinement {
    if (expected ^ actual) & defined & known != 0 {
        Refinement::Fails(format!(
            "in {place}, expected {:#x}, got {:#x}",
            expected & defined,
            actual & defined
        ))
    } else if defined & !known != 0 {
        unknown_bits()
    } else {
        Refinement::Holds
    }
}

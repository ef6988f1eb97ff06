//! Turns any bytes into a valid program that ends, with inputs on which it is defined.
//!
//! A program is written in one pass, statement by statement. What depends on run-time values is
//! left pending: which flags hold, which guards are needed, the constants that make branches go both
//! ways. The inputs then run once, and that run both settles those and gives the expected outcomes.

mod aggregates;
mod annotate;
mod arrays;
mod assembly;
mod atomics;
mod body;
mod calls;
mod constants;
mod control;
mod expressions;
mod extensions;
mod fixed_point;
mod floats;
mod frames;
mod idioms;
mod inputs;
mod kernel;
mod late;
mod leaves;
mod limits;
mod loops;
mod memory;
mod outside;
mod ownership;
mod paths;
mod places;
mod poison;
mod restrict;
mod samples;
mod settle;
mod strings;
mod swarm;
mod tiny;
mod users;
mod variables;
mod vectors;
mod wave;
mod wide;

use std::ops::RangeInclusive;
use std::sync::Arc;

use arbitrary::Unstructured;
use phizz_ir::float::Format;
use phizz_ir::input::{Drawer, Focus, Quota, choices, search};
use phizz_ir::reference::Interpreter;
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{DataLayout, Function, FunctionId, Headers, Module, Release, Signature, Type};
use phizz_platform::Target;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use self::body::{Body, Generator, Nesting};
use self::calls::Callee;
use self::choices::Choices;
pub(crate) use self::limits::Limits;
pub use self::swarm::Features;
use self::swarm::Swarm;
pub use self::vectors::Repertoire;
pub(crate) use self::vectors::integers_like;
use crate::case::Case;
use crate::features::Selection;

/// The number of inputs that a program is compared on.
pub const TRIALS: usize = 16;

/// More than a program ever reads for each instruction of the mean size.
const BYTES_PER_INSTRUCTION: usize = 40;
/// A program reads up to this many times as much if statements are undone.
const UNDOING_FACTOR: usize = 8;

/// What the compiler under test can take, and how large programs should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub target: Target,
    /// The mean number of instructions in a program.
    pub size: u32,
    /// The widest of a program's usual integers, from 64 to 128 bits.
    pub widest_integer: u16,
    pub layout: DataLayout,
    /// The values that the `registers` header may take.
    pub registers: Option<RangeInclusive<u32>>,
    /// Starts every symbol's name.
    pub prefix: String,
    pub features: Features,
    /// Those of `features` that no program leaves out.
    pub forced: Features,
    /// Programs have only the operations that this release has.
    pub release: Release,
    /// The formats that the compiler does not take, although its target and release have them.
    pub lacking_formats: Vec<Format>,
    /// Whether some programs work on fixed vectors.
    pub fixed_vectors: bool,
    /// Whether programs may have scalable vectors, on a target that has them.
    pub scalable_vectors: bool,
    /// Whether the length of scalable vectors must be a power of two.
    pub power_of_two_vectors: bool,
    /// The one length, in bits, that they have instead.
    pub vector_length: Option<u32>,
    /// The target's own intrinsics that programs with fixed vectors may call.
    pub repertoire: Option<Arc<Repertoire>>,
    /// Whether some of a wave's programs are kernels, with address spaces.
    pub kernels: bool,
    /// What the user has ruled out or asked for. [`Settings::selecting`] sets it.
    pub selection: Selection,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            target: Target::X86_64,
            size: 100,
            widest_integer: 64,
            layout: DataLayout::default(),
            registers: None,
            prefix: String::new(),
            features: Features::all() - Features::OWNERSHIP - Features::OPTIONAL,
            forced: Features::empty(),
            release: Release::NEWEST,
            lacking_formats: Vec::new(),
            fixed_vectors: false,
            scalable_vectors: true,
            power_of_two_vectors: false,
            vector_length: None,
            repertoire: None,
            kernels: false,
            selection: Selection::default(),
        }
    }
}

impl Settings {
    /// How many inputs a program gets for each choice of its `inreg` arguments.
    fn groups(&self) -> &'static [usize] {
        if self.target.is_wave() { &wave::WAVES } else { &[TRIALS] }
    }

    /// A length of the target's vector registers, if they are scalable.
    fn draw_vector_length(&self, choices: &mut Choices) -> Option<u32> {
        let registers = self.target.scalable_vectors?;
        let longest = registers.most_bits / LEAST_VECTOR_BITS;
        let multiple = match registers.has_any_multiple && !self.power_of_two_vectors {
            true => choices.between(1, longest),
            false => 1 << choices.between(0, longest.ilog2()),
        };
        self.vector_length.or(Some(multiple * LEAST_VECTOR_BITS))
    }
}

/// The program that these bytes stand for. It stops growing where they run out. Only
/// [`from_seed`] makes sure that the settings admit it.
pub fn generate(entropy: &mut Unstructured, settings: &Settings) -> Case {
    let mut choices = Choices::new(entropy.bytes(entropy.len()).unwrap_or_default(), 0);
    let input_seed = choices.word();
    let registers = settings.registers.as_ref().map(|range| {
        let [first, second] = [(); 2].map(|()| choices.between(*range.start(), *range.end()));
        choices.pick(&[first, first.min(second), first.min(second), *range.end()])
    });
    let size = choices.between(settings.size / 2, settings.size.saturating_add(settings.size / 2));
    let nesting =
        Nesting { end: size, first_value: 0, depth: 0, repeats: 1, visits: TRIALS as u32 };
    let mut generator = Generator::new(choices, settings, nesting);
    generator.restrict_operations();
    let mut entry = generator.declare(size, true);
    generator.define(&mut entry, nesting);
    let vector_length = generator.swarm.vector_length;
    let headers = Headers { registers, vector_length, ..Headers::default() };
    let case = generator.settle(headers, &entry, input_seed);
    let mut choices = Choices::new(&[], input_seed);
    if settings.kernels && choices.percent(60) { kernel::kernel(&case, &mut choices) } else { case }
}

/// Program number `index` of a campaign. It is the same on every machine.
pub fn from_seed(seed: u64, index: u64, settings: &Settings) -> Case {
    let stream = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64().wrapping_add(index);
    let (mut random, is_restricted) =
        (Xoshiro256PlusPlus::seed_from_u64(stream), settings.selection != Selection::default());
    let mut draw = |settings: &Settings| {
        let length = 1024 + BYTES_PER_INSTRUCTION * settings.size as usize;
        let mut bytes = vec![0; if is_restricted { UNDOING_FACTOR * length } else { length }];
        random.fill_bytes(&mut bytes);
        generate(&mut Unstructured::new(&bytes), settings)
    };
    if is_restricted { restrict::first_admitted(settings, stream, draw) } else { draw(settings) }
}

impl<'a> Generator<'a> {
    fn new(mut choices: Choices<'a>, settings: &'a Settings, nesting: Nesting) -> Generator<'a> {
        let mut module = Module { release: settings.release, ..Module::default() };
        module.oracle = settings.repertoire.as_ref().map(|it| it.oracle.clone());
        let granule = settings.target.scalable_vectors.map(|registers| registers.granule_bits);
        let layout = settings.layout.clone();
        module.types.set_layout(granule.into_iter().fold(layout, DataLayout::with_granule));
        let outside = Function::new("", Signature::new(&[], Type::Void));
        Generator {
            swarm: Swarm::new(&mut choices, settings),
            choices,
            settings,
            constants: Default::default(),
            module,
            decisions: Default::default(),
            globals: Vec::new(),
            counted: Vec::new(),
            sink: None,
            callees: Vec::new(),
            emitted: 0,
            body: Body::new(FunctionId::from_u32(0), outside, nesting),
        }
    }

    /// Runs inputs, and edits the program to match what was decided on the way.
    fn settle(self, headers: Headers, entry: &Callee, input_seed: u64) -> Case {
        let Generator { mut module, mut decisions, constants, settings, swarm, .. } = self;
        let parameters = entry.signature.parameters.iter().zip(&entry.roles);
        let domains = parameters.map(|(parameter, role)| role.domain(parameter.ty)).collect();
        let mut drawer = Drawer::new(&module, entry.id, domains, constants.recent(), input_seed);
        decisions.prepare(&module);
        let mut interpreter =
            Interpreter::observed(&module, decisions).with_vector_length(swarm.vector_length);
        let steps = interpreter.limits.steps;
        let (mut trials, mut dropped_inputs) = (Vec::new(), 0);
        for &wanted in settings.groups() {
            let (attempts, patience) = (2 * wanted as u32, wanted as u64);
            let quota = Quota { focus: Focus::OneWave, wanted, attempts, steps, patience };
            let mut sample = search(&mut interpreter, entry.id, &mut drawer, &[quota], |_| false);
            sample.make_up(wanted, true);
            trials.append(&mut sample.trials);
            dropped_inputs += sample.stops.len() as u32;
        }
        let decisions = interpreter.observer;
        if decisions.is_stale {
            dropped_inputs += trials.drain(..).len() as u32;
        }
        let is_outdated = decisions.has_waived_contraction();
        let executed_instructions = decisions.apply(&mut module);
        let mut case = Case {
            headers,
            module,
            entry: entry.id,
            trials,
            dropped_inputs,
            executed_instructions,
        };
        if is_outdated {
            case.run_again();
        }
        annotate::annotate(&mut case, settings, swarm.features, input_seed);
        case
    }
}

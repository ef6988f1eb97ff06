//! Mutation and crossover of programs, for libFuzzer.
//!
//! The corpus is `.ll` text with `run` lines, so it outlives changes to the generator. Whatever is
//! returned is a valid program that is defined on its inputs. Bytes that are not one drive the
//! generator. Each result depends only on the arguments.

mod changes;

use std::cell::RefCell;

use arbitrary::Unstructured;
use phizz_engine::Target;
use phizz_ir::text;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

use crate::case::Case;
use crate::compiler::{Compiler, Engine};
use crate::generate::{self, Settings};
use crate::reduce;
use crate::setup::Setup;

const ATTEMPTS: usize = 12;
/// Keeps a loop that a mutation made long from slowing every descendant.
const MOST_STEPS: u64 = 5000;
/// A little more than the text that a generated instruction takes, with its share of the inputs.
const BYTES_PER_INSTRUCTION: usize = 70;

thread_local! {
    /// The last program that was made. libFuzzer tests it next, which then needs no parsing.
    static LAST: RefCell<Option<(Vec<u8>, Case, Target)>> = const { RefCell::new(None) };
}

/// What programs are for.
#[derive(Clone, Copy)]
pub struct Subject<'c, 't> {
    pub compiler: &'c dyn Compiler,
    pub targets: &'t [Target],
}

impl<'t> Subject<'static, 't> {
    pub fn engine(targets: &'t [Target]) -> Self {
        Subject { compiler: &Engine, targets }
    }
}

/// The case that any bytes stand for, and which of the targets it is for.
pub fn decode(bytes: &[u8], subject: Subject) -> (Case, Target) {
    let targets = subject.targets;
    let last = LAST
        .with_borrow_mut(|last| last.take_if(|last| last.0 == bytes && targets.contains(&last.2)));
    if let Some((_, case, target)) = last {
        return (case, target);
    }
    let setup = Setup::new(subject.compiler);
    let mut program = text::parse_bytes(bytes).unwrap_or_default();
    program.module.strip();
    let named = program.headers.target.as_ref().and_then(|name| name.parse().ok());
    let target = named
        .filter(|named| targets.contains(named))
        .unwrap_or(targets[bytes.len() % targets.len()]);
    let settings = setup.settings(target);
    let entry = program.runs.first().map(|run| run.function).or(program
        .module
        .functions
        .keys()
        .next_back());
    let read = entry.and_then(|entry| Case::of(&program, entry, settings.layout.clone()));
    let mut case =
        read.unwrap_or_else(|| generate::generate(&mut Unstructured::new(bytes), &settings));
    setup.override_headers(&mut case.headers, target);
    (case, target)
}

/// A program of at most `room` bytes that is like `bytes`, or now and then a new one. It is empty
/// if none fits. With less room than `bytes` take, as under `cargo fuzz tmin`, it only shrinks.
pub fn mutate(bytes: &[u8], room: usize, seed: u32, subject: Subject) -> Vec<u8> {
    let random = &mut Random::seed_from_u64(seed.into());
    let is_shrinking = room <= bytes.len();
    if !is_shrinking && random.random_ratio(1, 3) {
        return fresh(room, random, subject);
    }
    let (case, target) = decode(bytes, subject);
    let attempt = |_| {
        let draft = match is_shrinking || random.random_ratio(1, 6) {
            true => reduce::shrink_somehow(&case, random.random())?,
            false => changes::change(&case, target, random),
        };
        encode(reduce::settle(&draft, MOST_STEPS)?, target, room)
    };
    let found = (0..ATTEMPTS).find_map(attempt);
    found.unwrap_or_else(|| fresh(room, random, subject))
}

/// The first program with a call of the second in it, or else a mutation of the first.
pub fn cross(first: &[u8], second: &[u8], room: usize, seed: u32, subject: Subject) -> Vec<u8> {
    let random = &mut Random::seed_from_u64(seed.into());
    let crossed = (first.len() + second.len() <= room + room / 2).then(|| {
        let ((case, target), (other, _)) = (decode(first, subject), decode(second, subject));
        encode(reduce::settle(&changes::call(&case, other, random), MOST_STEPS)?, target, room)
    });
    crossed.flatten().unwrap_or_else(|| mutate(first, room, seed, subject))
}

fn fresh(room: usize, random: &mut Random, subject: Subject) -> Vec<u8> {
    let (setup, target) = (
        Setup::new(subject.compiler),
        subject.targets[random.random_range(..subject.targets.len())],
    );
    let largest = (room / BYTES_PER_INSTRUCTION).min(300);
    let attempt = |attempt: usize| {
        let settings =
            Settings { size: (largest / (1 + attempt)).max(1) as u32, ..setup.settings(target) };
        let mut case = generate::from_seed(random.random(), 0, &settings);
        setup.override_headers(&mut case.headers, target);
        case.trials.truncate(4);
        encode(case, target, room)
    };
    (0..ATTEMPTS).find_map(attempt).unwrap_or_default()
}

/// The text of a case, with fewer inputs if that makes it fit.
fn encode(mut case: Case, target: Target, room: usize) -> Option<Vec<u8>> {
    while !case.trials.is_empty() {
        let bytes = case.to_program().to_string().into_bytes();
        if bytes.len() <= room {
            LAST.set(Some((bytes.clone(), case, target)));
            return Some(bytes);
        }
        case.trials.truncate(case.trials.len() / 2);
    }
    None
}

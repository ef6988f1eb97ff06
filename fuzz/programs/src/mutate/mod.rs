//! Mutation and crossover of programs, for libFuzzer.
//!
//! The corpus is `.ll` text with `run` lines, so it outlives changes to the generator. Whatever is
//! returned is a valid program that is defined on its inputs. Bytes that are not one drive the
//! generator. Each result depends only on the arguments, of which `choices` has the generator's
//! settings for each target.

mod changes;

use std::cell::RefCell;

use arbitrary::Unstructured;
use phizz_ir::text;
use phizz_platform::Target;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

use crate::case::Case;
use crate::edit::{random_edit, settle};
use crate::generate::{self, Settings};

const ATTEMPTS: usize = 12;
/// Keeps a loop that a mutation made long from slowing every descendant.
const MOST_STEPS: u64 = 5000;
/// A little more than the text that a generated instruction takes, with its share of the inputs.
const BYTES_PER_INSTRUCTION: usize = 70;

thread_local! {
    /// The last program that was made. libFuzzer tests it next, which then needs no parsing.
    static LAST: RefCell<Option<(Vec<u8>, Case, Target)>> = const { RefCell::new(None) };
}

/// The case that any bytes stand for, and the settings of its target.
pub fn decode<'a>(bytes: &[u8], choices: &'a [Settings]) -> (Case, &'a Settings) {
    let of = |target| choices.iter().find(|settings| settings.target == target);
    let last = LAST.with_borrow_mut(|last| last.take_if(|last| last.0 == bytes));
    if let Some(found) = last.and_then(|(_, case, target)| Some((case, of(target)?))) {
        return found;
    }
    let mut program = text::parse_bytes(bytes).unwrap_or_default();
    program.module.strip();
    let named = program.headers.target.as_ref().and_then(|name| of(name.parse().ok()?));
    let settings = named.unwrap_or(&choices[bytes.len() % choices.len()]);
    let last_function = program.module.functions.keys().next_back();
    let entry = program.runs.first().map(|run| run.function).or(last_function);
    let read = entry.and_then(|entry| Case::of(&program, entry, settings.layout.clone()));
    let mut case =
        read.unwrap_or_else(|| generate::generate(&mut Unstructured::new(bytes), settings));
    case.headers.target = Some(settings.target.to_string());
    (case, settings)
}

/// A program of at most `room` bytes that is like `bytes`, or now and then a new one. It is empty
/// if none fits. With less room than `bytes` take, as under `cargo fuzz tmin`, it only shrinks.
pub fn mutate(bytes: &[u8], room: usize, seed: u32, choices: &[Settings]) -> Vec<u8> {
    let random = &mut Random::seed_from_u64(seed.into());
    let is_shrinking = room <= bytes.len();
    if !is_shrinking && random.random_ratio(1, 3) {
        return fresh(room, random, choices);
    }
    let (case, settings) = decode(bytes, choices);
    let attempt = |_| {
        let draft = match is_shrinking || random.random_ratio(1, 6) {
            true => random_edit(&case, random.random())?,
            false => changes::change(&case, settings, random),
        };
        encode(settle(&draft, MOST_STEPS)?, settings.target, room)
    };
    let found = (0..ATTEMPTS).find_map(attempt);
    found.unwrap_or_else(|| fresh(room, random, choices))
}

/// The first program with a call of the second in it, or else a mutation of the first.
pub fn cross(first: &[u8], second: &[u8], room: usize, seed: u32, choices: &[Settings]) -> Vec<u8> {
    let random = &mut Random::seed_from_u64(seed.into());
    let crossed = (first.len() + second.len() <= room + room / 2).then(|| {
        let ((case, settings), (other, _)) = (decode(first, choices), decode(second, choices));
        encode(settle(&changes::call(&case, other, random), MOST_STEPS)?, settings.target, room)
    });
    crossed.flatten().unwrap_or_else(|| mutate(first, room, seed, choices))
}

fn fresh(room: usize, random: &mut Random, choices: &[Settings]) -> Vec<u8> {
    let settings = &choices[random.random_range(..choices.len())];
    let largest = (room / BYTES_PER_INSTRUCTION).min(300);
    let attempt = |attempt: usize| {
        let settings =
            Settings { size: (largest / (1 + attempt)).max(1) as u32, ..settings.clone() };
        let mut case = generate::from_seed(random.random(), 0, &settings);
        case.trials.truncate(4);
        encode(case, settings.target, room)
    };
    (0..ATTEMPTS).find_map(attempt).unwrap_or_default()
}

/// The text of a case, with fewer inputs if that makes it fit.
fn encode(mut case: Case, target: Target, room: usize) -> Option<Vec<u8>> {
    case.headers.target = Some(target.to_string());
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

//! Mutation and crossover of programs as bytes, for libFuzzer.
//!
//! The corpus is `.ll` text with `run` lines, so it outlives changes to the generator. Whatever is
//! returned is a valid program that is defined on its inputs. Bytes that are not one drive the
//! generator. Each result depends only on the arguments, of which `targets` has the generator's
//! settings for each target.

use std::cell::RefCell;

use arbitrary::Unstructured;
use phizz_ir::input::choices::Choices;
use phizz_ir::text;
use phizz_platform::Target;

use super::{SPLICE, mutant};
use crate::case::Case;
use crate::edit::{random_edit, settle};
use crate::generate::{self, Settings};

const ATTEMPTS: usize = 12;
/// Keeps a loop that an edit made long from slowing every descendant.
const MOST_STEPS: u64 = 5000;
/// A little more than the text that a generated instruction takes, with its share of the inputs.
const BYTES_PER_INSTRUCTION: usize = 70;

thread_local! {
    /// The last program that was made. libFuzzer tests it next, which then needs no parsing.
    static LAST: RefCell<Option<(Vec<u8>, Case, Target)>> = const { RefCell::new(None) };
}

/// The case that any bytes stand for, and the settings of its target.
pub fn decode<'a>(bytes: &[u8], targets: &'a [Settings]) -> (Case, &'a Settings) {
    let of = |target| targets.iter().find(|settings| settings.target == target);
    let last = LAST.with_borrow_mut(|last| last.take_if(|last| last.0 == bytes));
    if let Some(found) = last.and_then(|(_, case, target)| Some((case, of(target)?))) {
        return found;
    }
    let mut program = text::parse_bytes(bytes).unwrap_or_default();
    program.module.strip();
    let named = program.headers.target.as_ref().and_then(|name| of(name.parse().ok()?));
    let settings = named.unwrap_or(&targets[bytes.len() % targets.len()]);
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
pub fn mutate(bytes: &[u8], room: usize, seed: u32, targets: &[Settings]) -> Vec<u8> {
    let choices = &mut Choices::new(&[], seed.into());
    let is_shrinking = room <= bytes.len();
    if !is_shrinking && choices.percent(33) {
        return fresh(room, choices, targets);
    }
    let (mut case, settings) = decode(bytes, targets);
    if let Some(range) =
        settings.registers.as_ref().filter(|_| !is_shrinking && choices.percent(20))
    {
        case.headers.registers = Some(choices.between(*range.start(), *range.end()));
    }
    let attempt = |_| {
        let changed = match is_shrinking {
            true => settle(&random_edit(&case, choices.word())?, MOST_STEPS)?,
            false => mutant(&case, &[], settings, choices)?,
        };
        encode(changed, settings.target, room)
    };
    let found = (0..ATTEMPTS).find_map(attempt);
    found.unwrap_or_else(|| fresh(room, choices, targets))
}

/// The first program with the second spliced into it, or else a mutation of the first.
pub fn cross(first: &[u8], second: &[u8], room: usize, seed: u32, targets: &[Settings]) -> Vec<u8> {
    let choices = &mut Choices::new(&[], seed.into());
    let crossed = (first.len() + second.len() <= room + room / 2).then(|| {
        let ((case, settings), (other, _)) = (decode(first, targets), decode(second, targets));
        encode(SPLICE.mutant(&case, &[&other], settings, choices)?, settings.target, room)
    });
    crossed.flatten().unwrap_or_else(|| mutate(first, room, seed, targets))
}

fn fresh(room: usize, choices: &mut Choices, targets: &[Settings]) -> Vec<u8> {
    let settings = &targets[choices.index(targets.len())];
    let largest = (room / BYTES_PER_INSTRUCTION).min(300);
    let attempt = |attempt: usize| {
        let settings =
            Settings { size: (largest / (1 + attempt)).max(1) as u32, ..settings.clone() };
        let mut case = generate::from_seed(choices.word(), 0, &settings);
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

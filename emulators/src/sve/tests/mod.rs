//! Holds every form against outside judges: QEMU for values, and `llvm-mc` for which words and
//! which pairs are legal. The words come from the forms' patterns, so a new form is tested too.

mod calls;
mod legality;
mod values;

use std::io::{Seek, Write};
use std::process::{Command, Output};

use super::decode::{Form, decode};
use crate::Junk;

const LLVM_MC: [&str; 3] = ["llvm-mc-22", "-triple=aarch64", "-mattr=+sve2"];

pub fn run_tool(command: &[&str], input: &[u8]) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    let output = Command::new(command[0]).args(&command[1..]).stdin(file).output();
    output.unwrap_or_else(|error| panic!("cannot run {}: {error}; try ./run test", command[0]))
}

/// A line of assembly for each word. LLVM must find none of them invalid or unpredictable.
fn disassemble(words: &[u32]) -> Vec<String> {
    let line = |word: &u32| word.to_le_bytes().map(|byte| format!("{byte:#x}")).join(" ") + "\n";
    let input: String = words.iter().map(line).collect();
    let output = run_tool(&[&LLVM_MC[..], &["-disassemble"]].concat(), input.as_bytes());
    assert!(output.stderr.is_empty(), "{:.3000}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let lines = text.lines().map(|line| line.trim().replace('\t', " "));
    let lines: Vec<_> = lines.filter(|line| !line.starts_with(['.', '/'])).collect();
    assert_eq!(lines.len(), words.len());
    lines
}

fn executor() -> super::SveExecutor {
    super::SveExecutor::new(phizz_platform::Target::SVE.machine.cpu().unwrap()).unwrap()
}

fn pick<T: Copy>(junk: &mut Junk, choices: &[T]) -> T {
    choices[junk.word() as usize % choices.len()]
}

/// Spreads the low bits of `value` over the set bits of `places`.
fn deposit(value: u32, places: u32) -> u32 {
    let places = (0..32).filter(|place| places >> place & 1 == 1);
    places.enumerate().map(|(index, place)| (value >> index & 1) << place).sum()
}

/// For each operation and size that a form has, `count` words. Their operands are often extreme,
/// and so often the same register.
fn variants(form: &Form, count: usize, junk: &mut Junk) -> Vec<Vec<u32>> {
    let (ones, chooser) = (form.bits("1"), form.bits("os"));
    let operands = ('a'..='z').filter(|letter| !"os".contains(*letter));
    let operands: Vec<u32> =
        operands.map(|letter| form.bits(&letter.to_string())).filter(|&bits| bits != 0).collect();
    let mut draw = |choice| {
        let operand = |&places: &u32| {
            let random = junk.word() as u32;
            deposit(pick(junk, &[0, 2, u32::MAX, random % 16, random, random, random]), places)
        };
        ones | deposit(choice, chooser) | operands.iter().map(operand).sum::<u32>()
    };
    let words = |choice| {
        let drawn = std::iter::repeat_with(|| draw(choice)).take(16 * count);
        drawn.filter(|&word| decode(word).is_some()).take(count).collect::<Vec<_>>()
    };
    let all = (0..1 << chooser.count_ones()).map(words).filter(|words| !words.is_empty());
    let all: Vec<_> = all.collect();
    assert!(!all.is_empty(), "nothing decodes as {}", form.pattern);
    all
}

//! Holds the rules against `llvm-mc`, which must know nothing that they call undefined.

use std::collections::HashSet;

use super::{UNDEFINED, aarch64, x86};
use crate::sve::tests::run_tool;
use crate::{CallError, Junk};

/// The indices of the runs of bytes at whose start LLVM gives a warning with these words.
fn warned(options: &[&str], runs: &[Vec<u8>], warning: &str) -> HashSet<usize> {
    let input: String = runs.iter().map(|bytes| format!("{bytes:?}\n")).collect();
    let output = run_tool(&[&["llvm-mc-22", "-disassemble"], options].concat(), input.as_bytes());
    let index = |line: &str| {
        let (number, rest) = line.strip_prefix("<stdin>:")?.split_once(":2: warning: ")?;
        rest.starts_with(warning).then_some(number.parse::<usize>().ok()? - 1)
    };
    String::from_utf8(output.stderr).unwrap().lines().filter_map(index).collect()
}

fn rule<T>(verdict: Result<T, CallError>) -> Option<&'static str> {
    match verdict {
        Err(CallError::IllegalInstruction { rule, .. }) => Some(rule),
        _ => None,
    }
}

#[test]
fn llvm_knows_no_aarch64_word_that_is_called_undefined() {
    let junk = &mut Junk::new(4);
    let words = Vec::from_iter((0..100_000).map(|_| junk.word() as u32));
    let runs = Vec::from_iter(words.iter().map(|word| word.to_le_bytes().to_vec()));
    let warned = |features, warning| warned(&["-triple=aarch64", features], &runs, warning);
    let (invalid, doubtful) = (warned("-mattr=+all", "invalid"), warned("-mattr=+all", "potent"));
    let beyond_basics = warned("-mattr=+sve", "invalid");
    let mut noticed = 0;
    for (index, &word) in words.iter().enumerate() {
        let verdict = aarch64::check(word, 0);
        let is_reserved =
            verdict.is_ok() && aarch64::looks_basic(word) && beyond_basics.contains(&index);
        let is_undefined = is_reserved || rule(verdict) == Some(UNDEFINED);
        // LLVM does not look at the unused register field of an exclusive store.
        let is_excused = doubtful.contains(&index) || word & 0x3fe0_0000 == 0x0800_0000;
        assert!(!is_undefined || invalid.contains(&index) || is_excused, "{word:#x}");
        noticed += usize::from(is_undefined && invalid.contains(&index));
    }
    println!("{noticed} of {} invalid words are called undefined", invalid.len());
    assert!(noticed > invalid.len() * 95 / 100);
}

#[test]
fn llvm_knows_no_x86_64_opcode_that_is_called_undefined() {
    let legacy = [&[][..], &[0x66], &[0xf2], &[0xf3], &[0x48]].into_iter().flat_map(|prefix| {
        [&[][..], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]].map(|map| [prefix, map].concat())
    });
    let vex = (0..8).flat_map(|map| {
        (0..16).map(move |it| vec![0xc4, 0xe0 | map, it << 4 & 0x80 | 0x78 | it & 7])
    });
    let runs = legacy.chain(vex).flat_map(|start| {
        let run =
            move |opcode, operands| [&start[..], &[opcode, operands, 0x08], &[0x90; 10]].concat();
        (0..=255).flat_map(move |opcode| [0x14, 0xd1].map(|operands| run(opcode, operands)))
    });
    let is_undefined = |run: &[u8]| rule(x86::check(64, run, 0)) == Some(UNDEFINED);
    // LLVM overlooks a prefix or a W bit that an instruction may not have.
    let is_overlooked = |run: &[u8]| match *run {
        [0xc4, map, fields, ref rest @ ..] => {
            !is_undefined(&[&[0xc4, map, fields ^ 0x80], rest].concat())
        }
        // It prints this prefix as an instruction.
        [0xf3, 0xc6 | 0xc7, ..] => true,
        [0x66 | 0xf2 | 0xf3 | 0x48 | 0xf0, ref rest @ ..] => rest[0] == 0xf0 || !is_undefined(rest),
        _ => false,
    };
    let runs = Vec::from_iter(runs.filter(|run| is_undefined(run) && !is_overlooked(run)));
    let invalid = warned(&["-triple=x86_64"], &runs, "invalid");
    let known = runs.iter().enumerate().filter(|(index, _)| !invalid.contains(index));
    let known = Vec::from_iter(known.map(|(_, run)| format!("{:02x?}", &run[..6])));
    assert!(runs.len() > 10_000 && known.is_empty(), "{}", known.join("\n"));
}

//! What the decoder and the pairing check accept.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{LLVM_MC, disassemble, run_tool, variants};
use crate::sve::decode::{Form, decode};
use crate::sve::prefix::PrefixError;
use crate::{Call, Executor, Image, Junk, Region};

#[test]
fn llvm_knows_every_word_that_decodes() {
    let junk = &mut Junk::new(2);
    let mut words: Vec<u32> =
        Form::all().flat_map(|form| variants(form, 4, junk)).flatten().collect();
    // A fixed bit that a pattern leaves open shows in words that were not made from it.
    words.extend((0..200_000).map(|_| junk.word() as u32).filter(|&word| decode(word).is_some()));
    disassemble(&words);
}

#[test]
fn patterns_have_32_bits() {
    for form in Form::all() {
        assert_eq!(form.pattern.replace(' ', "").len(), 32, "{}", form.pattern);
    }
}

/// Prefixes that suit `word` if any does, and others that differ from those in one field.
fn prefixes(word: u32) -> Vec<u32> {
    let (destination, low, high) = (word & 31, word >> 10 & 7, word >> 16 & 7);
    let unpredicated = 0x0420_bc00 | 7 << 5 | destination;
    let mut prefixes = vec![unpredicated, unpredicated ^ 1];
    for (size, predicate) in (0..4).map(|size| (size, low)).chain([(word >> 22 & 3, high)]) {
        let is_merging = word >> 5 & 1;
        prefixes.push(0x0410_2000 | size << 22 | is_merging << 16 | predicate << 10 | destination);
    }
    prefixes
}

#[test]
fn the_pairing_check_agrees_with_llvm_mc() {
    let junk = &mut Junk::new(3);
    let mut words = Vec::new();
    for form in Form::all() {
        let is_sve = form.bits("1") >> 25 & 15 == 2;
        for variant in variants(form, 1, junk).iter().take(if is_sve { usize::MAX } else { 1 }) {
            // Each source in turn is also the destination.
            let word = variant[0];
            let aliased = [5, 16].map(|low| word & !(31 << low) | (word & 31) << low);
            words.extend(aliased.into_iter().chain([word]).filter(|&word| decode(word).is_some()));
        }
    }
    let pairs =
        words.iter().flat_map(|&word| prefixes(word).into_iter().map(move |prefix| [prefix, word]));
    let pairs: Vec<_> = pairs.collect();
    let lines = disassemble(pairs.as_flattened());
    let source: String = lines.chunks(2).map(|pair| pair.join("\n") + "\nnop\n").collect();
    let output = run_tool(&[&LLVM_MC[..], &["-filetype=null"]].concat(), source.as_bytes());
    let messages = String::from_utf8(output.stderr).unwrap();
    let rejected: HashSet<usize> = (messages.lines().filter(|line| line.contains("movprfx")))
        .filter_map(|line| line.strip_prefix("<stdin>:")?.split(':').next()?.parse().ok())
        .collect();

    let (mut verdicts, mut disputed) = (HashSet::new(), Vec::new());
    for (index, (pair, text)) in pairs.iter().zip(lines.chunks(2)).enumerate() {
        let [prefix, next] = pair.map(|word| decode(word).unwrap().pairing);
        let verdict = prefix.check(next);
        verdicts.insert(format!("{verdict:?}"));
        // LLVM lets a predicated prefix pass before a pairwise instruction, and Arm does not.
        let is_pairwise = text[1].split(' ').next().unwrap().ends_with('p');
        let is_excused = is_pairwise && verdict == Err(PrefixError::Predicated);
        if verdict.is_err() != rejected.contains(&(3 * index + 2)) && !is_excused {
            disputed.push(format!("{}: {verdict:?}", text.join("; ")));
        }
    }
    assert!(disputed.is_empty(), "llvm-mc differs on\n{}", disputed.join("\n"));
    assert_eq!(verdicts.len(), 7, "every rule is broken by some pair: {verdicts:?}");
    println!("{} pairs, of which {} are illegal", pairs.len(), rejected.len());
}

/// Any word, or one that fits a form.
fn any_word() -> impl Strategy<Value = u32> {
    let layouts: Vec<_> = Form::all().map(|form| (form.bits("01"), form.bits("1"))).collect();
    let fitted = (prop::sample::select(layouts), any::<u32>());
    prop_oneof![1 => any::<u32>(), 7 => fitted.prop_map(|((fixed, ones), word)| word & !fixed | ones)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_bytes_panic_or_hang(
        words in prop::collection::vec(any_word(), 0..300),
        tail in prop::collection::vec(any::<u8>(), 0..4),
        granules in 1..=16u32,
        seed: u64,
    ) {
        let code: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).chain(tail).collect();
        let entries = (0..code.len() as u64).step_by(4).chain([1]).map(|offset| Region::Code.base() + offset);
        let mut executor = super::executor();
        executor.set_vector_length(128 * granules);
        executor.load(&Image { code, functions: vec![Region::Code.base(), seed], ..Image::default() });
        for entry in entries {
            let call = Call { entry, arguments: &[], buffers: &[], fuel: 20, seed };
            let mut outcome = || executor.call(&call).map(|returned| returned.result);
            prop_assert_eq!(outcome(), outcome());
        }
    }
}

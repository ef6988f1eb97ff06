//! The ownership verifier, on files with one fault each, and against a search of every path.

use std::collections::HashSet;
use std::fmt::Write;

use phizz_ir::text::parse;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CASES: &str = include_str!("cases.ll");

fn declarations() -> &'static str {
    CASES.split("; case: ").next().unwrap()
}

#[test]
fn each_fault_is_reported_at_its_line() {
    for case in CASES.split("; case: ").skip(1) {
        let text = format!("{}; {case}", declarations());
        let expected = (text.lines().zip(1..))
            .find_map(|(line, number)| Some((number, line.split_once("; error: ")?.1)));
        match (parse(&text), expected) {
            (Ok(_), None) => {}
            (Err(error), Some((line, message))) => {
                assert!(
                    error.line == line && error.to_string().contains(message),
                    "{error}\n{case}"
                );
            }
            (result, _) => panic!("{:?}\n{case}", result.err()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Nothing,
    Read,
    Destroy,
}

/// A block leads to the next and to one other. The last returns.
type Blocks = [(Action, usize)];

fn text_of(blocks: &Blocks) -> String {
    let mut text =
        format!("{}define void @f(%phizz.ref %r, i1 %c) {{\nbr label %b0\n", declarations());
    for (index, (action, other)) in blocks.iter().enumerate() {
        let action = match action {
            Action::Nothing => "",
            Action::Read => "call i64 @phizz.read(%phizz.ref %r)",
            Action::Destroy => "call void @phizz.destroy(%phizz.ref %r)",
        };
        let next = index + 1;
        writeln!(text, "b{index}:\n{action}\nbr i1 %c, label %b{next}, label %b{other}").unwrap();
    }
    format!("{text}b{}:\nret void\n}}", blocks.len())
}

fn is_right_on_every_path(blocks: &Blocks) -> bool {
    let (mut pending, mut seen) = (vec![(0, true)], HashSet::new());
    while let Some((index, is_alive)) = pending.pop() {
        match (blocks.get(index), is_alive) {
            (None, true) | (Some((Action::Read | Action::Destroy, _)), false) => return false,
            (Some(&(action, other)), _) if seen.insert((index, is_alive)) => {
                let is_alive = is_alive && !matches!(action, Action::Destroy);
                pending.extend([(index + 1, is_alive), (other, is_alive)]);
            }
            _ => {}
        }
    }
    true
}

/// A right function, whose loops lie before or after its destroy, with some blocks changed.
fn nearly_right() -> impl Strategy<Value = Vec<(Action, usize)>> {
    let action = prop::sample::select(&[Action::Nothing, Action::Read, Action::Destroy][..]);
    let changes = prop::collection::vec((0..8usize, action, 0..9usize), 0..3);
    (prop::array::uniform8(0..5usize), changes).prop_map(|(targets, changes)| {
        let block = |(index, target): (usize, usize)| match index {
            0..4 => (Action::Read, target),
            4 => (Action::Destroy, 5 + target % 4),
            _ => (Action::Nothing, 5 + target % 4),
        };
        let mut blocks: Vec<_> = targets.into_iter().enumerate().map(block).collect();
        changes.into_iter().for_each(|(index, action, other)| blocks[index] = (action, other));
        blocks
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_accepts_exactly_what_is_right_on_every_path(blocks in nearly_right()) {
        let text = text_of(&blocks);
        prop_assert_eq!(parse(&text).is_ok(), is_right_on_every_path(&blocks), "{}", text);
    }
}

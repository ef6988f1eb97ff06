//! The ownership balance on arbitrary graphs, irreducible ones included.

use std::fmt::Write;

use phizz_engine::{Pass, Trace};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{FILES, cases, only, optimised};

const BLOCKS: usize = 8;

/// What a block may do with a full `%a`. `#` is the block's number.
const ACTIONS: [&str; 6] = [
    "",
    "%r# = call %phizz.ref @phizz.load_copy(ptr %field)
     call void @phizz.destroy(%phizz.ref %r#)",
    "%r# = call %pair @phizz.load_copy.pair(ptr %a)
     call void @phizz.destroy.pair(%pair %r#)",
    "%r# = call %phizz.ref @phizz.load_borrow(ptr %a)
     call void @phizz.end_borrow(%phizz.ref %r#)",
    "%r# = call %phizz.ref @phizz.load_take(ptr %field)
     store %phizz.ref %r#, ptr %field",
    "call void @phizz.destroy_at(%phizz.ref poison, ptr %a)
     %r# = call %phizz.ref @phizz.make(ptr @two)
     store %phizz.ref %r#, ptr %a",
];

/// Three stores of one pair lead into the graph. Each block uses up two bits of `%path`.
fn program(entries: [usize; 3], blocks: &[(usize, [usize; 2])], paths: &[u32]) -> String {
    let mut text = FILES[1].split("\n\n; Three").next().unwrap().to_owned();
    for (way, path) in paths.iter().enumerate() {
        write!(text, "\n; run: @f({}, {path})", way % 3).unwrap();
    }
    text += "
        define void @f(i8 %way, i32 %path) {
        %a = alloca %pair
        %rest = alloca i32
        store i32 %path, ptr %rest
        %field = getelementptr %pair, ptr %a, i64 0, i32 1
        %first = call %phizz.ref @phizz.make(ptr @one)
        %second = call %phizz.ref @phizz.make(ptr @two)
        %half = insertvalue %pair poison, %phizz.ref %first, 0
        %both = insertvalue %pair %half, %phizz.ref %second, 1
        switch i8 %way, label %s0 [ i8 1, label %s1 i8 2, label %s2 ]\n";
    for (index, entry) in entries.iter().enumerate() {
        writeln!(text, "s{index}: store %pair %both, ptr %a\nbr label %b{entry}").unwrap();
    }
    for (index, &(action, [left, right])) in blocks.iter().enumerate() {
        let (action, next) = (ACTIONS[action], index + 1);
        let block = format!(
            "b#: {action}
            %bits# = load i32, ptr %rest
            %later# = lshr i32 %bits#, 2
            store i32 %later#, ptr %rest
            %turn# = trunc i32 %bits# to i2
            switch i2 %turn#, label %b{next} [ i2 1, label %b{left} i2 2, label %b{right} ]\n"
        );
        text += &block.replace('#', &index.to_string());
    }
    format!("{text}b{BLOCKS}: call void @phizz.destroy_at.pair(%pair poison, ptr %a)\nret void\n}}")
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_reference_is_consumed_once(
        entries in prop::array::uniform3(0..BLOCKS),
        blocks in prop::collection::vec(
            (prop_oneof![9 => 0..4usize, 1 => 4..ACTIONS.len()], prop::array::uniform2(0..=BLOCKS)),
            BLOCKS,
        ),
        paths in prop::array::uniform6(any::<u32>()),
    ) {
        let case = cases(&program(entries, &blocks, &paths)).remove(0);
        let mut objects = case.trials.iter().flat_map(|trial| &trial.expected.written);
        prop_assert!(objects.all(|object| object.bytes[..8] == [0; 8]));
        optimised(&case, &only(&[Pass::Memopt]), &mut Trace::default());
        optimised(&case, &only(&[Pass::Memopt, Pass::LowerOwnership]), &mut Trace::default());
    }
}

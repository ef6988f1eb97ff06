//! Properties of steps and rollbacks, on random arithmetic so narrow that every input is tried.

use std::fmt::Write;

use phizz_ir::input::{Argument, Input};
use phizz_ir::outcome::Scalar;
use phizz_ir::reference::Interpreter;
use phizz_ir::{FunctionId, Module};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Isa, Options, Trace};

const OPERATIONS: [&str; 22] = [
    "add",
    "add nsw",
    "add nuw",
    "add nsw nuw",
    "sub nsw",
    "sub nuw",
    "sub nsw nuw",
    "mul nsw",
    "mul nuw",
    "mul nsw nuw",
    "shl",
    "shl nsw",
    "shl nuw",
    "shl nsw nuw",
    "and",
    "and",
    "or",
    "or disjoint",
    "xor",
    "lshr",
    "lshr exact",
    "ashr",
];

/// A function of two `i3`s that returns all of its values that nothing else uses.
fn program(recipe: &[[Index; 4]]) -> Module {
    let mut widths = vec![3, 3];
    let mut is_used = vec![true, true];
    let mut body = String::new();
    for [kind, first, second, detail] in recipe {
        let id = widths.len();
        let left = id - 1 - first.index(6).saturating_sub(3).min(id - 1);
        let (from, other) = (widths[left], second.index(id));
        let (to, text) = match kind.index(7) {
            0 if from > 2 => {
                let (to, flag) = (from - 1 - second.index(2), detail.get(&["", "", "nsw", "nuw"]));
                (to, format!("trunc {flag} i{from} %v{left} to i{to}"))
            }
            0..3 => {
                let op = detail.get(&["sext", "sext", "zext", "zext nneg"]);
                let to = from + 1 + second.index(2);
                (to, format!("{op} i{from} %v{left} to i{to}"))
            }
            choice => {
                let right = match widths[other] == from && choice > 3 {
                    true => format!("%v{other}"),
                    false => second.index(1 << from.min(4)).to_string(),
                };
                (from, format!("{} i{from} %v{left}, {right}", detail.get(&OPERATIONS)))
            }
        };
        writeln!(body, "%v{id} = {text}").unwrap();
        widths.push(to);
        is_used.push(false);
        is_used[left] = true;
    }
    let results: Vec<_> = (0..widths.len()).filter(|&id| !is_used[id]).collect();
    let fields: Vec<_> = results.iter().map(|&id| format!("i{}", widths[id])).collect();
    let (ty, mut result) = (format!("{{ {} }}", fields.join(", ")), "poison".to_string());
    for (field, id) in results.into_iter().enumerate() {
        writeln!(body, "%r{id} = insertvalue {ty} {result}, i{} %v{id}, {field}", widths[id])
            .unwrap();
        result = format!("%r{id}");
    }
    let text = format!("define {ty} @f(i3 %v0, i3 %v1) {{\n{body}ret {ty} {result}\n}}");
    phizz_ir::text::parse(&text).unwrap().module
}

fn with_promoter(module: &mut Module, test: impl FnOnce(&mut Promoter)) {
    let (options, trace) = (&Options::new(Isa::AArch64), &mut Trace::default());
    let function = &mut module.functions[FunctionId::new(0)];
    test(&mut Promoter::new(function, &module.types, &mut Context { options, trace }));
}

/// Takes the first legal step, looking from a chosen instruction on.
fn take_step(promoter: &mut Promoter, choice: Index) {
    let mut values: Vec<_> = promoter.edits.all_instructions().collect();
    let start = choice.index(values.len());
    values.rotate_left(start);
    values.into_iter().find_map(|value| promoter.step(value));
}

/// The instructions in order, each with all that the transaction knows of it.
fn snapshot(edits: &Transaction) -> Vec<String> {
    let describe = |value| {
        let mut uses: Vec<_> = edits.uses().of(value).map(|at| (at.user, at.position)).collect();
        uses.sort();
        format!("{value} {:?} {:?} {uses:?}", edits[value], edits.origin(value))
    };
    edits.parameters().chain(edits.all_instructions()).map(describe).collect()
}

fn results(module: &Module) -> Vec<Scalar> {
    let mut interpreter = Interpreter::new(module);
    let run = |bits: u128| {
        let arguments = vec![Argument::Scalar(bits & 7), Argument::Scalar(bits >> 3)];
        let input = Input { arguments, ..Input::default() };
        interpreter.run(FunctionId::new(0), &input).unwrap().result
    };
    (0..64).flat_map(run).collect()
}

fn recipes() -> impl Strategy<Value = Vec<[Index; 4]>> {
    prop::collection::vec(any::<[Index; 4]>(), 2..10)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_rollback_to_any_point_gives_back_identical_ir(
        recipe in recipes(),
        actions in prop::collection::vec((0..4, any::<Index>()), 1..16),
    ) {
        with_promoter(&mut program(&recipe), |promoter| {
            let mut points = vec![(promoter.edits.point(), snapshot(&promoter.edits))];
            for (action, choice) in actions.into_iter().chain([(0, recipe[0][0])]) {
                if action == 0 {
                    points.truncate(1 + choice.index(points.len()));
                    let (point, expected) = points.last().unwrap();
                    promoter.edits.roll_back(*point);
                    assert_eq!(&snapshot(&promoter.edits), expected);
                    assert!(promoter.edits.is_intact());
                } else {
                    take_step(promoter, choice);
                    points.push((promoter.edits.point(), snapshot(&promoter.edits)));
                }
            }
        });
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_sequence_of_steps_refines(
        recipe in recipes(),
        choices in prop::collection::vec(any::<Index>(), 1..8),
    ) {
        let source = program(&recipe);
        let mut target = source.clone();
        with_promoter(&mut target, |promoter| {
            choices.into_iter().for_each(|choice| take_step(promoter, choice))
        });
        phizz_ir::validate(&target).unwrap();
        for (before, after) in results(&source).into_iter().zip(results(&target)) {
            prop_assert!(before == Scalar::Poison || before == after, "{source}{target}");
        }
    }
}

//! What programs do with floats, and how much of it is compared.

use std::collections::{HashMap, HashSet};

use phizz_ir::annotation::{Promise, Slot};
use phizz_ir::float::{Calculation, Classes, FloatOp, FloatPredicate, Format};
use phizz_ir::reference::{Interpreter, Observer, Site};
use phizz_ir::{Builder, Flags, Op, Position, Release, Type};
use phizz_platform::Target;
use phizz_programs::case::Case;
use phizz_programs::census::FloatCensus;
use phizz_programs::generate::{Features, Settings, from_seed};
use strum::VariantArray;

use crate::{check, nodes, outside, share_seen};

fn with_floats(target: Target) -> Settings {
    let usual = outside(target, Release::NEWEST);
    let features = usual.features - Features::LOOP_NESTS - Features::ADJACENT_RUNS;
    Settings { forced: Features::FLOAT_ARITHMETIC, features, ..usual }
}

fn programs(settings: &Settings, seed: u64, count: u64) -> impl Iterator<Item = Case> {
    (0..count).map(move |index| from_seed(seed, index, settings))
}

#[test]
fn float_programs_are_sound_on_each_target() {
    for target in Target::all() {
        programs(&with_floats(target), 10, 200).for_each(|case| check(&case));
    }
}

#[test]
fn a_third_of_default_programs_have_floats_and_nine_tenths_of_their_outcomes_are_compared() {
    for target in Target::all() {
        let mut census = FloatCensus::default();
        programs(&outside(target, Release::NEWEST), 11, 300).for_each(|case| census.add(&case));
        let (floats, compared) = (census.float_share(), census.compared_share());
        println!("{target}: {floats:.3} have floats, {compared:.3} compared");
        assert!(floats > 1.0 / 3.0 && compared > 0.9, "{target}: {census:?}");
    }
}

#[test]
fn the_census_counts_neither_open_bits_nor_unchanged_bytes() {
    let text = "@g = global [4 x float] zeroinitializer
        ; run: @f(1.0)
        define i32 @f(float %x) {
          %open = fadd reassoc float %x, 0.5
          store float %open, ptr @g
          %sum = fadd float %x, 0.5
          %bits = bitcast float %sum to i32
          ret i32 %bits
        }";
    let program = phizz_ir::text::parse(text).unwrap();
    let case = Case::of(&program, program.runs[0].function, Default::default()).unwrap();
    let mut census = FloatCensus::default();
    census.add(&case);
    assert_eq!((census.outcome_bits, census.compared_bits), (64, 32));
}

#[test]
fn floats_can_be_forced_into_nearly_every_program_and_are_in_none_unasked() {
    let share = |settings: &Settings| {
        let mut census = FloatCensus::default();
        programs(settings, 12, 200).for_each(|case| census.add(&case));
        census.float_share()
    };
    assert!(share(&with_floats(Target::AARCH64)) > 0.95);
    assert_eq!(share(&Settings { fixed_vectors: true, ..Settings::default() }), 0.0);
}

/// What the scalar sums, products and quotients of some runs gave.
#[derive(Default)]
struct Results {
    /// The `freeze`s that mark an operation, and then show its two operands if they are defined.
    markers: HashMap<(u32, u32), (usize, Calculation)>,
    operands: Vec<u128>,
    total: u32,
    finite: u32,
    inexact: u32,
    classes: HashMap<Classes, u32>,
}

impl Observer for &mut Results {
    fn freeze(&mut self, site: Site, bits: u128) {
        match self.markers.get(&(site.function.as_u32(), site.instruction.as_u32())) {
            Some((0, _)) => (self.total, self.operands) = (self.total + 1, Vec::new()),
            Some(&(_, calculation)) => {
                self.operands.push(bits);
                let [left, right] = self.operands[..] else { return };
                let (result, format) =
                    (calculation.rounded([left, right, 0]).unwrap(), calculation.format());
                self.finite += u32::from(format.is_finite(result.bits));
                self.inexact += u32::from(format.is_finite(result.bits) && !result.is_exact);
                *self.classes.entry(format.class(left)).or_default() += 1;
            }
            None => {}
        }
    }
}

#[test]
fn arithmetic_mostly_stays_finite_often_rounds_and_meets_every_class() {
    use FloatOp::*;
    let mut results = Results::default();
    for mut case in programs(&with_floats(Target::X86_64), 13, 400) {
        results.markers.clear();
        for (id, function) in &mut case.module.functions {
            for value in Vec::from_iter(function.all_instructions()) {
                let node = function[value].clone();
                let (Op::Float(op @ (FAdd | FSub | FMul | FDiv)), Type::Float(format)) =
                    (node.op, node.ty)
                else {
                    continue;
                };
                let mut builder = Builder::new(function, Position::Before(value));
                let shown = [builder.integer(node.ty, 0), node.operands[0], node.operands[1]];
                for (index, operand) in shown.into_iter().enumerate() {
                    let marker = builder.instruction(Op::Freeze, node.ty, &[operand]);
                    let meaning = (index, Calculation::alike(op, format));
                    results.markers.insert((id.as_u32(), marker.as_u32()), meaning);
                }
            }
        }
        let mut interpreter = Interpreter::observed(&case.module, &mut results);
        case.trials.iter().for_each(|trial| drop(interpreter.run(case.entry, &trial.input)));
    }
    let share = |count: u32| f64::from(count) / f64::from(results.total);
    println!(
        "finite {:.3}, rounded {:.3}, {:?}",
        share(results.finite),
        share(results.inexact),
        results.classes
    );
    assert!(share(results.finite) > 0.85 && share(results.inexact) > 1.0 / 3.0);
    assert!(
        results.classes.len() == 10 && results.classes.values().all(|&count| share(count) > 0.001)
    );
}

#[test]
fn few_operations_keep_a_guard() {
    let (mut operations, mut guards) = (0, 0);
    for case in programs(&with_floats(Target::X86_64), 14, 300) {
        for function in case.module.functions.values() {
            let is_guard = |test| match function[test].op {
                Op::FloatCompare(predicate) => predicate == FloatPredicate::Uno,
                op => op == Op::Binary(phizz_ir::BinaryOp::Or),
            };
            for node in function.nodes() {
                operations += u32::from(matches!(node.op, Op::Float(_)));
                let replaces = node.op == Op::Select && function[node.operands[1]].op.is_constant();
                guards +=
                    u32::from(replaces && node.ty.lane().is_float() && is_guard(node.operands[0]));
            }
        }
    }
    println!("{guards} guards for {operations} operations");
    assert!(guards > 0 && guards * 10 < operations);
}

#[test]
fn most_wrong_floats_are_seen() {
    assert!(share_seen(&with_floats(Target::X86_64), 100, |ty| ty.lane().is_float()) > 0.75);
}

#[test]
fn each_shape_has_every_format_operation_and_predicate_that_it_can() {
    let shapes = [
        (Target::X86_64, Type::is_scalar as fn(Type) -> bool, Format::VARIANTS.len()),
        (Target::AARCH64, Type::is_fixed_vector, 5),
        (Target::SVE, Type::is_scalable, 4),
    ];
    for (target, is_of_shape, format_count) in shapes {
        let (settings, mut operations, mut types) =
            (with_floats(target), HashSet::new(), HashSet::new());
        // Only a program with wide integers has lanes of over 64 bits.
        let wide =
            Settings { forced: settings.forced | Features::WIDE_INTEGERS, ..settings.clone() };
        for case in programs(&settings, 15, 3000).chain(programs(&wide, 16, 500)) {
            for function in case.module.functions.values() {
                for node in function.nodes().filter(|it| !it.operands.is_empty()) {
                    let source = function[node.operands[0]].ty;
                    operations.extend(is_of_shape(source).then_some(node.op));
                    types.extend(
                        (is_of_shape(source) && matches!(node.op, Op::Float(_))).then_some(source),
                    );
                }
            }
        }
        let formats =
            HashSet::<Format>::from_iter(types.iter().filter_map(|ty| ty.lane().as_float()));
        assert_eq!(formats.len(), format_count, "{target}: {formats:?}");
        let model = *types.iter().find(|ty| ty.lane() == Type::FLOAT).unwrap();
        let is_for_scalars = |op| matches!(op, FloatOp::ToHalfBits | FloatOp::FromHalfBits);
        let is_due = |&op: &FloatOp| {
            !op.is_approximate()
                && (model.is_scalar() || !is_for_scalars(op))
                && settings.takes_on_floats(op, model)
        };
        let wanted = (FloatOp::VARIANTS.iter().copied().filter(is_due).map(Op::Float))
            .chain(FloatPredicate::VARIANTS.iter().copied().map(Op::FloatCompare));
        assert_eq!(Vec::from_iter(wanted.filter(|op| !operations.contains(op))), [], "{target}");
    }
}

#[test]
fn flags_promises_and_long_signatures_appear() {
    let cases = Vec::from_iter(programs(&with_floats(Target::X86_64), 16, 2000));
    let flags = |suits: fn(Op) -> bool| {
        let all = cases.iter().flat_map(nodes).filter(|node| suits(node.op));
        all.fold(Flags::empty(), |flags, node| flags | node.flags)
    };
    let excluding = Flags::NNAN | Flags::NINF | Flags::NSZ;
    assert_eq!(flags(|op| matches!(op, Op::Float(_))), Flags::FAST_MATH | Flags::NNEG);
    assert_eq!(flags(|op| matches!(op, Op::FloatCompare(_))), Flags::NNAN | Flags::NINF);
    for suits in [|op| op == Op::Select, |op| op == Op::Phi, |op| matches!(op, Op::Call(_))] {
        assert_eq!(flags(suits), excluding);
    }
    assert!(
        cases
            .iter()
            .flat_map(nodes)
            .any(|it| matches!(it.op, Op::Float(op) if op.is_approximate()))
    );
    let functions = || cases.iter().flat_map(|case| case.module.functions.values());
    let promises = functions().flat_map(|function| function.annotations.promises());
    let slots = promises.filter(|it| matches!(it.1, Promise::NotInClasses(_))).map(|it| it.0);
    assert!(
        HashSet::<Slot>::from_iter(slots).is_superset(&[Slot::Result, Slot::Parameter(0)].into())
    );
    assert!(functions().any(|it| it.signature.passed().filter(|it| it.ty.is_float()).count() > 16));
}

#[test]
fn a_program_has_no_format_that_its_compiler_lacks() {
    let formats = |settings: Settings| {
        let cases = Vec::from_iter(programs(&settings, 17, 150));
        HashSet::<Format>::from_iter(
            cases.iter().flat_map(nodes).filter_map(|it| it.ty.lane().as_float()),
        )
    };
    let usual = [Format::Half, Format::Single, Format::Double];
    let old = |target| Settings { release: Release(16), ..with_floats(target) };
    assert_eq!(formats(old(Target::WAVE64)), usual.into());
    assert_eq!(
        formats(Settings { lacking_formats: vec![Format::Quad], ..old(Target::AARCH64) }),
        usual.into()
    );
}

//! What the generator and the mutator promise of every program, and of a campaign's programs together.

mod annotations;
mod floats;
mod instructions;
mod intrinsics;
mod kinds;
mod mutator;
mod selection;
mod wide;

use std::collections::HashSet;
use std::io::Write;
use std::process::{Command, Stdio};

use arbitrary::Unstructured;
use phizz_ir::float::FloatOp;
use phizz_ir::input::Argument;
use phizz_ir::outcome::{Outcome, Scalar};
use phizz_ir::reference::Interpreter;
use phizz_ir::text::{self, Context};
use phizz_ir::{
    BinaryOp, Builder, Builtin, CastOp, Direction, Flags, FunctionId, Node, Op, OverflowOp,
    Position, Predicate, Release, Sign, Triple, Type, UnaryOp, Value, Wide,
};
use phizz_platform::Target;
use phizz_programs::case::{Case, Trial};
use phizz_programs::generate::{Features, Settings, TRIALS, from_seed, generate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

/// The program is valid, no input was dropped, and a fresh strict run gives each outcome.
fn check(case: &Case) {
    let text = || case.to_program().to_string();
    if let Err(error) = phizz_ir::validate(&case.module) {
        panic!("{error}\n{}", text());
    }
    assert!(case.trials.len() >= TRIALS && case.dropped_inputs == 0, "{}", text());
    let mut interpreter =
        Interpreter::new(&case.module).with_vector_length(case.headers.vector_length);
    let result_width =
        case.module.types.bits(case.module.functions[case.entry].signature.result.ty);
    for trial in &case.trials {
        let fresh = interpreter.run(case.entry, &trial.input);
        let fresh = fresh.unwrap_or_else(|stop| panic!("{stop:?}\n{}", text()));
        assert!(fresh.steps <= trial.expected.steps);
        assert_eq!(Outcome { steps: trial.expected.steps, ..fresh }, trial.expected, "{}", text());
        let is_compared = |scalar: &Scalar| match *scalar {
            Scalar::Bits { defined, .. } => defined.count_ones() == result_width,
            Scalar::Address(_) => true,
            Scalar::Poison => false,
        };
        assert!(trial.expected.result.iter().all(is_compared), "{}", text());
    }
}

/// All that LLVM takes on a target, under its layout there.
fn settings_for(target: Target) -> Settings {
    let layout = Triple::new(target.triple).layout(Release::NEWEST).unwrap();
    Settings { target, layout, fixed_vectors: target.has_fixed_vectors, ..Settings::default() }
}

/// What has little to do with values, and would only thin those out in their tests.
const EFFECTS: Features = Features::ATOMICS
    .union(Features::DYNAMIC_ALLOCAS)
    .union(Features::INVOKES)
    .union(Features::STRINGS);

/// What `llc` of a release gets, but for the [`EFFECTS`].
fn outside(target: Target, release: Release) -> Settings {
    let mut features = (Settings::default().features | Features::OPTIONAL) - EFFECTS;
    features.set(Features::SCALABLE_EXPANSIONS | Features::OUTSIDE_CALLS, release.0 >= 16);
    let layout = Triple::new(target.triple).layout(release).unwrap();
    let widest_integer = if target.is_wave() { 64 } else { 128 };
    Settings { features, release, layout, widest_integer, ..settings_for(target) }
}

fn nodes(case: &Case) -> impl Iterator<Item = &Node> {
    let functions = case.module.functions.values();
    functions.flat_map(|function| function.all_instructions().map(|value| &function[value]))
}

fn is_verified(opt: &str, text: &str) -> bool {
    let mut command = Command::new(opt);
    command.args(["-passes=verify", "-disable-output"]).stdin(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    child.wait().unwrap().success()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_give_a_sound_case(
        bytes in prop::collection::vec(prop_oneof![any::<u8>(), Just(0), Just(255)], 0..2000),
        widest_integer in 64..=128u16,
        features in any::<u64>(),
        target in prop::sample::select(Vec::from_iter(Target::all())),
        release in Release::OLDEST.0..=Release::NEWEST.0,
    ) {
        let features = Features::from_bits_truncate(features);
        let settings = Settings { widest_integer, features, ..outside(target, Release(release)) };
        check(&generate(&mut Unstructured::new(&bytes), &settings));
    }
}

#[test]
fn each_installed_release_reads_its_programs_and_so_does_phizz() {
    let is_installed = |name: &String| Command::new(name).arg("--version").output().is_ok();
    let tools =
        (Release::OLDEST.0..=Release::NEWEST.0).map(|it| (Release(it), format!("opt-{it}")));
    let tools = Vec::from_iter(tools.filter(|(_, name)| is_installed(name)));
    assert!(!tools.is_empty(), "no `opt` is installed");
    for (release, name) in tools {
        for target in [Target::X86_64, Target::SVE] {
            let case = |index| {
                let forced = [Features::FLOAT_ARITHMETIC, Features::OPTIONAL][index as usize % 2];
                let prefix = format!("p{index}_");
                let usual = outside(target, release);
                let mut features = usual.features | EFFECTS;
                features.set(Features::OUTSIDE_CALLS, release.0 >= 16);
                from_seed(4, index, &Settings { features, forced, prefix, ..usual })
            };
            let mut program = case(0).to_program();
            (1..100).for_each(|index| program.append(case(index).to_program()));
            let text = text::for_release(&program, release);
            let read = text::parse_in(text.as_bytes(), &Context { layout: None, release }).unwrap();
            assert_eq!(read.module.functions.len(), program.module.functions.len());
            assert!(is_verified(&name, &text), "{name} on {target}");
        }
    }
}

#[test]
fn inputs_often_pair_the_lowest_integer_with_minus_one() {
    let has_pair = |index| {
        let case = from_seed(5, index, &Settings::default());
        let parameters = &case.module.functions[case.entry].signature.parameters;
        case.trials.iter().any(|trial| {
            let has = |bits: fn(u32) -> u128| {
                let mut arguments = parameters
                    .iter()
                    .map(|it| case.module.types.bits(it.ty))
                    .zip(&trial.input.arguments);
                arguments.any(|(width, it)| width >= 16 && *it == Argument::Scalar(bits(width)))
            };
            has(|width| 1 << (width - 1)) && has(phizz_ir::mask)
        })
    };
    let count = (0..300).filter(|&index| has_pair(index)).count();
    println!("{count} of 300");
    assert!(count >= 60, "{count}");
}

#[test]
fn vector_lengths_can_be_kept_to_the_powers_of_two() {
    let settings = Settings {
        target: Target::SVE,
        power_of_two_vectors: true,
        size: 10,
        ..Settings::default()
    };
    let lengths =
        (0..100).map(|index| from_seed(6, index, &settings).headers.vector_length.unwrap());
    assert_eq!(HashSet::<u32>::from_iter(lengths), HashSet::from([128, 256, 512, 1024, 2048]));
}

#[test]
fn runs_of_one_byte_give_sound_cases() {
    for byte in 0..=255 {
        for length in [0, 1, 4000] {
            check(&generate(&mut Unstructured::new(&vec![byte; length]), &Settings::default()));
        }
    }
}

#[test]
fn seeded_programs_are_sound_near_their_size_and_mostly_executed() {
    for (size, widest_integer, count) in
        [(100, 64, 4000), (100, 128, 2000), (30, 64, 1000), (3000, 128, 40)]
    {
        let settings = Settings { size, widest_integer, ..Settings::default() };
        let (mut total, mut executed, mut steps) = (0.0, 0.0, 0.0);
        for index in 0..count {
            let case = from_seed(1, index, &settings);
            check(&case);
            total += case.module.instruction_count() as f64;
            executed += f64::from(case.executed_instructions);
            steps += case.trials.iter().map(|trial| trial.expected.steps as f64).sum::<f64>();
        }
        let (mean, share, work) =
            (total / count as f64, executed / total, steps / total / TRIALS as f64);
        println!(
            "size {size}: mean {mean:.1}, executed {share:.3}, steps per instruction {work:.2}"
        );
        assert!((mean / f64::from(size) - 1.0).abs() < 0.2, "mean size {mean} for {size}");
        assert!(share > 0.93, "executed share {share}");
        assert!(work < 3.0, "{work} steps for each static instruction");
    }
}

#[test]
fn vector_programs_are_sound_mostly_on_vectors_and_of_every_length() {
    let settings = Settings { target: Target::SVE, ..Settings::default() };
    let (mut total, mut on_vectors, mut lengths) = (0, 0, HashSet::new());
    for index in 0..600 {
        let case = from_seed(1, index, &settings);
        check(&case);
        let text = case.to_program().to_string();
        assert_eq!(text::parse(&text).unwrap().to_string(), text);
        lengths.insert(case.headers.vector_length.unwrap());
        total += case.module.instruction_count();
        for function in case.module.functions.values() {
            let all = function.all_instructions();
            on_vectors += all.filter(|&value| function.is_on_vectors(&function[value])).count();
        }
    }
    println!("{on_vectors} of {total} instructions are on vectors");
    assert!(2 * on_vectors > total);
    assert_eq!(lengths.len(), 16);
}

#[test]
fn programs_are_sound_under_the_layout_of_each_target() {
    for target in Target::all() {
        let settings = Settings { widest_integer: 128, ..settings_for(target) };
        (0..400).for_each(|index| check(&from_seed(7, index, &settings)));
    }
}

#[test]
fn the_record_and_the_triple_agree_on_the_granule() {
    for target in Target::all() {
        let granule = Triple::new(target.triple).granule_bits();
        assert!(target.scalable_vectors.is_none_or(|it| it.granule_bits == granule), "{target}");
    }
}

#[test]
fn risc_v_programs_have_each_shape_length_and_group_and_nothing_of_sve() {
    let settings = settings_for("riscv64".parse().unwrap());
    let (mut shapes, mut lengths, mut sizes) = (HashSet::new(), HashSet::new(), HashSet::new());
    for case in (0..300).map(|index| from_seed(8, index, &settings)) {
        assert!(!nodes(&case).any(|it| matches!(it.op, Op::Vector(op) if op.is_sve_intrinsic())));
        let vectors = Vec::from_iter(nodes(&case).filter_map(|node| node.ty.as_vector()));
        shapes.insert(vectors.first().map(|shape| shape.scalable));
        lengths.insert(case.headers.vector_length.unwrap());
        let data = vectors.iter().filter(|shape| shape.scalable && shape.lane() != Type::BOOL);
        sizes.extend(data.map(|shape| shape.least_bits()));
    }
    assert_eq!(shapes, HashSet::from([None, Some(false), Some(true)]));
    assert_eq!(lengths, HashSet::from([128, 256, 512, 1024]));
    assert!(sizes.is_superset(&HashSet::from([16, 32, 64, 128, 256, 512])), "{sizes:?}");
}

#[test]
fn vectors_of_each_shape_have_every_operation_and_flag() {
    let settings = settings_for("riscv64".parse().unwrap());
    let cases = Vec::from_iter((0..2000).map(|index| from_seed(9, index, &settings)));
    for is_of_shape in [Type::is_fixed_vector, Type::is_scalable] {
        let all = Vec::from_iter(cases.iter().flat_map(nodes).filter(|it| is_of_shape(it.ty)));
        let wanted = (BinaryOp::VARIANTS.iter().copied().map(Op::Binary))
            .chain(UnaryOp::VARIANTS.iter().copied().map(Op::Unary))
            .chain(Predicate::VARIANTS.iter().copied().map(Op::Compare))
            .chain(Direction::VARIANTS.iter().copied().map(Op::Funnel))
            .chain([Op::ThreeWay(Sign::Signed), Op::Select, Op::Freeze, Op::Phi]);
        for op in wanted {
            let flags = all.iter().filter(|node| node.op == op).map(|node| node.flags);
            assert_eq!(flags.reduce(Flags::union), Some(op.allowed_flags()), "{op:?}");
        }
    }
}

#[test]
fn a_seed_and_an_index_fix_the_program() {
    let text = |seed, index| from_seed(seed, index, &Settings::default()).to_program().to_string();
    assert_eq!(text(3, 4), text(3, 4));
    assert_ne!(text(3, 4), text(4, 3));
}

/// Inverts an integer or scales a float that an instruction gives, and says whether some trial then ends differently.
fn is_seen(case: &Case, function: FunctionId, value: Value) -> bool {
    let mut module = case.module.clone();
    let body = &mut module.functions[function];
    let (ty, mut builder) = (body[value].ty, Builder::new(body, Position::After(value)));
    let wrong = match ty.lane() {
        Type::Float(format) => {
            let factor = builder.integer(ty, format.nearest(-2.0));
            builder.instruction(Op::Float(FloatOp::FMul), ty, &[value, factor])
        }
        _ => {
            let ones = builder.wide_integer(ty, Wide::MAX);
            builder.binary(BinaryOp::Xor, value, ones)
        }
    };
    body.map_operands(|operand| if operand == value { wrong } else { operand });
    body[wrong].operands[0] = value;
    let mut interpreter = Interpreter::new(&module).with_vector_length(case.headers.vector_length);
    interpreter.limits.steps = 20_000;
    !case.trials.iter().all(|Trial { input, expected }| {
        let outcome = interpreter.run(case.entry, input);
        outcome.is_ok_and(|outcome| {
            outcome.result == expected.result && outcome.written == expected.written
        })
    })
}

/// The share of wrong values that are seen, among those of some types.
fn share_seen(settings: &Settings, programs: u64, counts: fn(Type) -> bool) -> f64 {
    let (mut seen, mut total) = (0, 0);
    for case in (0..programs).map(|index| from_seed(2, index, settings)) {
        for (id, function) in &case.module.functions {
            let computes =
                |&value: &Value| counts(function[value].ty) && function[value].op != Op::Phi;
            for value in function.all_instructions().filter(computes) {
                seen += u32::from(is_seen(&case, id, value));
                total += 1;
            }
        }
    }
    println!("{}: {seen} of {total} wrong values are seen", settings.target);
    f64::from(seen) / f64::from(total)
}

#[test]
fn most_wrong_values_are_seen() {
    assert!(share_seen(&Settings::default(), 150, Type::is_int) > 0.85);
}

#[test]
fn most_wrong_vectors_are_seen() {
    for (target, programs) in [("x86-64", 150), ("sve", 60), ("riscv64", 100)] {
        let settings = settings_for(target.parse().unwrap());
        assert!(share_seen(&settings, programs, |ty| ty.is_vector() && ty.lane().is_int()) > 0.8);
    }
}

#[test]
fn every_operation_and_flag_appears() {
    let (mut operations, mut flags) = (HashSet::new(), Flags::empty());
    for case in (0..2000).map(|index| from_seed(3, index, &Settings::default())) {
        for function in case.module.functions.values() {
            for node in function.all_instructions().map(|value| &function[value]) {
                operations.insert(node.op);
                flags |= node.flags;
            }
        }
    }
    // A hint does nothing but carry the annotations of a file that was read.
    let builtins = Builtin::VARIANTS.iter().copied().filter(|&builtin| builtin != Builtin::Hint);
    let wanted = (BinaryOp::VARIANTS.iter().copied().map(Op::Binary))
        .chain(UnaryOp::VARIANTS.iter().copied().map(Op::Unary))
        .chain(OverflowOp::VARIANTS.iter().copied().map(Op::Overflow))
        .chain(Predicate::VARIANTS.iter().copied().map(Op::Compare))
        .chain(
            CastOp::VARIANTS
                .iter()
                .copied()
                .filter(|&it| it != CastOp::AddrSpaceCast)
                .map(Op::Cast),
        )
        .chain(builtins.map(Op::Builtin))
        .chain([
            Op::Switch,
            Op::Unreachable,
            Op::Freeze,
            Op::InsertValue(1),
            Op::ThreeWay(Sign::Signed),
        ]);
    assert_eq!(wanted.filter(|op| !operations.contains(op)).collect::<Vec<_>>(), []);
    assert_eq!(flags, !(Flags::FAST_MATH | Flags::CONSTRAINED | Flags::LIBRARY));
}

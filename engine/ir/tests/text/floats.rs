//! Floats are spelt as LLVM spells them, in each release.

use phizz_ir::annotation::{Annotation, Slot};
use phizz_ir::float::{Classes, FloatForm, FloatOp, Format};
use phizz_ir::input::Argument;
use phizz_ir::text::{for_release, parse};
use phizz_ir::{
    Builder, Constant, Flags, Function, Node, Op, Position, Program, Release, Signature, Type,
    Types,
};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

use crate::{opt, opt_of, print};

/// A value of a format: any bits, or few at either end, or a short decimal.
fn value(format: Format) -> impl Strategy<Value = u128> {
    let high = (any::<u128>(), 1..=20u32)
        .prop_map(move |(bits, kept)| bits << format.bits().saturating_sub(kept));
    let decimal = (-999_999..999_999, -12..12).prop_map(move |(digits, exponent)| {
        format.parse(&format!("{digits}e{exponent}")).unwrap().bits
    });
    let nan = any::<u128>().prop_map(move |bits| bits | format.infinity());
    let special = select(vec![format.infinity(), format.nan(), format.sign_bit(), 0, 1]);
    prop_oneof![any::<u128>(), high, decimal, nan, special]
        .prop_map(move |bits| format.made_valid(bits))
}

fn values(count: usize) -> impl Strategy<Value = (Format, Vec<u128>)> {
    select(Format::VARIANTS)
        .prop_flat_map(move |format| (Just(format), prop::collection::vec(value(format), count)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, max_shrink_iters: 50, ..ProptestConfig::default() })]

    #[test]
    fn constants_are_printed_as_llvm_prints_them((format, all) in values(200)) {
        let mut program = parse(&format!("@g = global [200 x {}] undef", <&str>::from(format))).unwrap();
        let constant = Constant::Members(all.into_iter().map(Constant::Scalar).collect());
        program.module.globals.values_mut().for_each(|it| it.initialiser = constant.clone());
        let (ours, items) = (print(&program), |text: &str| {
            Vec::from_iter(text[text.find("@g").unwrap()..].trim_end().split(", ").map(String::from))
        });
        let theirs = opt(&ours, "-passes=verify").unwrap();
        for (ours, theirs) in items(&ours).into_iter().zip(items(&theirs)) {
            prop_assert_eq!(ours, theirs);
        }
        prop_assert!(parse(&theirs).unwrap().module.globals.values().eq(program.module.globals.values()));
    }

    #[test]
    fn run_lines_keep_every_bit((format, all) in values(50)) {
        let lanes = Vec::from_iter(all.iter().map(|bits| format!("{bits:#x}"))).join(", ");
        let ty = format!("<50 x {}>", <&str>::from(format));
        let source = format!("; run: @f(<{lanes}>) == <{lanes}>\ndefine {ty} @f({ty} %x) {{ ret {ty} %x }}");
        let run = parse(&print(&parse(&source).unwrap())).unwrap().runs.remove(0);
        prop_assert_eq!(run.input.arguments, [Argument::Members(all.iter().copied().map(Argument::Scalar).collect())]);
        prop_assert_eq!(run.expected, Some(all));
    }
}

/// Operand types and a result type that suit an operation on `ty`.
fn types_for(types: &mut Types, op: FloatOp, ty: Type) -> (Vec<Type>, Type) {
    let is_half_bits = matches!(op, FloatOp::ToHalfBits | FloatOp::FromHalfBits);
    let [integer, exponent] =
        [if is_half_bits { Type::I16 } else { Type::I64 }, Type::I32].map(|it| ty.with_lane(it));
    match op.form() {
        FloatForm::Alike(count) => (vec![ty; count], ty),
        FloatForm::Narrowing => (vec![ty.with_lane(Type::FP128)], ty),
        FloatForm::Widening => (vec![ty], ty.with_lane(Type::FP128)),
        FloatForm::FromInteger => (vec![integer], ty),
        FloatForm::ToInteger => (vec![ty], integer),
        FloatForm::Power => (vec![ty, if op == FloatOp::Powi { Type::I32 } else { exponent }], ty),
        FloatForm::Classification => (vec![ty, Type::I32], ty.with_lane(Type::BOOL)),
        FloatForm::WithExponent => (vec![ty], types.structure(&[ty, exponent])),
        FloatForm::Pair => (vec![ty], types.structure(&[ty, ty])),
    }
}

/// A function for each operation that is wanted, in each shape and spelling, with all its flags.
fn operations(is_wanted: impl Fn(Op, Type) -> bool, spellings: &[Flags]) -> Program {
    let mut program = parse("source_filename = \"operations\"").unwrap();
    let module = &mut program.module;
    let shapes =
        [Type::BFLOAT, Type::FLOAT, Type::X86_FP80, Type::HALF.times(3), Type::DOUBLE.packed()];
    for (&op, ty) in FloatOp::VARIANTS.iter().flat_map(|op| shapes.map(|ty| (op, ty))) {
        let (operands, result) = types_for(&mut module.types, op, ty);
        if !op.has_right_types(&module.types, result, &operands)
            || !is_wanted(Op::Float(op), operands[0])
        {
            continue;
        }
        let allowed =
            Op::Float(op).allowed_flags() | Op::Float(op).float_flags(result, &module.types);
        let mut function = Function::new(
            format!("f{}", module.functions.len()),
            Signature::new(&operands, Type::Void),
        );
        let mut values = Vec::from_iter(function.parameters());
        if op == FloatOp::IsClass {
            values[1] = function.integer(Type::I32, 3);
        }
        if operands[0].lane().is_float() {
            function
                .annotations
                .extend([Annotation::not_in_classes(Slot::Parameter(0), Classes::NAN)]);
        }
        let entry = function.entry();
        let mut builder = Builder::new(&mut function, Position::End(entry));
        for &spelling in spellings {
            let flags = allowed & (Flags::FAST_MATH | Flags::NNEG | spelling);
            builder.push(Node::new(Op::Float(op), result, &values).with_flags(flags));
        }
        builder.push(Node::new(Op::Return, Type::Void, &[]));
        module.functions.push(function);
    }
    program
}

/// Each declared intrinsic, and whether LLVM gave it attributes, as it does to all that it knows.
fn intrinsics(text: &str) -> Vec<(&str, bool)> {
    let declared = text.lines().filter(|line| line.starts_with("declare"));
    let mut all = Vec::from_iter(declared.filter_map(|line| {
        Some((line.split_once("@llvm.")?.1.split_once('(')?.0, line.contains('#')))
    }));
    all.sort_unstable();
    all
}

fn takes_the_operations_that_it_is_said_to(release: Release) {
    let spellings = [Flags::empty(), Flags::CONSTRAINED, Flags::LIBRARY];
    let program = operations(|op, ty| release.has_operation(op, ty), &spellings);
    print(&program);
    let ours = for_release(&program, release);
    let theirs = opt_of(release, &ours, "-passes=verify").unwrap();
    let known = Vec::from_iter(intrinsics(&ours).into_iter().map(|(name, _)| (name, true)));
    assert_eq!(intrinsics(&theirs), known);
    assert_eq!(ours.contains("nofpclass(nan)"), release.has_attribute("nofpclass"));

    let ops = |program: &Program| {
        Vec::from_iter(
            program.module.functions.values().flat_map(Function::nodes).map(|node| node.op),
        )
    };
    assert_eq!(ops(&parse(&theirs).unwrap()), ops(&program));

    let lacking =
        operations(|op, ty| !ty.is_vector() && !release.has_operation(op, ty), &[Flags::empty()]);
    let theirs = opt_of(release, &for_release(&lacking, release), "-passes=verify").unwrap();
    assert_eq!(intrinsics(&theirs).into_iter().find(|&(_, is_known)| is_known), None);
}

#[test]
fn llvm_14_and_22_take_their_operations() {
    [14, 22].map(Release).into_iter().for_each(takes_the_operations_that_it_is_said_to);
}

#[test]
#[ignore = "needs opt-16 and opt-19"]
fn llvm_16_and_19_take_their_operations() {
    [16, 19].map(Release).into_iter().for_each(takes_the_operations_that_it_is_said_to);
}

//! The search for inputs, and their shrinking, on the functions of `inputs.ll`.

use phizz_ir::float::{Classes, Format};
use phizz_ir::input::choices::Choices;
use phizz_ir::input::numbers::Interval;
use phizz_ir::input::{
    Argument, BlockShare, Domain, Drawer, Focus, Input, Quota, floats, sample, search,
};
use phizz_ir::outcome::{Outcome, Scalar};
use phizz_ir::reference::Interpreter;
use phizz_ir::{FunctionId, Module, Type};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use strum::VariantArray;

fn is_true(outcome: &Outcome) -> bool {
    outcome.result == [Scalar::Bits { bits: 1, defined: 1 }]
}

const QUOTA: Quota =
    Quota { focus: Focus::Variety, wanted: 200, attempts: 200, steps: 10_000, patience: 10 };

fn find(module: &Module, function: FunctionId) -> Input {
    let (mut interpreter, mut drawer) =
        (Interpreter::new(module), Drawer::guessing(module, function, [function], 0));
    let sample =
        search(&mut interpreter, function, &mut drawer, &[QUOTA], |it| is_true(&it.expected));
    let (name, layout) = (&module.functions[function].name, module.types.layout());
    let found = sample.trials.into_iter().find(|trial| is_true(&trial.expected));
    found.unwrap_or_else(|| panic!("@{name} is never true under {layout}")).input
}

#[test]
fn the_search_finds_what_each_function_needs_and_repeats_exactly() {
    for program in super::in_each_layout(include_str!("inputs.ll")) {
        for function in program.module.functions.keys() {
            assert_eq!(find(&program.module, function), find(&program.module, function));
        }
    }
}

#[test]
fn a_sample_reaches_each_block_and_each_side() {
    for program in super::in_each_layout(include_str!("guided.ll")) {
        for function in program.module.functions.keys() {
            let (module, function) = program.module.extract(function);
            let place =
                format!("@{} under {}", module.functions[function].name, module.types.layout());
            let interpreter = &mut Interpreter::new(&module);
            let trials = sample(interpreter, function, u64::MAX).trials;
            assert!(trials.iter().any(|trial| is_true(&trial.expected)), "{place}");
            let share = BlockShare::of(interpreter, [function; 2], &trials);
            assert_eq!(share.executed, share.all, "{place}");
            assert_eq!(BlockShare::of(interpreter, [function; 2], &[]).executed, 0, "{place}");
            for trial in &trials {
                assert_eq!(interpreter.run(function, &trial.input).as_ref(), Ok(&trial.expected));
            }
            let again = sample(interpreter, function, u64::MAX).trials;
            assert!(
                again.iter().map(|it| &it.input).eq(trials.iter().map(|it| &it.input)),
                "{place}"
            );
        }
    }
}

#[test]
fn an_input_shrinks_to_the_least_that_serves() {
    for program in super::in_each_layout(include_str!("inputs.ll")) {
        let (module, layout) = (&program.module, program.module.types.layout());
        let function = module.function_named("is_shrunk").unwrap();
        let (mut input, mut interpreter) = (find(module, function), Interpreter::new(module));
        input.shrink(&module.functions[function].signature, &module.types, |it| {
            Some(interpreter.run(function, it).is_ok_and(|it| is_true(&it)))
        });
        let Argument::Members(pair) = &input.arguments[1] else { panic!("{input:?}") };
        assert_eq!(
            [&input.arguments[0], &pair[0]],
            [&Argument::Scalar(1001), &Argument::Scalar(0)]
        );
        let bytes = input.buffers.values().flat_map(|buffer| &buffer.bytes);
        assert_eq!(Vec::from_iter(bytes.filter(|&&byte| byte != 0)), [&5]);
        let holder = input.buffers.values().find(|buffer| !buffer.pointers.is_empty()).unwrap();
        assert!(
            input.buffers.len() == 1
                || holder.bytes.len() as u64 == holder.pointers[0].0 + layout.pointer_bytes()
        );
    }
}

#[test]
fn floats_shrink_to_the_simplest_that_serve() {
    let [program, ..] = super::in_each_layout(include_str!("inputs.ll"));
    let (module, function) = (&program.module, program.module.function_named("has_shrunk_floats"));
    let (function, mut interpreter) = (function.unwrap(), Interpreter::new(module));
    let mut input = find(module, function);
    input.shrink(&module.functions[function].signature, &module.types, |it| {
        Some(interpreter.run(function, it).is_ok_and(|it| is_true(&it)))
    });
    let pair = |second| Argument::Members([0, second].map(Argument::Scalar).into());
    let simplest = [Format::Extended.nearest(2.0), Format::Half.nearest(-1.0)];
    assert_eq!(input.arguments, simplest.map(pair));
}

#[test]
fn inputs_keep_to_their_domains_and_share_a_wave() {
    for mut program in super::in_each_layout(include_str!("inputs.ll")) {
        let ty = program.module.types.structure(&[Type::I8, Type::Ptr]);
        let module = &program.module;
        let function = module.function_named("has_domains").unwrap();
        let domains = vec![
            Domain::Object { ty, pointee_bytes: 2 },
            Domain::Memory { before: 4, after: 8, alignment: 4 },
            Domain::Integers(Interval { low: 0, high: 7 }),
        ];
        let mut drawer = Drawer::new(module, function, domains, &[], 0);
        let quota = Quota { focus: Focus::OneWave, wanted: 50, ..QUOTA };
        let sample =
            search(&mut Interpreter::new(module), function, &mut drawer, &[quota], |_| false);
        assert_eq!((sample.trials.len(), &sample.stops[..]), (50, &[][..]));
        for trials in sample.trials.windows(2) {
            let [first, second] = [0, 1].map(|at| &trials[at].input);
            assert_eq!(first.arguments[1], second.arguments[1]);
            assert_eq!(first.buffers.values().next(), second.buffers.values().next());
        }
    }
}

#[test]
fn drawn_floats_are_valid_and_of_every_class() {
    for &format in Format::VARIANTS {
        let (mut choices, known) = (
            Choices::new(&[], 0),
            [0.1, 1e-320].map(|it: f64| (Format::Double, it.to_bits().into())),
        );
        let drawn = Vec::from_iter((0..5000).map(|_| floats::draw(&mut choices, format, &known)));
        assert!(drawn.iter().all(|&bits| format.made_valid(bits) == bits), "{format:?}");
        assert_eq!(Classes::from_iter(drawn.iter().map(|&it| format.class(it))), Classes::all());
        let nans = drawn.iter().filter(|&&bits| format.is_nan(bits)).count();
        assert!(nans < drawn.len() / 6, "{nans} of {format:?} are NaNs");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), ..Config::default() })]

    #[test]
    fn an_interval_keeps_its_members_and_admits_no_other(low: u8, high: u8, bits: u8) {
        let is_inside = |it: u8| it.wrapping_sub(low) <= high.wrapping_sub(low);
        let restricted = Interval { low: low.into(), high: high.into() }.restrict(bits.into(), 8);
        prop_assert!(restricted < 256 && is_inside(restricted as u8));
        prop_assert_eq!(restricted == bits.into(), is_inside(bits));
    }
}

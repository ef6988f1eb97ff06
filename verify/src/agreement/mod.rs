//! Tests that the encoding, Z3 and the reference interpreter agree on every integer operation.

mod memory;

use phizz_ir::input::choices::Choices;
use phizz_ir::input::numbers::nearby;
use phizz_ir::input::{Argument, Input};
use phizz_ir::outcome::Scalar as Expected;
use phizz_ir::reference::Interpreter;
use phizz_ir::semantics::BitVector;
use phizz_ir::{
    BinaryOp, Builder, CastOp, Direction, Flags, Function, Module, Node, Op, OverflowOp, Position,
    Predicate, Sign, Signature, Type, UnaryOp,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

use crate::objects::Objects;
use crate::scalar::{Leaves, Scalar};
use crate::survey::Survey;
use crate::{Term, operations, solver};

fn operations() -> impl Iterator<Item = Op> {
    fn all<T: VariantArray + Copy>(op: fn(T) -> Op) -> Vec<Op> {
        T::VARIANTS.iter().copied().map(op).collect()
    }
    let casts = [CastOp::Trunc, CastOp::ZExt, CastOp::SExt].map(Op::Cast);
    let families = [
        all::<UnaryOp>(Op::Unary),
        all::<BinaryOp>(Op::Binary),
        all::<OverflowOp>(Op::Overflow),
        all::<Sign>(Op::ThreeWay),
        all::<Direction>(Op::Funnel),
        all::<Predicate>(Op::Compare),
    ];
    families.into_iter().flatten().chain(casts).chain([Op::Select])
}

/// A module whose one function applies the operation to its parameters.
fn module(op: Op, flags: Flags, width: u16) -> (Module, Node) {
    let (mut module, ty) = (Module::default(), Type::Int(width));
    let (parameters, result) = match op {
        Op::Unary(UnaryOp::Bswap) => {
            (vec![Type::Int(width.next_multiple_of(16))], Type::Int(width.next_multiple_of(16)))
        }
        Op::Unary(_) => (vec![ty], ty),
        Op::Overflow(_) => (vec![ty; 2], module.types.structure(&[ty, Type::BOOL])),
        Op::ThreeWay(_) => (vec![ty; 2], Type::I8),
        Op::Funnel(_) => (vec![ty; 3], ty),
        Op::Compare(_) => (vec![ty; 2], Type::BOOL),
        Op::Cast(CastOp::Trunc) => (vec![Type::I128], Type::Int(width.min(127))),
        Op::Cast(_) => (vec![Type::Int(width.min(127))], Type::I128),
        Op::Select => (vec![Type::BOOL, ty, ty], ty),
        _ => (vec![ty; 2], ty),
    };
    let mut function = Function::new("f", Signature::new(&parameters, result));
    let (operands, entry) = (function.parameters().collect::<Vec<_>>(), function.entry());
    let node = Node::new(op, result, &operands).with_flags(flags & op.allowed_flags());
    let mut builder = Builder::new(&mut function, Position::End(entry));
    let value = builder.push(node.clone());
    builder.ret(Some(value));
    module.functions.push(function);
    (module, node)
}

/// Says that the encoding gives what the interpreter does, on one input.
fn agreement(op: Op, flags: Flags, width: u16, random: &mut Choices) -> (Term, Vec<(Term, u128)>) {
    let (module, node) = module(op, flags, width);
    let (id, function) = module.functions.iter().next().unwrap();
    let (mut input, mut values, mut operands) = (Input::default(), Vec::new(), Vec::new());
    for parameter in &function.signature.parameters {
        let leaf = Scalar::unknown(&module.types, parameter.ty, Term::variable)
            .or_poison(Term::variable(1));
        let (bits, is_poison) = (nearby(random, 1, parameter.ty.bits()), random.percent(10));
        input.arguments.push(if is_poison { Argument::Poison } else { Argument::Scalar(bits) });
        values.extend([(leaf.bits, bits), (leaf.poison, is_poison.into())]);
        operands.push(Leaves::from_elem(leaf, 1));
    }
    let survey = Survey::new(&module, Default::default());
    let computed = operations::compute(&Objects::new(&survey, false), function, &node, &operands);
    let Ok(outcome) = Interpreter::new(&module).run(id, &input) else {
        return (computed.undefined, values);
    };
    let leaves =
        computed.value.iter().zip(&outcome.result).map(|(leaf, expected)| match *expected {
            Expected::Bits { bits, .. } => {
                !leaf.poison & leaf.bits.equals(&Term::constant(bits, leaf.bits.width()))
            }
            _ => leaf.poison,
        });
    (Term::all(leaves) & !computed.undefined, values)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_encoding_agrees_with_the_interpreter(width in prop_oneof![1u16..=9, 1u16..=128, Just(64), Just(128)], flags: u32, seed: u64) {
        let (mut random, mut all) = (Choices::new(&[], seed), Term::TRUE);
        for op in operations() {
            let (claim, values) = agreement(op, Flags::from_bits_truncate(flags), width, &mut random);
            let known = |term| values.iter().find(|&&(unknown, _)| unknown == term).map(|&(_, bits)| bits);
            let circuit = crate::term::Circuit::of(claim);
            prop_assert_eq!(circuit.evaluate(|at, _| known(circuit.terms[at]).unwrap()), 1, "{:?} on {:?}", op, values);
            all = all & claim & Term::all(values.iter().map(|&(unknown, bits)| unknown.is(bits)));
        }
        prop_assert!(solver::z3_finds_example(all));
    }
}

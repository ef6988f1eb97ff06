//! A bit that the reference calls defined is the same for every choice of the undefined ones.

use phizz_ir::input::{Argument, Input};
use phizz_ir::outcome::Scalar;
use phizz_ir::reference::Interpreter;
use phizz_ir::{
    BinaryOp, Builder, CastOp, Direction, Flags, Function, Module, Node, Op, Position, Predicate,
    Sign, Signature, Type, UnaryOp,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

const OPERAND: Type = Type::Int(4);
/// An operand is also tried as the highest bits of this type, where it lies in two limbs.
const WIDE: Type = Type::Int(130);

/// Each operation with its result type and number of operands.
fn operations(operand: Type) -> Vec<(Op, Type, usize)> {
    let unary = UnaryOp::VARIANTS.iter().filter(|&&op| op != UnaryOp::Bswap);
    let casts = [(CastOp::Trunc, -3), (CastOp::Trunc, -2), (CastOp::ZExt, 3), (CastOp::SExt, 3)];
    let resized = |by| Type::Int((operand.bits() as u16).wrapping_add_signed(by));
    (BinaryOp::VARIANTS.iter().map(|&op| (Op::Binary(op), operand, 2)))
        .chain(Predicate::VARIANTS.iter().map(|&predicate| (Op::Compare(predicate), Type::BOOL, 2)))
        .chain(Direction::VARIANTS.iter().map(|&direction| (Op::Funnel(direction), operand, 3)))
        .chain(unary.map(|&op| (Op::Unary(op), operand, 1)))
        .chain(casts.map(|(op, by)| (Op::Cast(op), resized(by), 1)))
        .collect()
}

/// Takes each operand as its bits and then a mask of those that are `undef`.
fn module((op, ty, count): (Op, Type, usize), operand: Type, flags: Flags) -> Module {
    let mut function = Function::new("f", Signature::new(&[OPERAND; 6], ty));
    let position = Position::End(function.entry());
    let mut builder = Builder::new(&mut function, position);
    let undef = builder.constant(Op::Undef, OPERAND);
    let spare = u128::from(operand.bits() - OPERAND.bits());
    let mut operand = |index: usize| {
        let (bits, unknown) = (builder.parameter(2 * index), builder.parameter(2 * index + 1));
        let junk = builder.binary(BinaryOp::And, undef, unknown);
        let narrow = builder.binary(BinaryOp::Xor, bits, junk);
        let extended = builder.resize(narrow, operand, Sign::Unsigned);
        let is_amount = index == 2 || (index == 1 && matches!(op, Op::Binary(op) if op.is_shift()));
        builder.binary_constant(BinaryOp::Shl, extended, if is_amount { 0 } else { spare })
    };
    let operands: Vec<_> = (0..count).map(&mut operand).collect();
    let result = builder.push(Node::new(op, ty, &operands).with_flags(flags & op.allowed_flags()));
    builder.ret(Some(result));
    let mut module = Module::default();
    module.functions.push(function);
    module
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn defined_bits_hold_for_every_choice(
        operand in prop::sample::select(&[OPERAND, OPERAND, WIDE]),
        operation in 0..operations(OPERAND).len(),
        flags in prop_oneof![Just(0), any::<u32>()],
        bits in 0..4096u128,
        masks in [0..4096u128, 0..4096u128],
    ) {
        let module = module(operations(operand)[operation], operand, Flags::from_bits_truncate(flags));
        let mut interpreter = Interpreter::new(&module);
        let mut run = |bits: u128, unknown: u128| {
            let arguments = [0, 4, 8].iter().flat_map(|shift| [bits >> shift, unknown >> shift]);
            let input = Input { arguments: arguments.map(Argument::Scalar).collect(), ..Input::default() };
            interpreter.run(module.function_named("f").unwrap(), &input).map(|outcome| outcome.result)
        };
        let unknown = masks[0] & masks[1];
        if let Ok(claims) = run(bits, unknown) {
            for choice in (0..=unknown).filter(|choice| choice & !unknown == 0) {
                for pair in claims.iter().copied().zip(run(bits ^ choice, 0).unwrap()) {
                    match pair {
                        (Scalar::Bits { defined: 0, .. }, _) | (Scalar::Poison, Scalar::Poison) => {}
                        (Scalar::Bits { bits, defined }, Scalar::Bits { bits: actual, .. }) => {
                            prop_assert_eq!(actual & defined, bits);
                        }
                        different => prop_assert!(false, "{different:?}"),
                    }
                }
            }
        }
    }
}

//! The bit-vectors of wide integers agree with the host's own integers, at the widths that both have.

use phizz_ir::semantics::{self, BitVector, Concrete, Meaning, Word};
use phizz_ir::{
    BinaryOp, CastOp, Direction, Flags, OverflowOp, Predicate, Sign, UnaryOp, Wide, mask,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

/// The result of every operation, or `None` where that is poison or undefined.
fn results<V: BitVector<Bool = bool>>([a, b, c]: [V; 3], flags: Flags, to: u32) -> Vec<Option<V>> {
    let value = |meaning: Meaning<V>| (!meaning.poison).then_some(meaning.value);
    let mut all = Vec::new();
    for &op in BinaryOp::VARIANTS {
        let is_defined = !semantics::binary_is_undefined(op, &a, &b);
        all.push(value(semantics::binary(op, flags, &a, &b)).filter(|_| is_defined));
    }
    for &op in OverflowOp::VARIANTS {
        let (result, overflowed) = semantics::overflow(op, &a, &b);
        all.push((!overflowed).then_some(result));
    }
    let unary = UnaryOp::VARIANTS.iter().filter(|&&op| op != UnaryOp::Bswap || a.width() % 8 == 0);
    all.extend(unary.map(|&op| value(semantics::unary(op, flags, &a))));
    all.extend(Predicate::VARIANTS.iter().map(|&it| value(semantics::compare(it, flags, &a, &b))));
    all.extend(CastOp::VARIANTS.iter().map(|&op| value(semantics::cast(op, flags, &a, to))));
    all.extend(Sign::VARIANTS.iter().map(|&sign| Some(semantics::three_way(sign, &a, &b, to))));
    all.extend(Direction::VARIANTS.iter().map(|&way| Some(semantics::funnel(way, &a, &b, &c))));
    all
}

fn number() -> impl Strategy<Value = u128> {
    let near_power =
        (0..128u32, -1..=1i128).prop_map(|(it, by)| u128::pow(2, it).wrapping_add_signed(by));
    let short = (any::<i128>(), 0..128u32).prop_map(|(bits, dropped)| (bits >> dropped) as u128);
    prop_oneof![near_power, short, (-2..130i128).prop_map(|small| small as u128)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 10_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_operation_agrees_with_the_host(
        operands in [number(), number(), number()],
        width in prop_oneof![1..=8u32, 1..=128u32],
        to in 1..=128u32,
        flags in prop_oneof![Just(0), any::<u32>()],
    ) {
        let (operands, flags) = (operands.map(|it| it & mask(width)), Flags::from_bits_truncate(flags));
        let narrow = results(operands.map(|it| Word::<u128>::exact(it, width)), flags, to);
        let wide = results(operands.map(|it| Word::<Wide>::exact(Wide::from(it), width)), flags, to);
        for (index, (narrow, wide)) in narrow.into_iter().zip(wide).enumerate() {
            prop_assert_eq!(narrow.map(|it| Wide::from(it.bits())), wide.map(Word::bits), "{}", index);
        }
    }
}

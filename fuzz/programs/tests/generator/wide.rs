//! What programs do with integers of over 128 bits, and with lanes of over 64.

use std::collections::HashSet;

use phizz_ir::{BinaryOp, Direction, Op, OverflowOp, Predicate, Release, Sign, Type, UnaryOp};
use phizz_platform::Target;
use phizz_programs::generate::{Features, Settings, from_seed};
use strum::VariantArray;

use crate::{check, nodes, outside, share_seen};

fn with_wide(release: Release) -> Settings {
    Settings { forced: Features::WIDE_INTEGERS, ..outside(Target::X86_64, release) }
}

/// The operations whose first operand suits, in programs that are each checked.
fn operations_on(settings: &Settings, count: u64, suits: fn(Type) -> bool) -> HashSet<Op> {
    let mut operations = HashSet::new();
    for case in (0..count).map(|index| from_seed(20, index, settings)) {
        check(&case);
        for function in case.module.functions.values() {
            let is_on = |operands: &[_]| operands.first().is_some_and(|&it| suits(function[it].ty));
            operations.extend(function.nodes().filter(|it| is_on(&it.operands)).map(|it| it.op));
        }
    }
    operations
}

#[test]
fn wide_programs_are_sound_and_have_every_operation() {
    let operations = operations_on(&with_wide(Release::NEWEST), 2000, Type::is_wide);
    let wanted = (BinaryOp::VARIANTS.iter().copied().map(Op::Binary))
        .chain(UnaryOp::VARIANTS.iter().copied().map(Op::Unary))
        .chain(OverflowOp::VARIANTS.iter().copied().map(Op::Overflow))
        .chain(Predicate::VARIANTS.iter().copied().map(Op::Compare))
        .chain(Direction::VARIANTS.iter().copied().map(Op::Funnel))
        .chain([Op::ThreeWay(Sign::Signed), Op::Phi, Op::Return]);
    assert_eq!(Vec::from_iter(wanted.filter(|op| !operations.contains(op))), []);
}

#[test]
fn a_release_gets_no_division_that_it_cannot_expand() {
    let divides = |release, suits| {
        let operations = operations_on(&with_wide(Release(release)), 250, suits);
        operations.iter().any(|op| matches!(op, Op::Binary(op) if op.is_division()))
    };
    assert!(!divides(14, |ty| ty.lane().is_wide()));
    assert!(!divides(16, |ty| ty.is_vector() && ty.lane().is_wide()));
    assert!(divides(16, Type::is_wide));
}

#[test]
fn few_default_programs_have_them_and_at_every_size() {
    let (settings, mut count, mut widths) =
        (outside(Target::X86_64, Release::NEWEST), 0, HashSet::new());
    for case in (0..1500).map(|index| from_seed(21, index, &settings)) {
        let is_wide = |ty: &Type| {
            ty.is_wide() || matches!((ty.is_vector(), ty.lane()), (true, Type::Int(65..)))
        };
        let types = Vec::from_iter(nodes(&case).map(|node| node.ty).filter(is_wide));
        count += u32::from(!types.is_empty());
        widths
            .extend(types.iter().map(|ty| (ty.is_vector(), ty.lane().bits().next_power_of_two())));
    }
    assert!((45..150).contains(&count), "{count}");
    assert!(widths.is_superset(
        &[(false, 256), (false, 512), (false, 1024), (true, 128), (true, 256)].into()
    ));
}

#[test]
fn most_wrong_wide_integers_are_seen() {
    assert!(share_seen(&with_wide(Release::NEWEST), 100, |ty| ty.lane().is_wide()) > 0.75);
}

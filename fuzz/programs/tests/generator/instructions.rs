//! Atomics, dynamic allocas and `invoke`: in generated programs, and under the reducer's edits.

use std::collections::HashSet;

use phizz_ir::atomic::{AtomicOp, Update};
use phizz_ir::{Op, Program, Release};
use phizz_platform::Target;
use phizz_programs::edit;
use phizz_programs::generate::{Features, Settings, from_seed};
use strum::VariantArray;

use super::{EFFECTS, check, is_verified, nodes, outside};

fn settings(target: Target) -> Settings {
    let forced = EFFECTS | Features::MEMORY | Features::CALLS;
    let usual = outside(target, Release::NEWEST);
    Settings { forced, features: usual.features | EFFECTS, ..usual }
}

#[test]
fn programs_are_sound_and_have_every_kind() {
    let (mut names, mut updates, mut has_weak) = (HashSet::new(), HashSet::new(), false);
    for target in [Target::X86_64, "s390x".parse().unwrap(), "i686".parse().unwrap()] {
        for case in (0..400).map(|index| from_seed(3, index, &settings(target))) {
            check(&case);
            for node in nodes(&case) {
                names.extend(node.outside_name().map(String::from));
                match node.op {
                    Op::Atomic(atomic) if let AtomicOp::Update(it) = atomic.op => {
                        updates.insert(it);
                    }
                    Op::Atomic(atomic) => {
                        has_weak |=
                            matches!(atomic.op, AtomicOp::CompareExchange { is_weak: true, .. })
                    }
                    _ => {}
                }
            }
        }
    }
    let wanted = "load atomic,store atomic,cmpxchg,fence,a dynamic alloca,llvm.stackrestore,invoke";
    assert_eq!(Vec::from_iter(wanted.split(',').filter(|&it| !names.contains(it))), [""; 0]);
    let mut integers = Update::VARIANTS.iter().filter(|it| it.on_floats().is_none());
    assert!(has_weak && integers.all(|it| updates.contains(it)), "{updates:?}");
    assert!(updates.iter().any(|it| it.on_floats().is_some()));
}

#[test]
fn llvm_takes_what_edits_leave() {
    let (mut program, mut plain_calls) = (None::<Program>, 0);
    for index in 0..150u64 {
        let prefix = format!("p{index}_");
        let mut case = from_seed(4, index, &Settings { prefix, ..settings(Target::X86_64) });
        let invokes = |case: &_| nodes(case).filter(|it| it.op == Op::Invoke).count();
        let before = invokes(&case);
        case.trials.truncate(1);
        for round in 0..6 {
            let choice = (6 * index + round + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let edited = edit::random_edit(&case, choice).and_then(|it| edit::settle(&it, 100_000));
            case = edited.filter(|it| !it.trials.is_empty()).unwrap_or(case);
        }
        plain_calls += before.saturating_sub(invokes(&case));
        match &mut program {
            Some(program) => program.append(case.to_program()),
            None => program = Some(case.to_program()),
        }
    }
    assert!(plain_calls > 0);
    assert!(is_verified("opt-22", &program.unwrap().to_string()));
}

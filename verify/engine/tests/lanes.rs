//! The prover of lane masks, on the engine's lowerings and on damaged copies of them.

use phizz_engine::lanes::{Exit, Instruction, Linear, Logic, Logical, Mask, lower};
use phizz_engine::{Isa, Options, Switch, Trace};
use phizz_verify::{Effort, Verdict};
use phizz_verify_engine::lanes::{Census, Sketch, certify, listing, prove, prove_all, search};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

const EFFORT: Effort = Effort(100_000);

fn lowered(logical: &Logical, disabled: &[Switch]) -> Result<Linear, String> {
    let options = Options { disabled: disabled.to_vec(), ..Options::new(Isa::Wave32) };
    lower(logical, &options, &mut Trace::default())
}

fn census(edges: u32, damage: impl Fn(&mut Linear)) -> Census {
    let damaged = |logical: &Logical| {
        let mut linear = lowered(logical, &[])?;
        damage(&mut linear);
        Ok(linear)
    };
    prove_all(edges, EFFORT, |_| true, damaged)
}

fn random_graphs() -> impl Iterator<Item = (Logical, Linear)> {
    let mut random = SmallRng::seed_from_u64(0);
    std::iter::repeat_with(move || random.random::<[u8; 16]>()).filter_map(|bytes| {
        let logical = Sketch::logical_from(&bytes);
        let linear =
            lowered(&logical, &[Switch::UndefLanePhis][..usize::from(bytes[1] >> 7)]).ok()?;
        (linear.blocks.len() > 5).then_some((logical, linear))
    })
}

#[test]
fn every_small_graph_is_proved() {
    // A return; a jump to a return or to itself.
    assert_eq!(census(1, |_| {}).graphs, 3);
    assert_eq!(census(4, |_| {}).verdict, Verdict::Proved);
}

#[test]
fn z3_accepts_the_invariants_at_both_wave_sizes() {
    for ((logical, linear), lanes) in random_graphs().zip([32, 64].repeat(4)) {
        let verdict = certify(&logical, &linear, lanes, Effort::DEFAULT);
        assert_eq!(verdict, Verdict::Proved, "{}", listing(&logical, &linear));
    }
}

#[test]
fn too_little_effort_proves_nothing() {
    let (logical, linear) = random_graphs().next().unwrap();
    assert_eq!(prove(&logical, &linear, Effort(3)), Verdict::Unknown("the effort ran out".into()));
}

fn refutation(damage: impl Fn(&mut Linear)) -> String {
    match census(4, damage).verdict {
        Verdict::Refuted(report) => report.lines().next().unwrap().into(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_merge_that_ignores_exec_is_refuted_with_two_lanes() {
    let report = refutation(|linear| {
        for instruction in linear.blocks.values_mut().flat_map(|block| &mut block.instructions) {
            if let Instruction::Logic { logic: Logic::And, right: right @ Mask::Exec, .. } =
                instruction
            {
                *right = Mask::Ones;
            }
        }
    });
    assert!(
        report.contains("'s bit of") && report.contains("lane 1") && !report.contains("lane 2"),
        "{report}"
    );
}

#[test]
fn masks_that_are_not_carried_round_a_loop_are_refuted() {
    let report = refutation(|linear| {
        for (block, data) in &mut linear.blocks {
            if data.predecessors.iter().any(|&from| from >= block) {
                data.phis.iter_mut().skip(2).for_each(|phi| phi.operands[1] = phi.operands[0]);
            }
        }
    });
    assert!(report.contains("lane 1") && !report.contains("lane 2"), "{report}");
}

#[test]
fn a_wave_that_never_tests_exec_is_refuted() {
    let report = refutation(|linear| {
        for block in linear.blocks.values_mut() {
            if let Exit::Branch { condition: condition @ Mask::Exec, .. } = &mut block.exit {
                *condition = Mask::Ones;
            }
        }
    });
    assert!(report.contains("runs with no lane active"), "{report}");
}

/// Changes one operand, result or operation.
fn mutate(linear: &mut Linear, random: &mut SmallRng) {
    let (mut masks, mut logics) = (Vec::new(), Vec::new());
    for block in linear.blocks.values_mut() {
        masks.extend(block.phis.iter_mut().flat_map(|phi| &mut phi.operands));
        for instruction in &mut block.instructions {
            match instruction {
                Instruction::Run(_) => {}
                Instruction::Copy { result, source } => masks.extend([result, source]),
                Instruction::Logic { logic, result, left, right } => {
                    logics.push(logic);
                    masks.extend([result, left, right]);
                }
            }
        }
        if let Exit::Branch { condition, .. } = &mut block.exit {
            masks.push(condition);
        }
    }
    let mut below = |bound: usize| random.random_range(0..bound);
    let others = [Mask::Undefined, Mask::Zeros, Mask::Ones, Mask::Exec];
    let others: Vec<Mask> = masks.iter().map(|mask| **mask).chain(others).collect();
    match below(masks.len() + logics.len()) {
        place if place < masks.len() => *masks[place] = others[below(others.len())],
        place => {
            *logics[place - masks.len()] =
                [Logic::And, Logic::Or, Logic::AndNot, Logic::OrNot][below(4)]
        }
    }
}

#[test]
fn no_run_and_no_solver_contradicts_the_proof_of_a_mutant() {
    let random = &mut SmallRng::seed_from_u64(1);
    let (mut proved, mut refuted) = (0, 0);
    for (logical, mut linear) in random_graphs().take(800) {
        mutate(&mut linear, random);
        let verdict = prove(&logical, &linear, Effort(20_000));
        refuted += usize::from(matches!(verdict, Verdict::Refuted(_)));
        if verdict.is_proved() {
            proved += 1;
            let graphs = listing(&logical, &linear);
            assert_eq!(search(&logical, &linear, Effort(10_000)), None, "{graphs}");
            if proved % 16 == 0 {
                assert_eq!(
                    certify(&logical, &linear, 3, Effort::DEFAULT),
                    Verdict::Proved,
                    "{graphs}"
                );
            }
        }
    }
    assert!(proved > 80 && refuted > 240, "{proved} proved, {refuted} refuted");
}

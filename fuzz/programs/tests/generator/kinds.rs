//! Tiny functions, related users, late constants, loop nests and runs.

use super::*;

const KINDS: [Features; 5] = [
    Features::TINY_FUNCTIONS,
    Features::RELATED_USERS,
    Features::LATE_CONSTANTS,
    Features::LOOP_NESTS,
    Features::ADJACENT_RUNS,
];

#[test]
fn each_kind_is_sound_on_each_target_and_keeps_the_size() {
    for forced in KINDS {
        let mut sizes = Vec::new();
        for target in Target::all() {
            let usual = outside(target, Release::NEWEST);
            let settings = Settings { forced, features: usual.features | EFFECTS, ..usual };
            for case in (0..60).map(|index| from_seed(target.index() as u64, index, &settings)) {
                check(&case);
                sizes.push(case.module.instruction_count());
            }
        }
        let mean = sizes.iter().sum::<usize>() / sizes.len();
        println!("{forced:?}: mean size {mean}");
        assert!((85..=120).contains(&mean), "{forced:?}: {mean}");
    }
}

//! The kinds that are there for what an optimising compiler does with them.

use super::*;

const KINDS: [Features; 9] = [
    Features::TINY_FUNCTIONS,
    Features::RELATED_USERS,
    Features::LATE_CONSTANTS,
    Features::LOOP_NESTS,
    Features::ADJACENT_RUNS,
    Features::STRIDED_GROUPS,
    Features::LARGE_FRAMES,
    Features::ASSEMBLY,
    Features::DEBUG_INFO,
];

#[test]
fn each_kind_is_sound_on_each_target_and_keeps_the_size() {
    for forced in KINDS {
        let mut sizes = Vec::new();
        for target in Target::all() {
            let usual = outside(target, Release::NEWEST);
            let settings = Settings { forced, features: usual.features | EFFECTS, ..usual };
            for case in (0..40).map(|index| from_seed(target.index() as u64, index, &settings)) {
                check(&case);
                sizes.push(case.module.instruction_count());
            }
        }
        let mean = sizes.iter().sum::<usize>() / sizes.len();
        println!("{forced:?}: mean size {mean}");
        assert!((85..=125).contains(&mean), "{forced:?}: {mean}");
    }
}

/// Programs for x86-64 that have one of the kinds, and no other.
fn only(forced: Features, count: u64) -> impl Iterator<Item = Case> {
    let usual = outside(Target::X86_64, Release::NEWEST);
    let features = (usual.features - Features::from_iter(KINDS)) | forced;
    let settings = Settings { forced, features, ..usual };
    (0..count).map(move |index| {
        from_seed(11, index, &Settings { prefix: format!("p{index}_"), ..settings.clone() })
    })
}

#[test]
fn most_tiny_functions_have_at_most_eight_instructions_and_a_return() {
    let mut sizes = Vec::new();
    for case in only(Features::TINY_FUNCTIONS, 100) {
        let callees = case.module.functions.iter().filter(|it| it.0 != case.entry);
        sizes.extend(callees.map(|it| it.1.all_instructions().count()));
    }
    let tiny = sizes.iter().filter(|&&size| size <= 9).count();
    println!("{tiny} of {} functions in 100 programs are tiny", sizes.len());
    assert!(tiny > 500 && 4 * tiny > 3 * sizes.len());
}

#[test]
fn the_vectorisers_accept_many_nests_and_runs() {
    for (kind, pass) in
        [(Features::LOOP_NESTS, "loop-vectorize"), (Features::ADJACENT_RUNS, "slp-vectorizer")]
    {
        let mut programs = only(kind, 100).map(|case| case.to_program());
        let mut whole = programs.next().unwrap();
        programs.for_each(|program| whole.append(program));
        let mut opt = Command::new(format!("opt-{}", Release::NEWEST.0));
        opt.args(["-O3", "-mtriple=x86_64-linux-gnu", "-mcpu=haswell", "-disable-output"]);
        opt.args([format!("-pass-remarks-filter={pass}"), "-pass-remarks-output=-".into()]);
        let mut child = opt.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(text::for_release(&whole, Release::NEWEST).as_bytes())
            .unwrap();
        let remarks = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        let passed = remarks.split("--- !").filter(|remark| remark.starts_with("Passed"));
        let owners =
            passed.filter_map(|it| it.split_once("Function:")?.1.trim_start().split('_').next());
        let count = HashSet::<&str>::from_iter(owners).len();
        println!("{pass} changes {count} of 100 programs");
        assert!(count >= 25, "{pass}: {count}");
    }
}

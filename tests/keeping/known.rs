//! A known bug excuses its own failures, and no others.

use crate::{Desk, excuses, findings};

const SUBTRACTION: &str = "fold-subtraction-commutes";

fn fuzz(desk: &Desk, faults: &str, options: &str) -> (i32, serde_json::Value) {
    desk.run(&format!("fuzz --target x86-64 --plant {faults} {options}"))
}

/// The benchmark's section `known` does this for random pairs.
#[test]
fn a_known_fault_is_excused_and_hides_no_other_in_its_pass() {
    for (known, new) in [
        ("ra-cycle-reversed", "ra-trivial-phi-wrong-reg"),
        ("ra-trivial-phi-wrong-reg", "ra-evict-onto-dying-input"),
        ("abi-narrow-argument-unextended", "enc-rip-ignores-immediate"),
    ] {
        let desk = Desk::new();
        assert_eq!(fuzz(&desk, known, "--programs 1200 --out known").0, 1);
        let fresh = "--programs 400 --seed 1 --known known";
        let (status, alone) = fuzz(&desk, known, fresh);
        assert!(status == 0 && !findings(&alone).is_empty(), "{alone:#}");
        assert_eq!(fuzz(&desk, new, fresh).0, 1, "{known} hides {new} once it is fixed");
        let (status, both) = fuzz(&desk, &format!("{known},{new}"), &format!("{fresh} --out both"));
        assert!(status == 1 && excuses(&both).contains(&true), "{both:#}");
        let merged = desk.run("report both --known known --out merged").1;
        assert!(excuses(&merged).contains(&true) && excuses(&merged).contains(&false));
    }
}

/// The first pair differs only in the sort of operation. In the second, the known fault has several
/// symptoms, and the new one needs all that it does.
#[test]
fn faults_that_need_the_same_rules_do_not_excuse_each_other() {
    for (target, known, new) in [
        ("sve", "sve-all-same-no-shift", "sve-all-same-reversed"),
        ("x86-64", "mem-bypass-leak", "mem-take-not-a-kill"),
    ] {
        let desk = Desk::new();
        let fuzz = |faults: &str, options: &str| {
            desk.run(&format!("fuzz --target {target} --plant {faults} --programs 1000 {options}"))
        };
        assert_eq!(fuzz(known, "--seed 21 --out known").0, 1);
        let both = fuzz(&format!("{known},{new}"), "--seed 22 --known known").1;
        assert!(excuses(&both).contains(&true) && excuses(&both).contains(&false), "{both:#}");
    }
}

#[test]
fn what_was_not_reduced_neither_excuses_nor_is_excused() {
    let desk = Desk::new();
    fuzz(&desk, SUBTRACTION, "--programs 50 --no-reduce --out unreduced");
    fuzz(&desk, SUBTRACTION, "--programs 50 --out reduced");
    desk.write("pass", "fold\n");
    for options in ["unreduced", "pass", "unreduced --no-reduce", "reduced --no-reduce"] {
        let (status, report) =
            fuzz(&desk, SUBTRACTION, &format!("--programs 50 --known {options}"));
        assert_eq!(status, 1, "{options}: {report:#}");
    }
    assert_eq!(fuzz(&desk, SUBTRACTION, "--programs 50 --known reduced").0, 0);
}

#[test]
fn a_list_may_have_comments_and_a_part_of_a_finding_is_no_list() {
    let desk = Desk::new();
    let report = fuzz(&desk, SUBTRACTION, "--programs 50 --out known").1;
    let [signature, file] =
        ["signature", "file"].map(|it| report["findings"][0][it].as_str().unwrap());
    desk.write("list", &format!("# Accepted.\n{signature}  # Filed.\n"));
    let status = |known| fuzz(&desk, SUBTRACTION, &format!("--programs 50 --known {known}")).0;
    assert_eq!([status("list"), status(file)], [0, 2]);
}

#[test]
fn failures_that_were_only_counted_are_not_excused() {
    let (desk, campaign) = (Desk::new(), "--programs 700 --seed 1 --out long");
    fuzz(&desk, SUBTRACTION, "--programs 50 --out known");
    fuzz(&desk, SUBTRACTION, campaign);
    let merged = desk.run("report long --known known --out merged").1;
    assert_eq!(
        (excuses(&merged), &merged["findings"][0]["doubt"]),
        (vec![false], &"unexamined".into())
    );
    assert_eq!(excuses(&desk.run("report long --known long --out merged").1), [true]);
    // The stored result does not suffice, so the campaign runs again.
    assert_eq!(fuzz(&desk, SUBTRACTION, &format!("{campaign} --known known")).0, 0);
    assert_eq!(excuses(&desk.run("report long --known known --out merged").1), [true]);
}

#[test]
fn one_segmentation_fault_does_not_excuse_another() {
    let desk = Desk::new();
    desk.crash_on("xor");
    let first = desk.fuzz_llc("--out known").1;
    let signatures =
        findings(&first).iter().map(|it| format!("{}\n", it["signature"].as_str().unwrap()));
    desk.write("list", &String::from_iter(signatures));
    let (status, again) = desk.fuzz_llc("--known known");
    assert!(status != 1 && excuses(&again).contains(&true), "{again:#}");
    desk.crash_on("\\(xor\\|add\\)");
    for list in ["known", "list"] {
        let (status, both) = desk.fuzz_llc(&format!("--known {list}"));
        assert_eq!(status, 1, "{both:#}");
    }
}

/// The variables are read once in a process, so the test starts itself again with them.
#[test]
fn a_fuzz_target_stops_only_at_a_new_bug() {
    use phizz_harness::properties::{Subject, code_is_right};
    const KNOWN: &str =
        "; run: @f(7)\ndefine i32 @f(i32 %x) {\n  %y = sub i32 0, %x\n  ret i32 %y\n}\n";
    const NEW: &str =
        "; run: @f(12)\ndefine i32 @f(i32 %x) {\n  %y = urem i32 %x, 8\n  ret i32 %y\n}\n";
    if let Ok(program) = std::env::var("PHIZZ_TEST_PROGRAM") {
        let engine = &*phizz_compilers::engine::properties::PLANTED;
        let subject = Subject::new(engine, &[phizz_harness::Target::X86_64]);
        return code_is_right(program.as_bytes(), &subject);
    }
    let desk = Desk::new();
    fuzz(&desk, SUBTRACTION, "--programs 50 --out known");
    fuzz(&desk, SUBTRACTION, "--programs 50 --no-reduce --out unreduced");
    for (program, list, goes_on) in
        [(KNOWN, "known", true), (NEW, "known", false), (KNOWN, "unreduced", false)]
    {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        test.current_dir(desk.path("")).arg("a_fuzz_target_stops_only_at_a_new_bug");
        test.env("PHIZZ_PLANT", format!("{SUBTRACTION},fold-remainder-mask-too-wide"));
        let output =
            test.env("PHIZZ_KNOWN", list).env("PHIZZ_TEST_PROGRAM", program).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            (output.status.success(), said.contains("replay:")),
            (goes_on, !goes_on),
            "{said}"
        );
    }
}

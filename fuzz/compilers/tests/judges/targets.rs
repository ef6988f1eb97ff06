//! An independent link and run of `llc-22`'s code for each target, as a judge of phizz's verdicts on it.
//!
//! Both get the same objects, under each setting of the target's rotation. They share the reference's
//! outcomes, but no loader, caller, runtime function or comparison. `PHIZZ_JUDGE_PROGRAMS` raises the
//! number of programs on each target. A program that either rejects is saved in Cargo's temporary
//! folder for tests.

use std::fs;
use std::path::Path;

use phizz_compilers::Llvm;
use phizz_harness::Target;
use phizz_harness::campaign::Series;
use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Counters, Support};
use phizz_harness::setup::Setup;
use phizz_harness::tester::Tester;
use phizz_harness::tool::Limits;
use phizz_harness::verdict::Problem;
use phizz_ir::outcome::Scalar;
use phizz_ir::text;

use crate::native::{Toolchain, has_libraries, mismatches, program_count};

/// What a compiler has made already.
struct Compiled(Vec<u8>, Support);

impl Compiler for Compiled {
    fn name(&self) -> &str {
        "compiled"
    }

    fn support(&self, _: Target) -> Support {
        self.1.clone()
    }

    fn compile(&self, _: &[Case], _: Target, _: &mut Counters) -> Result<Vec<u8>, Problem> {
        Ok(self.0.clone())
    }
}

/// What each side has against one program.
struct Objections {
    case: Case,
    flags: String,
    phizz: Option<Problem>,
    process: Option<String>,
}

fn targets() -> impl Iterator<Item = Target> {
    Target::all().filter(|target| !target.is_wave())
}

/// Judges the first programs of a campaign, of which `llc` gets what `change` makes. Those that it
/// does not compile are left out, and so are those for which the process lacks a library.
fn judge(target: Target, count: usize, change: fn(&Case) -> Case) -> Vec<Objections> {
    let llc = Llvm::new("llc-22", &[], Limits::default()).unwrap();
    let series = Series { setup: &Setup::new(&llc), seed: 14, size: 100 };
    let (mut objects, mut judged) = (Vec::new(), Vec::new());
    // The process has none of the functions that a program only declares.
    let cases = (0..).map(|index| (index, series.case(index, target)));
    for (index, case) in cases.filter(|it| !it.1.module.has_function_pointers()).take(count) {
        let compiler = llc.variant(index, target).unwrap();
        let flags = compiler.flags().join(" ");
        match compiler.compile(&[change(&case)], target, &mut Counters::default()) {
            Ok(object) => {
                let compiled = Compiled(object, compiler.support(target));
                let phizz = Tester::new(&compiled, target).unwrap().test(&case).problem;
                judged.push(Objections { case, flags, phizz, process: None });
                objects.push(compiled.0);
            }
            Err(problem) => println!("{target} {flags}: llc fails: {:.200}", problem.to_string()),
        }
    }
    let cases = Vec::from_iter(judged.iter().map(|it| it.case.clone()));
    for (index, difference) in
        mismatches(target, Toolchain::Llvm, &objects, &cases).into_iter().rev()
    {
        if judged[index].phizz.is_some() || has_libraries(target, &objects[index], &cases[index]) {
            judged[index].process = Some(difference);
        } else {
            println!("{target}: the libraries cannot serve program {index}");
            judged.remove(index);
        }
    }
    judged
}

/// LLVM has bugs too, so both may reject a few programs.
#[test]
fn a_real_process_agrees_with_phizz() {
    let mut wrong_targets = Vec::new();
    for target in targets() {
        let count = program_count(2 * target.llvm.rotation.len());
        let (mut passed, mut failed, mut disputed) = (0, 0, 0);
        for Objections { case, flags, phizz, process } in judge(target, count, Case::clone) {
            match (&phizz, &process) {
                (None, None) => {
                    passed += 1;
                    continue;
                }
                (Some(Problem::Failure(_)), Some(_)) => failed += 1,
                (Some(Problem::Skip(_)), _) => {}
                _ => disputed += 1,
            }
            let name = format!("{target}-{}.ll", case.module.functions[case.entry].name);
            let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
            fs::write(&file, case.to_program().to_string()).unwrap();
            let [phizz, process] =
                [phizz.map(|it| it.to_string()), process].map(|it| it.unwrap_or("right".into()));
            println!(
                "{} {flags}\n  phizz: {phizz:.200}\n  the process: {process:.200}",
                file.display()
            );
        }
        println!(
            "{target}: of {count}, both pass {passed}, both fail {failed}, and they dispute {disputed}"
        );
        if disputed > 0 || 2 * passed < count {
            wrong_targets.push(target);
        }
    }
    assert_eq!(wrong_targets, []);
}

/// Whether the lowest bit of some result is compared.
fn has_result(case: &Case) -> bool {
    case.trials.iter().any(
        |it| matches!(it.expected.result[..], [Scalar::Bits { defined, .. }] if defined & 1 == 1),
    )
}

fn with_wrong_result(case: &Case) -> Case {
    let entry = format!("@{}(", case.module.functions[case.entry].name);
    let (mut changed, mut is_in_entry) = (String::new(), false);
    for (number, line) in case.module.to_string().lines().enumerate() {
        if line.starts_with("define") {
            is_in_entry = line.contains(&entry) && has_result(case);
        }
        changed += &match line.trim().strip_prefix("ret ").and_then(|rest| rest.split_once(' ')) {
            Some((ty, value)) if is_in_entry && ty != "ptr" => {
                format!("%wrong{number} = xor {ty} {value}, 1\nret {ty} %wrong{number}\n")
            }
            _ => format!("{line}\n"),
        };
    }
    let context =
        text::Context { layout: Some(case.module.types.layout().clone()), ..Default::default() };
    Case { module: text::parse_in(changed.as_bytes(), &context).unwrap().module, ..case.clone() }
}

#[test]
fn both_reject_a_planted_fault() {
    for target in targets() {
        let judged = judge(target, 2, with_wrong_result);
        assert!(judged.iter().any(|it| has_result(&it.case)), "{target}");
        for Objections { case, phizz, process, .. } in judged {
            let rejections =
                [phizz.as_ref().and_then(Problem::failure).is_some(), process.is_some()];
            assert_eq!(rejections, [has_result(&case); 2], "{target}: {phizz:?}, {process:?}");
        }
    }
}

//! Coverage of real programs, which must do just what they do without it.

#![cfg(target_arch = "x86_64")]

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use phizz_harness::coverage::Coverage;
use phizz_harness::tool::{self, End, Limits, Run};
use tempfile::TempDir;

use crate::native::succeed;

/// `line` is given to a shell, with the input as `$1` and the output as `$2`.
fn run(line: &str, input: &str) -> Run {
    let words = |input: &Path, output: &Path| {
        Vec::from_iter(
            ["sh", "-c", line, "sh"]
                .map(OsString::from)
                .into_iter()
                .chain([input.into(), output.into()]),
        )
    };
    tool::run(words, input.as_bytes(), 60, Limits::default()).unwrap()
}

fn start(line: &str, input: &str) -> Result<Coverage, String> {
    Coverage::start(&[tool::locate("sh").unwrap()], || drop(run(line, input)))
}

fn sum(name: &str) -> String {
    format!("define i32 @{name}(i32 %x, i32 %y) {{\n%z = add i32 %x, %y\nret i32 %z\n}}\n")
}

const QUOTIENT: &str = "define <4 x i32> @quotient(<4 x i32> %x) {
    %y = sdiv <4 x i32> %x, <i32 7, i32 7, i32 7, i32 7>\n%z = shl <4 x i32> %y, %x\nret <4 x i32> %z\n}\n";

#[test]
fn new_blocks_go_to_the_program_that_reached_them_and_the_output_is_the_same() {
    let owners = ["first", "absent", "quotient", "last"].map(|name| vec![name.to_string()]);
    let (usual, novel) = (sum("first") + &sum("last"), sum("first") + QUOTIENT + &sum("last"));
    for line in ["llc-14 -filetype=obj -o $2 < $1", "opt-22 -O2 -o $2 < $1"] {
        let coverage = start(line, &usual).unwrap();
        let before = coverage.blocks_reached();
        let (followed, credits) = coverage.follow(&owners, || run(line, &novel));
        assert!(matches!(followed.end, End::Success(Some(_))) && followed == run(line, &novel));
        let gain = (coverage.blocks_reached() - before) as u32;
        assert!(before > 10_000 && credits.iter().sum::<u32>() < gain, "{before} {gain}");
        assert!(credits[1] == 0 && credits[2] > 200 + 5 * (credits[0] + credits[3]), "{credits:?}");

        // Tables that are keyed by addresses make a few blocks a matter of chance.
        let again = coverage.follow(&owners[2..3], || run(line, &novel)).1[0];
        assert!(again < gain / 4, "{again} of {gain}");
        assert_eq!(coverage.blocks_reached(), before + u64::from(gain + again));
    }
}

/// A program that is not LLVM, and that adds a byte to a file each time that it runs.
struct StandIn(TempDir);

impl StandIn {
    fn built_with(flag: &str) -> StandIn {
        let stand_in = StandIn(tempfile::tempdir().unwrap());
        stand_in.build(flag);
        stand_in
    }

    fn build(&self, flag: &str) {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judges/traps.c");
        succeed(Command::new("clang-22").args([source, flag, "-o"]).arg(self.program()));
    }

    fn program(&self) -> PathBuf {
        self.0.path().join("traps")
    }

    fn run(&self, input: &str) -> Run {
        let words = |input: &Path, output: &Path| {
            [self.program(), input.into(), output.into(), self.0.path().join("runs")]
                .map(OsString::from)
                .into()
        };
        tool::run(words, input.as_bytes(), 60, Limits::default()).unwrap()
    }

    fn start(&self, input: &str) -> Result<Coverage, String> {
        Coverage::start(&[self.program()], || drop(self.run(input)))
    }

    fn runs(&self) -> u64 {
        fs::metadata(self.0.path().join("runs")).unwrap().len()
    }
}

#[test]
fn a_program_ends_as_it_does_without_coverage_and_runs_again_only_after_a_trap_of_its_own() {
    let stand_in = StandIn::built_with("-no-pie");
    let coverage = stand_in.start("-").unwrap();
    for (letters, runs) in [("abdefs", 1), ("ikr", 2)] {
        for letter in letters.chars().map(String::from) {
            let (plain, before) = (stand_in.run(&letter), stand_in.runs());
            let (followed, credits) = coverage.follow(&[vec![]], || stand_in.run(&letter));
            assert_eq!((followed, stand_in.runs() - before), (plain, runs), "{letter}");
            assert!(credits[0] > 0 || letter == "i", "{letter}");
        }
    }
    assert_eq!(stand_in.run("i").messages, "caught 5\n");
}

#[test]
fn a_block_counts_once_among_threads() {
    let stand_in = StandIn::built_with("-pie");
    let gain = |threads| {
        let coverage = stand_in.start("-").unwrap();
        let follow = || coverage.follow(&[vec![]], || stand_in.run("d")).1[0];
        std::thread::scope(|scope| {
            Vec::from_iter((0..threads).map(|_| scope.spawn(follow)))
                .into_iter()
                .map(|it| it.join().unwrap())
                .sum::<u32>()
        })
    };
    assert!(gain(1) > 0);
    assert_eq!(gain(8), gain(1));
}

#[test]
fn a_program_that_was_rebuilt_runs_its_new_code() {
    let stand_in = StandIn::built_with("-O0");
    let coverage = stand_in.start("-").unwrap();
    stand_in.build("-O2");
    assert_eq!(coverage.follow(&[vec![]], || stand_in.run("b")), (stand_in.run("b"), vec![0]));
}

#[test]
fn where_it_cannot_work_it_says_why() {
    for (result, reason) in [
        (Coverage::start(&[], || ()), "not an outside program"),
        (start("exit 1", ""), "made nothing"),
        (start("cat $1 | cat > $2", ""), "several programs"),
        (StandIn::built_with("-static").start("-"), "fully static"),
        (StandIn::built_with("-O0").start("k"), "another result"),
    ] {
        let said = result.err().unwrap_or_default();
        assert!(said.contains(reason), "{said}");
    }
}

//! QEMU as an outside judge of programs on scalable vectors, at several lengths.
//!
//! `PHIZZ_JUDGE_PROGRAMS` raises the number of programs at each length.

mod native;

use std::fs;
use std::path::Path;
use std::process::Command;

use native::{Platform, mismatches, succeed};
use phizz_harness::case::Case;
use phizz_harness::compiler::link;
use phizz_harness::generate::{Settings, from_seed};

const LENGTHS: [u32; 3] = [128, 384, 2048];

fn cases_of_length(length: u32) -> Vec<Case> {
    let count = std::env::var("PHIZZ_JUDGE_PROGRAMS").map_or(20, |count| count.parse().unwrap());
    let case = |index, size| {
        let prefix = format!("p{index}_");
        from_seed(
            5,
            index,
            &Settings { size, prefix, scalable_vectors: true, ..Settings::default() },
        )
    };
    // The length is chosen before the size matters, so a tiny program tells it cheaply.
    let indices = (0..).filter(|&index| case(index, 4).headers.vector_length == Some(length));
    indices.take(count).map(|index| case(index, 100)).collect()
}

/// A program that fails is saved in Cargo's temporary folder for tests.
fn assert_agreement(object: &Path, cases: &[Case], length: u32) {
    assert!(cases.iter().all(|case| case.headers.vector_length == Some(length)));
    let runner = format!("qemu-aarch64 -cpu max,sve-default-vector-length={}", length / 8);
    let platform = Platform { linker: "aarch64-linux-gnu-gcc", runner: Some(&runner) };
    let describe = |(index, difference): (usize, String)| {
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("sve-{length}-{index}.ll"));
        fs::write(&file, cases[index].to_program().to_string()).unwrap();
        format!("{}: {difference:.200}", file.display())
    };
    let failures: Vec<_> =
        mismatches(&platform, &[object], cases).into_iter().map(describe).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn llc_agrees_with_the_reference() {
    let folder = tempfile::tempdir().unwrap();
    let [text, object] = ["all.ll", "all.o"].map(|name| folder.path().join(name));
    for length in LENGTHS {
        let cases = cases_of_length(length);
        fs::write(&text, link(&cases).to_string()).unwrap();
        let options = ["-mtriple=aarch64-linux-gnu", "-mattr=+sve2", "-filetype=obj", "-o"];
        succeed(Command::new("llc-22").args(options).args([&object, &text]));
        assert_agreement(&object, &cases, length);
    }
}

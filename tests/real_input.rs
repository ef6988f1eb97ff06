//! `phizz check` compares nearly all of what other people's tools write, with no false finding.

mod common;

use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn assert_compares(folder: &Path, options: &[&str], least_share: f64) {
    let (status, report) = common::json(folder, &[&["check", "."], options].concat());
    assert_eq!(status, 0, "{:#}\n{}", report["findings"], report["error"]);
    let functions = report["functions"].as_array().unwrap();
    let has_too_few = |function: &&serde_json::Value| function["inputs"].as_u64().unwrap() < 8;
    let missed: Vec<_> = functions.iter().filter(has_too_few).collect();
    let share = 1.0 - missed.len() as f64 / functions.len() as f64;
    assert!(share >= least_share, "compared {share} of the functions, and not {missed:#?}");
}

/// A folder with the IR of each C file in the sample.
fn compile_sample(level: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let sample = Path::new(ROOT).join("tests/c").read_dir().unwrap();
    let status = Command::new("clang-22")
        .current_dir(&folder)
        .args(["-S", "-emit-llvm", "-w", "-fno-vectorize", "-fno-slp-vectorize", level])
        .args(sample.map(|entry| entry.unwrap().path()))
        .status();
    assert!(status.expect("clang-22 is needed; `./run test` installs it").success());
    folder
}

#[test]
#[ignore = "needs ../shared"]
fn llvms_shared_tests_are_compared() {
    let folder = Path::new(ROOT).join("../shared/llvm-tests/integer");
    assert_compares(&folder, &[], 0.95);
}

#[test]
fn unoptimised_c_is_compared() {
    assert_compares(compile_sample("-O0").path(), &[], 0.9);
}

#[test]
fn optimised_c_is_compared() {
    assert_compares(compile_sample("-O2").path(), &[], 0.9);
}

/// The loader and the oracle accept another compiler's right code, through all its relocations.
#[test]
fn llcs_code_for_the_c_sample_is_accepted() {
    let folder = compile_sample("-O2");
    for flag in ["-relocation-model=static", "-relocation-model=pic"] {
        assert_compares(folder.path(), &["--compiler", "llc-22", "--", flag], 0.9);
    }
}

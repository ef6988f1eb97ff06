//! The `sve` target on the command line, with `llc` as the compiler.

mod common;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use common::json;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const ZEROING: &str = "-mattr=+use-experimental-zeroing-pseudos";
const VSCALE: &str = "; vector-length: 512\n; run: @f() == 4\n\
    define i64 @f() {\n  %v = call i64 @llvm.vscale.i64()\n  ret i64 %v\n}\n";

fn status_and_kind(folder: &Path, line: &str) -> (i32, Option<String>) {
    let (status, report) = json(folder, &line.split(' ').collect::<Vec<_>>());
    (status, report["findings"][0]["kind"].as_str().map(String::from))
}

#[test]
fn llcs_code_gives_the_references_values() {
    let folder = tempfile::tempdir().unwrap();
    for flags in [&["-O0"], &[ZEROING]] {
        let fuzz = ["fuzz", "--target", "sve", "--compiler", "llc-22", "--programs", "40", "--"];
        let (_, report) = json(folder.path(), &[&fuzz[..], flags].concat());
        // A few programs may meet a bug of LLVM's, which QEMU then shows too.
        let findings = report["findings"].as_array().unwrap();
        let failed: u64 = findings.iter().map(|it| it["count"].as_u64().unwrap()).sum();
        let are_real =
            findings.iter().all(|it| it["kind"] == "crash" || it["confirmed_on"].is_string());
        assert!(report["programs"].as_u64() >= Some(37) && failed <= 3 && are_real, "{report}");
    }
}

#[test]
fn the_zeroing_bic_of_llc_is_found() {
    let check = "check corpus/llvm/sve-zeroing-bic-into-second-source.ll --compiler llc-22";
    assert_eq!(status_and_kind(Path::new(ROOT), check), (0, None));
    let found = status_and_kind(Path::new(ROOT), &format!("{check} -- {ZEROING}"));
    assert_eq!(found, (1, Some("wrong-code".into())));
}

#[test]
fn the_vector_length_comes_from_the_option_or_else_the_header() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f.ll"), VSCALE).unwrap();
    fs::write(folder.path().join("open.ll"), VSCALE.replace(" == 4", "")).unwrap();
    for (expected, line) in [
        (0, "check f.ll --target sve --compiler llc-22"),
        (0, "check open.ll --target sve --compiler llc-22 --vector-length 2048"),
        (1, "check f.ll --target sve --compiler llc-22 --vector-length 2048"),
        (1, "run f.ll --vector-length 128"),
        (2, "run f.ll --vector-length 200"),
    ] {
        assert_eq!(status_and_kind(folder.path(), line).0, expected, "{line}");
    }
    let (_, report) = json(folder.path(), &["gen", "--target", "sve", "--vector-length", "640"]);
    assert!(report.to_string().contains("; vector-length: 640"));
}

#[test]
fn vscale_counts_the_granules_of_the_target() {
    let folder = tempfile::tempdir().unwrap();
    let (triple, eight) = ("target triple = \"riscv64\"\n", VSCALE.replace("== 4", "== 8"));
    fs::write(folder.path().join("header.ll"), format!("; target: riscv64\n{eight}")).unwrap();
    fs::write(folder.path().join("triple.ll"), format!("{triple}{eight}")).unwrap();
    for (expected, line) in [
        (0, "run header.ll"),
        (0, "run triple.ll"),
        (0, "check triple.ll --compiler opt-22"),
        (1, "check triple.ll --compiler llc-22 --target sve"),
    ] {
        assert_eq!(status_and_kind(folder.path(), line).0, expected, "{line}");
    }
}

/// The compiler is a script that gives the same code for any program. That code gives the right
/// value, so only the check of its prefix or of its convention can fail it.
#[test]
fn right_values_do_not_excuse_a_broken_rule() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f.ll"), VSCALE).unwrap();
    for (expected, code) in [
        (None, "movprfx z0, z1; add z0.s, p0/m, z0.s, z2.s; mov z16.b, 0"),
        (Some("illegal-code"), ".inst 0x0420bc20; add z0.s, p0/m, z0.s, z0.s"),
        (Some("wrong-code"), ".variant_pcs f; mov z16.b, 0"),
    ] {
        let script = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && exec llc-22 --version\n\
             while [ \"$1\" != -o ]; do shift; done\n\
             echo '.global f; .type f, @function; f: {code}; mov x0, 4; ret' |\n\
             llvm-mc-22 -triple=aarch64 -mattr=+sve2 -filetype=obj -o \"$2\"\n"
        );
        let path = folder.path().join("llc");
        fs::write(&path, script).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        let found = status_and_kind(folder.path(), "check f.ll --target sve --compiler ./llc");
        assert_eq!(found, (expected.is_some().into(), expected.map(String::from)), "{code}");
    }
}

//! Compiles the library that is preloaded into compilers. It is empty for a host that it does not suit.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    for source in ["src/preloaded.rs", "src/shared.rs", "src/inside"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let variable = |name| env::var(name).expect("Cargo sets it");
    let (library, target) =
        (PathBuf::from(variable("OUT_DIR")).join("preloaded.so"), variable("TARGET"));
    if target != "x86_64-unknown-linux-gnu" {
        return fs::write(library, []).expect("the build's folder is writable");
    }
    // The flags of the build are left out, since a sanitiser's runtime must not come along.
    let options =
        "--edition=2024 --crate-type=cdylib -Cpanic=abort -Copt-level=2 -Clto -Cstrip=symbols";
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .args(options.split(' '))
        .args(["src/preloaded.rs", "--target", &target, "-o"])
        .arg(library);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().expect("rustc runs").success());
}

//! Points the linker at a Z3 that is recent enough, or stops with the remedy.

use std::path::Path;
use std::process::Command;

/// Where `./run` puts the link to the library that it installs.
const INSTALLED: &str = "/usr/local/lib/phizz";
const OVERRIDE: &str = "Z3_LIBRARY_PATH_OVERRIDE";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed={OVERRIDE}");
    if std::env::var_os(OVERRIDE).is_some() {
        return;
    }
    if Path::new(INSTALLED).join("libz3.so").exists() {
        return println!("cargo::rustc-link-search=native={INSTALLED}");
    }
    let system = Command::new("pkg-config").args(["--atleast-version=4.13.3", "z3"]).status();
    if !system.is_ok_and(|status| status.success()) {
        println!(
            "cargo::error=Z3 4.13.3 or later is missing. `./run doctor` installs it. \
             Or build without `phizz verify`: `cargo build --no-default-features`."
        );
    }
}

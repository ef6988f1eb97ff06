//! Compilers, scripts and machines that misbehave: nothing passes in silence, and nothing is left.

mod batches;
#[path = "../common/mod.rs"]
mod common;
mod confinement;
#[path = "../common/files.rs"]
mod files;
mod lit;
mod outages;
mod patches;
mod seeds;
mod skips;
mod unrunnable;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

const SUM: &str = "define i32 @sum(i32 %x, i32 %y) {\n  %z = add i32 %x, %y\n  ret i32 %z\n}\n";
const PRODUCT: &str = "define i32 @product(i32 %x) {\n  %z = mul i32 %x, %x\n  ret i32 %z\n}\n";
const ON_LLC: &str = "--target x86-64 --jobs 1 --compiler ./llc -- -O0";

/// An `llc` that first does `deed`, with its input in `$in`. `has` looks for a pattern there, and
/// `once` succeeds the first time only.
fn llc(deed: &str) -> String {
    format!(
        "#!/bin/sh
        for word; do case $word in *.ll) in=$word;; esac; done
        has() {{ grep -qE \"$1\" \"$in\"; }}
        once() {{ mkdir seen 2> /dev/null; }}
        if [ -n \"$in\" ]; then {deed}; fi
        exec llc-22 \"$@\"\n"
    )
}

fn run(folder: &Path, line: &str) -> (i32, Value) {
    common::json(folder, &Vec::from_iter(line.split(' ')))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// The status of a shell command.
fn shell(folder: &Path, line: &str) -> i32 {
    let output = Command::new("sh").current_dir(folder).args(["-c", line]).output().unwrap();
    output.status.code().unwrap()
}

fn soon(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(20));
    }
}

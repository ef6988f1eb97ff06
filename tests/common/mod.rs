//! Runs the `phizz` binary.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

pub fn phizz(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phizz"));
    command.current_dir(folder).args(arguments);
    command
}

/// The exit status, and the one object on standard output.
pub fn json(folder: &Path, arguments: &[&str]) -> (i32, Value) {
    let output = phizz(folder, &["--json"]).args(arguments).output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    let value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{messages}"));
    (output.status.code().unwrap(), value)
}

//! The wave interpreter, with `llvm-mc-22` as its assembler and as the judge of its decoder.

mod decoder;
mod floats;
mod running;

use std::fs;
use std::process::Command;

use phizz_emulators::wave::WaveSize;

const SIZES: [WaveSize; 2] = [WaveSize::Wave32, WaveSize::Wave64];

/// What `llvm-mc-22` prints for an input: its output, and its complaints.
fn llvm_mc(input: &str, size: WaveSize, action: &str) -> [String; 2] {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let output = Command::new("llvm-mc-22")
        .args(["-triple=amdgcn", "-mcpu=gfx1030", action])
        .arg(format!("-mattr=+wavefrontsize{}", size.lanes()))
        .arg(file.path())
        .output()
        .expect("llvm-mc-22 is installed");
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

/// The bytes of each instruction that `llvm-mc-22` takes, and its complaints about the others.
fn assemble(text: &str, size: WaveSize) -> (Vec<Vec<u8>>, String) {
    let [listing, complaints] = llvm_mc(text, size, "-show-encoding");
    let bytes = |line: &str| {
        let bytes = line.split_once("encoding: [")?.1.trim_end_matches(']').split(',');
        Some(bytes.map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect())
    };
    (listing.lines().filter_map(bytes).collect(), complaints)
}

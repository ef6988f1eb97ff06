//! Proofs: of users' pairs of functions, and of what a compiler's passes make of a program.

mod counterexample;
mod files;
mod pairs;

use phizz_ir::{FunctionId, text};
use phizz_verify::PairProver;
pub use phizz_verify::{Effort, Verdict, z3_version};

pub use self::files::{Internal, Proof, Proofs, Verify};

/// Proves and refutes one small claim, for `doctor`.
pub fn try_z3() -> Result<String, String> {
    let version = z3_version()?;
    let function =
        |name, body| format!("define i32 @{name}(i32 %x) {{\n%y = {body}\nret i32 %y\n}}\n");
    let text = function("a", "mul i32 %x, 2")
        + &function("b", "add i32 %x, %x")
        + &function("c", "add nsw i32 %x, %x");
    let module = text::parse(&text).expect("the text is valid").module;
    let verdicts = [1, 2].map(|other| {
        PairProver::new(&module, Effort::DEFAULT)
            .check([0, other].map(FunctionId::from_u32), &[])
            .name()
    });
    match verdicts {
        ["proved", "refuted"] => Ok(format!("Z3 {version}, for `verify`")),
        _ => Err(format!(
            "Z3 {version} gave the verdicts {verdicts:?} on a right and a wrong change"
        )),
    }
}

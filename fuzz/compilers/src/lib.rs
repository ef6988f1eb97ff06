//! The compilers that phizz tests, each behind the harness's [`Compiler`] trait.
//!
//! ```
//! use phizz_compilers::ENGINE;
//! use phizz_harness::{Target, campaign::Series, setup::Setup, tester::Tester};
//!
//! let case = Series { setup: &Setup::new(&ENGINE), seed: 7, size: 50 }.case(0, Target::AARCH64);
//! let verdict = Tester::new(&ENGINE, Target::AARCH64)?.test(&case);
//! assert_eq!((verdict.compared, verdict.problem), (16, None));
//! # Ok::<(), phizz_harness::Error>(())
//! ```

mod command;
#[cfg(feature = "cranelift")]
mod cranelift;
pub mod doctor;
pub mod engine;
mod llvm;
mod outside;

use phizz_harness::compiler::{Compiler, INPUT, LitTool, OUTPUT};
use phizz_harness::tool::Limits;
use phizz_harness::{Error, Target};

pub use self::command::Command;
#[cfg(feature = "cranelift")]
pub use self::cranelift::Cranelift;
pub use self::engine::{ENGINE, Engine};
pub use self::llvm::{Llvm, Tool, default_oracle};
pub use self::outside::is_position_independent;

const CRANELIFT: &str = "cranelift";
const WITHOUT_CRANELIFT: &str = "this phizz was built without the feature `cranelift`";
const NOT_FOUND: &str = "it is neither a file nor on the path. Give `engine`, `cranelift`, an llc or opt \
    (on Debian, `apt-get install llvm-22` gives `llc-22`), or a command with {in} and {out}";
const OTHER_COMMANDS: &str = "Any other compiler needs a command with {in} and {out}";

/// What to say of a program that is not on the path.
fn not_found(program: &str) -> String {
    match std::path::Path::new(program).is_file() {
        true => format!("it is not on the path; for the file in this folder, write `./{program}`"),
        false => NOT_FOUND.into(),
    }
}

/// Each installed `opt` as a verifier of text, the newest first.
pub fn verifiers() -> Vec<Box<dyn Compiler>> {
    let all = Llvm::installed(Tool::Opt).iter().rev();
    all.map(|opt| opt.under(&["-passes=verify".into()])).collect()
}

/// The compiler that `--compiler NAME -- FLAGS` stands for. `named` are the targets that the user chose.
pub fn named(
    name: &str,
    flags: &[String],
    named: &[Target],
    limits: Limits,
) -> Result<Box<dyn Compiler>, Error> {
    let error = |problem: &str| Err(Error::Compiler { name: name.into(), problem: problem.into() });
    match name {
        engine::NAME if flags.is_empty() => Ok(Box::new(ENGINE)),
        engine::NAME => error("it takes no flags after `--`; they are for an outside --compiler"),
        #[cfg(feature = "cranelift")]
        CRANELIFT => Ok(Box::new(Cranelift::new(flags))),
        #[cfg(not(feature = "cranelift"))]
        CRANELIFT => error(WITHOUT_CRANELIFT),
        _ if name.contains(INPUT) || name.contains(OUTPUT) => {
            Ok(Box::new(Command::new(name, flags, named, limits)?))
        }
        _ => Ok(Box::new(Llvm::new(name, flags, limits)?)),
    }
}

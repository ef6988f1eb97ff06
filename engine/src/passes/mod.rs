//! Passes from IR to IR. Each takes a valid module, leaves one that refines it, and tells whether
//! it changed anything.

mod dce;
mod evaluate;
mod fold;
mod legalise;
mod lower_ownership;
mod memopt;
mod promote;
mod rewrite;

pub use dce::{has_effect, remove_dead_code};
pub use fold::fold;
pub use legalise::{check_globals, legalise};
pub use lower_ownership::lower_ownership;
pub use memopt::optimise_memory;
use phizz_ir::{Function, Module, Types};
pub use promote::{Costs, promote};
pub use rewrite::Replacements;

use crate::Context;

pub fn on_each_function(
    module: &mut Module,
    context: &mut Context,
    pass: fn(&mut Function, &Types, &mut Context) -> bool,
) -> bool {
    module
        .functions
        .values_mut()
        .fold(false, |changed, function| pass(function, &module.types, context) | changed)
}

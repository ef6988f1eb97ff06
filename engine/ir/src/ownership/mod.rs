//! Ownership of references, and its verifier.
//!
//! A value whose type holds a reference is *owned* or *borrowed*. On every path that returns:
//! - An owned value is consumed exactly once: by a destroy, a store, a call, a return, a phi, or by
//!   going into an aggregate. Nothing uses it afterwards.
//! - A borrow ends exactly once, or passes to a phi, which *reborrows* it. That happens before its
//!   owner ends. What is taken out of borrows, or built from them, is used only while they last.
//!
//! Paths that meet agree on what is alive, unless no return and no reference lies ahead of them.
//!
//! What memory holds is not tracked. The reference interpreter finds the faults there.

mod kinds;
mod op;
mod walk;

use cranelift_entity::EntityRef;

use crate::graph::Graph;
use crate::validate::Violation;
use crate::{Function, Invalid, Module, Types, Value};
pub use op::{OwnershipOp, PAYLOAD_OFFSET};
pub(crate) use op::{PREFIX, TYPE_NAME};

/// Whether a function has, or has had, a value that is not trivial.
pub fn has_references(function: &Function, types: &Types) -> bool {
    let values = (0..function.value_capacity()).map(|index| function[Value::new(index)].ty);
    values.chain([function.signature.result.ty]).any(|ty| !types.is_trivial(ty))
}

pub fn is_used(module: &Module) -> bool {
    module.functions.values().any(|function| has_references(function, &module.types))
}

/// Checks the ownership of a valid module, in time near-linear in its size.
pub fn verify(module: &Module) -> Result<(), Invalid> {
    module.functions.values().try_for_each(|function| {
        verify_function(function, &module.types).map_err(|fault| fault.describe(module, function))
    })
}

/// The fault's instruction may be a parameter.
pub(crate) fn verify_function(function: &Function, types: &Types) -> Result<(), Violation> {
    if !has_references(function, types) {
        return Ok(());
    }
    let graph = Graph::of(function);
    walk::check(&graph, &kinds::Kinds::new(function, types, &graph)?)
}

fn fault<T>(value: Value, problem: &'static str) -> Result<T, Violation> {
    Err(Violation { problem, instruction: Some(value) })
}

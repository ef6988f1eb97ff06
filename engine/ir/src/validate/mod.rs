//! The validator. A module that passes prints as text that LLVM's verifier accepts.
//!
//! Module:
//! - Functions and globals have distinct names, which are not empty, hold no NUL, do not start
//!   with `llvm.`, and do not hide a C function that an operation stands for. A function shares its
//!   name with its address, and a library function may be declared twice.
//! - Initialisers have the shape of their types, and name globals of this module.
//! - Integers have 1 to 1,024 bits, only a result may be void, and alignments are powers of two.
//! - Attributes and annotations suit the parameter, result or instruction that they are on.
//!
//! Control flow:
//! - The layout is not empty, and holds no block twice.
//! - A block is phis, then other instructions, then exactly one terminator.
//! - No edge leads to the entry, or to a block outside the layout.
//! - A phi has one entry for each distinct predecessor in the layout, reachable or not.
//! - A switch's cases are distinct constants.
//! - An `invoke` has its call, and its second edge is the only kind that leads to a landing pad. Its
//!   result is used only beyond its first edge.
//!
//! Instructions:
//! - Operands, successors, flags and the result type are those that the operation takes.
//! - Only `addrspacecast` leads from one address space to another.
//! - A constant fits its type, and the only constant pointer is null.
//! - A scalable struct in memory has fields of one vector type, and no `getelementptr` is over one.
//!   No global, `byval` or `sret` is scalable.
//! - An index goes into a vector only if its lanes have no padding.
//! - An operand that is an instruction is in a block of the layout.
//! - In reachable code, a definition dominates its uses. A phi uses a value at the end of the
//!   predecessor. Debug information may name any value.

mod flow;
mod instruction;
mod symbols;
mod unwind;

use std::fmt;

pub(crate) use self::instruction::check as check_instruction;
use crate::annotation::all_fit;
use crate::{Function, Module, Node, Types, Value, text};

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Invalid {
    /// The name of the function or global at fault; empty if the fault is in a type.
    pub symbol: String,
    /// What is wrong, in words that do not depend on the program.
    pub problem: &'static str,
    /// The text of the instruction at fault.
    pub instruction: Option<String>,
}

impl fmt::Display for Invalid {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.symbol.is_empty() {
            write!(formatter, "in {}: ", text::symbol(&self.symbol))?;
        }
        formatter.write_str(self.problem)?;
        self.instruction.iter().try_for_each(|text| write!(formatter, ": {text}"))
    }
}

/// A broken invariant of one function.
pub(crate) struct Violation {
    pub problem: &'static str,
    pub instruction: Option<Value>,
}

impl From<&'static str> for Violation {
    fn from(problem: &'static str) -> Violation {
        Violation { problem, instruction: None }
    }
}

impl Violation {
    pub fn describe(self, module: &Module, function: &Function) -> Invalid {
        let instruction = self.instruction.map(|value| text::instruction(module, function, value));
        Invalid { symbol: function.name.clone(), problem: self.problem, instruction }
    }
}

const POINTER_AS_VECTOR: &str = "bitcast between a pointer and a vector";
const INDEX_INTO_VECTOR: &str = "getelementptr into a vector of padded lanes";
const MISFIT: &str = "attribute or metadata that does not suit its place";
const INVOKED_INTRINSIC: &str = "invoke of an intrinsic";
const UNUSUAL_INTRINSIC: &str = "intrinsic with operands that phizz does not know it to take";

/// The problems of instructions that LLVM accepts. Each is the name of a construct.
pub(crate) const OUTSIDE_SUBSET: [&str; 5] =
    [POINTER_AS_VECTOR, INDEX_INTO_VECTOR, MISFIT, INVOKED_INTRINSIC, UNUSUAL_INTRINSIC];

type Check = Result<(), &'static str>;

#[inline]
fn require(condition: bool, problem: &'static str) -> Check {
    if condition { Ok(()) } else { Err(problem) }
}

/// Checks every invariant of a module, in time near-linear in its size.
pub fn validate(module: &Module) -> Result<(), Invalid> {
    let invalid =
        |symbol: &str, problem| Invalid { symbol: symbol.to_owned(), problem, instruction: None };
    let mut members = module.types.member_types();
    members.try_for_each(symbols::check_value_type).map_err(|problem| invalid("", problem))?;
    for global in module.globals.values() {
        symbols::check_global(module, global).map_err(|problem| invalid(&global.name, problem))?;
    }
    for function in module.functions.values() {
        check_function(module, function).map_err(|fault| fault.describe(module, function))?;
    }
    symbols::check_names(module).map_err(|(name, problem)| invalid(name, problem))
}

/// Whether an instruction on values of `function` has the operands, flags and type that its operation takes.
pub fn is_well_formed(module: &Module, function: &Function, node: &Node) -> bool {
    instruction::check(module, function, node).is_ok()
}

pub(crate) fn check_heading(types: &Types, function: &Function) -> Check {
    symbols::check_signature(types, function)?;
    require(all_fit(types, function, None), MISFIT)
}

/// Checks one function. Of its callees it needs only the signatures.
pub(crate) fn check_function(module: &Module, function: &Function) -> Result<(), Violation> {
    check_heading(&module.types, function)?;
    let mut flow = flow::Flow::new(function)?;
    for &block in &function.layout {
        flow.enter(block);
        for value in function.instructions(block) {
            flow.check(value)
                .and_then(|()| instruction::check(module, function, &function[value]))
                .and_then(|()| require(all_fit(&module.types, function, Some(value)), MISFIT))
                .map_err(|problem| Violation { problem, instruction: Some(value) })?;
        }
    }
    function.personality().map_or(Ok(()), |_| unwind::check(function))
}

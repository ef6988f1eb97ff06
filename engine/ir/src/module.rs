//! Modules: types, globals and functions.
//!
//! A module is closed: every function that it calls, and every global that it names, is defined
//! in it. What the parser cannot take, and all that depends on it, is listed in `skipped`.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Function, Type, Types};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Global(u32);
entity_impl!(Global, "global");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    /// Not visible outside the module: LLVM's `internal` and `private`.
    Internal,
}

/// The initial contents of a global, or of one of its members.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A scalar's bits. For a pointer, an address that belongs to no object.
    Scalar(u128),
    Zero,
    Undef,
    Poison,
    /// An array of `i8`.
    Bytes(Vec<u8>),
    /// One constant for each field, element or lane.
    Members(Vec<Constant>),
    /// A pointer, or an `i64` made from one.
    Address {
        global: Global,
        offset: i64,
    },
    /// The `i32` distance from `base` to `offset` bytes into `global`, for `llvm.load.relative`.
    Relative {
        global: Global,
        offset: i64,
        base: Global,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalData {
    pub name: String,
    pub linkage: Linkage,
    pub ty: Type,
    pub initialiser: Constant,
    pub alignment: u32,
    pub read_only: bool,
}

/// A function in the text that is outside the subset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub function: String,
    /// The line of the construct.
    pub line: u32,
    /// The construct's name, such as `fadd`.
    pub construct: String,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub types: Types,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub skipped: Vec<Skipped>,
}

impl Module {
    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }

    /// The number of static instructions in all functions.
    pub fn instruction_count(&self) -> usize {
        self.functions.values().map(|function| function.all_instructions().count()).sum()
    }
}

//! Modules: types, globals and functions.
//!
//! A module is closed: every function that it calls, and every global that it names, is defined
//! in it. What the parser cannot take, and all that depends on it, is listed in `skipped`.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::annotation::Annotations;
use crate::{DataLayout, Function, Release, Triple, Type, Types};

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
    pub annotations: Annotations,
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

/// What a file says of the module as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Preamble {
    pub triple: Option<Triple>,
    /// Whether the layout is the file's own `target datalayout`.
    pub states_layout: bool,
    /// The text of each entry of `!llvm.module.flags`.
    pub flags: Vec<String>,
}

impl Preamble {
    pub fn chooses_layout(&self) -> bool {
        self.states_layout || self.triple.as_ref().is_some_and(Triple::has_architecture)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub preamble: Preamble,
    /// The release whose meaning it has.
    pub release: Release,
    pub types: Types,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub skipped: Vec<Skipped>,
    pub unread: Vec<crate::Unread>,
}

impl Module {
    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }

    /// Gives it the layout of the target under test, unless its file has chosen one.
    pub fn assume_layout(&mut self, layout: DataLayout) {
        if !self.preamble.chooses_layout() {
            self.types.set_layout(layout);
        }
    }

    /// A module with nothing in it, for the same target and release.
    pub fn emptied(&self) -> Module {
        let (preamble, release) = (self.preamble.clone(), self.release);
        Module { preamble, release, types: Types::new(self.types.layout()), ..Module::default() }
    }

    /// The number of static instructions in all functions.
    pub fn instruction_count(&self) -> usize {
        self.functions.values().map(|function| function.all_instructions().count()).sum()
    }
}

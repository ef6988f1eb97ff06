//! Modules: types, globals and functions.
//!
//! A module is closed: every function that it calls, and every global that it names, is defined
//! or declared in it. What the parser cannot take, and all that depends on it, is listed in `skipped`.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::annotation::{Annotations, Meaning};
use crate::opaque::IntrinsicOracle;
use crate::{
    AddressSpace, DataLayout, Function, FunctionSymbol, Release, Triple, Type, Types, Wide,
    validate,
};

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

/// The size of a global that is declared with none, as `[0 x i32]` is.
const UNKNOWN_GLOBAL_BYTES: u64 = 4096;

impl GlobalData {
    /// Whether only another module knows its size.
    pub fn has_unknown_size(&self, types: &Types) -> bool {
        self.function.is_none()
            && self.annotations.has(&Meaning::Declared)
            && types.size(self.ty) == 0
    }

    /// The bytes that it has when the program runs.
    pub fn size(&self, types: &Types) -> u64 {
        if self.has_unknown_size(types) { UNKNOWN_GLOBAL_BYTES } else { types.size(self.ty) }
    }

    /// Whether it is `extern_weak`, so that its address is null if no module defines it. A run
    /// supplies it.
    pub fn may_be_absent(&self) -> bool {
        self.annotations.with(&Meaning::Declared).any(|it| it.text() == "extern_weak")
    }
}

/// The initial contents of a global, or of one of its members.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A scalar's bits. For a pointer, an address that belongs to no object.
    Scalar(u128),
    /// An integer that does not fit a `Scalar`.
    Wide(Box<Wide>),
    Zero,
    Undef,
    Poison,
    /// An array of `i8`.
    Bytes(Vec<u8>),
    /// One constant for each field, element or lane.
    Members(Vec<Constant>),
    /// A pointer, cast to its own type's address space, or an integer of its width made from one.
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

impl Constant {
    /// A scalar of any width.
    pub fn of_bits(bits: Wide) -> Constant {
        bits.try_into().map_or_else(|_| Constant::Wide(Box::new(bits)), Constant::Scalar)
    }

    /// The globals that it names, in order.
    pub fn globals(&self) -> Vec<Global> {
        match *self {
            Constant::Members(ref members) => members.iter().flat_map(Constant::globals).collect(),
            Constant::Address { global, .. } => vec![global],
            Constant::Relative { global, base, .. } => vec![global, base],
            _ => Vec::new(),
        }
    }

    /// Puts other globals in the place of those that `renaming` lists.
    pub fn rename(&mut self, renaming: &FxHashMap<Global, Global>) {
        let rename = |global: &mut Global| *global = *renaming.get(global).unwrap_or(global);
        match self {
            Constant::Members(members) => members.iter_mut().for_each(|it| it.rename(renaming)),
            Constant::Address { global, .. } => rename(global),
            Constant::Relative { global, base, .. } => [global, base].into_iter().for_each(rename),
            _ => {}
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalData {
    pub name: String,
    pub linkage: Linkage,
    pub address_space: AddressSpace,
    pub ty: Type,
    pub initialiser: Constant,
    pub alignment: u32,
    pub read_only: bool,
    pub annotations: Annotations,
    /// `None` for a variable or a constant.
    pub function: Option<FunctionSymbol>,
}

/// A function in the text that is outside the subset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub function: String,
    /// The line of the construct.
    pub line: u32,
    /// The construct's name, such as `ppc_fp128`.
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
    /// The flag without which LLVM drops debug information. It means nothing to any other function.
    pub const DEBUG_VERSION: &str = r#"!{i32 2, !"Debug Info Version", i32 3}"#;

    /// Whether the functions of both mean the same in one module.
    pub fn agrees_with(&self, other: &Preamble) -> bool {
        let matters = |flag: &&String| *flag != Preamble::DEBUG_VERSION;
        (&self.triple, self.states_layout) == (&other.triple, other.states_layout)
            && self.flags.iter().filter(matters).eq(other.flags.iter().filter(matters))
    }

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
    /// What the reference asks about targets' intrinsics. Without one, an input that reaches any stops.
    pub oracle: Option<Arc<dyn IntrinsicOracle>>,
}

impl Module {
    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }

    /// The names of its functions, and then of its globals, but for those that compilers know.
    pub fn names_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let functions = self.functions.values_mut().map(|function| &mut function.name);
        let globals = self.globals.values_mut().filter(|global| !global.is_library_function());
        functions.chain(globals.map(|global| &mut global.name))
    }

    /// Gives it the layout of the target under test, unless its file has chosen one. The error says
    /// why it cannot run there.
    pub fn assume_layout(&mut self, layout: &DataLayout) -> Result<(), String> {
        if !self.preamble.chooses_layout() {
            self.types.set_layout(layout.clone());
            validate(self).map_err(|invalid| invalid.to_string())?;
        }
        self.fit_layout(layout)
    }

    /// Readies it for a machine with this layout. One that has another byte
    /// order or other pointers takes it only if no function has a pointer or a vector to tell by.
    pub fn fit_layout(&mut self, layout: &DataLayout) -> Result<(), String> {
        let own = self.types.layout();
        if own.is_compatible_with(layout) {
            self.types.set_layout(own.clone().running_on(layout).with_pointers_of(layout));
            return Ok(());
        }
        let cause = format!("a {} data layout on a {} target", own.summary(), layout.summary());
        let has_only_numbers = |ty| self.types.leaves(ty).iter().all(|leaf| leaf.0.is_number());
        let nodes = self.functions.values().flat_map(Function::nodes_in_use);
        if !nodes.map(|node| node.ty).all(has_only_numbers) {
            return Err(cause);
        }
        self.types.set_layout(layout.clone());
        self.preamble.states_layout = false;
        validate(self).map_err(|_| cause)
    }

    /// A module with nothing in it, for the same target and release.
    pub fn emptied(&self) -> Module {
        let (preamble, release) = (self.preamble.clone(), self.release);
        Module {
            preamble,
            release,
            oracle: self.oracle.clone(),
            types: Types::new(self.types.layout().clone()),
            ..Module::default()
        }
    }

    /// The number of static instructions in all functions.
    pub fn instruction_count(&self) -> usize {
        self.functions.values().map(|function| function.all_instructions().count()).sum()
    }
}

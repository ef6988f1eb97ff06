//! Functions as symbols: those that a module only declares, and those whose address it takes.
//!
//! Each is a global of one byte that cannot be read, so its address is like any other. That of a
//! defined function has the function's name, and is not printed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::annotation::{Annotation, Annotations, Meaning, Promise, Slot};
use crate::{
    AddressSpace, Constant, Function, FunctionId, Global, GlobalData, Linkage, Module, Node, Op,
    Parameter, Signature, SignatureId, Type, Value, graph,
};

/// The function that a global stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionSymbol {
    Defined(FunctionId),
    /// The global's annotations hold all that the signature does not.
    Declared(SignatureId),
}

impl GlobalData {
    fn declaration(
        name: &str,
        signature: SignatureId,
        stated: impl Iterator<Item = Annotation>,
    ) -> GlobalData {
        let declared = Annotation::new(Slot::Implied, Meaning::Declared, "");
        let mut global = GlobalData::of_function(name, FunctionSymbol::Declared(signature));
        global.annotations = stated.chain([declared]).collect();
        GlobalData { linkage: Linkage::External, ..global }
    }

    fn of_function(name: &str, function: FunctionSymbol) -> GlobalData {
        GlobalData {
            name: name.into(),
            linkage: Linkage::Internal,
            address_space: AddressSpace::default(),
            ty: Type::I8,
            initialiser: Constant::Undef,
            alignment: 1,
            read_only: true,
            annotations: Annotations::default(),
            function: Some(function),
        }
    }

    /// Its signature, if it is a function that the module only declares.
    pub fn declared_signature(&self) -> Option<SignatureId> {
        if let Some(FunctionSymbol::Declared(id)) = self.function { Some(id) } else { None }
    }

    /// The function that it is the address of, if the module defines that.
    pub fn defined_function(&self) -> Option<FunctionId> {
        if let Some(FunctionSymbol::Defined(id)) = self.function { Some(id) } else { None }
    }

    /// Whether it is a function that compilers know by its name.
    pub fn is_library_function(&self) -> bool {
        self.declared_signature().is_some() && crate::library::is_known(&self.name)
    }

    /// Whether it is an intrinsic that stops the program.
    pub fn is_trap(&self) -> bool {
        self.function.is_some() && crate::library::is_trap(&self.name)
    }
}

impl Module {
    /// Adds a declaration, with what its name implies. The signature has no promises.
    pub fn declare(&mut self, name: &str, signature: Signature, stated: Annotations) -> Global {
        let implied = crate::library::implied_allocation(name, &signature, &self.types);
        let (signature, annotations) =
            (self.types.intern_signature(signature), implied.iter().chain(stated.iter()));
        self.globals.push(GlobalData::declaration(name, signature, annotations.cloned()))
    }

    /// Makes the global for a function that has none yet.
    pub fn add_address(&mut self, function: FunctionId) -> Global {
        let mark = Annotation::new(Slot::Implied, Meaning::UsedElsewhere, "");
        self.functions[function].annotations.extend([mark]);
        let name = &self.functions[function].name;
        self.globals.push(GlobalData::of_function(name, FunctionSymbol::Defined(function)))
    }

    /// Whether it calls through a pointer, or has a function among its globals.
    pub fn has_function_pointers(&self) -> bool {
        self.globals.values().any(|global| global.function.is_some())
            || self.functions.values().any(|it| it.pointer_calls().next().is_some())
    }

    /// The text of each declaration that keeps its name when modules are linked, with that name.
    /// Modules can be linked only if they agree on these.
    pub fn library_declarations(&self) -> impl Iterator<Item = (&str, String)> {
        let known = self.globals.values().filter(|global| global.is_library_function());
        known.map(|global| (global.name.as_str(), crate::text::declaration(self, global)))
    }

    /// The library functions that give a pointer, and are declared to keep none of their first. That is
    /// false of `strchr`'s kin, so it must not reach the calls that a compiler adds to another module.
    pub fn doubtful_declarations(&self) -> impl Iterator<Item = &str> {
        let is_doubtful = |global: &&GlobalData| {
            let is_kept =
                |it: (Slot, &Promise)| matches!(it, (Slot::Parameter(0), Promise::Captures { .. }));
            global.annotations.promises().any(is_kept)
                && global.is_library_function()
                && global
                    .declared_signature()
                    .is_some_and(|it| self.types.signature(it).result.ty == Type::Ptr)
        };
        self.globals.values().filter(is_doubtful).map(|global| global.name.as_str())
    }

    /// The globals that are functions, or whose initialisers lead to one.
    pub fn globals_with_functions(&self) -> FxHashSet<Global> {
        let functions = self.globals.iter().filter(|it| it.1.function.is_some()).map(|it| it.0);
        let (functions, mut holders) =
            (Vec::from_iter(functions), FxHashMap::<_, Vec<_>>::default());
        for (id, global) in self.globals.iter().filter(|_| !functions.is_empty()) {
            global
                .initialiser
                .globals()
                .into_iter()
                .for_each(|it| holders.entry(it).or_default().push(id));
        }
        graph::reached(functions, |id| holders.remove(&id).unwrap_or_default())
            .into_iter()
            .collect()
    }

    /// The signature and the annotations of the function that a global stands for.
    pub fn heading(&self, global: Global) -> Option<(&Signature, &Annotations)> {
        let global = &self.globals[global];
        Some(match global.function? {
            FunctionSymbol::Declared(id) => (self.types.signature(id), &global.annotations),
            FunctionSymbol::Defined(id) => {
                (&self.functions[id].signature, &self.functions[id].annotations)
            }
        })
    }
}

impl Function {
    /// The name of its first use of a function as a value, given [`Module::globals_with_functions`].
    pub fn function_pointer_use(&self, globals: &FxHashSet<Global>) -> Option<&'static str> {
        self.nodes_in_use().find_map(|node| match node.op {
            Op::CallPointer(_) if self.named_callee(node).is_some() => {
                Some("calls of declared functions")
            }
            Op::CallPointer(_) => Some("indirect calls"),
            Op::Global(global) if globals.contains(&global) => Some("function pointers"),
            _ => None,
        })
    }

    /// Each [`Op::CallPointer`], with its signature.
    pub fn pointer_calls(&self) -> impl Iterator<Item = (Value, SignatureId)> {
        self.all_instructions().filter_map(|value| match self[value].op {
            Op::CallPointer(signature) => Some((value, signature)),
            _ => None,
        })
    }

    /// The global that an [`Op::CallPointer`] names as its callee, unless it computes one.
    pub fn named_callee(&self, call: &Node) -> Option<Global> {
        if let Op::Global(global) = self[*call.operands.last()?].op { Some(global) } else { None }
    }
}

impl Signature {
    /// The parameters that are not variadic.
    pub fn fixed(&self) -> &[Parameter] {
        &self.parameters[..self.variadic_from.map_or(self.parameters.len(), |it| it as usize)]
    }

    /// Whether a call with this signature passes and takes values as `callee` does.
    pub fn suits(&self, callee: &Signature) -> bool {
        self.variadic_from == callee.variadic_from
            && self.fixed().len() == callee.parameters.len()
            && (self.fixed().iter().chain([&self.result]))
                .zip(callee.passed())
                .all(|(ours, theirs)| ours.unpromised() == theirs.unpromised())
    }

    /// Without the attributes that are only promises.
    pub fn unpromised(&self) -> Signature {
        let parameters = self.parameters.iter().map(|it| it.unpromised()).collect();
        Signature { parameters, result: self.result.unpromised(), ..*self }
    }
}

impl Parameter {
    fn unpromised(mut self) -> Parameter {
        self.attributes.noundef = false;
        self.attributes.alignment = self.attributes.byval.and(self.attributes.alignment);
        self
    }
}

//! Moves functions and globals between modules, and gives them their new handles.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::graph::reached;
use crate::{
    AggregateData, Function, FunctionId, FunctionSymbol, Global, GlobalData, Module, Node, Op,
    Program, Run, Signature, SignatureId, Type, Types,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Needed {
    Function(FunctionId),
    Global(Global),
}

impl Module {
    /// A module of `entry` and all that it needs, in their present order, and the entry's handle
    /// there. Functions keep their value and block handles.
    pub fn extract(&self, entry: FunctionId) -> (Module, FunctionId) {
        let (module, entries) = self.extract_all(&[entry]);
        (module, entries[0])
    }

    /// The globals that no function needs.
    pub fn unused_globals(&self) -> Vec<Global> {
        let (_, used) = self.needed_by(&Vec::from_iter(self.functions.keys()), &[]);
        self.globals.keys().filter(|global| used.binary_search(global).is_err()).collect()
    }

    /// As [`Module::extract`], for several entries.
    pub fn extract_all(&self, entries: &[FunctionId]) -> (Module, Vec<FunctionId>) {
        self.extract_with(entries, &[])
    }

    /// As [`Module::extract_all`], with some further globals.
    pub fn extract_with(
        &self,
        entries: &[FunctionId],
        globals: &[Global],
    ) -> (Module, Vec<FunctionId>) {
        let (functions, globals) = self.needed_by(entries, globals);
        let mut module = self.emptied();
        let functions = functions.into_iter().map(|id| (id, self.functions[id].clone()));
        let globals = globals.into_iter().map(|id| (id, self.globals[id].clone()));
        let moved = module.adopt(&self.types, functions.collect(), globals.collect());
        (module, entries.iter().map(|entry| moved[entry]).collect())
    }

    pub(crate) fn needed_by(
        &self,
        entries: &[FunctionId],
        roots: &[Global],
    ) -> (Vec<FunctionId>, Vec<Global>) {
        let entries = entries.iter().map(|&id| Needed::Function(id));
        let all =
            reached(entries.chain(roots.iter().map(|&id| Needed::Global(id))), |it| self.needs(it));
        let (mut functions, mut globals) = (Vec::new(), Vec::new());
        all.into_iter().for_each(|symbol| match symbol {
            Needed::Function(id) => functions.push(id),
            Needed::Global(id) => globals.push(id),
        });
        functions.sort_unstable();
        globals.sort_unstable();
        (functions, globals)
    }

    /// The symbols that one names.
    pub(crate) fn needs(&self, symbol: Needed) -> Vec<Needed> {
        match symbol {
            Needed::Function(id) => {
                let named = |node: &Node| match node.op {
                    Op::Call(id) => Some(Needed::Function(id)),
                    Op::Global(id) => Some(Needed::Global(id)),
                    _ => None,
                };
                self.functions[id].nodes_in_use().filter_map(named).collect()
            }
            Needed::Global(id) => {
                let global = &self.globals[id];
                let held = global.initialiser.globals().into_iter().map(Needed::Global);
                held.chain(global.defined_function().map(Needed::Function)).collect()
            }
        }
    }

    /// Merges a module whose symbol names are all new here, but for those of library functions, and gives its functions' new handles.
    /// The preamble and the data layout remain this module's, but that it keeps the other's debug information.
    pub fn append(&mut self, other: Module) -> FxHashMap<FunctionId, FunctionId> {
        let Module { types, globals, functions, skipped, preamble, .. } = other;
        if !self.preamble.flags.iter().any(|flag| flag.contains("Debug Info Version")) {
            let flags = preamble.flags.into_iter();
            self.preamble.flags.extend(flags.filter(|flag| flag == crate::Preamble::DEBUG_VERSION));
        }
        self.skipped.extend(skipped);
        self.adopt(&types, functions.into_iter().collect(), globals.into_iter().collect())
    }

    /// Adds functions and globals that need only one another, each with its handle in the module
    /// whose types are `from`. Gives the functions' new handles.
    pub(crate) fn adopt(
        &mut self,
        from: &Types,
        functions: Vec<(FunctionId, Function)>,
        globals: Vec<(Global, GlobalData)>,
    ) -> FxHashMap<FunctionId, FunctionId> {
        let mut renaming = Renaming {
            from,
            to: &mut self.types,
            types: FxHashMap::default(),
            functions: numbered_from(self.functions.len(), &functions),
            globals: numbered_from(self.globals.len(), &globals),
        };
        for (_, mut global) in globals {
            global.ty = renaming.ty(global.ty);
            global.initialiser.rename(&renaming.globals);
            global.function = global.function.map(|function| match function {
                FunctionSymbol::Defined(id) => FunctionSymbol::Defined(renaming.functions[&id]),
                FunctionSymbol::Declared(id) => FunctionSymbol::Declared(renaming.interned(id)),
            });
            self.globals.push(global);
        }
        for (_, mut function) in functions {
            renaming.function(&mut function);
            self.functions.push(function);
        }
        renaming.functions
    }
}

impl Program {
    /// As [`Module::append`]. The headers remain this program's, and the other's `run` lines keep
    /// their vector length.
    pub fn append(&mut self, other: Program) {
        let (moved, runs) = (self.module.append(other.module), other.runs.into_iter());
        let length =
            other.headers.vector_length.filter(|&bits| Some(bits) != self.headers.vector_length);
        self.runs.extend(runs.map(|run| Run {
            function: moved[&run.function],
            vector_length: run.vector_length.or(length),
            ..run
        }));
    }
}

fn numbered_from<K: EntityRef + std::hash::Hash, V>(
    first: usize,
    items: &[(K, V)],
) -> FxHashMap<K, K> {
    items.iter().zip(first..).map(|(&(old, _), index)| (old, K::new(index))).collect()
}

/// From one module's handles to another's. Recursion goes no deeper than types are nested.
struct Renaming<'a> {
    from: &'a Types,
    to: &'a mut Types,
    types: FxHashMap<Type, Type>,
    functions: FxHashMap<FunctionId, FunctionId>,
    globals: FxHashMap<Global, Global>,
}

impl Renaming<'_> {
    fn ty(&mut self, ty: Type) -> Type {
        let Some(data) = self.from.aggregate(ty) else { return ty };
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let mut data = data.clone();
        match &mut data {
            AggregateData::Struct { fields, .. } => {
                fields.iter_mut().for_each(|field| *field = self.ty(*field));
            }
            AggregateData::Array { element, .. } => *element = self.ty(*element),
        }
        let new = self.to.intern(data);
        self.types.insert(ty, new);
        new
    }

    fn interned(&mut self, id: SignatureId) -> SignatureId {
        let mut signature = self.from.signature(id).clone();
        self.signature(&mut signature);
        self.to.intern_signature(signature)
    }

    fn signature(&mut self, signature: &mut Signature) {
        for parameter in signature.parameters.iter_mut().chain([&mut signature.result]) {
            parameter.ty = self.ty(parameter.ty);
            let attributes = &mut parameter.attributes;
            attributes.sret = attributes.sret.map(|ty| self.ty(ty));
            attributes.byval = attributes.byval.map(|ty| self.ty(ty));
        }
    }

    fn function(&mut self, function: &mut Function) {
        self.signature(&mut function.signature);
        function.map_nodes(|op, ty| (self.op(op), self.ty(ty)));
    }

    /// Only a node that nothing uses can name a symbol that stays behind. It is left inert.
    fn op(&mut self, op: Op) -> Op {
        match op {
            Op::Global(global) => {
                self.globals.get(&global).map_or(Op::Poison, |&new| Op::Global(new))
            }
            Op::Call(callee) => {
                self.functions.get(&callee).map_or(Op::Unreachable, |&new| Op::Call(new))
            }
            Op::CallPointer(id) => Op::CallPointer(self.interned(id)),
            Op::Alloca { ty, alignment } => Op::Alloca { ty: self.ty(ty), alignment },
            Op::DynamicAlloca { ty, alignment } => Op::DynamicAlloca { ty: self.ty(ty), alignment },
            Op::ElementPointer(ty) => Op::ElementPointer(self.ty(ty)),
            _ => op,
        }
    }
}

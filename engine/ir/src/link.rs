//! Moves functions and globals between modules, and gives them their new handles.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::graph::reached;
use crate::{
    AggregateData, Function, FunctionId, Global, GlobalData, Module, Op, Program, Run, Type, Types,
};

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

    fn needed_by(
        &self,
        entries: &[FunctionId],
        roots: &[Global],
    ) -> (Vec<FunctionId>, Vec<Global>) {
        let mut functions = reached(entries.iter().copied(), |id| self.functions[id].callees());
        let nodes = functions.iter().flat_map(|&id| self.functions[id].nodes_in_use());
        let named = nodes.filter_map(|it| if let Op::Global(id) = it.op { Some(id) } else { None });
        let roots = named.chain(roots.iter().copied());
        let mut globals = reached(roots, |id| self.globals[id].initialiser.globals());
        functions.sort_unstable();
        globals.sort_unstable();
        (functions, globals)
    }

    /// Merges a module whose symbol names are all new here, and gives its functions' new handles.
    /// The preamble and the data layout remain this module's.
    pub fn append(&mut self, other: Module) -> FxHashMap<FunctionId, FunctionId> {
        let Module { types, globals, functions, skipped, .. } = other;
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

    fn function(&mut self, function: &mut Function) {
        let signature = &mut function.signature;
        for parameter in signature.parameters.iter_mut().chain([&mut signature.result]) {
            parameter.ty = self.ty(parameter.ty);
            let attributes = &mut parameter.attributes;
            attributes.sret = attributes.sret.map(|ty| self.ty(ty));
            attributes.byval = attributes.byval.map(|ty| self.ty(ty));
        }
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
            Op::Alloca { ty, alignment } => Op::Alloca { ty: self.ty(ty), alignment },
            Op::ElementPointer(ty) => Op::ElementPointer(self.ty(ty)),
            _ => op,
        }
    }
}

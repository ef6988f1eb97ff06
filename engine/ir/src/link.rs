//! Moves functions and globals between modules, and gives them their new handles.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    AggregateData, Constant, Function, FunctionId, Global, GlobalData, Module, Op, Program, Run,
    Type, Types,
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
        let (mut functions, mut globals) = (Worklist::new(), Worklist::new());
        entries.iter().for_each(|&entry| functions.add(entry));
        roots.iter().for_each(|&root| globals.add(root));
        while let Some(id) = functions.pending.pop() {
            let function = &self.functions[id];
            for node in function.all_instructions().map(|value| &function[value]) {
                if let Op::Call(callee) = node.op {
                    functions.add(callee);
                }
                for &operand in &node.operands {
                    if let Op::Global(global) = function[operand].op {
                        globals.add(global);
                    }
                }
            }
        }
        while let Some(id) = globals.pending.pop() {
            let mut constants = vec![&self.globals[id].initialiser];
            while let Some(constant) = constants.pop() {
                match *constant {
                    Constant::Members(ref members) => constants.extend(members),
                    Constant::Address { global, .. } => globals.add(global),
                    Constant::Relative { global, base, .. } => {
                        globals.add(global);
                        globals.add(base);
                    }
                    _ => {}
                }
            }
        }
        (functions.into_sorted(), globals.into_sorted())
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
            renaming.constant(&mut global.initialiser);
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
    /// Merges a program whose symbol names are all new here. The headers, the preamble and the data
    /// layout remain this program's, and the other's `run` lines keep their vector length.
    pub fn append(&mut self, other: Program) {
        let Module { types, globals, functions, skipped, .. } = other.module;
        let (functions, globals) = (functions.into_iter().collect(), globals.into_iter().collect());
        let moved = self.module.adopt(&types, functions, globals);
        self.module.skipped.extend(skipped);
        let runs = other.runs.into_iter();
        let length =
            other.headers.vector_length.filter(|&bits| Some(bits) != self.headers.vector_length);
        self.runs.extend(runs.map(|run| Run {
            function: moved[&run.function],
            vector_length: run.vector_length.or(length),
            ..run
        }));
    }
}

/// Handles that were found, and those among them that are yet to be searched.
struct Worklist<K> {
    found: FxHashSet<K>,
    pending: Vec<K>,
}

impl<K: Copy + Ord + std::hash::Hash> Worklist<K> {
    fn new() -> Self {
        Worklist { found: FxHashSet::default(), pending: Vec::new() }
    }

    fn add(&mut self, key: K) {
        if self.found.insert(key) {
            self.pending.push(key);
        }
    }

    fn into_sorted(self) -> Vec<K> {
        let mut found = Vec::from_iter(self.found);
        found.sort_unstable();
        found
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

    fn constant(&self, constant: &mut Constant) {
        match constant {
            Constant::Members(members) => {
                members.iter_mut().for_each(|member| self.constant(member))
            }
            Constant::Address { global, .. } => *global = self.globals[global],
            Constant::Relative { global, base, .. } => {
                (*global, *base) = (self.globals[global], self.globals[base]);
            }
            _ => {}
        }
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

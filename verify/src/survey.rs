//! What is known of a module before any proof. It takes linear time, and serves every pair.

use cranelift_entity::SecondaryMap;
use phizz_ir::annotation::{Annotation, Meaning};
use phizz_ir::graph::{self, Graph};
use phizz_ir::{
    AggregateData, Builtin, CastOp, Constant, Flags, Function, FunctionId, GlobalData, Linkage,
    Module, Node, Op, Type, Types, text,
};

use crate::change::Sharing;

bitflags::bitflags! {
    /// What a function, or any that it calls, holds.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        const LIFETIMES = 1;
        const ALLOCAS = 1 << 1;
        const READS = 1 << 2;
        const WRITES = 1 << 3;
        const VOLATILE = 1 << 4;
        const LOOPS = 1 << 5;
        const RECURSION = 1 << 6;
        const INT_TO_PTR = 1 << 7;
        /// It may reach an internal variable, whose contents only the module decides.
        const HIDDEN_STATE = 1 << 8;
        /// It names one of [`Sharing::unsettled`].
        const UNSETTLED_STATE = 1 << 9;
    }
}

impl Traits {
    /// Of a function that the linker may replace.
    const REPLACEABLE: Traits =
        Traits::all().difference(Traits::HIDDEN_STATE).difference(Traits::UNSETTLED_STATE);
}

#[derive(Clone, Default)]
pub struct Summary {
    pub traits: Traits,
    /// A type that the prover lacks, in it or in a callee.
    pub foreign_type: Option<Type>,
    /// The name of an intrinsic there that the prover lacks, whatever its types.
    pub foreign_intrinsic: Option<&'static str>,
    /// The name of an annotation there whose meaning the prover lacks.
    pub unmodelled: Option<String>,
    /// Its own instructions.
    pub size: usize,
    /// The functions that call it, once for each call.
    pub callers: Vec<FunctionId>,
}

pub struct Survey<'a> {
    /// The module as it was given, for runs and counterexamples.
    pub original: &'a Module,
    /// With the same handles, but with no hints and with merged constants made one.
    pub module: Module,
    pub sharing: Sharing,
    pub functions: SecondaryMap<FunctionId, Summary>,
    /// Whether a value or a byte of the module's can be `undef`, although no input is.
    pub may_have_undef: bool,
    with_functions: rustc_hash::FxHashSet<phizz_ir::Global>,
}

impl<'a> Survey<'a> {
    pub fn new(original: &'a Module, sharing: Sharing) -> Survey<'a> {
        let mut module = original.clone();
        module.desugar();
        crate::change::rename_globals(&mut module, &sharing.merged);
        let (functions, may_have_undef) = (summarise(&module, &sharing), may_have_undef(&module));
        let with_functions = module.globals_with_functions();
        Survey { original, module, sharing, functions, may_have_undef, with_functions }
    }

    /// What a call of the function may do.
    pub fn traits_of_call(&self, callee: FunctionId) -> Traits {
        self.functions[callee].traits | replacement(&self.module.functions[callee])
    }

    /// Why no proof covers a function.
    pub fn lack(&self, function: FunctionId) -> Option<String> {
        let name = self.functions[function].unmodelled.as_ref()?;
        Some(format!("phizz does not model `{name}`"))
    }

    /// Why a function cannot even be encoded.
    pub fn obstacle(&self, function: FunctionId) -> Option<String> {
        let Summary { foreign_type, foreign_intrinsic, .. } = self.functions[function];
        let Some(ty) = foreign_type else {
            let functions =
                reached(&self.module, function).into_iter().map(|id| &self.module.functions[id]);
            let lacking = functions.clone().flat_map(Function::nodes).find_map(Node::outside_name);
            let pointers =
                functions.filter_map(|it| it.function_pointer_use(&self.with_functions)).next();
            let name = foreign_intrinsic.map(|name| format!("llvm.{name}"));
            let name = name.or(lacking.or(pointers).map(String::from))?;
            return Some(format!("the prover lacks {name}"));
        };
        let kind = match ty {
            Type::PtrIn(_) => "other address spaces",
            Type::Int(_) => "integers of over 128 bits",
            _ => "vectors and floats",
        };
        Some(format!("the prover lacks {kind}, such as {}", text::ty(&self.module, ty)))
    }
}

pub fn is_interposable(function: &Function) -> bool {
    function.annotations.has(&Meaning::Interposable)
}

/// Whether a global is a variable that only the module's own code can set.
pub fn is_hidden_state(global: &GlobalData) -> bool {
    global.linkage == Linkage::Internal && !global.read_only && starts_as_written(global)
}

/// Whether every program that holds the module starts with the global's initialiser.
pub fn starts_as_written(global: &GlobalData) -> bool {
    has_its_own_size(global) && !global.annotations.has(&Meaning::ExternallyInitialised)
}

/// Otherwise its definition may be another, which is no smaller and no less aligned.
pub fn has_its_own_size(global: &GlobalData) -> bool {
    !global.annotations.has(&Meaning::Declared) && !global.annotations.has(&Meaning::Interposable)
}

/// Whether an annotation may change what a function does, in a way that the prover lacks.
pub fn is_unmodelled(annotation: &Annotation) -> bool {
    use Meaning::*;
    use phizz_ir::annotation::Promise::{MostItems, NotAsked, NotInSpaces};
    match annotation.meaning {
        Promise(MostItems(_) | NotAsked(_) | NotInSpaces(_)) => true,
        Unknown | NullIsValid | Promise(phizz_ir::annotation::Promise::NotInClasses(_)) => true,
        Promise(_) | Convention | Interposable | Declared | ExternallyInitialised => false,
        Discardable | UnnamedAddress | UsedElsewhere | Callee(_) => false,
        // The prover takes no floats, and no call of a declared function that is not a builtin.
        Hint | Debug | Runtime | Processor | NoBuiltin | LooseFloats | Speculatable
        | Allocation(_) => false,
    }
}

/// The functions that a call of `entry` may run, itself first.
pub fn reached(module: &Module, entry: FunctionId) -> Vec<FunctionId> {
    graph::reached([entry], |id| module.functions[id].callees())
}

fn replacement(function: &Function) -> Traits {
    if is_interposable(function) { Traits::REPLACEABLE } else { Traits::empty() }
}

fn summarise(module: &Module, sharing: &Sharing) -> SecondaryMap<FunctionId, Summary> {
    let mut all = SecondaryMap::<_, Summary>::new();
    let mut calls = SecondaryMap::<_, usize>::new();
    for (id, function) in &module.functions {
        all[id] = own_summary(module, sharing, function);
    }
    for (id, function) in &module.functions {
        for callee in function.callees() {
            all[callee].callers.push(id);
            calls[id] += 1;
        }
    }
    // Whatever is left once leaves are taken away, again and again, leads to a cycle.
    let mut leaves = Vec::from_iter(module.functions.keys().filter(|&id| calls[id] == 0));
    while let Some(leaf) = leaves.pop() {
        for &caller in &all[leaf].callers {
            calls[caller] -= 1;
            leaves.extend((calls[caller] == 0).then_some(caller));
        }
    }
    let mut pending = Vec::from_iter(module.functions.keys());
    pending.iter().for_each(|&id| all[id].traits.set(Traits::RECURSION, calls[id] > 0));
    while let Some(id) = pending.pop() {
        let callee = all[id].clone();
        let traits = callee.traits | replacement(&module.functions[id]);
        for &caller in &callee.callers {
            let own = &mut all[caller];
            let state = |it: &Summary| {
                (it.traits, it.foreign_type, it.foreign_intrinsic, it.unmodelled.is_some())
            };
            let before = state(own);
            own.traits |= traits;
            own.foreign_type = own.foreign_type.or(callee.foreign_type);
            own.foreign_intrinsic = own.foreign_intrinsic.or(callee.foreign_intrinsic);
            own.unmodelled = own.unmodelled.take().or_else(|| callee.unmodelled.clone());
            pending.extend((state(own) != before).then_some(caller));
        }
    }
    all
}

fn own_summary(module: &Module, sharing: &Sharing, function: &Function) -> Summary {
    let (graph, mut traits) = (Graph::of(function), Traits::empty());
    let closes_loop =
        |&from| graph.successors(from).iter().any(|&to| graph.is_retreating(from, to));
    traits.set(Traits::LOOPS, graph.order().iter().any(closes_loop));
    for node in function.nodes_in_use() {
        traits |= match node.op {
            Op::Alloca { .. } => Traits::ALLOCAS,
            Op::Load { .. } => Traits::READS,
            Op::Store { .. } | Op::Builtin(Builtin::Memset) => Traits::WRITES,
            Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd) => Traits::LIFETIMES,
            Op::Builtin(Builtin::Assume) => Traits::empty(),
            Op::Builtin(_) | Op::Ownership(_) | Op::Vector(_) => Traits::READS | Traits::WRITES,
            Op::CallPointer(_) => Traits::REPLACEABLE,
            _ if node.outside_name().is_some() => Traits::REPLACEABLE,
            Op::Cast(CastOp::IntToPtr) => Traits::INT_TO_PTR,
            Op::Global(global) => {
                let (data, mut traits) = (&module.globals[global], Traits::empty());
                let is_table =
                    matches!(data.initialiser, Constant::Members(_) | Constant::Address { .. });
                traits.set(Traits::HIDDEN_STATE, is_table || is_hidden_state(data));
                traits.set(Traits::UNSETTLED_STATE, sharing.unsettled.contains(&global));
                traits
            }
            _ => Traits::empty(),
        };
        if node.flags.contains(Flags::VOLATILE) {
            traits |= Traits::VOLATILE;
        }
    }
    let types = function.nodes_in_use().map(|node| node.ty).chain([function.signature.result.ty]);
    // A global may lead to any other, and to the pointers that it holds.
    let names_global = function.nodes_in_use().any(|node| matches!(node.op, Op::Global(_)));
    let held = module.globals.values().filter(|_| names_global);
    let types = types.chain(held.filter_map(|global| other_pointer(&module.types, global.ty)));
    let unmodelled = function.all_annotations().find(|it| is_unmodelled(it));
    let may_be_null = |node: &Node| {
        let Op::Global(global) = node.op else { return false };
        let held = |it| module.globals[it].initialiser.globals();
        graph::reached([global], held).iter().any(|&it| module.globals[it].may_be_absent())
    };
    let has_weak = module.globals.values().any(GlobalData::may_be_absent);
    let weak = (has_weak && function.nodes_in_use().any(may_be_null)).then_some("extern_weak");
    Summary {
        traits,
        foreign_type: (types.into_iter().find_map(|ty| foreign_type(&module.types, ty))).or_else(
            || {
                function.nodes_in_use().find_map(|node| {
                    computed_float(function, node)
                        .or(function.measuring_vector(&module.types, node))
                })
            },
        ),
        foreign_intrinsic: function.nodes_in_use().find_map(|node| match node.op {
            Op::FixedPoint(op) => Some(op.into()),
            Op::GridIndex(index) => Some(index.name()),
            Op::Vector(op) => Some(op.portable_name(module.release).unwrap_or("aarch64.sve")),
            _ => None,
        }),
        unmodelled: unmodelled.map(Annotation::name).or(weak).map(String::from),
        size: function.all_instructions().count(),
        callers: Vec::new(),
    }
}

/// The type of a float with which an instruction does more than move it.
fn computed_float(function: &Function, node: &Node) -> Option<Type> {
    let computes = matches!(node.op, Op::Float(_) | Op::FloatCompare(_))
        || node.flags.intersects(Flags::FAST_MATH);
    let mut operands = node.operands.iter().map(|&operand| function[operand].ty);
    computes.then(|| operands.find(|ty| ty.is_float()).unwrap_or(node.ty))
}

/// A pointer of another address space in a type.
fn other_pointer(types: &Types, ty: Type) -> Option<Type> {
    match types.aggregate(ty) {
        Some(data) => data.member_types().iter().find_map(|&member| other_pointer(types, member)),
        None => Some(ty.lane()).filter(|lane| matches!(lane, Type::PtrIn(_))),
    }
}

fn foreign_type(types: &Types, ty: Type) -> Option<Type> {
    let is_foreign = |ty: &Type| matches!(ty, Type::Vector(_) | Type::PtrIn(_)) || ty.is_wide();
    match ty {
        Type::Aggregate(_) => types.leaves(ty).into_iter().map(|(leaf, _)| leaf).find(is_foreign),
        _ => Some(ty).filter(is_foreign),
    }
}

/// Whether some bit of a type's memory belongs to no scalar.
fn has_padding(types: &Types, ty: Type) -> bool {
    match types.aggregate(ty) {
        Some(&AggregateData::Array { element, .. }) => has_padding(types, element),
        Some(AggregateData::Struct { fields, .. }) => {
            fields.iter().map(|&field| types.size(field)).sum::<u64>() != types.size(ty)
                || fields.iter().any(|&field| has_padding(types, field))
        }
        None => u64::from(types.fixed_bits(ty)) != 8 * types.size(ty),
    }
}

/// Whether a global may start with `undef` in it.
pub fn may_hold_undef(types: &Types, global: &GlobalData) -> bool {
    fn holds_undef(constant: &Constant) -> bool {
        match constant {
            Constant::Members(members) => members.iter().any(holds_undef),
            _ => *constant == Constant::Undef,
        }
    }
    !global.annotations.has(&Meaning::Declared)
        && (has_padding(types, global.ty) || holds_undef(&global.initialiser))
}

fn may_have_undef(module: &Module) -> bool {
    let types = &module.types;
    let makes_undef = |function: &Function| {
        let mut parameters = function.signature.parameters.iter();
        parameters.any(|parameter| parameter.attributes.byval.is_some())
            || function.nodes_in_use().any(|node| match node.op {
                Op::Undef | Op::Alloca { .. } | Op::Ownership(_) => true,
                Op::Lanes | Op::Vector(_) => true,
                _ if node.outside_name().is_some() => true,
                Op::Store { .. } => has_padding(types, function[node.operands[0]].ty),
                _ => false,
            })
    };
    module.globals.values().any(|global| may_hold_undef(types, global))
        || module.functions.values().any(makes_undef)
}

//! Lets the oracle play any function that a program only declares.
//!
//! The oracle itself takes pointers and integers up to 64 bits, under the C convention. For any other
//! signature the compiler under test makes an *adapter*: a function that stores its arguments in a
//! *record*, passes that to the oracle, and loads its result from there. The program goes on calling
//! a declared function, which the loader binds to the adapter. Handles of the module stay as they are.

use phizz_ir::annotation::{Annotations, Meaning, Slot};
use phizz_ir::float::Format;
use phizz_ir::{
    Builder, Function, FunctionId, Global, GlobalData, Module, Node, Op, Parameter, Position, Sign,
    Signature, SignatureId, Type, Types, Value,
};
use phizz_platform::machine::Convention;

use crate::wrap::{SLOT_BYTES, is_within_limit, slot_bytes, store_leaves, stored_type};

const DOUBLE: Type = Type::Float(Format::Double);

/// How many of an input's functions may share a signature that needs an adapter.
const CALLBACKS: usize = 3;
/// Starts their symbols.
const CALLBACK: &str = "phizz.callback.";

/// The function that the loader puts in the place of a symbol, if the object has it.
pub fn adapter_name(symbol: &str) -> String {
    format!("phizz.adapter.{symbol}")
}

/// The function that an adapter calls.
pub fn recorder_name(symbol: &str) -> String {
    format!("phizz.recorder.{symbol}")
}

/// The adapters of a module, each with its symbol.
pub fn adapters(module: &Module) -> impl Iterator<Item = (FunctionId, &str)> {
    let prefix = adapter_name("");
    let artificial = module.functions.iter().filter(|it| it.1.is_artificial);
    artificial.filter_map(move |(id, function)| Some((id, function.name.strip_prefix(&prefix)?)))
}

/// The symbols of the adapters that can stand for a function of an input, where this is its call.
pub fn callbacks<'a>(
    module: &'a Module,
    call: &'a Node,
    signature: &'a Signature,
) -> impl Iterator<Item = &'a str> {
    let suits = move |&(id, symbol): &(FunctionId, &str)| {
        symbol.starts_with(CALLBACK) && takes(&module.functions[id], call, signature)
    };
    adapters(module).filter(suits).map(|it| it.1)
}

/// Whether an adapter has the signature and the convention of a call.
pub fn takes(adapter: &Function, call: &Node, signature: &Signature) -> bool {
    let [ours, theirs] =
        [&adapter.annotations, &call.annotations].map(|it| it.at(Slot::Convention));
    adapter.signature.passed().eq(signature.passed()) && ours.eq(theirs)
}

/// Whether the oracle can take a call as it is.
pub fn is_direct(
    signature: &Signature,
    annotations: &Annotations,
    convention: &Convention,
) -> bool {
    let is_word = |it: &Parameter| {
        matches!(it.ty, Type::Void | Type::Ptr | Type::Int(..=64))
            && it.attributes.byval.or(it.attributes.sret).is_none()
            && !(it.attributes.inreg && convention.heeds_inreg)
    };
    let is_variadic_word =
        |it: &Parameter| is_word(it) || it.ty == DOUBLE && convention.has_variadic_floats_in_words;
    !annotations.has(&Meaning::Convention)
        && signature.fixed().iter().chain([&signature.result]).all(is_word)
        && signature.parameters[signature.fixed().len()..].iter().all(is_variadic_word)
}

/// Whether a function with fixed parameters takes what such a call passes.
fn can_adapt(
    signature: &Signature,
    annotations: &Annotations,
    types: &Types,
    convention: &Convention,
) -> bool {
    let is_plain = |it: &Parameter| {
        matches!(it.ty, Type::Void | Type::Ptr | Type::Int(..=64) | DOUBLE)
            && it.attributes.byval.is_none()
    };
    let is_fixed = signature.variadic_from.is_none();
    is_within_limit(signature, types)
        && signature.passed().all(|it| types.is_trivial(it.ty))
        && (is_fixed
            || !convention.has_variadic_floats_in_words
                && !annotations.has(&Meaning::Convention)
                && signature.passed().all(is_plain))
}

/// A module with the adapters that this one needs, unless it needs none.
pub fn adapt(source: &Module, convention: &Convention) -> Option<Module> {
    let mut adapted = None;
    for (caller, function) in &source.functions {
        let needs_adapter = |id, annotations| {
            let signature = source.types.signature(id);
            !is_direct(signature, annotations, convention)
                && can_adapt(signature, annotations, &source.types, convention)
        };
        let named = function
            .nodes_in_use()
            .filter_map(|it| if let Op::Global(id) = it.op { Some(id) } else { None });
        for global in named.filter(|&it| source.globals[it].function.is_some()) {
            let annotations = &source.globals[global].annotations;
            let fixed = |&id: &SignatureId| source.types.signature(id).variadic_from.is_none();
            if let Some(id) = source.globals[global].declared_signature().filter(fixed)
                && needs_adapter(id, annotations)
            {
                let module = adapted.get_or_insert_with(|| source.clone());
                if module.globals[global].is_library_function() {
                    module.globals[global].name = own_name(source, global, "fixed");
                }
                let symbol = module.globals[global].name.clone();
                add_adapter(module, &symbol, id, annotations, function);
            }
        }
        for (call, id) in
            function.pointer_calls().filter(|it| needs_adapter(it.1, &function[it.0].annotations))
        {
            let (node, module) = (&function[call], adapted.get_or_insert_with(|| source.clone()));
            match function.named_callee(node) {
                None => {
                    for _ in callbacks(module, node, source.types.signature(id)).count()..CALLBACKS
                    {
                        let symbol =
                            format!("{CALLBACK}{}.{}", function.name, module.functions.len());
                        add_adapter(module, &symbol, id, &node.annotations, function);
                    }
                }
                // Each list of arguments gets a callee of its own.
                Some(global)
                    if source.types.signature(id).variadic_from.is_some()
                        && source.globals[global].declared_signature().is_some() =>
                {
                    let name = own_name(source, global, &id.to_string());
                    add_adapter(module, &name, id, &node.annotations, function);
                    let known = module.globals.iter().find(|it| it.1.name == name).map(|it| it.0);
                    let copy = known.unwrap_or_else(|| {
                        module.globals.push(GlobalData { name, ..source.globals[global].clone() })
                    });
                    let function = &mut module.functions[caller];
                    let callee = function.constant(Op::Global(copy), Type::Ptr);
                    *function[call].operands.last_mut().expect("it has a callee") = callee;
                }
                Some(_) => {}
            }
        }
    }
    adapted
}

/// A name that no other module of a batch has, and no compiler knows.
fn own_name(module: &Module, global: Global, variant: &str) -> String {
    let owner = &module.functions[FunctionId::from_u32(0)].name;
    format!("phizz.{owner}.{}.{variant}", module.globals[global].name)
}

/// `stated` has the convention. Caller and callee must agree on the registers for vectors.
fn add_adapter(
    module: &mut Module,
    symbol: &str,
    id: SignatureId,
    stated: &Annotations,
    caller: &Function,
) {
    let name = adapter_name(symbol);
    if module.function_named(&name).is_some() {
        return;
    }
    let hook = Signature::new(&[Type::Ptr], Type::Void);
    let recorder = module.declare(&recorder_name(symbol), hook.clone(), Annotations::default());
    let hook = module.types.intern_signature(hook);
    let signature = Signature { variadic_from: None, ..module.types.signature(id).clone() };
    let leaves = signature.passed().flat_map(|it| module.types.leaves(it.ty));
    let size: usize = leaves.map(|(leaf, _)| slot_bytes(&module.types, leaf)).sum();
    let (ty, result) = (module.types.array(Type::I8, size as u64), signature.result.ty);

    let mut function = Function::new(name, signature);
    function.is_artificial = true;
    function.annotations =
        (stated.at(Slot::Convention).chain(caller.annotations.with(&Meaning::Processor)))
            .cloned()
            .collect();
    let (parameters, position) = (function.parameters(), Position::End(function.entry()));
    let callee = function.constant(Op::Global(recorder), Type::Ptr);
    let (mut builder, types, mut offset) =
        (Builder::new(&mut function, position), &module.types, 0);
    let record =
        builder.instruction(Op::Alloca { ty, alignment: SLOT_BYTES as u32 }, Type::Ptr, &[]);
    parameters.for_each(|value| store_leaves(&mut builder, types, value, record, &mut offset));
    builder.instruction(Op::CallPointer(hook), Type::Void, &[record, callee]);
    let result = (result != Type::Void)
        .then(|| load_leaves(&mut builder, types, result, record, &mut offset));
    builder.ret(result);
    module.functions.push(function);
}

fn load_leaves(
    builder: &mut Builder,
    types: &Types,
    ty: Type,
    record: Value,
    offset: &mut i64,
) -> Value {
    if ty.is_aggregate() {
        let mut aggregate = builder.zero(ty);
        for (index, (member, _)) in (0..).zip(types.members(ty)) {
            let member = load_leaves(builder, types, member, record, offset);
            aggregate = builder.instruction(Op::InsertValue(index), ty, &[aggregate, member]);
        }
        return aggregate;
    }
    let address = builder.offset(record, *offset);
    *offset += slot_bytes(types, ty) as i64;
    let loaded = builder.load(stored_type(ty), address, 1);
    builder.resize(loaded, ty, Sign::Unsigned)
}

/// Where a record holds one scalar.
#[derive(Clone, Copy)]
pub struct Field {
    pub offset: u64,
    pub size: u64,
}

/// The fields for the scalars of each argument, and then of the result, as an outcome lists those.
pub fn record_fields(signature: &Signature, types: &Types, vscale: u32) -> Vec<Vec<Field>> {
    let (mut start, order) = (0, types.layout().byte_order());
    let fields_of = |passed: &Parameter| {
        let mut fields = Vec::new();
        for (leaf, _) in types.leaves(passed.ty) {
            let whole = types.store_size(stored_type(leaf).lane());
            let (size, parts) = (whole.min(16), whole.div_ceil(16) as usize);
            for lane in 0..leaf.as_vector().map_or(1, |shape| shape.length(vscale)) as u64 {
                let limbs =
                    (0..leaf.lane().limbs().len()).map(|limb| order.position(limb, parts) as u64);
                fields.extend(
                    limbs.map(|part| Field { offset: start + lane * whole + part * size, size }),
                );
            }
            start += slot_bytes(types, leaf) as u64;
        }
        fields
    };
    signature.passed().map(fields_of).collect()
}

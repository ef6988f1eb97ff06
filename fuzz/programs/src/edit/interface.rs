//! Edits of signatures, and of the calls and inputs that must follow them.

use phizz_ir::annotation::Annotations;
use phizz_ir::input::{Argument, Buffer, BufferPointer, Input};
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{
    Function, FunctionId, FunctionSymbol, Global, Module, Op, Parameter, SignatureId, Type, Value,
    mask,
};
use rustc_hash::FxHashMap;

use super::apply::{Editor, constant};
use super::profile::Lanes;
use super::{control, tidy};
use crate::case::{Case, Trial};

/// A parameter that is yet to be added.
pub struct Added {
    pub function: FunctionId,
    pub stand_in: Value,
    /// Its lanes in each trial. The last serves for the rest, and for calls.
    pub held: Vec<Lanes>,
}

fn for_each_call(
    module: &mut Module,
    callee: FunctionId,
    mut visit: impl FnMut(&mut Function, Value),
) {
    for function in module.functions.values_mut() {
        let calls =
            function.all_instructions().filter(|&value| function[value].op == Op::Call(callee));
        Vec::from_iter(calls).into_iter().for_each(|call| visit(function, call));
    }
}

/// Adds the new parameters that are used, and drops those that were asked to go.
pub fn change_parameters(editor: &mut Editor) {
    let Editor { case, added, dropped, .. } = editor;
    for id in case.module.functions.keys() {
        let function = &mut case.module.functions[id];
        let is_kept =
            Vec::from_iter(function.parameters().map(|value| !dropped.contains(&(id, value))));
        let mut added = Vec::from_iter(added.iter().filter(|added| added.function == id));
        if added.is_empty() && !is_kept.contains(&false) {
            continue;
        }
        let is_used = tidy::needed(function, |_| true);
        added.retain(|added| is_used[added.stand_in]);
        let types = Vec::from_iter(added.iter().map(|added| function[added.stand_in].ty));

        let position = |index: u32| {
            let earlier = &is_kept[..index as usize];
            is_kept[index as usize]
                .then(|| earlier.iter().filter(|&&is_kept| is_kept).count() as u32)
        };
        function.annotations.renumber(position);
        let mut signature = function.signature.clone();
        signature.parameters = kept(signature.parameters, &is_kept);
        signature.parameters.extend(types.iter().copied().map(Parameter::from));
        signature.variadic_from =
            signature.variadic_from.and(Some(signature.parameters.len() as u32));
        let old = function.replace_signature(signature);
        let mut renamed =
            FxHashMap::from_iter(old.iter().map(|&old| (old, function.zero(function[old].ty))));
        let sources = kept::<Vec<_>, _>(old, &is_kept)
            .into_iter()
            .chain(added.iter().map(|added| added.stand_in));
        rename_parameters(function, sources, &mut renamed);

        for_each_call(&mut case.module, id, |caller, call| {
            caller[call].operands = kept(caller[call].operands.clone(), &is_kept);
            caller[call].annotations.renumber(position);
            for (added, &ty) in added.iter().zip(&types) {
                let argument = constant(caller, ty, added.held.last().map_or(0, |lanes| lanes[0]));
                caller[call].operands.push(argument);
            }
        });
        for (index, Trial { input, .. }) in
            case.trials.iter_mut().enumerate().filter(|_| id == case.entry)
        {
            input.arguments = kept(std::mem::take(&mut input.arguments), &is_kept);
            for (added, &ty) in added.iter().zip(&types) {
                let lanes = added.held.get(index).or(added.held.last());
                let argument = argument(ty, lanes.map_or(&[0], |lanes| lanes), input);
                input.arguments.push(argument);
            }
        }
    }
}

pub fn drop_argument(module: &mut Module, callee: Global, position: usize) {
    let Module { functions, globals, types, .. } = module;
    let mut shortened = |id: SignatureId, annotations: &mut Annotations| {
        let mut signature = types.signature(id).clone();
        (position < signature.parameters.len()).then(|| signature.parameters.remove(position))?;
        let position = position as u32;
        signature.variadic_from = signature.variadic_from.map(|it| it - u32::from(position < it));
        annotations
            .renumber(|index| (index != position).then(|| index - u32::from(index > position)));
        Some(types.intern_signature(signature))
    };
    let global = &mut globals[callee];
    if let Some(id) =
        global.declared_signature().and_then(|id| shortened(id, &mut global.annotations))
    {
        global.function = Some(FunctionSymbol::Declared(id));
    }
    for function in functions.values_mut() {
        let calls = function
            .pointer_calls()
            .filter(|it| function.named_callee(&function[it.0]) == Some(callee));
        for (call, id) in Vec::from_iter(calls) {
            if let Some(id) = shortened(id, &mut function[call].annotations) {
                function[call].op = Op::CallPointer(id);
                function[call].operands.remove(position);
            }
        }
    }
}

/// Has the users of each source use the parameter in its place.
pub fn rename_parameters(
    function: &mut Function,
    sources: impl Iterator<Item = Value>,
    renamed: &mut FxHashMap<Value, Value>,
) {
    for (old, new) in sources.zip(function.parameters()) {
        renamed.insert(old, new);
        if let Some(name) = function.value_names.remove(&old) {
            function.value_names.insert(new, name);
        }
    }
    function.replace_uses(renamed);
}

fn kept<C: FromIterator<T>, T>(items: impl IntoIterator<Item = T>, is_kept: &[bool]) -> C {
    items.into_iter().zip(is_kept).filter(|pair| *pair.1).map(|pair| pair.0).collect()
}

/// A number or a vector with these lanes, or a pointer to varied bytes.
fn argument(ty: Type, lanes: &[u128], input: &mut Input) -> Argument {
    let scalar = |&bits: &u128| Argument::Scalar(bits & mask(ty.lane().bits()));
    match ty {
        Type::Ptr => {
            let varied =
                |index: u128| index.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835) >> 7;
            let bytes = (2..258).map(|index| varied(index) as u8).collect();
            let buffer = input.buffers.push(Buffer::new(bytes));
            Argument::Pointer(BufferPointer { buffer, offset: 0 })
        }
        Type::Vector(_) => {
            let count = ty.fixed_lanes().unwrap_or(lanes.len());
            Argument::Members(lanes.iter().cycle().take(count).map(scalar).collect())
        }
        _ => scalar(&lanes[0]),
    }
}

/// Makes a callee the entry, with these lanes for each parameter in each trial.
pub fn enter(case: &mut Case, callee: FunctionId, held: &[Vec<Lanes>]) {
    case.entry = callee;
    let parameters = &case.module.functions[callee].signature.parameters;
    for (index, Trial { input, .. }) in case.trials.iter_mut().enumerate() {
        let passed = parameters.iter().zip(held);
        input.arguments = passed.map(|(it, held)| argument(it.ty, &held[index], input)).collect();
    }
}

pub fn shorten_vectors(case: &mut Case) {
    case.headers.vector_length = Some(LEAST_VECTOR_BITS);
    let vscale = LEAST_VECTOR_BITS / case.module.types.layout().granule_bits();
    let parameters = &case.module.functions[case.entry].signature.parameters;
    for Trial { input, .. } in &mut case.trials {
        for (argument, parameter) in input.arguments.iter_mut().zip(parameters) {
            if let (Argument::Members(lanes), Type::Vector(shape)) = (argument, parameter.ty) {
                lanes.truncate(shape.length(vscale));
            }
        }
    }
}

pub fn drop_result(case: &mut Case, id: FunctionId) {
    let function = &mut case.module.functions[id];
    function.signature.result = Type::Void.into();
    control::set_returns(function, &[]);
    for_each_call(&mut case.module, id, |caller, call| {
        let zero = caller.zero(caller[call].ty);
        caller.replace_uses(&FxHashMap::from_iter([(call, zero)]));
        caller[call].ty = Type::Void;
    });
}

//! Gives any function an entry point of pointers and integers up to 64 bits.
//!
//! Releases of one compiler disagree on how aggregates and wide integers are passed, so the
//! compiler under test makes that call itself. The wrapper takes each leaf of each argument as a
//! parameter, one of up to 128 bits as two, and then a buffer in which it stores each leaf of the result.
//! A vector, a wide integer and a float of over 64 bits each come in a buffer. In a buffer an integer
//! or a lane is widened to a power of two of bytes, so that none shares a byte. A float is stored as
//! a float, so that the reference still knows all that it may be.

use std::borrow::Cow;

use phizz_ir::annotation::{Annotation, Meaning};
use phizz_ir::input::{Argument, Buffer, BufferPointer, Input};
use phizz_ir::reference::Interpreter;
use phizz_ir::vector::{MOST_VECTOR_BITS, SVE_GRANULE_BITS, Vector, VectorOp};
use phizz_ir::{
    BinaryOp, Builder, ByteOrder, CastOp, Function, FunctionId, Module, Op, Parameter, Position,
    Sign, Signature, Type, Types, Value, Wide, wide,
};

use crate::case::{Case, Trial};

/// The most scalars in the parameters and result of a function that phizz calls.
const MOST_LEAVES: u64 = 1024;

/// Starts the name of a wrapper.
const PREFIX: &str = "wrapper.";

/// The room for each leaf in the result's buffer is a multiple of this.
pub(crate) const SLOT_BYTES: usize = 16;

/// Whether the oracle can call a function, or dispatch it as a kernel. Any other needs a wrapper.
pub fn is_callable(function: &Function) -> bool {
    let fits_register = |parameter: &Parameter| {
        matches!(parameter.ty, Type::Void | Type::Ptr | Type::PtrIn(_) | Type::Int(..=64))
            && parameter.attributes.byval.is_none()
            && parameter.attributes.sret.is_none()
    };
    let is_special =
        |it: &Annotation| matches!(it.meaning, Meaning::Convention | Meaning::Discardable);
    function.is_kernel()
        || function.linkage == phizz_ir::Linkage::External
            && !function.annotations.iter().any(is_special)
            && function.signature.variadic_from.is_none()
            && function.signature.passed().all(fits_register)
}

/// Why a function cannot be called, even through a wrapper.
pub fn obstacle(module: &Module, function: FunctionId) -> Option<String> {
    let (signature, types) = (&module.functions[function].signature, &module.types);
    if !signature.passed().all(|it| types.is_trivial(it.ty)) {
        return Some("a reference as a parameter or result".into());
    }
    (!is_within_limit(signature, types))
        .then(|| format!("a parameter or result of more than {MOST_LEAVES} scalars"))
}

/// Whether a signature is small enough to wrap, and to make inputs for.
pub(crate) fn is_within_limit(signature: &Signature, types: &Types) -> bool {
    let mut pending = Vec::from_iter(signature.passed().map(|passed| passed.ty));
    // Aggregates count too, so that a long array of empty ones is no way around the limit.
    let mut room = 2 * MOST_LEAVES;
    while let Some(ty) = pending.pop() {
        if types.leaf_count(ty) > MOST_LEAVES || types.member_count(ty) >= room {
            return false;
        }
        room -= types.member_count(ty);
        pending.extend(types.members(ty).map(|(member, _)| member));
    }
    true
}

/// A case that the oracle can call: this one, or else a wrapper of it.
pub fn callable(case: &Case) -> Cow<'_, Case> {
    match is_callable(&case.module.functions[case.entry]) {
        true => Cow::Borrowed(case),
        false => Cow::Owned(wrap_case(&mut case.clone())),
    }
}

/// The same case through a wrapper. A trial that has no outcome there leaves both cases.
pub fn wrap_case(case: &mut Case) -> Case {
    let mut module = case.module.clone();
    let entry = wrap(&mut module, case.entry);
    let mut interpreter = Interpreter::new(&module).with_vector_length(case.headers.vector_length);
    let trials = wrap_trials(&mut interpreter, [case.entry, entry], &mut case.trials);
    Case { headers: case.headers.clone(), module, entry, trials, ..*case }
}

/// The trials of a wrapper that stand for those of its callee. One that has no outcome leaves both.
pub fn wrap_trials(
    interpreter: &mut Interpreter,
    [callee, wrapper]: [FunctionId; 2],
    trials: &mut Vec<Trial>,
) -> Vec<Trial> {
    let mut wrapped = Vec::new();
    trials.retain(|trial| {
        let input = wrap_input(interpreter.module(), callee, &trial.input);
        let outcome = interpreter.run(wrapper, &input);
        outcome.map(|expected| wrapped.push(Trial { input, expected })).is_ok()
    });
    wrapped
}

/// Adds a wrapper of `callee` to its module.
pub fn wrap(module: &mut Module, callee: FunctionId) -> FunctionId {
    let types = &module.types;
    let signature = &module.functions[callee].signature;
    let leaves = signature.parameters.iter().flat_map(|parameter| types.leaves(parameter.ty));
    let mut parameters: Vec<Type> = leaves.flat_map(|(leaf, _)| carriers(leaf)).collect();
    parameters.push(Type::Ptr);

    let mut function = caller(module, callee, Signature::new(&parameters, Type::Void));
    let (mut carried, position) = (function.parameters(), Position::End(function.entry()));
    let mut builder = Builder::new(&mut function, position);
    let arguments: Vec<Value> = (signature.parameters.iter())
        .map(|parameter| assemble(&mut builder, types, parameter.ty, &mut carried))
        .collect();
    let result = builder.instruction(Op::Call(callee), signature.result.ty, &arguments);
    let buffer = carried.next().expect("the last parameter is the result's buffer");
    store_leaves(&mut builder, types, result, buffer, &mut 0);
    builder.ret(None);
    module.functions.push(function)
}

/// The function that a wrapper stands for.
pub fn wrapped(module: &Module, wrapper: FunctionId) -> Option<&Function> {
    let wrapper = &module.functions[wrapper];
    let callee = &module.functions[wrapper.callees().next()?];
    (wrapper.is_artificial && wrapper.name.starts_with(PREFIX)).then_some(callee)
}

/// An empty function that may call `callee`.
pub(crate) fn caller(module: &Module, callee: FunctionId, signature: Signature) -> Function {
    let mut function = Function::new(fresh_name(module, &module.functions[callee].name), signature);
    function.is_artificial = true;
    // Caller and callee must agree on the registers in which vectors are passed.
    function.annotations =
        module.functions[callee].annotations.with(&Meaning::Processor).cloned().collect();
    function
}

/// The wrapper's input that stands for an input of `callee`.
fn wrap_input(module: &Module, callee: FunctionId, input: &Input) -> Input {
    let signature = &module.functions[callee].signature;
    let mut wrapped = Input { arguments: Vec::new(), ..input.clone() };
    for (parameter, argument) in signature.parameters.iter().zip(&input.arguments) {
        flatten(&module.types, parameter.ty, argument, &mut wrapped);
    }
    let leaves = module.types.leaves(signature.result.ty).into_iter();
    let size = leaves.map(|(leaf, _)| slot_bytes(&module.types, leaf)).sum();
    pass_buffer(&mut wrapped, Buffer::new(vec![0xa5; size]));
    wrapped
}

/// Whether an argument of this type comes in a buffer.
fn is_buffered(leaf: Type) -> bool {
    leaf.is_vector() && !comes_by_lanes(leaf)
        || leaf.is_wide()
        || (leaf.is_float() && leaf.bits() > 64)
}

/// Whether each lane is a parameter. The pointers in a buffer are of the default address space.
fn comes_by_lanes(leaf: Type) -> bool {
    leaf.is_fixed_vector() && matches!(leaf.lane(), Type::PtrIn(_))
}

/// The type that such a leaf has in a buffer.
pub fn widened(ty: Type) -> Type {
    match ty.lane() {
        Type::Int(bits) => ty.with_lane(Type::Int(bits.next_power_of_two().max(8))),
        _ => ty,
    }
}

/// The type that a leaf is stored as in the result's buffer.
pub(crate) fn stored_type(leaf: Type) -> Type {
    if is_buffered(leaf) { widened(leaf) } else { leaf }
}

/// The most lanes that a vector has at any length. A scalar has one.
fn most_lanes(types: &Types, leaf: Type) -> usize {
    leaf.as_vector()
        .map_or(1, |shape| shape.length(MOST_VECTOR_BITS / types.layout().granule_bits()))
}

/// Whether it is passed in one of SVE's predicate registers, which have bits between their lanes.
fn is_sve_predicate(types: &Types, shape: Vector) -> bool {
    shape.lane() == Type::BOOL
        && shape.fits_sve()
        && types.layout().granule_bits() == SVE_GRANULE_BITS
}

/// The room for a leaf in a buffer.
pub fn slot_bytes(types: &Types, leaf: Type) -> usize {
    let lane_bytes = types.store_size(widened(leaf.lane())) as usize;
    (most_lanes(types, leaf) * lane_bytes).next_multiple_of(SLOT_BYTES)
}

fn pass_buffer(input: &mut Input, buffer: Buffer) {
    let buffer = input.buffers.push(buffer);
    input.arguments.push(Argument::Pointer(BufferPointer { buffer, offset: 0 }));
}

/// A scalar, or the longest vector that repeats `lanes`. Any bits between lanes are set, as junk.
fn leaf_buffer(types: &Types, leaf: Type, lanes: &[Argument]) -> Buffer {
    let (size, used, order) = match leaf {
        Type::Vector(shape) if is_sve_predicate(types, shape) => {
            (16 / u64::from(shape.count), 8, ByteOrder::Little)
        }
        _ => (
            types.store_size(widened(leaf.lane())),
            types.bits(leaf.lane()),
            types.layout().byte_order(),
        ),
    };
    let (mut buffer, junk) = (Buffer::default(), !wide::all_ones(used));
    for lane in lanes.iter().cycle().take(most_lanes(types, leaf)) {
        if let Argument::Pointer(pointer) = *lane {
            buffer.pointers.push((buffer.bytes.len() as u64, pointer));
        }
        let bits = lane.wide_bits().unwrap_or(Wide::ZERO) | junk;
        buffer.bytes.extend(wide::bytes(bits, size as usize, order));
    }
    buffer
}

fn fresh_name(module: &Module, callee: &str) -> String {
    let mut name = format!("{PREFIX}{callee}");
    while module.function_named(&name).is_some()
        || module.globals.values().any(|global| global.name == name)
    {
        name.push('_');
    }
    name
}

/// The types of the parameters that carry a leaf.
fn carriers(leaf: Type) -> Vec<Type> {
    match leaf {
        _ if is_buffered(leaf) => vec![Type::Ptr],
        Type::Vector(shape) => vec![shape.lane(); shape.count.into()],
        Type::Int(65..) => vec![Type::I64, Type::I64],
        Type::Float(_) => vec![Type::Int(leaf.bits() as u16)],
        _ => vec![leaf],
    }
}

fn flatten(types: &Types, ty: Type, argument: &Argument, flat: &mut Input) {
    match *argument {
        Argument::Members(ref lanes) if comes_by_lanes(ty) => {
            let lanes = lanes.iter().cycle().take(most_lanes(types, ty));
            lanes.for_each(|lane| flatten(types, ty.lane(), lane, flat))
        }
        Argument::Members(ref lanes) if ty.is_vector() => {
            pass_buffer(flat, leaf_buffer(types, ty, lanes))
        }
        _ if is_buffered(ty) => {
            pass_buffer(flat, leaf_buffer(types, ty, std::slice::from_ref(argument)))
        }
        Argument::Poison => flatten(types, ty, &Argument::Scalar(0), flat),
        Argument::Members(ref members) => {
            for ((member_type, _), member) in types.members(ty).zip(members) {
                flatten(types, member_type, member, flat);
            }
        }
        Argument::Scalar(bits) if types.bits(ty) > 64 => {
            flat.arguments.extend([bits & u128::from(u64::MAX), bits >> 64].map(Argument::Scalar));
        }
        _ => flat.arguments.push(argument.clone()),
    }
}

/// Builds a value of type `ty` from the next parameters.
fn assemble(
    builder: &mut Builder,
    types: &Types,
    ty: Type,
    carried: &mut impl Iterator<Item = Value>,
) -> Value {
    let mut next = || carried.next().expect("each leaf has its parameters");
    match ty {
        Type::Aggregate(_) => {
            let mut aggregate = builder.zero(ty);
            for (index, (member_type, _)) in (0..).zip(types.members(ty)) {
                let member = assemble(builder, types, member_type, carried);
                aggregate = builder.instruction(Op::InsertValue(index), ty, &[aggregate, member]);
            }
            aggregate
        }
        Type::Vector(shape) if comes_by_lanes(ty) => {
            (0..shape.count).fold(builder.zero(ty), |vector, index| {
                let index = builder.integer(Type::I32, index.into());
                builder.vector(VectorOp::InsertElement, ty, &[vector, next(), index])
            })
        }
        Type::Int(65..=128) => {
            let [low, high] = [next(), next()].map(|half| builder.resize(half, ty, Sign::Unsigned));
            let high = builder.binary_constant(BinaryOp::Shl, high, 64);
            builder.binary(BinaryOp::Or, high, low)
        }
        Type::Vector(shape) if is_sve_predicate(types, shape) => {
            let bytes = builder.load(Type::I8.packed(), next(), 1);
            let all = builder.compare_constant(phizz_ir::Predicate::Ne, bytes, 0);
            builder.vector(VectorOp::FromBytes, ty, &[all])
        }
        _ if is_buffered(ty) => {
            let loaded = builder.load(widened(ty), next(), 1);
            builder.resize(loaded, ty, Sign::Unsigned)
        }
        Type::Float(_) => builder.cast(CastOp::Bitcast, next(), ty),
        _ => next(),
    }
}

pub(crate) fn store_leaves(
    builder: &mut Builder,
    types: &Types,
    value: Value,
    buffer: Value,
    offset: &mut i64,
) {
    let ty = builder[value].ty;
    for (index, (member_type, _)) in (0..).zip(types.members(ty)) {
        let member = builder.instruction(Op::ExtractValue(index), member_type, &[value]);
        store_leaves(builder, types, member, buffer, offset);
    }
    if ty.is_vector() || ty.is_scalar() {
        let value = builder.resize(value, stored_type(ty), Sign::Unsigned);
        let address = builder.offset(buffer, *offset);
        builder.store(value, address, if ty.is_predicate() { 1 } else { SLOT_BYTES as u32 });
        *offset += slot_bytes(types, ty) as i64;
    }
}

#[cfg(test)]
mod tests {
    use phizz_ir::outcome::{Contents, Scalar};
    use phizz_ir::text::{Context, parse_in};
    use phizz_ir::{DataLayout, Release, mask, validate};

    use super::*;

    fn wrapped_cases(text: &str, layout: &str) -> Vec<[Case; 2]> {
        let layout = DataLayout::known(layout);
        let context = Context { layout: Some(layout.clone()), release: Release::NEWEST };
        let program = parse_in(text.as_bytes(), &context).unwrap();
        assert_eq!(program.module.skipped, []);
        let pair = |function| {
            let case = Case::of(&program, function, layout.clone()).unwrap();
            let wrapped = wrap_case(&mut case.clone());
            assert!(validate(&wrapped.module).is_ok() && !wrapped.trials.is_empty());
            assert_eq!(wrapped.trials.len(), case.trials.len());
            [case, wrapped]
        };
        program.module.functions.keys().map(pair).collect()
    }

    /// The scalars of a result of type `ty` in the wrapper's buffer.
    fn read_back(buffer: &Contents, ty: Type, types: &Types, vscale: u32) -> Vec<Scalar> {
        let (mut scalars, mut start, order) = (Vec::new(), 0, types.layout().byte_order());
        for (leaf, _) in types.leaves(ty) {
            let stored = stored_type(leaf);
            let size = types.store_size(stored.lane()) as usize;
            for lane in 0..leaf.as_vector().map_or(1, |shape| shape.length(vscale)) {
                let at = start + lane * size;
                let address = buffer.addresses.iter().find(|it| it.0 == at as u64);
                let byte = |it| Wide::from(buffer.bytes[at + order.position(it, size)]) << (8 * it);
                let limbs = wide::limbs((0..size).map(byte).sum(), types.bits(leaf.lane()));
                scalars.extend(limbs.zip(leaf.lane().limbs()).map(|(bits, limb)| match address {
                    Some(&(_, address)) => Scalar::Address(address),
                    None => Scalar::Bits { bits, defined: mask(types.bits(limb)) },
                }));
            }
            start += slot_bytes(types, leaf);
        }
        scalars
    }

    #[test]
    fn each_type_goes_in_and_out_unchanged() {
        let text = include_str!("../tests/wrapped.ll");
        for [case, wrapped] in ["e", "E-p:32:32"].iter().flat_map(|it| wrapped_cases(text, it)) {
            let ty = case.module.functions[case.entry].signature.result.ty;
            for (direct, through) in case.trials.iter().zip(&wrapped.trials) {
                let scalars = read_back(&through.expected.written[0], ty, &case.module.types, 2);
                assert_eq!(scalars, direct.expected.result);
            }
        }
    }

    #[test]
    fn a_float_result_keeps_its_alternatives() {
        let text = "; run: @f(<0x7c01, 0x7c01>)
            define <2 x half> @f(<2 x half> %x) {
              %r = call <2 x half> @llvm.minnum.v2f16(<2 x half> %x, <2 x half> splat (half 1.0))
              ret <2 x half> %r
            }";
        let [case, wrapped] = &wrapped_cases(text, "e")[0];
        let direct = case.trials[0].expected.alternatives.iter().map(|it| (2 * it.0 as u64, it.1));
        assert_eq!(direct.len(), 2);
        assert_eq!(wrapped.trials[0].expected.written[0].alternatives, Vec::from_iter(direct));
    }
}

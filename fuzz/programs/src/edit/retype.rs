//! Gives every value of one type another, such as an integer another width or a float another format.

use std::cmp::Ordering;

use cranelift_entity::EntityRef;
use phizz_ir::annotation::Promise;
use phizz_ir::float::FloatOp;
use phizz_ir::input::Argument;
use phizz_ir::{
    CastOp, Function, FunctionSymbol, Node, Op, Signature, SignatureId, Type, Types, Value, mask,
    sign_extend,
};
use rustc_hash::FxHashMap;

use super::interface::rename_parameters;
use crate::case::{Case, Trial};

/// New types, and what becomes of constants and inputs.
pub trait Mapping {
    fn ty(&self, ty: Type) -> Type;

    /// It is asked only of a constant whose type changes.
    fn constant(&self, function: &mut Function, value: Value) -> Value;

    /// Likewise.
    fn argument(&self, ty: Type, argument: &mut Argument);

    /// Changes an instruction while all still have their old types.
    fn prepare(&self, _function: &mut Function, _value: Value) {}
}

/// Of scalars and of lanes.
#[derive(Clone, Copy)]
pub struct Retyping {
    pub from: Type,
    pub to: Type,
}

/// A cast between what are now equal types becomes a `freeze`.
pub fn retype(case: &mut Case, mapping: &impl Mapping) {
    for Trial { input, .. } in &mut case.trials {
        let parameters = &case.module.functions[case.entry].signature.parameters;
        let passed = input.arguments.iter_mut().zip(parameters);
        for (argument, parameter) in passed.filter(|it| mapping.ty(it.1.ty) != it.1.ty) {
            mapping.argument(parameter.ty, argument);
        }
    }
    for global in case.module.globals.values_mut() {
        if let Some(id) = global.declared_signature() {
            global.function =
                Some(FunctionSymbol::Declared(interned(mapping, id, &mut case.module.types)));
            global.annotations.retain(|it| !matches!(it.promise(), Some(Promise::Range { .. })));
        }
    }
    for function in case.module.functions.values_mut() {
        let instructions = Vec::from_iter(function.all_instructions());
        instructions.iter().for_each(|&value| mapping.prepare(function, value));
        retype_function(mapping, function, &mut case.module.types);
        Vec::from_iter(function.all_instructions())
            .into_iter()
            .for_each(|it| mend_cast(function, it));
    }
}

impl Retyping {
    /// An integer keeps its sign, and a float its value as far as it can.
    fn bits(self, bits: u128) -> u128 {
        match (self.from, self.to) {
            (Type::Float(from), Type::Float(to)) if from.is_valid(bits) => {
                from.convert(bits, to).bits
            }
            (Type::Float(_), _) => 0,
            (from, to) if from.is_wide() => bits & mask(to.bits()),
            (from, to) => sign_extend(bits, from.bits()) as u128 & mask(to.bits()),
        }
    }

    /// A wide integer keeps its lowest limb.
    fn scalar(self, argument: &mut Argument) {
        match argument {
            Argument::Scalar(bits) => *bits = self.bits(*bits),
            Argument::Members(limbs) => {
                *argument = limbs.swap_remove(0);
                self.scalar(argument);
            }
            Argument::Pointer(_) | Argument::Poison => {}
        }
    }
}

impl Mapping for Retyping {
    fn ty(&self, ty: Type) -> Type {
        if ty.lane() == self.from { ty.with_lane(self.to) } else { ty }
    }

    fn constant(&self, function: &mut Function, value: Value) -> Value {
        let Node { op, ty, ref operands, .. } = function[value];
        let (ty, parts) = (self.ty(ty), operands.clone());
        match op {
            Op::Constant(bits) | Op::Splat(bits) => function.integer(ty, self.bits(bits)),
            Op::Limbs => {
                let bits = function.wide_bits(value).expect("it is a constant");
                function.wide_integer(ty, bits)
            }
            Op::Lanes => {
                let lanes = Vec::from_iter(parts.iter().map(|&lane| self.constant(function, lane)));
                function.constant_vector(&lanes)
            }
            _ => function.constant(op, ty),
        }
    }

    fn argument(&self, ty: Type, argument: &mut Argument) {
        match argument {
            Argument::Members(lanes) if ty.is_vector() => {
                lanes.iter_mut().for_each(|lane| self.scalar(lane))
            }
            _ => self.scalar(argument),
        }
    }
}

fn retyped(mapping: &impl Mapping, mut signature: Signature) -> Signature {
    let parameters = signature.parameters.iter_mut().chain([&mut signature.result]);
    parameters.for_each(|parameter| parameter.ty = mapping.ty(parameter.ty));
    signature
}

fn interned(mapping: &impl Mapping, id: SignatureId, types: &mut Types) -> SignatureId {
    types.intern_signature(retyped(mapping, types.signature(id).clone()))
}

fn retype_function(mapping: &impl Mapping, function: &mut Function, types: &mut Types) {
    // Their text names types.
    function.drop_hints();
    for (call, id) in Vec::from_iter(function.pointer_calls()) {
        function[call].op = Op::CallPointer(interned(mapping, id, types));
    }
    let values = (0..function.value_capacity()).map(Value::new);
    let old = function.replace_signature(retyped(mapping, function.signature.clone()));
    let mut renamed = FxHashMap::default();
    for value in values {
        let Node { op, ty, .. } = function[value];
        if matches!(op, Op::Overflow(_) | Op::Float(_) | Op::Atomic(_)) && ty.is_aggregate() {
            let members = Vec::from_iter(types.members(ty).map(|it| mapping.ty(it.0)));
            function[value].ty = types.structure(&members);
        } else if !op.is_constant() {
            function[value].ty = mapping.ty(ty);
        } else if mapping.ty(ty) != ty {
            renamed.insert(value, mapping.constant(function, value));
        }
    }
    // A new constant may be an old one that has changed in its turn.
    function.map_operands(|it| renamed.get(&it).copied().unwrap_or(it));
    rename_parameters(function, old.into_iter(), &mut FxHashMap::default());
}

/// Chooses the cast that goes from the operand's present width to the result's.
fn mend_cast(function: &mut Function, value: Value) {
    let node = &function[value];
    let op = node
        .operands
        .first()
        .map_or(node.op, |&it| fitting_cast(node.op, function[it].ty, node.ty));
    if op != node.op {
        function[value].flags &= op.allowed_flags();
        function[value].op = op;
    }
}

/// What an extension or a truncation becomes between these types: a `freeze`, if they are equally
/// wide. Any other operation stays as it is.
pub fn fitting_cast(op: Op, from: Type, to: Type) -> Op {
    let [narrowing, widening] = match op {
        Op::Cast(CastOp::Trunc | CastOp::ZExt) => [CastOp::Trunc, CastOp::ZExt].map(Op::Cast),
        Op::Cast(CastOp::SExt) => [CastOp::Trunc, CastOp::SExt].map(Op::Cast),
        Op::Float(FloatOp::FPTrunc | FloatOp::FPExt) => {
            [FloatOp::FPTrunc, FloatOp::FPExt].map(Op::Float)
        }
        _ => return op,
    };
    match from.lane().bits().cmp(&to.lane().bits()) {
        Ordering::Greater => narrowing,
        Ordering::Equal => Op::Freeze,
        Ordering::Less => widening,
    }
}

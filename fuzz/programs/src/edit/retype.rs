//! Gives every number of one type another: an integer another width, or a float another format.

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

#[derive(Clone, Copy)]
struct Retyping {
    from: Type,
    to: Type,
}

/// A cast between what are now equal types becomes a `freeze`.
pub fn retype(case: &mut Case, from: Type, to: Type) {
    let retyping = Retyping { from, to };
    for Trial { input, .. } in &mut case.trials {
        let parameters = &case.module.functions[case.entry].signature.parameters;
        let passed = input.arguments.iter_mut().zip(parameters);
        for (argument, parameter) in passed.filter(|it| it.1.ty.lane() == from) {
            match argument {
                Argument::Members(lanes) if parameter.ty.is_vector() => {
                    lanes.iter_mut().for_each(|lane| retyping.argument(lane));
                }
                _ => retyping.argument(argument),
            }
        }
    }
    for global in case.module.globals.values_mut() {
        if let Some(id) = global.declared_signature() {
            global.function =
                Some(FunctionSymbol::Declared(retyping.interned(id, &mut case.module.types)));
            global.annotations.retain(|it| !matches!(it.promise(), Some(Promise::Range { .. })));
        }
    }
    for function in case.module.functions.values_mut() {
        retyping.function(function, &mut case.module.types);
        for value in Vec::from_iter(function.all_instructions()) {
            mend_cast(function, value);
        }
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
    fn argument(self, argument: &mut Argument) {
        match argument {
            Argument::Scalar(bits) => *bits = self.bits(*bits),
            Argument::Members(limbs) => {
                *argument = limbs.swap_remove(0);
                self.argument(argument);
            }
            Argument::Pointer(_) | Argument::Poison => {}
        }
    }

    fn ty(self, ty: Type) -> Type {
        if ty.lane() == self.from { ty.with_lane(self.to) } else { ty }
    }

    fn constant(self, function: &mut Function, value: Value) -> Value {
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

    fn signature(self, mut signature: Signature) -> Signature {
        let parameters = signature.parameters.iter_mut().chain([&mut signature.result]);
        parameters.for_each(|parameter| parameter.ty = self.ty(parameter.ty));
        signature
    }

    fn interned(self, id: SignatureId, types: &mut Types) -> SignatureId {
        types.intern_signature(self.signature(types.signature(id).clone()))
    }

    fn function(self, function: &mut Function, types: &mut Types) {
        // Their text names types.
        function.drop_hints();
        for (call, id) in Vec::from_iter(function.pointer_calls()) {
            function[call].op = Op::CallPointer(self.interned(id, types));
        }
        let old = function.replace_signature(self.signature(function.signature.clone()));
        let mut renamed = FxHashMap::default();
        for value in (0..function.value_capacity()).map(Value::new) {
            let Node { op, ty, .. } = function[value];
            if matches!(op, Op::Overflow(_) | Op::Float(_) | Op::Atomic(_)) && ty.is_aggregate() {
                let members = Vec::from_iter(types.members(ty).map(|it| self.ty(it.0)));
                function[value].ty = types.structure(&members);
            } else if !op.is_constant() {
                function[value].ty = self.ty(ty);
            } else if ty.lane() == self.from {
                renamed.insert(value, self.constant(function, value));
            }
        }
        rename_parameters(function, old.into_iter(), &mut renamed);
    }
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

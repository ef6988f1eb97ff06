//! Lowers references to pointers, and their operations to arithmetic on counts in memory.
//!
//! It takes any valid module, whether or not its ownership is right, so that execution shows a
//! fault by itself. A leak leaves a count too high. Any use of an object whose count is zero makes
//! the count negative, and nothing makes it anything else again.

use phizz_ir::ownership::{OwnershipOp, PAYLOAD_OFFSET, has_references};
use phizz_ir::{
    AggregateData, BinaryOp, Builder, Function, Module, Op, Position, Type, Types, Value,
};
use rustc_hash::FxHashMap;

use super::rewrite::{Replacements, for_each_instruction};

pub fn lower_ownership(module: &mut Module) -> bool {
    let mut changed = false;
    let mut lowered = FxHashMap::default();
    for function in module.functions.values_mut() {
        if has_references(function, &module.types) {
            expand_operations(function, &module.types);
            retype(function, |ty| without_references(ty, &mut module.types, &mut lowered));
            changed = true;
        }
    }
    changed
}

fn expand_operations(function: &mut Function, types: &Types) {
    let mut replacements = Replacements::default();
    for_each_instruction(function, &function.layout.clone(), |function, value| {
        let Op::Ownership(op) = function[value].op else { return };
        let builder = Builder::new(function, Position::Before(value));
        match (Lowering { builder, types }).expand(op, value) {
            // Unreachable code may be its own operand.
            Some(result) if replacements.resolve(result) == value => {
                let poison = function.constant(Op::Poison, function[value].ty);
                replacements.replace(function, value, poison);
            }
            Some(result) => replacements.replace(function, value, result),
            None => function.remove(value),
        }
    });
    replacements.finish(function);
}

fn retype(function: &mut Function, mut lower: impl FnMut(Type) -> Type) {
    let signature = &mut function.signature;
    for parameter in signature.parameters.iter_mut().chain([&mut signature.result]) {
        parameter.ty = lower(parameter.ty);
    }
    function.map_nodes(|op, ty| match op {
        Op::Alloca { ty: held, alignment } => (Op::Alloca { ty: lower(held), alignment }, ty),
        Op::ElementPointer(source) => (Op::ElementPointer(lower(source)), ty),
        _ => (op, lower(ty)),
    });
}

/// Recurses no deeper than the type is nested.
fn without_references(ty: Type, types: &mut Types, known: &mut FxHashMap<Type, Type>) -> Type {
    if types.is_trivial(ty) {
        return ty;
    } else if let Some(&lowered) = known.get(&ty) {
        return lowered;
    }
    let Some(mut data) = types.aggregate(ty).cloned() else { return Type::Ptr };
    let members = match &mut data {
        AggregateData::Struct { fields, .. } => &mut fields[..],
        AggregateData::Array { element, .. } => std::slice::from_mut(element),
    };
    members.iter_mut().for_each(|member| *member = without_references(*member, types, known));
    *known.entry(ty).or_insert(types.intern(data))
}

struct Lowering<'a> {
    builder: Builder<'a>,
    types: &'a Types,
}

impl Lowering<'_> {
    /// Gives the operation's result, if it has one.
    fn expand(&mut self, op: OwnershipOp, value: Value) -> Option<Value> {
        use OwnershipOp::*;
        let node = &self.builder[value];
        let (first, address) = (node.operands[0], node.operands[node.operands.len() - 1]);
        let ty = op.subject(node.ty, self.builder[first].ty);
        let subject = match op {
            LoadCopy | LoadBorrow | LoadTake | Assign | DestroyAt => {
                self.builder.load(ty, address, 1)
            }
            _ => first,
        };
        match op {
            Make => self.count(subject, 1, 0),
            Read => self.count(subject, 0, 1),
            Copy | LoadCopy => self.count_each(subject, 1),
            Destroy | Assign | DestroyAt => self.count_each(subject, -1),
            Borrow | EndBorrow | LoadBorrow | LoadTake => {}
        }
        match op {
            Read => {
                let payload = self.builder.offset(subject, PAYLOAD_OFFSET as i64);
                Some(self.builder.load(Type::I64, payload, 8))
            }
            Assign => {
                self.builder.store(first, address, 1);
                None
            }
            EndBorrow | Destroy | DestroyAt => None,
            _ => Some(subject),
        }
    }

    fn count_each(&mut self, value: Value, change: i8) {
        let (ty, types) = (self.builder[value].ty, self.types);
        if ty == Type::Ref {
            return self.count(value, change, 1);
        }
        for (index, (member, _)) in (0..).zip(types.members(ty)) {
            if !types.is_trivial(member) {
                let member = self.builder.instruction(Op::ExtractValue(index), member, &[value]);
                self.count_each(member, change);
            }
        }
    }

    /// Adds `change` to an object's count. One that was below `least` ends up negative.
    fn count(&mut self, object: Value, change: i8, least: i8) {
        let builder = &mut self.builder;
        let old = builder.load(Type::I64, object, 8);
        let plus = |builder: &mut Builder, amount: i8| match amount {
            0 => old,
            _ => builder.binary_constant(BinaryOp::Add, old, amount as u128),
        };
        let mut new = plus(builder, change);
        if change >= 0 {
            let spare = plus(builder, -least);
            let mark = builder.binary_constant(BinaryOp::AShr, spare, 63);
            new = builder.binary(BinaryOp::Or, new, mark);
        }
        builder.store(new, object, 8);
    }
}

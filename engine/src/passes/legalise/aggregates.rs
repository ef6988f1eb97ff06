//! Replaces each aggregate value with its leaves, overflow checks included.

use cranelift_entity::PrimaryMap;
use phizz_ir::graph::Graph;
use phizz_ir::{
    Builder, Flags, Function, FunctionId, Module, Node, Op, Position, Signature, Type, Types, Value,
};
use rustc_hash::FxHashMap;

use super::memory::Place;
use super::signatures::{Flattened, flatten};
use super::{Expander, Expansion};
use crate::passes::rewrite::{Replacements, for_each_instruction};
use crate::{Context, Rule};

/// By function, its new signature if it has aggregates.
type Signatures = PrimaryMap<FunctionId, Option<Flattened>>;

/// The leaves of each aggregate value met so far.
type Leaves = FxHashMap<Value, Vec<Value>>;

struct Splitter<'a, 'c> {
    expander: Expander<'a, 'c>,
    signatures: &'a Signatures,
    own: Option<&'a Flattened>,
    leaves: &'a mut Leaves,
}

pub fn split(module: &mut Module, context: &mut Context) {
    let convention = context.options.target.convention();
    let flattened = |function: &Function| {
        has_aggregates(&function.signature)
            .then(|| flatten(&function.signature, &mut module.types, convention))
    };
    let signatures: Signatures = module.functions.values().map(flattened).collect();
    for (id, function) in &mut module.functions {
        let is_concerned = |function: &Function, value: Value| {
            let node = &function[value];
            node.ty.is_aggregate()
                || node.operands.iter().any(|&operand| function[operand].ty.is_aggregate())
        };
        if signatures[id].is_none()
            && !function.all_instructions().any(|value| is_concerned(function, value))
        {
            continue;
        }
        let own = signatures[id].as_ref();
        let mut leaves = Leaves::default();
        let mut replacements = Replacements::default();
        if let Some(own) = own {
            replace_parameters(function, own, &module.types, &mut leaves, &mut replacements);
        }
        let mut phis = Vec::new();
        for_each_instruction(function, Graph::of(function).order(), |function, value| {
            if !is_concerned(function, value) {
                return;
            }
            context.count(Rule::SplitAggregate);
            phis.extend((function[value].op == Op::Phi).then_some(value));
            let expander = Expander {
                builder: Builder::new(function, Position::Before(value)),
                types: &mut module.types,
                context,
            };
            match (Splitter { expander, signatures: &signatures, own, leaves: &mut leaves })
                .split(value)
            {
                Expansion::Replaced(scalar) => replacements.replace(function, value, scalar),
                _ => function.remove(value),
            }
        });
        for phi in phis {
            for (from, aggregate) in function[phi].clone().incoming() {
                for (&leaf_phi, leaf) in
                    leaves[&phi].iter().zip(leaves_of(function, &module.types, &leaves, aggregate))
                {
                    function[leaf_phi].add_incoming(from, leaf);
                }
            }
        }
        replacements.finish(function);
    }
}

fn has_aggregates(signature: &Signature) -> bool {
    signature
        .parameters
        .iter()
        .chain([&signature.result])
        .any(|parameter| parameter.ty.is_aggregate())
}

fn replace_parameters(
    function: &mut Function,
    own: &Flattened,
    types: &Types,
    leaves: &mut Leaves,
    replacements: &mut Replacements,
) {
    let old = function.replace_signature(own.signature.clone());
    for (old, &start) in old.into_iter().zip(&own.starts) {
        if function[old].ty.is_aggregate() {
            let count = types.leaf_count(function[old].ty) as usize;
            leaves.insert(
                old,
                (start..start + count).map(|index| function.parameter(index)).collect(),
            );
        } else {
            replacements.rename(old, function.parameter(start));
        }
    }
}

/// A scalar is its own only leaf.
fn leaves_of(function: &mut Function, types: &Types, leaves: &Leaves, value: Value) -> Vec<Value> {
    let Node { op, ty, .. } = function[value];
    match op {
        _ if !ty.is_aggregate() => vec![value],
        Op::Zero => types.leaves(ty).into_iter().map(|(leaf, _)| function.zero(leaf)).collect(),
        Op::Undef | Op::Poison => {
            types.leaves(ty).into_iter().map(|(leaf, _)| function.constant(op, leaf)).collect()
        }
        _ => leaves[&value].clone(),
    }
}

impl Splitter<'_, '_> {
    fn leaves_of(&mut self, value: Value) -> Vec<Value> {
        leaves_of(&mut self.expander.builder, self.expander.types, self.leaves, value)
    }

    /// Builds the scalar instructions that take the place of one that reads or makes an aggregate.
    fn split(&mut self, value: Value) -> Expansion {
        let Node { op, ty, flags, operands, .. } = self.expander.builder[value].clone();
        let Expander { builder, types, .. } = &self.expander;
        let first_leaf =
            |index: u32| types.first_leaf(builder[operands[0]].ty, index.into()) as usize;
        let results = match op {
            Op::ExtractValue(index) => {
                let (start, count) = (first_leaf(index), types.leaf_count(ty) as usize);
                self.leaves_of(operands[0])[start..start + count].to_vec()
            }
            Op::InsertValue(index) => {
                let start = first_leaf(index);
                let [mut all, member] = [0, 1].map(|position| self.leaves_of(operands[position]));
                all[start..start + member.len()].copy_from_slice(&member);
                all
            }
            Op::Overflow(op) => self.expander.checked(op, operands[0], operands[1]).to_vec(),
            Op::Load { alignment } => {
                self.load(ty, Place { address: operands[0], alignment, flags })
            }
            Op::Store { alignment } => {
                self.store(operands[0], Place { address: operands[1], alignment, flags });
                Vec::new()
            }
            Op::Call(callee) => self.call(callee, ty, &operands),
            Op::Return => {
                self.give_back(operands[0]);
                Vec::new()
            }
            // A phi gets its inputs once all blocks are done.
            Op::Phi => self.leaf_by_leaf(op, ty, &[]),
            _ => self.leaf_by_leaf(op, ty, &operands),
        };
        match results[..] {
            [scalar] if !ty.is_aggregate() => Expansion::Replaced(scalar),
            _ => {
                self.leaves.insert(value, results);
                Expansion::Removed
            }
        }
    }

    /// Repeats an operation for each leaf. Scalar operands go to every repeat.
    fn leaf_by_leaf(&mut self, op: Op, ty: Type, operands: &[Value]) -> Vec<Value> {
        let operands: Vec<_> = operands.iter().map(|&operand| self.leaves_of(operand)).collect();
        let leaves = self.expander.types.leaves(ty).into_iter().enumerate();
        let repeat = |(index, (leaf, _)): (usize, (Type, u64))| {
            let operands: Vec<_> =
                operands.iter().map(|leaves| leaves[index % leaves.len()]).collect();
            self.expander.builder.instruction(op, leaf, &operands)
        };
        leaves.map(repeat).collect()
    }

    fn load(&mut self, ty: Type, place: Place) -> Vec<Value> {
        let leaves = self.expander.types.leaves(ty).into_iter();
        leaves.map(|(leaf, offset)| self.expander.load_part(leaf, place, offset)).collect()
    }

    fn store(&mut self, aggregate: Value, place: Place) {
        let offsets = self.expander.types.leaves(self.expander.builder[aggregate].ty);
        for (leaf, (_, offset)) in self.leaves_of(aggregate).into_iter().zip(offsets) {
            self.expander.store_part(leaf, place, offset);
        }
    }

    fn call(&mut self, callee: FunctionId, ty: Type, operands: &[Value]) -> Vec<Value> {
        let Flattened { signature, starts, has_indirect_result } =
            self.signatures[callee].as_ref().expect("its signature has aggregates");
        let mut arguments: Vec<_> = signature
            .parameters
            .iter()
            .map(|parameter| self.expander.builder.zero(parameter.ty))
            .collect();
        for (&operand, &start) in operands.iter().zip(starts) {
            let leaves = self.leaves_of(operand);
            arguments[start..start + leaves.len()].copy_from_slice(&leaves);
        }
        let (builder, types) = (&mut self.expander.builder, &*self.expander.types);
        let alignment = types.alignment(ty) as u32;
        if *has_indirect_result {
            self.expander.context.count(Rule::IndirectResult);
            arguments[0] = builder.create(Node::new(Op::Alloca { ty, alignment }, Type::Ptr, &[]));
            let entry = builder.entry();
            builder.insert(arguments[0], Position::Start(entry));
        }
        let call = builder.instruction(Op::Call(callee), signature.result.ty, &arguments);
        match signature.result.ty {
            _ if *has_indirect_result => {
                self.load(ty, Place { address: arguments[0], alignment, flags: Flags::empty() })
            }
            flat @ Type::Aggregate(_) => {
                let members = (0..).zip(types.members(flat));
                members
                    .map(|(index, (leaf, _))| {
                        builder.instruction(Op::ExtractValue(index), leaf, &[call])
                    })
                    .collect()
            }
            Type::Void => Vec::new(),
            _ => vec![call],
        }
    }

    fn give_back(&mut self, aggregate: Value) {
        let own = self.own.expect("its result is an aggregate");
        let result = if own.has_indirect_result {
            let alignment =
                self.expander.types.alignment(self.expander.builder[aggregate].ty) as u32;
            let address = self.expander.builder.parameter(0);
            self.store(aggregate, Place { address, alignment, flags: Flags::empty() });
            None
        } else {
            let (flat, leaves, builder) =
                (own.signature.result.ty, self.leaves_of(aggregate), &mut self.expander.builder);
            let empty = builder.constant(Op::Poison, flat);
            Some((0..).zip(leaves).fold(empty, |partial, (index, leaf)| {
                builder.instruction(Op::InsertValue(index), flat, &[partial, leaf])
            }))
        };
        self.expander.builder.ret(result);
    }
}

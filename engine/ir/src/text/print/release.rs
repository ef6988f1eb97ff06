//! What older releases of LLVM read.
//!
//! A function is first rewritten without what the release lacks. The result refines the original,
//! so it gives every value that the reference expects. For typed pointers, each `ptr` is an `i8*`,
//! and is cast wherever an instruction needs another type.

use rustc_hash::FxHashMap;

use crate::annotation::Slot;
use crate::vector::{ExplicitOp, Inactive, VectorOp};
use crate::{
    AggregateData, BinaryOp, Builder, CastOp, Function, Module, Node, Op, Parameter, Position,
    Predicate, Release, Sign, Type, Value,
};

/// The type that each typed pointer points to, where that may not be `i8`.
pub(super) type Pointees = FxHashMap<Value, Type>;

impl Release {
    pub fn has_typed_pointers(self) -> bool {
        self.0 < 15
    }

    pub(super) fn has_splat(self) -> bool {
        self.0 >= 18
    }

    /// `None` if the function can be printed as it is.
    pub(super) fn rewrite(
        self,
        module: &Module,
        source: &Function,
    ) -> Option<(Function, Pointees)> {
        if self.0 >= 20 {
            return None;
        }
        let mut function = source.clone();
        if self.has_typed_pointers() {
            // Their text holds the types of their operands.
            function.retain_annotations(|it| !matches!(it.slot, Slot::Constant | Slot::Whole));
            function.drop_hints();
        }
        for value in Vec::from_iter(function.all_instructions()) {
            let node = &mut function[value];
            node.flags -= self.missing_flags(node.op, node.ty, &module.types);
            match (node.op, self.0) {
                (Op::Vector(VectorOp::Lanes(op, Inactive::Undefined)), ..17) => {
                    node.op = Op::Vector(VectorOp::Lanes(op, Inactive::Merged));
                }
                // The flag came after the mask and the length.
                (Op::Vector(VectorOp::Explicit(op)), ..17) if op.has_edge_operand() => {
                    node.operands[1..].rotate_left(1);
                    node.annotations.renumber(|index| [0, 3, 1, 2].get(index as usize).copied());
                }
                (Op::ThreeWay(sign), ..19) => expand_three_way(&mut function, value, sign),
                _ => {}
            }
        }
        let pointees = self.has_typed_pointers().then(|| cast_pointers(module, &mut function));
        Some((function, pointees.unwrap_or_default()))
    }
}

fn expand_three_way(function: &mut Function, value: Value, sign: Sign) {
    let Node { ty, operands, .. } = function[value].clone();
    let less = if sign == Sign::Signed { Predicate::Slt } else { Predicate::Ult };
    let mut builder = Builder::new(function, Position::Before(value));
    let terms = [less.swapped(), less].map(|predicate| {
        let holds = builder.compare(predicate, operands[0], operands[1]);
        builder.cast(CastOp::ZExt, holds, ty)
    });
    function[value] = Node::new(Op::Binary(BinaryOp::Sub), ty, &terms);
}

/// Adds a cast before each use of a pointer whose own type is not the one that is needed there.
fn cast_pointers(module: &Module, function: &mut Function) -> Pointees {
    let instructions = Vec::from_iter(function.all_instructions());
    let parameters = function.parameters().zip(&function.signature.parameters);
    let mut pointees = Pointees::from_iter(parameters.map(|(value, it)| (value, passed(it))));
    pointees.extend(instructions.iter().map(|&value| (value, given(module, function, value))));

    for user in instructions {
        for index in 0..function[user].operands.len() {
            let (node, operand) = (&function[user], function[user].operands[index]);
            let ty = function[operand].ty;
            if !ty.lane().is_pointer() {
                continue;
            }
            let wanted = needed(module, function, node, index);
            if wanted != *pointees.get(&operand).unwrap_or(&Type::I8) {
                let next =
                    if node.op == Op::Phi { function.terminator(node.blocks[index]) } else { user };
                let call = function.previous(next).filter(|_| function[next].op == Op::Invoke);
                let mut builder = Builder::new(function, Position::Before(call.unwrap_or(next)));
                let cast = builder.cast(CastOp::Bitcast, operand, ty);
                function[user].operands[index] = cast;
                pointees.insert(cast, wanted);
            }
        }
    }
    pointees
}

fn passed(parameter: &Parameter) -> Type {
    parameter.attributes.byval.or(parameter.attributes.sret).unwrap_or(Type::I8)
}

/// What an instruction's result points to.
fn given(module: &Module, function: &Function, value: Value) -> Type {
    let member = |ty, &index: &Value| match module.types.aggregate(ty) {
        Some(AggregateData::Struct { fields, .. }) => {
            fields[function.uniform_bits(index).unwrap_or(0) as usize]
        }
        _ => module.types.element(ty).unwrap_or(ty),
    };
    match function[value].op {
        Op::Alloca { ty, .. } | Op::DynamicAlloca { ty, .. } => ty,
        Op::ElementPointer(ty) => function[value].operands.iter().skip(2).fold(ty, member),
        _ => Type::I8,
    }
}

/// What an instruction's pointer operand must point to.
fn needed(module: &Module, function: &Function, node: &Node, index: usize) -> Type {
    let stored = function[node.operands[0]].ty;
    match (node.op, index) {
        (Op::Load { .. } | Op::Vector(VectorOp::MaskedLoad), 0) => node.ty,
        (Op::Store { .. } | Op::Vector(VectorOp::MaskedStore), 1) => stored,
        (Op::Vector(VectorOp::Explicit(ExplicitOp::Load)), 0) => node.ty,
        (Op::Vector(VectorOp::Explicit(ExplicitOp::Store)), 1) => stored,
        (Op::Vector(op), _) if op.address_operand() == Some(index) => {
            if op.writes_memory() {
                stored.lane()
            } else {
                node.ty.lane()
            }
        }
        (Op::Atomic(atomic), _) if index == atomic.op.address_operand() => {
            node.operands.get(1 - index).map_or(node.ty, |&value| function[value].ty)
        }
        (Op::ElementPointer(ty), _) => ty,
        (Op::Call(callee), _) => passed(&module.functions[callee].signature.parameters[index]),
        (Op::CallPointer(id), _) => {
            module.types.signature(id).parameters.get(index).map_or(Type::I8, passed)
        }
        _ => Type::I8,
    }
}

//! Edits of control flow. Tidying removes the blocks and phi entries that they leave behind.

use cranelift_entity::SecondaryMap;
use phizz_ir::{Block, Builder, Function, FunctionId, Module, Node, Op, Position, Type, Value};

pub fn jump(function: &mut Function, terminator: Value, target: Block) -> Option<()> {
    function[terminator].blocks.contains(&target).then(|| {
        function[terminator] = Node::new(Op::Jump, Type::Void, &[]).with_blocks(&[target]);
    })
}

pub fn drop_case(function: &mut Function, switch: Value, case: Value) -> Option<()> {
    let node = &mut function[switch];
    let index =
        node.operands.iter().rposition(|&operand| operand == case).filter(|&index| index > 0)?;
    node.operands.remove(index);
    node.blocks.remove(index);
    Some(())
}

/// Returns `value` as soon as it is made. Any other return gives zero.
pub fn return_early(function: &mut Function, value: Value) {
    let ty = function[value].ty;
    if function.signature.result.ty != ty {
        function.signature.result = ty.into();
        let zero = function.zero(ty);
        set_returns(function, &[zero]);
    }
    let Some(block) = function.block_of(value) else { return };
    while let Some(last) =
        function.last(block).filter(|&last| last != value && function[last].op != Op::Phi)
    {
        function.remove(last);
    }
    Builder::new(function, Position::End(block)).ret(Some(value));
}

pub fn set_returns(function: &mut Function, result: &[Value]) {
    for block in function.layout.clone() {
        if let Some(last) = function.last(block).filter(|&last| function[last].op == Op::Return) {
            function[last].operands = result.into();
        }
    }
}

/// Removes a jump where that is simple. Gives the phis that must go, each with its one value.
pub fn join(function: &mut Function, jump: Value) -> Vec<(Value, Value)> {
    let (Some(block), Op::Jump) = (function.block_of(jump), function[jump].op) else {
        return Vec::new();
    };
    let target = function[jump].blocks[0];
    let predecessors = |function: &Function, of: Block| {
        Vec::from_iter(
            function.layout.iter().copied().filter(|&from| function.successors(from).contains(&of)),
        )
    };
    if target == block {
        Vec::new()
    } else if predecessors(function, target) == [block] {
        let phis = function
            .phis(target)
            .filter_map(|phi| Some((phi, function[phi].incoming_from(block)?)));
        let phis = Vec::from_iter(phis);
        function.remove(jump);
        let moved = function.instructions(target).find(|&value| function[value].op != Op::Phi);
        move_rest(function, moved, target, block);
        phis
    } else {
        if function.first(block) == Some(jump) {
            predecessors(function, block)
                .into_iter()
                .for_each(|from| bypass(function, from, block, target));
        }
        Vec::new()
    }
}

/// Leads an edge past an empty block, unless a phi would then need two values on one edge.
fn bypass(function: &mut Function, from: Block, empty: Block, target: Block) {
    let phis = Vec::from_iter(function.phis(target));
    if phis.iter().any(|&phi| function[phi].blocks.contains(&from)) {
        return;
    }
    for phi in phis {
        if let Some(value) = function[phi].incoming_from(empty) {
            function[phi].add_incoming(from, value);
        }
    }
    let terminator = function.terminator(from);
    rename(&mut function[terminator].blocks, empty, target);
}

fn rename(blocks: &mut [Block], old: Block, new: Block) {
    blocks.iter_mut().filter(|block| **block == old).for_each(|block| *block = new);
}

/// Moves the instructions from `first` on, and so the outgoing edges, to the end of another block.
pub fn move_rest(function: &mut Function, first: Option<Value>, from: Block, to: Block) {
    for value in Vec::from_iter(std::iter::successors(first, |&value| function.next(value))) {
        function.remove(value);
        function.insert(value, Position::End(to));
    }
    for successor in function.successors(to).to_vec() {
        for phi in Vec::from_iter(function.phis(successor)) {
            rename(&mut function[phi].blocks, from, to);
        }
    }
}

/// Puts a copy of the callee in place of a call, and gives the value that stands for its result.
pub fn inline(module: &mut Module, caller: FunctionId, call: Value) -> Option<Value> {
    let Op::Call(callee) = module.functions[caller][call].op else { return None };
    let callee = module.functions[callee].clone();
    let function = &mut module.functions[caller];
    let (block, Node { ty, operands: arguments, .. }) =
        (function.block_of(call)?, function[call].clone());
    let (mut blocks, mut values) =
        (SecondaryMap::new(), SecondaryMap::<Value, Option<Value>>::new());
    callee.layout.iter().for_each(|&old| blocks[old] = Some(function.add_block()));
    if function.personality().is_none() {
        function.annotations.extend(callee.personality().cloned());
    }
    let after = function.add_block();
    move_rest(function, function.next(call), block, after);
    Builder::new(function, Position::End(block)).jump(blocks[callee.entry()]?);

    for ((old, parameter), mut argument) in
        callee.parameters().zip(&callee.signature.parameters).zip(arguments)
    {
        if let Some(ty) = parameter.attributes.byval {
            let contents = Builder::new(function, Position::Before(call)).load(ty, argument, 1);
            let mut builder = Builder::new(function, Position::Start(function.entry()));
            argument = builder.instruction(Op::Alloca { ty, alignment: 16 }, Type::Ptr, &[]);
            Builder::new(function, Position::Before(call)).store(contents, argument, 1);
        }
        values[old] = Some(argument);
    }
    callee
        .all_instructions()
        .for_each(|old| values[old] = Some(function.create(callee[old].clone())));
    let mut result = Node::new(Op::Phi, ty, &[]);
    for old in callee.all_instructions() {
        let (mut node, home) = (callee[old].clone(), blocks[callee.block_of(old)?]?);
        for operand in &mut node.operands {
            *operand =
                values[*operand].unwrap_or_else(|| function.copy_constant(&callee, *operand));
        }
        node.blocks = node.blocks.iter().map(|&target| blocks[target]).collect::<Option<_>>()?;
        if node.op == Op::Return {
            node.operands.iter().for_each(|&returned| result.add_incoming(home, returned));
            node = Node::new(Op::Jump, Type::Void, &[]).with_blocks(&[after]);
        }
        let is_alloca = matches!(node.op, Op::Alloca { .. });
        function[values[old]?] = node;
        function.insert(
            values[old]?,
            if is_alloca { Position::Start(function.entry()) } else { Position::End(home) },
        );
    }
    Some(match result.operands[..] {
        [] => function.constant(Op::Poison, Type::BOOL),
        [only] => only,
        _ => Builder::new(function, Position::Start(after)).push(result),
    })
}

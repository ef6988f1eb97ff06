//! Turns the C library's functions into loops over bytes, since a wave calls nothing. Short copies
//! and fills of a constant length are left for selection.

use phizz_ir::{
    BinaryOp, Block, Builder, Builtin, Function, Node, Op, Position, Predicate, Sign, Type, Value,
};

use crate::passes::Replacements;
use crate::phis::EdgeChanges;
use crate::{Context, Rule};

const INLINE_BYTES: u128 = 128;

pub fn expand(function: &mut Function, context: &mut Context) {
    let needs_loop = |&value: &Value| match function[value].op {
        Op::Builtin(Builtin::Memcpy | Builtin::Memmove | Builtin::Memset) => function
            .constant_bits(function[value].operands[2])
            .is_none_or(|length| length > INLINE_BYTES),
        op => matches!(op, Op::Builtin(Builtin::Memcmp | Builtin::Bcmp | Builtin::Strlen)),
    };
    let calls: Vec<_> = function.all_instructions().filter(needs_loop).collect();
    let mut replacements = Replacements::default();
    // From the last, so that no instruction moves twice.
    for call in calls.into_iter().rev() {
        context.count(Rule::LibraryLoop);
        let (before, after) = split_block(function, call);
        let node = function[call].clone();
        let builder = Builder::new(function, Position::End(before));
        if let Some(result) = ByteLoop::build(builder, &node, before, after) {
            replacements.rename(call, result);
        }
    }
    replacements.finish(function);
}

/// Removes an instruction. Returns its block, and a new one with all that followed it.
fn split_block(function: &mut Function, at: Value) -> (Block, Block) {
    let (before, after) = (function.block_of(at).expect("it is in a block"), function.add_block());
    while let Some(next) = function.next(at) {
        function.remove(next);
        function.insert(next, Position::End(after));
    }
    function.remove(at);
    let mut edges = EdgeChanges::default();
    function.successors(after).iter().for_each(|&to| edges.redirect(before, to, after));
    edges.apply(function);
    (before, after)
}

/// A loop that counts from zero.
struct ByteLoop<'a> {
    builder: Builder<'a>,
    index: Value,
    /// The block being built, and the one after the loop.
    block: Block,
    exit: Block,
}

impl ByteLoop<'_> {
    fn build(mut builder: Builder, call: &Node, before: Block, exit: Block) -> Option<Value> {
        let (header, zero) = (builder.add_block(), builder.zero(Type::I64));
        let length =
            call.operands.get(2).map(|&length| builder.resize(length, Type::I64, Sign::Unsigned));
        builder.jump(header);
        builder.position = Position::End(header);
        let index = builder.push(Node::new(Op::Phi, Type::I64, &[zero]).with_blocks(&[before]));
        let mut this = ByteLoop { builder, index, block: header, exit };
        let result = match length {
            None => {
                let byte = this.load(call.operands[0], index);
                let is_end = this.builder.compare_constant(Predicate::Eq, byte, 0);
                this.leave_if(is_end);
                Some(index)
            }
            Some(length) => {
                let is_end = this.builder.compare(Predicate::Eq, index, length);
                this.leave_if(is_end);
                this.step(call, header, length)
            }
        };
        let next = this.builder.binary_constant(BinaryOp::Add, index, 1);
        this.builder[index].add_incoming(this.block, next);
        this.builder.jump(header);
        result
    }

    /// What a function with a length does to one byte, and its result.
    fn step(&mut self, call: &Node, header: Block, length: Value) -> Option<Value> {
        let (first, second, mut index) = (call.operands[0], call.operands[1], self.index);
        if call.ty != Type::Void {
            let [left, right] = [first, second].map(|pointer| {
                let byte = self.load(pointer, index);
                self.builder.resize(byte, call.ty, Sign::Unsigned)
            });
            let difference = self.builder.binary(BinaryOp::Sub, left, right);
            let differs = self.builder.compare_constant(Predicate::Ne, difference, 0);
            let (body, zero) = (self.block, self.builder.zero(call.ty));
            self.leave_if(differs);
            let phi = Node::new(Op::Phi, call.ty, &[zero, difference]).with_blocks(&[header, body]);
            return Some(Builder::new(&mut self.builder, Position::Start(self.exit)).push(phi));
        }
        if call.op == Op::Builtin(Builtin::Memmove) {
            let last = self.builder.binary_constant(BinaryOp::Sub, length, 1);
            let mirrored = self.builder.binary(BinaryOp::Sub, last, index);
            let goes_up = self.builder.compare(Predicate::Ugt, first, second);
            index = self.builder.select(goes_up, mirrored, index);
        }
        let is_fill = call.op == Op::Builtin(Builtin::Memset);
        let byte = if is_fill { second } else { self.load(second, index) };
        let address = self.address(first, index);
        self.builder.store(byte, address, 1);
        None
    }

    fn leave_if(&mut self, condition: Value) {
        self.block = self.builder.add_block();
        self.builder.branch(condition, self.exit, self.block);
        self.builder.position = Position::End(self.block);
    }

    fn address(&mut self, pointer: Value, index: Value) -> Value {
        self.builder.instruction(Op::ElementPointer(Type::I8), Type::Ptr, &[pointer, index])
    }

    fn load(&mut self, pointer: Value, index: Value) -> Value {
        let address = self.address(pointer, index);
        self.builder.load(Type::I8, address, 1)
    }
}

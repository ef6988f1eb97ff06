//! Walks an allocated function for a target's emitter.
//!
//! Blocks come in reverse postorder. One that holds only a jump is bypassed, and a jump to the
//! next block is left out.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Code, Label};
use crate::allocate::Flow;
use crate::machine::frame::Frame;
use crate::machine::op::{Condition, Constant, Op};
use crate::machine::{
    Block, Function, Instruction, Kind, Operand, Operation, Register, Storage, Width,
};

pub struct Allocated<T> {
    pub function: Function,
    pub ops: PrimaryMap<Operation, Op<T>>,
    pub flow: Flow,
    pub frame: Frame,
}

/// One end of a move.
#[derive(Clone, Copy, Debug)]
pub enum Location {
    Register(Register),
    /// Where [`Frame::slot`] says.
    Slot(i64),
    Constant(Constant),
}

/// Encodes the operations of a target whose own kind is `T`.
pub trait Emitter<'a, T> {
    fn code(&mut self) -> &mut Code<'a>;

    fn prologue(&mut self);

    /// Any operation but a constant, a branch or a table.
    fn operation(&mut self, op: &Op<T>, operands: &[Operand]);

    fn copy(&mut self, destination: Location, source: Location, width: Width);

    fn swap(&mut self, first: Register, second: Register);

    fn jump(&mut self, target: Label);

    fn branch(&mut self, condition: Condition, operands: &[Operand], target: Label);

    fn table(&mut self, operands: &[Operand], targets: &[Label], default: Label);
}

impl<T> Allocated<T> {
    /// The number of instructions and table entries.
    pub fn length(&self) -> usize {
        let entries = self
            .ops
            .values()
            .map(|op| if let Op::Table { targets, .. } = op { targets.len() } else { 0 });
        self.function.blocks.values().map(|block| block.instructions.len()).chain(entries).sum()
    }

    pub fn emit<'a>(&self, emitter: &mut impl Emitter<'a, T>) {
        let mut labels =
            SecondaryMap::<Block, Option<Label>>::with_capacity(self.function.blocks.len());
        let mut emitted = Vec::with_capacity(self.function.blocks.len());
        let order = self.flow.graph.order();
        let (bypassed, kept): (Vec<Block>, Vec<Block>) =
            order.iter().partition(|&&block| self.is_bypassed(block));
        for block in kept {
            emitted.push((block, *labels[block].insert(emitter.code().label())));
        }
        for &block in bypassed.iter().rev() {
            labels[block] = labels[self.function.blocks[block].successors[0]];
        }
        let label_of =
            |block: Block| labels[block].expect("a bypassed block leads to an emitted one");

        emitter.prologue();
        for (position, &(block, label)) in emitted.iter().enumerate() {
            let next = emitted.get(position + 1).map(|&(_, label)| label);
            emitter.code().bind(label);
            emitter.code().weight = self.flow.weights[block];
            let data = &self.function.blocks[block];
            for instruction in &data.instructions {
                let onward =
                    self.instruction(emitter, instruction, &data.successors, label_of, next);
                if let Some(target) = onward.filter(|&target| Some(target) != next) {
                    emitter.jump(target);
                }
            }
        }
    }

    /// A jump backwards is bypassed only to a block with code, so that no cycle vanishes.
    fn is_bypassed(&self, block: Block) -> bool {
        let is_empty = |block: Block| {
            matches!(
                self.function.blocks[block].instructions[..],
                [Instruction { kind: Kind::Jump, .. }]
            )
        };
        is_empty(block) && block != self.flow.graph.order()[0] && {
            let to = self.function.blocks[block].successors[0];
            !self.flow.graph.is_retreating(block, to) || !is_empty(to)
        }
    }

    /// Returns where control must go on to, after a terminator that leaves that to a jump.
    fn instruction<'a>(
        &self,
        emitter: &mut impl Emitter<'a, T>,
        instruction: &Instruction,
        successors: &[Block],
        label_of: impl Fn(Block) -> Label,
        next: Option<Label>,
    ) -> Option<Label> {
        let operands = &instruction.operands[..];
        match instruction.kind {
            Kind::Jump => return Some(label_of(successors[0])),
            Kind::Move => self.copy(emitter, operands[0], operands[1]),
            Kind::Swap => {
                emitter.code().count_move();
                emitter.swap(operands[0].register, operands[1].register);
            }
            Kind::Operation(operation) | Kind::Recompute(operation) => match self.ops[operation] {
                Op::Branch(mut condition) => {
                    let (mut taken, mut other) = (label_of(successors[0]), label_of(successors[1]));
                    if Some(taken) == next {
                        (taken, other, condition.predicate) =
                            (other, taken, condition.predicate.inverse());
                    }
                    emitter.branch(condition, operands, taken);
                    return Some(other);
                }
                Op::Table { ref targets, default } => {
                    let targets: Vec<_> = targets.iter().map(|&target| label_of(target)).collect();
                    emitter.table(operands, &targets, label_of(default));
                }
                ref op => emitter.operation(op, operands),
            },
            Kind::Copy => unreachable!("the checker rejects a parallel copy"),
        }
        None
    }

    fn copy<'a>(&self, emitter: &mut impl Emitter<'a, T>, destination: Operand, source: Operand) {
        let [to, from] = [destination, source].map(|operand| self.location(operand.register));
        let code = emitter.code();
        if let (Location::Register(_), Location::Register(_)) = (to, from) {
            code.count_move();
        }
        if let Location::Slot(_) = to {
            code.count(|statistics| &mut statistics.spills);
        }
        if let Location::Slot(_) = from {
            code.count(|statistics| &mut statistics.reloads);
        }
        emitter.copy(to, from, destination.width);
    }

    fn location(&self, name: Register) -> Location {
        match self.function.storage(name) {
            Storage::Memory => Location::Slot(self.frame.slot(name)),
            Storage::Constant(operation) => match self.ops[operation] {
                Op::Constant(constant) => Location::Constant(constant),
                _ => unreachable!("a constant's operation is a constant"),
            },
            Storage::Physical | Storage::Virtual => Location::Register(name),
        }
    }
}

//! The machine IR, which every target shares.
//!
//! The allocator sees an instruction only as operands and [`Effects`]. What it computes is in a
//! table beside the function, under its [`Operation`] handle.
//!
//! Before allocation:
//! - Virtual registers are in strict SSA form, with block parameters as phis.
//! - A block ends in a [`Kind::Jump`], or else each of its successors has one predecessor and no
//!   parameters. So there are no critical edges.
//! - A physical register is live only inside a block, from its definition to a nearby use, or
//!   from the function's entry to its first copies.
//! - No condition flag is live between instructions: a comparison is fused with its user.
//!
//! After allocation there are only physical registers, slots and constants, and no parameters or
//! parallel copies.

pub mod frame;
pub mod op;
mod register;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
pub use phizz_ir::Block;
use phizz_ir::graph::Graph;
use smallvec::SmallVec;
use strum::{EnumCount, VariantArray};

pub use register::{Class, Register, RegisterData, RegisterSet, Storage, Width};

/// What a selected instruction or a constant computes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Operation(u32);
entity_impl!(Operation, "operation");

#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    /// It is cheap and depends on its operands alone, so it may be repeated or dropped.
    pub pure: bool,
    /// The registers that it overwrites besides its results, by class.
    pub clobbers: [RegisterSet; Class::COUNT],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Result,
    /// Read before any result is written.
    Input,
    /// An input that saves a move if it shares the first result's register.
    Hinted,
    /// An input that shares a register with no result and no clobber.
    Across,
}

/// When an operand's value is next read, after its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NextUse(pub u32);

impl NextUse {
    /// In a later block. Smaller numbers are positions in this block.
    pub const LATER: NextUse = NextUse(u32::MAX - 1);
    pub const NEVER: NextUse = NextUse(u32::MAX);
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub register: Register,
    pub role: Role,
    /// How much of the register a copy must move.
    pub width: Width,
    /// Set by the allocator's liveness analysis.
    pub next_use: NextUse,
}

impl Operand {
    pub fn new(role: Role, register: Register) -> Operand {
        Operand { register, role, width: Width::Word, next_use: NextUse::LATER }
    }

    pub fn is_result(&self) -> bool {
        self.role == Role::Result
    }

    pub fn dies(&self) -> bool {
        self.next_use == NextUse::NEVER
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A selected instruction. Its results come first among its operands.
    Operation(Operation),
    /// A pure operation that the allocator repeats in place of a reload.
    Recompute(Operation),
    /// A parallel copy within one class. Its operands are pairs of destination and source.
    Copy,
    /// Goes to the block's only successor. Its operands are that block's arguments.
    Jump,
    /// After allocation: `destination, source`.
    Move,
    /// After allocation: exchanges two physical registers.
    Swap,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub kind: Kind,
    pub operands: SmallVec<[Operand; 4]>,
}

impl Instruction {
    /// One that has no operands yet.
    pub fn new(kind: Kind) -> Instruction {
        Instruction { kind, operands: SmallVec::new() }
    }

    pub fn copy(destination: Register, source: Register, width: Width) -> Instruction {
        let mut copy = Instruction::new(Kind::Copy);
        copy.add_pair(destination, source, width);
        copy
    }

    /// Extends a parallel copy.
    pub fn add_pair(&mut self, destination: Register, source: Register, width: Width) {
        self.operands.push(Operand { width, ..Operand::new(Role::Result, destination) });
        self.operands.push(Operand { width, ..Operand::new(Role::Input, source) });
    }

    /// The destinations and sources of a parallel copy.
    pub fn pairs(&self) -> &[[Operand; 2]] {
        self.operands.as_chunks().0
    }

    /// Keeps the pairs of a parallel copy that `keep` accepts.
    pub fn retain_pairs(&mut self, mut keep: impl FnMut(&[Operand; 2]) -> bool) {
        let pairs = self.operands.as_chunks_mut().0;
        let mut kept = 0;
        for index in 0..pairs.len() {
            if keep(&pairs[index]) {
                pairs[kept] = pairs[index];
                kept += 1;
            }
        }
        self.operands.truncate(2 * kept);
    }

    pub fn results(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().filter(|operand| operand.is_result())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().filter(|operand| !operand.is_result())
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub parameters: Vec<Operand>,
    pub instructions: Vec<Instruction>,
    pub successors: SmallVec<[Block; 4]>,
}

impl BlockData {
    pub fn terminator(&self) -> &Instruction {
        self.instructions.last().expect("a block has a terminator")
    }

    pub fn terminator_mut(&mut self) -> &mut Instruction {
        self.instructions.last_mut().expect("a block has a terminator")
    }

    pub fn insert_before_terminator(&mut self, instruction: Instruction) {
        self.instructions.insert(self.instructions.len() - 1, instruction);
    }
}

/// Block 0 is the entry, and every block is reachable.
#[derive(Clone, Debug)]
pub struct Function {
    pub blocks: PrimaryMap<Block, BlockData>,
    pub registers: PrimaryMap<Register, RegisterData>,
    pub operations: PrimaryMap<Operation, Effects>,
    /// The spill slots, once they are assigned.
    pub slots: Vec<Register>,
}

impl Default for Function {
    fn default() -> Function {
        let mut registers = PrimaryMap::with_capacity(512);
        for &class in Class::VARIANTS {
            let data = RegisterData { class, width: Width::Word, storage: Storage::Physical };
            for _ in 0..Register::PER_CLASS {
                registers.push(data);
            }
        }
        Function {
            blocks: PrimaryMap::new(),
            registers,
            operations: PrimaryMap::new(),
            slots: Vec::new(),
        }
    }
}

impl Function {
    pub fn graph(&self) -> Graph {
        Graph::new(self.blocks.len(), Block::new(0), |block| &self.blocks[block].successors)
    }

    /// A new name with the class and width of `like`.
    pub fn name_like(&mut self, like: Register, storage: Storage) -> Register {
        self.registers.push(RegisterData { storage, ..self.registers[like] })
    }

    pub fn storage(&self, register: Register) -> Storage {
        self.registers[register].storage
    }

    pub fn width(&self, register: Register) -> Width {
        self.registers[register].width
    }

    pub fn is_constant(&self, register: Register) -> bool {
        matches!(self.storage(register), Storage::Constant(_))
    }

    pub fn effects(&self, instruction: &Instruction) -> Effects {
        match instruction.kind {
            Kind::Operation(operation) | Kind::Recompute(operation) => self.operations[operation],
            _ => Effects::default(),
        }
    }

    /// What the jump at the end of `from` passes for the parameter at `index`.
    pub fn argument(&self, from: Block, index: usize) -> Register {
        self.blocks[from].terminator().operands[index].register
    }

    /// The parameters that the jump at the end of `from` writes.
    pub fn parameters_after(&self, from: Block) -> &[Operand] {
        &self.blocks[self.blocks[from].successors[0]].parameters
    }

    /// Adds a phi: a parameter of `block`, and an argument in each of its predecessors.
    pub fn add_phi(
        &mut self,
        block: Block,
        parameter: Register,
        width: Width,
        arguments: impl IntoIterator<Item = (Block, Register)>,
    ) {
        self.blocks[block]
            .parameters
            .push(Operand { width, ..Operand::new(Role::Result, parameter) });
        for (from, argument) in arguments {
            let jump = self.blocks[from].terminator_mut();
            jump.operands.push(Operand { width, ..Operand::new(Role::Input, argument) });
        }
    }

    /// Keeps the parameters of `block`, and their arguments, for which `keep` is true by position.
    pub fn retain_phis(&mut self, graph: &Graph, block: Block, keep: &[bool]) {
        let mut kept = keep.iter();
        self.blocks[block].parameters.retain(|_| kept.next() == Some(&true));
        for &from in graph.predecessors(block) {
            let mut kept = keep.iter();
            self.blocks[from].terminator_mut().operands.retain(|_| kept.next() == Some(&true));
        }
    }
}

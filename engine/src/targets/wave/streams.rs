//! The machine IR of a wave: one table of operations, and two functions that order them.
//!
//! Each lane has vector registers of its own, so they are allocated on the logical graph, where
//! moves and spills under `exec` leave other lanes alone. The scalar registers belong to the wave,
//! and are allocated on the linear graph. Each function has only the operations and operands of
//! its class. An operation that is in both holds the two together when they are emitted.
//!
//! A register of either class is an aligned pair. An integer lives in its low bits, with junk
//! above. A boolean is a mask, and a uniform one is all zeros or all ones. Neither SCC nor VCC is
//! live between operations.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use phizz_ir::{Global, Predicate, Sign};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::lanes::{self, Exit, Linear, Logic, Mask, Name};
use super::opcodes::Alu;
use crate::machine::{
    Block, BlockData, Class, Effects, Function, Instruction, Kind, Operand, Operation, Register,
    RegisterData, Role, Storage, Width,
};

/// What an operation does. Each variant's comment lists its results, then its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// A constant register's value, if that is defined.
    Constant(Option<u64>),
    /// `result; value`
    Copy,
    /// `result; left, right`, or `result; value`
    Alu(Alu),
    /// `result; value`: the low bits, extended.
    Extend(u8, Sign),
    /// `mask; left, right`
    Compare {
        predicate: Predicate,
        uniform: bool,
    },
    /// `result; mask, if_true, if_false`
    Select,
    /// `result;`
    Global(Global),
    /// `result;`: an address in the lane's private memory.
    Private(u32),
    /// `value; address`
    Load {
        bytes: u8,
        offset: i16,
    },
    /// `; address, value`
    Store {
        bytes: u8,
        offset: i16,
    },
    /// `; value`: writes the active lanes' results.
    Result,
    /// The end of a logical block's code, in both functions.
    Finish,
    /// `; mask`: to the first successor if any bit is set.
    Branch,
    End,
}

/// Where an operand is. One in a register is the next operand of its class.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Constant(u64),
    Exec,
    Scalar,
    Vector,
}

pub struct Op {
    pub action: Action,
    /// Whether it works on 64 bits, and not 32.
    pub wide: bool,
    pub places: SmallVec<[Place; 4]>,
    pub is_in_both: bool,
}

/// An operand before allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Constant(u64),
    Exec,
    Uniform(Name),
    /// A divergent boolean.
    Lanes(Name),
    Vector(Register),
}

impl Source {
    pub fn is_divergent(self) -> bool {
        matches!(self, Source::Lanes(_) | Source::Vector(_))
    }
}

/// One thing for each class of registers.
#[derive(Default)]
pub struct Both<T> {
    pub scalar: T,
    pub vector: T,
}

pub struct Streams {
    pub ops: PrimaryMap<Operation, Op>,
    pub functions: Both<Function>,
    /// The instructions that are in no block yet.
    pub pending: Both<Vec<Instruction>>,
    /// The scalar register of each name.
    names: PrimaryMap<Name, Register>,
    constants: FxHashMap<(Option<u64>, Option<bool>), Register>,
    /// Whether a mask has 64 bits.
    pub has_wide_masks: bool,
}

fn new_register(function: &mut Function, class: Class, wide: bool, storage: Storage) -> Register {
    let width = if wide { Width::Wide } else { Width::Word };
    function.registers.push(RegisterData { class, width, storage })
}

impl Streams {
    pub fn new(has_wide_masks: bool, capacity: usize) -> Streams {
        Streams {
            ops: PrimaryMap::with_capacity(capacity),
            functions: Both::default(),
            pending: Both::default(),
            names: PrimaryMap::new(),
            constants: FxHashMap::default(),
            has_wide_masks,
        }
    }

    /// A new name, for a virtual register or a constant. One move copies any scalar register, so
    /// they all count as words.
    pub fn name(&mut self, constant: Option<u64>) -> Name {
        let register = match constant {
            Some(_) => self.constant(constant, None),
            None => {
                new_register(&mut self.functions.scalar, Class::General, false, Storage::Virtual)
            }
        };
        self.names.push(register)
    }

    pub fn scalar(&self, name: Name) -> Register {
        self.names[name]
    }

    /// A vector register is wide if it needs both halves of its pair.
    pub fn vector(&mut self, wide: bool) -> Register {
        new_register(&mut self.functions.vector, Class::Vector, wide, Storage::Virtual)
    }

    /// The register of a constant, or of an undefined value, for a copy or a jump. A vector one
    /// has the width of its phi, whose place it may take.
    pub fn constant(&mut self, bits: Option<u64>, vector_width: Option<Width>) -> Register {
        let key = (bits, vector_width.map(|width| width == Width::Wide));
        if let Some(&known) = self.constants.get(&key) {
            return known;
        }
        let (action, places) = (Action::Constant(bits), smallvec![]);
        let operation = self.add(Op { action, wide: true, places, is_in_both: false }, false);
        let (Both { scalar, vector }, storage) =
            (&mut self.functions, Storage::Constant(operation));
        let register = match key.1 {
            Some(wide) => new_register(vector, Class::Vector, wide, storage),
            None => new_register(scalar, Class::General, false, storage),
        };
        *self.constants.entry(key).or_insert(register)
    }

    fn add(&mut self, op: Op, pure: bool) -> Operation {
        for function in [&mut self.functions.scalar, &mut self.functions.vector] {
            function.operations.push(Effects { pure, ..Effects::default() });
        }
        self.ops.push(op)
    }

    pub fn push(&mut self, action: Action, wide: bool, result: Option<Source>, inputs: &[Source]) {
        let mut operands = Both::<SmallVec<_>>::default();
        let role = if action == Action::Copy { Role::Hinted } else { Role::Input };
        let sources = result.map(|result| (Role::Result, result)).into_iter();
        let place = |(role, source)| match source {
            Source::Constant(bits) => Place::Constant(bits),
            Source::Exec => Place::Exec,
            Source::Uniform(name) | Source::Lanes(name) => {
                operands.scalar.push(Operand::new(role, self.names[name]));
                Place::Scalar
            }
            Source::Vector(register) => {
                operands.vector.push(Operand::new(role, register));
                Place::Vector
            }
        };
        let places = sources.chain(inputs.iter().map(|&input| (role, input))).map(place).collect();

        // The vector function keeps the accesses to memory in order.
        let is_vector = !operands.vector.is_empty()
            || matches!(
                action,
                Action::Load { .. } | Action::Store { .. } | Action::Result | Action::Finish
            );
        let is_scalar = !operands.scalar.is_empty() || !is_vector || action == Action::Finish;
        let is_in_both = is_scalar && is_vector;
        // A copy may freeze its value, and a comparison depends on `exec`.
        let may_repeat = matches!(
            action,
            Action::Alu(_) | Action::Extend(..) | Action::Global(_) | Action::Private(_)
        );
        let pure = may_repeat && !is_in_both && !inputs.contains(&Source::Exec);
        let kind = Kind::Operation(self.add(Op { action, wide, places, is_in_both }, pure));
        if is_scalar {
            self.pending.scalar.push(Instruction { kind, operands: operands.scalar });
        }
        if is_vector {
            self.pending.vector.push(Instruction { kind, operands: operands.vector });
        }
    }

    /// Builds the scalar function, given the scalar code of each logical block.
    pub fn follow(&mut self, linear: &Linear, mut code: SecondaryMap<Block, Vec<Instruction>>) {
        while self.names.len() < linear.names {
            self.name(None);
        }
        for data in linear.blocks.values() {
            for &instruction in &data.instructions {
                self.mask_instruction(instruction, &mut code);
            }
            match data.exit {
                Exit::Jump(_) => self.pending.scalar.push(Instruction::new(Kind::Jump)),
                Exit::Branch { condition, .. } => {
                    self.push(Action::Branch, self.has_wide_masks, None, &[source(condition)])
                }
                Exit::Return => self.push(Action::End, false, None, &[]),
            }
            self.functions.scalar.blocks.push(BlockData {
                parameters: Vec::new(),
                instructions: std::mem::take(&mut self.pending.scalar),
                successors: SmallVec::from_slice(data.exit.successors()),
            });
        }
        for (block, data) in &linear.blocks {
            for phi in &data.phis {
                let operands: SmallVec<[_; 4]> =
                    phi.operands.iter().map(|&operand| self.register(operand)).collect();
                let arguments = data.predecessors.iter().copied().zip(operands);
                let parameter = self.names[phi.result];
                self.functions.scalar.add_phi(block, parameter, Width::Word, arguments);
            }
        }
    }

    fn mask_instruction(
        &mut self,
        instruction: lanes::Instruction,
        code: &mut SecondaryMap<Block, Vec<Instruction>>,
    ) {
        let wide = self.has_wide_masks;
        match instruction {
            lanes::Instruction::Run(block) => self.pending.scalar.append(&mut code[block]),
            lanes::Instruction::Copy { result, source: from } => {
                if result == Mask::Exec || from == Mask::Exec {
                    return self.push(Action::Copy, wide, Some(source(result)), &[source(from)]);
                }
                let [result, from] = [result, from].map(|mask| self.register(mask));
                self.pending.scalar.push(Instruction::copy(result, from, Width::Word));
            }
            lanes::Instruction::Logic { logic, result, left, right } => {
                let alu = match logic {
                    Logic::And => Alu::And,
                    Logic::Or => Alu::Or,
                    Logic::AndNot => Alu::AndNot,
                    Logic::OrNot => Alu::OrNot,
                };
                self.push(Action::Alu(alu), wide, Some(source(result)), &[left, right].map(source));
            }
        }
    }

    fn register(&mut self, mask: Mask) -> Register {
        match source(mask) {
            Source::Lanes(name) => self.names[name],
            Source::Constant(bits) if mask != Mask::Undefined => self.constant(Some(bits), None),
            _ => self.constant(None, None),
        }
    }
}

fn source(mask: Mask) -> Source {
    match mask {
        Mask::Undefined | Mask::Zeros => Source::Constant(0),
        Mask::Ones => Source::Constant(u64::MAX),
        Mask::Exec => Source::Exec,
        Mask::Name(name) => Source::Lanes(name),
    }
}

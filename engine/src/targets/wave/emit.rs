//! Merges the two allocated functions into one stream of code, in the order of the linear graph.
//!
//! The scalar function leads. The vector function catches up at each operation that they share,
//! the last of which ends the logical block, so its code always runs under the right `exec`.

use std::slice::Iter;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::PRIVATE_BYTES;
use super::assembler::{Assembler, EXEC, Field, Holder, SPILLS, TEMPORARIES};
use super::expand::private;
use super::opcodes::{S_CBRANCH_EXEC, S_CBRANCH_SCC, V_READLANE, V_SWAP, V_WRITELANE};
use super::streams::{Action, Both, Op, Place};
use crate::machine::{
    Block, Class, Function, Instruction, Kind, Operand, Operation, Register, Storage, Width,
};
use crate::output::{Code, Label};

/// How far `s_branch` reaches.
const NEAR_BYTES: usize = 1 << 17;
/// No instruction of the machine IR takes more.
const LONGEST_EXPANSION: usize = 256;

pub struct Allocated {
    pub ops: PrimaryMap<Operation, Op>,
    pub functions: Both<Function>,
    /// For each linear block, its weight and the block of the vector function that it runs.
    pub weights: SecondaryMap<Block, i64>,
    pub runs: SecondaryMap<Block, Option<Block>>,
    pub slots: Slots,
    pub lanes: u32,
}

/// A spilled scalar pair takes two lanes of a vector register, whether they are active or not.
/// A spilled vector register goes to the private memory of each active lane.
pub struct Slots {
    /// The first lane, counting through the registers, or the offset.
    places: Both<SecondaryMap<Register, u32>>,
    private_bytes: u32,
}

impl Slots {
    pub fn new(functions: &Both<Function>, object_bytes: u32, lanes: u32) -> Result<Slots, String> {
        let mut slots = Slots { places: Both::default(), private_bytes: object_bytes };
        for &slot in &functions.vector.slots {
            let bytes = if functions.vector.registers[slot].width == Width::Wide { 8 } else { 4 };
            slots.places.vector[slot] = slots.private_bytes.next_multiple_of(bytes);
            slots.private_bytes = slots.places.vector[slot] + bytes;
        }
        if slots.private_bytes > PRIVATE_BYTES {
            return Err(format!("over {PRIVATE_BYTES} bytes of private memory"));
        }
        if 2 * functions.scalar.slots.len() as u32 > (256 - u32::from(SPILLS)) * lanes {
            return Err("more scalar spills than the vector registers hold".into());
        }
        (0..)
            .zip(&functions.scalar.slots)
            .for_each(|(index, &slot)| slots.places.scalar[slot] = 2 * index);
        Ok(slots)
    }
}

struct Emitter<'a, 'c> {
    allocated: &'a Allocated,
    assembler: Assembler<'a, 'c>,
    /// What is left of the current logical block.
    vector: Iter<'a, Instruction>,
}

impl Allocated {
    pub fn emit(&self, code: &mut Code) {
        let Both { scalar, vector } = &self.functions;
        let blocks = scalar.blocks.values().chain(vector.blocks.values());
        let length: usize = blocks.map(|block| block.instructions.len()).sum();
        let far = length * LONGEST_EXPANSION >= NEAR_BYTES && {
            let mut trial = Code::new(None);
            self.emit_with(&mut trial, false);
            trial.text.bytes.len() >= NEAR_BYTES
        };
        self.emit_with(code, far);

        // The pairs that the allocator chose, and the two that address memory.
        let instructions = scalar.blocks.values().flat_map(|block| &block.instructions);
        let registers = instructions.flat_map(|instruction| &instruction.operands);
        let physical = registers.map(|operand| operand.register).filter(|name| name.is_physical());
        let pairs = physical.fold(0b11u32, |pairs, register| pairs | 1 << register.number());
        code.statistics.scalar_registers += 2 * u64::from(pairs.count_ones());
    }

    fn emit_with(&self, code: &mut Code, far: bool) {
        let blocks = &self.functions.scalar.blocks;
        // A header is never bypassed, so that no loop vanishes.
        let mut labels = SecondaryMap::<Block, Option<Label>>::with_capacity(blocks.len());
        for (block, data) in blocks {
            if !self.is_empty(block) || block.as_u32() == 0 {
                labels[block] = Some(code.label());
            }
            for &header in data.successors.iter().filter(|&&to| to <= block) {
                labels[header].get_or_insert_with(|| code.label());
            }
        }
        let emitted: Vec<_> =
            blocks.keys().filter_map(|block| Some((block, labels[block]?))).collect();
        for (block, data) in blocks.iter().rev() {
            labels[block] = labels[block].or_else(|| labels[data.successors[0]]);
        }

        let assembler = Assembler { code, has_wide_masks: self.lanes == 64, far };
        let mut emitter = Emitter { allocated: self, assembler, vector: [].iter() };
        let has_objects = self.ops.values().any(|op| matches!(op.action, Action::Private(_)));
        emitter.assembler.prologue(has_objects || self.slots.private_bytes > 0);
        for (position, &(block, label)) in emitted.iter().enumerate() {
            emitter.assembler.code.bind(label);
            emitter.assembler.code.weight = self.weights[block];
            let successors = blocks[block].successors.iter().filter_map(|&to| labels[to]).collect();
            emitter.block(block, successors, emitted.get(position + 1).map(|&(_, next)| next));
        }
    }

    fn vector_code(&self, block: Block) -> &[Instruction] {
        self.runs[block].map_or(&[], |run| &self.functions.vector.blocks[run].instructions)
    }

    /// Whether a linear block only jumps.
    fn is_empty(&self, block: Block) -> bool {
        let is_silent = |function: &Function, instruction: &Instruction| match instruction.kind {
            Kind::Jump => true,
            Kind::Move => self.constant(function, instruction.operands[1].register) == Some(None),
            Kind::Operation(operation) => self.ops[operation].action == Action::Finish,
            _ => false,
        };
        let Both { scalar, vector } = &self.functions;
        scalar.blocks[block].instructions.iter().all(|instruction| is_silent(scalar, instruction))
            && self.vector_code(block).iter().all(|instruction| is_silent(vector, instruction))
    }

    /// The value of a constant register, which may be undefined.
    fn constant(&self, function: &Function, register: Register) -> Option<Option<u64>> {
        let Storage::Constant(operation) = function.storage(register) else { return None };
        let Action::Constant(bits) = self.ops[operation].action else { return None };
        Some(bits)
    }
}

/// The low half of a physical register's pair.
fn field(register: Register) -> Field {
    let number = 2 * register.number();
    if register.is_vector() { Field::vector(number) } else { Field::scalar(number) }
}

impl<'a> Emitter<'a, '_> {
    fn block(&mut self, block: Block, successors: SmallVec<[Label; 2]>, next: Option<Label>) {
        let allocated = self.allocated;
        self.vector = allocated.vector_code(block).iter();
        let mut onward = successors.first().copied();
        for instruction in &allocated.functions.scalar.blocks[block].instructions {
            let (Kind::Operation(operation) | Kind::Recompute(operation)) = instruction.kind else {
                self.shuffle(Class::General, instruction);
                continue;
            };
            let op = &allocated.ops[operation];
            let vector = if op.is_in_both { self.catch_up(instruction.kind) } else { &[] };
            let operands = fields(op, Both { scalar: &instruction.operands, vector });
            match op.action {
                Action::Finish => {}
                Action::Branch => onward = Some(self.branch(operands[0], &successors, next)),
                action => self.assembler.expand(action, &operands),
            }
        }
        if let Some(target) = onward.filter(|&target| Some(target) != next) {
            self.assembler.jump(None, target);
        }
    }

    /// Emits the vector code before a shared operation, and returns that one's vector operands.
    fn catch_up(&mut self, shared: Kind) -> &'a [Operand] {
        while let Some(instruction) = self.vector.next() {
            match instruction.kind {
                kind if kind == shared => return &instruction.operands,
                Kind::Operation(operation) | Kind::Recompute(operation) => {
                    let op = &self.allocated.ops[operation];
                    let operands = fields(op, Both { scalar: &[], vector: &instruction.operands });
                    self.assembler.expand(op.action, &operands);
                }
                _ => self.shuffle(Class::Vector, instruction),
            }
        }
        &[]
    }

    /// Returns the successor that is left to a jump.
    fn branch(&mut self, mask: Field, successors: &[Label], next: Option<Label>) -> Label {
        let holds = Some(successors[0]) != next;
        let opcodes = if mask.holder == Holder::Scalar(EXEC) {
            S_CBRANCH_EXEC
        } else {
            self.assembler.test(mask);
            S_CBRANCH_SCC
        };
        self.assembler.jump(Some((opcodes, holds)), successors[usize::from(!holds)]);
        successors[usize::from(holds)]
    }

    /// An instruction of the allocator's own.
    fn shuffle(&mut self, class: Class, instruction: &Instruction) {
        let [destination, source] = instruction.operands[..] else { return };
        if instruction.kind == Kind::Move {
            return self.transfer(class, destination, source.register);
        }
        self.assembler.code.count_move();
        let [first, second] = [destination, source].map(|side| field(side.register).sized(true));
        if class == Class::Vector {
            for (first, second) in first.words().zip(second.words()) {
                self.assembler.instruction(V_SWAP, Some(first), &[second]);
            }
        } else {
            let spare = Field::scalar(TEMPORARIES).sized(true);
            for (to, from) in [(spare, first), (first, second), (second, spare)] {
                self.assembler.copy(to, from);
            }
        }
    }

    fn transfer(&mut self, class: Class, destination: Operand, source: Register) {
        let Both { scalar, vector } = &self.allocated.functions;
        let (function, spare) = match class {
            Class::Vector => {
                (vector, Field::vector(TEMPORARIES).sized(destination.width == Width::Wide))
            }
            _ => (scalar, Field::scalar(TEMPORARIES).sized(true)),
        };
        let destination = destination.register;
        let to =
            if destination.is_physical() { field(destination).sized(spare.wide) } else { spare };
        let from = match self.allocated.constant(function, source) {
            Some(None) => return,
            Some(Some(bits)) => Field::constant(bits),
            None if source.is_physical() => field(source),
            None => {
                self.assembler.code.count(|statistics| &mut statistics.reloads);
                self.access_slot(true, to, source);
                to
            }
        };
        if destination.is_physical() {
            if source.is_physical() {
                self.assembler.code.count_move();
            }
            return self.assembler.copy(to, from);
        }
        self.assembler.code.count(|statistics| &mut statistics.spills);
        let stored = if source.is_physical() { from.sized(to.wide) } else { to };
        self.assembler.copy(stored, from);
        self.access_slot(false, stored, destination);
    }

    fn access_slot(&mut self, is_load: bool, register: Field, slot: Register) {
        let Allocated { slots, lanes, .. } = self.allocated;
        if register.is_vector() {
            let (bytes, address) = (if register.wide { 8 } else { 4 }, slots.places.vector[slot]);
            return self.assembler.access(is_load, bytes, register, private(address));
        }
        for (place, half) in (slots.places.scalar[slot]..).zip(register.words()) {
            let holder = Field::vector(SPILLS + (place / lanes) as u8);
            let lane = Field::constant((place % lanes).into());
            match is_load {
                true => self.assembler.instruction(V_READLANE, Some(half), &[holder, lane]),
                false => self.assembler.instruction(V_WRITELANE, Some(holder), &[half, lane]),
            }
        }
    }
}

/// An operation's operands, in order and at its width.
fn fields(op: &Op, registers: Both<&[Operand]>) -> SmallVec<[Field; 4]> {
    let (mut scalar, mut vector) = (registers.scalar.iter(), registers.vector.iter());
    let next = |operands: &mut Iter<Operand>| {
        field(operands.next().expect("each place has its operand").register)
    };
    let fields = op.places.iter().map(|&place| match place {
        Place::Constant(bits) => Field::constant(bits),
        Place::Exec => Field::scalar(EXEC),
        Place::Scalar => next(&mut scalar),
        Place::Vector => next(&mut vector),
    });
    fields.map(|field| field.sized(op.wide)).collect()
}

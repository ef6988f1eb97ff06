//! Instruction selection, in program order. An operation whose inputs are all uniform goes to the
//! scalar unit, and any other to the vector unit.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use phizz_ir::{
    Builtin, Function, Node, Op, Predicate, Sign, Type, Types, Value, mask, sign_extend,
};
use smallvec::SmallVec;

use super::divergence::Divergence;
use super::lanes::{Exit, Logical, Mask, Name, Phi, Step, Structure};
use super::opcodes::Alu;
use super::streams::{Action, Source, Streams};
use super::{CONVENTION, PRIVATE_BYTES};
use crate::layout::width;
use crate::machine::{Block, BlockData, Class, Instruction, Kind, Operand, Register, Role, Width};
use crate::select::pieces;
use crate::{Context, Rule, phis};

pub const ZERO: Source = Source::Constant(0);
pub const ONES: Source = Source::Constant(u64::MAX);

pub struct Selected {
    /// Its vector function is complete, and has the blocks in the order of their ranks.
    pub streams: Streams,
    pub logical: Logical,
    /// The scalar code of each logical block.
    pub scalar_code: SecondaryMap<Block, Vec<Instruction>>,
    /// The private memory that allocas take.
    pub object_bytes: u32,
}

pub struct Selector<'a, 'c> {
    pub function: &'a Function,
    types: &'a Types,
    structure: &'a Structure,
    divergence: &'a Divergence<'a>,
    pub context: &'a mut Context<'c>,
    selected: Selected,
    sources: SecondaryMap<Value, Option<Source>>,
    phi_inputs: phis::Inputs,
    /// The flag of the latest overflow check, whose members are taken at once.
    pub overflow: Source,
    block: Block,
}

pub fn select(
    function: &Function,
    types: &Types,
    structure: &Structure,
    divergence: &Divergence,
    context: &mut Context,
) -> Selected {
    let has_wide_masks = context.options.target.lanes() == Some(64);
    let mut streams = Streams::new(has_wide_masks, 2 * function.value_capacity());
    for _ in structure.graph.order() {
        streams.functions.vector.blocks.push(BlockData::default());
    }
    let (entry, capacity) = (function.entry(), function.block_capacity());
    let blocks = SecondaryMap::with_capacity(capacity);
    let logical = Logical { entry, blocks, definitions: PrimaryMap::new() };
    let scalar_code = SecondaryMap::with_capacity(capacity);
    let mut selector = Selector {
        function,
        types,
        structure,
        divergence,
        context,
        selected: Selected { streams, logical, scalar_code, object_bytes: 0 },
        sources: SecondaryMap::with_capacity(function.value_capacity()),
        phi_inputs: phis::Inputs::default(),
        overflow: ZERO,
        block: entry,
    };
    selector.declare_phis();
    selector.receive_parameters();
    for step in &structure.steps {
        if let Step::Run(block) = *step {
            selector.select_block(block);
        }
    }
    selector.selected
}

impl Selector<'_, '_> {
    fn vector_block(&self, block: Block) -> Block {
        Block::new(self.structure.graph.rank(block) as usize)
    }

    fn name(&mut self, constant: Option<u64>) -> Name {
        let home = if constant.is_some() { self.function.entry() } else { self.block };
        self.selected.logical.definitions.push(home);
        self.selected.streams.name(constant)
    }

    /// A register for an integer.
    fn register(&mut self, divergent: bool, wide: bool) -> Source {
        match divergent {
            true => Source::Vector(self.selected.streams.vector(wide)),
            false => Source::Uniform(self.name(None)),
        }
    }

    fn mask_register(&mut self, divergent: bool) -> Source {
        if divergent { Source::Lanes(self.name(None)) } else { Source::Uniform(self.name(None)) }
    }

    fn declare_phis(&mut self) {
        let (function, structure) = (self.function, self.structure);
        let order = structure.graph.order().iter();
        for &block in order.filter(|&&block| structure.branch_of(block).is_none()) {
            self.block = block;
            for phi in function.phis(block) {
                let (ty, divergent) = (function[phi].ty, self.divergence.is_divergent(phi));
                let source = match ty {
                    Type::BOOL => self.mask_register(divergent),
                    _ => self.register(divergent, width(ty) > 32),
                };
                self.sources[phi] = Some(source);
                if let Source::Uniform(result) | Source::Lanes(result) = source {
                    let phi = Phi { result, divergent, incoming: SmallVec::new() };
                    self.selected.logical.blocks[block].phis.push(phi);
                } else if let Source::Vector(register) = source {
                    let (block, width) = (self.vector_block(block), self.width(register));
                    self.selected.streams.functions.vector.add_phi(block, register, width, []);
                }
            }
        }
        self.block = function.entry();
    }

    fn width(&self, register: Register) -> Width {
        self.selected.streams.functions.vector.registers[register].width
    }

    fn receive_parameters(&mut self) {
        let function = self.function;
        let [mut scalar, mut vector] = [Kind::Copy; 2].map(Instruction::new);
        let next = |copy: &Instruction, class| {
            Register::physical(class, CONVENTION.of(class).arguments[copy.pairs().len()])
        };
        for value in function.parameters() {
            let wide = width(function[value].ty) > 32;
            let source = self.register(self.divergence.is_divergent(value), wide);
            self.sources[value] = Some(source);
            if let Source::Vector(register) = source {
                vector.add_pair(register, next(&vector, Class::Vector), self.width(register));
            } else if let Source::Uniform(name) = source {
                let register = self.selected.streams.scalar(name);
                scalar.add_pair(register, next(&scalar, Class::General), Width::Word);
            }
        }
        self.selected.streams.pending.scalar.push(scalar);
        self.selected.streams.pending.vector.push(vector);
        for value in function.parameters().filter(|&value| function[value].ty == Type::BOOL) {
            let word = self.source(value);
            self.sources[value] = Some(self.lowest_bit(word));
        }
    }

    fn select_block(&mut self, block: Block) {
        self.block = block;
        let function = self.function;
        for value in function.instructions(block) {
            if function[value].op.is_terminator() {
                self.finish_block(&function[value]);
            } else if let Some(source) = self.select_instruction(value) {
                self.sources[value] = Some(source);
            }
        }
    }

    fn finish_block(&mut self, terminator: &Node) {
        let (block, mut arguments) = (self.block, SmallVec::new());
        self.selected.logical.blocks[block].exit = match (terminator.op, &terminator.operands[..]) {
            (Op::Jump, _) => {
                arguments = self.pass_arguments(terminator.blocks[0]);
                Exit::Jump(terminator.blocks[0])
            }
            (Op::Branch, &[condition]) => Exit::Branch {
                condition: self.scalar_operand(condition),
                divergent: self.divergence.is_divergent(condition),
                to: [terminator.blocks[0], terminator.blocks[1]],
            },
            (_, results) => {
                for &result in results {
                    let (word, wide) = (self.word(result), self.is_wide(result));
                    self.selected.streams.push(Action::Result, wide, None, &[word]);
                }
                Exit::Return
            }
        };
        let successors = terminator.blocks.iter().map(|&to| self.vector_block(to)).collect();
        let (index, streams) = (self.vector_block(block), &mut self.selected.streams);
        streams.push(Action::Finish, false, None, &[]);
        if terminator.op == Op::Jump {
            // The moves for phis come before the end of the block's code.
            let last = streams.pending.vector.len() - 1;
            streams.pending.vector[last] = Instruction { kind: Kind::Jump, operands: arguments };
        }
        let data = &mut streams.functions.vector.blocks[index];
        (data.instructions, data.successors) = (streams.pending.vector.split_off(0), successors);
        self.selected.scalar_code[block] = streams.pending.scalar.split_off(0);
    }

    /// Gives the scalar phis of `to` their operands, and returns those of its vector phis.
    fn pass_arguments(&mut self, to: Block) -> SmallVec<[Operand; 4]> {
        let (function, from) = (self.function, self.block);
        let (mut arguments, mut scalars) = (SmallVec::new(), 0);
        for phi in function.phis(to) {
            let value = self.phi_inputs.get(function, phi, from);
            // A phi of nothing else gets zero, since an expansion may read its operand twice.
            let is_defined = |&other: &Value| other != phi && !self.is_undefined(other);
            let is_free = self.is_undefined(value) && function[phi].operands.iter().any(is_defined);
            if let Some(Source::Vector(parameter)) = self.sources[phi] {
                let width = self.width(parameter);
                let register = match is_free {
                    true => self.selected.streams.constant(None, Some(width)),
                    false => self.vector_operand(value, width),
                };
                arguments.push(Operand { width, ..Operand::new(Role::Input, register) });
            } else {
                let operand = if is_free { Mask::Undefined } else { self.scalar_operand(value) };
                self.selected.logical.blocks[to].phis[scalars].incoming.push((from, operand));
                scalars += 1;
            }
        }
        arguments
    }

    fn is_undefined(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Undef | Op::Poison)
    }

    fn scalar_operand(&mut self, value: Value) -> Mask {
        match self.source(value) {
            ZERO => Mask::Zeros,
            ONES => Mask::Ones,
            Source::Constant(bits) => Mask::Name(self.name(Some(bits))),
            Source::Uniform(name) | Source::Lanes(name) => Mask::Name(name),
            Source::Vector(_) | Source::Exec => unreachable!("a uniform phi has uniform operands"),
        }
    }

    fn vector_operand(&mut self, value: Value, width: Width) -> Register {
        match self.source(value) {
            Source::Constant(bits) => self.selected.streams.constant(Some(bits), Some(width)),
            Source::Vector(register) if self.width(register) == width => register,
            source => {
                let (streams, wide) = (&mut self.selected.streams, width == Width::Wide);
                let register = streams.vector(wide);
                streams.push(Action::Copy, wide, Some(Source::Vector(register)), &[source]);
                register
            }
        }
    }

    fn select_instruction(&mut self, value: Value) -> Option<Source> {
        let node = &self.function[value];
        let bytes = |ty: Type| (width(ty) / 8) as u8;
        Some(match (node.op, &node.operands[..]) {
            (Op::Phi, operands) => self.sources[value].unwrap_or_else(|| self.source(operands[0])),
            (Op::Alloca { ty, alignment }, _) => {
                let start = self.selected.object_bytes.next_multiple_of(alignment);
                // What exceeds the limit is refused once the spill slots are known too.
                let size = self.types.size(ty).min(u64::from(PRIVATE_BYTES) + 1) as u32;
                self.selected.object_bytes = start.saturating_add(size).min(2 * PRIVATE_BYTES);
                let address = self.register(true, true);
                self.selected.streams.push(Action::Private(start), true, Some(address), &[]);
                address
            }
            (Op::Load { .. }, &[address]) => {
                let address = self.source(address);
                self.load(address, 0, bytes(node.ty))
            }
            (Op::Store { .. }, &[stored, address]) => {
                let [word, address] = [stored, address].map(|operand| self.source(operand));
                self.store(address, 0, bytes(self.function[stored].ty), word);
                return None;
            }
            (Op::Builtin(Builtin::LoadRelative), &[table, offset]) => {
                let (table, offset) =
                    (self.source(table), self.extended(offset, Sign::Signed, true));
                let address = self.alu(Alu::Add, true, table, offset);
                let entry = self.load(address, 0, 4);
                let entry = self.extend(entry, 32, Sign::Signed, true);
                self.alu(Alu::Add, true, table, entry)
            }
            (Op::Builtin(builtin), &[destination, source, length]) => {
                self.copy_or_fill(builtin, destination, source, length);
                return None;
            }
            _ => self.arithmetic(value),
        })
    }

    fn load(&mut self, address: Source, offset: i16, bytes: u8) -> Source {
        if !address.is_divergent() {
            self.context.count(Rule::UniformLoad);
        }
        self.compute(Action::Load { bytes, offset }, bytes == 8, &[address])
    }

    fn store(&mut self, address: Source, offset: i16, bytes: u8, value: Source) {
        let action = Action::Store { bytes, offset };
        self.selected.streams.push(action, bytes == 8, None, &[address, value]);
    }

    /// A short copy or fill. All loads come before all stores, so the two ranges may overlap.
    fn copy_or_fill(&mut self, builtin: Builtin, destination: Value, source: Value, length: Value) {
        let length = self.function.constant_bits(length).expect("other lengths became loops");
        let pieces = || pieces(length as u64, 8).map(|(offset, bytes)| (offset as i16, bytes));
        let values: Vec<_> = if builtin == Builtin::Memset {
            self.context.count(Rule::InlineFill);
            let byte = self.extended(source, Sign::Unsigned, true);
            let repeated = self.alu(Alu::Multiply, true, byte, Source::Constant(u64::MAX / 0xff));
            pieces().map(|_| repeated).collect()
        } else {
            self.context.count(Rule::InlineCopy);
            let source = self.source(source);
            pieces().map(|(offset, bytes)| self.load(source, offset, bytes)).collect()
        };
        let destination = self.source(destination);
        for ((offset, bytes), value) in pieces().zip(values) {
            self.store(destination, offset, bytes, value);
        }
    }

    pub fn is_wide(&self, value: Value) -> bool {
        width(self.function[value].ty) > 32
    }

    /// Where a value is. A constant is extended by its sign, which suits masks and encodings alike.
    pub fn source(&mut self, value: Value) -> Source {
        let Node { op, ty, .. } = self.function[value];
        match op {
            Op::Constant(bits) => Source::Constant(sign_extend(bits, width(ty)) as u64),
            Op::Undef | Op::Poison => ZERO,
            Op::Global(global) => self.compute(Action::Global(global), true, &[]),
            _ => self.sources[value].expect("a definition comes before its uses"),
        }
    }

    /// A value as an integer, even if it is a boolean.
    pub fn word(&mut self, value: Value) -> Source {
        match self.function[value].ty {
            Type::BOOL => self.extended(value, Sign::Unsigned, false),
            _ => self.source(value),
        }
    }

    /// A value extended to 32 bits, or to 64 if `wide`.
    pub fn extended(&mut self, value: Value, sign: Sign, wide: bool) -> Source {
        let source = self.source(value);
        match (width(self.function[value].ty), sign) {
            (1, Sign::Signed) => self.choose(source, wide, ONES, ZERO),
            (1, Sign::Unsigned) => self.choose(source, wide, Source::Constant(1), ZERO),
            (bits, _) => self.extend(source, bits, sign, wide),
        }
    }

    fn extend(&mut self, source: Source, from: u32, sign: Sign, wide: bool) -> Source {
        match source {
            _ if from >= if wide { 64 } else { 32 } => source,
            Source::Constant(bits) => Source::Constant(match sign {
                Sign::Signed => sign_extend(bits.into(), from) as u64,
                Sign::Unsigned => bits & mask(from) as u64,
            }),
            _ => {
                self.context.count(Rule::Extend);
                self.compute(Action::Extend(from as u8, sign), wide, &[source])
            }
        }
    }

    pub fn lowest_bit(&mut self, word: Source) -> Source {
        let bit = self.alu(Alu::And, false, word, Source::Constant(1));
        self.compare(Predicate::Ne, false, bit, ZERO)
    }

    /// An operation whose result is an integer.
    pub fn compute(&mut self, action: Action, wide: bool, inputs: &[Source]) -> Source {
        let result = self.register(inputs.iter().any(|input| input.is_divergent()), wide);
        self.selected.streams.push(action, wide, Some(result), inputs);
        result
    }

    pub fn compare(
        &mut self,
        predicate: Predicate,
        wide: bool,
        left: Source,
        right: Source,
    ) -> Source {
        let uniform = !left.is_divergent() && !right.is_divergent();
        let result = self.mask_register(!uniform);
        let action = Action::Compare { predicate, uniform };
        self.selected.streams.push(action, wide, Some(result), &[left, right]);
        result
    }

    /// An operation on masks.
    pub fn logic(&mut self, action: Action, inputs: &[Source]) -> Source {
        let result = self.mask_register(inputs.iter().any(|input| input.is_divergent()));
        let streams = &mut self.selected.streams;
        streams.push(action, streams.has_wide_masks, Some(result), inputs);
        result
    }
}

//! Instruction selection: from legal IR to the machine IR.
//!
//! Blocks and instructions are visited backwards, so that every user comes before its definition.
//! An instruction without effects is selected only if some user asked for its register; one that
//! all its users folded simply vanishes. Folding stays within a block and never moves a load.
//!
//! This module and its children select what all targets share. Arithmetic is the target's.

mod calls;
mod conditions;
mod control;
mod facts;
mod memory;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use phizz_ir::graph::Graph;
use phizz_ir::{self as ir, BinaryOp, CastOp, Module, Node, Sign, Type, Value, sign_extend};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::calls::Location;
use self::facts::Facts;
pub use self::memory::pieces;
use crate::machine::frame::{FrameObject, Needs};
use crate::machine::op::{Area, Constant, Op};
use crate::machine::{
    self, Block, Class, Effects, Instruction, Kind, Operand, Operation, Register, RegisterData,
    Role, Storage, Width,
};
use crate::passes::has_effect;
use crate::targets::{BackEnd, Convention};
use crate::{Context, Fault, Faults, Rule, Switch, phis};

/// A function in the machine IR, with what its operations compute.
pub struct Selected<T> {
    pub function: machine::Function,
    pub ops: PrimaryMap<Operation, Op<T>>,
    pub needs: Needs,
}

pub struct Selector<'a, 'c, T: BackEnd> {
    pub source: &'a ir::Function,
    module: &'a Module,
    graph: &'a Graph,
    convention: &'static Convention,
    context: &'a mut Context<'c>,
    facts: Facts,
    selected: Selected<T::Op>,
    /// The registers that users have asked for.
    registers: SecondaryMap<Value, Option<Register>>,
    /// The same for the members of an instruction with several results.
    members: FxHashMap<(Value, u32), Register>,
    constants: FxHashMap<Constant, Register>,
    objects: FxHashMap<Value, FrameObject>,
    phi_inputs: phis::Inputs,
    arguments: calls::Layout,
    /// The IR block being selected.
    block: Block,
    /// The code for the IR instruction being selected.
    pending: Vec<Instruction>,
}

/// The class that holds a scalar, a vector or a predicate.
pub fn class_of(ty: Type) -> Class {
    match ty {
        Type::Vector(_) if ty.is_predicate() => Class::Predicate,
        Type::Float(_) | Type::Vector(_) => Class::Vector,
        _ => Class::General,
    }
}

fn register_for(ty: Type, storage: Storage) -> RegisterData {
    let width = match ty {
        Type::Vector(_) if ty.is_predicate() => Width::Predicate,
        Type::Vector(_) => Width::Scalable,
        _ => Width::Word,
    };
    RegisterData { class: class_of(ty), width, storage }
}

pub fn result(register: Register) -> Operand {
    Operand::new(Role::Result, register)
}

pub fn input(register: Register) -> Operand {
    Operand::new(Role::Input, register)
}

pub fn hinted(register: Register) -> Operand {
    Operand::new(Role::Hinted, register)
}

pub fn across(register: Register) -> Operand {
    Operand::new(Role::Across, register)
}

pub fn select<T: BackEnd>(
    module: &Module,
    source: &ir::Function,
    context: &mut Context,
) -> Selected<T::Op> {
    let graph = &Graph::of(source);
    let options = context.options;
    let mut selector = Selector::<T> {
        source,
        module,
        graph,
        convention: options.target.convention(),
        context,
        facts: Facts::new(source, module, graph),
        selected: Selected {
            function: machine::Function::default(),
            ops: PrimaryMap::with_capacity(2 * source.value_capacity()),
            needs: Needs { passes_vectors: source.signature.has_vectors(), ..Needs::default() },
        },
        registers: SecondaryMap::with_capacity(source.value_capacity()),
        members: FxHashMap::default(),
        constants: FxHashMap::default(),
        objects: FxHashMap::default(),
        phi_inputs: phis::Inputs::default(),
        arguments: calls::Layout::new(&source.signature, &module.types, options),
        block: source.entry(),
        pending: Vec::new(),
    };
    for _ in graph.order() {
        selector.selected.function.blocks.push(Default::default());
    }
    for &block in graph.order().iter().rev() {
        selector.select_block(block);
    }
    selector.selected
}

impl<'a, T: BackEnd> Selector<'a, '_, T> {
    fn select_block(&mut self, block: Block) {
        self.block = block;
        let mut reversed = Vec::with_capacity(16);
        for value in
            std::iter::successors(self.source.last(block), |&value| self.source.previous(value))
        {
            if self.registers[value].is_some() || has_effect(&self.source[value]) {
                self.select_instruction(value);
                reversed.extend(self.pending.drain(..).rev());
            }
        }
        if block == self.source.entry() {
            self.receive_arguments();
            reversed.extend(self.pending.drain(..).rev());
        }
        reversed.reverse();
        let parameters = self
            .source
            .phis(block)
            .map(|phi| {
                let register = self.destination(phi);
                Operand { width: self.width(register), ..result(register) }
            })
            .collect();
        let block = self.machine_block(block);
        let data = &mut self.selected.function.blocks[block];
        (data.parameters, data.instructions) = (parameters, reversed);
    }

    fn select_instruction(&mut self, value: Value) {
        let node = &self.source[value];
        match node.op {
            ir::Op::Phi
            | ir::Op::Alloca { .. }
            | ir::Op::ExtractValue(_)
            | ir::Op::InsertValue(_) => {}
            ir::Op::Call(callee) => self.select_call(value, callee),
            ir::Op::Return => self.select_return(node),
            _ if self.convention.has_scalable_vectors() && self.source.is_on_vectors(node) => {
                T::select_vector(self, value)
            }
            ir::Op::Cast(cast) => self.select_cast(value, cast),
            ir::Op::Compare(_) => self.select_compare(value),
            ir::Op::Select => self.select_select(value),
            ir::Op::Load { .. } => self.select_load(value),
            ir::Op::Store { .. } => self.select_store(node),
            ir::Op::Builtin(builtin) => self.select_builtin(value, builtin),
            op if op.is_terminator() => self.select_terminator(node),
            _ => T::select_arithmetic(self, value),
        }
    }

    /// A cast that changes bits or class. The others are aliases of their operands.
    fn select_cast(&mut self, value: Value, cast: CastOp) {
        let operand = self.source[value].operands[0];
        let (destination, source) = (self.destination(value), self.register(operand));
        match extension_of(cast) {
            Some(sign) => {
                self.extend(destination, source, self.bits(operand), sign, self.is_wide(value))
            }
            None => {
                self.count(Rule::Transfer);
                self.transfer(destination, source);
            }
        }
    }

    pub fn count(&mut self, rule: Rule) {
        self.context.count(rule);
    }

    pub fn planted(&self) -> Faults {
        self.context.options.planted
    }

    pub fn is_planted(&self, fault: Fault) -> bool {
        self.context.is_planted(fault)
    }

    pub fn is_enabled(&self, switch: Switch) -> bool {
        self.context.options.is_enabled(switch)
    }

    /// How much of a register a copy must move.
    fn width(&self, register: Register) -> Width {
        self.selected.function.registers[register].width
    }

    pub fn bits(&self, value: Value) -> u32 {
        crate::layout::width(self.source[value].ty)
    }

    /// Whether a value needs 64-bit operations.
    pub fn is_wide(&self, value: Value) -> bool {
        self.bits(value) > 32
    }

    /// Whether a value fills the 32 or 64 bits that operations on it use.
    pub fn is_full_width(&self, value: Value) -> bool {
        matches!(self.bits(value), 32 | 64)
    }

    /// The bits of an integer constant.
    pub fn unsigned(&self, value: Value) -> Option<u64> {
        self.source.constant_bits(value).map(|bits| bits as u64)
    }

    /// An integer constant, read as signed.
    pub fn signed(&self, value: Value) -> Option<i64> {
        self.source.constant_bits(value).map(|bits| sign_extend(bits, self.bits(value)) as i64)
    }

    /// A constant shift amount that is in range.
    pub fn amount(&self, value: Value) -> Option<u8> {
        self.unsigned(value)
            .filter(|&amount| amount < self.bits(value).into())
            .map(|amount| amount as u8)
    }

    /// The definition of a value, if it is in this block.
    pub fn local(&self, value: Value) -> Option<&'a Node> {
        (self.source.block_of(value) == Some(self.block)).then(|| &self.source[value])
    }

    /// The definition of a value, if folding it into its user makes it vanish.
    pub fn foldable(&self, value: Value) -> Option<&'a Node> {
        self.local(value).filter(|_| self.facts.has_one_use(value))
    }

    /// The operands of a foldable `op`.
    pub fn fold_binary(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        self.foldable(value)
            .filter(|node| node.op == ir::Op::Binary(op))
            .map(|node| (node.operands[0], node.operands[1]))
    }

    /// The operand and amount of a foldable shift by a constant.
    pub fn fold_shift(&self, value: Value, op: BinaryOp) -> Option<(Value, u8)> {
        self.fold_binary(value, op)
            .and_then(|(shifted, amount)| Some((shifted, self.amount(amount)?)))
    }

    /// The operand and kind of an extension in this block that would cost an instruction.
    pub fn fold_extension(&self, value: Value) -> Option<(Value, Sign)> {
        let node = self.local(value).filter(|_| self.facts.root(value) == value)?;
        let ir::Op::Cast(cast) = node.op else { return None };
        Some((node.operands[0], extension_of(cast)?))
    }

    pub fn temporary(&mut self, class: Class) -> Register {
        let data = RegisterData { class, width: Width::Word, storage: Storage::Virtual };
        self.selected.function.registers.push(data)
    }

    pub fn temporary_of(&mut self, ty: Type) -> Register {
        self.selected.function.registers.push(register_for(ty, Storage::Virtual))
    }

    /// The register that an instruction or parameter defines.
    pub fn destination(&mut self, value: Value) -> Register {
        let register =
            self.registers[value].unwrap_or_else(|| self.temporary_of(self.source[value].ty));
        *self.registers[value].insert(register)
    }

    /// The register for one result of an instruction that has several.
    pub fn member(&mut self, aggregate: Value, index: u32) -> Register {
        if let Some(&known) = self.members.get(&(aggregate, index)) {
            return known;
        }
        let member = self.module.types.member(self.source[aggregate].ty, index.into());
        let (ty, _) = member.expect("the index is valid");
        let register = self.temporary(class_of(ty));
        self.members.insert((aggregate, index), register);
        self.registers[aggregate] = Some(register);
        register
    }

    /// The register that holds a value, with junk above its width. This may add code.
    pub fn register(&mut self, value: Value) -> Register {
        let value = self.facts.root(value);
        let node = &self.source[value];
        match node.op {
            ir::Op::Constant(bits) | ir::Op::Splat(bits) => {
                self.typed_constant(bits as u64, node.ty)
            }
            // Zero would hide the mistake of a pass that takes its upper bits to be clear.
            ir::Op::Undef if node.ty.is_int() => self.integer(u64::MAX),
            ir::Op::Undef | ir::Op::Poison => self.typed_constant(0, node.ty),
            ir::Op::ExtractValue(index) => self.member(node.operands[0], index),
            _ => match self.area_of(value) {
                Some((area, offset)) => self.constant(Constant::Address(area, offset)),
                None => self.stack_argument(value).unwrap_or_else(|| self.destination(value)),
            },
        }
    }

    /// The register that holds a value extended to 32 bits, or to 64 if `wide`.
    pub fn extended(&mut self, value: Value, sign: Sign, wide: bool) -> Register {
        if let Some(bits) = self.extended_constant(value, sign, wide) {
            return self.integer(if wide { bits as u64 } else { u64::from(bits as u32) });
        }
        let source = self.register(value);
        if self.facts.is_extended(value, self.bits(value), sign, wide) {
            return source;
        }
        let destination = self.temporary(Class::General);
        self.extend(destination, source, self.bits(value), sign, wide);
        destination
    }

    /// A constant extended to 32 or 64 bits, and then read as signed.
    pub fn extended_constant(&self, value: Value, sign: Sign, wide: bool) -> Option<i64> {
        let bits =
            if sign == Sign::Signed { self.signed(value)? } else { self.unsigned(value)? as i64 };
        Some(if wide { bits } else { i64::from(bits as i32) })
    }

    /// A register of which the hardware's low 5 or 6 bits are a shift amount.
    pub fn shift_amount(&mut self, amount: Value) -> Register {
        if self.bits(amount) < 5 && !self.is_planted(Fault::IselNarrowShiftUnmasked) {
            self.extended(amount, Sign::Unsigned, false)
        } else {
            self.register(amount)
        }
    }

    fn extend(
        &mut self,
        destination: Register,
        source: Register,
        from: u32,
        sign: Sign,
        wide: bool,
    ) {
        self.count(Rule::Extend);
        self.pure(
            Op::Extend { from: from as u8, sign, wide },
            &[result(destination), self.first_input(source)],
        );
    }

    /// An input that the target's instruction would overwrite with its result.
    fn first_input(&self, register: Register) -> Operand {
        if T::HAS_TWO_ADDRESSES { hinted(register) } else { input(register) }
    }

    pub fn integer(&mut self, bits: u64) -> Register {
        self.constant(Constant::Integer(bits))
    }

    fn typed_constant(&mut self, bits: u64, ty: Type) -> Register {
        if ty.is_predicate() {
            return self.constant(Constant::Lanes(bits != 0));
        } else if ty.is_vector() {
            let ones = u64::MAX / ir::mask(ty.lane().bits()) as u64;
            return self.constant(Constant::Splat(bits * ones));
        }
        let integer = self.integer(bits);
        self.in_class(integer, class_of(ty))
    }

    /// A word in a register of `class`, which may be the one that it is in.
    fn in_class(&mut self, source: Register, class: Class) -> Register {
        if self.selected.function.registers[source].class == class {
            return source;
        }
        let destination = self.temporary(class);
        self.transfer(destination, source);
        destination
    }

    pub fn transfer(&mut self, destination: Register, source: Register) {
        self.pure(Op::Transfer, &[result(destination), input(source)]);
    }

    pub fn constant(&mut self, constant: Constant) -> Register {
        *self.constants.entry(constant).or_insert_with(|| {
            let Selected { function, ops, .. } = &mut self.selected;
            function.operations.push(Effects::default());
            let storage = Storage::Constant(ops.push(Op::Constant(constant)));
            let ty = match constant {
                Constant::Splat(_) => Type::I64.packed(),
                Constant::Lanes(_) => Type::BOOL.packed(),
                _ => Type::I64,
            };
            function.registers.push(register_for(ty, storage))
        })
    }

    /// The place of a pointer that needs no register.
    fn area_of(&mut self, pointer: Value) -> Option<(Area, i32)> {
        match self.source[pointer].op {
            ir::Op::Global(global) => Some((Area::Global(global), 0)),
            ir::Op::Alloca { .. } => Some((Area::Object(self.object(pointer)), 0)),
            _ if let Some(Location::Copy { offset, .. }) = self.arrival(pointer) => {
                Some((Area::Incoming, offset))
            }
            _ => None,
        }
    }

    /// Adds a cheap operation that depends on its operands alone.
    pub fn pure(&mut self, op: Op<T::Op>, operands: &[Operand]) {
        self.push(op, Effects { pure: true, ..Effects::default() }, operands);
    }

    /// Adds a pure operation of the target's own, with one result.
    pub fn compute(&mut self, destination: Register, op: T::Op, inputs: &[Register]) {
        let inputs = inputs.iter().copied().map(input);
        let operands: SmallVec<[_; 4]> = [result(destination)].into_iter().chain(inputs).collect();
        self.pure(Op::Isa(op), &operands);
    }

    /// Adds an operation that the allocator must neither repeat nor drop.
    pub fn fixed(&mut self, op: Op<T::Op>, operands: &[Operand]) {
        self.push(op, Effects::default(), operands);
    }

    fn push(&mut self, op: Op<T::Op>, effects: Effects, operands: &[Operand]) {
        self.selected.function.operations.push(effects);
        let kind = Kind::Operation(self.selected.ops.push(op));
        self.pending.push(Instruction { kind, operands: SmallVec::from_slice(operands) });
    }

    pub fn copy(&mut self, destination: Register, source: Register) {
        self.pending.push(Instruction::copy(destination, source, self.width(destination)));
    }
}

fn extension_of(cast: CastOp) -> Option<Sign> {
    match cast {
        CastOp::SExt => Some(Sign::Signed),
        CastOp::ZExt => Some(Sign::Unsigned),
        _ => None,
    }
}

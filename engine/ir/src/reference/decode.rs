//! Turns a function into a flat list of steps over numbered slots.
//!
//! A frame holds the number 1, the constants, then the parameters, then the instructions' results. An aggregate
//! takes one slot for each leaf. Phis become moves on edges. A constant that has lanes or limbs is
//! built by a step at the function's entry.

use std::cell::Cell;
use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::address::{Term, push_terms};
use super::datum::{Datum, ObjectId, State};
use super::promises::{doubt, needs_scope};
use super::spaces::{SpaceAction, has_spaces, passes_narrow_pointer, reaching_operands};
use super::{Cause, Limit, Unmodelled, cost};
use crate::annotation::Meaning;
use crate::grid::GridIndex;
use crate::ownership::OwnershipOp;
use crate::vector::{ExplicitOp, VectorOp};
use crate::{
    BinaryOp, Block, Builtin, CastOp, Direction, Flags, Function, FunctionId, Module, Node, Op,
    OverflowOp, Predicate, Sign, Type, Types, UnaryOp, Value,
};

/// The most slots in all live frames together.
pub const MOST_SLOTS: usize = 1 << 21;

/// Operands are slots, in the order of the instruction's own, unless a comment lists them.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Overflow(OverflowOp),
    ThreeWay(Sign),
    Funnel(Direction),
    Compare(Predicate),
    Cast(CastOp),
    /// Any instruction on scalar floats. Operands that it lacks repeat its last.
    Float,
    /// `unused, start and end in arguments`: applies the flags of a `select`, a `phi` or a call to its
    /// result, which comes before its operands.
    FastMath,
    Select,
    Freeze,
    /// Builds its instruction, which is a constant.
    Limbs,
    /// `source, count`
    Copy,
    /// `size, alignment, whether it starts alive`
    Alloca,
    /// Likewise, with the size for each unit of `vscale`.
    ScalableAlloca,
    /// `address, alignment, whether it gives a pointer`
    Load,
    /// `value, address, alignment`
    Store,
    /// `address, alignment, index in shapes`; the result's slot holds what is stored. These take a wide
    /// integer too.
    LoadAggregate,
    StoreAggregate,
    /// `base, start and end in terms`
    ElementPointer,
    /// `callee, start and end in arguments`
    Call,
    /// `unused, start and end in arguments`
    CallPointer,
    Builtin(Builtin),
    /// `first, second, index in shapes`
    Ownership(OwnershipOp),
    /// `unused, start and end in arguments`: any instruction on vectors.
    Vector,
    /// Likewise: a `getelementptr` that gives a vector or steps over a scalable type.
    VectorElementPointer,
    /// Likewise: a `load`, `store`, `select` or `freeze` of an aggregate that holds a vector.
    VectorAggregate,
    /// `whether an alloca starts alive, start and end in arguments`: an atomic instruction, a utility
    /// or a dynamic `alloca`.
    Other,
    /// `unused, start and end in arguments`: opens an instruction's scope, and gives its operands.
    Open,
    /// Likewise closes it, and gives its result.
    Close,
    /// `unused, start and end in arguments`
    Opaque,
    /// Likewise.
    Space(SpaceAction),
    GridIndex(GridIndex),
    Doubt(Unmodelled),
    /// `unused, edge`
    Jump,
    /// `condition, first edge`
    Branch,
    /// `selector, first edge, index in switches`
    Switch,
    /// `selector, first edge`: its instruction has the cases.
    WideSwitch,
    /// `value, count`
    Return,
    Unreachable,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    /// An observer may waive flags.
    pub flags: Cell<Flags>,
    /// The width of the operands, or else of what is loaded or selected.
    pub width: u16,
    pub result_width: u16,
    pub result: u32,
    pub operands: [u32; 3],
    pub instruction: Value,
}

impl Step {
    #[inline(always)]
    pub fn widths(&self) -> [u32; 2] {
        [self.width.into(), self.result_width.into()]
    }

    pub fn is_wide(&self) -> bool {
        Type::Int(self.width.max(self.result_width)).is_wide()
    }
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub block: Block,
    pub first_step: u32,
    /// The steps that the block counts for.
    pub cost: u32,
    pub moves: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub source: u32,
    pub target: u32,
}

/// How a value lies in memory.
#[derive(Clone, Debug)]
pub struct Shape {
    pub size: u64,
    pub leaves: Vec<(Type, u64)>,
}

#[derive(Debug, Default)]
pub struct Code {
    pub constants: Vec<Datum>,
    pub slot_count: usize,
    pub steps: Vec<Step>,
    /// The first leads to the entry block.
    pub edges: Vec<Edge>,
    /// Each edge's moves are made one after another.
    pub moves: Vec<Move>,
    pub terms: Vec<Term>,
    /// The slot of each leaf of each argument.
    pub arguments: Vec<u32>,
    pub shapes: Vec<Shape>,
    /// Sorted cases, each with the index of its successor.
    pub switches: Vec<Vec<(u128, u32)>>,
    /// The parameters whose attributes need work at a call, each with its first leaf among them all.
    pub checked_parameters: Vec<(usize, u32)>,
    /// Whether the function's own annotations ask anything of a call.
    pub has_annotations: bool,
}

struct Decoder<'a> {
    module: &'a Module,
    function: &'a Function,
    types: &'a Types,
    slots: Vec<u32>,
    /// Where the present instruction finds its operands, if a scope has copied them.
    copied_operands: SmallVec<[u32; 4]>,
    edge_moves: FxHashMap<(Block, Block), Range<u32>>,
    start_dead: FxHashSet<Value>,
    has_spaces: bool,
    /// Those that no step builds yet.
    compound_constants: Vec<Value>,
    code: Code,
}

pub fn decode(function: &Function, module: &Module) -> Result<Code, Cause> {
    let (annotations, types) = (&function.annotations, &module.types);
    let (count, edges) = (function.value_capacity(), 2 * function.layout.len());
    let code = Code {
        constants: Vec::with_capacity(count / 2),
        steps: Vec::with_capacity(count),
        edges: Vec::with_capacity(edges),
        moves: Vec::with_capacity(count / 2),
        has_annotations: needs_scope(annotations) || annotations.has(&Meaning::Unknown),
        ..Code::default()
    };
    let mut decoder = Decoder {
        module,
        function,
        types,
        slots: vec![0; count],
        copied_operands: SmallVec::new(),
        edge_moves: FxHashMap::with_capacity_and_hasher(edges, Default::default()),
        start_dead: function.allocas_that_start_dead(),
        has_spaces: has_spaces(function, module)?,
        compound_constants: Vec::new(),
        code,
    };
    decoder.assign_slots()?;
    for &block in &function.layout {
        decoder.decode_phis(block)?;
    }
    decoder.decode_blocks()?;
    Ok(decoder.code)
}

impl Decoder<'_> {
    fn slot(&self, value: Value) -> u32 {
        self.slots[value.index()]
    }

    fn operand_slot(&self, node: &Node, index: usize) -> u32 {
        let own = || node.operands.get(index).map_or(0, |&value| self.slot(value));
        self.copied_operands.get(index).copied().unwrap_or_else(own)
    }

    #[inline]
    fn leaf_count(&self, ty: Type) -> u32 {
        match ty {
            Type::Aggregate(_) => self.types.leaf_count(ty).min(MOST_SLOTS as u64) as u32,
            _ => u32::from(ty != Type::Void),
        }
    }

    fn reserve(&mut self, count: u32) -> Result<u32, Limit> {
        let first = self.code.slot_count as u32;
        self.code.slot_count += count as usize;
        if self.code.slot_count < MOST_SLOTS { Ok(first) } else { Err(Limit::Memory) }
    }

    fn assign_slots(&mut self) -> Result<(), Limit> {
        let function = self.function;
        self.reserve(1)?;
        self.code.constants.push(Datum::defined(1));
        let values = (0..function.value_capacity()).map(Value::new);
        for value in values.clone().filter(|&value| function[value].op.is_constant()) {
            let Node { op, ty, .. } = function[value];
            self.slots[value.index()] = self.reserve(self.leaf_count(ty))?;
            self.compound_constants.extend(matches!(op, Op::Lanes | Op::Limbs).then_some(value));
            let leaf = |ty: Type| match op {
                Op::Constant(bits) | Op::Splat(bits) => Datum::defined(bits),
                Op::Global(global) => Datum::address(global.index() as ObjectId, 0),
                Op::Undef => Datum::unknown(self.types.bits(ty.lane()), State::Undef),
                Op::Poison => Datum::spoilt(State::Poison),
                _ => Datum::defined(0),
            };
            match ty.is_scalar() {
                false => self
                    .code
                    .constants
                    .extend(self.types.leaves(ty).iter().map(|&(ty, _)| leaf(ty))),
                true => self.code.constants.push(leaf(ty)),
            }
        }
        let instructions = values.filter(|&value| function[value].op.is_instruction());
        for value in function.parameters().chain(instructions) {
            self.slots[value.index()] = self.reserve(self.leaf_count(function[value].ty))?;
        }
        for (index, parameter) in function.signature.parameters.iter().enumerate() {
            let attributes = parameter.attributes;
            if attributes.noundef
                || attributes.alignment.is_some()
                || attributes.byval.or(attributes.sret).is_some()
            {
                let leaf = self.slot(function.parameter(index)) - self.code.constants.len() as u32;
                self.code.checked_parameters.push((index, leaf));
            }
        }
        Ok(())
    }

    fn decode_phis(&mut self, block: Block) -> Result<(), Limit> {
        let function = self.function;
        let Some(first) = function.phis(block).next() else { return Ok(()) };
        let mut late = SmallVec::<[Move; 16]>::new();
        for (index, &predecessor) in function[first].blocks.iter().enumerate() {
            let start = self.code.moves.len() as u32;
            for phi in function.phis(block) {
                let node = &function[phi];
                let source = match node.blocks.get(index) == Some(&predecessor) {
                    true => node.operands[index],
                    false => {
                        node.incoming_from(predecessor).expect("phis agree on their predecessors")
                    }
                };
                let count = self.leaf_count(node.ty);
                let leaves = |source, target| {
                    (0..count)
                        .map(move |leaf| Move { source: source + leaf, target: target + leaf })
                };
                // Another phi of the block is read now, and all writes that could spoil it wait.
                if function[source].op == Op::Phi && function.block_of(source) == Some(block) {
                    let spare = self.reserve(count)?;
                    self.code.moves.extend(leaves(self.slot(source), spare));
                    late.extend(leaves(spare, self.slot(phi)));
                } else {
                    late.extend(leaves(self.slot(source), self.slot(phi)));
                }
            }
            self.code.moves.extend(late.drain(..));
            if self.code.moves.len() > 8 * MOST_SLOTS {
                return Err(Limit::Memory);
            }
            self.edge_moves.insert((predecessor, block), start..self.code.moves.len() as u32);
        }
        Ok(())
    }

    fn decode_blocks(&mut self) -> Result<(), Limit> {
        let function = self.function;
        let mut starts = vec![(0, 0); function.block_capacity()];
        self.code.edges.push(Edge { block: function.entry(), first_step: 0, cost: 0, moves: 0..0 });
        for &block in &function.layout {
            let (first_step, mut cost) = (self.code.steps.len() as u32, 0u32);
            for constant in std::mem::take(&mut self.compound_constants) {
                cost += 1;
                self.decode_instruction(block, constant)?;
            }
            for instruction in function.instructions(block) {
                cost =
                    cost.saturating_add(cost::steps(self.types, function, &function[instruction]));
                match self.has_spaces {
                    true => self.decode_in_spaces(block, instruction)?,
                    false => self.decode_annotated(block, instruction)?,
                }
                self.decode_fast_math(instruction);
            }
            starts[block.index()] = (first_step, cost);
        }
        for edge in &mut self.code.edges {
            (edge.first_step, edge.cost) = starts[edge.block.index()];
        }
        Ok(())
    }

    #[inline]
    fn decode_fast_math(&mut self, instruction: Value) {
        let node = &self.function[instruction];
        if !node.flags.intersects(Flags::NNAN | Flags::NINF | Flags::NSZ)
            || matches!(node.op, Op::Float(_) | Op::FloatCompare(_))
            || matches!(node.op, Op::Vector(VectorOp::Explicit(ExplicitOp::Float(_))))
        {
            return;
        }
        let (result, start) = (self.slot(instruction), self.code.arguments.len() as u32);
        self.code.arguments.extend(result..result + self.leaf_count(node.ty));
        if node.op != Op::Phi {
            self.call(FunctionId::new(0), node);
        }
        self.code.steps.push(Step {
            action: Action::FastMath,
            flags: Cell::new(node.flags),
            width: 0,
            result_width: 0,
            result,
            operands: [0, start, self.code.arguments.len() as u32],
            instruction,
        });
    }

    /// Adds the steps for an instruction's pointers in other address spaces around its own.
    fn decode_in_spaces(&mut self, block: Block, instruction: Value) -> Result<(), Limit> {
        let node = &self.function[instruction];
        let push = |decoder: &mut Self, action, value| {
            let start = decoder.code.arguments.len() as u32;
            decoder.code.arguments.push(decoder.slot(value));
            decoder.code.steps.push(Step {
                action: Action::Space(action),
                flags: Cell::default(),
                width: 0,
                result_width: 0,
                result: decoder.slot(instruction),
                operands: [0, start, start + 1],
                instruction,
            });
        };
        if passes_narrow_pointer(self.types, self.function, node) {
            push(self, SpaceAction::Refuse, node.operands[0]);
        }
        for index in reaching_operands(self.function, node) {
            push(self, SpaceAction::Reach(index), node.operands[usize::from(index)]);
        }
        self.decode_annotated(block, instruction)?;
        if let Op::Alloca { .. } | Op::DynamicAlloca { .. } = node.op {
            push(self, SpaceAction::Place, instruction);
        }
        Ok(())
    }

    /// A call opens its own scope, since its callee's promises share it.
    #[inline]
    fn decode_annotated(&mut self, block: Block, instruction: Value) -> Result<(), Limit> {
        let (function, node) = (self.function, &self.function[instruction]);
        let step = |action, result, operands| Step {
            action,
            flags: Cell::default(),
            width: 0,
            result_width: 0,
            result,
            operands,
            instruction,
        };
        if let Some(unmodelled) = doubt(self.module, function, node) {
            self.code.steps.push(step(Action::Doubt(unmodelled), 0, [0; 3]));
        }
        let is_scoped = needs_scope(&node.annotations) && !node.op.is_terminator();
        if !is_scoped || matches!(node.op, Op::Call(_) | Op::CallPointer(_) | Op::Phi) {
            return self.decode_instruction(block, instruction);
        }
        let (operands, first) = (self.call(FunctionId::new(0), node), self.code.slot_count as u32);
        self.code.steps.push(step(Action::Open, first, operands));
        for &operand in &node.operands {
            let copy = self.reserve(self.leaf_count(function[operand].ty))?;
            self.copied_operands.push(copy);
        }
        self.decode_instruction(block, instruction)?;
        self.copied_operands.clear();
        let (result, start) = (self.slot(instruction), self.code.arguments.len() as u32);
        self.code.arguments.extend(result..result + self.leaf_count(node.ty));
        self.code.steps.push(step(
            Action::Close,
            result,
            [0, start, self.code.arguments.len() as u32],
        ));
        Ok(())
    }

    fn decode_instruction(&mut self, block: Block, instruction: Value) -> Result<(), Limit> {
        let (function, types) = (self.function, self.types);
        let node = &function[instruction];
        let operand_type =
            |index| node.operands.get(index).map_or(Type::Void, |&value| function[value].ty);
        let mut step = Step {
            action: Action::Unreachable,
            flags: Cell::new(node.flags),
            width: types.bits(operand_type(0)) as u16,
            result_width: types.bits(node.ty) as u16,
            result: self.slot(instruction),
            operands: [0, 1, 2].map(|index| self.operand_slot(node, index)),
            instruction,
        };
        let [first, second, _] = step.operands;
        (step.action, step.operands) = match node.op {
            Op::Call(callee) => (Action::Call, self.call(callee, node)),
            Op::CallPointer(_) => (Action::CallPointer, self.call(FunctionId::new(0), node)),
            Op::Return => (Action::Return, [first, self.leaf_count(operand_type(0)), 0]),
            Op::Phi => return Ok(()),
            Op::Opaque => (Action::Opaque, self.call(FunctionId::new(0), node)),
            Op::Cast(CastOp::AddrSpaceCast) => {
                (Action::Space(SpaceAction::Cast), self.call(FunctionId::new(0), node))
            }
            Op::GridIndex(index) => (Action::GridIndex(index), [0; 3]),
            Op::Builtin(Builtin::Hint) => (Action::Copy, [first, self.leaf_count(node.ty), 0]),
            Op::Atomic(_) | Op::Utility(_) | Op::DynamicAlloca { .. } => {
                let [_, start, end] = self.call(FunctionId::new(0), node);
                (Action::Other, [(!self.start_dead.contains(&instruction)).into(), start, end])
            }
            Op::LandingPad { .. } | Op::Resume => (Action::Doubt(Unmodelled::Unwinding), [0; 3]),
            Op::ExtractValue(index) => {
                let start = types.first_leaf(operand_type(0), index.into()) as u32;
                (Action::Copy, [first + start, self.leaf_count(node.ty), 0])
            }
            Op::ElementPointer(source) if node.ty.is_vector() || types.is_scalable(source) => {
                (Action::VectorElementPointer, self.call(FunctionId::new(0), node))
            }
            Op::Load { .. } | Op::Store { .. } | Op::Select | Op::Freeze
                if types.holds_vectors(node.ty) || types.holds_vectors(operand_type(0)) =>
            {
                (Action::VectorAggregate, self.call(FunctionId::new(0), node))
            }
            _ if node.ty.is_vector() || operand_type(0).is_vector() => self.vector(node),
            Op::Vector(_) | Op::FixedPoint(_) | Op::Lanes => self.vector(node),
            Op::Unary(op) => (Action::Unary(op), step.operands),
            Op::Binary(op) => (Action::Binary(op), step.operands),
            Op::Overflow(op) => (Action::Overflow(op), step.operands),
            Op::ThreeWay(sign) => (Action::ThreeWay(sign), step.operands),
            Op::Funnel(direction) => (Action::Funnel(direction), step.operands),
            Op::Compare(predicate) => (Action::Compare(predicate), step.operands),
            Op::Cast(op) => (Action::Cast(op), step.operands),
            Op::Float(_) | Op::FloatCompare(_) => {
                let last = node.operands.len() - 1;
                (Action::Float, [0, 1, 2].map(|index: usize| step.operands[index.min(last)]))
            }
            Op::Select | Op::Freeze => {
                self.push_for_each_leaf(step, node);
                return Ok(());
            }
            Op::InsertValue(index) => {
                let operands = [first, self.leaf_count(node.ty), 0];
                self.code.steps.push(Step { action: Action::Copy, operands, ..step.clone() });
                step.result += types.first_leaf(node.ty, index.into()) as u32;
                (Action::Copy, [second, self.leaf_count(operand_type(1)), 0])
            }
            Op::Alloca { ty, alignment } => {
                let size = types.size(ty).try_into().unwrap_or(u32::MAX);
                let starts_alive = !self.start_dead.contains(&instruction);
                let action =
                    if types.is_scalable(ty) { Action::ScalableAlloca } else { Action::Alloca };
                (action, [size, alignment, starts_alive.into()])
            }
            Op::Load { alignment } if node.ty.is_aggregate() || node.ty.is_wide() => {
                (Action::LoadAggregate, [first, alignment, self.shape(node.ty)])
            }
            Op::Load { alignment } => {
                let is_whole = u32::from(step.result_width) == types.layout().pointer_bits();
                (Action::Load, [first, alignment, (node.ty.is_pointer() && is_whole).into()])
            }
            Op::Store { alignment } if operand_type(0).is_aggregate() || step.is_wide() => {
                step.result = first;
                (Action::StoreAggregate, [second, alignment, self.shape(operand_type(0))])
            }
            Op::Store { alignment } => (Action::Store, [first, second, alignment]),
            Op::ElementPointer(_) => (Action::ElementPointer, self.element_pointer(node)),
            Op::Builtin(builtin) => {
                step.width = types.bits(operand_type(1)) as u16;
                (Action::Builtin(builtin), step.operands)
            }
            Op::Ownership(op) => {
                let subject = op.subject(node.ty, operand_type(0));
                let has_address = op.is_load() || operand_type(1) == Type::Ptr;
                match has_address && types.holds_vectors(subject) {
                    true => (Action::Doubt(Unmodelled::OwnedVectors), step.operands),
                    false => (Action::Ownership(op), [first, second, self.shape(subject)]),
                }
            }
            Op::Jump | Op::Invoke => (Action::Jump, [0, self.edges(block, node), 0]),
            Op::Branch => (Action::Branch, [first, self.edges(block, node), 0]),
            Op::Switch if step.is_wide() => {
                (Action::WideSwitch, [first, self.edges(block, node), 0])
            }
            Op::Limbs => (Action::Limbs, [0; 3]),
            Op::Switch => (Action::Switch, [first, self.edges(block, node), self.cases(node)]),
            Op::Unreachable => (Action::Unreachable, step.operands),
            Op::Parameter(_)
            | Op::Constant(_)
            | Op::Splat(_)
            | Op::Zero
            | Op::Undef
            | Op::Poison
            | Op::Global(_) => {
                return Ok(());
            }
        };
        self.code.steps.push(step);
        if self.code.arguments.len() < MOST_SLOTS { Ok(()) } else { Err(Limit::Memory) }
    }

    fn push_for_each_leaf(&mut self, step: Step, node: &Node) {
        let [first, second, third] = step.operands;
        let mut push = |leaf: u32, ty: Type| {
            let (action, operands) = match node.op {
                Op::Select => (Action::Select, [first, second + leaf, third + leaf]),
                _ => (Action::Freeze, [first + leaf, 0, 0]),
            };
            let (result, result_width) = (step.result + leaf, self.types.bits(ty) as u16);
            self.code.steps.push(Step { action, operands, result, result_width, ..step.clone() });
        };
        match node.ty.is_aggregate() {
            true => {
                (0..).zip(self.types.leaves(node.ty)).for_each(|(leaf, (ty, _))| push(leaf, ty))
            }
            false => push(0, node.ty),
        }
    }

    fn shape(&mut self, ty: Type) -> u32 {
        self.code
            .shapes
            .push(Shape { size: self.types.store_size(ty), leaves: self.types.leaves(ty) });
        self.code.shapes.len() as u32 - 1
    }

    fn element_pointer(&mut self, node: &Node) -> [u32; 3] {
        let (start, slots) = (self.code.terms.len() as u32, &self.slots);
        let slot = |operand: usize| slots[node.operands[operand].index()];
        push_terms(self.types, self.function, node, 1, slot, &mut self.code.terms);
        [self.slot(node.operands[0]), start, self.code.terms.len() as u32]
    }

    fn call(&mut self, callee: FunctionId, node: &Node) -> [u32; 3] {
        let start = self.code.arguments.len() as u32;
        for (index, &argument) in node.operands.iter().enumerate() {
            let first = self.operand_slot(node, index);
            self.code.arguments.extend(first..first + self.leaf_count(self.function[argument].ty));
        }
        [callee.as_u32(), start, self.code.arguments.len() as u32]
    }

    fn vector(&mut self, node: &Node) -> (Action, [u32; 3]) {
        (Action::Vector, self.call(FunctionId::new(0), node))
    }

    fn edges(&mut self, from: Block, terminator: &Node) -> u32 {
        let first = self.code.edges.len() as u32;
        for &block in &terminator.blocks {
            let moves = self.edge_moves.get(&(from, block)).cloned().unwrap_or(0..0);
            self.code.edges.push(Edge { block, first_step: 0, cost: 0, moves });
        }
        first
    }

    fn cases(&mut self, switch: &Node) -> u32 {
        let cases =
            switch.operands[1..].iter().filter_map(|&case| self.function.constant_bits(case));
        let mut cases: Vec<_> = cases.zip(1..).collect();
        cases.sort_unstable();
        self.code.switches.push(cases);
        self.code.switches.len() as u32 - 1
    }
}

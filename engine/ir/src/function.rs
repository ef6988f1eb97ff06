//! Functions: one table of nodes, threaded into blocks.
//!
//! Parameters, constants and instructions share the [`Value`] handle. Constants are interned, so
//! equal constants have equal handles. Each block is a doubly linked list, which makes insertion
//! and removal constant-time. A removed instruction keeps its handle and may be inserted again.

use std::iter::{once, successors};
use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::annotation::{Annotation, Annotations};
use crate::wide::{self, Wide};
use crate::{Builtin, Flags, FunctionId, Linkage, Op, Position, Type, mask};

/// A parameter, a constant or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// What defines a value. [`Op`] gives the meaning of `operands` and `blocks`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub operands: SmallVec<[Value; 4]>,
    pub blocks: SmallVec<[Block; 4]>,
    pub annotations: Annotations,
}

impl Node {
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Node {
        let operands = SmallVec::from_slice(operands);
        let (flags, blocks, annotations) = Default::default();
        Node { op, ty, flags, operands, blocks, annotations }
    }

    pub fn with_flags(self, flags: Flags) -> Node {
        Node { flags, ..self }
    }

    pub fn with_blocks(self, blocks: &[Block]) -> Node {
        Node { blocks: SmallVec::from_slice(blocks), ..self }
    }

    /// LLVM's name for an operation that the engine, Cranelift and the prover all lack.
    #[inline]
    pub fn outside_name(&self) -> Option<&str> {
        Some(match self.op {
            Op::Opaque => self.opaque_callee()?.name(),
            Op::Atomic(atomic) => atomic.op.into(),
            Op::Utility(op) => op.into(),
            Op::DynamicAlloca { .. } => "a dynamic alloca",
            Op::Invoke => "invoke",
            Op::LandingPad { .. } => "landingpad",
            Op::Resume => "resume",
            _ => return None,
        })
    }

    /// A phi's predecessors, each with its value.
    pub fn incoming(&self) -> impl Iterator<Item = (Block, Value)> {
        self.blocks.iter().copied().zip(self.operands.iter().copied())
    }

    /// The value that a phi takes on the edge from `predecessor`.
    pub fn incoming_from(&self, predecessor: Block) -> Option<Value> {
        self.incoming().find(|&(block, _)| block == predecessor).map(|(_, value)| value)
    }

    pub fn add_incoming(&mut self, predecessor: Block, value: Value) {
        self.blocks.push(predecessor);
        self.operands.push(value);
    }

    pub fn remove_incoming(&mut self, predecessor: Block) {
        if let Some(index) = self.blocks.iter().position(|&block| block == predecessor) {
            self.blocks.remove(index);
            self.operands.remove(index);
        }
    }
}

/// How a narrow integer fills its register, as far as the target's convention says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extension {
    #[default]
    None,
    Sign,
    Zero,
}

/// The attributes of a parameter or result that its calls repeat. Any other is an annotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    pub extension: Extension,
    pub noundef: bool,
    pub inreg: bool,
    pub sret: Option<Type>,
    /// The callee gets its own copy of a value of this type.
    pub byval: Option<Type>,
    /// A pointer that is not a multiple of this is poison. With `byval`, the copy's alignment.
    pub alignment: Option<u32>,
}

/// A parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub ty: Type,
    pub attributes: Attributes,
}

impl From<Type> for Parameter {
    fn from(ty: Type) -> Parameter {
        Parameter { ty, attributes: Attributes::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Parameter,
    /// If it is variadic, the number of fixed parameters. Only a call's signature has further ones.
    pub variadic_from: Option<u32>,
}

impl Signature {
    /// A signature with no attributes.
    pub fn new(parameters: &[Type], result: Type) -> Signature {
        Signature {
            parameters: parameters.iter().map(|&ty| ty.into()).collect(),
            result: result.into(),
            variadic_from: None,
        }
    }

    /// The parameters, and then the result.
    pub fn passed(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().chain([&self.result])
    }
}

#[derive(Clone, Debug)]
struct Placed {
    node: Node,
    block: PackedOption<Block>,
    previous: PackedOption<Value>,
    next: PackedOption<Value>,
}

#[derive(Clone, Debug, Default)]
struct Ends {
    first: PackedOption<Value>,
    last: PackedOption<Value>,
}

/// A function definition. Index it with a [`Value`] to get that value's [`Node`].
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    /// The parameters' attributes may change; their number and types only by `replace_signature`.
    pub signature: Signature,
    pub noinline: bool,
    /// Whether a tool added it to the program under test. The text does not say.
    pub is_artificial: bool,
    /// The blocks that belong to the function, in the order of its text. The first is the entry.
    pub layout: Vec<Block>,
    /// Names from the text; values and blocks without one are numbered when printed.
    pub value_names: FxHashMap<Value, String>,
    pub block_names: FxHashMap<Block, String>,
    /// The line of its `define`, or 0 if it was not read from text.
    pub line: u32,
    pub annotations: Annotations,
    /// The parameters have consecutive handles from here.
    first_parameter: usize,
    values: PrimaryMap<Value, Placed>,
    blocks: PrimaryMap<Block, Ends>,
    constants: FxHashMap<(Op, Type), Value>,
    compound_constants: FxHashMap<(Type, Box<[Value]>), Value>,
}

impl Function {
    /// An external function with an empty entry block.
    pub fn new(name: impl Into<String>, signature: Signature) -> Function {
        let mut function = Function {
            name: name.into(),
            linkage: Linkage::External,
            signature,
            noinline: false,
            is_artificial: false,
            layout: Vec::new(),
            value_names: FxHashMap::default(),
            block_names: FxHashMap::default(),
            line: 0,
            annotations: Annotations::default(),
            first_parameter: 0,
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            constants: FxHashMap::default(),
            compound_constants: FxHashMap::default(),
        };
        function.create_parameters();
        function.add_block();
        function
    }

    /// Gives the function new parameters, and returns the old ones, which must then lose their users.
    pub fn replace_signature(&mut self, signature: Signature) -> Vec<Value> {
        let old = self.parameters().collect();
        self.signature = signature;
        self.create_parameters();
        old
    }

    fn create_parameters(&mut self) {
        self.first_parameter = self.values.len();
        for index in 0..self.signature.parameters.len() {
            self.create(Node::new(
                Op::Parameter(index as u32),
                self.signature.parameters[index].ty,
                &[],
            ));
        }
    }

    pub fn parameter(&self, index: usize) -> Value {
        debug_assert!(index < self.signature.parameters.len());
        Value::new(self.first_parameter + index)
    }

    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (self.first_parameter..self.first_parameter + self.signature.parameters.len())
            .map(Value::new)
    }

    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// One more than the highest value handle, for sizing side tables.
    pub fn value_capacity(&self) -> usize {
        self.values.len()
    }

    /// One more than the highest block handle, for sizing side tables.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// Adds an empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(Ends::default());
        self.layout.push(block);
        block
    }

    /// The value of an operation for which [`Op::is_constant`] holds, if it has no operands.
    pub fn constant(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_constant() && !matches!(op, Op::Lanes | Op::Limbs));
        if let Some(&known) = self.constants.get(&(op, ty)) {
            return known;
        }
        let value = self.create(Node::new(op, ty, &[]));
        self.constants.insert((op, ty), value);
        value
    }

    /// The fixed vector whose lanes are these scalar constants.
    pub fn constant_vector(&mut self, lanes: &[Value]) -> Value {
        let Node { op, ty, .. } = self[lanes[0]];
        let ty = ty.times(lanes.len());
        match op {
            _ if op == Op::Limbs || lanes.iter().any(|&lane| lane != lanes[0]) => {
                self.compound_constant(Op::Lanes, ty, lanes)
            }
            Op::Constant(bits) => self.constant(Op::Splat(bits), ty),
            _ => self.constant(op, ty),
        }
    }

    fn compound_constant(&mut self, op: Op, ty: Type, parts: &[Value]) -> Value {
        let key = (ty, parts.into());
        if let Some(&known) = self.compound_constants.get(&key) {
            return known;
        }
        let value = self.create(Node::new(op, ty, parts));
        self.compound_constants.insert(key, value);
        value
    }

    /// The constant that `value` is in another function of the module.
    pub fn copy_constant(&mut self, from: &Function, value: Value) -> Value {
        let node = &from[value];
        let parts = Vec::from_iter(node.operands.iter().map(|&it| self.copy_constant(from, it)));
        match parts.is_empty() {
            true => self.constant(node.op, node.ty),
            false => self.compound_constant(node.op, node.ty, &parts),
        }
    }

    /// As [`Function::integer`], for any width. A scalable vector's lanes must fit in 128 bits.
    pub fn wide_integer(&mut self, ty: Type, bits: Wide) -> Value {
        let width = ty.lane().bits();
        let bits = bits & wide::all_ones(width);
        if let Ok(bits) = u128::try_from(bits) {
            return self.integer(ty, bits);
        }
        let limbs = Vec::from_iter(wide::limbs(bits, width).map(|it| self.integer(Type::I128, it)));
        let lane = self.compound_constant(Op::Limbs, ty.lane(), &limbs);
        ty.fixed_lanes().map_or(lane, |count| self.constant_vector(&vec![lane; count]))
    }

    /// The bits of a scalar constant of any width.
    pub fn wide_bits(&self, value: Value) -> Option<Wide> {
        let limbs = self[value].operands.iter().filter_map(|&limb| self.constant_bits(limb));
        let whole = (self[value].op == Op::Limbs).then(|| wide::from_limbs(limbs));
        whole.or(self.constant_bits(value).map(Wide::from))
    }

    /// The constant that has the low bits of `bits`, in every lane if it is a vector.
    pub fn integer(&mut self, ty: Type, bits: u128) -> Value {
        match ty {
            Type::Vector(shape) if shape.lane().is_pointer() => self.constant(Op::Splat(bits), ty),
            Type::Vector(shape) => self.constant(Op::Splat(bits & mask(shape.lane().bits())), ty),
            Type::Ptr | Type::PtrIn(_) | Type::Ref => self.constant(Op::Constant(bits), ty),
            _ => self.constant(Op::Constant(bits & mask(ty.bits())), ty),
        }
    }

    /// The all-zero constant of any type.
    pub fn zero(&mut self, ty: Type) -> Value {
        let op = match ty {
            Type::Aggregate(_) => Op::Zero,
            Type::Vector(_) => Op::Splat(0),
            _ => Op::Constant(0),
        };
        self.constant(op, ty)
    }

    /// The bits of a scalar constant, unless it has limbs.
    pub fn constant_bits(&self, value: Value) -> Option<u128> {
        match self[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// Makes a node that is in no block yet.
    pub fn create(&mut self, node: Node) -> Value {
        self.values.push(Placed {
            node,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
        })
    }

    /// Places an instruction that is in no block.
    pub fn insert(&mut self, value: Value, position: Position) {
        debug_assert!(self.block_of(value).is_none() && self[value].op.is_instruction());
        let (block, previous, next) = match position {
            Position::Start(block) => (Some(block), None, self.first(block)),
            Position::End(block) => (Some(block), self.last(block), None),
            Position::Before(next) => (self.block_of(next), self.previous(next), Some(next)),
            Position::After(previous) => {
                (self.block_of(previous), Some(previous), self.next(previous))
            }
        };
        let block = block.expect("a position is relative to a placed instruction");
        self.values[value].block = block.into();
        self.link(block, previous, Some(value));
        self.link(block, Some(value), next);
    }

    /// Takes an instruction out of its block. Its users are left as they are.
    pub fn remove(&mut self, value: Value) {
        let placed = &mut self.values[value];
        let block = placed.block.take().expect("only a placed instruction can be removed");
        let (previous, next) = (placed.previous.take(), placed.next.take());
        self.link(block, previous, next);
    }

    fn link(&mut self, block: Block, previous: Option<Value>, next: Option<Value>) {
        match previous {
            Some(previous) => self.values[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.values[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
    }

    /// The block of an instruction; `None` for parameters, constants and removed instructions.
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.values[value].block.expand()
    }

    pub fn first(&self, block: Block) -> Option<Value> {
        self.blocks[block].first.expand()
    }

    pub fn last(&self, block: Block) -> Option<Value> {
        self.blocks[block].last.expand()
    }

    pub fn next(&self, value: Value) -> Option<Value> {
        self.values[value].next.expand()
    }

    pub fn previous(&self, value: Value) -> Option<Value> {
        self.values[value].previous.expand()
    }

    /// The last instruction of a finished block.
    pub fn terminator(&self, block: Block) -> Value {
        self.last(block).expect("a finished block has a terminator")
    }

    /// The targets of a block's terminator, with repeats. None while the block is unfinished.
    pub fn successors(&self, block: Block) -> &[Block] {
        match self.last(block) {
            Some(last) if self[last].op.is_terminator() => &self[last].blocks,
            _ => &[],
        }
    }

    pub fn instructions(&self, block: Block) -> impl Iterator<Item = Value> {
        successors(self.first(block), |&value| self.next(value))
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self.instructions(block).take_while(|&value| self[value].op == Op::Phi)
    }

    /// The earliest position in a block that can take an instruction other than a phi.
    pub fn after_phis(&self, block: Block) -> Position {
        self.phis(block).last().map_or(Position::Start(block), Position::After)
    }

    /// Every instruction, in layout order.
    pub fn all_instructions(&self) -> impl Iterator<Item = Value> {
        self.layout.iter().flat_map(|&block| self.instructions(block))
    }

    /// The node of every instruction, in layout order.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.all_instructions().map(|value| &self[value])
    }

    /// The parameters, and then each instruction followed by its operands.
    pub fn nodes_in_use(&self) -> impl Iterator<Item = &Node> {
        let with_operands = |value| once(value).chain(self[value].operands.iter().copied());
        let values = self.parameters().chain(self.all_instructions().flat_map(with_operands));
        values.map(|value| &self[value])
    }

    /// The callee of each call.
    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.nodes().filter_map(|node| if let Op::Call(id) = node.op { Some(id) } else { None })
    }

    /// An alloca that has a `lifetime.start`, in any block, is dead until one runs.
    pub fn allocas_that_start_dead(&self) -> FxHashSet<Value> {
        let markers = self.nodes().filter(|node| node.op == Op::Builtin(Builtin::LifetimeStart));
        markers.map(|node| node.operands[0]).collect()
    }

    /// Replaces the operation and the type of every node, placed or not.
    pub fn map_nodes(&mut self, mut replacement: impl FnMut(Op, Type) -> (Op, Type)) {
        for Placed { node, .. } in self.values.values_mut() {
            (node.op, node.ty) = replacement(node.op, node.ty);
        }
        for ((op, ty), value) in std::mem::take(&mut self.constants) {
            // A global's address that became poison must not displace the poison that is in use.
            let key = replacement(op, ty);
            if key.0 != Op::Poison || op == Op::Poison {
                self.constants.insert(key, value);
            }
        }
    }

    /// The annotations of an instruction, or with `None` those of the function.
    pub fn annotations_of(&mut self, instruction: Option<Value>) -> &mut Annotations {
        match instruction {
            Some(value) => &mut self.values[value].node.annotations,
            None => &mut self.annotations,
        }
    }

    /// The function's own annotations, and then those of its instructions.
    pub fn all_annotations(&self) -> impl Iterator<Item = &Annotation> {
        self.annotations.iter().chain(self.nodes().flat_map(|node| node.annotations.iter()))
    }

    /// Filters the function's own annotations, and those of its instructions.
    pub fn retain_annotations(&mut self, is_kept: impl Fn(&Annotation) -> bool) {
        self.annotations.retain(&is_kept);
        self.values.values_mut().for_each(|placed| placed.node.annotations.retain(&is_kept));
    }

    /// Clears these flags on every instruction.
    pub fn drop_flags(&mut self, flags: Flags) {
        self.values.values_mut().for_each(|placed| placed.node.flags -= flags);
    }

    /// Passes every operand of every instruction through `replacement`.
    pub fn map_operands(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        for placed in self.values.values_mut().filter(|placed| placed.block.is_some()) {
            for operand in &mut placed.node.operands {
                *operand = replacement(*operand);
            }
        }
    }

    /// Has the users of each replaced value use its [`last_replacement`].
    pub fn replace_uses(&mut self, replacements: &FxHashMap<Value, Value>) {
        self.map_operands(|operand| last_replacement(replacements, operand));
    }
}

/// The end of a chain of replacements. In unreachable code it may be a cycle, which is cut short.
pub fn last_replacement(replacements: &FxHashMap<Value, Value>, value: Value) -> Value {
    let chain = successors(Some(value), |value| replacements.get(value).copied());
    chain.take(replacements.len() + 1).last().unwrap_or(value)
}

impl Index<Value> for Function {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.values[value].node
    }
}

/// Constants are shared among their users, and must not be changed through this.
impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.values[value].node
    }
}

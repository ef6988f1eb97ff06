//! Translates a function to CLIF, Cranelift's IR.
//!
//! A value is a list of CLIF values, one for each leaf. An integer lives in the narrowest CLIF type
//! that holds it, and is zero above its width, even where it is poison. Poison is therefore some
//! ordinary value, and nothing traps that is not undefined behaviour in the source.
//!
//! Where CLIF has one instruction for two, such as `uload8`, it stands for a pair of neighbours.
//! Other pairs stay as they are, so both of Cranelift's ways to that code are reached.

mod arithmetic;
mod calls;
mod control;
mod integers;
mod memory;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_entity::SecondaryMap;
use phizz_ir::graph::Graph;
use phizz_ir::{Block, Function, FunctionId, Module, Op, Type, Types, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use self::calls::{Symbols, function_name};
use super::settings::Settings;

/// The most leaves in a value, and in a function's or a block's parameters.
const MOST_LEAVES: u64 = 4096;

type Leaves = SmallVec<[clif::Value; 2]>;

/// The name of a construct that has no translation.
pub struct Untranslatable(pub String);

struct Translator<'a> {
    module: &'a Module,
    id: FunctionId,
    source: &'a Function,
    settings: &'a Settings,
    symbols: &'a mut Symbols,
    cursor: FuncCursor<'a>,
    values: SecondaryMap<Value, Leaves>,
    blocks: SecondaryMap<Block, Option<clif::Block>>,
    callees: FxHashMap<phizz_engine::Symbol, clif::FuncRef>,
    globals: FxHashMap<phizz_ir::Global, clif::GlobalValue>,
}

/// Fills the empty `function`, and adds the symbols that it uses to `symbols`.
pub fn translate(
    module: &Module,
    id: FunctionId,
    settings: &Settings,
    symbols: &mut Symbols,
    function: &mut clif::Function,
) -> Result<(), Untranslatable> {
    let source = &module.functions[id];
    let graph = Graph::of(source);
    check(source, &graph, &module.types)?;
    function.name = clif::UserFuncName::testcase(function_name(id));
    function.signature = calls::signature(source, &module.types, settings)?;
    let mut translator = Translator {
        module,
        id,
        source,
        settings,
        symbols,
        cursor: FuncCursor::new(function),
        values: SecondaryMap::with_capacity(source.value_capacity()),
        blocks: SecondaryMap::new(),
        callees: FxHashMap::default(),
        globals: FxHashMap::default(),
    };
    graph.order().iter().for_each(|&block| translator.declare_block(block));
    translator.receive_parameters();
    for &block in graph.order() {
        translator.cursor.goto_bottom(translator.block(block));
        for value in source.instructions(block).filter(|&value| source[value].op != Op::Phi) {
            translator.values[value] = translator.instruction(value)?;
            if translator.is_tail_call(value) {
                break;
            }
        }
    }
    remove_unused(function);
    Ok(())
}

/// Refuses the types that have no translation, and objects that a stack slot cannot stand for.
fn check(source: &Function, graph: &Graph, types: &Types) -> Result<(), Untranslatable> {
    const MOST_STACK_BYTES: u64 = 1 << 28;
    let copied = source.signature.parameters.iter().flat_map(|it| it.attributes.byval);
    let mut stack_bytes = copied.map(|ty| types.size(ty)).fold(0, u64::saturating_add);
    // A block in a cycle lies between the two ends of an edge that goes back.
    let mut cycle_end = None;
    for &block in graph.order() {
        let back = graph.predecessors(block).iter().filter(|&&at| graph.is_retreating(at, block));
        cycle_end = back.map(|&from| graph.rank(from)).max().max(cycle_end);
        let phi_leaves = source.phis(block).map(|phi| types.leaf_count(source[phi].ty));
        if phi_leaves.fold(0, u64::saturating_add) > MOST_LEAVES {
            return Err(Untranslatable(format!("phis of over {MOST_LEAVES} scalars")));
        }
        for node in source.instructions(block).map(|value| &source[value]) {
            check_type(node.ty, types)?;
            node.operands.iter().try_for_each(|&operand| check_type(source[operand].ty, types))?;
            if let Op::Float(_) | Op::FloatCompare(_) = node.op {
                return Err(Untranslatable("arithmetic on floats".into()));
            } else if let Some(name) = node.outside_name() {
                return Err(Untranslatable(name.into()));
            } else if let Op::CallPointer(_) = node.op {
                return Err(Untranslatable(
                    "a call through a pointer or of a declared function".into(),
                ));
            } else if let Op::FixedPoint(_) = node.op {
                return Err(Untranslatable("fixed-point arithmetic".into()));
            } else if let Some(vector) = source.measuring_vector(types, node) {
                check_type(vector, types)?;
            } else if let Op::Alloca { ty, alignment } = node.op {
                if cycle_end >= Some(graph.rank(block)) {
                    return Err(Untranslatable("an alloca in a loop".into()));
                }
                stack_bytes =
                    stack_bytes.saturating_add(types.size(ty)).saturating_add(alignment.into());
            }
        }
    }
    match stack_bytes > MOST_STACK_BYTES {
        true => Err(Untranslatable("over 256 MiB of stack".into())),
        false => Ok(()),
    }
}

fn check_type(ty: Type, types: &Types) -> Result<(), Untranslatable> {
    match ty {
        Type::Void | Type::Int(..=128) | Type::Ptr | Type::FLOAT | Type::DOUBLE => Ok(()),
        Type::Aggregate(_) if types.leaf_count(ty) > MOST_LEAVES => {
            Err(Untranslatable(format!("a value of over {MOST_LEAVES} scalars")))
        }
        Type::Aggregate(_) => {
            types.leaves(ty).into_iter().try_for_each(|(leaf, _)| check_type(leaf, types))
        }
        Type::Ref => Err(Untranslatable("references".into())),
        Type::Int(bits) => Err(Untranslatable(format!("i{bits}"))),
        Type::Float(format) => Err(Untranslatable(<&str>::from(format).into())),
        _ => Err(Untranslatable("vectors".into())),
    }
}

/// The CLIF type that holds a scalar.
pub fn container(ty: Type) -> clif::Type {
    match ty {
        Type::FLOAT => types::F32,
        Type::DOUBLE => types::F64,
        Type::Int(..=8) => types::I8,
        Type::Int(..=16) => types::I16,
        Type::Int(..=32) => types::I32,
        Type::Int(65..) => types::I128,
        _ => types::I64,
    }
}

/// Removes the halves of pairs that were translated as one, and whatever else has no effect.
fn remove_unused(function: &mut clif::Function) {
    let mut is_used = SecondaryMap::<clif::Value, bool>::new();
    let mut cursor = FuncCursor::new(function);
    while cursor.prev_block().is_some() {
        while let Some(instruction) = cursor.prev_inst() {
            let graph = &cursor.func.dfg;
            let (opcode, results) =
                (graph.insts[instruction].opcode(), graph.inst_results(instruction));
            let has_effect = results.is_empty() || opcode.is_call() || opcode.can_trap();
            if has_effect || results.iter().any(|&result| is_used[result]) {
                graph.inst_values(instruction).for_each(|value| is_used[value] = true);
            } else {
                cursor.remove_inst();
            }
        }
    }
}

impl Translator<'_> {
    fn instruction(&mut self, value: Value) -> Result<Leaves, Untranslatable> {
        let node = &self.source[value];
        let (ty, types) = (node.ty, &self.module.types);
        let scalar = match (node.op, &node.operands[..]) {
            (Op::Unary(op), &[operand]) => self.unary(op, operand),
            (Op::Binary(op), &[left, right]) => self.binary(op, left, right),
            (Op::Overflow(op), &[left, right]) => return Ok(self.overflow(op, left, right)),
            (Op::ThreeWay(sign), &[left, right]) => self.three_way(sign, left, right, ty),
            (Op::Funnel(direction), &[high, low, amount]) => {
                self.funnel(direction, high, low, amount)
            }
            (Op::Compare(predicate), &[left, right]) => self.compare(predicate, left, right),
            (Op::Cast(op), &[operand]) => match self.extending_load(op, operand, value) {
                Some(loaded) => loaded,
                None => self.cast(op, operand, ty),
            },
            (Op::Select, &[condition, if_true, if_false]) => {
                return Ok(self.select(condition, if_true, if_false));
            }
            (Op::Freeze, &[operand]) => return Ok(self.leaves(operand)),
            (Op::ExtractValue(index), &[aggregate]) => {
                let first = types.first_leaf(self.source[aggregate].ty, index.into()) as usize;
                return Ok(self.leaves(aggregate)[first..][..types.leaf_count(ty) as usize].into());
            }
            (Op::InsertValue(index), &[aggregate, member]) => {
                let (mut leaves, member) = (self.leaves(aggregate), self.leaves(member));
                let first = types.first_leaf(ty, index.into()) as usize;
                leaves[first..][..member.len()].copy_from_slice(&member);
                return Ok(leaves);
            }
            (Op::Alloca { ty, alignment }, _) => self.stack_object(ty, alignment),
            (Op::Load { .. }, _) => return Ok(self.load(value)),
            (Op::Store { .. }, _) => {
                self.store(value);
                return Ok(Leaves::new());
            }
            (Op::ElementPointer(_), _) => self.element_pointer(value),
            (Op::Call(callee), _) => return self.call(callee, value),
            (Op::Builtin(builtin), operands) => return Ok(self.builtin(builtin, operands)),
            (op, _) if op.is_terminator() => {
                self.terminator(value);
                return Ok(Leaves::new());
            }
            (op, _) => return Err(Untranslatable(<&str>::from(op).into())),
        };
        Ok(smallvec![scalar])
    }

    /// A constant is made afresh for each use.
    fn leaves(&mut self, value: Value) -> Leaves {
        let node = &self.source[value];
        match node.op {
            Op::Constant(bits) => smallvec![self.constant(container(node.ty), bits)],
            Op::Global(global) => smallvec![self.global_address(global)],
            op if op.is_constant() => {
                let leaves = self.module.types.leaves(node.ty);
                leaves.into_iter().map(|(leaf, _)| self.constant(container(leaf), 0)).collect()
            }
            _ => self.values[value].clone(),
        }
    }

    fn scalar(&mut self, value: Value) -> clif::Value {
        self.leaves(value)[0]
    }

    fn width(&self, value: Value) -> u32 {
        self.module.types.bits(self.source[value].ty)
    }

    /// The low bits of `bits`, as a value of type `ty`.
    fn constant(&mut self, ty: clif::Type, bits: u128) -> clif::Value {
        match ty {
            types::F32 => self.cursor.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.cursor.ins().f64const(Ieee64::with_bits(bits as u64)),
            types::I128 => {
                let low = self.constant(types::I64, bits);
                if bits == u128::from(bits as u64) {
                    self.cursor.ins().uextend(ty, low)
                } else if bits == bits as i64 as u128 {
                    self.cursor.ins().sextend(ty, low)
                } else {
                    let high = self.constant(types::I64, bits >> 64);
                    self.cursor.ins().iconcat(low, high)
                }
            }
            _ => self.cursor.ins().iconst(ty, (bits & phizz_ir::mask(ty.bits())) as i64),
        }
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Leaves {
        let is_address = self.source[if_true].ty == Type::Ptr;
        let condition = self.scalar(condition);
        let pairs = self.leaves(if_true).into_iter().zip(self.leaves(if_false));
        let select = |(if_true, if_false)| match is_address {
            true => self.cursor.ins().select_spectre_guard(condition, if_true, if_false),
            false => self.cursor.ins().select(condition, if_true, if_false),
        };
        pairs.map(select).collect()
    }
}

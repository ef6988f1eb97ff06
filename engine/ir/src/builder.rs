//! Adds instructions to a function, in order, at a position.
//!
//! The builder works out result types, and neither folds nor checks: the validator does that.

use std::ops::{Deref, DerefMut};

use crate::vector::VectorOp;
use crate::{BinaryOp, Block, CastOp, Function, Node, Op, Predicate, Sign, Type, UnaryOp, Value};

/// A gap between the instructions of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Start(Block),
    End(Block),
    Before(Value),
    After(Value),
}

/// A function with a position in it. It dereferences to the function.
pub struct Builder<'a> {
    function: &'a mut Function,
    pub position: Position,
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function, position: Position) -> Builder<'a> {
        Builder { function, position }
    }

    /// Inserts any instruction, and leaves the position after it.
    pub fn push(&mut self, node: Node) -> Value {
        let value = self.function.create(node);
        self.function.insert(value, self.position);
        if let Position::Start(_) | Position::After(_) = self.position {
            self.position = Position::After(value);
        }
        value
    }

    pub fn instruction(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.push(Node::new(op, ty, operands))
    }

    pub fn unary(&mut self, op: UnaryOp, value: Value) -> Value {
        self.instruction(Op::Unary(op), self[value].ty, &[value])
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.instruction(Op::Binary(op), self[left].ty, &[left, right])
    }

    /// A binary operation whose right operand is a constant.
    pub fn binary_constant(&mut self, op: BinaryOp, left: Value, right: u128) -> Value {
        let right = self.function.integer(self[left].ty, right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.instruction(
            Op::Compare(predicate),
            self[left].ty.with_lane(Type::BOOL),
            &[left, right],
        )
    }

    /// A comparison whose right operand is a constant.
    pub fn compare_constant(&mut self, predicate: Predicate, left: Value, right: u128) -> Value {
        let right = self.function.integer(self[left].ty, right);
        self.compare(predicate, left, right)
    }

    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        self.instruction(Op::Cast(op), ty, &[value])
    }

    /// Truncates or extends an integer to `ty`, unless it has that type already.
    pub fn resize(&mut self, value: Value, ty: Type, sign: Sign) -> Value {
        let (from, to) = (self[value].ty.lane(), ty.lane());
        match sign {
            _ if from == to || from.bits() == to.bits() => value,
            _ if from.bits() > to.bits() => self.cast(CastOp::Trunc, value, ty),
            Sign::Signed => self.cast(CastOp::SExt, value, ty),
            Sign::Unsigned => self.cast(CastOp::ZExt, value, ty),
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.instruction(Op::Select, self[if_true].ty, &[condition, if_true, if_false])
    }

    pub fn vector(&mut self, op: VectorOp, ty: Type, operands: &[Value]) -> Value {
        self.instruction(Op::Vector(op), ty, operands)
    }

    pub fn load(&mut self, ty: Type, address: Value, alignment: u32) -> Value {
        self.instruction(Op::Load { alignment }, ty, &[address])
    }

    pub fn store(&mut self, value: Value, address: Value, alignment: u32) -> Value {
        self.instruction(Op::Store { alignment }, Type::Void, &[value, address])
    }

    /// The address `bytes` past `base`, which is `base` itself for 0.
    pub fn offset(&mut self, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        let index = self.function.integer(Type::I64, bytes as u128);
        let ty = if self[base].ty == Type::Ref { Type::Ptr } else { self[base].ty };
        self.instruction(Op::ElementPointer(Type::I8), ty, &[base, index])
    }

    pub fn jump(&mut self, target: Block) -> Value {
        self.push(Node::new(Op::Jump, Type::Void, &[]).with_blocks(&[target]))
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.push(Node::new(Op::Branch, Type::Void, &[condition]).with_blocks(&[if_true, if_false]))
    }

    pub fn ret(&mut self, result: Option<Value>) -> Value {
        self.instruction(Op::Return, Type::Void, result.as_slice())
    }
}

impl Deref for Builder<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

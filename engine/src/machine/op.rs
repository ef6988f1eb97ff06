//! What operations compute. The ones that every target has are spelled out here.
//!
//! An integer lives in the low bits of a register, and the bits above its width are junk unless
//! selection knows better. An operation that is not `wide` works on 32 bits and clears the upper
//! half of its result. Each variant's comment lists its results, then its inputs.

use phizz_ir::{Block, FunctionId, Global, Predicate, Sign};

use super::frame::FrameObject;

/// An operation, where `T` is the target's own kind.
#[derive(Clone, Debug)]
pub enum Op<T> {
    Constant(Constant),
    /// `value; address...`, extended from `bytes` to the whole register.
    Load {
        bytes: u8,
        sign: Sign,
        address: Address,
    },
    /// `; address..., value`, or without a value if it is `immediate`.
    Store {
        bytes: u8,
        address: Address,
        immediate: Option<i32>,
    },
    /// `result; value`: the low `from` bits, extended.
    Extend {
        from: u8,
        sign: Sign,
        wide: bool,
    },
    /// `result; value`: the low 64 bits, in another class.
    Transfer,
    /// `result; condition...`: 0 or 1.
    Set(Condition),
    /// `result; condition..., if_true, if_false`
    Select {
        condition: Condition,
        wide: bool,
    },
    /// The physical registers of the results and arguments.
    Call(Symbol),
    /// `; condition...`: to the first successor if it holds, else to the second.
    Branch(Condition),
    /// `scratch, scratch; index`: to `targets[index]`, or to `default` if there is none.
    Table {
        targets: Box<[Block]>,
        default: Block,
    },
    /// The physical registers of the results.
    Return,
    Trap,
    Isa(T),
}

/// A value that can be made anywhere, in a general register unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Integer(u64),
    Address(Area, i32),
    /// The word at this offset in the incoming arguments, which the function never writes.
    Argument(i32),
    /// A scalable vector that repeats these bits.
    Splat(u64),
    /// A predicate with this in every bit.
    Lanes(bool),
}

/// Memory whose address needs no register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    Object(FrameObject),
    /// The arguments that the caller left on the stack.
    Incoming,
    /// The arguments for a callee.
    Outgoing,
    Global(Global),
}

/// `base + (index << shift) + offset`. Its inputs are the base, unless that is an area, then any index.
#[derive(Clone, Copy, Debug, Default)]
pub struct Address {
    pub area: Option<Area>,
    pub index: Option<Index>,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Index {
    pub shift: u8,
    /// How a 32-bit index becomes 64 bits.
    pub extension: Option<Sign>,
}

/// A comparison of two inputs, or of one input and `immediate`.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub predicate: Predicate,
    /// Compares their bitwise and with zero instead, for equality.
    pub masked: bool,
    pub wide: bool,
    pub immediate: Option<i64>,
}

impl Condition {
    /// A plain comparison of 64 bits.
    pub fn wide(predicate: Predicate, immediate: Option<i64>) -> Condition {
        Condition { predicate, masked: false, wide: true, immediate }
    }

    pub fn input_count(self) -> usize {
        if self.immediate.is_some() { 1 } else { 2 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Function(FunctionId),
    Global(Global),
    /// A function of the C library.
    Library(&'static str),
}

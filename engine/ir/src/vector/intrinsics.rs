//! The families of LLVM's target-independent vector intrinsics. Each variant's comment lists its
//! operands, in LLVM's order.

use crate::float::{FloatOp, FloatPredicate};
use crate::{BinaryOp, CastOp, Direction, Flags, Function, Node, Op, Predicate, Type, UnaryOp};

/// An operation that only moves lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Movement {
    /// `vector, part, i64 constant start`. If the part is scalable, so is the start.
    Insert,
    /// `vector, i64 constant start`
    Extract,
    /// `vector`
    Reverse,
    /// `first, second, i32 constant offset`: a window into the two, laid end to end. A negative
    /// offset counts back from the second.
    Splice,
    /// `first, second, i32 constant amount`: what is left in the first's place after a shift of the
    /// two to the left, or in the second's after one to the right.
    Slide(Direction),
    /// So many vectors.
    Interleave(u8),
    /// `vector`; gives a struct of so many.
    Deinterleave(u8),
    /// `vector, mask, rest`: the active lanes first.
    Compress,
}

/// An access whose lanes do not lie in memory as they do in the vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transfer {
    /// `addresses, i32 alignment, mask, inactive`
    Gather,
    /// `vector, addresses, i32 alignment, mask`. Of lanes that overlap, the last stays.
    Scatter,
    /// `address, mask, inactive`: the active lanes take consecutive elements.
    ExpandingLoad,
    /// `vector, address, mask`
    CompressingStore,
    /// `addresses, integer, mask`: combines the integer with what each active lane points to.
    Histogram(BinaryOp),
}

/// A question whose answer is a position, a count or a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// `vector, i1 constant`: the number of zeros before the first other lane. If the constant is
    /// true, there must be one.
    TrailingZeros,
    /// `vector, mask, otherwise`
    LastActive,
    /// `vector, fixed vector, mask`: whether each active lane is among the second's.
    Match,
    /// `count, i32 constant lanes, i1 constant scalable`: how many elements a loop takes next.
    NextLength,
    /// `loaded address, stored address, i64 constant size`: the lanes that can run as one step.
    WriteAfterRead,
    /// `stored address, loaded address, i64 constant size`
    ReadAfterWrite,
}

/// An `llvm.vp.*` operation. After the operands that are listed come `mask, i32 length`, and a lane
/// is *enabled* if it is active and below that explicit length. The other lanes are poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExplicitOp {
    // Those of the [plain](ExplicitOp::plain) operation.
    /// For `abs`, `ctlz` and `cttz`, also the `i1` constant that is their flag.
    Unary(UnaryOp),
    Binary(BinaryOp),
    Funnel(Direction),
    Compare(Predicate),
    Cast(CastOp),
    Float(FloatOp),
    FloatCompare(FloatPredicate),

    /// `start, vector`
    Reduce(BinaryOp),
    /// `start, vector`
    ReduceFloats(FloatOp),
    /// `vector, i1 constant`
    TrailingZeros,
    /// `condition, if_true, if_false`, and no mask.
    Select,
    /// The same, with `if_false` in the lanes beyond the length.
    Merge,
    /// `lane`
    Splat,
    /// `vector`: reverses the lanes below the length.
    Reverse,
    /// `first, second, i32 constant offset`. Each vector has a length of its own.
    Splice,

    // The alignment of an access is an annotation of its address.
    /// `address`
    Load,
    /// `vector, address`
    Store,
    /// `address, stride in bytes`
    StridedLoad,
    /// `vector, address, stride in bytes`
    StridedStore,
    /// `addresses`
    Gather,
    /// `vector, addresses`
    Scatter,
}

impl ExplicitOp {
    /// The ordinary operation that it applies to each enabled lane.
    pub fn plain(self) -> Option<Op> {
        Some(match self {
            ExplicitOp::Unary(op) => Op::Unary(op),
            ExplicitOp::Binary(op) => Op::Binary(op),
            ExplicitOp::Funnel(direction) => Op::Funnel(direction),
            ExplicitOp::Compare(predicate) => Op::Compare(predicate),
            ExplicitOp::Cast(op) => Op::Cast(op),
            ExplicitOp::Float(op) => Op::Float(op),
            ExplicitOp::FloatCompare(predicate) => Op::FloatCompare(predicate),
            _ => return None,
        })
    }

    /// The inverse of [`ExplicitOp::plain`], whether or not LLVM has an intrinsic for it.
    pub fn of_plain(op: Op) -> Option<ExplicitOp> {
        Some(match op {
            Op::Unary(op) => ExplicitOp::Unary(op),
            Op::Binary(op) => ExplicitOp::Binary(op),
            Op::Funnel(direction) => ExplicitOp::Funnel(direction),
            Op::Compare(predicate) => ExplicitOp::Compare(predicate),
            Op::Cast(op) => ExplicitOp::Cast(op),
            Op::Float(op) => ExplicitOp::Float(op),
            Op::FloatCompare(predicate) => ExplicitOp::FloatCompare(predicate),
            _ => return None,
        })
    }

    /// Whether its second operand stands for [`Flags::EDGE_IS_POISON`].
    pub fn has_edge_operand(self) -> bool {
        self.plain().is_some_and(|op| op.allowed_flags() == Flags::EDGE_IS_POISON)
    }

    /// The ordinary instruction that `node` applies to each enabled lane.
    pub(crate) fn plain_node(self, function: &Function, node: &Node) -> Option<Node> {
        let (mut operands, mut flags) = (node.operands.split_last_chunk::<2>()?.0, node.flags);
        if self.has_edge_operand() {
            let (&edge, others) =
                operands.split_last().filter(|it| function[*it.0].ty == Type::BOOL)?;
            flags.set(Flags::EDGE_IS_POISON, function.constant_bits(edge)? == 1);
            operands = others;
        }
        let plain = Node::new(self.plain()?, node.ty, operands).with_flags(flags);
        Some(Node { annotations: node.annotations.clone(), ..plain })
    }

    pub fn writes_memory(self) -> bool {
        matches!(self, ExplicitOp::Store | ExplicitOp::StridedStore | ExplicitOp::Scatter)
    }
}

impl Transfer {
    pub fn writes_memory(self) -> bool {
        !matches!(self, Transfer::Gather | Transfer::ExpandingLoad)
    }
}

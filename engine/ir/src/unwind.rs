//! `invoke`, for programs in which nothing unwinds.
//!
//! An `invoke` is two nodes: a call of any kind, and right after it the terminator [`Op::Invoke`].
//! A landing pad is never reached, and is there for the compiler to see.

use crate::annotation::{Annotation, Meaning, Slot};
use crate::text::spelling::library_name;
use crate::{Block, Flags, Function, Node, Op, Value};

impl Node {
    /// Whether LLVM takes `invoke` in the place of its `call`.
    pub fn can_be_invoked(&self) -> bool {
        let is_call = matches!(self.op, Op::Call(_) | Op::CallPointer(_))
            || self.flags.contains(Flags::LIBRARY)
            || library_name(self.op, self.ty).is_some();
        is_call
            && !self.flags.intersects(Flags::FAST_MATH | Flags::CONSTRAINED)
            && self.annotations.at(Slot::Tail).next().is_none()
    }
}

impl Function {
    /// The terminator that makes an instruction an `invoke`.
    pub fn invoker(&self, call: Value) -> Option<Value> {
        self.next(call).filter(|&next| self[next].op == Op::Invoke)
    }

    pub fn is_landing_pad(&self, block: Block) -> bool {
        let first = self.instructions(block).find(|&value| self[value].op != Op::Phi);
        first.is_some_and(|value| matches!(self[value].op, Op::LandingPad { .. }))
    }

    /// Whether an [`Op::Invoke`] still has its call and its landing pad.
    pub fn is_whole_invoke(&self, terminator: Value) -> bool {
        self.previous(terminator).is_some_and(|call| self[call].can_be_invoked())
            && self[terminator].blocks.get(1).is_some_and(|&pad| self.is_landing_pad(pad))
    }

    pub fn personality(&self) -> Option<&Annotation> {
        self.annotations.at(Slot::Personality).next()
    }
}

impl Annotation {
    /// A personality by the name of its function, which never runs. Without a name it is null.
    pub fn personality(name: &str) -> Annotation {
        Annotation::new(Slot::Personality, Meaning::Hint, name)
    }
}

//! Lets a generator watch a run, and settle parts of its program while they first execute.

use crate::{Block, Flags, FunctionId, Value};

/// An instruction of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub function: FunctionId,
    pub instruction: Value,
}

/// The default methods change nothing. An observer that overrides a decision gets the outcomes of
/// another program, and must edit its own to match.
pub trait Observer {
    /// Control enters a block.
    #[inline(always)]
    fn enter(&mut self, _function: FunctionId, _block: Block) {}

    /// A binary operation on defined operands has run, and its result may be its left operand. On
    /// vectors, this and the others speak of some lane.
    #[inline(always)]
    fn binary(&mut self, _site: Site, _changed_left: bool) {}

    /// An integer operation has an operand that is not a defined number.
    #[inline(always)]
    fn indefinite(&mut self, _site: Site) {}

    /// A scalar that is a defined number is frozen.
    #[inline(always)]
    fn freeze(&mut self, _site: Site, _bits: u128) {}

    /// A vector is frozen.
    fn freeze_lanes(&mut self, _site: Site, _lanes: &[u64]) {}

    /// Overrides a comparison of defined operands.
    #[inline(always)]
    fn compare(&mut self, _site: Site, _left: u128) -> Option<bool> {
        None
    }

    /// Overrides the index of the successor that a branch or switch takes.
    #[inline(always)]
    fn successor(&mut self, _site: Site, _selector: u128) -> Option<usize> {
        None
    }

    /// Whether an integer operation goes on for good without a flag that may not hold.
    #[inline(always)]
    fn waive(&mut self, _site: Site, _flag: Flags) -> bool {
        false
    }
}

impl Observer for () {}

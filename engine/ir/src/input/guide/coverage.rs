//! The blocks, and the sides of comparisons, that some runs have reached.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::Graph;
use crate::outcome::Trial;
use crate::reference::{Interpreter, Sides, Site, Trace};
use crate::{Block, Function, FunctionId, Op};

#[derive(Default)]
pub struct Coverage {
    pub blocks: FxHashSet<(FunctionId, Block)>,
    sides: FxHashMap<Site, Sides>,
}

impl Coverage {
    /// Tells whether the trace had anything new.
    pub fn add(&mut self, trace: &Trace) -> bool {
        let blocks = self.blocks.len();
        self.blocks.extend(&trace.blocks);
        let add = |is_new, (&site, &(_, sides)): (&Site, &(u32, Sides))| {
            self.sides.entry(site).or_default().add(sides) || is_new
        };
        trace.sites.iter().fold(self.blocks.len() > blocks, add)
    }

    pub fn has_any(&self, site: Site, sides: Sides) -> bool {
        self.sides.get(&site).is_some_and(|taken| taken.meets(sides))
    }

    pub fn lacks_block(&self, trace: &Trace, function: FunctionId) -> bool {
        trace.blocks.iter().any(|block| block.0 == function && !self.blocks.contains(block))
    }
}

/// Whether a defined run could enter a block, as far as the block itself tells.
pub fn is_runnable(function: &Function, block: Block) -> bool {
    function.first(block).is_some_and(|first| function[first].op != Op::Unreachable)
}

/// The blocks of a function that some path leads to, but for those that are only `unreachable`, and
/// how many of them some inputs execute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockShare {
    pub all: u64,
    pub executed: u64,
}

impl BlockShare {
    /// `trials` are those of `entry`, which is `subject` or a wrapper of it.
    pub fn of(
        interpreter: &mut Interpreter,
        [entry, subject]: [FunctionId; 2],
        trials: &[Trial],
    ) -> BlockShare {
        let function = &interpreter.module().functions[subject];
        if function.layout.len() == 1 {
            return BlockShare { all: 1, executed: (!trials.is_empty()).into() };
        }
        let mut missing = Graph::of(function).order().to_vec();
        missing.retain(|&block| is_runnable(function, block));
        let (all, mut trace) = (missing.len() as u64, Trace::default());
        // The search puts those last that it found for their blocks.
        for trial in trials.iter().rev() {
            if !missing.is_empty() && interpreter.trace(entry, &trial.input, &mut trace).is_ok() {
                missing.retain(|&block| !trace.blocks.contains(&(subject, block)));
            }
        }
        BlockShare { all, executed: all - missing.len() as u64 }
    }
}

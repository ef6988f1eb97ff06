//! Reads and edits the inputs of phis edge by edge. A search of a phi for each edge would take
//! quadratic time in a block with many predecessors.

use phizz_ir::{Block, Function, Op, Value};
use rustc_hash::FxHashMap;

/// Up to this many inputs, searching a phi is quicker than indexing it.
const SHORT_PHI: usize = 32;

/// Finds the inputs of the phis of one function, which must not change.
#[derive(Default)]
pub struct Inputs(FxHashMap<Value, FxHashMap<Block, Value>>);

impl Inputs {
    /// The value that `phi` takes on the edge from a predecessor.
    pub fn get(&mut self, function: &Function, phi: Value, from: Block) -> Value {
        let node = &function[phi];
        let input = match node.blocks.len() <= SHORT_PHI {
            true => node.incoming_from(from),
            false => {
                self.0.entry(phi).or_insert_with(|| node.incoming().collect()).get(&from).copied()
            }
        };
        input.expect("a phi covers every predecessor")
    }
}

/// Changes to edges, of which phis have yet to be told: the target, the old source and a new one.
#[derive(Default)]
pub struct EdgeChanges(Vec<(Block, Block, Option<Block>)>);

impl EdgeChanges {
    /// The edge is gone, unless it is also redirected.
    pub fn remove(&mut self, from: Block, to: Block) {
        self.0.push((to, from, None));
    }

    /// The edge now comes from `new`. One edge may be given several new sources.
    pub fn redirect(&mut self, from: Block, to: Block, new: Block) {
        self.0.push((to, from, Some(new)));
    }

    /// Makes all the changes at once, so none applies to the edge that another makes.
    pub fn apply(mut self, function: &mut Function) {
        self.0.sort_unstable();
        self.0.dedup();
        for changes in self.0.chunk_by(|left, right| left.0 == right.0) {
            let mut next = function.first(changes[0].0);
            while let Some(phi) = next.filter(|&value| function[value].op == Op::Phi) {
                let node = &mut function[phi];
                let blocks = std::mem::take(&mut node.blocks);
                for (from, value) in blocks.into_iter().zip(std::mem::take(&mut node.operands)) {
                    let start = changes.partition_point(|change| change.1 < from);
                    let own = &changes[start..changes.partition_point(|change| change.1 <= from)];
                    let sources = own.iter().filter_map(|change| change.2);
                    for source in sources.chain(own.is_empty().then_some(from)) {
                        node.add_incoming(source, value);
                    }
                }
                next = function.next(phi);
            }
        }
    }
}

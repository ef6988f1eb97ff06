//! Logical graphs made from nothing but their edges, for enumeration and for fuzzing.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use phizz_engine::lanes::{Exit, Logical, LogicalBlock, Mask, Name, Phi};
use phizz_ir::Block;
use smallvec::SmallVec;

const MOST_FUZZED_NODES: usize = 48;

/// How a node ends. Its successors are the numbers of nodes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Ending {
    Return,
    Jump(usize),
    Branch { divergent: bool, to: [usize; 2] },
}

/// What a phi takes on an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Undefined,
    Zeros,
    Ones,
    /// A variable that is computed on the edge.
    Fresh,
    /// A variable that is computed on entry.
    Early,
    /// The phi of the node that the edge leaves.
    Carried,
    /// The condition that chose the edge, if there is one.
    Condition,
}

impl Operand {
    pub const ALL: [Operand; 7] = {
        use Operand::*;
        [Undefined, Zeros, Ones, Fresh, Early, Carried, Condition]
    };
}

/// A control-flow graph that starts at node 0, and in which every node can be reached.
#[derive(Clone, Debug, Default)]
pub struct Sketch(pub(super) Vec<Ending>);

impl Sketch {
    /// The graph that any bytes stand for. It may be irreducible.
    pub fn logical_from(bytes: &[u8]) -> Logical {
        let mut bytes = bytes.iter().map(|&byte| usize::from(byte));
        let (mut sketch, mut parents) = (Sketch::default(), vec![0]);
        while sketch.0.len() < parents.len() {
            let (node, kind) = (sketch.0.len(), bytes.next().unwrap_or(0));
            let mut target = || {
                let (choice, count) = (bytes.next().unwrap_or(0), parents.len());
                match choice % 4 {
                    0 | 1 if count < MOST_FUZZED_NODES => (parents.push(node), count).1,
                    2 if node + 1 < count => node + 1 + choice / 4 % (count - node - 1),
                    _ => (0..choice / 4 % 8).fold(node, |node, _| parents[node]),
                }
            };
            sketch.0.push(match kind % 8 {
                0 => Ending::Return,
                1..=3 => Ending::Jump(target()),
                kind => Ending::Branch { divergent: kind > 4, to: [target(), target()] },
            });
        }
        let mut turn = 0;
        sketch.logical(|_| {
            turn += 1;
            Operand::ALL[bytes.next().unwrap_or(turn) % Operand::ALL.len()]
        })
    }

    /// The most edges that meet in one node.
    pub(super) fn widest_join(&self) -> u32 {
        let mut counts = vec![0; self.0.len()];
        counts[0] = 1;
        for ending in &self.0 {
            match *ending {
                Ending::Return => {}
                Ending::Jump(to) => counts[to] += 1,
                Ending::Branch { to, .. } => to.into_iter().for_each(|to| counts[to] += 1),
            }
        }
        counts.into_iter().max().unwrap_or(0)
    }

    /// Adds an entry, and a block on each edge of a branch. Each node gets a divergent phi, whose
    /// operands `choose` gives by their positions, and a uniform one that is undefined on the same
    /// edges.
    pub(super) fn logical(&self, choose: impl FnMut(usize) -> Operand) -> Logical {
        let (entry, mut definitions) = (Block::new(0), PrimaryMap::<Name, Block>::new());
        let mut blocks = SecondaryMap::<Block, LogicalBlock>::new();
        for block in (0..self.0.len()).map(block_of) {
            let phi = |divergent| Phi {
                result: definitions.push(block),
                divergent,
                incoming: SmallVec::new(),
            };
            blocks[block].phis = [true, false].map(phi).into();
        }
        let [early, uniform] = [(); 2].map(|()| Mask::Name(definitions.push(entry)));
        let mut drawing =
            Drawing { logical: Logical { entry, blocks, definitions }, early, uniform, choose };
        drawing.jump(entry, 0, early, early);

        let mut arms = (self.0.len()..).map(block_of);
        for (node, &ending) in self.0.iter().enumerate() {
            let block = block_of(node);
            let carried = Mask::Name(drawing.logical.blocks[block].phis[0].result);
            match ending {
                Ending::Return => {}
                Ending::Jump(to) => drawing.jump(block, to, carried, carried),
                Ending::Branch { divergent, to } => {
                    let condition = Mask::Name(drawing.logical.definitions.push(block));
                    let to = to.map(|to| {
                        let arm = arms.next().expect("numbers do not run out");
                        drawing.jump(arm, to, carried, condition);
                        arm
                    });
                    drawing.logical.blocks[block].exit = Exit::Branch { condition, divergent, to };
                }
            }
        }
        drawing.logical
    }
}

fn block_of(node: usize) -> Block {
    Block::new(node + 1)
}

struct Drawing<F> {
    logical: Logical,
    early: Mask,
    uniform: Mask,
    choose: F,
}

impl<F: FnMut(usize) -> Operand> Drawing<F> {
    fn jump(&mut self, from: Block, node: usize, carried: Mask, condition: Mask) {
        let (Logical { blocks, definitions, .. }, to) = (&mut self.logical, block_of(node));
        let operand = match (self.choose)(blocks[to].phis[0].incoming.len()) {
            Operand::Undefined => Mask::Undefined,
            Operand::Zeros => Mask::Zeros,
            Operand::Ones => Mask::Ones,
            Operand::Fresh => Mask::Name(definitions.push(from)),
            Operand::Early => self.early,
            Operand::Carried => carried,
            Operand::Condition => condition,
        };
        let uniform = if operand == Mask::Undefined { operand } else { self.uniform };
        blocks[from].exit = Exit::Jump(to);
        blocks[to].phis[0].incoming.push((from, operand));
        blocks[to].phis[1].incoming.push((from, uniform));
    }
}

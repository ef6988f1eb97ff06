//! From the graph that one lane follows to the graph that its whole wave follows.
//!
//! A wave runs its lanes together, under the mask `exec`. A boolean is a mask too, with a bit for
//! each lane, and operations on masks ignore `exec`. [`lower`] takes a [`Logical`] graph and gives
//! a [`Linear`] one, in which:
//!
//! - Each lane is active in the [`Instruction::Run`]s of its logical path, in order, and in no
//!   others. No block runs with an empty `exec`.
//! - Where a block runs, each active lane's bit of each phi is the value that the logical phi has
//!   for that lane, unless that is undefined.
//! - There are only ordinary phis, in strict SSA form, and no critical edges.
//!
//! Both graphs are plain data and know nothing of the wave's size, so a prover can read them.

mod masks;
mod phis;
mod routes;
mod structure;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use phizz_ir::Block;
use phizz_ir::graph::Graph;
use smallvec::SmallVec;

pub(super) use self::masks::linearise;
pub(super) use self::routes::{Routes, Uniformity};
pub(super) use self::structure::{Scope, Step, Structure};
use crate::{Context, Options, Trace};

/// A value in a scalar register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);
entity_impl!(Name, "m");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mask {
    /// Any bits, which may differ from one use to the next.
    Undefined,
    Zeros,
    Ones,
    /// Only in a linear graph, and never in a phi.
    Exec,
    Name(Name),
}

/// How a block ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    Jump(Block),
    /// To the first block if the condition holds. A uniform condition holds if any of its bits is
    /// set. Only a logical branch can be divergent, and then each lane follows its own bit.
    Branch {
        condition: Mask,
        divergent: bool,
        to: [Block; 2],
    },
    #[default]
    Return,
}

impl Exit {
    pub fn successors(&self) -> &[Block] {
        match self {
            Exit::Jump(to) => std::slice::from_ref(to),
            Exit::Branch { to, .. } => to,
            Exit::Return => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Phi {
    pub result: Name,
    /// Whether each lane takes its own bit. If not, the phi moves a whole register, and the lanes
    /// that meet in it must all bring the same one, or an undefined one.
    pub divergent: bool,
    /// One for each predecessor.
    pub incoming: SmallVec<[(Block, Mask); 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct LogicalBlock {
    pub phis: Vec<Phi>,
    pub exit: Exit,
}

/// One lane's control flow, in SSA form.
///
/// - The entry has no predecessor.
/// - Each of a branch's two successors has no other predecessor, and no phis. It counts as a part
///   of the branch's loop, and if it leaves that loop it does not branch.
/// - A name that a loop defines is read outside the loop only by a phi, on an edge that leaves it.
#[derive(Clone, Debug)]
pub struct Logical {
    pub entry: Block,
    pub blocks: SecondaryMap<Block, LogicalBlock>,
    /// The block that defines each name. One that is no phi gets a new value whenever its block
    /// runs, with junk in the bits of inactive lanes.
    pub definitions: PrimaryMap<Name, Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    /// `left & !right`
    AndNot,
    /// `left | !right`
    OrNot,
}

/// Each result is a name, or `exec`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// The active lanes run the code of a logical block.
    Run(Block),
    Copy {
        result: Mask,
        source: Mask,
    },
    Logic {
        logic: Logic,
        result: Mask,
        left: Mask,
        right: Mask,
    },
}

#[derive(Clone, Debug)]
pub struct LinearPhi {
    pub result: Name,
    /// In the order of the predecessors.
    pub operands: SmallVec<[Mask; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct LinearBlock {
    /// A loop's header has two: its entry, then the loop's last block.
    pub predecessors: SmallVec<[Block; 2]>,
    pub phis: Vec<LinearPhi>,
    pub instructions: SmallVec<[Instruction; 3]>,
    pub exit: Exit,
}

/// The wave's control flow. Its blocks are in program order, from the entry, where `exec` has all
/// the lanes. Only the edge that closes a loop goes backwards.
#[derive(Clone, Debug)]
pub struct Linear {
    pub blocks: PrimaryMap<Block, LinearBlock>,
    /// The number of names. Those of the logical graph come first, and keep their meaning.
    pub names: usize,
}

/// Lowers a graph as the wave targets do, or names what they cannot take in it.
pub fn lower(logical: &Logical, options: &Options, trace: &mut Trace) -> Result<Linear, String> {
    let capacity = logical.blocks.keys().len().max(logical.entry.as_u32() as usize + 1);
    let targets = logical.blocks.values().flat_map(|block| block.exit.successors());
    let capacity = targets.fold(capacity, |most, to| most.max(to.as_u32() as usize + 1));
    let graph =
        Graph::new(capacity, logical.entry, |block| logical.blocks[block].exit.successors());
    let structure = Structure::new(graph)?;
    let routes = Routes::new(&structure, &mut &*logical);
    Ok(linearise(logical, &structure, &routes, &mut Context { options, trace }))
}

impl Uniformity for &Logical {
    fn visit(&mut self, _: Block, _: &Routes) -> bool {
        false
    }

    fn branches_apart(&self, block: Block) -> bool {
        matches!(self.blocks[block].exit, Exit::Branch { divergent: true, .. })
    }
}

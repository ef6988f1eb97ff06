//! Proves the lowering of every small graph.
//!
//! A graph's size is its number of edges. Nodes are numbered in the order in which edges first
//! reach them, so each graph comes up once. That takes in all structured control flow, with breaks,
//! continues and returns from any depth, and with each branch both uniform and divergent. Each
//! graph is lowered often enough for each of its phis to have every mix of operands.

use phizz_engine::lanes::{Linear, Logical};
use phizz_ir::graph::{Dominators, Graph};
use phizz_verify::{Effort, Verdict};

use super::sketch::{Ending, Operand, Sketch};
use super::{listing, prove};

/// Undefined, both constants, and variables from both near and far.
const OPERANDS: &[Operand] = Operand::ALL.split_at(5).0;

/// What became of the graphs.
#[derive(Clone, Debug)]
pub struct Census {
    pub graphs: u64,
    pub lowerings: u64,
    /// A refutation has the listing of the first graph that failed.
    pub verdict: Verdict<String>,
}

impl Census {
    pub const EMPTY: Census = Census { graphs: 0, lowerings: 0, verdict: Verdict::Proved };

    pub fn and(self, other: Census) -> Census {
        Census {
            graphs: self.graphs + other.graphs,
            lowerings: self.lowerings + other.lowerings,
            verdict: self.verdict.and(other.verdict),
        }
    }
}

/// Goes through the reducible graphs of up to `edges` edges, from the smallest, and takes those
/// whose numbers `is_mine` holds of. It stops at a refutation.
pub fn prove_all(
    edges: u32,
    effort: Effort,
    mut is_mine: impl FnMut(u64) -> bool,
    mut lower: impl FnMut(&Logical) -> Result<Linear, String>,
) -> Census {
    let (mut census, mut numbers) = (Census::EMPTY, 0..);
    let mut visit = |sketch: &Sketch| {
        if numbers.next().is_some_and(&mut is_mine) && is_reducible(sketch) {
            census = census.clone().and(prove_mixes(sketch, effort, &mut lower));
        }
        !matches!(census.verdict, Verdict::Refuted(_))
    };
    let _ = (0..=edges).all(|size| complete(&mut Sketch::default(), 1, size, &mut visit));
    census
}

/// Ends the remaining ones of `nodes` in every way that takes exactly `edges`, while `visit` holds.
fn complete(
    sketch: &mut Sketch,
    nodes: usize,
    edges: u32,
    visit: &mut impl FnMut(&Sketch) -> bool,
) -> bool {
    if sketch.0.len() == nodes {
        return edges > 0 || visit(sketch);
    }
    let mut endings = vec![(Ending::Return, nodes, 0)];
    for first in 0..=nodes {
        let nodes = nodes.max(first + 1);
        endings.push((Ending::Jump(first), nodes, 1));
        for (second, divergent) in (0..=nodes).flat_map(|to| [(to, false), (to, true)]) {
            endings.push((
                Ending::Branch { divergent, to: [first, second] },
                nodes.max(second + 1),
                2,
            ));
        }
    }
    endings.into_iter().filter(|&(_, _, cost)| cost <= edges).all(|(ending, nodes, cost)| {
        sketch.0.push(ending);
        let goes_on = complete(sketch, nodes, edges - cost, visit);
        sketch.0.pop();
        goes_on
    })
}

fn is_reducible(sketch: &Sketch) -> bool {
    let Logical { entry, blocks, .. } = &sketch.logical(|_| Operand::Undefined);
    let graph = Graph::new(blocks.keys().len(), *entry, |block| blocks[block].exit.successors());
    let dominators = Dominators::new(&graph);
    graph.order().iter().all(|&from| {
        let mut successors = graph.successors(from).iter();
        successors.all(|&to| !graph.is_retreating(from, to) || dominators.dominates(to, from))
    })
}

fn prove_mixes(
    sketch: &Sketch,
    effort: Effort,
    lower: &mut impl FnMut(&Logical) -> Result<Linear, String>,
) -> Census {
    let (mut census, kinds) = (Census { graphs: 1, ..Census::EMPTY }, OPERANDS.len() as u64);
    for mix in 0..kinds.pow(sketch.widest_join()) {
        let logical = sketch
            .logical(|position| OPERANDS[(mix / kinds.pow(position as u32) % kinds) as usize]);
        let verdict = match lower(&logical) {
            Ok(linear) => prove(&logical, &linear, effort)
                .map(|divergence| format!("{divergence}\n{}", listing(&logical, &linear))),
            Err(cause) => Verdict::Unknown(format!("a graph was not lowered: {cause}")),
        };
        census = census.and(Census { graphs: 0, lowerings: 1, verdict });
        if matches!(census.verdict, Verdict::Refuted(_)) {
            break;
        }
    }
    census
}

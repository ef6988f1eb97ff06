//! Gives a function the form of a logical graph: each arm of a branch is a block of its own, and
//! values leave loops through phis.

use cranelift_entity::SecondaryMap;
use phizz_ir::graph::Graph;
use phizz_ir::{Block, Builder, Function, Node, Op, Position, Type, Value};
use rustc_hash::FxHashMap;

use super::lanes::{Scope, Structure};
use crate::loops::Loops;
use crate::phis::EdgeChanges;
use crate::ssa::{Reaching, Updater};
use crate::{Context, Rule};

/// An operand: its value, its user, and its index there.
type Use = (Value, Value, usize);

pub fn normalise(function: &mut Function, context: &mut Context) -> Result<Structure, String> {
    split_edges(function);
    let structure = Structure::new(Graph::of(function))?;
    close_loops(function, &structure, context);
    Ok(structure)
}

/// An arm stays in its branch's loop, so the code that follows a loop must not be an arm. Of
/// several exits, those that only jump or return may stay: they are the loop's break blocks.
fn split_edges(function: &mut Function) {
    let graph = Graph::of(function);
    let loops = Loops::new(&graph);
    let header = |block| loops.innermost(block).map(|data| data.header);
    let mut edges = EdgeChanges::default();
    for &block in graph.order() {
        let terminator = function.terminator(block);
        let &[first, second] = &function[terminator].blocks[..] else { continue };
        if first == second {
            function[terminator] = Node::new(Op::Jump, Type::Void, &[]).with_blocks(&[first]);
            continue;
        }
        let has_one_exit = loops.innermost(block).is_some_and(|data| data.exits == 1);
        for (index, to) in [first, second].into_iter().enumerate() {
            let follows_loop =
                header(to) != header(block) && (has_one_exit || graph.successors(to).len() > 1);
            if graph.predecessors(to).len() > 1 || follows_loop {
                let arm = function.add_block();
                Builder::new(function, Position::End(arm)).jump(to);
                function[terminator].blocks[index] = arm;
                edges.redirect(block, to, arm);
            }
        }
    }
    edges.apply(function);
}

/// Each round takes the values that escape one loop further out.
fn close_loops(function: &mut Function, structure: &Structure, context: &mut Context) {
    let mut exits = SecondaryMap::<Scope, Vec<Block>>::new();
    let mut uses = Vec::new();
    for &block in structure.graph.order() {
        if let [_] = structure.graph.successors(block) {
            let target = structure.scopes[structure.target(block)].opened;
            let outwards = structure.outwards(structure.loop_of(block));
            let left = outwards.take_while(|&scope| !structure.holds(scope, target));
            left.for_each(|scope| exits[scope].push(block));
        }
        function.instructions(block).for_each(|user| escapes(function, structure, user, &mut uses));
    }

    let mut updater = Updater::new(&structure.graph);
    while !uses.is_empty() {
        uses.sort_unstable();
        let mut users = Vec::new();
        for uses in uses.chunk_by(|left, right| left.0 == right.0) {
            let home = function.block_of(uses[0].0).expect("only an instruction is in a loop");
            let readers = uses.iter().map(|&(_, user, index)| reader(function, user, index));
            updater.solve(exits[structure.loop_of(home)].iter().copied(), readers);
            let (value, phis) = (uses[0].0, FxHashMap::default());
            let graph = &structure.graph;
            let mut closer = Closer { function, graph, updater: &updater, value, phis };
            closer.rewrite(uses);
            users.extend(uses.iter().map(|&(_, user, _)| user).chain(closer.phis.into_values()));
            context.count(Rule::ExitPhi);
        }
        users.sort_unstable();
        users.dedup();
        uses.clear();
        users.into_iter().for_each(|user| escapes(function, structure, user, &mut uses));
    }
}

/// The block that reads an operand, which for a phi is a predecessor.
fn reader(function: &Function, user: Value, index: usize) -> Block {
    match function[user].op {
        Op::Phi => function[user].blocks[index],
        _ => function.block_of(user).expect("a user is in a block"),
    }
}

/// Adds the operands that `user` reads outside the loop that defines them.
fn escapes(function: &Function, structure: &Structure, user: Value, uses: &mut Vec<Use>) {
    for (index, &operand) in function[user].operands.iter().enumerate() {
        let Some(home) = function.block_of(operand) else { continue };
        let position = structure.position(reader(function, user, index));
        if !structure.holds(structure.loop_of(home), position) {
            uses.push((operand, user, index));
        }
    }
}

/// Takes one value out of its loop. The updater sees each exit as a definition.
struct Closer<'a> {
    function: &'a mut Function,
    graph: &'a Graph,
    updater: &'a Updater<'a>,
    value: Value,
    phis: FxHashMap<Block, Value>,
}

impl Closer<'_> {
    fn rewrite(&mut self, uses: &[Use]) {
        for block in self.updater.phis() {
            let phi = self.phi(block);
            for &from in self.graph.predecessors(block) {
                let incoming = match self.updater.on_exit(from) {
                    Reaching::Definition(exit) if exit == from => self.value,
                    reaching => self.outside(reaching),
                };
                self.function[phi].add_incoming(from, incoming);
            }
        }
        for &(_, user, index) in uses {
            let reaching = self.updater.on_entry(reader(self.function, user, index));
            self.function[user].operands[index] = self.outside(reaching);
        }
    }

    /// An exit that meets no other still needs a phi, since lanes take it at different times.
    fn outside(&mut self, reaching: Reaching) -> Value {
        let exit = match reaching {
            Reaching::Phi(block) => return self.phi(block),
            Reaching::Definition(exit) => exit,
        };
        let block = self.graph.successors(exit)[0];
        let phi = self.phi(block);
        if self.function[phi].operands.is_empty() {
            for &from in self.graph.predecessors(block) {
                self.function[phi].add_incoming(from, if from == exit { self.value } else { phi });
            }
        }
        phi
    }

    fn phi(&mut self, block: Block) -> Value {
        *self.phis.entry(block).or_insert_with(|| {
            let ty = self.function[self.value].ty;
            Builder::new(self.function, Position::Start(block)).instruction(Op::Phi, ty, &[])
        })
    }
}

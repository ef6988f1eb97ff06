//! Follows what is alive along a depth-first walk of the blocks.
//!
//! If the paths that meet agree on what is alive, then one visit to each block stands for every
//! path, in any graph. They are compared by a fingerprint of the set, and the walk undoes its
//! changes as it backs out, so an instruction or an edge costs the same however much is alive.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::kinds::{Kind, Kinds, Transfer};
use super::{OwnershipOp, fault};
use crate::graph::Graph;
use crate::validate::Violation;
use crate::{Block, Op, Value};

type Check = Result<(), Violation>;

const OUTLIVES: &str = "a borrow outlives its owner";

struct Walk<'a> {
    graph: &'a Graph,
    kinds: &'a Kinds<'a>,
    alive: Vec<bool>,
    /// How many of the borrows that are alive need each value.
    borrowers: Vec<u32>,
    fingerprint: u64,
    /// The values that began or ended on the way here.
    changes: Vec<Value>,
}

pub fn check(graph: &Graph, kinds: &Kinds) -> Check {
    let relevant = graph.leading_to(|block| kinds.concerned[block]);
    let mut second = Walk::new(graph, kinds);
    let Some(join) = second.run(&relevant, None)? else { return Ok(()) };
    let mut first = Walk::new(graph, kinds);
    first.run(&relevant, Some(join))?;
    let differs = first.alive.iter().zip(&second.alive).position(|(left, right)| left != right);
    let value = Value::new(differs.expect("the sets have different fingerprints"));
    match kinds.of(value) {
        Kind::Owned => {
            fault(value, "an owned value is consumed on only some of the paths that meet")
        }
        _ => fault(value, "a borrow ends on only some of the paths that meet"),
    }
}

/// What a value adds to a fingerprint, by the mixing steps of SplitMix64.
fn scatter(value: Value) -> u64 {
    let bits = (value.index() as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph, kinds: &'a Kinds) -> Walk<'a> {
        let count = kinds.function.value_capacity();
        let (alive, borrowers) = (vec![false; count], vec![0; count]);
        Walk { graph, kinds, alive, borrowers, fingerprint: 0, changes: Vec::new() }
    }

    /// Stops on entering `goal`, or a block whose paths disagree, and gives that block.
    fn run(
        &mut self,
        relevant: &SecondaryMap<Block, bool>,
        goal: Option<Block>,
    ) -> Result<Option<Block>, Violation> {
        let function = self.kinds.function;
        function.parameters().try_for_each(|parameter| self.begin(parameter))?;
        let mut on_entry = SecondaryMap::<Block, Option<u64>>::with_capacity(relevant.capacity());
        let mut edges = Vec::new();
        self.visit(function.entry(), &mut edges)?;
        while let Some((from, to, changes)) = edges.pop() {
            if !relevant[to] {
                continue;
            }
            while self.changes.len() > changes {
                let value = self.changes.pop().expect("there are changes");
                self.flip(value);
            }
            self.cross(self.kinds.transfers(from, to))?;
            match on_entry[to].replace(self.fingerprint) {
                Some(earlier) if earlier == self.fingerprint => {}
                None if Some(to) != goal => self.visit(to, &mut edges)?,
                _ => return Ok(Some(to)),
            }
        }
        Ok(None)
    }

    /// Notes each edge that leaves a block, with the number of changes up to there.
    fn visit(&mut self, block: Block, edges: &mut Vec<(Block, Block, usize)>) -> Check {
        let function = self.kinds.function;
        if self.kinds.concerned[block] {
            let mut others = function.instructions(block).filter(|&at| function[at].op != Op::Phi);
            others.try_for_each(|instruction| self.step(instruction))?;
        }
        edges
            .extend(self.graph.successors(block).iter().map(|&to| (block, to, self.changes.len())));
        Ok(())
    }

    fn step(&mut self, instruction: Value) -> Check {
        use OwnershipOp::*;
        let (kinds, node) = (self.kinds, &self.kinds.function[instruction]);
        for (position, &operand) in node.operands.iter().enumerate() {
            if kinds.is_trivial(operand) {
                continue;
            }
            let is_base = matches!(node.op, Op::InsertValue(_)) && position == 0;
            match (node.op, kinds.of(instruction)) {
                (Op::Ownership(DestroyAt), _) if kinds.function[operand].op.is_constant() => {}
                (Op::Ownership(DestroyAt), _) => {
                    return fault(instruction, "the first argument must be `poison`");
                }
                // Its roots are checked where the finished aggregate is used.
                _ if is_base && kinds.of(operand) != Kind::Owned => {}
                _ if !is_base && !kinds.is_complete(operand) => {
                    return fault(
                        instruction,
                        "a reference is constant, or missing from its aggregate",
                    );
                }
                (Op::Ownership(Read | Copy | Borrow), _)
                | (Op::ExtractValue(_) | Op::InsertValue(_), Kind::None | Kind::Derived) => {
                    self.read(instruction, operand)?;
                }
                (op, _) => {
                    let is_borrow = op == Op::Ownership(EndBorrow);
                    self.end(
                        instruction,
                        operand,
                        if is_borrow { Kind::Borrow } else { Kind::Owned },
                    )?;
                    self.require_unborrowed(instruction, operand)?;
                }
            }
        }
        if node.op == Op::Return { self.require_nothing_alive() } else { self.begin(instruction) }
    }

    /// All the phis of a block take their operands at once.
    fn cross(&mut self, transfers: &[Transfer]) -> Check {
        for &Transfer { phi, operand } in transfers {
            if !self.kinds.is_complete(operand) {
                return fault(phi, "a reference is constant, or missing from its aggregate");
            }
            self.end(phi, operand, self.kinds.of(phi))?;
        }
        transfers.iter().try_for_each(|edge| self.require_unborrowed(edge.phi, edge.operand))?;
        transfers.iter().try_for_each(|transfer| self.begin(transfer.phi))?;
        for &Transfer { phi, .. } in transfers {
            if self.kinds.owners(phi).iter().any(|owner| !self.alive[owner.index()]) {
                return fault(phi, OUTLIVES);
            }
        }
        Ok(())
    }

    fn read(&self, user: Value, value: Value) -> Check {
        match self.kinds.roots(value).iter().find(|root| !self.alive[root.index()]) {
            None => Ok(()),
            Some(&root) if self.kinds.of(root) == Kind::Owned => {
                fault(user, "an owned value is used after it is consumed")
            }
            Some(_) => fault(user, "a borrowed value is used after its borrow ends"),
        }
    }

    fn begin(&mut self, value: Value) -> Check {
        match self.kinds.of(value) {
            Kind::None | Kind::Derived => {}
            _ if self.alive[value.index()] => return self.leak(value),
            _ => self.change(value),
        }
        Ok(())
    }

    fn end(&mut self, user: Value, value: Value, kind: Kind) -> Check {
        match (kind, self.kinds.of(value) == kind, self.alive[value.index()]) {
            (Kind::Owned, false, _) => return fault(user, "a borrowed value is consumed"),
            (_, false, _) => return fault(user, "only a borrow itself can be ended or reborrowed"),
            (Kind::Owned, _, false) => return fault(user, "an owned value is consumed twice"),
            (_, _, false) => return fault(user, "a borrow ends twice"),
            _ => self.change(value),
        }
        Ok(())
    }

    fn require_unborrowed(&self, user: Value, value: Value) -> Check {
        if self.borrowers[value.index()] > 0 { fault(user, OUTLIVES) } else { Ok(()) }
    }

    fn require_nothing_alive(&self) -> Check {
        let first = || self.alive.iter().position(|&alive| alive).map(Value::new);
        (self.fingerprint != 0).then(first).flatten().map_or(Ok(()), |value| self.leak(value))
    }

    fn leak(&self, value: Value) -> Check {
        match self.kinds.of(value) {
            Kind::Owned => fault(value, "an owned value leaks"),
            _ => fault(value, "a borrow never ends"),
        }
    }

    fn change(&mut self, value: Value) {
        self.flip(value);
        self.changes.push(value);
    }

    fn flip(&mut self, value: Value) {
        self.alive[value.index()] ^= true;
        self.fingerprint ^= scatter(value);
        for owner in self.kinds.owners(value) {
            let count = &mut self.borrowers[owner.index()];
            *count = if self.alive[value.index()] { *count + 1 } else { *count - 1 };
        }
    }
}

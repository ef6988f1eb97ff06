//! Runs lowered graphs on a model of a wave, beside each lane's own walk of the logical graph.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use phizz_engine::lanes::{
    Exit, Instruction, Linear, Logic, Logical, LogicalBlock, Mask, Name, Phi, lower,
};
use phizz_engine::{Isa, Options, Rule, Switch, Trace};
use phizz_ir::Block;
use phizz_ir::graph::{Dominators, Graph};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const LANES: usize = 8;
const GRAPHS: usize = 4000;
const LONGEST_RUN: usize = 600;

/// The successors of each block of a reducible graph, whose branches have arms of their own.
fn edges(random: &mut TestRng) -> Vec<Vec<Block>> {
    let count = random.random_range(2..12);
    let mut edges = vec![Vec::new(); count];
    for (from, successors) in edges.iter_mut().enumerate().take(count - 1) {
        successors.push(Block::new(random.random_range(from + 1..count.min(from + 3))));
        if random.random() {
            successors.push(Block::new(random.random_range(from + 1..count)));
        }
    }
    let graph = Graph::new(count, Block::new(0), |block| &edges[block.index()]);
    let dominators = Dominators::new(&graph);
    for &block in &graph.order()[1..] {
        let header = Block::new(random.random_range(1..=block.index()));
        let successors = &mut edges[block.index()];
        if successors.len() == 1 && dominators.dominates(header, block) {
            successors.push(header);
        }
    }
    for from in 0..count {
        if let [first, second] = edges[from][..] {
            edges[from] = vec![Block::new(edges.len()), Block::new(edges.len() + 1)];
            edges.extend([vec![first], vec![second]]);
        }
    }
    edges
}

fn logical(random: &mut TestRng) -> Logical {
    let (edges, entry) = (edges(random), Block::new(0));
    let graph = Graph::new(edges.len(), entry, |block| &edges[block.index()]);
    let mut definitions = PrimaryMap::new();
    let mut blocks = SecondaryMap::<Block, LogicalBlock>::new();
    let is_arm = |block| graph.predecessors(block).iter().any(|from| edges[from.index()].len() > 1);
    for &block in graph.order() {
        for _ in 0..if block == entry || is_arm(block) { 0 } else { 2 } {
            let phi = Phi {
                result: definitions.push(block),
                divergent: true,
                incoming: [].into_iter().collect(),
            };
            blocks[block].phis.push(phi);
        }
    }
    for &block in graph.order() {
        blocks[block].exit = match edges[block.index()][..] {
            [] => Exit::Return,
            [to] => Exit::Jump(to),
            _ => Exit::Branch {
                condition: Mask::Name(definitions.push(block)),
                divergent: random.random_ratio(2, 3),
                to: [0, 1].map(|index| edges[block.index()][index]),
            },
        };
        let Exit::Jump(to) = blocks[block].exit else { continue };
        let owner = if is_arm(block) { graph.predecessors(block)[0] } else { block };
        for index in 0..blocks[to].phis.len() {
            let operand = match random.random_range(0..8) {
                0 => Mask::Undefined,
                1 => Mask::Zeros,
                2 => Mask::Ones,
                3 => Mask::Name(definitions.push(entry)),
                4 | 5 if owner != entry => {
                    Mask::Name(blocks[owner].phis[random.random_range(0..2)].result)
                }
                _ => Mask::Name(definitions.push(block)),
            };
            blocks[to].phis[index].incoming.push((block, operand));
        }
    }
    Logical { entry, blocks, definitions }
}

#[derive(Clone)]
struct Lane {
    next: Option<Block>,
    /// Its bit of each name, unless that is undefined.
    bits: SecondaryMap<Name, Option<bool>>,
}

impl Lane {
    fn leave(&mut self, logical: &Logical, block: Block) {
        let read = |mask| match mask {
            Mask::Name(name) => self.bits[name],
            _ => (mask != Mask::Undefined).then_some(mask == Mask::Ones),
        };
        self.next = match logical.blocks[block].exit {
            Exit::Jump(to) => Some(to),
            Exit::Branch { condition, to, .. } => {
                Some(to[usize::from(read(condition) != Some(true))])
            }
            Exit::Return => None,
        };
        let phis = self.next.iter().flat_map(|&to| &logical.blocks[to].phis);
        let operand = |phi: &Phi| phi.incoming.iter().find(|edge| edge.0 == block).unwrap().1;
        let values: Vec<_> = phis.map(|phi| (phi.result, read(operand(phi)))).collect();
        values.into_iter().for_each(|(name, bit)| self.bits[name] = bit);
    }
}

struct Wave<'a> {
    logical: &'a Logical,
    random: &'a mut TestRng,
    exec: u8,
    masks: SecondaryMap<Name, Option<u8>>,
    lanes: Vec<Lane>,
}

impl Wave<'_> {
    fn read(&mut self, mask: Mask) -> u8 {
        match mask {
            Mask::Undefined => self.random.random(),
            Mask::Zeros => 0,
            Mask::Ones => u8::MAX,
            Mask::Exec => self.exec,
            Mask::Name(name) => self.masks[name].expect("a name is defined before it is read"),
        }
    }

    fn write(&mut self, result: Mask, bits: u8) {
        match result {
            Mask::Name(name) => self.masks[name] = Some(bits),
            _ => self.exec = bits,
        }
    }

    fn run(&mut self, block: Block) -> Result<(), &'static str> {
        let LogicalBlock { phis, exit } = &self.logical.blocks[block];
        let active: Vec<_> = (0..LANES).filter(|lane| self.exec >> lane & 1 != 0).collect();
        if active.is_empty() || active.iter().any(|&lane| self.lanes[lane].next != Some(block)) {
            return Err("the wrong lanes are active");
        }
        for (name, _) in self.logical.definitions.iter().filter(|&(_, &home)| home == block) {
            let is_phi = phis.iter().any(|phi| phi.result == name);
            let bits = match *exit {
                _ if is_phi => self.read(Mask::Name(name)),
                Exit::Branch { divergent: false, condition, .. }
                    if condition == Mask::Name(name) =>
                {
                    [0, u8::MAX][self.random.random_range(0..2)]
                }
                _ => self.read(Mask::Undefined),
            };
            self.masks[name] = Some(bits);
            for &lane in &active {
                let (known, bit) = (&mut self.lanes[lane].bits[name], bits >> lane & 1 != 0);
                if !is_phi {
                    *known = Some(bit);
                } else if *known == Some(!bit) {
                    return Err("a phi has the wrong bit");
                }
            }
        }
        active.into_iter().for_each(|lane| self.lanes[lane].leave(self.logical, block));
        Ok(())
    }

    fn execute(&mut self, instruction: Instruction) -> Result<(), &'static str> {
        let (result, bits) = match instruction {
            Instruction::Run(block) => return self.run(block),
            Instruction::Copy { result, source } => (result, self.read(source)),
            Instruction::Logic { logic, result, left, right } => {
                let (left, right) = (self.read(left), self.read(right));
                let right =
                    if matches!(logic, Logic::AndNot | Logic::OrNot) { !right } else { right };
                (
                    result,
                    if matches!(logic, Logic::And | Logic::AndNot) {
                        left & right
                    } else {
                        left | right
                    },
                )
            }
        };
        self.write(result, bits);
        Ok(())
    }
}

fn simulate(logical: &Logical, linear: &Linear, random: &mut TestRng) -> Result<(), &'static str> {
    let lanes = vec![Lane { next: Some(logical.entry), bits: SecondaryMap::new() }; LANES];
    let mut wave = Wave { logical, random, exec: u8::MAX, masks: SecondaryMap::new(), lanes };
    let mut block = Block::new(0);
    for _ in 0..LONGEST_RUN {
        linear.blocks[block].instructions.iter().try_for_each(|&step| wave.execute(step))?;
        let next = match linear.blocks[block].exit {
            Exit::Jump(to) => to,
            Exit::Branch { condition, to, .. } => to[usize::from(wave.read(condition) == 0)],
            Exit::Return if wave.lanes.iter().all(|lane| lane.next.is_none()) => break,
            Exit::Return => return Err("a lane is left behind"),
        };
        let data = &linear.blocks[next];
        let edge = data.predecessors.iter().position(|&from| from == block).unwrap();
        let values: Vec<_> = data.phis.iter().map(|phi| wave.read(phi.operands[edge])).collect();
        data.phis.iter().zip(values).for_each(|(phi, bits)| wave.masks[phi.result] = Some(bits));
        block = next;
    }
    Ok(())
}

/// Lowers and runs the same graphs each time. Returns what went wrong, and the rules applied.
fn trial(
    count: usize,
    disabled: &[Switch],
    plant: impl Fn(&mut Linear),
) -> (Vec<&'static str>, Trace) {
    let options = Options { disabled: disabled.to_vec(), ..Options::new(Isa::Wave32) };
    let random = &mut TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let mut trace = Trace::default();
    let failures = (0..count).filter_map(|_| {
        let logical = logical(random);
        let mut linear = lower(&logical, &options, &mut trace).unwrap();
        plant(&mut linear);
        (0..4).find_map(|_| simulate(&logical, &linear, random).err())
    });
    (failures.collect(), trace)
}

#[test]
fn each_lane_follows_its_path_and_gets_its_bits() {
    let (failures, trace) = trial(GRAPHS, &[], |_| {});
    assert_eq!(failures, [""; 0]);
    let counts =
        phizz_engine::Rule::of(Isa::Wave32).map(|it| (<&str>::from(it), trace.counters.get(it)));
    let unreached = counts.filter(|&(name, count)| {
        count == 0 && ["merge-", "mask-", "empty-"].iter().any(|kind| name.starts_with(kind))
    });
    assert_eq!(unreached.collect::<Vec<_>>(), []);
}

#[test]
fn phis_of_undefined_values_cost_full_merges_and_change_nothing() {
    let [(_, on), (failures, off)] =
        [&[][..], &[Switch::UndefLanePhis]].map(|disabled| trial(GRAPHS, disabled, |_| {}));
    assert_eq!(failures, [""; 0]);
    let full_merges = |trace: Trace| trace.counters.get(Rule::MergeValueIntoVariable);
    assert!(full_merges(on) < full_merges(off));
}

#[test]
fn the_model_sees_lanes_lost_around_a_loop() {
    let (failures, _) = trial(GRAPHS / 10, &[], |linear| {
        for (block, data) in &mut linear.blocks {
            if data.predecessors.iter().any(|&from| from >= block) {
                data.phis.iter_mut().for_each(|phi| phi.operands[1] = phi.operands[0]);
            }
        }
    });
    assert!(failures.contains(&"a phi has the wrong bit"));
    assert!(failures.contains(&"the wrong lanes are active"));
}

#[test]
fn an_irreducible_graph_is_refused() {
    let mut blocks = SecondaryMap::<Block, LogicalBlock>::new();
    let [entry, left, right, first, second] = [0, 1, 2, 3, 4].map(Block::new);
    blocks[entry].exit = Exit::Branch { condition: Mask::Ones, divergent: true, to: [left, right] };
    for (from, to) in [(left, first), (right, second), (first, second), (second, first)] {
        blocks[from].exit = Exit::Jump(to);
    }
    let logical = Logical { entry, blocks, definitions: PrimaryMap::new() };
    let refusal = lower(&logical, &Options::new(Isa::Wave64), &mut Trace::default());
    assert_eq!(refusal.unwrap_err(), "an irreducible loop");
}

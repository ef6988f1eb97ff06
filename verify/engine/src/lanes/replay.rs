//! Runs both graphs on concrete masks, in search of a run on which they differ.
//!
//! A run has only a few lanes. It stands for that of a full wave in which the others repeat one of
//! them, bit for bit, which changes the outcome of no test.

use std::fmt;

use cranelift_entity::SecondaryMap;
use phizz_engine::lanes::{Exit, Instruction, Linear, Logic, Logical, Mask, Name, Phi};
use phizz_ir::Block;
use phizz_verify::Effort;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::survey::{Survey, operand};

const MOST_LANES: usize = 4;
const MOST_TRIALS: u64 = 4000;
/// The search goes on for a shorter run until it has seen this many.
const ENOUGH_FAILURES: usize = 16;
/// The chances in 32 that a new bit is set. The extreme ones reach the ends of long chains of tests.
const BIASES: [u32; 7] = [16, 16, 16, 6, 26, 1, 31];

/// A run on which the wave departs from its lanes' logical graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// The logical blocks that each lane has run by then. Any further lanes repeat the last.
    pub paths: Vec<Vec<Block>>,
    pub problem: String,
}

impl Divergence {
    /// The number of blocks that the lanes run in all.
    pub fn size(&self) -> usize {
        self.paths.iter().map(Vec::len).sum()
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.problem)?;
        for (lane, path) in self.paths.iter().enumerate() {
            write!(formatter, "; lane {lane} has run")?;
            path.iter().try_for_each(|block| write!(formatter, " {block}"))?;
            formatter.write_str(if path.is_empty() { " nothing" } else { "" })?;
        }
        Ok(())
    }
}

/// Looks for a failing run without trying a proof first. Finding none proves nothing.
pub fn search(logical: &Logical, linear: &Linear, effort: Effort) -> Option<Divergence> {
    refute(&Survey::new(logical, linear).ok()?, effort)
}

/// A unit of effort is one linear block of one run.
pub fn refute(survey: &Survey, effort: Effort) -> Option<Divergence> {
    let is_uniform = &uniform_names(survey.logical);
    let longest = 100 + 8 * survey.linear.blocks.len();
    let trials = (u64::from(effort.0) / longest as u64).min(MOST_TRIALS);
    let failures = (0..trials).filter_map(|trial| {
        let mut random = SmallRng::seed_from_u64(trial);
        let next = Some(survey.logical.entry);
        let lane = Lane { next, path: Vec::new(), values: SecondaryMap::new() };
        let lanes = vec![lane; random.random_range(1..=MOST_LANES)];
        let bias = BIASES[random.random_range(0..BIASES.len())];
        let (all, registers) = ((1 << lanes.len()) - 1, SecondaryMap::new());
        let mut wave = Wave { survey, is_uniform, random, bias, all, exec: all, registers, lanes };
        let Err(Stop::Wrong(problem)) = wave.follow(longest) else { return None };
        Some(Divergence { paths: wave.lanes.into_iter().map(|lane| lane.path).collect(), problem })
    });
    failures.take(ENOUGH_FAILURES).min_by_key(|failure| (failure.paths.len(), failure.size()))
}

/// The names that the graph takes to be the same in all lanes.
fn uniform_names(logical: &Logical) -> SecondaryMap<Name, bool> {
    let mut is_uniform = SecondaryMap::new();
    for block in logical.blocks.values() {
        let phis = block.phis.iter().filter(|phi| !phi.divergent);
        let condition = match block.exit {
            Exit::Branch { condition, divergent: false, .. } => Some(condition),
            _ => None,
        };
        for mask in phis.flat_map(|phi| &phi.incoming).map(|edge| edge.1).chain(condition) {
            if let Mask::Name(name) = mask {
                is_uniform[name] = true;
            }
        }
    }
    is_uniform
}

enum Stop {
    Wrong(String),
    /// The logical graph gives this run no meaning.
    Meaningless,
}

#[derive(Clone)]
struct Lane {
    next: Option<Block>,
    path: Vec<Block>,
    /// Whole masks, of which a divergent use reads the lane's own bit. `None` is undefined.
    values: SecondaryMap<Name, Option<u8>>,
}

struct Wave<'a> {
    survey: &'a Survey<'a>,
    is_uniform: &'a SecondaryMap<Name, bool>,
    random: SmallRng,
    bias: u32,
    all: u8,
    exec: u8,
    registers: SecondaryMap<Name, Option<u8>>,
    lanes: Vec<Lane>,
}

impl Wave<'_> {
    fn follow(&mut self, longest: usize) -> Result<(), Stop> {
        let (survey, mut block) = (self.survey, Block::from_u32(0));
        for _ in 0..longest {
            let data = &survey.linear.blocks[block];
            data.instructions.iter().try_for_each(|&instruction| self.execute(instruction))?;
            let next = match data.exit {
                Exit::Jump(to) => to,
                Exit::Branch { condition, to, .. } => to[usize::from(self.read(condition) == 0)],
                Exit::Return => return self.finish(),
            };
            let moved: Vec<_> =
                survey.moves(block, next).map(|(to, from)| (to, self.read(from))).collect();
            moved.into_iter().for_each(|(name, bits)| self.registers[name] = Some(bits));
            block = next;
        }
        Ok(())
    }

    fn finish(&self) -> Result<(), Stop> {
        let mut waiting =
            self.lanes.iter().enumerate().filter_map(|(at, lane)| Some((at, lane.next?)));
        waiting.next().map_or(Ok(()), |(lane, next)| {
            Err(Stop::Wrong(format!("the wave returns while lane {lane} waits for {next}")))
        })
    }

    fn read(&mut self, mask: Mask) -> u8 {
        let junk = self.random.random::<u8>() & self.all;
        match mask {
            Mask::Undefined => junk,
            Mask::Zeros => 0,
            Mask::Ones => self.all,
            Mask::Exec => self.exec,
            Mask::Name(name) => *self.registers[name].get_or_insert(junk),
        }
    }

    fn execute(&mut self, instruction: Instruction) -> Result<(), Stop> {
        let (result, bits) = match instruction {
            Instruction::Run(block) => return self.run(block),
            Instruction::Copy { result, source } => (result, self.read(source)),
            Instruction::Logic { logic, result, left, right } => {
                let (left, right) = (self.read(left), self.read(right));
                let is_negated = matches!(logic, Logic::AndNot | Logic::OrNot);
                let right = if is_negated { right ^ self.all } else { right };
                let is_and = matches!(logic, Logic::And | Logic::AndNot);
                (result, if is_and { left & right } else { left | right })
            }
        };
        match result {
            Mask::Name(name) => self.registers[name] = Some(bits),
            _ => self.exec = bits,
        }
        Ok(())
    }

    fn run(&mut self, block: Block) -> Result<(), Stop> {
        let survey = self.survey;
        let active: Vec<usize> =
            (0..self.lanes.len()).filter(|lane| self.exec >> lane & 1 != 0).collect();
        if active.is_empty() {
            return Err(Stop::Wrong(format!("{block} runs with no lane active")));
        }
        if let Some(lane) = active.iter().find(|&&lane| self.lanes[lane].next != Some(block)) {
            return Err(Stop::Wrong(format!("lane {lane} is active in {block}, off its path")));
        }
        for phi in &survey.logical.blocks[block].phis {
            self.check(phi, block, &active)?;
        }
        for &name in &survey.computed[block] {
            let mut draw = || self.random.random_ratio(self.bias, 32);
            let bits = match self.is_uniform[name] {
                true => self.all * u8::from(draw()),
                false => (0..MOST_LANES).fold(0, |bits, _| bits << 1 | u8::from(draw())) & self.all,
            };
            self.registers[name] = Some(bits);
            active.iter().for_each(|&lane| self.lanes[lane].values[name] = Some(bits));
        }
        active.into_iter().try_for_each(|lane| self.advance(lane, block))
    }

    fn check(&mut self, phi: &Phi, block: Block, active: &[usize]) -> Result<(), Stop> {
        let (name, actual) = (phi.result, self.read(Mask::Name(phi.result)));
        let brought =
            active.iter().filter_map(|&lane| Some((lane, self.lanes[lane].values[name]?)));
        let brought: Vec<(usize, u8)> = brought.collect();
        // The graph does not say which names are equal, and these may always be.
        if !phi.divergent && brought.windows(2).any(|pair| pair[0].1 != pair[1].1) {
            return Err(Stop::Meaningless);
        }
        for (lane, expected) in brought {
            let problem = if (actual ^ expected) >> lane & 1 != 0 {
                format!("lane {lane}'s bit of {name} should be {}", expected >> lane & 1)
            } else if !phi.divergent && actual != expected {
                format!("the uniform {name} is not what lane {lane} brought")
            } else {
                continue;
            };
            return Err(Stop::Wrong(format!("in {block}, {problem}")));
        }
        active.iter().for_each(|&lane| self.lanes[lane].values[name] = Some(actual));
        Ok(())
    }

    /// Takes a lane along its own edge out of a block.
    fn advance(&mut self, number: usize, block: Block) -> Result<(), Stop> {
        let (blocks, all, lane) = (&self.survey.logical.blocks, self.all, &mut self.lanes[number]);
        let value = |mask| match mask {
            Mask::Name(name) => lane.values[name],
            Mask::Zeros => Some(0),
            Mask::Ones => Some(all),
            Mask::Undefined | Mask::Exec => None,
        };
        let next = match blocks[block].exit {
            Exit::Return => None,
            Exit::Jump(to) => Some(to),
            Exit::Branch { condition, divergent, to } => {
                let tested = if divergent { 1 << number } else { all };
                Some(to[usize::from(value(condition).ok_or(Stop::Meaningless)? & tested == 0)])
            }
        };
        let phis = next.iter().flat_map(|&to| &blocks[to].phis);
        let brought: Vec<_> = phis.map(|phi| (phi.result, value(operand(phi, block)))).collect();
        brought.into_iter().for_each(|(name, bits)| lane.values[name] = bits);
        lane.next = next;
        lane.path.push(block);
        Ok(())
    }
}

//! The register allocator: SSA graph colouring, after HHVM's `vasm-graph-color`.
//!
//! Spilling alone brings the pressure down to the number of registers at every point, so colouring
//! cannot fail, and there is no interference graph and no second try. Each class is spilled and
//! coloured by itself. A checker that shares none of this logic verifies every result.

mod check;
mod colour;
mod input;
mod liveness;
mod lower;
mod penalty;
mod prepare;
mod repair;
mod slots;
mod spill;
mod sweep;

use std::time::{Duration, Instant};

use cranelift_entity::{EntityRef, SecondaryMap};
use phizz_ir::graph::Graph;

use self::liveness::{Liveness, MAXIMUM_TOTAL, TooLong};
use crate::loops::Loops;
use crate::machine::{Block, Class, Function, Instruction, Register, RegisterSet, Storage};
use crate::{Context, Error, Stage};

/// The registers of one class that the allocator may use.
#[derive(Clone, Copy, Debug)]
pub struct Bank {
    pub class: Class,
    pub allocatable: RegisterSet,
    /// Those that cost a save and a restore.
    pub callee_saved: RegisterSet,
    /// Whether one instruction exchanges two of them.
    pub has_swap: bool,
}

impl Bank {
    /// Whether `register` is a value that needs one of this bank's registers.
    fn holds(&self, function: &Function, register: Register) -> bool {
        let data = &function.registers[register];
        data.storage == Storage::Virtual && data.class == self.class
    }

    fn register(&self, number: u8) -> Register {
        Register::physical(self.class, number)
    }

    /// `register` as a set, if it is one of this bank's; otherwise the empty set.
    fn physical(&self, register: Register) -> RegisterSet {
        if register.physical_class() == Some(self.class) {
            RegisterSet::one(register.number()) & self.allocatable
        } else {
            RegisterSet::EMPTY
        }
    }

    /// The registers that an instruction overwrites whatever the allocator chooses.
    fn overwritten(&self, function: &Function, instruction: &Instruction) -> RegisterSet {
        let clobbers =
            function.effects(instruction).clobbers[self.class as usize] & self.allocatable;
        instruction.results().fold(clobbers, |set, result| set | self.physical(result.register))
    }
}

/// The shape of a function, which allocation never changes.
pub struct Flow {
    pub graph: Graph,
    pub loops: Loops,
    pub weights: SecondaryMap<Block, i64>,
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let graph = function.graph();
        let loops = Loops::new(&graph);
        let weights = loops.weights(&graph);
        Flow { graph, loops, weights }
    }

    /// The predecessors that come before a block in reverse postorder.
    fn forward_predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let predecessors = self.graph.predecessors(block).iter().copied();
        predecessors.take_while(move |&from| !self.graph.is_retreating(from, block))
    }

    /// Whether a block chooses where its values are, rather than inheriting that.
    fn is_join(&self, function: &Function, block: Block) -> bool {
        self.graph.predecessors(block).len() > 1 || !function.blocks[block].parameters.is_empty()
    }
}

/// One function's allocation, for comparison with other allocators.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub before: Function,
    pub after: Function,
    pub banks: Vec<Bank>,
    /// Without the checker.
    pub time: Duration,
}

/// Replaces the virtual registers of the function called `name`, given one bank for each class.
/// `maker` is the pass that built it, which is blamed if that was wrong already.
pub fn allocate(
    name: &str,
    maker: Stage,
    function: &mut Function,
    flow: &Flow,
    banks: &[Bank],
    context: &mut Context,
) -> Result<(), Error> {
    let original = context.options.is_checked.then(|| function.clone());
    let studied = context.trace.allocations.is_some().then(|| (function.clone(), Instant::now()));
    let refusal = |TooLong| Error::Unsupported {
        function: name.into(),
        construct: format!("over {MAXIMUM_TOTAL} live values, summed over its blocks"),
    };
    prepare::prepare(function, flow, context);
    for bank in banks {
        if function.registers.keys().any(|register| bank.holds(function, register)) {
            let liveness = lower_pressure(function, flow, bank, context).map_err(refusal)?;
            colour::colour(function, flow, bank, &liveness, context)?;
        }
    }
    slots::assign(function, flow, context).map_err(refusal)?;
    lower::lower(function, flow, context);
    if let (Some(allocations), Some((before, start))) = (&mut context.trace.allocations, studied) {
        allocations.push(Allocation {
            time: start.elapsed(),
            before,
            after: function.clone(),
            banks: banks.into(),
        });
    }
    let Some(original) = original else { return Ok(()) };
    check::check(&original, function, &flow.graph, banks).map_err(|message| {
        if input::is_strict(&original, &flow.graph) {
            return context.broken(message);
        }
        let message = "a value is read where its definition does not dominate".into();
        Error::Invariant { stage: maker, message }
    })
}

/// Spills what the bank cannot hold, and returns the liveness of the rest.
fn lower_pressure(
    function: &mut Function,
    flow: &Flow,
    bank: &Bank,
    context: &mut Context,
) -> Result<Liveness, TooLong> {
    let mut liveness = Liveness::of_bank(function, flow, bank, context.options.planted)?;
    if liveness.maximum_pressure() > bank.allocatable.len() {
        let redefined = spill::spill(function, flow, bank, &liveness, context);
        repair::repair(function, &flow.graph, &redefined, context);
        sweep::sweep(function, &flow.graph, bank, context);
        liveness = Liveness::of_bank(function, flow, bank, context.options.planted)?;
    }
    Ok(liveness)
}

/// The root of a name's tree in a union-find forest. It halves the path there.
fn leader(parents: &mut [Register], mut name: Register) -> Register {
    while parents[name.index()] != name {
        parents[name.index()] = parents[parents[name.index()].index()];
        name = parents[name.index()];
    }
    name
}

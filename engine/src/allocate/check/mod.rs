//! The allocation checker: proves that the allocated code reads the same values as the original,
//! on every path. It uses nothing of the allocator's.
//!
//! It walks both versions of each block backwards, carrying demands: "this location holds that
//! name of the original". An input raises a demand. A move changes a demand's location, and a copy
//! or phi of the original changes its name. The definition of the name in that location meets it;
//! any other write to the location, or a definition of the name elsewhere, refutes it. A constant
//! is both a name and a read-only location. At the entry only physical registers may be demanded,
//! each in its own place. Demands are joined by union, up to a fixed point.
//!
//! It also checks fixed registers, classes, widths, `Across` inputs, the set of allocatable
//! registers, and that every operation with an effect is there once, in its order. It does not
//! check the frame's layout or the encoding.

mod agenda;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use phizz_ir::graph::Graph;
use rustc_hash::{FxHashMap, FxHashSet};

use self::agenda::Agenda;
use super::Bank;
use crate::machine::{Block, Function, Instruction, Kind, Register, Role, Storage, Width};

/// Up to this many instructions, it is quicker to show every demand to each than to keep an agenda.
const SHORT_BLOCK: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Demand {
    location: Register,
    name: Register,
}

/// An instruction of one version of a block, or of both.
#[derive(Clone, Copy)]
enum Step<'a> {
    Move(&'a Instruction),
    Swap(&'a Instruction),
    /// The original's jump to this block.
    Jump(Block, &'a Instruction),
    /// An instruction of the original that has no counterpart.
    Absent(&'a Instruction),
    Operation {
        original: &'a Instruction,
        allocated: &'a Instruction,
    },
}

struct Checker<'a> {
    original: &'a Function,
    allocated: &'a Function,
    banks: &'a [Bank],
    /// By operation.
    definitions: Vec<Option<&'a Instruction>>,
    /// By name: the block and position of a parameter.
    parameters: Vec<Option<(Block, u32)>>,
    demands: Vec<Demand>,
    /// Later visits of a block only carry new demands through it.
    first_visit: bool,
}

type Checked = Result<(), String>;

pub fn check(original: &Function, allocated: &Function, graph: &Graph, banks: &[Bank]) -> Checked {
    Checker::new(original, allocated, banks).run(graph, SHORT_BLOCK)
}

fn require(condition: bool, message: &str) -> Checked {
    if condition { Ok(()) } else { Err(message.into()) }
}

impl<'a> Checker<'a> {
    fn new(original: &'a Function, allocated: &'a Function, banks: &'a [Bank]) -> Checker<'a> {
        let mut definitions = vec![None; original.operations.len()];
        let mut parameters = vec![None; original.registers.len()];
        for (block, data) in &original.blocks {
            for (index, parameter) in data.parameters.iter().enumerate() {
                parameters[parameter.register.index()] = Some((block, index as u32));
            }
            for instruction in &data.instructions {
                if let Kind::Operation(operation) = instruction.kind {
                    definitions[operation.index()] = Some(instruction);
                }
            }
        }
        Checker {
            original,
            allocated,
            banks,
            definitions,
            parameters,
            demands: Vec::new(),
            first_visit: true,
        }
    }

    /// Blocks of more instructions than `short` get an agenda.
    fn run(mut self, graph: &Graph, short: usize) -> Checked {
        let count = self.original.blocks.len();
        let mut at_exit = SecondaryMap::<Block, Vec<Demand>>::with_capacity(count);
        let mut agendas = FxHashMap::default();
        let mut seen = FxHashSet::with_capacity_and_hasher(8 * count, Default::default());
        // Rounds in postorder. The first visits every block, the others those with new demands.
        let mut visits: BinaryHeap<_> =
            (0..graph.order().len() as u32).map(|rank| (Reverse(0u32), rank)).collect();
        while let Some((Reverse(round), rank)) = visits.pop() {
            let block = graph.order()[rank as usize];
            self.first_visit = round == 0;
            self.demands = std::mem::take(&mut at_exit[block]);
            if graph.successors(block).len() > 1 {
                // The demands of each successor are often in order already, which this sort uses.
                self.demands.sort_by_key(|demand| {
                    u64::from(demand.name.as_u32()) << 32 | u64::from(demand.location.as_u32())
                });
                self.demands.dedup();
            }
            let length = |function: &Function| function.blocks[block].instructions.len();
            let walked = if length(self.original).max(length(self.allocated)) <= short {
                self.for_each_step(block, Checker::pass)
            } else {
                let agenda = agendas.entry(block).or_insert_with(|| Agenda::new(&mut self, block));
                agenda.walk(&mut self)
            };
            walked.map_err(|message| format!("{message}, in {block}"))?;

            let predecessors = graph.predecessors(block);
            let is_given =
                |demand: &Demand| demand.location == demand.name && demand.name.is_physical();
            require(
                !predecessors.is_empty() || self.demands.iter().all(is_given),
                "a location is read before it is written",
            )?;
            // Every cycle has a join, and a lone edge needs no memory of what has passed it.
            if predecessors.len() > 1 {
                self.demands.retain(|&demand| seen.insert((block, demand)));
            }
            for &from in predecessors.iter().filter(|_| !self.demands.is_empty()) {
                let round = round + u32::from(graph.is_retreating(from, block));
                if round > 0 && at_exit[from].is_empty() {
                    visits.push((Reverse(round), graph.rank(from)));
                }
                at_exit[from].extend(&self.demands);
            }
        }
        Ok(())
    }

    /// Matches the two versions of a block, from the end.
    fn for_each_step(
        &mut self,
        block: Block,
        mut visit: impl FnMut(&mut Self, Step<'a>) -> Checked,
    ) -> Checked {
        let (original, allocated) = (&self.original.blocks[block], &self.allocated.blocks[block]);
        require(original.successors == allocated.successors, "the successors changed")?;
        require(
            original.terminator().kind == allocated.terminator().kind,
            "the terminator changed",
        )?;
        let mut remaining = original.instructions.iter().rev();
        for instruction in allocated.instructions.iter().rev() {
            let step = match instruction.kind {
                Kind::Move => Step::Move(instruction),
                Kind::Swap => Step::Swap(instruction),
                Kind::Copy => return Err("a parallel copy is left".into()),
                Kind::Recompute(operation) => {
                    let definition = self.definitions[operation.index()].filter(|definition| {
                        self.original.operations[operation].pure
                            && !definition
                                .operands
                                .iter()
                                .any(|operand| operand.register.is_physical())
                    });
                    let original = definition.ok_or("an operation that cannot be repeated is")?;
                    Step::Operation { original, allocated: instruction }
                }
                Kind::Operation(_) | Kind::Jump => {
                    let counterpart = loop {
                        match remaining.next().ok_or("an operation is repeated or out of order")? {
                            counterpart if counterpart.kind == instruction.kind => {
                                break counterpart;
                            }
                            absent => visit(self, Step::Absent(absent))?,
                        }
                    };
                    match instruction.kind {
                        Kind::Jump => Step::Jump(original.successors[0], counterpart),
                        _ => Step::Operation { original: counterpart, allocated: instruction },
                    }
                }
            };
            visit(self, step)?;
        }
        remaining.try_for_each(|absent| visit(self, Step::Absent(absent)))
    }

    /// Carries the demands from after a step to before it.
    fn pass(&mut self, step: Step) -> Checked {
        match step {
            Step::Move(instruction) => self.pass_move(instruction),
            Step::Swap(instruction) => self.pass_swap(instruction),
            Step::Jump(successor, jump) => self.pass_phis(successor, jump),
            Step::Absent(instruction) => self.pass_absent(instruction),
            Step::Operation { original, allocated } => self.pass_operation(original, allocated),
        }
    }

    fn pass_move(&mut self, instruction: &Instruction) -> Checked {
        let (destination, source) =
            (instruction.operands[0].register, instruction.operands[1].register);
        let width = instruction.operands[0].width;
        if self.first_visit {
            require(!self.allocated.is_constant(destination), "a move writes a constant")?;
            self.check_location(destination, width)?;
            self.check_location(source, width)?;
            let classes = [destination, source].map(Register::physical_class);
            require(classes[0] == classes[1] || classes.contains(&None), "a move changes class")?;
        }
        for demand in self.demands.iter_mut().filter(|demand| demand.location == destination) {
            demand.location = source;
            require(
                self.original.registers[demand.name].width <= width,
                "a move is narrower than its value",
            )?;
        }
        if self.allocated.is_constant(source) { self.settle_constants() } else { Ok(()) }
    }

    fn check_location(&self, location: Register, width: Width) -> Checked {
        let data = self.allocated.registers[location];
        require(data.storage != Storage::Virtual, "a virtual register is left")?;
        // Slots that grow with the vector length lie apart from the others.
        let fits = data.width == width || (data.width, width) == (Width::Wide, Width::Word);
        require(data.storage != Storage::Memory || fits, "a slot does not fit its value")
    }

    fn pass_swap(&mut self, instruction: &Instruction) -> Checked {
        let (first, second) = (instruction.operands[0].register, instruction.operands[1].register);
        require(
            first.is_physical() && first.physical_class() == second.physical_class(),
            "a swap is not within a class",
        )?;
        for demand in &mut self.demands {
            if demand.location == first {
                demand.location = second;
            } else if demand.location == second {
                demand.location = first;
            }
        }
        Ok(())
    }

    fn pass_phis(&mut self, successor: Block, jump: &Instruction) -> Checked {
        if jump.operands.is_empty() {
            return Ok(());
        }
        for demand in &mut self.demands {
            if let Some((_, index)) =
                self.parameters[demand.name.index()].filter(|&(block, _)| block == successor)
            {
                demand.name = jump.operands[index as usize].register;
            }
        }
        self.settle_constants()
    }

    fn pass_absent(&mut self, instruction: &Instruction) -> Checked {
        if instruction.kind == Kind::Copy {
            for demand in &mut self.demands {
                if let Some([_, source]) = instruction
                    .pairs()
                    .iter()
                    .find(|[destination, _]| destination.register == demand.name)
                {
                    demand.name = source.register;
                }
            }
            return self.settle_constants();
        }
        require(self.original.effects(instruction).pure, "an operation with an effect is missing")?;
        let is_needed = |name| self.demands.iter().any(|demand| demand.name == name);
        require(
            !instruction.results().any(|result| is_needed(result.register)),
            "a needed definition is missing",
        )
    }

    fn settle_constants(&mut self) -> Checked {
        let mut wrong = false;
        self.demands.retain(|demand| {
            let decided = self.allocated.is_constant(demand.location)
                && self.allocated.is_constant(demand.name);
            wrong |= decided && demand.location != demand.name;
            !decided
        });
        require(!wrong, "a location holds the wrong constant")
    }

    fn pass_operation(&mut self, original: &Instruction, allocated: &Instruction) -> Checked {
        if self.first_visit {
            self.check_constraints(original, allocated)?;
        }
        // Copies of the first result stay good when it is computed again.
        let is_repeat = matches!(allocated.kind, Kind::Recompute(_));
        let operands = || {
            let pairs = original.operands.iter().zip(&allocated.operands);
            pairs.map(|(name, location)| {
                (name.role, Demand { location: location.register, name: name.register })
            })
        };
        for (_, defined) in operands().filter(|&(role, _)| role == Role::Result) {
            if self.demands.iter().fold(false, |any, demand| {
                any | (demand.location == defined.location) | (demand.name == defined.name)
            }) {
                self.demands.retain(|&demand| demand != defined);
                require(
                    self.demands.iter().all(|demand| demand.location != defined.location),
                    "a result overwrites a live value",
                )?;
                require(
                    is_repeat || self.demands.iter().all(|demand| demand.name != defined.name),
                    "a result is read from elsewhere",
                )?;
            }
        }
        if self.original.effects(original).clobbers.iter().any(|set| !set.is_empty()) {
            let survives = |demand: &Demand| !self.is_clobbered(original, demand.location);
            require(self.demands.iter().all(survives), "a live value is clobbered")?;
        }
        if self.first_visit {
            for (_, demand) in operands().filter(|&(role, _)| role != Role::Result) {
                if !self.demands.contains(&demand) {
                    self.demands.push(demand);
                }
            }
        }
        Ok(())
    }

    fn is_clobbered(&self, instruction: &Instruction, location: Register) -> bool {
        let clobbers = self.original.effects(instruction).clobbers;
        location
            .physical_class()
            .is_some_and(|class| clobbers[class as usize].has(location.number()))
    }

    fn check_constraints(&self, original: &Instruction, allocated: &Instruction) -> Checked {
        require(original.operands.len() == allocated.operands.len(), "the operands changed")?;
        for (index, (wanted, operand)) in
            original.operands.iter().zip(&allocated.operands).enumerate()
        {
            let location = operand.register;
            if wanted.register.is_physical() {
                require(location == wanted.register, "a fixed register changed")?;
            } else {
                let class = self.original.registers[wanted.register].class;
                require(
                    location.physical_class() == Some(class),
                    "an operand is not in a register of its class",
                )?;
                require(
                    self.banks[class as usize].allocatable.has(location.number()),
                    "a reserved register is used",
                )?;
            }
            if wanted.role == Role::Across || wanted.role == Role::Result {
                let mut earlier = original.operands[..index].iter().zip(&allocated.operands);
                let shares =
                    earlier.any(|(other, placed)| other.is_result() && placed.register == location);
                let clobbered =
                    wanted.role == Role::Across && self.is_clobbered(original, location);
                require(!shares && !clobbered, "two operands that must differ share a register")?;
            }
        }
        Ok(())
    }
}

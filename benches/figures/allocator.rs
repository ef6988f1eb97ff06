//! The allocator beside regalloc2's, on the same machine functions for AArch64.
//!
//! regalloc2 gets fixed registers as constraints and no copies, and each constant afresh where it is
//! used, as Cranelift gives them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use phizz_engine::machine::{self, Class, Kind, Register, RegisterSet, Role};
use phizz_engine::{Allocation, Flow, Options, Trace};
use phizz_harness::Target;
use regalloc2::{Block, Edit, Inst, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass, VReg};

use crate::{cases, table};

const TARGET: Target = Target::AARCH64;
const INSTRUCTIONS: u32 = 300_000;
const CLASSES: [(Class, RegClass); 2] =
    [(Class::General, RegClass::Int), (Class::Vector, RegClass::Float)];

#[derive(Default)]
struct Step {
    operands: Vec<Operand>,
    clobbers: PRegSet,
    /// For a terminator, the number of its successors.
    successors: Option<usize>,
    arguments: Vec<VReg>,
    weight: i64,
}

#[derive(Default)]
struct Body {
    parameters: Vec<VReg>,
    steps: std::ops::Range<usize>,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
}

#[derive(Default)]
struct Translated {
    blocks: Vec<Body>,
    steps: Vec<Step>,
    count: usize,
    /// The value that each of the engine's registers now holds.
    values: HashMap<Register, VReg>,
}

fn peers_class(class: Class) -> RegClass {
    if class == Class::General { RegClass::Int } else { RegClass::Float }
}

fn set_of(registers: RegisterSet, class: RegClass) -> PRegSet {
    registers.numbers().map(|number| PReg::new(number.into(), class)).collect()
}

fn physical(register: Register) -> Option<PReg> {
    register.physical_class().map(|class| PReg::new(register.number().into(), peers_class(class)))
}

impl Translated {
    fn new(function: &machine::Function, flow: &Flow) -> Translated {
        let mut translated = Translated { steps: vec![Step::default()], ..Translated::default() };
        let rank = |&block: &machine::Block| Block::new(flow.graph.rank(block) as usize);
        for &block in flow.graph.order() {
            let (data, start) = (
                &function.blocks[block],
                translated.blocks.last().map_or(0, |last| last.steps.end),
            );
            let parameters =
                data.parameters.iter().map(|it| translated.define(function, it.register)).collect();
            data.instructions.iter().for_each(|instruction| translated.add(function, instruction));
            translated.steps.last_mut().expect("a block has a terminator").successors =
                Some(data.successors.len());
            translated.steps[start..].iter_mut().for_each(|step| step.weight = flow.weights[block]);
            translated.blocks.push(Body {
                parameters,
                steps: start..translated.steps.len(),
                successors: data.successors.iter().map(rank).collect(),
                predecessors: flow.graph.predecessors(block).iter().map(rank).collect(),
            });
        }
        translated
    }

    fn define(&mut self, function: &machine::Function, register: Register) -> VReg {
        let value = VReg::new(self.count, peers_class(function.registers[register].class));
        self.count += 1;
        self.values.insert(register, value);
        value
    }

    /// The first step defines the arguments.
    fn read(&mut self, function: &machine::Function, register: Register) -> VReg {
        if let Some(&value) = self.values.get(&register).filter(|_| !function.is_constant(register))
        {
            return value;
        }
        let value = self.define(function, register);
        match physical(register) {
            Some(argument) => self.steps[0].operands.push(Operand::reg_fixed_def(value, argument)),
            None => {
                self.steps.push(Step { operands: vec![Operand::reg_def(value)], ..Step::default() })
            }
        }
        value
    }

    fn add(&mut self, function: &machine::Function, instruction: &machine::Instruction) {
        let inputs =
            Vec::from_iter(instruction.inputs().map(|input| self.read(function, input.register)));
        let mut step = Step::default();
        match instruction.kind {
            Kind::Copy => {
                return self
                    .values
                    .extend(instruction.results().map(|result| result.register).zip(inputs));
            }
            Kind::Jump => step.arguments = inputs,
            _ => {
                let clobbers = function.effects(instruction).clobbers;
                CLASSES.iter().for_each(|&(class, peers)| {
                    step.clobbers.union_from(set_of(clobbers[class as usize], peers))
                });
                for (input, value) in instruction.inputs().zip(inputs) {
                    step.operands.push(match (physical(input.register), input.role) {
                        (Some(register), _) => Operand::reg_fixed_use(value, register),
                        (None, Role::Across) => Operand::reg_use_at_end(value),
                        (None, _) => Operand::reg_use(value),
                    });
                }
                for result in instruction.results() {
                    let (value, fixed) =
                        (self.define(function, result.register), physical(result.register));
                    fixed.inspect(|&register| step.clobbers.remove(register));
                    step.operands.push(
                        fixed.map_or(Operand::reg_def(value), |it| {
                            Operand::reg_fixed_def(value, it)
                        }),
                    );
                }
            }
        }
        self.steps.push(step);
    }
}

impl regalloc2::Function for Translated {
    fn num_insts(&self) -> usize {
        self.steps.len()
    }
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }
    fn entry_block(&self) -> Block {
        Block::new(0)
    }
    fn block_insns(&self, block: Block) -> InstRange {
        let steps = &self.blocks[block.index()].steps;
        InstRange::new(Inst::new(steps.start), Inst::new(steps.end))
    }
    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }
    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }
    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }
    fn is_ret(&self, step: Inst) -> bool {
        self.steps[step.index()].successors == Some(0)
    }
    fn is_branch(&self, step: Inst) -> bool {
        self.steps[step.index()].successors > Some(0)
    }
    fn branch_blockparams(&self, _: Block, step: Inst, _: usize) -> &[VReg] {
        &self.steps[step.index()].arguments
    }
    fn inst_operands(&self, step: Inst) -> &[Operand] {
        &self.steps[step.index()].operands
    }
    fn inst_clobbers(&self, step: Inst) -> PRegSet {
        self.steps[step.index()].clobbers
    }
    fn num_vregs(&self) -> usize {
        self.count
    }
    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}

#[derive(Default)]
struct Sums {
    moves: u64,
    /// With reloads.
    spills: u64,
    weighted: i64,
    time: Duration,
}

impl Sums {
    fn count(&mut self, touches_memory: bool, weight: i64) {
        *if touches_memory { &mut self.spills } else { &mut self.moves } += 1;
        self.weighted += weight;
    }
}

fn add(
    Allocation { before, after, banks, time }: &Allocation,
    [ours, theirs]: &mut [Sums; 2],
    context: &mut regalloc2::Ctx,
) {
    let flow = Flow::new(before);
    ours.time += *time;
    for (block, data) in &after.blocks {
        let copies =
            data.instructions.iter().filter(|it| matches!(it.kind, Kind::Move | Kind::Swap));
        for copy in copies.filter(|copy| !after.is_constant(copy.operands[1].register)) {
            ours.count(
                !copy.operands.iter().all(|it| it.register.is_physical()),
                flow.weights[block],
            );
        }
    }

    let sets = |choose: fn(&phizz_engine::Bank) -> RegisterSet| {
        let [general, vector] =
            CLASSES.map(|(class, peers)| set_of(choose(&banks[class as usize]), peers));
        [general, vector, PRegSet::empty()]
    };
    let environment = MachineEnv {
        preferred_regs_by_class: sets(|bank| bank.allocatable - bank.callee_saved),
        non_preferred_regs_by_class: sets(|bank| bank.allocatable & bank.callee_saved),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let (function, start) = (Translated::new(before, &flow), Instant::now());
    let output = regalloc2::run_with_ctx(&function, &environment, &Default::default(), context)
        .expect("regalloc2 takes it");
    theirs.time += start.elapsed();
    for (point, Edit::Move { from, to }) in &output.edits {
        theirs.count(from.is_stack() || to.is_stack(), function.steps[point.inst().index()].weight);
    }
}

pub fn measure() {
    table(&[
        "`--size`",
        "Moves",
        "regalloc2",
        "Spills and reloads",
        "regalloc2",
        "Weighted, ours to its",
        "Time, ours to its",
    ]);
    for size in crate::SIZES {
        let (mut sums, mut context) = (Default::default(), Default::default());
        for case in cases(TARGET, size, (INSTRUCTIONS / size).into()) {
            let mut trace = Trace { allocations: Some(Vec::new()), ..Trace::default() };
            phizz_engine::compile(
                case.module,
                &Options::new(phizz_compilers::engine::isa(TARGET).unwrap()),
                &mut trace,
            )
            .expect("the engine takes it");
            trace
                .allocations
                .iter()
                .flatten()
                .for_each(|allocation| add(allocation, &mut sums, &mut context));
        }
        let [ours, theirs] = sums;
        let (weighted, time) = (
            ours.weighted as f64 / theirs.weighted as f64,
            ours.time.div_duration_f64(theirs.time),
        );
        println!(
            "| {size} | {} | {} | {} | {} | {weighted:.2} | {time:.2} |",
            ours.moves, theirs.moves, ours.spills, theirs.spills
        );
    }
}

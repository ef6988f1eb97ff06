//! Decisions that are left pending until the inputs run, and the edits that write them down.
//!
//! Each decision is made so that it agrees with everything that has executed so far. The outcomes
//! of the observed runs are therefore those of the edited program, except that they count the steps
//! of guards that were then removed.

use cranelift_entity::{EntityRef, SecondaryMap};
use phizz_ir::annotation::{Annotation, Meaning, Promise, Slot};
use phizz_ir::float::Classes;
use phizz_ir::reference::{Observer, Site};
use phizz_ir::{
    Block, Flags, Function, FunctionId, Module, Op, Predicate, Release, Sign, Value, mask,
};
use rustc_hash::FxHashSet;

use super::choices::Choices;

#[derive(Clone, Debug)]
pub enum Decision {
    /// Its flags stay, even where they do not hold.
    Strict,
    /// An operation that goes unless it changes its left operand on some input.
    Guard {
        needed: bool,
    },
    Split(Split),
    /// A comparison that is always true: the tightest bound on one side.
    Bound {
        extreme: Option<u128>,
        bias: u128,
        sign: Sign,
        upper: bool,
    },
    /// A branch whose targets are exchanged if that sends its first execution to the first.
    Steer {
        swapped: Option<bool>,
    },
    Switch(Box<Cases>),
    /// An `and` of a test with false. It goes, and tells whether the test held on some input.
    Probe {
        stake: Stake,
        has_held: bool,
    },
    /// An instruction that only a probe uses.
    Temporary,
}

/// What happens if none of the probes that have it in their function ever holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stake {
    /// The instructions from `first` to `last` go, and `original` takes the place of the last.
    Guard { original: Value, first: Value, last: Value },
    /// An instruction gains a flag.
    Flag(Value, Flags),
    /// A parameter or the result gains a `nofpclass`.
    Exclusion { slot: Slot, classes: Classes, names: &'static str },
}

impl Stake {
    fn write(self, function: &mut Function) {
        match self {
            Stake::Guard { original, first, last } => {
                for value in (first.index()..=last.index()).map(Value::new) {
                    function.block_of(value).inspect(|_| function.remove(value));
                }
                function[last].operands[0] = original;
            }
            Stake::Flag(instruction, flag) => function[instruction].flags |= flag,
            Stake::Exclusion { slot, classes, names } => {
                let meaning = Meaning::Promise(Promise::NotInClasses(classes));
                let mut annotation = Annotation::new(slot, meaning, &format!("nofpclass({names})"));
                annotation.since = Release(17);
                function.annotations.extend([annotation]);
            }
        }
    }
}

impl Decision {
    pub fn bound(width: u32, sign: Sign, upper: bool) -> Decision {
        let bias = order_bias(width, sign) ^ if upper { 0 } else { mask(width) };
        Decision::Bound { extreme: None, bias, sign, upper }
    }
}

/// Xored into values, it turns their order into the unsigned one.
fn order_bias(width: u32, sign: Sign) -> u128 {
    u128::from(sign == Sign::Signed) << (width - 1)
}

/// A comparison with a constant, which separates the first two distinct values that reach it.
#[derive(Clone, Debug)]
pub struct Split {
    first_result: bool,
    rare: bool,
    width: u32,
    style: u8,
    first: Option<u128>,
    test: Option<(Predicate, u128)>,
}

impl Split {
    pub fn new(first_result: bool, rare: bool, width: u32, style: u8) -> Split {
        Split { first_result, rare, width, style, first: None, test: None }
    }

    fn decide(&mut self, value: u128) -> bool {
        let first = *self.first.get_or_insert(value);
        if self.test.is_none() && value != first {
            let test =
                if self.rare { (Predicate::Eq, value) } else { self.threshold(first, value) };
            self.test = Some(self.oriented(test, first));
        }
        let holds = |(test, constant): (Predicate, u128)| test.holds(value, constant, self.width);
        self.test.map_or(self.first_result, holds)
    }

    fn oriented(&self, (predicate, constant): (Predicate, u128), first: u128) -> (Predicate, u128) {
        let agrees = predicate.holds(first, constant, self.width) == self.first_result;
        (if agrees { predicate } else { predicate.inverse() }, constant)
    }

    /// It lies right at one of the values, or at the roundest number between them.
    fn threshold(&self, first: u128, second: u128) -> (Predicate, u128) {
        let sign = if self.style & 1 == 0 { Sign::Signed } else { Sign::Unsigned };
        let bias = order_bias(self.width, sign);
        let (low, high) = ((first ^ bias).min(second ^ bias), (first ^ bias).max(second ^ bias));
        let bound = match (self.style >> 2) & 3 {
            0 => low + 1,
            1 => high,
            _ => high & (u128::MAX << (low ^ high).ilog2()),
        };
        match (sign, self.style & 2 == 0) {
            (Sign::Signed, true) => (Predicate::Slt, bound ^ bias),
            (Sign::Signed, false) => (Predicate::Sle, (bound - 1) ^ bias),
            (Sign::Unsigned, true) => (Predicate::Ult, bound),
            (Sign::Unsigned, false) => (Predicate::Ule, bound - 1),
        }
    }
}

/// The cases of a switch: new selector values go to each successor in turn.
#[derive(Clone, Debug)]
pub struct Cases {
    arms: usize,
    dense: bool,
    /// The default is never taken.
    exhaustive: bool,
    seed: u64,
    /// Each value with the index of its successor, where 0 is the default.
    seen: Vec<(u128, usize)>,
}

impl Cases {
    pub fn new(arms: usize, dense: bool, exhaustive: bool, seed: u64) -> Cases {
        Cases { arms, dense, exhaustive, seed, seen: Vec::new() }
    }

    fn decide(&mut self, selector: u128) -> usize {
        if let Some(&(_, successor)) = self.seen.iter().find(|&&(value, _)| value == selector) {
            return successor;
        }
        let count = self.seen.len();
        let whim = self.seed.rotate_right(5 * count as u32) as usize & 0xff;
        let is_case = self.exhaustive
            || (count > self.arms && count < 20 && whim < if self.dense { 220 } else { 80 });
        let successor = match count < self.arms {
            true => count + 1,
            false if is_case => 1 + whim % self.arms,
            false => 0,
        };
        self.seen.push((selector, successor));
        successor
    }

    /// Also adds cases that no input takes, next to values that some do, and one for each arm
    /// that would have none.
    fn write(&mut self, function: &mut Function, switch: Value) {
        let (selector, targets) = (function[switch].operands[0], function[switch].blocks.clone());
        let (ty, mut choices) = (function[selector].ty, Choices::new(&[], self.seed));
        let unreached = self.seen.len() + 1..=self.arms;
        let extra: Vec<_> = (0..choices.below(4)).map(|_| 1 + choices.index(self.arms)).collect();
        for successor in unreached.chain(extra) {
            let start =
                self.seen.get(choices.index(self.seen.len())).map_or(0, |&(value, _)| value);
            let direction = choices.pick(&[1, -1]);
            let mut nearby = (1..=16)
                .map(|distance| start.wrapping_add_signed(direction * distance) & mask(ty.bits()));
            let unused = nearby.find(|&value| self.seen.iter().all(|&(seen, _)| seen != value));
            self.seen.extend(unused.map(|value| (value, successor)));
        }
        function[switch].operands.truncate(1);
        function[switch].blocks.truncate(1);
        for &(value, successor) in self.seen.iter().filter(|&&(_, successor)| successor > 0) {
            let case = function.integer(ty, value);
            function[switch].operands.push(case);
            function[switch].blocks.push(targets[successor]);
        }
    }
}

/// Side tables of one function.
#[derive(Clone, Default)]
struct FunctionTable {
    /// For each value, one more than the index of its decision, or 0.
    decisions: Vec<u32>,
    entered: Vec<bool>,
}

#[derive(Clone, Default)]
pub struct Decisions {
    functions: SecondaryMap<FunctionId, FunctionTable>,
    pending: Vec<(Site, Decision)>,
    waived: Vec<(Site, Flags)>,
    /// A decision met a value that is not defined, so that the outcomes cannot be relied on.
    pub is_stale: bool,
}

impl Decisions {
    pub fn add(&mut self, function: FunctionId, instruction: Value, decision: Decision) {
        self.pending.push((Site { function, instruction }, decision));
        let numbers = &mut self.functions[function].decisions;
        if numbers.len() <= instruction.index() {
            numbers.resize(instruction.index() + 64, 0);
        }
        numbers[instruction.index()] = self.pending.len() as u32;
    }

    pub fn is_pending(&mut self, function: FunctionId, instruction: Value) -> bool {
        self.decision(Site { function, instruction }).is_some()
    }

    /// Whether it is sure to be removed.
    pub fn is_temporary(&mut self, function: FunctionId, instruction: Value) -> bool {
        matches!(
            self.decision(Site { function, instruction }),
            Some(Decision::Probe { .. } | Decision::Temporary)
        )
    }

    /// The classes that a probe tests for this slot, with their names.
    pub fn exclusion(&self, function: FunctionId, slot: Slot) -> Option<(Classes, &'static str)> {
        self.probes().find_map(|probe| match probe {
            (owner, Stake::Exclusion { slot: own, classes, names }, _) => {
                ((owner, own) == (function, slot)).then_some((classes, names))
            }
            _ => None,
        })
    }

    fn probes(&self) -> impl Iterator<Item = (FunctionId, Stake, bool)> {
        self.pending.iter().filter_map(|(site, decision)| match *decision {
            Decision::Probe { stake, has_held } => Some((site.function, stake, has_held)),
            _ => None,
        })
    }

    /// Whether the outcomes allow for a contraction that the edited program will not.
    pub fn has_waived_contraction(&self) -> bool {
        self.waived.iter().any(|&(_, flag)| flag == Flags::CONTRACT)
    }

    /// Makes room to record the blocks that run.
    pub fn prepare(&mut self, module: &Module) {
        for (id, function) in &module.functions {
            self.functions[id].entered = vec![false; function.block_capacity()];
        }
    }

    #[inline(always)]
    fn decision(&mut self, site: Site) -> Option<&mut Decision> {
        let number = *self.functions.get(site.function)?.decisions.get(site.instruction.index())?;
        Some(&mut self.pending[number.checked_sub(1)? as usize].1)
    }

    /// Edits the program to do what was observed. Gives the number of its instructions that ran.
    pub fn apply(mut self, module: &mut Module) -> u32 {
        let mut settled =
            FxHashSet::from_iter(self.probes().filter(|it| it.2).map(|it| (it.0, it.1)));
        for (function, stake, _) in self.probes().filter(|it| settled.insert((it.0, it.1))) {
            stake.write(&mut module.functions[function]);
        }
        for (site, flag) in self.waived {
            module.functions[site.function][site.instruction].flags -= flag;
        }
        for (site, decision) in &mut self.pending {
            write(&mut module.functions[site.function], site.instruction, decision);
        }
        let mut executed = 0;
        for (id, function) in &mut module.functions {
            bypass_removed(function);
            let entered =
                function.layout.iter().filter(|block| self.functions[id].entered[block.index()]);
            executed +=
                entered.map(|&block| function.instructions(block).count() as u32).sum::<u32>();
        }
        executed
    }
}

fn write(function: &mut Function, instruction: Value, decision: &mut Decision) {
    let (predicate, constant) = match *decision {
        Decision::Guard { needed: false } | Decision::Probe { .. } | Decision::Temporary => {
            return function.remove(instruction);
        }
        Decision::Steer { swapped: Some(true) } => return function[instruction].blocks.swap(0, 1),
        Decision::Switch(ref mut cases) => return cases.write(function, instruction),
        Decision::Split(ref split @ Split { first: Some(first), .. }) => {
            split.test.unwrap_or(split.oriented((Predicate::Eq, first), first))
        }
        Decision::Bound { extreme: Some(extreme), bias, sign, upper } => {
            let at_most = if sign == Sign::Signed { Predicate::Sle } else { Predicate::Ule };
            (if upper { at_most } else { at_most.swapped() }, extreme ^ bias)
        }
        _ => return,
    };
    let constant = function.integer(function[function[instruction].operands[0]].ty, constant);
    function[instruction].op = Op::Compare(predicate);
    function[instruction].operands[1] = constant;
}

/// Points the users of each removed guard at its first operand.
fn bypass_removed(function: &mut Function) {
    let mut replacements: Vec<Value> = Vec::with_capacity(function.value_capacity());
    for value in (0..function.value_capacity()).map(Value::new) {
        let is_removed = function[value].op.is_instruction() && function.block_of(value).is_none();
        replacements.push(if is_removed {
            replacements[function[value].operands[0].index()]
        } else {
            value
        });
    }
    function.map_operands(|value| replacements[value.index()]);
}

impl Observer for Decisions {
    #[inline(always)]
    fn enter(&mut self, function: FunctionId, block: Block) {
        self.functions[function].entered[block.index()] = true;
    }

    #[inline(always)]
    fn binary(&mut self, site: Site, changed_left: bool) {
        if let Some(Decision::Guard { needed } | Decision::Probe { has_held: needed, .. }) =
            self.decision(site)
        {
            *needed |= changed_left;
        }
    }

    fn indefinite(&mut self, site: Site) {
        match self.decision(site) {
            Some(Decision::Guard { needed } | Decision::Probe { has_held: needed, .. }) => {
                *needed = true
            }
            Some(Decision::Split(_) | Decision::Bound { .. }) => self.is_stale = true,
            _ => {}
        }
    }

    #[inline(always)]
    fn compare(&mut self, site: Site, left: u128) -> Option<bool> {
        match self.decision(site)? {
            Decision::Split(split) => Some(split.decide(left)),
            Decision::Bound { extreme, bias, .. } => {
                *extreme = (*extreme).max(Some(left ^ *bias));
                Some(true)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn successor(&mut self, site: Site, selector: u128) -> Option<usize> {
        match self.decision(site)? {
            Decision::Steer { swapped } => {
                Some(usize::from(*swapped.get_or_insert(selector == 0) != (selector == 0)))
            }
            Decision::Switch(cases) => Some(cases.decide(selector)),
            _ => None,
        }
    }

    fn waive(&mut self, site: Site, flag: Flags) -> bool {
        let waived = !matches!(self.decision(site), Some(Decision::Strict));
        self.waived.extend(waived.then_some((site, flag)));
        waived
    }
}

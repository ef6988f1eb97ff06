//! The instructions between two effects.
//!
//! Memory does not change there and control cannot leave, so their order is free, and the source's
//! undefined behaviour anywhere in a stretch excuses the target's.

use cranelift_entity::EntityRef;
use phizz_ir::semantics::BitVector;
use phizz_ir::{Block, Builtin, Flags, Node, Op, Sign, Value};
use rustc_hash::FxHashMap;
use strum::VariantArray;

use super::{Step, Walk};
use crate::Term;
use crate::operations::{self, Computed};
use crate::promises::Place;
use crate::scalar::{Leaves, Scalar};

/// The most instructions of the source that one of the target's is tried against.
const MOST_PARTNERS: usize = 4;

#[derive(Default)]
pub struct Stretch {
    /// The source's instructions with their operands.
    operands: FxHashMap<Value, Vec<Leaves>>,
    /// Those that no instruction of the target has been matched with, in order.
    unclaimed: std::collections::BTreeSet<Value>,
    /// The source's loads, by address.
    loads: FxHashMap<Scalar, Vec<Value>>,
    /// What each has read, before any promise.
    loaded: FxHashMap<Value, Leaves>,
}

fn is_effect(node: &Node) -> bool {
    match node.op {
        Op::Load { .. } => node.flags.contains(Flags::VOLATILE),
        Op::Freeze | Op::Alloca { .. } | Op::Builtin(Builtin::Assume) => false,
        op => !operations::is_pure(op),
    }
}

impl Walk<'_> {
    /// Walks all but the phis and terminators of two blocks.
    pub(super) fn instructions(&mut self, blocks: [Block; 2]) -> Step {
        let functions = [self.source.function, self.target.function];
        let [mut ours, mut theirs] = [0, 1].map(|side| {
            let function = functions[side];
            let all = function.instructions(blocks[side]);
            all.filter(move |&at| function[at].op != Op::Phi && !function[at].op.is_terminator())
                .peekable()
        });
        loop {
            self.stretch = Stretch::default();
            while let Some(value) = ours.next_if(|&value| !is_effect(&functions[0][value])) {
                self.source.values[value] = self.source_instruction(value);
            }
            if ours.peek().is_none()
                && functions[0][functions[0].terminator(blocks[0])].op == Op::Unreachable
            {
                return Ok(());
            }
            while let Some(value) = theirs.next_if(|&value| !is_effect(&functions[1][value])) {
                self.target.values[value] = self.target_instruction(value)?;
            }
            match (ours.next(), theirs.next()) {
                (None, None) => return Ok(()),
                (Some(first), Some(second)) => self.effects([first, second])?,
                (_, extra) => {
                    return Err(self.mismatch(extra.unwrap_or(functions[1].terminator(blocks[1]))));
                }
            }
        }
    }

    fn source_instruction(&mut self, value: Value) -> Leaves {
        let (function, types) = (self.source.function, &self.pair.module.types);
        let node = &function[value];
        let mut operands = self.source.operands(value, &mut self.objects, &mut self.undef);
        self.settle_undef(value, &mut operands);
        let operands = self.source_operands(value, operands);
        let result = match node.op {
            Op::Alloca { ty, alignment } => {
                [self.objects.allocate(types.size(ty), alignment)][..].into()
            }
            Op::Freeze => self.undef.freeze(&operands[0]),
            Op::Builtin(_) => {
                let broken = self.breaks_assumption(&operands[0]);
                self.prover.exclude(broken);
                Leaves::new()
            }
            Op::Load { .. } => {
                let loads = self.stretch.loads.entry(operands[0][0]).or_default();
                let earlier = loads.iter().find(|&&load| function[load].ty == node.ty).copied();
                loads.push(value);
                let loaded = match earlier {
                    Some(load) => self.stretch.loaded[&load].clone(),
                    None => self.undef.unknown(types, node.ty, true),
                };
                self.stretch.loaded.insert(value, loaded.clone());
                loaded
            }
            _ => {
                let separate = self.undef.separate(node, operands.clone());
                let computed = operations::compute(&self.objects, function, node, &separate);
                self.prover.exclude(computed.undefined);
                self.computed.insert(computed.value.clone(), value);
                computed.value
            }
        };
        self.stretch.operands.insert(value, operands);
        self.stretch.unclaimed.insert(value);
        self.assumed(value, Place::Result, result)
    }

    /// The source may choose its `undef`. Where the target has put a constant for it, it takes zero.
    fn settle_undef(&mut self, value: Value, operands: &mut [Leaves]) {
        let (source, target) = (self.source.function, self.target.function);
        for (position, &operand) in source[value].operands.iter().enumerate() {
            if source[operand].op == Op::Undef
                && value.index() < target.value_capacity()
                && let Some(&other) = target[value].operands.get(position)
                && matches!(target[other].op, Op::Constant(_))
            {
                operands[position] = operations::constant(&mut self.objects, &source[operand]);
            }
        }
    }

    fn breaks_assumption(&mut self, condition: &Leaves) -> Term {
        self.undef.is_indefinite(condition) | !condition[0].bits
    }

    fn target_instruction(&mut self, value: Value) -> Step<Leaves> {
        let node = &self.target.function[value];
        let mut operands = self.target_operands(value)?;
        if let Op::Load { .. } = node.op {
            return self.load(value, &operands[0]);
        }
        self.conduct(None, Some(value))?;
        let result = match node.op {
            Op::Alloca { .. } => self.claim(value, &operands).ok_or_else(|| self.mismatch(value)),
            Op::Freeze => {
                Ok(self.claim(value, &operands).unwrap_or_else(|| self.undef.freeze(&operands[0])))
            }
            Op::Builtin(_) => {
                if let Some(&partner) = self.partners(value).first() {
                    self.adopt_operands(partner, &mut operands);
                    self.stretch.unclaimed.remove(&partner);
                }
                let broken = self.breaks_assumption(&operands[0]);
                self.require_defined(broken, value).map(|()| Leaves::new())
            }
            _ => {
                let computed = self.pure(value, operands);
                self.require_defined(computed.undefined, value).map(|()| computed.value)
            }
        };
        self.checked(value, Place::Result, result?)
    }

    /// The instructions of the source's stretch that `value` may have come from, likeliest first.
    fn partners(&self, value: Value) -> Vec<Value> {
        let (source, op) = (self.source.function, self.target.function[value].op);
        let is_alike = |&partner: &Value| match (source[partner].op, op) {
            (Op::Load { .. }, Op::Load { .. }) => true,
            (own, _) => own == op,
        };
        let origin =
            self.origins.get(&value).filter(|&origin| self.stretch.operands.contains_key(origin));
        let others = self.stretch.unclaimed.iter().filter(|&other| Some(other) != origin).take(256);
        origin.into_iter().chain(others).copied().filter(is_alike).take(MOST_PARTNERS).collect()
    }

    /// Takes the value of an alloca or `freeze` of the source, each of which serves only once.
    fn claim(&mut self, value: Value, operands: &[Leaves]) -> Option<Leaves> {
        let partner = self.partners(value).into_iter().find(|partner| {
            let mut pairs = operands.iter().zip(&self.stretch.operands[partner]);
            self.stretch.unclaimed.contains(partner)
                && (self.source.start_dead.contains(partner)
                    || !self.target.start_dead.contains(&value))
                && pairs.all(|(theirs, ours)| self.prover.refines_nearby(theirs, ours))
        })?;
        self.stretch.unclaimed.remove(&partner);
        Some(self.source.values[partner].clone())
    }

    /// A load is justified by one of the same type and address, which promises no less alignment.
    fn load(&mut self, value: Value, address: &Leaves) -> Step<Leaves> {
        let (source, node) = (self.source.function, &self.target.function[value]);
        let covers = |&load: &Value| {
            super::effects::is_weaker(node, &source[load])
                && self.doubt(Some(load), Some(value)).is_none()
        };
        let same = self
            .stretch
            .loads
            .get(&address[0])
            .and_then(|loads| loads.iter().copied().find(covers));
        let others = Vec::from_iter(
            same.is_none().then(|| self.partners(value)).into_iter().flatten().filter(covers),
        );
        let partner = same.or_else(|| {
            others
                .into_iter()
                .find(|load| self.justifies(&self.stretch.operands[load][0].clone(), address))
        });
        let partner = partner.ok_or_else(|| self.mismatch(value))?;
        self.stretch.unclaimed.remove(&partner);
        self.shared_result([partner, value], self.stretch.loaded[&partner].clone())
    }

    fn pure(&mut self, value: Value, operands: Vec<Leaves>) -> Computed {
        let own = self.compute(value, operands.clone());
        if let Some(partner) = self.computed.get(&own.value) {
            self.stretch.unclaimed.remove(partner);
            return own;
        }
        let op = self.target.function[value].op;
        for partner in self.partners(value) {
            // A new cast or address may serve users that the source's, with its flags, would not.
            let is_new = self.origins.get(&value) != Some(&partner);
            if is_new && matches!(op, Op::Cast(_) | Op::ElementPointer(_)) {
                continue;
            }
            let mut operands = operands.clone();
            self.adopt_operands(partner, &mut operands);
            let computed = self.compute(value, operands);
            let ours = self.source.values[partner].clone();
            let is_final =
                |candidate: &Leaves| !matches!(op, Op::Cast(_)) || *candidate == computed.value;
            let mut candidates = extensions(&ours, &computed.value).filter(is_final);
            if let Some(value) =
                candidates.find(|ours| self.prover.refines_nearby(&computed.value, ours))
            {
                self.stretch.unclaimed.remove(&partner);
                return Computed { value, undefined: computed.undefined };
            }
        }
        own
    }

    fn compute(&mut self, value: Value, operands: Vec<Leaves>) -> Computed {
        let function = self.target.function;
        let separate = self.undef.separate(&function[value], operands);
        operations::compute(&self.objects, function, &function[value], &separate)
    }

    /// Puts the partner's operands in place of those that refine them.
    fn adopt_operands(&mut self, partner: Value, operands: &mut [Leaves]) {
        for (theirs, ours) in operands.iter_mut().zip(&self.stretch.operands[&partner]) {
            if self.prover.refines_nearby(theirs, ours) {
                theirs.clone_from(ours);
            }
        }
    }
}

/// `value` extended by `sign` to the width of `model`, if it is a narrower number.
pub fn extended(value: &Leaves, model: &Leaves, sign: Sign) -> Leaves {
    match (&value[..], &model[..]) {
        ([leaf], [wide]) if !leaf.is_pointer() && leaf.bits.width() < wide.bits.width() => {
            Leaves::from_elem(leaf.resize(wide.bits.width(), sign), 1)
        }
        _ => value.clone(),
    }
}

/// The distinct ways in which `model` may hold `value`.
fn extensions(value: &Leaves, model: &Leaves) -> impl Iterator<Item = Leaves> + use<> {
    let mut all: Vec<Leaves> =
        Sign::VARIANTS.iter().map(|&sign| extended(value, model, sign)).collect();
    all.dedup();
    all.into_iter()
}

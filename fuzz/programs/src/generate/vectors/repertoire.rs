//! Calls of a target's own intrinsics. The generator knows only their types: the reference asks the
//! machine what they give.

use std::sync::Arc;

use phizz_ir::opaque::{IntrinsicOracle, Probe};
use phizz_ir::{Type, Value};

use crate::generate::body::Generator;
use crate::generate::choices::Choices;

/// Each run of a call is a round trip to another process, so none stands in a longer loop.
const MOST_REPEATS: u32 = 4;
/// What a call adds to the cost of its function, which limits how often that is called.
const COST: u32 = 50;

/// The intrinsics on integers that a compiler takes under its flags, and that `oracle` answers for.
/// Each gives one result, and has no constant operand.
#[derive(Debug)]
pub struct Repertoire {
    pub probes: Vec<Probe>,
    pub oracle: Arc<dyn IntrinsicOracle>,
}

impl PartialEq for Repertoire {
    fn eq(&self, other: &Repertoire) -> bool {
        self.probes == other.probes
    }
}

impl Eq for Repertoire {}

impl Repertoire {
    /// The positions of the few that one program calls. Its vector `types` become theirs.
    pub(super) fn draw(&self, choices: &mut Choices, types: &mut [Type; 3]) -> [usize; 3] {
        let first = choices.index(self.probes.len());
        // Neighbours have like names and types, and so can feed one another.
        let near = (first + choices.index(8)) % self.probes.len();
        let own = self.probes[first].passed().chain(self.probes[first].results.iter().copied());
        let own = Vec::from_iter(own.filter(|ty| ty.is_vector()));
        for (ty, &own) in types.iter_mut().zip(own.iter().rev().cycle()).take(2) {
            *ty = own;
        }
        [first, near, choices.index(self.probes.len())]
    }
}

impl Generator<'_> {
    pub(super) fn target_intrinsic(&mut self) {
        let chosen = self.swarm.vectors.and_then(|mix| mix.target_intrinsics);
        let (Some(repertoire), Some(chosen)) = (&self.settings.repertoire, chosen) else { return };
        let probe = &repertoire.probes[self.choices.pick(&chosen)];
        let repeats = self.body.nesting.repeats;
        if repeats > MOST_REPEATS || !probe.passed().all(|ty| self.takes_type(ty)) {
            return;
        }
        let operands = Vec::from_iter(probe.passed().map(|ty| self.intrinsic_operand(ty)));
        if operands.iter().any(|&it| self.body.function.constant_bits(it).is_some()) {
            // A scalar constant would be part of its probe, which would have to be compiled anew.
            return;
        }
        let call = probe.call(&self.body.function, &mut self.module.types, &operands);
        let value = self.push(call);
        self.body.cost = self.body.cost.saturating_add(COST * repeats);
        self.offer(value);
    }

    /// It may be data, a mask, an index or an amount.
    fn intrinsic_operand(&mut self, ty: Type) -> Value {
        let bound = self.choices.pick(&[ty.lane().bits() + 2, 2 * self.lane_count(ty)]);
        match self.choices.below(10) {
            0 | 1 => self.bounded(ty, bound),
            2 if ty.is_vector() => self.lanes_from(ty, |this, _| this.choices.below(bound).into()),
            3 if ty.is_vector() => self.constant(ty),
            _ => self.operand(ty),
        }
    }
}

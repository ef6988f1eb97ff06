//! The programs that a campaign has kept, as parents of further mutants.
//!
//! A parent's chance falls with its size and with each brood that it has had, so that new and small
//! ones come first.

use std::sync::Arc;

use phizz_ir::input::choices::Choices;

use crate::case::Case;
use crate::setup::Variant;

/// Beyond this many, a new one takes the place of the least promising.
const MOST_PARENTS: usize = 20_000;
const PARENTS_PER_BROOD: usize = 32;
/// The compiler spends about as much on any function as on this many of its instructions.
const OVERHEAD: usize = 10;

struct Parent {
    case: Arc<Case>,
    variant: Variant,
    /// The same for those that can be compiled together.
    company: u64,
    promise: f64,
    broods: u32,
}

impl Parent {
    fn weight(&self) -> f64 {
        self.promise / f64::from(1 + self.broods).powi(2)
    }
}

#[derive(Default)]
pub struct Pool(Vec<Parent>);

impl Pool {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, case: Case, variant: Variant, company: u64, merit: f64) {
        let promise = merit / (OVERHEAD + case.module.instruction_count()) as f64;
        let parent = Parent { case: Arc::new(case), variant, company, promise, broods: 0 };
        if self.0.len() < MOST_PARENTS {
            self.0.push(parent);
        } else if let Some(least) =
            self.0.iter_mut().min_by(|left, right| left.weight().total_cmp(&right.weight()))
        {
            *least = parent;
        }
    }

    /// Some parents of one company, and their variant. It must not be empty.
    pub fn draw(&mut self, choices: &mut Choices) -> (Variant, Vec<Arc<Case>>) {
        let weights = Vec::from_iter(self.0.iter().map(Parent::weight));
        let Parent { variant, company, .. } = self.0[choices.weighted(&weights)];
        let mut peers = Vec::from_iter(self.0.iter_mut().filter(|it| it.company == company));
        let weights = Vec::from_iter(peers.iter().map(|it| it.weight()));
        let draw = |_| {
            let parent = &mut peers[choices.weighted(&weights)];
            parent.broods += 1;
            parent.case.clone()
        };
        (variant, (0..PARENTS_PER_BROOD).map(draw).collect())
    }
}

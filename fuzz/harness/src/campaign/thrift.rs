//! Bounds the time that a timed campaign spends on bugs that it has found already.
//!
//! Each finding is charged with the time that its failures take. While that is more than its share,
//! programs that have all its trigger are not compiled. So it still shows now and then, and so does
//! any other bug that needs the same operations.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::blame::operations;
use crate::case::Case;
use crate::clue::Clues;
use crate::finding::Folder;
use crate::triage::{Approach, Leisure, Sighting};

/// Of all the workers' time, for the failures of one finding.
const SHARE_OF_A_BUG: f64 = 0.01;
/// The same, for reducing likely repeats as samples.
const SHARE_OF_SAMPLES: f64 = 0.04;

/// What all the failures of a finding in one scope have had, of the features of its reproducer.
#[derive(Clone)]
pub struct Trigger {
    scope: String,
    features: Clues,
}

/// Whether a program that is compiled in this [scope](crate::blame::scope) has one of the triggers.
pub fn has_trigger(case: &Case, scope: &str, triggers: &[Trigger]) -> bool {
    let mut triggers = triggers.iter().filter(|it| it.scope == scope).peekable();
    let features = triggers.peek().map(|_| operations::of(&case.module, operations::fine));
    features.is_some_and(|features| triggers.any(|it| it.features.is_subset(&features)))
}

struct Account {
    trigger: Trigger,
    spent: Duration,
}

pub struct Thrift {
    start: Instant,
    jobs: usize,
    /// By the origin of a finding, and the class of its failures.
    accounts: BTreeMap<(String, String), Account>,
    on_samples: Duration,
}

impl Thrift {
    pub fn new(jobs: usize) -> Thrift {
        Thrift {
            start: Instant::now(),
            jobs,
            accounts: BTreeMap::new(),
            on_samples: Duration::ZERO,
        }
    }

    fn exceeds(&self, spent: Duration, share: f64) -> bool {
        spent > self.start.elapsed().mul_f64(share * self.jobs as f64)
    }

    pub fn leisure(&self) -> Leisure {
        if self.exceeds(self.on_samples, SHARE_OF_SAMPLES) {
            Leisure::Scarce
        } else {
            Leisure::Ample
        }
    }

    /// A failure went to `folder`, after an examination that took `time` and found nothing new.
    pub fn charge(
        &mut self,
        sighting: &Sighting,
        folder: &Folder,
        approach: Approach,
        time: Duration,
    ) {
        let (class, is_sample) = (&sighting.blame.class, approach == Approach::Sample);
        self.on_samples += time * u32::from(is_sample);
        let features = operations::of(&sighting.case.module, operations::fine);
        let trails = folder.forms().filter(|it| it.marks.class == *class).map(|it| &it.marks.trail);
        let Some(trail) = trails.max_by_key(|it| it.traits.intersection(&features).count()) else {
            return;
        };
        let trigger = Trigger { scope: trail.scope.clone(), features: trail.traits.clone() };
        let account = self.accounts.entry((folder.origin().into(), class.clone()));
        let account = account.or_insert(Account { trigger, spent: Duration::ZERO });
        account.spent += sighting.cost + time * u32::from(!is_sample);
        if !account.trigger.features.is_disjoint(&features) {
            account.trigger.features.retain(|feature| features.contains(feature));
        }
    }

    /// Those of the findings that have had more than their share.
    pub fn triggers(&self) -> Vec<Trigger> {
        let costly = self.accounts.values().filter(|it| self.exceeds(it.spent, SHARE_OF_A_BUG));
        costly.map(|it| it.trigger.clone()).filter(|it| !it.features.is_empty()).collect()
    }
}

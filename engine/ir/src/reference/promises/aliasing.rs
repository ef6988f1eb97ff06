//! Metadata for alias analysis.
//!
//! It can matter only where two accesses that it calls apart touch one byte, and one of them writes.
//! LLVM limits those claims in ways that are not followed here, so such a run is in doubt, and is
//! not called undefined.

use rustc_hash::{FxHashMap, FxHashSet};

use super::watch::Touch;
use crate::annotation::{Access, Promise, TypeTag};
use crate::reference::datum::ObjectId;
use crate::reference::memory::Memory;
use crate::reference::{Cause, Unmodelled};

#[derive(Clone, Copy, PartialEq)]
enum Label<'a> {
    Type(&'a TypeTag),
    In(&'a [u32]),
    Apart(&'a [u32]),
}

/// The labels under which one byte has been touched.
type History<'a> = Vec<(Label<'a>, Access)>;

#[derive(Default)]
pub struct Labels<'a> {
    bytes: FxHashMap<(ObjectId, u64), History<'a>>,
    /// The objects that were read by an `!invariant.load`, or as a GPU's constant memory.
    pub invariant: FxHashSet<ObjectId>,
}

impl<'a> Label<'a> {
    /// What a promise says of the byte at `position` in its access.
    fn of(promise: &'a Promise, position: u64) -> Option<Label<'a>> {
        match promise {
            Promise::Types(fields) => {
                fields.iter().find(|it| it.0.contains(&position)).map(|it| Label::Type(&it.1))
            }
            Promise::InScopes(scopes) => Some(Label::In(scopes)),
            Promise::ApartFromScopes(scopes) => Some(Label::Apart(scopes)),
            _ => None,
        }
    }

    fn excludes(self, other: Label) -> bool {
        match (self, other) {
            (Label::Type(ours), Label::Type(theirs)) => !ours.may_alias(theirs),
            (Label::In(scopes), Label::Apart(others))
            | (Label::Apart(others), Label::In(scopes)) => {
                scopes.iter().any(|scope| others.contains(scope))
            }
            _ => false,
        }
    }
}

impl<'a> Memory<'a> {
    /// Checks that an object has not been written, and sees to it that it will not be.
    pub fn require_invariant(&mut self, object: ObjectId) -> Result<(), Cause> {
        if self.is_written(object) {
            return Err(Unmodelled::Aliasing.into());
        }
        self.watches.labels.invariant.insert(object);
        Ok(self.watches.spend(1)?)
    }

    pub(super) fn check_labels(
        &mut self,
        promises: &[&'a Promise],
        touch: &Touch,
    ) -> Result<(), Cause> {
        if promises.is_empty() {
            return Ok(());
        } else if promises.contains(&&Promise::Invariant) {
            self.require_invariant(touch.object)?;
        }
        if promises.iter().any(|promise| self.excludes_home(promise, touch.object)) {
            return Err(Unmodelled::Aliasing.into());
        }
        for (position, offset) in (0..).zip(touch.offsets.clone()) {
            let labels = promises.iter().filter_map(|promise| Label::of(promise, position));
            let history = self.watches.labels.bytes.entry((touch.object, offset)).or_default();
            let conflicts = |&(earlier, access): &(Label, Access)| {
                (access | touch.access).contains(Access::WRITE)
                    && labels.clone().any(|it| it.excludes(earlier))
            };
            if history.iter().any(conflicts) {
                return Err(Unmodelled::Aliasing.into());
            }
            for label in labels {
                match history.iter_mut().find(|earlier| earlier.0 == label) {
                    Some(earlier) => earlier.1 |= touch.access,
                    None => history.push((label, touch.access)),
                }
            }
            // Each byte's history costs memory, too.
            let work = 16 + history.len() as u64;
            self.watches.spend(work)?;
        }
        Ok(())
    }
}

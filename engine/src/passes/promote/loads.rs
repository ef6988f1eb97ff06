//! The search for extending loads: an extension moves towards its sources while that stays cheap,
//! and the moves are kept if one of them ends at a load that can do the extending.

use phizz_ir::{CastOp, Op, Position, Value};
use smallvec::SmallVec;

use super::step::Step;
use super::{MOST_USES, Promoter};
use crate::Rule;

/// The most steps that one search tries, which also bounds its recursion.
const MOST_STEPS: u32 = 32;

pub type Ends = SmallVec<[Value; 4]>;

pub struct Search {
    /// The extensions at which it stopped.
    pub ends: Ends,
    pub has_moved: bool,
}

impl Promoter<'_, '_> {
    pub fn promote_extension(&mut self, extension: Value, may_reach_load: bool) {
        let index_use = self.index_use(extension);
        if !may_reach_load && index_use.is_none() {
            return;
        }
        let point = self.edits.point();
        let search = self.search(extension);
        if search.ends.is_empty() || self.join_loads(&search) {
            self.commit();
        } else if let Some(index_use) = index_use {
            self.offer_chain(extension, index_use, &search, point);
        } else {
            self.roll_back(point, Rule::RollbackNoLoad);
        }
    }

    /// Moves an extension as far as pays.
    pub fn search(&mut self, extension: Value) -> Search {
        self.fuel = MOST_STEPS;
        let mut ends = Ends::new();
        let has_moved = self.search_from(extension, 0, &mut ends);
        Search { ends, has_moved }
    }

    /// `total` is what the steps that led here have added to the cost.
    fn search_from(&mut self, extension: Value, total: u32, ends: &mut Ends) -> bool {
        let point = self.edits.point();
        if self.spend_fuel()
            && let Some(step) = self.step(extension)
        {
            match self.continue_search(&step, total) {
                Ok(further) => {
                    ends.extend(further);
                    return true;
                }
                Err(reason) => self.roll_back(point, reason),
            }
        }
        ends.push(extension);
        false
    }

    /// The ends that make a step worth keeping, or the reason to undo it.
    fn continue_search(&mut self, step: &Step, total: u32) -> Result<Ends, Rule> {
        let total = (total + step.created).saturating_sub(step.old);
        if total > 1 {
            return Err(Rule::RollbackCostlyStep);
        } else if !self.is_legal(step) {
            return Err(Rule::RollbackIllegalWidth);
        } else if step.old == 0 && step.extensions.len() > 1 {
            return Err(Rule::RollbackFreeExtension);
        }
        let mut ends = Ends::new();
        for &extension in &step.extensions {
            self.search_from(extension, total, &mut ends);
        }
        if step.created > step.old && !ends.is_empty() {
            ends.retain(|end| self.loaded(*end).is_none_or(|load| self.has_alike_users(load)));
            if ends.is_empty() {
                return Err(Rule::RollbackSharedLoad);
            }
        }
        Ok(ends)
    }

    fn loaded(&self, extension: Value) -> Option<Value> {
        let operand = self.operand(extension, 0);
        matches!(self.edits[operand].op, Op::Load { .. }).then_some(operand)
    }

    /// Whether one extending load can serve all the users of a load, of which one is an extension.
    fn has_alike_users(&self, load: Value) -> bool {
        let uses = self.edits.uses();
        let mut users = uses.of(load).map(|place| &self.edits[place.user]);
        let Some(first) = users.next().filter(|_| uses.count(load) <= MOST_USES) else {
            return false;
        };
        users.all(|user| {
            let (narrow, wide) = (first.ty.min(user.ty), first.ty.max(user.ty));
            user.op == first.op && (narrow == wide || self.is_free_by_type(user.op, narrow, wide))
        })
    }

    /// Puts the ends that can fold into their loads beside them, and tells whether that gains any.
    fn join_loads(&mut self, search: &Search) -> bool {
        let mut any = false;
        for &end in &search.ends {
            let Some(load) = self.loaded(end) else { continue };
            let is_apart = self.edits.block_of(load) != self.edits.block_of(end);
            if (search.has_moved || is_apart)
                && self.costs.has_extending_load(self.edits[load].ty, self.edits[end].ty)
            {
                self.edits.move_to(end, Position::After(load));
                self.edits.note(match self.edits[end].op {
                    _ if is_apart => Rule::ExtensionJoinsLoad,
                    Op::Cast(CastOp::SExt) => Rule::SignExtensionReachesLoad,
                    _ => Rule::ZeroExtensionReachesLoad,
                });
                any = true;
            }
        }
        any
    }
}

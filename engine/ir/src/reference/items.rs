//! Runs the work-items of a kernel one after another, on the same memory.
//!
//! That is what any schedule gives, unless they race: one writes a byte that another reads, or two
//! leave different values in it. A race leaves the call open, even if its accesses are atomic.

use rustc_hash::FxHashMap;

use super::datum::{Datum, ObjectId};
use super::{Cause, Machine, Open, Undefined};
use crate::annotation::{Access, Promise};
use crate::grid::{GridIndex, WorkGroup};
use crate::input::Input;
use crate::{Function, FunctionId};

#[derive(Default)]
pub struct Items {
    group: WorkGroup,
    /// The number of the running one.
    current: u32,
    /// What those before it did to each byte, and its value then if that was a plain one.
    history: FxHashMap<(ObjectId, u64), (Access, Option<u8>)>,
}

fn breaks(function: &Function, is_broken: impl Fn(&Promise) -> bool) -> bool {
    function.annotations.promises().any(|(_, promise)| is_broken(promise))
}

impl Machine<'_> {
    #[inline]
    pub(super) fn start_items(&mut self, entry: &Function, group: WorkGroup) -> Result<(), Cause> {
        (self.items.group, self.items.current) = (group, 0);
        let count = group.items();
        if group != WorkGroup::default() && !entry.is_kernel() {
            return Err(Cause::Arguments);
        } else if count > 1 {
            if breaks(entry, |it| matches!(*it, Promise::MostItems(most) if count > most)) {
                return Err(Undefined::GroupSize.into());
            }
            self.items.history.clear();
            self.memory.start_footprint();
        }
        Ok(())
    }

    /// Ends a work-item. If another follows, its arguments are then in `passed`.
    #[inline]
    pub(super) fn next_item(&mut self, entry: FunctionId, input: &Input) -> Result<bool, Cause> {
        let count = self.items.group.items();
        if count == 1 {
            return Ok(false);
        }
        self.check_races()?;
        self.items.current += 1;
        if self.items.current < count {
            self.pass_arguments(entry, input)?;
        }
        Ok(self.items.current < count)
    }

    fn check_races(&mut self) -> Result<(), Cause> {
        for (byte, access) in self.memory.take_footprint() {
            let now = (access, self.memory.plain_byte(byte));
            let Some(before) = self.items.history.insert(byte, now) else { continue };
            let is_same_write = access == Access::WRITE && now.1.is_some() && before == now;
            if before.0 | access != Access::READ && !is_same_write {
                return Err(Open::Race.into());
            }
        }
        Ok(())
    }

    pub(super) fn grid_index(&self, index: GridIndex) -> Result<Datum, Cause> {
        let functions = &self.memory.module.functions;
        let is_broken = |promise: &Promise| *promise == Promise::NotAsked(index);
        if self.frames.iter().any(|frame| breaks(&functions[frame.function], is_broken)) {
            return Err(Undefined::Promise("amdgpu-no-*-id").into());
        }
        Ok(Datum::defined(self.items.group.index(self.items.current, index).into()))
    }
}

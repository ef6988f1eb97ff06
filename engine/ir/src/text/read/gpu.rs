//! The attributes of AMDGPU's functions, and the work-group of a kernel's `run` line.

use super::{Parser, Result, error};
use crate::annotation::{Meaning, Promise};
use crate::grid::{GridIndex, MOST_ITEMS, WorkGroup};

/// After `amdgpu-`. Those with `no-` disown an intrinsic that phizz does not run.
const HINTS: &str = "\
    agpr-alloc implicitarg-num-bytes max-memory-cluster-dwords memory-bound no-agpr no-cluster-id-x no-cluster-id-y \
    no-cluster-id-z no-completion-action no-default-queue no-dispatch-id no-dispatch-ptr \
    no-flat-scratch-init no-heap-ptr no-hostcall-ptr no-implicitarg-ptr no-lds-kernel-id \
    no-multigrid-sync-arg no-queue-ptr num-sgpr num-vgpr promote-alloca-to-vector-max-regs \
    promote-alloca-to-vector-vgpr-ratio sched-strategy unroll-threshold wave-limiter waves-per-eu";

/// The meaning of `"amdgpu-NAME"="value"`, if it is known.
pub(super) fn attribute(name: &str, value: &str) -> Option<Meaning> {
    let most_items = || Some(Promise::MostItems(value.split_once(',')?.1.trim().parse().ok()?));
    let index = || -> Option<GridIndex> {
        format!("amdgcn.{}", name.strip_prefix("no-")?.replace('-', ".")).parse().ok()
    };
    match (name, value) {
        ("flat-work-group-size", _) => most_items().map(Meaning::Promise),
        ("ieee" | "dx10-clamp", "true") => Some(Meaning::Hint),
        ("ieee" | "dx10-clamp", _) => Some(Meaning::LooseFloats),
        _ if HINTS.split(' ').any(|hint| hint == name) => Some(Meaning::Hint),
        _ => index().map(|index| Meaning::Promise(Promise::NotAsked(index))),
    }
}

impl Parser<'_> {
    /// Takes `items [X, Y, Z]` and `group [X, Y, Z]`, as far as they are next.
    pub(super) fn work_group(&mut self, is_kernel: bool) -> Result<WorkGroup> {
        let (mut group, at) = (WorkGroup::default(), self.cursor.token.start);
        for (word, numbers) in [("items", &mut group.size), ("group", &mut group.position)] {
            if self.cursor.eat_word(word) {
                self.cursor.expect(b'[')?;
                let mut axis = 0;
                while self.cursor.more(axis, b']')? {
                    let Some(number) = numbers.get_mut(axis) else {
                        return error(at, "a grid has three axes");
                    };
                    *number = self.cursor.count("a number")?;
                    axis += 1;
                }
            }
        }
        match group.items() {
            _ if !is_kernel && group != WorkGroup::default() => {
                error(at, "only a kernel has a work-group")
            }
            1..=MOST_ITEMS => Ok(group),
            _ => error(at, format!("a work-group has 1 to {MOST_ITEMS} work-items")),
        }
    }
}

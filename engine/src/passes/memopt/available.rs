//! What each leaf of each load would read.
//!
//! A *slot* is an offset and a scalar type at which something reads the allocation. Each write that
//! overlaps a slot either supplies it exactly or spoils it. Paths that meet agree only on the same
//! leaf of the same value. The search goes backwards from the loads, but only through the joins at
//! which writes can meet, and visits each once for all the loads of a slot.

use cranelift_entity::SecondaryMap;
use phizz_ir::{Block, Function, Type, Types, Value};
use smallvec::SmallVec;

use super::flow::Flow;
use super::uses::{Access, Role};
use crate::{Fault, Faults, Rule};

/// The search gives up beyond this many overlaps for each access and each leaf that is read.
const MOST_OVERLAPS: usize = 16;

/// The part of a stored value that starts at a byte offset. A memory copy is its own `value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Supply {
    pub value: Value,
    pub offset: u64,
}

/// What memory holds, or the reason why that is not known.
pub type Content = Result<Supply, Rule>;

/// One scalar of a load, a take or a destroy.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub ty: Type,
    /// From the start of the allocation.
    pub offset: u64,
    pub content: Content,
}

#[derive(Clone, Copy)]
struct Event {
    slot: u32,
    access: u32,
    /// The leaf that reads the slot; `None` for a write.
    reader: Option<u32>,
}

#[derive(Clone, Copy)]
enum Reaching {
    Write(Content),
    Join(Block),
}

/// The marks are generations, so that a new slot clears nothing.
#[derive(Clone, Default)]
struct State {
    writes: u32,
    joins: u32,
    visited: u32,
    last_write: Option<Content>,
    /// What the paths into a join agree on so far.
    merged: Option<Content>,
    /// The joins that this one reaches.
    dependants: SmallVec<[Block; 2]>,
}

/// Reusable for any number of allocations, one at a time.
#[derive(Default)]
pub struct Search {
    leaves: Vec<Leaf>,
    /// Where each access's leaves start, and where the last one's end.
    starts: Vec<usize>,
    slots: Vec<(u64, Type)>,
    events: Vec<Event>,
    generation: u32,
    states: SecondaryMap<Block, State>,
    /// The blocks that write the slot, or in which writes meet.
    defining: Vec<Block>,
    /// From each preorder position on, the nearest of `defining` that dominates.
    nearest: Vec<(u32, Option<Block>)>,
    /// The leaves that no write in their own block precedes.
    exposed: Vec<(u32, Block)>,
    planted: Faults,
}

impl Search {
    pub fn new(planted: Faults) -> Search {
        Search { planted, ..Search::default() }
    }

    pub fn leaves(&self, access: usize) -> &[Leaf] {
        &self.leaves[self.starts[access]..self.starts[access + 1]]
    }

    /// Takes accesses in order, and tells whether it finished.
    pub fn run(
        &mut self,
        accesses: &[Access],
        function: &mut Function,
        types: &Types,
        flow: &Flow,
    ) -> bool {
        self.number_leaves(accesses, types);
        if !self.list_events(accesses, types) {
            return false;
        }
        let events = std::mem::take(&mut self.events);
        for events in events.chunk_by(|left, right| left.slot == right.slot) {
            let slot = self.slots[events[0].slot as usize];
            self.search_blocks(events, accesses, |write| written(write, slot, function, types));
            if !self.exposed.is_empty() {
                self.find_joins(flow);
                self.search_joins(flow);
            }
        }
        self.events = events;
        true
    }

    fn number_leaves(&mut self, accesses: &[Access], types: &Types) {
        self.leaves.clear();
        self.starts.clear();
        for access in accesses {
            self.starts.push(self.leaves.len());
            let (Role::Load(ty) | Role::Take(ty) | Role::Destroy(ty)) = access.role else {
                continue;
            };
            let content = Err(Rule::MemoptUnknownContents);
            let leaf = |(ty, offset)| Leaf { ty, offset: access.start + offset, content };
            match ty.is_aggregate() {
                true => self.leaves.extend(types.leaves(ty).into_iter().map(leaf)),
                false => self.leaves.push(leaf((ty, 0))),
            }
        }
        self.starts.push(self.leaves.len());
        self.slots.clear();
        self.slots.extend(self.leaves.iter().map(|leaf| (leaf.offset, leaf.ty)));
        self.slots.sort_unstable();
        self.slots.dedup();
    }

    fn list_events(&mut self, accesses: &[Access], types: &Types) -> bool {
        self.events.clear();
        let widest = self.slots.iter().map(|&(_, ty)| types.store_size(ty)).max().unwrap_or(0);
        for (index, access) in accesses.iter().enumerate() {
            let event =
                |slot: usize, reader| Event { slot: slot as u32, access: index as u32, reader };
            for reader in self.starts[index]..self.starts[index + 1] {
                let Leaf { ty, offset, .. } = self.leaves[reader];
                let slot = self.slots.partition_point(|&slot| slot < (offset, ty));
                self.events.push(event(slot, Some(reader as u32)));
            }
            if matches!(access.role, Role::Load(_) | Role::Inspect)
                || matches!(access.role, Role::Take(_))
                    && self.planted.contains(Fault::MemTakeNotAKill)
            {
                continue;
            }
            let first = self.slots.partition_point(|slot| slot.0 + widest <= access.start);
            for (slot, &(offset, ty)) in (first..).zip(&self.slots[first..]) {
                if offset >= access.end {
                    break;
                } else if access.start.max(offset) < access.end.min(offset + types.store_size(ty)) {
                    self.events.push(event(slot, None));
                }
            }
            if self.events.len() > MOST_OVERLAPS * (accesses.len() + self.leaves.len()) {
                return false;
            }
        }
        self.events.sort_by_key(|event| event.slot);
        true
    }

    /// Answers the leaves that a write in their own block precedes.
    fn search_blocks(
        &mut self,
        events: &[Event],
        accesses: &[Access],
        mut written: impl FnMut(&Access) -> Content,
    ) {
        self.generation += 1;
        self.defining.clear();
        self.exposed.clear();
        for event in events {
            let access = &accesses[event.access as usize];
            let state = &mut self.states[access.point.block];
            match (event.reader, state.last_write.filter(|_| state.writes == self.generation)) {
                (Some(reader), Some(content)) => self.leaves[reader as usize].content = content,
                (Some(reader), None) => self.exposed.push((reader, access.point.block)),
                (None, earlier) => {
                    self.defining.extend(earlier.is_none().then_some(access.point.block));
                    (state.writes, state.last_write) = (self.generation, Some(written(access)));
                }
            }
        }
    }

    /// The joins are the iterated dominance frontier of the writes.
    fn find_joins(&mut self, flow: &Flow) {
        flow.add_frontiers(&mut self.defining, |join| {
            let state = &mut self.states[join];
            let is_new = std::mem::replace(&mut state.joins, self.generation) != self.generation;
            is_new && state.writes != self.generation
        });
        self.defining.sort_unstable_by_key(|&block| flow.dominators.preorder(block));
        self.nearest.clear();
        let mut open = SmallVec::<[Block; 16]>::new();
        for next in self.defining.iter().copied().map(Some).chain([None]) {
            let start = next.map_or(u32::MAX, |block| flow.dominators.preorder(block));
            while let Some(end) = open.last().map(|&block| flow.dominators.preorder_end(block))
                && end <= start
            {
                open.pop();
                self.nearest.push((end, open.last().copied()));
            }
            open.extend(next);
            self.nearest.push((start, next));
        }
    }

    fn on_exit(&self, block: Option<Block>, flow: &Flow) -> Reaching {
        let nearest = block.and_then(|block| {
            let preorder = flow.dominators.preorder(block);
            self.nearest[..self.nearest.partition_point(|entry| entry.0 <= preorder)].last()?.1
        });
        let Some(block) = nearest else { return Reaching::Write(Err(Rule::MemoptUnknownContents)) };
        let state = &self.states[block];
        let write = state.last_write.filter(|_| state.writes == self.generation);
        write.map_or(Reaching::Join(block), Reaching::Write)
    }

    fn on_entry(&self, block: Block, flow: &Flow) -> Reaching {
        match self.states[block].joins == self.generation {
            true => Reaching::Join(block),
            false => self.on_exit(flow.dominators.parent(block), flow),
        }
    }

    /// Answers the exposed leaves. What a join holds changes at most twice.
    fn search_joins(&mut self, flow: &Flow) {
        let (mut unexplored, mut changed) = (SmallVec::new(), SmallVec::<[Block; 16]>::new());
        for index in 0..self.exposed.len() {
            if let Reaching::Join(join) = self.on_entry(self.exposed[index].1, flow) {
                self.discover(join, &mut unexplored);
            }
        }
        while let Some(join) = unexplored.pop() {
            for &from in flow.graph.predecessors(join) {
                match self.on_exit(Some(from), flow) {
                    Reaching::Write(content) => changed.extend(self.merge(join, content)),
                    Reaching::Join(earlier) => {
                        self.discover(earlier, &mut unexplored);
                        self.states[earlier].dependants.push(join);
                    }
                }
                if let Some(Err(_)) = self.states[join].merged {
                    break;
                }
            }
        }
        while let Some(join) = changed.pop() {
            for index in 0..self.states[join].dependants.len() {
                let later = self.states[join].dependants[index];
                changed.extend(self.merge(later, self.merged(join)));
            }
        }
        for &(reader, block) in &self.exposed {
            self.leaves[reader as usize].content = match self.on_entry(block, flow) {
                Reaching::Write(content) => content,
                Reaching::Join(join) => self.merged(join),
            };
        }
    }

    fn merged(&self, join: Block) -> Content {
        self.states[join].merged.expect("some path leads to a join from outside its cycles")
    }

    fn discover(&mut self, join: Block, unexplored: &mut SmallVec<[Block; 16]>) {
        let state = &mut self.states[join];
        if std::mem::replace(&mut state.visited, self.generation) != self.generation {
            state.merged = None;
            state.dependants.clear();
            unexplored.push(join);
        }
    }

    /// Adds one path into a join, and gives the join if what it holds has changed.
    fn merge(&mut self, join: Block, content: Content) -> Option<Block> {
        let ignores_leaf = self.planted.contains(Fault::MemLeafIndexIgnored);
        let merged = &mut self.states[join].merged;
        *merged = Some(match (*merged, content) {
            (Some(Err(_)), _) => return None,
            (Some(Ok(old)), Ok(new))
                if old.value == new.value && (old.offset == new.offset || ignores_leaf) =>
            {
                return None;
            }
            (Some(Ok(_)), Ok(_)) => Err(Rule::MemoptConflict),
            _ => content,
        });
        Some(join)
    }
}

/// What a write leaves in a slot that it overlaps.
fn written(
    write: &Access,
    (start, ty): (u64, Type),
    function: &mut Function,
    types: &Types,
) -> Content {
    let covers = write.start <= start && start + types.store_size(ty) <= write.end;
    let offset = start.wrapping_sub(write.start);
    match write.role {
        Role::Take(_) | Role::Destroy(_) => Err(Rule::MemoptEmptied),
        Role::Clobber => Err(Rule::MemoptUnknownContents),
        Role::Store if covers => {
            let value = function[write.instruction].operands[0];
            let path = path_to(types, function[value].ty, offset, ty);
            path.map(|_| Supply { value, offset }).ok_or(Rule::MemoptMismatch)
        }
        Role::CopyInto if covers && ty != Type::Ref => {
            Ok(Supply { value: write.instruction, offset })
        }
        Role::Fill(byte) if covers && can_be_filled(ty, byte) => {
            let value = function.integer(ty, u128::from_le_bytes([byte; 16]));
            Ok(Supply { value, offset: 0 })
        }
        _ => Err(Rule::MemoptMismatch),
    }
}

fn can_be_filled(ty: Type, byte: u8) -> bool {
    match ty {
        Type::Int(bits) => bits.is_multiple_of(8),
        Type::Ptr => byte == 0,
        _ => matches!(ty, Type::Float(_)),
    }
}

/// The members, each with its type, that lead to a `wanted` part at a byte offset in `outer`.
pub fn path_to(
    types: &Types,
    mut outer: Type,
    mut offset: u64,
    wanted: Type,
) -> Option<SmallVec<[(u32, Type); 2]>> {
    let mut path = SmallVec::new();
    while (outer, offset) != (wanted, 0) {
        let (mut low, mut high) = (0, types.member_count(outer));
        while high - low > 1 {
            let middle = low.midpoint(high);
            if types.member(outer, middle)?.1 <= offset { low = middle } else { high = middle }
        }
        let (member, start) = types.member(outer, low).filter(|_| outer.is_aggregate())?;
        path.push((low as u32, member));
        (outer, offset) = (member, offset - start);
    }
    Some(path)
}

//! Predictable memory optimisation: replaces loads from local allocations with the values that
//! were stored, and removes the allocations that are then never read.
//!
//! Ownership holds before and after. Different stored values are never merged, and a leaf is only
//! ever supplied at its own offset and type, so poison and undefined bits stay as they were.

mod available;
mod balance;
mod dead;
mod edges;
mod flow;
mod frontiers;
mod rebuild;
mod supply;
mod uses;

use cranelift_entity::SecondaryMap;
use phizz_ir::graph::Graph;
use phizz_ir::{Function, FunctionId, Module, Op, Types};

use self::available::Search;
use self::edges::Edges;
use self::flow::Flow;
use self::supply::Request;
use self::uses::{Access, AllocationId, Captures, Role, Uses};
use super::rewrite::{Replacements, remove_unreachable_blocks};
use crate::ssa::Updater;
use crate::{Context, Error, Rule};

/// Removing one allocation can end another's escape. This bounds how often that is followed up.
const MOST_ROUNDS: usize = 4;

/// One round on one function. The graph stays as it is until the round ends.
struct Optimiser<'a, 'c> {
    function: &'a mut Function,
    types: &'a Types,
    context: &'a mut Context<'c>,
    flow: &'a Flow,
    uses: Uses,
    updater: Updater<'a>,
    replacements: Replacements,
    edges: Edges,
    /// What the loads of the current allocation need from its stores.
    requests: Vec<Request>,
    changed: bool,
    /// Another round may find more.
    is_unfinished: bool,
}

pub fn optimise_memory(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    let (mut changed, mut captures) = (false, Captures::default());
    for id in module.functions.keys() {
        for round in 0..MOST_ROUNDS {
            if round > 0 {
                context.count(Rule::MemoptRescan);
            }
            if !run_round(module, id, &mut captures, context, &mut changed)? {
                break;
            }
        }
    }
    Ok(changed)
}

/// Tells whether another round may find more.
fn run_round(
    module: &mut Module,
    id: FunctionId,
    captures: &mut Captures,
    context: &mut Context,
    changed: &mut bool,
) -> Result<bool, Error> {
    let function = &mut module.functions[id];
    if !function.all_instructions().any(|value| matches!(function[value].op, Op::Alloca { .. })) {
        return Ok(false);
    }
    let graph = Graph::of(function);
    *changed |= remove_unreachable_blocks(function, &graph, context);
    let flow = Flow::new(graph);
    let mut optimiser = Optimiser {
        uses: Uses::find(module, id, &flow, captures),
        function: &mut module.functions[id],
        types: &module.types,
        context,
        flow: &flow,
        updater: Updater::new(&flow.graph),
        replacements: Replacements::default(),
        edges: Edges::default(),
        requests: Vec::new(),
        changed: false,
        is_unfinished: false,
    };
    let mut search = Search::new(optimiser.context.options.planted);
    for allocation in optimiser.copies_before_originals() {
        optimiser.optimise(allocation, &mut search)?;
    }
    optimiser.edges.finish(optimiser.function);
    optimiser.replacements.finish(optimiser.function);
    *changed |= optimiser.changed;
    Ok(optimiser.is_unfinished)
}

impl Optimiser<'_, '_> {
    fn optimise(&mut self, id: AllocationId, search: &mut Search) -> Result<(), Error> {
        let allocation = &mut self.uses.allocations[id];
        if allocation.escapes {
            self.context.count(Rule::MemoptEscape);
            return Ok(());
        }
        let mut accesses = std::mem::take(&mut allocation.accesses);
        accesses.retain(|access| self.function.block_of(access.instruction).is_some());
        accesses.sort_by_key(|access| access.point);
        if !search.run(&accesses, self.function, self.types, self.flow) {
            return Ok(());
        }

        let (mut promoted, mut is_read) = (Vec::new(), false);
        for (index, access) in accesses.iter().enumerate() {
            match access.role {
                Role::Load(ty) if self.promote(access, ty, search.leaves(index)) => {
                    is_read |= search.leaves(index).iter().any(|leaf| leaf.content.is_err());
                    promoted.push(access.instruction);
                }
                Role::Load(_) | Role::Inspect => is_read = true,
                _ => {}
            }
        }
        let is_dead = !is_read && self.hand_over_references(&accesses, search);
        self.supply_requests(&accesses)?;
        self.changed |= is_dead || !promoted.is_empty();
        promoted.into_iter().for_each(|load| self.function.remove(load));
        if is_dead {
            self.remove_allocation(id, &accesses);
        }
        Ok(())
    }

    /// Promoting a load from a copy adds a load from the original, which should be yet to come.
    fn copies_before_originals(&self) -> Vec<AllocationId> {
        let allocations = &self.uses.allocations;
        let original = |access: &Access| {
            let is_copy = access.role == Role::CopyInto;
            let source = is_copy.then(|| self.function[access.instruction].operands[1])?;
            self.uses.pointer(source).map(|pointer| pointer.allocation)
        };
        let originals = |copy: AllocationId| allocations[copy].accesses.iter().filter_map(original);
        let mut copies = SecondaryMap::<AllocationId, u32>::new();
        allocations.keys().flat_map(originals).for_each(|original| copies[original] += 1);
        let mut order: Vec<_> = allocations.keys().filter(|&id| copies[id] == 0).collect();
        let mut visited = 0;
        while let Some(&copy) = order.get(visited) {
            visited += 1;
            for original in originals(copy) {
                copies[original] -= 1;
                order.extend((copies[original] == 0).then_some(original));
            }
        }
        order.extend(allocations.keys().filter(|&id| copies[id] > 0));
        order
    }
}

//! Turns private allocas into values, so that a walk can compare functions whose loads differ.
//!
//! An alloca is private if it is only loaded and stored, at fixed places that are in bounds and
//! aligned, and its scalars never overlap in part. No such access can fail or be seen from outside,
//! so the function keeps its meaning, but for what the source's accesses promise.
//! This shares nothing with the engine's `memopt`.

use std::collections::BTreeSet;

use phizz_ir::graph::Graph;
use phizz_ir::{
    Block, Builder, Flags, Function, Node, Op, Position, Type, Types, Value, last_replacement,
    sign_extend,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most phis, one for each cell in each block, that are worth making.
const MOST_PHIS: usize = 20_000;

/// An alloca and an offset into it.
type Place = (Value, u64);

/// Tells whether there was any. An access that promises something stays if `keeps_promises`.
pub fn remove_private_allocas(
    function: &mut Function,
    types: &Types,
    keeps_promises: bool,
) -> bool {
    let graph = Graph::of(function);
    let (places, cells) = survey(function, types, &graph, keeps_promises);
    if places.is_empty()
        || cells.len() * function.layout.len() > MOST_PHIS
        || graph.order().len() != function.layout.len()
    {
        return false;
    }
    let mut replacements = FxHashMap::<Value, Value>::default();
    let mut ends: FxHashMap<Block, FxHashMap<Place, Value>> = FxHashMap::default();
    let mut phis = Vec::new();
    for &block in graph.order() {
        let mut held = FxHashMap::default();
        for &(place, ty) in &cells {
            let mut value = function.constant(Op::Undef, ty);
            if block != function.entry() {
                value =
                    Builder::new(function, Position::Start(block)).instruction(Op::Phi, ty, &[]);
                phis.push((value, block, place));
            }
            held.insert(place, value);
        }
        for value in function.instructions(block).collect::<Vec<_>>() {
            let Node { op, ty, operands, .. } = function[value].clone();
            let mut builder = Builder::new(function, Position::Before(value));
            match (op, operands.last().and_then(|address| places.get(address))) {
                (Op::Load { .. }, Some(&place)) => {
                    _ = replacements.insert(value, gather(&mut builder, types, ty, place, &held))
                }
                (Op::Store { .. }, Some(&place)) => {
                    let stored = *replacements.get(&operands[0]).unwrap_or(&operands[0]);
                    scatter(&mut builder, types, stored, place, &mut held)
                }
                _ if places.contains_key(&value) => {}
                _ => continue,
            }
            function.remove(value);
        }
        ends.insert(block, held);
    }
    for &(phi, block, place) in &phis {
        graph
            .predecessors(block)
            .iter()
            .for_each(|from| function[phi].add_incoming(*from, ends[from][&place]));
    }
    remove_trivial_phis(function, phis.into_iter().map(|(phi, ..)| phi).collect(), replacements);
    true
}

/// The pointers into private allocas, and the scalars that those hold.
fn survey(
    function: &Function,
    types: &Types,
    graph: &Graph,
    keeps_promises: bool,
) -> (FxHashMap<Value, Place>, BTreeSet<(Place, Type)>) {
    let (mut places, mut accesses) = (FxHashMap::<Value, Place>::default(), Vec::new());
    let instructions = || graph.order().iter().flat_map(|&block| function.instructions(block));
    let fits = |(alloca, start): Place, size: u64, claimed: u32| {
        matches!(function[alloca].op, Op::Alloca { ty, alignment }
            if start.saturating_add(size) <= types.size(ty) && claimed <= alignment && start % u64::from(claimed) == 0)
    };
    for value in instructions() {
        let node = &function[value];
        let place = match node.op {
            Op::Alloca { .. } if function.block_of(value) == Some(function.entry()) => {
                Some((value, 0))
            }
            Op::ElementPointer(ty) => places.get(&node.operands[0]).and_then(|&(alloca, start)| {
                Some((
                    alloca,
                    start.checked_add(forward_offset(function, types, ty, &node.operands[1..])?)?,
                ))
            }),
            _ => None,
        };
        places.extend(place.filter(|&place| fits(place, 0, 1)).map(|place| (value, place)));
    }
    let mut shared = FxHashSet::default();
    for (value, node) in instructions().map(|value| (value, &function[value])) {
        for (position, operand) in node.operands.iter().enumerate() {
            let Some(&place) = places.get(operand) else { continue };
            let (ty, alignment) = match (node.op, position) {
                (Op::ElementPointer(_), 0) if places.contains_key(&value) => continue,
                (Op::Load { alignment }, 0) => (node.ty, alignment),
                (Op::Store { alignment }, 1) => (function[node.operands[0]].ty, alignment),
                _ => (Type::Void, 0),
            };
            match alignment > 0
                && !node.flags.contains(Flags::VOLATILE)
                && !(keeps_promises && node.annotations.promises().next().is_some())
                && fits(place, types.store_size(ty), alignment)
            {
                true => accesses.push((place, ty)),
                false => _ = shared.insert(place.0),
            }
        }
    }
    let leaves = |&((alloca, start), ty): &(Place, Type)| {
        types.leaves(ty).into_iter().map(move |(leaf, at)| ((alloca, start + at), leaf))
    };
    let mut cells: BTreeSet<(Place, Type)> = accesses.iter().flat_map(leaves).collect();
    // Any overlap makes some access cover the start of a cell that is not its own.
    for access @ &((alloca, start), ty) in &accesses {
        let covered = cells.range(
            ((alloca, start), Type::Void)..((alloca, start + types.store_size(ty)), Type::Void),
        );
        shared.extend((!covered.copied().eq(leaves(access))).then_some(alloca));
    }
    places.retain(|_, (alloca, _)| !shared.contains(alloca));
    cells.retain(|((alloca, _), _)| !shared.contains(alloca));
    (places, cells)
}

/// The offset of constant indices none of which is negative, so that every flag holds in bounds.
fn forward_offset(
    function: &Function,
    types: &Types,
    mut ty: Type,
    indices: &[Value],
) -> Option<u64> {
    let mut total = 0u64;
    for (position, &index) in indices.iter().enumerate() {
        // It fits an index of any layout.
        let index = sign_extend(function.constant_bits(index)?, function[index].ty.bits());
        let index = u64::try_from(i32::try_from(index).ok()?).ok()?;
        let step;
        (ty, step) = if position == 0 {
            (ty, index.checked_mul(types.size(ty))?)
        } else {
            types.member(ty, index)?
        };
        total = total.checked_add(step)?;
    }
    Some(total)
}

fn gather(
    builder: &mut Builder,
    types: &Types,
    ty: Type,
    place: Place,
    held: &FxHashMap<Place, Value>,
) -> Value {
    if !ty.is_aggregate() {
        return held[&place];
    }
    let mut whole = builder.constant(Op::Poison, ty);
    for ((member, start), index) in types.members(ty).zip(0..) {
        let part = gather(builder, types, member, (place.0, place.1 + start), held);
        whole = builder.instruction(Op::InsertValue(index), ty, &[whole, part]);
    }
    whole
}

fn scatter(
    builder: &mut Builder,
    types: &Types,
    value: Value,
    place: Place,
    held: &mut FxHashMap<Place, Value>,
) {
    let ty = builder[value].ty;
    if !ty.is_aggregate() {
        held.insert(place, value);
        return;
    }
    for ((member, start), index) in types.members(ty).zip(0..) {
        let part = builder.instruction(Op::ExtractValue(index), member, &[value]);
        scatter(builder, types, part, (place.0, place.1 + start), held);
    }
}

/// Removes the phis that have one value besides their own, and applies all replacements.
fn remove_trivial_phis(
    function: &mut Function,
    mut phis: Vec<Value>,
    mut replacements: FxHashMap<Value, Value>,
) {
    loop {
        let before = phis.len();
        phis.retain(|&phi| {
            let mut others = function[phi]
                .operands
                .iter()
                .map(|&of| last_replacement(&replacements, of))
                .filter(|&of| of != phi);
            let Some(only) = others.next().filter(|&first| others.all(|other| other == first))
            else {
                return true;
            };
            replacements.insert(phi, only);
            function.remove(phi);
            false
        });
        if phis.len() == before {
            return function.replace_uses(&replacements);
        }
    }
}

//! Decides which globals two versions of a module share, and who can see each.
//!
//! A shared global has any contents when a call starts, the same in both versions, and is compared
//! when it ends. An internal one that the pass changed is two globals, with unrelated contents.

use phizz_ir::annotation::{Access, Meaning};
use phizz_ir::{Constant, Global, GlobalData, Linkage, Module, Op, text};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sharing;
use crate::flow::{Flow, Usage};
use crate::survey::{self, is_hidden_state, starts_as_written};

pub type Renaming = FxHashMap<Global, Global>;

/// Makes the later version use the earlier one's globals where it can, and describes the rest. The
/// first `count` are the earlier version's. Fails if an outside caller could see the difference.
pub fn share(module: &mut Module, count: usize, sharing: &mut Sharing) -> Result<(), String> {
    let private = private_variables(module);
    let is_fixed = |global| private.get(&global).is_some_and(|it| !it.contains(Access::WRITE));
    let names = module.globals.iter().map(|(id, global)| (id, &global.name));
    let later = super::same_names(names, count);
    let mut earlier: Renaming = later.iter().map(|(&first, &second)| (second, first)).collect();
    // A global that points to a changed one has changed too.
    loop {
        let is_alike = |&(&second, &first): &(&Global, &Global)| {
            let [ours, theirs] = [first, second].map(|id| &module.globals[id]);
            (ours.read_only == theirs.read_only || is_fixed(first))
                && has_same_linkage(ours, theirs)
                && can_stand_for(theirs, ours, &earlier)
        };
        let kept: Renaming = earlier.iter().filter(is_alike).map(|it| (*it.0, *it.1)).collect();
        if kept.len() == std::mem::replace(&mut earlier, kept).len() {
            break;
        }
    }
    let shared: FxHashSet<Global> =
        earlier.values().copied().chain(earlier.keys().copied()).collect();
    let (ours, theirs): (Vec<Global>, Vec<Global>) = module
        .globals
        .keys()
        .filter(|id| !shared.contains(id))
        .partition(|id| (id.as_u32() as usize) < count);
    for id in &ours {
        let (global, counterpart) =
            (&module.globals[*id], later.get(id).map(|&it| &module.globals[it]));
        let is_internal = |it: &GlobalData| it.linkage == Linkage::Internal;
        let may_go =
            [Meaning::Discardable, Meaning::Declared].iter().any(|it| global.annotations.has(it));
        match counterpart {
            // The functions that name it count as changed.
            _ if global.function.is_some() => {}
            Some(other) if is_internal(global) && is_internal(other) => {}
            None if is_internal(global) || may_go => {}
            Some(_) => return Err(format!("the pass changed {}", text::symbol(&global.name))),
            None => return Err(format!("the pass removed {}", text::symbol(&global.name))),
        }
    }

    let mut accesses = private.clone();
    for (&second, &first) in &earlier {
        let GlobalData { alignment, read_only, .. } = module.globals[second];
        let global = &mut module.globals[first];
        (global.alignment, global.read_only) = (alignment, global.read_only || read_only);
        match (accesses.remove(&first), accesses.remove(&second)) {
            (Some(own), Some(other)) => _ = accesses.insert(first, own | other),
            (Some(own), None) if read_only => _ = accesses.insert(first, own),
            _ => {}
        }
    }
    // A constructor, which the reader does not take, may run before any caller does.
    let is_used_elsewhere =
        |it: &phizz_ir::annotation::Annotations| it.has(&Meaning::UsedElsewhere);
    let has_other_entries = module.functions.values().any(|it| is_used_elsewhere(&it.annotations));
    for &id in ours.iter().chain(&theirs).filter(|&&id| !module.globals[id].read_only) {
        let global = &module.globals[id];
        let is_new_export =
            global.linkage == Linkage::External && theirs.binary_search(&id).is_ok();
        if is_new_export
            || !is_fixed(id) && (has_other_entries || is_used_elsewhere(&global.annotations))
        {
            sharing.unsettled.insert(id);
        }
    }
    // Whatever fills an internal global from outside would fill the new one in its own way.
    let is_filled = |id: &&Global| {
        let global = &module.globals[**id];
        global.linkage == Linkage::Internal && !starts_as_written(global)
    };
    sharing.unsettled.extend(ours.iter().chain(&theirs).filter(is_filled));
    for (id, access) in accesses {
        sharing.private.insert(id);
        module.globals[id].read_only |= !access.contains(Access::WRITE);
        if !access.contains(Access::READ) || !shared.contains(&id) {
            sharing.unobserved.insert(id);
        }
    }
    rename(module, &earlier);
    let survivors = theirs.iter().chain(earlier.values()).copied();
    sharing.merged = merged_constants(module, &ours, survivors.collect(), count);
    // A global whose initialiser leads to an unsettled one is unsettled too.
    let named = module.globals.iter().map(|(id, global)| (id, global.initialiser.globals()));
    sharing.unsettled = super::leading_to(sharing.unsettled.iter().copied(), named);
    Ok(())
}

/// The internal variables whose addresses go nowhere, with all that is done to each.
fn private_variables(module: &Module) -> FxHashMap<Global, Access> {
    let is_candidate = |it: &GlobalData| {
        is_hidden_state(it)
            && it.address_space.is_default()
            && !it.annotations.has(&Meaning::UsedElsewhere)
    };
    let candidates = module.globals.iter().filter(|(_, global)| is_candidate(global));
    let mut found: FxHashMap<_, _> = candidates.map(|(id, _)| (id, Access::empty())).collect();
    for named in module.globals.values().flat_map(|global| global.initialiser.globals()) {
        found.remove(&named);
    }
    for function in module.functions.values() {
        if found.is_empty() {
            break;
        }
        let flow = Flow::of(module, function);
        for &root in &flow.roots {
            if let Op::Global(global) = function[root].op
                && let Some(all) = found.get_mut(&global)
            {
                match flow.usage([root]) {
                    Usage { access, escapes: false, is_returned: false, is_passed: false } => {
                        *all |= access
                    }
                    _ => _ = found.remove(&global),
                }
            }
        }
    }
    found
}

/// For each internal constant that is gone, the one equal constant that is left. The source may be
/// laid out so, as long as no two constants whose addresses are significant come together.
fn merged_constants(
    module: &Module,
    gone: &[Global],
    survivors: Vec<Global>,
    count: usize,
) -> Renaming {
    let is_constant =
        |&id: &Global| module.globals[id].read_only && starts_as_written(&module.globals[id]);
    let is_significant = |id: Global| !module.globals[id].annotations.has(&Meaning::UnnamedAddress);
    let mut by_type = FxHashMap::<_, Vec<Global>>::default();
    for id in survivors.into_iter().filter(is_constant) {
        by_type.entry(module.globals[id].ty).or_default().push(id);
    }
    let (mut merged, mut taken, same) =
        (Renaming::default(), FxHashSet::default(), Renaming::default());
    for id in gone.iter().copied().filter(is_constant) {
        let global = &module.globals[id];
        let alike = by_type.get(&global.ty).into_iter().flatten();
        let mut equal = alike.filter(|&&it| can_stand_for(&module.globals[it], global, &same));
        let (Some(&only), None) = (equal.next(), equal.next()) else { continue };
        let is_new =
            only.as_u32() as usize >= count && module.globals[only].linkage == Linkage::Internal;
        if global.linkage == Linkage::Internal
            && (!is_significant(id) || (!is_significant(only) || is_new) && taken.insert(only))
        {
            merged.insert(id, only);
        }
    }
    merged
}

fn has_same_linkage(ours: &GlobalData, theirs: &GlobalData) -> bool {
    use Meaning::*;
    let agrees = |it: &Meaning| ours.annotations.has(it) == theirs.annotations.has(it);
    ours.linkage == theirs.linkage
        && (ours.linkage == Linkage::Internal || ours.is_bound_as(theirs))
        && [Interposable, Declared, ExternallyInitialised, Runtime].iter().all(agrees)
}

/// A definition may be aligned further than it asks.
fn can_stand_for(theirs: &GlobalData, ours: &GlobalData, earlier: &Renaming) -> bool {
    let is_raised = theirs.alignment > ours.alignment && survey::has_its_own_size(ours);
    let is_same_function = ours.name == theirs.name
        && ours.declared_signature() == theirs.declared_signature()
        && ours.annotations == theirs.annotations;
    ours.function.is_some() == theirs.function.is_some()
        && (ours.function.is_none() || is_same_function)
        && (ours.ty, ours.address_space) == (theirs.ty, theirs.address_space)
        && (is_raised || theirs.alignment == ours.alignment)
        && is_same_constant(&ours.initialiser, &theirs.initialiser, earlier)
}

fn is_same_constant(first: &Constant, second: &Constant, earlier: &Renaming) -> bool {
    match (first, second) {
        (Constant::Members(ours), Constant::Members(theirs)) => {
            ours.iter().zip(theirs).all(|(ours, theirs)| is_same_constant(ours, theirs, earlier))
        }
        (_, Constant::Address { .. } | Constant::Relative { .. }) => {
            let mut renamed = second.clone();
            renamed.rename(earlier);
            *first == renamed
        }
        _ => first == second,
    }
}

/// Puts other globals in the place of some, in all code and initialisers.
pub fn rename(module: &mut Module, renaming: &Renaming) {
    if renaming.is_empty() {
        return;
    }
    module.globals.values_mut().for_each(|it| it.initialiser.rename(renaming));
    for function in module.functions.values_mut() {
        function.map_nodes(|op, ty| match op {
            Op::Global(global) => (Op::Global(*renaming.get(&global).unwrap_or(&global)), ty),
            _ => (op, ty),
        });
    }
}

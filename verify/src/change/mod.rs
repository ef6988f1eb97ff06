//! A module before and after a pass, judged as its outside callers see it.
//!
//! They call its exported functions, in any order, and read and write its exported variables. All
//! that is internal is the pass's to change, and counts only by what it does to those calls. The two
//! versions are joined into one module, so that their functions can be compared.

mod globals;

use std::hash::Hash;

use phizz_ir::annotation::{Annotation, Annotations, Meaning, Promise, Slot};
use phizz_ir::input::Input;
use phizz_ir::{Function, FunctionId, Global, Linkage, Module, Op, Value, graph};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::globals::rename as rename_globals;
use crate::{Counterexample, Effort, PairProver, Verdict};

pub struct Change {
    /// Both versions of each function, with one copy of each global that they share. The earlier
    /// version keeps its handles.
    module: Module,
    sharing: Sharing,
    /// The number of functions in the earlier version.
    count: usize,
}

/// What a pass did to one function.
#[expect(clippy::large_enum_variant, reason = "there is one for each function")]
pub enum Judgement {
    /// It and all its callees are as they were, which needs no proof.
    Unchanged,
    Changed(Verdict<Counterexample>),
    /// No outside caller can name it, so it counts only in the verdicts of its callers.
    Internal,
}

/// How two versions of a module relate. The default, for a single version, claims nothing.
#[derive(Clone, Default)]
pub struct Sharing {
    /// The later version of each function, by the earlier.
    pub later: FxHashMap<FunctionId, FunctionId>,
    /// The internal variables to which no pointer from memory or from a caller leads.
    pub private: FxHashSet<Global>,
    /// Those of them whose final contents no proof relies on.
    pub unobserved: FxHashSet<Global>,
    /// Variables of one version alone, whose contents at the first call, or whose readers, are not known.
    pub unsettled: FxHashSet<Global>,
    /// For a constant that is gone, the equal one that has its place.
    pub merged: FxHashMap<Global, Global>,
}

/// Makes every symbol one that an outside caller can name.
pub fn export_all(module: &mut Module) {
    let export = |linkage: &mut Linkage, annotations: &mut Annotations| {
        if std::mem::replace(linkage, Linkage::External) == Linkage::Internal {
            annotations.retain(|annotation| annotation.slot != Slot::Linkage);
        }
    };
    module.functions.values_mut().for_each(|it| export(&mut it.linkage, &mut it.annotations));
    module.globals.values_mut().for_each(|it| export(&mut it.linkage, &mut it.annotations));
}

impl Change {
    /// Fails, with the reason, if the layout or an exported global is no longer what it was.
    pub fn new(before: Module, after: Module) -> Result<Change, String> {
        let (count, globals) = (before.functions.len(), before.globals.len());
        if before.types.layout() != after.types.layout() {
            return Err("the pass changed the data layout".into());
        } else if let Some(unread) = before.unread_change(&after) {
            return Err(format!("the pass changed {}", phizz_ir::text::symbol(&unread.name)));
        }
        let mut module = before;
        module.append(after);

        let later = same_names(module.functions.iter().map(|(id, it)| (id, &it.name)), count);
        let mut sharing = Sharing { later, ..Sharing::default() };
        globals::share(&mut module, globals, &mut sharing)?;
        let Module { functions, globals: all, .. } = &mut module;
        let (mut own, mut others) = (
            functions.values_mut().map(|it| &mut it.name),
            all.values_mut().map(|it| &mut it.name),
        );
        let earlier = own.by_ref().take(count).chain(others.by_ref().take(globals));
        let mut names: FxHashSet<String> = earlier.map(|name| name.clone()).collect();
        for name in own.chain(others) {
            while !names.insert(name.clone()) {
                *name += ".after";
            }
        }
        for global in all.values_mut() {
            if let Some(id) = global.defined_function() {
                global.name.clone_from(&functions[id].name);
            }
        }
        Ok(Change { module, sharing, count })
    }

    /// Judges functions of the earlier version. Each comes with inputs that are worth trying.
    pub fn judge(&self, subjects: &[(FunctionId, Vec<Input>)], effort: Effort) -> Vec<Judgement> {
        let (functions, changed) = (&self.module.functions, self.changed());
        let is_exported = |function: &Function| function.linkage == Linkage::External;
        let has_callers = functions.values().take(self.count).any(is_exported);
        let refinement = std::cell::LazyCell::new(|| {
            PairProver::sharing(&self.module, self.sharing.clone(), effort)
        });
        let unknown = |reason: &str| Judgement::Changed(Verdict::Unknown(reason.into()));
        let judge = |&(id, ref inputs): &(FunctionId, Vec<Input>)| {
            let ours = &functions[id];
            // Otherwise no verdict on a caller would stand for it.
            let is_covered = has_callers && !ours.annotations.has(&Meaning::UsedElsewhere);
            let Some(&later) = self.sharing.later.get(&id) else {
                let may_go = !is_exported(ours) || ours.annotations.has(&Meaning::Discardable);
                return if may_go && is_covered {
                    Judgement::Internal
                } else {
                    unknown("the function is gone")
                };
            };
            if is_exported(ours) && !ours.is_bound_as(&functions[later]) {
                unknown("the pass changed its linkage")
            } else if !changed.contains(&id) {
                Judgement::Unchanged
            } else if is_exported(ours) {
                Judgement::Changed(refinement.check([id, later], inputs))
            } else if is_covered {
                match refinement.holds_by_induction([id, later]) {
                    true => Judgement::Changed(Verdict::Proved),
                    false => Judgement::Internal,
                }
            } else {
                match refinement.check([id, later], inputs) {
                    Verdict::Refuted(_) => unknown(
                        "it is internal and has changed its meaning, which is wrong only if some caller can tell",
                    ),
                    verdict => Judgement::Changed(verdict),
                }
            }
        };
        subjects.iter().map(judge).collect()
    }

    /// The earlier functions that differ from the later ones, or have a callee that does.
    fn changed(&self) -> FxHashSet<FunctionId> {
        let earlier = || self.module.functions.iter().take(self.count);
        let differing = earlier().map(|it| it.0).filter(|&id| !self.is_same(id));
        leading_to(differing, earlier().map(|(id, function)| (id, function.callees())))
    }

    /// Whether both versions have the same instructions under the same handles, hints aside.
    fn is_same(&self, id: FunctionId) -> bool {
        let Some(&later) = self.sharing.later.get(&id) else { return false };
        let [ours, theirs] = [id, later].map(|id| &self.module.functions[id]);
        let is_same_constant = |&operand: &Value| {
            let [own, other] = [ours, theirs].map(|function| &function[operand]);
            let lanes = own.operands.iter().map(|&lane| &ours[lane]);
            own.op.is_instruction()
                || own == other && lanes.eq(other.operands.iter().map(|&lane| &theirs[lane]))
        };
        let is_same_instruction = |value: Value| {
            let [own, other] = [ours, theirs].map(|function| &function[value]);
            let op = match own.op {
                Op::Call(callee) => self.sharing.later.get(&callee).map(|&it| Op::Call(it)),
                op => Some(op),
            };
            (op, own.ty, own.flags) == (Some(other.op), other.ty, other.flags)
                && (&own.operands, &own.blocks) == (&other.operands, &other.blocks)
                && own.operands.iter().all(is_same_constant)
                && mean_the_same(&own.annotations, &other.annotations)
        };
        (&ours.signature, &ours.layout, ours.linkage)
            == (&theirs.signature, &theirs.layout, theirs.linkage)
            && mean_the_same(&ours.annotations, &theirs.annotations)
            && ours.all_instructions().eq(theirs.all_instructions())
            && ours.all_instructions().all(is_same_instruction)
    }
}

/// What unknown metadata holds is not compared, so it never counts as the same.
fn mean_the_same(ours: &Annotations, theirs: &Annotations) -> bool {
    use Meaning::*;
    let is_in = |annotation: &Annotation, others: &Annotations| match annotation.meaning {
        Hint | Debug | Processor | UnnamedAddress | UsedElsewhere => true,
        Unknown if annotation.slot == Slot::Metadata => false,
        Promise(self::Promise::Memory { .. }) | Unknown | Convention | LooseFloats => {
            others.iter().any(|other| other == annotation)
        }
        _ => others.at(annotation.slot).any(|other| other.meaning == annotation.meaning),
    };
    ours.iter().all(|it| is_in(it, theirs)) && theirs.iter().all(|it| is_in(it, ours))
}

/// The goals, and the symbols that lead to one. `uses` has each symbol with those that it names.
fn leading_to<K: Copy + Eq + Hash>(
    goals: impl Iterator<Item = K>,
    uses: impl Iterator<Item = (K, impl IntoIterator<Item = K>)>,
) -> FxHashSet<K> {
    let mut users = FxHashMap::<K, Vec<K>>::default();
    for (user, named) in uses {
        named.into_iter().for_each(|it| users.entry(it).or_default().push(user));
    }
    FxHashSet::from_iter(graph::reached(goals, |it| users.remove(&it).unwrap_or_default()))
}

/// Maps each of the first `count` symbols to the later one of its name.
fn same_names<'a, K: Copy + Eq + Hash>(
    mut symbols: impl Iterator<Item = (K, &'a String)>,
    count: usize,
) -> FxHashMap<K, K> {
    let first: FxHashMap<&String, K> =
        symbols.by_ref().take(count).map(|(id, name)| (name, id)).collect();
    symbols.filter_map(|(id, name)| Some((*first.get(name)?, id))).collect()
}

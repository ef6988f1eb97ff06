//! A module before and after a pass, joined into one so that their functions can be compared.

use phizz_ir::{Constant, FunctionId, Global, Module, Node, Op, Program, Value, text};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Change {
    /// Both versions of each function, with one copy of each global that they share. The earlier
    /// version keeps its handles.
    pub module: Module,
    /// By the earlier version.
    later: FxHashMap<FunctionId, FunctionId>,
}

impl Change {
    /// Fails, with the reason, if a global is no longer what it was.
    pub fn new(before: Module, after: Module) -> Result<Change, String> {
        let (functions, globals) = (before.functions.len(), before.globals.len());
        if before.types.layout() != after.types.layout() {
            return Err("the pass changed the data layout".into());
        }
        let [mut joined, after] =
            [before, after].map(|module| Program { module, ..Program::default() });
        joined.append(after);
        let mut module = joined.module;

        let later = same_names(
            module.functions.iter().map(|(id, function)| (id, &function.name)),
            functions,
        );
        let shared =
            same_names(module.globals.iter().map(|(id, global)| (id, &global.name)), globals);
        let earlier: FxHashMap<Global, Global> =
            shared.iter().map(|(&first, &second)| (second, first)).collect();
        if let Some((&global, _)) = shared
            .iter()
            .filter(|&(&first, &second)| !is_same(&module, [first, second], &earlier))
            .min()
        {
            return Err(format!("the pass changed {}", text::symbol(&module.globals[global].name)));
        }
        let mut names: FxHashSet<String> =
            module.functions.values().map(|function| function.name.clone()).collect();
        names.extend(module.globals.values().map(|global| global.name.clone()));
        for function in module.functions.values_mut().skip(functions) {
            function.map_nodes(|op, ty| match op {
                Op::Global(global) => (Op::Global(*earlier.get(&global).unwrap_or(&global)), ty),
                _ => (op, ty),
            });
            while !names.insert(function.name.clone()) {
                function.name += ".after";
            }
        }
        Ok(Change { module, later })
    }

    /// Both versions of a function, unless the pass removed it.
    pub fn pair(&self, earlier: FunctionId) -> Option<[FunctionId; 2]> {
        Some([earlier, *self.later.get(&earlier)?])
    }

    /// Whether two versions have the same instructions under the same handles, and so do all their
    /// callees. Such a pair needs no proof, whatever operations it uses.
    pub fn is_untouched(&self, pair: [FunctionId; 2]) -> bool {
        let (mut pending, mut seen) = (vec![pair], FxHashSet::from_iter([pair]));
        while let Some(ids) = pending.pop() {
            let [ours, theirs] = ids.map(|id| &self.module.functions[id]);
            let mut is_same = |value: Value| match (ours[value].op, theirs[value].op) {
                (Op::Call(first), Op::Call(second)) => {
                    pending.extend(seen.insert([first, second]).then_some([first, second]));
                    ours[value] == Node { op: Op::Call(first), ..theirs[value].clone() }
                }
                _ => ours[value] == theirs[value],
            };
            let has_same_shape = (&ours.signature, &ours.layout)
                == (&theirs.signature, &theirs.layout)
                && theirs.all_annotations().next().is_none()
                && ours.all_instructions().eq(theirs.all_instructions());
            let is_same_constant = |&operand: &Value| {
                ours[operand].op.is_instruction() || ours[operand] == theirs[operand]
            };
            if !has_same_shape
                || !ours.all_instructions().all(|value| {
                    is_same(value) && ours[value].operands.iter().all(is_same_constant)
                })
            {
                return false;
            }
        }
        true
    }
}

/// Maps each of the first `count` symbols to the later one of its name.
fn same_names<'a, K: Copy + Eq + std::hash::Hash>(
    mut symbols: impl Iterator<Item = (K, &'a String)>,
    count: usize,
) -> FxHashMap<K, K> {
    let first: FxHashMap<&String, K> =
        symbols.by_ref().take(count).map(|(id, name)| (name, id)).collect();
    symbols.filter_map(|(id, name)| Some((*first.get(name)?, id))).collect()
}

fn is_same(module: &Module, globals: [Global; 2], earlier: &FxHashMap<Global, Global>) -> bool {
    let [first, second] = globals.map(|global| &module.globals[global]);
    (first.ty, first.alignment, first.read_only) == (second.ty, second.alignment, second.read_only)
        && is_same_constant(&first.initialiser, &second.initialiser, earlier)
}

fn is_same_constant(
    first: &Constant,
    second: &Constant,
    earlier: &FxHashMap<Global, Global>,
) -> bool {
    let old = |global: &Global| *earlier.get(global).unwrap_or(global);
    match (first, second) {
        (Constant::Members(ours), Constant::Members(theirs)) => {
            ours.iter().zip(theirs).all(|(ours, theirs)| is_same_constant(ours, theirs, earlier))
        }
        (_, Constant::Address { global, offset }) => {
            *first == Constant::Address { global: old(global), offset: *offset }
        }
        (_, Constant::Relative { global, offset, base }) => {
            *first == Constant::Relative { global: old(global), offset: *offset, base: old(base) }
        }
        _ => first == second,
    }
}

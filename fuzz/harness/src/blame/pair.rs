//! A pass's input and output as one file with `@src` and `@tgt`, for `phizz verify` and for Alive2.

use phizz_ir::{Function, Module, Op};

/// `None` if the output has lost the function.
pub fn of([before, after]: &[Module; 2], function: &str) -> Option<Module> {
    let (mut pair, source) = before.extract(before.function_named(function)?);
    let (mut changed, target) = after.extract(after.function_named(function)?);
    changed.functions.values_mut().for_each(|it| it.name = format!("tgt.{}", it.name));
    changed.functions[target].name = "tgt".into();
    pair.functions[source].name = "src".into();
    // Both use the same variables and declarations.
    let own = pair.globals.len();
    let target = pair.append(changed)[&target];
    let first = Vec::from_iter(pair.globals.iter().map(|(id, global)| {
        let same = pair.globals.iter().take(own).find(|it| it.1.name == global.name);
        same.map_or(id, |it| it.0)
    }));
    let share = |function: &mut Function| {
        function.map_nodes(|op, ty| match op {
            Op::Global(id) => (Op::Global(first[id.as_u32() as usize]), ty),
            _ => (op, ty),
        })
    };
    pair.functions.values_mut().for_each(share);
    let (pair, _) = pair.extract_all(&[source, target]);
    phizz_ir::validate(&pair).is_ok().then_some(pair)
}

//! Compares the globals in an object with their initialisers, whether or not a trial reads them.
//!
//! Only what other code could read counts: the exported globals, those whose address a trial hands
//! out, and all that these point to. A compiler may reshape, merge or drop the rest.

use phizz_ir::outcome::{Address, Object, Scalar};
use phizz_ir::reference::Interpreter;
use phizz_ir::{Constant, Global, Linkage};
use rustc_hash::FxHashSet;

use super::memory::{displaced, first_difference, pointer_in};
use crate::case::Case;
use crate::loader::Linked;
use crate::verdict::{Failure, Kind, Problem, Symptom};

pub fn check(case: &Case, linked: &Linked) -> Result<(), Problem> {
    let module = &case.module;
    let symbol = |global: Global| linked.address_of(&module.globals[global].name);
    let exported = module.globals.iter().filter(|(_, data)| data.linkage == Linkage::External);
    let roots = exported.map(|(global, _)| global).chain(handed_out(case));
    let mut pending = Vec::from_iter(roots.filter_map(|global| Some((global, symbol(global)?))));
    let (mut seen, mut interpreter) = (FxHashSet::default(), None);
    while let Some((global, start)) = pending.pop() {
        let data = &module.globals[global];
        let size = module.types.size(data.ty) as usize;
        let is_open = matches!(data.initialiser, Constant::Undef | Constant::Poison);
        if is_open || size == 0 || !seen.insert((global, start)) {
            continue;
        }
        let wrong = |detail: String| {
            let detail = format!("before the call, @{} {detail}", data.name);
            Problem::from(Failure::new(Kind::WrongCode, Symptom::WrongInitialiser, detail))
        };
        let differs = |offset, expected: u64, actual: u64| {
            wrong(format!("should have {expected:#x} at byte {offset}, but has {actual:#x}"))
        };
        let actual = linked.initial_bytes(start, size);
        let actual = actual.ok_or_else(|| wrong("does not lie wholly in the object".into()))?;
        // Zeros may be more than the reference can hold.
        if data.initialiser == Constant::Zero && actual.iter().all(|&byte| byte == 0) {
            continue;
        }
        let interpreter = interpreter.get_or_insert_with(|| Interpreter::new(module));
        let Ok(expected) = interpreter.initial_contents(global) else {
            return Err(Problem::unsupported("an initialiser that the reference cannot hold"));
        };
        if let Some((offset, expected, actual)) = first_difference(&expected, actual) {
            return Err(differs(offset, expected.into(), actual.into()));
        }
        for &(place, Address { object, offset }) in &expected.addresses {
            let Object::Global(target) = object else { continue };
            let pointer = pointer_in(module, &actual[place as usize..]);
            // A global without a symbol is wherever the pointer says, and must have its contents.
            let base = symbol(target).unwrap_or(displaced(module, pointer, offset.wrapping_neg()));
            if pointer != displaced(module, base, offset) {
                return Err(differs(place as usize, displaced(module, base, offset), pointer));
            }
            pending.push((target, base));
        }
    }
    Ok(())
}

/// The globals whose address some trial returns, or leaves in a buffer.
pub fn handed_out(case: &Case) -> impl Iterator<Item = Global> {
    let addresses = case.trials.iter().flat_map(|trial| {
        let returned = trial.expected.result.iter().filter_map(|scalar| match *scalar {
            Scalar::Address(address) => Some(address),
            _ => None,
        });
        let buffers =
            trial.expected.written.iter().filter(|it| matches!(it.object, Object::Buffer(_)));
        returned.chain(buffers.flat_map(|it| &it.addresses).map(|&(_, address)| address))
    });
    addresses.filter_map(|address| match address.object {
        Object::Global(global) => Some(global),
        _ => None,
    })
}

//! Changes the attributes that steer how a function is compiled, or how it takes and gives integers.

use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::{Extension, Type, Value};

use super::draft::Draft;
use super::opcodes::other;
use crate::generate::Features;

const SIZE_ATTRIBUTES: [&str; 2] = ["optsize", "minsize"];

/// `signext`, `zeroext` or `noundef`, on a parameter or the result.
pub fn of_parameter(draft: &mut Draft, _: Value) -> Option<()> {
    draft.is_free().then_some(())?;
    let (signature, choices) =
        (&mut draft.module.functions[draft.id].signature, &mut draft.choices);
    let index = choices.index(signature.parameters.len() + 1);
    let passed = signature.parameters.get_mut(index).unwrap_or(&mut signature.result);
    let attributes = &mut passed.attributes;
    match passed.ty {
        Type::Void => return None,
        Type::Int(..64) if choices.percent(75) => {
            let all = [Extension::None, Extension::Sign, Extension::Zero];
            attributes.extension = other(&all, attributes.extension, choices)?;
        }
        _ => attributes.noundef ^= true,
    }
    Some(())
}

/// Adds `optsize` or `minsize`, or takes them away.
pub fn of_function(draft: &mut Draft, _: Value) -> Option<()> {
    let has =
        |words: &[&str]| draft.annotations.at(Slot::Function).any(|it| words.contains(&it.text()));
    // LLVM's verifier refuses either together with one of these.
    (draft.limits.has(Features::HINTS) && !has(&["optnone", "optdebug"])).then_some(())?;
    if has(&SIZE_ATTRIBUTES) {
        draft.annotations.retain(|it| !SIZE_ATTRIBUTES.contains(&it.text()));
    } else {
        let word = draft.choices.pick(&SIZE_ATTRIBUTES);
        draft.annotations.extend([Annotation::new(Slot::Function, Meaning::Hint, word)]);
    }
    Some(())
}

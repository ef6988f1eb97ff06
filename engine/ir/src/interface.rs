//! What other modules rely on when they link with this one. No run of a function shows it.

use crate::annotation::{Annotations, Meaning, Slot};
use crate::{Attributes, Extension, Function, GlobalData, Module, Parameter};

/// A symbol that is not in the module but acts on it from outside: an alias, a table of functions,
/// or a list of constructors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unread {
    pub name: String,
    /// The symbols in its definition, in order.
    pub named: Vec<String>,
    pub is_discardable: bool,
}

/// The words that decide whether a linker sees a symbol, and which definition it takes.
fn binding(annotations: &Annotations) -> impl Iterator<Item = &str> {
    let all = annotations.iter().filter(|it| match it.slot {
        Slot::Linkage => true,
        Slot::Qualifier => {
            it.meaning == Meaning::Runtime || matches!(it.text(), "hidden" | "protected")
        }
        _ => false,
    });
    all.map(|it| it.text())
}

impl GlobalData {
    pub fn is_bound_as(&self, other: &GlobalData) -> bool {
        self.linkage == other.linkage && binding(&self.annotations).eq(binding(&other.annotations))
    }
}

impl Function {
    pub fn is_bound_as(&self, other: &Function) -> bool {
        self.linkage == other.linkage && binding(&self.annotations).eq(binding(&other.annotations))
    }

    /// Whether code that was compiled to call `original` passes and takes values as this does.
    pub fn can_be_called_as(&self, original: &Function) -> bool {
        let place = |it: &Parameter| {
            let Attributes { inreg, byval, sret, .. } = it.attributes;
            (inreg, byval.is_some(), sret.is_some())
        };
        let serves = |giver: &Parameter, taker: &Parameter| {
            let needed = taker.attributes.extension;
            place(giver) == place(taker)
                && (needed == Extension::None || needed == giver.attributes.extension)
        };
        let [ours, theirs] = [self, original].map(|it| &it.signature);
        let [own, other] = [self, original].map(|it| it.annotations.at(Slot::Convention).count());
        own == other
            && ours.parameters.len() == theirs.parameters.len()
            && theirs.parameters.iter().zip(&ours.parameters).all(|it| serves(it.0, it.1))
            && serves(&ours.result, &theirs.result)
    }
}

impl Module {
    /// The first unread symbol that `later` lacks, or in which it names other symbols.
    pub fn unread_change<'a>(&'a self, later: &Module) -> Option<&'a Unread> {
        let theirs = later.unread.iter().map(|it| (&it.name, &it.named));
        let theirs = rustc_hash::FxHashMap::from_iter(theirs);
        self.unread
            .iter()
            .find(|it| theirs.get(&it.name).map_or(!it.is_discardable, |named| **named != it.named))
    }
}

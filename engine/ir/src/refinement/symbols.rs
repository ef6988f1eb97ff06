//! Whether other modules can use the exported symbols as they did. No call shows that.

use rustc_hash::FxHashMap;

use super::Refinement::{Fails, Holds, Undecided};
use super::{
    Difference, Locals, Outcomes, Refinement, RefinementCheck, SOURCE, TARGET, Uncertainty,
};
use crate::Linkage;
use crate::annotation::Meaning;
use crate::input::Input;
use crate::outcome::Object;

impl RefinementCheck<'_> {
    /// Compares how symbols are bound and called, and what the globals hold before any call.
    pub fn symbols(&mut self) -> Refinement {
        let [source, target] = self.modules;
        let later = FxHashMap::from_iter(target.functions.values().map(|it| (&it.name, it)));
        let exported = source.functions.iter().filter(|(_, it)| it.linkage == Linkage::External);
        let functions = Refinement::all(exported.map(|(id, ours)| match later.get(&ours.name) {
            Some(theirs) if !ours.is_bound_as(theirs) => Undecided(Uncertainty::Linkage),
            Some(theirs) if !theirs.can_be_called_as(ours) => Fails(Difference::Convention(id)),
            _ => Holds,
        }));
        let variables = source.globals.iter().filter(|(_, it)| it.function.is_none());
        let globals = variables.map(|(id, _)| Object::Global(id));
        let exported = Vec::from_iter(globals.filter(|&it| !self.is_internal(it)));
        let definitions = Refinement::all(exported.iter().map(|&it| self.definition(it)));
        let contents =
            Outcomes::new(self, &Input::default(), Default::default(), &mut Locals::default())
                .objects(exported);
        functions.and(definitions).and(contents)
    }

    /// Whether the target leaves the initialiser of one of the source's globals to another module.
    pub fn drops_an_initialiser(&self) -> bool {
        let is_declared = |side, it| {
            self.global(side, it).is_some_and(|it| it.annotations.has(&Meaning::Declared))
        };
        self.modules[SOURCE].globals.keys().map(Object::Global).any(|ours| {
            let theirs = self.counterpart(SOURCE, ours);
            let is_function = self.global(SOURCE, ours).is_some_and(|it| it.function.is_some());
            !is_function
                && !is_declared(SOURCE, ours)
                && theirs.is_some_and(|it| is_declared(TARGET, it))
        })
    }

    fn definition(&self, object: Object) -> Refinement {
        let ours = self.global(SOURCE, object).expect("it is a global");
        let is_defined = !ours.annotations.has(&Meaning::Declared);
        match self.counterpart(SOURCE, object).and_then(|it| self.global(TARGET, it)) {
            None if is_defined && !ours.annotations.has(&Meaning::Discardable) => {
                Undecided(Uncertainty::MissingGlobal)
            }
            Some(theirs) if !ours.is_bound_as(theirs) => Undecided(Uncertainty::Linkage),
            Some(theirs) if theirs.read_only && !ours.read_only => {
                Fails(Difference::Constant(object))
            }
            Some(theirs) if is_defined && theirs.alignment < ours.alignment => {
                Fails(Difference::LessAligned(object))
            }
            _ => Holds,
        }
    }
}

//! Two functions of one module, and what must be known of them before any proof.

use phizz_ir::annotation::Slot;
use phizz_ir::{Attributes, Function, FunctionId, Module, Parameter};

use crate::objects::Objects;
use crate::survey::{Survey, Traits};

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub survey: &'a Survey<'a>,
    pub module: &'a Module,
    /// The source, then the target.
    pub ids: [FunctionId; 2],
    /// Whether the call is the program's first and last, so that internal variables have their
    /// initialisers and do not outlive it. That serves a refutation, and never a proof.
    pub is_only_call: bool,
}

impl<'a> Pair<'a> {
    pub fn new(survey: &'a Survey<'a>, ids: [FunctionId; 2]) -> Pair<'a> {
        Pair { survey, module: &survey.module, ids, is_only_call: false }
    }

    pub fn functions(&self) -> [&'a Function; 2] {
        self.ids.map(|id| &self.module.functions[id])
    }

    pub fn objects(&self) -> Objects<'a> {
        Objects::new(self.survey, self.is_only_call)
    }

    /// Whether either function, or a callee, has any of these.
    pub fn has(&self, traits: Traits) -> bool {
        self.ids.iter().any(|&id| self.survey.functions[id].traits.intersects(traits))
    }

    /// The instructions of the two functions themselves.
    pub fn size(&self) -> usize {
        self.ids.iter().map(|&id| self.survey.functions[id].size).sum()
    }

    /// Whether the module's own functions may pass the source `undef`.
    pub fn is_called(&self) -> bool {
        !self.survey.functions[self.ids[0]].callers.is_empty()
    }

    /// Why the functions cannot be compared at all.
    pub fn obstacle(&self) -> Option<String> {
        let convention = |parameter: &Parameter| {
            let attributes = parameter.attributes;
            let alignment =
                attributes.alignment.filter(|_| attributes.byval.or(attributes.sret).is_some());
            (parameter.ty, Attributes { noundef: false, alignment, ..attributes })
        };
        let [ours, theirs] = self.functions().map(|it| it.signature.passed().map(convention));
        let foreign = self.ids.iter().find_map(|&id| self.survey.obstacle(id));
        foreign.or_else(|| (!ours.eq(theirs)).then(|| "the signatures differ".into()))
    }

    /// Why an outside caller may tell the two apart, although a proof of their bodies holds.
    pub fn spoils_proof(&self) -> Option<String> {
        let [ours, theirs] = self.functions();
        let mut parameters = ours.signature.parameters.iter().zip(&theirs.signature.parameters);
        if !ours.annotations.at(Slot::Convention).eq(theirs.annotations.at(Slot::Convention)) {
            return Some("the calling conventions differ".into());
        } else if parameters.any(|(own, other)| other.attributes.noundef && !own.attributes.noundef)
        {
            return Some(
                "the target adds `noundef` to a parameter, which no proof here covers".into(),
            );
        }
        self.ids.iter().find_map(|&id| self.survey.lack(id))
    }
}

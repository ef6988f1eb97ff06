//! What the two functions promise of their values and their conduct.

use phizz_ir::Value;
use phizz_ir::annotation::{Annotation, Annotations};

use super::{Failure, Step, Walk};
use crate::Term;
use crate::promises::{self, Place, Promised};
use crate::scalar::Leaves;

impl<'a> Walk<'a> {
    /// A value after all that is promised of it, and when that is undefined behaviour.
    pub(super) fn promised(
        &mut self,
        annotations: &Annotations,
        place: Place,
        value: Leaves,
    ) -> (Leaves, Term) {
        let Some(promised) = Promised::at(annotations, place) else { return (value, Term::FALSE) };
        let (value, mut undefined) = promised.apply(&self.objects, value);
        if promised.demands_definite() {
            undefined |= self.undef.is_indefinite(&value);
        }
        (value, undefined)
    }

    /// An operand or the result of one of the source's instructions.
    pub(super) fn assumed(&mut self, at: Value, place: Place, value: Leaves) -> Leaves {
        let (value, undefined) = self.promised(&self.source.function[at].annotations, place, value);
        self.prover.exclude(undefined);
        value
    }

    /// An operand or the result of one of the target's instructions.
    pub(super) fn checked(&mut self, at: Value, place: Place, value: Leaves) -> Step<Leaves> {
        let (value, undefined) = self.promised(&self.target.function[at].annotations, place, value);
        self.require_defined(undefined, at).map(|()| value)
    }

    pub(super) fn source_operands(&mut self, at: Value, operands: Vec<Leaves>) -> Vec<Leaves> {
        let operands = operands.into_iter().enumerate();
        operands.map(|(index, operand)| self.assumed(at, Place::Operand(index), operand)).collect()
    }

    pub(super) fn target_operands(&mut self, at: Value) -> Step<Vec<Leaves>> {
        let operands = self.target.operands(at, &mut self.objects, &mut self.undef).into_iter();
        operands
            .enumerate()
            .map(|(index, it)| self.checked(at, Place::Operand(index), it))
            .collect()
    }

    /// The target's result, where it has the same as the source's instruction before any promise.
    pub(super) fn shared_result(
        &mut self,
        [ours, theirs]: [Value; 2],
        plain: Leaves,
    ) -> Step<Leaves> {
        let (own, source) =
            (self.checked(theirs, Place::Result, plain)?, &self.source.values[ours]);
        Ok(if self.prover.refines_nearby(&own, source) { source.clone() } else { own })
    }

    /// A promise of conduct at a place in the target that is neither evident nor made at the source's.
    /// Each place is an instruction, or with `None` the function.
    pub(super) fn doubt(
        &self,
        ours: Option<Value>,
        theirs: Option<Value>,
    ) -> Option<&'a Annotation> {
        let [source, target] = [(self.source.function, ours), (self.target.function, theirs)].map(
            |(function, place)| place.map_or(&function.annotations, |at| &function[at].annotations),
        );
        self.evidence.doubts(theirs).find(|annotation| {
            ours.is_some() != theirs.is_some()
                || !promises::is_carried(self.pair, source, annotation)
                || !promises::keeps_extent(source, target, annotation)
        })
    }

    pub(super) fn conduct(&self, ours: Option<Value>, theirs: Option<Value>) -> Step {
        self.doubt(ours, theirs).map_or(Ok(()), |it| Err(Failure::Mismatch(promises::unproved(it))))
    }
}

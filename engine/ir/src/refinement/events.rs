//! Compares the calls that each side makes of functions outside the module.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Refinement::{Fails, Holds, Undecided};
use super::outcomes::{Locals, Outcomes};
use super::{Difference, Observable, Refinement, RefinementCheck, SOURCE, TARGET, Uncertainty};
use crate::annotation::Meaning;
use crate::event::Event;
use crate::input::Input;
use crate::outcome::{Address, LocalObject, Object, Outcome};
use crate::{Extension, Op, Parameter, Type};

impl<'a> RefinementCheck<'a> {
    /// Also learns which of the target's objects stands for each local one of the source.
    pub(super) fn events(
        &mut self,
        input: &Input,
        outcomes: [&Outcome; 2],
        locals: &mut Locals,
    ) -> Refinement {
        let [mut ours, theirs] = outcomes.map(|it| it.events.iter().filter(|it| it.is_ordered));
        let mut refinement = Holds;
        for (index, call) in theirs.enumerate() {
            let own = ours.next();
            let Some(own) = own.filter(|it| self.has_callee_of([it, call])) else {
                let callees = [own.map(|it| it.callee), Some(call.callee)];
                return refinement.and(Fails(Difference::Callee { index, callees }));
            };
            refinement = refinement.and(self.event(input, Some(index), [own, call], locals));
        }
        for call in
            outcomes[TARGET].events.iter().filter(|it| !it.is_ordered && it.printed.is_none())
        {
            refinement = refinement.and(self.unordered(input, outcomes[SOURCE], call, locals));
        }
        let is_cut_short = outcomes[TARGET].events.last().is_some_and(|it| it.reply.is_none());
        let index = outcomes[TARGET].events.iter().filter(|it| it.is_ordered).count();
        let missing = ours.next().filter(|_| !is_cut_short).map(|it| [Some(it.callee), None]);
        refinement
            .and(missing.map_or(Holds, |callees| Fails(Difference::Callee { index, callees })))
    }

    fn has_callee_of(&self, [ours, theirs]: [&Event; 2]) -> bool {
        self.counterpart(SOURCE, ours.callee) == Some(theirs.callee)
            || ours.printed.is_some() && theirs.printed.is_some()
    }

    /// The best that any of the source's calls makes of one of the target's.
    fn unordered(
        &mut self,
        input: &Input,
        source: &Outcome,
        call: &Event,
        locals: &Locals,
    ) -> Refinement {
        let callee = self.global(TARGET, call.callee);
        let mut best = Fails(Difference::AddedCall(call.callee));
        let calls =
            Vec::from_iter(source.events.iter().filter(|it| self.has_callee_of([it, call])));
        for (tried, own) in calls.into_iter().enumerate() {
            let refinement = self.event(input, None, [own, call], &mut locals.clone());
            if tried == 0 || refinement.severity() < best.severity() {
                best = refinement;
            }
            if best == Holds {
                break;
            }
        }
        match best {
            Fails(_) if callee.is_some_and(|it| it.annotations.has(&Meaning::Speculatable)) => {
                Undecided(Uncertainty::SpeculativeCall)
            }
            // The run could not go on.
            Holds if call.reply.is_none() => Undecided(Uncertainty::UnknownBits),
            best => best,
        }
    }

    fn event(
        &mut self,
        input: &Input,
        index: Option<usize>,
        [ours, theirs]: [&Event; 2],
        locals: &mut Locals,
    ) -> Refinement {
        let [own, other] =
            [(SOURCE, ours), (TARGET, theirs)].map(|(side, event)| self.scalar_types(side, event));
        let within = |difference| Difference::InCall {
            index,
            callee: ours.callee,
            difference: Box::new(difference),
        };
        if let (Some(printed), Some(instead)) = (&ours.printed, &theirs.printed) {
            let streams = [(ours, printed), (theirs, instead)]
                .map(|(event, it)| Some(event.arguments[it.stream?]));
            let is_same_stream = match streams {
                [Some(own), Some(other)] => {
                    let mut outcomes =
                        Outcomes::during_call(self, input, Default::default(), locals);
                    outcomes
                        .scalars(
                            Observable::Argument,
                            [Type::Ptr].into_iter(),
                            [(&[own], &[]), (&[other], &[])],
                        )
                        .severity()
                        < 2
                }
                [own, other] => own == other,
            };
            let texts = [printed, instead].map(|it| it.text.clone());
            return if is_same_stream && texts[0] == texts[1] {
                Holds
            } else {
                Fails(within(Difference::Printed(texts)))
            };
        } else if own != other || ours.arguments.len() != theirs.arguments.len() {
            return Fails(within(Difference::Passing));
        }
        let seen = [ours, theirs].map(|it| Vec::from_iter(it.seen.iter().map(|it| &**it)));
        let mut outcomes = Outcomes::during_call(self, input, seen, locals);
        let arguments = outcomes.scalars(
            Observable::Argument,
            own.into_iter().map(|it| it.0),
            [ours, theirs].map(|it| (&it.arguments[..], &it.alternatives[..])),
        );
        let objects = ours.seen.iter().map(|it| it.object);
        let refinement = arguments.and(outcomes.objects(objects.collect()));
        match refinement.and(placed([&ours.kept, &theirs.kept], locals)) {
            Fails(difference) => Fails(within(difference)),
            refinement => refinement,
        }
    }

    /// The type of each scalar of a call's arguments, how a narrow one is extended, and whether it is variadic.
    fn scalar_types(&self, side: usize, event: &Event) -> Vec<(Type, Extension, bool)> {
        let module = self.modules[side];
        let node = &module.functions[event.site.function][event.site.instruction];
        let Op::CallPointer(signature) = node.op else { return Vec::new() };
        let signature = module.types.signature(signature);
        let scalars = |(position, parameter): (usize, &Parameter)| {
            let (extension, is_variadic) =
                (parameter.attributes.extension, position >= signature.fixed().len());
            module
                .types
                .scalars_at(parameter.ty, self.vscale())
                .into_iter()
                .map(move |ty| (ty, extension, is_variadic))
        };
        signature.parameters.iter().enumerate().flat_map(scalars).collect()
    }

    /// A compiler may replace the calls of a function that it knows with whatever does the same.
    pub(super) fn excuse_library(
        &self,
        outcomes: [&[Event]; 2],
        refinement: Refinement,
    ) -> Refinement {
        let callees = |side: usize| {
            outcomes[side]
                .iter()
                .filter(|it| it.printed.is_none())
                .filter_map(move |it| self.global(side, it.callee))
        };
        let mut known = callees(SOURCE).chain(callees(TARGET));
        match (refinement, known.find(|it| it.is_library_function() && !it.is_trap())) {
            (Fails(_), Some(callee)) => {
                Undecided(Uncertainty::Library(crate::text::symbol(&callee.name)))
            }
            (refinement, _) => refinement,
        }
    }
}

/// Whether the target's objects are apart and aligned, as the source's local ones are.
pub(super) fn placed([ours, theirs]: [&[LocalObject]; 2], locals: &Locals) -> Refinement {
    let mut taken = FxHashMap::<Object, Vec<Range<u64>>>::default();
    for object in ours {
        let Some(&Address { object: other, offset }) = locals.get(&object.number) else { continue };
        let (own, others) =
            (offset..offset.saturating_add(object.size), taken.entry(other).or_default());
        let alignment =
            theirs.iter().find(|it| Object::Local(it.number) == other).map(|it| it.alignment);
        if others.iter().any(|it| it.start < own.end && own.start < it.end) {
            return Fails(Difference::Overlap);
        } else if alignment.is_some_and(|it| (it | offset) % object.alignment != 0) {
            return Fails(Difference::LessAligned(Object::Local(object.number)));
        }
        others.push(own);
    }
    Holds
}

impl Object {
    pub(super) fn as_local(self) -> Option<u32> {
        if let Object::Local(number) = self { Some(number) } else { None }
    }
}

//! The attributes and metadata that add poison or undefined behaviour.
//!
//! A promise about one value is part of the encoding, on both sides. Any other is about conduct. The
//! source's are ignored, which only makes it more defined. Each of the target's must be evident from
//! its text, or be carried over from the same place in the source, or else there is no proof.

mod evident;
mod value;

use phizz_ir::annotation::{Annotation, Annotations, Promise, Slot};

pub use self::evident::Evidence;
pub use self::value::{Place, Promised};
use crate::pair::Pair;
use crate::survey::{self, Traits};

/// The promises of conduct among some annotations.
fn conduct(annotations: &Annotations) -> impl Iterator<Item = (&Annotation, &Promise)> {
    let promises = annotations.iter().filter_map(|it| Some((it, it.promise()?)));
    promises.filter(|(_, promise)| !value::is_about_a_value(promise))
}

pub fn unproved(annotation: &Annotation) -> String {
    format!("the target promises `{}`, which was not shown to hold", annotation.name())
}

/// Whether the source makes a promise of the target's at the same place, so that it holds of a target
/// that takes the same path, makes the same stores and calls, and loads no more.
pub fn is_carried(pair: &Pair, source: &Annotations, annotation: &Annotation) -> bool {
    let states = |promise: &Promise| source.promises().any(|it| it == (annotation.slot, promise));
    let throughout = |promise| pair.functions()[0].annotations.promises().any(|it| it.1 == promise);
    match annotation.promise() {
        // Where the source has poison, the target may keep the pointer.
        None | Some(Promise::Captures { .. }) => false,
        Some(Promise::WillReturn) => {
            states(&Promise::WillReturn) || throughout(&Promise::WillReturn)
        }
        Some(promise @ Promise::MustProgress) => {
            let is_own = annotation.slot == Slot::Metadata && throughout(promise);
            is_own || states(promise) || throughout(&Promise::WillReturn)
        }
        // Only the text tells what a volatile access may do.
        Some(Promise::Memory { .. }) if pair.has(Traits::VOLATILE) => {
            source.iter().any(|it| it == annotation)
        }
        // The encoding does not say on which pointer an `inttoptr` is based.
        Some(
            Promise::Access(_)
            | Promise::NoAlias
            | Promise::Memory { .. }
            | Promise::Initializes(_)
            | Promise::DeadOnReturn,
        ) if pair.has(Traits::INT_TO_PTR) => false,
        Some(promise) => states(promise),
    }
}

/// `writable` covers the bytes that are dereferenceable, so the target may not claim more of those.
pub fn keeps_extent(source: &Annotations, target: &Annotations, annotation: &Annotation) -> bool {
    let mut extents = target.at(annotation.slot).filter_map(Annotation::promise);
    annotation.promise() != Some(&Promise::Writable)
        || extents.all(|extent| {
            !matches!(extent, Promise::Dereferenceable { .. })
                || source.promises().any(|it| it == (annotation.slot, extent))
        })
}

/// A promise of the target or of a callee that a comparison of whole runs, which end, leaves open.
pub fn open_after_unrolling<'a>(pair: &Pair<'a>) -> Option<&'a Annotation> {
    let [source, target] = pair.functions().map(|function| &function.annotations);
    survey::reached(pair.module, pair.ids[1]).into_iter().find_map(|id| {
        let (function, evidence) = (&pair.module.functions[id], Evidence::new(pair.survey, id));
        let is_outermost = id == pair.ids[1] && pair.survey.functions[id].callers.is_empty();
        let places = [None].into_iter().chain(function.all_instructions().map(Some));
        let mut open = places.flat_map(|place| evidence.doubts(place).map(move |it| (place, it)));
        let is_settled = |place: Option<_>, annotation: &Annotation| match annotation.promise() {
            Some(Promise::WillReturn | Promise::MustProgress) => true,
            Some(Promise::NoReturn | Promise::Returned | Promise::Writable) => {
                is_outermost
                    && place.is_none()
                    && is_carried(pair, source, annotation)
                    && keeps_extent(source, target, annotation)
            }
            _ => false,
        };
        open.find(|&(place, annotation)| !is_settled(place, annotation)).map(|it| it.1)
    })
}

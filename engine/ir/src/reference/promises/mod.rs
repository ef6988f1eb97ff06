//! What annotations promise, checked while a call or an instruction runs.
//!
//! A scope opens before it and closes after it. Promises about values are applied at those two
//! points, and those about memory are watched in between. A broken promise is poison or undefined
//! behaviour only where that is certain, since it convicts an optimiser that added the promise.
//! Otherwise the call stops as [`Unmodelled`].

mod aliasing;
mod doubts;
mod values;
mod watch;

use smallvec::SmallVec;

pub use self::doubts::{call_doubt, doubt, needs_scope};
pub use self::values::require_well_defined;
use self::watch::Rule;
pub use self::watch::{Touch, Watches};
use super::datum::{Datum, Link, ObjectId, State};
use super::memory::{Memory, StackMark};
use super::{Cause, Machine, Open, Undefined, Unmodelled};
use crate::Type;
use crate::annotation::{Access, Annotations, Capture, Promise, Slot};

/// A call or an instruction with all that is promised of it.
#[derive(Clone)]
pub struct Subject<'a> {
    /// Those of the instruction, and those of any function that it calls.
    pub annotations: [Option<&'a Annotations>; 2],
    pub parameters: SmallVec<[Type; 4]>,
    pub result: Type,
}

pub struct Scope<'a> {
    subject: Subject<'a>,
    first_watch: usize,
    /// Objects from here on were made during it.
    first_view: ObjectId,
    /// The scalars and lanes of any argument that is promised to be the result.
    returned: Vec<Datum>,
}

impl<'a> Subject<'a> {
    fn promises(&self) -> impl Iterator<Item = (Slot, &'a Promise)> + Clone + use<'a> {
        self.annotations.into_iter().flatten().flat_map(Annotations::promises)
    }

    pub fn of_parameter(&self, index: u32) -> impl Iterator<Item = &'a Promise> + Clone + use<'a> {
        self.promises().filter(move |it| it.0 == Slot::Parameter(index)).map(|it| it.1)
    }

    /// Those of the result, and those of the whole.
    pub fn others(&self) -> impl Iterator<Item = &'a Promise> + Clone + use<'a> {
        self.promises().filter(|it| !matches!(it.0, Slot::Parameter(_))).map(|it| it.1)
    }
}

impl<'a> Machine<'a> {
    /// Each parameter's index, type and first leaf in `passed`.
    pub(super) fn arguments(&self, subject: &Subject) -> SmallVec<[(u32, Type, usize); 4]> {
        let (types, mut next) = (&self.memory.module.types, 0);
        let place = |(index, &ty): (u32, &Type)| {
            let first = next;
            next += types.leaf_count(ty) as usize;
            (index, ty, first)
        };
        (0..).zip(&subject.parameters).map(place).collect()
    }

    /// Applies the promises about the values in `passed`, which are the arguments.
    pub(super) fn check_arguments(&mut self, subject: &Subject<'a>) -> Result<(), Cause> {
        for (index, ty, first) in self.arguments(subject) {
            self.check_value(subject.of_parameter(index), ty, first)?;
        }
        Ok(())
    }

    /// Starts to watch memory. Each pointer in `passed` that is promised something becomes a view.
    /// `caller` is the stack as it was when the calling function started, and when it made this call.
    pub(super) fn open(
        &mut self,
        subject: Subject<'a>,
        caller: Option<[StackMark; 2]>,
    ) -> Result<(), Cause> {
        let (first_watch, first_view) = (self.memory.watches.count(), self.memory.next_object());
        let tells_arguments_apart = subject.others().any(|promise| {
            matches!(*promise, Promise::Memory { arguments, others, .. } if arguments != others)
        });
        let (mut rules, mut returned) = (SmallVec::<[Rule; 4]>::new(), Vec::new());
        for (index, ty, first) in self.arguments(&subject) {
            let promises = subject.of_parameter(index);
            if promises.clone().any(|promise| *promise == Promise::Returned) {
                returned = self.update(first, ty, |_, scalars| scalars.to_vec());
            }
            if tells_arguments_apart && ty.is_vector() && ty.lane().is_pointer() {
                self.update(first, ty, Memory::view_each)?;
            }
            if let Some((object, start)) =
                self.passed.get(first).and_then(Datum::as_address).filter(|_| ty.is_pointer())
            {
                let count = rules.len();
                rules.extend(pointer_rules(
                    promises,
                    self.memory.next_object(),
                    self.memory.signed(object, start) as u64,
                ));
                if tells_arguments_apart || rules.len() > count {
                    self.passed[first] = Datum::address(self.memory.view(object)?, start);
                }
            }
        }
        for promise in subject.others() {
            rules.extend(match *promise {
                Promise::Memory { arguments, others, .. }
                    if arguments & others != Access::all() =>
                {
                    Some(Rule::Memory {
                        arguments,
                        others,
                        views: first_view..self.memory.next_object(),
                    })
                }
                Promise::Tail => {
                    caller.and_then(|[start, call]| start.objects_until(call)).map(Rule::Tail)
                }
                Promise::VectorScale { least, most }
                    if !(least..=most).contains(&self.vectors.vscale) =>
                {
                    return Err(Undefined::Promise("vscale_range").into());
                }
                Promise::Invariant
                | Promise::Types(_)
                | Promise::NotInSpaces(_)
                | Promise::InScopes(_)
                | Promise::ApartFromScopes(_) => Some(Rule::Label(promise)),
                _ => None,
            });
        }
        self.memory.watches.extend(rules, first_view);
        self.scopes.push(Scope { subject, first_watch, first_view, returned });
        Ok(())
    }

    /// The calls and instructions whose promises are in force.
    pub(super) fn open_subjects(&self) -> impl Iterator<Item = &Subject<'a>> {
        self.scopes.iter().map(|scope| &scope.subject)
    }

    /// Ends the innermost scope, whose result is in `passed`.
    pub(super) fn close(&mut self) -> Result<(), Cause> {
        let Scope { subject, first_watch, first_view, returned } =
            self.scopes.pop().expect("a scope is open");
        self.update(0, subject.result, |memory, result| memory.end_watches(first_watch, result))?;
        if subject.others().any(|promise| *promise == Promise::NoReturn) {
            return Err(Undefined::Promise("noreturn").into());
        }
        // A `noalias` result is known to be right only if it is null or new.
        let is_fresh = subject.others().any(|promise| *promise == Promise::NoAlias);
        let is_old = |(link, _)| self.memory.root(link) < first_view;
        if is_fresh && self.passed[0].as_address().is_some_and(is_old) {
            return Err(Unmodelled::Aliasing.into());
        }
        if !returned.is_empty() {
            self.update(0, subject.result, |memory, result| {
                returned
                    .iter()
                    .zip(result)
                    .try_for_each(|(&it, result)| memory.check_returned(it, result))
            })?;
        }
        self.check_value(subject.others(), subject.result, 0)
    }
}

impl Memory<'_> {
    /// Makes each address a view of its own.
    fn view_each(&mut self, pointers: &mut [Datum]) -> Result<(), Cause> {
        for pointer in pointers {
            if let Some((object, start)) = pointer.as_address() {
                *pointer = Datum::address(self.view(object)?, start);
            }
        }
        Ok(())
    }

    /// A caller may use the argument in the result's place.
    fn check_returned(&self, argument: Datum, result: &Datum) -> Result<(), Cause> {
        let is_null = |value: &Datum| *value == Datum::defined(0);
        let is_object = |value: &Datum| {
            value.as_address().is_some_and(|(object, offset)| self.in_bounds(object, offset))
        };
        let identity = |value: &Datum| {
            let limbs = matches!(value.link, Link::Limbs(_)).then_some(value.link);
            (value.state, (value.bits, limbs), value.as_address().map(|it| self.root(it.0)))
        };
        let broken = Err(Undefined::Promise("returned").into());
        match (argument.state, result.state) {
            _ if identity(&argument) == identity(result) && argument.unknown == result.unknown => {
                Ok(())
            }
            (State::Defined, State::Defined) => broken,
            (State::Address, State::Address) if identity(&argument).2 == identity(result).2 => {
                broken
            }
            _ if is_null(&argument) && is_object(result)
                || is_object(&argument) && is_null(result) =>
            {
                broken
            }
            (_, State::Poison) => Ok(()),
            _ => Err(Open::Promise.into()),
        }
    }
}

/// What to watch of a pointer argument that lies `start` bytes into its object, and becomes `view`.
fn pointer_rules<'a>(
    promises: impl Iterator<Item = &'a Promise>,
    view: ObjectId,
    start: u64,
) -> SmallVec<[Rule<'a>; 4]> {
    let (mut rules, mut allowed, mut captures) =
        (SmallVec::new(), Access::all(), [Capture::ALL; 2]);
    for promise in promises {
        match promise {
            Promise::Access(access) => allowed &= *access,
            Promise::Captures { result, elsewhere } => {
                captures = [captures[0].and(*result), captures[1].and(*elsewhere)]
            }
            Promise::NoAlias => rules.push(Rule::NoAlias { view }),
            Promise::Initializes(ranges) => rules.push(Rule::Initializes { view, start, ranges }),
            Promise::DeadOnReturn => rules.push(Rule::DeadOnReturn { view }),
            _ => {}
        }
    }
    let [result, elsewhere] = captures;
    rules.extend((allowed != Access::all()).then_some(Rule::Through { view, allowed }));
    rules.extend((captures != [Capture::ALL; 2]).then_some(Rule::Captures {
        view,
        result,
        elsewhere,
    }));
    rules
}

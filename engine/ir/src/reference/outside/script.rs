//! The replies that one compilation got, for another to get too.

use crate::Global;
use crate::event::{Event, Reply, WriteBase};
use crate::outcome::Object;

pub struct Script<'s> {
    events: &'s [Event],
    ordered: Vec<&'s Event>,
    /// For each global that the events name, that of the module which runs.
    globals: &'s [Option<Global>],
}

impl<'s> Script<'s> {
    pub fn new(events: &'s [Event], globals: &'s [Option<Global>]) -> Script<'s> {
        Script { events, ordered: events.iter().filter(|it| it.is_ordered).collect(), globals }
    }

    fn translated(&self, object: Object) -> Option<Object> {
        let Object::Global(global) = object else { return Some(object) };
        self.globals[global.as_u32() as usize].map(Object::Global)
    }

    fn calls_of(&self, callee: Object) -> impl Iterator<Item = &'s Event> {
        let is_of_callee = move |it: &&Event| self.translated(it.callee) == Some(callee);
        self.events.iter().filter(|it| it.printed.is_none()).filter(is_of_callee)
    }

    /// `None` if it has no call of this callee.
    pub(super) fn is_ordered(&self, callee: Object) -> Option<bool> {
        self.calls_of(callee).next().map(|event| event.is_ordered)
    }

    /// Whether its run is over after so many ordered calls, because the last never returns.
    pub(super) fn ends_at(&self, calls: usize) -> bool {
        self.ordered.len() == calls && self.ordered.last().is_some_and(|it| it.reply.is_none())
    }

    /// The reply to a call that follows so many ordered ones. `None` too for a call that it lacks.
    pub(super) fn reply(&self, call: &Event, ordered_calls: usize) -> Option<Reply> {
        let mut candidates = self.calls_of(call.callee);
        let event = match call.is_ordered {
            true => self.ordered.get(ordered_calls).copied(),
            false => (self.calls_of(call.callee).find(|it| it.asks_as(call)))
                .or_else(|| candidates.find(|it| it.has_open_arguments)),
        };
        let is_same = |it: &&Event| {
            self.translated(it.callee) == Some(call.callee)
                && it.arguments.len() == call.arguments.len()
        };
        let mut reply = event.filter(is_same)?.reply.clone()?;
        // A module need not declare a variable that it no longer uses.
        reply.writes.retain_mut(|write| match &mut write.base {
            WriteBase::Object(object) => self.translated(*object).map(|it| *object = it).is_some(),
            WriteBase::Passed { .. } => true,
        });
        Some(reply)
    }
}

//! The replies that one compilation got, for another to get too.

use super::reply::shared_reply;
use crate::Global;
use crate::event::{Event, Reply, WriteBase};
use crate::outcome::Object;
use crate::reference::Unmodelled;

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
    pub(super) fn reply(
        &self,
        call: &Event,
        ordered_calls: usize,
    ) -> Result<Option<Reply>, Unmodelled> {
        let reply = if call.is_ordered {
            let is_same = |it: &&&Event| {
                self.translated(it.callee) == Some(call.callee)
                    && it.arguments.len() == call.arguments.len()
            };
            self.ordered.get(ordered_calls).filter(is_same).and_then(|it| it.reply.as_ref())
        } else {
            shared_reply(
                self.calls_of(call.callee)
                    .filter(|it| it.may_be(call, |object| self.translated(object))),
            )?
        };
        let Some(mut reply) = reply.cloned() else { return Ok(None) };
        // A module need not declare a variable that it no longer uses.
        reply.writes.retain_mut(|write| match &mut write.base {
            WriteBase::Object(object) => self.translated(*object).map(|it| *object = it).is_some(),
            _ => true,
        });
        Ok(Some(reply))
    }
}

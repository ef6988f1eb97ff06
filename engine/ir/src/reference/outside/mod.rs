//! Calls through pointers, and calls of functions that lie outside the module.
//!
//! The reference plays the callee. It does nothing that any promise in force forbids, and notes an
//! [`Event`] with what it could see. An input chooses its replies, unless the run follows the
//! [`Script`] of another compilation's.

mod heap;
mod likeness;
mod printing;
mod reply;
mod script;
mod sight;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::script::Script;
use super::datum::{Datum, ObjectId};
use super::promises::Subject;
use super::{Cause, Limit, Machine, Site, Undefined, Unmodelled};
use crate::annotation::{Access, Annotations, Meaning, Promise, Slot};
use crate::event::{Answer, Event, Reply, WriteBase};
use crate::input::{Argument, Input};
use crate::library::{Allocation, Allocator};
use crate::outcome::{Contents, Object};
use crate::{FunctionId, FunctionSymbol, Node, Op, Signature};

const MOST_EVENTS: usize = 2048;
/// The last of so many ordered calls does not return, so that a loop without end can be compared.
const MOST_ORDERED_CALLS: usize = 256;
/// What an event counts for, besides the memory that its callee reads.
const EVENT_STEPS: u64 = 8;

/// What the functions outside the module know of one run.
#[derive(Default)]
pub struct Outside {
    pub events: Vec<Event>,
    /// The exported variables that count, and the entry that they are for. They outlast the run.
    variables: (Option<FunctionId>, Vec<ObjectId>),
    /// Whether the calls of each callee so far were ordered.
    order: FxHashMap<Object, bool>,
    first_calls: FxHashMap<Object, Site>,
    /// Whether the calls of each function of a library so far were carried out.
    carried_out: FxHashMap<crate::Global, bool>,
    ordered_calls: usize,
    /// The numbers of the local objects that they know.
    names: FxHashMap<ObjectId, u32>,
    next_name: u32,
    /// The link of each object that they have kept a pointer to, and where they got it.
    escaped: Vec<(ObjectId, Option<WriteBase>)>,
    /// The pointers that callees have kept.
    passed: FxHashMap<WriteBase, Datum>,
    /// What each object held when it was last seen.
    snapshots: FxHashMap<ObjectId, Arc<Contents>>,
    /// How many words the replies have taken of the input's results, and of its writes.
    taken: [u64; 2],
    /// The objects on the heap, in order.
    heap: Vec<ObjectId>,
    pub heap_bytes: u64,
    /// The steps that the last call counts for.
    pub steps: u64,
}

impl Outside {
    #[inline]
    pub fn clear(&mut self) {
        if self.steps > 0 {
            *self =
                Outside { variables: std::mem::take(&mut self.variables), ..Outside::default() };
        }
    }

    pub fn name(&self, id: ObjectId) -> Option<u32> {
        self.names.get(&id).copied()
    }

    pub fn is_on_heap(&self, id: ObjectId) -> bool {
        self.heap.binary_search(&id).is_ok()
    }

    /// An object's lifetime has ended, and the next may start elsewhere.
    #[inline]
    pub fn forget(&mut self, id: ObjectId) {
        if !self.names.is_empty() {
            self.names.remove(&id);
        }
    }
}

/// What comes of a call through a pointer.
pub enum Dispatch {
    /// The arguments are ready for a function of the module.
    Enter(FunctionId),
    Returned,
    /// The run is over.
    Ended,
}

/// A call of a function outside the module, while its scope is open.
struct OutsideCall<'a, 'r> {
    callee: Object,
    site: Site,
    signature: &'a Signature,
    subject: Subject<'a>,
    input: &'r Input,
    /// Whether compilers know what it does. It then only reads what its arguments point to.
    is_known: bool,
    is_trap: bool,
}

impl OutsideCall<'_, '_> {
    fn promises(&self, promise: &Promise) -> bool {
        self.subject.others().any(|it| it == promise)
    }
}

/// Whether a call may do this to what only functions outside the module can reach.
fn may_reach_outside(subject: &Subject, access: Access) -> bool {
    subject.others().all(|promise| match promise {
        Promise::Memory { inaccessible, .. } => inaccessible.contains(access),
        _ => true,
    })
}

impl<'a> Machine<'a> {
    /// Carries out an [`Op::CallPointer`] whose operands are in `passed`.
    pub(super) fn call_pointer(
        &mut self,
        site: Site,
        input: &Input,
        script: Option<&Script>,
    ) -> Result<Dispatch, Cause> {
        let module = self.memory.module;
        let node = &module.functions[site.function][site.instruction];
        let Op::CallPointer(signature) = node.op else { unreachable!("it was decoded as one") };
        let (signature, pointer) = (module.types.signature(signature), self.passed.pop());
        self.memory.outside.steps = EVENT_STEPS;
        let callee = self.memory.callee(&pointer.expect("the callee is an operand"))?;
        let (mut annotations, mut is_known) = (None, false);
        if let Object::Global(global) = callee {
            let (taken, stated) = module.heading(global).expect("it is a function");
            if !signature.suits(taken)
                || stated.at(Slot::Convention).ne(node.annotations.at(Slot::Convention))
            {
                return Err(Unmodelled::Signature.into());
            } else if let Some(FunctionSymbol::Defined(id)) = module.globals[global].function {
                return self.ready_for(id, site, node, signature);
            } else if stated.has(&Meaning::Unknown) {
                return Err(Unmodelled::Annotation.into());
            }
            (annotations, is_known) = (Some(stated), module.globals[global].is_library_function());
        }
        let first = *self.memory.outside.first_calls.entry(callee).or_insert(site);
        let first = &module.functions[first.function][first.instruction];
        // The first call of one of the input's functions says how it is called.
        if annotations.is_none()
            && script.is_none()
            && (first.op != node.op
                || first.annotations.at(Slot::Convention).ne(node.annotations.at(Slot::Convention)))
        {
            return Err(Unmodelled::Signature.into());
        }
        let is_trap = matches!(callee, Object::Global(global) if module.globals[global].is_trap());
        let subject = Subject {
            annotations: [Some(&node.annotations), annotations],
            parameters: signature.parameters.iter().map(|parameter| parameter.ty).collect(),
            result: node.ty,
        };
        self.call_outside(
            &OutsideCall { callee, site, signature, subject, input, is_known, is_trap },
            script,
        )
    }

    fn ready_for(
        &mut self,
        id: FunctionId,
        site: Site,
        node: &Node,
        signature: &Signature,
    ) -> Result<Dispatch, Cause> {
        let module = self.memory.module;
        let (caller, callee) = (&module.functions[site.function], &module.functions[id]);
        if let Some(doubt) = super::promises::call_doubt(module, caller, node, callee) {
            return Err(doubt.into());
        }
        let leaves = callee.signature.parameters.iter().map(|it| module.types.leaf_count(it.ty));
        let mut rest = self.passed.split_off(leaves.sum::<u64>() as usize).into_iter();
        let further = &signature.parameters[signature.fixed().len()..];
        // One with more leaves, or none, has no known place.
        self.further = further.iter().map(|&it| (it, rest.next().unwrap_or_default())).collect();
        Ok(Dispatch::Enter(id))
    }

    fn call_outside(
        &mut self,
        call: &OutsideCall<'a, '_>,
        script: Option<&Script>,
    ) -> Result<Dispatch, Cause> {
        let (stack, caller) = (self.memory.mark(), self.frames.last().map(|frame| frame.stack));
        let in_memory = |&(index, ..): &(u32, _, _)| {
            let attributes = call.signature.parameters[index as usize].attributes;
            attributes.byval.or(attributes.sret).is_some()
        };
        self.check_arguments(&call.subject)?;
        for (index, _, first) in self.arguments(&call.subject).into_iter().filter(in_memory) {
            let mut parameter = call.signature.parameters[index as usize];
            // The promises have checked the alignment of a result's place, where one is stated.
            parameter.attributes.alignment =
                parameter.attributes.alignment.or(parameter.attributes.sret.and(Some(1)));
            self.memory.pass(&parameter, &mut self.passed[first..])?;
        }
        self.open(call.subject.clone(), caller.map(|start| [start, stack]))?;
        let declared = call.subject.annotations[1];
        let mut stated = call.subject.annotations.into_iter().flatten().flat_map(Annotations::iter);
        let allocates = stated.any(|it| {
            matches!(it.meaning, Meaning::Allocation(Allocation::Kind(_) | Allocation::Alignment))
        });
        match declared.and_then(|annotations| Allocator::of(call.signature, annotations)) {
            Some(allocator) => self.manage_heap(call, allocator)?,
            None if self.is_carried_out(call)? => {}
            None if allocates => return Err(Unmodelled::Allocator.into()),
            None if self.take_event(call, script)? => {}
            None => return Ok(Dispatch::Ended),
        }
        self.deviate_on_return(call.subject.result);
        self.close()?;
        self.memory.release(stack);
        Ok(Dispatch::Returned)
    }

    /// Carries out a call of one of C's string functions, if it is one that phizz can. On the machine,
    /// either all the calls of a function in one run are events, or none.
    fn is_carried_out(&mut self, call: &OutsideCall) -> Result<bool, Cause> {
        let (Object::Global(global), true) = (call.callee, call.is_known) else { return Ok(false) };
        let is_done =
            self.call_string_function(&self.memory.module.globals[global], call.signature)?;
        match *self.memory.outside.carried_out.entry(global).or_insert(is_done) == is_done {
            true => Ok(is_done),
            false => Err(Unmodelled::Formats.into()),
        }
    }

    /// Notes the call and carries out its reply. Says whether it returns.
    fn take_event(
        &mut self,
        call: &OutsideCall<'a, '_>,
        script: Option<&Script>,
    ) -> Result<bool, Cause> {
        self.memory.choose_variables(script.is_none().then(|| self.frames[0].function));
        let (printed, result) = self.printed(call)?.unzip();
        let scripted = script.and_then(|script| script.is_ordered(call.callee));
        let scripted = printed.as_ref().map(|it| !it.text.is_empty()).or(scripted);
        // A callee that only writes does the same again, so a compiler may merge its calls.
        let access = if self.never_returns(call) { Access::WRITE } else { Access::all() };
        let is_ordered = scripted.unwrap_or_else(|| may_reach_outside(&call.subject, access));
        let declared = call.subject.annotations[1];
        let outside = &mut self.memory.outside;
        if outside.events.len() >= MOST_EVENTS {
            return Err(Limit::Calls.into());
        } else if is_ordered && declared.is_some_and(|it| it.has(&Meaning::Speculatable)) {
            return Err(Unmodelled::SpeculatableEffects.into());
        } else if printed.is_none()
            && *outside.order.entry(call.callee).or_insert(is_ordered) != is_ordered
        {
            return Err(Unmodelled::Purity.into());
        } else if is_ordered && !self.open_subjects().all(|it| may_reach_outside(it, access)) {
            return Err(Undefined::Promise("memory").into());
        }
        let mut event = Event { printed, ..self.observe(call, is_ordered)? };
        event.reply = match script {
            _ if let Some(bits) = result => {
                Some(Reply { answer: Answer::Value(Argument::Scalar(bits)), writes: Vec::new() })
            }
            Some(script) => script.reply(&event, self.memory.outside.ordered_calls)?,
            None if is_ordered && (self.never_returns(call) || self.has_run_long(call)) => None,
            None => Some(self.choose_reply(call, &event)?),
        };
        let reply = event.reply.clone();
        self.memory.outside.ordered_calls += usize::from(is_ordered);
        self.memory.outside.events.push(event);
        match reply {
            Some(reply) => self.carry_out(call, &reply).map(|()| true),
            None if script.is_none_or(|it| it.ends_at(self.memory.outside.ordered_calls))
                && is_ordered
                && self.will_return(call) =>
            {
                Err(Undefined::Promise("willreturn").into())
            }
            None => Ok(false),
        }
    }

    /// A call that `unreachable` follows is defined only if it does not come back.
    fn never_returns(&self, OutsideCall { site, is_trap, subject, .. }: &OutsideCall) -> bool {
        let module = self.memory.module;
        let function = &module.functions[site.function];
        let next = std::iter::successors(function.next(site.instruction), |&value| {
            let goes_on = function[value].operands.is_empty() && function[value].op.is_terminator();
            function.first(*function[value].blocks.first().filter(|_| goes_on)?)
        });
        subject.others().any(|promise| *promise == Promise::NoReturn)
            || next.take(2).any(|value| function[value].op == Op::Unreachable)
            || *is_trap
    }

    fn has_run_long(&self, call: &OutsideCall) -> bool {
        self.memory.outside.ordered_calls + 1 >= MOST_ORDERED_CALLS
            && !call.is_known
            && !self.will_return(call)
    }

    fn will_return(&self, call: &OutsideCall) -> bool {
        let promises = |it: &Annotations| it.has(&Meaning::Promise(Promise::WillReturn));
        let functions = &self.memory.module.functions;
        call.promises(&Promise::WillReturn)
            || self.frames.iter().any(|frame| promises(&functions[frame.function].annotations))
            || self.open_subjects().any(|subject| subject.annotations[0].is_some_and(promises))
    }
}

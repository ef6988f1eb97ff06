//! Plays the functions that a program only declares, and compares each call with the reference's.
//!
//! The ordered calls must come one by one. Any other must be like some call that the reference made.
//! Either gets the reference's reply. A compiler may replace a call of a function that it knows, so
//! a difference there is a skip.

mod heap;
mod passing;
mod routes;

use phizz_emulators::{Access, CallError, CalleeView, Environment, Exit};
use phizz_ir::annotation::Meaning;
use phizz_ir::event::{Answer, Event, WriteBase};
use phizz_ir::library::Allocator;
use phizz_ir::outcome::{Address, LocalObject, Object};
use phizz_ir::{GlobalData, Signature, mask, text};
use phizz_programs::adapt::{self, recorder_name};
use rustc_hash::{FxHashMap, FxHashSet};

use self::heap::Heap;
use self::passing::Arguments;
pub(super) use self::routes::Routes;
use super::Oracle;
use super::memory::{displaced, pointer_in};
use crate::case::Trial;
use crate::verdict::{Failure, Kind, Problem, Symptom};

pub(super) struct Callees<'o, 'a> {
    oracle: &'o Oracle<'a>,
    trial: &'o Trial,
    routes: &'o Routes<'a>,
    /// The index of each ordered event.
    ordered: Vec<usize>,
    /// How many of those have come.
    made: usize,
    /// The indices of the other events that have come.
    met: FxHashSet<usize>,
    passed: FxHashMap<WriteBase, u64>,
    heap: Option<Heap<'o>>,
    /// Why the call was stopped, unless that was the trial's own end.
    problem: Option<Problem>,
}

fn wrong(symptom: Symptom, detail: String) -> Problem {
    Failure::new(Kind::WrongCode, symptom, detail).into()
}

impl<'o, 'a> Callees<'o, 'a> {
    pub fn new(oracle: &'o Oracle<'a>, trial: &'o Trial, routes: &'o Routes<'a>) -> Self {
        let events = trial.expected.events.iter().enumerate();
        let ordered = events.filter(|it| it.1.is_ordered).map(|it| it.0).collect();
        let (met, passed, heap, problem) = Default::default();
        Callees { oracle, trial, routes, ordered, made: 0, met, passed, heap, problem }
    }

    fn next(&self) -> Option<&'o Event> {
        self.ordered.get(self.made).map(|&index| &self.trial.expected.events[index])
    }

    fn declared(&self, event: &Event) -> Option<&'a GlobalData> {
        let Object::Global(global) = event.callee else { return None };
        Some(&self.oracle.case.module.globals[global])
    }

    /// Whether the code has done all that it should before it traps.
    pub fn expects_trap(&self) -> bool {
        self.next().and_then(|it| self.declared(it)).is_some_and(GlobalData::is_trap)
    }

    /// What is wrong with the calls of code that has returned or been stopped.
    pub fn finish(&mut self) -> Result<(), Problem> {
        let missing = || self.next().map(|_| self.out_of_turn("it returns", None));
        let problem = if self.problem.is_some() { self.problem.take() } else { missing() };
        problem.map_or(Ok(()), Err)
    }

    /// Code that has not made some call of a known function may have done its real work instead.
    pub fn excuse(&self, problem: Problem) -> Problem {
        let events = self.trial.expected.events.iter().enumerate();
        let unmet = events.filter(|(index, it)| {
            !it.is_ordered && it.printed.is_none() && !self.met.contains(index)
        });
        let mut callees =
            unmet.map(|it| it.1).chain(self.next()).filter_map(|it| self.declared(it));
        let known = callees.find(|it| it.is_library_function() && !it.is_trap());
        known.filter(|_| problem.failure().is_some()).map_or(problem, replaceable)
    }

    /// The problem with code that does `deed` in the place of the next ordered call.
    fn out_of_turn(&self, deed: &str, callee: Option<&GlobalData>) -> Problem {
        let next = self.next();
        let mut both = next.and_then(|it| self.declared(it)).into_iter().chain(callee);
        if let Some(known) = both.find(|it| it.is_library_function() && !it.is_trap()) {
            return replaceable(known);
        }
        let expected = next.map_or("return".into(), |it| {
            format!("call {}", self.oracle.placement.name(it.callee))
        });
        let symptom = if callee.is_some() || next.is_none() {
            Symptom::WrongCall
        } else {
            Symptom::MissingCall
        };
        wrong(symptom, format!("after {} calls it should {expected}, but {deed}", self.made))
    }

    fn heap(&mut self) -> &mut Heap<'o> {
        let placement = &self.oracle.placement;
        self.heap.get_or_insert_with(|| Heap::new(placement.heap(), placement.buffer_ranges()))
    }

    /// Checks that local objects are aligned, lie apart, and have room if they are on the heap.
    pub fn check_places(&self, objects: &[LocalObject]) -> Result<(), Problem> {
        let mut places = Vec::new();
        for object in objects {
            let start = Address { object: Object::Local(object.number), offset: 0 };
            let Ok(start) = self.oracle.placement.address(start) else { continue };
            let place = start..start.saturating_add(object.size);
            let problem = if start % object.alignment != 0 {
                format!("is not aligned to {}", object.alignment)
            } else if self.heap.as_ref().is_some_and(|heap| heap.lacks(&place)) {
                "does not lie within a live allocation".into()
            } else {
                places.push(place);
                continue;
            };
            return Err(wrong(
                Symptom::MisplacedObject,
                format!("the object of {} bytes at {start:#x} {problem}", object.size),
            ));
        }
        places.sort_unstable_by_key(|place| (place.start, place.end));
        let overlap =
            places.windows(2).find(|pair| pair[1].start < pair[0].end && !pair[1].is_empty());
        overlap.map_or(Ok(()), |pair| {
            Err(wrong(
                Symptom::MisplacedObject,
                format!("two objects overlap at {:#x}", pair[1].start),
            ))
        })
    }

    /// The addresses that the code has allocated, and not freed.
    pub fn allocations(&self) -> &[std::ops::Range<u64>] {
        self.heap.as_ref().map_or(&[], Heap::objects)
    }

    /// Serves a call that is the event at one of these indices, the likeliest first.
    fn take(
        &mut self,
        candidates: Vec<usize>,
        callee: &mut dyn CalleeView,
    ) -> Result<Exit, CallError> {
        let (events, placement) = (&self.trial.expected.events, &self.oracle.placement);
        let mut arguments = Arguments::default();
        let mut first_problem = None;
        for index in candidates {
            let (event, known) = (&events[index], placement.learnt());
            arguments.read(self.oracle, &self.routes.events[index], callee)?;
            match arguments
                .check(self.oracle, event)
                .and_then(|()| placement.check_seen(&event.seen, callee))
                .and_then(|()| self.check_places(&event.kept))
            {
                Ok(()) => {
                    self.met.extend((!event.is_ordered).then_some(index));
                    return self.reply(event, &arguments, callee);
                }
                Err(problem) => {
                    _ = first_problem.get_or_insert_with(|| self.at_call(event, problem))
                }
            }
            placement.unlearn(known);
        }
        self.problem = first_problem;
        Ok(Exit::Stop)
    }

    fn at_call(&self, event: &Event, problem: Problem) -> Problem {
        let Problem::Failure(failure) = problem else { return problem };
        match self.declared(event) {
            Some(known)
                if known.is_library_function() && !self.oracle.linked.keeps_library_calls =>
            {
                replaceable(known)
            }
            Some(pure) if pure.annotations.has(&Meaning::Speculatable) => speculated(pure),
            _ => {
                let call = if event.is_ordered {
                    format!("call {},", self.made + 1)
                } else {
                    "a call".into()
                };
                let detail = format!(
                    "at {call} of {}: {}",
                    self.oracle.placement.name(event.callee),
                    failure.detail
                );
                Failure { detail, ..failure }.into()
            }
        }
    }

    fn reply(
        &mut self,
        event: &Event,
        arguments: &Arguments,
        callee: &mut dyn CalleeView,
    ) -> Result<Exit, CallError> {
        let (module, placement) = (&self.oracle.case.module, &self.oracle.placement);
        if event.is_ordered {
            let call = self.made;
            self.passed.extend(
                arguments
                    .pointers()
                    .map(|(position, bits)| (WriteBase::Passed { call, position }, bits)),
            );
            self.made += 1;
        }
        let Some(reply) = &event.reply else { return Ok(Exit::Stop) };
        for write in &reply.writes {
            let base = match write.base {
                WriteBase::Object(object) => placement.address(Address { object, offset: 0 }).ok(),
                WriteBase::Argument(position) => Some(arguments.scalars(position)[0] as u64),
                passed => self.passed.get(&passed).copied(),
            };
            let mut base = base.ok_or_else(|| {
                CallError::Unsupported("the symbol of a global that a callee writes".into())
            })?;
            if let Some(offset) = write.through {
                let size = module.types.layout().pointer_bytes();
                base = pointer_in(
                    module,
                    callee.bytes(displaced(module, base, offset), size, Access::Read)?,
                );
            }
            let bytes =
                callee.bytes(displaced(module, base, write.offset), write.size, Access::Write)?;
            module.types.layout().byte_order().write(placement.bits_of(&write.value).into(), bytes);
        }
        let result = match reply.answer {
            Answer::Nothing => Vec::new(),
            Answer::Value(ref value) => arguments.result_of(self.oracle, value),
            Answer::Passed(position) => arguments.scalars(position).to_vec(),
            Answer::Fresh { size, alignment } => {
                vec![self.heap().allocate(callee, size, alignment, true)?.into()]
            }
        };
        arguments.give(self.oracle, &result, callee).map(Exit::Return)
    }

    fn manage_heap(
        &mut self,
        (global, signature): (&GlobalData, &Signature),
        allocator: Allocator,
        callee: &mut dyn CalleeView,
    ) -> Result<Exit, CallError> {
        let types = &self.oracle.case.module.types;
        let widths = signature.parameters.iter().map(|it| types.bits(it.ty));
        let arguments = widths.map(|width| Ok(callee.argument(width)? & mask(width) as u64));
        let arguments = arguments.collect::<Result<Vec<_>, CallError>>()?;
        Ok(match self.heap().serve(callee, allocator, &arguments)? {
            Ok(bits) => Exit::Return(
                allocator.size.map(|_| self.oracle.in_register(&signature.result, bits)),
            ),
            Err(pointer) => {
                let detail = format!(
                    "{} gets {pointer:#x}, where no live object starts",
                    text::symbol(&global.name)
                );
                self.problem = Some(wrong(Symptom::WrongArgument, detail));
                Exit::Stop
            }
        })
    }
}

fn replaceable(function: &GlobalData) -> Problem {
    Problem::unsupported(format!(
        "the code differs at a call of {}, which a compiler may replace",
        text::symbol(&function.name)
    ))
}

fn speculated(function: &GlobalData) -> Problem {
    Problem::unsupported(format!(
        "the code may speculate a call of {}",
        text::symbol(&function.name)
    ))
}

impl Environment for Callees<'_, '_> {
    fn start(&mut self) {
        self.met.clear();
        (self.made, self.heap, self.problem) = (0, None, None);
        self.oracle.placement.unlearn(0);
    }

    fn serve(
        &mut self,
        address: u64,
        callee: &mut dyn CalleeView,
    ) -> Result<Option<Exit>, CallError> {
        let Oracle { case, linked, convention, .. } = self.oracle;
        let (module, events) = (&case.module, &self.trial.expected.events);
        let is_here = |&index: &usize| self.routes.events[index].address == Some(address);
        let unordered =
            Vec::from_iter((0..events.len()).filter(|&it| !events[it].is_ordered).filter(is_here));
        let next = self.ordered.get(self.made).copied().filter(is_here);
        let candidates = Vec::from_iter(next.into_iter().chain(unordered));
        if !candidates.is_empty() {
            return self.take(candidates, callee).map(Some);
        }
        let mut declared = module
            .globals
            .values()
            .filter_map(|it| Some((it, module.types.signature(it.declared_signature()?))));
        let found = declared.find(|(it, _)| linked.address_of(&it.name) == Some(address));
        let Some((global, signature)) = found else {
            if self.routes.callbacks.values().all(|it| it.0 != address) {
                return Ok(None);
            }
            self.problem = Some(self.out_of_turn("it calls a function of the input", None));
            return Ok(Some(Exit::Stop));
        };
        let is_direct = adapt::is_direct(signature, &global.annotations, convention);
        if let Some(allocator) = Allocator::of(signature, &global.annotations).filter(|_| is_direct)
        {
            return self.manage_heap((global, signature), allocator, callee).map(Some);
        }
        let name = global.name.strip_prefix(&recorder_name("")).unwrap_or(&global.name);
        let global = module.globals.values().find(|it| it.name == name).unwrap_or(global);
        if global.is_library_function() {
            return Ok(None);
        }
        self.problem = Some(match global.annotations.has(&Meaning::Speculatable) {
            true => speculated(global),
            false if Allocator::of(signature, &global.annotations).is_some() => replaceable(global),
            false => self.out_of_turn(&format!("it calls {}", text::symbol(name)), Some(global)),
        });
        Ok(Some(Exit::Stop))
    }
}

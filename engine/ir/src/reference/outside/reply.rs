//! Chooses a callee's reply from the input, and carries one out.
//!
//! Each scalar of a result takes a word of the input's results. A callee overwrites what its
//! arguments point to, and one more object that it can reach, with the words of the input's writes.
//! It leaves pointers alone, so that linked structures stay whole, but follows those to local objects.

use super::OutsideCall;
use crate::annotation::{Access, Meaning, Promise, Slot};
use crate::event::{Answer, Event, Reply, Write, WriteBase};
use crate::input::{Argument, BufferPointer, Input, REPLY_BYTES};
use crate::library::{Allocation, HEAP_ALIGNMENT};
use crate::outcome::Object;
use crate::reference::datum::{Datum, Link};
use crate::reference::memory::Memory;
use crate::reference::{Cause, Machine, Open, Undefined, Unmodelled};
use crate::{Type, Wide, wide};

/// How far a callee writes from a pointer, and from one for its result.
const WRITTEN_BYTES: u64 = 64;
const WRITTEN_RESULT_BYTES: u64 = 1024;
/// The size of a new object of which nothing is promised.
const FRESH_BYTES: u64 = 256;
/// How many earlier calls one is compared with in a step.
const EVENTS_IN_A_STEP: u64 = 8;
const RESULTS: usize = 0;
const WRITES: usize = 1;

/// The reply that these calls got, unless there is no call.
pub(super) fn shared_reply<'e>(
    calls: impl Iterator<Item = &'e Event>,
) -> Result<Option<&'e Reply>, Unmodelled> {
    let mut replies = calls.filter_map(|call| call.reply.as_ref());
    let first = replies.next();
    replies.all(|reply| Some(reply) == first).then_some(first).ok_or(Unmodelled::AmbiguousCall)
}

impl<'a> Machine<'a> {
    pub(super) fn choose_reply(
        &mut self,
        call: &OutsideCall<'a, '_>,
        event: &Event,
    ) -> Result<Reply, Cause> {
        if !event.is_ordered {
            let outside = &mut self.memory.outside;
            outside.steps += outside.events.len() as u64 / EVENTS_IN_A_STEP;
            let alike =
                outside.events.iter().filter(|it| it.printed.is_none() && it.may_be(event, Some));
            if let Some(reply) = shared_reply(alike)? {
                return Ok(reply.clone());
            }
        }
        let answer = self.choose_answer(call, event.is_ordered)?;
        if !event.is_ordered && matches!(answer, Answer::Fresh { .. }) {
            return Err(Unmodelled::Aliasing.into());
        }
        let writes = call.input.writes.filter(|_| !call.is_known);
        Ok(Reply { answer, writes: writes.map_or(Vec::new(), |it| self.choose_writes(call, it)) })
    }

    fn choose_answer(
        &mut self,
        call: &OutsideCall<'a, '_>,
        is_ordered: bool,
    ) -> Result<Answer, Cause> {
        let is_returned = |&position: &u32| {
            call.subject.of_parameter(position).any(|promise| *promise == Promise::Returned)
        };
        let ty = call.subject.result;
        if let Some(position) = (0..call.subject.parameters.len() as u32).find(is_returned) {
            return Ok(Answer::Passed(position as usize));
        } else if ty == Type::Void {
            return Ok(Answer::Nothing);
        } else if !ty.is_pointer() {
            return Ok(Answer::Value(self.choose_value(call, ty)));
        }
        let (mut size, mut alignment) = (self.stated_size(call)?, HEAP_ALIGNMENT);
        let is_fresh =
            size.is_some() || call.promises(&Promise::NoAlias) || call.is_known && is_ordered;
        let mut needs_object = false;
        for promise in call.subject.others() {
            match *promise {
                Promise::Dereferenceable { bytes, .. } => {
                    size = size.or(Some(bytes.max(FRESH_BYTES)))
                }
                Promise::Aligned(bytes) => alignment = alignment.max(bytes.into()),
                Promise::NonNull => {}
                _ => continue,
            }
            needs_object = true;
        }
        let word = self.memory.next_word(call.input, call.input.results, RESULTS);
        let fresh = Answer::Fresh { size: size.unwrap_or(FRESH_BYTES), alignment };
        match (self.memory.pointer_in(call.input, word), word) {
            _ if is_fresh => Ok(fresh),
            (Argument::Scalar(_), None) if needs_object => Ok(fresh),
            (Argument::Scalar(_), Some(BufferPointer { buffer, offset })) if needs_object => {
                Err(Undefined::WildPointer { loaded_from: Some((buffer, offset)) }.into())
            }
            (pointer, _) => {
                self.memory.last_word = word;
                Ok(Answer::Value(pointer))
            }
        }
    }

    /// What `allocsize` says of the result.
    fn stated_size(&self, call: &OutsideCall<'a, '_>) -> Result<Option<u64>, Cause> {
        let mut all =
            call.subject.annotations.into_iter().flatten().flat_map(|it| it.at(Slot::Function));
        let size = all.find_map(|annotation| match annotation.meaning {
            Meaning::Allocation(Allocation::Size(first, second)) => Some((first, second)),
            _ => None,
        });
        size.map(|factors| self.product(call, factors)).transpose()
    }

    fn choose_value(&mut self, call: &OutsideCall<'a, '_>, ty: Type) -> Argument {
        let types = &self.memory.module.types;
        let parts: Vec<Type> = match ty {
            Type::Aggregate(_) => types.members(ty).map(|(member, _)| member).collect(),
            Type::Vector(shape) => vec![shape.lane(); shape.count.into()],
            _ if ty.is_pointer() => {
                let word = self.memory.next_word(call.input, call.input.results, RESULTS);
                return self.memory.pointer_in(call.input, word);
            }
            _ => {
                let width = types.bits(ty);
                let words = (0..width).step_by(64).map(|low| {
                    let word = self.memory.next_word(call.input, call.input.results, RESULTS);
                    Wide::from(self.memory.number_in(call.input, word, REPLY_BYTES)) << low
                });
                let bits = words.sum::<Wide>() & wide::all_ones(width);
                return Argument::integer(promised(bits, ty, call.subject.others()), width);
            }
        };
        Argument::Members(parts.into_iter().map(|part| self.choose_value(call, part)).collect())
    }

    fn choose_writes(&mut self, call: &OutsideCall<'a, '_>, stream: BufferPointer) -> Vec<Write> {
        let (arguments, mut targets) = (self.pointer_arguments(call), Vec::new());
        let memory = &mut self.memory;
        for (position, parameter) in call.signature.parameters.iter().enumerate() {
            let most = parameter.attributes.sret.map_or(WRITTEN_BYTES, |_| WRITTEN_RESULT_BYTES);
            targets.extend(parameter.attributes.byval.is_none().then_some((
                WriteBase::Argument(position),
                None,
                most,
            )));
        }
        let public = memory.public_objects(call.input).filter_map(|id| memory.outside_name(id));
        let escaped = memory.outside.escaped.iter().filter_map(|it| it.1);
        let others = Vec::from_iter(public.map(WriteBase::Object).chain(escaped));
        let choice = memory.next_word(call.input, Some(stream), WRITES);
        let choice =
            (memory.number_in(call.input, choice, REPLY_BYTES) as usize).checked_rem(others.len());
        targets.extend(choice.map(|index| (others[index], None, WRITTEN_BYTES)));

        let mut writes = Vec::new();
        targets.reverse();
        while let Some((base, through, most)) = targets.pop() {
            let pointer = memory.base(base, through, &arguments).ok();
            let Some((link, start)) = pointer.and_then(|it| it.as_address()) else { continue };
            let is_argument = matches!((base, through), (WriteBase::Argument(_), None));
            let id = memory.root(link);
            if !memory.is_data(id)
                || memory.is_read_only(id)
                || !memory.permits(link, Access::WRITE, is_argument)
                || through.is_some() && (!memory.is_local(id) || memory.outside_name(id).is_none())
            {
                continue;
            }
            let length = memory.objects[id as usize].size.saturating_sub(start).min(most);
            for offset in (0..length).step_by(REPLY_BYTES as usize) {
                let size = REPLY_BYTES.min(length - offset);
                if memory.holds_address(id, start + offset, size) {
                    let can_follow =
                        through.is_none() && memory.permits(link, Access::READ, is_argument);
                    targets.extend(can_follow.then_some((base, Some(offset), WRITTEN_BYTES)));
                } else {
                    let word = memory.next_word(call.input, Some(stream), WRITES);
                    let (value, size) = match memory.pointer_in(call.input, word) {
                        pointer @ Argument::Pointer(_) if size == REPLY_BYTES => {
                            (pointer, u64::from(memory.pointer_bits / 8))
                        }
                        _ => (Argument::Scalar(memory.number_in(call.input, word, size)), size),
                    };
                    word.into_iter()
                        .for_each(|it| memory.trace_origin(it, (id, start + offset), size));
                    writes.push(Write { base, through, offset, size, value });
                }
            }
        }
        writes
    }

    /// By position, each argument that is a pointer.
    fn pointer_arguments(&self, call: &OutsideCall<'a, '_>) -> Vec<Option<Datum>> {
        let arguments = self.arguments(&call.subject).into_iter();
        arguments.map(|(_, ty, first)| ty.is_pointer().then(|| self.passed[first])).collect()
    }

    /// Leaves the result in `passed`.
    pub(super) fn carry_out(
        &mut self,
        call: &OutsideCall<'a, '_>,
        reply: &Reply,
    ) -> Result<(), Cause> {
        let arguments = self.pointer_arguments(call);
        for Write { base, through, offset, size, value } in &reply.writes {
            let (memory, width) = (&mut self.memory, 8 * *size as u32);
            let base = memory.base(*base, *through, &arguments)?;
            let pointer = memory.advanced(&base, *offset);
            let value = memory.scalar_argument(value, Type::Int(width as u16));
            let place = memory.access(&pointer, *size, 1, true)?;
            memory.store(place, width, &value.ok_or(Cause::Arguments)?);
            memory.written_words = call.input.writes.map(|it| it.buffer);
        }
        let ty = call.subject.result;
        let passed = std::mem::take(&mut self.passed);
        match reply.answer {
            Answer::Nothing => {}
            Answer::Value(ref value) => self.flatten(value, ty).ok_or(Cause::Arguments)?,
            Answer::Passed(position) => {
                let (.., first) =
                    *self.arguments(&call.subject).get(position).ok_or(Cause::Arguments)?;
                self.passed.extend(
                    passed[first..].iter().take(self.memory.module.types.leaf_count(ty) as usize),
                );
            }
            Answer::Fresh { size, alignment } => {
                self.passed.push(self.memory.allocate_on_heap(size, alignment, true)?)
            }
        }
        if self.passed.len() as u64 != self.memory.module.types.leaf_count(ty) {
            return Err(Cause::Arguments);
        } else if let (Some(word), Type::Ptr | Type::PtrIn(_)) = (self.memory.last_word.take(), ty)
            && self.passed[0].is_defined()
        {
            self.passed[0].link = Link::LoadedAt(self.memory.position_of(word));
        }
        Ok(())
    }
}

/// A number near `bits` that keeps the promises about a result of this type.
fn promised<'p>(bits: Wide, ty: Type, promises: impl Iterator<Item = &'p Promise>) -> Wide {
    let bits = ty.as_float().map_or(bits, |format| Wide::from(format.made_valid(bits.to())));
    promises.fold(bits, |bits, promise| match (promise, ty) {
        (Promise::Range { width, ranges }, Type::Int(_)) if !ranges.is_empty() => {
            let ((low, high), all) = (ranges[0], wide::all_ones(*width));
            let (distance, count) = (bits.wrapping_sub(low) & all, high.wrapping_sub(low) & all);
            low.wrapping_add(distance.checked_rem(count).unwrap_or_default()) & all
        }
        (Promise::NotInClasses(excluded), Type::Float(format)) => {
            let mut candidates =
                [bits.to(), format.nearest(1.0), 0, format.infinity(), format.nan()].into_iter();
            candidates.find(|&it| !excluded.intersects(format.class(it))).map_or(bits, Wide::from)
        }
        _ => bits,
    })
}

impl Memory<'_> {
    fn next_word(
        &mut self,
        input: &Input,
        stream: Option<BufferPointer>,
        which: usize,
    ) -> Option<BufferPointer> {
        self.outside.taken[which] += 1;
        let word = input.word_of(stream?, self.outside.taken[which] - 1)?;
        if let (Some(trace), RESULTS) = (&mut self.trace, which) {
            trace.read(word, (self.pointer_bits / 8).into());
            trace.read(word, REPLY_BYTES);
        }
        Some(word)
    }

    /// The number in a word's first bytes, as far as it has them.
    fn number_in(&self, input: &Input, word: Option<BufferPointer>, size: u64) -> u128 {
        let Some(BufferPointer { buffer, offset }) = word else { return 0 };
        let bytes = &input.buffers[buffer].bytes[offset as usize..];
        self.module.types.layout().byte_order().read(&bytes[..bytes.len().min(size as usize)])
    }

    fn pointer_in(&self, input: &Input, word: Option<BufferPointer>) -> Argument {
        let held = word.and_then(|word| {
            input.buffers[word.buffer].pointers.iter().find(|it| it.0 == word.offset)
        });
        let plain =
            || Argument::Scalar(self.number_in(input, word, (self.pointer_bits / 8).into()));
        held.map_or_else(plain, |it| Argument::Pointer(it.1))
    }

    /// The pointer that a write starts from.
    fn base(
        &mut self,
        base: WriteBase,
        through: Option<u64>,
        arguments: &[Option<Datum>],
    ) -> Result<Datum, Cause> {
        let pointer = match base {
            WriteBase::Object(Object::Global(global)) => Some(Datum::address(global.as_u32(), 0)),
            WriteBase::Object(Object::Buffer(buffer)) => {
                self.buffer_address(BufferPointer { buffer, offset: 0 })
            }
            WriteBase::Argument(position) => arguments.get(position).copied().flatten(),
            _ => self.outside.passed.get(&base).copied(),
        };
        let (pointer, width) = (pointer.ok_or(Open::Address)?, self.pointer_bits);
        let Some(offset) = through else { return Ok(pointer) };
        let place = self.access(&self.advanced(&pointer, offset), (width / 8).into(), 1, false)?;
        Ok(self.load(place, width, true))
    }
}

//! Prints headers and `run` lines.

use std::fmt;

use cranelift_entity::EntityRef;

use super::Printer;
use crate::float::Format;
use crate::input::{Argument, BUFFER_ALIGNMENT, Buffer, BufferId, BufferPointer};
use crate::{AggregateData, Headers, Run, Type, wide};

/// One line for each header that is set.
impl fmt::Display for Headers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Headers { target, vector_length, registers, disable, is_whole } = self;
        if let Some(target) = target {
            writeln!(formatter, "; target: {target}")?;
        }
        if let Some(bits) = vector_length {
            writeln!(formatter, "; vector-length: {bits}")?;
        }
        if let Some(registers) = registers {
            writeln!(formatter, "; registers: {registers}")?;
        }
        if !disable.is_empty() {
            writeln!(formatter, "; disable: {}", disable.join(", "))?;
        }
        if *is_whole {
            writeln!(formatter, "; compile: whole")?;
        }
        Ok(())
    }
}

impl Printer<'_> {
    pub(super) fn run(&mut self, run: &Run) {
        let function = &self.module.functions[run.function];
        self.text("; run: ");
        self.symbol(&function.name);
        self.text("(");
        let arguments = function.signature.parameters.iter().zip(&run.input.arguments);
        self.list(arguments, |printer, (parameter, argument)| {
            printer.input(parameter.ty, argument)
        });
        self.text(")");
        let result = function.signature.result.ty;
        let has_spelling = !result.is_aggregate() || !self.module.types.is_scalable(result);
        if let Some(expected) = run.expected.as_ref().filter(|_| has_spelling) {
            self.text(" == ");
            self.expected(result, &mut expected.iter());
        }
        if let Some(bits) = run.vector_length {
            put!(self, " at {bits}");
        }
        let (group, default) = (run.input.group, crate::grid::WorkGroup::default());
        if group.size != default.size {
            put!(self, " items {:?}", group.size);
        }
        if group.position != default.position {
            put!(self, " group {:?}", group.position);
        }
        for (word, stream) in [("returning", run.input.results), ("writing", run.input.writes)] {
            stream.into_iter().for_each(|it| put!(self, " {word} {}", buffer_pointer(it)));
        }
        if !run.input.buffers.is_empty() {
            self.text(" with ");
        }
        let pointer_bytes = self.module.types.layout().pointer_bytes();
        self.list(&run.input.buffers, |printer, (id, buffer)| {
            put!(printer, "{} = [{}]", buffer_name(id), items(buffer, pointer_bytes).join(", "))
        });
    }

    fn input(&mut self, ty: Type, argument: &Argument) {
        match argument {
            Argument::Scalar(bits) => self.run_scalar(ty.lane(), *bits),
            Argument::Poison => self.text("poison"),
            Argument::Pointer(pointer) => self.text(&buffer_pointer(*pointer)),
            Argument::Members(_) if ty.is_wide() => {
                self.wide(ty, argument.wide_bits().unwrap_or_default())
            }
            Argument::Members(lanes) if ty.is_vector() => self.bracketed(ty, |printer| {
                printer.list(lanes, |printer, lane| printer.input(ty.lane(), lane));
            }),
            Argument::Members(members) => self.bracketed(ty, |printer| {
                let members = printer.module.types.members(ty).zip(members);
                printer.list(members, |printer, ((ty, _), member)| printer.input(ty, member));
            }),
        }
    }

    pub(super) fn expected(&mut self, ty: Type, leaves: &mut std::slice::Iter<u128>) {
        match ty {
            Type::Void => self.text("void"),
            Type::Vector(shape) => self.bracketed(ty, |printer| {
                let count = ty.fixed_lanes().unwrap_or(leaves.len() / shape.lane().limbs().len());
                printer.list(0..count, |printer, _| printer.expected(shape.lane(), leaves));
            }),
            Type::Aggregate(_) => self.bracketed(ty, |printer| {
                let members = printer.module.types.members(ty);
                printer.list(members, |printer, (ty, _)| printer.expected(ty, leaves));
            }),
            _ if ty.is_wide() => {
                let limbs = Vec::from_iter(leaves.copied().take(ty.limbs().len()));
                self.wide(ty, wide::from_limbs(limbs.into_iter()))
            }
            _ => self.run_scalar(ty, *leaves.next().expect("a value is expected for each leaf")),
        }
    }

    fn bracketed(&mut self, ty: Type, print: impl FnOnce(&mut Self)) {
        let [open, close] = match self.module.types.aggregate(ty) {
            Some(AggregateData::Array { .. }) => ["[", "]"],
            Some(AggregateData::Struct { .. }) => ["{", "}"],
            None => ["<", ">"],
        };
        self.text(open);
        print(self);
        self.text(close);
    }

    fn run_scalar(&mut self, ty: Type, bits: u128) {
        match ty {
            Type::Int(_) => self.scalar(ty, bits),
            Type::Ptr | Type::PtrIn(_) if bits == 0 => self.text("null"),
            Type::Float(format) if let Some(text) = float_text(format, bits) => self.text(&text),
            _ => put!(self, "{bits:#x}"),
        }
    }
}

/// `None` for a float that only its bits can spell.
fn float_text(format: Format, bits: u128) -> Option<String> {
    let sign = if format.is_negative(bits) { "-" } else { "" };
    match format.magnitude(bits) {
        _ if !format.is_valid(bits) => None,
        magnitude if magnitude == format.infinity() => Some(format!("{sign}inf")),
        magnitude if magnitude == format.nan() => Some(format!("{sign}nan")),
        _ => format.is_finite(bits).then(|| format.decimal(bits)),
    }
}

/// What a `run` line calls a buffer.
pub fn buffer_name(id: BufferId) -> String {
    match id.index() {
        index @ 0..26 => char::from(b'a' + index as u8).into(),
        index => format!("b{index}"),
    }
}

fn buffer_pointer(BufferPointer { buffer, offset }: BufferPointer) -> String {
    let name = buffer_name(buffer);
    if offset == 0 { format!("&{name}") } else { format!("&{name}+{offset}") }
}

/// What stands between a buffer's brackets.
fn items(buffer: &Buffer, pointer_bytes: u64) -> Vec<String> {
    if buffer.is_function {
        return vec!["function".into()];
    }
    let plain = |bytes: &[u8]| match bytes {
        [] => None,
        _ if bytes.iter().all(|&byte| byte == 0) => Some(format!("zero {}", bytes.len())),
        _ => Some(format!("x\"{}\"", hex::encode(bytes))),
    };
    let is_special = u64::from(buffer.alignment) != BUFFER_ALIGNMENT;
    let mut items = Vec::from_iter(is_special.then(|| format!("align {}", buffer.alignment)));
    let (mut pointers, mut start) = (buffer.pointers.clone(), 0);
    pointers.sort_by_key(|&(offset, _)| offset);
    for (offset, pointer) in pointers {
        items.extend(plain(&buffer.bytes[start..offset as usize]));
        items.push(buffer_pointer(pointer));
        start = (offset + pointer_bytes) as usize;
    }
    items.extend(plain(&buffer.bytes[start..]));
    items
}

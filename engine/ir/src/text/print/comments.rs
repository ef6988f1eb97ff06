//! Prints headers and `run` lines.

use std::fmt;

use cranelift_entity::EntityRef;

use super::Printer;
use crate::input::{Argument, BUFFER_ALIGNMENT, Buffer, BufferId, BufferPointer};
use crate::{AggregateData, Headers, Run, Type};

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
        if let Some(expected) = &run.expected {
            self.text(" == ");
            self.expected(function.signature.result.ty, &mut expected.iter());
        }
        if let Some(bits) = run.vector_length {
            put!(self, " at {bits}");
        }
        if !run.input.buffers.is_empty() {
            self.text(" with ");
        }
        self.list(&run.input.buffers, |printer, (id, buffer)| {
            printer.buffer_name(id);
            printer.text(" = [");
            printer.buffer(buffer);
            printer.text("]");
        });
    }

    fn input(&mut self, ty: Type, argument: &Argument) {
        match argument {
            Argument::Scalar(bits) => self.run_scalar(ty.lane(), *bits),
            Argument::Poison => self.text("poison"),
            Argument::Pointer(pointer) => self.buffer_pointer(pointer),
            Argument::Members(lanes) if ty.is_vector() => self.bracketed(ty, |printer| {
                printer.list(lanes, |printer, lane| printer.input(ty, lane));
            }),
            Argument::Members(members) => self.bracketed(ty, |printer| {
                let members = printer.module.types.members(ty).zip(members);
                printer.list(members, |printer, ((ty, _), member)| printer.input(ty, member));
            }),
        }
    }

    fn expected(&mut self, ty: Type, leaves: &mut std::slice::Iter<u128>) {
        match ty {
            Type::Void => self.text("void"),
            Type::Vector(shape) => self.bracketed(ty, |printer| {
                let lanes = leaves.take(ty.fixed_lanes().unwrap_or(usize::MAX));
                printer.list(lanes, |printer, &lane| printer.run_scalar(shape.lane(), lane));
            }),
            Type::Aggregate(_) => self.bracketed(ty, |printer| {
                let members = printer.module.types.members(ty);
                printer.list(members, |printer, (ty, _)| printer.expected(ty, leaves));
            }),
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
        if ty.is_int() || (ty.is_pointer() && bits == 0) {
            self.scalar(ty, bits);
        } else {
            put!(self, "{bits:#x}");
        }
    }

    fn buffer_name(&mut self, id: BufferId) {
        match id.index() {
            index @ 0..26 => self.out.push((b'a' + index as u8).into()),
            index => put!(self, "b{index}"),
        }
    }

    fn buffer_pointer(&mut self, pointer: &BufferPointer) {
        self.text("&");
        self.buffer_name(pointer.buffer);
        if pointer.offset != 0 {
            put!(self, "+{}", pointer.offset);
        }
    }

    fn buffer(&mut self, buffer: &Buffer) {
        enum Piece<'a> {
            Bytes(&'a [u8]),
            Pointer(BufferPointer),
        }
        if u64::from(buffer.alignment) != BUFFER_ALIGNMENT {
            put!(
                self,
                "align {}{}",
                buffer.alignment,
                if buffer.bytes.is_empty() { "" } else { ", " }
            );
        }
        let mut pointers = buffer.pointers.clone();
        pointers.sort_by_key(|&(offset, _)| offset);
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (offset, pointer) in pointers {
            pieces.push(Piece::Bytes(&buffer.bytes[start..offset as usize]));
            pieces.push(Piece::Pointer(pointer));
            start = (offset + self.module.types.layout().pointer_bytes()) as usize;
        }
        pieces.push(Piece::Bytes(&buffer.bytes[start..]));
        pieces.retain(|piece| !matches!(piece, Piece::Bytes([])));
        self.list(pieces, |printer, piece| match piece {
            Piece::Pointer(pointer) => printer.buffer_pointer(&pointer),
            Piece::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0) => {
                put!(printer, "zero {}", bytes.len());
            }
            Piece::Bytes(bytes) => put!(printer, "x\"{}\"", hex::encode(bytes)),
        });
    }
}

//! C's functions that print. Compilers turn one into another, so a call counts for what it prints.

use super::OutsideCall;
use crate::event::Printed;
use crate::outcome::Object;
use crate::reference::datum::Datum;
use crate::reference::memory::Memory;
use crate::reference::{Cause, Machine};
use crate::{Type, mask};

const MOST_BYTES: u64 = 1 << 16;

impl<'a> Machine<'a> {
    /// What a call prints, and its result. `None` for any other call, for a conversion other than `%s`
    /// and `%c`, and for text that is not all specified.
    pub(super) fn printed(
        &mut self,
        call: &OutsideCall<'a, '_>,
    ) -> Result<Option<(Printed, u128)>, Cause> {
        let (Object::Global(callee), true) = (call.callee, call.is_known) else { return Ok(None) };
        let Machine { memory, passed, .. } = self;
        let (name, word) =
            (&memory.module.globals[callee].name, memory.module.types.layout().pointer_integer());
        let (types, result) = (&call.subject.parameters[..], call.subject.result);
        if !types.iter().all(|it| it.is_scalar()) {
            return Ok(None);
        }
        let (name, fixed) =
            (name.strip_suffix("_unlocked").unwrap_or(name), call.signature.variadic_from);
        let byte = |value: &Datum| value.is_defined().then(|| vec![value.bits as u8]);
        let (stream, text) = match (name, types, fixed, result) {
            ("printf", [Type::Ptr, ..], Some(1), Type::I32) => {
                (None, memory.formatted(passed, types)?)
            }
            ("fprintf", [Type::Ptr, Type::Ptr, ..], Some(2), Type::I32) => {
                (Some(0), memory.formatted(&passed[1..], &types[1..])?)
            }
            ("puts", [Type::Ptr], None, Type::I32) => {
                (None, memory.text_at(&passed[0], None)?.map(|text| [text, vec![b'\n']].concat()))
            }
            ("fputs", [Type::Ptr, Type::Ptr], None, Type::I32) => {
                (Some(1), memory.text_at(&passed[0], None)?)
            }
            ("putchar", [Type::I32], None, Type::I32) => (None, byte(&passed[0])),
            ("fputc" | "putc", [Type::I32, Type::Ptr], None, Type::I32) => {
                (Some(1), byte(&passed[0]))
            }
            ("fwrite", &[Type::Ptr, size, count, Type::Ptr], None, _)
                if [size, count, result] == [word; 3]
                    && passed[1].is_defined()
                    && passed[2].is_defined() =>
            {
                let length = (passed[1].bits * passed[2].bits).try_into().unwrap_or(u64::MAX);
                (Some(3), memory.text_at(&passed[0], Some(length))?)
            }
            _ => return Ok(None),
        };
        Ok(text.map(|text| {
            memory.outside.steps += text.len() as u64;
            let value = match name {
                "putchar" | "fputc" | "putc" => text[0].into(),
                "fwrite" if !text.is_empty() => passed[2].bits,
                _ => text.len() as u128,
            };
            (Printed { stream, text }, value & mask(result.bits()))
        }))
    }
}

impl Memory<'_> {
    /// So many bytes, or else those before a zero.
    fn text_at(&mut self, start: &Datum, length: Option<u64>) -> Result<Option<Vec<u8>>, Cause> {
        let mut text = Vec::new();
        while Some(text.len() as u64) != length {
            let place = self.access(&self.advanced(start, text.len() as u64), 1, 1, false)?;
            let byte = self.region(place.area).byte(place.at);
            if !byte.is_defined() || text.len() as u64 == MOST_BYTES {
                return Ok(None);
            } else if byte.bits == 0 && length.is_none() {
                break;
            }
            text.push(byte.bits as u8);
        }
        Ok(Some(text))
    }

    /// The first argument is the format.
    fn formatted(&mut self, arguments: &[Datum], types: &[Type]) -> Result<Option<Vec<u8>>, Cause> {
        let Some(format) = self.text_at(&arguments[0], None)? else { return Ok(None) };
        let (mut text, mut format) = (Vec::new(), format.into_iter());
        let mut arguments = arguments.iter().zip(types).skip(1);
        while let Some(byte) = format.next() {
            let conversion = if byte == b'%' { format.next().or(Some(0)) } else { None };
            let part = match conversion {
                None | Some(b'%') => Some(vec![byte]),
                Some(letter) => match (letter, arguments.next()) {
                    (b's', Some((string, Type::Ptr))) => self.text_at(string, None)?,
                    (b'c', Some((value, Type::Int(8..=32)))) => {
                        value.is_defined().then(|| vec![value.bits as u8])
                    }
                    _ => None,
                },
            };
            let Some(part) = part else { return Ok(None) };
            text.extend(part);
        }
        Ok(Some(text))
    }
}

//! `run` lines.
//!
//! ```text
//! run     = @NAME "(" value, ... ")" ["==" value] ["at" BITS]
//!           ["returning" pointer] ["writing" pointer] ["with" NAME "=" buffer, ...]
//! value   = NUMBER | inf | nan | true | false | null | pointer | "{" value, ... "}" | "[" value, ... "]"
//!         | "<" value, ... ">"
//! pointer = "&" NAME ["+" OFFSET] | buffer
//! buffer  = "[" item, ... "]" | "[function]"
//! item    = [TYPE] NUMBER | x"HEX" | c"TEXT" | "zero" COUNT | "align" BYTES | null | pointer
//! ```
//!
//! Named buffers are numbered in the order of their definitions, and the others follow.

use std::iter::{once, repeat};

use rustc_hash::FxHashMap;

use super::lexer::Kind;
use super::symbols::Referent;
use super::types::word_type;
use super::{Parser, Result, error};
use crate::input::{Argument, Buffer, BufferId, BufferPointer, Input, MOST_BUFFER_ALIGNMENT};
use crate::text::{self, limits};
use crate::{AggregateData, Run, Type, Types, Wide, wide};

/// The buffers of the line that is being read.
struct Buffers<'r, 'a> {
    input: Input,
    names: FxHashMap<&'a str, BufferId>,
    /// Each pointer to a named buffer, with its place in the text.
    pointers: Vec<(BufferPointer, usize)>,
    /// How many more bytes the file's buffers may take.
    room: &'r mut usize,
}

/// The bits of a number that fits its type, as signed or as unsigned. Hex gives a float's bits.
fn number(ty: Type, width: u32, text: &str) -> Option<Wide> {
    let magnitude = text.strip_prefix(['-', '+']).unwrap_or(text);
    let value = match (magnitude.strip_prefix("0x"), ty) {
        (Some(digits), _) => digits_value(digits, 16)?,
        (None, Type::Float(format)) => return format.parse(text).map(|it| Wide::from(it.bits)),
        (None, _) => digits_value(magnitude, 10)?,
    };
    if text.starts_with('-') {
        (value <= Wide::ONE << (width - 1)).then(|| value.wrapping_neg() & wide::all_ones(width))
    } else {
        (value <= wide::all_ones(width)).then_some(value)
    }
}

fn digits_value(digits: &str, radix: u32) -> Option<Wide> {
    let are_digits = !digits.is_empty() && digits.chars().all(|it| it.is_digit(radix));
    Wide::from_str_radix(digits, radix.into()).ok().filter(|_| are_digits)
}

/// Appends the bits of each scalar or limb; `None` if one is a pointer into a buffer.
fn flatten(types: &Types, ty: Type, argument: &Argument, leaves: &mut Vec<u128>) -> Option<()> {
    match argument {
        &Argument::Scalar(bits) => {
            leaves.extend(once(bits).chain(repeat(0)).take(ty.limbs().len()))
        }
        Argument::Pointer(_) | Argument::Poison => return None,
        Argument::Members(members) => {
            for (index, member) in (0..).zip(members) {
                let part = if ty.is_wide() { Type::I128 } else { ty.lane() };
                flatten(types, types.member(ty, index).map_or(part, |it| it.0), member, leaves)?;
            }
        }
    }
    Some(())
}

impl<'a> Parser<'a> {
    /// Reads the line that the cursor holds. `None` if its function is skipped.
    pub(super) fn run(&mut self, room: &mut usize) -> Result<Option<Run>> {
        let name = self.cursor.expect_kind(Kind::Global, "a function's `@name`")?;
        let symbol = self.symbols.index.get(&name.name()).map(|&index| &self.symbols.all[index]);
        let function = match symbol.filter(|symbol| symbol.extent.is_definition()) {
            Some(symbol) => match symbol.referent {
                Referent::Function(id) if symbol.failure.is_none() => id,
                _ => return Ok(None),
            },
            None => {
                return error(
                    name.start,
                    format!("the file defines no function `{}`", text::symbol(&name.name())),
                );
            }
        };
        let mut buffers = Buffers {
            input: Input::default(),
            names: FxHashMap::default(),
            pointers: Vec::new(),
            room,
        };
        self.name_buffers(&mut buffers)?;

        let signature = &self.module.functions[function].signature;
        let (result, types) = (
            signature.result.ty,
            Vec::from_iter(signature.parameters.iter().map(|parameter| parameter.ty)),
        );
        buffers.input.arguments = self.values(&types, *b"()", &mut buffers)?;
        let expected =
            self.cursor.at(b'=').then(|| self.expected_leaves(result, &mut buffers)).transpose()?;
        let vector_length = self
            .cursor
            .eat_word("at")
            .then(|| {
                let bits = self.cursor.take();
                super::comments::vector_length(bits.text, bits.start)
            })
            .transpose()?;
        buffers.input.group = self.work_group(self.module.functions[function].is_kernel())?;
        while let word @ ("returning" | "writing") = self.cursor.word() {
            self.cursor.take();
            let stream = Some(self.pointer(&mut buffers)?);
            *(if word == "writing" {
                &mut buffers.input.writes
            } else {
                &mut buffers.input.results
            }) = stream;
        }
        self.buffer_definitions(&mut buffers)?;
        Ok(Some(Run {
            function,
            input: buffers.input,
            expected,
            vector_length,
            line: self.line(name.start),
        }))
    }

    /// Looks ahead for the buffers' names, which are used before they are defined.
    fn name_buffers(&mut self, buffers: &mut Buffers<'_, 'a>) -> Result<()> {
        let resume = self.cursor.token;
        while self.cursor.token.kind != Kind::End && !self.cursor.eat_word("with") {
            self.cursor.skip_group()?;
        }
        while self.cursor.token.kind != Kind::End {
            let token = self.cursor.take();
            if token.kind == Kind::Word && self.cursor.at(b'=') {
                let id = buffers.input.buffers.push(Buffer::default());
                if buffers.names.insert(token.text, id).is_some() {
                    return error(
                        token.start,
                        format!("the buffer `{}` is defined twice", token.text),
                    );
                }
            }
        }
        self.cursor.token = resume;
        Ok(())
    }

    fn buffer_definitions(&mut self, buffers: &mut Buffers<'_, 'a>) -> Result<()> {
        let mut more = self.cursor.eat_word("with");
        while more {
            let name = self.cursor.expect_kind(Kind::Word, "a buffer's name")?;
            self.cursor.expect(b'=')?;
            let id = buffers.names[name.text];
            buffers.input.buffers[id] = self.buffer(buffers)?;
            more = self.cursor.eat(b',');
        }
        self.cursor.expect_kind(Kind::End, "the end of the `run` line")?;
        for &(BufferPointer { buffer, offset }, at) in &buffers.pointers {
            let size = buffers.input.buffers[buffer].bytes.len();
            if offset > size as u64 {
                return error(at, format!("this points past the end of a buffer of {size} bytes"));
            }
        }
        Ok(())
    }

    fn expected_leaves(&mut self, ty: Type, buffers: &mut Buffers<'_, 'a>) -> Result<Vec<u128>> {
        let first = self.cursor.take();
        if !self.cursor.eat(b'=') {
            return error(first.start, "an expected value follows `==`");
        }
        let (at, mut leaves) = (self.cursor.token.start, Vec::new());
        if ty == Type::Void {
            return if self.cursor.eat_word("void") {
                Ok(leaves)
            } else {
                error(at, "the function returns no value")
            };
        }
        if ty.is_aggregate() && self.module.types.is_scalable(ty) {
            return error(at, "an aggregate of scalable vectors cannot have an expected value");
        }
        let value = self.value(ty, buffers)?;
        match flatten(&self.module.types, ty, &value, &mut leaves) {
            Some(()) => Ok(leaves),
            None => error(at, "an expected value cannot point into a buffer"),
        }
    }

    /// One value for each type, in brackets.
    fn values(
        &mut self,
        types: &[Type],
        [open, close]: [u8; 2],
        buffers: &mut Buffers<'_, 'a>,
    ) -> Result<Vec<Argument>> {
        let at = self.cursor.token.start;
        self.cursor.expect(open)?;
        let wrong_count = |found: &str| {
            let plural = if types.len() == 1 { "" } else { "s" };
            error(at, format!("expected {} value{plural}, found {found}", types.len()))
        };
        let mut values = Vec::new();
        while self.cursor.more(values.len(), close)? {
            let Some(&ty) = types.get(values.len()) else { return wrong_count("more") };
            values.push(self.value(ty, buffers)?);
        }
        if values.len() == types.len() {
            Ok(values)
        } else {
            wrong_count(&values.len().to_string())
        }
    }

    /// Recursion follows the type, except through buffers, which count their own depth.
    fn value(&mut self, ty: Type, buffers: &mut Buffers<'_, 'a>) -> Result<Argument> {
        if let Some(data) = self.module.types.aggregate(ty) {
            let brackets = if matches!(data, AggregateData::Array { .. }) { b"[]" } else { b"{}" };
            let types: Vec<Type> =
                self.module.types.members(ty).map(|(member, _)| member).collect();
            self.values(&types, *brackets, buffers).map(Argument::Members)
        } else if ty.is_vector() {
            self.lanes(ty, buffers).map(Argument::Members)
        } else if ty.is_scalar() && self.cursor.eat_word("poison") {
            Ok(Argument::Poison)
        } else if (ty.is_pointer() || ty == self.module.types.layout().pointer_integer())
            && (self.cursor.at(b'&') || self.cursor.at(b'['))
        {
            self.pointer(buffers).map(Argument::Pointer)
        } else {
            self.scalar(ty).map(|bits| Argument::integer(bits, self.module.types.bits(ty)))
        }
    }

    /// All the lanes of a fixed vector, or those that a scalable one repeats.
    fn lanes(&mut self, ty: Type, buffers: &mut Buffers<'_, 'a>) -> Result<Vec<Argument>> {
        let (at, lane) = (self.cursor.token.start, ty.lane());
        self.cursor.expect(b'<')?;
        let mut lanes = vec![self.value(lane, buffers)?];
        while self.cursor.more(lanes.len(), b'>')? {
            lanes.push(self.value(lane, buffers)?);
        }
        match ty.fixed_lanes() {
            Some(count) if count < lanes.len() => {
                error(at, format!("this has too many lanes for {}", self.describe(ty)))
            }
            Some(count) => Ok(lanes.into_iter().cycle().take(count).collect()),
            None => Ok(lanes),
        }
    }

    fn scalar(&mut self, ty: Type) -> Result<Wide> {
        let token = self.cursor.token;
        let bits = match (token.kind, token.text, ty) {
            (Kind::Word, "true", Type::BOOL) => Wide::ONE,
            (Kind::Word, "false", Type::BOOL)
            | (Kind::Word, "null", Type::Ptr | Type::PtrIn(_)) => Wide::ZERO,
            (Kind::Number, _, _)
            | (Kind::Word, "inf" | "-inf" | "nan" | "-nan", Type::Float(_)) => {
                match number(ty, self.module.types.bits(ty), token.text) {
                    Some(bits) => bits,
                    None => {
                        return error(
                            token.start,
                            format!("`{}` does not fit in {}", token.text, self.describe(ty)),
                        );
                    }
                }
            }
            _ => return self.cursor.expected(&format!("a value of type {}", self.describe(ty))),
        };
        self.cursor.take();
        Ok(bits)
    }

    fn pointer(&mut self, buffers: &mut Buffers<'_, 'a>) -> Result<BufferPointer> {
        if !self.cursor.eat(b'&') {
            let contents = self.nested(|parser| parser.buffer(buffers))?;
            return Ok(BufferPointer { buffer: buffers.input.buffers.push(contents), offset: 0 });
        }
        let name = self.cursor.expect_kind(Kind::Word, "a buffer's name")?;
        let Some(&buffer) = buffers.names.get(name.text) else {
            return error(
                name.start,
                format!("there is no buffer `{0}`; add `with {0} = [...]`", name.text),
            );
        };
        let has_offset = self.cursor.eat(b'+') || self.cursor.token.text.starts_with('+');
        let pointer = BufferPointer {
            buffer,
            offset: if has_offset { self.cursor.count("an offset in bytes")? } else { 0 },
        };
        buffers.pointers.push((pointer, name.start));
        Ok(pointer)
    }

    fn buffer(&mut self, buffers: &mut Buffers<'_, 'a>) -> Result<Buffer> {
        self.cursor.expect(b'[')?;
        if self.cursor.eat_word("function") {
            return self.cursor.expect(b']').map(|()| Buffer::function());
        }
        let (mut buffer, mut ty, mut items) = (Buffer::default(), None, 0);
        while self.cursor.more(items, b']')? {
            let (at, start) = (self.cursor.token.start, buffer.bytes.len());
            let size = self.item(&mut buffer, &mut ty, buffers)?;
            let Some(room) = buffers.room.checked_sub(size) else {
                return error(
                    at,
                    format!("the file's buffers take more than {} MiB", limits::BUFFER_BYTES >> 20),
                );
            };
            *buffers.room = room;
            buffer.bytes.resize(start + size, 0);
            items += 1;
        }
        Ok(buffer)
    }

    /// Appends an item, and gives its size, to which the caller pads it with zeroes. `ty` is the
    /// type that was last named in the buffer.
    fn item(
        &mut self,
        buffer: &mut Buffer,
        ty: &mut Option<Type>,
        buffers: &mut Buffers<'_, 'a>,
    ) -> Result<usize> {
        let pointer_bytes = self.module.types.layout().pointer_bytes() as usize;
        if self.cursor.at(b'&') || self.cursor.at(b'[') {
            buffer.pointers.push((buffer.bytes.len() as u64, self.pointer(buffers)?));
            return Ok(pointer_bytes);
        } else if self.cursor.eat_word("null") {
            return Ok(pointer_bytes);
        } else if self.cursor.eat_word("zero") {
            return self.cursor.count("a number of bytes");
        } else if self.cursor.eat_word("align") {
            let at = self.cursor.token.start;
            buffer.alignment = self.cursor.count::<u32>("an alignment")?.max(buffer.alignment);
            return match buffer.alignment {
                bytes @ ..=MOST_BUFFER_ALIGNMENT if bytes.is_power_of_two() => Ok(0),
                _ => error(at, "a buffer's alignment is a power of two, up to 4096"),
            };
        } else if let form @ ("x" | "c") = self.cursor.word() {
            self.cursor.take();
            let string = self.cursor.expect_kind(Kind::String, "a string")?;
            let bytes = match form {
                "c" => string.bytes().into_owned(),
                _ => hex::decode(string.text)
                    .or_else(|_| error(string.start, "expected two hex digits for each byte"))?,
            };
            buffer.bytes.extend(&bytes);
            return Ok(bytes.len());
        }
        if let Some(Ok(named @ (Type::Int(_) | Type::Float(_)))) = word_type(self.cursor.word()) {
            self.cursor.take();
            *ty = Some(named);
        }
        let Some(ty) = *ty else {
            return self
                .cursor
                .expected("an item such as `i32 1`, `x\"ff00\"`, `c\"text\"`, `zero 8` or `&a`");
        };
        let (bits, size) = (self.scalar(ty)?, ty.bits().div_ceil(8) as usize);
        let order = self.module.types.layout().byte_order();
        buffer.bytes.extend((0..size).map(|index| bits.byte(order.position(index, size))));
        Ok(size.next_power_of_two())
    }
}

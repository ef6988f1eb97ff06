//! Types. Every typed pointer is a `ptr`, and what it points to is never looked at, which is what
//! lets named types be recursive.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token};
use super::survey::Extent;
use super::{Parser, Result, Stop, error, recover, too_deep, unsupported};
use crate::text::limits;
use crate::vector::Vector;
use crate::wide::MOST_INTEGER_BITS;
use crate::{AddressSpace, AggregateData, Type, ownership};

#[derive(Default)]
pub(super) struct TypeTable<'a> {
    named: Vec<(Extent<'a>, Progress)>,
    index: FxHashMap<Cow<'a, [u8]>, usize>,
    shapes: FxHashMap<Type, Shape>,
}

enum Progress {
    Unread,
    Reading,
    Read(Result<Type>),
}

/// What the limits apply to. All zero for a scalar. A vector's members are its lanes.
#[derive(Clone, Copy, Default)]
struct Shape {
    depth: u32,
    members: u64,
}

/// The type that a word names; `Err` with the construct's name if it is outside the subset.
pub(super) fn word_type(word: &str) -> Option<std::result::Result<Type, &str>> {
    Some(match word {
        "void" => Ok(Type::Void),
        "ptr" => Ok(Type::Ptr),
        "ppc_fp128" | "x86_mmx" | "x86_amx" | "label" | "metadata" | "token" | "target" => {
            Err(word)
        }
        _ if let Ok(format) = word.parse() => Ok(Type::Float(format)),
        _ => match word.strip_prefix('i')?.parse::<u32>().ok()? {
            0 => return None,
            bits @ ..=MOST_INTEGER_BITS => Ok(Type::Int(bits as u16)),
            _ => Err("integer wider than 1,024 bits"),
        },
    })
}

impl<'a> Parser<'a> {
    pub(super) fn add_named_type(&mut self, extent: Extent<'a>) -> Result<()> {
        if self.types.index.insert(extent.first.bytes(), self.types.named.len()).is_some() {
            return error(extent.first.start, format!("`%{}` is defined twice", extent.first.text));
        }
        self.types.named.push((extent, Progress::Unread));
        Ok(())
    }

    /// Reads every named type, so that a mistake is found even in one that nothing uses.
    pub(super) fn named_types(&mut self) -> Result<()> {
        (0..self.types.named.len()).try_for_each(|index| {
            let name = self.types.named[index].0.first;
            recover(self.named_type(name)).map(drop)
        })
    }

    fn named_type(&mut self, name: Token<'a>) -> Result<Type> {
        let Some(&index) = self.types.index.get(&name.bytes()) else {
            return error(name.start, format!("the type `%{}` is not defined", name.text));
        };
        let (extent, progress) = &mut self.types.named[index];
        match progress {
            Progress::Read(result) => {
                result.clone().map_err(|stop| Box::new(Stop { at: name.start, ..*stop }))
            }
            Progress::Reading => error(name.start, format!("`%{}` contains itself", name.text)),
            Progress::Unread => {
                *progress = Progress::Reading;
                let extent = *extent;
                let resume = std::mem::replace(&mut self.cursor.token, extent.first);
                let result = recover(self.type_definition(&extent))?;
                self.types.named[index].1 = Progress::Read(result.clone());
                self.cursor.token = resume;
                result
            }
        }
    }

    fn type_definition(&mut self, extent: &Extent) -> Result<Type> {
        self.cursor.take();
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("type")?;
        if self.cursor.eat_word("opaque") {
            self.expect_end(extent)?;
            return unsupported(extent.first.start, "opaque type");
        }
        let mut ty = self.any_type()?;
        if self.cursor.at(b'(') || ty == Type::Void {
            self.cursor.skip_arguments()?;
            self.expect_end(extent)?;
            return unsupported(extent.first.start, "named function type");
        } else if ty.is_scalable() {
            return self.expect_end(extent).map(|()| ty);
        }
        if *extent.first.bytes() == *ownership::TYPE_NAME.as_bytes() {
            if !self.module.types.members(ty).eq([(Type::Ptr, 0)]) {
                return error(extent.first.start, "the type of references must be `{ ptr }`");
            }
            ty = Type::Ref;
        }
        self.expect_end(extent).map(|()| ty)
    }

    /// Any type, `void` included. A function type's parameters are left for the caller.
    fn any_type(&mut self) -> Result<Type> {
        let first = self.cursor.token;
        let simple = word_type(self.cursor.word());
        if simple.is_none() && !matches!(first.kind, Kind::Local | Kind::Mark(b'[' | b'{' | b'<')) {
            return self.cursor.expected("a type");
        }
        self.cursor.skip_group()?;
        let plain = (simple == Some(Ok(Type::Ptr))).then(AddressSpace::default);
        if let Some(space) = self.pointer_suffixes()?.or(plain) {
            return self.pointer_type(space, first.start);
        }
        match simple {
            Some(simple) => simple.or_else(|construct| unsupported(first.start, construct)),
            None => {
                self.cursor.token = first;
                self.nested(Self::compound_type)
            }
        }
    }

    pub(super) fn pointer_type(&self, space: AddressSpace, at: usize) -> Result<Type> {
        match self.foreign_layout {
            Some(why) => unsupported(at, why),
            None if self.module.types.bits(space.pointer()) > 128 => {
                unsupported(at, "pointer wider than 128 bits")
            }
            None => Ok(space.pointer()),
        }
    }

    /// Takes what follows a type, up to its last `*` or address space. Gives the space of a pointer.
    fn pointer_suffixes(&mut self) -> Result<Option<AddressSpace>> {
        let (mut space, mut end) = (None, self.cursor.token);
        loop {
            if self.cursor.at(b'(') {
                self.cursor.skip_group()?;
                continue;
            }
            let stated = self.address_space()?;
            if !self.cursor.eat(b'*') && stated.is_none() {
                self.cursor.token = end;
                return Ok(space);
            }
            (space, end) = (Some(stated.unwrap_or_default()), self.cursor.token);
        }
    }

    /// Takes `addrspace(N)`, if it is next.
    pub(super) fn address_space(&mut self) -> Result<Option<AddressSpace>> {
        let at = self.cursor.token.start;
        if !self.cursor.eat_word("addrspace") {
            return Ok(None);
        }
        self.cursor.expect(b'(')?;
        let number = self.cursor.take().text.parse();
        self.cursor.expect(b')')?;
        number.map(AddressSpace).map(Some).or_else(|_| unsupported(at, "named address space"))
    }

    fn compound_type(&mut self) -> Result<Type> {
        let first = self.cursor.take();
        let data = match first.kind {
            Kind::Mark(b'[') => {
                let length = self.cursor.count("an array's length")?;
                self.cursor.expect_word("x")?;
                let element = self.sized_type()?;
                self.cursor.expect(b']')?;
                AggregateData::Array { element, length }
            }
            Kind::Mark(b'{') => AggregateData::Struct { fields: self.fields()?, packed: false },
            Kind::Mark(_) if self.cursor.eat(b'{') => {
                let fields = self.fields()?;
                self.cursor.expect(b'>')?;
                AggregateData::Struct { fields, packed: true }
            }
            Kind::Mark(_) => return self.vector_type(first.start),
            _ => return self.named_type(first),
        };
        self.intern(data, first.start)
    }

    fn fields(&mut self) -> Result<Vec<Type>> {
        let mut fields = Vec::new();
        while self.cursor.more(fields.len(), b'}')? {
            fields.push(self.sized_type()?);
        }
        Ok(fields)
    }

    fn vector_type(&mut self, at: usize) -> Result<Type> {
        let scalable = self.cursor.eat_word("vscale");
        if scalable {
            self.cursor.expect_word("x")?;
        }
        let count = self.cursor.count::<u32>("a vector's length")?;
        self.cursor.expect_word("x")?;
        let lane = self.sized_type()?;
        self.cursor.expect(b'>')?;
        match count.try_into().ok().and_then(|count| Vector::new(lane, count, scalable)) {
            // The order of bytes decides what a bitcast of lanes gives.
            Some(_) if let Some(why) = self.foreign_layout => unsupported(at, why),
            Some(shape) if shape.is_supported() => Ok(Type::Vector(shape)),
            _ => {
                let scale = if scalable { "vscale x " } else { "" };
                let lane = crate::text::ty(&self.module, lane);
                unsupported(at, format!("<{scale}{count} x {lane}>"))
            }
        }
    }

    /// Interns an aggregate that is within the limits.
    pub(super) fn intern(&mut self, data: AggregateData, at: usize) -> Result<Type> {
        let repeats = if let AggregateData::Array { length, .. } = data { length } else { 1 };
        let mut shape = Shape { depth: 1, members: 0 };
        for inner in data.member_types().iter().map(|&member| self.shape(member)) {
            shape.depth = shape.depth.max(inner.depth + 1);
            shape.members = shape.members.saturating_add(inner.members).saturating_add(1);
        }
        shape.members = shape.members.saturating_mul(repeats.max(1));
        if shape.depth > limits::NESTING {
            return too_deep(at);
        }
        let ty = self.module.types.intern(data);
        self.types.shapes.insert(ty, shape);
        if self.module.types.size(ty) > limits::TYPE_BYTES {
            return unsupported(at, format!("type larger than {} MiB", limits::TYPE_BYTES >> 20));
        }
        Ok(ty)
    }

    fn shape(&self, ty: Type) -> Shape {
        match ty {
            Type::Aggregate(_) => self.types.shapes[&ty],
            Type::Vector(vector) => Shape { depth: 0, members: vector.count.into() },
            _ => Shape::default(),
        }
    }

    /// The type of a global, or of an argument in memory.
    pub(super) fn fixed_size_type(&mut self) -> Result<Type> {
        let (at, ty) = (self.cursor.token.start, self.sized_type()?);
        if self.module.types.is_scalable(ty) {
            return unsupported(at, "scalable vector as a global or an argument in memory");
        }
        Ok(ty)
    }

    /// Any but `void`.
    pub(super) fn sized_type(&mut self) -> Result<Type> {
        let at = self.cursor.token.start;
        match self.any_type()? {
            Type::Void => error(at, "only a function's result can be `void`"),
            ty => Ok(ty),
        }
    }

    /// The type of a value.
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let at = self.cursor.token.start;
        self.sized_type().and_then(|ty| self.small_enough(ty, at))
    }

    /// The type of a value, or `void`.
    pub(super) fn result_type(&mut self) -> Result<Type> {
        let at = self.cursor.token.start;
        self.any_type().and_then(|ty| self.small_enough(ty, at))
    }

    pub(super) fn small_enough(&self, ty: Type, at: usize) -> Result<Type> {
        if self.shape(ty).members > limits::VALUE_MEMBERS {
            return unsupported(
                at,
                format!("value of more than {} members", limits::VALUE_MEMBERS),
            );
        }
        Ok(ty)
    }

    pub(super) fn describe(&self, ty: Type) -> String {
        format!("`{}`", crate::text::ty(&self.module, ty))
    }
}

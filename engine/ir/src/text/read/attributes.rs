//! Attributes, with linkage, calling conventions and the other words that qualify a symbol or a call.
//!
//! None is dropped. Each is a field of [`Attributes`], or an annotation, or outside the subset. A
//! word that `vocabulary` lacks ends the list.

use super::lexer::{Kind, Token};
use super::vocabulary::{self, Class};
use super::{Parser, Result, error, unsupported};
use crate::annotation::{Annotation, Meaning, Promise, Slot};
use crate::{AddressSpace, Attributes, Extension, Parameter, Signature, text};

/// The most attributes in one list, so that naming a group stays cheap.
const MOST_ATTRIBUTES: usize = 128;

/// What one list of attributes says.
#[derive(Clone, Default)]
pub(super) struct Found<'a> {
    pub modelled: Attributes,
    pub internal: bool,
    pub address_space: AddressSpace,
    /// `external` or `extern_weak`, where it is spelt out.
    pub external: Option<&'a str>,
    pub annotations: Vec<Annotation>,
    unsupported: Option<&'a str>,
}

impl Found<'_> {
    /// All that it says of a value in this slot, but for how the value is passed.
    pub fn into_annotations(self, slot: Slot) -> impl Iterator<Item = Annotation> + use<> {
        stated_promises(slot, self.modelled, Attributes::default()).chain(self.annotations)
    }

    /// Removes the annotations that are picked, and gives the last.
    pub fn take(&mut self, is_picked: impl Fn(&Annotation) -> bool) -> Option<Annotation> {
        self.annotations.extract_if(.., |annotation| is_picked(annotation)).last()
    }
}

/// The promises among the attributes of a value, beyond those that are `known`, as annotations.
fn stated_promises(
    slot: Slot,
    stated: Attributes,
    known: Attributes,
) -> impl Iterator<Item = Annotation> {
    let noundef = || Annotation::new(slot, Meaning::Promise(Promise::NoUndef), "noundef");
    let alignment = stated.alignment.filter(|_| stated.alignment > known.alignment);
    let aligned = alignment.map(|bytes| Annotation::aligned(slot, bytes));
    (stated.noundef && !known.noundef).then(noundef).into_iter().chain(aligned)
}

/// The [`stated_promises`] of each parameter and of the result, beyond those that a callee makes.
pub(super) fn signature_promises(
    stated: &Signature,
    callee: Option<&Signature>,
) -> Vec<Annotation> {
    let slots = (0..stated.parameters.len() as u32).map(Slot::Parameter).chain([Slot::Result]);
    let mut known = callee.into_iter().flat_map(Signature::passed).map(|it| it.attributes);
    let promises = |(slot, passed): (Slot, &Parameter)| {
        stated_promises(slot, passed.attributes, known.next().unwrap_or_default())
    };
    slots.zip(stated.passed()).flat_map(promises).collect()
}

impl<'a> Parser<'a> {
    /// Reads any attributes that are next. `slot` is for those that have none of their own.
    pub(super) fn attributes(&mut self, slot: Slot) -> Result<Found<'a>> {
        let mut found = Found::default();
        loop {
            let at = self.cursor.token.start;
            if !self.attribute(slot, &mut found)? {
                return Ok(found);
            } else if let Some(construct) = found.unsupported {
                return unsupported(at, construct);
            }
        }
    }

    /// Reads `#0 = { ... }`. Here a word that phizz lacks can only be a newer attribute.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        let name = self.cursor.expect_kind(Kind::Hash, "`#` and a number")?;
        self.cursor.expect(b'=')?;
        self.cursor.expect(b'{')?;
        let mut found = self.attribute_groups.remove(name.text).unwrap_or_default();
        while !self.cursor.eat(b'}') {
            if !self.attribute(Slot::Function, &mut found)? {
                let word = self.cursor.expect_kind(Kind::Word, "an attribute or `}`")?;
                self.skip_attribute_value()?;
                found.annotations.push(self.annotation(word, Slot::Function, Meaning::Unknown));
            }
        }
        self.attribute_groups.insert(name.text, found);
        Ok(())
    }

    /// Reads one attribute, if one is next.
    fn attribute(&mut self, slot: Slot, found: &mut Found<'a>) -> Result<bool> {
        if found.annotations.len() > MOST_ATTRIBUTES {
            found.annotations.clear();
            found.unsupported = Some("list of over 128 attributes");
        }
        let token = self.cursor.token;
        match (token.kind, token.text) {
            (Kind::String, _) => return self.string_attribute(slot, found).map(|()| true),
            (Kind::Hash, name) if !name.starts_with("dbg_") => {
                if let Some(group) = self.attribute_groups.get(name) {
                    found.annotations.extend_from_slice(&group.annotations);
                    found.modelled.alignment =
                        group.modelled.alignment.or(found.modelled.alignment);
                    found.unsupported = found.unsupported.or(group.unsupported);
                }
            }
            (Kind::Word, "addrspace") => {
                found.address_space = self.address_space()?.unwrap_or_default();
                let is_of_object = matches!(slot, Slot::Qualifier | Slot::Placement);
                if !is_of_object && !found.address_space.is_default() {
                    found.unsupported = Some("code in another address space");
                }
                return Ok(true);
            }
            (Kind::Word, "align" | "byval" | "sret") => {
                return self.attribute_with_value(found).map(|()| true);
            }
            (Kind::Word, "elementtype") => return self.element_type(slot, found).map(|()| true),
            (Kind::Word, "signext") => found.modelled.extension = Extension::Sign,
            (Kind::Word, "zeroext") => found.modelled.extension = Extension::Zero,
            (Kind::Word, "noundef") => found.modelled.noundef = true,
            (Kind::Word, "inreg") => found.modelled.inreg = true,
            (Kind::Word, "internal") => found.internal = true,
            (Kind::Word, "external" | "extern_weak") => found.external = Some(token.text),
            (Kind::Word, "ccc") => {}
            (Kind::Word, word) => {
                let class = vocabulary::keyword(word);
                return class.map_or(Ok(false), |it| self.keyword(it, slot, found).map(|()| true));
            }
            _ => return Ok(false),
        }
        self.cursor.take();
        Ok(true)
    }

    fn keyword(&mut self, class: Class, slot: Slot, found: &mut Found<'a>) -> Result<()> {
        let word = self.cursor.take();
        found.internal |= word.text == "private";
        let (slot, mut meaning) = match class {
            Class::Promise => {
                let meaning = self.promise(word, slot)?;
                found.annotations.push(self.annotation(word, slot, meaning));
                return Ok(());
            }
            Class::Plain(own, meaning) => (own.unwrap_or(slot), meaning),
            Class::Unsupported => {
                found.unsupported = Some(word.text);
                return self.skip_attribute_value();
            }
        };
        let value = self.cursor.token;
        match word.text {
            "section" | "partition" | "gc" | "code_model" | "cc" => _ = self.cursor.take(),
            // Only a group has this spelling.
            "alignstack" if self.cursor.eat(b'=') => {
                let text = format!("alignstack({})", self.cursor.count::<u32>("an alignment")?);
                found.annotations.push(Annotation::new(slot, meaning, &text));
                return Ok(());
            }
            _ => self.skip_attribute_value()?,
        }
        match (word.text, value.text) {
            ("cc", "0") => return Ok(()),
            ("gc", "statepoint-example" | "coreclr") => meaning = Meaning::Hint,
            ("linkonce", _) => {
                found.annotations.push(Annotation::new(Slot::Implied, Meaning::Discardable, ""))
            }
            // A call would have to repeat it.
            ("alignstack", _) if slot != Slot::Function => meaning = Meaning::Unknown,
            _ => {}
        }
        found.annotations.push(self.annotation(word, slot, meaning));
        Ok(())
    }

    fn string_attribute(&mut self, slot: Slot, found: &mut Found<'a>) -> Result<()> {
        let key = self.cursor.take();
        let value =
            self.cursor.eat(b'=').then(|| self.cursor.expect_kind(Kind::String, "a string"));
        let value = value.transpose()?.map_or("", |value| value.text);
        let meaning = vocabulary::string_attribute(key.text, value);
        found.annotations.push(self.annotation(key, slot, meaning));
        Ok(())
    }

    fn skip_attribute_value(&mut self) -> Result<()> {
        if self.cursor.eat(b'=') { self.cursor.skip_group() } else { self.cursor.skip_arguments() }
    }

    fn attribute_with_value(&mut self, found: &mut Found<'a>) -> Result<()> {
        let word = self.cursor.take();
        match word.text {
            "align" => found.modelled.alignment = Some(self.alignment()?),
            _ if !self.cursor.eat(b'(') => {
                return unsupported(word.start, "attribute without its type");
            }
            name => {
                let Attributes { byval, sret, .. } = &mut found.modelled;
                *(if name == "byval" { byval } else { sret }) = Some(self.fixed_size_type()?);
                self.cursor.expect(b')')?;
            }
        }
        Ok(())
    }

    /// Only intrinsics and inline assembly take it.
    fn element_type(&mut self, slot: Slot, found: &mut Found<'a>) -> Result<()> {
        let word = self.cursor.take();
        self.cursor.expect(b'(')?;
        let ty = self.value_type()?;
        let spelt = format!("elementtype({})", text::ty(&self.module, ty));
        if spelt.contains('%') {
            return unsupported(word.start, "`elementtype` of a large struct");
        }
        found.annotations.push(Annotation::new(slot, Meaning::Hint, &spelt));
        self.cursor.expect(b')')
    }

    /// The number after `align`, in any of its three spellings.
    fn alignment(&mut self) -> Result<u32> {
        let bracketed = !self.cursor.eat(b'=') && self.cursor.eat(b'(');
        let at = self.cursor.token.start;
        let alignment: u64 = self.cursor.count("an alignment")?;
        if bracketed {
            self.cursor.expect(b')')?;
        }
        if !alignment.is_power_of_two() {
            return error(at, "an alignment must be a power of two");
        }
        alignment.try_into().or_else(|_| unsupported(at, "alignment of 4 GiB"))
    }

    /// Reads what may follow an instruction or a global into `pending`, and gives the alignment in it.
    pub(super) fn trailer(&mut self) -> Result<Option<u32>> {
        self.placement().map(|(alignment, _)| alignment)
    }

    /// A trailer, with the address space in it.
    pub(super) fn placement(&mut self) -> Result<(Option<u32>, AddressSpace)> {
        let (mut alignment, mut space) = (None, AddressSpace::default());
        while self.cursor.eat(b',') {
            let start = self.cursor.token.start;
            if self.cursor.token.kind == Kind::Metadata {
                self.attachment()?;
            }
            let found = self.attributes(Slot::Placement)?;
            alignment = found.modelled.alignment.or(alignment);
            space = space.max(found.address_space);
            self.pending.extend(found.annotations);
            if self.cursor.token.start == start {
                return self.cursor.expected("`align` or metadata");
            }
        }
        Ok((alignment, space))
    }

    /// The annotation whose text runs from `first` up to the cursor.
    pub(super) fn annotation(
        &mut self,
        first: Token<'a>,
        slot: Slot,
        meaning: Meaning,
    ) -> Annotation {
        let mut text = self.spelling();
        text.copy(self, first, self.cursor.token.start);
        text.into_annotation(slot, meaning)
    }
}

//! The meaning of the attributes that promise something.

use super::constant::Form;
use super::lexer::{Kind, Token};
use super::{Parser, Result, error};
use crate::annotation::{Access, Capture, Meaning, Promise, Slot};
use crate::float::Classes;
use crate::text::spelling::float::CLASSES;
use crate::{Op, Type, Wide};

impl<'a> Parser<'a> {
    /// Reads what follows the attribute's keyword.
    pub(super) fn promise(&mut self, word: Token<'a>, slot: Slot) -> Result<Meaning> {
        let (none, all) = (Access::empty(), Access::all());
        let limited = |access| match slot {
            Slot::Function => {
                Promise::Memory { arguments: access, others: access, inaccessible: access }
            }
            _ => Promise::Access(access),
        };
        let promise = match word.text {
            "nonnull" => Promise::NonNull,
            "noalias" => Promise::NoAlias,
            "dead_on_return" if !self.cursor.at(b'(') => Promise::DeadOnReturn,
            "writable" => Promise::Writable,
            "returned" => Promise::Returned,
            "noreturn" => Promise::NoReturn,
            "norecurse" => Promise::NoRecurse,
            "nosync" => Promise::NoSync,
            "willreturn" => Promise::WillReturn,
            "mustprogress" => Promise::MustProgress,
            "readnone" => limited(none),
            "readonly" => limited(Access::READ),
            "writeonly" => limited(Access::WRITE),
            "argmemonly" => Promise::Memory { arguments: all, others: none, inaccessible: none },
            "inaccessiblemem_or_argmemonly" => {
                Promise::Memory { arguments: all, others: none, inaccessible: all }
            }
            "inaccessiblememonly" => {
                Promise::Memory { arguments: none, others: none, inaccessible: all }
            }
            "nocapture" => Promise::Captures { result: Capture::NONE, elsewhere: Capture::NONE },
            name => {
                let open = self.cursor.token;
                self.cursor.expect(b'(')?;
                let promise = self.promise_with_value(name)?.filter(|_| self.cursor.eat(b')'));
                let Some(promise) = promise else {
                    self.cursor.token = open;
                    return self.cursor.skip_group().map(|()| Meaning::Unknown);
                };
                promise
            }
        };
        Ok(Meaning::Promise(promise))
    }

    /// `None` for a value that only a later release could have.
    fn promise_with_value(&mut self, name: &str) -> Result<Option<Promise>> {
        Ok(match name {
            "dereferenceable" | "dereferenceable_or_null" => {
                let bytes = self.cursor.count("a number of bytes")?;
                Some(Promise::Dereferenceable { bytes, or_null: name.ends_with("null") })
            }
            "range" => {
                let ty = self.sized_type()?;
                let low = self.bound(ty)?;
                self.cursor.expect(b',')?;
                Some(Promise::Range { width: ty.bits(), ranges: [(low, self.bound(ty)?)].into() })
            }
            "vscale_range" => {
                let least = self.cursor.count("a number")?;
                let most =
                    if self.cursor.eat(b',') { self.cursor.count("a number")? } else { least };
                Some(Promise::VectorScale { least, most: if most == 0 { u32::MAX } else { most } })
            }
            "initializes" => {
                let mut ranges = Vec::new();
                while (ranges.is_empty() || self.cursor.eat(b',')) && self.cursor.eat(b'(') {
                    let start = self.cursor.count("an offset")?;
                    self.cursor.expect(b',')?;
                    ranges.push(start..self.cursor.count("an offset")?);
                    self.cursor.expect(b')')?;
                }
                Some(Promise::Initializes(ranges.into()))
            }
            "nofpclass" => self.classes().map(Promise::NotInClasses),
            "memory" => self.memory_effects(),
            "captures" => self.captures(),
            _ => None,
        })
    }

    fn bound(&mut self, ty: Type) -> Result<Wide> {
        let at = self.cursor.token.start;
        match self.literal(ty)?.form {
            Form::Leaf(Op::Constant(bits)) if ty.is_int() => Ok(Wide::from(bits)),
            Form::Wide(bits) => Ok(*bits),
            _ => error(at, "a range is of integers"),
        }
    }

    /// Names of classes, or the number of their set.
    fn classes(&mut self) -> Option<Classes> {
        if self.cursor.token.kind == Kind::Number {
            return Classes::from_bits(self.cursor.take().text.parse().ok()?);
        }
        let mut classes = Classes::empty();
        while let Some(&(_, named)) = CLASSES.iter().find(|it| it.0 == self.cursor.word()) {
            classes |= named;
            self.cursor.take();
        }
        Some(classes)
    }

    /// Each item of `[LOCATION:] WORD, ...`.
    fn located_words(&mut self) -> Vec<(Option<&'a str>, &'a str)> {
        let mut items = Vec::new();
        while items.is_empty() || self.cursor.eat(b',') {
            let is_located = self.cursor.token.kind == Kind::Label
                || self.cursor.peek().kind == Kind::Mark(b':');
            let location = is_located.then(|| self.cursor.take().text);
            self.cursor.eat(b':');
            items.push((location, self.cursor.take().text));
        }
        items
    }

    fn memory_effects(&mut self) -> Option<Promise> {
        let (mut arguments, mut others, mut inaccessible) = (None, Access::empty(), None);
        for (location, word) in self.located_words() {
            let access = match word {
                "none" => Access::empty(),
                "read" => Access::READ,
                "write" => Access::WRITE,
                "readwrite" => Access::all(),
                _ => return None,
            };
            match location {
                None => others = access,
                Some("argmem") => arguments = Some(access),
                Some("inaccessiblemem") => inaccessible = Some(access),
                // No instruction of the subset touches these.
                Some("errnomem" | "target_mem0" | "target_mem1") => {}
                Some(_) => return None,
            }
        }
        let [arguments, inaccessible] = [arguments, inaccessible].map(|it| it.unwrap_or(others));
        Some(Promise::Memory { arguments, others, inaccessible })
    }

    fn captures(&mut self) -> Option<Promise> {
        let (mut elsewhere, mut result) = (Capture::NONE, None);
        for (location, word) in self.located_words() {
            match location {
                Some("ret") => result = Some(Capture::NONE),
                Some(_) => return None,
                None => {}
            }
            let capture = result.as_mut().unwrap_or(&mut elsewhere);
            match word {
                "none" | "address_is_null" => {}
                "address" => capture.address = true,
                "read_provenance" => capture.provenance |= Access::READ,
                "provenance" => capture.provenance = Access::all(),
                _ => return None,
            }
        }
        Some(Promise::Captures { result: result.unwrap_or(elsewhere), elsewhere })
    }
}

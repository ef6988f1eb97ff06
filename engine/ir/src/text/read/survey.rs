//! The first pass: finds the top-level entities, and reads those that depend on nothing else.

use super::hint::RECORDS;
use super::lexer::{Kind, Token};
use super::{Parser, Result, error, recover};
use crate::Triple;

/// Where a top-level entity lies.
#[derive(Clone, Copy)]
pub(super) struct Extent<'a> {
    pub first: Token<'a>,
    /// The first `@name` in it.
    pub name: Option<Token<'a>>,
    /// Its last outermost `{`, which for a function opens the body.
    pub body: Option<Token<'a>>,
    /// The first token of the next entity.
    pub next: Token<'a>,
}

impl Extent<'_> {
    pub fn is_definition(&self) -> bool {
        self.first.kind == Kind::Word && self.first.text == "define"
    }
}

const ENTITY: &str = "`define`, `declare`, a global, a type or metadata";

impl<'a> Parser<'a> {
    /// Gives the string of any `target datalayout`.
    pub(super) fn survey(&mut self) -> Result<Option<Token<'a>>> {
        let mut layout = None;
        while self.cursor.token.kind != Kind::End {
            if !self.at_entity() {
                return self.cursor.expected(ENTITY);
            }
            let extent = self.extent();
            self.cursor.token = extent.first;
            match (extent.first.kind, self.cursor.word()) {
                (Kind::Global, _) | (_, "define" | "declare") => self.add_symbol(extent)?,
                (Kind::Local, _) => self.add_named_type(extent)?,
                _ => {
                    if recover(self.independent_entity(&extent, &mut layout))?.is_ok() {
                        self.expect_end(&extent)?;
                    }
                }
            }
            self.cursor.token = extent.next;
        }
        Ok(layout)
    }

    fn at_entity(&mut self) -> bool {
        match self.cursor.token.kind {
            Kind::Global | Kind::Local | Kind::Comdat | Kind::Metadata => {
                self.cursor.peek().kind == Kind::Mark(b'=')
            }
            Kind::Mark(b'^') => true,
            _ => match self.cursor.word() {
                "target" => self.cursor.peek().kind == Kind::Word,
                word => matches!(
                    word,
                    "define"
                        | "declare"
                        | "attributes"
                        | "source_filename"
                        | "module"
                        | "uselistorder"
                        | "uselistorder_bb"
                ),
            },
        }
    }

    /// Passes over one entity. `define` ends it even within brackets, so that a missing bracket
    /// is reported where it belongs.
    fn extent(&mut self) -> Extent<'a> {
        let first = self.cursor.token;
        let (mut name, mut body, mut depth) = (None, None, 0);
        loop {
            let token = self.cursor.take();
            match token.kind {
                Kind::Global if name.is_none() => name = Some(token),
                Kind::Mark(b'{') if depth == 0 => body = Some(token),
                Kind::Hash if token.text.starts_with("dbg_") => {
                    self.metadata.debug_since = Some(RECORDS)
                }
                _ => {}
            }
            depth += token.nesting();
            let next = self.cursor.token;
            if next.kind == Kind::End
                || self.cursor.word() == "define"
                || (depth == 0 && self.at_entity())
            {
                return Extent { first, name, body, next };
            }
        }
    }

    /// Checks that nothing is left of an entity that has been read.
    pub(super) fn expect_end(&self, extent: &Extent) -> Result<()> {
        if self.cursor.token.start == extent.next.start {
            Ok(())
        } else {
            self.cursor.expected(ENTITY)
        }
    }

    fn independent_entity(
        &mut self,
        extent: &Extent<'a>,
        layout: &mut Option<Token<'a>>,
    ) -> Result<()> {
        let first = self.cursor.take();
        match (first.kind, first.text) {
            (Kind::Metadata, _) => {
                self.cursor.expect(b'=')?;
                self.add_metadata(extent)
            }
            (Kind::Comdat, _) => {
                self.cursor.expect(b'=')?;
                self.cursor.expect_word("comdat")?;
                self.cursor.expect_kind(Kind::Word, "a kind of comdat").map(drop)
            }
            (Kind::Mark(_), _) => self.skip_summary_entry(),
            (_, "attributes") => self.attribute_group(),
            (_, "source_filename") => self.assigned_string().map(drop),
            (_, "module") => {
                self.cursor.expect_word("asm")?;
                self.cursor.expect_kind(Kind::String, "a string").map(drop)
            }
            (_, "target") if self.cursor.eat_word("triple") => {
                let triple = self.assigned_string()?.name();
                self.module.preamble.triple = (!triple.is_empty()).then(|| Triple::new(&triple));
                Ok(())
            }
            (_, "target") => {
                self.cursor.expect_word("datalayout")?;
                self.assigned_string().map(|string| *layout = Some(string))
            }
            _ => match extent.body {
                Some(order) => {
                    self.cursor.token = order;
                    self.cursor.skip_group()
                }
                None => error(first.start, "a use-list order needs a list in braces"),
            },
        }
    }

    fn assigned_string(&mut self) -> Result<Token<'a>> {
        self.cursor.expect(b'=')?;
        self.cursor.expect_kind(Kind::String, "a string")
    }

    /// `^0 = module: (...)`, from link-time optimisation.
    fn skip_summary_entry(&mut self) -> Result<()> {
        self.cursor.count::<u64>("a number")?;
        self.cursor.expect(b'=')?;
        self.cursor.expect_kind(Kind::Label, "a kind of summary entry")?;
        self.cursor.skip_group()
    }
}

//! Metadata: the file's numbered nodes, what each attachment means, and the module's flags.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Cursor, Kind, Token};
use super::survey::Extent;
use super::{Parser, Result, unsupported, vocabulary};
use crate::annotation::{Annotation, Meaning, MetadataNode, Piece, Promise, Slot, TypeTag};
use crate::{Release, Wide, wide};

/// The longest chain of type nodes, and the most text in a module flag.
const MOST_DEPTH: usize = 64;
const MOST_FLAG_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct MetadataTable<'a> {
    /// The first token of each numbered node's value, and the offset of its end.
    extents: Vec<(Token<'a>, usize)>,
    index: FxHashMap<&'a str, u32>,
    flags: Option<Token<'a>>,
    /// The nodes that name a symbol or a type. They are printed empty.
    with_symbols: FxHashSet<u32>,
    pub printed: Option<Arc<[MetadataNode]>>,
    /// The oldest release that reads the file's debug information.
    pub debug_since: Option<Release>,
    /// Each kind of attachment with each node, once it has been read.
    attachments: FxHashMap<(&'a str, u32), Annotation>,
}

impl MetadataTable<'_> {
    pub fn index_of(&self, token: Token) -> Option<u32> {
        self.index.get(token.text).copied().filter(|_| !token.quoted)
    }
}

/// A member of `!{...}`.
#[derive(Clone, Copy)]
enum Element<'a> {
    /// Its first token, and its index if it has a number.
    Node(Token<'a>, Option<u32>),
    String(&'a str),
    Integer {
        width: u32,
        bits: Wide,
    },
    Other,
}

impl Element<'_> {
    fn integer(self) -> Option<u64> {
        if let Element::Integer { bits, .. } = self { bits.try_into().ok() } else { None }
    }

    fn index(self) -> Option<u32> {
        if let Element::Node(_, index) = self { index } else { None }
    }
}

impl<'a> Parser<'a> {
    /// Notes where `!NAME = ...` lies. The cursor is past the `=`.
    pub(super) fn add_metadata(&mut self, extent: &Extent<'a>) -> Result<()> {
        let (table, name) = (&mut self.metadata, extent.first.text);
        if name == "llvm.module.flags" {
            table.flags = Some(self.cursor.token);
        } else if name.parse::<u32>().is_ok() {
            table.index.insert(name, table.extents.len() as u32);
            table.extents.push((self.cursor.token, extent.next.start));
        }
        self.skip_metadata()
    }

    pub(super) fn skip_metadata(&mut self) -> Result<()> {
        self.cursor.eat_word("distinct");
        let node = self.cursor.expect_kind(Kind::Metadata, "metadata")?;
        match node.text {
            "" if !node.quoted => self.cursor.skip_group(),
            _ => self.cursor.skip_arguments(),
        }
    }

    /// Copies the text of the numbered nodes, and reads the module's flags.
    pub(super) fn metadata_nodes(&mut self) {
        let (mut since, mut with_symbols) = (Release::OLDEST, FxHashSet::default());
        let copy = |(index, &(first, end)): (u32, &(Token, usize))| {
            let mut text = self.spelling();
            text.copy(self, first, end);
            since = since.max(text.since);
            with_symbols.extend(text.names_symbol.then_some(index));
            let pieces = if text.names_symbol {
                vec![Piece::Text("!{}".into())]
            } else {
                text.into_pieces()
            };
            let is_compile_unit =
                matches!(&pieces[0], Piece::Text(it) if it.starts_with("distinct !DICompileUnit"));
            MetadataNode { pieces: pieces.into(), is_compile_unit, since: Release::OLDEST }
        };
        let mut nodes = Vec::from_iter((0..).zip(&self.metadata.extents).map(copy));
        since = since.max(self.metadata.debug_since.unwrap_or(since));
        for (node, (first, _)) in nodes.iter_mut().zip(&self.metadata.extents) {
            let mut cursor = Cursor::new(self.cursor.source, first.start);
            cursor.eat_word("distinct");
            if cursor.token.text.starts_with("DI") {
                node.since = since;
            }
        }
        self.metadata.printed = Some(nodes.into());
        self.metadata.with_symbols = with_symbols;
        self.metadata.debug_since = Some(since);
        let flags = self.metadata.flags.and_then(|list| self.elements(Element::Node(list, None)));
        for flag in flags.unwrap_or_default() {
            let [_, Element::String(key), value] = self.elements(flag).unwrap_or_default()[..]
            else {
                continue;
            };
            if !vocabulary::is_hint_flag(key, value.integer()) {
                let name = format!("the module flag {}", &crate::text::symbol(key)[1..]);
                self.unknown_flag.get_or_insert(Annotation::doubt(&name));
            }
            let mut text = String::new();
            if flag.index().and_then(|index| self.flatten(index, 0, &mut text)).is_some()
                && key != "CG Profile"
            {
                self.module.preamble.flags.push(text);
            }
        }
    }

    /// Appends a node's text, with the nodes that it names in place.
    fn flatten(&self, index: u32, depth: usize, text: &mut String) -> Option<()> {
        (depth < MOST_DEPTH && text.len() < MOST_FLAG_BYTES).then_some(())?;
        self.metadata.printed.as_ref()?[index as usize].pieces.iter().try_for_each(|piece| {
            match piece {
                Piece::Text(part) => {
                    text.push_str(part.trim_start_matches("distinct "));
                    Some(())
                }
                &Piece::Node(inner) => self.flatten(inner, depth + 1, text),
                _ => None,
            }
        })
    }

    /// The members of a node that is a plain list.
    fn elements(&self, node: Element<'a>) -> Option<Vec<Element<'a>>> {
        let Element::Node(token, index) = node else { return None };
        let first = index.map_or(token, |index| self.metadata.extents[index as usize].0);
        let mut cursor = Cursor::new(self.cursor.source, first.start);
        cursor.eat_word("distinct");
        (cursor.take().text.is_empty() && cursor.eat(b'{')).then_some(())?;
        let mut elements = Vec::new();
        while cursor.more(elements.len(), b'}').ok()? {
            let (token, next) = (cursor.token, cursor.peek());
            let width = token
                .text
                .strip_prefix('i')
                .and_then(|it| it.parse().ok())
                .filter(|it| (1..=wide::MOST_INTEGER_BITS).contains(it));
            let bits = match next.text {
                "true" | "false" => Some(Wide::from(next.text == "true")),
                text => super::constant::wrapping_integer(text),
            };
            elements.push(match (token.kind, width, bits) {
                (Kind::Metadata, ..) if token.quoted => Element::String(token.text),
                (Kind::Metadata, ..) => Element::Node(token, self.metadata.index_of(token)),
                (Kind::Word, Some(width), Some(bits)) => {
                    Element::Integer { width, bits: bits & wide::all_ones(width) }
                }
                _ => Element::Other,
            });
            while !matches!(cursor.token.kind, Kind::Mark(b',' | b'}') | Kind::End) {
                cursor.skip_group().ok()?;
            }
        }
        Some(elements)
    }

    /// Reads `!kind !node` into `pending`.
    pub(super) fn attachment(&mut self) -> Result<()> {
        let (kind, node) = (self.cursor.take(), self.cursor.token);
        self.skip_metadata()?;
        // It names functions, and a compiler that is not told assumes less.
        if kind.text == "callees" {
            return Ok(());
        }
        let index = self.metadata.index_of(node);
        let key = index.map(|index| (kind.text, index));
        if let Some(known) = key.and_then(|key| self.metadata.attachments.get(&key)) {
            self.pending.push(known.clone());
            return Ok(());
        }
        let meaning = match kind.text {
            "dbg" | "DIAssignID" | "heapallocsite" => Meaning::Debug,
            "fpmath" => Meaning::LooseFloats,
            kind if vocabulary::is_hint_metadata(kind) => Meaning::Hint,
            kind => {
                self.attached_meaning(kind, Element::Node(node, index)).unwrap_or(Meaning::Unknown)
            }
        };
        if meaning == Meaning::Unknown
            && index.is_some_and(|it| self.metadata.with_symbols.contains(&it))
        {
            return unsupported(kind.start, format!("!{}", kind.text));
        }
        let mut annotation = self.annotation(kind, Slot::Metadata, meaning);
        // Any release reads any kind.
        annotation.since = match annotation.meaning {
            Meaning::Debug => self.metadata.debug_since.unwrap_or(Release::OLDEST),
            _ => Release::OLDEST,
        };
        self.metadata.attachments.extend(key.map(|key| (key, annotation.clone())));
        self.pending.push(annotation);
        Ok(())
    }

    fn attached_meaning(&self, kind: &str, node: Element<'a>) -> Option<Meaning> {
        let elements = self.elements(node)?;
        let number = || elements.first()?.integer();
        let scopes = || elements.iter().map(|scope| scope.index()).collect::<Option<Arc<[u32]>>>();
        Some(Meaning::Promise(match kind {
            "noundef" => Promise::NoUndef,
            "nonnull" => Promise::NonNull,
            "align" => {
                Promise::Aligned(number()?.try_into().ok().filter(|it: &u32| it.is_power_of_two())?)
            }
            "dereferenceable" | "dereferenceable_or_null" => {
                Promise::Dereferenceable { bytes: number()?, or_null: kind.ends_with("null") }
            }
            "range" => {
                let Element::Integer { width, .. } = *elements.first()? else { return None };
                let range = |pair: &[Element]| match *pair {
                    [Element::Integer { bits: low, .. }, Element::Integer { bits: high, .. }] => {
                        Some((low, high))
                    }
                    _ => None,
                };
                Promise::Range {
                    width,
                    ranges: elements.chunks(2).map(range).collect::<Option<_>>()?,
                }
            }
            "noalias.addrspace" => {
                let range = |pair: &[Element]| Some(pair[0].integer()?..pair.get(1)?.integer()?);
                let range = |pair| range(pair).filter(|range| !range.is_empty());
                Promise::NotInSpaces(elements.chunks(2).map(range).collect::<Option<_>>()?)
            }
            "invariant.load" => Promise::Invariant,
            "alias.scope" => Promise::InScopes(scopes()?),
            "noalias" => Promise::ApartFromScopes(scopes()?),
            "tbaa" => Promise::Types([(0..u64::MAX, self.type_tag(node)?)].into()),
            "tbaa.struct" => {
                let field = |triple: &[Element<'a>]| {
                    let &[start, size, tag] = triple else { return None };
                    let start = start.integer()?;
                    Some((start..start.checked_add(size.integer()?)?, self.type_tag(tag)?))
                };
                Promise::Types(elements.chunks(3).map(field).collect::<Option<_>>()?)
            }
            "llvm.loop" => return self.loop_meaning(&elements),
            _ => return None,
        }))
    }

    /// All but two of a loop's properties only ask for a transformation, or forbid one.
    fn loop_meaning(&self, properties: &[Element<'a>]) -> Option<Meaning> {
        let mut meaning = Meaning::Hint;
        for property in properties.iter().skip(1).filter_map(|&it| self.elements(it)) {
            match property.first() {
                Some(Element::String("llvm.loop.mustprogress")) => {
                    meaning = Meaning::Promise(Promise::MustProgress)
                }
                Some(Element::String("llvm.loop.parallel_accesses")) => return None,
                _ => {}
            }
        }
        Some(meaning)
    }

    /// Follows a tag of the struct-path form from its base type to the root.
    fn type_tag(&self, tag: Element<'a>) -> Option<TypeTag> {
        let (mut node, mut offset) = match self.elements(tag)?[..] {
            [base @ Element::Node(..), _, offset] => (base, offset.integer()?),
            [base @ Element::Node(..), _, offset, constant] if constant.integer() == Some(0) => {
                (base, offset.integer()?)
            }
            [Element::String(_), ..] => (tag, 0),
            _ => return None,
        };
        let mut path = Vec::new();
        while path.len() < MOST_DEPTH {
            path.push((node.index()?, offset));
            let elements = self.elements(node)?;
            let start = |field: &[Element]| field.get(1).map_or(Some(0), |start| start.integer());
            let mut fields =
                elements.get(1..)?.chunks(2).filter(|field| field[0].index().is_some());
            let Some(field) = fields.rfind(|field| start(field).is_some_and(|it| it <= offset))
            else {
                return Some(TypeTag(path.into()));
            };
            (node, offset) = (field[0], offset - start(field)?);
        }
        None
    }
}

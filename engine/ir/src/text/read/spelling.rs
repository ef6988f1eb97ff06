//! Copies tokens into the text of an annotation. Comments go, and strings get the printer's escapes.

use std::sync::Arc;

use super::lexer::{Kind, Token, tokens};
use super::{Parser, vocabulary};
use crate::Release;
use crate::annotation::{Annotation, Meaning, MetadataNode, Piece, Slot, Spelling};
use crate::text::print::write_quoted;

/// A [`Spelling`] that is being written.
pub(super) struct Speller {
    pieces: Vec<Piece>,
    text: String,
    nodes: Option<Arc<[MetadataNode]>>,
    pub since: Release,
    /// Whether it names a symbol or a type, which a module that is cut from the file may lack.
    pub names_symbol: bool,
}

impl Parser<'_> {
    pub(super) fn spelling(&self) -> Speller {
        let (pieces, text, nodes) = (Vec::new(), String::new(), self.metadata.printed.clone());
        Speller { pieces, text, nodes, since: Release::OLDEST, names_symbol: false }
    }
}

impl Speller {
    pub fn text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn gap(&mut self, piece: Piece) {
        self.flush();
        self.pieces.push(piece);
    }

    fn flush(&mut self) {
        if !self.text.is_empty() {
            self.pieces.push(Piece::Text(std::mem::take(&mut self.text).into()));
        }
    }

    /// Copies the tokens from `first` on that start before `end`.
    pub fn copy(&mut self, parser: &Parser, first: Token, end: usize) {
        let (source, mut previous_end) = (parser.cursor.source, first.start);
        for token in tokens(source, first.start, end) {
            if token.start > previous_end {
                self.text(" ");
            }
            previous_end = token.end;
            match token.kind {
                Kind::Metadata if let Some(index) = parser.metadata.index_of(token) => {
                    self.gap(Piece::Node(index))
                }
                // LLVM refuses a number that nothing defines.
                Kind::Metadata if !token.quoted && token.text.parse::<u32>().is_ok() => {
                    self.text("!{}")
                }
                Kind::String | Kind::Metadata if token.quoted => {
                    self.text(if token.kind == Kind::Metadata { "!" } else { "" });
                    write_quoted(&mut self.text, &token.bytes());
                }
                kind => {
                    self.names_symbol |= matches!(kind, Kind::Global | Kind::Local);
                    self.since = self.since.max(vocabulary::since(token.text));
                    self.text(&source[token.start..token.end]);
                }
            }
        }
    }

    pub fn into_pieces(mut self) -> Vec<Piece> {
        self.flush();
        self.pieces
    }

    pub fn into_annotation(mut self, slot: Slot, meaning: Meaning) -> Annotation {
        self.flush();
        let names_node = self.pieces.iter().any(|piece| matches!(piece, Piece::Node(_)));
        let spelling =
            Spelling { pieces: self.pieces.into(), nodes: self.nodes.filter(|_| names_node) };
        Annotation { slot, meaning, since: self.since, spelling }
    }
}

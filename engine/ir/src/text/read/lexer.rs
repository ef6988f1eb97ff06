//! Tokens, and a cursor over them that can go back to any token that it has seen.

use std::borrow::Cow;

use super::{Result, error};
use crate::text::spelling::is_name_byte;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// Anything that starts like a number.
    Number,
    String,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`, or `!` alone.
    Metadata,
    /// `#0` or `#dbg_value`
    Hash,
    /// Any other character, given by its first byte.
    Mark(u8),
    /// A string or comment that runs to the end of the text.
    Unclosed,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// Without any sigil, quotes or colon.
    pub text: &'a str,
    pub quoted: bool,
    pub start: usize,
    pub end: usize,
}

impl<'a> Token<'a> {
    /// The text with its escapes undone.
    pub fn bytes(&self) -> Cow<'a, [u8]> {
        if !self.quoted || !self.text.contains('\\') {
            return self.text.as_bytes().into();
        }
        let (mut bytes, mut rest) = (Vec::new(), self.text.as_bytes());
        while let [first, tail @ ..] = rest {
            let mut byte = [*first];
            rest = match tail {
                [b'\\', tail @ ..] if *first == b'\\' => tail,
                [high, low, tail @ ..]
                    if *first == b'\\'
                        && hex::decode_to_slice([*high, *low], &mut byte).is_ok() =>
                {
                    tail
                }
                _ => tail,
            };
            bytes.extend(byte);
        }
        bytes.into()
    }

    pub fn name(&self) -> Cow<'a, str> {
        match self.bytes() {
            Cow::Borrowed(_) => self.text.into(),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }

    /// By how much the token deepens the nesting of brackets.
    pub fn nesting(&self) -> i32 {
        match self.kind {
            Kind::Mark(b'(' | b'[' | b'{' | b'<') => 1,
            Kind::Mark(b')' | b']' | b'}' | b'>') => -1,
            _ => 0,
        }
    }
}

pub(super) struct Cursor<'a> {
    pub source: &'a str,
    /// The next token to be taken. Assigning to it moves the cursor.
    pub token: Token<'a>,
    /// The offset of each `;` comment that has been passed, in order.
    pub comments: Vec<usize>,
    /// In a `run` line a word or a number takes every byte that a name could.
    is_in_run_line: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str, offset: usize) -> Cursor<'a> {
        Cursor::start(source, offset, false)
    }

    pub fn in_run_line(source: &'a str, offset: usize) -> Cursor<'a> {
        Cursor::start(source, offset, true)
    }

    fn start(source: &'a str, offset: usize, is_in_run_line: bool) -> Cursor<'a> {
        let token = Token { kind: Kind::End, text: "", quoted: false, start: offset, end: offset };
        let mut cursor = Cursor { source, token, comments: Vec::new(), is_in_run_line };
        cursor.take();
        cursor
    }

    pub fn take(&mut self) -> Token<'a> {
        let next = self.peek();
        std::mem::replace(&mut self.token, next)
    }

    /// The token after the next one to be taken.
    pub fn peek(&mut self) -> Token<'a> {
        let start = self.skip_space(self.token.end);
        self.token_at(start)
    }

    fn skip_space(&mut self, mut at: usize) -> usize {
        let bytes = self.source.as_bytes();
        loop {
            match bytes[at..] {
                [b' ' | b'\t' | b'\r' | b'\n' | 0, ..] => at += 1,
                [b';', ..] => {
                    if self.comments.last() < Some(&at) {
                        self.comments.push(at);
                    }
                    at = line_end(self.source, at);
                }
                [b'/', b'*', ..] => match self.source[at + 2..].find("*/") {
                    Some(length) => at += length + 4,
                    None => return at,
                },
                _ => return at,
            }
        }
    }

    fn token_at(&self, start: usize) -> Token<'a> {
        let (source, bytes) = (self.source, self.source.as_bytes());
        let plain =
            |kind, from, end| Token { kind, text: &source[from..end], quoted: false, start, end };
        let name_end = |from: usize| run_end(bytes, from, is_name_byte);
        let name = |kind, from: usize| match source[from..]
            .strip_prefix('"')
            .map(|rest| rest.split_once('"'))
        {
            None if kind == Kind::Metadata && !bytes.get(from).is_some_and(u8::is_ascii_digit) => {
                plain(kind, from, run_end(bytes, from, |byte| is_name_byte(byte) || byte == b'\\'))
            }
            None if bytes.get(from).is_some_and(u8::is_ascii_digit) => {
                plain(kind, from, run_end(bytes, from, |byte| byte.is_ascii_digit()))
            }
            None => plain(kind, from, name_end(from)),
            Some(None) => plain(Kind::Unclosed, start, source.len()),
            Some(Some((text, _))) => {
                Token { kind, text, quoted: true, start, end: from + text.len() + 2 }
            }
        };
        let named = |kind, sigil| match name(kind, start + 1) {
            token if token.text.is_empty() && !token.quoted => {
                plain(Kind::Mark(sigil), start, start + 1)
            }
            token => token,
        };
        let token = match bytes[start..] {
            [] => return plain(Kind::End, start, start),
            [b'%', ..] => return named(Kind::Local, b'%'),
            [b'@', ..] => return named(Kind::Global, b'@'),
            [b'!', ..] => return name(Kind::Metadata, start + 1),
            [b'#', ..] => return name(Kind::Hash, start + 1),
            [b'/', b'*', ..] => return plain(Kind::Unclosed, start, source.len()),
            [b'$', b'"', ..] => return name(Kind::Comdat, start + 1),
            [b'$', ..] => name(Kind::Comdat, start),
            [b'"', ..] => name(Kind::String, start),
            [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..] => {
                let end = name_end(start + 1);
                let has_exponent = matches!(bytes[end - 1..], [b'e' | b'E', b'+', ..]);
                plain(Kind::Number, start, if has_exponent { name_end(end + 1) } else { end })
            }
            [first, ..] if is_name_byte(first) => plain(Kind::Word, start, name_end(start)),
            [first, ..] => {
                return plain(Kind::Mark(first), start, source.ceil_char_boundary(start + 1));
            }
        };
        match (bytes.get(token.end), token.kind) {
            (Some(b':'), _) => Token { kind: Kind::Label, end: token.end + 1, ..token },
            (_, Kind::Word | Kind::Number) if !self.is_in_run_line => {
                plain(token.kind, start, start + own_length(token))
            }
            _ => token,
        }
    }

    pub fn at(&self, mark: u8) -> bool {
        self.token.kind == Kind::Mark(mark)
    }

    /// The next token if it is a word, and otherwise nothing.
    pub fn word(&self) -> &'a str {
        if self.token.kind == Kind::Word { self.token.text } else { "" }
    }

    fn take_if(&mut self, condition: bool) -> bool {
        if condition {
            self.take();
        }
        condition
    }

    pub fn eat(&mut self, mark: u8) -> bool {
        self.take_if(self.at(mark))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.take_if(self.word() == word)
    }

    /// Takes a comma, unless it leads to metadata.
    pub fn eat_operand_comma(&mut self) -> bool {
        let found = self.at(b',') && self.peek().kind != Kind::Metadata;
        self.take_if(found)
    }

    /// The error that the next token is not what was wanted.
    pub fn expected<T>(&self, wanted: &str) -> Result<T> {
        let Token { kind, start, end, .. } = self.token;
        let text: String = self.source[start..end].chars().take(40).collect();
        let found = match kind {
            Kind::End => "nothing more".into(),
            Kind::Unclosed => "a string or comment that is never closed".into(),
            _ if text.trim().is_empty() => format!("the character {}", text.escape_unicode()),
            _ => format!("`{text}`"),
        };
        error(start, format!("expected {wanted}, found {found}"))
    }

    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { self.expected(&format!("`{}`", mark as char)) }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    pub fn expect_kind(&mut self, kind: Kind, wanted: &str) -> Result<Token<'a>> {
        if self.token.kind == kind { Ok(self.take()) } else { self.expected(wanted) }
    }

    /// A number that fits `T`, in decimal or as `u0x...`.
    pub fn count<T: TryFrom<i128>>(&mut self, wanted: &str) -> Result<T> {
        let number = match (self.token.kind, self.token.text.strip_prefix("u0x")) {
            (Kind::Word, Some(digits)) => i128::from_str_radix(digits, 16).ok(),
            (Kind::Number, _) => self.token.text.parse().ok(),
            _ => None,
        };
        match number.and_then(|number| number.try_into().ok()) {
            Some(count) => {
                self.take();
                Ok(count)
            }
            _ => self.expected(wanted),
        }
    }

    /// Steps through a list with commas, whose opening bracket has been taken: whether another
    /// item follows the `taken` ones. If none does, takes the closing bracket.
    pub fn more(&mut self, taken: usize, close: u8) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if taken == 0 || self.eat(b',') {
            Ok(true)
        } else {
            self.expected(&format!("`,` or `{}`", close as char))
        }
    }

    /// Takes one token or, if it opens a bracket, everything up to the one that closes it.
    pub fn skip_group(&mut self) -> Result<()> {
        let first = self.take();
        let mut depth = first.nesting();
        while depth > 0 {
            if self.token.kind == Kind::End || self.word() == "define" {
                return error(first.start, format!("this `{}` is never closed", first.text));
            }
            depth += self.take().nesting();
        }
        Ok(())
    }

    /// Takes a list in round brackets, if one is next.
    pub fn skip_arguments(&mut self) -> Result<()> {
        if self.at(b'(') { self.skip_group() } else { Ok(()) }
    }
}

/// The tokens from one offset on that start before another.
pub(super) fn tokens(source: &str, start: usize, end: usize) -> impl Iterator<Item = Token<'_>> {
    let mut cursor = Cursor::new(source, start);
    std::iter::from_fn(move || (cursor.token.start < end).then(|| cursor.take()))
}

/// The offset at which the line around `at` ends.
pub(super) fn line_end(source: &str, at: usize) -> usize {
    let rest = &source.as_bytes()[at..];
    at + rest.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len())
}

/// The offset after the bytes from `from` on that are `wanted`.
fn run_end(bytes: &[u8], from: usize, is_wanted: impl Fn(u8) -> bool) -> usize {
    from + bytes[from..].iter().take_while(|&&byte| is_wanted(byte)).count()
}

/// How much of a run of name bytes is one word or number. LLVM needs no space in `2x` or `i16-1`.
fn own_length(token: Token) -> usize {
    let bytes = token.text.as_bytes();
    let digits = |from| run_end(bytes, from, |byte| byte.is_ascii_digit());
    match (token.kind, bytes) {
        (Kind::Number, [b'0', b'x', ..]) => run_end(bytes, 2, |byte| byte.is_ascii_alphanumeric()),
        (Kind::Number, _) if bytes.get(digits(1)) == Some(&b'.') => bytes.len(),
        (Kind::Number, _) | (_, [b'i', b'0'..=b'9', ..]) => digits(1),
        (_, [b'c', b'c', b'0'..=b'9', ..]) => 2,
        (_, [b'.' | b'-', ..]) => bytes.len(),
        _ => run_end(bytes, 0, |byte| byte.is_ascii_alphanumeric() || byte == b'_'),
    }
}

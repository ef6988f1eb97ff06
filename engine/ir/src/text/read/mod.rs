//! The parser.
//!
//! LLVM's text may use a name before defining it, so `survey` first finds where each top-level
//! entity lies. The layout, the metadata and the types are read next, then the headings of all symbols, then
//! initialisers and bodies, each of which is validated at once. `prune` drops what is outside the
//! subset along with all that needs it, and `comments` reads headers and `run` lines.
//!
//! Reading stops in one of two ways: a mistake in the text ends the whole parse, while an
//! unsupported construct costs only the symbol that it is in.

mod atomic;
mod attributes;
mod body;
mod call;
mod callee;
mod comments;
mod constant;
mod float;
mod fold;
mod gpu;
mod hint;
mod instruction;
mod lanes;
mod lexer;
mod metadata;
mod opaque;
mod preamble;
mod promises;
mod prune;
mod run;
mod spelling;
mod survey;
mod symbols;
mod types;
mod unwind;
mod vector;
mod vocabulary;

use rustc_hash::FxHashMap;

use super::{ParseError, limits};
use crate::annotation::Annotation;
use crate::{DataLayout, Module, Program, Release};
use lexer::{Cursor, Kind};

/// What a file is read for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    /// That of the target under test. It counts if the file has no layout or triple of its own.
    pub layout: Option<DataLayout>,
    pub release: Release,
}

/// Reads a program. What it returns is valid.
pub fn parse(source: &str) -> std::result::Result<Program, ParseError> {
    parse_bytes(source.as_bytes())
}

/// Reads the contents of a file, which need not be text.
pub fn parse_bytes(bytes: &[u8]) -> std::result::Result<Program, ParseError> {
    parse_in(bytes, &Context::default())
}

/// Reads the contents of a file for a target and a release.
pub fn parse_in(bytes: &[u8], context: &Context) -> std::result::Result<Program, ParseError> {
    if bytes.len() > limits::FILE_BYTES {
        let limit = limits::FILE_BYTES >> 20;
        let message = format!("the file is larger than {limit} MiB; split it with `llvm-extract`");
        return Err(ParseError::of_file(&message));
    } else if let [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] = bytes {
        return Err(ParseError::of_file("this is LLVM bitcode; turn it into text with `llvm-dis`"));
    }
    let source = std::str::from_utf8(bytes).map_err(|invalid| {
        let valid = String::from_utf8_lossy(&bytes[..invalid.valid_up_to()]);
        let message = "this is not UTF-8 text; give a `.ll` file, saved as UTF-8";
        ParseError::at(&valid, valid.len(), message)
    })?;
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let parser = Parser::new(source, context);
    if let Some(message) = not_llvm(&parser.cursor) {
        return Err(ParseError::of_file(message));
    }
    parser.program().map_err(|stop| ParseError::at(source, stop.at, &stop.message))
}

/// The cause and the remedy, if the first token shows that the file is something else.
fn not_llvm(cursor: &Cursor) -> Option<&'static str> {
    const C_WORDS: &str = "int void char short long unsigned signed float double bool static extern \
        const inline typedef struct enum union template namespace using class";
    let word = cursor.word();
    let is_c = cursor.token.kind == Kind::Hash
        || cursor.at(b'/')
        || word.ends_with("_t")
        || C_WORDS.split(' ').any(|keyword| keyword == word);
    if is_c {
        Some("this looks like C source; turn it into LLVM IR with `clang -S -emit-llvm`")
    } else if cursor.source.trim().is_empty() {
        Some("the file is empty; give LLVM IR text, such as `phizz gen` prints")
    } else {
        None
    }
}

/// Why reading stopped, at a byte offset.
#[derive(Clone, Debug)]
struct Stop {
    at: usize,
    /// For anything but a mistake, the construct's name.
    message: String,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Mistake,
    Unsupported,
    /// A symbol that this one needs is unsupported.
    Inherited,
}

type Result<T> = std::result::Result<T, Box<Stop>>;

fn error<T>(at: usize, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Stop { at, message: message.into(), cause: Cause::Mistake }))
}

fn unsupported<T>(at: usize, construct: impl Into<String>) -> Result<T> {
    Err(Box::new(Stop { at, message: construct.into(), cause: Cause::Unsupported }))
}

/// Passes a mistake on, and hands an unsupported construct to the caller.
fn recover<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(stop) if stop.cause == Cause::Mistake => Err(stop),
        other => Ok(other),
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    context: &'a Context,
    /// Every symbol that may be in the subset. Its handles hold until `prune`.
    module: Module,
    types: types::TypeTable<'a>,
    symbols: symbols::SymbolTable<'a>,
    attribute_groups: FxHashMap<&'a str, attributes::Found<'a>>,
    /// Why memory cannot be modelled under the file's data layout, if it cannot.
    foreign_layout: Option<&'static str>,
    metadata: metadata::MetadataTable<'a>,
    /// Stands on every function, if the module has a flag that phizz does not know.
    unknown_flag: Option<Annotation>,
    /// The annotations so far of the instruction or the symbol that is being read.
    pending: Vec<Annotation>,
    depth: u32,
    newlines: Vec<u32>,
}

impl<'a> Parser<'a> {
    fn new(source: &'a str, context: &'a Context) -> Parser<'a> {
        Parser {
            cursor: Cursor::new(source, 0),
            context,
            module: Module { release: context.release, ..Module::default() },
            types: Default::default(),
            symbols: Default::default(),
            attribute_groups: FxHashMap::default(),
            foreign_layout: None,
            metadata: Default::default(),
            unknown_flag: None,
            pending: Vec::new(),
            depth: 0,
            newlines: source.match_indices('\n').map(|(at, _)| at as u32).collect(),
        }
    }

    fn program(mut self) -> Result<Program> {
        let layout = self.survey()?;
        let headers = self.headers()?;
        self.settle_layout(layout, &headers)?;
        self.metadata_nodes();
        self.named_types()?;
        self.headings()?;
        self.contents()?;
        self.prune();
        let runs = self.runs()?;
        Ok(Program { headers, module: self.module, runs })
    }

    fn line(&self, at: usize) -> u32 {
        self.newlines.partition_point(|&newline| (newline as usize) < at) as u32 + 1
    }

    /// Reads something that may hold more of its own kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn descend(&mut self) -> Result<()> {
        if self.depth >= limits::NESTING {
            return too_deep(self.cursor.token.start);
        }
        self.depth += 1;
        Ok(())
    }
}

fn too_deep<T>(at: usize) -> Result<T> {
    error(at, format!("this is nested more than {} deep", limits::NESTING))
}

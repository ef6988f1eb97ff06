//! Gives each value and block of a function a name of its own, and quotes names.

use std::borrow::Cow;
use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::text::spelling::is_name_byte;
use crate::{Block, Function, Type, Value};

/// LLVM cuts longer local names short, which could make two of them equal.
const LONGEST_NAME: usize = 1000;

#[derive(Clone, Default)]
pub(super) enum Name<'a> {
    /// Of a value or block that is not in the function's layout.
    #[default]
    Missing,
    Number(u32),
    Text(Cow<'a, str>),
}

impl Name<'_> {
    pub fn is_text(&self) -> bool {
        matches!(self, Name::Text(_))
    }

    #[inline]
    pub fn write(&self, out: &mut String) {
        match self {
            Name::Missing => out.push_str("<removed>"),
            Name::Number(number) => out.push_str(itoa::Buffer::new().format(*number)),
            Name::Text(text) => write_name(out, text),
        }
    }
}

pub(super) struct Names<'a> {
    pub values: SecondaryMap<Value, Name<'a>>,
    pub blocks: SecondaryMap<Block, Name<'a>>,
}

impl<'a> Names<'a> {
    /// A value that `is_constant` is printed where it is used, and needs no name.
    pub fn new(function: &'a Function, is_constant: impl Fn(Value) -> bool) -> Names<'a> {
        let mut values = SecondaryMap::with_capacity(function.value_capacity());
        let mut blocks = SecondaryMap::with_capacity(function.block_capacity());
        let mut namer = Namer::default();
        for value in function.parameters() {
            values[value] = namer.name(function.value_names.get(&value));
        }
        for &block in &function.layout {
            blocks[block] = namer.name(function.block_names.get(&block));
            for value in function
                .instructions(block)
                .filter(|&value| function[value].ty != Type::Void && !is_constant(value))
            {
                values[value] = namer.name(function.value_names.get(&value));
            }
        }
        Names { values, blocks }
    }
}

/// Values and blocks share one set of names, and one sequence of numbers.
#[derive(Default)]
struct Namer<'a> {
    taken: FxHashSet<Cow<'a, str>>,
    numbers: u32,
    suffixes: u32,
}

impl<'a> Namer<'a> {
    fn name(&mut self, wanted: Option<&'a String>) -> Name<'a> {
        let usable =
            |name: &&String| (1..=LONGEST_NAME).contains(&name.len()) && !name.contains('\0');
        if let Some(wanted) = wanted.filter(usable) {
            let mut name = Cow::from(wanted);
            while !self.taken.insert(name.clone()) {
                self.suffixes += 1;
                name = format!("{wanted}.{}", self.suffixes).into();
            }
            if name.len() <= LONGEST_NAME {
                return Name::Text(name);
            }
        }
        self.numbers += 1;
        Name::Number(self.numbers - 1)
    }
}

pub(super) fn write_name(out: &mut String, name: &str) {
    if name.starts_with(|first: char| !first.is_ascii_digit() && first != '-')
        && name.bytes().all(is_name_byte)
    {
        out.push_str(name);
    } else {
        write_quoted(out, name.as_bytes());
    }
}

pub fn write_quoted(out: &mut String, bytes: &[u8]) {
    out.push('"');
    for &byte in bytes {
        if matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\') {
            out.push(byte.into());
        } else {
            write!(out, "\\{byte:02X}").expect("a string takes any text");
        }
    }
    out.push('"');
}

//! A module together with what its comments say: headers and `run` lines.

use crate::input::Input;
use crate::{DataLayout, FunctionId, Module};

/// Settings that a file carries so that it replays by itself. The command line overrides them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headers {
    /// `; target: NAME`
    pub target: Option<String>,
    /// `; vector-length: BITS`, the length of scalable vectors.
    pub vector_length: Option<u32>,
    /// `; registers: N`, the most registers of a class that a compiler may allocate.
    pub registers: Option<u32>,
    /// `; disable: SWITCH, ...`, a compiler's switches that are off.
    pub disable: Vec<String>,
    /// `; compile: whole`: the module shows a failure only in one piece, or only on some runs.
    pub is_whole: bool,
}

impl Headers {
    /// The layout that a `target` header implies for a reader that does not know the target.
    pub fn layout(&self) -> Option<DataLayout> {
        self.target.as_ref().map(|_| DataLayout::default())
    }
}

/// `; run: @f(ARGUMENTS) == EXPECTED`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub function: FunctionId,
    pub input: Input,
    /// The bits of each leaf of the result, if the line states them. A vector's lanes repeat.
    pub expected: Option<Vec<u128>>,
    /// `at BITS`: a vector length in place of the header's. A function's lines agree on it.
    pub vector_length: Option<u32>,
    /// The line in the text, or 0 if it was not read from text.
    pub line: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub headers: Headers,
    pub module: Module,
    pub runs: Vec<Run>,
}

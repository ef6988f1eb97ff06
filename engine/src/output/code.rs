//! A buffer of machine code, with labels, relocations and, on request, the same code as text.

use std::fmt::{self, Display, Write};
use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use phizz_ir::{FunctionId, Module};

use super::Statistics;
use super::assembly::{self, Quoted};
use crate::loops::ENTRY_WEIGHT;
use crate::machine::op::Symbol;
use crate::{Faults, Rule};

const FUNCTION_ALIGNMENT: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);
entity_impl!(Label, ".Lphizz.");

/// Writes a label's distance into the four bytes that refer to it.
pub type Patch = fn(word: u32, distance: i32) -> u32;

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: usize,
    /// The ELF relocation type.
    pub kind: object::elf::RelocationType,
    pub symbol: Symbol,
    pub addend: i64,
}

struct Reference {
    offset: usize,
    /// The distance is measured from here.
    origin: usize,
    label: Label,
    patch: Patch,
}

/// The machine code of all the functions of a module.
#[derive(Default)]
pub struct Text {
    pub bytes: Vec<u8>,
    /// What `bytes` need, if that is over 16.
    pub alignment: u64,
    pub relocations: Vec<Relocation>,
    pub functions: PrimaryMap<FunctionId, Range<usize>>,
}

#[derive(Default)]
pub struct Code<'a> {
    pub text: Text,
    /// The rules that emission applied.
    pub rules: Vec<Rule>,
    /// The weight of the block being emitted.
    pub weight: i64,
    pub planted: Faults,
    labels: PrimaryMap<Label, Option<usize>>,
    references: Vec<Reference>,
    pub statistics: Statistics,
    /// Present if text is wanted, for the names in it.
    module: Option<&'a Module>,
    pub listing: String,
}

impl<'a> Code<'a> {
    pub fn new(module: Option<&'a Module>) -> Code<'a> {
        let text = Text { bytes: Vec::with_capacity(2048), ..Text::default() };
        Code { text, module, ..Code::default() }
    }

    /// Adds the module's next function, whose labels must all be bound by `emit`.
    pub fn function(&mut self, emit: impl FnOnce(&mut Code)) {
        self.text.bytes.resize(self.text.bytes.len().next_multiple_of(FUNCTION_ALIGNMENT), 0);
        let start = self.text.bytes.len();
        let function = self.module.map(|module| &module.functions[self.text.functions.next_key()]);
        if let Some(function) = function {
            assembly::open_symbol(
                &mut self.listing,
                &function.name,
                function.linkage,
                "function",
                FUNCTION_ALIGNMENT as u32,
            );
        }
        emit(self);
        if let Some(function) = function {
            assembly::close_symbol(&mut self.listing, &function.name);
        }
        self.text.functions.push(start..self.text.bytes.len());

        for Reference { offset, origin, label, patch } in self.references.drain(..) {
            let target = self.labels[label].expect("every label is bound");
            let word =
                self.text.bytes[offset..].first_chunk_mut().expect("a reference is four bytes");
            *word = patch(u32::from_le_bytes(*word), target as i32 - origin as i32).to_le_bytes();
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label] = Some(self.text.bytes.len());
        self.line(format_args!("{label}:"));
    }

    /// The offset of a label that is bound already.
    pub fn position(&self, label: Label) -> Option<usize> {
        self.labels[label]
    }

    /// Has the word at `offset` patched with the distance from `origin` to `label`.
    pub fn refer(&mut self, offset: usize, origin: usize, label: Label, patch: Patch) {
        self.references.push(Reference { offset, origin, label, patch });
    }

    pub fn instruction(&mut self, bytes: &[u8], text: impl Display) {
        self.text.bytes.extend_from_slice(bytes);
        self.statistics.instructions += 1;
        self.line(format_args!("\t{text}"));
    }

    /// Binds `table`, and lays out the distance from it to each target.
    pub fn table(&mut self, table: Label, targets: impl IntoIterator<Item = Label>) {
        self.bind(table);
        let origin = self.text.bytes.len();
        for target in targets {
            self.refer(self.text.bytes.len(), origin, target, |_, distance| distance as u32);
            self.text.bytes.extend([0; 4]);
            self.line(format_args!("\t.long {target}-{table}"));
        }
    }

    fn line(&mut self, text: fmt::Arguments) {
        if self.module.is_some() {
            writeln!(self.listing, "{text}").expect("writing to a string succeeds");
        }
    }

    /// A symbol as the text spells it.
    pub fn name(&self, symbol: Symbol) -> Quoted<'a> {
        Quoted(self.module.map_or("", |module| symbol.name(module)))
    }

    pub fn count_move(&mut self) {
        self.count(|statistics| &mut statistics.moves);
    }

    pub fn count(&mut self, counter: fn(&mut Statistics) -> &mut u64) {
        *counter(&mut self.statistics) += 1;
        self.statistics.weighted_traffic += self.weight as u64;
    }

    pub fn statistics(&self) -> Statistics {
        let weighted_traffic = self.statistics.weighted_traffic.div_ceil(ENTRY_WEIGHT as u64);
        Statistics { code_bytes: self.text.bytes.len() as u64, weighted_traffic, ..self.statistics }
    }
}

impl Symbol {
    pub fn name(self, module: &Module) -> &str {
        match self {
            Symbol::Function(function) => &module.functions[function].name,
            Symbol::Global(global) => &module.globals[global].name,
            Symbol::Library(name) => name,
        }
    }
}

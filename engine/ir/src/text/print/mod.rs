//! Prints the text that LLVM 22 reads, or that of an older [`Release`].
//!
//! Output is linear in the module's size, and depends on no handle's number, so printing what was
//! read back gives the same text. Invalid instructions print too, for the validator's messages.

/// Appends formatted text to a printer.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        write!($printer.out, $($format)*).expect("a string takes any text")
    }};
}

mod annotations;
mod atomic;
mod call;
mod callee;
mod comments;
mod constant;
mod instruction;
mod names;
mod opaque;
mod release;
mod unwind;
mod vector;

use std::collections::BTreeSet;
use std::fmt;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::annotation::{Annotations, Meaning, Slot};
use crate::{
    Attributes, DataLayout, Extension, Function, FunctionId, GlobalData, Headers, Linkage, Module,
    Op, Parameter, Program, Release, Run, Type, Value,
};
use annotations::Numbering;
pub use comments::buffer_name;
use instruction::Body;
pub(super) use names::write_quoted;

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&Printer::new(self).module(&Headers::default(), &[]))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&for_release(self, Release::NEWEST))
    }
}

/// The text of a program for a release of LLVM. It reads back as a refinement of the program.
pub fn for_release(program: &Program, release: Release) -> String {
    Printer { release, ..Printer::new(&program.module) }.module(&program.headers, &program.runs)
}

/// The text of one function, for a message.
pub fn function(module: &Module, function: &Function) -> String {
    let mut printer = Printer::new(module);
    printer.function(function);
    printer.type_definitions + &printer.out
}

/// The text of a declared function's heading.
pub(crate) fn declaration(module: &Module, global: &GlobalData) -> String {
    let mut printer = Printer::new(module);
    printer.declaration(global);
    printer.type_definitions + &printer.out
}

/// The text of one instruction or operand, for a message. It takes time linear in the function.
pub fn instruction(module: &Module, function: &Function, value: Value) -> String {
    Printer::new(module).aside(|printer| printer.instruction(&Body::new(function), value))
}

/// The text of a type, for a message.
pub fn ty(module: &Module, ty: Type) -> String {
    Printer::new(module).aside(|printer| printer.ty(ty))
}

/// The name of a function or global with its `@`, in quotes where it needs them.
pub fn symbol(name: &str) -> String {
    let mut text = String::from('@');
    names::write_name(&mut text, name);
    text
}

/// The text of one `run` line, without a line end.
pub fn run(module: &Module, run: &Run) -> String {
    Printer::new(module).aside(|printer| printer.run(run))
}

/// A value as a `run` line has it, from the bits of each of its scalars.
pub fn value(module: &Module, ty: Type, scalars: &[u128]) -> String {
    Printer::new(module).aside(|printer| printer.expected(ty, &mut scalars.iter()))
}

struct Printer<'a> {
    module: &'a Module,
    release: Release,
    out: String,
    /// The numbers of the structs that are printed by name, in order of first use.
    named_types: FxHashMap<Type, usize>,
    /// The numbers by which callees' names tell aggregates apart, in order of first use.
    mangled_aggregates: FxHashMap<Type, usize>,
    defines_references: bool,
    type_definitions: String,
    declarations: BTreeSet<String>,
    /// How many callees have needed a cast.
    cast_callees: u32,
    /// Those of the module's functions and globals, once they are needed.
    symbol_names: Option<FxHashSet<&'a str>>,
    comdats: String,
    metadata: Numbering,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Printer<'a> {
        Printer {
            module,
            release: Release::NEWEST,
            out: String::new(),
            named_types: FxHashMap::default(),
            mangled_aggregates: FxHashMap::default(),
            defines_references: false,
            type_definitions: String::new(),
            declarations: BTreeSet::new(),
            cast_callees: 0,
            symbol_names: None,
            comdats: String::new(),
            metadata: Numbering::default(),
        }
    }

    #[inline]
    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn number(&mut self, number: impl itoa::Integer) {
        self.out.push_str(itoa::Buffer::new().format(number));
    }

    fn symbol(&mut self, name: &str) {
        self.text("@");
        names::write_name(&mut self.out, name);
    }

    /// Prints items with commas between them.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            print(self, item);
        }
    }

    /// What `print` prints, kept out of the output.
    fn aside(&mut self, print: impl FnOnce(&mut Self)) -> String {
        let start = self.out.len();
        print(self);
        self.out.split_off(start)
    }

    fn module(mut self, headers: &Headers, runs: &[Run]) -> String {
        let module = self.module;
        let mut runs_of = SecondaryMap::<FunctionId, Vec<&Run>>::new();
        runs.iter().for_each(|run| runs_of[run.function].push(run));
        module.globals.values().filter(|it| it.function.is_none()).for_each(|it| self.global(it));
        for (id, function) in &module.functions {
            if !self.out.is_empty() {
                self.text("\n");
            }
            for run in &runs_of[id] {
                self.run(run);
                self.text("\n");
            }
            self.function(function);
        }

        if self.out.is_empty() {
            // A file with nothing in it would not read back.
            self.text("source_filename = \"empty\"\n");
        }
        let declarations = self.all_declarations();
        let (preamble, metadata) =
            (self.aside(|it| it.preamble(headers)), self.aside(Self::metadata));
        let parts =
            [preamble, self.type_definitions, self.comdats, self.out, declarations, metadata];
        let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
        format!("{headers}{}", parts.join("\n"))
    }

    /// States the layout unless the triple or the headers imply it.
    fn preamble(&mut self, headers: &Headers) {
        let (preamble, layout) = (&self.module.preamble, self.module.types.layout());
        let implied = match &preamble.triple {
            Some(triple) if triple.has_architecture() => triple.layout(Release::NEWEST),
            _ => Some(headers.layout().unwrap_or_else(DataLayout::unspecified)),
        };
        if preamble.states_layout || implied.is_some_and(|implied| implied != *layout) {
            self.assignment("target datalayout", layout);
        }
        preamble.triple.iter().for_each(|triple| self.assignment("target triple", triple));
    }

    fn assignment(&mut self, name: &str, value: &impl fmt::Display) {
        put!(self, "{name} = ");
        names::write_quoted(&mut self.out, value.to_string().as_bytes());
        self.text("\n");
    }

    fn linkage(&mut self, linkage: Linkage, annotations: &Annotations) {
        if linkage == Linkage::Internal && annotations.at(Slot::Linkage).next().is_none() {
            self.text("internal ");
        }
        self.before(annotations, Slot::Linkage);
        self.before(annotations, Slot::Qualifier);
    }

    fn global(&mut self, global: &GlobalData) {
        self.symbol(&global.name);
        self.text(" = ");
        self.linkage(global.linkage, &global.annotations);
        self.address_space("", global.address_space, " ");
        self.text(if global.read_only { "constant " } else { "global " });
        match global.annotations.has(&Meaning::Declared) {
            true => self.ty(global.ty),
            false => self.initialiser(global.ty, &global.initialiser),
        }
        self.after(", ", &global.annotations, Slot::Placement);
        self.comdat(", ", &global.annotations, &global.name);
        put!(self, ", align {}\n", global.alignment);
    }

    fn function(&mut self, function: &Function) {
        let (rewritten, pointees) = self.release.rewrite(self.module, function).unzip();
        let function = rewritten.as_ref().unwrap_or(function);
        let mut body = Body::new(function);
        body.pointees = pointees.unwrap_or_default();
        self.text("define ");
        let annotations = &function.annotations;
        self.metadata.start_function(annotations);
        self.linkage(function.linkage, annotations);
        self.before(annotations, Slot::Convention);
        self.result(&function.signature.result, annotations);
        self.symbol(&function.name);
        self.text("(");
        let parameters = function.signature.parameters.iter().zip(function.parameters());
        self.list((0..).zip(parameters), |printer, (index, (parameter, value))| {
            printer.argument(&body, parameter, value, (annotations, index))
        });
        self.end_parameters(&function.signature);
        self.after(" ", annotations, Slot::Address);
        self.text(if function.noinline { " noinline" } else { "" });
        self.after(" ", annotations, Slot::Function);
        let placement = annotations.at(Slot::Placement);
        let (early, late): (Vec<_>, Vec<_>) =
            placement.partition(|it| matches!(it.name(), "section" | "partition"));
        early.into_iter().for_each(|it| self.annotation(" ", it, ""));
        self.comdat(" ", annotations, &function.name);
        late.into_iter().for_each(|it| self.annotation(" ", it, ""));
        self.personality(function);
        self.after(" ", annotations, Slot::Metadata);
        self.text(" {\n");
        for &block in &function.layout {
            if function.layout.len() > 1 || body.names.blocks[block].is_text() {
                body.names.blocks[block].write(&mut self.out);
                self.text(":\n");
            }
            for value in function.instructions(block) {
                let node = &function[value];
                if node.op == Op::Invoke
                    || !node.annotations.is_empty() && self.leaves_out(&body, value)
                {
                    continue;
                }
                self.cast_callee(&body, &function[value]);
                self.text("  ");
                self.instruction(&body, value);
                self.text("\n");
            }
        }
        self.text("}\n");
    }

    fn result(&mut self, result: &Parameter, annotations: &Annotations) {
        self.attributes(&result.attributes);
        self.before(annotations, Slot::Result);
        self.ty(result.ty);
        self.text(" ");
    }

    /// The last parameter says where to find its annotations.
    fn argument(
        &mut self,
        body: &Body,
        parameter: &Parameter,
        value: Value,
        (annotations, index): (&Annotations, u32),
    ) {
        self.type_of(body, value);
        self.text(" ");
        self.attributes(&parameter.attributes);
        self.before(annotations, Slot::Parameter(index));
        self.operand(body, value);
    }

    /// Each attribute is followed by a space.
    fn attributes(&mut self, attributes: &Attributes) {
        let Attributes { extension, noundef, inreg, sret, byval, alignment } = *attributes;
        for (present, word) in [
            (inreg, "inreg "),
            (noundef, "noundef "),
            (extension == Extension::Sign, "signext "),
            (extension == Extension::Zero, "zeroext "),
        ] {
            if present {
                self.text(word);
            }
        }
        for (pointee, word) in [(sret, "sret("), (byval, "byval(")] {
            if let Some(pointee) = pointee {
                self.text(word);
                self.ty(pointee);
                self.text(") ");
            }
        }
        if let Some(alignment) = alignment {
            put!(self, "align {alignment} ");
        }
    }
}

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

mod comments;
mod constant;
mod instruction;
mod names;
mod release;
mod vector;

use std::collections::BTreeSet;
use std::fmt;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{
    Attributes, DataLayout, Extension, Function, FunctionId, GlobalData, Linkage, Module,
    Parameter, Program, Run, Type, Value,
};
use instruction::Body;
pub use release::Release;

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Printer::new(self).module(&[], formatter)
    }
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.headers)?;
        Printer::new(&self.module).module(&self.runs, formatter)
    }
}

/// The text of a program for a release of LLVM. It reads back as a refinement of the program.
pub fn for_release(program: &Program, release: Release) -> String {
    let print = |formatter: &mut fmt::Formatter| {
        write!(formatter, "{}", program.headers)?;
        Printer { release, ..Printer::new(&program.module) }.module(&program.runs, formatter)
    };
    fmt::from_fn(print).to_string()
}

/// The text of one function, for a message.
pub fn function(module: &Module, function: &Function) -> String {
    let mut printer = Printer::new(module);
    printer.function(function);
    printer.type_definitions + &printer.out
}

/// The text of one instruction or operand, for a message. It takes time linear in the function.
pub fn instruction(module: &Module, function: &Function, value: Value) -> String {
    let mut printer = Printer::new(module);
    printer.instruction(&Body::new(function), value);
    printer.out
}

/// The text of a type, for a message.
pub fn ty(module: &Module, ty: Type) -> String {
    let mut printer = Printer::new(module);
    printer.ty(ty);
    printer.out
}

/// The name of a function or global with its `@`, in quotes where it needs them.
pub fn symbol(name: &str) -> String {
    let mut text = String::from('@');
    names::write_name(&mut text, name);
    text
}

/// The text of one `run` line, without a line end.
pub fn run(module: &Module, run: &Run) -> String {
    let mut printer = Printer::new(module);
    printer.run(run);
    printer.out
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

    fn module(mut self, runs: &[Run], formatter: &mut fmt::Formatter) -> fmt::Result {
        let module = self.module;
        let mut runs_of = SecondaryMap::<FunctionId, Vec<&Run>>::new();
        runs.iter().for_each(|run| runs_of[run.function].push(run));
        module.globals.values().for_each(|global| self.global(global));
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
        let layout = module.types.layout();
        if layout != DataLayout::default() {
            let bits = 8 * layout.wide_integer_alignment;
            writeln!(formatter, "target datalayout = \"e-i64:64-i128:{bits}\"\n")?;
        }
        if !self.type_definitions.is_empty() {
            writeln!(formatter, "{}", self.type_definitions)?;
        }
        formatter.write_str(&self.out)?;
        if !self.declarations.is_empty() {
            formatter.write_str("\n")?;
        }
        self.declarations
            .iter()
            .try_for_each(|declaration| writeln!(formatter, "declare {declaration}"))
    }

    fn linkage(&mut self, linkage: Linkage) {
        if linkage == Linkage::Internal {
            self.text("internal ");
        }
    }

    fn global(&mut self, global: &GlobalData) {
        self.symbol(&global.name);
        self.text(" = ");
        self.linkage(global.linkage);
        self.text(if global.read_only { "constant " } else { "global " });
        self.initialiser(global.ty, &global.initialiser);
        put!(self, ", align {}\n", global.alignment);
    }

    fn function(&mut self, function: &Function) {
        let (rewritten, pointees) = self.release.rewrite(self.module, function).unzip();
        let function = rewritten.as_ref().unwrap_or(function);
        let mut body = Body::new(function);
        body.pointees = pointees.unwrap_or_default();
        self.text("define ");
        self.linkage(function.linkage);
        self.result(&function.signature.result);
        self.symbol(&function.name);
        self.text("(");
        let parameters = function.signature.parameters.iter().zip(function.parameters());
        self.list(parameters, |printer, (parameter, value)| {
            printer.argument(&body, parameter, value)
        });
        self.text(if function.noinline { ") noinline {\n" } else { ") {\n" });
        for &block in &function.layout {
            if function.layout.len() > 1 || body.names.block(block).is_text() {
                body.names.block(block).write(&mut self.out);
                self.text(":\n");
            }
            for value in function.instructions(block) {
                self.text("  ");
                self.instruction(&body, value);
                self.text("\n");
            }
        }
        self.text("}\n");
    }

    fn result(&mut self, result: &Parameter) {
        self.attributes(&result.attributes);
        self.ty(result.ty);
        self.text(" ");
    }

    fn argument(&mut self, body: &Body, parameter: &Parameter, value: Value) {
        self.type_of(body, value);
        self.text(" ");
        self.attributes(&parameter.attributes);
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

//! The engine's product: machine code and data, as an ELF object or as assembly text.

mod assembly;
mod code;
mod data;
mod elf;
mod emit;

use phizz_ir::Module;

use crate::passes::check_globals;
use crate::{Context, Error, Isa, Stage};
pub use code::{Code, Label, Patch, Relocation, Text};
pub use emit::{Allocated, Emitter, Location};

/// Counts of static instructions. Unless said otherwise, each instruction counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub instructions: u64,
    /// Copies and exchanges between registers, those that two-address instructions need included.
    pub moves: u64,
    /// SVE's `movprfx`, which hardware may fuse with the next instruction. They are not moves.
    pub prefixes: u64,
    /// Writes of a spill slot.
    pub spills: u64,
    /// Reads of a spill slot.
    pub reloads: u64,
    pub code_bytes: u64,
    /// On a wave target, the scalar registers that hold values, summed over the functions.
    pub scalar_registers: u64,
    /// Moves, spills and reloads, each weighted by how often its block is estimated to run in a call.
    pub weighted_traffic: u64,
}

/// A relocatable ELF object of a module's globals, and of code that another back end made for it.
pub fn write_object(target: Isa, module: &Module, text: &Text) -> Result<Vec<u8>, Error> {
    check_globals(module).map(|()| elf::write(target, module, text))
}

/// Emits all functions into the buffer.
type Emit = Box<dyn Fn(&mut Code)>;

/// A compiled module.
pub struct Compiled {
    target: Isa,
    module: Module,
    code: Code<'static>,
    emit: Emit,
}

impl Compiled {
    pub(crate) fn new<F: 'static>(
        module: Module,
        functions: Vec<F>,
        emit_function: fn(&F, &mut Code),
        context: &mut Context,
    ) -> Compiled {
        context.trace.stage = Stage::Emit;
        let (target, planted) = (context.options.target, context.options.planted);
        let emit: Emit = Box::new(move |code| {
            code.planted = planted;
            for function in &functions {
                code.function(|code| emit_function(function, code));
            }
        });
        let mut code = Code::new(None);
        emit(&mut code);
        code.rules.iter().for_each(|&rule| context.count(rule));
        Compiled { target, module, code, emit }
    }

    /// A relocatable ELF object, with position-independent code.
    pub fn object(&self) -> Vec<u8> {
        elf::write(self.target, &self.module, &self.code.text)
    }

    /// Text for `llvm-mc`.
    pub fn assembly(&self) -> String {
        let mut code = Code::new(Some(&self.module));
        (self.emit)(&mut code);
        let extensions = if self.target == Isa::Sve { "\t.arch_extension sve2\n" } else { "" };
        extensions.to_owned() + &assembly::write(&self.module, code.listing)
    }

    pub fn statistics(&self) -> Statistics {
        self.code.statistics()
    }
}

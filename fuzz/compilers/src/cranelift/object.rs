//! Has Cranelift compile each function of a module, and gathers the code for an ELF object.
//!
//! Cranelift is accused of a crash only if its verifier accepts the function that it was given.

use std::cell::RefCell;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::print_errors::pretty_verifier_error;
use cranelift_codegen::{
    CodegenError, CompiledCode, Context, FinalizedRelocTarget, ir as clif, verify_function,
};
use object::elf;
use phizz_engine::{Error, Isa, Relocation, Text};
use phizz_harness::verdict::{Failure, Kind, Problem, generalise};
use phizz_harness::watch::panic;
use phizz_ir::{FunctionId, Module};

use super::settings::Settings;
use super::translate::{Symbols, translate};

/// How Cranelift says that it has no rule for an instruction, in an error or in a panic.
const NO_RULE: &str = "should be implemented in ISLE";

thread_local! {
    /// Keeps its allocations from one function to the next, unless Cranelift fails.
    static SPARE: RefCell<Option<Context>> = const { RefCell::new(None) };
}

pub struct NoRule {
    pub opcode: String,
    pub message: String,
}

impl NoRule {
    /// From a message that quotes the instruction, as in ``inst = `v3 = smin.i128 v1, v2` ``.
    fn in_message(message: &str) -> Option<NoRule> {
        let quoted = message.split_once(NO_RULE)?.1.split('`').nth(1).unwrap_or_default();
        let opcode = quoted.split_once(" = ").map_or(quoted, |parts| parts.1).split(' ').next()?;
        Some(NoRule { opcode: opcode.into(), message: message.into() })
    }
}

/// One module on its way through Cranelift.
pub struct Unit<'a> {
    module: &'a Module,
    settings: &'a Settings,
    pub symbols: Symbols,
    /// The instruction that Cranelift had no rule for, if that is why it made no code.
    pub without_rule: Option<NoRule>,
}

impl<'a> Unit<'a> {
    pub fn new(module: &'a Module, settings: &'a Settings) -> Unit<'a> {
        Unit { module, settings, symbols: Symbols::default(), without_rule: None }
    }

    pub fn object(&mut self) -> Result<Vec<u8>, Problem> {
        let mut text = Text::default();
        for id in self.module.functions.keys() {
            let code = self.compile(id, false)?;
            self.append(&code, &mut text)?;
        }
        phizz_engine::write_object(self.settings.target, self.module, &text).map_err(|error| {
            match error {
                Error::Unsupported { construct, .. } => lacking(&construct),
                Error::Invariant { .. } => Problem::unsupported(error),
            }
        })
    }

    /// Cranelift's own listing of its machine instructions.
    pub fn disassembly(mut self) -> Option<String> {
        let module = self.module;
        let listing = |(id, function): (_, &phizz_ir::Function)| {
            Some(format!("{}:\n{}", function.name, self.compile(id, true).ok()?.vcode?))
        };
        module.functions.iter().map(listing).collect()
    }

    pub fn clif(&mut self, id: FunctionId) -> Result<clif::Function, Problem> {
        let mut function = clif::Function::new();
        self.translate(id, &mut function).map(|()| function)
    }

    fn translate(&mut self, id: FunctionId, function: &mut clif::Function) -> Result<(), Problem> {
        translate(self.module, id, self.settings, &mut self.symbols, function)
            .map_err(|refusal| lacking(&refusal.0))
    }

    fn compile(&mut self, id: FunctionId, wants_listing: bool) -> Result<CompiledCode, Problem> {
        let mut context = SPARE.take().unwrap_or_else(Context::new);
        context.clear();
        context.set_disasm(wants_listing);
        self.translate(id, &mut context.func)?;
        let isa = &*self.settings.isa;
        let compile =
            || context.compile(isa, &mut ControlPlane::default()).err().map(|it| it.inner);
        let (without_rule, problem) = match panic::catch(compile) {
            Ok(None) => {
                let code = context.take_compiled_code().expect("it has just compiled");
                SPARE.set(Some(context));
                return Ok(code);
            }
            Ok(Some(error)) => {
                (NoRule::in_message(&error.to_string()), diagnose(error, &context.func))
            }
            Err(panic) => (NoRule::in_message(&panic.detail), panic.into()),
        };
        match verify_function(&self.clif(id)?, isa) {
            Ok(()) => {
                self.without_rule = without_rule;
                let refusal = |NoRule { opcode, message }: &NoRule| {
                    Problem::refused(format!("cranelift has no rule for {opcode}\n{message}"))
                };
                Err(self.without_rule.as_ref().map_or(problem, refusal))
            }
            Err(errors) => Err(Problem::unsupported(format!(
                "a bug in phizz made invalid CLIF: {}",
                generalise(&errors.0[0].message)
            ))),
        }
    }

    fn append(&self, code: &CompiledCode, text: &mut Text) -> Result<(), Problem> {
        let alignment = code.buffer.alignment.max(self.settings.isa.function_alignment().minimum);
        let start = text.bytes.len().next_multiple_of(alignment as usize);
        text.alignment = text.alignment.max(alignment.into());
        text.bytes.resize(start, 0);
        text.bytes.extend_from_slice(code.code_buffer());
        text.functions.push(start..text.bytes.len());
        for relocation in code.buffer.relocs() {
            let symbol = match &relocation.target {
                FinalizedRelocTarget::ExternalName(name) => self.symbols.0.get(name),
                FinalizedRelocTarget::Func(_) => None,
            };
            let (&symbol, kind) =
                symbol.zip(elf_kind(relocation.kind, self.settings.target)).ok_or_else(|| {
                    Problem::unsupported(format!(
                        "cranelift: a reference to {}",
                        relocation.target.display(None)
                    ))
                })?;
            let offset = start + relocation.offset as usize;
            text.relocations.push(Relocation { offset, kind, symbol, addend: relocation.addend });
        }
        Ok(())
    }
}

fn lacking(construct: &str) -> Problem {
    Problem::unsupported(format!("the translation to CLIF lacks {construct}"))
}

fn elf_kind(kind: Reloc, target: Isa) -> Option<elf::RelocationType> {
    Some(match kind {
        Reloc::Abs8 if target == Isa::X86_64 => elf::R_X86_64_64,
        Reloc::X86PCRel4 => elf::R_X86_64_PC32,
        Reloc::X86CallPCRel4 | Reloc::X86CallPLTRel4 => elf::R_X86_64_PLT32,
        Reloc::X86GOTPCRel4 => elf::R_X86_64_GOTPCREL,
        Reloc::Abs8 => elf::R_AARCH64_ABS64,
        Reloc::Arm64Call => elf::R_AARCH64_CALL26,
        Reloc::Aarch64AdrPrelPgHi21 => elf::R_AARCH64_ADR_PREL_PG_HI21,
        Reloc::Aarch64AddAbsLo12Nc => elf::R_AARCH64_ADD_ABS_LO12_NC,
        Reloc::Aarch64AdrGotPage21 => elf::R_AARCH64_ADR_GOT_PAGE,
        Reloc::Aarch64Ld64GotLo12Nc => elf::R_AARCH64_LD64_GOT_LO12_NC,
        _ => return None,
    })
}

/// Tells a refusal from a crash. `function` is as Cranelift left it.
fn diagnose(error: CodegenError, function: &clif::Function) -> Problem {
    match error {
        CodegenError::Verifier(errors) => {
            let symptom = format!("verifier: {}", generalise(&errors.0[0].message));
            Failure::new(Kind::Crash, symptom, pretty_verifier_error(function, None, errors)).into()
        }
        CodegenError::Regalloc(_) => {
            let symptom = "the allocation checker fails";
            Failure::new(Kind::Invariant, symptom, error.to_string()).in_pass("regalloc").into()
        }
        _ => Problem::refused(format!("cranelift: {}\n{error}", generalise(&error.to_string()))),
    }
}

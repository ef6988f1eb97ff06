//! What is under test, and how to say so again on a command line.

use std::path::Path;

use phizz_engine::{Switch, Target};
use phizz_ir::Headers;

use crate::compiler::{Compiler, Engine};
use crate::generate::{Features, Settings};

/// A compiler, and the options that override each program's headers.
pub struct Setup<'a> {
    pub compiler: &'a dyn Compiler,
    pub registers: Option<u32>,
    pub disabled: Vec<Switch>,
    /// In bits. The reference must run at it too, so it is applied before a case has trials.
    pub vector_length: Option<u32>,
    /// A campaign also proves the passes on one program in this many.
    pub prove_every: Option<u64>,
    /// How to start phizz, for replay commands.
    pub command: String,
}

impl<'a> Setup<'a> {
    pub fn new(compiler: &'a dyn Compiler) -> Setup<'a> {
        Setup {
            compiler,
            registers: None,
            vector_length: None,
            disabled: Vec::new(),
            prove_every: None,
            command: "phizz".into(),
        }
    }

    pub fn override_headers(&self, headers: &mut Headers, target: Target) {
        headers.target = Some(target.to_string());
        headers.registers = self.registers.or(headers.registers);
        if !self.disabled.is_empty() {
            headers.disable = self.disabled.iter().map(Switch::to_string).collect();
        }
    }

    /// What the generator may make for this compiler.
    pub fn settings(&self, target: Target) -> Settings {
        let support = self.compiler.support(target);
        let mut features = Features::all();
        features.set(Features::OWNERSHIP, support.ownership);
        Settings {
            features,
            widest_integer: support.widest_integer,
            layout: support.layout,
            registers: support.registers,
            is_wave: target.lanes().is_some(),
            scalable_vectors: target == Target::Sve,
            vector_length: self.vector_length,
            ..Settings::default()
        }
    }

    /// The shell command that checks `file` in the same way.
    pub fn replay_command(&self, file: &Path, target: Target) -> String {
        self.command_for("check", file, target)
    }

    /// The same with another action, such as `verify`.
    pub fn command_for(&self, action: &str, file: &Path, target: Target) -> String {
        let mut words = Vec::new();
        let mut option = |name: &str, value: String| words.extend([name.into(), value]);
        option("--target", target.to_string());
        if self.compiler.name() != Engine.name() {
            option("--compiler", self.compiler.name().into());
        }
        if let Some(registers) = self.registers {
            option("--registers", registers.to_string());
        }
        if let Some(bits) = self.vector_length {
            option("--vector-length", bits.to_string());
        }
        self.disabled.iter().for_each(|switch| option("--disable", switch.to_string()));
        let engine = self.compiler.as_engine().unwrap_or_default();
        engine.planted.iter().for_each(|fault| option("--plant", fault.to_string()));
        words.extend(engine.is_unchecked.then(|| "--no-checkers".into()));
        if !self.compiler.flags().is_empty() {
            words.push("--".into());
            words.extend_from_slice(self.compiler.flags());
        }
        self.command_line(action, file, &words)
    }

    /// The shell command that checks the `run` lines of `file`.
    pub fn run_command(&self, file: &Path) -> String {
        let length = self.vector_length.map(|bits| format!("--vector-length={bits}"));
        self.command_line("run", file, length.as_slice())
    }

    fn command_line(&self, action: &str, file: &Path, options: &[String]) -> String {
        let file = file.to_string_lossy();
        let file =
            if file.starts_with('-') && file != "-" { format!("./{file}") } else { file.into() };
        let words =
            [&self.command, action, &file].into_iter().chain(options.iter().map(String::as_str));
        shlex::Quoter::new().allow_nul(true).join(words).expect("only a NUL could be refused")
    }
}

//! What is under test, and how to say so again on a command line.

use std::path::Path;

use phizz_ir::Headers;
use phizz_ir::text::Context;
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_programs::features::Selection;
use phizz_programs::generate::Settings;
use serde::{Deserialize, Serialize};

use crate::Target;
use crate::compiler::{Baseline, Compiler};
use crate::verdict::{Failure, Kind, Symptom};

/// One of the sets of flags that a campaign gives its compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variant {
    /// [That](Compiler::variant) of the program with this number.
    Numbered(u64),
    /// The one at this index of [`Setup::stated`].
    Stated(usize),
}

impl Variant {
    pub const USUAL: Variant = Variant::Numbered(0);

    pub(crate) fn of<'a>(
        self,
        compiler: &'a dyn Compiler,
        stated: &'a [Box<dyn Compiler>],
        target: Target,
    ) -> &'a dyn Compiler {
        match self {
            Variant::Numbered(index) => compiler.numbered(index, target),
            Variant::Stated(index) => &*stated[index],
        }
    }
}

/// A compiler, and the options that override each program's headers.
#[derive(Clone)]
pub struct Setup<'a> {
    pub compiler: &'a dyn Compiler,
    /// The same under the flags of each of the seeds' `RUN` lines.
    pub stated: &'a [Box<dyn Compiler>],
    pub baseline: Option<&'a Baseline>,
    pub registers: Option<u32>,
    /// The compiler's switches that are off.
    pub disabled: Vec<String>,
    /// In bits. The reference must run at it too, so it is applied before a case has trials.
    pub vector_length: Option<u32>,
    /// A campaign also proves the passes on one program in this many.
    pub prove_every: Option<u64>,
    /// The features of a campaign's programs. It is no part of a replay.
    pub selection: Selection,
    /// How to start phizz, for replay commands.
    pub command: String,
}

impl<'a> Setup<'a> {
    pub fn new(compiler: &'a dyn Compiler) -> Setup<'a> {
        Setup {
            compiler,
            stated: &[],
            baseline: None,
            registers: None,
            vector_length: None,
            disabled: Vec::new(),
            prove_every: None,
            selection: Selection::default(),
            command: "phizz".into(),
        }
    }

    /// The same with the compiler's variant of this number.
    pub fn numbered(&self, index: u64, target: Target) -> Setup<'a> {
        self.under(Variant::Numbered(index), target)
    }

    pub fn under(&self, variant: Variant, target: Target) -> Setup<'a> {
        Setup { compiler: variant.of(self.compiler, self.stated, target), ..self.clone() }
    }

    /// Unless it has a vector length, flags that rule out some on one of these targets choose the
    /// least that is left.
    pub fn keep_promised_length(&mut self, mut targets: impl Iterator<Item = Target>) {
        let compiler = self.compiler;
        let promised = |target: Target| {
            let most = target.scalable_vectors.filter(|_| !compiler.flags().is_empty())?.most_bits;
            let (start, end) = compiler.support(target).vector_lengths?.into_inner();
            (start > LEAST_VECTOR_BITS || end < most).then_some(start.max(LEAST_VECTOR_BITS))
        };
        self.vector_length = self.vector_length.or_else(|| targets.find_map(promised));
    }

    pub fn override_headers(&self, headers: &mut Headers, target: Target) {
        headers.target = Some(target.to_string());
        headers.registers = self.registers.or(headers.registers);
        if !self.disabled.is_empty() {
            headers.disable.clone_from(&self.disabled);
        }
    }

    /// How a file is to be read for this compiler.
    pub fn context(&self, target: Target) -> Context {
        self.compiler.support(target).context(target)
    }

    /// What the generator may make for this compiler.
    pub fn settings(&self, target: Target) -> Settings {
        let taken = self.compiler.support(target).settings(target);
        Settings { vector_length: self.vector_length, ..taken }.selecting(self.selection)
    }

    /// The command that does `action`, such as `check`, with the same options.
    pub fn replay(&self, action: &str, target: Target) -> Replay {
        let options = ["--target".into(), target.to_string()].into_iter().chain(self.options());
        Replay { command: self.command.clone(), action: action.into(), options: options.collect() }
    }

    /// The command that shows a failure again.
    pub fn replay_of(&self, failure: &Failure, target: Target) -> Replay {
        let mut replay =
            self.replay(if failure.kind == Kind::Refuted { "verify" } else { "check" }, target);
        if let Symptom::Refusal(_) = failure.symptom {
            replay.options.splice(..0, self.baseline_options());
        }
        replay
    }

    /// The words of a command line that choose this setup.
    pub fn options(&self) -> Vec<String> {
        let mut words = self.compiler.options();
        let mut option = |name: &str, value: String| words.extend([name.into(), value]);
        if let Some(registers) = self.registers {
            option("--registers", registers.to_string());
        }
        if let Some(bits) = self.vector_length {
            option("--vector-length", bits.to_string());
        }
        self.disabled.iter().for_each(|switch| option("--disable", switch.to_string()));
        if !self.compiler.flags().is_empty() {
            words.push("--".into());
            words.extend_from_slice(self.compiler.flags());
        }
        words
    }

    /// The words that name its baseline. A replay has none unless it needs one, so that it shows each failure.
    pub fn baseline_options(&self) -> Vec<String> {
        self.baseline
            .iter()
            .flat_map(|it| ["--baseline".into(), it.compiler.name().into()])
            .collect()
    }

    /// The command that checks `run` lines.
    pub fn replay_run(&self) -> Replay {
        let options =
            Vec::from_iter(self.vector_length.map(|bits| format!("--vector-length={bits}")));
        Replay { command: self.command.clone(), action: "run".into(), options }
    }
}

/// A command of phizz that lacks only its file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    pub(crate) command: String,
    pub(crate) action: String,
    pub(crate) options: Vec<String>,
}

impl Replay {
    /// Its target, its vector length and its flags.
    pub(crate) fn options_for_any_compiler(&self) -> Vec<String> {
        let flags = self.options.iter().position(|word| word == "--").unwrap_or(self.options.len());
        let (own, flags) = self.options.split_at(flags);
        let pairs =
            own.windows(2).filter(|pair| ["--target", "--vector-length"].contains(&&*pair[0]));
        pairs.flatten().chain(flags).cloned().collect()
    }

    pub fn of(&self, file: &Path) -> String {
        let file = file.to_string_lossy();
        let file =
            if file.starts_with('-') && file != "-" { format!("./{file}") } else { file.into() };
        quoted([&self.command, &self.action, &file].into_iter().chain(&self.options))
    }
}

/// A line that a shell splits into these words.
pub fn quoted<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let quote = |word: &'a String| {
        // An option is no assignment, so its `=` needs no quotes.
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=+,./".contains(letter);
        match word.starts_with('-') && word.chars().all(is_plain) {
            true => word.into(),
            false => quoter.quote(word).expect("only a NUL could be refused"),
        }
    };
    Vec::from_iter(words.into_iter().map(quote)).join(" ")
}

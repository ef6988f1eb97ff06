//! LLVM's `llc`, or a wrapper that takes its options, as a compiler under test.

use std::fs::{self, File};
use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use phizz_engine::{Counters, Target};
use phizz_ir::DataLayout;
use wait_timeout::ChildExt;

use super::{Compiler, Support, amdgpu, link};
use crate::Error;
use crate::case::Case;
use crate::verdict::{Failure, Kind, Problem, generalise};

/// Far more than a batch needs on a loaded machine. Large programs get a second for each 100
/// instructions instead.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// How `llc` says that a valid program is beyond it.
const REFUSALS: [&str; 5] = [
    "cannot select",
    "unable to legalize",
    "unable to translate",
    "unable to lower",
    "unable to map",
];

pub struct Llc {
    program: String,
    flags: Vec<String>,
    major_version: u32,
}

impl Llc {
    /// Fails unless `program` runs, and takes `flags` on each of `targets`.
    pub fn new(program: &str, flags: &[String], targets: &[Target]) -> Result<Llc, Error> {
        let error = |problem| Error::Compiler { name: program.into(), problem };
        let major_version = Llc::major_version(program).map_err(error)?;
        let llc = Llc { program: program.into(), flags: flags.to_vec(), major_version };
        for &target in targets {
            match llc.run("", target, TIME_LIMIT) {
                Ok(Ended::Well(_)) => {}
                Ok(Ended::Badly(_, messages)) => {
                    return Err(error(format!(
                        "it fails on an empty {target} module: {}",
                        messages.trim()
                    )));
                }
                Ok(Ended::Never) => return Err(error("it hangs on an empty module".into())),
                Err(cause) => return Err(error(format!("it wrote no object: {cause}"))),
            }
        }
        Ok(llc)
    }

    /// The LLVM release that `program` belongs to, or why that is not known.
    pub fn major_version(program: &str) -> Result<u32, String> {
        let output = Command::new(program).arg("--version").stdin(Stdio::null()).output();
        let output = output.map_err(|cause| {
            format!(
                "cannot run it: {cause}; give `engine`, or the name or path of an installed llc"
            )
        })?;
        let text = String::from_utf8_lossy(&output.stdout);
        (text
            .split_once("LLVM version ")
            .and_then(|(_, rest)| rest.split('.').next()?.parse().ok()))
        .ok_or_else(|| "it is not an llc: `--version` names no LLVM version".into())
    }

    fn run(&self, text: &str, target: Target, time_limit: Duration) -> io::Result<Ended> {
        let folder = tempfile::Builder::new().prefix("phizz").tempdir()?;
        let [input, output, messages] =
            ["in.ll", "out.o", "log"].map(|name| folder.path().join(name));
        fs::write(&input, text)?;
        let triple = match target {
            Target::X86_64 => "-mtriple=x86_64-unknown-linux-gnu",
            Target::AArch64 | Target::Sve => "-mtriple=aarch64-unknown-linux-gnu",
            Target::Wave32 | Target::Wave64 => "-mtriple=amdgcn--",
        };
        let mut child = Command::new(&self.program)
            .args([triple, "-filetype=obj", "-o"])
            .args([&output, &input])
            .args(sve_feature(&self.flags).filter(|_| target == Target::Sve))
            .args(target.lanes().into_iter().flat_map(|lanes| {
                ["-mcpu=gfx1030".into(), format!("-mattr=+wavefrontsize{lanes}")]
            }))
            .args(&self.flags)
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(&messages)?)
            .spawn()?;
        match child.wait_timeout(time_limit)? {
            Some(status) if status.success() => fs::read(output).map(Ended::Well),
            Some(status) => {
                let messages = String::from_utf8_lossy(&fs::read(messages)?).into_owned();
                Ok(Ended::Badly(status, messages.replace(&*input.to_string_lossy(), "in.ll")))
            }
            None => child.kill().and_then(|()| child.wait()).map(|_| Ended::Never),
        }
    }
}

/// SVE2, unless the flags choose a version of SVE. A named processor is given no more than SVE.
fn sve_feature(flags: &[String]) -> Option<&'static str> {
    let words = || flags.iter().flat_map(|flag| flag.split(['=', ',']));
    let is_sve = |word: &str| word.trim_start_matches('+').starts_with("sve");
    let is_processor = |word: &str| word.trim_start_matches('-') == "mcpu";
    let feature = if words().any(is_processor) { "-mattr=+sve" } else { "-mattr=+sve2" };
    (!words().any(is_sve)).then_some(feature)
}

enum Ended {
    Well(Vec<u8>),
    Badly(ExitStatus, String),
    Never,
}

/// Tells a refusal from a crash.
fn diagnose(status: ExitStatus, messages: &str) -> Problem {
    let is_cause =
        |line: &&str| line.to_lowercase().contains("error") || line.contains("Assertion");
    let cause = messages.lines().find(is_cause);
    let lowered = cause.unwrap_or_default().to_lowercase();
    if let Some(refusal) = REFUSALS.iter().find(|&refusal| lowered.contains(refusal)) {
        return Problem::Skip(format!("llc: {refusal}"));
    }
    if status.code() == Some(1) && !lowered.contains("llvm error") {
        return Problem::Skip(generalise(cause.unwrap_or("llc gave up without a word")));
    }
    let pass = messages.rsplit_once("Running pass '").and_then(|(_, rest)| rest.split('\'').next());
    let symptom = cause.map_or_else(|| status.to_string(), generalise);
    let detail = messages.lines().filter(|line| !line.contains("Program arguments")).take(8);
    let detail = format!("llc ended with {status}\n{}", detail.collect::<Vec<_>>().join("\n"));
    Failure::new(Kind::Crash, symptom, detail).in_pass(pass.unwrap_or_default()).into()
}

impl Compiler for Llc {
    fn name(&self) -> &str {
        &self.program
    }

    fn flags(&self) -> &[String] {
        &self.flags
    }

    fn support(&self, target: Target) -> Support {
        let is_x86 = target == Target::X86_64;
        let is_wave = target.lanes().is_some();
        let wide_integer_alignment =
            if is_wave || (is_x86 && self.major_version < 18) { 8 } else { 16 };
        Support {
            widest_integer: if is_wave { 64 } else { 128 },
            layout: DataLayout { wide_integer_alignment },
            registers: None,
            ownership: false,
            takes_batches: true,
            // On x86-64 it extends a boolean to a byte, and leaves bytes and words as they are.
            extended_result_width: if is_x86 {
                |width| width.max(8)
            } else {
                |width| width.max(32)
            },
        }
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        _: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        let module = link(batch);
        let time_limit =
            TIME_LIMIT.max(Duration::from_millis(10 * module.instruction_count() as u64));
        let text = match target.lanes() {
            Some(_) => amdgpu::shaders(module).map_err(Problem::Skip)?,
            None => module.to_string(),
        };
        match self.run(&text, target, time_limit) {
            Ok(Ended::Well(object)) => Ok(object),
            Ok(Ended::Badly(status, messages)) => Err(diagnose(status, &messages)),
            Ok(Ended::Never) => {
                let detail = format!("llc ran for more than {} s", time_limit.as_secs());
                Err(Failure::new(Kind::Hang, "the compiler does not finish", detail).into())
            }
            Err(cause) => Err(Problem::Skip(format!("cannot run llc: {cause}"))),
        }
    }
}

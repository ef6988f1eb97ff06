//! The flags that `llc` or `opt` takes from a test's `RUN` line.
//!
//! Only the listed [options](options) are passed on, with values that cannot be a path. An option
//! that is not listed is left out, and named. What is left is still a way to call the tool, so wrong
//! code under it is a bug. A line that starts in the middle of the pipeline, or runs a pass that is
//! not listed, would be another test without that, and is not honoured.

mod options;

use phizz_harness::Target;
use phizz_harness::compiler::{Compiler, HSA, LitSettings, LitTool};
use phizz_ir::Triple;
use phizz_platform::fits;

use super::{Llvm, Tool, floats};

/// `llc` then takes its input for what the earlier passes made.
const LATE_STARTS: [&str; 4] = ["run-pass", "start-after", "start-before", "x"];
/// Spellings of an architecture that bring Apple's or Microsoft's ABI to any system.
const FOREIGN_ENDINGS: [&str; 5] = ["64e", "64ec", "64h", "v7k", "v7s"];
/// Other models need a base register, or Darwin's linker.
const RELOCATION_MODELS: [&str; 2] = ["static", "pic"];

/// An option, whichever way it was written.
#[derive(Clone)]
struct Flag {
    name: String,
    value: Option<String>,
}

impl Flag {
    fn new(name: &str, value: &str) -> Flag {
        Flag { name: name.into(), value: Some(value.into()) }
    }

    /// A word that is no option is the value of the one before it, or else has no name.
    fn all(words: &[String]) -> Vec<Flag> {
        let mut flags = Vec::<Flag>::new();
        for word in words {
            let option = word.strip_prefix('-').map(|it| it.trim_start_matches('-'));
            let open = flags.last_mut().filter(|it| it.value.is_none());
            let is_list = open.as_ref().is_some_and(|it| it.name == "mattr");
            match (option.filter(|it| !is_list && it.starts_with(char::is_alphabetic)), open) {
                (Some(option), _) => flags.push(Flag::parse(option)),
                (None, Some(open)) => open.value = Some(word.clone()),
                (None, None) => flags.push(Flag::new("", word)),
            }
        }
        flags
    }

    fn parse(option: &str) -> Flag {
        match option.split_once('=') {
            Some(("p", value)) => Flag::new("passes", value),
            Some((name, value)) => Flag::new(name, value),
            None if option == "p" => Flag { name: "passes".into(), value: None },
            None if option.len() == 2 && option.starts_with('O') => Flag::new("O", &option[1..]),
            None => Flag { name: option.into(), value: None },
        }
    }

    fn value(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    fn spelling(&self) -> String {
        match (self.name.as_str(), &self.value) {
            ("", _) => self.value().into(),
            ("O", _) => format!("-O{}", self.value()),
            (name, Some(value)) => format!("-{name}={value}"),
            (name, None) => format!("-{name}"),
        }
    }

    /// Whether its value is a plain word or a list of them, which means the same on every machine.
    fn is_plain(&self) -> bool {
        let marks = if self.name == "passes" { "_-+.,=<>();" } else { "_-+.,=" };
        self.value().chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
            && !self
                .value()
                .split([',', '+'])
                .any(|word| word == "native" || word.ends_with("help"))
    }
}

impl LitTool for Llvm {
    fn name_in_tests(&self) -> &'static str {
        self.tool.into()
    }

    fn settings(
        &self,
        arguments: &[String],
        triple: Option<&Triple>,
    ) -> Result<LitSettings, String> {
        let (own, mut left_out) = (Flag::all(&self.flags), Vec::new());
        let mut flags = self.sift(Flag::all(arguments), &mut left_out)?;
        flags.retain(|flag| flag.name == "mattr" || own.iter().all(|it| it.name != flag.name));
        let chosen = self.triple_in_flags().map(String::from);
        let mut named = take_triple(&mut flags, triple).filter(|_| chosen.is_none());
        let triple = chosen.or(named.clone()).or(triple.map(Triple::to_string));
        let (mut triple, mut substitution) = (triple.filter(|it| has_architecture(it)), None);
        if let (Tool::Llc, Some(narrow)) = (self.tool, triple.clone())
            && let Some(wide) = wider_target(&narrow)
        {
            substitution = target_of(&narrow, &[]).err();
            left_out.push(format!("-mtriple={narrow}"));
            flags.retain(|flag| flag.name != "target-abi");
            named = Some(wide.triple.into());
            triple.clone_from(&named);
        }
        let target = triple.map(|it| target_of(&it, &[&flags[..], &own].concat())).transpose()?;
        if let Some(target) = target {
            if let Some(named) = named.filter(|it| has_architecture(it)) {
                let runnable = self.runnable_triple(&named, target, &mut left_out);
                flags.push(Flag::new("mtriple", &runnable));
            }
            fit_processor(&mut flags, &own, target, &mut left_out);
        }
        // The order counts only among passes, and among the lists of one option.
        let is_pass = |flag: &Flag| flag.name == "O" || options::is_transform(&flag.name);
        flags.sort_by_cached_key(|flag| match flag.name.as_str() {
            "mtriple" => (0, String::new()),
            _ if is_pass(flag) => (2, String::new()),
            name => (1, name.into()),
        });
        if self.tool == Tool::Opt
            && !flags.iter().chain(&own).any(|it| is_pass(it) || it.name == "passes")
        {
            return Err(NO_PASS.into());
        }
        let flags = flags.iter().map(Flag::spelling).chain(self.flags.clone()).collect();
        Ok(LitSettings { flags, target, left_out, substitution })
    }

    fn under(&self, flags: &[String]) -> Box<dyn Compiler> {
        let llvm = self.with_flags(flags.into());
        // Without a triple, the probes choose the target.
        Box::new(Llvm { is_probed_late: llvm.triple_in_flags().is_some(), ..llvm })
    }
}

const NO_PASS: &str = "the RUN line has no pass that phizz knows to change a program";

impl Llvm {
    /// The flags that are passed on.
    fn sift(&self, flags: Vec<Flag>, left_out: &mut Vec<String>) -> Result<Vec<Flag>, String> {
        let (is_opt, mut kept) = (self.tool == Tool::Opt, Vec::new());
        for flag in flags.into_iter().filter(|it| !options::is_about_output(&it.name)) {
            let name = flag.name.as_str();
            if !is_opt && (LATE_STARTS.contains(&name) || name == "passes") {
                return Err(format!("the RUN line has `-{name}`, and so compiles only in part"));
            }
            let is_listed = match name {
                "O" | "mtriple" | "march" | "passes" => true,
                "relocation-model" => RELOCATION_MODELS.contains(&flag.value()),
                _ if options::is_transform(name) => is_opt && flag.value.is_none(),
                // It is passed on so that no float is compared under it.
                _ => options::is_harmless(name) || floats::loosening(&[flag.spelling()]).is_some(),
            };
            if !is_listed {
                left_out.push(if name.is_empty() { flag.spelling() } else { format!("-{name}") });
                continue;
            } else if !flag.is_plain() {
                return Err(format!("the RUN line gives `-{name}` a value that is not taken"));
            } else if name == "passes" {
                check_pipeline(flag.value())?;
            }
            kept.push(flag);
        }
        Ok(kept)
    }

    /// Code for a system without ELF is compiled for Linux, and a wave's for HSA.
    fn runnable_triple(&self, triple: &str, target: Target, left_out: &mut Vec<String>) -> String {
        let architecture = Triple::new(triple).architecture().to_owned();
        let is_foreign = FOREIGN_ENDINGS.iter().any(|it| architecture.ends_with(it));
        if self.tool == Tool::Opt {
            return triple.into();
        } else if target.is_wave() {
            let is_other = !super::is_hsa(&Triple::new(triple));
            left_out.extend(is_other.then(|| format!("-mtriple={triple}")));
            return HSA.into();
        } else if let Some(runnable) = target.runnable_form_of(triple).filter(|_| !is_foreign) {
            return runnable;
        }
        left_out.push(format!("-mtriple={triple}"));
        match target.triple.split_once('-') {
            Some((_, platform)) if !is_foreign => format!("{architecture}-{platform}"),
            _ => target.triple.into(),
        }
    }
}

fn has_architecture(triple: &str) -> bool {
    Triple::new(triple).has_architecture()
}

/// The 64-bit form of an architecture that no target runs, which shares most of its back end.
fn wider_target(triple: &str) -> Option<Target> {
    let wide = format!("{}64", Triple::new(triple).architecture().strip_suffix("32")?);
    Target::all().find(|it| it.has_processor_of(&wide)).filter(|_| target_of(triple, &[]).is_err())
}

/// Takes out `-mtriple` and `-march`, and gives the triple that they come to in a file with this one.
fn take_triple(flags: &mut Vec<Flag>, of_file: Option<&Triple>) -> Option<String> {
    let mut take = |name| flags.extract_if(.., |it| it.name == name).last()?.value;
    let (triple, back_end) = (take("mtriple"), take("march"));
    let architecture = match back_end.as_deref() {
        None => return triple,
        Some("x86") => "i386",
        Some("x86-64") => "x86_64",
        Some(name) => name,
    };
    let triple = triple.or(of_file.map(Triple::to_string)).unwrap_or_default();
    let (own, platform) = triple.split_at(triple.find('-').unwrap_or(triple.len()));
    // A back end leaves the version of its architecture as it is.
    let is_same = |it: Target| it.has_processor_of(own) && it.has_processor_of(architecture);
    Some(match Triple::new(&triple).in_thumb_mode().filter(|_| architecture == "thumb") {
        Some(triple) => triple.to_string(),
        None if Target::all().any(is_same) => triple,
        None => format!("{architecture}{platform}"),
    })
}

/// Of the family that runs a triple's code, the target whose feature the flags name, or else the first.
fn target_of(triple: &str, flags: &[Flag]) -> Result<Target, String> {
    let features =
        flags.iter().filter(|it| it.name == "mattr").flat_map(|it| it.value().split(','));
    let is_asked_for = |target: &Target| {
        let pattern = target.llvm.required.map(|it| it.pattern);
        pattern.is_some_and(|pattern| {
            features.clone().any(|it| fits(&[pattern], &format!("+{}", it.trim_start_matches('+'))))
        })
    };
    let mut family = Target::all().filter(|it| it.has_processor_of(triple));
    let first = family.next().ok_or_else(|| format!("no target runs code for `{triple}`"))?;
    Ok(family.find(is_asked_for).unwrap_or(first))
}

/// A line that names no feature gets none by default. A target that is one processor takes no other.
fn fit_processor(flags: &mut Vec<Flag>, own: &[Flag], target: Target, left_out: &mut Vec<String>) {
    if let Some(processor) = target.llvm.processor.filter(|_| target.is_wave()) {
        let others = flags.extract_if(.., |it| it.name == "mcpu" && it.value() != processor);
        left_out.extend(others.map(|it| it.spelling()));
        for list in flags.iter_mut().filter(|it| it.name == "mattr") {
            let (kept, others): (Vec<_>, Vec<_>) =
                list.value().split(',').partition(|it| options::suits_wave(it));
            left_out.extend(others.iter().map(|feature| format!("-mattr={feature}")));
            list.value = Some(kept.join(","));
        }
        flags.retain(|it| it.name != "mattr" || !it.value().is_empty());
    } else if target.llvm.required.is_none()
        && !target.llvm.features.is_empty()
        && !flags.iter().chain(own).any(|it| it.name == "mcpu" || it.name == "mattr")
    {
        flags.push(Flag::new("mattr", ""));
    }
}

/// Fails unless each pass is listed, and one changes programs.
fn check_pipeline(pipeline: &str) -> Result<(), String> {
    let passes = pipeline.split([',', '(', ')']).map(|it| it.split('<').next().unwrap_or(it));
    let mut passes = passes.filter(|it| !it.is_empty() && !options::is_scaffolding(it)).peekable();
    passes.peek().ok_or(NO_PASS)?;
    match passes.find(|it| !options::is_transform(it)) {
        Some(pass) => Err(format!("the pass `{pass}` is not known to keep a program's meaning")),
        None => Ok(()),
    }
}

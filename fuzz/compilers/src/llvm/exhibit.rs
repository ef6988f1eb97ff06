//! A case as LLVM's maintainers would have it: a plain command, its output, a link and a lit test.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use phizz_harness::Target;
use phizz_harness::case::Case;
use phizz_harness::compiler::{Exhibit, INPUT, OUTPUT, Recipe};
use phizz_harness::setup::quoted;
use phizz_harness::source::is_scalable;
use phizz_harness::tool::{self, End};
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::{Function, Module, Release};

use super::input::older_texts;
use super::{Llvm, Tool, settings};

pub const SHADER: &str = "shader.ll";
/// These say nothing about what the code does.
const IDLE_DIRECTIVES: [&str; 11] = [
    ".file",
    ".cfi_",
    ".ident",
    ".globl",
    ".type",
    ".size",
    ".p2align",
    ".text",
    ".eabi_attribute",
    ".attribute",
    ".Lfunc_end",
];

impl Llvm {
    /// The text that it gets for a case, and all its flags but those that choose the form of its output.
    fn call(&self, case: &Case, target: Target) -> Option<(Module, String, Vec<String>)> {
        let (reader, module, before) = self.prepare(std::slice::from_ref(case), target).ok()?;
        let own = settings::split(&self.flags, "mtriple").1.into_iter().cloned();
        Some((module.clone(), reader.text(module).ok()?, before.into_iter().chain(own).collect()))
    }

    pub(super) fn recipe_for(&self, case: &Case, target: Target) -> Option<Recipe> {
        let (module, text, flags) = self.call(case, target)?;
        let files = |form: &str| [form, "-o", OUTPUT, INPUT].map(String::from);
        let back_end = (self.tool == Tool::Opt).then(|| {
            let own = tool::locate(&self.program).and_then(|it| it.canonicalize().ok());
            let beside = own.map(|it| it.with_file_name("llc")).filter(|it| it.is_file());
            let llc =
                beside.map_or(format!("llc-{}", self.release.0), |it| it.display().to_string());
            let is_of_target = |it: &&String| {
                ["-mtriple=", "-mcpu=", "-mattr="].iter().any(|start| it.starts_with(start))
            };
            let flags = flags.iter().filter(is_of_target).cloned();
            let selector = ["-O0", "-fast-isel=0", "-global-isel=0"].map(String::from);
            [llc].into_iter().chain(selector).chain(flags).chain(files("-filetype=obj")).collect()
        });
        let (program, files) = (self.program.clone(), files(self.tool.output_flag()));
        Some(Recipe {
            words: [program].into_iter().chain(flags).chain(files).collect(),
            older_texts: older_texts(&module, &text, self.release, target),
            text,
            seconds: self.limits.seconds(std::slice::from_ref(case)),
            back_end,
        })
    }

    pub(super) fn exhibit_of(&self, case: &Case, target: Target, runs: bool) -> Option<Exhibit> {
        let (_, program, mut flags) = self.call(case, target)?;
        let (test, link) = (self.lit_test(&program, &flags), self.link(&program, &flags));
        let output = runs.then(|| self.printed(&program, &flags)).flatten();
        flags.retain(|it| !it.starts_with("-mtriple=") || !program.contains("target triple"));
        flags.extend((self.tool == Tool::Opt).then(|| "-S".into()));
        Some(Exhibit {
            program,
            has_default_flags: self.tool == Tool::Opt
                || self.flags.iter().all(|it| {
                    ["-O2", "-mtriple=", "-mattr="].iter().any(|start| it.starts_with(start))
                }),
            file: target.is_wave().then_some(SHADER),
            command: [self.tool.to_string()].into_iter().chain(flags).collect(),
            output: output.map(|text| (text, if self.tool == Tool::Llc { "asm" } else { "llvm" })),
            link,
            test,
        })
    }

    /// Its assembly or IR, without the lines that any output has.
    fn printed(&self, program: &str, flags: &[String]) -> Option<String> {
        let form = if self.tool == Tool::Llc { "-asm-verbose=false" } else { "-S" };
        let command = |input: &std::path::Path, output: &std::path::Path| {
            let words =
                [self.program.as_str(), form].into_iter().chain(flags.iter().map(String::as_str));
            words.map(Into::into).chain(["-o".into(), output.into(), input.into()]).collect()
        };
        let seconds = self.limits.seconds_for_text(program.as_bytes());
        let run = tool::run_llvm(command, program.as_bytes(), seconds, self.limits).ok()?;
        let End::Success(Some(output)) = run.end else { return None };
        let output = String::from_utf8(output).ok()?;
        // What follows it in a wave's assembly is for the driver.
        let code = output.split("\t.section\t\".note.GNU-stack\"").next()?;
        let is_idle = |line: &str| {
            let starts = IDLE_DIRECTIVES.iter().chain(&["; ModuleID", "source_filename"]);
            starts.into_iter().any(|start| line.trim_start().starts_with(start))
        };
        Some(code.lines().filter(|line| !is_idle(line)).flat_map(|line| [line, "\n"]).collect())
    }

    /// The state of a page, which Compiler Explorer takes in its address. No server is asked.
    fn link(&self, program: &str, flags: &[String]) -> String {
        let compiler =
            serde_json::json!({"id": format!("{}trunk", self.tool), "options": quoted(flags)});
        let session = serde_json::json!({"id": 1, "language": "llvm", "source": program, "compilers": [compiler]});
        let state = serde_json::json!({"sessions": [session]}).to_string();
        format!("https://godbolt.org/clientstate/{}", URL_SAFE_NO_PAD.encode(state))
    }

    fn lit_test(&self, program: &str, flags: &[String]) -> String {
        let (tool, is_opt) = (self.tool, self.tool == Tool::Opt);
        let (script, form) =
            if is_opt { ("update_test_checks", " -S") } else { ("update_llc_test_checks", "") };
        // A flag stays on its line, and lit substitutes nothing in it.
        let flags = phizz_harness::plain::line(&quoted(flags)).replace('%', "%%");
        let mut text = format!(
            "; NOTE: Once the bug is fixed, utils/{script}.py writes the checks.\n\
             ; RUN: {tool} < %s {flags}{form} | FileCheck %s\n\n"
        );
        for line in program.lines() {
            text += &format!("{line}\n");
            let symbol = line.strip_prefix("define ").filter(|it| !it.contains("internal "));
            let name = symbol.and_then(|it| it.split_once('@')?.1.split('(').next());
            let is_plain = |name: &&str| {
                name.chars().all(|it| it.is_ascii_alphanumeric() || "_.".contains(it))
            };
            text.extend(name.filter(is_plain).map(|name| match is_opt {
                true => format!("; CHECK-LABEL: define {{{{.*}}}}@{name}(\n"),
                false => format!("; CHECK-LABEL: {name}:\n"),
            }));
        }
        text
    }

    /// Gives each function the processor and the features of its flags, if `llc` needs them to
    /// compile it at all. An older `opt` does not take the layout from the triple.
    pub(super) fn make_self_contained(&self, module: &mut Module, target: Target) {
        module.preamble.states_layout |= self.tool == Tool::Opt && self.release < Release(19);
        let is_needy =
            module.functions.values().any(is_scalable) || module.opaque_callees().next().is_some();
        let has_chosen = |function: &Function| function.annotations.has(&Meaning::Processor);
        if !is_needy || target.is_wave() || module.functions.values().any(has_chosen) {
            return;
        }
        let flags = [self.target_flags(target, None), self.flags.clone()].concat();
        for (option, attribute) in [("mcpu", "target-cpu"), ("mattr", "target-features")] {
            let value = settings::split(&flags, option).0.join(",");
            let is_plain = !value.is_empty() && !value.contains(['"', '\\', '\n']);
            let text = format!("\"{attribute}\"=\"{value}\"");
            for function in module.functions.values_mut().filter(|_| is_plain) {
                function.annotations.extend([Annotation::new(
                    Slot::Function,
                    Meaning::Processor,
                    &text,
                )]);
            }
        }
    }
}

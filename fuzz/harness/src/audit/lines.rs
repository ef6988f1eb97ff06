//! Turns the `RUN` lines of a round's files into the configurations that they are checked under.
//!
//! Each line that names the tool is reported, and each function of a file is listed under each of
//! its lines, if only as a skip. Lines of one file that come to the same flags count once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use phizz_ir::Triple;
use serde::Serialize;

use super::{Audit, Audited};
use crate::compiler::{Compiler, LitSettings, LitTool};
use crate::files::{Checked, Configuration, Round};
use crate::finding::serialise_path;
use crate::setup::Setup;
use crate::source::lit::{self, Invocation};
use crate::source::{ListedFile, Source, defined_functions, stated_triple};
use crate::{Error, Target, plain, workers};

/// Stands for the target of a line that is not honoured.
pub(super) const NO_TARGET: &str = "none";

/// What became of one call of the tool in a `RUN` line.
#[derive(Clone, Debug, Serialize)]
pub struct LineReport {
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    pub line: u32,
    pub flags: Vec<String>,
    pub left_out: Vec<String>,
    /// Why it was skipped.
    pub reason: Option<String>,
}

pub(super) struct Lines<'a> {
    tool: &'a dyn LitTool,
    /// By flags. Each remembers what it was found to take.
    compilers: BTreeMap<Vec<String>, Box<dyn Compiler>>,
}

impl<'a> Lines<'a> {
    pub fn new(tool: &'a dyn LitTool) -> Lines<'a> {
        Lines { tool, compilers: BTreeMap::new() }
    }

    /// Lists in `report` the functions under the lines that are not honoured.
    pub fn round<'r>(
        &'r mut self,
        sources: &'r [Source],
        audit: &Audit<'r>,
        report: &mut Checked,
        lines: &mut Vec<LineReport>,
    ) -> Result<Round<'r>, Error> {
        let mut files = Vec::new();
        for source in sources {
            let module = &source.program.module;
            let file = (&*source.path, &*source.bytes, module.preamble.triple.as_ref());
            let (honoured, reasons) =
                honoured_settings(self.tool, file, audit.check.targets, lines);
            let read = module.functions.values().map(|it| (it.name.clone(), it.line));
            let unread = module.skipped.iter().map(|it| (it.function.clone(), it.line));
            skip_all(&source.path, &Vec::from_iter(read.chain(unread)), &reasons, report);
            files.push((honoured, source));
        }
        // Files with the same lines then share their batches.
        files.sort_by(|left, right| left.0.cmp(&right.0));
        let mut all = Vec::from_iter(files.iter().flat_map(|file| &file.0));
        all.sort();
        all.dedup();
        for LitSettings { flags, .. } in &all {
            self.compilers.entry(flags.clone()).or_insert_with(|| self.tool.under(flags));
        }
        let compilers = Vec::from_iter(all.iter().map(|&it| (it, &*self.compilers[&it.flags])));
        let configure = |&(settings, compiler): &_| Ok(configuration(settings, compiler, audit));
        let configurations = workers::map(audit.check.jobs, &compilers, configure)?;
        let index = |settings| all.binary_search(&settings).expect("all are there");
        let files = files.iter().map(|(own, source)| (*source, own.iter().map(index).collect()));
        Ok(Round { configurations, files: files.collect(), keeps_failures: false })
    }

    /// A file that phizz cannot parse is bad input only if a line could be honoured, and the tool
    /// refuses the file too. Its functions are skipped in any case.
    pub fn skip_unread(
        &self,
        file: &ListedFile,
        error: Error,
        audit: &Audit,
        report: &mut Checked,
        audited: &mut Audited,
    ) {
        let Ok(bytes) = file.bytes() else { return audited.errors.push(error.to_string()) };
        let (honoured, mut reasons) = honoured_settings(
            self.tool,
            (&file.path, &bytes, stated_triple(&bytes).as_ref()),
            audit.check.targets,
            &mut audited.run_lines,
        );
        if let Some(LitSettings { flags, target, .. }) = honoured.first() {
            match self.tool.under(flags).compile_text(&bytes, *target) {
                Ok(_) => report.note(&file.path, 1, format!("phizz cannot read it: {error}")),
                Err(_) => audited.errors.push(error.to_string()),
            }
            reasons.push("phizz cannot read the file".into());
        }
        audited.files_read += 1;
        skip_all(&file.path, &defined_functions(&bytes), &reasons, report);
    }
}

/// The distinct settings of a file, and the distinct reasons why its other lines are skipped.
pub(crate) fn honoured_settings(
    tool: &dyn LitTool,
    (path, bytes, triple): (&Path, &[u8], Option<&Triple>),
    named: &[Target],
    lines: &mut Vec<LineReport>,
) -> (Vec<LitSettings>, Vec<String>) {
    let name = tool.name_in_tests();
    let mut invocations = lit::invocations(bytes, name);
    if invocations.is_empty() {
        let arguments = Err(match str::from_utf8(bytes) {
            Ok(_) => format!("the file has no RUN line for {name}"),
            Err(_) => "the file is not UTF-8 text".into(),
        });
        invocations.push(Invocation { line: 1, arguments });
    }
    let is_wanted = |settings: LitSettings| match settings.target {
        Some(it) if !named.is_empty() && !it.relatives().any(|it| named.contains(&it)) => {
            Err(format!("the RUN line is for {it}, which --target leaves out"))
        }
        _ => Ok(settings),
    };
    let (mut honoured, mut reasons) = (Vec::new(), Vec::new());
    let read = |Invocation { line, arguments }| {
        (line, arguments.and_then(|it| tool.settings(&it, triple)).and_then(is_wanted))
    };
    let all = Vec::from_iter(invocations.into_iter().map(read));
    let has_own = all.iter().flat_map(|it| &it.1).any(|it| it.substitution.is_none());
    let is_needed = |settings: LitSettings| {
        settings.substitution.clone().filter(|_| has_own).map_or(Ok(settings), Err)
    };
    for (line, settings) in all {
        let settings = settings.and_then(is_needed).map_err(|it| plain::line(&it));
        let LitSettings { flags, left_out, .. } = settings.clone().unwrap_or_default();
        let reason = settings.clone().err();
        lines.push(LineReport { file: path.into(), line, flags, left_out, reason });
        match settings {
            Ok(settings) => honoured.push(settings),
            Err(reason) => reasons.push(reason),
        }
    }
    // Of lines with the same flags, one that gets all that it asks for comes first.
    honoured.sort();
    honoured.dedup_by(|later, first| later.flags == first.flags);
    reasons.sort();
    reasons.dedup();
    (honoured, reasons)
}

fn skip_all(file: &Path, functions: &[(String, u32)], reasons: &[String], report: &mut Checked) {
    for (function, line) in functions {
        reasons.iter().for_each(|reason| report.skip(file, function, *line, NO_TARGET, reason));
    }
}

fn configuration<'a>(
    settings: &LitSettings,
    compiler: &'a dyn Compiler,
    audit: &Audit<'a>,
) -> Configuration<'a> {
    let (named, mut setup) = (audit.check.targets, Setup { compiler, ..audit.check.setup.clone() });
    let targets = match settings.target {
        Some(own) if named.is_empty() => Vec::from_iter(own.llvm.required.map(|_| own)),
        Some(own) if own.llvm.required.is_some() && named.contains(&own) => vec![own],
        Some(own) => own.relatives().filter(|it| named.contains(it)).collect(),
        None => named.into(),
    };
    setup.keep_promised_length(settings.target.into_iter().flat_map(Target::relatives));
    Configuration { setup, targets, is_lit: true, left_out: settings.left_out.first().cloned() }
}

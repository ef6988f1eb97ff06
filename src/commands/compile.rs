//! `phizz compile`.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use phizz_compilers::{ENGINE, Engine};
use phizz_engine::{Options, Trace};
use phizz_harness::Target;
use phizz_harness::source::Source;
use phizz_harness::verdict::Problem;
use phizz_ir::Program;
use phizz_ir::text::symbol;
use serde_json::{Map, Value};

use crate::arguments::{Compile, Emit};
use crate::output::{Output, Status, print, remark};

pub fn compile(arguments: Compile, output: &Output) -> anyhow::Result<Status> {
    let emit =
        arguments.emit.unwrap_or(if arguments.passes.is_some() { Emit::Ir } else { Emit::Asm });
    let destination = arguments.output.as_deref().filter(|&path| path != "-");
    super::refuse_overwrite(destination, std::slice::from_ref(&arguments.file), &ENGINE)?;
    let is_printed = destination.is_none() && !arguments.stats;
    ensure!(
        !(emit == Emit::Obj && is_printed && (output.is_json || std::io::stdout().is_terminal())),
        "an object is not text: name a file for it with -o"
    );
    let source = Source::read(&arguments.file)?;
    let context =
        phizz_ir::text::Context { layout: Some(Default::default()), ..Default::default() };
    let target = arguments.target.or(source.own_target());
    let (mut program, path) = (Program::clone(&*source.read_as(&context)?), source.path);
    let options =
        options(&arguments, target, &mut program).with_context(|| path.display().to_string())?;
    for skipped in &program.module.skipped {
        let (function, construct) = (symbol(&skipped.function), &skipped.construct);
        remark(&format!(
            "{}:{}: skipped {function}: outside the subset: {construct}",
            path.display(),
            skipped.line
        ));
    }
    ensure!(
        !program.module.functions.is_empty(),
        "{}: no function can be compiled",
        path.display()
    );

    let translated =
        translate(program.clone(), &options, emit, arguments.stats).or_else(|problem| {
            let rest = matches!(problem, Problem::Skip(_))
                .then(|| accepted_part(program, &options, emit, &path));
            translate(rest.flatten().ok_or(problem)?, &options, emit, arguments.stats)
        });
    let (code, mut fields) = match translated {
        Ok(translated) => translated,
        Err(Problem::Skip(cause)) => bail!("{}: {cause}", path.display()),
        Err(Problem::Failure(failure)) => {
            output.fail(&format!("{}: a bug in the engine: {}", path.display(), failure.detail));
            return Ok(Status::Finding);
        }
    };
    if let Some(destination) = destination {
        std::fs::write(destination, &code).with_context(|| destination.display().to_string())?;
    } else if is_printed && output.is_json {
        fields.insert("text".into(), String::from_utf8_lossy(&code).into());
    } else if is_printed {
        print(&code)?;
    }
    output.result(&fields, || {
        fields.iter().map(|(name, value)| format!("{name:<17}{value}\n")).collect()
    })?;
    Ok(Status::Fine)
}

fn options(
    arguments: &Compile,
    target: Option<Target>,
    program: &mut Program,
) -> anyhow::Result<Options> {
    let target = match (target, &program.headers.target) {
        (Some(target), _) => target,
        (None, Some(name)) => bail!("there is no target `{name}`"),
        (None, None) => {
            bail!("no `; target:` header or triple names a target, so --target is needed")
        }
    };
    arguments.engine.setup(&ENGINE).override_headers(&mut program.headers, target);
    let engine = Engine { passes: arguments.passes.clone(), ..arguments.engine.engine() };
    engine.configure(&program.headers, target).map_err(anyhow::Error::msg)
}

/// The functions that the engine takes, unless there is none. It names the others.
fn accepted_part(
    mut program: Program,
    options: &Options,
    emit: Emit,
    path: &Path,
) -> Option<Program> {
    let (module, mut kept, mut remarks) = (&program.module, Vec::new(), Vec::new());
    for (id, function) in &module.functions {
        let alone = Program { module: module.extract(id).0, ..Program::default() };
        match translate(alone, options, emit, false) {
            Err(Problem::Skip(cause)) => remarks.push(format!(
                "{}:{}: skipped {}: {cause}",
                path.display(),
                function.line,
                symbol(&function.name)
            )),
            _ => kept.push(id),
        }
    }
    kept.first()?;
    remarks.iter().for_each(|text| remark(text));
    let with_functions = module.globals_with_functions();
    let unused = Vec::from_iter(
        module.unused_globals().into_iter().filter(|it| !with_functions.contains(it)),
    );
    let (module, moved) = module.extract_with(&kept, &unused);
    program.runs.retain_mut(|run| {
        kept.binary_search(&run.function).map(|index| run.function = moved[index]).is_ok()
    });
    Some(Program { module, ..program })
}

/// The bytes to write, and the statistics if they are wanted.
fn translate(
    mut program: Program,
    options: &Options,
    emit: Emit,
    wants_statistics: bool,
) -> Result<(Vec<u8>, Map<String, Value>), Problem> {
    Engine::guard(&mut Trace::default(), |trace| {
        let (mut code, mut fields) = (Vec::new(), Map::new());
        if emit != Emit::Ir || wants_statistics {
            let compiled = phizz_engine::compile(program.module.clone(), options, trace)?;
            code = if emit == Emit::Obj { compiled.object() } else { compiled.assembly().into() };
            let statistics = compiled.statistics();
            let counts = [
                ("instructions", statistics.instructions),
                ("moves", statistics.moves),
                ("prefixes", statistics.prefixes),
                ("spills", statistics.spills),
                ("reloads", statistics.reloads),
                ("code_bytes", statistics.code_bytes),
            ];
            if wants_statistics {
                fields.extend(counts.map(|(name, count)| (name.into(), count.into())));
                if options.target.lanes().is_some() {
                    fields.insert("scalar_registers".into(), statistics.scalar_registers.into());
                }
            }
        }
        if emit == Emit::Ir {
            phizz_engine::optimise(&mut program.module, options, trace)?;
            code = program.to_string().into();
        }
        Ok((code, fields))
    })
}

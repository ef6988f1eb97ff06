//! `phizz reduce`.

use anyhow::ensure;
use phizz_harness::reduce::{Reduction, Script};

use crate::arguments::Reduce;
use crate::output::{Output, Status, count, progress_bar};

const UNDEFINED: &str = "phizz cannot run the result, so it may have undefined behaviour.\n";

pub fn reduce(arguments: Reduce, output: &Output) -> anyhow::Result<Status> {
    ensure!(
        arguments.output != *"-" && (arguments.output.is_file() || !arguments.output.exists()),
        "{}: the output must be an ordinary file, which is replaced at each step",
        arguments.output.display()
    );
    let compiler = arguments.subject.compiler(arguments.target.as_slice())?;
    let inputs = Vec::from_iter(arguments.test.iter().chain([&arguments.file]).cloned());
    super::refuse_overwrite(Some(&arguments.output), &inputs, &*compiler)?;
    let bar = progress_bar(0);
    let reduction = Reduction {
        setup: &arguments.subject.setup(&*compiler),
        input: &arguments.file,
        output: &arguments.output,
        target: arguments.target,
        progress: &|instructions| {
            let most = bar.length().unwrap_or(0).max(instructions as u64);
            bar.set_length(most);
            bar.set_position(most - instructions as u64);
            bar.set_message(count(instructions as u64, "instruction"));
        },
        verifiers: &phizz_compilers::verifiers,
    };
    let reduced = match &arguments.test {
        Some(script) => reduction.with_script(Script::new(script, &arguments.test_arg)?),
        None => reduction.with_compiler(),
    };
    bar.finish_and_clear();
    let reduced = reduced?;
    output.result(&reduced, || {
        format!(
            "{}Reduced {} to {} in {}, and wrote {}.\n{}",
            reduced.finding.as_ref().map(|finding| format!("{finding}\n\n")).unwrap_or_default(),
            count(reduced.instructions_before as u64, "instruction"),
            reduced.instructions_after,
            count(reduced.tests, "test"),
            reduced.file.display(),
            if reduced.is_defined { "" } else { UNDEFINED },
        )
    })?;
    Ok(Status::Fine)
}

//! The `phizz` command: arguments and printing.

mod arguments;
mod commands;
mod output;

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Parser;

use crate::arguments::{Arguments, Command};
use crate::output::{Output, Status};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => {
            let mut own_arguments = std::env::args_os().take_while(|argument| argument != "--");
            if error.use_stderr() && own_arguments.any(|argument| argument == "--json") {
                let message = error.to_string();
                let output = Output { is_json: true };
                return output.fail(message.trim_start_matches("error: ").trim_end()).into();
            }
            error.exit()
        }
    };
    let output = Output { is_json: arguments.json };
    let status = phizz_harness::watch::unless_halted(|| dispatch(arguments.command, &output));
    status.unwrap_or_else(|error| output.fail(&format!("{error:#}"))).into()
}

fn dispatch(command: Command, output: &Output) -> anyhow::Result<Status> {
    // A file past its limit is then an error, like a full disk.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::new(AtomicBool::new(false)))?;
    match command {
        Command::Fuzz(arguments) => commands::fuzz(arguments, output),
        Command::Check(arguments) => commands::check(arguments, output),
        Command::Run(arguments) => commands::run(arguments, output),
        Command::Gen(arguments) => commands::generate(arguments, output),
        Command::Compile(arguments) => commands::compile(arguments, output),
        Command::Reduce(arguments) => commands::reduce(arguments, output),
        Command::Report(arguments) => commands::report(arguments, output),
        Command::Completions { shell } => commands::completions(shell, output),
        Command::Features => commands::features(output),
        Command::Faults => commands::faults(output),
        Command::Verify(arguments) => commands::verify(arguments, output),
        Command::Doctor => commands::doctor(output),
    }
}

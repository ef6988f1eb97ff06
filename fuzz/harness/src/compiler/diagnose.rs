//! Tells an outside compiler's refusal from its crash, and both from trouble with the machine.

use std::io;

use nix::sys::signal::Signal;

use super::tool::{End, Run};
use crate::verdict::{Failure, Kind, Problem, generalise};

/// How compilers say that a valid program is beyond them.
const REFUSALS: [&str; 12] = [
    "cannot select",
    "unable to legalize",
    "unable to translate",
    "unable to lower",
    "unable to map",
    "do not know how to",
    "don't know how to",
    "unsupported",
    "not supported",
    "not implemented",
    "unimplemented",
    "ran out of registers",
];
const SHORTAGES: [&str; 6] = [
    "out of memory",
    "bad_alloc",
    "allocation failed",
    "memory allocation of",
    "no space left",
    "disk quota",
];
/// A driver may end with an ordinary status after these.
const CRASH_REPORTS: [&str; 4] =
    ["llvm error", "stack dump", "internal compiler error", "panicked at"];
const MOST_LINES: usize = 12;

/// The compiler's output. A problem quotes its messages, which may name the function at fault.
pub fn output_of(run: io::Result<Run>) -> Result<Vec<u8>, Problem> {
    let Run { end, messages } =
        run.map_err(|cause| Problem::Skip(format!("cannot run the compiler: {cause}")))?;
    let skip = |cause: &str| Err(Problem::Skip(format!("{cause}\n{messages}")));
    let lowered = messages.to_lowercase();
    let is_cause = |line: &&str| {
        line.to_lowercase().contains("error")
            || ["Assertion", "UNREACHABLE", "panicked"].iter().any(|it| line.contains(it))
    };
    let said = messages.lines().take_while(|line| !line.starts_with("Stack dump"));
    let cause = said.clone().find(is_cause);
    let (kind, how) = match end {
        End::Success(Some(output)) => return Ok(output),
        End::Success(None) => return skip("the compiler wrote no output"),
        End::Late(seconds) => (Kind::Hang, format!("runs for more than {seconds} s")),
        _ if let Some(shortage) = SHORTAGES.iter().find(|&it| lowered.contains(it)) => {
            return skip(&format!("the compiler stops: {shortage}"));
        }
        End::Signal(
            Signal::SIGKILL | Signal::SIGTERM | Signal::SIGINT | Signal::SIGHUP | Signal::SIGXFSZ,
        ) => {
            return skip("the compiler was killed");
        }
        _ if let Some(refusal) = cause
            .and_then(|cause| REFUSALS.iter().find(|&it| cause.to_lowercase().contains(it))) =>
        {
            return skip(&format!("the compiler refuses: {refusal}"));
        }
        End::Status(status) if !CRASH_REPORTS.iter().any(|&it| lowered.contains(it)) => {
            let words =
                cause.or(said.clone().next()).map_or(format!("status {status}"), generalise);
            return skip(&format!("the compiler refuses: {words}"));
        }
        End::Status(status) => (Kind::Crash, format!("ends with status {status}")),
        End::Signal(signal) => (Kind::Crash, format!("dies of {signal}")),
    };
    let symptom = match (kind, cause) {
        (Kind::Hang, _) => "the compiler does not finish".into(),
        (_, Some(cause)) => generalise(cause),
        (_, None) => {
            innermost_frame(&messages).map_or(how.clone(), |frame| format!("{how} at {frame}"))
        }
    };
    let is_telling = |line: &&str| {
        !["Program arguments", "PLEASE submit", " 0x0000"].iter().any(|it| line.contains(it))
    };
    let quoted = Vec::from_iter(messages.lines().filter(is_telling).take(MOST_LINES)).join("\n");
    let detail = format!("the compiler {how}\n{quoted}");
    Err(Failure::new(kind, symptom, detail.trim_end())
        .in_pass(running_pass(&messages).unwrap_or_default())
        .into())
}

/// The old pass manager puts the name in single quotes, and the new one in double quotes.
fn running_pass(messages: &str) -> Option<&str> {
    messages.rsplit_once("Running pass ")?.1.split(['\'', '"', '<']).nth(1)
}

fn innermost_frame(messages: &str) -> Option<&str> {
    let names = messages
        .lines()
        .filter_map(|line| line[line.find(" llvm::")? + 1..].split(['(', '<']).next());
    names.into_iter().find(|name| !name.starts_with("llvm::sys::"))
}

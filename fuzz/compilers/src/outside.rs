//! Tells an outside compiler's refusal from its crash, and both from trouble with the machine.
//!
//! A signal or a crash report is a crash, whatever else the compiler says. The only exceptions are
//! the exact messages listed here. Any other failing status is a diagnostic, and so a skip.

use std::io;

use nix::sys::signal::Signal;
use phizz_harness::compiler::Compiler;
use phizz_harness::tool::messages::{is_assertion, own_lines};
use phizz_harness::tool::{End, Run};
use phizz_harness::verdict::{Failure, Kind, Pass, Problem, Skip, generalise};
use phizz_harness::{Error, watch};

/// How LLVM's tools and clang start the message of `report_fatal_error`.
const FATAL_ERRORS: [&str; 2] = ["LLVM ERROR: ", "fatal error: error in backend: "];
/// The fatal errors with which an instruction selector says that it has no rule: those of
/// `SelectionDAGISel::CannotYetSelect`, of GlobalISel's four stages, and of `-fast-isel-abort`.
/// The last three answer attributes that cannot be met, and LLVM's own tests expect them to abort.
const REFUSALS: [&str; 16] = [
    "Cannot select",
    "cannot select",
    "unable to legalize instruction",
    "unable to map instruction",
    "unable to lower arguments",
    "unable to lower function",
    "unable to translate basic block",
    "unable to translate constant",
    "unable to translate in big endian mode",
    "unable to translate instruction",
    "unable to translate memop",
    "FastISel didn't lower all arguments",
    "FastISel missed",
    "failed to perform tail call elimination on a call site marked musttail",
    "unsupported GC",
    "Unsupported code-model for hardened jump-table",
];
/// The lines with which LLVM and the C++ library abort when they get no memory.
const MEMORY_SHORTAGES: [&str; 2] = [
    "LLVM ERROR: out of memory",
    "terminate called after throwing an instance of 'std::bad_alloc'",
];
/// In lower case, what shows that one of the compiler's own checks failed, besides an assertion.
const FAILED_CHECKS: [&str; 6] = [
    "*** bad machine code",
    "unreachable executed",
    "panicked at",
    "assertionerror",
    "internal compiler error",
    "sanitizer: ",
];
/// In lower case, what a crash handler or a shell says. A driver may then end with any status.
const CRASH_REPORTS: [&str; 5] =
    ["bug report", "report this bug", "stack dump:", "segmentation fault", "terminate called"];
/// With these a shell says that it cannot run a program, and the loader that a library is missing.
pub const NOT_RUN: [i32; 2] = [126, 127];
const MOST_LINES: usize = 12;

/// The compiler's output. A problem quotes its messages, which may name the function at fault.
pub fn output_of(run: io::Result<Run>) -> Result<Vec<u8>, Problem> {
    let outage = |cause: String| {
        Problem::from(Skip::Interrupted(watch::halt(Error::Outage(cause)).to_string()))
    };
    let Run { end, messages } = run.map_err(|cause| outage(cause.to_string()))?;
    let skip =
        |cause: &str| Err(Skip::Refused { cause: cause.into(), message: messages.clone() }.into());
    let said = own_lines(&messages);
    let failed_check = said.iter().copied().find(|line| is_failed_check(line));
    let fatal_error = said.iter().copied().find(|line| fatal_message(line).is_some());
    let error = said.iter().copied().find(|line| line.to_lowercase().contains("error"));
    let has_report = said.iter().any(|line| mentions(line, &CRASH_REPORTS));
    let is_reported = has_report || failed_check.is_some();
    let is_deliberate =
        failed_check.is_none() && matches!(end, End::Status(_) | End::Signal(Signal::SIGABRT));

    let (kind, how) = match end {
        End::Late(seconds) => (Kind::Hang, format!("runs for more than {seconds} s")),
        End::Success(_) if is_reported => (Kind::Crash, "ends with status 0".into()),
        End::Success(Some(output)) => return Ok(output),
        End::Success(None) => return skip("the compiler wrote no output"),
        End::Signal(Signal::SIGKILL | Signal::SIGTERM | Signal::SIGINT | Signal::SIGHUP)
            if failed_check.is_none() && fatal_error.is_none() =>
        {
            return Err(Skip::Interrupted("the compiler was killed".into()).into());
        }
        _ if is_deliberate && said.iter().any(|line| is_lack_of_memory(line)) => {
            return skip("the compiler runs out of memory");
        }
        _ if is_deliberate && let Some(refusal) = fatal_error.and_then(refusal) => {
            return skip(&format!("the compiler refuses: {}", refusal.to_lowercase()));
        }
        End::Status(status) if !is_reported => {
            let first = fatal_error.or(error).or(said.first().copied());
            let first = first.map_or(format!("status {status}"), String::from);
            if NOT_RUN.contains(&status) {
                return Err(outage(format!("the compiler cannot be run: {first:.200}")));
            }
            return skip(&format!("the compiler refuses: {}", generalise(&first)));
        }
        End::Status(status) => (Kind::Crash, format!("ends with status {status}")),
        End::Signal(signal) => (Kind::Crash, format!("dies of {signal}")),
    };
    // An error that a crash report follows was not fatal, and may be about another function.
    let symptom = match (kind, failed_check.or(fatal_error).or(error.filter(|_| !has_report))) {
        (Kind::Hang, _) => "the compiler does not finish".into(),
        (_, Some(cause)) => generalise(cause),
        (_, None) => {
            innermost_frame(&messages).map_or(how.clone(), |frame| format!("{how} at {frame}"))
        }
    };
    let is_telling = |line: &&str| {
        !["Program arguments", "PLEASE submit", "without symbol names", " 0x0000"]
            .iter()
            .any(|it| line.contains(it))
    };
    let quoted = Vec::from_iter(messages.lines().filter(is_telling).take(MOST_LINES)).join("\n");
    let detail = format!("the compiler {how}\n{quoted}");
    let pass = running_pass(&messages).map(Pass::named);
    Err(Failure { pass, ..Failure::new(kind, symptom, detail.trim_end()) }.into())
}

fn mentions(line: &str, phrases: &[&str]) -> bool {
    let line = line.to_lowercase();
    phrases.iter().any(|phrase| line.contains(phrase))
}

fn is_failed_check(line: &str) -> bool {
    is_assertion(line) || mentions(line, &FAILED_CHECKS)
}

fn is_lack_of_memory(line: &str) -> bool {
    let is_rusts = line.starts_with("memory allocation of ") && line.ends_with(" bytes failed");
    is_rusts || MEMORY_SHORTAGES.contains(&line)
}

fn fatal_message(line: &str) -> Option<&str> {
    FATAL_ERRORS.iter().find_map(|start| Some(line.split_once(start)?.1))
}

fn refusal(line: &str) -> Option<&'static str> {
    let message = fatal_message(line)?;
    let is_whole = |rest: &str| {
        rest.is_empty()
            || [":", " (in ", " call", " terminator"].iter().any(|it| rest.starts_with(it))
    };
    REFUSALS.into_iter().find(|words| message.strip_prefix(words).is_some_and(is_whole))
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

/// Whether a compiler was asked for position-independent code in the words of
/// `llc` or of a C compiler. The last such word counts.
pub fn is_position_independent(compiler: &dyn Compiler) -> bool {
    let words =
        compiler.name().split_whitespace().chain(compiler.flags().iter().map(String::as_str));
    let words = Vec::from_iter(
        words.flat_map(|word| word.split('=')).map(|word| word.trim_start_matches('-')),
    );
    let choice = |pair: &[&str; 2]| match *pair {
        ["relocation-model", model] => Some(model == "pic"),
        [_, "fpic" | "fPIC" | "fpie" | "fPIE"] => Some(true),
        [_, "fno-pic" | "fno-PIC" | "fno-pie" | "fno-PIE"] => Some(false),
        _ => None,
    };
    words.array_windows().rev().find_map(choice).unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str =
        "PLEASE submit a bug report to the tracker.\nStack dump:\n0.\tProgram arguments";
    const ABORT: End = End::Signal(Signal::SIGABRT);

    fn diagnose(end: End, messages: &str) -> Result<Vec<u8>, Problem> {
        output_of(Ok(Run { end, messages: messages.replace("REPORT", REPORT) }))
    }

    #[test]
    fn an_abort_an_assertion_or_a_report_is_a_crash_whatever_its_words() {
        for (end, messages) in [
            (ABORT, "LLVM ERROR: Do not know how to split the result of this operator!\nREPORT"),
            (ABORT, "LLVM ERROR: unsupported relocation\nREPORT"),
            (ABORT, "LLVM ERROR: Cannot select a register class\nREPORT"),
            (ABORT, "LLVM ERROR: out of memory operands"),
            (ABORT, "error: cannot select: not implemented"),
            (ABORT, "llc: a.cpp:1: Assertion `x && \"out of memory\"' failed."),
            (ABORT, "LLVM ERROR: Cannot select: t1\nllc: a.cpp:1: Assertion `x' failed."),
            (ABORT, "warning: unable to legalize instruction: G_ADD\nREPORT"),
            (End::Signal(Signal::SIGSEGV), "LLVM ERROR: Cannot select: t1"),
            (End::Signal(Signal::SIGSEGV), "LLVM ERROR: out of memory"),
            (End::Status(1), "Assertion failed: (unsupported), function f, file a.c, line 1."),
            (End::Status(1), "Unimplemented\nUNREACHABLE executed at a.cpp:1!"),
            (End::Status(1), "==1==ERROR: AddressSanitizer: heap-use-after-free"),
            (End::Status(4), "a.c:1: internal compiler error: not supported"),
            (End::Status(70), "fatal error: error in backend: unsupported\nREPORT"),
            (End::Status(101), "thread 'main' panicked at a.rs:1:\nnot implemented"),
            (End::Success(None), "REPORT"),
            (End::Success(Some(vec![1])), "Assertion `x' failed."),
        ] {
            let result = diagnose(end, messages);
            let is_crash = matches!(&result, Err(Problem::Failure(it)) if it.kind == Kind::Crash);
            assert!(is_crash, "{messages}: {result:?}");
        }
    }

    #[test]
    fn a_known_refusal_or_a_diagnostic_is_a_skip() {
        let quoting =
            "error: expected type\n  call void @\"Assertion x failed, bug report\"()\n    ^";
        for (end, messages, cause) in [
            (ABORT, "LLVM ERROR: Cannot select: t1\nREPORT", "refuses: cannot select"),
            (End::Status(70), "fatal error: error in backend: Cannot select: t1\nREPORT", "select"),
            (ABORT, "LLVM ERROR: unable to legalize instruction: G_ADD\nREPORT", "legalize"),
            (ABORT, "LLVM ERROR: out of memory\nAllocation failed\nREPORT", "out of memory"),
            (ABORT, "memory allocation of 8 bytes failed", "out of memory"),
            (End::Status(1), "LLVM ERROR: 64-bit code requested on a subtarget", "subtarget"),
            (End::Status(1), "error: in function __assert_fail: SSE register return", "SSE"),
            (End::Status(1), quoting, "expected type"),
            (End::Signal(Signal::SIGKILL), "", "was killed"),
        ] {
            let result = diagnose(end, messages);
            let is_skip =
                matches!(&result, Err(Problem::Skip(it)) if it.to_string().contains(cause));
            assert!(is_skip, "{messages}: {result:?}");
        }
    }
}

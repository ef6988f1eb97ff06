//! What an outside program says of itself.

use nix::sys::signal::Signal;

use super::{End, Run};

/// The C library's words for `ENOSPC` and `EDQUOT`.
const SPACE_SHORTAGES: [&str; 2] = ["No space left on device", "Disk quota exceeded"];

/// What shows that a program failed because it could not write.
pub fn lack_of_space(Run { end, messages }: &Run) -> Option<&'static str> {
    match end {
        End::Signal(Signal::SIGXFSZ) => Some("a file passes the limit on its size"),
        End::Status(_) | End::Signal(Signal::SIGABRT) | End::Success(None) => {
            let said = own_lines(messages);
            let is_said = |words: &&str| said.iter().any(|line| line.contains(words));
            let is_crash = said.iter().any(|line| is_assertion(line));
            SPACE_SHORTAGES.into_iter().find(is_said).filter(|_| !is_crash)
        }
        _ => None,
    }
}

/// The lines up to a stack dump, but for those that quote the program: one that a caret points
/// into, or one with a string of the IR.
pub fn own_lines(messages: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    for line in messages.lines().filter(|line| !line.contains("] c\"")) {
        if line.contains('^') && line.trim_matches([' ', '\t', '|', '^', '~']).is_empty() {
            lines.pop();
            continue;
        }
        lines.push(line);
        if line.starts_with("Stack dump") {
            break;
        }
    }
    lines
}

/// Whole words count, so that a name such as `__assert_fail` does not.
pub fn is_assertion(line: &str) -> bool {
    let has = |wanted: &[&str]| {
        let mut words = line.split([' ', ':', '.', ',', '!']);
        words.any(|word| wanted.iter().any(|it| word.eq_ignore_ascii_case(it)))
    };
    has(&["assertion", "assert"]) && has(&["failed", "failure"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_that_speaks_of_space_is_no_full_disk() {
        let lacks_space = |messages: &str| {
            lack_of_space(&Run { end: End::Signal(Signal::SIGABRT), messages: messages.into() })
        };
        assert!(lacks_space("LLVM ERROR: IO failure: No space left on device").is_some());
        assert!(lacks_space("Assertion `x && \"No space left on device\"' failed.").is_none());
    }
}

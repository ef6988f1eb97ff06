//! How a person runs a compiler without phizz.

use phizz_ir::Release;

/// In the words of a command, these stand for the paths of its input and its output.
pub const INPUT: &str = "{in}";
pub const OUTPUT: &str = "{out}";

/// What a script needs to compile one case.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The program, and then its arguments.
    pub words: Vec<String>,
    /// All that it is given.
    pub text: String,
    /// The same for each older release that needs another text, the newest first.
    pub older_texts: Vec<(Release, String)>,
    /// Its limit on CPU time.
    pub seconds: u64,
    /// If it writes IR, a command that makes an object of that, and does not optimise.
    pub back_end: Option<Vec<String>>,
}

/// The lines of a text that say what it does.
pub fn without_layout(text: &str) -> String {
    let is_idle = |line: &str| {
        line.is_empty() || line.starts_with(';') || line.starts_with("target datalayout")
    };
    text.lines().filter(|line| !is_idle(line)).flat_map(|line| [line, "\n"]).collect()
}

/// A case as the compiler's maintainers would have it.
#[derive(Clone, Debug)]
pub struct Exhibit {
    /// The program that `command` reads, with nothing of phizz in it.
    pub program: String,
    /// The file that holds it, unless that is the reproducer.
    pub file: Option<&'static str>,
    /// A program by its usual name, and its flags.
    pub command: Vec<String>,
    /// Whether those only choose the target.
    pub has_default_flags: bool,
    /// What that prints, and its language.
    pub output: Option<(String, &'static str)>,
    /// Opens the program and the flags in Compiler Explorer.
    pub link: String,
    /// A regression test to start from.
    pub test: String,
}

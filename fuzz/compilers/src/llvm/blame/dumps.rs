//! Reads the modules that `llc` prints between its passes.

const HEADING: &str = "*** IR Dump After ";

pub const FLAGS: [&str; 3] =
    ["-print-before=pre-isel-intrinsic-lowering", "-print-after-all", "-print-module-scope"];

pub struct Dumps<'a> {
    /// The module as the first pass got it.
    pub input: &'a str,
    all: Vec<Dump<'a>>,
}

struct Dump<'a> {
    /// Such as "CodeGen Prepare".
    name: &'a str,
    /// What `-stop-after` calls the pass, such as `codegenprepare`, or else its name.
    argument: &'a str,
    /// Unless it is of machine code.
    module: Option<&'a str>,
}

impl<'a> Dumps<'a> {
    pub fn read(messages: &'a str) -> Dumps<'a> {
        let dump = |part: &'a str| {
            let (heading, body) = part.split_once('\n')?;
            let title = heading.split_once(" ***")?.0;
            let named = title.strip_suffix(')').and_then(|title| title.rsplit_once(" ("));
            let (name, argument) = named.unwrap_or((title, title));
            let body = trimmed(body);
            Some(Dump { name, argument, module: body.starts_with("; ModuleID").then_some(body) })
        };
        let mut parts = messages.split(HEADING);
        let input = parts.next().and_then(|part| Some(&part[part.find("; ModuleID")?..]));
        Dumps { input: trimmed(input.unwrap_or_default()), all: parts.filter_map(dump).collect() }
    }

    /// Each run of an IR pass, with the module that it left if it changed that.
    pub fn ir(&self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let dumps = self.all.iter().filter_map(|dump| Some((dump.argument, dump.module?)));
        dumps.scan(self.input, |last, (pass, module)| {
            Some((pass, (std::mem::replace(last, module) != module).then_some(module)))
        })
    }

    pub fn argument_of<'n>(&'n self, name: &'n str) -> &'n str {
        self.all.iter().find(|dump| dump.name == name).map_or(name, |dump| dump.argument)
    }
}

/// The next heading may start as a comment.
fn trimmed(body: &str) -> &str {
    body.trim_end_matches([' ', '#', ';', '\n'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_has_its_argument_and_any_module_that_it_changed() {
        let dumps = Dumps::read(
            "*** IR Dump After Expand memcmp() to loads (expand-memcmp) *** (function: f)\n; ModuleID a\n\
             *** IR Dump After Nameless ***\n; ModuleID a\n\
             # *** IR Dump After Peephole Optimizations (peephole-opt) ***:\n# Machine code\n\
             *** IR Dump After CodeGen Prepare (codegenprepare) ***\n; ModuleID b\n\
             *** IR Dump After Cut short",
        );
        let expected = [
            ("expand-memcmp", Some("; ModuleID a")),
            ("Nameless", None),
            ("codegenprepare", Some("; ModuleID b")),
        ];
        assert_eq!(Vec::from_iter(dumps.ir()), expected);
        assert_eq!(dumps.argument_of("Peephole Optimizations"), "peephole-opt");
    }
}

//! The `RUN` lines of a test for LLVM's `lit`, as far as they concern one tool.
//!
//! Nothing here is run. A line counts only if it gives the tool the file itself, as it stands, and
//! expects the tool to succeed. Any other line that names the tool comes with the reason why not.

/// Programs that pass a file on with the meaning that it has.
const CONDUITS: [&str; 3] = ["cat", "llvm-as", "llvm-dis"];
const THIS_FILE: &str = "%s";

/// One call of the tool.
#[derive(Debug, PartialEq, Eq)]
pub struct Invocation {
    /// Where its `RUN` line starts.
    pub line: u32,
    /// Without the input and redirections, or else why it cannot be honoured.
    pub arguments: Result<Vec<String>, String>,
}

/// The calls of `tool` in a file, in order.
pub fn invocations(file: &[u8], tool: &str) -> Vec<Invocation> {
    let text = String::from_utf8_lossy(file);
    let (mut found, mut may_fail, mut open) = (Vec::new(), false, None);
    for (number, line) in (1..).zip(text.lines()) {
        if let Some((_, command)) = line.split_once("RUN:") {
            let (line, mut whole): (u32, String) = open.take().unwrap_or((number, String::new()));
            whole += command.trim();
            if whole.ends_with('\\') {
                whole.pop();
                open = Some((line, whole + " "));
            } else {
                found.extend(calls(&whole, tool).map(|arguments| Invocation { line, arguments }));
            }
        } else if line.contains("XFAIL:") {
            may_fail = true;
        } else if line.trim_end().ends_with(" END.") {
            break;
        }
    }
    let unfinished = Err("the RUN line is continued, but no other follows".into());
    found.extend(open.map(|(line, _)| Invocation { line, arguments: unfinished }));
    for invocation in found.iter_mut().filter(|_| may_fail) {
        invocation.arguments = Err("the test is marked XFAIL".into());
    }
    found
}

/// One program of a pipeline.
#[derive(Default)]
struct Stage {
    words: Vec<String>,
    /// The file after `<`.
    input: Option<String>,
}

impl Stage {
    fn reads_this_file(&self) -> bool {
        let is_input = |pair: &[String; 2]| pair[1] == THIS_FILE && pair[0] != "-o";
        self.input.as_deref() == Some(THIS_FILE) || self.words.array_windows().any(is_input)
    }
}

fn calls(command: &str, tool: &str) -> impl Iterator<Item = Result<Vec<String>, String>> {
    let is_letter = |letter: char| letter.is_alphanumeric() || "-.".contains(letter);
    let names_tool = |text: &str| text.split(|it| !is_letter(it)).any(|word| word == tool);
    let refuse = |reason: &str| Vec::from_iter(names_tool(command).then(|| Err(reason.into())));
    let pipelines = match pipelines(command) {
        _ if command.contains("%if") => return refuse("the RUN line depends on `%if`").into_iter(),
        Ok(pipelines) => pipelines,
        Err(reason) => return refuse(reason).into_iter(),
    };
    let mut found = Vec::new();
    for stages in &pipelines {
        for (index, stage) in stages.iter().enumerate() {
            match stage.words.first().map(String::as_str) {
                Some(first) if first == tool => {
                    found.push(arguments(stage, &stages[..index], tool))
                }
                Some("not") if stage.words.iter().any(|word| word == tool) => {
                    found.push(Err(format!("the RUN line expects {tool} to fail")))
                }
                Some(first)
                    if stage.words.iter().any(|word| word == tool) && first == "env"
                        || first.starts_with('%') && names_tool(first) =>
                {
                    found.push(Err(format!("the RUN line starts {tool} through `{first}`")))
                }
                _ => {}
            }
        }
    }
    found.into_iter()
}

/// `earlier` are the stages before it in its pipeline.
fn arguments(stage: &Stage, earlier: &[Stage], tool: &str) -> Result<Vec<String>, String> {
    if !stage.reads_this_file() {
        let mut programs = earlier.iter().filter_map(|it| it.words.first());
        if let Some(program) = programs.rfind(|it| !CONDUITS.contains(&it.as_str())) {
            return Err(format!("the RUN line gives {tool} the output of `{program}`"));
        } else if stage.input.is_some() || !earlier.first().is_some_and(Stage::reads_this_file) {
            return Err(format!("the RUN line gives {tool} another file"));
        }
    }
    if stage.words.iter().any(|word| word.contains("%{")) {
        return Err("the RUN line has a substitution of the test's own".into());
    }
    let is_input = |word: &&String| *word == THIS_FILE || *word == "-";
    Ok(stage.words[1..].iter().filter(|word| !is_input(word)).cloned().collect())
}

fn pipelines(command: &str) -> Result<Vec<Vec<Stage>>, &'static str> {
    let mut pipelines = vec![vec![Stage::default()]];
    let mut redirection = None;
    for (text, operator) in pieces(command) {
        let stages = pipelines.last_mut().expect("there is always a pipeline");
        let stage = stages.last_mut().expect("there is always a stage");
        let mut words = shlex::split(text).ok_or("the RUN line has an open quote")?.into_iter();
        let place = redirection.take().and_then(|it| Some((it, words.next()?)));
        if let Some(("<", file)) = place {
            stage.input = Some(file);
        }
        stage.words.extend(words);
        match operator {
            "||" => return Err("the RUN line allows a failure"),
            "|" | "|&" => stages.push(Stage::default()),
            "&&" | ";" | "&" => pipelines.push(vec![Stage::default()]),
            _ => redirection = Some(operator),
        }
    }
    Ok(pipelines)
}

/// The text between the shell's operators, each with the operator that follows it.
fn pieces(command: &str) -> Vec<(&str, &'static str)> {
    /// No operator comes after one that it starts with.
    const OPERATORS: [&str; 14] =
        ["||", "|&", "|", "&&", "&>", "&", ";", "<", " 2>>", " 2>&", " 2>", ">>", ">&", ">"];
    let (mut pieces, mut start, mut quote) = (Vec::new(), 0, None);
    let mut letters = command.char_indices();
    while let Some((at, letter)) = letters.next() {
        match (letter, quote) {
            _ if at < start => {}
            ('\\', None | Some('"')) => _ = letters.next(),
            ('\'' | '"', None) => quote = Some(letter),
            (_, Some(open)) => quote = quote.filter(|_| letter != open),
            (_, None) => {
                if let Some(operator) = OPERATORS.iter().find(|it| command[at..].starts_with(**it))
                {
                    pieces.push((&command[start..at], *operator));
                    start = at + operator.len();
                }
            }
        }
    }
    pieces.push((&command[start..], ""));
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> Vec<String> {
        let show = |it: Invocation| it.arguments.map_or_else(|why| why, |words| words.join("·"));
        invocations(text.as_bytes(), "llc").into_iter().map(show).collect()
    }

    #[test]
    fn a_line_gives_the_arguments_without_input_and_redirections() {
        for (text, arguments) in [
            ("; RUN: llc < %s -O1 | FileCheck %s", "-O1"),
            (";RUN: llc -O1 <%s 2>&1|FileCheck %s --check-prefix=llc", "-O1"),
            ("; RUN: llc -O2 %s >%t.s 2> %t.err && cat %t.s", "-O2"),
            (
                "; RUN: llc -O1 \\\r\n; a remark\n; RUN:  --mcpu a %s \\\n; RUN: | cat",
                "-O1·--mcpu·a",
            ),
            ("; RUN: llc '-a=b<c;d>|e' -f=\"g h\" %s", "-a=b<c;d>|e·-f=g h"),
            ("; RUN: rm -f %t; cat %s | llvm-as | llc - -O3", "-O3"),
            ("; RUN: llc %s | not grep x\n; END.\n; RUN: llc -O0 %s", ""),
        ] {
            assert_eq!(read(text), [arguments], "{text}");
        }
        assert_eq!(read("; RUN: opt -S %s | FileCheck --check-prefix=llc %s"), [""; 0]);
    }

    #[test]
    fn a_line_that_cannot_be_honoured_says_why() {
        for (text, reason) in [
            ("; RUN: not --crash llc < %s", "to fail"),
            ("; RUN: llc < %s\n; XFAIL: *", "XFAIL"),
            ("; RUN: sed 's/a|b/c/' %s | llc", "output of `sed`"),
            ("; RUN: opt < %s | llvm-dis | llc", "output of `opt`"),
            ("; RUN: split-file %s %t\n; RUN: llc %t/a.ll", "another file"),
            ("; RUN: cat %s | llc < %t", "another file"),
            ("; RUN: llc %t -o %s", "another file"),
            ("; RUN: %if asserts %{ llc %s %}", "%if"),
            ("; RUN: llc %{flags} %s", "substitution"),
            ("; RUN: %llc_dwarf %s", "through `%llc_dwarf`"),
            ("; RUN: env A=1 llc %s", "through `env`"),
            ("; RUN: llc %s || true", "allows a failure"),
            ("; RUN: llc '%s", "open quote"),
            ("; RUN: llc %s \\", "continued"),
        ] {
            assert!(matches!(&read(text)[..], [why] if why.contains(reason)), "{:?}", read(text));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_line_is_read(line in r#"(llc|not|%s| 2>| |[|&;<>'"\\é-]){0,24}"#) {
            let arguments = invocations(format!("; RUN: {line}").as_bytes(), "llc");
            let mut words = arguments.into_iter().flat_map(|it| it.arguments).flatten();
            prop_assert!(words.all(|word| word != THIS_FILE));
        }
    }
}

//! Edits LLVM's text by its statements, with no knowledge of what they mean.
//!
//! It serves where the reader cannot take a file. It expects one statement on a line, as LLVM prints
//! them. An edit keeps labels, phis and uses consistent where it can, but only LLVM can tell whether
//! the result is valid.

use std::fmt;
use std::ops::Range;

use phizz_ir::graph;
use rustc_hash::{FxHashMap, FxHashSet};

/// Words that go on with the statement of the line before.
const CONTINUATIONS: [&str; 5] = ["to", "unwind", "catch", "filter", "cleanup"];
/// What a declaration cannot have.
const LINKAGES: &str = "private internal available_externally linkonce linkonce_odr weak weak_odr";

/// The statements of a file, without comments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline(Vec<String>);

/// Puts one statement, or none, in the place of some.
#[derive(Clone, Debug)]
pub struct Splice {
    statements: Range<usize>,
    replacement: Option<String>,
}

/// Each gives splices that do not overlap. The coarsest comes first.
pub const STEPS: [fn(&Outline) -> Vec<Splice>; 7] = [
    Outline::entities,
    Outline::bodies,
    |outline| outline.terminators(|targets| targets.first().map(|it| format!("br label {it}"))),
    |outline| outline.terminators(|targets| targets.last().map(|it| format!("br label {it}"))),
    |outline| outline.terminators(|_| Some("unreachable".into())),
    Outline::instructions,
    Outline::attachments,
];

/// Cuts a text into names, words and numbers, and the single characters between them. A string stays whole.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let sigil = usize::from(text.starts_with(['%', '@', '!', '#']));
        let is_in_word = |letter: char| letter.is_alphanumeric() || "-$._\\".contains(letter);
        let rest = &text[sigil..];
        let length = match rest.strip_prefix('"') {
            Some(string) => string.find('"').map_or(rest.len(), |end| end + 2),
            None => rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()),
        };
        let token;
        (token, text) = text.split_at((sigil + length).max(text.chars().next()?.len_utf8()));
        Some(token)
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter(|token| !token.trim().is_empty())
}

/// How many square brackets a token opens.
fn nesting(token: &str) -> i32 {
    i32::from(token == "[") - i32::from(token == "]")
}

/// The name of the block that a statement starts, as its uses spell it.
fn label(statement: &str) -> Option<String> {
    statement.strip_suffix(':').map(|name| format!("%{name}"))
}

fn defined(statement: &str) -> Option<&str> {
    let mut words = words(statement);
    words.next().filter(|name| name.starts_with('%') && words.next() == Some("="))
}

fn targets(statement: &str) -> Vec<&str> {
    let words = Vec::from_iter(words(statement));
    words.array_windows().filter(|[word, _]| *word == "label").map(|[_, name]| *name).collect()
}

impl Outline {
    pub fn of(text: &str) -> Outline {
        let (mut statements, mut depth) = (Vec::<String>::new(), 0);
        for line in text.lines() {
            let code = String::from_iter(tokens(line).take_while(|&token| token != ";"));
            let Some(first) = words(&code).next() else { continue };
            let goes_on = CONTINUATIONS.contains(&first) && label(code.trim()).is_none();
            match statements.last_mut().filter(|_| depth > 0 || goes_on || code.trim() == "{") {
                Some(last) => *last += &format!(" {}", code.trim()),
                None => statements.push(code.trim().into()),
            }
            depth += tokens(&code).map(nesting).sum::<i32>();
        }
        Outline(statements)
    }

    /// Each accepted edit lowers it.
    pub fn size(&self) -> (usize, usize, usize) {
        let edges = self.0.iter().map(|statement| targets(statement).len()).sum();
        (self.0.len(), edges, self.0.iter().map(String::len).sum())
    }

    pub fn instruction_count(&self) -> usize {
        self.instruction_indices().count()
    }

    /// From each `define` to its closing brace, which is not included.
    fn functions(&self) -> impl Iterator<Item = Range<usize>> {
        let opens = |&at: &usize| self.0[at].starts_with("define ") && self.0[at].ends_with('{');
        let whole = |start| Some(start..(start..self.0.len()).find(|&at| self.0[at] == "}")?);
        (0..self.0.len()).filter(opens).filter_map(whole)
    }

    fn instruction_indices(&self) -> impl Iterator<Item = usize> {
        let all = self.functions().flat_map(|function| function.skip(1));
        all.filter(|&at| label(&self.0[at]).is_none())
    }

    fn is_terminator(&self, at: usize) -> bool {
        self.0[at + 1] == "}" || label(&self.0[at + 1]).is_some()
    }

    /// The last come first, since they tend to use the others.
    fn entities(&self) -> Vec<Splice> {
        let ends = FxHashMap::from_iter(self.functions().map(|it| (it.start, it.end)));
        let (mut splices, mut start) = (Vec::new(), 0);
        while start < self.0.len() {
            let end = ends.get(&start).unwrap_or(&start) + 1;
            // The target is what the failure is about, whether or not a default happens to serve.
            if !self.0[start].starts_with("target ") {
                splices.push(Splice { statements: start..end, replacement: None });
            }
            start = end;
        }
        splices.reverse();
        splices
    }

    fn bodies(&self) -> Vec<Splice> {
        let declare = |function: Range<usize>| {
            let heading = self.0[function.start]["define".len()..].trim_end_matches('{');
            let ends = |it: &&str| it.starts_with('!') || ["personality", "comdat"].contains(it);
            let kept = tokens(heading).take_while(|token| !ends(token));
            let kept = kept.filter(|token| LINKAGES.split(' ').all(|linkage| linkage != *token));
            let replacement = Some(format!("declare{}", String::from_iter(kept).trim_end()));
            Splice { statements: function.start..function.end + 1, replacement }
        };
        self.functions().map(declare).collect()
    }

    fn rewritten(&self, rewrite: impl Fn(usize, &str) -> Option<Option<String>>) -> Vec<Splice> {
        let splice = |at: usize| {
            let replacement =
                rewrite(at, &self.0[at]).filter(|it| it.as_ref() != Some(&self.0[at]))?;
            Some(Splice { statements: at..at + 1, replacement })
        };
        Vec::from_iter(self.instruction_indices()).into_iter().rev().filter_map(splice).collect()
    }

    fn terminators(&self, replace: fn(&[&str]) -> Option<String>) -> Vec<Splice> {
        self.rewritten(|at, statement| {
            let targets = targets(statement);
            replace(&targets).filter(|_| self.is_terminator(at) && !targets.is_empty()).map(Some)
        })
    }

    fn instructions(&self) -> Vec<Splice> {
        self.rewritten(|at, _| (!self.is_terminator(at)).then_some(None))
    }

    /// Attached metadata and groups of attributes, which keep their definitions alive.
    fn attachments(&self) -> Vec<Splice> {
        let is_kind =
            |it: &str| it.strip_prefix('!').is_some_and(|it| it.starts_with(char::is_lowercase));
        let is_group = |it: &str| it.strip_prefix('#').is_some_and(|it| it.parse::<u32>().is_ok());
        let bare = |(at, statement): (usize, &String)| {
            let kept = tokens(statement).take_while(|it| !is_kind(it)).filter(|it| !is_group(it));
            let bare = String::from_iter(kept);
            let bare = bare.trim_end_matches([',', ' ', '{']).to_owned()
                + if statement.ends_with('{') { " {" } else { "" };
            let is_definition = statement.starts_with('!') || statement.starts_with("attributes ");
            (!is_definition && bare.len() < statement.len())
                .then_some(Splice { statements: at..at + 1, replacement: Some(bare) })
        };
        self.0.iter().enumerate().filter_map(bare).collect()
    }

    /// Blocks that nothing then leads to are dropped, and a value that is gone becomes zero.
    pub fn spliced(&self, splices: &[Splice]) -> Outline {
        let mut statements = Vec::from_iter(self.0.iter().cloned().map(Some));
        for Splice { statements: range, replacement } in splices {
            statements[range.clone()].fill(None);
            statements[range.start].clone_from(replacement);
        }
        for Range { start, end } in self.functions() {
            let body = &mut statements[start + 1..end];
            if body.iter().zip(&self.0[start + 1..]).any(|(new, old)| new.as_ref() != Some(old)) {
                tidy(&self.0[start + 1..end], body);
            }
        }
        Outline(statements.into_iter().flatten().collect())
    }
}

/// `body` is what has become of the statements of one function.
fn tidy(before: &[String], body: &mut [Option<String>]) {
    let (mut blocks, mut block) = (Vec::new(), String::new());
    for statement in before {
        block = label(statement).unwrap_or(block);
        blocks.push(block.clone());
    }
    let mut successors = FxHashMap::<&str, Vec<String>>::default();
    for (block, statement) in blocks.iter().zip(&*body) {
        let all = statement.iter().flat_map(|it| targets(it)).map(String::from);
        successors.entry(block).or_default().extend(all);
    }
    let next = |block: &str| successors.get(block).into_iter().flatten().map(String::as_str);
    let live = FxHashSet::from_iter(graph::reached([&*blocks[0]], next));
    for (block, statement) in blocks.iter().zip(&mut *body) {
        // An entry without a label has a number that only phis spell.
        let edges = |from: &str| {
            let from = if successors.contains_key(from) { from } else { &blocks[0] };
            next(from).filter(|to| to == block && live.contains(from)).count()
        };
        let kept = statement.take().filter(|_| live.contains(&**block));
        *statement = kept.map(|it| with_incoming(&it, edges).unwrap_or(it));
    }
    let mut gone = FxHashSet::from_iter(before.iter().filter_map(|it| defined(it)));
    body.iter().flatten().filter_map(|it| defined(it)).for_each(|name| _ = gone.remove(name));
    for statement in body.iter_mut().flatten() {
        let zeroed =
            tokens(statement).map(|it| if gone.contains(it) { "zeroinitializer" } else { it });
        *statement = zeroed.collect();
    }
}

/// A phi with only as many values from each block as there are edges. `None` for any other statement.
fn with_incoming(statement: &str, edges: impl Fn(&str) -> usize) -> Option<String> {
    words(statement).nth(2).filter(|&word| word == "phi")?;
    let (mut parts, mut depth) = (vec![String::new()], 0);
    for token in tokens(statement) {
        parts.extend((depth == 0 && token == "[").then(String::new));
        *parts.last_mut()? += token;
        depth += nesting(token);
    }
    let (mut heading, mut incoming, mut sources) = (String::new(), Vec::new(), Vec::new());
    for part in &parts {
        let pair = part.rfind(']').map_or("", |end| &part[..=end]);
        match Vec::from_iter(words(pair))[..] {
            [.., ",", source, "]"] => {
                sources.push(source);
                let count = sources.iter().filter(|&&it| it == source).count();
                incoming.extend((count <= edges(source)).then_some(pair));
            }
            _ => heading += part,
        }
    }
    Some(heading + &incoming.join(", "))
}

impl fmt::Display for Outline {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let instructions = FxHashSet::from_iter(self.instruction_indices());
        self.0.iter().enumerate().try_for_each(|(at, statement)| {
            writeln!(formatter, "{}{statement}", if instructions.contains(&at) { "  " } else { "" })
        })
    }
}

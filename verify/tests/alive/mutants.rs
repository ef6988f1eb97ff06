//! Makes loop-free functions as text, each with a slightly different copy.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

/// A word may be replaced by any other of its group.
const GROUPS: &[&[&str]] = &[
    &[
        "add",
        "add nsw",
        "add nuw",
        "add nuw nsw",
        "sub",
        "sub nsw",
        "sub nuw",
        "or disjoint",
        "xor",
    ],
    &["mul", "mul nsw", "mul nuw", "shl", "shl nsw", "shl nuw"],
    &["lshr", "lshr exact", "ashr", "ashr exact", "udiv", "udiv exact"],
    &["sdiv", "sdiv exact", "srem", "urem"],
    &["and", "or"],
    &["eq", "ne", "ult", "ule", "slt", "sle", "samesign ult", "samesign sle"],
    &["sext", "zext", "zext nneg"],
    &["trunc", "trunc nsw", "trunc nuw"],
    &["getelementptr", "getelementptr inbounds", "getelementptr nuw", "getelementptr inbounds nuw"],
    &["align 1", "align 2", "align 4"],
    &["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"],
    &["freeze i8", "add i8 0,"],
    &["", "noundef"],
    &["0", "1", "2", "3", "7", "-1", "127", "-128"],
    &["%p", "%q"],
];
const COMPARISON: usize = 5;
const CONSTANT: usize = 13;

pub const DECLARATIONS: [&str; 8] =
    ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];

/// Text, and what else may stand in its place.
#[derive(Clone)]
struct Word {
    text: String,
    others: Vec<String>,
}

type Line = Vec<Word>;

struct Writer {
    random: SmallRng,
    lines: Vec<Line>,
    /// The `i8` values in scope.
    values: Vec<String>,
}

impl Writer {
    /// Adds a line. `{N}` is a word of that group, `{v}` a value, `{o}` a value or a constant.
    fn line(&mut self, template: &str) {
        let words = template.split(['{', '}']).enumerate().map(|(position, piece)| {
            let group = |index: usize| GROUPS[index].iter().map(|&word| word.to_owned()).collect();
            let others: Vec<String> = match piece {
                _ if position % 2 == 0 => return Word { text: piece.into(), others: Vec::new() },
                "o" if self.random.random() => group(CONSTANT),
                "v" | "o" => self.values.iter().rev().take(3).cloned().collect(),
                _ => group(piece.parse().unwrap()),
            };
            Word { text: others[self.random.random_range(0..others.len())].clone(), others }
        });
        let line = words.collect();
        self.lines.push(line);
    }

    fn statement(&mut self) {
        let n = self.lines.len();
        let template = match self.random.random_range(0..16) {
            group @ 0..5 => format!("%v{n} = {{{group}}} i8 {{v}}, {{o}}"),
            5 => format!(
                "%c{n} = icmp {{{COMPARISON}}} i8 {{v}}, {{o}}\n%v{n} = select i1 %c{n}, i8 {{o}}, i8 {{v}}"
            ),
            6 => format!(
                "%w{n} = {{6}} i8 {{v}} to i16\n%x{n} = {{0}} i16 %w{n}, {{13}}\n%v{n} = {{7}} i16 %x{n} to i8"
            ),
            7 => format!("%v{n} = call i8 @llvm.{{10}}.i8(i8 {{v}}, i8 {{o}})"),
            8 | 9 => format!("%v{n} = {{11}} {{v}}"),
            10 => format!("%v{n} = load i8, ptr {{14}}, {{9}}"),
            11 => format!(
                "%g{n} = {{8}} i8, ptr {{14}}, i8 {{o}}\n%v{n} = load i8, ptr %g{n}, align 1"
            ),
            12 => format!("%w{n} = load i16, ptr {{14}}, {{9}}\n%v{n} = {{7}} i16 %w{n} to i8"),
            13 => format!("%w{n} = {{6}} i8 {{v}} to i16\nstore i16 %w{n}, ptr {{14}}, {{9}}"),
            14 => format!(
                "%g{n} = {{8}} i8, ptr {{14}}, i64 {{13}}\nstore i8 {{v}}, ptr %g{n}, align 1"
            ),
            _ => "store i8 {o}, ptr {14}, {9}".into(),
        };
        self.line(&template);
        self.values.extend(template.contains("%v").then(|| format!("%v{n}")));
    }

    fn statements(&mut self, most: u32) {
        (0..self.random.random_range(1..=most)).for_each(|_| self.statement());
    }

    fn function(&mut self) {
        self.line("(i8 {12} %a, i8 %b, ptr %p, ptr %q) <\nentry:");
        self.statements(3);
        if self.random.random() {
            self.line("%c = icmp {5} i8 {v}, {o}\nbr i1 %c, label %then, label %join\nthen:");
            let outer = self.values.clone();
            self.statements(2);
            self.line("br label %join\njoin:\n%j = phi i8 [ {v}, %then ], ");
            self.values = outer;
            self.line("[ {o}, %entry ]");
            self.values.push("%j".into());
            self.statements(1);
        }
        self.line("ret i8 {v}\n>");
    }

    /// Replaces a word, or drops, repeats or swaps stores.
    fn mutate(&mut self) {
        let is_store = |line: &Line| line[0].text.starts_with("store");
        loop {
            let at = self.random.random_range(0..self.lines.len());
            if is_store(&self.lines[at]) && self.random.random() {
                let follows_statement =
                    !self.lines[at - 1].last().unwrap().text.ends_with([':', ']']);
                let is_independent = !self.lines[at].iter().any(|word| word.text.starts_with("%v"));
                return match self.random.random_range(0..3) {
                    0 => _ = self.lines.remove(at),
                    1 if follows_statement && is_independent => self.lines.swap(at - 1, at),
                    _ => self.lines.insert(at, self.lines[at].clone()),
                };
            }
            let position = self.random.random_range(0..self.lines[at].len());
            let Word { text, others } = &mut self.lines[at][position];
            if others.len() > 1 {
                others.retain(|other| other != text);
                *text = others[self.random.random_range(0..others.len())].clone();
                return;
            }
        }
    }

    fn text(&self, name: &str) -> String {
        let lines = self
            .lines
            .iter()
            .map(|line| line.iter().map(|word| word.text.as_str()).collect::<String>());
        let body = lines
            .collect::<Vec<_>>()
            .join("\n")
            .replace(", \n[", ", [")
            .replace('<', "{")
            .replace('>', "}");
        format!("define i8 @{name}{body}\n")
    }
}

/// `@srcN` and `@tgtN`.
pub fn pair(number: u64) -> String {
    let values = vec!["%a".into(), "%b".into()];
    let mut writer = Writer { random: SmallRng::seed_from_u64(number), lines: Vec::new(), values };
    writer.function();
    let source = writer.text(&format!("src{number}"));
    writer.mutate();
    source + &writer.text(&format!("tgt{number}"))
}

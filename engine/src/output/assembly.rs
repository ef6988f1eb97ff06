//! The parts of assembly text that all targets spell alike: symbols and data.

use std::fmt::{self, Display, Write};
use std::ops::Range;

use phizz_ir::{Linkage, Module};

use super::data::{Image, Section};

/// A symbol's name, in quotes unless it needs none.
#[derive(Clone, Copy)]
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let is_plain = |character: char| character.is_ascii_alphabetic() || character == '_';
        if self.0.starts_with(is_plain)
            && self.0.chars().all(|character| is_plain(character) || character.is_ascii_digit())
        {
            return formatter.write_str(self.0);
        }
        write!(
            formatter,
            "\"{}\"",
            self.0.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
        )
    }
}

fn line(text: &mut String, arguments: fmt::Arguments) {
    writeln!(text, "{arguments}").expect("writing to a string succeeds");
}

pub fn open_symbol(text: &mut String, name: &str, linkage: Linkage, kind: &str, alignment: u32) {
    let name = Quoted(name);
    line(text, format_args!("\n\t.balign {alignment}"));
    if linkage == Linkage::External {
        line(text, format_args!("\t.globl {name}"));
    }
    line(text, format_args!("\t.type {name},@{kind}\n{name}:"));
}

pub fn close_symbol(text: &mut String, name: &str) {
    line(text, format_args!("\t.size {0}, .-{0}", Quoted(name)));
}

/// The whole file, given the text of the functions.
pub fn write(module: &Module, functions: String) -> String {
    let mut text = format!("\t.text\n{functions}");
    for global in module.globals.values() {
        let image = Image::new(global, &module.types);
        let flags = match image.section {
            Section::ReadOnly => "\"a\",@progbits",
            Section::Relocated | Section::Writable => "\"aw\",@progbits",
            Section::Zeroed => "\"aw\",@nobits",
        };
        line(&mut text, format_args!("\n\t.section {},{flags}", <&str>::from(image.section)));
        open_symbol(&mut text, &global.name, global.linkage, "object", global.alignment);
        let mut position = 0;
        for reference in &image.references {
            write_bytes(&mut text, &image.bytes, position..reference.position);
            let (target, offset) =
                (Quoted(&module.globals[reference.target].name), reference.offset);
            match reference.base.map(|base| Quoted(&module.globals[base].name)) {
                Some(base) => line(&mut text, format_args!("\t.long {target}{offset:+}-{base}")),
                None => line(&mut text, format_args!("\t.quad {target}{offset:+}")),
            }
            position = reference.position + reference.size();
        }
        write_bytes(&mut text, &image.bytes, position..image.size);
        close_symbol(&mut text, &global.name);
    }
    text + "\n\t.section .note.GNU-stack,\"\",@progbits\n"
}

/// Writes a range of `bytes`, which are followed by zeros without end.
fn write_bytes(text: &mut String, bytes: &[u8], range: Range<u64>) {
    let known = &bytes[bytes.len().min(range.start as usize)..bytes.len().min(range.end as usize)];
    for row in known.chunks(16) {
        let numbers: Vec<_> = row.iter().map(u8::to_string).collect();
        line(text, format_args!("\t.byte {}", numbers.join(", ")));
    }
    let zeros = range.end - range.start - known.len() as u64;
    if zeros > 0 {
        line(text, format_args!("\t.zero {zeros}"));
    }
}

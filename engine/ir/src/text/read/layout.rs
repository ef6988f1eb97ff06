//! `target datalayout`.
//!
//! phizz models little-endian memory with 64-bit pointers and natural alignments. Under
//! any other layout a function that has a pointer or a fixed vector is skipped; the others mean the
//! same anywhere.

use super::lexer::Token;
use super::{Parser, Result, error};
use crate::DataLayout;

impl Parser<'_> {
    pub(super) fn data_layout(&mut self, string: Token) -> Result<()> {
        if string.text.is_empty() {
            return Ok(());
        }
        // LLVM aligns an integer that the layout does not list like the widest that it does.
        let mut layout = DataLayout { wide_integer_alignment: 8 };
        for specification in string.text.split('-') {
            let fields: Vec<&str> = specification.split(':').collect();
            let foreign = match fields[..] {
                [""] => return error(string.start, "the data layout has an empty part"),
                ["E"] => "big-endian data layout",
                ["p" | "p0", "64", "64"]
                | ["p" | "p0", "64", "64", _]
                | ["p" | "p0", "64", "64", _, "64"] => continue,
                ["p" | "p0", ..] => "data layout without 64-bit pointers",
                ["i128", "64", ..] | ["i1", "8", ..] | ["a" | "a0", "0" | "8", ..] => continue,
                ["i128", "128", ..] => {
                    layout = DataLayout::default();
                    continue;
                }
                [ty @ ("i8" | "i16" | "i32" | "i64" | "f32" | "f64"), alignment, ..]
                    if ty[1..] == *alignment =>
                {
                    continue;
                }
                ["i1" | "i8" | "i16" | "i32" | "i64" | "i128" | "f32" | "f64" | "a" | "a0", ..] => {
                    "data layout with unusual alignments"
                }
                [vector, alignment, ..]
                    if let Some(Ok(bits)) = vector.strip_prefix('v').map(str::parse::<u32>)
                        && alignment.parse().ok() != bits.checked_next_power_of_two() =>
                {
                    "data layout with unusual alignments"
                }
                _ => continue,
            };
            self.foreign_layout.get_or_insert(foreign);
        }
        self.module.types.set_layout(layout);
        Ok(())
    }
}

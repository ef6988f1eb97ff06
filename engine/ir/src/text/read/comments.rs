//! Finds the comments that are headers or `run` lines.
//!
//! A header is a line of its own, above the first function, whose value has the header's form.
//! Anything else is an ordinary comment, so prose such as `; target: any with AVX` does no harm.

use super::lexer::{Cursor, line_end};
use super::{Parser, Result, error};
use crate::vector::is_vector_length;
use crate::{Headers, Program};

fn is_name(text: &str) -> bool {
    let is_name_byte = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    !text.is_empty() && text.bytes().all(is_name_byte)
}

/// Sets a header that may be repeated, but not changed.
fn set<T: PartialEq>(header: &mut Option<T>, value: T, at: usize) -> Result<()> {
    if header.as_ref().is_some_and(|earlier| *earlier != value) {
        return error(at, "an earlier line gives this header another value");
    }
    *header = Some(value);
    Ok(())
}

pub(super) fn vector_length(text: &str, at: usize) -> Result<u32> {
    match text.parse() {
        Ok(bits) if is_vector_length(bits) => Ok(bits),
        _ => error(at, "a vector length is a multiple of 128, from 128 to 2048"),
    }
}

fn read_header(headers: &mut Headers, key: &str, value: &str, at: usize) -> Result<()> {
    let names = || value.split(',').map(str::trim);
    match key {
        "target" if is_name(value) => set(&mut headers.target, value.to_owned(), at)?,
        "registers" if is_name(value) && value.bytes().all(|byte| byte.is_ascii_digit()) => {
            let count =
                value.parse().or_else(|_| error(at, "this number of registers is too large"))?;
            set(&mut headers.registers, count, at)?;
        }
        "vector-length" if is_name(value) && value.bytes().all(|byte| byte.is_ascii_digit()) => {
            set(&mut headers.vector_length, vector_length(value, at)?, at)?;
        }
        "disable" if names().all(is_name) => headers.disable.extend(names().map(str::to_owned)),
        _ => {}
    }
    Ok(())
}

impl Parser<'_> {
    pub(super) fn with_comments(mut self) -> Result<Program> {
        let source = self.cursor.source;
        let first_function = self.symbols.all.iter().find(|symbol| symbol.extent.is_definition());
        let headers_end = first_function.map_or(source.len(), |symbol| symbol.extent.first.start);
        let (mut headers, mut runs, mut room) =
            (Headers::default(), Vec::new(), crate::text::limits::BUFFER_BYTES);
        let mut lengths = rustc_hash::FxHashMap::default();
        for at in std::mem::take(&mut self.cursor.comments) {
            let end = line_end(source, at);
            let Some((key, value)) = source[at + 1..end].split_once(':') else { continue };
            let before = source[..at].trim_end_matches([' ', '\t']);
            if key.trim() == "run" && value.trim_start().starts_with('@') {
                self.cursor = Cursor::new(&source[..end], end - value.len());
                let Some(run) = self.run(&mut room)? else { continue };
                if *lengths.entry(run.function).or_insert(run.vector_length) != run.vector_length {
                    return error(
                        at,
                        "an earlier line runs this function at another vector length",
                    );
                }
                runs.push(run);
            } else if at < headers_end && (before.is_empty() || before.ends_with(['\n', '\r'])) {
                read_header(&mut headers, key.trim(), value.trim(), at)?;
            }
        }
        Ok(Program { headers, module: self.module, runs })
    }
}

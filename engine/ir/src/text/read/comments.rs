//! Finds the comments that are headers or `run` lines.
//!
//! A header is a line of its own, above the first function, whose value has the header's form.
//! Anything else is an ordinary comment, so prose such as `; target: any with AVX` does no harm.

use super::lexer::{Cursor, line_end};
use super::{Parser, Result, error};
use crate::vector::is_vector_length;
use crate::{Headers, Run};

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
        "compile" if value == "whole" => headers.is_whole = true,
        _ => {}
    }
    Ok(())
}

/// The key and the value of the comment at an offset, and where it ends.
fn key_and_value(source: &str, at: usize) -> Option<(&str, &str, usize)> {
    let end = line_end(source, at);
    source[at + 1..end].split_once(':').map(|(key, value)| (key.trim(), value, end))
}

impl Parser<'_> {
    pub(super) fn headers(&self) -> Result<Headers> {
        let (source, mut headers) = (self.cursor.source, Headers::default());
        let first_function = self.symbols.all.iter().find(|symbol| symbol.extent.is_definition());
        let end = first_function.map_or(source.len(), |symbol| symbol.extent.first.start);
        for &at in self.cursor.comments.iter().take_while(|&&at| at < end) {
            let before = source[..at].trim_end_matches([' ', '\t']);
            if let Some((key, value, _)) = key_and_value(source, at)
                && (before.is_empty() || before.ends_with(['\n', '\r']))
            {
                read_header(&mut headers, key, value.trim(), at)?;
            }
        }
        Ok(headers)
    }

    pub(super) fn runs(&mut self) -> Result<Vec<Run>> {
        let (source, mut room) = (self.cursor.source, crate::text::limits::BUFFER_BYTES);
        let (mut runs, mut lengths) = (Vec::new(), rustc_hash::FxHashMap::default());
        for at in std::mem::take(&mut self.cursor.comments) {
            let Some(("run", value, end)) = key_and_value(source, at) else { continue };
            if value.trim_start().starts_with('@') {
                self.cursor = Cursor::in_run_line(&source[..end], end - value.len());
                let Some(run) = self.run(&mut room)? else { continue };
                if *lengths.entry(run.function).or_insert(run.vector_length) != run.vector_length {
                    return error(
                        at,
                        "an earlier line runs this function at another vector length",
                    );
                }
                runs.push(run);
            }
        }
        Ok(runs)
    }
}

//! Errors that point at a place in the text.

/// The most characters of the source line that are shown on each side of the caret.
const CONTEXT: usize = 80;

/// Why a text is not a program. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    pub line: u32,
    pub column: u32,
    pub message: String,
    /// The source line, before the column and from it on.
    excerpt: (String, String),
}

impl ParseError {
    /// An error at a byte offset.
    pub(super) fn at(source: &str, offset: usize, message: &str) -> ParseError {
        let (before, after) = source.split_at(offset);
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let column = before[line_start..].chars().count();
        let before_caret = before[line_start..].chars().skip(column.saturating_sub(CONTEXT));
        let from_caret = after.lines().next().unwrap_or_default().chars().take(CONTEXT);
        ParseError {
            line: before.matches('\n').count() as u32 + 1,
            column: column as u32 + 1,
            message: printable(message.chars()),
            excerpt: (printable(before_caret), printable(from_caret)),
        }
    }

    /// An error about the file as a whole.
    pub(super) fn of_file(message: &str) -> ParseError {
        ParseError::at("", 0, message)
    }

    /// `FILE:LINE:COLUMN: MESSAGE`, then the source line with a caret under the column.
    pub fn render(&self, file_name: &str) -> String {
        match &self.excerpt {
            (before, after) if before.is_empty() && after.is_empty() => {
                format!("{file_name}:{self}")
            }
            (before, after) => {
                let indent = " ".repeat(before.chars().count());
                format!("{file_name}:{self}\n{before}{after}\n{indent}^")
            }
        }
    }
}

/// A tab would move the caret, and other control characters would drive the terminal.
fn printable(characters: impl Iterator<Item = char>) -> String {
    characters.map(|character| if character.is_control() { ' ' } else { character }).collect()
}

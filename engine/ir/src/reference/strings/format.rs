//! `sprintf` and `snprintf`, for formats of text, `%%`, `%c`, `%s`, `%d` and `%u`.

use super::{StringCall, count};
use crate::Type;
use crate::reference::datum::Datum;
use crate::reference::{Cause, Open};
use crate::strings::StringFunction;

/// The most that the emulators' functions take.
const MOST_VARIADIC_ARGUMENTS: usize = 16;

impl StringCall<'_, '_> {
    /// `None` for any other format, or one that does not suit the arguments.
    pub fn print(&mut self, function: StringFunction) -> Result<Option<Datum>, Cause> {
        let position = if function == StringFunction::Snprintf { 2 } else { 1 };
        let (format, mut text) = (self.string(position)?, Vec::new());
        // The strings that are read, by their positions and lengths.
        let mut sources = vec![(position, format.len())];
        let mut further = (position + 1..).zip(self.further.clone()).take(MOST_VARIADIC_ARGUMENTS);
        let mut rest = format.iter().copied();
        while let Some(byte) = rest.next() {
            let conversion = if byte == b'%' { rest.next() } else { Some(b'%') };
            if conversion == Some(b'%') {
                text.push(byte);
                continue;
            }
            match conversion.zip(further.next()) {
                Some((b's', (index, Type::Ptr))) => {
                    let string = self.string(index)?;
                    sources.push((index, string.len()));
                    text.extend(string);
                }
                Some((b'c', (index, Type::I32))) => text.push(self.number(index)? as u8),
                Some((b'd', (index, Type::I32))) => {
                    text.extend((self.number(index)? as i32).to_string().bytes())
                }
                Some((b'u', (index, Type::I32))) => {
                    text.extend(self.number(index)?.to_string().bytes())
                }
                _ => return Ok(None),
            }
        }
        self.needed = if position == 2 { self.number(1)? } else { text.len() as u64 + 1 };
        // POSIX makes that an error, and C does not.
        if self.needed > i32::MAX as u64 {
            return Err(Open::Length.into());
        }
        let size = self.needed.min(text.len() as u64 + 1);
        self.write(0, &text[..size.saturating_sub(1) as usize], size)?;
        for (index, length) in sources {
            self.keep_apart(0, size, index, length as u64 + 1)?;
        }
        Ok(Some(count(text.len())))
    }
}

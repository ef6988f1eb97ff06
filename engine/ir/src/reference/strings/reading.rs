//! The functions that only read.

use super::{StringCall, count};
use crate::reference::Cause;
use crate::reference::builtins::comparison;
use crate::reference::datum::Datum;
use crate::strings::StringFunction::{self, *};

const WIDE_CHARACTER_BYTES: usize = 4;

impl StringCall<'_, '_> {
    pub fn measure(&mut self, function: StringFunction) -> Result<Datum, Cause> {
        let mut length = 0;
        match function {
            Strlen => length = self.string(0)?.len(),
            Strnlen => length = self.bytes_before(0, 0, self.number(1)?)?.len(),
            Wcslen => {
                while self.element(0, length * WIDE_CHARACTER_BYTES, 32)? != 0 {
                    length += 1;
                }
            }
            _ => {
                let (string, set) = (self.string(0)?, self.string(1)?);
                length =
                    string.iter().take_while(|it| set.contains(it) == (function == Strspn)).count();
                self.memory.outside.steps += (length * set.len()) as u64 / 16;
            }
        }
        self.needed = length as u64 + 1;
        Ok(count(length))
    }

    pub fn search(&mut self, function: StringFunction) -> Result<Datum, Cause> {
        let position = match function {
            Strstr | Strpbrk => {
                let (string, other) = (self.string(0)?, self.string(1)?);
                self.memory.watches.spend((string.len() * other.len()) as u64 / 16)?;
                match function {
                    Strstr => (0..=string.len()).find(|&at| string[at..].starts_with(&other)),
                    _ => string.iter().position(|byte| other.contains(byte)),
                }
            }
            Memchr => {
                let (byte, size) = (self.number(1)? as u8, self.number(2)?);
                Some(self.bytes_before(0, byte, size)?.len()).filter(|&at| (at as u64) < size)
            }
            Memrchr => {
                let (byte, size) = (self.number(1)? as u8, self.number(2)? as usize);
                let bytes = (0..size).map(|offset| self.element(0, offset, 8));
                bytes.collect::<Result<Vec<_>, _>>()?.iter().rposition(|&it| it == byte.into())
            }
            _ => {
                let (byte, mut string) = (self.number(1)? as u8, self.string(0)?);
                string.push(0);
                match function {
                    Strchr => string.iter().position(|&it| it == byte),
                    _ => string.iter().rposition(|&it| it == byte),
                }
            }
        };
        Ok(position.map_or(Datum::defined(0), |offset| self.after(0, offset)))
    }

    pub fn compare(&mut self, function: StringFunction) -> Result<Datum, Cause> {
        let most = if function == Strncmp { self.number(2)? } else { u64::MAX };
        let (left, right) = (self.bytes_before(0, 0, most)?, self.bytes_before(1, 0, most)?);
        Ok(comparison(left.cmp(&right), true))
    }
}

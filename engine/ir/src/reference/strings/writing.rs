//! The functions that copy into their first argument.

use super::{StringCall, count};
use crate::Builtin;
use crate::reference::datum::Datum;
use crate::reference::{Cause, Undefined};
use crate::strings::StringFunction::{self, *};

impl StringCall<'_, '_> {
    pub fn copy_string(&mut self, function: StringFunction) -> Result<Datum, Cause> {
        let is_bounded = !matches!(function, Strcpy | Stpcpy | Strcat);
        let bound = if is_bounded { self.number(2)? } else { u64::MAX };
        let is_sized = matches!(function, Strlcpy | Strlcat);
        let most = if is_sized { u64::MAX } else { bound };
        let source = self.bytes_before(1, 0, most)?;
        let start = match function {
            Strcat | Strncat => self.string(0)?.len(),
            Strlcat => self.bytes_before(0, 0, bound)?.len(),
            _ => 0,
        };
        // How many bytes it writes, of which all after the text are zeros.
        let (size, text) = match function {
            Strncpy | Stpncpy => (bound, &source[..]),
            _ if is_sized => {
                let size = (bound - start as u64).min(source.len() as u64 + 1);
                (size, &source[..size.saturating_sub(1) as usize])
            }
            _ => (source.len() as u64 + 1, &source[..]),
        };
        self.write(start, text, size)?;
        self.keep_apart(start, size, 1, (source.len() as u64 + 1).min(most))?;
        self.needed = if is_sized { bound } else { start as u64 + size };
        Ok(match function {
            Stpcpy | Stpncpy => self.after(0, source.len()),
            _ if is_sized => count(start + source.len()),
            _ => self.arguments[0],
        })
    }

    pub fn copy_bytes(&mut self, function: StringFunction) -> Result<Datum, Cause> {
        let (first, second) = (self.arguments[0], self.arguments[1]);
        let mut size = self.number(self.arguments.len() - 1)?;
        self.needed = size;
        let mut result = first;
        if function == Memccpy {
            let before = self.bytes_before(1, self.number(2)? as u8, size)?.len();
            let is_found = (before as u64) < size;
            result = if is_found { self.after(0, before + 1) } else { Datum::defined(0) };
            size = size.min(before as u64 + 1);
        } else if function == Mempcpy {
            result = self.after(0, size as usize);
        }
        let (builtin, target, source) = match function {
            Memset => (Builtin::Memset, first, second),
            Bzero => (Builtin::Memset, first, Datum::defined(0)),
            Bcopy => (Builtin::Memmove, second, first),
            _ => (Builtin::Memmove, first, second),
        };
        self.memory.builtin(builtin, [&target, &source, &Datum::defined(size.into())], 32)?;
        self.memory.outside.steps += size;
        if matches!(function, Memcpy | Mempcpy | Memccpy) {
            self.keep_apart(0, size, 1, size)?;
        }
        Ok(result)
    }

    /// Writes `size` bytes from an offset on: the text, and then zeros.
    pub fn write(&mut self, offset: usize, text: &[u8], size: u64) -> Result<(), Cause> {
        if size > 0 {
            let place = self.memory.access(&self.after(0, offset), size, 1, true)?;
            let region = self.memory.region_mut(place.area);
            region.fill(place.at..place.at + size as usize, Datum::defined(0));
            region.write_plain(place.at, text);
            self.memory.outside.steps += size;
        }
        Ok(())
    }

    /// Checks that `size` bytes that were written from an offset on are none of those that were `read`
    /// at another argument.
    pub fn keep_apart(
        &self,
        offset: usize,
        size: u64,
        other: usize,
        read: u64,
    ) -> Result<(), Cause> {
        let [target, source] = [self.after(0, offset), self.arguments[other]].map(|pointer| {
            pointer.as_address().map(|(link, offset)| (self.memory.root(link), offset))
        });
        let overlap = target.zip(source).is_some_and(|((own, to), (object, from))| {
            own == object && to.max(from) < to.saturating_add(size).min(from.saturating_add(read))
        });
        if overlap { Err(Undefined::Overlap.into()) } else { Ok(()) }
    }
}

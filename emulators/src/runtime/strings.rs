//! C's functions on strings, and its small ones on numbers. None sets `errno`.

use phizz_platform::machine::runtime::StringRoutine::{self, *};
use phizz_platform::machine::runtime::{Operation, Routine};

use super::{integer, signed, unsigned};
use crate::memory::Memory;
use crate::{Access, CallError, Junk};

/// The most variadic arguments that a format may use.
pub const FURTHER_WORDS: usize = 16;

struct Library<'a> {
    memory: &'a mut Memory,
    junk: &'a mut Junk,
    /// The size that a checked form is given of its first argument's object.
    room: u64,
}

/// `words` are the arguments, of which the variadic ones are as many as there may be.
pub fn run(
    function: StringRoutine,
    is_checked: bool,
    routine: &Routine,
    mut words: Vec<u64>,
    memory: &mut Memory,
    junk: &mut Junk,
) -> Result<u128, CallError> {
    let fixed = routine.parameters.iter().flatten().count();
    let room = match (is_checked, function.is_variadic()) {
        (true, true) => words.drain(fixed - 3..fixed - 1).next_back(),
        (true, false) => words.pop(),
        (false, _) => None,
    };
    let mut library = Library { memory, junk, room: room.unwrap_or(u64::MAX) };
    let (bits, all) = (routine.bits.max(32), [0, 1, 2, 3].map(|it| *words.get(it).unwrap_or(&0)));
    match function {
        Sprintf => library.print(words[0], None, words[1], &words[2..]),
        Snprintf => library.print(words[0], Some(words[1]), words[2], &words[3..]),
        Atoi => library.parse([words[0], 0, 10], bits, true),
        Strtol { is_signed } => library.parse([words[0], words[1], words[2]], bits, is_signed),
        Abs | Ffs | Fls | Isdigit | Isascii | Toascii => {
            Ok(library.on_number(function, unsigned(words[0].into(), bits), bits))
        }
        Strcmp | Strncmp => library.compare(all, function == Strncmp),
        Memcpy | Mempcpy | Memmove | Memset | Memccpy | Bcopy => library.copy_bytes(function, all),
        Strcpy | Stpcpy | Strncpy | Stpncpy | Strcat | Strncat | Strlcpy | Strlcat => {
            library.copy_string(function, all)
        }
        _ => library.scan(function, all),
    }
    .map(u128::from)
}

impl Library<'_> {
    /// The bytes before the first that is `last`, or else `most` of them.
    fn until(&mut self, address: u64, last: u8, most: u64) -> Result<Vec<u8>, CallError> {
        if most == 0 {
            return Ok(Vec::new());
        }
        let tail = self.memory.tail(address, Access::Read)?;
        let length = tail.iter().take(most as usize).position(|&byte| byte == last);
        Ok(self.memory.bytes(address, length.map_or(most, |it| it as u64), Access::Read)?.to_vec())
    }

    fn string(&mut self, address: u64) -> Result<Vec<u8>, CallError> {
        self.until(address, 0, u64::MAX)
    }

    fn require_room(&self, bytes: u64) -> Result<(), CallError> {
        if bytes <= self.room { Ok(()) } else { Err(CallError::FailedSizeCheck) }
    }

    /// Writes as much of a text as fits in `size` bytes with a zero after it.
    fn terminated(&mut self, address: u64, text: &[u8], size: u64) -> Result<(), CallError> {
        let size = size.min(text.len() as u64 + 1);
        if let Some((end, rest)) = self.memory.bytes(address, size, Access::Write)?.split_last_mut()
        {
            rest.copy_from_slice(&text[..rest.len()]);
            *end = 0;
        }
        Ok(())
    }

    fn scan(&mut self, function: StringRoutine, words: [u64; 4]) -> Result<u64, CallError> {
        let [start, second, size, _] = words;
        let (byte, found) =
            (second as u8, |at: Option<usize>| at.map_or(0, |it| start + it as u64));
        Ok(match function {
            Strnlen => self.until(start, 0, second)?.len() as u64,
            Wcslen => {
                let mut length = 0;
                while self.memory.read_integer(start + 4 * length, 32)? != 0 {
                    length += 1;
                }
                length
            }
            Memchr => {
                found(Some(self.until(start, byte, size)?.len()).filter(|&it| it as u64 != size))
            }
            Memrchr => found(
                self.memory.bytes(start, size, Access::Read)?.iter().rposition(|&it| it == byte),
            ),
            Strlen => {
                let length = self.string(start)?.len() as u64;
                self.require_room(length + 1).map(|()| length)?
            }
            Strchr | Strrchr if byte == 0 => start + self.string(start)?.len() as u64,
            Strchr => found(self.string(start)?.iter().position(|&it| it == byte)),
            Strrchr => found(self.string(start)?.iter().rposition(|&it| it == byte)),
            _ => {
                let (text, other) = (self.string(start)?, self.string(second)?);
                let first = |is_in| text.iter().position(|it| other.contains(it) == is_in);
                match function {
                    Strstr if other.is_empty() => start,
                    Strstr => found(text.windows(other.len()).position(|it| it == other)),
                    Strpbrk => found(first(true)),
                    _ => first(function == Strcspn).unwrap_or(text.len()) as u64,
                }
            }
        })
    }

    fn compare(&mut self, words: [u64; 4], is_bounded: bool) -> Result<u64, CallError> {
        let most = if is_bounded { words[2] } else { u64::MAX };
        let order = self.until(words[0], 0, most)?.cmp(&self.until(words[1], 0, most)?);
        Ok((order as i64 * self.magnitude() as i64) as u64)
    }

    fn magnitude(&mut self) -> u64 {
        self.junk.word() % 255 + 1
    }

    fn copy_bytes(&mut self, function: StringRoutine, words: [u64; 4]) -> Result<u64, CallError> {
        let [target, source, third, fourth] = words;
        self.require_room(if function == Memccpy { fourth } else { third })?;
        let (operation, arguments, result) = match function {
            Memccpy => match self.until(source, third as u8, fourth)?.len() as u64 {
                size if size == fourth => (Operation::Memcpy, [target, source, size], 0),
                size => (Operation::Memcpy, [target, source, size + 1], target + size + 1),
            },
            Memcpy => (Operation::Memcpy, [target, source, third], target),
            Mempcpy => (Operation::Memcpy, [target, source, third], target.wrapping_add(third)),
            Memset => (Operation::Memset, [target, source, third], target),
            Bcopy => (Operation::Memmove, [source, target, third], 0),
            _ => (Operation::Memmove, [target, source, third], target),
        };
        integer::run(operation, 8, arguments.map(u128::from), self.memory, self.junk)
            .map(|_| result)
    }

    fn copy_string(&mut self, function: StringRoutine, words: [u64; 4]) -> Result<u64, CallError> {
        let [target, source, bound, _] = words;
        let most = if matches!(function, Strncpy | Stpncpy | Strncat) { bound } else { u64::MAX };
        let text = self.until(source, 0, most)?;
        let length = text.len() as u64;
        match function {
            Strncpy | Stpncpy => {
                self.require_room(bound)?;
                let bytes = self.memory.bytes(target, bound, Access::Write)?;
                bytes.fill(0);
                bytes[..text.len()].copy_from_slice(&text);
            }
            Strlcpy | Strlcat => {
                self.require_room(bound)?;
                let kept =
                    if function == Strlcat { self.until(target, 0, bound)?.len() } else { 0 };
                let kept = kept as u64;
                return self.terminated(target + kept, &text, bound - kept).map(|()| kept + length);
            }
            _ => {
                let appends = matches!(function, Strcat | Strncat);
                let kept = if appends { self.string(target)?.len() as u64 } else { 0 };
                self.require_room(kept + length + 1)?;
                self.terminated(target + kept, &text, u64::MAX)?;
            }
        }
        Ok(if matches!(function, Stpcpy | Stpncpy) { target + length } else { target })
    }

    fn print(
        &mut self,
        target: u64,
        size: Option<u64>,
        format: u64,
        further: &[u64],
    ) -> Result<u64, CallError> {
        let (format, mut further, mut text) = (self.string(format)?, further.iter(), Vec::new());
        let mut rest = &format[..];
        while let [first, after @ ..] = rest {
            if *first != b'%' || after.first() == Some(&b'%') {
                text.push(*first);
                rest = &after[usize::from(*first == b'%')..];
                continue;
            }
            match (after.first(), further.next()) {
                (Some(b's'), Some(&word)) => text.extend(self.string(word)?),
                (Some(b'c'), Some(&word)) => text.push(word as u8),
                (Some(b'd'), Some(&word)) => text.extend((word as i32).to_string().bytes()),
                (Some(b'u'), Some(&word)) => text.extend((word as u32).to_string().bytes()),
                _ => return Err(CallError::Unsupported("this format of `sprintf`".into())),
            }
            rest = &after[1..];
        }
        let size = size.unwrap_or(text.len() as u64 + 1);
        self.require_room(size)?;
        self.terminated(target, &text, size).map(|()| text.len() as u64)
    }

    fn parse(&mut self, words: [u64; 3], bits: u32, is_signed: bool) -> Result<u64, CallError> {
        let ([start, end, base], text) = (words, self.string(words[0])?);
        let mut base = Some(base as u32)
            .filter(|base| matches!(base, 0 | 2..=36))
            .ok_or_else(|| CallError::Unsupported("this base of `strtol`".into()))?;
        let byte = |at: usize| char::from(text.get(at).copied().unwrap_or(0));
        let mut at = (0..).find(|&at| !" \t\n\x0b\x0c\r".contains(byte(at))).unwrap_or(0);
        let is_negative = byte(at) == '-';
        at += usize::from(is_negative || byte(at) == '+');
        let has_prefix = byte(at) == '0' && byte(at + 1).eq_ignore_ascii_case(&'x');
        if base % 16 == 0 && base < 32 && has_prefix && byte(at + 2).is_ascii_hexdigit() {
            (base, at) = (16, at + 2);
        } else if base == 0 {
            base = if byte(at) == '0' { 8 } else { 10 };
        }
        let (mut magnitude, mut length) = (0u128, 0);
        while let Some(digit) = byte(at).to_digit(base) {
            magnitude = (magnitude * u128::from(base) + u128::from(digit)).min(1 << 64);
            at += 1;
            length = at as u64;
        }
        if end != 0 {
            self.memory.write_word(end, start + length)?;
        }
        let most = unsigned(u128::MAX, bits - u32::from(is_signed));
        Ok(match is_negative {
            true if is_signed => magnitude.min(most + 1).wrapping_neg(),
            true if magnitude <= most => magnitude.wrapping_neg(),
            _ => magnitude.min(most),
        } as u64)
    }

    fn on_number(&mut self, function: StringRoutine, number: u128, bits: u32) -> u64 {
        match function {
            Abs => signed(number, bits).unsigned_abs() as u64,
            Ffs => ((number.trailing_zeros() + 1) % (u128::BITS + 1)).into(),
            Fls => (u128::BITS - number.leading_zeros()).into(),
            Isdigit => u64::from((48..58).contains(&number)) * self.magnitude(),
            Isascii => u64::from(number < 128) * self.magnitude(),
            _ => number as u64 & 127,
        }
    }
}

//! Carries out the [`StringFunction`]s.
//!
//! Each reads all of every string that it is given, even past the byte that decides its result, as
//! LLVM may. A byte that is compared must be defined.

mod format;
mod numbers;
mod reading;
mod writing;

use super::datum::{Datum, Link};
use super::memory::Memory;
use super::promises::require_well_defined;
use super::{Cause, Machine, Open, Undefined, Unmodelled};
use crate::annotation::Slot;
use crate::strings::StringFunction::{self, *};
use crate::{GlobalData, Signature, Type};

/// One call. Its arguments are well defined, and without those that only a `_chk` form has.
struct StringCall<'m, 'a> {
    memory: &'m mut Memory<'a>,
    arguments: Vec<Datum>,
    /// The types of the variadic arguments.
    further: Vec<Type>,
    result_width: u32,
    /// The size that a `_chk` form asks of its first argument's object.
    needed: u64,
}

impl Machine<'_> {
    /// Replaces the arguments in `passed` with the result, unless the callee is not such a function,
    /// or gets a format that phizz lacks. Says which.
    pub(super) fn call_string_function(
        &mut self,
        callee: &GlobalData,
        signature: &Signature,
    ) -> Result<bool, Cause> {
        let module = self.memory.module;
        let is_plain = callee.annotations.at(Slot::Convention).next().is_none();
        let found = StringFunction::of(&callee.name, signature, module).filter(|_| is_plain);
        let Some((function, is_checked)) = found else { return Ok(false) };
        let (mut arguments, fixed) = (self.passed.clone(), signature.fixed().len());
        require_well_defined(&arguments[..fixed])?;
        let room = match (is_checked, function.is_variadic()) {
            (true, true) => arguments.drain(fixed - 3..fixed - 1).next_back(),
            (true, false) => arguments.pop(),
            (false, _) => None,
        };
        let further = signature.parameters[fixed..].iter().map(|it| it.ty).collect();
        let (memory, result_width) = (&mut self.memory, module.types.bits(signature.result.ty));
        let mut call = StringCall { memory, arguments, further, result_width, needed: 0 };
        let Some(result) = call.run(function)? else { return Ok(false) };
        let least = |room: Datum| match room.link {
            Link::AtLeast(bytes) => bytes.into(),
            _ => room.bits * u128::from(room.as_address().is_none()),
        };
        if room.is_some_and(|room| least(room) < call.needed.into()) {
            return Err(Unmodelled::SizeCheck.into());
        }
        self.passed.clear();
        self.passed.extend((signature.result.ty != Type::Void).then_some(result));
        Ok(true)
    }
}

impl StringCall<'_, '_> {
    fn run(&mut self, function: StringFunction) -> Result<Option<Datum>, Cause> {
        match function {
            Strlen | Strnlen | Wcslen | Strspn | Strcspn => self.measure(function),
            Strchr | Strrchr | Memchr | Memrchr | Strstr | Strpbrk => self.search(function),
            Strcmp | Strncmp => self.compare(function),
            Strcpy | Stpcpy | Strncpy | Stpncpy | Strcat | Strncat | Strlcpy | Strlcat => {
                self.copy_string(function)
            }
            Memcpy | Mempcpy | Memmove | Memset | Memccpy | Bcopy | Bzero => {
                self.copy_bytes(function)
            }
            Sprintf | Snprintf => return self.print(function),
            Atoi | Atol | Atoll | Strtol | Strtoll | Strtoul | Strtoull => self.parse(function),
            Abs | Labs | Llabs | Ffs | Ffsl | Ffsll | Fls | Flsl | Flsll | Isdigit | Isascii
            | Toascii => self.on_number(function),
        }
        .map(Some)
    }

    fn number(&self, argument: usize) -> Result<u64, Cause> {
        Ok(self.arguments[argument].decisive(Undefined::Length, Open::Length)? as u64)
    }

    /// The pointer that lies so many bytes after an argument.
    fn after(&self, argument: usize, bytes: usize) -> Datum {
        self.memory.advanced(&self.arguments[argument], bytes as u64)
    }

    /// The element of so many bits at an offset from an argument.
    fn element(&mut self, argument: usize, offset: usize, width: u32) -> Result<u128, Cause> {
        let (pointer, size) = (self.after(argument, offset), u64::from(width / 8));
        let place = self.memory.access(&pointer, size, size, false)?;
        self.memory.outside.steps += size;
        self.memory.load(place, width, false).decisive(Undefined::Length, Open::Length)
    }

    /// The bytes at an argument that come before the first `end`, but no more than `most`.
    fn bytes_before(&mut self, argument: usize, end: u8, most: u64) -> Result<Vec<u8>, Cause> {
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < most {
            match self.element(argument, bytes.len(), 8)? as u8 {
                byte if byte == end => break,
                byte => bytes.push(byte),
            }
        }
        Ok(bytes)
    }

    fn string(&mut self, argument: usize) -> Result<Vec<u8>, Cause> {
        self.bytes_before(argument, 0, u64::MAX)
    }
}

fn count(number: usize) -> Datum {
    Datum::defined(number as u128)
}

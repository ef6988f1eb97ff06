//! What a variadic function finds through a `va_list`.
//!
//! clang expands `va_arg` into loads from the list, so the list and the areas that it points to are
//! laid out as the target's [`VariadicConvention`] says. All are made when the function is entered.

use super::datum::{Datum, State};
use super::memory::Memory;
use super::{Cause, Machine, Open, Undefined, Unmodelled};
use crate::annotation::Slot;
use crate::layout::VariadicConvention::{self, *};
use crate::{BinaryOp, Builtin, Function, Parameter, Type, Utility};

/// The areas that hold arguments: two of saved registers, and the stack.
const GENERAL: usize = 0;
const FLOATING: usize = 1;
const STACK: usize = 2;
/// What a register takes in its area.
const REGISTER_BYTES: [u64; 2] = [8, 16];

impl VariadicConvention {
    /// Those of each area of registers.
    fn area_bytes(self) -> [u64; 2] {
        match self {
            SystemV64 => [48, 128],
            Aapcs64 => [64, 128],
            Words { .. } => [0, 0],
        }
    }

    fn list_bytes(self, word: u64) -> u64 {
        match self {
            SystemV64 => 24,
            Aapcs64 => 32,
            Words { .. } => word,
        }
    }

    /// The size and the alignment of a value's place on the stack.
    fn slot(self, size: u64, word: u64) -> (u64, u64) {
        let size = size.next_multiple_of(word);
        (size, if self == (Words { aligns_pairs: true }) { size } else { word })
    }
}

impl Memory<'_> {
    fn variadic_convention(&self, function: &Function) -> Option<VariadicConvention> {
        let is_usual = function.annotations.at(Slot::Convention).next().is_none();
        self.module.types.layout().variadic_convention().filter(|_| is_usual)
    }

    /// Takes the area and the offset of the next argument, if phizz knows how its type is passed.
    fn place_argument(
        &self,
        convention: VariadicConvention,
        used: &mut [u64; 3],
        Parameter { ty, attributes }: Parameter,
    ) -> Option<(usize, u64)> {
        let area = match ty {
            _ if attributes.inreg || attributes.byval.is_some() => return None,
            _ if attributes.sret.is_some() && convention == Aapcs64 => return Some((STACK, 0)),
            Type::Ptr | Type::Int(..=64) => GENERAL,
            Type::FLOAT | Type::DOUBLE => FLOATING,
            _ => return None,
        };
        let (area, (size, alignment)) = match used[area] < convention.area_bytes()[area] {
            true => (area, (REGISTER_BYTES[area], 1)),
            false => (STACK, convention.slot(self.module.types.store_size(ty), self.word_bytes())),
        };
        let offset = used[area].next_multiple_of(alignment);
        used[area] = offset + size;
        Some((area, offset))
    }

    fn word_bytes(&self) -> u64 {
        (self.pointer_bits / 8).into()
    }

    /// Gives a list as `va_start` leaves it, unless phizz does not know where the arguments are.
    fn make_list(
        &mut self,
        function: &Function,
        further: &[(Parameter, Datum)],
    ) -> Result<Option<Datum>, Cause> {
        let Some(convention) = self.variadic_convention(function) else { return Ok(None) };
        let mut used = [0; 3];
        let mut fixed = function.signature.parameters.iter();
        let is_known = fixed.all(|&it| self.place_argument(convention, &mut used, it).is_some());
        let named = used;
        let places = further.iter().map(|it| self.place_argument(convention, &mut used, it.0));
        let Some(places) = places.collect::<Option<Vec<_>>>().filter(|_| is_known) else {
            return Ok(None);
        };
        let starts = self.allocate_areas(convention, named, used)?;
        for (&(parameter, value), (area, offset)) in further.iter().zip(places) {
            self.put(self.advanced(&starts[area], offset), parameter.ty, value)?;
        }
        let (size, list) = (convention.area_bytes(), convention.list_bytes(self.word_bytes()));
        let list = self.allocate(list, 1, true)?;
        let pointer = |area: usize, offset| (Type::Ptr, self.advanced(&starts[area], offset));
        let number = |bytes: u64| (Type::I32, Datum::defined((bytes as u32).into()));
        let end = |area: usize| match named[area] < size[area] {
            true => pointer(area, size[area]),
            false => (Type::Ptr, Datum::unknown(self.pointer_bits, State::Undef)),
        };
        // Code for a processor without floats has other values there.
        let has_floats = used[FLOATING] > named[FLOATING];
        let of_floats = |(ty, value): (Type, Datum)| match has_floats {
            true => (ty, value),
            false => (ty, Datum::unknown(self.module.types.bits(ty), State::Open)),
        };
        let fields = match convention {
            SystemV64 => vec![
                number(named[GENERAL]),
                of_floats(number(size[GENERAL] + named[FLOATING])),
                pointer(STACK, named[STACK]),
                pointer(GENERAL, 0),
            ],
            Aapcs64 => vec![
                pointer(STACK, named[STACK]),
                end(GENERAL),
                of_floats(end(FLOATING)),
                number(named[GENERAL].wrapping_sub(size[GENERAL])),
                of_floats(number(named[FLOATING].wrapping_sub(size[FLOATING]))),
            ],
            Words { .. } => vec![pointer(STACK, named[STACK])],
        };
        let fields = fields.into_iter().try_fold(list, |field, (ty, value)| {
            self.put(field, ty, value).map(|()| self.advanced(&field, self.module.types.size(ty)))
        });
        fields.map(|_| Some(list))
    }

    /// Gives each area's offset 0. The places of `named` arguments lie before the objects, but on x86-64.
    fn allocate_areas(
        &mut self,
        convention: VariadicConvention,
        named: [u64; 3],
        used: [u64; 3],
    ) -> Result<[Datum; 3], Cause> {
        let ([general, floating], word) = (convention.area_bytes(), self.word_bytes());
        let mut area = |named: u64, end: u64, alignment: u64| -> Result<Datum, Cause> {
            let start = named - named % alignment;
            let object = self.allocate(end - start, alignment, true)?;
            Ok(self.advanced(&object, start.wrapping_neg()))
        };
        let stack = area(named[STACK], used[STACK], convention.slot(8, word).1)?;
        Ok(match convention {
            SystemV64 => {
                // Code for a processor without floats has no room for them.
                let floating = if used[FLOATING] > named[FLOATING] { floating } else { 0 };
                let registers = area(0, general + floating, 16)?;
                [registers, self.advanced(&registers, general), stack]
            }
            _ => [area(named[GENERAL], general, 8)?, area(named[FLOATING], floating, 16)?, stack],
        })
    }

    fn put(&mut self, pointer: Datum, ty: Type, value: Datum) -> Result<(), Cause> {
        let place = self.access(&pointer, self.module.types.store_size(ty), 1, true)?;
        self.store_scalar(place, ty, &value);
        Ok(())
    }

    fn get(&mut self, pointer: Datum, ty: Type, size: u64) -> Result<Datum, Cause> {
        let place = self.access(&pointer, size, size.min(self.word_bytes()), false)?;
        Ok(self.load_scalar(place, ty))
    }

    /// The `va_arg` instruction. LLVM has none for AAPCS64, and steps wrongly over other types.
    fn next_argument(
        &mut self,
        convention: VariadicConvention,
        list: Datum,
        ty: Type,
    ) -> Result<Datum, Cause> {
        if convention == Aapcs64 || !matches!(ty, Type::I32 | Type::I64 | Type::Ptr | Type::DOUBLE)
        {
            return Err(Unmodelled::Variadic.into());
        }
        let (word, mut field) = (self.word_bytes(), list);
        if convention == SystemV64 {
            let area = if ty == Type::DOUBLE { FLOATING } else { GENERAL };
            let counter = self.advanced(&list, 4 * area as u64);
            let offset = self.get(counter, Type::I32, 4)?;
            let offset = offset.decisive(Undefined::Branch, Open::Branch)? as u64;
            if !offset.is_multiple_of(REGISTER_BYTES[area]) {
                return Err(Unmodelled::Variadic.into());
            } else if offset < convention.area_bytes()[..=area].iter().sum() {
                let registers = self.get(self.advanced(&list, 16), Type::Ptr, word)?;
                self.put(
                    counter,
                    Type::I32,
                    Datum::defined((offset + REGISTER_BYTES[area]).into()),
                )?;
                return self.get(self.advanced(&registers, offset), ty, word);
            }
            field = self.advanced(&list, 8);
        }
        let (size, alignment) = convention.slot(self.module.types.store_size(ty), word);
        let mut next = self.get(field, Type::Ptr, word)?;
        if alignment > word {
            let kept = Datum::defined((alignment as u32).wrapping_neg().into());
            let operands = [self.advanced(&next, alignment - 1), kept];
            next = self.apply_binary(BinaryOp::And, operands, self.pointer_bits)?;
        }
        let value = self.get(next, ty, size)?;
        self.put(field, Type::Ptr, self.advanced(&next, size)).map(|()| value)
    }
}

impl Machine<'_> {
    /// Lays out the variadic arguments of the function that has just been entered.
    #[inline(never)]
    pub(super) fn receive_further(&mut self, function: &Function) -> Result<(), Cause> {
        let list = self.memory.make_list(function, &std::mem::take(&mut self.further))?;
        let frame = self.frames.last_mut().expect("it has been entered");
        frame.list = list.and_then(|list| Some(list.as_address()?.0));
        // LLVM marks calls `tail` that read these areas.
        frame.stack.disown_before(self.memory.next_object());
        Ok(())
    }

    /// Carries out `va_start`, `va_copy`, `va_end` or `va_arg`, and adds any result to `passed`.
    pub(super) fn run_on_list(
        &mut self,
        op: Utility,
        function: &Function,
        ty: Type,
        operands: &[Datum],
    ) -> Result<(), Cause> {
        let (memory, list) = (&mut self.memory, operands[0]);
        let convention = memory.variadic_convention(function).ok_or(Unmodelled::Variadic)?;
        let size = Datum::defined(convention.list_bytes(memory.word_bytes()).into());
        let is_own = list.as_address().is_some_and(|(link, _)| memory.is_local(memory.root(link)));
        let (builtin, source) = match op {
            Utility::NextArgument => {
                return memory.next_argument(convention, list, ty).map(|it| self.passed.push(it));
            }
            Utility::ListCopy => (Builtin::Memmove, operands[1]),
            Utility::ListStart if is_own => {
                let first = self.frames.last().and_then(|frame| frame.list);
                (Builtin::Memmove, Datum::address(first.ok_or(Unmodelled::Variadic)?, 0))
            }
            // What a list leaves in the caller's memory is of no use there.
            Utility::ListStart => (Builtin::Memset, Datum::unknown(8, State::Open)),
            _ => (Builtin::Memset, Datum::unknown(8, State::Undef)),
        };
        memory.builtin(builtin, [&list, &source, &size], 8).map(drop)
    }
}

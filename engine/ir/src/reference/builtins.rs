//! Intrinsics and C functions that touch memory or state a fact.

use cranelift_entity::EntityRef;

use super::datum::{Datum, Link, ObjectId, State};
use super::image::member_at;
use super::memory::Memory;
use super::{Cause, Open, Undefined};
use crate::{Builtin, Constant, Global, sign_extend};

/// A builtin's result, and the number of bytes that it touched.
type Effect = Result<(Datum, u64), Cause>;

fn length(value: &Datum) -> Result<u64, Cause> {
    Ok(value.decisive(Undefined::Length, Open::Length)?.try_into().unwrap_or(u64::MAX))
}

/// An `int` of which C says only whether it is zero, and if it `is_ordered` its sign.
pub fn comparison(order: std::cmp::Ordering, is_ordered: bool) -> Datum {
    if order.is_eq() {
        return Datum::defined(0);
    }
    let (sign, unknown) = (u128::from(order.is_lt()) << 31, u32::MAX >> u32::from(is_ordered));
    Datum { link: Link::NonZero, ..Datum::partial(sign, unknown.into(), State::Open) }
}

impl Memory<'_> {
    /// `width` is that of the second operand.
    pub fn builtin(&mut self, builtin: Builtin, operands: [&Datum; 3], width: u32) -> Effect {
        let [first, second, third] = operands;
        let touched = match builtin {
            Builtin::Memcpy | Builtin::Memmove => {
                let size =
                    self.transfer(first, second, length(third)?, builtin == Builtin::Memmove)?;
                if self.trace.is_some() {
                    self.trace_copy(second, first, size);
                }
                size
            }
            Builtin::Memset => self.set(first, second, length(third)?)?,
            Builtin::Memcmp | Builtin::Bcmp => {
                return self.compare_bytes(
                    first,
                    second,
                    length(third)?,
                    builtin == Builtin::Memcmp,
                );
            }
            Builtin::Strlen => return self.string_length(first),
            Builtin::LoadRelative => return self.load_relative(first, second, width),
            Builtin::LifetimeStart => self.set_alive(first, true)?,
            Builtin::LifetimeEnd => self.set_alive(first, false)?,
            Builtin::Assume => match first.decisive(Undefined::Assumption, Open::Promise)? {
                0 => return Err(Undefined::Assumption.into()),
                _ => 0,
            },
            Builtin::Hint => 0,
        };
        Ok((*first, touched))
    }

    fn transfer(
        &mut self,
        target: &Datum,
        source: &Datum,
        size: u64,
        may_overlap: bool,
    ) -> Result<u64, Cause> {
        if size > 0 {
            // The target goes first, since writing may move a global that is also the source.
            let to = self.access(target, size, 1, true)?;
            let from = self.access(source, size, 1, false)?;
            let object = |pointer: &Datum| pointer.as_address().map(|(link, _)| self.root(link));
            let distance = (target.bits as u64).abs_diff(source.bits as u64);
            let overlaps = object(target) == object(source) && (1..size).contains(&distance);
            if overlaps && !may_overlap {
                return Err(Undefined::Overlap.into());
            }
            self.copy(from, to, size as usize);
        }
        Ok(size)
    }

    fn set(&mut self, target: &Datum, byte: &Datum, size: u64) -> Result<u64, Cause> {
        if size > 0 {
            let (to, byte) = (self.access(target, size, 1, true)?, self.as_bits(*byte, 8));
            let byte = Datum::partial(byte.bits & 0xff, byte.unknown & 0xff, byte.state);
            self.region_mut(to.area).fill(to.at..to.at + size as usize, byte);
        }
        Ok(size)
    }

    /// Every byte counts, even past a difference, because LLVM may compare whole words.
    fn compare_bytes(&mut self, left: &Datum, right: &Datum, size: u64, ordered: bool) -> Effect {
        if size == 0 {
            return match left.state.max(right.state) {
                State::Defined | State::Address => Ok((Datum::defined(0), 0)),
                _ => Err(Open::Address.into()),
            };
        }
        let places = [self.access(left, size, 1, false)?, self.access(right, size, 1, false)?];
        let (mut state, mut order) = (State::Defined, std::cmp::Ordering::Equal);
        for offset in 0..size as usize {
            let [left, right] = places.map(|place| self.region(place.area).byte(place.at + offset));
            state = state.max(left.state).max(right.state);
            order = order.then(left.bits.cmp(&right.bits));
        }
        let result = match state {
            State::Defined => comparison(order, ordered),
            _ => Datum::unknown(32, state),
        };
        Ok((result, size))
    }

    fn string_length(&mut self, string: &Datum) -> Effect {
        let mut length = 0;
        loop {
            let place = self.access(&self.advanced(string, length), 1, 1, false)?;
            let byte = self.region(place.area).byte(place.at);
            if byte.decisive(Undefined::Length, Open::Length)? == 0 {
                return Ok((Datum::defined(length.into()), length + 1));
            }
            length += 1;
        }
    }

    fn load_relative(&mut self, table: &Datum, offset: &Datum, width: u32) -> Effect {
        let wild = Undefined::WildPointer { loaded_from: None };
        let offset = sign_extend(offset.decisive(wild, Open::Address)?, width.min(128)) as u64;
        let entry = self.advanced(table, offset);
        self.access(&entry, 4, 4, false)?;
        let (id, start) = table.as_address().ok_or(wild)?;
        let table = Global::new(self.root(id) as usize);
        let data = self.module.globals.get(table).filter(|data| data.read_only);
        let result = match data.and_then(|data| {
            member_at(&self.module.types, data.ty, &data.initialiser, entry.bits as u64)
        }) {
            Some(&Constant::Relative { global, offset, base })
                if base == table && self.objects[global.index()].home.is_default() =>
            {
                self.advanced(&Datum::address(global.index() as ObjectId, start), offset as u64)
            }
            _ => Datum::spoilt(State::Doubtful),
        };
        Ok((result, 4))
    }
}

//! Integer lanes: LLVM's own operations, and SVE's, which have no poison and no undefined behaviour.

use super::lanes::{Lanes, View};
use crate::reference::datum::{Datum, State};
use crate::reference::decode::{Action, Step};
use crate::reference::memory::Memory;
use crate::reference::{Cause, Observer, Site, compute};
use crate::semantics::Word;
use crate::vector::LaneOp;
use crate::{BinaryOp, CastOp, Flags, Predicate};

pub fn signed(bits: u64, width: u32) -> i64 {
    ((bits << (64 - width)) as i64) >> (64 - width)
}

/// Gives `result` a function of three vectors, cut to `width`.
#[inline(always)]
pub fn each(
    result: &mut Lanes,
    width: u32,
    operands: [View; 3],
    lane: impl Fn(u64, u64, u64) -> u64,
) {
    let ([first, second, third], mask) = (operands.map(|view| view.bits), u64::MAX >> (64 - width));
    let triples = first.iter().zip(second).zip(third);
    result.define(triples.map(|((&first, &second), &third)| lane(first, second, third) & mask));
}

/// Runs a scalar step on each lane. Its operands are the slots 0, 1 and 2, and unused ones repeat
/// the first.
pub fn ordinary(
    result: &mut Lanes,
    step: &Step,
    operands: [View; 3],
    memory: &mut Memory,
    observer: &mut dyn Observer,
    site: Site,
) -> Result<(), Cause> {
    let is_narrow = step.width.max(step.result_width) <= 64;
    if is_narrow && operands.iter().all(View::is_plain) && on_plain(result, step, operands) {
        return Ok(());
    }
    result.fill(operands[0].bits.len(), Datum::default());
    for lane in 0..result.bits.len() {
        let bits = operands.map(|view| view.bits[lane].into());
        let value = if is_narrow
            && operands.iter().all(|view| view.shadow(lane).state == State::Defined)
            && let Some(bits) = compute::on_defined::<_, Word<u64>>(
                step.action,
                step.flags.get(),
                step.widths(),
                bits,
            )? {
            Datum::defined(bits)
        } else {
            compute::general(step, &operands.map(|view| view.get(lane)), memory, observer, site)?
        };
        result.set(lane, value);
    }
    Ok(())
}

/// Gives the commonest operations a loop of their own. False if some lane is not defined.
fn on_plain(result: &mut Lanes, step: &Step, operands: [View; 3]) -> bool {
    let (is_defined, widths, flags) = (std::cell::Cell::new(true), step.widths(), step.flags.get());
    macro_rules! run {
        ($action:expr, $flags:expr) => {
            each(result, 64, operands, |first, second, third| {
                let bits = [first.into(), second.into(), third.into()];
                let lane = compute::on_defined::<_, Word<u64>>($action, $flags, widths, bits);
                is_defined.set(is_defined.get() & matches!(lane, Ok(Some(_))));
                lane.ok().flatten().unwrap_or(0) as u64
            })
        };
    }
    macro_rules! specialise {
        ($($action:ident($kind:ident: $($op:ident)*))*) => {
            match step.action {
                $($(Action::$action($kind::$op) if flags.is_empty() => {
                    run!(Action::$action($kind::$op), Flags::empty())
                })*)*
                action => run!(action, flags),
            }
        };
    }
    specialise! {
        Binary(BinaryOp: Add Sub Mul And Or Xor Shl LShr AShr SMin SMax UMin UMax)
        Compare(Predicate: Eq Ne Ult Ule Ugt Uge Slt Sle Sgt Sge)
        Cast(CastOp: Trunc ZExt SExt)
    }
    is_defined.get()
}

/// An SVE operation on every lane, as if all were defined. The operands line up lane by lane.
pub fn predicated(result: &mut Lanes, op: LaneOp, width: u32, operands: [View; 3]) {
    use LaneOp::*;
    let (spare, signed) = (64 - width, |bits| signed(bits, width));
    let amount = |bits: u64| bits.min(64) as u32;
    let divide =
        |left, right| if right == 0 { 0 } else { signed(left).wrapping_div(signed(right)) };
    macro_rules! lanes {
        ([$a:ident $b:ident $c:ident] $($op:pat => $lane:expr,)*) => {
            match op {
                $($op => each(result, width, operands, |$a, $b, $c| {
                    let _ = ($b, $c);
                    $lane as u64
                }),)*
                _ => unreachable!("{op:?} is on floats"),
            }
        };
    }
    lanes! {
        [a b c]
        Abs => signed(a).unsigned_abs(),
        Neg => a.wrapping_neg(),
        Not => !a,
        Cnot => a == 0,
        Cls => (signed(a) ^ (signed(a) >> 63)).leading_zeros() - spare - 1,
        Clz => a.leading_zeros() - spare,
        Cnt => a.count_ones(),
        Rbit => a.reverse_bits() >> spare,
        Revb => a.swap_bytes() >> spare,
        Sxtb => a as i8,
        Sxth => a as i16,
        Sxtw => a as i32,
        Uxtb => a as u8,
        Uxth => a as u16,
        Uxtw => a as u32,
        Add | Addp => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Subr => b.wrapping_sub(a),
        Mul => a.wrapping_mul(b),
        Smulh => (i128::from(signed(a)) * i128::from(signed(b))) >> width,
        Umulh => (u128::from(a) * u128::from(b)) >> width,
        Sdiv => divide(a, b),
        Sdivr => divide(b, a),
        Udiv => a.checked_div(b).unwrap_or(0),
        Udivr => b.checked_div(a).unwrap_or(0),
        Smax | Smaxp => signed(a).max(signed(b)),
        Smin | Sminp => signed(a).min(signed(b)),
        Umax | Umaxp => a.max(b),
        Umin | Uminp => a.min(b),
        Sabd => signed(a).abs_diff(signed(b)),
        Uabd => a.abs_diff(b),
        And => a & b,
        Orr => a | b,
        Eor => a ^ b,
        Bic => a & !b,
        Lsl | LslWide => a.unbounded_shl(amount(b)),
        Lsr | LsrWide => a.unbounded_shr(amount(b)),
        Asr | AsrWide => signed(a).unbounded_shr(amount(b)),
        Asrd => (signed(a).unsigned_abs().unbounded_shr(amount(b)) as i64) * signed(a).signum(),
        Mla => a.wrapping_add(b.wrapping_mul(c)),
        Mls => a.wrapping_sub(b.wrapping_mul(c)),
        Mad => c.wrapping_add(a.wrapping_mul(b)),
        Msb => c.wrapping_sub(a.wrapping_mul(b)),
    }
}

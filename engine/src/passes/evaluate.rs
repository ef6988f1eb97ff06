//! The engine's own evaluation of operations on constants. It shares nothing with the reference
//! interpreter, which judges it.
//!
//! Flags are ignored, since any value refines poison. Results may have junk above their width.

use phizz_ir::{BinaryOp, CastOp, Op, Predicate, UnaryOp, mask, sign_extend};

/// The value of `op` on operands of `bits` bits, unless it is undefined or not worth folding.
pub fn evaluate(op: Op, bits: u32, operands: &[u128]) -> Option<u128> {
    match (op, operands) {
        (Op::Unary(op), &[value]) => Some(unary(op, bits, value)),
        (Op::Binary(op), &[left, right]) => binary(op, bits, left, right),
        (Op::Compare(predicate), &[left, right]) => {
            Some(compare(predicate, bits, left, right).into())
        }
        (Op::Cast(CastOp::SExt), &[value]) => Some(sign_extend(value, bits) as u128),
        (
            Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::Bitcast | CastOp::PtrToInt)
            | Op::Freeze,
            &[value],
        ) => Some(value),
        _ => None,
    }
}

fn unary(op: UnaryOp, bits: u32, value: u128) -> u128 {
    let unused = 128 - bits;
    match op {
        UnaryOp::Abs => sign_extend(value, bits).unsigned_abs(),
        UnaryOp::Ctlz => (value.leading_zeros() - unused).into(),
        UnaryOp::Cttz => value.trailing_zeros().min(bits).into(),
        UnaryOp::Ctpop => value.count_ones().into(),
        UnaryOp::Bswap => value.swap_bytes() >> unused,
        UnaryOp::BitReverse => value.reverse_bits() >> unused,
    }
}

fn binary(op: BinaryOp, bits: u32, left: u128, right: u128) -> Option<u128> {
    if op.is_shift() && right >= bits.into() {
        return None;
    }
    let (signed_left, signed_right) = (sign_extend(left, bits), sign_extend(right, bits));
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UDiv => left.checked_div(right)?,
        BinaryOp::URem => left.checked_rem(right)?,
        BinaryOp::SDiv => signed_left.checked_div(signed_right)? as u128,
        BinaryOp::SRem => signed_left.checked_rem(signed_right)? as u128,
        BinaryOp::Shl => left << right,
        BinaryOp::LShr => left >> right,
        BinaryOp::AShr => (signed_left >> right) as u128,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::SMin => signed_left.min(signed_right) as u128,
        BinaryOp::SMax => signed_left.max(signed_right) as u128,
        BinaryOp::UMin => left.min(right),
        BinaryOp::UMax => left.max(right),
        BinaryOp::UAddSat => left.saturating_add(right).min(mask(bits)),
        BinaryOp::USubSat => left.saturating_sub(right),
        BinaryOp::SAddSat | BinaryOp::SSubSat | BinaryOp::SShlSat | BinaryOp::UShlSat => {
            return None;
        }
    })
}

fn compare(predicate: Predicate, bits: u32, left: u128, right: u128) -> bool {
    let order = if predicate.is_signed() {
        sign_extend(left, bits).cmp(&sign_extend(right, bits))
    } else {
        left.cmp(&right)
    };
    match predicate {
        Predicate::Eq => order.is_eq(),
        Predicate::Ne => order.is_ne(),
        Predicate::Ult | Predicate::Slt => order.is_lt(),
        Predicate::Ule | Predicate::Sle => order.is_le(),
        Predicate::Ugt | Predicate::Sgt => order.is_gt(),
        Predicate::Uge | Predicate::Sge => order.is_ge(),
    }
}

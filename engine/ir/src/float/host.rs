//! A short cut through the host's own arithmetic, for the commonest operations on its two formats.
//! Tests show that it changes no result.

use super::{Calculation, FloatOp, Format};
use crate::{Type, sign_extend};

macro_rules! on_host {
    ($name:ident, $float:ty) => {
        #[inline(always)]
        fn $name(op: FloatOp, [from, to]: [Type; 2], operands: [u128; 3]) -> Option<u128> {
            let [first, second, third] = operands.map(|bits| <$float>::from_bits(bits as _));
            let result = match (op, from, to) {
                (FloatOp::FAdd, ..) => first + second,
                (FloatOp::FSub, ..) => first - second,
                (FloatOp::FMul, ..) => first * second,
                (FloatOp::FDiv, ..) => first / second,
                (FloatOp::Fma, ..) => first.mul_add(second, third),
                (FloatOp::Sqrt, ..) => first.sqrt(),
                (FloatOp::SIToFP, Type::Int(width @ ..=64), _) => {
                    sign_extend(operands[0], width.into()) as i64 as $float
                }
                (FloatOp::UIToFP, Type::Int(..=64), _) => operands[0] as u64 as $float,
                (FloatOp::FPToSISat, _, Type::I32) => return Some((first as i32 as u32).into()),
                (FloatOp::FPToSISat, _, Type::I64) => return Some((first as i64 as u64).into()),
                (FloatOp::FPToUISat, _, Type::I32) => return Some((first as u32).into()),
                (FloatOp::FPToUISat, _, Type::I64) => return Some((first as u64).into()),
                _ => return None,
            };
            Some(result.to_bits().into())
        }
    };
}

on_host!(on_singles, f32);
on_host!(on_doubles, f64);

impl Calculation {
    #[inline(always)]
    pub(super) fn on_host(&self, operands: [u128; 3]) -> Option<u128> {
        let types = [self.operands[0], self.result];
        match self.format() {
            Format::Single => on_singles(self.op, types, operands),
            Format::Double => on_doubles(self.op, types, operands),
            _ => None,
        }
    }
}

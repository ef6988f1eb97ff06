//! Fixed-point arithmetic, on each lane of a vector or on a scalar.

use super::instruction::Instruction;
use crate::FixedPointOp;
use crate::reference::datum::{Datum, DatumOf, State};
use crate::reference::float::Union;
use crate::reference::{Cause, Open, Undefined};

impl Instruction<'_, '_> {
    /// Gives the result, if it is a scalar.
    pub(super) fn fixed_point(&mut self, op: FixedPointOp) -> Result<Option<Datum>, Cause> {
        let ([left, right, ..], length) = (self.vectors, self.length());
        if !self.node.ty.is_vector() {
            return self.fixed_point_lane(op, [self.scalars[0], self.scalars[1]]).map(Some);
        }
        self.result.fill(length, Datum::default());
        for lane in 0..length {
            let value = self.fixed_point_lane(op, [left.get(lane), right.get(lane)])?;
            self.result.set(lane, value);
        }
        Ok(None)
    }

    /// The LangRef makes overflow undefined behaviour, while passes speculate a multiplication. So
    /// it drops the input, and convicts no optimiser.
    fn fixed_point_lane(&mut self, op: FixedPointOp, operands: [Datum; 2]) -> Result<Datum, Cause> {
        let ([left, right], width) = (operands, self.width());
        if op.is_division() && right.decisive(Undefined::Division, Open::Division)? == 0 {
            return Err(Undefined::Division.into());
        }
        match left.state.max(right.state) {
            State::Defined => {}
            state if op.saturates() || (state == State::Poison && !op.is_division()) => {
                return Ok(Datum::unknown(width, state));
            }
            _ => return Err(Open::Overflow.into()),
        }
        let (numbers, scale) =
            (operands.map(|it| self.memory.widened(it, width).bits), self.scalars[2].bits as u32);
        let results = op.results(numbers, width, scale).ok_or(Open::Overflow)?;
        Ok(match results.map(u128::try_from) {
            _ if results[0] == results[1] => {
                self.memory.wides.keep(DatumOf::defined(results[0]), width)
            }
            [Ok(first), Ok(second)] if !self.node.ty.lane().is_wide() => {
                let mut union = Union::default();
                [first, second].into_iter().for_each(|bits| union.add(bits));
                self.memory.floats.conclude(union, width, State::Defined)
            }
            _ => Datum::unknown(width, State::Open),
        })
    }
}

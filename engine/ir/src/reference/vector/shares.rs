//! Partial reductions, of which only the sum over all lanes is specified.
//!
//! Each lane of one is an unknown *share*, whose link names the total. The link lasts only while the
//! lane is copied unchanged, so a vector that has every share in its place still has that total.

use super::instruction::Instruction;
use super::lanes::View;
use crate::mask;
use crate::reference::datum::{Datum, Link, State};

/// Beyond this many in one call, the total is forgotten.
const MOST_TOTALS: usize = 1 << 16;

/// What the shares of one partial reduction add up to.
pub struct Total {
    bits: u128,
    shares: usize,
}

impl Instruction<'_, '_> {
    /// The sum of a vector's lanes, if they have at most 128 bits and it is known.
    pub(super) fn total(&self, vector: View) -> Option<u128> {
        let (width, length) = (self.width(), vector.bits.len());
        let mut lanes = (0..length).map(|lane| vector.get(lane));
        if self.node.ty.lane().is_wide() {
            return None;
        } else if vector.is_defined() {
            return Some(lanes.map(|it| it.bits).fold(0, u128::wrapping_add) & mask(width));
        }
        let Link::Share { total, .. } = vector.get(0).link else { return None };
        let Total { bits, shares } = self.totals[total as usize];
        (shares == length
            && (0..length).all(|lane| lanes.next() == Some(share(total, lane, width))))
        .then_some(bits)
    }

    /// Gives the result the total of both operands, if that is known.
    fn share_out(&mut self) -> Option<()> {
        let ([first, second, ..], width, shares) = (self.vectors, self.width(), self.length());
        let bits = self.total(first)?.wrapping_add(self.total(second)?) & mask(width);
        let has_room = self.totals.len() < MOST_TOTALS && shares <= u16::MAX.into();
        let total = has_room.then_some(self.totals.len() as u32)?;
        self.totals.push(Total { bits, shares });
        self.result.gather(shares, |lane| match shares {
            1 => Datum::defined(bits),
            _ => share(total, lane, width),
        });
        Some(())
    }

    /// Whether an `add` joins a partial reduction with another, or with numbers.
    #[inline]
    pub(super) fn adds_shares(&self) -> bool {
        let has_shares = |vector: &View| matches!(vector.get(0).link, Link::Share { .. });
        !self.totals.is_empty()
            && self.step.flags.get().is_empty()
            && self.vectors[..2].iter().any(has_shares)
            && self.vectors[..2].iter().all(|&vector| self.total(vector).is_some())
    }

    /// Any lane may have come from any other.
    pub(super) fn partial_sum(&mut self) {
        let [sums, terms, ..] = self.vectors;
        if self.node.ty.lane().is_float() || self.share_out().is_none() {
            let state = sums.state().max(terms.state()).clamp(State::Open, State::Doubtful);
            self.result.fill(self.length(), Datum::unknown(self.width(), state));
        }
    }
}

fn share(total: u32, lane: usize, width: u32) -> Datum {
    Datum { link: Link::Share { total, lane: lane as u16 }, ..Datum::unknown(width, State::Open) }
}

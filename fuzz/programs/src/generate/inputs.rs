//! What the parameters of the entry function may be given.

use phizz_ir::input::Domain;
use phizz_ir::input::choices::Choices;
use phizz_ir::input::numbers::{self, Interval};
use phizz_ir::{Type, mask};

use super::calls::Role;
use super::places::{Facts, PORTABLE_BYTES};

/// The values that an integer parameter takes. Narrow ranges let flags hold and guards go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    Any,
    /// Below 8.
    Small,
    /// Signed, in under half the width.
    Half,
    NonNegative,
}

impl Range {
    pub fn draw(choices: &mut Choices) -> Range {
        use Range::*;
        choices.pick(&[Any, Any, Any, Any, Any, Any, Small, Half, Half, NonNegative])
    }

    fn interval(self, width: u32) -> Interval {
        match self {
            Range::Any => Interval::signed(width),
            Range::Small => Interval { low: 0, high: 7 },
            Range::Half => Interval::signed(((width / 2).max(3) - 1).min(width)),
            Range::NonNegative => Interval { low: 0, high: mask(width) >> 1 | 1 },
        }
    }

    /// A typical value.
    pub fn sample(self, choices: &mut Choices, width: u32) -> u128 {
        self.interval(width).restrict(numbers::uniform(choices, width), width)
    }
}

impl Role {
    pub fn domain(self, ty: Type) -> Domain {
        match self {
            Role::Integer(range) => Domain::Integers(range.interval(ty.bits())),
            Role::Pointer(Facts { ty: Some(ty), .. }) | Role::Outlet(ty) => {
                Domain::Object { ty, pointee_bytes: PORTABLE_BYTES }
            }
            Role::Pointer(Facts { before, after, alignment, .. }) => {
                Domain::Memory { before, after, alignment }
            }
            Role::Aggregate | Role::Depth => unreachable!("only internal functions take these"),
        }
    }
}

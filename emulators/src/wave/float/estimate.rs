//! The results that hardware leaves open, within a bound.

use crate::Junk;
use crate::wave::operand::Type;

/// The last place of a single, among the bits of a double.
const STEP: u64 = 1 << 29;

/// How a reciprocal, a root or a transcendental function differs from the correctly rounded one.
///
/// Hardware promises to be within a single's last place, for doubles too, and all but promises to
/// round a half correctly. A result that a single's significand holds exactly is never changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Estimate {
    Nearest,
    Smaller,
    Larger,
    /// One of those three for each result, as this seed chooses.
    Mixed(u32),
}

impl Estimate {
    pub(super) fn of(self, exact: f64, ty: Type) -> f64 {
        let nearest = if ty == Type::F32 { (exact as f32).into() } else { exact };
        let is_open =
            ty != Type::F16 && nearest.is_normal() && !exact.to_bits().is_multiple_of(STEP);
        match self {
            Estimate::Mixed(seed) => {
                let choice = Junk::new(u64::from(seed) ^ exact.to_bits().rotate_left(32)).word();
                [Estimate::Nearest, Estimate::Smaller, Estimate::Larger][choice as usize % 3]
                    .of(exact, ty)
            }
            Estimate::Smaller if is_open => f64::from_bits(nearest.to_bits() - STEP),
            Estimate::Larger if is_open => f64::from_bits(nearest.to_bits() + STEP),
            _ => nearest,
        }
    }
}

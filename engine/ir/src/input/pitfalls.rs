//! The floats on which a careless lowering of one operation goes wrong. A function that is checked
//! has few operations and few inputs, so floats of every kind would seldom meet these.

use super::choices::Choices;
use super::floats::{self, around, power_of_two, signed, significand};
use crate::float::{FloatForm, FloatOp, Format};
use crate::{Function, Node, Op};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pitfall {
    /// A conversion to integers of this width.
    Range(u32),
    /// A rounding to an integer.
    Halves,
    /// A conversion to this narrower format.
    Narrowing(Format),
    /// A product that is added to, with one rounding or two.
    Fusion,
}

impl Pitfall {
    pub fn of(function: &Function, node: &Node) -> Option<Pitfall> {
        use FloatOp::*;
        let Op::Float(op) = node.op else { return None };
        let is_product = |&operand| function[operand].op == Op::Float(FMul);
        match op {
            Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven => Some(Pitfall::Halves),
            LRound | LLRound | LRint | LLRint => Some(Pitfall::Halves),
            FPTrunc => node.ty.lane().as_float().map(Pitfall::Narrowing),
            Fma | FMulAdd => Some(Pitfall::Fusion),
            FAdd | FSub if node.operands.iter().any(is_product) => Some(Pitfall::Fusion),
            _ => (op.form() == FloatForm::ToInteger).then(|| Pitfall::Range(node.ty.lane().bits())),
        }
    }

    /// `earlier` has the input's floats so far.
    pub fn draw(self, choices: &mut Choices, format: Format, earlier: &[(Format, u128)]) -> u128 {
        let magnitude = match self {
            Pitfall::Range(width) if choices.percent(60) => {
                floats::integer_end(choices, format, width)
            }
            Pitfall::Range(width) => {
                let exponent = i128::from(width) - choices.pick(&[1, 1, 2]);
                format.scale(significand(choices, format), exponent)
            }
            Pitfall::Narrowing(narrow) if narrow.precision() < format.precision() => {
                floats::narrowing_tie(choices, format, narrow)
            }
            Pitfall::Halves | Pitfall::Narrowing(_) => {
                // Adding a half to the first two is inexact.
                let unit = power_of_two(format, format.precision() as i32 - 1);
                let [below_half, odd] =
                    [format.next_down(format.nearest(0.5)), format.next_up(unit)];
                let tie = floats::integral_tie(choices, format);
                choices.pick(&[below_half, odd, format.next_down(unit), tie, tie])
            }
            Pitfall::Fusion => fusion_operand(choices, format, earlier),
        };
        signed(choices, format, magnitude)
    }
}

/// Two factors whose product is often a tie, and then an addend that cancels it or barely moves it.
fn fusion_operand(choices: &mut Choices, format: Format, earlier: &[(Format, u128)]) -> u128 {
    match *earlier {
        [.., (first, left), (second, right)]
            if earlier.len() % 3 == 2 && [first, second] == [format; 2] =>
        {
            let product = format.multiply(left, right).bits;
            let near = around(choices, format, product);
            choices.pick(&[near, 1])
        }
        _ if choices.percent(25) => significand(choices, format),
        _ if earlier.len().is_multiple_of(3) => format.nearest(1.5),
        _ => format.nearest(1.0) | u128::from(2 * choices.below(4) + 1),
    }
}

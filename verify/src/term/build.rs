//! Builds terms. Every rule here keeps a term's value for all values of its unknowns.

use phizz_ir::semantics::BitVector;
use phizz_ir::{Sign, mask};

use super::circuit::compute;
use super::{Operator, Shape, Term};

impl Term {
    /// `width` bits, from bit `low` upwards.
    pub fn extract(self, low: u32, width: u32) -> Term {
        Term::build(Operator::Extract(low as u8), width, &[self])
    }

    /// This term above `low`.
    pub fn concat(self, low: Term) -> Term {
        Term::build(Operator::Concat, self.width() + low.width(), &[self, low])
    }

    pub fn choose(self, if_true: Term, if_false: Term) -> Term {
        Term::build(Operator::Select, if_true.width(), &[self, if_true, if_false])
    }

    pub fn is(self, bits: u128) -> Term {
        self.equals(&Term::constant(bits, self.width()))
    }

    pub fn differs(self, other: Term) -> Term {
        !self.equals(&other)
    }

    /// Unsigned.
    pub fn at_most(self, other: Term) -> Term {
        !other.less(&self, Sign::Unsigned)
    }

    /// The unknown function that has this number. All its uses must agree on the widths.
    pub fn apply(function: u8, width: u32, operands: [Term; 2]) -> Term {
        Term::build(Operator::Apply(function), width, &operands)
    }

    pub(crate) fn build(operator: Operator, width: u32, operands: &[Term]) -> Term {
        use Operator::*;
        crate::budget::charge(1);
        let mut shape = Shape::new(operator, width, operands);
        let [first, second, third] = shape.operands.map(Term::as_constant);
        if let (Some(first), Some(second), Some(third)) = (first, second, third)
            && !matches!(operator, Apply(_) | Variable(_) | Constant(_))
        {
            let widths = [0, 1].map(|position| shape.operands[position].width());
            return Term::constant(compute(operator, width, widths, [first, second, third]), width);
        }
        if matches!(operator, And | Or | Xor | Add | Mul | MulOverflows(_) | Equals)
            && (first.is_some(), operands[0]) > (second.is_some(), operands[1])
        {
            shape.operands.swap(0, 1);
        }
        let simpler = match operator {
            Not | And | Or | Xor | Select => super::logic::simplify(shape),
            Extract(_) | Concat | Extend(_) => simplify_width(shape),
            _ => simplify_arithmetic(shape),
        };
        simpler.unwrap_or_else(|| Term::intern(shape))
    }

    pub(super) fn binary(self, operator: Operator, other: Term) -> Term {
        debug_assert_eq!(self.width(), other.width());
        let is_test =
            matches!(operator, Operator::Equals | Operator::Less(_) | Operator::MulOverflows(_));
        Term::build(operator, if is_test { 1 } else { self.width() }, &[self, other])
    }

    /// The operands, if this term has that operator.
    pub(crate) fn operands_of(self, operator: Operator) -> Option<[Term; 3]> {
        Some(self.shape()).filter(|shape| shape.operator == operator).map(|shape| shape.operands)
    }
}

fn simplify_arithmetic(
    Shape { operator, width, operands: [left, right, _] }: Shape,
) -> Option<Term> {
    use Operator::*;
    Some(match (operator, right.as_constant()) {
        (Add | Sub | Shl | Shr(_), Some(0)) | (Mul, Some(1)) => left,
        (Mul, Some(0)) => right,
        (Sub, _) if left == right => Term::constant(0, width),
        (Sub, _) => match left.operands_of(Add)? {
            [kept, other, _] | [other, kept, _] if other == right => kept,
            _ => return None,
        },
        (MulOverflows(_) | Less(Sign::Unsigned), Some(0)) => Term::FALSE,
        (MulOverflows(_), Some(1)) if left.width() > 1 => Term::FALSE,
        (Less(_), _) if left == right => Term::FALSE,
        (Equals, _) if left == right => Term::TRUE,
        (Equals, _) if left.width() == 1 => !(left ^ right),
        (Equals, Some(bits)) => return equals_constant(left, bits),
        _ => return None,
    })
}

fn equals_constant(term: Term, bits: u128) -> Option<Term> {
    let Shape { operator, operands: [first, second, third], .. } = term.shape();
    match operator {
        Operator::Extend(Sign::Unsigned) if bits > mask(first.width()) => Some(Term::FALSE),
        Operator::Extend(Sign::Unsigned) => Some(first.is(bits)),
        Operator::Select => {
            let [if_true, if_false] = [second.as_constant()?, third.as_constant()?];
            Some(first.choose((if_true == bits).into(), (if_false == bits).into()))
        }
        _ => None,
    }
}

fn simplify_width(Shape { operator, width, operands: [first, second, _] }: Shape) -> Option<Term> {
    use Operator::*;
    let Shape { operator: inner, width: inner_width, operands: [upper, lower, _] } = first.shape();
    Some(match (operator, inner) {
        (Extract(_) | Extend(_), _) if width == inner_width => first,
        (Extend(_), Extend(Sign::Unsigned)) => upper.resize(width, Sign::Unsigned),
        (Extend(Sign::Signed), Extend(Sign::Signed)) => upper.resize(width, Sign::Signed),
        (Extract(0), Extend(sign)) => upper.resize(width, sign),
        (Extract(low), Extend(_)) if u32::from(low) + width <= upper.width() => {
            upper.extract(low.into(), width)
        }
        (Extract(low), Extract(inner_low)) => upper.extract((low + inner_low).into(), width),
        (Extract(low), Concat) if u32::from(low) + width <= lower.width() => {
            lower.extract(low.into(), width)
        }
        (Extract(low), Concat) => upper.extract(u32::from(low).checked_sub(lower.width())?, width),
        (Concat, Constant(0)) => second.resize(width, Sign::Unsigned),
        (Concat, Extract(start)) => {
            let low = u32::from(start).checked_sub(second.width())?;
            (upper.extract(low, second.width()) == second).then(|| upper.extract(low, width))?
        }
        _ => return None,
    })
}

impl BitVector for Term {
    type Bool = Term;

    fn constant(bits: u128, width: u32) -> Term {
        Term::intern(Shape::new(Operator::Constant(bits & mask(width)), width, &[]))
    }

    fn width(&self) -> u32 {
        self.shape().width
    }

    fn select(condition: &Term, if_true: &Term, if_false: &Term) -> Term {
        condition.choose(*if_true, *if_false)
    }

    fn resize(&self, width: u32, sign: Sign) -> Term {
        match width <= self.width() {
            true => self.extract(0, width),
            false => Term::build(Operator::Extend(sign), width, &[*self]),
        }
    }

    fn add(&self, other: &Term) -> Term {
        self.binary(Operator::Add, *other)
    }

    fn sub(&self, other: &Term) -> Term {
        self.binary(Operator::Sub, *other)
    }

    fn mul(&self, other: &Term) -> Term {
        self.binary(Operator::Mul, *other)
    }

    fn mul_overflows(&self, other: &Term, sign: Sign) -> Term {
        self.binary(Operator::MulOverflows(sign), *other)
    }

    fn div(&self, other: &Term, sign: Sign) -> Term {
        self.binary(Operator::Div(sign), *other)
    }

    fn rem(&self, other: &Term, sign: Sign) -> Term {
        self.binary(Operator::Rem(sign), *other)
    }

    fn shl(&self, amount: &Term) -> Term {
        self.binary(Operator::Shl, *amount)
    }

    fn shr(&self, amount: &Term, sign: Sign) -> Term {
        self.binary(Operator::Shr(sign), *amount)
    }

    fn and(&self, other: &Term) -> Term {
        *self & *other
    }

    fn or(&self, other: &Term) -> Term {
        *self | *other
    }

    fn xor(&self, other: &Term) -> Term {
        *self ^ *other
    }

    fn equals(&self, other: &Term) -> Term {
        self.binary(Operator::Equals, *other)
    }

    fn less(&self, other: &Term, sign: Sign) -> Term {
        self.binary(Operator::Less(sign), *other)
    }

    fn count_ones(&self) -> Term {
        Term::build(Operator::CountOnes, self.width(), &[*self])
    }

    fn leading_zeros(&self) -> Term {
        Term::build(Operator::LeadingZeros, self.width(), &[*self])
    }

    fn reverse_bits(&self) -> Term {
        Term::build(Operator::ReverseBits, self.width(), &[*self])
    }

    fn swap_bytes(&self) -> Term {
        Term::build(Operator::SwapBytes, self.width(), &[*self])
    }
}

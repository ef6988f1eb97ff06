//! What `contract` allows: that an operation skips the rounding of an earlier one.
//!
//! A compiler can follow a value through memory, calls, lanes and changes of sign. So each result
//! that was rounded is remembered by its magnitude, wherever it goes. A coincidence only adds an answer.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Flags;
use crate::float::{Answer, Calculation, FloatForm, FloatOp, Format};

/// Beyond these, in all or for one magnitude, any operation may have been contracted with any.
const MOST_RESULTS: usize = 1 << 16;
const MOST_ORIGINS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Of these magnitudes.
    Product([u128; 2]),
    /// A sum with one, over which a product may be distributed.
    Increment,
    Root,
    Narrowing,
    Other,
}

#[derive(Default)]
pub struct Roundings {
    origins: FxHashMap<(Format, u128), SmallVec<[Origin; 1]>>,
    has_overflowed: bool,
}

impl Roundings {
    pub fn clear(&mut self) {
        *self = Roundings::default();
    }

    pub fn is_empty(&self) -> bool {
        self.origins.is_empty()
    }

    fn origins(&self, format: Format, bits: u128) -> &[Origin] {
        self.origins.get(&(format, format.magnitude(bits))).map_or(&[], |origins| origins)
    }

    fn insert(&mut self, format: Format, bits: u128, origin: Origin) {
        let origins = self.origins(format, bits);
        if origins.contains(&origin) {
            return;
        } else if origins.len() == MOST_ORIGINS || self.origins.len() == MOST_RESULTS {
            return self.has_overflowed = true;
        }
        self.origins.entry((format, format.magnitude(bits))).or_default().push(origin);
    }

    /// Remembers the result of an operation that may be contracted with a later one.
    pub fn note(&mut self, calculation: &Calculation, operands: [u128; 3]) {
        let Some(rounded) = calculation.rounded(operands).filter(|it| !it.is_exact) else { return };
        let format = calculation.format();
        let (op, operands) = simplified(calculation.op, format, operands);
        let sizes = [operands[0], operands[1]].map(|bits| format.magnitude(bits));
        let origin = match op {
            FloatOp::FMul => Origin::Product(sizes),
            FloatOp::FAdd | FloatOp::FSub if sizes.contains(&format.nearest(1.0)) => {
                Origin::Increment
            }
            FloatOp::Sqrt => Origin::Root,
            FloatOp::FPTrunc => Origin::Narrowing,
            _ => Origin::Other,
        };
        self.insert(calculation.result.as_float().unwrap_or(format), rounded.bits, origin);
    }

    /// A product may be fused across an extension.
    pub fn extend(&mut self, bits: u128, [from, to]: [Format; 2]) {
        let widen = |bits| from.convert(bits, to).bits;
        for origin in self.origins(from, bits).to_vec() {
            if let Origin::Product(factors) = origin {
                self.insert(to, widen(bits), Origin::Product(factors.map(widen)));
            }
        }
    }

    /// Whether an operation with these flags may see more bits of its operands than their format has.
    /// Targets compute 16-bit floats in a wider one, and drop the conversions between two steps.
    pub fn may_stay_wide(&self, format: Format, flags: Flags, operands: &[u128]) -> bool {
        let is_rounded = |&bits: &u128| !self.origins(format, bits).is_empty();
        format.bits() == 16
            && flags.contains(Flags::CONTRACT)
            && (self.has_overflowed || operands.iter().any(is_rounded))
    }

    /// Gives the further answers of an operation that has the flag.
    pub fn contract(
        &self,
        calculation: &Calculation,
        operands: [u128; 3],
        flags: Flags,
        mut answer: impl FnMut(Answer),
    ) {
        let format = calculation.format();
        let has = |operands: &[u128], origin| {
            operands.iter().any(|&bits| self.origins(format, bits).contains(&origin))
        };
        let count = if let FloatForm::Alike(count) = calculation.op.form() { count } else { 1 };
        let is_unbounded =
            self.has_overflowed || self.may_stay_wide(format, flags, &operands[..count]);
        let (op, [first, second, third]) = match calculation.op {
            FloatOp::Fma => simplified(FloatOp::Fma, format, operands),
            op => (op, operands),
        };
        let terms = match op {
            op if is_unbounded && !op.keeps_payload() => return answer(Answer::Any),
            FloatOp::FAdd => [first, second],
            FloatOp::FSub => [first, second ^ format.sign_bit()],
            FloatOp::FMulAdd => [format.multiply(first, second).bits, third],
            op => {
                let is_open = match op {
                    FloatOp::FMul => has(&[first, second], Origin::Increment),
                    FloatOp::FDiv => has(&[second], Origin::Root),
                    FloatOp::FPExt => has(&[first], Origin::Narrowing),
                    FloatOp::FPTrunc => !self.origins(format, first).is_empty(),
                    _ => false,
                };
                return is_open.then_some(Answer::Any).into_iter().for_each(answer);
            }
        };
        for [product, addend] in [terms, [terms[1], terms[0]]] {
            for origin in self.origins(format, product) {
                if let Origin::Product([left, right]) = *origin {
                    let left = left | product & format.sign_bit();
                    answer(Answer::Exactly(format.multiply_add(left, right, addend).bits));
                }
            }
        }
    }
}

/// The sum or the product that a compiler may first make of an operation, since it gives the same.
fn simplified(op: FloatOp, format: Format, operands: [u128; 3]) -> (FloatOp, [u128; 3]) {
    use FloatOp::*;
    let ([first, second, third], sign) = (operands, format.sign_bit());
    let [one, two] = [1.0, 2.0].map(|it| format.nearest(it));
    let (op, left, right) = match op {
        Fma | FMulAdd if format.magnitude(first) == one => (FAdd, second ^ first & sign, third),
        Fma | FMulAdd if format.magnitude(second) == one => (FAdd, first ^ second & sign, third),
        Fma | FMulAdd if format.magnitude(third) == 0 => (FMul, first, second),
        FAdd if first == second => (FMul, first, two),
        FSub if first == second ^ sign => (FMul, first, two),
        FDiv if let inverse = format.divide(one, second)
            && inverse.is_exact =>
        {
            (FMul, first, inverse.bits)
        }
        _ => return (op, operands),
    };
    (op, [left, right, right])
}

//! One value with several users that are related, so that a compiler may share work among them, or
//! must see that a fold for one leaves the others their operand.

use phizz_ir::float::FloatOp;
use phizz_ir::{BinaryOp, Op, OverflowOp, Predicate, Sign, Value, mask};
use smallvec::{SmallVec, smallvec};
use strum::VariantArray;

use super::body::Generator;
use super::constants;

/// Operations that one instruction may do together, or of which one follows from another.
const KINDRED: [&[BinaryOp]; 9] = {
    use BinaryOp::*;
    [
        &[UDiv, URem],
        &[SDiv, SRem],
        &[Add, Sub],
        &[And, Or, Xor, Add],
        &[Shl, LShr, AShr],
        &[SMin, SMax, Sub],
        &[UMin, UMax, Sub, USubSat],
        &[Add, UAddSat, SAddSat],
        &[Mul, Add, Shl],
    ]
};

const KINDRED_FLOATS: [&[FloatOp]; 6] = {
    use FloatOp::*;
    [
        &[FAdd, FSub],
        &[FDiv],
        &[FMul, FDiv, FRem],
        &[MinNum, MaxNum],
        &[Minimum, Maximum, FSub],
        &[CopySign, FMul],
    ]
};

type Users = SmallVec<[Value; 4]>;

impl Generator<'_> {
    pub fn related_users(&mut self) {
        let subject = self.subject();
        let shared = self.chain(subject, &[0, 1, 1]);
        let (ty, count) = (self.type_of(shared), self.choices.pick(&[2, 2, 2, 3]));
        let users = match self.choices.below(10) {
            0 | 1 if ty.is_vector() => (0..count).map(|_| self.part_of(shared)).collect(),
            ..3 => (0..count).map(|_| self.converted_somehow(shared)).collect(),
            3 => (0..count).map(|_| self.condition_on(shared)).collect(),
            _ if ty.lane().is_float() => self.kindred_float_operations(shared, count),
            _ if ty.lane().bits() < 4 => (0..count).map(|_| self.transform(shared)).collect(),
            4 | 5 => self.with_related_constants(shared, count),
            6 => self.neighbouring_tests(shared, count),
            7 => self.operation_and_test(shared),
            _ => self.kindred_operations(shared, count),
        };
        self.bring_together(shared, &users);
    }

    /// The users meet in an operation or a `select`, or stay apart.
    fn bring_together(&mut self, shared: Value, users: &[Value]) {
        let [first, second] = [users[0], users[1]];
        let [ty, other] = [first, second].map(|value| self.type_of(value));
        let result = match self.choices.below(8) {
            ..3 if ty == other => self.joined(first, second),
            3 | 4 if ty == other => {
                let condition = self.condition_for(ty);
                self.select(condition, first, second)
            }
            5 if ty == other && !self.is_wave() => {
                let condition = self.condition();
                self.either(condition, |g, is_first| {
                    g.transform(if is_first { first } else { second })
                })
            }
            ..6 if other == ty.with_lane(phizz_ir::Type::BOOL) && ty == self.type_of(shared) => {
                let rest = self.partner(shared);
                self.select(second, first, rest)
            }
            _ => {
                self.offer(first);
                second
            }
        };
        users[2..].iter().chain([&result]).for_each(|&value| self.offer(value));
    }

    fn converted_somehow(&mut self, shared: Value) -> Value {
        if self.type_of(shared).lane().is_float() {
            return self.convert_floats_somehow(shared);
        }
        let (ty, width) = (self.type_of(shared), self.width_of(shared));
        let usual = self.choices.pick(&[8, 16, 32, 64]);
        let to = self.with_lane_if_taken(ty, phizz_ir::Type::Int(usual));
        let is_cut = to.lane().bits() < width && self.choices.percent(50);
        let amount =
            if is_cut { self.choices.pick(&[usual.into(), width - u32::from(usual)]) } else { 0 };
        let source =
            if is_cut { self.with_constant(BinaryOp::LShr, shared, amount.into()) } else { shared };
        if to == ty { self.transform(shared) } else { self.convert(source, to) }
    }

    /// One operation, with constants that are neighbours, complements or multiples.
    fn with_related_constants(&mut self, shared: Value, count: u32) -> Users {
        let (op, width) = (self.operation(), self.width_of(shared));
        let mut bits = match op.is_shift() {
            true => self.shift_constant(width),
            false => self.constants.draw(&mut self.choices, width),
        };
        let mut user = |_| {
            let value = self.with_constant(op, shared, bits);
            bits = constants::relative(&mut self.choices, bits, width);
            value
        };
        (0..count).map(&mut user).collect()
    }

    /// Comparisons with one operand, or with constants that lie close together.
    fn neighbouring_tests(&mut self, shared: Value, count: u32) -> Users {
        let (other, width) = (self.partner(shared), self.width_of(shared).min(u128::BITS));
        let mut test = |_| {
            let (predicate, step) =
                (self.choices.pick(Predicate::VARIANTS), self.choices.pick(&[0, 1, -1, 2, 8]));
            match self.constant_bits(other) {
                Some(bits) => self.compare_constant(
                    predicate,
                    shared,
                    bits.wrapping_add_signed(step) & mask(width),
                ),
                None if step < 0 => self.compare(predicate, other, shared),
                None => self.compare(predicate, shared, other),
            }
        };
        (0..count).map(&mut test).collect()
    }

    /// An operation, and a test that its flags could answer.
    fn operation_and_test(&mut self, shared: Value) -> Users {
        use {BinaryOp::*, OverflowOp::*};
        let kinds = [
            (Add, [SAdd, UAdd]),
            (Sub, [SSub, USub]),
            (Sub, [SSub, USub]),
            (Mul, [SMul, UMul]),
            (And, [UAdd, USub]),
        ];
        let ((op, checks), other) = (self.choices.pick(&kinds), self.partner(shared));
        let (result, predicate) =
            (self.binary(op, shared, other), self.choices.pick(Predicate::VARIANTS));
        let check = checks[usize::from(self.sign() == Sign::Unsigned)];
        let test = match self.choices.below(5) {
            0 if self.takes(Op::Overflow(check), self.type_of(shared)) => {
                self.overflow(check, shared, other)[1]
            }
            ..2 => self.compare(predicate, shared, other),
            2 => self.compare(predicate, result, shared),
            _ => self.compare_constant(predicate, result, 0),
        };
        smallvec![result, test]
    }

    /// On the same two operands, now and then in the other order.
    fn kindred_operations(&mut self, shared: Value, count: u32) -> Users {
        let family = self.choices.pick(&KINDRED);
        let (other, first) =
            (self.right_operand(family[0], shared), self.choices.index(family.len()));
        let mut user = |index| {
            let op = family[(first + index) % family.len()];
            let is_swapped = index >= family.len() || self.choices.percent(15);
            if is_swapped { self.binary(op, other, shared) } else { self.binary(op, shared, other) }
        };
        (0..count as usize).map(&mut user).collect()
    }

    fn kindred_float_operations(&mut self, shared: Value, count: u32) -> Users {
        let (family, mut other) = (self.choices.pick(&KINDRED_FLOATS), self.partner(shared));
        let mut user = |index: usize| {
            if index >= family.len() {
                other = self.partner(shared);
            }
            match self.choices.below(8) {
                0 => self.on_floats(FloatOp::FNeg, &[shared]),
                1 if index > 0 => self.float_condition(shared),
                _ => self.on_floats(family[index % family.len()], &[other, shared]),
            }
        };
        (0..count as usize).map(&mut user).collect()
    }
}

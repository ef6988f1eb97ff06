//! Guards that keep floats determined, and promises about them. Both are settled on the inputs.
//!
//! A *probe* is a test that runs with the inputs and is then removed. If it never held, the guard
//! that it watches goes too, or the promise is made.

use phizz_ir::annotation::Slot;
use phizz_ir::float::{Classes, FloatOp, FloatPredicate};
use phizz_ir::input::floats;
use phizz_ir::{BinaryOp, CastOp, Flags, Node, Op, Position, Type, Value};

use super::format_of;
use crate::features::Feature;
use crate::generate::body::Generator;
use crate::generate::settle::{Decision, Stake};
use crate::generate::vectors::predicate_of;

/// What `nofpclass` may exclude, with its spelling.
const EXCLUSIONS: [(Classes, &str); 8] = [
    (Classes::NAN, "nan"),
    (Classes::SIGNALLING_NAN, "snan"),
    (Classes::INFINITY, "inf"),
    (Classes::NAN.union(Classes::INFINITY), "nan inf"),
    (Classes::ZERO, "zero"),
    (Classes::NEGATIVE_ZERO, "nzero"),
    (Classes::ZERO.union(Classes::SUBNORMAL), "zero sub"),
    (Classes::NEGATIVE_INFINITY.union(Classes::NEGATIVE_NORMAL), "ninf nnorm"),
];

/// The flags that only exclude classes.
const EXCLUDING_FLAGS: [(Flags, Classes); 3] =
    [(Flags::NNAN, Classes::NAN), (Flags::NINF, Classes::INFINITY), (Flags::NSZ, Classes::ZERO)];

impl Generator<'_> {
    /// Adds an instruction that may be removed, and so shows nothing of its operands.
    pub(super) fn tentative(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.insert(Node::new(op, ty, operands), Position::End(self.body.block))
    }

    fn tentative_test(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        let ty = predicate_of(self.type_of(left));
        self.tentative(Op::FloatCompare(predicate), ty, &[left, right])
    }

    fn nan_test(&mut self, value: Value) -> Value {
        let tested = self.testable(value);
        self.tentative_test(FloatPredicate::Uno, tested, tested)
    }

    pub(super) fn probe(&mut self, test: Value, stake: Stake) {
        let (ty, never) = (self.type_of(test), self.integer(self.type_of(test), 0));
        let probe = self.tentative(Op::Binary(BinaryOp::And), ty, &[test, never]);
        self.emitted -= 1;
        self.decide_later(probe, Decision::Probe { stake, has_held: false });
    }

    fn probe_classes(&mut self, value: Value, classes: Classes, stake: Stake) {
        let operands = [value, self.integer(Type::I32, classes.bits().into())];
        let ty = predicate_of(self.type_of(value));
        let test = self.tentative(Op::Float(FloatOp::IsClass), ty, &operands);
        self.emitted -= 1;
        self.decide_later(test, Decision::Temporary);
        self.probe(test, stake);
    }

    /// Puts a constant where `is_bad` holds. The guard starts at the instruction `first`.
    pub(super) fn replace(
        &mut self,
        value: Value,
        first: Value,
        is_bad: Value,
        bits: u128,
    ) -> (Value, Stake) {
        let (ty, constant) = (self.type_of(value), self.integer(self.type_of(value), bits));
        let last = self.tentative(Op::Select, ty, &[is_bad, constant, value]);
        (last, Stake::Guard { original: value, first, last })
    }

    /// Whether even the sign and payload of its NaNs are determined.
    fn is_deterministic(&self, value: Value, depth: u32) -> bool {
        let node = &self.body.function[value];
        let all = |operands: &[Value]| {
            depth < 4 && operands.iter().all(|&operand| self.is_deterministic(operand, depth + 1))
        };
        self.body.deterministic.iter().rev().take(32).any(|&known| known == value)
            || match node.op {
                _ if !node.ty.lane().is_float() => true,
                Op::Cast(CastOp::Bitcast) | Op::Float(FloatOp::SIToFP | FloatOp::UIToFP) => true,
                Op::Float(op) if op.keeps_payload() => all(&node.operands),
                Op::Select => all(&node.operands[1..]),
                op => op.is_constant(),
            }
    }

    pub fn note_deterministic(&mut self, value: Value) -> Value {
        self.body.deterministic.push(value);
        value
    }

    /// Any value, with a number in place of each NaN whose bits may be nondeterministic.
    pub fn deterministic(&mut self, value: Value) -> Value {
        if self.is_deterministic(value, 0) { value } else { self.without_nans(value) }
    }

    pub(super) fn without_nans(&mut self, value: Value) -> Value {
        self.mark_seen(value);
        let is_nan = self.nan_test(value);
        let format = format_of(self.type_of(value));
        let number = floats::ordinary(&mut self.choices, format);
        let (guarded, stake) = self.replace(value, is_nan, is_nan, number);
        self.probe(is_nan, stake);
        self.note_deterministic(guarded)
    }

    /// The value with no signalling NaN, for an operation that takes all quiet ones alike.
    pub(super) fn quiet(&mut self, value: Value) -> Value {
        let format = format_of(self.type_of(value));
        if self.constant_bits(value).is_some_and(|bits| !format.is_signalling(bits)) {
            return value;
        }
        let is_nan = self.nan_test(value);
        let (guarded, stake) = self.replace(value, is_nan, is_nan, format.nan());
        self.probe_classes(value, Classes::SIGNALLING_NAN, stake);
        guarded
    }

    /// Makes every zero positive, in a result of arithmetic that has no signalling NaN.
    pub(super) fn unsigned_zeros(&mut self, value: Value) -> Value {
        let (ty, zero) = (self.type_of(value), self.integer(self.type_of(value), 0));
        let sum = self.tentative(Op::Float(FloatOp::FAdd), ty, &[value, zero]);
        let stake = Stake::Guard { original: value, first: sum, last: sum };
        self.probe_classes(value, Classes::NEGATIVE_ZERO, stake);
        sum
    }

    /// The value where it lies strictly between two bounds, and elsewhere a small positive number.
    pub(super) fn between(&mut self, value: Value, bounds: [u128; 2]) -> Value {
        let (ty, tested) = (self.type_of(value), self.testable(value));
        let [low, high] = bounds.map(|bits| self.integer(ty, bits));
        let is_low = self.tentative_test(FloatPredicate::Ule, tested, low);
        let is_high = self.tentative_test(FloatPredicate::Oge, tested, high);
        let is_bad = self.tentative(Op::Binary(BinaryOp::Or), predicate_of(ty), &[is_low, is_high]);
        let (guarded, stake) = self.replace(value, is_low, is_bad, format_of(ty).nearest(0.25));
        self.probe(is_bad, stake);
        guarded
    }

    fn wants_promise(&mut self, value: Value) -> bool {
        let chance = self.swarm.floats.fast_math;
        chance > 0 && self.type_of(value).lane().is_float() && self.choices.percent(chance)
    }

    /// Gives a `select`, a `phi` or a call some of the flags that hold of it and of these operands.
    pub fn promise_flags(&mut self, instruction: Value, operands: &[Value]) {
        let is_nested = |&it: &Value| self.type_of(it).is_aggregate();
        if operands.iter().any(is_nested) || !self.wants_promise(instruction) {
            return;
        }
        for (flag, classes) in EXCLUDING_FLAGS {
            let is_wanted = self.choices.percent(70);
            for &value in operands.iter().chain([&instruction]).filter(|_| is_wanted) {
                if self.type_of(value).lane().is_float() {
                    self.probe_classes(value, classes, Stake::Flag(instruction, flag));
                }
            }
        }
    }

    /// Gives a parameter or the result a `nofpclass`, if it holds of each value that is shown here.
    pub fn promise_classes(&mut self, slot: Slot, value: Value) {
        let function = self.body.id;
        let known = self.decisions.exclusion(function, slot);
        let has_returned =
            slot == Slot::Result && std::mem::replace(&mut self.body.has_returned, true);
        let fresh =
            (!has_returned && self.wants_promise(value)).then(|| self.choices.pick(&EXCLUSIONS));
        if let Some((classes, names)) = known
            .or(fresh)
            .filter(|_| self.settings.release.0 >= 17 && self.allows(Feature::Promises))
        {
            self.probe_classes(value, classes, Stake::Exclusion { slot, classes, names });
        }
    }
}

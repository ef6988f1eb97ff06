//! Puts a new operation between a value and its user, after the result, or before a parameter.

use phizz_ir::float::{FloatOp, FloatPredicate};
use phizz_ir::input::Origin;
use phizz_ir::vector::{Reduction, Vector, VectorOp};
use phizz_ir::{BinaryOp, CastOp, Node, Op, Predicate, Type, UnaryOp, Value};
use strum::VariantArray;

use super::convert::{convert, shuffle};
use super::draft::Draft;
use super::{constants, opcodes};
use crate::generate::integers_like;

const INTEGERS: [Type; 5] = [Type::BOOL, Type::I8, Type::I16, Type::I32, Type::I64];
const FLOATS: [Type; 5] = [Type::HALF, Type::FLOAT, Type::FLOAT, Type::DOUBLE, Type::DOUBLE];

pub fn on_edge(draft: &mut Draft, site: Value) -> Option<()> {
    let chosen = draft.pick_number(site, |node| !node.op.is_constant())?;
    let (old, anchor) = (draft.operand(chosen), draft.anchor(chosen));
    draft.may_precede(anchor).then_some(())?;
    let new = Insertion { draft, anchor }.alike(old)?;
    draft.set_operand(chosen, new)
}

/// The function then gives another type.
pub fn on_result(draft: &mut Draft, site: Value) -> Option<()> {
    let old = draft.sole_result(site).filter(|&it| draft[it].ty.lane().is_number())?;
    let new = Insertion { draft, anchor: site }.unlike(old)?;
    draft.set_result(site, Some(new));
    Some(())
}

/// Makes a parameter the extension of a narrower one, or a splat, so that more is known of it.
pub fn extend_parameter(draft: &mut Draft, site: Value) -> Option<()> {
    let chosen = draft.pick_number(site, |node| matches!(node.op, Op::Parameter(_)))?;
    let old = draft.operand(chosen);
    let (ty, uses, anchor) = (draft[old].ty, draft.uses(old), draft.following(old)?);
    let lanes = if ty.lane().is_int() { INTEGERS } else { FLOATS };
    let narrower = Vec::from_iter(lanes.into_iter().filter(|it| it.bits() < ty.lane().bits()));
    let source = match ty.is_vector() && draft.choices.percent(30) {
        true => ty.lane(),
        false => ty.with_lane(draft.pick(&narrower)?),
    };
    (draft.is_free() && draft.limits.takes_type(source)).then_some(())?;
    let (parameter, sign) = (draft.replace_parameter(old, source), draft.sign());
    let value = convert(&mut draft.before(anchor), parameter, ty, sign);
    draft.redirect(&uses, value);
    Some(())
}

/// Adds instructions before an anchor.
pub struct Insertion<'i, 'a> {
    pub draft: &'i mut Draft<'a>,
    pub anchor: Value,
}

impl Insertion<'_, '_> {
    /// `None` unless the instruction is taken.
    fn add(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let node = Node::new(op, ty, operands);
        self.draft.takes(&node).then(|| self.draft.before(self.anchor).push(node))
    }

    /// A second operand: a constant, a value at hand or a new parameter.
    pub fn partner(&mut self, first: Value) -> Value {
        let ty = self.draft[first].ty;
        let variable = match self.draft.choices.below(10) {
            ..3 => {
                self.draft.pick_available(self.anchor, |value, other| other == ty && value != first)
            }
            3..5 => self.draft.add_parameter(ty, Origin::Drawn),
            _ => None,
        };
        variable.unwrap_or_else(|| constants::fresh(self.draft, ty))
    }

    pub fn comparison(&mut self, value: Value) -> Option<Value> {
        let ty = self.draft[value].ty;
        let other =
            if self.draft.choices.percent(30) { self.draft.zero(ty) } else { self.partner(value) };
        let op = match ty.lane().is_int() {
            true => Op::Compare(self.draft.choices.pick(Predicate::VARIANTS)),
            false => Op::FloatCompare(self.draft.choices.pick(FloatPredicate::VARIANTS)),
        };
        self.add(op, ty.with_lane(Type::BOOL), &[value, other])
    }

    /// A value of the same type.
    fn alike(&mut self, value: Value) -> Option<Value> {
        let ty = self.draft[value].ty;
        match self.draft.choices.below(20) {
            0 => self.add(Op::Freeze, ty, &[value]),
            1..3 => {
                let (condition, other) = (self.comparison(value)?, self.partner(value));
                let arms = self.draft.choices.pick(&[[value, other], [other, value]]);
                self.add(Op::Select, ty, &[condition, arms[0], arms[1]])
            }
            3..6 => {
                let (other, sign) = (self.resized(value)?, self.draft.sign());
                Some(convert(&mut self.draft.before(self.anchor), other, ty, sign))
            }
            6..9 if let Some(count) = ty.fixed_lanes() => {
                let (start, stride) = (
                    self.draft.choices.index(count),
                    self.draft.choices.pick(&[0, 1, 2, count - 1]),
                );
                let lanes = (0..count).map(|lane| (start + lane * stride) % count);
                Some(shuffle(&mut self.draft.before(self.anchor), value, lanes))
            }
            9 if ty.is_vector() || ty.is_float() => {
                let other = self.reinterpreted(value)?;
                let other = self.arithmetic(other)?;
                self.add(Op::Cast(CastOp::Bitcast), ty, &[other])
            }
            _ => self.arithmetic(value),
        }
    }

    fn arithmetic(&mut self, value: Value) -> Option<Value> {
        use FloatOp::*;
        let (ty, draft) = (self.draft[value].ty, &mut *self.draft);
        let op = match (ty.lane().is_int(), draft.choices.below(10)) {
            (true, 0) => Op::Unary(draft.choices.pick(UnaryOp::VARIANTS)),
            (true, 1) => {
                let ones = draft.wide_integer(ty, phizz_ir::Wide::MAX);
                return self.add(Op::Binary(BinaryOp::Xor), ty, &[value, ones]);
            }
            (true, 2) => {
                let zero = draft.zero(ty);
                return self.add(Op::Binary(BinaryOp::Sub), ty, &[zero, value]);
            }
            (true, _) => {
                let operations = opcodes::binary_operations(&mut draft.choices);
                Op::Binary(draft.choices.pick(operations))
            }
            (false, _) => Op::Float(draft.choices.pick(&[
                FNeg, FNeg, FNeg, FAbs, FAbs, Trunc, FAdd, FAdd, FSub, FMul, FMul, FDiv, CopySign,
                MinNum, Maximum,
            ])),
        };
        let other = match op {
            Op::Unary(_) | Op::Float(FNeg | FAbs | Trunc) => return self.add(op, ty, &[value]),
            Op::Binary(op) if op.is_shift() => {
                let width = ty.lane().bits();
                let any = draft.choices.below(width);
                let amount = draft.choices.pick(&[1 % width, width / 2, width - 1, any]);
                draft.integer(ty, amount.into())
            }
            _ => self.partner(value),
        };
        let is_reversed = !self.draft[other].op.is_constant() && self.draft.choices.percent(50);
        self.add(op, ty, &if is_reversed { [other, value] } else { [value, other] })
    }

    /// A value of another type.
    fn unlike(&mut self, value: Value) -> Option<Value> {
        let ty = self.draft[value].ty;
        match self.draft.choices.below(if ty.is_vector() { 14 } else { 10 }) {
            ..4 if ty.lane() == Type::BOOL && self.draft.choices.percent(50) => {
                let result = ty.with_lane(self.draft.choices.pick(&INTEGERS[1..]));
                let first = self.draft.add_parameter(result, Origin::Drawn)?;
                let second = self.partner(first);
                self.add(Op::Select, result, &[value, first, second])
            }
            ..5 => self.resized(value),
            5..8 => self.comparison(value),
            8 => self.reinterpreted(value),
            9 => {
                use FloatOp::*;
                let (ops, lanes) = match ty.lane().is_int() {
                    true => ([SIToFP, UIToFP], FLOATS),
                    false => ([FPToSISat, FPToUISat], INTEGERS),
                };
                let (op, lane) = (self.draft.choices.pick(&ops), self.draft.choices.pick(&lanes));
                self.add(Op::Float(op), ty.with_lane(lane), &[value])
            }
            10 | 11 => {
                let lane = self.draft.choices.below(ty.as_vector()?.count.into());
                let lane = self.draft.integer(Type::I32, lane.into());
                self.add(Op::Vector(VectorOp::ExtractElement), ty.lane(), &[value, lane])
            }
            12 => {
                let op = VectorOp::Reduce(self.draft.choices.pick(Reduction::VARIANTS));
                self.add(Op::Vector(op), ty.lane(), &[value])
            }
            _ => {
                let half = ty.fixed_lanes().filter(|&count| count > 1)? / 2;
                let start = self.draft.choices.pick(&[0, half]);
                Some(shuffle(&mut self.draft.before(self.anchor), value, start..start + half))
            }
        }
    }

    /// An extension or a truncation.
    fn resized(&mut self, value: Value) -> Option<Value> {
        let (ty, sign) = (self.draft[value].ty, self.draft.sign());
        let lanes = if ty.lane().is_int() { INTEGERS } else { FLOATS };
        let other = ty.with_lane(opcodes::other(&lanes, ty.lane(), &mut self.draft.choices)?);
        self.draft
            .limits
            .takes_type(other)
            .then(|| convert(&mut self.draft.before(self.anchor), value, other, sign))
    }

    /// The same bits as integers, which may be in other lanes.
    fn reinterpreted(&mut self, value: Value) -> Option<Value> {
        let (ty, lane) = (self.draft[value].ty, self.draft.choices.pick(&INTEGERS[1..]));
        let bits = self.draft.module.types.least_bits(ty);
        let other = match u16::try_from(bits / lane.bits()).ok()? {
            _ if ty.lane().is_float() && self.draft.choices.percent(70) => integers_like(ty),
            ..2 => Type::Int(bits as u16),
            count => Type::Vector(Vector::new(lane, count, ty.is_scalable())?),
        };
        (other != ty).then(|| self.add(Op::Cast(CastOp::Bitcast), other, &[value]))?
    }
}

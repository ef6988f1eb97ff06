//! Constant vectors. One with a lane that is no plain number becomes instructions that insert it.

use super::body::Body;
use super::constant::{Form, Literal};
use super::{Parser, Result, error, unsupported};
use crate::vector::VectorOp;
use crate::{Flags, Node, Op, Type, Value};

/// The vector that has one constant in every lane.
fn repeated(ty: Type, lane: Literal) -> Form {
    let apply = |op, operands| Form::Expression(Op::Vector(op), Flags::empty(), operands);
    match (lane.leaf(), ty.fixed_lanes()) {
        (Some(Op::Constant(bits)), _) => Form::Leaf(Op::Splat(bits)),
        (Some(open @ (Op::Undef | Op::Poison)), _) => Form::Leaf(open),
        (_, Some(count)) => Form::Members(vec![lane; count]),
        (_, None) => {
            let poison = Literal { ty, form: Form::Leaf(Op::Poison) };
            let first = Literal { ty: Type::I32, form: Form::Leaf(Op::Constant(0)) };
            let form = apply(VectorOp::InsertElement, vec![poison, lane, first]);
            apply(VectorOp::Broadcast, vec![Literal { ty, form }])
        }
    }
}

impl Parser<'_> {
    /// `splat (LANE)`
    pub(super) fn splat(&mut self, ty: Type) -> Result<Form> {
        let at = self.cursor.take().start;
        self.cursor.expect(b'(')?;
        let lane = self.lane_literal(ty)?;
        // Copies of copies would take exponential space.
        if lane.holds_vector() {
            return unsupported(at, "splat of an expression on vectors");
        }
        self.cursor.expect(b')').map(|()| repeated(ty, lane))
    }

    /// The shuffle of an insertion that older releases write for a scalable splat.
    pub(super) fn shuffled_splat(&mut self, ty: Type) -> Result<Form> {
        let at = self.cursor.take().start;
        self.cursor.expect(b'(')?;
        let source = self.typed_literal()?;
        self.cursor.expect(b',')?;
        self.typed_literal()?;
        self.cursor.expect(b',')?;
        if let Form::Expression(Op::Vector(VectorOp::InsertElement), _, operands) = source.form
            && let Ok([_, lane, index]) = <[Literal; 3]>::try_from(operands)
            && (lane.ty, index.leaf()) == (ty.lane(), Some(Op::Constant(0)))
            && self.broadcast_mask(ty)
        {
            return self.cursor.expect(b')').map(|()| repeated(ty, lane));
        }
        unsupported(at, "shufflevector")
    }

    /// Takes a shuffle's mask, if it puts the first lane in every lane of `ty`.
    fn broadcast_mask(&mut self, ty: Type) -> bool {
        let zeroes = Literal { ty: ty.with_lane(Type::I32), form: Form::Leaf(Op::Splat(0)) };
        self.typed_literal().is_ok_and(|mask| mask == zeroes)
    }

    /// `<LANE, ...>`
    pub(super) fn lane_literals(&mut self, ty: Type) -> Result<Form> {
        let (open, mut lanes) = (self.cursor.take(), Vec::new());
        while self.cursor.more(lanes.len(), b'>')? {
            lanes.push(self.lane_literal(ty)?);
        }
        if Some(lanes.len()) != ty.fixed_lanes() {
            let message = format!("this has the wrong number of lanes for {}", self.describe(ty));
            return error(open.start, message);
        }
        Ok(Form::Members(lanes))
    }

    fn lane_literal(&mut self, vector: Type) -> Result<Literal> {
        let (at, literal) = (self.cursor.token.start, self.typed_literal()?);
        if literal.ty != vector.lane() {
            return error(at, format!("expected a lane of type {}", self.describe(vector.lane())));
        }
        Ok(literal)
    }
}

impl Literal {
    fn holds_vector(&self) -> bool {
        match &self.form {
            _ if self.ty.is_vector() => true,
            Form::Expression(_, _, parts) | Form::Members(parts) => {
                parts.iter().any(Literal::holds_vector)
            }
            Form::Leaf(_) | Form::Wide(_) | Form::Bytes(_) => false,
        }
    }
}

impl Body<'_, '_> {
    /// The fixed vector of these lanes, each of which was written as a constant.
    pub fn vector_of(&mut self, ty: Type, mut lanes: Vec<Value>) -> Value {
        let mut inserted = Vec::new();
        for (index, lane) in (0..).zip(&mut lanes) {
            if !matches!(
                self.function[*lane].op,
                Op::Constant(_) | Op::Limbs | Op::Undef | Op::Poison
            ) {
                let gap = self.function.constant(Op::Poison, ty.lane());
                inserted
                    .push([std::mem::replace(lane, gap), self.function.integer(Type::I32, index)]);
            }
        }
        let numbers = self.function.constant_vector(&lanes);
        inserted.into_iter().fold(numbers, |vector, [lane, index]| {
            let insert = Op::Vector(VectorOp::InsertElement);
            self.emit_constant(Node::new(insert, ty, &[vector, lane, index]))
        })
    }
}

//! Gives vectors another number of lanes, or makes scalars of them.

use phizz_ir::input::Argument;
use phizz_ir::vector::VectorOp;
use phizz_ir::{Function, Node, Op, Type, Value};

use super::retype::Mapping;

/// The lanes that a fixed vector of `from` lanes keeps. They wrap round. Any other keeps the same
/// share, so that bitcasts stay valid.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub from: usize,
    pub start: usize,
    /// With 1, every vector becomes a scalar.
    pub count: usize,
}

impl Window {
    /// Those to try on a vector, the plainest first. Each has a power of two of lanes.
    pub fn all(from: usize) -> impl Iterator<Item = Window> {
        const MOST_STARTS: usize = 8;
        let counts = (0..).map(|power| 1 << power);
        let counts = counts.take_while(move |&count| count <= from.next_power_of_two().max(2));
        counts.filter(move |&count| count != from || from == 1).flat_map(move |count| {
            let starts = (0..from).step_by(count).take(MOST_STARTS);
            starts.map(move |start| Window { from, start, count })
        })
    }

    /// The old numbers of the lanes that a type keeps, unless it stays as it is.
    fn kept(self, ty: Type) -> Option<Vec<usize>> {
        let length = usize::from(ty.as_vector()?.count);
        let count = match self.count {
            1 => 1,
            _ if ty.is_scalable() || !(length * self.count).is_multiple_of(self.from) => {
                return None;
            }
            count => length * count / self.from,
        };
        let start = self.start * length / self.from;
        Some((start..start + count).map(|lane| lane % length).collect())
    }

    /// The new number of a lane of `ty`, or of one in two such vectors.
    fn renumbered(self, ty: Type, lane: u128) -> u128 {
        let (Some(kept), Some(length)) = (self.kept(ty), ty.fixed_lanes()) else { return lane };
        let (vector, lane) = (lane / length as u128, (lane % length as u128) as usize);
        let position = kept.iter().position(|&it| it == lane).unwrap_or(lane % kept.len());
        vector * kept.len() as u128 + position as u128
    }

    fn renumber(self, function: &mut Function, number: Value, vector: Type) -> Value {
        let Node { op, ty, operands, .. } = function[number].clone();
        match op {
            Op::Constant(lane) | Op::Splat(lane) => {
                function.integer(ty, self.renumbered(vector, lane))
            }
            Op::Lanes => {
                let lanes = operands.iter().map(|&lane| self.renumber(function, lane, vector));
                let lanes = Vec::from_iter(lanes);
                function.constant_vector(&lanes)
            }
            _ => number,
        }
    }
}

impl Mapping for Window {
    fn ty(&self, ty: Type) -> Type {
        match self.kept(ty) {
            Some(_) if self.count == 1 => ty.lane(),
            Some(kept) => ty.lane().times(kept.len()),
            None => ty,
        }
    }

    fn constant(&self, function: &mut Function, value: Value) -> Value {
        let Node { op, ty, operands, .. } = function[value].clone();
        match (op, self.kept(ty)) {
            (Op::Splat(bits), _) => function.integer(self.ty(ty), bits),
            (Op::Lanes, Some(kept)) if self.count == 1 => operands[kept[0]],
            (Op::Lanes, Some(kept)) => {
                function.constant_vector(&Vec::from_iter(kept.iter().map(|&lane| operands[lane])))
            }
            _ => function.constant(op, self.ty(ty)),
        }
    }

    fn argument(&self, ty: Type, argument: &mut Argument) {
        let (Argument::Members(lanes), Some(kept)) = (&*argument, self.kept(ty)) else { return };
        let mut lanes = Vec::from_iter(kept.iter().map(|lane| lanes[lane % lanes.len()].clone()));
        *argument = if self.count == 1 { lanes.remove(0) } else { Argument::Members(lanes) };
    }

    /// Among scalars, what moved a lane becomes a `freeze` of it.
    fn prepare(&self, function: &mut Function, value: Value) {
        use VectorOp::{Broadcast, ExtractElement, InsertElement, Reduce, Shuffle};
        let Node { op: Op::Vector(op), ty, operands, .. } = function[value].clone() else { return };
        match op {
            ExtractElement | InsertElement | Shuffle | Broadcast | Reduce(_) if self.count == 1 => {
                let lane = operands[usize::from(op == InsertElement)];
                function[value] = Node::new(Op::Freeze, ty, &[lane]);
            }
            ExtractElement | InsertElement | Shuffle => {
                let (last, vector) = (operands.len() - 1, function[operands[0]].ty);
                function[value].operands[last] = self.renumber(function, operands[last], vector);
            }
            _ => {}
        }
    }
}

//! Gives a function's numbers and vectors other types, and keeps it valid.
//!
//! An instruction takes the new types if it can. Any other keeps its own, such as a call or a target's
//! intrinsic, and values are converted where the two kinds meet. A small function changes as a whole,
//! with its signature. Of a large one, only the instructions round one site do.

use phizz_ir::float::FloatOp;
use phizz_ir::graph::Graph;
use phizz_ir::vector::VectorOp;
use phizz_ir::wide::all_ones;
use phizz_ir::{CastOp, Node, Op, Sign, Type, Value, Wide};
use rustc_hash::FxHashMap;

use super::constants::{is_number, landmarks, sign_extended};
use super::convert::{convert, lanes_of, of_lanes};
use super::draft::{Draft, Use};
use super::shuffles::picks_of;
use crate::edit::retype::fitting_cast;

/// The most instructions of a function that changes as a whole.
const MOST_FOR_WHOLE: usize = 40;
/// In a larger one, so many change on each side of the site.
const REACH: usize = 4;

/// `None` unless `map` changes `subject`, a type at `site`, to one that the compiler takes.
pub fn retype(
    draft: &mut Draft,
    site: Value,
    subject: Type,
    map: &dyn Fn(Type) -> Type,
) -> Option<()> {
    (map(subject) != subject && draft.limits.takes_type(map(subject))).then_some(())?;
    let graph = Graph::of(draft);
    let order = Vec::from_iter(graph.order().iter().flat_map(|&block| draft.instructions(block)));
    let (centre, is_whole) =
        (order.iter().position(|&it| it == site)?, order.len() <= MOST_FOR_WHOLE);
    let old_types = FxHashMap::from_iter(
        draft.parameters().chain(order.iter().copied()).map(|it| (it, draft[it].ty)),
    );
    let (sign, keeps_landmarks) = (draft.sign(), draft.choices.percent(60));
    let mut retyping = Retyping {
        draft,
        map,
        sign,
        old_types,
        widths: Vec::new(),
        replacements: FxHashMap::default(),
    };
    if keeps_landmarks {
        retyping.list_widths(&order);
    }
    if is_whole && retyping.draft.is_free() {
        retyping.change_signature();
    }
    let mut has_changed = false;
    for (position, &value) in order.iter().enumerate() {
        has_changed |= retyping.instruction(value, is_whole || position.abs_diff(centre) <= REACH);
    }
    order.iter().for_each(|&value| retyping.mend_phi(value));
    retyping.draft.replace_uses(&retyping.replacements);
    (has_changed || !retyping.replacements.is_empty()).then_some(())
}

struct Retyping<'r, 'a> {
    draft: &'r mut Draft<'a>,
    map: &'r dyn Fn(Type) -> Type,
    /// Of the extensions that it adds.
    sign: Sign,
    old_types: FxHashMap<Value, Type>,
    /// The widths whose landmarks become those of another, each with that one.
    widths: Vec<[u32; 2]>,
    /// The new parameters, and the operands of the casts that are left with nothing to do.
    replacements: FxHashMap<Value, Value>,
}

impl Retyping<'_, '_> {
    fn mapped(&self, ty: Type) -> Type {
        if ty.lane().is_number() { (self.map)(ty) } else { ty }
    }

    fn old_type(&self, value: Value) -> Type {
        self.old_types.get(&value).copied().unwrap_or(self.draft[value].ty)
    }

    fn list_widths(&mut self, instructions: &[Value]) {
        for value in self.draft.parameters().chain(instructions.iter().copied()) {
            let ty = self.draft[value].ty;
            let pair = ty.lane().is_int().then(|| [ty, self.mapped(ty)].map(|it| it.lane().bits()));
            self.widths.extend(pair.filter(|it| it[0] != it[1] && !self.widths.contains(it)));
        }
    }

    fn change_signature(&mut self) {
        for old in self.draft.parameters() {
            let ty = self.mapped(self.draft[old].ty);
            if ty != self.draft[old].ty && self.draft.limits.takes_type(ty) {
                self.replacements.insert(old, self.draft.replace_parameter(old, ty));
            }
        }
        let ty = self.mapped(self.draft.signature.result.ty);
        if !ty.is_aggregate() && self.draft.limits.takes_type(ty) {
            self.draft.set_result_type(ty);
        }
    }

    /// Tells whether it took new types.
    fn instruction(&mut self, value: Value, may_change: bool) -> bool {
        let old = self.draft[value].clone();
        if old.op == Op::Phi {
            let ty = self.mapped(old.ty);
            let changes = may_change && ty != old.ty && self.draft.limits.takes_type(ty);
            self.draft[value].ty = if changes { ty } else { old.ty };
            return changes;
        }
        // An overflow's pair cannot be converted, so what takes it apart must follow it.
        let must_change = matches!(old.op, Op::Return | Op::ExtractValue(_));
        let new = (may_change || must_change).then(|| self.retyped(value)).flatten();
        let has_changed = new.is_some();
        let wanted = match &new {
            Some(node) => Vec::from_iter(node.operands.iter().map(|&it| self.draft[it].ty)),
            None => old.operands.iter().map(|&it| self.old_type(it)).collect(),
        };
        let mut node = new.unwrap_or_else(|| old.clone());
        for (index, &operand) in old.operands.iter().enumerate() {
            if !self.draft[operand].op.is_constant() {
                node.operands[index] = self.converted(operand, wanted[index], value);
            }
        }
        if node.op == Op::Freeze && old.op != Op::Freeze {
            self.replacements.insert(value, node.operands[0]);
        }
        self.draft[value] = node;
        has_changed
    }

    fn mend_phi(&mut self, user: Value) {
        let Node { op: Op::Phi, ty, .. } = self.draft[user] else { return };
        for index in 0..self.draft[user].operands.len() {
            let (operand, anchor) =
                (self.draft[user].operands[index], self.draft.anchor(Use { user, index }));
            self.draft[user].operands[index] = self.converted(operand, ty, anchor);
        }
    }

    /// What now stands for an old value, in the wanted type.
    fn converted(&mut self, old: Value, ty: Type, anchor: Value) -> Value {
        let value = self.replacements.get(&old).copied().unwrap_or(old);
        match &self.draft[value] {
            node if node.ty == ty || !node.ty.lane().is_number() => value,
            node if node.op.is_constant() => self.constant(value, ty),
            _ => convert(&mut self.draft.before(anchor), value, ty, self.sign),
        }
    }

    /// The instruction on the new types, if that is another and is taken. Its constants are final, and
    /// its other operands only have the right types.
    fn retyped(&mut self, value: Value) -> Option<Node> {
        let old = self.draft[value].clone();
        let mut node = Node { ty: self.mapped(old.ty), ..old.clone() };
        let mut has_changed = node.ty != old.ty;
        for (index, operand) in node.operands.iter_mut().enumerate() {
            let from = self.old_type(*operand);
            let ty = match old.op {
                Op::Return => self.draft.signature.result.ty,
                Op::ExtractValue(_) => self.draft[*operand].ty,
                _ if keeps_type(&old, index, &self.draft[*operand]) => from,
                _ => self.mapped(from),
            };
            has_changed |= ty != from;
            *operand = match &self.draft[*operand] {
                node if node.ty == ty => *operand,
                node if is_number(node) => self.constant(*operand, ty),
                _ => self.draft.constant(Op::Poison, ty),
            };
        }
        has_changed.then_some(())?;
        self.adjust(value, &mut node)?;
        node.flags &=
            node.op.allowed_flags() | node.op.float_flags(node.ty, &self.draft.module.types);
        (old.op == Op::Return || self.draft.takes(&node)).then_some(node)
    }

    /// Changes what depends on the types. `None` if the instruction must keep its own.
    fn adjust(&mut self, value: Value, node: &mut Node) -> Option<()> {
        let first = self.draft[*node.operands.first().unwrap_or(&value)].ty;
        match node.op {
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => return None,
            Op::Cast(_) | Op::Float(_) => node.op = fitting_cast(node.op, first, node.ty),
            Op::Overflow(_) => {
                let is_taken_apart =
                    |it: &Use| matches!(self.draft[it.user].op, Op::ExtractValue(_));
                self.draft.uses(value).iter().all(is_taken_apart).then_some(())?;
                node.ty = self.draft.module.types.structure(&[first, first.with_lane(Type::BOOL)]);
            }
            Op::ExtractValue(index) => {
                node.ty = self.draft.module.types.member(first, index.into())?.0
            }
            Op::Load { alignment } => {
                node.op =
                    Op::Load { alignment: self.alignment(node.ty, node.operands[0], alignment)? }
            }
            Op::Store { alignment } => {
                node.op =
                    Op::Store { alignment: self.alignment(first, node.operands[1], alignment)? }
            }
            Op::Vector(VectorOp::Shuffle) => node.operands[2] = self.mask(value, first, node.ty)?,
            Op::Vector(VectorOp::ExtractElement | VectorOp::InsertElement) => {
                let (count, index) = (first.as_vector()?.count, node.operands.last_mut()?);
                if let Some(lane) = self.draft.constant_bits(*index) {
                    let ty = self.draft[*index].ty;
                    *index = self.draft.integer(ty, lane % u128::from(count));
                }
            }
            Op::Binary(op) if op.is_shift() && is_number(&self.draft[node.operands[1]]) => {
                let (mut lanes, width) =
                    (lanes_of(self.draft, node.operands[1]), first.lane().bits());
                for lane in &mut lanes {
                    if let Some(amount) = self.draft.constant_bits(*lane) {
                        *lane = self.draft.integer(first.lane(), amount % u128::from(width));
                    }
                }
                node.operands[1] = of_lanes(self.draft, first, &lanes);
            }
            Op::Call(_) | Op::CallPointer(_) | Op::Opaque | Op::Builtin(_) | Op::Utility(_) => {
                return None;
            }
            Op::ElementPointer(_) | Op::DynamicAlloca { .. } | Op::Ownership(_) => return None,
            _ => {}
        }
        Some(())
    }

    /// For an access of a new type. Only the caller's memory has room for any.
    fn alignment(&self, ty: Type, mut address: Value, old: u32) -> Option<u32> {
        while let Op::ElementPointer(_) = self.draft[address].op {
            address = self.draft[address].operands[0];
        }
        let is_in_buffer =
            matches!(self.draft[address].op, Op::Parameter(_)) && self.draft.id == self.draft.entry;
        let (size, lane) = (self.draft.module.types.store_size(ty) as u32, ty.lane().bits());
        let least = if ty.is_scalable() { lane / 8 } else { 1 };
        (is_in_buffer && lane.is_multiple_of(8))
            .then(|| old.min(size).max(least).next_power_of_two())
    }

    /// A mask that does the same at another length: its start for fewer lanes, and for more its
    /// continuation, or else itself on each part.
    fn mask(&mut self, shuffle: Value, source: Type, result: Type) -> Option<Value> {
        let old = picks_of(self.draft, shuffle);
        let from = self.old_type(self.draft[shuffle].operands[0]).fixed_lanes()?;
        let (to, count) = (source.fixed_lanes()?, result.fixed_lanes()?);
        let stride = old[0]
            .zip(*old.get(1).unwrap_or(&None))
            .and_then(|(first, second)| second.checked_sub(first));
        let line = old[0].zip(stride).filter(|&(start, stride)| {
            (0..).zip(&old).all(|(lane, pick)| pick.is_none_or(|it| it == start + lane * stride))
        });
        let pick = |lane: usize| match line {
            Some((start, stride)) => {
                let start = if start >= stride.max(2) { start * to / from } else { start };
                Some((start + lane * stride) % (2 * to))
            }
            None => old[lane % old.len()]
                .map(|it| it / from * to + (it % from + lane / old.len() * from) % to),
        };
        Some(self.draft.shuffle_mask(&Vec::from_iter((0..count).map(pick))))
    }

    fn constant(&mut self, constant: Value, ty: Type) -> Value {
        let (from, mut lanes) = (self.draft[constant].ty.lane(), lanes_of(self.draft, constant));
        for lane in lanes.iter_mut().filter(|_| from != ty.lane()) {
            let bits = match (self.draft.wide_bits(*lane), from, ty.lane()) {
                (None, ..) => None,
                (Some(bits), Type::Float(from), Type::Float(to)) => {
                    Some(Wide::from(from.convert(from.made_valid(bits.to()), to).bits))
                }
                (Some(bits), ..) => Some(self.integer(bits, from.bits())),
            };
            *lane = match bits {
                Some(bits) => self.draft.wide_integer(ty.lane(), bits),
                None => self.draft.constant(Op::Poison, ty.lane()),
            };
        }
        of_lanes(self.draft, ty, &lanes)
    }

    /// A number keeps its sign, or what it means for a width.
    fn integer(&self, bits: Wide, width: u32) -> Wide {
        let number = sign_extended(bits, width);
        let is_plain = number.wrapping_add(Wide::ONE) <= Wide::from(3);
        let own_first = self.widths.iter().filter(|it| it[0] == width).chain(&self.widths);
        let mut pairs =
            own_first.flat_map(|&[from, to]| landmarks(from).into_iter().zip(landmarks(to)));
        pairs.find(|it| !is_plain && it.0 & all_ones(width) == bits).map_or(number, |it| it.1)
    }
}

/// Whether an operand is an index, a mask or an immediate, whose type has nothing to do with the data's.
fn keeps_type(node: &Node, index: usize, operand: &Node) -> bool {
    match node.op {
        Op::Vector(VectorOp::ExtractElement) | Op::Float(FloatOp::IsClass | FloatOp::Powi) => {
            index == 1
        }
        Op::Vector(VectorOp::InsertElement | VectorOp::Shuffle) | Op::FixedPoint(_) => index == 2,
        // An explicit length comes last.
        Op::Vector(VectorOp::Explicit(_)) if index + 1 == node.operands.len() => true,
        Op::Vector(_) => index > 0 && operand.op.is_constant() && operand.ty.is_int(),
        _ => false,
    }
}

//! `load`, `store`, `select` and `freeze` of aggregates that hold vectors, leaf by leaf.

use super::Vectors;
use crate::reference::Cause;
use crate::reference::datum::Datum;
use crate::reference::memory::{Memory, Place};
use crate::{Function, Node, Op, Type};

impl Vectors {
    /// Replaces the operands' leaves in `passed` with the result's. `slots` are those of all live frames.
    #[inline(never)]
    pub fn aggregate(
        &mut self,
        function: &Function,
        node: &Node,
        passed: &mut Vec<Datum>,
        slots: &mut [Datum],
        memory: &mut Memory,
    ) -> Result<(), Cause> {
        let (types, operands) = (&memory.module.types, std::mem::take(passed));
        let leaves = types.leaves(node.ty).into_iter().map(|(leaf, _)| leaf);
        match node.op {
            Op::Load { alignment } => {
                for (ty, place) in self.places(memory, node.ty, &operands[0], alignment, false)? {
                    passed.push(self.load_leaf(memory, place, ty));
                }
            }
            Op::Store { alignment } => {
                let (ty, pointer) = (function[node.operands[0]].ty, &operands[operands.len() - 1]);
                let places = self.places(memory, ty, pointer, alignment, true)?;
                for ((ty, place), &leaf) in places.into_iter().zip(&operands) {
                    self.store_leaf(memory, place, ty, leaf);
                }
            }
            Op::Select => {
                let condition = memory.as_bits(operands[0], 1);
                let (if_true, if_false) = operands[1..].split_at(leaves.len());
                for (ty, (&first, &second)) in leaves.zip(if_true.iter().zip(if_false)) {
                    passed.push(self.select_leaf(memory, condition, [first, second], ty));
                }
            }
            Op::Freeze => passed.extend(leaves.zip(operands).map(|(ty, leaf)| {
                let freeze = |lane: Datum| lane.frozen(types.bits(ty.lane()));
                ty.as_vector().map_or_else(|| freeze(leaf), |shape| self.map(leaf, shape, freeze))
            })),
            op => unreachable!("{op:?} only moves an aggregate"),
        }
        Ok(self.store.compact([slots, passed])?)
    }

    /// Checks an access, and says where each leaf is. A store makes the padding undefined.
    fn places(
        &self,
        memory: &mut Memory,
        ty: Type,
        pointer: &Datum,
        alignment: u32,
        write: bool,
    ) -> Result<Vec<(Type, Place)>, Cause> {
        let types = &memory.module.types;
        let (size, scale) = (types.size_at(ty, self.vscale), types.scale(ty, self.vscale));
        if size == 0 {
            return Ok(Vec::new());
        }
        let start = memory.access(pointer, size, alignment.into(), write)?;
        if write {
            memory.region_mut(start.area).forget(start.at..start.at + size as usize);
        }
        let place = |(leaf, offset): (Type, u64)| (leaf, start.after((offset * scale) as usize));
        Ok(types.leaves(ty).into_iter().map(place).collect())
    }

    pub fn load_leaf(&mut self, memory: &mut Memory, place: Place, ty: Type) -> Datum {
        let Type::Vector(shape) = ty else { return memory.load_scalar(place, ty) };
        memory.load_vector(place, shape, shape.length(self.vscale), &mut self.result);
        self.store.keep(self.result.view())
    }

    pub fn store_leaf(&mut self, memory: &mut Memory, place: Place, ty: Type, leaf: Datum) {
        let Type::Vector(shape) = ty else { return memory.store_scalar(place, ty, &leaf) };
        let handle = self.stored(leaf, shape);
        memory.store_vector(place, shape, self.store.view(&handle));
    }

    fn select_leaf(
        &mut self,
        memory: &mut Memory,
        condition: Datum,
        arms: [Datum; 2],
        ty: Type,
    ) -> Datum {
        let width = memory.module.types.bits(ty.lane());
        match ty {
            _ if condition.is_defined() => arms[usize::from(condition.bits == 0)],
            Type::Vector(shape) => {
                let [first, second] = arms.map(|arm| self.lanes(arm, shape));
                let either =
                    |lane: usize| memory.either(condition, [first[lane], second[lane]], width);
                self.result.gather(first.len(), either);
                self.store.keep(self.result.view())
            }
            _ => memory.either(condition, arms, width),
        }
    }
}

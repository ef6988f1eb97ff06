//! `getelementptr` that gives a vector, or steps over scalable ones. Each lane is one of scalars.

use super::Vectors;
use crate::reference::Limit;
use crate::reference::address::push_terms;
use crate::reference::datum::Datum;
use crate::reference::decode::Step;
use crate::reference::memory::Memory;
use crate::{Function, Type};

impl Vectors {
    /// Replaces the operands in `passed` with the result. `slots` are those of all live frames.
    #[inline(never)]
    pub fn element_pointer(
        &mut self,
        function: &Function,
        step: &Step,
        passed: &mut Vec<Datum>,
        slots: &mut [Datum],
        memory: &Memory,
    ) -> Result<(), Limit> {
        let (node, mut terms) = (&function[step.instruction], Vec::new());
        let slot = |operand| operand as u32;
        push_terms(&memory.module.types, function, node, self.vscale, slot, &mut terms);
        let lanes = |(value, &operand)| match function[operand].ty.as_vector() {
            Some(shape) => self.lanes(value, shape),
            None => vec![value],
        };
        let operands = Vec::from_iter(passed.drain(..).zip(&node.operands).map(lanes));
        let pointer = |lane: usize| {
            let mut frame = Vec::from_iter(operands.iter().map(|lanes| lanes[lane % lanes.len()]));
            let base = std::mem::replace(&mut frame[0], Datum::defined(1));
            let width = memory.module.types.bits(node.ty.lane());
            memory.element_pointer((step.flags.get(), width), &base, &terms, &frame)
        };
        passed.push(match node.ty {
            Type::Vector(shape) => {
                self.result.gather(shape.length(self.vscale), pointer);
                self.store.keep(self.result.view())
            }
            _ => pointer(0),
        });
        self.store.compact([slots, passed])
    }
}

//! Replaces the spills of a value with one at its definition, where that runs less often.

use cranelift_entity::EntityRef;

use super::Spiller;
use crate::Rule;
use crate::allocate::prepare::interleave;
use crate::machine::{Instruction, Kind, Operand};

impl Spiller<'_, '_> {
    pub(super) fn spill_at_definitions(&mut self) {
        let mut defined = vec![false; self.values.len()];
        // By home, whether its value is now spilled at the definition.
        let mut hoisted = vec![false; self.function.registers.len()];
        // In reverse postorder a value's first definition is its original one.
        for &block in self.flow.graph.order() {
            let weight = self.flow.weights[block];
            let mut instructions = std::mem::take(&mut self.function.blocks[block].instructions);
            let mut spills = Vec::new();
            let mut define = |result: &Operand, position: usize, hoisted: &mut [bool]| {
                let value = result.register;
                let Some(state) =
                    self.values.get(value.index()).filter(|state| state.spill_weight > 0)
                else {
                    return;
                };
                if !std::mem::replace(&mut defined[value.index()], true)
                    && state.spill_weight > weight
                {
                    let home = state.home.expect("a spilled value has a home");
                    hoisted[home.index()] = true;
                    spills.push((
                        position,
                        Instruction::copy(home, value, self.function.width(value)),
                    ));
                    self.context.count(Rule::SpillAtDefinition);
                }
            };
            for parameter in &self.function.blocks[block].parameters {
                define(parameter, 0, &mut hoisted);
            }
            for (position, instruction) in instructions.iter_mut().enumerate() {
                if instruction.kind == Kind::Copy {
                    instruction
                        .retain_pairs(|[destination, _]| !hoisted[destination.register.index()]);
                }
                instruction.results().for_each(|result| define(result, position + 1, &mut hoisted));
            }
            self.function.blocks[block].instructions = interleave(instructions, spills);
        }
    }
}

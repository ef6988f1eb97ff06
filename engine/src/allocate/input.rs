//! Tells a fault of the allocator from one in the code that it was given.

use cranelift_entity::SecondaryMap;
use phizz_ir::graph::{Dominators, Graph};

use crate::machine::{Block, Function, Register, Storage};

/// Whether each read of a virtual register is in a block that its definition dominates.
pub fn is_strict(function: &Function, graph: &Graph) -> bool {
    let mut definitions = SecondaryMap::<Register, Option<Block>>::new();
    for (block, data) in &function.blocks {
        let results = data.instructions.iter().flat_map(|instruction| instruction.results());
        data.parameters.iter().chain(results).for_each(|it| definitions[it.register] = Some(block));
    }
    let dominators = Dominators::new(graph);
    function.blocks.iter().all(|(block, data)| {
        let inputs = data.instructions.iter().flat_map(|instruction| instruction.inputs());
        inputs
            .filter(|input| function.storage(input.register) == Storage::Virtual)
            .all(|it| definitions[it.register].is_some_and(|at| dominators.dominates(at, block)))
    })
}

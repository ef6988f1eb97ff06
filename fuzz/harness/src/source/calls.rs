//! Who calls whom in a user's file.

use cranelift_entity::{EntityRef, SecondaryMap};
use phizz_ir::{FunctionId, Module};

pub struct CallGraph {
    callees: SecondaryMap<FunctionId, Vec<FunctionId>>,
    instructions: SecondaryMap<FunctionId, usize>,
    /// The last search that reached each function, counted from 1.
    reached_by: Vec<usize>,
    searches: usize,
}

impl CallGraph {
    pub fn of(module: &Module) -> CallGraph {
        let (mut callees, mut instructions) =
            (SecondaryMap::<_, Vec<_>>::new(), SecondaryMap::new());
        for (id, function) in &module.functions {
            instructions[id] = function.all_instructions().count();
            callees[id] = function.callees().collect();
        }
        CallGraph {
            callees,
            instructions,
            reached_by: vec![0; module.functions.len()],
            searches: 0,
        }
    }

    pub fn callees(&self, function: FunctionId) -> &[FunctionId] {
        &self.callees[function]
    }

    /// The instructions of a function and of all that it calls.
    pub fn size_with_callees(&mut self, function: FunctionId) -> usize {
        let (mut pending, mut size) = (vec![function], 0);
        self.searches += 1;
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.reached_by[id.index()], self.searches) != self.searches {
                size += self.instructions[id];
                pending.extend(&self.callees[id]);
            }
        }
        size
    }
}

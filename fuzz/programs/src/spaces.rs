//! Moves the objects of a portable function into a GPU's address spaces. Its users get casts.

use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::{AddressSpace, Builder, Builtin, CastOp, Function, Node, Op, Position, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Moves the allocas of the default space to private memory.
pub fn place_allocas(function: &mut Function) {
    let is_portable =
        |&it: &Value| matches!((function[it].op, function[it].ty), (Op::Alloca { .. }, Type::Ptr));
    let allocas = FxHashSet::from_iter(function.all_instructions().filter(is_portable));
    allocas.iter().for_each(|&alloca| function[alloca].ty = AddressSpace::PRIVATE.pointer());
    cast_objects(function, Type::Ptr, |_, object| allocas.contains(&object));
}

/// Gives the users of each alloca or global that `is_moved` its address as a `pointer`.
pub fn cast_objects(
    function: &mut Function,
    pointer: Type,
    is_moved: impl Fn(&Node, Value) -> bool,
) {
    let mut casts = FxHashMap::default();
    for user in Vec::from_iter(function.all_instructions()) {
        if let Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd) = function[user].op {
            continue;
        }
        for (index, object) in function[user].operands.clone().into_iter().enumerate() {
            let mut cast = Node::new(Op::Cast(CastOp::AddrSpaceCast), pointer, &[object]);
            let position = match function[object].op {
                _ if !is_moved(&function[object], object) => continue,
                Op::Alloca { .. } => Position::After(object),
                _ => {
                    cast.annotations.extend([Annotation::new(Slot::Constant, Meaning::Hint, "")]);
                    Position::Start(function.entry())
                }
            };
            let insert = || Builder::new(function, position).push(cast);
            function[user].operands[index] = *casts.entry(object).or_insert_with(insert);
        }
    }
}

//! What a function does with a pointer, and with all that is based on it, as its text shows.

use cranelift_entity::SecondaryMap;
use phizz_ir::annotation::{Access, Capture, Promise, Slot};
use phizz_ir::{Builtin, CastOp, Flags, Function, Module, Node, Op, Type, Value, graph};
use smallvec::SmallVec;

/// An upper bound on what is done with some pointers.
#[derive(Clone, Copy)]
pub struct Usage {
    /// What is done through them. If they escape, it may be anything.
    pub access: Access,
    /// They are stored, compared, made integers, or given to a callee that may keep them.
    pub escapes: bool,
    pub is_returned: bool,
    /// They are given to a callee, whose promises `access` and `escapes` trust.
    pub is_passed: bool,
}

impl Usage {
    pub const NONE: Usage =
        Usage { access: Access::empty(), escapes: false, is_returned: false, is_passed: false };
    const ESCAPE: Usage = Usage { escapes: true, ..Usage::NONE };

    fn of(access: Access) -> Usage {
        Usage { access, ..Usage::NONE }
    }

    pub fn and(self, other: Usage) -> Usage {
        Usage {
            access: self.access | other.access,
            escapes: self.escapes || other.escapes,
            is_returned: self.is_returned || other.is_returned,
            is_passed: self.is_passed || other.is_passed,
        }
    }
}

pub struct Flow<'a> {
    module: &'a Module,
    function: &'a Function,
    /// The instructions that use each pointer, with its position among their operands.
    users: SecondaryMap<Value, SmallVec<[(Value, u32); 2]>>,
    /// Each pointer that is used, and is based on no other value.
    pub roots: Vec<Value>,
}

impl<'a> Flow<'a> {
    pub fn of(module: &'a Module, function: &'a Function) -> Flow<'a> {
        let (mut users, mut roots) = (SecondaryMap::<_, SmallVec<_>>::new(), Vec::new());
        for user in function.all_instructions() {
            for (&operand, position) in function[user].operands.iter().zip(0..) {
                if function[operand].ty == Type::Ptr {
                    let is_new = users[operand].is_empty() && !derives(&function[operand]);
                    roots.extend(is_new.then_some(operand));
                    users[operand].push((user, position));
                }
            }
        }
        Flow { module, function, users, roots }
    }

    pub fn usage(&self, roots: impl IntoIterator<Item = Value>) -> Usage {
        let uses = |pointer: Value| self.users[pointer].iter().copied();
        let is_derived = |&user: &Value| derives(&self.function[user]);
        let based = graph::reached(roots, |it| uses(it).map(|(user, _)| user).filter(is_derived));
        let usage = |(user, position)| operand_usage(self.module, &self.function[user], position);
        based.into_iter().flat_map(uses).map(usage).fold(Usage::NONE, Usage::and)
    }
}

/// Whether an instruction gives a pointer that is based on its operands alone.
fn derives(node: &Node) -> bool {
    use self::Builtin::{Hint, Memcpy, Memmove, Memset};
    use Op::*;
    node.ty == Type::Ptr
        && matches!(
            node.op,
            ElementPointer(_)
                | Phi
                | Select
                | Freeze
                | Cast(CastOp::Bitcast)
                | Builtin(Hint | Memcpy | Memmove | Memset)
        )
}

/// What one instruction does with the pointer at a position.
pub fn operand_usage(module: &Module, node: &Node, position: u32) -> Usage {
    use self::Builtin::*;
    match (node.op, position) {
        _ if node.flags.contains(Flags::VOLATILE) => Usage::ESCAPE.and(Usage::of(Access::all())),
        (Op::Store { .. }, 1) | (Op::Builtin(Memcpy | Memmove | Memset), 0) => {
            Usage::of(Access::WRITE)
        }
        (Op::Load { .. } | Op::Builtin(Memcpy | Memmove | Memcmp | Bcmp | Strlen), _) => {
            Usage::of(Access::READ)
        }
        (Op::Builtin(LifetimeStart | LifetimeEnd | Hint), _) => Usage::NONE,
        (Op::Return, _) => Usage { is_returned: true, ..Usage::NONE },
        (Op::Call(callee), _) => argument_usage(&module.functions[callee], position),
        _ if derives(node) => Usage::NONE,
        (Op::Compare(_) | Op::Cast(_) | Op::Store { .. } | Op::InsertValue(_), _) => Usage::ESCAPE,
        _ => Usage::ESCAPE.and(Usage::of(Access::all())),
    }
}

fn argument_usage(callee: &Function, position: u32) -> Usage {
    let mut usage = Usage { access: Access::all(), is_passed: true, ..Usage::ESCAPE };
    if callee.signature.parameters[position as usize].attributes.byval.is_some() {
        return Usage { access: Access::READ, escapes: false, ..usage };
    }
    for (slot, promise) in callee.annotations.promises() {
        match *promise {
            Promise::Memory { arguments, .. } => usage.access &= arguments,
            _ if slot != Slot::Parameter(position) => {}
            Promise::Access(access) => usage.access &= access,
            Promise::Captures { result: Capture::NONE, elsewhere: Capture::NONE } => {
                usage.escapes = false
            }
            _ => {}
        }
    }
    usage
}

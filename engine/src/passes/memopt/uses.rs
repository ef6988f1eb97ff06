//! Finds each allocation's accesses, and whether its address escapes.
//!
//! An address is followed through `getelementptr`. Any use of it other than as the address of an
//! access is an escape, and so is passing it to a callee that might keep it.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use phizz_ir::graph::Graph;
use phizz_ir::ownership::OwnershipOp;
use phizz_ir::{Builtin, Flags, Function, FunctionId, Module, Node, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flow::{Flow, Point};
use crate::Indices;

/// A load of more leaves than this is left alone.
const MOST_LEAVES: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct AllocationId(u32);
entity_impl!(AllocationId);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A trivial, copying or borrowing load.
    Load(Type),
    Take(Type),
    /// A destroy at an address, or the first half of an assignment.
    Destroy(Type),
    /// Initialises the memory with the instruction's first operand.
    Store,
    /// A `memset` with this byte.
    Fill(u8),
    /// A `memcpy` or `memmove` into the allocation.
    CopyInto,
    /// Leaves unknown contents: the allocation itself, a lifetime marker, or any other write.
    Clobber,
    /// Anything else that needs the memory to be there.
    Inspect,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub instruction: Value,
    /// An instruction reads at an odd step, and writes at the next.
    pub point: Point,
    pub role: Role,
    /// The bytes that it may touch.
    pub start: u64,
    pub end: u64,
}

#[derive(Default)]
pub struct Allocation {
    size: u64,
    pub accesses: Vec<Access>,
    /// The `getelementptr`s that are based on it.
    pub addresses: Vec<Value>,
    pub escapes: bool,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub allocation: AllocationId,
    /// `None` if it varies.
    pub offset: Option<u64>,
}

/// What becomes of a borrow.
#[derive(Default)]
pub struct Borrow {
    pub ends: SmallVec<[Value; 2]>,
    pub is_reborrowed: bool,
}

#[derive(Default)]
pub struct Uses {
    pub allocations: PrimaryMap<AllocationId, Allocation>,
    pub borrows: FxHashMap<Value, Borrow>,
    pointers: Vec<Pointer>,
    /// For each value, one more than its index in `pointers`, or 0.
    indices: Vec<u32>,
}

impl Uses {
    pub fn find(module: &Module, id: FunctionId, flow: &Flow, captures: &mut Captures) -> Uses {
        let function = &module.functions[id];
        let mut uses = Uses { indices: vec![0; function.value_capacity()], ..Uses::default() };
        let mut phis = Vec::new();
        for &block in flow.graph.order() {
            for (step, value) in (1..).step_by(2).zip(function.instructions(block)) {
                let node = &function[value];
                let point = || Point { step, ..flow.start(block) };
                match node.op {
                    Op::Phi if node.ty.is_int() => continue,
                    Op::Phi => phis.push(value),
                    Op::Alloca { ty, .. } => uses.allocate(value, module.types.size(ty), point()),
                    Op::Ownership(OwnershipOp::EndBorrow) => {
                        uses.borrows.entry(node.operands[0]).or_default().ends.push(value);
                    }
                    _ => {}
                }
                for (position, &operand) in node.operands.iter().enumerate() {
                    if let Some(pointer) = uses.pointer(operand) {
                        let user = User { module, function, value, position, point: point() };
                        uses.classify(&user, pointer, captures);
                    }
                }
            }
        }
        for &operand in phis.iter().flat_map(|&phi| &function[phi].operands) {
            if let Some(pointer) = uses.pointer(operand) {
                uses.allocations[pointer.allocation].escapes = true;
            } else if function[operand].op == Op::Ownership(OwnershipOp::LoadBorrow) {
                uses.borrows.entry(operand).or_default().is_reborrowed = true;
            }
        }
        uses
    }

    #[inline]
    pub fn pointer(&self, value: Value) -> Option<Pointer> {
        Some(self.pointers[self.indices.get(value.index())?.checked_sub(1)? as usize])
    }

    fn add_pointer(&mut self, value: Value, pointer: Pointer) {
        self.pointers.push(pointer);
        self.indices[value.index()] = self.pointers.len() as u32;
    }

    fn allocate(&mut self, alloca: Value, size: u64, point: Point) {
        let accesses = Vec::with_capacity(8);
        let allocation = self.allocations.push(Allocation { size, accesses, ..Default::default() });
        let pointer = Pointer { allocation, offset: Some(0) };
        self.add_pointer(alloca, pointer);
        self.add_access(pointer, alloca, point, Role::Clobber, None);
    }

    /// An access that is not known to lie within the allocation may touch all of it.
    pub fn add_access(
        &mut self,
        pointer: Pointer,
        instruction: Value,
        point: Point,
        role: Role,
        size: Option<u64>,
    ) {
        let allocation = &mut self.allocations[pointer.allocation];
        let bytes = (pointer.offset.zip(size))
            .and_then(|(start, size)| Some((start, start.checked_add(size)?)))
            .filter(|&(_, end)| end <= allocation.size);
        let (start, end) = bytes.unwrap_or((0, allocation.size));
        let mut add = |role| {
            let writes =
                matches!(role, Role::Store | Role::Fill(_) | Role::CopyInto | Role::Clobber);
            let point = Point { step: point.step + u32::from(writes), ..point };
            allocation.accesses.push(Access { instruction, point, role, start, end });
        };
        match role {
            _ if bytes.is_some() => add(role),
            Role::Load(_) | Role::Inspect => add(Role::Inspect),
            Role::Take(_) | Role::Destroy(_) => {
                [Role::Inspect, Role::Clobber].into_iter().for_each(add)
            }
            _ => add(Role::Clobber),
        }
    }

    fn classify(&mut self, user: &User, pointer: Pointer, captures: &mut Captures) {
        let (node, types) = (&user.function[user.value], &user.module.types);
        let (roles, size) = match node.op {
            Op::ElementPointer(_) => {
                let moved = Indices::of(user.function, types, user.value);
                let base =
                    pointer.offset.filter(|_| moved.variable.is_empty() && !moved.counts_vectors);
                let offset = base.map(|base| base.wrapping_add_signed(moved.offset));
                self.allocations[pointer.allocation].addresses.push(user.value);
                return self.add_pointer(user.value, Pointer { offset, ..pointer });
            }
            Op::Call(callee) if is_copied(user.module, callee, user.position) => (READS, None),
            Op::Call(callee) if !captures.keeps(user.module, callee, user.position) => (BOTH, None),
            op if is_address(op, user.position) => user.roles(node),
            _ => return self.allocations[pointer.allocation].escapes = true,
        };
        for role in roles.into_iter().flatten() {
            self.add_access(pointer, user.value, user.point, role, size);
        }
    }
}

type Roles = [Option<Role>; 2];

const READS: Roles = [Some(Role::Inspect), None];
const BOTH: Roles = [Some(Role::Inspect), Some(Role::Clobber)];

/// An instruction, and the position of the operand that points into an allocation.
struct User<'a> {
    module: &'a Module,
    function: &'a Function,
    value: Value,
    position: usize,
    point: Point,
}

impl User<'_> {
    /// What an access does, and to how many bytes.
    fn roles(&self, node: &Node) -> (Roles, Option<u64>) {
        use OwnershipOp::*;
        let types = &self.module.types;
        let ty = if self.position == 0 { node.ty } else { self.function[node.operands[0]].ty };
        let constant = |index: usize| self.function.constant_bits(*node.operands.get(index)?);
        let size = match node.op {
            Op::Builtin(_) => constant(2).and_then(|length| length.try_into().ok()),
            _ => (!ty.is_vector()).then(|| types.store_size(ty)),
        };
        let only = |role| [Some(role), None];
        let roles = match (node.op, self.position) {
            (Op::Load { .. }, _) if node.flags.contains(Flags::VOLATILE) => READS,
            _ if node.flags.contains(Flags::VOLATILE) => BOTH,
            (Op::Store { .. }, _) => only(Role::Store),
            (Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd), _) => only(Role::Clobber),
            (Op::Builtin(Builtin::Memcpy | Builtin::Memmove), 0) => only(Role::CopyInto),
            (Op::Builtin(Builtin::Memset), _) => {
                only(constant(1).map_or(Role::Clobber, |byte| Role::Fill(byte as u8)))
            }
            (Op::Builtin(_), _) => READS,
            _ if types.leaf_count(ty) > MOST_LEAVES => BOTH,
            (Op::Ownership(LoadTake), _) => only(Role::Take(ty)),
            (Op::Ownership(DestroyAt), _) => only(Role::Destroy(ty)),
            (Op::Ownership(Assign), _) => [Some(Role::Destroy(ty)), Some(Role::Store)],
            _ => only(Role::Load(ty)),
        };
        (roles, size)
    }
}

/// Whether an operand that is a pointer only says which memory the instruction touches.
fn is_address(op: Op, position: usize) -> bool {
    match op {
        Op::Store { .. } => position == 1,
        Op::Builtin(Builtin::LoadRelative) | Op::Ownership(OwnershipOp::Make) => false,
        Op::Load { .. } | Op::Ownership(_) => true,
        Op::Builtin(builtin) => {
            use Builtin::*;
            matches!(
                builtin,
                Memcpy | Memmove | Memset | Memcmp | Bcmp | Strlen | LifetimeStart | LifetimeEnd
            )
        }
        _ => false,
    }
}

fn is_copied(module: &Module, callee: FunctionId, position: usize) -> bool {
    module.functions[callee].signature.parameters[position].attributes.byval.is_some()
}

/// For each function that was asked about, the parameters that may outlast a call of it.
#[derive(Default)]
pub struct Captures(SecondaryMap<FunctionId, Option<Vec<bool>>>);

impl Captures {
    fn keeps(&mut self, module: &Module, callee: FunctionId, position: usize) -> bool {
        self.0[callee].get_or_insert_with(|| kept_parameters(module, callee))[position]
    }
}

fn kept_parameters(module: &Module, callee: FunctionId) -> Vec<bool> {
    let function = &module.functions[callee];
    let mut bases = vec![None; function.value_capacity()];
    function.parameters().zip(0u32..).for_each(|(value, index)| bases[value.index()] = Some(index));
    for value in Graph::of(function).order().iter().flat_map(|&at| function.instructions(at)) {
        if let Op::ElementPointer(_) = function[value].op {
            bases[value.index()] = bases[function[value].operands[0].index()];
        }
    }
    let mut kept = vec![false; function.signature.parameters.len()];
    for node in function.all_instructions().map(|value| &function[value]) {
        for (position, operand) in node.operands.iter().enumerate() {
            let Some(parameter) = bases[operand.index()] else { continue };
            kept[parameter as usize] |= match node.op {
                Op::ElementPointer(_) => false,
                Op::Call(inner) => !is_copied(module, inner, position),
                op => !is_address(op, position),
            };
        }
    }
    kept
}

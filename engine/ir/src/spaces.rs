//! Which address spaces a module has, and in which of them the buffers of an input lie.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::input::{Argument, BufferId, Input};
use crate::{
    AddressSpace, Function, Global, Module, Node, Op, Signature, Spaces, Type, Types, Value,
};

/// Those other than the default one, with repeats.
fn spaces_of(types: impl Iterator<Item = Type>) -> impl Iterator<Item = AddressSpace> {
    types.filter_map(|ty| if let Type::PtrIn(space) = ty.lane() { Some(space) } else { None })
}

impl Function {
    /// The address spaces other than the default one that it names outside aggregates, with repeats.
    pub fn address_spaces(&self) -> impl Iterator<Item = AddressSpace> {
        let types = |node: &Node| match node.op {
            Op::Alloca { ty, .. } | Op::DynamicAlloca { ty, .. } | Op::ElementPointer(ty) => {
                [node.ty, ty]
            }
            _ => [node.ty, Type::Void],
        };
        // Few functions have any, and it is quicker to look at all nodes than to find those in use.
        let mut all = (0..self.value_capacity()).map(|index| &self[Value::new(index)]);
        let may_have = all.any(|node| spaces_of(types(node).into_iter()).next().is_some());
        let nodes = may_have.then(|| self.nodes_in_use()).into_iter().flatten();
        spaces_of(nodes.flat_map(types).chain([self.signature.result.ty]))
    }
}

impl Types {
    /// As [`Function::address_spaces`], for the members of aggregates.
    pub fn address_spaces(&self) -> impl Iterator<Item = AddressSpace> {
        spaces_of(self.member_types())
    }
}

impl Module {
    /// As [`Function::address_spaces`], for all that it holds.
    pub fn address_spaces(&self) -> impl Iterator<Item = AddressSpace> {
        let of_globals = self.globals.values().flat_map(|it| [it.address_space.pointer(), it.ty]);
        (self.functions.values().flat_map(Function::address_spaces))
            .chain(self.types.address_spaces())
            .chain(spaces_of(of_globals))
    }

    /// Whether a global lies in a GPU's LDS, which lasts only as long as its work-group.
    pub fn is_local_memory(&self, global: Global) -> bool {
        (self.types.layout().spaces(), self.globals[global].address_space)
            == (Spaces::Gpu, AddressSpace::LOCAL)
    }

    /// Whether only a compiler of kernels can take it for a GPU.
    pub fn needs_kernels(&self) -> bool {
        self.gpu_construct().is_some() || self.functions.values().any(Function::is_kernel)
    }

    /// What it has that a compiler for one thread and one address space lacks.
    pub fn gpu_construct(&self) -> Option<&'static str> {
        let index = || self.functions.values().flat_map(Function::grid_indices).next();
        let space = self.address_spaces().next().map(|_| "another address space");
        space.or_else(|| index().map(|it| it.name()))
    }
}

impl Input {
    /// The [home](crate::DataLayout::home) of each buffer, which is that of the pointers to it. `None`
    /// if they disagree. The pointers in buffers are of the default space.
    pub fn homes(
        &self,
        signature: &Signature,
        types: &Types,
    ) -> Option<SecondaryMap<BufferId, AddressSpace>> {
        let held = self.buffers.values().flat_map(|buffer| &buffer.pointers);
        let mut claims = Vec::from_iter(held.map(|it| (it.1.buffer, AddressSpace::default())));
        let parameters = signature.parameters.iter().map(|parameter| parameter.ty);
        let mut pending = Vec::from_iter(self.arguments.iter().zip(parameters));
        while let Some((argument, ty)) = pending.pop() {
            match argument {
                Argument::Pointer(pointer) => {
                    claims.push((pointer.buffer, types.layout().home(ty.address_space())?))
                }
                Argument::Members(members) => {
                    pending.extend((members.iter().zip(0..)).map(|(it, index)| {
                        (it, types.member(ty, index).map_or(ty.lane(), |it| it.0))
                    }))
                }
                Argument::Scalar(_) | Argument::Poison => {}
            }
        }
        let mut homes = SecondaryMap::new();
        claims.iter().for_each(|&(buffer, home)| homes[buffer] = home);
        claims.iter().all(|&(buffer, home)| homes[buffer] == home).then_some(homes)
    }
}

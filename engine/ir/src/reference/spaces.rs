//! Pointers of other address spaces: their casts, and the objects that they may reach.
//!
//! An address is an object and an offset in every space. What a space adds is checked in steps of
//! its own, around the instructions that have such a pointer, so that no other code pays for it.
//! See [`DataLayout::home`](crate::DataLayout::home).

use cranelift_entity::EntityRef;

use super::datum::{Datum, ObjectId, State};
use super::memory::Memory;
use super::{Cause, Limit, Machine, Open, Unmodelled};
use crate::annotation::Promise;
use crate::input::Input;
use crate::layout::Spaces;
use crate::outcome::{Contents, Object};
use crate::vector::VectorOp;
use crate::{
    AddressSpace, Builtin, Function, Module, Node, Op, Parameter, Signature, Type, Types, mask,
    sign_extend,
};

/// Each takes one value, of the type that it names.
#[derive(Clone, Copy, Debug)]
pub enum SpaceAction {
    /// `addrspacecast`, from the type of its instruction's operand.
    Cast,
    /// Gives the object of its instruction, an `alloca`, its home.
    Place,
    /// Stops a call through a pointer, whose callee may be unknown, that passes a narrow pointer.
    Refuse,
    /// Checks the operand of this index, through which its instruction is about to access memory.
    Reach(u8),
}

/// Whether a function has other spaces. It is an error if phizz lacks the meaning of one.
pub fn has_spaces(function: &Function, module: &Module) -> Result<bool, Unmodelled> {
    let mut spaces = function.address_spaces().chain(module.types.address_spaces());
    let known = |_, space| module.types.layout().home(space).map(|_| true);
    spaces.try_fold(false, known).ok_or(Unmodelled::AddressSpace)
}

/// The indices of the operands in other spaces, unless an instruction only computes with them.
pub fn reaching_operands(function: &Function, node: &Node) -> impl Iterator<Item = u8> {
    use VectorOp::{Broadcast, ExtractElement, InsertElement, Shuffle};
    let first = match node.op {
        Op::Store { .. } => 1,
        Op::Cast(_) | Op::Compare(_) | Op::ElementPointer(_) | Op::Call(_) | Op::Return => u8::MAX,
        Op::Select | Op::Freeze | Op::Phi | Op::InsertValue(_) => u8::MAX,
        Op::Opaque | Op::CallPointer(_) => u8::MAX,
        Op::Builtin(Builtin::Hint | Builtin::LifetimeStart | Builtin::LifetimeEnd) => u8::MAX,
        Op::Vector(Broadcast | ExtractElement | InsertElement | Shuffle) => u8::MAX,
        _ => 0,
    };
    let operands = (0..u8::MAX).zip(&node.operands).skip(first.into());
    operands.filter(|it| matches!(function[*it.1].ty.lane(), Type::PtrIn(_))).map(|it| it.0)
}

/// Whether it is a call through a pointer with a narrow pointer among its arguments or its result.
pub fn passes_narrow_pointer(types: &Types, function: &Function, node: &Node) -> bool {
    let passed = node.operands.iter().map(|&operand| function[operand].ty).chain([node.ty]);
    let mut spaces = passed.flat_map(|ty| types.leaves(ty)).map(|it| it.0.lane().address_space());
    matches!(node.op, Op::CallPointer(_))
        && spaces.any(|space| types.layout().home(space) != Some(AddressSpace::default()))
}

impl Machine<'_> {
    /// Replaces the operand in `passed` with the result, if there is one.
    #[inline(never)]
    pub(super) fn run_on_spaces(
        &mut self,
        action: SpaceAction,
        function: &Function,
        node: &Node,
    ) -> Result<(), Cause> {
        let operand_type = |index: u8| function[node.operands[usize::from(index)]].ty;
        match action {
            SpaceAction::Cast => {
                let spaces = [operand_type(0), node.ty].map(|ty| ty.lane().address_space());
                self.update(0, operand_type(0), |memory, lanes| {
                    lanes.iter_mut().for_each(|lane| *lane = memory.cast(*lane, spaces))
                });
            }
            SpaceAction::Refuse => return Err(Unmodelled::AddressSpace.into()),
            SpaceAction::Place => self.memory.place(&self.passed[0], node.ty)?,
            SpaceAction::Reach(index) => {
                let ty = operand_type(index);
                self.update(0, ty, |memory, lanes| {
                    lanes.iter().try_for_each(|lane| memory.reach(lane, ty.lane().address_space()))
                })?;
                self.passed.clear();
            }
        }
        Ok(())
    }
}

impl Memory<'_> {
    fn home_of(&self, space: AddressSpace) -> AddressSpace {
        self.module.types.layout().home(space).unwrap_or(space)
    }

    /// The width of the narrowest pointer that tells all of an object's address.
    #[inline]
    fn address_bits(&self, object: ObjectId) -> u32 {
        self.module.types.bits(self.objects[object as usize].home.pointer())
    }

    /// Whether a value of this width holds all of an object's address.
    #[inline]
    pub fn is_whole(&self, object: ObjectId, width: u32) -> bool {
        width == self.pointer_bits || width == self.address_bits(object)
    }

    /// An offset from an object's start as a signed number.
    pub fn signed(&self, object: ObjectId, offset: u64) -> i64 {
        sign_extend(offset.into(), self.address_bits(object)) as i64
    }

    /// Whether a compiler may put an object at the address 0 of a narrow space.
    pub fn may_be_at_null(&self, object: ObjectId) -> bool {
        !self.objects[object as usize].home.is_default()
            && !matches!(self.outside_name(object), Some(Object::Buffer(_)))
    }

    /// Gives the new object behind a pointer of this type its home.
    pub fn place(&mut self, pointer: &Datum, ty: Type) -> Result<(), Limit> {
        let home = self.home_of(ty.address_space());
        pointer.as_address().map_or(Ok(()), |(object, _)| self.settle(object, home))
    }

    /// No object takes half of its space, so that every offset in it is positive.
    fn settle(&mut self, object: ObjectId, home: AddressSpace) -> Result<(), Limit> {
        self.objects[object as usize].home = home;
        let fits = self.objects[object as usize].size >> (self.address_bits(object) - 1) == 0;
        if fits { Ok(()) } else { Err(Limit::Memory) }
    }

    pub fn place_buffers(&mut self, input: &Input, signature: &Signature) -> Result<(), Cause> {
        let is_foreign = |it: &Parameter| matches!(it.ty.lane(), Type::PtrIn(_));
        if !signature.parameters.iter().any(is_foreign)
            && self.module.types.address_spaces().next().is_none()
        {
            return Ok(());
        }
        let homes = input.homes(signature, &self.module.types).ok_or(Open::Space)?;
        for (buffer, &home) in homes.iter() {
            self.settle((self.module.globals.len() + buffer.index()) as ObjectId, home)?;
        }
        Ok(())
    }

    fn cast(&self, pointer: Datum, [from, to]: [AddressSpace; 2]) -> Datum {
        let (types, homes) = (&self.module.types, [from, to].map(|it| self.home_of(it)));
        let [narrow, other] = if from.is_default() { [to, from] } else { [from, to] };
        let [before, after] = [from, to].map(|it| types.bits(it.pointer()));
        // AMDGPU's narrow spaces have an object at 0, and all ones for the null pointer.
        let null = |space: AddressSpace, width| if space.is_default() { 0 } else { mask(width) };
        match pointer.as_address() {
            _ if homes[0] == homes[1] || pointer.is_spoilt() => pointer,
            _ if !other.is_default() => Datum::spoilt(State::Doubtful),
            Some((object, offset))
                if self.objects[object as usize].home == narrow
                    && self.in_bounds(object, offset) =>
            {
                pointer
            }
            None if types.layout().spaces() == Spaces::Gpu
                && pointer.is_defined()
                && pointer.bits == null(from, before) =>
            {
                Datum::defined(null(to, after))
            }
            _ => Datum::spoilt(State::Doubtful),
        }
    }

    fn reach(&mut self, pointer: &Datum, space: AddressSpace) -> Result<(), Cause> {
        let Some(object) = pointer.as_address().map(|(link, _)| self.root(link)) else {
            return Ok(());
        };
        if self.objects[object as usize].home != self.home_of(space) {
            return Err(Open::Space.into());
        } else if (self.module.types.layout().spaces(), space)
            == (Spaces::Gpu, AddressSpace::CONSTANT)
        {
            return self.require_invariant(object);
        }
        Ok(())
    }

    /// Whether a promise names a space that reaches an object, other than the default one.
    pub fn excludes_home(&self, promise: &Promise, object: ObjectId) -> bool {
        let Promise::NotInSpaces(ranges) = promise else { return false };
        let (layout, home) = (self.module.types.layout(), self.objects[object as usize].home);
        let mut spaces = ranges.iter().flat_map(|range| range.start.max(1)..range.end.min(256));
        spaces.any(|space| layout.home(AddressSpace(space as u32)) == Some(home))
    }

    /// Whether a caller can see an object. A compiler shares out a work-group's LDS as it likes.
    pub fn outlives_call(&self, contents: &Contents) -> bool {
        !matches!(contents.object, Object::Global(id) if self.module.is_local_memory(id))
    }
}

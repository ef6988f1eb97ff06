//! The arguments of one call, and the memory behind them: how they are found, and made smaller.

pub mod choices;
mod corners;
mod draw;
mod favourites;
pub mod floats;
mod group;
mod guide;
pub mod numbers;
mod pitfalls;
mod remedies;
mod repair;
mod replies;
mod resample;
mod scalars;
mod search;
mod shrink;
mod spot;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

pub use self::draw::{Domain, Drawer};
pub use self::guide::BlockShare;
pub use self::replies::REPLY_BYTES;
pub use self::resample::{Origin, Resampled, resample};
pub use self::search::{Focus, Quota, Sample, run_repaired, sample, search};
pub use self::shrink::Quantity;
use crate::grid::WorkGroup;
use crate::{Parameter, Type, Types, Wide, graph, wide};

/// A buffer of one [`Input`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BufferId(u32);
entity_impl!(BufferId, "buffer");

/// The least and the greatest alignment of a buffer.
pub const BUFFER_ALIGNMENT: u64 = 16;
pub const MOST_BUFFER_ALIGNMENT: u32 = 4096;

/// An address in a buffer, or just past its end. Two pointers alias by naming one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferPointer {
    pub buffer: BufferId,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A scalar's bits. For a pointer, an address that belongs to no object, such as null.
    Scalar(u128),
    Pointer(BufferPointer),
    /// One argument for each field or element. For a vector, lanes that repeat until it is full.
    /// For a wide integer that does not fit a `Scalar`, its [limbs](crate::wide).
    Members(Vec<Argument>),
    /// A scalar that is poison. A machine gets zero for it.
    Poison,
}

impl Argument {
    /// An integer of `width` bits, which are all that `bits` has.
    pub fn integer(bits: Wide, width: u32) -> Argument {
        let limbs = || Argument::Members(wide::limbs(bits, width).map(Argument::Scalar).collect());
        u128::try_from(bits).map_or_else(|_| limbs(), Argument::Scalar)
    }

    /// Lists the scalars of a value of this type, as an outcome has those. A machine gets zero for poison.
    pub fn push_scalars(&self, ty: Type, types: &Types, vscale: u32, scalars: &mut Vec<Argument>) {
        match (self, ty) {
            (Argument::Members(lanes), Type::Vector(shape)) => {
                let lanes = lanes.iter().cycle().take(shape.length(vscale));
                lanes.for_each(|lane| lane.push_scalars(shape.lane(), types, vscale, scalars))
            }
            (Argument::Members(members), Type::Aggregate(_)) => {
                let members = types.members(ty).zip(members);
                members.for_each(|((ty, _), it)| it.push_scalars(ty, types, vscale, scalars))
            }
            (Argument::Pointer(_), _) => scalars.push(self.clone()),
            _ => scalars.extend(
                wide::limbs(self.wide_bits().unwrap_or_default(), types.bits(ty))
                    .map(Argument::Scalar),
            ),
        }
    }

    /// The bits of a number of any width.
    pub fn wide_bits(&self) -> Option<Wide> {
        let limb =
            |limb: &Argument| if let Argument::Scalar(bits) = *limb { Some(bits) } else { None };
        let limbs =
            if let Argument::Members(limbs) = self { limbs } else { std::slice::from_ref(self) };
        let limbs: Vec<u128> = limbs.iter().map(limb).collect::<Option<_>>()?;
        Some(wide::from_limbs(limbs.into_iter()))
    }
}

/// A writable object that the caller owns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    /// Pointers that the buffer holds, in order of their byte offsets. Each hides its `bytes`.
    pub pointers: Vec<(u64, BufferPointer)>,
    /// It starts at a multiple of this power of two.
    pub alignment: u32,
    /// Whether it is a function outside the module, which has no bytes and can only be called.
    pub is_function: bool,
}

impl Buffer {
    pub fn new(bytes: Vec<u8>) -> Buffer {
        Buffer {
            bytes,
            pointers: Vec::new(),
            alignment: BUFFER_ALIGNMENT as u32,
            is_function: false,
        }
    }

    pub fn function() -> Buffer {
        Buffer { is_function: true, ..Buffer::default() }
    }
}

impl Default for Buffer {
    fn default() -> Buffer {
        Buffer::new(Vec::new())
    }
}

/// All that one call depends on. Globals start from their initialisers in every call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    pub arguments: Vec<Argument>,
    pub buffers: PrimaryMap<BufferId, Buffer>,
    /// The words that functions outside the module return in turn. Without any, they return zeroes.
    pub results: Option<BufferPointer>,
    /// The words that they write. Without any, they write nothing.
    pub writes: Option<BufferPointer>,
    pub group: WorkGroup,
}

impl Input {
    pub fn buffer_bytes(&self) -> u64 {
        self.buffers.values().map(|buffer| buffer.bytes.len() as u64).sum()
    }

    /// Numbers the buffers in the order in which they are reached, and drops the others.
    pub fn drop_unused_buffers(&mut self) {
        let mut old = std::mem::take(&mut self.buffers);
        let passed = self.pointers().map(|pointer| pointer.buffer);
        let order = graph::reached(passed, |id| old[id].pointers.iter().map(|it| it.1.buffer));
        let mut renamed = SecondaryMap::with_default(BufferId(0));
        for id in order {
            renamed[id] = self.buffers.push(std::mem::take(&mut old[id]));
        }
        self.pointers().for_each(|pointer| pointer.buffer = renamed[pointer.buffer]);
    }

    /// Those among the arguments, those to the replies, then those that the buffers hold.
    fn pointers(&mut self) -> impl Iterator<Item = &mut BufferPointer> {
        let passed = scalars(&mut self.arguments).into_iter().filter_map(|scalar| match scalar {
            Argument::Pointer(pointer) => Some(pointer),
            _ => None,
        });
        let passed = passed.chain(&mut self.results).chain(&mut self.writes);
        passed.chain(self.buffers.values_mut().flat_map(|it| &mut it.pointers).map(|it| &mut it.1))
    }
}

/// The arguments and members that have no members, depth first.
fn scalars(arguments: &mut [Argument]) -> Vec<&mut Argument> {
    let mut found = Vec::new();
    for argument in arguments {
        match argument {
            Argument::Members(members) => found.extend(scalars(members)),
            scalar => found.push(scalar),
        }
    }
    found
}

/// The type of each of those scalars. A limb has that of its wide integer.
fn scalar_types(arguments: &[Argument], parameters: &[Parameter], types: &Types) -> Vec<Type> {
    fn list(argument: &Argument, ty: Type, types: &Types, found: &mut Vec<Type>) {
        let Argument::Members(members) = argument else { return found.push(ty) };
        for (index, member) in (0..).zip(members) {
            let ty = types.member(ty, index).map_or(ty.lane(), |(member, _)| member);
            list(member, ty, types, found);
        }
    }
    let mut found = Vec::new();
    for (argument, parameter) in arguments.iter().zip(parameters) {
        list(argument, parameter.ty, types, &mut found);
    }
    found
}

//! What the reference expects of one call: the result, the final memory, and the calls on the way.
//!
//! An outcome is independent of where objects lie. Whatever LLVM leaves open is masked out, so a
//! difference in any remaining bit is a wrong result.

use std::fmt;

use crate::event::Event;
use crate::float::Format;
use crate::input::{BufferId, BufferPointer, Input};
use crate::{DataLayout, FunctionId, Global, Module, Run, Type, Types, mask};

/// An object that is known outside the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Buffer(BufferId),
    Global(Global),
    /// One that the run has made, on the stack or the heap. It lies wherever the first pointer to it says.
    Local(u32),
}

/// A local object whose address is known outside the module. No two that live at once overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalObject {
    pub number: u32,
    pub size: u64,
    pub alignment: u64,
}

/// An object's address plus an offset, which wraps at the width of a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub object: Object,
    pub offset: u64,
}

/// One expected scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// Only the bits set in `defined` are specified, and `bits` is zero elsewhere.
    Bits {
        bits: u128,
        defined: u128,
    },
    /// A pointer, or the integer of its width made from one.
    Address(Address),
    Poison,
}

impl Scalar {
    /// Whether any value may take its place. With no bit specified, it may itself be poison.
    pub fn is_open(self) -> bool {
        matches!(self, Scalar::Poison | Scalar::Bits { defined: 0, .. })
    }
}

/// All that a scalar may be, where its specified bits alone would let other values pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alternatives {
    pub width: u32,
    pub values: [Option<u128>; Alternatives::MOST],
    /// Any NaN of this format will do too.
    pub nan: Option<Format>,
}

impl Alternatives {
    /// A sum of two products has three, since either or neither may be fused.
    pub const MOST: usize = 3;

    pub fn contains(&self, bits: u128) -> bool {
        self.values.contains(&Some(bits)) || self.nan.is_some_and(|format| format.is_nan(bits))
    }
}

impl fmt::Display for Alternatives {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let values = self.values.iter().flatten().map(|bits| format!("{bits:#x}"));
        let all = Vec::from_iter(values.chain(self.nan.map(|_| "a NaN".into())));
        formatter.write_str(&all.join(" or "))
    }
}

/// The expected final contents of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contents {
    pub object: Object,
    pub bytes: Vec<u8>,
    /// For each byte, the bits that are specified. Zero under `addresses`.
    pub defined: Vec<u8>,
    /// Whole addresses that the object holds, in order of their byte offsets.
    pub addresses: Vec<(u64, Address)>,
    /// Scalars of which more is known than `defined` says, in order of their byte offsets.
    pub alternatives: Vec<(u64, Alternatives)>,
    /// The offsets of the bytes that are poison, in order. None of their bits is specified.
    pub poison: Vec<u64>,
}

impl Contents {
    /// Bytes that are all specified.
    pub fn plain(object: Object, bytes: Vec<u8>) -> Contents {
        let defined = vec![0xff; bytes.len()];
        let (addresses, alternatives, poison) = Default::default();
        Contents { object, bytes, defined, addresses, alternatives, poison }
    }

    /// The byte or the pointer at an offset, if it lies inside.
    pub(crate) fn scalar(&self, at: u64, ty: Type, types: &Types) -> Option<Scalar> {
        let end = at.checked_add(types.store_size(ty))?;
        let read = |bytes: &[u8]| {
            Some(types.layout().byte_order().read(bytes.get(at as usize..end as usize)?))
        };
        let next_poison = self.poison.get(self.poison.partition_point(|&it| it < at));
        Some(match self.addresses.binary_search_by_key(&at, |it| it.0) {
            Ok(index) if ty == Type::Ptr => Scalar::Address(self.addresses[index].1),
            _ if next_poison.is_some_and(|&it| it < end) => Scalar::Poison,
            _ => Scalar::Bits { bits: read(&self.bytes)?, defined: read(&self.defined)? },
        })
    }

    /// What a buffer holds when a call starts.
    pub fn of_buffer(input: &Input, id: BufferId, layout: &DataLayout) -> Contents {
        let buffer = &input.buffers[id];
        let mut contents = Contents::plain(Object::Buffer(id), buffer.bytes.clone());
        for &(at, BufferPointer { buffer, offset }) in &buffer.pointers {
            contents.defined[at as usize..][..layout.pointer_bytes() as usize].fill(0);
            contents.addresses.push((at, Address { object: Object::Buffer(buffer), offset }));
        }
        contents
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The leaves of the result, depth first: none for void, one for a scalar or a lane.
    pub result: Vec<Scalar>,
    /// What more is known of some of those scalars, by their positions.
    pub alternatives: Vec<(usize, Alternatives)>,
    /// The objects that the call wrote. Every other object must end as it started. One on the heap
    /// follows a pointer to it, here, in the result or in an event.
    pub written: Vec<Contents>,
    /// Those of them that are on the heap.
    pub allocated: Vec<LocalObject>,
    /// If the last never returns, there is no result and nothing is written.
    pub events: Vec<Event>,
    /// Room for all that it allocates.
    pub heap_bytes: u64,
    /// Instructions executed, plus bytes that builtins touched: a measure for the machine's fuel.
    pub steps: u64,
    /// The most bytes of `alloca` and `byval` memory that were live at once.
    pub stack_bytes: u64,
    /// The greatest number of nested calls.
    pub call_depth: u32,
}

impl Outcome {
    pub fn returns(&self) -> bool {
        self.events.last().is_none_or(|event| event.reply.is_some())
    }

    /// Each object that it has the contents of or a pointer to, with repeats.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        let contents =
            self.written.iter().chain(self.events.iter().flat_map(|it| &it.seen).map(|it| &**it));
        let scalars = self.result.iter().chain(self.events.iter().flat_map(|it| &it.arguments));
        let passed = scalars
            .filter_map(|it| if let Scalar::Address(it) = it { Some(it.object) } else { None });
        contents
            .flat_map(|it| it.addresses.iter().map(|held| held.1.object).chain([it.object]))
            .chain(passed)
    }

    /// Those of the result's scalar at this position.
    pub fn alternatives_at(&self, position: usize) -> Option<Alternatives> {
        self.alternatives.iter().find(|it| it.0 == position).map(|it| it.1)
    }

    /// Whether the call has a result, and LLVM specifies no bit of it.
    pub fn has_open_result(&self) -> bool {
        !self.result.is_empty() && self.result.iter().all(|scalar| scalar.is_open())
    }
}

/// An input, and what the reference expects of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trial {
    pub input: Input,
    pub expected: Outcome,
}

impl Trial {
    /// Its `run` line, which states the result if that is fully defined.
    pub fn to_run(&self, module: &Module, function: FunctionId) -> Run {
        let types = &module.types;
        let scalars = types.scalars(module.functions[function].signature.result.ty);
        let results = scalars.iter().cycle().zip(&self.expected.result);
        let bits = results.map(|(&ty, scalar)| match *scalar {
            Scalar::Bits { bits, defined } if defined == mask(types.bits(ty)) => Some(bits),
            _ => None,
        });
        let expected = bits.collect::<Option<Vec<_>>>().filter(|bits| !bits.is_empty());
        Run { function, input: self.input.clone(), expected, vector_length: None, line: 0 }
    }
}

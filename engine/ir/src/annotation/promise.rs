//! The attributes and metadata that add poison or undefined behaviour, as data.

use std::ops::Range;
use std::sync::Arc;

use crate::Wide;
use crate::float::Classes;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Promise {
    // Of a parameter, a result or a loaded value.
    /// Undefined behaviour if any bit is `undef` or poison.
    NoUndef,
    /// Poison if null.
    NonNull,
    /// Poison unless it is a multiple of this.
    Aligned(u32),
    /// A lane of `width` bits is poison unless it lies in one of the half-open, wrapping `ranges`.
    Range {
        width: u32,
        ranges: Arc<[(Wide, Wide)]>,
    },
    /// `nofpclass`: each float is poison if it is in one of these classes.
    NotInClasses(Classes),
    /// Undefined behaviour unless this many bytes can be read.
    Dereferenceable {
        bytes: u64,
        or_null: bool,
    },

    // Of a parameter, while the call lasts.
    /// `readnone`, `readonly` and `writeonly`: all that is done through it.
    Access(Access),
    /// Bytes that are written are reached only through it, or never. On a result, a new object.
    NoAlias,
    /// What may outlive the call: in the result, and in any other way.
    Captures {
        result: Capture,
        elsewhere: Capture,
    },
    /// These offsets are written through it before they are read.
    Initializes(Arc<[Range<i64>]>),
    /// What is written through it is poison after the call.
    DeadOnReturn,
    /// The bytes that are dereferenceable can be written.
    Writable,
    /// The result is this argument.
    Returned,

    // Of a function or a call.
    /// What it may do to memory that the caller can see: through its arguments, and otherwise.
    Memory {
        arguments: Access,
        others: Access,
        /// What only functions outside the module can reach.
        inaccessible: Access,
    },
    /// Its work-group has no more work-items than this.
    MostItems(u32),
    /// Neither it nor its callees ask for this index.
    NotAsked(crate::grid::GridIndex),
    NoReturn,
    NoRecurse,
    /// `nosync`: it makes no volatile access, and no atomic one that orders others.
    NoSync,
    /// `willreturn`.
    WillReturn,
    /// `mustprogress`, or on a branch `llvm.loop.mustprogress`.
    MustProgress,
    /// `tail` and `musttail`: the callee touches no `alloca` or `byval` argument of its caller.
    Tail,
    /// The least and the greatest `vscale`.
    VectorScale {
        least: u32,
        most: u32,
    },

    // Of the memory that an instruction touches.
    /// `!invariant.load`: it never changes.
    Invariant,
    /// `!tbaa` and `!tbaa.struct`: the type of each range of bytes, from the access's start.
    Types(Arc<[(Range<u64>, TypeTag)]>),
    /// `!alias.scope`, by the numbers of the scopes.
    InScopes(Arc<[u32]>),
    /// `!noalias`: it is apart from what the accesses in these scopes touch.
    ApartFromScopes(Arc<[u32]>),
    /// `!noalias.addrspace`: its object lies in none of the address spaces with these numbers.
    NotInSpaces(Arc<[Range<u64>]>),
}

bitflags::bitflags! {
    /// What may be done to memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Access: u8 {
        const READ = 1;
        const WRITE = 2;
    }
}

/// The parts of a pointer that may outlive a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capture {
    pub address: bool,
    /// What may then be done through it.
    pub provenance: Access,
}

impl Capture {
    pub const NONE: Capture = Capture { address: false, provenance: Access::empty() };
    pub const ALL: Capture = Capture { address: true, provenance: Access::all() };

    /// What both allow.
    pub fn and(self, other: Capture) -> Capture {
        let (address, provenance) =
            (self.address && other.address, self.provenance & other.provenance);
        Capture { address, provenance }
    }
}

/// An access tag of type-based alias analysis: each type node from the base to the root, with the
/// offset of the access in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeTag(pub(crate) Arc<[(u32, u64)]>);

impl TypeTag {
    /// Whether two accesses with these tags may touch the same bytes.
    pub fn may_alias(&self, other: &TypeTag) -> bool {
        let encloses = |outer: &TypeTag, inner: &TypeTag| outer.0.contains(&inner.0[0]);
        let root = |tag: &TypeTag| tag.0.last().map(|last| last.0);
        encloses(self, other) || encloses(other, self) || root(self) != root(other)
    }
}

//! Why a call has no outcome.

use thiserror::Error;

use crate::input::BufferId;
use crate::opaque::Unanswered;
use crate::{FunctionId, Value, text};

/// A call that cannot be compared, and the instruction at which that became clear.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{}, in {}", self.reason(), text::symbol(function_name))]
pub struct Stop {
    pub cause: Cause,
    pub function: FunctionId,
    pub function_name: String,
    /// `None` if the call stopped before its first instruction.
    pub instruction: Option<Value>,
    /// The name of the annotation, for [`Unmodelled::Annotation`], or that of an opaque instruction.
    pub annotation: Option<String>,
}

impl Stop {
    /// The cause, without the place.
    pub fn reason(&self) -> String {
        match (&self.annotation, self.cause) {
            (Some(name), Cause::Unmodelled(Unmodelled::Intrinsic(reason))) => {
                format!("phizz does not model {name}: {reason}")
            }
            (Some(name), _) => format!("phizz does not model {name}"),
            (None, cause) => cause.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Cause {
    #[error("undefined behaviour: {0}")]
    Undefined(#[from] Undefined),
    #[error("depends on {0}, which LLVM leaves open")]
    Open(#[from] Open),
    #[error("phizz does not model {0}")]
    Unmodelled(#[from] Unmodelled),
    #[error("reached the limit on {0}")]
    Limit(#[from] Limit),
    #[error("the arguments do not fit the signature")]
    Arguments,
}

/// A kind of undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Undefined {
    #[error("division by zero or poison, or with overflow")]
    Division,
    #[error("branch on poison")]
    Branch,
    #[error("reached unreachable")]
    Unreachable,
    #[error("an assumption does not hold")]
    Assumption,
    #[error("poison is passed as noundef")]
    Noundef,
    #[error("the work-group is larger than the kernel allows")]
    GroupSize,
    #[error("a length is poison")]
    Length,
    #[error("a length is not a whole number of elements")]
    PartialElement,
    #[error("a number of lanes is out of range")]
    LaneCount,
    /// `loaded_from` is the buffer and offset of the plain bytes that were read as the pointer.
    #[error("access through a pointer that is poison or belongs to no object")]
    WildPointer { loaded_from: Option<(BufferId, u64)> },
    /// `offset` counts from the object's start. `buffer` is `None` for any other kind of object.
    #[error("access to {size} bytes at offset {offset} is out of bounds")]
    OutOfBounds { buffer: Option<BufferId>, offset: i64, size: u64 },
    #[error("`{0}` does not hold")]
    Promise(&'static str),
    /// Optimisers load speculatively with no regard for `noalias`, so this convicts one only where
    /// it [added the promise](crate::Module::has_noalias_parameter).
    #[error("`noalias` does not hold for a read")]
    AliasedRead,
    #[error("write to an object outside its lifetime")]
    Dead,
    #[error("access is not aligned as it claims")]
    Misaligned,
    #[error("write to a constant global")]
    ReadOnly,
    #[error("the source and the target of a copy overlap")]
    Overlap,
    #[error("a reference is not to a counted object in a global or a buffer")]
    Reference,
    /// `buffer` is `None` unless it points into one.
    #[error("call of a pointer to data")]
    CallOfData { buffer: Option<BufferId> },
    #[error("a pointer that is freed is not the start of a live object on the heap")]
    Free,
    #[error("use of an object whose count is zero")]
    Freed,
}

/// A use of bits that are undefined, frozen from poison, or decided by where objects lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Open {
    #[error("the direction of a branch")]
    Branch,
    #[error("the operands of a division")]
    Division,
    #[error("a fixed-point result that may not fit")]
    Overflow,
    #[error("an address")]
    Address,
    /// It would be defined if the buffer had this alignment.
    #[error("the alignment of a buffer")]
    Alignment { buffer: BufferId, bytes: u32 },
    #[error("a read outside an object's lifetime")]
    Dead,
    #[error("the answer of a weak cmpxchg, llvm.is.constant or their like")]
    Choice,
    #[error("a pointer to an object of another address space")]
    Space,
    #[error("the order of work-items")]
    Race,
    #[error("the base or the range of a conversion from text")]
    Conversion,
    #[error("a length")]
    Length,
    #[error("a value of which something is promised")]
    Promise,
    #[error("a count that the program writes while it is in use")]
    Count,
}

/// Something that may give the call any meaning, for all that phizz knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Unmodelled {
    #[error("an annotation")]
    Annotation,
    #[error("an opaque instruction")]
    Opaque,
    #[error("an intrinsic: {0}")]
    Intrinsic(Unanswered),
    #[error("floats under attributes that loosen them")]
    Floats,
    #[error("a call of a function that has the name of one of C's, and no `nobuiltin`")]
    LibraryName,
    #[error("a call that passes floats or vectors between functions for different processors")]
    Processors,
    #[error("accesses that alias metadata or `noalias` may call apart")]
    Aliasing,
    #[error("what a pointer that was made from an integer is based on")]
    Provenance,
    #[error("these variadic arguments on this target")]
    Variadic,
    #[error("a `_chk` function whose check may fail")]
    SizeCheck,
    #[error("`sprintf` with both plain and other formats in one run")]
    Formats,
    #[error("unwinding")]
    Unwinding,
    #[error("a wide atomic load of a constant, for which machines write")]
    AtomicConstant,
    #[error("a masked access to lanes that share bytes")]
    MaskedBits,
    #[error("an ownership operation on memory that holds a vector")]
    OwnedVectors,
    #[error("a call that disagrees with its callee's signature or convention")]
    Signature,
    #[error("a callee that only some of its calls say is pure")]
    Purity,
    #[error("a `speculatable` callee that may have effects")]
    SpeculatableEffects,
    #[error("a call of a pure function that is like two which got different replies")]
    AmbiguousCall,
    #[error("an allocator whose attributes do not give its size")]
    Allocator,
    #[error("the bytes of a function")]
    FunctionBytes,
    #[error("this address space")]
    AddressSpace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Limit {
    #[error("steps")]
    Steps,
    #[error("call depth")]
    CallDepth,
    #[error("calls of declared functions")]
    Calls,
    #[error("memory")]
    Memory,
}

//! What a check of refinement comes to, and the words for it.

use thiserror::Error;

use super::{RefinementCheck, SOURCE, TARGET};
use crate::outcome::{Address, Alternatives, Object, Scalar};
use crate::reference::{Cause, Stop};
use crate::{FunctionId, Type, mask, sign_extend, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refinement {
    Holds,
    Undecided(Uncertainty),
    Fails(Difference),
}

/// Why the target is known to be neither right nor wrong.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Uncertainty {
    #[error("{}", .0.reason())]
    Stopped(Stop),
    #[error("a load, perhaps speculative, breaks `noalias`")]
    SpeculativeLoad,
    #[error("some bits that were defined are not known to be")]
    UnknownBits,
    #[error("it points to another global, which may be a merged one")]
    OtherGlobal,
    #[error("it leaves other contents in an internal global")]
    InternalContents,
    #[error("it passes a pointer to a local object that may be another")]
    OtherLocal,
    #[error("a callee or the caller may see less of an object")]
    Unseen,
    #[error("it calls a speculatable function with other arguments")]
    SpeculativeCall,
    #[error("it differs around a call of {0}, which a compiler may replace")]
    Library(String),
    #[error("a global is too large")]
    LargeGlobal,
    #[error("it lacks an external global")]
    MissingGlobal,
    #[error("it changes the linkage of a symbol")]
    Linkage,
}

/// How a caller can tell the target from the source. Its handles are the source's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    Undefined(Stop),
    /// The second scalar, with the target's handles, is not one that the first allows.
    Value {
        observable: Observable,
        ty: Type,
        scalars: [Scalar; 2],
    },
    /// The target gives these bits, which are none of the source's alternatives.
    Alternative {
        observable: Observable,
        allowed: Alternatives,
        bits: u128,
    },
    Shorter(Object),
    /// A variable has become a constant.
    Constant(Object),
    LessAligned(Object),
    /// A function is called in another way.
    Convention(FunctionId),
    /// What each side calls after so many ordered calls, if anything, with its own handles.
    Callee {
        index: usize,
        callees: [Option<Object>; 2],
    },
    /// Only the target calls this function of its own, whose calls are not ordered.
    AddedCall(Object),
    /// A callee can tell them apart. An ordered call has its index.
    InCall {
        index: Option<usize>,
        callee: Object,
        difference: Box<Difference>,
    },
    /// The arguments have other types, or are extended otherwise.
    Passing,
    /// Two local objects have become one.
    Overlap,
    /// They print these texts, which differ unless their streams do.
    Printed([Vec<u8>; 2]),
}

/// Where a caller sees a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observable {
    /// The scalar of the result with this index.
    Result(usize),
    /// Likewise among all the arguments of a call.
    Argument(usize),
    Memory(Address),
}

impl Difference {
    /// Whether it would show in any right machine code for the target, as poison need not.
    pub fn shows_in_code(&self) -> bool {
        match self {
            Difference::Value { scalars, .. } => !scalars[TARGET].is_open(),
            Difference::InCall { difference, .. } => difference.shows_in_code(),
            Difference::Alternative { .. } | Difference::Callee { .. } => true,
            _ => false,
        }
    }
}

impl Refinement {
    /// The most severe answer about any part is the answer about the whole.
    pub fn severity(&self) -> u8 {
        match self {
            Refinement::Holds => 0,
            Refinement::Undecided(_) => 1,
            Refinement::Fails(_) => 2,
        }
    }

    pub fn and(self, other: Refinement) -> Refinement {
        if other.severity() > self.severity() { other } else { self }
    }

    pub(super) fn all(parts: impl Iterator<Item = Refinement>) -> Refinement {
        parts.fold(Refinement::Holds, Refinement::and)
    }
}

impl RefinementCheck<'_> {
    /// A difference in words, given the reader's word for each side.
    pub fn describe(&self, difference: &Difference, sides: [&str; 2]) -> String {
        self.describe_with("ends as", difference, sides)
    }

    /// The verb is for what memory holds.
    fn describe_with(
        &self,
        verb: &str,
        difference: &Difference,
        [source, target]: [&str; 2],
    ) -> String {
        let changed = |object, how| format!("{} {how} in the {target}", self.name(SOURCE, object));
        let contrast = |observable, ours: String, theirs: String| {
            let returns = format!("the {source} returns {ours}, and the {target} {theirs}");
            match observable {
                Observable::Result(0) => returns,
                Observable::Result(index) => format!("in scalar {index} of the result, {returns}"),
                Observable::Argument(index) => format!(
                    "scalar {index} of the arguments is {ours} in the {source}, and {theirs} in the {target}"
                ),
                Observable::Memory(Address { object, offset }) => format!(
                    "byte {offset} of {} {verb} {ours} in the {source}, and {theirs} in the {target}",
                    self.name(SOURCE, object)
                ),
            }
        };
        match *difference {
            Difference::Undefined(Stop { cause: cause @ Cause::Undefined(_), .. }) => {
                format!("only the {target} has {cause}")
            }
            Difference::Undefined(_) => format!("the {target} needs a buffer to be more aligned"),
            Difference::Value { observable, ty, scalars } => {
                let [ours, theirs] =
                    [SOURCE, TARGET].map(|it| self.value(it, observable, ty, scalars[it]));
                contrast(observable, ours, theirs)
            }
            Difference::Alternative { observable, allowed, bits } => {
                contrast(observable, allowed.to_string(), format!("{bits:#x}"))
            }
            Difference::Callee { index, callees } => {
                let [ours, theirs] = [SOURCE, TARGET]
                    .map(|side| callees[side].map_or("none".into(), |it| self.name(side, it)));
                format!(
                    "call {} is of {ours} in the {source}, and of {theirs} in the {target}",
                    index + 1
                )
            }
            Difference::AddedCall(callee) => {
                format!("only the {target} calls {}", self.name(TARGET, callee))
            }
            Difference::InCall { index, callee, ref difference } => {
                let call = index.map_or("a call".into(), |index| format!("call {},", index + 1));
                let inner = self.describe_with("is", difference, [source, target]);
                format!("at {call} of {}, {inner}", self.name(SOURCE, callee))
            }
            Difference::Passing => format!("the {target} passes the arguments in another way"),
            Difference::Printed([ref ours, ref theirs]) if ours == theirs => {
                format!("the {target} prints to another stream")
            }
            Difference::Printed(ref texts) => {
                let [ours, theirs] = texts.each_ref().map(|it| it.escape_ascii());
                format!("the {source} prints \"{ours}\", and the {target} \"{theirs}\"")
            }
            Difference::Overlap => format!("two local objects overlap in the {target}"),
            Difference::Shorter(object) => changed(object, "is shorter"),
            Difference::Constant(object) => changed(object, "is a constant"),
            Difference::LessAligned(object) => changed(object, "is less aligned"),
            Difference::Convention(id) => {
                let name = text::symbol(&self.modules[SOURCE].functions[id].name);
                format!("{name} is called in another way in the {target}")
            }
        }
    }

    fn value(&self, side: usize, observable: Observable, ty: Type, scalar: Scalar) -> String {
        let width = self.modules[SOURCE].types.bits(ty);
        match (scalar, observable) {
            (Scalar::Poison, _) => "poison".into(),
            (Scalar::Address(Address { object, offset }), _) => {
                format!(
                    "{} bytes into {}",
                    sign_extend(offset.into(), width),
                    self.name(side, object)
                )
            }
            (Scalar::Bits { bits, defined }, _) if defined != mask(width) => {
                format!("{bits:#x} under the mask {defined:#x}")
            }
            (Scalar::Bits { bits, .. }, _) if ty == Type::BOOL => (bits == 1).to_string(),
            (Scalar::Bits { bits, .. }, Observable::Result(_) | Observable::Argument(_))
                if ty.is_int() =>
            {
                sign_extend(bits, width).to_string()
            }
            (Scalar::Bits { bits, .. }, _) => format!("{bits:#04x}"),
        }
    }

    fn name(&self, side: usize, object: Object) -> String {
        match object {
            Object::Buffer(buffer) => format!("buffer {}", text::buffer_name(buffer)),
            Object::Local(_) => "a local object".into(),
            Object::Global(global) => text::symbol(&self.modules[side].globals[global].name),
        }
    }
}

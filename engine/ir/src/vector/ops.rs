//! The operations that only vectors have. The `strum` names are LLVM's spellings.

use strum::{EnumString, IntoStaticStr, VariantArray};

use super::{ExplicitOp, Movement, Query, Transfer};
use crate::float::{FloatOp, FloatPredicate};
use crate::{BinaryOp, Predicate};

/// Each variant's comment lists its operands. `mask` is the governing predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum VectorOp {
    // LLVM's own instructions and intrinsics.
    /// `vector, index`
    ExtractElement,
    /// `vector, lane, index`
    InsertElement,
    /// `vector`: a `shufflevector` that puts a scalable vector's first lane in each lane of another.
    Broadcast,
    /// `first, second, constant mask`, all fixed.
    Shuffle,
    /// `vector`
    Reduce(Reduction),
    /// `vector`: `vector.reduce.mul`, which SVE has no instruction for.
    Product,
    /// `start, vector` for a sum or a product, which is taken in order. `vector` for an extreme.
    ReduceFloats(FloatOp),
    /// `sums, terms`: adds each term to a lane that LLVM does not specify.
    PartialSum,
    /// The same for floats.
    PartialFloatSum,
    /// Gives `vscale`.
    Scale,
    /// Gives each lane its number.
    Steps,
    /// `base, count`: true in each lane whose number plus `base` is below `count`.
    ActiveLaneMask,
    /// `address, i32 alignment, mask, inactive`
    MaskedLoad,
    /// `vector, address, i32 alignment, mask`
    MaskedStore,
    Move(Movement),
    Transfer(Transfer),
    Query(Query),
    Explicit(ExplicitOp),

    // `llvm.aarch64.sve.*`
    /// As its [`LaneForm`] says.
    Lanes(LaneOp, Inactive),
    /// `mask, left, right`; false in inactive lanes.
    Compare(Comparison),
    /// `mask, left, right`, all predicates; false in inactive lanes.
    Logic(Logic),
    /// `mask, vector`
    ReduceActive(Reduction),
    /// `mask, start, vector`: adds floats from the first lane to the last.
    OrderedSum,
    /// `mask, vector`: the last active lane, or the one after it.
    Last {
        after: bool,
    },
    /// `mask, predicate`
    Probe(Probe),
    /// `i32 pattern`: `ptrue`.
    Pattern,
    /// `i32 pattern`: how many lanes of this width the pattern covers.
    Count(u8),
    /// `start, end`: true while the comparison holds of `start` plus the lane's number.
    While(Predicate),
    /// `start, step`
    Index,
    /// `lane`
    Duplicate,
    /// `mask, active, inactive`
    Choose,
    /// `first, second, i32 lanes`: a window into the two vectors, laid end to end.
    Window,
    /// `mask, address`; zero in inactive lanes.
    Load,
    /// `vector, mask, address`
    Store,
    /// `predicate`: one lane for each byte, false between the original lanes.
    ToBytes,
    /// `predicate`: the inverse.
    FromBytes,
}

impl VectorOp {
    pub fn is_sve_intrinsic(self) -> bool {
        use VectorOp::*;
        !matches!(self, ExtractElement | InsertElement | Broadcast | Shuffle | Reduce(_) | Product)
            && !matches!(self, ReduceFloats(_) | PartialSum | PartialFloatSum)
            && !matches!(self, Scale | Steps | ActiveLaneMask | MaskedLoad | MaskedStore)
            && !matches!(self, Move(_) | Transfer(_) | Query(_) | Explicit(_))
    }

    pub fn writes_memory(self) -> bool {
        match self {
            VectorOp::Transfer(op) => op.writes_memory(),
            VectorOp::Explicit(op) => op.writes_memory(),
            _ => matches!(self, VectorOp::Store | VectorOp::MaskedStore),
        }
    }

    /// The position of the address, or of the vector of addresses, through which it accesses memory.
    pub fn address_operand(self) -> Option<usize> {
        use ExplicitOp as Vp;
        match self {
            VectorOp::Store => Some(2),
            VectorOp::Load => Some(1),
            VectorOp::Transfer(Transfer::Histogram(_)) => Some(0),
            _ if self.writes_memory() => Some(1),
            VectorOp::MaskedLoad | VectorOp::Transfer(_) => Some(0),
            VectorOp::Explicit(Vp::Load | Vp::StridedLoad | Vp::Gather) => Some(0),
            _ => None,
        }
    }

    /// The position of the operand that is the alignment of the one before it.
    pub fn alignment_operand(self) -> Option<usize> {
        match self {
            VectorOp::MaskedLoad | VectorOp::Transfer(Transfer::Gather) => Some(1),
            VectorOp::MaskedStore | VectorOp::Transfer(Transfer::Scatter) => Some(2),
            _ => None,
        }
    }
}

/// What a [`LaneOp`] leaves in the lanes that its governing predicate turns off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inactive {
    /// Those of the first vector operand.
    Merged,
    /// The `.u` forms.
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneForm {
    /// `inactive, mask, vector`
    Unary,
    /// `mask, left, right`
    Binary,
    /// The same, with one 64-bit `right` for all the lanes that it lies beside.
    Wide,
    /// `mask, left, i32 amount`
    Immediate,
    /// `mask, left, right`: even lanes combine a pair of `left`, and odd ones a pair of `right`.
    Pairwise,
    /// `mask, first, second, third`
    Ternary,
}

/// The predicated operations, grouped by form, integers before floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum LaneOp {
    Abs, Neg, Not, Cnot, Cls, Clz, Cnt, Rbit, Revb, Sxtb, Sxth, Sxtw, Uxtb, Uxth, Uxtw,
    Fabs, Fneg, Fsqrt, Frinta, Frintm, Frintn, Frintp, Frintz, Scvtf, Ucvtf, Fcvtzs, Fcvtzu,

    Add, Sub, Subr, Mul, Smulh, Umulh, Sdiv, Sdivr, Udiv, Udivr, Smax, Smin, Umax, Umin, Sabd,
    Uabd, And, Orr, Eor, Bic, Lsl, Lsr, Asr,
    Fadd, Fsub, Fsubr, Fmul, Fmulx, Fdiv, Fdivr, Fmax, Fmin, Fmaxnm, Fminnm, Fabd,

    #[strum(serialize = "lsl.wide")] LslWide,
    #[strum(serialize = "lsr.wide")] LsrWide,
    #[strum(serialize = "asr.wide")] AsrWide,
    Asrd,
    Addp, Smaxp, Sminp, Umaxp, Uminp,

    Mla, Mls, Mad, Msb,
    Fmla, Fmls, Fnmla, Fnmls, Fmad, Fmsb, Fnmad, Fnmsb,
}

impl LaneOp {
    fn is_among(self, first: LaneOp, last: LaneOp) -> bool {
        (first as u8..=last as u8).contains(&(self as u8))
    }

    pub fn form(self) -> LaneForm {
        use LaneOp::*;
        match self {
            _ if self.is_among(Abs, Fcvtzu) => LaneForm::Unary,
            _ if self.is_among(Add, Fabd) => LaneForm::Binary,
            LslWide | LsrWide | AsrWide => LaneForm::Wide,
            Asrd => LaneForm::Immediate,
            _ if self.is_among(Addp, Uminp) => LaneForm::Pairwise,
            _ => LaneForm::Ternary,
        }
    }

    pub fn gives_floats(self) -> bool {
        use LaneOp::*;
        self.is_among(Fabs, Ucvtf) || self.is_among(Fadd, Fabd) || self.is_among(Fmla, Fnmsb)
    }

    /// Whether it turns integers into floats of their width, or the reverse.
    pub fn converts(self) -> bool {
        self.is_among(LaneOp::Scvtf, LaneOp::Fcvtzu)
    }

    /// Whether it has a `.u` form.
    pub fn may_leave_undefined(self) -> bool {
        use LaneOp::*;
        match self {
            Subr | Sdivr | Udivr | Fsubr | Fdivr => false,
            Mla | Mls | Fmla | Fmls | Fnmla | Fnmls => true,
            _ => self.form() == LaneForm::Binary,
        }
    }

    /// Whether it exists for lanes of this width.
    pub fn has_width(self, bits: u32) -> bool {
        use LaneOp::*;
        match self {
            Revb | Sxtb | Uxtb => bits > 8,
            Sxth | Uxth | Sdiv | Sdivr | Udiv | Udivr => bits > 16,
            Sxtw | Uxtw => bits > 32,
            LslWide | LsrWide | AsrWide => bits < 64,
            _ => bits > 16 || !(self.gives_floats() || self.converts()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Integer(Predicate),
    Float(FloatPredicate),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum Logic {
    And, Bic, Eor, Nand, Nor, Orn, Orr,
}

/// Named as SVE's instructions are. SVE's integer sums have 64 bits; LLVM's own wraps, and is `Uaddv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum Reduction {
    Uaddv, Saddv, Andv, Orv, Eorv, Smaxv, Sminv, Umaxv, Uminv, Faddv, Fmaxv, Fminv,
}

impl Reduction {
    /// The operation that LLVM's own reduction repeats, if it has this one.
    pub fn operation(self) -> Option<BinaryOp> {
        Some(match self {
            Reduction::Uaddv => BinaryOp::Add,
            Reduction::Andv => BinaryOp::And,
            Reduction::Orv => BinaryOp::Or,
            Reduction::Eorv => BinaryOp::Xor,
            Reduction::Smaxv => BinaryOp::SMax,
            Reduction::Sminv => BinaryOp::SMin,
            Reduction::Umaxv => BinaryOp::UMax,
            Reduction::Uminv => BinaryOp::UMin,
            Reduction::Saddv | Reduction::Faddv | Reduction::Fmaxv | Reduction::Fminv => {
                return None;
            }
        })
    }

    pub fn is_on_floats(self) -> bool {
        matches!(self, Reduction::Faddv | Reduction::Fmaxv | Reduction::Fminv)
    }
}

/// A question about the active lanes of a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
pub enum Probe {
    #[strum(serialize = "cntp")]
    Count,
    #[strum(serialize = "ptest.any")]
    Any,
    #[strum(serialize = "ptest.first")]
    First,
    #[strum(serialize = "ptest.last")]
    Last,
}

//! Vector types, and the operations that only vectors have.
//!
//! The ordinary operations also take vectors, lane by lane, and each lane is poison by itself. A
//! predicate is a scalable vector of `i1`. A lane is an integer, a float or a `ptr`. A vector lies in
//! memory as the integer that it is bitcast to. No global holds a scalable one.

mod intrinsics;
mod ops;
mod rules;

use crate::float::Format;
use crate::wide::MOST_INTEGER_BITS;
use crate::{Op, Type, Types, Value};
pub use intrinsics::{ExplicitOp, Movement, Query, Transfer};
pub use ops::{Comparison, Inactive, LaneForm, LaneOp, Logic, Probe, Reduction, VectorOp};

/// The bits that an SVE register has for each unit of `vscale`. A module's own granule is that of
/// its [`DataLayout`](crate::DataLayout).
pub const SVE_GRANULE_BITS: u32 = 128;
/// The least length of a vector register, which is also the default, and the greatest.
pub const LEAST_VECTOR_BITS: u32 = 128;
pub const MOST_VECTOR_BITS: u32 = 2048;
/// The most lanes in a vector, for each unit of `vscale` if it is scalable.
pub const MOST_LANES: usize = 4096;
/// The `ptrue` pattern that covers every lane.
pub const ALL_LANES: u128 = 31;

/// Whether a register for scalable vectors can have this many bits.
pub fn is_vector_length(bits: u32) -> bool {
    bits.is_multiple_of(LEAST_VECTOR_BITS) && (1..=MOST_VECTOR_BITS).contains(&bits)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Lane {
    Int(u16),
    Float(Format),
    /// With the number of its address space.
    Pointer(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Vector {
    lane: Lane,
    /// The number of lanes, for each unit of `vscale` if it is scalable.
    pub count: u16,
    pub scalable: bool,
}

impl Vector {
    /// `None` unless `lane` is an integer, a float, or a pointer of one of the first 65,536 spaces.
    pub fn new(lane: Type, count: u16, scalable: bool) -> Option<Vector> {
        let lane = match lane {
            Type::Int(bits) => Lane::Int(bits),
            Type::Float(format) => Lane::Float(format),
            Type::Ptr | Type::PtrIn(_) => Lane::Pointer(lane.address_space().0.try_into().ok()?),
            _ => return None,
        };
        Some(Vector { lane, count, scalable })
    }

    pub fn lane(self) -> Type {
        match self.lane {
            Lane::Int(bits) => Type::Int(bits),
            Lane::Float(format) => Type::Float(format),
            Lane::Pointer(space) => crate::AddressSpace(space.into()).pointer(),
        }
    }

    /// The number of lanes at run time.
    pub fn length(self, vscale: u32) -> usize {
        usize::from(self.count) * if self.scalable { vscale as usize } else { 1 }
    }

    /// The number of bits where `vscale` is 1. For pointers, ask [`Types`](crate::Types::least_bits).
    #[track_caller]
    pub fn least_bits(self) -> u32 {
        u32::from(self.count) * self.lane().bits()
    }

    /// Whether the IR has this type.
    pub fn is_supported(self) -> bool {
        let has_width = |bits: u16| (1..=MOST_INTEGER_BITS).contains(&bits.into());
        (1..=MOST_LANES).contains(&self.count.into())
            && !matches!(self.lane, Lane::Int(bits) if !has_width(bits))
    }

    /// Whether it is scalable, one SVE register holds it, and SVE computes with its lanes.
    pub fn fits_sve(self) -> bool {
        use Format::{Double, Half, Single};
        self.scalable
            && matches!(self.count, 2 | 4 | 8 | 16)
            && matches!(
                self.lane,
                Lane::Int(1 | 8 | 16 | 32 | 64) | Lane::Float(Half | Single | Double)
            )
            && self.least_bits() <= SVE_GRANULE_BITS
    }
}

impl Type {
    /// The SVE vector that lanes of this integer or float type fill.
    pub fn packed(self) -> Type {
        let count = (SVE_GRANULE_BITS / self.bits().max(8)) as u16;
        Type::Vector(Vector::new(self, count, true).expect("a lane is a number"))
    }

    /// The fixed vector of `count` lanes of this type.
    pub fn times(self, count: usize) -> Type {
        Type::Vector(Vector::new(self, count as u16, false).expect("a lane is a number"))
    }

    /// The number of lanes, if it is a fixed vector.
    #[inline]
    pub fn fixed_lanes(self) -> Option<usize> {
        self.as_vector().filter(|shape| !shape.scalable).map(|shape| shape.count.into())
    }

    #[inline]
    pub fn is_fixed_vector(self) -> bool {
        self.fixed_lanes().is_some()
    }

    #[inline]
    pub fn is_scalable(self) -> bool {
        self.as_vector().is_some_and(|shape| shape.scalable)
    }

    /// As [`Type::bits`], but gives the width of a whole fixed vector too.
    #[inline]
    #[track_caller]
    pub fn fixed_bits(self) -> u32 {
        self.fixed_lanes().map_or(self.bits(), |count| count as u32 * self.lane().bits())
    }

    pub fn as_vector(self) -> Option<Vector> {
        if let Type::Vector(vector) = self { Some(vector) } else { None }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector(_))
    }

    /// The type of a vector's lanes. Any other type is its own lane.
    pub fn lane(self) -> Type {
        self.as_vector().map_or(self, Vector::lane)
    }

    /// The type of this shape whose lanes are `lane`.
    pub fn with_lane(self, lane: Type) -> Type {
        let like = |shape: Vector| Vector::new(lane, shape.count, shape.scalable);
        self.as_vector().and_then(like).map_or(lane, Type::Vector)
    }

    pub fn is_predicate(self) -> bool {
        self.is_scalable() && self.lane() == Type::BOOL
    }

    /// Whether it is a scalable vector whose lanes fill an SVE register.
    pub fn is_packed(self) -> bool {
        self.as_vector()
            .is_some_and(|shape| shape.fits_sve() && shape.least_bits() == SVE_GRANULE_BITS)
    }
}

impl crate::Signature {
    /// Whether a parameter or the result is a vector, which changes the calling convention.
    pub fn has_vectors(&self) -> bool {
        self.passed().any(|passed| passed.ty.is_vector())
    }
}

impl crate::Function {
    /// A lane of a constant vector, as a scalar constant's operation. A scalar is its own lane.
    pub fn constant_lane(&self, value: Value, lane: usize) -> Option<Op> {
        match self[value].op {
            Op::Splat(bits) => Some(Op::Constant(bits)),
            Op::Lanes => self[value].operands.get(lane).map(|&lane| self[lane].op),
            op @ (Op::Constant(_) | Op::Undef | Op::Poison) => Some(op),
            _ => None,
        }
    }

    /// The bits of a scalar constant, or of a constant vector whose lanes are all the same.
    pub fn uniform_bits(&self, value: Value) -> Option<u128> {
        match self[value].op {
            Op::Constant(bits) | Op::Splat(bits) => Some(bits),
            _ => None,
        }
    }

    /// The last operand of a shuffle that picks these lanes. `None` gives poison.
    pub fn shuffle_mask(&mut self, picks: &[Option<usize>]) -> Value {
        let lanes = Vec::from_iter(picks.iter().map(|pick| {
            self.constant(pick.map_or(Op::Poison, |lane| Op::Constant(lane as u128)), Type::I32)
        }));
        self.constant_vector(&lanes)
    }

    /// The vector by which an `alloca` or a `getelementptr` measures, if it is scalable or an index
    /// goes into it. No operand need have that type.
    #[inline]
    pub fn measuring_vector(&self, types: &Types, node: &crate::Node) -> Option<Type> {
        let (Op::Alloca { mut ty, .. } | Op::ElementPointer(mut ty)) = node.op else { return None };
        if !ty.is_vector() && !types.holds_vectors(ty) {
            return None;
        }
        while types.is_scalable(ty) {
            let Some(data) = types.aggregate(ty) else { return Some(ty) };
            ty = data.member_types()[0];
        }
        for &index in node.operands.iter().skip(2) {
            if ty.is_vector() {
                return Some(ty);
            }
            let field = || Some(types.member(ty, self.uniform_bits(index)? as u64)?.0);
            ty = types.element(ty).or_else(field)?;
        }
        None
    }

    /// Whether an instruction takes or gives a vector, or asks how long one is.
    #[inline]
    pub fn is_on_vectors(&self, node: &crate::Node) -> bool {
        node.ty.is_vector()
            || matches!(node.op, crate::Op::Vector(_))
            || node.operands.iter().any(|&operand| self[operand].ty.is_vector())
    }
}

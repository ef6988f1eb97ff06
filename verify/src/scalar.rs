//! Symbolic values, and what it is for one to refine another.

use phizz_ir::semantics::BitVector;
use phizz_ir::{Sign, Type, Types};
use smallvec::SmallVec;

use crate::Term;

/// The scalars of a value, depth first.
pub type Leaves = SmallVec<[Scalar; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// For a pointer, the offset into its object.
    pub bits: Term,
    pub poison: Term,
    /// The object that a pointer is based on. [`Term::FALSE`] for any other scalar.
    pub object: Term,
    /// Only unrolling uses this. In the source: all bits are `undef`. In the target: some may be.
    pub undef: Term,
}

impl Scalar {
    pub fn number(bits: Term) -> Scalar {
        Scalar::pointer(Term::FALSE, bits)
    }

    pub fn pointer(object: Term, offset: Term) -> Scalar {
        Scalar { bits: offset, poison: Term::FALSE, object, undef: Term::FALSE }
    }

    /// Any value of a scalar type but poison.
    pub fn unknown(types: &Types, ty: Type, unknown: fn(u32) -> Term) -> Scalar {
        let object = if ty == Type::Ptr { unknown(crate::objects::WIDTH) } else { Term::FALSE };
        Scalar::pointer(object, unknown(types.bits(ty)))
    }

    pub fn or_poison(self, poison: Term) -> Scalar {
        Scalar { poison: self.poison | poison, ..self }
    }

    pub fn is_pointer(&self) -> bool {
        self.object != Term::FALSE
    }

    pub fn has_type_of(&self, other: &Scalar) -> bool {
        (self.bits.width(), self.is_pointer()) == (other.bits.width(), other.is_pointer())
    }

    pub fn resize(self, width: u32, sign: Sign) -> Scalar {
        Scalar { bits: self.bits.resize(width, sign), ..self }
    }

    pub fn terms(&self) -> [Term; 3] {
        [self.bits, self.poison, self.object]
    }

    pub fn sources(&self) -> u64 {
        self.terms().iter().fold(0, |all, term| all | term.sources())
    }

    pub fn choose(condition: Term, if_true: Scalar, if_false: Scalar) -> Scalar {
        Scalar {
            bits: condition.choose(if_true.bits, if_false.bits),
            poison: condition.choose(if_true.poison, if_false.poison),
            object: condition.choose(if_true.object, if_false.object),
            undef: condition.choose(if_true.undef, if_false.undef),
        }
    }

    /// Whether a target may have this where its source has `source`.
    pub fn refines(&self, source: &Scalar) -> Term {
        let same = self.bits.equals(&source.bits) & self.object.equals(&source.object);
        source.poison | (!self.poison & (source.undef | (!self.undef & same)))
    }
}

/// A value with each leaf made from its type.
pub fn leaves(types: &Types, ty: Type, mut leaf: impl FnMut(Type) -> Scalar) -> Leaves {
    match ty {
        Type::Void => Leaves::new(),
        Type::Aggregate(_) => types.leaves(ty).into_iter().map(|(ty, _)| leaf(ty)).collect(),
        _ => Leaves::from_elem(leaf(ty), 1),
    }
}

pub fn choose(condition: Term, if_true: &[Scalar], if_false: &[Scalar]) -> Leaves {
    let pairs = if_true.iter().zip(if_false);
    pairs.map(|(&first, &second)| Scalar::choose(condition, first, second)).collect()
}

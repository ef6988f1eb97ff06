//! Bit-vector terms, shared and simplified as they are built.
//!
//! Equal terms have equal handles, so whatever two programs compute in the same way cancels without
//! a solver. A truth value is a term of width 1. Terms live in a store of their thread, and are
//! valid until the [`scope`] that made them ends. An operand is always older than its user.

mod build;
mod circuit;
mod linear;
mod logic;

use std::cell::RefCell;

pub(crate) use circuit::{Circuit, Gate};
use phizz_ir::Sign;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

/// Arithmetic follows SMT-LIB, also where LLVM's is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Constant(u128),
    Variable(u32),
    /// The unknown function with this number, of two operands.
    Apply(u8),
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    MulOverflows(Sign),
    Div(Sign),
    Rem(Sign),
    Shl,
    Shr(Sign),
    Equals,
    Less(Sign),
    Select,
    /// The bits from this one upwards.
    Extract(u8),
    /// `high, low`
    Concat,
    Extend(Sign),
    CountOnes,
    LeadingZeros,
    ReverseBits,
    SwapBytes,
}

impl Operator {
    pub fn arity(self) -> usize {
        use Operator::*;
        match self {
            Constant(_) | Variable(_) => 0,
            Not | Extract(_) | Extend(_) | CountOnes | LeadingZeros | ReverseBits | SwapBytes => 1,
            Select => 3,
            _ => 2,
        }
    }
}

/// An operator with its operands. Those that it lacks are [`Term::FALSE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub operator: Operator,
    pub width: u32,
    pub operands: [Term; 3],
}

impl Shape {
    fn new(operator: Operator, width: u32, given: &[Term]) -> Shape {
        debug_assert!((1..=128).contains(&width) && given.len() == operator.arity());
        let mut operands = [Term::FALSE; 3];
        operands[..given.len()].copy_from_slice(given);
        Shape { operator, width, operands }
    }

    pub fn operands(&self) -> &[Term] {
        &self.operands[..self.operator.arity()]
    }
}

struct Store {
    /// Each with its [`Term::sources`].
    shapes: Vec<(Shape, u64)>,
    known: FxHashMap<Shape, Term>,
    variables: u32,
    sources: u32,
}

impl Store {
    fn new() -> Store {
        let shapes = [0, 1].map(|bit| (Shape::new(Operator::Constant(bit), 1, &[]), 0));
        let known = [(shapes[0].0, Term::FALSE), (shapes[1].0, Term::TRUE)].into_iter().collect();
        Store { shapes: shapes.into(), known, variables: 0, sources: 0 }
    }

    fn intern(&mut self, shape: Shape, own_source: u64) -> Term {
        *self.known.entry(shape).or_insert_with(|| {
            let sources = shape.operands().iter().map(|operand| self.shapes[operand.index()].1);
            self.shapes.push((shape, sources.fold(own_source, |all, some| all | some)));
            Term(self.shapes.len() as u32 - 1)
        })
    }

    fn variable(&mut self, width: u32, source: u64) -> Term {
        self.variables += 1;
        self.intern(Shape::new(Operator::Variable(self.variables), width, &[]), source)
    }
}

thread_local! {
    static STORE: RefCell<Store> = RefCell::new(Store::new());
}

/// Runs `work` with a store of its own, so that its result depends on nothing that came before.
pub fn scope<T>(work: impl FnOnce() -> T) -> T {
    let outer = STORE.replace(Store::new());
    let result = work();
    STORE.set(outer);
    result
}

/// The number of terms in the current scope.
pub(crate) fn count() -> usize {
    STORE.with_borrow(|store| store.shapes.len())
}

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    /// A new unknown of 1 to 128 bits.
    pub fn variable(width: u32) -> Term {
        STORE.with_borrow_mut(|store| store.variable(width, 0))
    }

    /// A new unknown that is a source of `undef`: each use may see another value.
    pub(crate) fn varying(width: u32) -> Term {
        STORE.with_borrow_mut(|store| {
            store.sources += 1;
            store.variable(width, 1 << (store.sources % u64::BITS))
        })
    }

    /// A bit for each varying unknown in this term. Several may share a bit.
    pub(crate) fn sources(self) -> u64 {
        STORE.with_borrow(|store| store.shapes[self.index()].1)
    }

    pub fn as_constant(self) -> Option<u128> {
        match self.shape().operator {
            Operator::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub(crate) fn shape(self) -> Shape {
        STORE.with_borrow(|store| store.shapes[self.index()].0)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    fn intern(shape: Shape) -> Term {
        STORE.with_borrow_mut(|store| store.intern(shape, 0))
    }
}

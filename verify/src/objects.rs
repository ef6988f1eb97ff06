//! The objects that pointers are based on, and what is known of them.
//!
//! Object 0 is that of null. Globals come next, then whatever else the caller has; allocas have the
//! top bit set. Whatever is not known of an object is an unknown function of its number, so a proof
//! holds for every layout of memory, and for some that cannot be.

use cranelift_entity::EntityRef;
use phizz_ir::semantics::BitVector;
use phizz_ir::{Global, Module, Sign};
use rustc_hash::FxHashMap;

use crate::Term;
use crate::scalar::Scalar;
use crate::term::Operator;

/// The width of an object's number.
pub const WIDTH: u32 = 24;
const FIRST_LOCAL: u128 = 1 << (WIDTH - 1);

/// The unknown functions.
#[derive(Clone, Copy)]
pub enum Unknown {
    Size,
    Base,
    Readable,
    Writable,
    /// The object that `inttoptr` finds at an address.
    Owner,
    /// The parts of a byte of memory as the caller leaves it.
    Bits,
    Poison,
    Provenance,
    Shape,
}

impl Unknown {
    pub fn of(self, width: u32, first: Term, second: Term) -> Term {
        Term::apply(self as u8, width, [first, second])
    }
}

#[derive(Clone, Copy)]
struct Known {
    size: Term,
    base: Term,
    is_writable: bool,
}

pub struct Objects<'a> {
    pub module: &'a Module,
    /// False if some global is only declared, so that its size and contents are not the module's.
    pub trusts_globals: bool,
    known: FxHashMap<Term, Known>,
    locals: u128,
}

pub fn object(number: u128) -> Term {
    Term::constant(number, WIDTH)
}

pub fn offset(bytes: u64) -> Term {
    Term::constant(bytes.into(), 64)
}

/// Any object but an alloca of the function at hand.
pub fn outside(number: Term) -> Term {
    number.extract(0, WIDTH - 1).resize(WIDTH, Sign::Unsigned)
}

impl<'a> Objects<'a> {
    pub fn new(module: &'a Module, trusts_globals: bool) -> Objects<'a> {
        let null = Known { size: offset(0), base: offset(0), is_writable: false };
        let known = [(object(0), null)].into_iter().collect();
        Objects { module, trusts_globals, known, locals: 0 }
    }

    pub fn global(&mut self, global: Global) -> Scalar {
        let (data, number) = (&self.module.globals[global], object(global.index() as u128 + 1));
        if self.trusts_globals && !self.known.contains_key(&number) {
            self.add(number, self.module.types.size(data.ty), data.alignment, !data.read_only);
        }
        Scalar::pointer(number, offset(0))
    }

    pub fn as_global(&self, number: u128) -> Option<Global> {
        let index = (number as usize).checked_sub(1)?;
        (index < self.module.globals.len()).then(|| Global::new(index))
    }

    pub fn allocate(&mut self, size: u64, alignment: u32) -> Scalar {
        let number = object(FIRST_LOCAL + self.locals);
        self.locals += 1;
        self.add(number, size, alignment, true);
        Scalar::pointer(number, offset(0))
    }

    fn add(&mut self, number: Term, size: u64, alignment: u32, is_writable: bool) {
        let base = match alignment.max(1).ilog2() {
            0 => Term::variable(64),
            zeros => Term::variable(64 - zeros).concat(Term::constant(0, zeros)),
        };
        self.known.insert(number, Known { size: offset(size), base, is_writable });
    }

    /// Asks of each arm of a choice, so that what is known of them is not lost.
    fn property(
        &self,
        number: Term,
        depth: u32,
        get: &impl Fn(Term, Option<&Known>) -> Term,
    ) -> Term {
        match number.operands_of(Operator::Select) {
            Some([condition, first, second]) if depth < 4 => {
                let [first, second] = [first, second].map(|arm| self.property(arm, depth + 1, get));
                condition.choose(first, second)
            }
            _ => get(number, self.known.get(&number)),
        }
    }

    /// Always below 2 to the 63.
    pub fn size(&self, number: Term) -> Term {
        self.property(number, 0, &|number, known| {
            let unknown = || Unknown::Size.of(63, number, Term::FALSE).resize(64, Sign::Unsigned);
            known.map_or_else(unknown, |known| known.size)
        })
    }

    pub fn base(&self, number: Term) -> Term {
        self.property(number, 0, &|number, known| {
            known.map_or_else(|| Unknown::Base.of(64, number, Term::FALSE), |known| known.base)
        })
    }

    pub fn permits(&self, number: Term, write: bool) -> Term {
        self.property(number, 0, &|number, known| match known {
            Some(known) => (known.is_writable || !write).into(),
            None => {
                let writable =
                    Term::from(write).implies(Unknown::Writable.of(1, number, Term::FALSE));
                Unknown::Readable.of(1, number, Term::FALSE) & writable
            }
        })
    }

    /// A pointer's address, and any other scalar's bits.
    pub fn address(&self, value: &Scalar) -> Term {
        if value.is_pointer() { self.base(value.object).add(&value.bits) } else { value.bits }
    }

    pub fn is_misaligned(&self, pointer: &Scalar, alignment: u64) -> Term {
        match alignment.max(1).ilog2() {
            0 => Term::FALSE,
            low => {
                !self.base(pointer.object).extract(0, low).add(&pointer.bits.extract(0, low)).is(0)
            }
        }
    }

    /// The object that a pointer made from a bare address is based on.
    pub fn owner(&self, address: Term) -> Term {
        address.is(0).choose(object(0), Unknown::Owner.of(WIDTH, Term::FALSE, address))
    }

    pub fn pointer_at(&self, number: Term, address: Term) -> Scalar {
        Scalar::pointer(number, address.sub(&self.base(number)))
    }

    /// What every layout says of an object: it neither lies at null nor wraps, and it is as known.
    pub fn axioms(&self, number: Term) -> Term {
        let (size, base) = (self.size(number), self.base(number));
        let placed = !base.is(0) & base.at_most(base.add(&size));
        let mut known: Vec<_> = self.known.iter().collect();
        known.sort_unstable_by_key(|&(&other, _)| other);
        let agrees = known.into_iter().map(|(other, known)| {
            number.equals(other).implies(size.equals(&known.size) & base.equals(&known.base))
        });
        (number.is(0) | placed) & Term::all(agrees)
    }
}

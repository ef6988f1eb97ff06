//! The objects that pointers are based on, and what is known of them.
//!
//! Object 0 is that of null. Globals come next, then whatever else the caller has; allocas, and the
//! globals to which the caller can have no pointer, have the top bit set. Whatever is not known of an object is an unknown function of its number, so a proof
//! holds for every layout of memory, and for some that cannot be.

use cranelift_entity::EntityRef;
use phizz_ir::semantics::BitVector;
use phizz_ir::{Global, Module, Sign};
use rustc_hash::FxHashMap;

use crate::Term;
use crate::scalar::Scalar;
use crate::survey::{self, Survey};
use crate::term::Operator;

/// The width of an object's number.
pub const WIDTH: u32 = 24;
const FIRST_LOCAL: u128 = 1 << (WIDTH - 1);
const FIRST_PRIVATE: u128 = 3 << (WIDTH - 2);

/// The unknown functions.
#[derive(Clone, Copy)]
pub enum Unknown {
    /// How far `inbounds` reaches. An object that can grow may be smaller at present.
    Size,
    PresentSize,
    Base,
    Writable,
    /// The object that `inttoptr` finds at an address.
    Owner,
    /// The object of a pointer that is loaded from parts of several.
    Blend,
    /// The parts of a byte of memory as the caller leaves it.
    Bits,
    Poison,
    Provenance,
    Shape,
    Undefined,
}

impl Unknown {
    pub fn of(self, width: u32, first: Term, second: Term) -> Term {
        Term::apply(self as u8, width, [first, second])
    }
}

#[derive(Clone, Copy)]
struct Declared {
    size: Term,
    base: Term,
    is_writable: Term,
}

pub struct Objects<'a> {
    pub module: &'a Module,
    /// The width of every address, offset and size.
    pub pointer_bits: u32,
    survey: &'a Survey<'a>,
    /// Whether internal variables start from their initialisers.
    is_only_call: bool,
    known: FxHashMap<Term, Declared>,
    /// The globals that have been met, and those among them that may start with `undef`.
    globals: Vec<Global>,
    pub partly_undefined: Vec<Global>,
    locals: u128,
}

pub fn object(number: u128) -> Term {
    Term::constant(number, WIDTH)
}

/// Any object but an alloca of the function at hand.
pub fn outside(number: Term) -> Term {
    number.extract(0, WIDTH - 1).resize(WIDTH, Sign::Unsigned)
}

/// Whether [`outside`] made a number.
pub fn is_outside(number: Term) -> bool {
    number.operands_of(Operator::Extend(Sign::Unsigned)).is_some()
}

impl<'a> Objects<'a> {
    pub fn new(survey: &'a Survey<'a>, is_only_call: bool) -> Objects<'a> {
        // Under a layout that phizz does not model, no function has a pointer.
        let layout = survey.module.types.layout();
        let pointer_bits = layout.obstacle().map_or(layout.pointer_bits(), |_| 64);
        let zero = Term::constant(0, pointer_bits);
        let null = Declared { size: zero, base: zero, is_writable: Term::FALSE };
        let (known, module) = ([(object(0), null)].into_iter().collect(), &survey.module);
        let (globals, partly_undefined) = Default::default();
        Objects {
            module,
            pointer_bits,
            survey,
            is_only_call,
            known,
            globals,
            partly_undefined,
            locals: 0,
        }
    }

    /// It wraps, as addresses do.
    pub fn offset(&self, bytes: u64) -> Term {
        Term::constant(bytes.into(), self.pointer_bits)
    }

    /// The first byte of an object.
    pub fn start(&self, number: Term) -> Scalar {
        Scalar::pointer(number, self.offset(0))
    }

    pub fn number(&self, global: Global) -> Term {
        let first = if self.survey.sharing.private.contains(&global) { FIRST_PRIVATE } else { 1 };
        object(first + global.index() as u128)
    }

    /// Also meets each global that its initialiser leads to.
    pub fn global(&mut self, global: Global) -> Scalar {
        let mut pending = vec![global];
        while let Some(next) = pending.pop() {
            let (data, number) = (&self.module.globals[next], self.number(next));
            if self.known.contains_key(&number) {
                continue;
            }
            let (mut size, mut is_writable) =
                (self.offset(self.module.types.size(data.ty)), (!data.read_only).into());
            if !survey::has_its_own_size(data) {
                let width = self.pointer_bits;
                let other = Term::variable(width - 1).resize(width, Sign::Unsigned);
                (size, is_writable) =
                    (other.at_most(size).choose(size, other), is_writable & Term::variable(1));
            }
            self.add(number, size, data.alignment, is_writable);
            self.globals.push(next);
            self.partly_undefined
                .extend(survey::may_hold_undef(&self.module.types, data).then_some(next));
            pending.extend(data.initialiser.globals());
        }
        self.start(self.number(global))
    }

    pub fn as_global(&self, number: u128) -> Option<Global> {
        let index = number.checked_sub(FIRST_PRIVATE).or(number.checked_sub(1))? as usize;
        let global = (index < self.module.globals.len()).then(|| Global::new(index))?;
        (self.number(global) == object(number)).then_some(global)
    }

    /// Whether a global is known to hold its initialiser when the call starts.
    pub fn has_initialiser(&self, global: Global) -> bool {
        let data = &self.module.globals[global];
        data.read_only && survey::starts_as_written(data)
            || self.is_only_call && survey::is_hidden_state(data)
    }

    /// Any object whose final contents matter, among those that have been met and the caller's.
    pub fn any_observed(&self) -> (Term, Term) {
        let (sharing, mut number) = (&self.survey.sharing, outside(Term::variable(WIDTH)));
        let mut matters = Term::TRUE;
        for &global in &self.globals {
            if self.is_only_call && survey::is_hidden_state(&self.module.globals[global]) {
                matters = matters & number.differs(self.number(global));
            } else if sharing.private.contains(&global) && !sharing.unobserved.contains(&global) {
                number = Term::variable(1).choose(self.number(global), number);
            }
        }
        (number, matters)
    }

    pub fn allocate(&mut self, size: u64, alignment: u32) -> Scalar {
        let number = object(FIRST_LOCAL + self.locals);
        self.locals += 1;
        self.add(number, self.offset(size), alignment, Term::TRUE);
        self.start(number)
    }

    fn add(&mut self, number: Term, size: Term, alignment: u32, is_writable: Term) {
        let base = match alignment.max(1).ilog2() {
            0 => Term::variable(self.pointer_bits),
            zeros => Term::variable(self.pointer_bits - zeros).concat(Term::constant(0, zeros)),
        };
        self.known.insert(number, Declared { size, base, is_writable });
    }

    /// Asks of each arm of a choice, so that what is known of them is not lost.
    fn property(&self, number: Term, get: &impl Fn(Term, Option<&Declared>) -> Term) -> Term {
        for_each_arm(number, 0, &Term::choose, &|arm| get(arm, self.known.get(&arm)))
    }

    /// Always less than half of the address space.
    pub fn size(&self, number: Term) -> Term {
        let width = self.pointer_bits;
        self.property(number, &|number, known| {
            let unknown =
                || Unknown::Size.of(width - 1, number, Term::FALSE).resize(width, Sign::Unsigned);
            known.map_or_else(unknown, |known| known.size)
        })
    }

    pub fn base(&self, number: Term) -> Term {
        self.property(number, &|number, known| {
            known.map_or_else(
                || Unknown::Base.of(self.pointer_bits, number, Term::FALSE),
                |known| known.base,
            )
        })
    }

    /// Whether so many bytes from a pointer can be read, or written. Lifetimes aside.
    pub fn allows(&self, pointer: &Scalar, size: Term, write: bool) -> Term {
        let room = self.room(pointer.object, write);
        size.at_most(room) & pointer.bits.at_most(room.sub(&size))
    }

    /// How many bytes of an object can be read, or written.
    pub fn room(&self, number: Term, write: bool) -> Term {
        self.property(number, &|number, known| match known {
            Some(known) => {
                Term::from(write).implies(known.is_writable).choose(known.size, self.offset(0))
            }
            None => {
                let of = |unknown: Unknown, width| unknown.of(width, number, Term::FALSE);
                let (size, present) =
                    (self.size(number), of(Unknown::PresentSize, self.pointer_bits));
                let is_allowed = Term::from(write).implies(of(Unknown::Writable, 1));
                (is_allowed & present.at_most(size)).choose(present, self.offset(0))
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

/// Joins what `get` gives for each of the objects among which a number is a choice.
pub fn for_each_arm<T>(
    number: Term,
    depth: u32,
    choose: &impl Fn(Term, T, T) -> T,
    get: &impl Fn(Term) -> T,
) -> T {
    match number.operands_of(Operator::Select) {
        Some([condition, first, second]) if depth < 4 => {
            let [first, second] =
                [first, second].map(|arm| for_each_arm(arm, depth + 1, choose, get));
            choose(condition, first, second)
        }
        _ => get(number),
    }
}

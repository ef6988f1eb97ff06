//! Keeps the walk sound where values may hold `undef`, from a constant or from fresh memory.
//!
//! Such a value is a set, from which each use picks anew. A varying unknown ranges over that set.
//! A term in which no varying unknown is used twice then ranges over exactly the right set, so one
//! proof for all values of the unknowns shows that the target's set lies within the source's. Where
//! an instruction would use one twice, the later operand is replaced by a new unknown for the same
//! set. Thus `x * 2` is not shown to be refined by `x + x`.

use phizz_ir::semantics::BitVector;
use phizz_ir::{Node, Op, Sign, Type, Types};
use rustc_hash::FxHashMap;

use crate::Term;
use crate::scalar::{self, Leaves, Scalar};
use crate::term::{Circuit, Operator, Shape};

/// Values with more copies than this are left closed, since each is opened by itself.
const MOST_OPENED_COPIES: usize = 256;

pub struct Undef {
    /// Whether the module can make `undef` at all.
    is_possible: bool,
    constants: FxHashMap<Type, Leaves>,
    /// By all the leaves of an instruction's operands, and the position among them.
    copies: FxHashMap<(Vec<Scalar>, usize), Scalar>,
    /// For each unknown of a copy: the copy, and the scalar that it is a copy of.
    originals: FxHashMap<Term, [Scalar; 2]>,
    /// Whether a set has more than one member.
    varies: FxHashMap<Scalar, Term>,
}

/// A scalar without its outermost extension, so that promotion does not change its copies.
fn core(leaf: &Scalar) -> (Scalar, Sign) {
    match leaf.bits.shape() {
        Shape { operator: Operator::Extend(sign), operands: [bits, ..], .. } => {
            (Scalar { bits, ..*leaf }, sign)
        }
        _ => (*leaf, Sign::Unsigned),
    }
}

fn substitute(leaf: &Scalar, mut replacement: impl FnMut(Term) -> Option<Term>) -> Scalar {
    let [bits, poison, object] = leaf
        .terms()
        .map(|term| Circuit::of(term).rewrite(|old, new| replacement(old).unwrap_or(new)));
    Scalar::pointer(object, bits).or_poison(poison)
}

impl Undef {
    pub fn new(is_possible: bool) -> Undef {
        let (constants, copies, originals, varies) = Default::default();
        Undef { is_possible, constants, copies, originals, varies }
    }

    pub fn constant(&mut self, types: &Types, ty: Type) -> Leaves {
        let fresh = || scalar::leaves(types, ty, |ty| Scalar::unknown(types, ty, Term::varying));
        self.constants.entry(ty).or_insert_with(fresh).clone()
    }

    /// Any value, poison included.
    pub fn unknown(&self, types: &Types, ty: Type, may_vary: bool) -> Leaves {
        let unknown = if may_vary && self.is_possible { Term::varying } else { Term::variable };
        scalar::leaves(types, ty, |ty| {
            Scalar::unknown(types, ty, unknown).or_poison(Term::variable(1))
        })
    }

    pub fn freeze(&self, value: &Leaves) -> Leaves {
        let frozen = |leaf: &Scalar| {
            let is_open = leaf.poison | (leaf.sources() != 0).into();
            let fix = |term: Term| is_open.choose(Term::variable(term.width()), term);
            Scalar::pointer(
                if leaf.is_pointer() { fix(leaf.object) } else { Term::FALSE },
                fix(leaf.bits),
            )
        };
        value.iter().map(frozen).collect()
    }

    /// Whether a value is poison, or differs from use to use.
    pub fn is_indefinite(&mut self, value: &Leaves) -> Term {
        Term::any(value.iter().map(|leaf| match leaf.sources() {
            0 => leaf.poison,
            _ => {
                leaf.poison | *self.varies.entry(core(leaf).0).or_insert_with(|| Term::variable(1))
            }
        }))
    }

    /// Opens the copies that only one side has, and gives the source's value and the target's.
    ///
    /// One of the target's becomes its original over new unknowns, which ranges over the same set.
    /// The source may pick as it likes, so all of its own do the same, or become their originals if
    /// the target has none. Thus `p + i + i` is refined by `p + 2 * i`.
    pub fn open_copies(&self, values: [&[Scalar]; 2]) -> [Leaves; 2] {
        let [ours, theirs] = values.map(|value| {
            let terms =
                value.iter().flat_map(Scalar::terms).flat_map(|term| Circuit::of(term).terms);
            terms.filter_map(|term| self.originals.get(&term).copied()).collect::<Vec<_>>()
        });
        if ours.len() + theirs.len() > MOST_OPENED_COPIES {
            return values.map(Leaves::from);
        }
        let own = theirs.iter().find(|copy| !ours.contains(copy));
        let mut twins = FxHashMap::default();
        let mut twin = |old: Term| {
            let is_source =
                own.is_some() && old.sources() != 0 && old.shape().operands().is_empty();
            is_source.then(|| *twins.entry(old).or_insert_with(|| Term::varying(old.width())))
        };
        let mut opened = FxHashMap::default();
        for &[copy, original] in ours.iter().filter(|copy| !theirs.contains(copy)).chain(own) {
            let parts = copy.terms().into_iter().zip(substitute(&original, &mut twin).terms());
            opened.extend(parts.filter(|(unknown, _)| unknown.sources() != 0));
        }
        values.map(|value| {
            value.iter().map(|leaf| substitute(leaf, |old| opened.get(&old).copied())).collect()
        })
    }

    /// The operands of a pure instruction, with no varying unknown in two that it combines.
    pub fn separate(&mut self, node: &Node, mut operands: Vec<Leaves>) -> Vec<Leaves> {
        if !self.is_possible || matches!(node.op, Op::ExtractValue(_) | Op::InsertValue(_)) {
            return operands;
        }
        let mut earlier = 0;
        let mut cores: Vec<Scalar> = operands.iter().flatten().map(|leaf| core(leaf).0).collect();
        // Constants are extended by folding, and play no part.
        cores.retain(|leaf| leaf.sources() != 0);
        let varying = operands.iter_mut().flatten().filter(|leaf| leaf.sources() != 0);
        for (position, leaf) in varying.enumerate() {
            if leaf.sources() & earlier != 0 {
                let (inner, sign) = core(leaf);
                let copy = self.copies.entry((cores.clone(), position)).or_insert_with(|| {
                    let [bits, poison, object] = inner.terms().map(|term| match term.sources() {
                        0 => term,
                        _ => Term::varying(term.width()),
                    });
                    let copy = Scalar::pointer(object, bits).or_poison(poison);
                    let unknowns = copy.terms().into_iter().filter(|term| term.sources() != 0);
                    self.originals.extend(unknowns.map(|term| (term, [copy, inner])));
                    copy
                });
                *leaf = copy.resize(leaf.bits.width(), sign);
            }
            earlier |= leaf.sources();
        }
        operands
    }
}

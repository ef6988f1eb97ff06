//! Expands a pseudo-instruction, once its registers are known, into a destructive instruction and
//! the `movprfx` that it may need.
//!
//! The steps are emitted together, so nothing comes between a prefix and its successor. That
//! successor writes the prefix's destination, reads it through no other operand, and has the same
//! governor and element size if the prefix has any.

use smallvec::{SmallVec, smallvec};
use strum::VariantArray;

pub use super::opcodes::Opcode;
use crate::{Fault, Faults, Rule};

/// How a destructive instruction uses its sources, which are called a, b and c.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Kind {
    /// `op d, b` computes a op b in place of a, and no instruction does so in place of b.
    Binary,
    /// The same, and the operands may be exchanged.
    Commutative,
    /// The same, and the reversed opcode computes a op b in place of b.
    Reversible,
    /// Like `Binary`, but a lane also reads the bits of b that lie beside its neighbours.
    Wide,
    /// Like `Binary`, but a lane reads other lanes of both, so no prefix may be predicated.
    Pairwise,
    /// `op d, #imm` in place of a.
    Immediate,
    /// `op d, a`, which leaves d's inactive lanes alone.
    Unary,
    /// `op d, b, c` computes a + b × c in place of a, and the reversed `rev d, c, a` in place of b.
    Ternary,
    /// `op d, #imm` in place of a, on every lane.
    Unpredicated,
    /// `ext d, b` in place of a, on every lane.
    Window,
}

/// What the inactive lanes must hold afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Mode {
    Undefined,
    Zeroed,
    /// Those of the first source. A unary operation then has two: that one, and its operand.
    Merged,
}

/// One instruction. Each writes the destination.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step<R> {
    /// `movprfx d, source`
    Prefix(R),
    /// `movprfx d, p/z, source`
    ZeroingPrefix(R),
    /// `lsl d, p/m, d, #0`, which takes a prefix that the operation could not.
    Absorb,
    /// The operation, with its sources other than the one that it overwrites.
    Operate { reversed: bool, others: SmallVec<[R; 2]> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expansion<R> {
    /// The row of the table.
    pub rule: Rule,
    pub steps: SmallVec<[Step<R>; 3]>,
}

impl Kind {
    pub fn source_count(self, mode: Mode) -> usize {
        match self {
            Kind::Unary if mode == Mode::Merged => 2,
            Kind::Immediate | Kind::Unary | Kind::Unpredicated => 1,
            Kind::Ternary => 3,
            _ => 2,
        }
    }

    pub fn is_predicated(self) -> bool {
        !matches!(self, Kind::Unpredicated | Kind::Window)
    }

    pub fn has_mode(self, mode: Mode) -> bool {
        match self {
            Kind::Unpredicated | Kind::Window => mode == Mode::Undefined,
            Kind::Pairwise => mode == Mode::Merged,
            _ => true,
        }
    }

    /// For each source, whether the allocator must give the destination another register.
    pub fn separations<R: Eq>(
        self,
        mode: Mode,
        sources: &[R],
        planted: Faults,
    ) -> impl Iterator<Item = bool> {
        sources.iter().map(move |source| match (self, mode) {
            (Kind::Unary, Mode::Zeroed) => !planted.contains(Fault::SveDestSharesSource),
            (Kind::Binary, Mode::Zeroed) if planted.contains(Fault::SvePrefixDestroysSecond) => {
                false
            }
            // Zeroing b in place would spoil bits of it that active lanes read.
            (Kind::Wide, Mode::Zeroed) => *source == sources[1],
            (_, Mode::Merged) | (Kind::Binary | Kind::Wide | Kind::Window, _) => {
                *source != sources[0]
            }
            _ => false,
        })
    }
}

/// The instructions that leave a pseudo-instruction's result in `destination`, and change no other
/// register. `None` for an aliasing that [`Kind::separations`] forbids.
pub fn expand<R: Copy + Eq>(
    kind: Kind,
    mode: Mode,
    destination: R,
    sources: &[R],
    planted: Faults,
) -> Option<Expansion<R>> {
    debug_assert!(kind.has_mode(mode) || planted.contains(Fault::SvePairwiseZeroPrefix));
    debug_assert_eq!(sources.len(), kind.source_count(mode));
    let mut separations = kind.separations(mode, sources, planted).zip(sources);
    if separations.any(|(must_differ, &source)| must_differ && source == destination) {
        return None;
    }
    let position = sources.iter().position(|&source| source == destination);
    let (start, reversed, others): (R, bool, SmallVec<[R; 2]>) = match (kind, position, sources) {
        (Kind::Unary, _, &[a]) => (a, false, smallvec![a]),
        (Kind::Commutative | Kind::Reversible, Some(1), &[a, b]) => {
            (b, kind == Kind::Reversible, smallvec![a])
        }
        (_, Some(1), &[a, b, c]) => (b, true, smallvec![c, a]),
        (_, Some(2), &[a, b, c]) if planted.contains(Fault::SveTernaryAddendSwapped) => {
            (c, true, smallvec![a, b])
        }
        (_, Some(2), &[a, b, c]) => (c, true, smallvec![b, a]),
        _ => (sources[0], false, sources[1..].into()),
    };
    let is_read_twice = kind != Kind::Unary && others.contains(&destination);
    let omits_shift = kind == Kind::Commutative && planted.contains(Fault::SveAllSameNoShift)
        || kind == Kind::Reversible && planted.contains(Fault::SveAllSameReversed);
    let mut steps = match mode {
        Mode::Zeroed if is_read_twice && !omits_shift => {
            smallvec![Step::ZeroingPrefix(start), Step::Absorb]
        }
        Mode::Zeroed => smallvec![Step::ZeroingPrefix(start)],
        _ if start == destination => smallvec![],
        _ => smallvec![Step::Prefix(start)],
    };
    steps.push(Step::Operate { reversed, others });
    Some(Expansion { rule: row(kind, mode, position, is_read_twice), steps })
}

/// `position` is that of the first source that the destination shares a register with.
fn row(kind: Kind, mode: Mode, position: Option<usize>, is_read_twice: bool) -> Rule {
    use Rule::*;
    let [undefined, zeroed] = match (kind, position) {
        (Kind::Unpredicated, None) => return UnpredicatedApart,
        (Kind::Unpredicated, _) => return UnpredicatedInPlace,
        (Kind::Window, None) => return WindowApart,
        (Kind::Window, _) => return WindowInPlace,
        (Kind::Pairwise, None) => return PairwiseApart,
        (Kind::Pairwise, _) => return PairwiseInPlace,
        (_, None) if mode == Mode::Merged => return MergedApart,
        _ if mode == Mode::Merged => return MergedInPlace,
        (Kind::Immediate, None) => [ImmediateApart, ZeroingImmediateApart],
        (Kind::Immediate, _) => [ImmediateInPlace, ZeroingImmediateInPlace],
        (Kind::Unary, None) => [UnaryApart, ZeroingUnaryApart],
        (Kind::Unary, _) => return UnaryInPlace,
        (Kind::Ternary, None) => [TernaryApart, ZeroingTernaryApart],
        (Kind::Ternary, _) if is_read_twice => [TernaryOnSeveral, ZeroingTernaryOnSeveral],
        (Kind::Ternary, Some(0)) => [TernaryOnAddend, ZeroingTernaryOnAddend],
        (Kind::Ternary, Some(1)) => [TernaryOnFirstFactor, ZeroingTernaryOnFirstFactor],
        (Kind::Ternary, _) => [TernaryOnSecondFactor, ZeroingTernaryOnSecondFactor],
        (_, None) => [BinaryApart, ZeroingBinaryApart],
        _ if is_read_twice => [BinaryOnBoth, ZeroingBinaryOnBoth],
        (_, Some(0)) => [BinaryOnFirst, ZeroingBinaryOnFirst],
        (Kind::Commutative, _) => [BinaryCommuted, ZeroingBinaryCommuted],
        _ => [BinaryReversed, ZeroingBinaryReversed],
    };
    if mode == Mode::Zeroed { zeroed } else { undefined }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The destination is `d`. Steps are spelt U and Z for prefixes, L, and `op` or `rev`.
    fn spelt(kind: Kind, mode: Mode, sources: &str) -> Option<(Rule, String)> {
        let sources: Vec<char> = sources.chars().collect();
        let Expansion { rule, steps } = expand(kind, mode, 'd', &sources, Faults::default())?;
        let spell = |step: &Step<char>| match step {
            Step::Prefix(source) => format!("U{source}"),
            Step::ZeroingPrefix(source) => format!("Z{source}"),
            Step::Absorb => "L".into(),
            Step::Operate { reversed, others } => {
                format!("{}({})", if *reversed { "rev" } else { "op" }, String::from_iter(others))
            }
        };
        Some((rule, steps.iter().map(spell).collect::<Vec<_>>().join(" ")))
    }

    #[test]
    fn each_row_has_its_steps() {
        use {Kind::*, Mode::*, Rule::*};
        let rows = [
            (Binary, Undefined, "ab", BinaryApart, "Ua op(b)"),
            (Binary, Zeroed, "ab", ZeroingBinaryApart, "Za op(b)"),
            (Binary, Undefined, "db", BinaryOnFirst, "op(b)"),
            (Binary, Zeroed, "db", ZeroingBinaryOnFirst, "Zd op(b)"),
            (Binary, Undefined, "dd", BinaryOnBoth, "op(d)"),
            (Reversible, Zeroed, "dd", ZeroingBinaryOnBoth, "Zd L op(d)"),
            (Commutative, Undefined, "ad", BinaryCommuted, "op(a)"),
            (Commutative, Zeroed, "ad", ZeroingBinaryCommuted, "Zd op(a)"),
            (Reversible, Undefined, "ad", BinaryReversed, "rev(a)"),
            (Reversible, Zeroed, "ad", ZeroingBinaryReversed, "Zd rev(a)"),
            (Immediate, Undefined, "d", ImmediateInPlace, "op()"),
            (Immediate, Zeroed, "d", ZeroingImmediateInPlace, "Zd op()"),
            (Immediate, Undefined, "a", ImmediateApart, "Ua op()"),
            (Immediate, Zeroed, "a", ZeroingImmediateApart, "Za op()"),
            (Unary, Undefined, "a", UnaryApart, "Ua op(a)"),
            (Unary, Zeroed, "a", ZeroingUnaryApart, "Za op(a)"),
            (Unary, Undefined, "d", UnaryInPlace, "op(d)"),
            (Ternary, Undefined, "abc", TernaryApart, "Ua op(bc)"),
            (Ternary, Zeroed, "abc", ZeroingTernaryApart, "Za op(bc)"),
            (Ternary, Undefined, "dbc", TernaryOnAddend, "op(bc)"),
            (Ternary, Zeroed, "dbc", ZeroingTernaryOnAddend, "Zd op(bc)"),
            (Ternary, Undefined, "adc", TernaryOnFirstFactor, "rev(ca)"),
            (Ternary, Zeroed, "adc", ZeroingTernaryOnFirstFactor, "Zd rev(ca)"),
            (Ternary, Undefined, "abd", TernaryOnSecondFactor, "rev(ba)"),
            (Ternary, Zeroed, "abd", ZeroingTernaryOnSecondFactor, "Zd rev(ba)"),
            (Ternary, Undefined, "dbd", TernaryOnSeveral, "op(bd)"),
            (Ternary, Zeroed, "add", ZeroingTernaryOnSeveral, "Zd L rev(da)"),
            (Unpredicated, Undefined, "a", UnpredicatedApart, "Ua op()"),
            (Unpredicated, Undefined, "d", UnpredicatedInPlace, "op()"),
            (Window, Undefined, "aa", WindowApart, "Ua op(a)"),
            (Window, Undefined, "dd", WindowInPlace, "op(d)"),
            (Pairwise, Merged, "ab", PairwiseApart, "Ua op(b)"),
            (Pairwise, Merged, "dd", PairwiseInPlace, "op(d)"),
            (Commutative, Merged, "ab", MergedApart, "Ua op(b)"),
            (Unary, Merged, "da", MergedInPlace, "op(a)"),
        ];
        for (kind, mode, sources, rule, steps) in rows {
            assert_eq!(spelt(kind, mode, sources), Some((rule, steps.into())));
        }
        for rule in &Rule::VARIANTS[BinaryApart as usize..=MergedInPlace as usize] {
            assert!(rows.iter().any(|row| row.3 == *rule), "{rule:?} has no test");
        }
    }

    #[test]
    fn aliasing_that_would_destroy_a_source_is_refused() {
        use {Kind::*, Mode::*};
        for (kind, mode, sources) in [
            (Binary, Undefined, "ad"),
            (Binary, Zeroed, "ad"),
            (Unary, Zeroed, "d"),
            (Unary, Merged, "ad"),
            (Commutative, Merged, "ad"),
            (Ternary, Merged, "abd"),
            (Wide, Zeroed, "dd"),
            (Wide, Zeroed, "ad"),
            (Pairwise, Merged, "ad"),
            (Window, Undefined, "ad"),
        ] {
            assert_eq!(spelt(kind, mode, sources), None, "{kind:?} {mode:?} {sources}");
        }
    }
}

//! The prover of `movprfx` expansions, on the engine's and on wrong ones.

use phizz_engine::destructive::{Kind, Mode, Step, expand};
use phizz_engine::{Fault, Faults};
use phizz_verify::{Effort, Verdict};
use phizz_verify_engine::prefix::{DESTINATION, Pseudo, prove, prove_with};

type Steps = Vec<Step<char>>;

fn as_kind(kind: Kind, pseudo: &Pseudo) -> Option<Steps> {
    Some(
        expand(kind, pseudo.mode, DESTINATION, &pseudo.sources, Faults::default())?
            .steps
            .into_vec(),
    )
}

fn real(pseudo: &Pseudo) -> Option<Steps> {
    pseudo.expansion(Faults::default())
}

fn operate(reversed: bool, others: &str) -> Step<char> {
    Step::Operate { reversed, others: others.chars().collect() }
}

#[test]
fn the_engines_expansion_is_proved() {
    let table = prove(Faults::default(), Effort::DEFAULT);
    assert_eq!(table.verdict, Verdict::Proved);
    assert!(table.cases > 900, "{}", table.cases);
}

#[test]
fn wrong_rows_are_refuted() {
    use {Mode::*, Step::*};
    let wrong = "can be wrong";
    let rows = [
        ("bic", Zeroed, "ad", vec![ZeroingPrefix('a'), Absorb, operate(false, "d")], wrong),
        ("bic", Undefined, "ad", vec![operate(false, "a")], wrong),
        ("bic", Undefined, "ad", vec![operate(true, "a")], "no such instruction"),
        ("sub", Undefined, "ad", vec![operate(false, "a")], wrong),
        ("add", Merged, "ad", vec![operate(false, "a")], wrong),
        ("add", Zeroed, "ab", vec![Prefix('a'), operate(false, "b")], wrong),
        (
            "add",
            Zeroed,
            "dd",
            vec![ZeroingPrefix('d'), operate(false, "d")],
            "reads its destination",
        ),
        ("abs", Undefined, "a", vec![operate(false, "a"), Prefix('d')], "follows a prefix"),
        ("mla", Undefined, "abd", vec![operate(true, "ab")], wrong),
        (
            "addp",
            Merged,
            "ab",
            vec![ZeroingPrefix('a'), operate(false, "b")],
            "no predicated prefix",
        ),
        ("addp", Merged, "ab", vec![ZeroingPrefix('a'), Absorb, operate(false, "b")], wrong),
        ("ext", Undefined, "ad", vec![operate(false, "a")], wrong),
    ];
    for (mnemonic, mode, sources, steps, problem) in rows {
        let table = prove_with(Faults::default(), Effort::DEFAULT, |pseudo| {
            let row = (pseudo.opcode.mnemonic(), pseudo.mode, &*String::from_iter(&pseudo.sources));
            if row == (mnemonic, mode, sources) { Some(steps.clone()) } else { real(pseudo) }
        });
        let Verdict::Refuted(report) = table.verdict else { panic!("{mnemonic} {steps:?}") };
        assert!(
            report.starts_with(&format!("`{mnemonic}` of {sources}")) && report.contains(problem),
            "{report}"
        );
    }
}

#[test]
fn a_wide_shift_may_not_zero_its_own_amounts() {
    let table =
        prove_with(Faults::default(), Effort::DEFAULT, |pseudo| match pseudo.opcode.kind() {
            Kind::Wide => as_kind(Kind::Binary, pseudo),
            _ => real(pseudo),
        });
    assert!(
        matches!(&table.verdict, Verdict::Refuted(report) if report.contains("of dd")),
        "{table:?}"
    );
}

#[test]
fn a_missing_row_is_refuted() {
    let table = prove_with(Faults::default(), Effort::DEFAULT, |pseudo| {
        real(pseudo).filter(|_| pseudo.mode != Mode::Zeroed)
    });
    assert!(matches!(table.verdict, Verdict::Refuted(report) if report.contains("no expansion")));
}

#[test]
fn the_faults_planted_in_the_expansion_are_refuted() {
    use Fault::*;
    for fault in [
        SveAllSameNoShift,
        SveAllSameReversed,
        SvePrefixDestroysSecond,
        SvePairwiseZeroPrefix,
        SveDestSharesSource,
        SveTernaryAddendSwapped,
    ] {
        let table = prove(Faults::from_iter([fault]), Effort::DEFAULT);
        assert_eq!(table.verdict.name(), "refuted", "{fault}");
    }
}

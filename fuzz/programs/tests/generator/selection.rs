//! `--without` is a guarantee, and `--only` gives what it names.

use phizz_ir::text;
use phizz_ir::{Release, Type};
use phizz_platform::Target;
use phizz_programs::case::Case;
use phizz_programs::features::Feature::{self, *};
use phizz_programs::features::{FeatureSet, Selection, of_module};
use phizz_programs::generate::{Features, Settings, from_seed};

use crate::{EFFECTS, check, outside};

fn settings(target: Target, selection: Selection) -> Settings {
    let usual = outside(target, Release::NEWEST);
    Settings { features: usual.features | EFFECTS | Features::OWNERSHIP, ..usual }
        .selecting(selection)
}

/// Targets take turns.
fn programs(selection: Selection, count: usize) -> impl Iterator<Item = Case> {
    let targets = Vec::from_iter(Target::all()).into_iter().cycle().take(count);
    targets.zip(0..).map(move |(target, index)| from_seed(3, index, &settings(target, selection)))
}

/// Whether a program's text shows a feature, by a search that shares nothing with the census.
/// `None` for a feature that no search can find.
fn is_in_text(feature: Feature, case: &Case) -> Option<bool> {
    let text = case.module.to_string();
    let lines =
        || text.lines().filter(|line| !line.starts_with("target") && !line.starts_with(['!', ';']));
    let lines = || lines().map(|line| line.split(" c\"").next().unwrap());
    let words =
        || lines().flat_map(|line| line.split([' ', ',', '(', ')', '<', '>', '[', ']', '{', '}']));
    let has_word = |wanted: &str| words().any(|word| wanted.split(' ').any(|it| it == word));
    let has = |wanted: &str| lines().any(|line| wanted.split('|').any(|it| line.contains(it)));
    let widths = || words().filter_map(|word| word.strip_prefix('i')?.parse::<u32>().ok());
    let vectors =
        || lines().flat_map(|line| line.split('<').skip(1)).filter(|it| !it.starts_with('{'));
    let calls = || lines().filter(|line| line.contains("call ") || line.contains("invoke "));
    let is_foreign = |line: &&str| !line.contains("@llvm.") && !line.contains("@phizz.");
    Some(match feature {
        OddWidths => widths().any(|bits| ![1, 8, 16, 32, 64, 128, 256, 512, 1024].contains(&bits)),
        WideIntegers => widths().any(|bits| bits > 64),
        HugeIntegers => widths().any(|bits| bits > 128),
        Floats => has_word("half bfloat float double fp128 x86_fp80"),
        FloatArithmetic => {
            has_word("fadd fsub fmul fdiv frem fneg fcmp sitofp fptoui")
                || has("sve.fadd|llvm.sqrt")
        }
        Vectors => vectors().next().is_some(),
        FixedVectors => vectors().any(|it| it.starts_with(|letter: char| letter.is_ascii_digit())),
        ScalableVectors => has("<vscale"),
        PointerVectors => has("x ptr>"),
        Aggregates => has_word("extractvalue insertvalue byval sret"),
        Multiplication => has_word("mul") || has("mul.with|mul.fix|vp.mul|sve.mul|reduce.mul"),
        Division => has_word("udiv sdiv urem srem") || has("div.fix|.udiv|.sdiv|.urem|.srem"),
        Select => has_word("select"),
        Freeze => has_word("freeze"),
        Poison => lines().any(|line| {
            let is_splat = line.contains("shufflevector <vscale");
            !is_splat && (line.contains(" poison") || line.contains(" undef"))
        }),
        Intrinsics => has("@llvm."),
        FixedPoint => has(".fix."),
        VectorIntrinsics => has("llvm.vp.|vector.reverse|vector.splice|interleave"),
        TargetIntrinsics => has("llvm.aarch64.|llvm.x86.|llvm.amdgcn."),
        MemoryIntrinsics => has("@llvm.mem"),
        Branches => has_word("br phi switch label"),
        Switches => has_word("switch"),
        Loops => {
            let jumps_to = |line: &str, label: &str| {
                line.split([' ', ',']).any(|it| it == format!("%{label}"))
            };
            let mut functions =
                text.split("define ").map(|function| Vec::from_iter(function.lines()));
            // Each of the generator's loops jumps back to a phi.
            functions.any(|lines| {
                (1..lines.len()).any(|at| {
                    let label =
                        lines[at - 1].strip_suffix(':').filter(|_| lines[at].contains(" = phi "));
                    label.is_some_and(|label| {
                        lines[at..].iter().any(|it| it.starts_with("  br") && jumps_to(it, label))
                    })
                })
            })
        }
        Calls => calls().any(|line| is_foreign(&line)),
        ExternalCalls => lines()
            .filter(is_foreign)
            .any(|line| line.starts_with("declare") && !line.contains("personality")),
        IndirectCalls => calls()
            .flat_map(|line| line.split(' '))
            .any(|it| it.starts_with('%') && it.contains('(')),
        VariadicCalls => calls().any(|line| is_foreign(&line) && line.contains("...")),
        StringFunctions => has("@str|@mem|@bcmp|printf"),
        InlineAssembly => has_word("asm"),
        DebugInfo => has("!dbg"),
        Invokes => has_word("invoke landingpad resume"),
        Memory => has_word("ptr load store alloca getelementptr global"),
        Globals => has_word("global constant"),
        Allocas => has_word("alloca"),
        DynamicAllocas => lines().any(|line| {
            line.split_once("alloca ").is_some_and(|it| {
                it.1.split(", ").skip(1).any(|it| it.starts_with('i') && it.contains(" %"))
            })
        }),
        Atomics => has_word("atomic atomicrmw cmpxchg fence"),
        RelativeTables => has("load.relative"),
        Ownership => has("phizz."),
        Promises => has("!range|range(|noalias|nofpclass|dereferenceable"),
        Hints => has("!prof|fastcc|optsize|minsize"),
        _ => return None,
    })
}

#[test]
fn the_census_finds_what_a_search_of_the_text_finds() {
    let (mut counted, mut searched) = (FeatureSet::default(), FeatureSet::default());
    let mut searchable = FeatureSet::default();
    for case in programs(Selection::default(), 500) {
        let found = of_module(&case.module);
        counted |= found;
        for (feature, is_there) in
            FeatureSet::all().iter().filter_map(|it| Some((it, is_in_text(it, &case)?)))
        {
            assert!(
                !is_there || feature.is_style() || found.contains(feature),
                "{feature}\n{}",
                case.module
            );
            searchable |= feature;
            searched |= FeatureSet::from_iter(is_there.then_some(feature));
        }
    }
    assert_eq!((FeatureSet::all() - counted).iter().find(|it| !it.is_style()), None);
    assert_eq!((searchable - searched).to_string(), "");
}

#[test]
fn no_program_has_what_is_ruled_out_and_programs_keep_their_size() {
    for feature in FeatureSet::all().iter() {
        let mut instructions = 0;
        for case in programs(Selection::without(&[feature]), 30) {
            check(&case);
            assert!(!of_module(&case.module).contains(feature), "{feature}\n{}", case.module);
            assert_ne!(is_in_text(feature, &case), Some(true), "{feature}\n{}", case.module);
            instructions += case.module.instruction_count();
        }
        assert!(instructions > 30 * 70, "{feature}: {instructions}");
    }
}

#[test]
fn with_everything_ruled_out_there_is_plain_arithmetic() {
    let all = Vec::from_iter(FeatureSet::all().iter());
    for case in programs(Selection::without(&all), 40) {
        check(&case);
        assert_eq!(
            all.iter().find(|&&it| is_in_text(it, &case) == Some(true)),
            None,
            "{}",
            case.module
        );
        assert_ne!(case.module.functions[case.entry].signature.result.ty, Type::Void);
        assert!(case.module.instruction_count() > 30, "{}", case.module);
    }
}

#[test]
fn only_gives_programs_with_the_feature_and_nothing_beyond_its_companions() {
    for feature in FeatureSet::all().iter() {
        let is_scalable =
            feature.with_needs().contains(ScalableVectors) || feature == TargetIntrinsics;
        let target = if is_scalable { Target::SVE } else { Target::AARCH64 };
        let settings = settings(target, Selection::new(&[feature], &[]).unwrap());
        for case in (0..8).map(|index| from_seed(4, index, &settings)) {
            check(&case);
            let found = of_module(&case.module);
            assert!(
                settings.is_wanted(&case.module) && (feature.is_style() || found.contains(feature)),
                "{feature}"
            );
            let mut others = (FeatureSet::all() - feature.with_companions()).iter();
            let other =
                others.find(|&it| found.contains(it) || is_in_text(it, &case) == Some(true));
            assert_eq!(other, None, "{feature}\n{}", case.module);
        }
    }
}

#[test]
fn a_file_is_admitted_unless_it_has_what_is_ruled_out() {
    let source = "define i8 @f(i8 %x) {\n%y = call i8 @g(i8 %x)\nret i8 %y\n}
        define i8 @g(i8 %x) {\n%y = urem i8 %x, 3\n%z = call i8 @f(i8 %y)\nret i8 %z\n}";
    let module = text::parse(source).unwrap().module;
    assert_eq!(of_module(&module).to_string(), "division,calls,recursion");
    assert!(
        Selection::without(&[Memory, Loops]).admits(&module)
            && !Selection::without(&[Recursion]).admits(&module)
    );
    let conflict = Selection::new(&[Atomics], &[Memory]).unwrap_err();
    assert_eq!(conflict.to_string(), "--only atomics needs memory, which --without rules out");
}

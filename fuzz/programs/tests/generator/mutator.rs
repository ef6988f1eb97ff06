//! What the mutator promises of every mutant, and of a thousand mutants of one seed.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use phizz_ir::input::choices::Choices;
use phizz_ir::opaque::{IntrinsicOracle, Probe, ProbeArgument, Unanswered};
use phizz_programs::case::link;
use phizz_programs::generate::Repertoire;
use phizz_programs::mutate::{MUTATIONS, mutant};
use phizz_programs::wrap;

use super::*;

fn cases(source: &[u8], settings: &Settings) -> Vec<Case> {
    let context = Context { layout: Some(settings.layout.clone()), release: settings.release };
    let program = text::parse_in(source, &context).unwrap_or_default();
    let case = |id| Case::of(&program, id, settings.layout.clone());
    let mut cases = Vec::from_iter(program.module.functions.keys().filter_map(case));
    for case in cases.iter_mut().filter(|_| settings.target == Target::SVE) {
        case.headers.vector_length.get_or_insert(256);
    }
    cases
}

fn seeds(settings: &Settings) -> Vec<Case> {
    cases(include_bytes!("seeds.ll"), settings)
}

fn seed(name: &str, settings: &Settings) -> Case {
    seeds(settings).into_iter().find(|it| it.module.functions[it.entry].name == name).unwrap()
}

fn code(case: &Case) -> String {
    phizz_ir::Program { module: case.module.clone(), ..Default::default() }.to_string()
}

/// It is valid, is not its seed, can be called, and a fresh run gives each outcome.
fn check_mutant(case: &Case, seed: &Case) {
    phizz_ir::validate(&case.module).unwrap_or_else(|error| panic!("{error}\n{}", code(case)));
    assert_ne!(code(case), code(seed));
    assert_eq!((wrap::obstacle(&case.module, case.entry), &case.headers), (None, &seed.headers));
    assert!((1..=case.module.instruction_count()).contains(&(case.executed_instructions as usize)));
    assert!(!case.trials.is_empty());
    let mut interpreter =
        Interpreter::new(&case.module).with_vector_length(case.headers.vector_length);
    for trial in &case.trials {
        assert_eq!(
            interpreter.run(case.entry, &trial.input).as_ref(),
            Ok(&trial.expected),
            "{}",
            code(case)
        );
    }
}

/// Some mutants of each seed by each mutation alone, with its name.
fn by_each_mutation(seeds: &[Case], settings: &Settings) -> Vec<(&'static str, Case)> {
    let (donors, choices, mut all) = (Vec::from_iter(seeds), &mut Choices::new(&[], 1), Vec::new());
    for (mutation, seed) in MUTATIONS.iter().flat_map(|it| seeds.iter().map(move |seed| (it, seed)))
    {
        for case in (0..3).filter_map(|_| mutation.mutant(seed, &donors, settings, choices)) {
            check_mutant(&case, seed);
            all.push((mutation.name, case));
        }
    }
    all
}

/// Stands in for a machine, on which every intrinsic gives its first operand.
#[derive(Debug, strum::Display)]
enum Machine {
    FirstOperand,
}

impl IntrinsicOracle for Machine {
    fn run(&self, _: &Probe, _: u32, lanes: &[u128]) -> Result<Vec<u128>, Unanswered> {
        Ok(lanes[..lanes.len() / 2].to_vec())
    }
}

#[test]
fn each_mutation_gives_valid_mutants() {
    let settings = Settings { fixed_vectors: true, ..outside(Target::SVE, Release::NEWEST) };
    let mut seeds = seeds(&settings);
    let oracle = Arc::new(Machine::FirstOperand);
    seeds.iter_mut().for_each(|it| it.module.oracle = Some(oracle.clone()));
    let (name, ty) = ("llvm.aarch64.neon.shadd.v4i32".into(), Type::I32.times(4));
    let arguments = vec![ProbeArgument::Passed(ty); 2].into();
    let probe =
        Probe { name, stem: "llvm.aarch64.neon.shadd".into(), arguments, results: [ty].into() };
    let settings = Settings {
        repertoire: Some(Arc::new(Repertoire { probes: vec![probe], oracle })),
        ..settings
    };
    let all = by_each_mutation(&seeds, &settings);
    let absent =
        MUTATIONS.iter().map(|it| it.name).filter(|&name| all.iter().all(|it| it.0 != name));
    assert_eq!(Vec::from_iter(absent), [""; 0]);
}

#[test]
fn llvm_verifies_mutants() {
    let settings = outside(Target::X86_64, Release::NEWEST);
    let all = by_each_mutation(&seeds(&settings), &settings);
    let batch = Vec::from_iter(all.iter().enumerate().map(|(index, it)| it.1.numbered(index)));
    let whole = phizz_ir::Program { module: link(&batch), ..Default::default() };
    assert!(batch.len() > 500 && is_verified("opt-22", &whole.to_string()));
}

#[test]
fn a_mutant_depends_only_on_the_arguments() {
    let settings = outside(Target::X86_64, Release::NEWEST);
    let texts = || {
        let all = by_each_mutation(&seeds(&settings)[..3], &settings);
        Vec::from_iter(all.iter().map(|it| it.1.to_program().to_string()))
    };
    assert_eq!(texts(), std::thread::scope(|scope| scope.spawn(texts).join().unwrap()));
}

/// The donors have all that is ruled out.
#[test]
fn mutants_keep_to_the_settings() {
    let all = seeds(&outside(Target::X86_64, Release::NEWEST));
    let settings = Settings {
        features: Features::empty(),
        release: Release(14),
        ..settings_for(Target::X86_64)
    };
    let settings = Settings { fixed_vectors: false, ..settings };
    let (donors, choices) = (Vec::from_iter(&all), &mut Choices::new(&[], 1));
    for (seed, mutation) in
        all[..3].iter().flat_map(|seed| MUTATIONS.iter().map(move |it| (seed, it)))
    {
        for case in (0..20).filter_map(|_| mutation.mutant(seed, &donors, &settings, choices)) {
            let function = &case.module.functions[case.entry];
            let is_plain = |node: &Node| {
                let is_pair = matches!(node.op, Op::Overflow(_));
                (is_pair || matches!(node.ty, Type::Void | Type::Int(1 | 8 | 16 | 32 | 64)))
                    && !matches!(node.op, Op::Call(_) | Op::Switch | Op::Poison)
                    && !(mutation.name == "flag"
                        && node.flags.intersects(Flags::DISJOINT | Flags::SAMESIGN))
            };
            let graph = phizz_ir::graph::Graph::of(function);
            let loops =
                |&from: &_| graph.successors(from).iter().any(|&to| graph.is_retreating(from, to));
            assert!(
                function.nodes_in_use().all(is_plain) && function.annotations.is_empty(),
                "{}",
                code(&case)
            );
            assert!(!graph.order().iter().any(loops), "{}", code(&case));
        }
    }
}

#[test]
fn any_function_of_the_corpus_can_be_a_seed() {
    let settings = outside(Target::X86_64, Release::NEWEST);
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus");
    let listing =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path());
    let mut paths = Vec::from_iter(listing(&corpus).flat_map(|folder| listing(&folder)));
    paths.retain(|path| path.extension() == Some("ll".as_ref()));
    paths.sort();
    let seeds =
        Vec::from_iter(paths.iter().flat_map(|path| cases(&fs::read(path).unwrap(), &settings)));
    let (donors, choices, mut count) = (Vec::from_iter(&seeds), &mut Choices::new(&[], 1), 0);
    for seed in &seeds {
        for _ in 0..6 {
            let rare =
                MUTATIONS[choices.index(MUTATIONS.len())].mutant(seed, &donors, &settings, choices);
            let usual = mutant(seed, &donors, &settings, choices);
            count += usize::from(usual.is_some());
            rare.iter().chain(&usual).for_each(|case| check_mutant(case, seed));
        }
    }
    assert!(seeds.len() > 100 && count > 5 * seeds.len(), "{count} of {} seeds", seeds.len());
}

#[test]
fn generated_programs_can_be_seeds_on_each_target() {
    for (index, target) in (0..).zip(Target::all().chain(Target::all())) {
        let settings = Settings { size: 60, ..outside(target, Release::NEWEST) };
        let [seed, donor] = [0, 1].map(|stream| from_seed(stream, index, &settings));
        let choices = &mut Choices::new(&[], index);
        let usual =
            Vec::from_iter((0..10).filter_map(|_| mutant(&seed, &[&donor], &settings, choices)));
        assert!(usual.len() >= 7, "{target}");
        let rare =
            MUTATIONS.iter().filter_map(|it| it.mutant(&seed, &[&donor], &settings, choices));
        rare.chain(usual).for_each(|case| check_mutant(&case, &seed));
    }
}

#[test]
fn descendants_neither_bloat_nor_decay() {
    let settings = outside(Target::X86_64, Release::NEWEST);
    let (seeds, choices) = (seeds(&settings), &mut Choices::new(&[], 1));
    let (donors, mut sizes, mut varying) = (Vec::from_iter(&seeds), Vec::new(), 0);
    for mut case in seeds[..5].iter().cloned() {
        for _ in 0..200 {
            case = mutant(&case, &donors, &settings, choices).unwrap_or(case);
            sizes.push(case.module.instruction_count());
            let differs = |it: &Trial| it.expected.result != case.trials[0].expected.result;
            varying += usize::from(
                case.trials.iter().any(|it| differs(it) || !it.expected.written.is_empty()),
            );
        }
    }
    sizes.sort_unstable();
    let (median, most) = (sizes[500], sizes[999]);
    assert!((4..40).contains(&median) && most < 120 && varying > 750, "{median} {most} {varying}");
}

/// For each seed, text that takes one simple mutation, and then text that takes two.
const NEIGHBOURS: [(&str, &[&str], &[&str]); 4] = [
    (
        "bound",
        &[
            "%x, 999", "%s, 78", "icmp sge", "icmp eq", "sub i32", "urem i32", "add i16", "77, %s",
            "%s, 1000",
        ],
        &[
            "ule i32 %s, 76",
            "slt i32 %s, 78",
            "sub i32 %x, 1001",
            "ult i64 %s, 78",
            "ugt i32 %s, 76",
            "ule i16",
        ],
    ),
    (
        "field",
        &[
            "%x, 8",
            "%x, 31",
            "%s, 256",
            "%s, 127",
            "ashr",
            "xor i32 %m",
            "%y, %m",
            "lshr i64",
            "or disjoint",
        ],
        &[
            "ashr i32 %x, 8",
            "shl i32 %x, 6",
            "or i32 %s, 254",
            "lshr i16 %x, 8",
            "xor i32 %y, %m",
            "ashr i64",
        ],
    ),
    (
        "clamp",
        &[
            "%p, 16",
            "zext i16 %b",
            "lshr",
            "icmp sge",
            "icmp ugt",
            "%h, 32766",
            "i32 %h, i32 32767",
            "mul nsw i64",
        ],
        &[
            "lshr i32 %p, 16",
            "sge i32 %h, 32768",
            "ugt i32 %h, 32766",
            "lshr i64",
            "sge i32 32767, %h",
        ],
    ),
    (
        "lanes",
        &[
            "i32 1, i32 6>",
            "i32 3, i32 5>",
            "lshr <4 x i32>",
            "shl <8 x i32>",
            "shl <8 x i16>",
            "%b, <4 x i32> %a",
        ],
        &["ashr <4 x i16>", "lshr <8 x i32>", "lshr <4 x i32> <i32 1"],
    ),
];

#[test]
fn a_thousand_mutants_reach_the_seeds_neighbours() {
    let settings = outside(Target::X86_64, Release::NEWEST);
    let (mut missed, mut pairs) = (Vec::new(), 0);
    for (round, (name, by_one, by_two)) in (0..2).flat_map(|round| NEIGHBOURS.map(|it| (round, it)))
    {
        let (seed, choices) = (seed(name, &settings), &mut Choices::new(&[], round));
        let mutants =
            Vec::from_iter((0..1000).filter_map(|_| mutant(&seed, &[], &settings, choices)));
        let all = String::from_iter(mutants.iter().map(code));
        assert!(mutants.len() > 990);
        assert_eq!(by_one.iter().chain(by_two).find(|it| code(&seed).contains(**it)), None);
        assert_eq!(by_one.iter().find(|it| !all.contains(**it)), None, "{name}");
        missed.extend(by_two.iter().copied().filter(|it| !all.contains(it)));
        pairs += by_two.len();
    }
    assert!(4 * missed.len() <= pairs, "{missed:?} of {pairs}");
}

/// The planted fault takes `<` for `<=`, which only one input in four billion shows.
#[test]
fn inputs_reach_the_boundary_of_a_changed_comparison() {
    let settings = outside(Target::X86_64, Release::NEWEST);
    let (seed, choices) = (seed("bound", &settings), &mut Choices::new(&[], 1));
    let constants = MUTATIONS.iter().find(|it| it.name == "constant").unwrap();
    let shows_fault = |_: &u32| {
        let Case { mut module, entry, trials, .. } =
            constants.mutant(&seed, &[], &settings, choices).unwrap();
        let fault = |op| if let Op::Compare(_) = op { Op::Compare(Predicate::Ule) } else { op };
        module.functions[entry].map_nodes(|op, ty| (fault(op), ty));
        let mut interpreter = Interpreter::new(&module);
        trials.iter().any(|it| interpreter.run(entry, &it.input).as_ref() != Ok(&it.expected))
    };
    let count = (0..200).filter(shows_fault).count();
    assert!(count >= 190, "{count}");
}

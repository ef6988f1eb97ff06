//! What the `cargo fuzz` targets hold true of any bytes.
//!
//! Each property panics when it fails, after it has printed the program and saved it for replay.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use phizz_emulators::wave::{Estimate, Launch, WaveExecutor, WaveSize};
use phizz_emulators::{Argument, Call, Executor, Image, Region};
use phizz_ir::{text, validate};
use phizz_programs::generate::Settings;
use phizz_programs::mutate::decode;
use phizz_programs::wrap::callable;

use crate::Target;
use crate::case::Case;
use crate::compiler::Compiler;
use crate::finding::{DEFAULT_FOLDER, KnownBugs, Shelf};
use crate::loader::{self, Linked};
use crate::setup::{Setup, Variant};
use crate::tester::Tester;
use crate::triage::{Examiner, Groups, Sighting, replay_known};
use crate::verdict::{Failure, Verdict};

const POINTER: Argument = Argument { bits: Region::Buffers.base() + 512, width: 64 };

/// The bugs that stop no target: those in the folders and files that `PHIZZ_KNOWN` names.
static KNOWN: LazyLock<KnownBugs> = LazyLock::new(|| {
    let paths = std::env::var_os("PHIZZ_KNOWN").into_iter();
    let paths = Vec::from_iter(paths.flat_map(|list| Vec::from_iter(std::env::split_paths(&list))));
    KnownBugs::read(&paths).unwrap_or_else(|error| panic!("PHIZZ_KNOWN: {error}"))
});

thread_local! {
    static TESTERS: RefCell<HashMap<(&'static str, Target), Tester<'static>>> = RefCell::default();
    /// The means of telling whether a known bug excuses a failure.
    static JUDGES: RefCell<HashMap<(&'static str, Target), Examiner<'static>>> = RefCell::default();
}

/// What a target's programs are for.
pub struct Subject {
    pub compiler: &'static dyn Compiler,
    /// For each of its targets.
    pub choices: Vec<Settings>,
}

impl Subject {
    pub fn new(compiler: &'static dyn Compiler, targets: &[Target]) -> Subject {
        let settings = |&target: &Target| compiler.support(target).settings(target);
        Subject { compiler, choices: targets.iter().map(settings).collect() }
    }

    /// The case that any bytes stand for.
    pub fn decode(&self, bytes: &[u8]) -> (Case, Target) {
        let (case, settings) = decode(bytes, &self.choices);
        (case, settings.target)
    }

    /// Reports a failure that was found without running the code.
    pub fn fail(&self, failure: Failure, case: Case, target: Target) {
        with_tester(self.compiler, target, |tester| {
            report(
                self.compiler,
                &Sighting::new((0, Variant::USUAL), case, failure, tester),
                tester,
            )
        })
    }
}

/// The code for the program that `bytes` stand for gives the reference's results. The program's
/// size chooses among the compiler's variants.
pub fn code_is_right(bytes: &[u8], subject: &Subject) {
    let (compiler, (case, target)) = (subject.compiler, subject.decode(bytes));
    let (case, variant) = (callable(&case), case.module.instruction_count() as u64);
    LazyLock::force(&KNOWN);
    with_tester(compiler, target, |tester| {
        tester.choose(Variant::Numbered(variant));
        let verdict = tester.test(&case);
        count(&case, &verdict);
        let Some(failure) = verdict.failure() else { return };
        let sighting = Sighting::new(
            (variant, Variant::Numbered(variant)),
            case.into_owned(),
            failure.clone(),
            tester,
        );
        report(compiler, &sighting, tester);
    });
}

fn with_tester<T>(
    compiler: &'static dyn Compiler,
    target: Target,
    work: impl FnOnce(&mut Tester<'static>) -> T,
) -> T {
    let start = || Tester::new(compiler, target).unwrap_or_else(|error| panic!("{error}"));
    TESTERS.with_borrow_mut(|testers| {
        work(testers.entry((compiler.name(), target)).or_insert_with(start))
    })
}

/// Says now and then how much has been compared, which libFuzzer cannot know.
fn count(case: &Case, verdict: &Verdict) {
    thread_local!(static TOTALS: Cell<[usize; 2]> = const { Cell::new([0; 2]) });
    if verdict.compared > 0 {
        let [programs, instructions] = TOTALS.get();
        let [programs, instructions] =
            [programs + 1, instructions + case.module.instruction_count()];
        TOTALS.set([programs, instructions]);
        if programs.is_multiple_of(10_000) || programs < 10_000 && programs.is_multiple_of(1000) {
            eprintln!("phizz: compared {programs} programs of {instructions} instructions");
        }
    }
}

/// The parser never panics, and what it takes is valid, prints, and reads back as the same text.
/// The bytes themselves are the reproducer, which libFuzzer saves.
pub fn text_reads_back(bytes: &[u8]) {
    let Ok(program) = text::parse_bytes(bytes) else { return };
    let printed = program.to_string();
    if let Err(invalid) = validate(&program.module) {
        panic!("the parser took an invalid module: {invalid}\n{printed}");
    }
    match text::parse(&printed) {
        Ok(again) => {
            assert!(again.to_string() == printed, "this text:\n{printed}\nreads back as:\n{again}")
        }
        Err(error) => panic!("printed text does not read back: {error}\n{printed}"),
    }
}

/// The loader never panics, and gives an image that fits its regions.
pub fn object_loads(bytes: &[u8]) {
    for target in Target::all() {
        if let Ok(Linked { image, .. }) = loader::load(bytes, target) {
            let parts = [
                (Region::Code, image.code),
                (Region::Constants, image.constants),
                (Region::Globals, image.globals),
            ];
            assert!(parts.iter().all(|(region, bytes)| bytes.len() <= region.capacity()));
        }
    }
}

/// The SVE interpreter decodes and runs any bytes to an end, and does the same again.
pub fn sve_runs(bytes: &[u8]) {
    thread_local!(static EXECUTOR: RefCell<Box<dyn Executor>> = {
        let cpu = Target::SVE.machine.cpu().expect("it makes calls");
        phizz_emulators::start(cpu, cpu.first).expect("it starts").into()
    });
    let (&choice, code) = bytes.split_first().unwrap_or((&0, &[]));
    let (entry, arguments) = (Region::Code.base(), [POINTER; 8]);
    let call =
        Call { entry, arguments: &arguments, buffers: &[7; 1024], fuel: 100, seed: choice.into() };
    EXECUTOR.with_borrow_mut(|executor| {
        executor.load(&Image { code: code.into(), ..Image::default() });
        executor.set_vector_length(128 * (1 + u32::from(choice % 16)));
        let mut run = || executor.call(&call).map(|returned| returned.result);
        assert_eq!(run(), run());
    });
}

/// The same of the wave interpreter.
pub fn wave_runs(bytes: &[u8]) {
    thread_local!(static EXECUTORS: RefCell<[WaveExecutor; 2]> =
        [WaveSize::Wave32, WaveSize::Wave64].map(|size| WaveExecutor::new(size).expect("it starts")).into());
    let (&choice, code) = bytes.split_first().unwrap_or((&0, &[]));
    EXECUTORS.with_borrow_mut(|executors| {
        let executor = &mut executors[usize::from(choice & 1)];
        let launch = Launch {
            entry: Region::Code.base(),
            results: Region::Buffers.base(),
            uniform: &[POINTER],
            divergent: &vec![POINTER; executor.lanes()],
            buffers: &[7; 1024],
            fuel: 100,
            seed: choice.into(),
            estimate: Estimate::Nearest,
        };
        executor.load(&Image { code: code.into(), ..Image::default() });
        let mut run = || executor.launch(&launch).map(|(_, buffers)| buffers.to_vec());
        assert!(run() == run());
    });
}

fn is_excused(compiler: &'static dyn Compiler, sighting: &Sighting, tester: &mut Tester) -> bool {
    let start = || {
        let (setup, mut known) = (Box::leak(Box::new(Setup::new(compiler))), KNOWN.clone());
        replay_known(&mut known, setup, &[sighting.target], None)
            .unwrap_or_else(|error| panic!("PHIZZ_KNOWN: {error}"));
        Examiner::new(setup, known, "known")
    };
    JUDGES.with_borrow_mut(|judges| {
        let judge = judges.entry((compiler.name(), sighting.target)).or_insert_with(start);
        judge.is_excused(sighting, tester).unwrap_or_else(|error| panic!("{error}"))
    })
}

/// Unless a known bug excuses the failure, reduces its case, saves it as a campaign would, and panics.
fn report(compiler: &'static dyn Compiler, sighting: &Sighting, tester: &mut Tester) {
    if is_excused(compiler, sighting, tester) {
        return;
    }
    let text = sighting.case.to_program().to_string();
    eprintln!("{text}");
    let shelf = Shelf::new(Path::new(DEFAULT_FOLDER), &crate::stored::digest(text), Vec::new());
    let (setup, mut found) = (Setup::new(compiler), String::new());
    let examiner = Examiner::new(&setup, KnownBugs::default(), shelf.owner());
    match Groups::new(shelf).add(sighting, &examiner, tester, |it| found = it.to_string()) {
        Ok(_) => panic!("{found}"),
        Err(error) => panic!("{}\nit could not be saved: {error}", sighting.failure.detail),
    }
}

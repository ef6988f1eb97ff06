//! What the `cargo fuzz` targets hold true of any bytes.
//!
//! Each property panics when it fails, after it has printed the program and saved it for replay.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use phizz_emulators::wave::{Launch, Reciprocal, WaveExecutor, WaveSize};
use phizz_emulators::{Architecture, Argument, Call, Executor, Image, Region, SveExecutor};
pub use phizz_engine::Target;
use phizz_engine::Trace;
use phizz_ir::{text, validate};

use crate::blame::{Groups, Sighting};
use crate::case::Case;
use crate::compiler::{Compiler, Engine, PlantedEngine};
use crate::finding::{DEFAULT_FOLDER, Known, Shelf};
use crate::loader::{self, Linked};
use crate::mutate::{Subject, decode};
use crate::setup::Setup;
use crate::tester::Tester;
use crate::verdict::{Failure, Problem, Verdict};
use crate::wrap::callable;

const POINTER: Argument = Argument { bits: Region::Buffers.base() + 512, width: 64 };

/// The engine, with the faults that `PHIZZ_PLANT` names, separated by commas.
static ENGINE: LazyLock<PlantedEngine> = LazyLock::new(|| {
    let names = std::env::var("PHIZZ_PLANT").unwrap_or_default();
    let fault = |name: &str| {
        name.parse()
            .unwrap_or_else(|_| panic!("PHIZZ_PLANT: `{name}` is not one of `phizz faults`"))
    };
    PlantedEngine { planted: names.split_terminator(',').map(fault).collect(), is_unchecked: false }
});

/// The bugs that stop no target: those in the folders and files that `PHIZZ_KNOWN` names.
static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    let paths = std::env::var_os("PHIZZ_KNOWN").into_iter();
    let paths = Vec::from_iter(paths.flat_map(|list| Vec::from_iter(std::env::split_paths(&list))));
    Known::read(&paths).unwrap_or_else(|error| panic!("PHIZZ_KNOWN: {error}"))
});

thread_local! {
    static TESTERS: RefCell<HashMap<(&'static str, Target), Tester<'static>>> = RefCell::default();
    /// The means of telling whether a known bug excuses a failure.
    static JUDGES: RefCell<HashMap<(&'static str, Target), Groups<'static>>> = RefCell::default();
}

/// The engine's code for the program that `bytes` stand for gives the reference's results.
pub fn code_is_right(bytes: &[u8], targets: &[Target]) {
    compiles_rightly(bytes, Subject { compiler: &*ENGINE, targets });
}

#[cfg(feature = "cranelift")]
pub static CRANELIFT: LazyLock<crate::compiler::Cranelift> =
    LazyLock::new(|| crate::compiler::Cranelift::new(&[]));

#[cfg(feature = "cranelift")]
pub fn cranelift_is_right(bytes: &[u8], targets: &[Target]) {
    compiles_rightly(bytes, Subject { compiler: &*CRANELIFT, targets });
}

/// The same of any compiler. The program's size chooses among its variants.
pub fn compiles_rightly(bytes: &[u8], subject: Subject<'static, '_>) {
    let (compiler, (case, target)) = (subject.compiler, decode(bytes, subject));
    let (case, variant) = (callable(&case), case.module.instruction_count() as u64);
    LazyLock::force(&KNOWN);
    with_tester(compiler, target, |tester| {
        tester.choose(variant);
        let verdict = tester.test(&case);
        count(&case, &verdict);
        let Some(failure) = verdict.failure() else { return };
        let sighting = Sighting::new(variant, case.into_owned(), failure.clone(), tester);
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

/// The engine makes an allocation that its checker accepts. Nothing is run.
pub fn allocation_is_right(bytes: &[u8], targets: &[Target]) {
    let (case, target) = decode(bytes, Subject::engine(targets));
    let Ok(options) = ENGINE.options(&case.headers, target) else { return };
    let compile = |trace: &mut Trace| phizz_engine::compile(case.module.clone(), &options, trace);
    if let Err(Problem::Failure(failure)) = Engine::guard(&mut Trace::default(), compile) {
        fail(&failure, &case, target);
    }
}

/// Promotion is not refuted on the program that `bytes` stand for.
#[cfg(feature = "verify")]
pub fn promotion_refines(bytes: &[u8]) {
    let (case, target) = decode(bytes, Subject::engine(&[Target::X86_64, Target::AArch64]));
    if let Err(failure) = crate::prove::prove_promotion(&case, target) {
        fail(&failure, &case, target);
    }
}

/// The lane masks are proved for the bare graph that `bytes` stand for, or else are not refuted for
/// their program. A graph is printed, and its bytes are the reproducer.
#[cfg(feature = "verify")]
pub fn lanes_are_proved(bytes: &[u8]) {
    use phizz_engine::{Options, Switch, lanes::lower};
    use phizz_verify::lanes::{Sketch, listing, prove};
    use phizz_verify::{Effort, Verdict};

    let (&choice, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    let target = [Target::Wave32, Target::Wave64][usize::from(choice & 1)];
    if choice & 6 == 6 {
        let (case, _) = decode(bytes, Subject::engine(&[target]));
        let verdict = crate::prove::prove_case_lanes(&case, target, Default::default());
        if let Some(Verdict::Refuted(failure)) = verdict {
            fail(&failure, &case, target);
        }
        return;
    }
    let disabled = Vec::from_iter((choice & 8 != 0).then_some(Switch::UndefLanePhis));
    let (logical, options) =
        (Sketch::logical_from(bytes), Options { disabled, ..Options::new(target) });
    if let Ok(linear) = lower(&logical, &options, &mut Trace::default()) {
        let verdict =
            prove(&logical, &linear, Effort::DEFAULT).map(|divergence| divergence.to_string());
        assert!(verdict.is_proved(), "{verdict:?}\n{}", listing(&logical, &linear));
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
    for architecture in [Architecture::X86_64, Architecture::AArch64, Architecture::Gfx1030] {
        if let Ok(Linked { image, .. }) = loader::load(bytes, architecture) {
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
    thread_local!(static EXECUTOR: RefCell<SveExecutor> = SveExecutor::new().expect("it starts").into());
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
            reciprocal: Reciprocal::Nearest,
        };
        executor.load(&Image { code: code.into(), ..Image::default() });
        let mut run = || executor.launch(&launch).map(|(_, buffers)| buffers.to_vec());
        assert!(run() == run());
    });
}

fn fail(failure: &Failure, case: &Case, target: Target) {
    with_tester(&*ENGINE, target, |tester| {
        report(&*ENGINE, &Sighting::new(0, case.clone(), failure.clone(), tester), tester)
    })
}

fn is_excused(compiler: &'static dyn Compiler, sighting: &Sighting, tester: &mut Tester) -> bool {
    let start = || {
        let (setup, mut known) = (Box::leak(Box::new(Setup::new(compiler))), KNOWN.clone());
        known
            .replay(setup, &[sighting.target])
            .unwrap_or_else(|error| panic!("PHIZZ_KNOWN: {error}"));
        Groups::new(setup, Shelf::new(Path::new(DEFAULT_FOLDER), "known", Vec::new()), known, true)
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
    match Groups::new(&setup, shelf, Known::default(), true)
        .add(sighting, tester, false, |it| found = it.to_string())
    {
        Ok(_) => panic!("{found}"),
        Err(error) => panic!("{}\nit could not be saved: {error}", sighting.failure.detail),
    }
}

//! Any command that turns the LLVM IR in `{in}` into a relocatable ELF object `{out}`.
//!
//! What it takes is found by trial, once for each target: its release's text, its layout, and
//! whether it has wide integers, floats and vectors.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::OnceLock;

use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Counters, Support};
use phizz_harness::tool::{self, End, Limits, Run};
use phizz_harness::verdict::Problem;
use phizz_harness::{Error, Target, loader};
use phizz_ir::float::Format;
use phizz_ir::opaque::IntrinsicOracle;
use phizz_ir::text::{self, Release};
use phizz_ir::{Program, Type};
use phizz_programs::generate::Features;
use strum::VariantArray;

use super::llvm;
use super::llvm::floats::{Sse2, loosening};
use super::outside::{NOT_RUN, is_position_independent, output_of};

pub const INPUT: &str = "{in}";
pub const OUTPUT: &str = "{out}";

/// One release for each form of the text.
const RELEASES: [Release; 6] =
    [Release::NEWEST, Release(21), Release(19), Release(18), Release(16), Release(14)];
const NOVELTIES: &str = "define i1 @f(ptr inreg %p, i32 %x) {
    %a = alloca i32
    call void @llvm.lifetime.start.p0(ptr %a)
    %t = trunc nuw i32 %x to i8
    %o = or disjoint i8 %t, 1
    %c = icmp samesign ult i8 %o, 9
    ret i1 %c
}";
const WIDE: &str = "@g = global { i8, i128 } { i8 1, i128 u0x2000000000000000000000000000002 }
define void @f(ptr %p) {\n%x = load i128, ptr %p\n%y = mul i128 %x, %x
%z = udiv i128 %y, %x\nstore i128 %z, ptr %p\nret void\n}";
const VECTORS: &str = "define void @f(ptr %p) {
    %x = load <4 x i32>, ptr %p\n%y = mul <4 x i32> %x, %x\nstore <4 x i32> %y, ptr %p\nret void\n}";
const WIDER: &str = "define void @f(ptr %p) {\n%x = load i256, ptr %p\n%y = mul i256 %x, %x
%z = lshr i256 %y, %x\nstore i256 %z, ptr %p\nret void\n}";
const OUTSIDE_CALL: &str = "declare i32 @g(i32, ...)\ndefine i32 @f(i32 %x) {
    %y = call i32 (i32, ...) @g(i32 %x, i64 1)\nret i32 %y\n}";
const FIXED_POINT: &str = "define i32 @f(i32 %x) {
    %y = call i32 @llvm.smul.fix.i32(i32 %x, i32 %x, i32 3)\nret i32 %y\n}";
const ATOMICS: &str = "define i32 @f(ptr %p, i32 %x) {
    %y = atomicrmw nand ptr %p, i32 %x seq_cst, align 4\nfence acquire\nret i32 %y\n}";
const DYNAMIC_ALLOCAS: &str = "define void @f(i32 %n) {\n%s = call ptr @llvm.stacksave()
    %p = alloca i8, i32 %n\nstore volatile i8 0, ptr %p\ncall void @llvm.stackrestore(ptr %s)\nret void\n}";
const INVOKES: &str = "define void @f() personality ptr @__gxx_personality_v0 {
    invoke void @f() to label %done unwind label %pad\ndone:\nret void
    pad:\n%e = landingpad { ptr, i32 } cleanup\nresume { ptr, i32 } %e\n}";
const STRINGS: &str = "declare i32 @sprintf(ptr, ptr, ...)\ndefine i32 @f(ptr %p, ptr %q) {
    %n = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr %q, i32 1)\nret i32 %n\n}";
const VECTOR_INTRINSICS: &str = "define void @f(ptr %p) {\n%x = load <4 x i32>, ptr %p
    %y = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %x)\nstore <4 x i32> %y, ptr %p\nret void\n}";
const POINTER_VECTORS: &str = "define void @f(ptr %p) {\n%x = load <2 x i32>, ptr %p
    %q = getelementptr i32, ptr %p, <2 x i32> %x\n%m = icmp sgt <2 x i32> %x, zeroinitializer
    %y = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> %q, i32 4, <2 x i1> %m, <2 x i32> %x)
    store <2 x i32> %y, ptr %p\nret void\n}";
const FLOATS: &str = "define i32 @f(ptr %p, i32 %i) {
    %x = load FORMAT, ptr %p\n%y = sitofp i32 %i to FORMAT\n%z = fdiv FORMAT %x, %y
    %a = call FORMAT @llvm.fabs(FORMAT %z)\nstore FORMAT %a, ptr %p
    %r = fptosi FORMAT %z to i32\nret i32 %r\n}";

pub struct Command {
    line: String,
    words: Vec<String>,
    flags: Vec<String>,
    limits: Limits,
    /// The targets that the user named. Nothing in an object tells some targets apart.
    named: Vec<Target>,
    abilities: [OnceLock<Result<Abilities, String>>; Target::COUNT],
}

struct Abilities {
    release: Release,
    limits: Limits,
    support: Support,
    /// A flag that loosens arithmetic on floats.
    loosening: Option<String>,
    sse2: Sse2,
}

impl Command {
    /// `line` is split as a shell would split it, but is not given to one. `flags` follow it.
    pub fn new(
        line: &str,
        flags: &[String],
        named: &[Target],
        limits: Limits,
    ) -> Result<Command, Error> {
        let error =
            |problem: &str| Err(Error::Compiler { name: line.into(), problem: problem.into() });
        let Some(words) = shlex::split(line) else { return error("a quote is not closed") };
        if !line.contains(INPUT) || !line.contains(OUTPUT) {
            return error("a command needs both {in} and {out}");
        } else if words.first().and_then(|program| tool::locate(program)).is_none() {
            return error("its program is neither a file nor on the path");
        }
        let (flags, named) = (flags.to_vec(), named.to_vec());
        Ok(Command {
            line: line.into(),
            words,
            flags,
            limits,
            named,
            abilities: Default::default(),
        })
    }

    fn run(&self, text: &str, target: Target, seconds: u64) -> std::io::Result<Run> {
        let command = |input: &Path, output: &Path| {
            let fill = |word: &String| {
                let word = word
                    .replace("{target}", &target.to_string())
                    .replace("{triple}", target.triple);
                OsString::from(
                    word.replace(INPUT, &input.to_string_lossy())
                        .replace(OUTPUT, &output.to_string_lossy()),
                )
            };
            self.words.iter().chain(&self.flags).map(fill).collect()
        };
        tool::run(command, text.as_bytes(), seconds, self.limits)
    }

    /// The object that it makes of a probe.
    fn attempt(&self, source: &str, release: Release, target: Target) -> Result<Vec<u8>, String> {
        let mut module = text::parse(source).expect("a probe is valid").module;
        module.types.set_layout(llvm::layout(release, target));
        let compile = |text: String| match self.run(&text, target, 20) {
            // It may run another program for each target, and lack only this one.
            Ok(Run { end: End::Status(status), messages }) if NOT_RUN.contains(&status) => {
                Err(Problem::refused(messages))
            }
            run => output_of(run),
        };
        let object = llvm::Reader {
            release,
            target,
            layout: None,
            has_scalable_vectors: false,
            vector_lengths: 0..=u32::MAX,
            loosening: None,
            is_for_hsa: false,
        }
        .text(module)
        .and_then(compile);
        let object = object.map_err(|problem| {
            problem.to_string().lines().take(4).collect::<Vec<_>>().join("\n")
        })?;
        loader::load(&object, target).map_err(|error| error.to_string())?;
        Ok(object)
    }

    fn abilities(&self, target: Target) -> Result<&Abilities, &String> {
        self.abilities[target.index()].get_or_init(|| self.probe(target)).as_ref()
    }

    fn probe(&self, target: Target) -> Result<Abilities, String> {
        let is_plain = target.llvm.required.is_none();
        if !is_plain && !self.named.contains(&target) {
            return Err(format!("a command is tested for {target} only if --target names it"));
        }
        let words = llvm::words(&self.words).chain(llvm::words(&self.flags));
        llvm::misreading(target, words.clone()).map_or(Ok(()), Err)?;
        let attempt = |source, release| self.attempt(source, release, target);
        let Some(release) =
            RELEASES.into_iter().find(|&release| attempt(NOVELTIES, release).is_ok())
        else {
            let problem = attempt(NOVELTIES, Release::NEWEST).err().unwrap_or_default();
            return Err(format!("it makes no {target} object of a small function: {problem}"));
        };
        let mut support = Support {
            takes_batches: true,
            takes_address_spaces: !target.is_wave(),
            is_position_independent: is_position_independent(self),
            release: Some(release),
            // It may be newer than the text that it reads.
            producer: loader::Producer {
                releases: release.0..=u32::MAX,
                words: words.map(String::from).collect(),
                keeps_library_calls: false,
            },
            ..Support::default()
        };
        if let Ok(object) = attempt(WIDE, release)
            && let Ok(data) = loader::load(&object, target).map(|linked| linked.image.globals)
            && let [Some(first), Some(second)] =
                [1, 2].map(|value| data.iter().position(|&byte| byte == value))
        {
            support.widest_integer = 128;
            let (usual, bytes) = (llvm::layout(release, target), second.abs_diff(first) as u64);
            support.layout = format!("{usual}-i128:{}", 8 * bytes.next_power_of_two()).parse().ok();
        }
        support.fixed_vectors = target.has_fixed_vectors && attempt(VECTORS, release).is_ok();
        support.vector_lengths = target.scalable_vectors.and_then(|vectors| {
            let object = attempt(llvm::SCALABLE_PROBE, release).ok()?;
            Some(vectors.promised_by(&String::from_utf8_lossy(&object)))
        });
        let has_vectors = support.fixed_vectors || support.vector_lengths.is_some();
        for (feature, source, is_tried) in [
            (Features::WIDE_INTEGERS, WIDER, support.widest_integer == 128),
            (Features::OUTSIDE_CALLS, OUTSIDE_CALL, true),
            (Features::FIXED_POINT, FIXED_POINT, true),
            (Features::ATOMICS, ATOMICS, true),
            (Features::DYNAMIC_ALLOCAS, DYNAMIC_ALLOCAS, true),
            (Features::INVOKES, INVOKES, true),
            (Features::STRINGS, STRINGS, true),
            (Features::VECTOR_INTRINSICS, VECTOR_INTRINSICS, has_vectors),
            (Features::POINTER_VECTORS, POINTER_VECTORS, has_vectors),
        ] {
            support.features.set(feature, is_tried && attempt(source, release).is_ok());
        }
        let words = [&self.words[..], &self.flags].concat();
        let (loosening, sse2) = (loosening(&words).map(String::from), Sse2::default());
        let compiles = |text: &str, _| output_of(self.run(text, target, 20)).is_ok();
        if loosening.is_none() && sse2.is_exact(String::new(), target, &compiles) {
            self.probe_floats(&mut support, target);
        } else {
            support.features.remove(Features::FLOATS);
        }
        Ok(Abilities {
            release,
            support,
            loosening,
            sse2,
            limits: self.limits.scaled_by(|| drop(attempt(NOVELTIES, release))),
        })
    }

    /// Tries each format that LLVM has on the target. Arithmetic needs `float` and `double`.
    fn probe_floats(&self, support: &mut Support, target: Target) {
        let settings = support.clone().settings(target);
        let fails = |&format: &Format| {
            let source = FLOATS.replace("FORMAT", format.into());
            self.attempt(&source, settings.release, target).is_err()
        };
        let usual = [Format::Single, Format::Double];
        if !usual.iter().any(fails) {
            let is_tried =
                |it: &Format| !usual.contains(it) && settings.takes_floats(Type::Float(*it));
            support.lacking_formats =
                Format::VARIANTS.iter().copied().filter(is_tried).filter(fails).collect();
            support.features.insert(Features::FLOAT_ARITHMETIC);
        }
    }
}

impl Compiler for Command {
    fn name(&self) -> &str {
        &self.line
    }

    fn flags(&self) -> &[String] {
        &self.flags
    }

    fn intrinsic_oracle(&self) -> Option<Arc<dyn IntrinsicOracle>> {
        Some(crate::llvm::default_oracle())
    }

    fn files(&self) -> Vec<PathBuf> {
        self.words
            .iter()
            .filter_map(|word| tool::locate(word).or(tool::locate(&format!("./{word}"))))
            .collect()
    }

    fn refusal(&self, target: Target) -> Option<String> {
        self.abilities(target).err().cloned()
    }

    fn breakdown(&self, target: Target) -> Option<String> {
        self.attempt(NOVELTIES, self.abilities(target).ok()?.release, target).err()
    }

    fn support(&self, target: Target) -> Support {
        self.abilities(target)
            .map_or_else(|_| Support::default(), |abilities| abilities.support.clone())
    }

    fn text(&self, program: &Program) -> String {
        let releases =
            self.abilities.iter().filter_map(|probed| Some(probed.get()?.as_ref().ok()?.release));
        text::for_release(program, releases.min().unwrap_or(Release::NEWEST))
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        _: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        let abilities = self.abilities(target).map_err(Problem::refused)?;
        let layout = Some(abilities.support.layout_on(target));
        let reader = llvm::Reader {
            release: abilities.release,
            target,
            layout,
            has_scalable_vectors: abilities.support.vector_lengths.is_some(),
            vector_lengths: abilities.support.vector_lengths.clone().unwrap_or(0..=u32::MAX),
            loosening: abilities.loosening.as_deref(),
            is_for_hsa: false,
        };
        let compiles = |text: &str, _| output_of(self.run(text, target, 20)).is_ok();
        abilities.sse2.check(batch, target, &compiles)?;
        let text = reader.text(reader.module(batch)?)?;
        output_of(self.run(&text, target, abilities.limits.seconds(batch)))
    }

    fn compile_text(&self, text: &[u8], target: Option<Target>) -> Result<Vec<u8>, Problem> {
        let target = target.ok_or_else(|| Problem::unsupported("a command needs a target"))?;
        let limits = self.abilities(target).map_or(self.limits, |it| it.limits);
        output_of(self.run(&String::from_utf8_lossy(text), target, limits.seconds_for_text(text)))
    }

    fn disassembly(&self, case: &Case, target: Target) -> Option<String> {
        let object =
            self.compile(std::slice::from_ref(case), target, &mut Counters::default()).ok()?;
        llvm::disassemble(&object, target, llvm::objdumps())
    }
}

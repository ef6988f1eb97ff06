//! Outside judges of the engine that involve no emulator of ours: the system linker with a real
//! processor or QEMU for its objects, and `llvm-mc-22` for its assembly.
//!
//! `PHIZZ_JUDGE_PROGRAMS` raises the number of programs in each test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSection};
use phizz_compilers::ENGINE;
use phizz_engine::{Compiled, Options, Trace};
use phizz_harness::Target;
use phizz_harness::campaign::Series;
use phizz_harness::case::Case;
use phizz_harness::compiler::link;
use phizz_harness::setup::Setup;

use crate::native::{Toolchain, mismatches, program_count, succeed};

const BATCH: u64 = 50;

fn batches(target: Target) -> impl Iterator<Item = (Vec<Case>, Compiled)> {
    let count = program_count(200) as u64;
    (0..count / BATCH).map(move |batch| {
        let series = Series { setup: &Setup::new(&ENGINE), seed: 3, size: 100 };
        let cases: Vec<_> =
            (0..BATCH).map(|index| series.case(batch * BATCH + index, target)).collect();
        let options = Options {
            registers: [None, Some(4), Some(7)][batch as usize % 3],
            ..Options::new(phizz_compilers::engine::isa(target).unwrap())
        };
        let compiled =
            phizz_engine::compile(link(&cases), &options, &mut Trace::default()).unwrap();
        (cases, compiled)
    })
}

/// The engine's object, and the one that `llvm-mc-22` makes of its assembly.
fn objects(compiled: &Compiled, arguments: &[&str], folder: &Path) -> [PathBuf; 2] {
    let [own, text, assembled] = ["own.o", "own.s", "assembled.o"].map(|name| folder.join(name));
    fs::write(&own, compiled.object()).unwrap();
    fs::write(&text, compiled.assembly()).unwrap();
    succeed(
        Command::new("llvm-mc-22")
            .args(arguments)
            .args(["-filetype=obj", "-o"])
            .args([&assembled, &text]),
    );
    [own, assembled]
}

fn judge(target: Target) {
    let folder = tempfile::tempdir().unwrap();
    for (cases, compiled) in batches(target) {
        for object in objects(&compiled, &["-triple", target.triple], folder.path()) {
            let found = mismatches(target, Toolchain::Gnu, &[fs::read(&object).unwrap()], &cases);
            assert_eq!(found, [], "in {}", object.display());
        }
    }
}

#[test]
fn x86_64_code_gives_the_expected_values() {
    judge(Target::X86_64);
}

#[test]
fn aarch64_code_gives_the_expected_values() {
    judge(Target::AARCH64);
}

/// An assembler resolves calls of local functions itself, so those words may differ.
#[test]
fn aarch64_and_sve_assembly_spells_the_encoded_words() {
    const CALL: u8 = 0b10_0101;
    let folder = tempfile::tempdir().unwrap();
    for (_, compiled) in batches(Target::AARCH64).chain(batches(Target::SVE)) {
        let [own, assembled] = objects(&compiled, &["-triple=aarch64-linux-gnu"], folder.path())
            .map(|path| {
                let bytes = fs::read(path).unwrap();
                let file = object::File::parse(&*bytes).unwrap();
                let words =
                    file.section_by_name(".text").unwrap().data().unwrap().as_chunks::<4>().0;
                words.iter().map(|word| (word[3] >> 2 != CALL).then_some(*word)).collect::<Vec<_>>()
            });
        assert_eq!(own.len(), assembled.len());
        assert_eq!(own.iter().zip(&assembled).position(|(own, assembled)| own != assembled), None);
    }
}

/// The bytes of `.text`, and the place and kind of each relocation in it.
fn text_of(path: &Path) -> (Vec<u8>, Vec<(u64, object::RelocationFlags)>) {
    let bytes = fs::read(path).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let relocations = text.relocations().map(|(offset, relocation)| (offset, relocation.flags()));
    (text.data().unwrap().to_vec(), relocations.collect())
}

#[test]
fn wave_assembly_spells_the_encoded_bytes() {
    let folder = tempfile::tempdir().unwrap();
    for (target, size) in [(Target::WAVE32, "32"), (Target::WAVE64, "64")] {
        let arguments =
            ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1030", &format!("-mattr=+wavefrontsize{size}")];
        for (_, compiled) in batches(target) {
            let [own, assembled] =
                objects(&compiled, &arguments, folder.path()).map(|path| text_of(&path));
            assert_eq!(own.0.iter().zip(&assembled.0).position(|(own, other)| own != other), None);
            assert!(own == assembled);
        }
    }
}

#[test]
fn intrinsics_that_the_engine_lacks_are_refused_by_name() {
    let options = Options::new(phizz_compilers::engine::isa(Target::SVE).unwrap());
    for (name, result, arguments) in [
        ("vector.reverse", "V", "V %v"),
        ("vector.reduce.mul", "i32", "V %v"),
        ("vp.add", "V", "V %v, V %v, P %m, i32 1"),
        ("masked.compressstore", "void", "V %v, ptr %p, P %m"),
        ("get.active.lane.mask", "P", "i8 0, i8 3"),
        ("experimental.get.vector.length", "i32", "i32 1, i32 4, i1 true"),
        ("smul.fix", "i32", "i32 1, i32 2, i32 3"),
    ] {
        let call = format!("call {result} @llvm.{name}({arguments})");
        let body = match result {
            "void" => format!("{call}\n ret void"),
            _ => format!("%r = {call}\n ret {result} %r"),
        };
        let text = format!("define {result} @f(V %v, P %m, ptr %p) {{\n {body}\n}}");
        let text = text.replace('V', "<vscale x 4 x i32>").replace('P', "<vscale x 4 x i1>");
        let module = phizz_ir::text::parse(&text).unwrap().module;
        let refusal = phizz_engine::compile(module, &options, &mut Trace::default()).err();
        assert!(
            refusal.as_ref().is_some_and(|it| it.to_string().contains(name)),
            "{name}: {refusal:?}"
        );
    }
}

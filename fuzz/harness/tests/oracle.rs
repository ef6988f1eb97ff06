//! The oracle accepts right assembly, and rejects each kind of fault that is planted in it.

use std::io::Write;
use std::process::{Command, Stdio};

use phizz_emulators::Architecture;
use phizz_engine::{Counters, Target};
use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Engine, Support};
use phizz_harness::files::{Check, Source, Status};
use phizz_harness::loader::load;
use phizz_harness::setup::Setup;
use phizz_harness::verdict::Problem;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const PROGRAM: &str = "
@written = global i8 1
@other = global i8 2
define signext i8 @f(ptr %p, i8 %x) {
  store i8 %x, ptr %p
  store i8 %x, ptr @written
  ret i8 %x
}";

/// Right code for `PROGRAM`, with `fault` just before its return.
fn assemble(fault: &str) -> Vec<u8> {
    let text = format!(
        ".intel_syntax noprefix\n.type f,@function\n\
         f: mov [rdi], sil; mov [rip+written], sil; movsx eax, sil; {fault}; ret\n\
         .data\nwritten: .byte 1\nother: .byte 2\n"
    );
    let mut command = Command::new("llvm-mc-22");
    command
        .args(["-triple=x86_64-linux", "-filetype=obj"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().expect("llvm-mc-22 is needed; `./run test` installs it");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    child.wait_with_output().unwrap().stdout
}

/// Gives the same object whatever it is asked to compile.
struct Fixed(Vec<u8>);

impl Compiler for Fixed {
    fn name(&self) -> &str {
        "fixed"
    }

    fn support(&self, target: Target) -> Support {
        Engine.support(target)
    }

    fn compile(&self, _: &[Case], _: Target, _: &mut Counters) -> Result<Vec<u8>, Problem> {
        Ok(self.0.clone())
    }
}

/// The function's status, and the signatures of any findings.
fn judge(object: Vec<u8>) -> (Status, String) {
    let source = Source {
        bytes: Vec::new(),
        path: "f.ll".into(),
        program: phizz_ir::text::parse(PROGRAM).unwrap(),
    };
    let compiler = Fixed(object);
    let check = Check { setup: &Setup::new(&compiler), targets: &[Target::X86_64], jobs: 1 };
    let report = check.run(&[source], &|_| {}).unwrap();
    let signatures = report.summary.findings.into_iter().map(|finding| finding.signature);
    (report.functions[0].status, signatures.collect())
}

#[test]
fn right_code_passes_and_unsupported_code_does_not() {
    assert_eq!(judge(assemble("nop")), (Status::Agreed, String::new()));
    assert_eq!(judge(assemble("push rax; call puts; pop rax")), (Status::Skipped, String::new()));
    #[cfg(target_arch = "x86_64")]
    {
        let status =
            if is_x86_feature_detected!("avx2") { Status::Agreed } else { Status::Skipped };
        assert_eq!(judge(assemble("vpaddd ymm0, ymm1, ymm2")), (status, String::new()));
    }
}

#[test]
fn each_planted_fault_is_rejected() {
    for (fault, symptom) in [
        ("xor eax, 4", "wrong-code: wrong result"),
        ("movzx eax, al", "wrong-code: result is not extended"),
        ("add byte ptr [rdi], 1", "wrong-code: wrong memory"),
        ("mov byte ptr [rip+written], 1", "wrong-code: wrong memory"),
        ("mov [rdi], si", "wrong-code: wrong memory"),
        ("mov byte ptr [rdi-1], 0", "wrong-code: stray write"),
        ("mov [rip+other], sil", "wrong-code: stray write"),
        ("mov [rip+other+1], sil", "wrong-code: stray write"),
        ("mov [rsp+8], rsi", "wrong-code: caller frame write"),
        ("mov [edi], sil", "wrong-code: wild access"),
        ("xor r12d, r12d", "wrong-code: clobbered register"),
        ("ret 16", "wrong-code: unbalanced stack"),
        ("call strlen", "wrong-code: misaligned stack"),
        ("adc al, 0; movsx eax, al", "wrong-code: wrong result"),
        ("shr esi, 8; or al, sil; movsx eax, al", "wrong-code: wrong result"),
        ("or al, [rsp-8]; movsx eax, al", "wrong-code: wrong result"),
        ("ud2", "wrong-code: trap"),
        ("jmp f", "hang: out of fuel"),
    ] {
        let (status, signature) = judge(assemble(fault));
        assert!(status == Status::Failed && signature.contains(symptom), "{fault}: {signature}");
    }
    assert!(judge(b"not an object".into()).1.contains("illegal-code"));
}

#[test]
fn an_address_in_a_section_without_contents_is_illegal() {
    let mut object = assemble(".data; .quad f; .text");
    assert_eq!(judge(object.clone()).0, Status::Agreed);
    let table = u64::from_le_bytes(object[0x28..0x30].try_into().unwrap()) as usize;
    // The writable section's type becomes SHT_NOBITS.
    object[table..].chunks_mut(64).find(|header| header[8] == 3).unwrap()[4] = 8;
    assert!(judge(object).1.contains("illegal-code"));
}

#[test]
fn the_loader_survives_damaged_objects() {
    let object = assemble("mov rax, [rip+other@GOTPCREL]; call memcpy");
    let config = Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    };
    proptest!(config, |(damage in prop::collection::vec((0..object.len(), any::<u8>()), 1..6))| {
        let mut damaged = object.clone();
        damage.into_iter().for_each(|(index, byte)| damaged[index] = byte);
        if let Ok(linked) = load(&damaged, Architecture::X86_64) {
            prop_assert!(linked.image.code.len() <= phizz_emulators::Region::Code.capacity());
        }
    });
}

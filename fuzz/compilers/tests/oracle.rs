//! The oracle accepts right assembly, and rejects each kind of fault that is planted in it.

mod planted;

use std::io::Write;
use std::process::{Command, Stdio};

use phizz_compilers::is_position_independent;
use phizz_harness::Target;
use phizz_harness::case::Case;
use phizz_harness::compiler::Counters;
use phizz_harness::compiler::{Compiler, Support};
use phizz_harness::files::{Check, Checked, Status};
use phizz_harness::loader::load;
use phizz_harness::setup::Setup;
use phizz_harness::source::Source;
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
    assemble_for(
        Target::X86_64,
        &format!(
            "f: mov [rdi], sil; mov [rip+written], sil; movsx eax, sil; {fault}; ret\n\
             .data\nwritten: .byte 1\nother: .byte 2"
        ),
    )
}

fn assemble_for(target: Target, text: &str) -> Vec<u8> {
    match target {
        Target::X86_64 => assemble_with(target, &[], &format!(".intel_syntax noprefix\n{text}")),
        _ => assemble_with(target, &["-mattr=+all"], text),
    }
}

/// `;` separates instructions.
fn assemble_with(target: Target, options: &[&str], text: &str) -> Vec<u8> {
    let text = format!(".globl f, g, written, other, zeros, record\n.type f,%function\n{text}\n");
    let mut command = Command::new("llvm-mc-22");
    command
        .args(["-filetype=obj", "-triple", target.triple])
        .args(options)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().expect("llvm-mc-22 is needed; `./run test` installs it");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{text}");
    output.stdout
}

/// Gives the same object whatever it is asked to compile.
struct Fixed(Vec<u8>, Vec<String>);

impl Compiler for Fixed {
    fn name(&self) -> &str {
        "fixed"
    }

    fn flags(&self) -> &[String] {
        &self.1
    }

    fn support(&self, target: Target) -> Support {
        let extended_result_width = if target == Target::X86_64 { 32 } else { 0 };
        Support {
            is_position_independent: is_position_independent(self),
            extended_result_width,
            ..Support::default()
        }
    }

    fn compile(&self, _: &[Case], _: Target, _: &mut Counters) -> Result<Vec<u8>, Problem> {
        Ok(self.0.clone())
    }
}

/// The function's status, and the signatures of any findings.
fn judge(object: Vec<u8>) -> (Status, String) {
    judge_on(Target::X86_64, PROGRAM, object, &[])
}

fn check_object(target: Target, program: &str, object: Vec<u8>, flags: &[&str]) -> Checked {
    let source = Source::of("f.ll".as_ref(), program.into()).unwrap();
    let compiler = Fixed(object, flags.iter().map(|&flag| flag.into()).collect());
    let check = Check { setup: &Setup::new(&compiler), targets: &[target], jobs: 1 };
    check.run(&[source], &|_| {}).unwrap()
}

fn judge_on(target: Target, program: &str, object: Vec<u8>, flags: &[&str]) -> (Status, String) {
    let report = check_object(target, program, object, flags);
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
        ("and rdi, -4096; mov byte ptr [rdi], 0", "wrong-code: stray write"),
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
        ("push rax; call __stack_chk_fail", "wrong-code: smashed stack"),
        ("jmp f", "hang: out of fuel"),
        (".byte 6", "illegal-code"),
        ("lock imul ecx, ecx", "illegal-code"),
        ("lock add ecx, ecx", "illegal-code"),
        ("cli", "illegal-code"),
        ("mov rcx, cr0", "illegal-code"),
        ("syscall", "illegal-code"),
        ("std", "wrong-code: changed control"),
        ("pushfq; or dword ptr [rsp], 0x40000; popfq", "wrong-code: changed control"),
        ("wrgsbase rdi", "illegal-code"),
        ("xor ecx, ecx; mov fs, ecx", "illegal-code"),
        ("push 0x9f80; ldmxcsr [rsp]; pop rcx", "wrong-code: changed control"),
        ("movq mm0, rax", "wrong-code: changed control"),
        ("mov [rsp-136], rax; mov rax, [rsp-136]", "wrong-code: load below stack"),
        ("mov [rip+f], sil", "wrong-code: read only write"),
        ("lea rcx, [rip+other]; jmp rcx", "wrong-code: wild access"),
        ("lea ecx, [rip+other]; mov cl, [rcx]", "wrong-code: wild access"),
        // An input that cannot be run hides no failure on another.
        ("test al, 1; jz puts; xor eax, 4", "wrong-code: wrong result"),
        ("test al, 1; jnz puts; xor eax, 4", "wrong-code: wrong result"),
    ] {
        let (status, signature) = judge(assemble(fault));
        assert!(status == Status::Failed && signature.contains(symptom), "{fault}: {signature}");
    }
    assert!(judge(b"not an object".into()).1.contains("illegal-code"));
}

#[test]
fn a_function_with_an_input_that_cannot_be_run_has_not_agreed() {
    assert_eq!(judge(assemble("test al, 1; jz puts")), (Status::Skipped, String::new()));
}

#[test]
fn what_the_abi_allows_is_no_fault() {
    for code in [
        "mov [rsp-128], rax; mov rax, [rsp-128]",
        "test [rsp-4096], eax; or dword ptr [rsp-8192], 0",
        "std; cld",
        "mov rcx, fs:[0x28]; cmp rcx, fs:[0x28]; jne __stack_chk_fail",
        "movq mm0, rax; emms",
        "xorps xmm0, xmm0; divss xmm0, xmm0",
        "lock add byte ptr [rdi], 0",
        "movaps xmm0, [rsp-24]",
        "jmp 1f; .byte 6; 1:",
    ] {
        assert_eq!(judge(assemble(code)), (Status::Agreed, String::new()), "{code}");
    }
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it needs an x86-64 host")]
fn what_only_the_host_refuses_is_a_finding() {
    for fault in [
        "movaps xmm0, [rsp-16]",
        "paddd xmm0, [rsp-16]",
        "test al, 1; jz 1f; movdqa [rsp-32], xmm0; 1:",
    ] {
        assert!(judge(assemble(fault)).1.contains("wrong-code: bad access"), "{fault}");
    }
    // Unicorn stops at the AVX, and so never sees what follows.
    for (fault, symptom) in
        [(".byte 6", "illegal-code"), ("ud2", "trap"), ("std", "changed control")]
    {
        assert!(judge(assemble(&format!("vzeroupper; {fault}"))).1.contains(symptom), "{fault}");
    }
}

#[test]
fn what_aarch64_hardware_refuses_is_a_finding() {
    let program = "define i64 @f(i64 %x) { ret i64 %x }";
    let (failed, agreed) = (Status::Failed, Status::Agreed);
    let rows = [
        (".inst 0xffffffff", failed, "illegal-code"),
        (".inst 0x0ee08400", failed, "illegal-code"), // add, of one 64-bit lane
        (".inst 0xa94007e1", failed, "illegal-code"), // ldp x1, x1, [sp]
        ("mov x1, sp; .inst 0xf8408421", failed, "illegal-code"), // ldr x1, [x1], 8
        ("mrs x1, sctlr_el1", failed, "illegal-code"),
        ("msr daifset, 2", failed, "illegal-code"),
        ("msr tpidr_el0, xzr", failed, "illegal-code"),
        ("msr cntv_ctl_el0, xzr", failed, "illegal-code"),
        ("svc 0", failed, "illegal-code"),
        ("hlt 0xf000", failed, "illegal-code"),
        ("udot v0.4s, v1.16b, v2.16b; .inst 0xffffffff", failed, "illegal-code"),
        ("str x0, [sp, -8]!; ldr x0, [sp], 8", failed, "misaligned stack"),
        (
            "mov x1, sp; sub x2, x1, 24; mov sp, x2; str x0, [sp]; mov sp, x1",
            failed,
            "misaligned stack",
        ),
        ("stur x0, [sp, -16]; ldur x0, [sp, -16]", failed, "load below stack"),
        ("sub x1, sp, 20; ldar x2, [x1]", failed, "access"),
        ("sub x1, sp, 20; ldxr x2, [x1]", failed, "access"),
        ("mov x1, 1 << 24; msr fpcr, x1", failed, "changed control"),
        ("sub sp, sp, 8; sub sp, sp, 8; str x0, [sp]; add sp, sp, 16", agreed, ""),
        ("sub x1, sp, 24; ldar x2, [x1]; stur xzr, [sp, -256]; ldur xzr, [sp, -256]", agreed, ""),
        ("mrs x1, fpcr; mrs x2, tpidr_el0; msr fpcr, x1; dmb ish; paciasp; autiasp", agreed, ""),
        ("adrp x1, __stack_chk_guard; ldr x1, [x1, :lo12:__stack_chk_guard]", agreed, ""),
        // It is valid, but only in SME's streaming mode.
        ("zero {zt0}", Status::Skipped, ""),
    ];
    for target in [Target::AARCH64, Target::SVE] {
        for (code, status, symptom) in rows {
            let found =
                judge_on(target, program, assemble_for(target, &format!("f: {code}; ret")), &[]);
            assert!(found.0 == status && found.1.contains(symptom), "{target}, {code}: {found:?}");
        }
    }
}

#[test]
fn only_code_that_is_not_position_independent_lies_low() {
    let absolute = || assemble("mov ecx, offset other; mov cl, [rcx]");
    assert_eq!(judge(absolute()).0, Status::Agreed);
    for (flags, status) in [
        (&["-relocation-model=pic"][..], Status::Failed),
        (&["--relocation-model", "pic"], Status::Failed),
        (&["-fPIC", "-fno-pic"], Status::Agreed),
    ] {
        assert_eq!(judge_on(Target::X86_64, PROGRAM, absolute(), flags).0, status, "{flags:?}");
    }
    let program = "@g = global i8 7, align 1 define i8 @f() { %v = load i8, ptr @g ret i8 %v }";
    for target in [Target::AARCH64, Target::SVE] {
        for (register, status) in [("x", Status::Agreed), ("w", Status::Failed)] {
            let code = format!(
                "f: adrp x0, g; add {register}0, {register}0, :lo12:g; ldrb w0, [x0]; ret; .data; g: .byte 7"
            );
            let found = judge_on(target, program, assemble_for(target, &code), &[]);
            assert_eq!(found.0, status, "{target}: {found:?}");
        }
    }
}

#[test]
fn an_initialiser_is_compared_wherever_other_code_could_read_it() {
    let program = "
        @text = private constant [2 x i8] [i8 1, i8 2]
        @own = internal global [2 x i8] [i8 3, i8 4]
        @given = internal global i8 5
        @zeros = global [2 x i8] zeroinitializer
        @record = global { i8, i16, i32, ptr, ptr } { i8 6, i16 undef, i32 7, ptr @text, ptr @zeros }
        define ptr @f() {
          %first = load volatile i8, ptr @record
          %second = load volatile i8, ptr @own
          ret ptr @given
        }";
    let right = "f: lea rax, [rip+given]; ret; .section .rodata; .Ltext: .byte 1, 2
        .data; own: .byte 3, 4; given: .byte 5; zeros: .byte 0, 0
        .balign 16; record: .byte 6, 90; .short 91; .long 7; .quad .Ltext; .quad zeros";
    for (old, new, is_wrong) in [
        ("90", "92", false),
        ("91", "92", false),
        ("3, 4", "3, 9", false),
        ("zeros: .byte 0, 0", ".comm zeros, 2, 1", false),
        (".long 7", ".long 8", true),
        ("1, 2", "1, 9", true),
        (".byte 5", ".byte 9", true),
        ("0, 0", "0, 1", true),
        (".quad zeros", ".quad zeros+1", true),
        (".quad .Ltext", ".quad 0", true),
    ] {
        let object = assemble_for(Target::X86_64, &right.replace(old, new));
        let (status, signature) = judge_on(Target::X86_64, program, object, &[]);
        let expected = if is_wrong { Status::Failed } else { Status::Agreed };
        assert_eq!(
            (status, signature.contains("wrong initialiser")),
            (expected, is_wrong),
            "{new}"
        );
    }
}

#[test]
fn a_declared_global_is_supplied_and_compared() {
    let code = "f: mov rcx, [rip+g@GOTPCREL]; mov al, [rcx]; mov [rcx], dil; ret";
    for (global, code, status) in [
        ("external global i8", code.into(), Status::Agreed),
        ("external global i8", code.replace("dil", "sil"), Status::Failed),
        ("external global i8", code.replace("mov al, [rcx]", "mov al, 0"), Status::Failed),
        (
            "external global i8",
            code.replace("mov al, [rcx]", "mov al, [rcx]; and al, 3"),
            Status::Failed,
        ),
        ("available_externally global i8 7", code.into(), Status::Skipped),
    ] {
        let program = format!(
            "@g = {global} define i8 @f(i8 %x) {{ %v = load i8, ptr @g store i8 %x, ptr @g ret i8 %v }}"
        );
        let object = assemble_for(Target::X86_64, &code);
        assert_eq!(judge_on(Target::X86_64, &program, object, &[]).0, status, "{global}: {code}");
    }
}

/// The code must agree, and after each edit must fail with the edit's symptom.
fn rejects_edits(target: Target, program: &str, code: &str, edits: &[[&str; 3]]) {
    let judge = |code: &str| judge_on(target, program, assemble_for(target, code), &[]);
    assert_eq!(judge(code), (Status::Agreed, String::new()), "{code}");
    for [old, new, symptom] in edits {
        let (status, signature) = judge(&code.replace(old, new));
        assert!(status == Status::Failed && signature.contains(symptom), "{new}: {signature}");
    }
}

#[test]
fn a_declared_global_also_holds_numbers_that_are_fit_for_an_index() {
    let program = "
        @g = external constant i64
        define i8 @f(ptr %p) {
          %index = load i64, ptr @g
          %place = getelementptr inbounds i8, ptr %p, i64 %index
          %byte = load i8, ptr %place
          ret i8 %byte
        }";
    let code = "f: mov rcx, [rip+g]; mov al, [rdi+rcx]; ret";
    rejects_edits(Target::X86_64, program, code, &[["+rcx", "", "wrong result"]]);
}

#[test]
fn each_pointer_is_null_on_some_input() {
    let program = "
        define i8 @f(ptr %a, ptr %b, ptr %c, ptr %d, i64 %length) {
          call void @llvm.memset.p0.i64(ptr %d, i8 0, i64 %length, i1 false)
          %held = load ptr, ptr %a
          %none = icmp eq ptr %held, null
          %byte = zext i1 %none to i8
          ret i8 %byte
        }
        declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)";
    let code = "f: mov r9, rdi; mov r10, rcx; mov rdi, rcx; mov rcx, r8; xor eax, eax; rep stosb
        cmp qword ptr [r9], 0; sete al; nop; ret; 1: ud2";
    let edits = [
        ["nop", "test rsi, rsi; jz 1f", "trap"],
        ["nop", "test rdx, rdx; jz 1f", "trap"],
        ["nop", "test r10, r10; jz 1f", "trap"],
        ["nop", "jz 1f", "trap"],
    ];
    rejects_edits(Target::X86_64, program, code, &edits);
    let program = "define i1 @f(ptr %p, ptr %q) { %same = icmp eq ptr %p, %q ret i1 %same }";
    let code = "f: cmp rdi, rsi; sete al; nop; ret; 1: ud2";
    rejects_edits(Target::X86_64, program, code, &[["nop", "or rdi, rsi; jz 1f", "trap"]]);
}

#[test]
fn an_exported_function_returns_its_result_pointer() {
    let program = "define void @f(ptr sret(i8) %p) { store i8 1, ptr %p ret void }";
    for call in ["jmp f", "push rax; call f; pop rcx; ret"] {
        let code = format!(
            "f: mov rax, rdi; mov byte ptr [rdi], 1; ret; .size f, .-f
            .globl wrapper.f; wrapper.f: {call}"
        );
        let edits = ["nop", "mov eax, edi"].map(|new| ["mov rax, rdi", new, "lost result pointer"]);
        rejects_edits(Target::X86_64, program, &code, &edits);
        for free in ["define internal", "define swiftcc"] {
            let object = assemble_for(Target::X86_64, &code.replace("mov rax, rdi", "nop"));
            let found = judge_on(Target::X86_64, &program.replace("define", free), object, &[]);
            assert_eq!(found.0, Status::Agreed, "{free}");
        }
    }
}

#[test]
fn symbols_keep_their_promises_to_other_objects() {
    let program = "
        @variable = global i8 1, align 64
        @shared = common global i8 0, align 8
        @own = internal global i8 2, align 64
        @given = internal global i8 3, align 4
        define ptr @f() { %v = load i8, ptr @own %w = load i8, ptr @shared ret ptr @given }";
    let code = "f: lea rax, [rip+given]; ret; .comm shared, 1, 8
        .data; .balign 64; .globl variable; variable: .byte 1; own: .byte 2; .balign 4; given: .byte 3";
    let edits = [
        [".globl variable;", "", "lost export"],
        [".globl variable; variable:", "", "lost export"],
        [".balign 64", ".balign 32", "misaligned global"],
        [".balign 64", ".balign 64; .zero 32", "misaligned global"],
        ["1, 8", "1, 4", "misaligned global"],
        [".balign 4;", "", "misaligned global"],
        [".data", ".section .rodata", "read-only variable"],
        [".data", ".section .data.rel.ro, \"aw\"", "read-only variable"],
    ];
    rejects_edits(Target::X86_64, program, code, &edits);
    let object = assemble_for(Target::X86_64, &code.replace("f:", "h:"));
    let found = judge_on(Target::X86_64, &program.replace("@f", "@h"), object, &[]);
    assert!(found.1.contains("lost export"), "{found:?}");
    // This convention decorates the name.
    let object = assemble_for(Target::X86_64, ".globl wrapper.h; wrapper.h: ret");
    let program = "define x86_vectorcallcc void @h() { ret void }";
    assert_eq!(judge_on(Target::X86_64, program, object, &[]).0, Status::Agreed);
}

#[test]
fn data_has_no_more_alignment_than_it_asks_for() {
    for (global, data) in [
        ("external global [32 x i8]", ""),
        ("global [32 x i8] zeroinitializer", ".bss; .balign 8; g: .zero 32"),
        ("constant [32 x i8] zeroinitializer", ".section .rodata; .balign 8; g: .zero 32"),
    ] {
        let program =
            format!("@g = {global}, align 8 define i8 @f() {{ %v = load i8, ptr @g ret i8 %v }}");
        let code =
            format!("f: lea rcx, [rip+g]; mov al, [rcx]; test cl, 7; jnz 1f; ret; 1: ud2; {data}");
        rejects_edits(Target::X86_64, &program, &code, &[["cl, 7", "cl, 15", "trap"]]);
    }
}

#[test]
fn a_signed_return_address_must_be_authenticated() {
    let program = "define i64 @f(i64 %x) { ret i64 %x }";
    let code = "f: paciasp; stp x29, x30, [sp, -16]!; ldp x29, x30, [sp], 16; autiasp; ret";
    let edits = [
        ["autiasp", "nop", "wild access"],
        ["paciasp", "nop", "wild access"],
        ["autiasp", "autibsp", "wild access"],
        [
            "ldp x29, x30, [sp], 16; autiasp",
            "ldp x29, x30, [sp]; autiasp; add sp, sp, 16",
            "wild access",
        ],
    ];
    let judge =
        |code: &str| judge_on(Target::AARCH64, program, assemble_for(Target::AARCH64, code), &[]);
    for [old, new, symptom] in edits {
        // QEMU's keys are random, and its signatures short, so now and then it disputes the fault.
        let found = judge(&code.replace(old, new));
        assert!(found.0 == Status::Skipped || found.1.contains(symptom), "{new}: {found:?}");
    }
    for right in [code, "f: pacibsp; autibsp; ret", "f: paciasp; xpaclri; ret", "f: paciasp; retaa"]
    {
        assert_eq!(judge(right).0, Status::Agreed, "{right}");
    }
}

#[test]
fn a_buffer_is_as_aligned_as_its_accesses_claim() {
    let program = "define i8 @f(ptr %p, ptr %q) { store i8 1, ptr %p, align 64 store i8 1, ptr %q, align 4096 ret i8 0 }";
    let code = "f: mov byte ptr [rdi], 1; mov byte ptr [rsi], 1
        and edi, 63; and esi, 4095; or edi, esi; setnz al; ret";
    let object = assemble_for(Target::X86_64, code);
    assert_eq!(judge_on(Target::X86_64, program, object, &[]).0, Status::Agreed);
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
        if let Ok(linked) = load(&damaged, Target::X86_64) {
            prop_assert!(linked.image.code.len() <= phizz_emulators::Region::Code.capacity());
        }
    });
}

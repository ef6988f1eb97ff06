//! Waves: the oracle against planted faults, the interpreter against `llc`, and the generator.

use std::io::Write;
use std::process::{Command, Stdio};

use phizz_compilers::{ENGINE, Llvm};
use phizz_harness::Target;
use phizz_harness::campaign::Series;
use phizz_harness::case::Case;
use phizz_harness::compiler::Counters;
use phizz_harness::compiler::{Compiler, HSA, Support};
use phizz_harness::files::{Check, Checked, Status};
use phizz_harness::setup::Setup;
use phizz_harness::source::Source;
use phizz_harness::tester::Tester;
use phizz_harness::verdict::Problem;
use phizz_ir::{BinaryOp, Builder, Op, Position};
use phizz_programs::generate::{Features, Settings, from_seed};

const WAVES: [Target; 2] = [Target::WAVE32, Target::WAVE64];

const PROGRAM: &str = "
define i8 @f(ptr inreg %shared, ptr %own, i8 %x) {
entry:
  %bias = load i8, ptr %shared
  %sum = add i8 %x, %bias
  %is_odd = trunc i8 %x to i1
  br i1 %is_odd, label %write, label %done
write:
  store i8 %sum, ptr %own
  br label %done
done:
  ret i8 %sum
}";

/// Right code for `PROGRAM` in a wave of 64, with `fault` where only the odd inputs are active.
fn assemble(fault: &str) -> Vec<u8> {
    let text = format!(
        "f: v_mov_b32 v6, 0; global_load_ubyte v7, v6, s[4:5]; s_waitcnt vmcnt(0)
         v_add_nc_u32 v7, v4, v7
         v_and_b32 v8, 1, v4; v_cmp_ne_u32 vcc, 0, v8; s_and_saveexec_b64 s[6:7], vcc
         global_store_byte v[2:3], v7, off; {fault}
         s_mov_b64 exec, s[6:7]; v_lshlrev_b32 v0, 3, v0; global_store_dword v0, v7, s[0:1]
         s_endpgm\n"
    );
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=amdgcn", "-mcpu=gfx1030", "-mattr=+wavefrontsize64", "-filetype=obj"]);
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.expect("llvm-mc-22 is needed; `./run test` installs it");
    child.stdin.take().unwrap().write_all(text.replace(';', "\n").as_bytes()).unwrap();
    child.wait_with_output().unwrap().stdout
}

/// Gives the same object whatever it is asked to compile.
struct Fixed(Vec<u8>);

impl Compiler for Fixed {
    fn name(&self) -> &str {
        "fixed"
    }

    fn support(&self, target: Target) -> Support {
        ENGINE.support(target)
    }

    fn compile(&self, _: &[Case], _: Target, _: &mut Counters) -> Result<Vec<u8>, Problem> {
        Ok(self.0.clone())
    }
}

fn check(text: &str, compiler: &dyn Compiler, target: Target) -> Checked {
    let source = Source::of("f.ll".as_ref(), text.into()).unwrap();
    let check = Check { setup: &Setup::new(compiler), targets: &[target], jobs: 1 };
    check.run(&[source], &|_| {}).unwrap()
}

fn llc(flags: &[String]) -> Llvm {
    Llvm::new("llc-22", flags, Default::default()).unwrap()
}

#[test]
fn right_code_passes_and_an_unknown_instruction_does_not() {
    let status =
        |fault| check(PROGRAM, &Fixed(assemble(fault)), Target::WAVE64).functions[0].status;
    assert_eq!(status("s_nop 0"), Status::Agreed);
    assert_eq!(status("v_cubeid_f32 v9, v9, v9, v9"), Status::Skipped);
}

/// An `llc` that gets the last value that a function stores wrong in one bit.
struct Careless(Llvm);

impl Compiler for Careless {
    fn name(&self) -> &str {
        "careless"
    }

    fn support(&self, target: Target) -> Support {
        self.0.support(target)
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        let mut batch = batch.to_vec();
        for function in batch.iter_mut().flat_map(|case| case.module.functions.values_mut()) {
            let stores = function
                .all_instructions()
                .filter(|&it| matches!(function[it].op, Op::Store { .. }));
            let Some(store) = stores.last().filter(|_| !function.is_artificial) else { continue };
            let value = function[store].operands[0];
            function[store].operands[0] = Builder::new(function, Position::Before(store))
                .binary_constant(BinaryOp::Xor, value, 64);
        }
        self.0.compile(&batch, target, counters)
    }
}

#[test]
fn kernels_and_called_functions_agree_unless_a_fault_is_planted() {
    let text = include_str!("kernels.ll");
    for (target, level) in WAVES.into_iter().zip(["-O2", "-O0"]) {
        let llc = llc(&[level.into()]);
        for (compiler, status) in
            [(&llc as &dyn Compiler, Status::Agreed), (&Careless(llc.clone()), Status::Failed)]
        {
            let report = check(text, compiler, target);
            assert_eq!(report.functions.len(), text.matches("define ").count());
            for function in &report.functions {
                assert_eq!(function.status, status, "{}: {:?}", function.function, function.reason);
            }
        }
    }
}

#[test]
fn a_marker_that_cannot_be_tied_is_no_finding() {
    let text = r#"target triple = "amdgcn-amd-amdhsa"
        define amdgpu_kernel void @f(double %x, double %y) {
          %r = call double @llvm.maximum.f64(double %x, double %y)
          call void asm sideeffect "; use $0", "s"(double %r)
          ret void
        }"#;
    let function = &check(text, &llc(&[]), Target::WAVE32).functions[0];
    assert!(
        function.reason.as_ref().is_some_and(|it| it.contains("marker")),
        "{:?}",
        function.reason
    );
}

#[test]
fn generated_kernels_reach_each_address_space_and_agree() {
    let llc = llc(&["-O2".into(), format!("-mtriple={HSA}")]);
    let settings = llc.support(Target::WAVE32).settings(Target::WAVE32);
    let settings = Settings { size: 60, forced: Features::MEMORY, ..settings };
    let mut cases = (0..2000).map(|index| from_seed(1, index, &settings).numbered(index as usize));
    let kernels = [1, 1, 3, 3, 4, 4, 5, 5].map(|space| {
        let has_space = |case: &Case| case.module.address_spaces().any(|it| it.0 == space);
        cases.find(has_space).expect("some kernel has the space")
    });
    assert!(kernels.iter().all(|case| case.module.functions[case.entry].is_kernel()));
    for verdict in Tester::new(&llc, Target::WAVE32).unwrap().test_together(&kernels).unwrap() {
        assert!(verdict.problem.is_none() && verdict.compared == 3, "{:?}", verdict.problem);
    }
}

#[test]
fn each_planted_fault_is_found() {
    for (fault, symptom, detail) in [
        (
            "v_readlane_b32 s8, v7, 45; s_xor_b32 s8, s8, 1; v_writelane_b32 v7, s8, 45",
            "wrong result",
            "in lane 45:",
        ),
        // Lanes differ within a wave, although the inputs were not written with waves in mind.
        (
            "s_mov_b64 exec, -1; v_readfirstlane_b32 s8, v7; v_mov_b32 v7, s8",
            "wrong result",
            "in lane",
        ),
        // The lanes whose pointer is null stay off.
        (
            "s_not_b64 exec, exec; v_cmpx_ne_u32 0, v3; global_store_byte v[2:3], v7, off",
            "stray write",
            "in lane",
        ),
        ("global_store_byte v[2:3], v6, off", "wrong memory", "in lane"),
        ("global_store_byte v[2:3], v6, off offset:-17", "", "in lane"),
        ("global_store_byte v6, v7, s[4:5] offset:3", "stray write", "of buffer a"),
        ("global_store_byte v6, v6, s[0:1] offset:512", "stray write", "guard byte"),
        ("v_lshrrev_b32 v9, 8, v4; v_add_nc_u32 v7, v7, v9", "wrong result", "in lane"),
        ("s_cbranch_execnz -1", "hang", "did not return"),
        (".long 0xd76d0009, 0x00080200", "illegal-code", "more scalar values"),
        (".long 0xffffffff", "illegal-code", "does not define"),
        // No wait comes before the sum.
        (
            "v_mov_b32 v9, 1; global_load_ubyte v9, v6, s[4:5]; v_add_nc_u32 v7, v4, v9",
            "wrong result",
            "in lane",
        ),
    ] {
        let findings = check(PROGRAM, &Fixed(assemble(fault)), Target::WAVE64).summary.findings;
        let [finding] = &findings[..] else { panic!("{fault} was missed") };
        assert!(
            finding.signature.contains(symptom) && finding.detail.contains(detail),
            "{finding}"
        );
    }
}

/// The reciprocal of 3 is nearest to 0x3eaaaaab, and that of 4 is exactly 0x3e800000.
#[test]
fn a_mismatch_that_hangs_on_a_reciprocals_last_bit_is_neither_a_finding_nor_a_pass() {
    for (divisor, condition, status) in [
        (3, "eq_u32 vcc, 0x3eaaaaab", Status::Skipped),
        (3, "le_u32 vcc, 0x3eaaaaab", Status::Skipped),
        (3, "ge_u32 vcc, 0x3eaaaaab", Status::Skipped),
        (3, "le_u32 vcc, 0x3eaaaaaa", Status::Failed),
        (3, "ge_u32 vcc, 0x3eaaaaac", Status::Failed),
        (4, "eq_u32 vcc, 0x3e800000", Status::Failed),
        (4, "ne_u32 vcc, 0x3e800000", Status::Agreed),
    ] {
        let fault = format!(
            "v_cvt_f32_u32 v9, {divisor}; v_rcp_f32 v9, v9; v_cmp_{condition}, v9
             v_add_co_ci_u32 v7, vcc, 0, v7, vcc"
        );
        let report = check(PROGRAM, &Fixed(assemble(&fault)), Target::WAVE64);
        let function = &report.functions[0];
        let names_cause = function.reason.as_ref().is_some_and(|it| it.contains("last bit"));
        assert_eq!((function.status, names_cause), (status, status == Status::Skipped), "{fault}");
    }
}

#[test]
fn a_result_that_is_wrong_for_every_reciprocal_is_a_finding() {
    let reciprocal = |to, of| format!("v_cvt_f32_u32 {to}, {of}; v_rcp_f32 {to}, {to}");
    let third = reciprocal("v9", 3);
    for (fault, status) in [
        // Each reciprocal gives another wrong value.
        (format!("{third}; v_add_nc_u32 v7, v7, v9"), Status::Failed),
        // One lane is always wrong, and all others only with the nearest reciprocal.
        (
            format!(
                "{third}; v_cmp_eq_u32 vcc, 0x3eaaaaab, v9; v_add_co_ci_u32 v7, vcc, 0, v7, vcc
                 v_readlane_b32 s8, v7, 45; s_add_u32 s8, s8, 9; v_writelane_b32 v7, s8, 45"
            ),
            Status::Failed,
        ),
        // It is right only if the reciprocals of 3 and 6 err differently.
        (
            format!(
                "{third}; {}; v_add_nc_u32 v10, 0x800000, v10; v_cmp_eq_u32 vcc, v9, v10
                 v_add_co_ci_u32 v7, vcc, 0, v7, vcc",
                reciprocal("v10", 6)
            ),
            Status::Skipped,
        ),
    ] {
        let report = check(PROGRAM, &Fixed(assemble(&fault)), Target::WAVE64);
        assert_eq!(report.functions[0].status, status, "{fault}");
    }
}

#[test]
fn llvms_division_of_24_bits_is_skipped_where_the_reciprocal_decides() {
    let text = include_str!("../../../corpus/llvm/amdgpu-24-bit-remainder.ll");
    for target in WAVES {
        let reason = check(text, &llc(&[]), target).functions.remove(0).reason;
        assert!(reason.as_ref().is_some_and(|reason| reason.contains("last bit")), "{reason:?}");
    }
}

#[test]
fn what_a_wave_cannot_have_is_skipped_by_name() {
    let parameters: Vec<_> = (0..17).map(|index| format!("i8 inreg %p{index}")).collect();
    let many = format!("define void @f({}) {{ ret void }}", parameters.join(", "));
    for (text, cause) in [
        ("define void @f(ptr inreg %p) { store i8 1, ptr %p ret void }", "lanes share"),
        // Only some of its inputs can be lanes.
        (
            "define void @f(ptr inreg %p, i1 %c) { br i1 %c, label %a, label %b
             a: store i8 1, ptr %p ret void b: ret void }",
            "lanes share",
        ),
        ("@g = global i8 1 define i8 @f() { %v = load i8, ptr @g ret i8 %v }", "writable global"),
        ("define void @f() { call void @g() ret void } define void @g() { ret void }", "call"),
        (&many, "more than 16"),
        ("define fp128 @f(fp128 %a) { %b = fadd fp128 %a, %a ret fp128 %b }", "needs a runtime"),
        ("define i8 @f(ptr byval(i8) %p) { %v = load i8, ptr %p ret i8 %v }", "byval"),
    ] {
        let report = check(text, &llc(&[]), Target::WAVE32);
        let reason = report.functions[0].reason.as_deref();
        assert!(reason.is_some_and(|reason| reason.contains(cause)), "{text}: {reason:?}");
    }
}

#[test]
fn floats_and_wide_integers_are_passed_through_a_wrapper() {
    let text = "
define <2 x half> @halves(<2 x half> %a, double inreg %b, ptr %c) {
  %narrow = fptrunc double %b to half
  store half %narrow, ptr %c
  %pair = insertelement <2 x half> %a, half %narrow, i32 0
  %quotient = fdiv <2 x half> %pair, %a
  ret <2 x half> %quotient
}
define i200 @wide(i200 %a, float %b) {
  %whole = call i64 @llvm.fptosi.sat(float %b)
  %factor = sext i64 %whole to i200
  %product = mul i200 %a, %factor
  ret i200 %product
}";
    for target in WAVES {
        let statuses = check(text, &llc(&[]), target).functions.into_iter().map(|it| it.status);
        assert_eq!(Vec::from_iter(statuses), [Status::Agreed; 2]);
    }
}

#[test]
fn what_a_release_chooses_to_round_incorrectly_is_skipped() {
    let text = "define float @f(float %a, float %b) { %r = frem float %a, %b ret float %r }";
    let old = Llvm::new("llc-19", &[], Default::default()).unwrap();
    let reason = check(text, &old, Target::WAVE32).functions.remove(0).reason;
    assert!(reason.as_ref().is_some_and(|it| it.contains("inexact before LLVM 22")), "{reason:?}");
    assert_eq!(check(text, &llc(&[]), Target::WAVE32).functions[0].status, Status::Agreed);
}

#[test]
fn a_users_names_and_strings_reach_llc_as_they_are() {
    let text = r#"
@"a constant" = constant [36 x i8] c"ptr @phizz.global.0 = alloca p0 \22 {\00"
@table = constant [1 x ptr] [ptr @"a constant"]
define i8 @"ptr @f"(i5 %ptr, ptr %p0) {
  %text = load ptr, ptr @table
  %index = zext i5 %ptr to i32
  %place = getelementptr i8, ptr %text, i32 %index
  %" = alloca " = load i8, ptr %place
  ret i8 %" = alloca "
}"#;
    assert_eq!(check(text, &llc(&[]), Target::WAVE64).functions[0].status, Status::Agreed);
}

/// Unoptimised code spills, and so reaches private memory in other ways. For it, `llc` cannot select
/// a 16-bit quotient and remainder of the same operands.
#[test]
fn llvms_code_gives_the_references_values() {
    for (target, flags) in WAVES.into_iter().flat_map(|target| [(target, "-O0"), (target, "-O2")]) {
        let llc = llc(&[flags.into()]);
        let series = Series { setup: &Setup::new(&llc), seed: 1, size: 100 };
        let batch: Vec<Case> = (0..40).map(|index| series.case(index, target)).collect();
        let examined =
            phizz_harness::batch::examine(&mut Tester::new(&llc, target).unwrap(), &batch, |at| {
                &batch[at]
            });
        assert!(examined.witnesses.is_empty());
        let verdicts = examined.verdicts.into_iter().map(Option::unwrap);
        let (refused, compiled): (Vec<_>, Vec<_>) =
            (batch.iter().zip(verdicts)).partition(|(_, verdict)| {
                verdict.skip().is_some_and(|it| it.to_string().ends_with("cannot select"))
            });
        assert!(refused.len() <= 2, "{target} {flags}: llc refused {}", refused.len());
        // About one program in a hundred meets a bug of LLVM's. Which ones depends on the generator.
        let (wrong, right): (Vec<_>, Vec<_>) =
            compiled.into_iter().partition(|it| it.1.failure().is_some());
        assert!(
            wrong.len() <= 2,
            "{target} {flags}\n{:?}\n{}",
            wrong[0].1.problem,
            wrong[0].0.to_program()
        );
        for (case, verdict) in right {
            assert_eq!(verdict.problem, None, "{target} {flags}\n{}", case.to_program());
            assert_eq!(verdict.compared as usize, case.trials.len());
        }
    }
}

/// Compiles with `llc`, and then makes every long `v_cndmask_b32` choose by a mask of junk.
struct Damaged(Llvm);

impl Compiler for Damaged {
    fn name(&self) -> &str {
        "damaged"
    }

    fn support(&self, target: Target) -> Support {
        self.0.support(target)
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        const JUNK_MASK: u32 = 100;
        let mut object = self.0.compile(batch, target, counters)?;
        let words = object.as_chunks_mut::<4>().0;
        for index in 1..words.len() {
            if words[index - 1][2..] == [0x01, 0xd5] {
                let operands = u32::from_le_bytes(words[index]) & !(0x1ff << 18);
                words[index] = (operands | JUNK_MASK << 18).to_le_bytes();
            }
        }
        Ok(object)
    }
}

/// The damage shows in lanes that depend on the junk and on where each input lies.
#[test]
fn a_saved_case_replays_the_same_wave() {
    let (compiler, target) = (Damaged(llc(&[])), Target::WAVE64);
    let series = Series { setup: &Setup::new(&compiler), seed: 2, size: 60 };
    let mut tester = Tester::new(&compiler, target).unwrap();
    let mut replayed = 0;
    for case in (0..12).map(|index| series.case(index, target)) {
        let verdict = tester.test(&case);
        let Some(failure) = verdict.failure() else { continue };
        let findings = check(&case.to_program().to_string(), &compiler, target).summary.findings;
        let lane = |detail: &str| detail.split(':').next().map(String::from);
        assert_eq!(lane(&findings[0].detail), lane(&failure.detail));
        replayed += 1;
    }
    assert!(replayed >= 3, "{replayed} failures");
}

#[test]
fn programs_are_one_function_with_distinct_inputs_that_mostly_runs() {
    const COUNT: u64 = 1500;
    let settings = Settings { target: Target::WAVE32, ..Settings::default() };
    let (mut total, mut executed, mut distinct, mut flag_phis) = (0, 0, 0, 0);
    for case in (0..COUNT).map(|index| from_seed(1, index, &settings)) {
        phizz_ir::validate(&case.module).unwrap();
        assert_eq!((case.module.functions.len(), case.dropped_inputs), (1, 0));
        assert!(case.module.globals.values().all(|global| global.read_only));
        let function = &case.module.functions[case.entry];
        let nodes = function.all_instructions().map(|value| &function[value]);
        flag_phis += nodes
            .filter(|node| node.op == phizz_ir::Op::Phi && node.ty == phizz_ir::Type::BOOL)
            .count();
        total += case.module.instruction_count();
        executed += case.executed_instructions as usize;
        let inputs: std::collections::HashSet<_> = case.trials.iter().map(|it| &it.input).collect();
        distinct += usize::from(inputs.len() >= 16);
    }
    println!("{total} instructions, {executed} executed, {flag_phis} Boolean phis");
    assert_eq!(distinct as u64, COUNT);
    assert!(executed * 10 > total * 9 && flag_phis as u64 > 3 * COUNT);
}

//! Calls into small pieces of assembly, each with one planted error or none.

use super::{LLVM_MC, run_tool};
use crate::sve::SveExecutor;
use crate::{Access, AddressMap, Argument, Call, CallError, Executor, Image, PrefixError, Region};

const CODE: u64 = Region::Code.base();
const BUFFERS: u64 = Region::Buffers.base();
/// Where a function under the SVE convention starts.
const CALLEE: u64 = CODE + 0x40;

/// Loads instructions, which `;` separates, and a return.
fn load(assembly: &str, length: u32) -> SveExecutor {
    let source = format!("{assembly}; ret");
    let object = run_tool(&[&LLVM_MC[..], &["-filetype=obj"]].concat(), source.as_bytes());
    assert!(object.status.success(), "{}", String::from_utf8_lossy(&object.stderr));
    let code =
        run_tool(&["llvm-objcopy-22", "--dump-section=.text=-", "-", "/dev/null"], &object.stdout);
    let (functions, vector_functions) = (vec![CODE, CALLEE], vec![CALLEE]);
    let mut executor = super::executor();
    executor.set_vector_length(length);
    let cpu = phizz_platform::Target::SVE.machine.cpu().unwrap();
    let routine = cpu.routine("strlen", &Default::default());
    let imports = vec![crate::Import { name: "strlen".into(), routine }];
    executor.load(&Image {
        code: code.stdout,
        functions,
        vector_functions,
        imports,
        ..Image::default()
    });
    executor
}

fn call(executor: &mut SveExecutor, arguments: &[u64], seed: u64) -> Result<u64, CallError> {
    let arguments: Vec<_> = arguments.iter().map(|&bits| Argument { bits, width: 64 }).collect();
    let call = Call { entry: CODE, arguments: &arguments, buffers: b"phizz\0..", fuel: 1000, seed };
    executor.call(&call).map(|returned| returned.result)
}

fn strlen() -> u64 {
    AddressMap::Low.import_address(0)
}

fn run(assembly: &str) -> Result<u64, CallError> {
    call(&mut load(assembly, 384), &[BUFFERS], 1)
}

fn calling(callee: &str) -> String {
    format!("mov x9, lr; bl 1f; ret x9; .org 0x40; 1: {callee}")
}

#[test]
fn all_sixteen_lengths_run() {
    let mut executor = load("index z0.h, 1, 1; ptrue p0.h; uaddv d0, p0, z0.h; fmov x0, d0", 128);
    for lanes in (8..=128).step_by(8) {
        executor.set_vector_length(16 * lanes as u32);
        assert_eq!(call(&mut executor, &[], 0), Ok(lanes * (lanes + 1) / 2));
    }
}

#[test]
fn arguments_arrive_in_registers_and_on_the_stack() {
    let arguments = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512];
    assert_eq!(call(&mut load("ldr x0, [sp, 8]; add x0, x0, x7", 128), &arguments, 0), Ok(640));
}

#[test]
fn whatever_is_undefined_holds_repeatable_junk() {
    for assembly in [
        "mov x0, x17",
        "cset x0, eq",
        "ptrue p0.d; lastb x0, p0, z31.d",
        "cntp x0, p15, p15.b",
        "mov x1, sp; ldur x0, [x1, -8]",
        // A library function need keep no predicate.
        "str lr, [sp, -16]!; ptrue p0.d; blr x1; ldr lr, [sp], 16; cntp x0, p0, p0.d",
    ] {
        let mut executor = load(assembly, 2048);
        let arguments = [BUFFERS, strlen()];
        let mut results =
            || (0..16).map(|seed| call(&mut executor, &arguments, seed).unwrap()).collect();
        let (first, again): (Vec<u64>, Vec<u64>) = (results(), results());
        assert!(first == again && first.iter().any(|&result| result != first[0]), "{assembly}");
    }
}

#[test]
fn each_fault_is_seen() {
    let clobbered = |register: &str| CallError::ClobberedRegister { register: register.into() };
    let scalable =
        |register: &str| CallError::ClobberedScalableRegister { register: register.into() };
    let unsupported = |word: &str| CallError::Unsupported(format!("the instruction {word}"));
    let prefix = |offset, error| CallError::IllegalPrefix { offset, error };
    let cases = [
        ("mov x28, 0", clobbered("x28")),
        ("mov z15.b, 0", clobbered("d15")),
        (&calling("mov z23.b, 0"), scalable("z23")),
        (&calling("fmov d8, d8"), scalable("z8")),
        (&calling("pfalse p4.b"), scalable("p4")),
        ("addvl sp, sp, -1", CallError::UnbalancedStack { bytes: -48 }),
        ("addpl sp, sp, -1; bl 1f; .org 0x40; 1:", CallError::MisalignedStack),
        ("addpl sp, sp, -4; str z0, [sp, -1, mul vl]", CallError::MisalignedStackAccess),
        ("str x0, [sp, -8]!; ldr x0, [sp], 8", CallError::MisalignedStackAccess),
        ("nop; ldp x0, x1, [sp, -16]", CallError::LoadBelowStack { offset: 4 }),
        (
            ".inst 0xffffffff",
            CallError::IllegalInstruction { offset: 0, rule: crate::rules::UNDEFINED },
        ),
        ("b .", CallError::OutOfFuel { blocks: 1000 }),
        ("nop; brk 1", CallError::Trap { offset: 4 }),
        ("str p0, [sp]", CallError::CallerFrameWrite { distance: 0 }),
        (
            "ptrue p0.s, vl3; mov z0.b, 0; st1w z0.s, p0, [x0]",
            CallError::StrayWrite { address: BUFFERS + 8 },
        ),
        ("mov x0, 0; ldr z0, [x0]", CallError::WildAccess { access: Access::Read, address: 0 }),
        ("br x0", CallError::WildAccess { access: Access::Fetch, address: BUFFERS }),
        ("frecpe z0.h, z0.h", unsupported("0x654e3000")),
        ("movprfx z0, z1; frecpx z0.h, p0/m, z2.h", unsupported("0x654ca040")),
        // The assembler would refuse these pairs. The second is never reached.
        (".inst 0x0420bc20; .inst 0x04800000", prefix(0, PrefixError::DestinationIsSource)),
        ("nop; ret; .inst 0x0420bc20", prefix(8, PrefixError::NotPrefixable)),
    ];
    for (assembly, error) in cases {
        assert_eq!(run(assembly), Err(error), "{assembly}");
    }
}

#[test]
fn right_code_is_not_faulted() {
    let spill = "addvl sp, sp, -1; str z9, [sp]; mov z9.b, 0; ldr z9, [sp]; addvl sp, sp, 1";
    for assembly in [
        "mov z16.b, 0; fmov d8, d8; pfalse p15.b; mov x0, 7",
        "pfalse p0.b; mov x0, 7; ld1d z0.d, p0/z, [x0]; st1d z0.d, p0, [x0]",
        &calling(&format!("{spill}; mov z24.b, 0; pfalse p3.b; mov x0, 7")),
    ] {
        assert_eq!(run(assembly), Ok(7), "{assembly}");
    }
}

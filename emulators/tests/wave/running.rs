//! What runs show that compiled programs seldom do: junk, masks at their edges, and faults.

use phizz_emulators::wave::{Dispatch, Estimate, Instruction, Launch, WaveExecutor, WaveSize};
use phizz_emulators::{Argument, CallError, Image, Region};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::{SIZES, assemble};

/// Stores `v4` as the low half of each lane's result.
const EPILOGUE: &str = "s_mov_b64 exec, -1
    v_lshlrev_b32 v0, 3, v0
    global_store_dword v0, v4, s[0:1]
    s_endpgm";

/// Each lane has its number as one argument of 8 bits.
fn launch(executor: &mut WaveExecutor, code: Vec<u8>, seed: u64) -> Result<Vec<u32>, CallError> {
    let lanes = executor.lanes();
    executor.load(&Image { code, constants: vec![7; 16], ..Image::default() });
    let divergent: Vec<_> = (0..lanes as u64).map(|bits| Argument { bits, width: 8 }).collect();
    let (_, results) = executor.launch(&Launch {
        entry: Region::Code.base(),
        results: Region::Buffers.base(),
        uniform: &[Argument { bits: Region::Constants.base(), width: 64 }],
        divergent: &divergent,
        buffers: &vec![0; 8 * lanes],
        fuel: 50,
        seed,
        estimate: Estimate::Nearest,
    })?;
    Ok(results.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes) as u32).collect())
}

fn run(text: &str, size: WaveSize, seed: u64) -> Result<Vec<u32>, CallError> {
    let (code, complaints) = assemble(&format!("{}\n{EPILOGUE}", text.replace(';', "\n")), size);
    assert_eq!(complaints, "");
    launch(&mut WaveExecutor::new(size).unwrap(), code.concat(), seed)
}

#[test]
fn what_was_never_set_is_junk_that_the_seed_chooses() {
    let texts = [
        "s_nop 0",
        "v_mov_b32 v4, s40",
        "v_lshrrev_b32 v4, 8, v2",
        "v_lshlrev_b32 v1, 12, v0; global_load_dword v4, v1, s[2:3] offset:2044; s_waitcnt vmcnt(0)",
    ];
    for (text, size) in texts.into_iter().zip(SIZES.into_iter().cycle()) {
        let [first, again, other] = [1, 1, 2].map(|seed| run(text, size, seed).unwrap());
        assert!(first == again && first != other, "{text}");
    }
}

#[test]
fn both_ways_to_the_private_aperture_agree() {
    let [old, new] = [
        "s_getreg_b32 s8, hwreg(15, 0, 16); v_lshlrev_b32 v4, 16, s8",
        "s_mov_b64 s[8:9], src_private_base; v_mov_b32 v4, s9",
    ]
    .map(|text| run(text, WaveSize::Wave32, 0).unwrap());
    assert_eq!(old, new);
}

/// Each starts with 5 in the lane's result, and ends with what is there plus 256 times the old value.
#[test]
fn atomics_update_memory_and_give_the_old_value() {
    for (name, operands, new) in [
        ("swap", "9", 9),
        ("cmpswap", "9, 5", 9),
        ("cmpswap", "5, 9", 5),
        ("add", "9", 14),
        ("sub", "3", 2),
        ("csub", "9", 0),
        ("smin", "-1", u32::MAX),
        ("umin", "-1", 5),
        ("smax", "-1", 5),
        ("inc", "5", 0),
        ("inc", "6", 6),
        ("dec", "3", 3),
        ("dec", "5", 4),
        ("fmin", "0x80000000", 0x8000_0000),
        ("fmax", "0x7fc00000", 5),
        ("fmax", "0x7f800001", 0x7fc0_0001),
    ] {
        let (first, second) = operands.split_once(", ").unwrap_or((operands, "0"));
        let data = if name == "cmpswap" { "v[6:7]" } else { "v6" };
        let text = format!(
            "v_lshlrev_b32 v1, 3, v0; v_mov_b32 v5, 5; global_store_dword v1, v5, s[0:1]
             v_mov_b32 v6, {first}; v_mov_b32 v7, {second}
             global_atomic_{name} v8, v1, {data}, s[0:1] glc; global_load_dword v4, v1, s[0:1]
             s_waitcnt vmcnt(0); v_lshl_add_u32 v4, v8, 8, v4"
        );
        assert_eq!(
            run(&text, WaveSize::Wave32, 0),
            Ok(vec![new.wrapping_add(5 << 8); 32]),
            "{name}"
        );
    }
}

/// What each of 70 work-items leaves in `v4`, in a kernel with 512 bytes of LDS.
fn dispatch(text: &str) -> Vec<u32> {
    let text = format!(
        "s_load_dwordx2 s[0:1], s[0:1]; v_lshlrev_b32 v1, 2, v0; s_waitcnt lgkmcnt(0); {text}
         global_store_dword v1, v4, s[0:1]; s_endpgm"
    );
    let (code, complaints) = assemble(&text.replace(';', "\n"), WaveSize::Wave32);
    assert_eq!(complaints, "");
    // It asks for the address of the arguments, and then the position of the work-group.
    let (mut descriptor, entry) =
        ([0u32; 16], Region::Code.base() as i64 - Region::Constants.base() as i64);
    (descriptor[0], descriptor[4], descriptor[5]) = (512, entry as u32, (entry >> 32) as u32);
    (descriptor[13], descriptor[14]) = (2 << 1 | 1 << 7, 1 << 3 | 1 << 10);
    let constants = descriptor.into_iter().flat_map(u32::to_le_bytes).collect();
    let mut executor = WaveExecutor::new(WaveSize::Wave32).unwrap();
    executor.load(&Image { code: code.concat(), constants, ..Image::default() });
    let dispatch = Dispatch {
        descriptor: Region::Constants.base(),
        arguments: &Region::Buffers.base().to_le_bytes(),
        size: [70, 1, 1],
        position: [9, 0, 0],
        buffers: &[0; 4 * 70],
        fuel: 50,
        seed: 0,
        estimate: Estimate::Nearest,
    };
    let (_, results) = executor.dispatch(&dispatch).unwrap();
    results.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

#[test]
fn the_lds_holds_a_groups_share_and_its_loads_need_their_wait() {
    let read = "v_add_nc_u32 v2, s2, v0; v_mov_b32 v4, 1; ds_write_b32 v1, v2; ds_read_b32 v4, v1";
    let stored = Vec::from_iter(9..79);
    assert_eq!(dispatch(&format!("{read}; s_waitcnt lgkmcnt(0)")), stored);
    assert_eq!(dispatch(&format!("{read}; ds_write_b32 v1, v1; s_waitcnt lgkmcnt(1)")), stored);
    assert_eq!(dispatch(&format!("{read}; s_waitcnt vmcnt(0) lgkmcnt(1)")), [1; 70]);
    assert_eq!(dispatch(&format!("{read} offset:512; s_waitcnt lgkmcnt(0)")), [0; 70]);
}

#[test]
fn inactive_lanes_keep_their_values_and_give_zeros_to_masks() {
    let text = "v_mov_b32 v4, 9; s_mov_b64 exec, 6; v_mov_b32 v4, 1; v_cmp_le_u32 s[8:9], 0, v0
        v_writelane_b32 v4, s8, 40; v_readlane_b32 s10, v0, 33; v_writelane_b32 v4, s10, 0";
    let lanes = run(text, WaveSize::Wave64, 0).unwrap();
    assert_eq!((&lanes[..4], lanes[40]), (&[33, 1, 1, 9][..], 6));
}

#[test]
fn a_wave_of_32_ignores_the_upper_halves_of_masks() {
    let text = "v_mov_b32 v4, 1; s_mov_b32 vcc_lo, 0; s_mov_b32 vcc_hi, 1; s_cbranch_vccz 1
        s_trap 2; s_mov_b32 exec_lo, 0; s_cbranch_execz 1; s_trap 2";
    assert_eq!(run(text, WaveSize::Wave32, 0), Ok(vec![1; 32]));
}

#[test]
fn a_half_result_leaves_the_other_half_alone() {
    let text = "v_mov_b32 v4, 0x1234ffff; v_add_nc_u16 v4, v4, 2";
    assert_eq!(run(text, WaveSize::Wave32, 0), Ok(vec![0x1234_0001; 32]));
}

/// `llc` leaves the mode alone unless it is told to flush subnormals or to round another way.
#[test]
fn the_mode_decides_rounding_subnormals_and_signalling_nans() {
    let (sum, least) = ("v_mov_b32 v1, 1; v_add_f32 v4, -1.0, v1", "v_mul_f32 v4, 1, 2.0");
    let halved = "v_mul_f32 v4, 0x800000, 0.5";
    let narrowed = "v_mov_b32 v4, 0; v_cvt_f16_f32 v4, 0x3f800001";
    let (signalling, doubled) = ("v_min_f32 v4, 0x7f800001, 1.0", "v_add_f32 v4, 1.0, 1.0 mul:2");
    let without_ieee = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0";
    let clamped = "v_mul_f32 v4, 0x7fc00000, 1.0 clamp";
    for (setting, text, value) in [
        ("", sum, 0xbf80_0000),
        ("s_round_mode 1", sum, 0xbf7f_ffff),
        ("s_round_mode 2", sum, 0xbf80_0000),
        ("s_round_mode 3", sum, 0xbf7f_ffff),
        ("s_round_mode 12", sum, 0xbf80_0000),
        ("s_round_mode 2", "v_sub_f32 v4, 1.0, 1.0", 0x8000_0000),
        ("s_round_mode 1", narrowed, 0x3c00),
        ("s_round_mode 4", narrowed, 0x3c01),
        ("", least, 2),
        ("s_denorm_mode 3", least, 2),
        ("s_denorm_mode 14", least, 0),
        ("s_denorm_mode 14", halved, 0x40_0000),
        ("s_denorm_mode 13", halved, 0),
        ("", "v_rcp_f32 v4, 0x7f000000", 0),
        ("", signalling, 0x7fc0_0001),
        (without_ieee, signalling, 0x3f80_0000),
        ("s_denorm_mode 0", doubled, 0x4000_0000),
        (without_ieee, doubled, 0x4000_0000),
        (without_ieee, &format!("s_denorm_mode 0; {doubled}"), 0x4080_0000),
        ("", clamped, 0),
        ("s_mov_b32 s8, 0; s_setreg_b32 hwreg(HW_REG_MODE, 8, 1), s8", clamped, 0x7fc0_0000),
        ("s_round_mode 6", "s_getreg_b32 s8, hwreg(HW_REG_MODE, 2, 4); v_mov_b32 v4, s8", 13),
    ] {
        let text = format!("{setting}; {text}");
        assert_eq!(run(&text, WaveSize::Wave32, 0), Ok(vec![value; 32]), "{text}");
    }
}

#[test]
fn packed_instructions_choose_each_halfs_operands() {
    for (text, value) in [
        ("v_pk_add_u16 v4, v1, 1", 0x4000_3c01),
        ("v_pk_add_u16 v4, v1, -1", 0x3fff_3bff),
        ("v_pk_add_f16 v4, v1, 1.0", 0x4000_4000),
        ("v_pk_add_f16 v4, v1, 1.0 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[0,1]", 0x0000_4200),
        ("v_pk_sub_u16 v4, 0x50000001, v1 clamp", 0x1000_0000),
        (
            "v_mov_b32 v4, 7; v_fma_mixhi_f16 v4, v1, -v1, 1.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]",
            0xbc00_0007,
        ),
        ("v_dot4_i32_i8 v4, v1, -1, 0", -0x7c_i32 as u32),
        ("v_dot2_u32_u16 v4, v1, 0x20001, 3", 0xbc03),
    ] {
        // The halves 1 and 2.
        let text = format!("v_mov_b32 v1, 0x40003c00; {text}");
        assert_eq!(run(&text, WaveSize::Wave32, 0), Ok(vec![value; 32]), "{text}");
    }
}

/// Each byte of the constants is 7.
#[test]
fn a_load_arrives_only_when_a_wait_demands_it() {
    let vectors = "v_mov_b32 v1, 0; v_mov_b32 v5, 1; v_mov_b32 v6, 2
        global_load_ubyte v5, v1, s[4:5]; global_load_ubyte v6, v1, s[4:5]";
    let scalar = "s_mov_b32 s8, 1; s_load_dword s8, s[4:5], 0";
    for (loads, wait, sum, value) in [
        (vectors, "lgkmcnt(0)", "v5, v6", 1 + 2),
        (vectors, "vmcnt(1)", "v5, v6", 7 + 2),
        (vectors, "vmcnt(0)", "v5, v6", 7 + 7),
        (scalar, "vmcnt(0)", "s8, 0", 1),
        (scalar, "lgkmcnt(0)", "s8, 0", 0x0707_0707),
    ] {
        let text = format!("{loads}; s_waitcnt {wait}; v_add_nc_u32 v4, {sum}");
        assert_eq!(run(&text, WaveSize::Wave32, 0), Ok(vec![value; 32]), "{text}");
    }
}

#[test]
fn each_kind_of_fault_is_named() {
    for (text, kind) in [
        ("s_branch -1", "out-of-fuel"),
        ("s_branch 999", "wild-access"),
        ("s_trap 2", "trap"),
        ("ds_read_b32 v4, v0", "unsupported"),
        ("v_mov_b32 v3, 0; global_load_dword v4, v[2:3], off", "wild-access"),
        ("global_store_byte v0, v0, s[4:5]", "read-only-write"),
        ("global_store_byte v0, v0, s[0:1] offset:600", "stray-write"),
        ("global_store_byte v0, v0, s[2:3]", "stray-write"),
    ] {
        let error = run(text, WaveSize::Wave64, 0).unwrap_err();
        assert_eq!(phizz_emulators::CallErrorKind::from(&error).to_string(), kind, "{text}");
    }
    // `v_add3_u32 v4, s0, s1, s2`, which no assembler writes; no encoding; and no opcode.
    for words in [[0xd76d_0004u32, 0x0008_0200], [0xffff_ffff, 0], [0xbfff_0000, 0]] {
        let code = words.map(u32::to_le_bytes).concat();
        let error = launch(&mut WaveExecutor::new(WaveSize::Wave32).unwrap(), code, 0).unwrap_err();
        assert!(matches!(error, CallError::IllegalInstruction { offset: 0, .. }));
    }
}

/// Most bytes stop at their first word, so the runs keep only what decodes, and go on past faults.
#[test]
fn no_bytes_make_the_interpreter_panic_or_hang() {
    let config = Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let samples = crate::decoder::samples();
    for size in SIZES {
        let decoded = samples.iter().filter_map(|bytes| {
            Some(bytes[..Instruction::decode(bytes, size).ok()?.length.into()].to_vec())
        });
        let piece = prop_oneof![
            30 => prop::sample::select(decoded.collect::<Vec<_>>()),
            1 => prop::collection::vec(any::<u8>(), 0..13),
        ];
        let executor = std::cell::RefCell::new(WaveExecutor::new(size).unwrap());
        let programs = (prop::collection::vec(piece, 0..60), any::<u64>());
        let property = |(pieces, seed): (Vec<Vec<u8>>, u64)| {
            for start in 0..pieces.len() {
                let run = || launch(&mut executor.borrow_mut(), pieces[start..].concat(), seed);
                prop_assert_eq!(run(), run());
            }
            Ok(())
        };
        TestRunner::new(config.clone()).run(&programs, property).unwrap();
    }
}

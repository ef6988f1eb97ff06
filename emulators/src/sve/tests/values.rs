//! Each instruction leaves the whole machine as QEMU does.

use std::sync::LazyLock;

use super::{LLVM_MC, disassemble, pick, run_tool, variants};
use crate::sve::decode::Form;
use crate::sve::{float, lanes};
use crate::{Argument, Call, Executor, Image, Junk, Region};

const CODE: u64 = Region::Code.base();
const STATE: u64 = Region::Buffers.base();
const STATE_BYTES: usize = 3 * 4096;
/// Where the driver keeps each part of the state.
const FLAGS: usize = 256;
const PREDICATES: usize = 1024 + 8192;
const POINTER: u64 = STATE + 0x2800;
const FIRST_SLOT: usize = 0x1000;
const NOP: u64 = 0xd503_201f;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4b;

/// Gives a lane of some width.
type Draw = fn(&mut Junk, u32) -> u64;

fn integer(junk: &mut Junk, width: u32) -> u64 {
    let (random, least, width) = (junk.word(), 1 << (width - 1), u64::from(width));
    let edge: u64 = pick(junk, &[0, 0, least, width, 1 << (random % width), random % width]);
    let near = edge.wrapping_add(pick(junk, &[0, 0, 1, u64::MAX]));
    pick(junk, &[near, near, near.wrapping_neg(), random])
}

fn floating(junk: &mut Junk, width: u32) -> u64 {
    let (random, number) = (junk.word(), |value| float::round(value, width));
    let (infinity, payload) = (number(f64::INFINITY), random % 0x3f_ffff + 1);
    let payload = if width == 16 { random % 0x1ff + 1 } else { payload };
    let (signalling, quiet) = (infinity | payload, float::default_nan(width) | payload);
    let special = pick(junk, &[0, 0, infinity, signalling, quiet, quiet, infinity - 1, payload]);
    let (half, power) =
        (number((random % 9) as f64 / 2.0), number((1u128 << (random % 66)) as f64));
    let ordinary = pick(junk, &[half, power, power - 1, number(1.0) + payload, random]);
    pick(junk, &[special, ordinary]) ^ pick(junk, &[0, float::sign_bit(width)])
}

/// A state with lanes of one kind, and predicates that are empty, full, sparse, dense and even.
fn state(junk: &mut Junk, length: usize, size: u32, lane: Draw) -> Vec<u8> {
    let mut state = vec![0; STATE_BYTES];
    for index in 0..STATE_BYTES >> size {
        lanes::set(&mut state, size, index, lane(junk, 8 << size));
    }
    lanes::set(&mut state, 3, FLAGS / 8, junk.word() & 0xf000_0000);
    for predicate in state[PREDICATES..].chunks_mut(length / 64).take(16) {
        let kind = junk.word() as usize % 8;
        for byte in predicate {
            let [a, b, c, d, ..] = junk.word().to_le_bytes();
            *byte = [0, 0xff, 0xff, a & b & c & d, a | b, a | b, a, a][kind];
        }
    }
    state
}

/// The states for every instruction, and those in which general registers hold addresses. For any
/// two registers, one of the latter has a pointer in the first and a small index in the second.
fn states(length: usize) -> [Vec<Vec<u8>>; 2] {
    let junk = &mut Junk::new(length as u64);
    let mut plain = [0, 1, 2, 3, 3].map(|size| state(junk, length, size, integer)).to_vec();
    plain.extend([1, 1, 2, 3].map(|size| state(junk, length, size, floating)));
    let mut with = |register: &dyn Fn(usize) -> u64| {
        let mut state = state(junk, length, 3, |junk, _| junk.word());
        (0..32).for_each(|number| lanes::set(&mut state, 3, number, register(number)));
        state
    };
    let mut addresses = vec![with(&|_| CODE)];
    for (bit, value) in (0..5).flat_map(|bit| [(bit, 0), (bit, 1)]) {
        addresses.push(with(&|number| match number >> bit & 1 == value {
            true => POINTER + 16 * number as u64,
            false => (number as u64).wrapping_sub(if bit == 4 { 20 } else { 0 }),
        }));
    }
    // For gathers and scatters, vectors hold small offsets, or addresses.
    let vectors: [(u32, Draw); 5] = [
        (3, |junk, _| (junk.word() % 64).wrapping_sub(16)),
        (3, |junk, _| junk.word() << 32 | (junk.word() % 64)),
        (2, |junk, _| (junk.word() % 64).wrapping_sub(16)),
        (3, |junk, _| POINTER + junk.word() % 256),
        (2, |junk, _| CODE + junk.word() % 256),
    ];
    for (size, lane) in vectors {
        let mut state = state(junk, length, size, lane);
        (0..32).for_each(|number| lanes::set(&mut state, 3, number, POINTER + 16 * number as u64));
        junk.fill(&mut state[PREDICATES + 512..]);
        addresses.push(state);
    }
    [plain, addresses]
}

/// After these NEON instructions, QEMU 7.2 fails to clear the rest of the Z register.
const LEFT_UNCLEARED: &str = "ld1 |addp v|saddlp|uaddlp|rev32 v|rev64 v|sshll |sshll2|ushll |ushll2|\
    faddp v|fmaxp v|fminp v|fmaxnmp v|fminnmp v|fcvtl |fcvtl2";

/// In long vectors, QEMU 7.2 takes the doublewords that UQXTNB and UQXTNT narrow for signed.
fn is_wrong_in_qemu(word: u32, length: usize) -> bool {
    word & 0xffff_f800 == 0x4560_4800 && length > 128
}

/// Four instructions that start with `word`. The third is for QEMU alone.
fn slot(word: u32, text: &str) -> String {
    let register = word & 31;
    let second = if text.starts_with("movprfx") {
        let lanes = format!("z{register}.{}", ['b', 'h', 's', 'd'][word as usize >> 22 & 3]);
        format!("lsl {lanes}, p{}/m, {lanes}, 0", word >> 10 & 7)
    } else {
        // This shows whether a branch was taken.
        "eor x17, x17, 1".into()
    };
    let third = match LEFT_UNCLEARED.split('|').any(|name| text.starts_with(name)) {
        true => format!("mov v{register}.16b, v{register}.16b"),
        false => "nop".into(),
    };
    format!(".inst {word}\n{second}\n{third}\nb finish\n")
}

/// Makes a direct branch reach the last instruction of a slot.
fn aim_branch(word: &mut u32) {
    match *word >> 24 {
        0x14..=0x17 | 0x94..=0x97 => *word |= 3,
        0x54 | 0x34..=0x37 | 0xb4..=0xb7 => *word |= 3 << 5,
        _ => {}
    }
}

/// The driver with a slot for each word, as an executable and as an image.
struct Batch {
    variants: Vec<Vec<u32>>,
    executable: Vec<u8>,
    image: Image,
}

static BATCH: LazyLock<Batch> = LazyLock::new(|| {
    let junk = &mut Junk::new(1);
    let variants = Form::all().flat_map(|form| {
        // A form with few variants has room for more operands. Many accesses of memory are wild.
        let count = (32 >> form.bits("os").count_ones().min(4)).min(12);
        variants(form, if form.bits("t") == 0 { count } else { 6 * count }, junk)
    });
    let mut variants: Vec<_> = variants.collect();
    variants.iter_mut().flatten().for_each(aim_branch);
    let symbols = [
        ("STATE", STATE),
        ("STATE_BYTES", STATE_BYTES as u64),
        ("ALL_STATES_BYTES", states(128).concat().concat().len() as u64),
        ("SAVED", Region::Globals.base()),
        ("RUNTIME", Region::Runtime.base()),
        ("RUNTIME_BYTES", Region::Runtime.capacity() as u64),
        ("INPUT", 0x6000_0000),
        ("MULTIPLIER", MULTIPLIER),
    ];
    let mut source = symbols.map(|(name, value)| format!(".set {name}, {value}\n")).concat();
    source += include_str!("driver.s");
    let words = variants.concat();
    source.extend(words.iter().zip(disassemble(&words)).map(|(&word, text)| slot(word, &text)));
    let folder = tempfile::tempdir().unwrap();
    let [object, linked, code] =
        ["object", "linked", "code"].map(|name| format!("{}/{name}", folder.path().display()));
    for command in [
        &[&LLVM_MC[..], &["-filetype=obj", "-o", &object]].concat()[..],
        &["aarch64-linux-gnu-ld", &format!("-Ttext={CODE:#x}"), &object, "-o", &linked],
        &["aarch64-linux-gnu-objcopy", "-O", "binary", &linked, &code],
    ] {
        let output = run_tool(command, source.as_bytes());
        assert!(output.status.success(), "{:.3000}", String::from_utf8_lossy(&output.stderr));
    }
    let [executable, mut code] = [linked, code].map(|path| std::fs::read(path).unwrap());
    for slot in code[FIRST_SLOT..].chunks_mut(16) {
        lanes::set(slot, 2, 2, NOP);
    }
    Batch { variants, executable, image: Image { code, globals: vec![0; 256], ..Image::default() } }
});

fn hash(state: &[u8]) -> u64 {
    let words = state.as_chunks().0.iter().rev().map(|&word| u64::from_le_bytes(word));
    words.fold(0, |hash, word| (word ^ hash.rotate_right(29)).wrapping_mul(MULTIPLIER))
}

fn under_qemu(length: usize, input: &[u8]) -> std::process::Output {
    use std::os::unix::fs::PermissionsExt;
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&file, &BATCH.executable).unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o700)).unwrap();
    let processor = format!("max,sve-default-vector-length={}", length / 8);
    run_tool(&["qemu-aarch64", "-cpu", &processor, file.to_str().unwrap()], input)
}

fn agrees_at(length: usize) {
    let mut executor = super::executor();
    executor.set_vector_length(length as u32);
    executor.load(&BATCH.image);
    let [plain, addresses] = states(length);
    let all = [&plain[..], &addresses].concat();
    let (mut input, mut ours, mut slot) = (all.concat(), Vec::new(), CODE + FIRST_SLOT as u64);
    let mut never_run = Vec::new();
    for variant in &BATCH.variants {
        let before = ours.len();
        for &word in variant {
            let mut has_faulted = false;
            for (index, buffers) in all.iter().enumerate() {
                if index == plain.len() && !has_faulted {
                    break;
                }
                let arguments = &[Argument { bits: slot, width: 64 }];
                let call = Call { entry: CODE + 0x400, arguments, buffers, fuel: 8, seed: 0 };
                // A wild address or branch would stop QEMU.
                let Ok(returned) = executor.call(&call) else {
                    has_faulted = true;
                    continue;
                };
                ours.push((word, hash(returned.buffers)));
                input.extend((slot | ((index * STATE_BYTES) as u64) << 32).to_le_bytes());
            }
            slot += 16;
        }
        never_run.extend((ours.len() == before).then_some(variant[0]));
    }
    let output = under_qemu(length, &input);
    let theirs = output.stdout.as_chunks().0;
    if let Some(&(word, _)) = ours.get(theirs.len()) {
        panic!("QEMU ended with {} at {:?}", output.status, disassemble(&[word]));
    }
    let differing =
        ours.iter().zip(theirs).filter(|(ours, theirs)| ours.1.to_le_bytes() != **theirs);
    let mut differing: Vec<_> = differing.map(|(ours, _)| ours.0).collect();
    differing.dedup();
    differing.retain(|&word| !is_wrong_in_qemu(word, length));
    assert!(differing.is_empty(), "QEMU differs on\n{}", disassemble(&differing).join("\n"));
    assert!(never_run.is_empty(), "these always faulted\n{}", disassemble(&never_run).join("\n"));
    println!("{} runs of {} variants agree", ours.len(), BATCH.variants.len());
}

#[test]
fn every_form_agrees_with_qemu_at_128_bits() {
    agrees_at(128);
}

#[test]
fn every_form_agrees_with_qemu_at_384_bits() {
    agrees_at(384);
}

#[test]
fn every_form_agrees_with_qemu_at_2048_bits() {
    agrees_at(2048);
}

//! Each operation on floats against the host's arithmetic and C library, which `host.c` runs.

use std::fmt::Write;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use phizz_ir::float::{Answer, Calculation, FloatForm, FloatOp, FloatPredicate, Format};
use phizz_ir::{Sign, Type, Wide, mask, sign_extend};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

/// Those that the host has no function for. Other tests define them.
const NOT_ON_HOST: [FloatOp; 6] = {
    use FloatOp::*;
    [FPToSISat, FPToUISat, IsClass, Fence, ToHalfBits, FromHalfBits]
};

fn host_formats() -> impl Iterator<Item = Format> {
    let exists = |format: &Format| *format != Format::Extended || cfg!(target_arch = "x86_64");
    Format::VARIANTS.iter().copied().filter(|&format| format != Format::BFloat).filter(exists)
}

/// The host's answer to each line.
fn ask(requests: &str) -> Vec<u128> {
    const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");
    static PROGRAM: LazyLock<String> = LazyLock::new(|| {
        let (source, program) = ("tests/float/host.c", format!("{FOLDER}/float-host"));
        let options = ["-ffp-contract=off", "-fno-builtin", "-o", &program, source, "-lm"];
        assert!(Command::new("gcc").args(options).status().unwrap().success());
        program
    });
    let file = format!("{FOLDER}/float-requests-{:?}", std::thread::current().id());
    fs::write(&file, requests).unwrap();
    let output = Command::new(&*PROGRAM).stdin(fs::File::open(file).unwrap()).output().unwrap();
    let lines = String::from_utf8(output.stdout).unwrap();
    assert_eq!(lines.lines().count(), requests.lines().count());
    lines.lines().map(|line| u128::from_str_radix(line, 16).unwrap()).collect()
}

fn request(requests: &mut String, name: &str, types: [Type; 2], [a, b, c]: [u128; 3]) {
    let [from, to] = types.map(|ty| ty.as_float().map_or("integer", <&str>::from));
    writeln!(requests, "{name} {from} {to} {a:032x} {b:032x} {c:032x}").unwrap();
}

/// What makes a float of any format: runs of equal bits give ties, and exponents gather near one
/// and at both ends.
#[derive(Clone, Copy, Debug)]
struct Recipe {
    is_negative: bool,
    region: u8,
    exponent: u16,
    fraction: u128,
}

impl Recipe {
    fn bits(self, format: Format) -> u128 {
        let (bias, offset) = (format.greatest_exponent(), i32::from(self.exponent));
        let exponent = match self.region {
            0 => offset % 3,
            1 => 2 * bias + 1 - offset % 3,
            2 => offset % (2 * bias + 2),
            3 => bias - 4 + offset % 136,
            4 => bias / 2 + offset % 8 - 4,
            _ => bias - 4 + offset % 8,
        };
        let unit = (format.fraction_mask() + 1) << u32::from(format == Format::Extended);
        let fraction = self.fraction >> (129 - format.precision());
        let sign = u128::from(self.is_negative) * format.sign_bit();
        format.made_valid(sign | (exponent.min(2 * bias + 1) as u128 * unit) | fraction)
    }
}

fn pattern() -> impl Strategy<Value = u128> {
    let run = (0..=128u32, 0..=128u32)
        .prop_map(|(a, b)| u128::MAX.unbounded_shr(a) ^ u128::MAX.unbounded_shr(b));
    let short = (any::<u128>(), 0..=128u32).prop_map(|(bits, zeros)| bits.unbounded_shl(zeros));
    prop_oneof![Just(0), any::<u128>(), run, short]
}

fn recipe() -> impl Strategy<Value = Recipe> {
    (any::<bool>(), 0..7u8, any::<u16>(), pattern()).prop_map(
        |(is_negative, region, exponent, fraction)| Recipe {
            is_negative,
            region,
            exponent,
            fraction,
        },
    )
}

/// Every exact operation on a format, with its operands.
fn calculations(
    format: Format,
    recipes: [Recipe; 3],
    integer: u128,
) -> Vec<(Calculation, [u128; 3])> {
    let (ty, floats) = (Type::Float(format), recipes.map(|recipe| recipe.bits(format)));
    let mut all = Vec::new();
    for &op in FloatOp::VARIANTS.iter().filter(|op| !op.is_approximate()) {
        let giving = |result| (Calculation::new(op, ty, result), floats);
        let second = |result| (Calculation { is_second: true, ..giving(result).0 }, floats);
        let others = host_formats().map(Type::Float);
        match op.form() {
            _ if NOT_ON_HOST.contains(&op) => {}
            FloatForm::Narrowing => {
                all.extend(others.filter(|it| it.bits() < ty.bits()).map(giving))
            }
            FloatForm::Widening => {
                all.extend(others.filter(|it| it.bits() > ty.bits()).map(giving))
            }
            FloatForm::FromInteger => {
                all.push((Calculation::new(op, Type::I128, ty), [integer; 3]))
            }
            FloatForm::ToInteger if op.is_intrinsic() => all.push(giving(Type::I64)),
            FloatForm::ToInteger => all.push(giving(Type::I128)),
            FloatForm::Power => {
                let range = [20, 3 * format.greatest_exponent(), i32::MAX][integer as usize % 3];
                let power = ((integer >> 96) as i32 % range) as u32;
                let calculation = Calculation { operands: [ty, Type::I32], ..giving(ty).0 };
                all.push((calculation, [floats[0], power.into(), 0]));
            }
            FloatForm::WithExponent => all.extend([giving(ty), second(Type::I32)]),
            FloatForm::Pair => all.extend([giving(ty), second(ty)]),
            _ => all.push(giving(ty)),
        }
    }
    all
}

fn allows(answer: Answer, ty: Type, actual: u128) -> bool {
    let actual = actual & mask(ty.bits());
    let are_nans = |bits| ty.as_float().is_some_and(|it| it.is_nan(bits) && it.is_nan(actual));
    match answer {
        Answer::Exactly(bits) => bits == actual || are_nans(bits),
        Answer::Either(first, second) => {
            [first, second].iter().any(|&it| it == actual || are_nans(it))
        }
        Answer::Any | Answer::Poison => true,
    }
}

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |text| text.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn each_operation_agrees_with_the_host(samples in prop::collection::vec(([recipe(), recipe(), recipe()], pattern()), 1..60)) {
        let (mut requests, mut all) = (String::new(), Vec::new());
        for (format, &(recipes, integer)) in host_formats().flat_map(|it| samples.iter().map(move |sample| (it, sample))) {
            all.extend(calculations(format, recipes, integer));
        }
        for (calculation, operands) in &all {
            let name = format!("{}{}", <&str>::from(calculation.op), if calculation.is_second { ".1" } else { "" });
            request(&mut requests, &name, [calculation.operands[0], calculation.result], *operands);
        }
        for ((calculation, operands), actual) in all.into_iter().zip(ask(&requests)) {
            for answer in [calculation.in_software(operands), calculation.answer(operands)] {
                prop_assert!(allows(answer, calculation.result, actual), "{calculation:?} of {operands:x?}: {answer:x?}, not {actual:x}");
            }
        }
    }

    #[test]
    fn each_comparison_agrees_with_the_host(pairs in prop::collection::vec([recipe(), recipe()], 1..60)) {
        let (mut requests, mut all) = (String::new(), Vec::new());
        for (format, pair) in host_formats().flat_map(|it| pairs.iter().map(move |pair| (it, pair))) {
            let [left, right] = pair.map(|recipe| recipe.bits(format));
            for right in [right, left, left ^ format.sign_bit()] {
                request(&mut requests, "order", [Type::Float(format); 2], [left, right, 0]);
                all.push(format.compare(left, right));
            }
        }
        for (order, relation) in all.into_iter().zip(ask(&requests)) {
            for &predicate in FloatPredicate::VARIANTS {
                prop_assert_eq!(predicate.holds(order), predicate as u8 & relation as u8 != 0);
            }
        }
    }
}

proptest! {
    #![proptest_config(config(3000))]

    /// Rust's casts saturate, and a plain conversion is poison exactly where that loses the value.
    #[test]
    fn conversions_to_integers_saturate_as_the_hosts_do(recipe in recipe(), width in 1..=128u32) {
        let bits = recipe.bits(Format::Double);
        let value = f64::from_bits(bits as u64);
        let (most, half) = (mask(width), 2f64.powi(width as i32 - 1));
        let signed = (value as i128).clamp(!(most >> 1) as i128, (most >> 1) as i128) as u128 & most;
        for (plain, saturating, expected, range) in [
            (FloatOp::FPToSI, FloatOp::FPToSISat, signed, -half..half),
            (FloatOp::FPToUI, FloatOp::FPToUISat, (value as u128).min(most), 0.0..2.0 * half),
        ] {
            let [plain, saturating] = [plain, saturating].map(|op| Calculation::new(op, Type::DOUBLE, Type::Int(width as u16)));
            prop_assert_eq!(saturating.in_software([bits; 3]), Answer::Exactly(expected));
            prop_assert_eq!(saturating.answer([bits; 3]), Answer::Exactly(expected));
            let wanted = if range.contains(&value.trunc()) { Answer::Exactly(expected) } else { Answer::Poison };
            prop_assert_eq!(plain.answer([bits; 3]), wanted);
        }
    }

    /// A power of two changes no rounding, unless a bit far below tips a tie.
    #[test]
    fn wide_integers_round_as_narrow_ones_do(narrow in pattern(), shift in 1..800usize, low: bool) {
        let narrow = narrow >> 3 | 1 << 125;
        let wide = Wide::from(narrow) << shift | Wide::from(low);
        let expected = (narrow << 1 | u128::from(low)) as f64 * 2f64.powi(shift as i32 - 1);
        let bits = Format::Double.of_integer(wide, 1024, Sign::Unsigned);
        prop_assert_eq!(bits, expected.to_bits().into());
        let (back, fits) = Format::Double.to_integer(bits | 1 << 63, 1024, Sign::Signed);
        prop_assert!(fits);
        prop_assert_eq!(Format::Double.of_integer(back, 1024, Sign::Signed), (-expected).to_bits().into());
    }

    /// A `bfloat` is the upper half of a `float`, in which one more rounding is harmless.
    #[test]
    fn bfloats_are_rounded_floats(recipes in [recipe(), recipe()], small: i16) {
        let [left, right] = recipes.map(|recipe| recipe.bits(Format::BFloat));
        let [a, b] = [left, right].map(|bits| f32::from_bits((bits as u32) << 16));
        let integer = sign_extend(small as u128, 16) as f32;
        let from_integer = (Calculation::new(FloatOp::SIToFP, Type::I16, Type::BFLOAT), [(small as u16).into(); 3]);
        let alike = |op| (Calculation::alike(op, Format::BFloat), [left, right, 0]);
        for ((calculation, operands), exact) in [
            (alike(FloatOp::FAdd), a + b), (alike(FloatOp::FSub), a - b), (alike(FloatOp::FMul), a * b),
            (alike(FloatOp::FDiv), a / b), (alike(FloatOp::FRem), a % b), (alike(FloatOp::Sqrt), a.sqrt()),
            (alike(FloatOp::Round), a.round()), (from_integer, integer),
        ] {
            let bits = u128::from(exact.to_bits());
            let rounded = if exact.is_nan() { 0x7fc0 } else { (bits + 0x7fff + (bits >> 16 & 1)) >> 16 };
            prop_assert!(allows(calculation.answer(operands), Type::BFLOAT, rounded), "{calculation:?}");
        }
    }
}

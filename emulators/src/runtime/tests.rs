//! The float functions against the host's own arithmetic, and what they must leave open.

use std::collections::BTreeSet;

use phizz_platform::Target;
use phizz_platform::machine::runtime::Operation;
use phizz_platform::machine::{FloatFormat, Origin};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{float, unsigned};
use crate::memory::Memory;
use crate::{Junk, Region};

const SCRATCH: u128 = Region::Buffers.base() as u128;

struct Library(Memory);

impl Library {
    fn new() -> Library {
        let mut memory = Memory::new(Target::X86_64.machine.space()).unwrap();
        memory.reset(&[0; 32], Junk::new(0).page());
        Library(memory)
    }

    fn call_with(&mut self, name: &str, arguments: &[u128], seed: u64) -> u128 {
        let cpu = Target::X86_64.machine.cpu().unwrap();
        let routine = cpu.routine(name, &Origin::default()).expect(name);
        let Operation::Float(operation) = routine.operation else { panic!("{name}") };
        let arguments = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        let result = float::run(operation, &routine, arguments, &mut self.0, &mut Junk::new(seed));
        unsigned(result.unwrap(), routine.result.map_or(128, |it| it.0.bits()))
    }

    fn call(&mut self, name: &str, arguments: &[u128]) -> u128 {
        self.call_with(name, arguments, 1)
    }

    fn stored(&mut self, bits: u32) -> u128 {
        self.0.read_integer(SCRATCH as u64, bits).unwrap()
    }

    fn results(&mut self, name: &str, arguments: &[u128]) -> BTreeSet<u128> {
        (0..16).map(|seed| self.call_with(name, arguments, seed)).collect()
    }
}

/// The bits of floats, many of them with an extreme or a small exponent, or with few bits set.
fn floats(format: FloatFormat, fraction_bits: u32) -> impl Strategy<Value = u128> {
    let most = unsigned(u128::MAX, format.bits() - 1 - fraction_bits);
    let exponent = prop_oneof![0..=most, 0..2u128, most - 1..=most, most / 2 - 3..most / 2 + 12];
    let parts = (any::<bool>(), exponent, any::<u128>(), 0..=2 * fraction_bits);
    parts.prop_map(move |(sign, exponent, fraction, zeros)| {
        let fraction = unsigned(fraction << zeros.saturating_sub(fraction_bits), fraction_bits);
        u128::from(sign) << (format.bits() - 1) | exponent << fraction_bits | fraction
    })
}

macro_rules! agrees_with_host {
    ($test:ident, $float:ty, $format:ident, $mode:literal, $suffix:literal) => {
        proptest! {
            #![proptest_config(config())]
            #[test]
            fn $test(
                bits in proptest::array::uniform3(floats(FloatFormat::$format, <$float>::MANTISSA_DIGITS - 1)),
                integer in (any::<i128>(), 0..128).prop_map(|(bits, shift)| bits >> shift),
            ) {
                let value = |bits: u128| <$float>::from_bits(bits as _);
                let same = |ours: u128, host: $float| {
                    ours == host.to_bits().into() || value(ours).is_nan() && host.is_nan()
                };
                let ([x, y, z], mut library) = (bits.map(value), Library::new());
                let named = |name: &str| name.replace('F', $mode).replace('S', $suffix);
                for (name, host) in [
                    ("__addF3", x + y),
                    ("__subF3", x - y),
                    ("__mulF3", x * y),
                    ("__divF3", x / y),
                    ("fmodS", x % y),
                    ("sqrtS", x.sqrt()),
                    ("fmaS", x.mul_add(y, z)),
                    ("fabsS", x.abs()),
                    ("copysignS", x.copysign(y)),
                    ("floorS", x.floor()),
                    ("ceilS", x.ceil()),
                    ("truncS", x.trunc()),
                    ("roundS", x.round()),
                    ("rintS", x.round_ties_even()),
                ] {
                    prop_assert!(same(library.call(&named(name), &bits), host), "{name}");
                }
                for (name, host) in [
                    ("__floatsiF", integer as i32 as $float),
                    ("__floatunsiF", integer as u32 as $float),
                    ("__floatdiF", integer as i64 as $float),
                    ("__floatundiF", integer as u64 as $float),
                    ("__floattiF", integer as $float),
                    ("__floatuntiF", integer as u128 as $float),
                ] {
                    prop_assert!(same(library.call(&named(name), &[integer as u128]), host), "{name}");
                }
                let whole = x.trunc();
                for (name, range, host) in [
                    ("__fixFsi", -2147483648.0..2147483648.0, u128::from(x as i32 as u32)),
                    ("__fixunsFdi", 0.0..18446744073709551616.0, u128::from(x as u64)),
                    ("__fixFti", -1e38..1e38, x as i128 as u128),
                    ("lroundS", -1e18..1e18, u128::from(x.round() as i64 as u64)),
                    ("llrintS", -1e18..1e18, u128::from(x.round_ties_even() as i64 as u64)),
                ] {
                    let ours = library.call(&named(name), &bits);
                    prop_assert!(!range.contains(&whole) || ours == host, "{name}");
                }
                let [lt, le, gt, ge, eq, unordered] = ["lt", "le", "gt", "ge", "eq", "unord"]
                    .map(|name| library.call(&named(&format!("__{name}F2")), &bits) as i32);
                prop_assert_eq!(
                    [lt < 0, le <= 0, gt > 0, ge >= 0, eq == 0, unordered != 0],
                    [x < y, x <= y, x > y, x >= y, x == y, x.is_nan() || y.is_nan()]
                );
                let (least, most) = if x.total_cmp(&y).is_le() { (x, y) } else { (y, x) };
                for (name, host) in [("fminimum", least), ("fmaximum", most)] {
                    let number = if x.is_nan() { y } else if y.is_nan() { x } else { host };
                    let strict = if x.is_nan() || y.is_nan() { <$float>::NAN } else { host };
                    prop_assert!(same(library.call(&named(&format!("{name}S")), &bits), strict), "{name}");
                    prop_assert!(same(library.call(&named(&format!("{name}_numS")), &bits), number), "{name}");
                }
                let fraction = library.call(&named("modfS"), &[bits[0], SCRATCH]);
                prop_assert!(same(library.stored(FloatFormat::$format.bits()), whole));
                let rest = if x.is_infinite() { 0.0 } else { x - whole };
                prop_assert!(same(fraction, rest.copysign(x)));
                let fraction = library.call(&named("frexpS"), &[bits[0], SCRATCH]);
                let exponent = library.stored(32);
                prop_assert!(!x.is_finite() || x == 0.0 || (0.5..1.0).contains(&value(fraction).abs()));
                prop_assert!(same(library.call(&named("ldexpS"), &[fraction, exponent]), x));
                let power = integer as i8 % 127;
                let scaled = library.call(&named("ldexpS"), &[bits[0], power as u128]);
                prop_assert!(same(scaled, x * <$float>::powi(2.0, power.into())));
            }
        }
    };
}

fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases: 4000, rng_seed, failure_persistence: None, ..Default::default() }
}

agrees_with_host!(single_agrees_with_the_host, f32, Single, "sf", "f");
agrees_with_host!(double_agrees_with_the_host, f64, Double, "df", "");

proptest! {
    #![proptest_config(config())]

    /// A format with over twice the precision rounds these alike, whether once or twice.
    #[test]
    fn the_widest_and_the_narrowest_formats_agree_with_the_host(
        x in floats(FloatFormat::Single, 23),
        y in floats(FloatFormat::Single, 23),
    ) {
        use FloatFormat::*;
        let (mut library, single) = (Library::new(), |bits: u128| f32::from_bits(bits as u32));
        let same = |ours: f32, host: f32| ours.to_bits() == host.to_bits() || ours.is_nan() && host.is_nan();
        for (format, mode, suffix) in [(Extended, "xf", "l"), (Quad, "tf", "f128")] {
            let wide = [x, y].map(|bits| float::convert(bits, Single, format));
            let [x, y] = [x, y].map(single);
            for (name, host) in [
                (format!("__div{mode}3"), x / y),
                (format!("sqrt{suffix}"), x.sqrt()),
                (format!("fmod{suffix}"), x % y),
                (format!("round{suffix}"), x.round()),
            ] {
                let ours = float::convert(library.call(&name, &wide), format, Single);
                prop_assert!(same(single(ours), host), "{name}");
            }
        }
        let double = library.call("__extendsfdf2", &[x]);
        prop_assert!(same(f64::from_bits(double as u64) as f32, single(x)));
        let nearest = (x + 0x7fff + (x >> 16 & 1)) >> 16;
        prop_assert!(single(x).is_nan() || library.call("__truncsfbf2", &[x]) == nearest);
    }

    /// A poison argument is any bits.
    #[test]
    fn no_bits_upset_a_function(arguments in any::<[u128; 3]>(), suffix in 0..4usize) {
        let mut library = Library::new();
        for name in ["sqrt", "fmod", "fma", "ldexp", "round", "llrint", "fmin", "pow"] {
            library.call(&format!("{name}{}", ["f", "", "l", "f128"][suffix]), &arguments);
        }
        for name in ["__truncxfhf2", "__extendxftf2", "__trunctfxf2", "__fixunsxfti"] {
            library.call(name, &arguments);
        }
    }
}

#[test]
fn what_a_contract_leaves_open_varies() {
    let bits = |value: f64| u128::from(value.to_bits());
    let mut library = Library::new();
    for (name, arguments) in [
        ("sqrt", [-1.0, 0.0]),
        ("__fixdfsi", [1e10, 0.0]),
        ("__fixunsdfdi", [-1.0, 0.0]),
        ("__ltdf2", [1.0, 2.0]),
        ("__nedf2", [1.0, 2.0]),
        ("fmin", [0.0, -0.0]),
        ("sin", [1.0, 0.0]),
    ] {
        assert!(library.results(name, &arguments.map(bits)).len() > 1, "{name}");
    }
    assert_eq!(library.results("fminimum", &[0.0, -0.0].map(bits)), [bits(-0.0)].into());
    assert_eq!(library.results("fmin", &[f64::NAN, 2.0].map(bits)), [bits(2.0)].into());
    assert_eq!(library.results("__extendhfsf2", &[0xfe01]), [0xffc0_2000].into());
}

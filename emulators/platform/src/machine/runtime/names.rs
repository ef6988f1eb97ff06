//! The names of the C library's and libgcc's functions, as patterns.
//!
//! A capital letter in a pattern stands for the part of a name that chooses a type:
//!
//! | Letter | Stands for |
//! |---|---|
//! | `I` | libgcc's mode of an integer, such as `di` |
//! | `F` | Its mode of a float, such as `df` |
//! | `S` | The suffix of a function of `math.h`, such as `f` |
//! | `L` | `l` or `ll`, for a `long` or a `long long` |
//! | `N` | Arm's `i` or `l`, for 32 or 64 bits |
//! | `R` | Arm's `h`, `f` or `d`, for a float |
//! | `A` | Nothing, `4` or `8`: the alignment of the pointers |
//! | `B` | A size from `1` to `16` bytes |
//! | `O` | An ordering, such as `acq` |

use std::cmp::Ordering::{Greater, Less};

use super::ExtremumRule::{Loose, NanWins, NumberWins};
use super::FloatOperation::{self, *};
use super::Operation::{self, *};
use super::Rounding::{Down, TiesAway, TiesToEven, TowardZero, Up};
use crate::machine::{Cpu, FloatFormat, Origin};

/// Functions that differ only in their types.
pub struct RuntimeFunctions {
    pub(super) operation: Operation,
    /// Separated by spaces.
    patterns: &'static str,
    /// Whether they lack the operation's usual result.
    pub(super) is_void: bool,
    /// The formats that they take and give as integers, whatever the convention.
    pub(super) as_integers: &'static [FloatFormat],
    /// The last release of LLVM that means these by their names.
    last_release: u32,
}

impl RuntimeFunctions {
    pub(crate) const fn new(operation: Operation, patterns: &'static str) -> Self {
        Self { operation, patterns, is_void: false, as_integers: &[], last_release: u32::MAX }
    }

    pub(crate) const fn float(operation: FloatOperation, patterns: &'static str) -> Self {
        Self::new(Float(operation), patterns)
    }

    pub(crate) const fn void(self) -> Self {
        Self { is_void: true, ..self }
    }

    pub(crate) const fn with_integers_for(self, as_integers: &'static [FloatFormat]) -> Self {
        Self { as_integers, ..self }
    }

    pub(crate) const fn until(self, last_release: u32) -> Self {
        Self { last_release, ..self }
    }
}

const fn new(operation: Operation, patterns: &'static str) -> RuntimeFunctions {
    RuntimeFunctions::new(operation, patterns)
}

const fn float(operation: FloatOperation, patterns: &'static str) -> RuntimeFunctions {
    RuntimeFunctions::float(operation, patterns)
}

const COMMON: &[RuntimeFunctions] = &[
    new(Memcpy, "memcpy"),
    new(Memmove, "memmove"),
    new(Memset, "memset"),
    new(Memcmp, "memcmp"),
    new(Bcmp, "bcmp"),
    new(Strlen, "strlen"),
    new(StackCheckFailed, "__stack_chk_fail __stack_chk_fail_local"),
    new(Divide { is_signed: true }, "__divI3"),
    new(Divide { is_signed: false }, "__udivI3"),
    new(Remainder { is_signed: true }, "__modI3"),
    new(Remainder { is_signed: false }, "__umodI3"),
    new(Multiply, "__mulI3"),
    new(MultiplyWithOverflow, "__muloI4"),
    new(ShiftLeft, "__ashlI3"),
    new(ShiftRight { is_signed: true }, "__ashrI3"),
    new(ShiftRight { is_signed: false }, "__lshrI3"),
    new(LeadingZeros, "__clzI2"),
    new(TrailingZeros, "__ctzI2"),
    new(CountOnes, "__popcountI2"),
    float(Add, "__addF3"),
    float(Subtract, "__subF3"),
    float(Product, "__mulF3"),
    float(Quotient, "__divF3"),
    float(Compare { unordered: Greater }, "__ltF2 __leF2 __cmpF2"),
    float(Compare { unordered: Less }, "__gtF2 __geF2"),
    float(Test { orders: &[Some(Less), Some(Greater), None], is_boolean: false }, "__eqF2 __neF2"),
    // Its manual promises less, but every library gives 1, and LLVM counts on that.
    float(Test { orders: &[None], is_boolean: true }, "__unordF2"),
    float(Convert, "__extendFF2 __truncFF2"),
    float(Convert, "__gnu_R2R_ieee").with_integers_for(&[FloatFormat::Half]),
    float(ToInteger { rounding: TowardZero, is_signed: true }, "__fixFI"),
    float(ToInteger { rounding: TowardZero, is_signed: false }, "__fixunsFI"),
    float(FromInteger { is_signed: true }, "__floatIF"),
    float(FromInteger { is_signed: false }, "__floatunIF __floatunsIF"),
    float(Powi, "__powiF2"),
    float(Fmod, "fmodS"),
    float(Sqrt, "sqrtS"),
    float(Fma, "fmaS"),
    float(Fabs, "fabsS"),
    float(CopySign, "copysignS"),
    float(Round(Down), "floorS"),
    float(Round(Up), "ceilS"),
    float(Round(TowardZero), "truncS"),
    float(Round(TiesToEven), "rintS nearbyintS roundevenS"),
    float(Round(TiesAway), "roundS"),
    float(ToInteger { rounding: TiesToEven, is_signed: true }, "LrintS"),
    float(ToInteger { rounding: TiesAway, is_signed: true }, "LroundS"),
    float(Extremum(Less, Loose), "fminS"),
    float(Extremum(Greater, Loose), "fmaxS"),
    float(Extremum(Less, NanWins), "fminimumS"),
    float(Extremum(Greater, NanWins), "fmaximumS"),
    float(Extremum(Less, NumberWins), "fminimum_numS"),
    float(Extremum(Greater, NumberWins), "fmaximum_numS"),
    float(Frexp, "frexpS"),
    float(Ldexp, "ldexpS scalbnS"),
    float(Modf, "modfS"),
    float(Inexact(1), "sinS cosS tanS asinS acosS atanS sinhS coshS tanhS asinhS acoshS atanhS"),
    float(Inexact(1), "sinpiS cospiS expS exp2S exp10S expm1S logS log2S log10S log1pS cbrtS"),
    float(Inexact(2), "powS atan2S"),
    float(SinCos, "sincosS sincospiS"),
];

/// The types that a name chooses.
#[derive(Clone, Copy)]
pub(super) struct Types {
    /// The width of its integers, or the alignment of its pointers in bits.
    pub bits: u32,
    /// The first format in it, and the last.
    pub formats: Option<[FloatFormat; 2]>,
}

impl Types {
    fn with(self, format: FloatFormat) -> Types {
        Types { formats: Some([self.formats.map_or(format, |[first, _]| first), format]), ..self }
    }
}

impl Cpu {
    /// The target's own functions hide the common ones.
    pub(super) fn look_up(
        &self,
        name: &str,
        origin: &Origin,
    ) -> Option<(&'static RuntimeFunctions, Types)> {
        let all = self.runtime.iter().chain(COMMON).chain(super::atomic::FUNCTIONS);
        let all =
            all.chain(super::strings::FUNCTIONS).filter(|it| origin.release <= it.last_release);
        all.flat_map(|kin| kin.patterns.split(' ').map(move |pattern| (kin, pattern))).find_map(
            |(kin, pattern)| {
                Some((kin, self.fit(pattern, name, Types { bits: 8, formats: None })?))
            },
        )
    }

    /// Adds what `name` chooses to the `types` so far, if it fits the pattern.
    fn fit(&self, pattern: &str, name: &str, types: Types) -> Option<Types> {
        use FloatFormat::*;
        let Some(place) = pattern.find(|letter: char| letter.is_ascii_uppercase()) else {
            return (pattern == name).then_some(types);
        };
        let (name, floats) = (name.strip_prefix(&pattern[..place])?, &self.convention.floats);
        let go_on =
            |part: &str, types| self.fit(&pattern[place + 1..], name.strip_prefix(part)?, types);
        let width = |choices: &[(&str, u32)]| {
            choices.iter().find_map(|&(part, bits)| go_on(part, Types { bits, ..types }))
        };
        let format = |choices: &[(&str, FloatFormat)]| {
            choices.iter().find_map(|&(part, format)| go_on(part, types.with(format)))
        };
        match pattern.as_bytes()[place] {
            b'I' => width(&[("si", 32), ("di", 64), ("ti", 128)]),
            b'L' => width(&[("l", self.space.word_bits()), ("ll", 64)]),
            b'N' => width(&[("i", 32), ("l", 64)]),
            b'A' => width(&[("", 8), ("4", 32), ("8", 64)]),
            b'B' => width(&[("1", 8), ("2", 16), ("4", 32), ("8", 64), ("16", 128)]),
            b'O' => {
                ["relax", "acq", "rel", "acq_rel", "sync"].iter().find_map(|it| go_on(it, types))
            }
            b'F' => format(&[("hf", Half), ("bf", Brain), ("sf", Single), ("df", Double)])
                .or_else(|| format(&[("xf", Extended), (floats.quad_mode, Quad)])),
            b'R' => format(&[("h", Half), ("f", Single), ("d", Double)]),
            b'S' => format(&[("f", Single), ("", Double), ("f128", Quad)])
                .or_else(|| format(&[("l", floats.long_double?)])),
            letter => unreachable!("`{}` stands for nothing", char::from(letter)),
        }
    }
}

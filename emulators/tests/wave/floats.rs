//! What `llc` makes of each floating-point operation gives the value that LLVM's constant folder
//! would, whichever way hardware errs in its estimates. `rustc_apfloat` is a port of that folder's.

use std::cmp::Ordering;
use std::fs;
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol};
use phizz_emulators::wave::{Estimate, Launch, WaveExecutor, WaveSize};
use phizz_emulators::{Argument, Image, Junk, Region};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

/// The room for each lane's result.
const SLOT_BYTES: usize = 32;

/// The waves that try each operation.
const RUNS: u64 = 40;

/// What an operation must give. A NaN stands for any NaN.
enum Expected<F> {
    Float(F),
    Bits(u128),
    Open,
}

struct Operation<F> {
    /// The first release that has it and rounds it correctly, for halves, singles and doubles.
    since: [u32; 3],
    /// Computes `%r` from the floats `%a`, `%b` and `%c`, or from `%x`, which has the bits of `%a`.
    text: String,
    result: &'static str,
    expected: Box<dyn Fn([F; 3]) -> Expected<F>>,
}

trait Format: Float + FloatConvert<Quad> + 'static {
    const NAME: &str;
    fn from_quad(quad: Quad) -> Self;
    fn to_quad(self) -> Quad {
        self.convert(&mut false).value
    }
}

macro_rules! formats {
    ($($format:ty: $name:literal),*) => {$(
        impl Format for $format {
            const NAME: &str = $name;
            fn from_quad(quad: Quad) -> Self {
                quad.convert(&mut false).value
            }
        }
    )*};
}

formats!(Half: "half", BFloat: "bfloat", Single: "float", Double: "double");

/// The host's root is correctly rounded, and stays so when it is rounded to a narrower format.
fn root<F: Format>(value: F) -> F {
    let double = f64::from_bits(Double::from_quad(value.to_quad()).to_bits() as u64);
    F::from_quad(Double::from_bits(double.sqrt().to_bits().into()).to_quad())
}

/// The lesser or the greater, where a NaN wins or loses and a negative zero is the less.
fn extreme<F: Float>(a: F, b: F, wanted: Ordering, nan_wins: bool) -> F {
    match a.partial_cmp(&b) {
        None if a.is_nan() == nan_wins => a,
        Some(order) if order.then(b.is_negative().cmp(&a.is_negative())) == wanted => a,
        _ => b,
    }
}

fn operations<F: Format>() -> Vec<Operation<F>> {
    use Expected::{Bits, Open};
    let mut all = Vec::new();
    let mut add = |since, result, text: &str, expected: Box<dyn Fn([F; 3]) -> Expected<F>>| {
        all.push(Operation { since, text: text.into(), result, expected });
    };
    let mut float = |since, text: &str, exact: fn([F; 3]) -> F| {
        // LLVM has no `frem` for `bfloat`, and rounds its `fma` twice.
        if F::NAME == "bfloat" && (text.contains("frem") || text.contains("@fma")) {
            return;
        }
        let heeds_signals = text.contains("@minnum") || text.contains("@maxnum");
        let expected = move |operands: [F; 3]| match operands.iter().any(|it| it.is_signaling()) {
            true if heeds_signals => Open,
            _ => Expected::Float(exact(operands)),
        };
        add(since, "$T", text, Box::new(expected));
    };
    const ALL: [u32; 3] = [0; 3];
    float(ALL, "%r = fadd $T %a, %b", |[a, b, _]| (a + b).value);
    float(ALL, "%r = fsub $T %a, %b", |[a, b, _]| (a - b).value);
    float(ALL, "%r = fmul $T %a, %b", |[a, b, _]| (a * b).value);
    float([20, 0, 0], "%r = fdiv $T %a, %b", |[a, b, _]| (a / b).value);
    float([22; 3], "%r = frem $T %a, %b", |[a, b, _]| a.c_fmod(b).value);
    float(ALL, "%r = fdiv $T $(1.0), %a", |[a, ..]| (F::from_u128(1).value / a).value);
    float(ALL, "%r = fmul $T %a, $(-4.0)", |[a, ..]| -a.scalbn(2));
    float(ALL, "%r = fadd $T %a, $(100.0)", |[a, ..]| (a + F::from_u128(100).value).value);
    float([0, 18, 17], "%r = @sqrt($T %a)", |[a, ..]| root(a));
    float(ALL, "%r = @fma($T %a, $T %b, $T %c)", |[a, b, c]| a.mul_add(b, c).value);
    float(ALL, "%r = @fma($T %a, $T $(100.0), $T %c)", |[a, _, c]| {
        a.mul_add(F::from_u128(100).value, c).value
    });
    float(ALL, "%r = @fma($T %a, $T %b, $T $(100.0))", |[a, b, _]| {
        a.mul_add(b, F::from_u128(100).value).value
    });
    float(ALL, "%p = @fabs($T %a); %q = fneg $T %p; %r = fmul $T %q, %b", |[a, b, _]| {
        (-a.abs() * b).value
    });
    float(ALL, "%r = @copysign($T %a, $T %b)", |[a, b, _]| a.copy_sign(b));
    float(ALL, "%r = @canonicalize($T %a)", |[a, ..]| a);
    float(ALL, "%r = @floor($T %a)", |[a, ..]| a.round_to_integral(Round::TowardNegative).value);
    float(ALL, "%r = @ceil($T %a)", |[a, ..]| a.round_to_integral(Round::TowardPositive).value);
    float(ALL, "%r = @trunc($T %a)", |[a, ..]| a.round_to_integral(Round::TowardZero).value);
    float(ALL, "%r = @rint($T %a)", |[a, ..]| a.round_to_integral(Round::NearestTiesToEven).value);
    float([18; 3], "%r = @round($T %a)", |[a, ..]| {
        a.round_to_integral(Round::NearestTiesToAway).value
    });
    float(ALL, "%r = @minnum($T %a, $T %b)", |[a, b, _]| extreme(a, b, Ordering::Less, false));
    float(ALL, "%p = @maxnum($T %a, $T %b); %r = @maxnum($T %p, $T %c)", |[a, b, c]| {
        extreme(extreme(a, b, Ordering::Greater, false), c, Ordering::Greater, false)
    });
    float(ALL, "%p = @maxnum($T %a, $T $(2.0)); %r = @minnum($T %p, $T $(4.0))", |[a, ..]| {
        let low = extreme(a, F::from_u128(2).value, Ordering::Greater, false);
        extreme(low, F::from_u128(4).value, Ordering::Less, false)
    });
    let clamped =
        "%q = fadd $T %a, %b; %p = @maxnum($T %q, $T $(0.0)); %r = @minnum($T %p, $T $(1.0))";
    float(ALL, clamped, |[a, b, _]| {
        let low = extreme((a + b).value, F::ZERO, Ordering::Greater, false);
        extreme(low, F::from_u128(1).value, Ordering::Less, false)
    });
    float([19; 3], "%r = @maximum($T %a, $T %b)", |[a, b, _]| {
        extreme(a, b, Ordering::Greater, true)
    });
    float([22; 3], "%r = @minimumnum($T %a, $T %b)", |[a, b, _]| {
        extreme(a, b, Ordering::Less, false)
    });
    float(ALL, "%r = uitofp $I %x to $T", |[a, ..]| F::from_u128(a.to_bits()).value);
    float(ALL, "%r = sitofp $I %x to $T", |[a, ..]| {
        F::from_i128((a.to_bits() << (128 - F::BITS)) as i128 >> (128 - F::BITS)).value
    });
    let exponent =
        "%y = bitcast $T %b to $I; %e = trunc $I %y to $<i9>; %n = sext $<i9> %e to $<i32>";
    float([17; 3], &format!("{exponent}; %r = @ldexp($T %a, $<i32> %n)"), |[a, b, _]| {
        F::from_quad(a.to_quad().scalbn((b.to_bits() as i32) << 23 >> 23))
    });
    let split = "%p = call {$T, $<i32>} @llvm.frexp($T %a); %r = extractvalue {$T, $<i32>} %p";
    float([17; 3], &format!("{split}, 0"), |[a, ..]| a.frexp(&mut 0));
    if F::BITS > 16 {
        let through = "%p = fptrunc $T %a to $<half>; %r = fpext $<half> %p to $T";
        float(ALL, through, |[a, ..]| F::from_quad(Half::from_quad(a.to_quad()).to_quad()));
    }
    match F::BITS {
        64 => float(ALL, "%p = fptrunc $T %a to float; %r = fpext float %p to $T", |[a, ..]| {
            F::from_quad(Single::from_quad(a.to_quad()).to_quad())
        }),
        16 => {
            let widened = ["a", "b", "c"].map(|it| format!("%{it}1 = fpext $T %{it} to $<float>"));
            let fused = "%p = call $<float> @llvm.fma($<float> %a1, $<float> %b1, $<float> %c1)";
            let text = format!("{}; {fused}; %r = fptrunc $<float> %p to $T", widened.join("; "));
            float(ALL, &text, |operands| {
                let [a, b, c] = operands.map(|it| Single::from_quad(it.to_quad()));
                F::from_quad(a.mul_add(b, c).value.to_quad())
            });
        }
        _ => {}
    }

    let exponent_of = |[a, ..]: [F; 3]| {
        let mut exponent = 0;
        a.frexp(&mut exponent);
        if a.is_finite() { Bits(exponent as u128) } else { Open }
    };
    add([17; 3], "$<i32>", &format!("{split}, 1"), Box::new(exponent_of));
    let predicates = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une".split(' ');
    for (relations, name) in (1..).zip(predicates) {
        let holds = move |[a, b, _]: [F; 3]| {
            let bit = a.partial_cmp(&b).map_or(3, |order| [2, 0, 1][(order as i8 + 1) as usize]);
            Bits(relations >> bit & 1)
        };
        let text = format!("%p = fcmp {name} $T %a, %b; %r = zext $<i1> %p to $I");
        add(ALL, "$I", &text, Box::new(holds));
    }
    for classes in [0x155, 0x0cc, 0x0f0, 0x300] {
        let is_among = move |[a, ..]: [F; 3]| {
            let size =
                [a.is_zero(), a.is_denormal(), a.is_normal(), true].iter().position(|&it| it);
            let class = match (a.is_nan(), a.is_negative()) {
                (true, _) => usize::from(!a.is_signaling()),
                (_, true) => 5 - size.unwrap(),
                (_, false) => 6 + size.unwrap(),
            };
            Bits(classes >> class & 1)
        };
        let test = format!("%p = call $<i1> @llvm.is.fpclass($T %a, i32 {classes})");
        add([16; 3], "$I", &format!("{test}; %r = zext $<i1> %p to $I"), Box::new(is_among));
    }
    for (result, width) in [("$<i16>", 16), ("$<i32>", 32), ("$<i64>", 64)] {
        for (sign, saturates) in [('s', false), ('u', false), ('s', true), ('u', true)] {
            let converted = move |[a, ..]: [F; 3]| {
                let signed = || a.to_i128(width).map(|it| it as u128);
                let it = if sign == 's' { signed() } else { a.to_u128(width) };
                let is_poison = it.status.contains(rustc_apfloat::Status::INVALID_OP);
                if is_poison && !saturates { Open } else { Bits(it.value) }
            };
            let text = match saturates {
                true => format!("%r = call {result} @llvm.fpto{sign}i.sat($T %a)"),
                false => format!("%r = fpto{sign}i $T %a to {result}"),
            };
            add(ALL, result, &text, Box::new(converted));
        }
    }
    all
}

/// A way to call `llc`, and the length of the vectors. A length of 1 stands for scalars.
#[derive(Clone, Copy, Debug)]
struct Setting {
    release: u32,
    flags: &'static str,
    size: WaveSize,
    length: usize,
}

impl Setting {
    /// Replaces `$T` by the float type, `$I` by an integer as wide, `$<type>` by that type and
    /// `$(number)` by that constant, all in this setting's shape.
    fn spell<F: Format>(self, text: &str) -> String {
        let text = text.replace("$T", &format!("$<{}>", F::NAME));
        let text = text.replace("$I", &format!("$<i{}>", F::BITS));
        let mut pieces = text.split('$');
        let first = pieces.next().unwrap().to_string();
        pieces.fold(first, |done, piece| {
            let (inner, rest) = piece[1..].split_once(['>', ')']).unwrap();
            let lanes = vec![format!("{} {inner}", F::NAME); self.length].join(", ");
            match (self.length, piece.starts_with('<')) {
                (1, _) => format!("{done}{inner}{rest}"),
                (length, true) => format!("{done}<{length} x {inner}>{rest}"),
                (_, false) => format!("{done}<{lanes}>{rest}"),
            }
        })
    }

    /// A shader that stores an operation's result, and the intrinsics that it calls.
    fn shader<F: Format>(self, name: usize, operation: &Operation<F>) -> String {
        let (bits, result) = (self.length * F::BITS, operation.result);
        let cast = if bits == 64 { "bitcast" } else { "trunc" };
        let mut text = format!(
            "define amdgpu_cs void @f{name}(ptr addrspace(1) inreg %results, i32 %lane, i32 %gap,
                 i64 %ain, i64 %bin, i64 %cin) \"amdgpu-ieee\"=\"true\" {{\n"
        );
        for name in ["a", "b", "c"] {
            text += &format!("%{name}0 = {cast} i64 %{name}in to i{bits}\n");
            text += &format!("%{name} = bitcast i{bits} %{name}0 to $T\n");
        }
        text += "%x = bitcast $T %a to $I\n";
        let mut declarations = String::new();
        for (index, line) in operation.text.split("; ").enumerate() {
            let mut line = line.replace("= @", "= call $T @llvm.");
            if line.contains("call ") {
                // LLVM mends the name, which only has to be new.
                line = line.replacen('(', &format!(".{name}.{index}("), 1);
                let (callee, arguments) =
                    line.split_once("call ").unwrap().1.split_once('(').unwrap();
                let types = arguments.split(", ").map(|it| it.split(' ').next().unwrap());
                declarations +=
                    &format!("declare {callee}({})\n", Vec::from_iter(types).join(", "));
            }
            text += &format!("{line}\n");
        }
        self.spell::<F>(&format!(
            "{text}%slot = getelementptr [{SLOT_BYTES} x i8], ptr addrspace(1) %results, i32 %lane
             store {result} %r, ptr addrspace(1) %slot
             ret void }}\n{declarations}"
        ))
    }

    fn compile(self, text: &str) -> Vec<u8> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        let output = Command::new(format!("llc-{}", self.release))
            .args(["-mtriple=amdgcn--", "-mcpu=gfx1030", "-filetype=obj", "-o=-"])
            .arg(format!("-mattr=+wavefrontsize{}", self.size.lanes()))
            .args((self.release < 15).then_some("-opaque-pointers"))
            .args(self.flags.split(' '))
            .arg(file.path())
            .output()
            .expect("llc is installed");
        assert!(
            output.status.success(),
            "{self:?}: {:.900}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    /// A line for each operation that goes wrong.
    fn mistakes<F: Format>(self) -> Vec<String> {
        if self.length * F::BITS > 64 || F::NAME == "bfloat" && self.release < 19 {
            return Vec::new();
        }
        let mut operations = operations::<F>();
        operations.retain(|it| it.since[F::BITS / 32] <= self.release);
        let shaders = operations.iter().enumerate().map(|(name, it)| self.shader(name, it));
        let object = self.compile(&String::from_iter(shaders));
        let object = object::File::parse(&object[..]).unwrap();
        let code = object.section_by_name(".text").unwrap().data().unwrap().to_vec();
        let mut executor = WaveExecutor::new(self.size).unwrap();
        executor.load(&Image { code, ..Image::default() });
        let mistake = |(name, operation): (usize, &Operation<F>)| {
            let entry = object.symbol_by_name(&format!("f{name}")).unwrap().address();
            let wrong =
                (0..RUNS).find_map(|seed| self.run(&mut executor, entry, operation, seed))?;
            Some(format!("{self:?} {}: {}: {wrong}", F::NAME, operation.text))
        };
        operations.iter().enumerate().filter_map(mistake).collect()
    }

    /// What is wrong in one wave, if anything.
    fn run<F: Format>(
        self,
        executor: &mut WaveExecutor,
        entry: u64,
        operation: &Operation<F>,
        seed: u64,
    ) -> Option<String> {
        use Estimate::{Larger, Mixed, Nearest, Smaller};
        let (lanes, mut junk) = (self.size.lanes(), Junk::new(seed));
        let inputs = Vec::from_iter((0..lanes * self.length).map(|_| operands::<F>(&mut junk)));
        let divergent = inputs.chunks(self.length).flat_map(|elements| {
            [0, 1, 2].map(|index| {
                let bits =
                    elements.iter().rfold(0, |bits, it| bits << F::BITS | it[index].to_bits());
                Argument { bits: bits as u64, width: (self.length * F::BITS) as u32 }
            })
        });
        let estimate = [Nearest, Smaller, Larger, Mixed(seed as u32)][seed as usize % 4];
        let launch = Launch {
            entry: Region::Code.base() + entry,
            results: Region::Buffers.base(),
            uniform: &[],
            divergent: &Vec::from_iter(divergent),
            buffers: &vec![0; SLOT_BYTES * lanes],
            fuel: 10_000,
            seed,
            estimate,
        };
        let results = match executor.launch(&launch) {
            Ok((_, results)) => results,
            Err(error) => return Some(error.to_string()),
        };
        let width = operation.result.trim_matches(['$', '<', 'i', '>']).parse().unwrap_or(F::BITS);
        let elements =
            results.chunks(SLOT_BYTES).flat_map(|it| it.chunks(width / 8).take(self.length));
        let is_all_ones =
            |it: &F| it.frexp(&mut 0).to_bits().trailing_ones() as usize >= F::PRECISION - 1;
        inputs.iter().zip(elements).find_map(|(&operands, bytes)| {
            let actual = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
            let expected = match (operation.expected)(operands) {
                // Newton's method needs the nearest reciprocal of a fraction that is all ones.
                _ if estimate != Nearest && operands.iter().any(is_all_ones) => actual,
                Expected::Float(it) if it.is_nan() && F::from_bits(actual).is_nan() => actual,
                Expected::Float(float) => float.to_bits(),
                Expected::Bits(bits) => bits & ((1 << width) - 1),
                Expected::Open => actual,
            };
            let operands = operands.map(F::to_bits);
            (actual != expected)
                .then(|| format!("{operands:x?} gives {actual:x}, not {expected:x}, {estimate:?}"))
        })
    }
}

/// Floats whose exponents and fractions are often extreme. The last often cancels the others' product.
fn operands<F: Format>(junk: &mut Junk) -> [F; 3] {
    let (fraction_bits, bias) = (F::PRECISION as u64 - 1, F::MAX_EXP as u64);
    let [a, b, c] = [(); 3].map(|()| {
        let [kind, shape, random, other] = [(); 4].map(|()| junk.word());
        let exponents =
            [0, 1, 2 * bias + 1, 2 * bias, random % 70, bias + random % 70 - 4, bias, random];
        let run = u64::MAX << (other % fraction_bits);
        let fraction = [0, 0, u64::MAX, run, !run, other & run, other, other][shape as usize % 8];
        let exponent = exponents[kind as usize % 8] % (2 * bias + 2);
        let sign = (kind >> 8 & 1) << (F::BITS - 1);
        F::from_bits(
            (sign | exponent << fraction_bits | fraction & !(u64::MAX << fraction_bits)).into(),
        )
    });
    [a, b, if junk.word().is_multiple_of(4) { -(a * b).value } else { c }]
}

#[test]
fn llvms_code_gives_its_constant_folders_values() {
    let [narrow, wide] = crate::SIZES;
    let settings = [
        (22, "-O2", narrow, 1),
        (22, "-O2", wide, 2),
        (22, "-O0 -global-isel -global-isel-abort=0", wide, 1),
        (16, "-O2", narrow, 2),
    ];
    let mistakes = settings.into_iter().flat_map(|(release, flags, size, length)| {
        let it = Setting { release, flags, size, length };
        [
            it.mistakes::<Half>(),
            it.mistakes::<BFloat>(),
            it.mistakes::<Single>(),
            it.mistakes::<Double>(),
        ]
    });
    let mistakes = Vec::from_iter(mistakes.flatten());
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

//! The settings under which LLVM does not promise IEEE 754's results, so that none is compared.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use phizz_harness::Target;
use phizz_harness::case::Case;
use phizz_harness::verdict::Problem;
use phizz_ir::annotation::{Annotation, Meaning};
use phizz_ir::{Function, Module, Op, Release, Triple, Type, text};

/// Options of `llc`, `opt` and `clang`, without their dashes. A value such as `false` turns one off.
const LOOSENING: [&str; 22] = [
    "Ofast",
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "enable-approx-func-fp-math",
    "enable-double-float-shrink",
    "enable-no-infs-fp-math",
    "enable-no-nans-fp-math",
    "enable-no-signed-zeros-fp-math",
    "enable-unsafe-fp-math",
    "fapprox-func",
    "fdenormal-fp-math",
    "ffast-math",
    "ffinite-math-only",
    "ffp-contract",
    "ffp-model",
    "fno-honor-infinities",
    "fno-honor-nans",
    "fno-signed-zeros",
    "fp-contract",
    "funsafe-math-optimizations",
    "hints-allow-reordering",
    "matrix-allow-contract",
];
const STRICT_VALUES: [&str; 8] =
    ["0", "false", "ieee", "ieee,ieee", "off", "on", "precise", "strict"];

/// Whether a compiler has SSE2, by a function's attributes. Without it, x86 holds floats in the x87's
/// registers, which keep excess precision and change NaNs.
#[derive(Clone, Default)]
pub struct Sse2(Arc<Mutex<BTreeMap<String, bool>>>);

/// Whether a text compiles. The flag says whether its function has chosen its own features.
pub type Compiles<'a> = &'a dyn Fn(&str, bool) -> bool;

impl Sse2 {
    /// For a command that may not be given the probe, whose words must tell.
    pub fn presumed(target: Target, words: &[String]) -> Sse2 {
        let is_off =
            words.iter().any(|word| word.contains("no-sse") || word.contains("soft-float"));
        let known = [(String::new(), !is_off && has_evident_sse2(&[], target, words))];
        Sse2(Arc::new(Mutex::new(known.into())))
    }

    /// Whether a function with these attributes has exact floats. On other processors each has.
    pub fn is_exact(&self, attributes: String, target: Target, compiles: Compiles) -> bool {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let learn = |it: &String| compiles(&sse2_probe(it), !it.is_empty());
        !Triple::new(target.triple).is_x86() || *known.entry(attributes).or_insert_with_key(learn)
    }

    pub fn check(&self, batch: &[Case], target: Target, compiles: Compiles) -> Result<(), Problem> {
        let is_exact = |function: &Function| {
            let attributes = function.annotations.with(&Meaning::Processor).map(Annotation::text);
            self.is_exact(Vec::from_iter(attributes).join(" "), target, compiles)
        };
        let suffers = |Case { module, .. }: &Case| {
            module.functions.values().any(|it| has_lanes(module, it, is_narrow) && !is_exact(it))
        };
        match batch.iter().any(suffers) {
            true => Err(Problem::unsupported("floats on x86 without SSE2, which are inexact")),
            false => Ok(()),
        }
    }
}

/// Whether no probe is needed: 64-bit code or a feature has SSE2, and nothing takes a feature away.
pub fn has_evident_sse2(batch: &[Case], target: Target, flags: &[String]) -> bool {
    const IMPLYING: [&str; 5] = ["+sse2", "+sse3", "+ssse3", "+sse4*", "+avx*"];
    let mut functions = batch.iter().flat_map(|case| case.module.functions.values());
    let features = super::settings::split(flags, "mattr").0;
    let features = || features.iter().flat_map(|list| list.split(','));
    let layout = super::settings::layout(Release::NEWEST, target);
    (layout.pointer_bits() == 64 || features().any(|it| phizz_platform::fits(&IMPLYING, it)))
        && !features().any(|it| it.starts_with('-') || it.ends_with("soft-float"))
        && !functions.any(|it| it.annotations.has(&Meaning::Processor))
}

fn sse2_probe(attributes: &str) -> String {
    const VECTOR: &str = "<2 x double>";
    format!(
        "declare {VECTOR} @llvm.x86.sse2.max.sd({VECTOR}, {VECTOR})
        @cell = global {VECTOR} zeroinitializer
        define void @f() {attributes} {{
          %x = load {VECTOR}, {VECTOR}* @cell
          %y = call {VECTOR} @llvm.x86.sse2.max.sd({VECTOR} %x, {VECTOR} zeroinitializer)
          store {VECTOR} %y, {VECTOR}* @cell
          ret void
        }}"
    )
}

/// The first of some flags that loosens arithmetic on floats.
pub fn loosening(flags: &[String]) -> Option<&str> {
    let loosens = |(index, flag): &(usize, &String)| {
        let flag = flag.trim_start_matches('-');
        let next = flags.get(index + 1).map_or("", String::as_str);
        let (name, value) = flag.split_once('=').unwrap_or((flag, next));
        LOOSENING.contains(&name) && !STRICT_VALUES.contains(&value)
    };
    flags.iter().enumerate().find(loosens).map(|(_, flag)| flag.as_str())
}

/// Why a tool, with any [`loosening`] flag that it has, cannot be judged on a module's floats.
pub fn obstacle(module: &Module, target: Target, loosening: Option<&str>) -> Option<String> {
    let is_extended = |function| has_lanes(module, function, |ty| ty == Type::X86_FP80);
    if !Triple::new(target.triple).is_x86() && module.functions.values().any(is_extended) {
        return Some("`x86_fp80` on another processor".into());
    } else if !computes_floats(module) {
        return None;
    }
    // The tool may take it for C's, or call it to carry out an operation.
    let mut names = module.functions.values().map(|function| &function.name);
    let own = names.find(|name| text::library_operation(name).is_some());
    let own = own.map(|name| format!("floats in a module that defines C's `{name}`"));
    loosening.map(|flag| format!("floats under `{flag}`, which loosens them")).or(own)
}

/// Whether a module does more with floats than move them.
fn computes_floats(module: &Module) -> bool {
    let computes = |function: &Function| {
        function.nodes().any(|node| match node.op {
            Op::Float(_) | Op::FloatCompare(_) => true,
            Op::Atomic(atomic) => atomic.op.computes_floats(),
            Op::Opaque if node.ty.lane().is_float() => true,
            Op::Vector(_) | Op::Opaque => {
                node.operands.iter().any(|&it| function[it].ty.lane().is_float())
            }
            _ => false,
        })
    };
    module.functions.values().any(computes)
}

/// Whether the x87 would hold a float in another format than its own.
fn is_narrow(ty: Type) -> bool {
    ty.is_float() && ty.bits() <= 64
}

/// Whether a function has such a scalar, by itself or as a part of a value.
fn has_lanes(module: &Module, function: &Function, is_such: impl Fn(Type) -> bool) -> bool {
    function.nodes().any(|node| match node.ty.is_aggregate() {
        true => module.types.leaves(node.ty).iter().any(|leaf| is_such(leaf.0.lane())),
        false => is_such(node.ty.lane()),
    }) || function.signature.passed().any(|it| is_such(it.ty.lane()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_that_loosen_are_named() {
        let named = |line: &str| {
            loosening(&Vec::from_iter(line.split(' ').map(String::from))).map(String::from)
        };
        assert_eq!(named("-O2 --fp-contract=fast").as_deref(), Some("--fp-contract=fast"));
        assert_eq!(named("-fp-contract fast").as_deref(), Some("-fp-contract"));
        assert_eq!(
            named("-enable-no-nans-fp-math -O0").as_deref(),
            Some("-enable-no-nans-fp-math")
        );
        assert_eq!(
            named("-fp-contract on -enable-unsafe-fp-math=false -denormal-fp-math=ieee"),
            None
        );
    }
}

//! The flags that LLVM's tools get: those that choose a target, and those that a campaign rotates
//! through.

use phizz_harness::Target;
use phizz_ir::{DataLayout, Release, Triple};

/// Where GlobalISel lacks something, it hands the function to SelectionDAG.
const GLOBAL_ISEL: &str = "-O2 -global-isel -global-isel-abort=0";

pub fn layout(release: Release, target: Target) -> DataLayout {
    Triple::new(target.triple).layout(release).expect("each target's triple has a layout")
}

fn words(flags: &[String]) -> impl Iterator<Item = &str> {
    flags
        .iter()
        .flat_map(|flag| flag.split(['=', ',']))
        .map(|word| word.trim_start_matches(['+', '-']))
}

/// Whether `flags` choose a version of SVE.
pub fn names_sve(flags: &[String]) -> bool {
    words(flags).any(|word| word.starts_with("sve"))
}

/// For `sve` that is SVE2, unless `flags` choose a version. A named processor gets no more than SVE.
pub fn features(target: Target, flags: &[String]) -> Vec<String> {
    match (target, target.lanes) {
        (_, Some(lanes)) => vec!["-mcpu=gfx1030".into(), format!("-mattr=+wavefrontsize{lanes}")],
        (Target::SVE, _) if names_sve(flags) => Vec::new(),
        (Target::SVE, _) if words(flags).any(|word| word == "mcpu") => vec!["-mattr=+sve".into()],
        (Target::SVE, _) => vec!["-mattr=+sve2".into()],
        _ => Vec::new(),
    }
}

/// The instruction selector that `llc` tries first.
pub fn selector(target: Target, flags: &[String]) -> &'static str {
    let flags = || flags.iter().rev().map(|flag| flag.trim_start_matches('-'));
    let switch = |name: &str| {
        flags().find_map(|flag| match flag.strip_prefix(name)? {
            "" | "=1" | "=true" => Some(true),
            "=0" | "=false" => Some(false),
            _ => None,
        })
    };
    let is_unoptimised =
        flags().find(|flag| flag.starts_with('O')).is_some_and(|flag| flag.ends_with('0'));
    let is_arm = matches!(target, Target::AARCH64 | Target::SVE);
    match (switch("global-isel"), switch("fast-isel")) {
        (_, Some(true)) => "FastISel",
        (Some(true), _) => "GlobalISel",
        (None, _) if is_unoptimised && is_arm => "GlobalISel",
        (_, None) if is_unoptimised && !target.is_wave() => "FastISel",
        _ => "SelectionDAG",
    }
}

/// The most usual settings come first.
pub fn llc_rotation(release: Release, target: Target) -> Vec<&'static str> {
    let [avx2, avx512] = host_levels();
    match target {
        Target::X86_64 => vec![
            "-O2",
            "-O0",
            "-O2 -mcpu=x86-64-v2",
            if avx2 { "-O2 -mcpu=x86-64-v3" } else { "-O2" },
            if avx512 { "-O3 -mcpu=x86-64-v4" } else { "-O3" },
            "-O1 -relocation-model=pic",
            // Before release 19 it selects next to nothing here.
            if release.0 >= 19 { GLOBAL_ISEL } else { "-O2" },
        ],
        Target::AARCH64 => vec![
            "-O2",
            GLOBAL_ISEL,
            "-O0",
            "-O3 -mattr=+v8.2a,+dotprod",
            "-O0 -fast-isel -global-isel=0",
            "-O1 -relocation-model=pic",
            GLOBAL_ISEL,
        ],
        Target::SVE => vec!["-O2", "-O2 -mattr=+sve2,+use-experimental-zeroing-pseudos", "-O1"],
        // GlobalISel gets most divergent phis of uniform values wrong, which hides all else.
        _ => vec!["-O2", "-O3", "-O1"],
    }
}

/// Whether the host runs AVX2 and AVX-512, which Unicorn cannot.
fn host_levels() -> [bool; 2] {
    #[cfg(target_arch = "x86_64")]
    return [is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512bw")];
    #[cfg(not(target_arch = "x86_64"))]
    [false; 2]
}

pub fn opt_rotation(release: Release) -> Vec<String> {
    let pipelines = ["default<O2>", "default<O3>", "default<O1>", "default<Os>", "codegenprepare"];
    pipelines.iter().map(|&pipeline| pass_flags(release, &[pipeline.into()]).join(" ")).collect()
}

/// The flags that make `opt` run these passes. CodeGenPrepare needs a spelling of its own.
pub fn pass_flags(release: Release, passes: &[String]) -> Vec<String> {
    const PREPARE: &str = "codegenprepare";
    if release.0 < 18 && passes.iter().any(|pass| pass == PREPARE) {
        return passes.iter().map(|pass| format!("-{pass}")).collect();
    }
    let spell = |pass: &String| match pass.as_str() {
        PREPARE => format!("require<profile-summary>,function({PREPARE})"),
        _ => pass.clone(),
    };
    vec![format!("-passes={}", Vec::from_iter(passes.iter().map(spell)).join(","))]
}

//! The pipelines that a campaign gives `opt` in turn.
//!
//! In a whole pipeline, early passes remove much of what later ones could get wrong. So single passes
//! have turns too, each behind the few that it needs in order to fire. Every pipeline costs a process
//! for each batch of programs, so only a few of those are in use at a time.

use heck::ToKebabCase;
use phizz_harness::verdict::Pass;
use phizz_ir::Release;

use super::settings::pass_flags;

/// They have a turn in every round. The most usual comes first.
pub const USUAL: [&str; 7] = [
    "default<O2>",
    "default<O3>",
    "default<O1>",
    "default<Os>",
    "codegenprepare",
    "default<O2>",
    "instcombine",
];

/// Each round also has so many of these, and goes on to the next ones after a stretch of programs.
const SINGLE_TURNS: u64 = 4;
const STRETCH: u64 = 400;
const SINGLE: [&str; 32] = [
    "function(instcombine,loop-simplify,loop(loop-rotate),loop-vectorize)",
    "gvn",
    "simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts>",
    "function(loop(indvars))",
    "slp-vectorizer",
    "ipsccp",
    "function(loop(loop-rotate),loop-mssa(licm))",
    "function(sroa,correlated-propagation)",
    "vector-combine",
    "function(loop(loop-reduce))",
    "function(memcpyopt,dse)",
    "jump-threading",
    "function(loop(loop-rotate),loop-unroll<runtime;partial>)",
    "instsimplify",
    "sroa",
    "function(instcombine,aggressive-instcombine)",
    "function(loop(loop-rotate,indvars,loop-idiom,loop-deletion))",
    "reassociate",
    "early-cse<memssa>",
    "cgscc(function-attrs,argpromotion),deadargelim,globalopt",
    "function(loop(loop-rotate),loop-distribute,loop-load-elim)",
    "function(bdce,adce)",
    "function(sroa,constraint-elimination)",
    "cgscc(inline),function(sccp)",
    "function(instcombine,loop(loop-rotate),loop(loop-interchange))",
    "function(loop-mssa(licm,simple-loop-unswitch<nontrivial>))",
    "function(float2int,div-rem-pairs,tailcallelim)",
    "function(separate-const-offset-from-gep,slsr,nary-reassociate)",
    "function(loop(loop-rotate),loop-vectorize)",
    "function(instcombine,slp-vectorizer,vector-combine)",
    "function(mldst-motion,sink,load-store-vectorizer)",
    "function(scalarizer,instsimplify)",
];

/// The flags of each of [`USUAL`], and then of each single pass.
pub fn rotation(release: Release) -> Vec<Vec<String>> {
    USUAL.iter().chain(&SINGLE).map(|pipeline| flags_of(pipeline, release)).collect()
}

/// Flags that may run only this pass. Before release 21, bisection names a pass by its class.
pub fn alone(pass: &Pass, release: Release) -> Vec<Vec<String>> {
    let name = pass.to_string();
    let class = name.strip_suffix("Pass").unwrap_or(&name);
    let names = [class.replace(' ', "").to_lowercase(), class.to_kebab_case()];
    // Every release takes the bare name.
    let bare = |name: &String| pass_flags(release, std::slice::from_ref(name));
    names.iter().flat_map(|name| [bare(name), flags_of(name, release)]).collect()
}

fn flags_of(pipeline: &str, release: Release) -> Vec<String> {
    // By itself it would abort unless one iteration leaves nothing to do, which is no miscompilation.
    let combiner = if release.0 >= 18 { "instcombine<no-verify-fixpoint>" } else { "instcombine" };
    let passes =
        pipeline.split_inclusive([',', '(']).map(|pass| match pass.strip_prefix("instcombine") {
            Some(rest) => format!("{combiner}{rest}"),
            None => pass.into(),
        });
    let mut flags = pass_flags(release, &[passes.collect()]);
    flags.extend(pipeline.contains("loop-distribute").then(|| "-enable-loop-distribute".into()));
    flags
}

/// The position in [`rotation`] for program number `index`.
pub fn turn(index: u64) -> usize {
    let slot = index % (USUAL.len() as u64 + SINGLE_TURNS);
    match slot.checked_sub(USUAL.len() as u64) {
        Some(single) => {
            USUAL.len() + (index / STRETCH * SINGLE_TURNS + single) as usize % SINGLE.len()
        }
        None => slot as usize,
    }
}

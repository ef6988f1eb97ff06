//! The flags that LLVM's tools get: those that choose a target, a selector or passes.

use phizz_harness::Target;
use phizz_ir::{DataLayout, Release, Triple};
use phizz_platform::{Selector, fits};

pub fn layout(release: Release, target: Target) -> DataLayout {
    Triple::new(target.triple).layout(release).expect("each target's triple has a layout")
}

/// Parts the flags into the values of one option, and the others. A value may follow as a word.
pub fn split<'a>(flags: &'a [String], option: &str) -> (Vec<&'a str>, Vec<&'a String>) {
    let (mut values, mut others, mut flags) = (Vec::new(), Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        match flag.strip_prefix('-').map(|it| it.trim_start_matches('-').strip_prefix(option)) {
            Some(Some("")) => values.extend(flags.next().map(String::as_str)),
            Some(Some(rest)) if rest.starts_with('=') => values.push(&rest[1..]),
            _ => others.push(flag),
        }
    }
    (values, others)
}

/// The processor and the features that a target has, where `flags` leave them open.
pub fn defaults(target: Target, release: Release, flags: &[String]) -> [Option<String>; 2] {
    let (llvm, names_processor) = (&target.llvm, !split(flags, "mcpu").0.is_empty());
    let mut named = split(flags, "mattr").0.into_iter().flat_map(|list| list.split(','));
    let is_version = |pattern: &str, feature: &str| {
        fits(&[&pattern[1..]], feature.trim_start_matches(['+', '-']))
    };
    let features = match llvm.required {
        Some(required) if named.clone().any(|it| is_version(required.pattern, it)) => vec![],
        Some(required) if names_processor => vec![required.least],
        None if names_processor || named.next().is_some() => vec![],
        _ => llvm.features.iter().filter(|it| release.0 >= it.0).map(|it| it.1).collect(),
    };
    let features = Some(features.join(",")).filter(|list| !list.is_empty());
    [llvm.processor.filter(|_| !names_processor).map(String::from), features]
}

pub fn is_unoptimised(flags: &[String]) -> bool {
    let mut flags = flags.iter().rev().map(|flag| flag.trim_start_matches('-'));
    flags.find(|flag| flag.starts_with('O')).is_some_and(|flag| flag.ends_with('0'))
}

pub fn without_selector(flags: &[String]) -> Vec<String> {
    let chooses =
        |flag: &String| flag.starts_with("-fast-isel") || flag.starts_with("-global-isel");
    joined(flags).into_iter().filter(|flag| !chooses(flag)).collect()
}

/// Each flag as one word with one dash, and with any value behind `=`.
pub fn joined(flags: &[String]) -> Vec<String> {
    let mut words = Vec::<String>::new();
    for flag in flags {
        let takes_features = words.last().is_some_and(|last| last == "-mattr");
        match (words.last_mut(), flag.strip_prefix('-').filter(|_| !takes_features)) {
            (Some(last), None) => *last += &format!("={flag}"),
            (_, rest) => words.push(format!("-{}", rest.unwrap_or(flag).trim_start_matches('-'))),
        }
    }
    words
}

/// The instruction selector that `llc` tries first.
pub fn selector(target: Target, all: &[String]) -> Selector {
    let flags = || all.iter().rev().map(|flag| flag.trim_start_matches('-'));
    let switch = |name: &str| {
        flags().find_map(|flag| match flag.strip_prefix(name)? {
            "" | "=1" | "=true" => Some(true),
            "=0" | "=false" => Some(false),
            _ => None,
        })
    };
    let is_unoptimised = is_unoptimised(all);
    let usual = if is_unoptimised { target.llvm.selector_at_o0 } else { Selector::SelectionDAG };
    match (switch("global-isel"), switch("fast-isel"), usual) {
        (_, Some(true), _) => Selector::FastISel,
        (Some(true), ..) | (None, _, Selector::GlobalISel) => Selector::GlobalISel,
        (_, None, Selector::FastISel | Selector::GlobalISel) => Selector::FastISel,
        _ => Selector::SelectionDAG,
    }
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

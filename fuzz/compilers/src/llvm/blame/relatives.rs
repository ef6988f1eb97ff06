//! The other releases and flags that may share a bug.

use phizz_harness::Target;
use phizz_harness::compiler::Compiler;
use phizz_harness::verdict::Pass;

use crate::llvm::{Llvm, Tool, passes, settings};

const USUAL_LEVEL: &str = "-O2";

/// Each other installed build with these flags, and this one with its other usual settings. A
/// patched build is thus compared with the release that it comes from.
pub fn all(llvm: &Llvm, target: Target) -> Vec<Llvm> {
    let file = |llvm: &Llvm| llvm.files().first()?.canonicalize().ok();
    let builds = Llvm::installed(llvm.tool).iter().filter(|other| file(other) != file(llvm));
    let mut relatives = Vec::from_iter(builds.map(|other| other.remembering(&llvm.flags)));
    let count = if llvm.tool == Tool::Opt { passes::USUAL.len() } else { usize::MAX };
    let mut seen = vec![&llvm.flags];
    for other in llvm.rotation(target).iter().take(count) {
        if !seen.contains(&&other.flags) {
            seen.push(&other.flags);
            relatives.push(llvm.remembering(&other.flags));
        }
    }
    relatives
}

/// Flags that are a step nearer to the default ones, the longest step first.
pub fn plainer(llvm: &Llvm, target: Target, culprit: Option<&Pass>) -> Vec<Vec<String>> {
    let flags = settings::joined(&llvm.flags);
    let triple = Vec::from_iter(llvm.triple_in_flags().map(|triple| format!("-mtriple={triple}")));
    let mut all = match llvm.tool {
        Tool::Llc => of_back_end(llvm, &flags, target),
        Tool::Opt => culprit.map(|pass| passes::alone(pass, llvm.release)).unwrap_or_default(),
    };
    if llvm.tool == Tool::Opt {
        all.iter_mut().for_each(|flags| flags.extend_from_slice(&triple));
    } else if flags.iter().any(|flag| flag != USUAL_LEVEL && !triple.contains(flag)) {
        // Without its list of features, it would have the target's default ones, which may be more.
        let is_kept =
            |flag: &&String| flag.starts_with("-mattr=") && !target.llvm.features.is_empty();
        let features = flags.iter().filter(is_kept).cloned().collect();
        all.insert(0, [vec![USUAL_LEVEL.into()], triple, features].concat());
    }
    all.retain(|other| *other != flags);
    all.dedup();
    all
}

fn of_back_end(llvm: &Llvm, flags: &[String], target: Target) -> Vec<Vec<String>> {
    let mut all = Vec::new();
    for (index, flag) in flags.iter().enumerate() {
        let with = |others: &[String]| [&flags[..index], others, &flags[index + 1..]].concat();
        if flag.starts_with("-O") {
            all.push(with(&[USUAL_LEVEL.into()]));
        } else if let Some(list) = flag.strip_prefix("-mattr=") {
            all.extend(target.llvm.features.is_empty().then(|| with(&[])));
            let needed = target.llvm.features.first().map_or("", |first| first.1);
            all.extend(shorter(list, needed).map(|flag| with(&[flag])));
        } else if !flag.starts_with("-mtriple=") {
            all.push(with(&[]));
        }
    }
    if let [_, Some(defaults)] = settings::defaults(target, llvm.release, flags)
        && settings::split(flags, "mattr").0.is_empty()
    {
        let fewer = match (target.llvm.required, target.llvm.features) {
            (Some(required), _) if required.least != defaults => {
                vec![format!("-mattr={}", required.least)]
            }
            (None, [first, _, ..]) => [format!("-mattr={}", first.1)]
                .into_iter()
                .chain(shorter(&defaults, first.1))
                .collect(),
            _ => Vec::new(),
        };
        all.extend(fewer.into_iter().map(|flag| [flags, &[flag]].concat()));
    }
    all
}

/// A list of features without each one that the target's usual ABI does not need.
fn shorter<'a>(list: &'a str, needed: &'a str) -> impl Iterator<Item = String> + 'a {
    let optional =
        list.split(',').filter(move |feature| needed.split(',').all(|it| it != *feature));
    optional.filter_map(move |dropped| {
        let rest = Vec::from_iter(list.split(',').filter(|feature| *feature != dropped));
        (!rest.is_empty()).then(|| format!("-mattr={}", rest.join(",")))
    })
}

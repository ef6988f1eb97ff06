//! The pairs in a user's file: `@src` with `@tgt`, and `@srcX` with `@tgtX` for any ending.

use std::collections::{BTreeMap, BTreeSet};

use phizz_ir::text::symbol;
use phizz_ir::{FunctionId, Module};

/// A function that was read, or the construct that it was skipped for.
pub type Half<'a> = Result<FunctionId, &'a str>;

pub struct Pair<'a> {
    /// The source's.
    pub name: &'a str,
    pub line: u32,
    pub halves: [Half<'a>; 2],
}

/// The whole pairs, and what is wrong with the first function that lacks its other half. A function
/// with an ending that another calls is a helper, and needs none.
pub fn find(module: &Module) -> (Vec<Pair<'_>>, Option<String>) {
    let read = module.functions.iter().map(|(id, it)| (it.name.as_str(), (it.line, Ok(id))));
    let skipped = module
        .skipped
        .iter()
        .map(|it| (it.function.as_str(), (it.line, Err(it.construct.as_str()))));
    let named: BTreeMap<&str, (u32, Half)> = read.chain(skipped).collect();
    let called = module
        .functions
        .iter()
        .flat_map(|(caller, function)| function.callees().filter(move |&callee| callee != caller));
    let (called, mut pairs, mut problem) = (BTreeSet::from_iter(called), Vec::new(), None);
    for (&name, &(line, own)) in &named {
        let (side, ending) = name.split_at_checked(3).unwrap_or_default();
        let other = match side {
            "src" => format!("tgt{ending}"),
            "tgt" => format!("src{ending}"),
            _ => continue,
        };
        match named.get(other.as_str()) {
            Some(&(_, theirs)) if side == "src" => {
                pairs.push(Pair { name, line, halves: [own, theirs] })
            }
            None if ending.is_empty() || !own.is_ok_and(|id| called.contains(&id)) => {
                problem.get_or_insert(format!(
                    "{} on line {line} is half a pair, since the file does not define {}; to prove passes on it, name them with --passes",
                    symbol(name),
                    symbol(&other)
                ));
            }
            _ => {}
        }
    }
    (pairs, problem)
}

//! What each switch saves, over the programs whose statistics it changes.

use phizz_engine::{Options, Statistics, Switch, Trace, compile};
use phizz_harness::Target;
use phizz_harness::case::Case;
use strum::VariantArray;

use crate::{cases, table};

const PROGRAMS: u64 = 2_000;

type Column = (&'static str, fn(&Statistics) -> u64);

const COLUMNS: &[Column] = &[
    ("Instructions", |statistics| statistics.instructions),
    ("Code bytes", |statistics| statistics.code_bytes),
    ("Scalar registers", |statistics| statistics.scalar_registers),
    ("Moves", |statistics| statistics.moves),
    ("Weighted moves and spills", |statistics| statistics.weighted_traffic),
];

/// With all the target's registers.
fn statistics(case: &Case, target: Target, disabled: &[Switch]) -> Option<Statistics> {
    let options = Options {
        disabled: disabled.to_vec(),
        ..Options::new(phizz_compilers::engine::isa(target).unwrap())
    };
    Some(compile(case.module.clone(), &options, &mut Trace::default()).ok()?.statistics())
}

pub fn measure() {
    let names = COLUMNS.iter().map(|&(name, _)| name);
    table(&["Switch", "Target", "Programs changed"].into_iter().chain(names).collect::<Vec<_>>());
    for target in phizz_compilers::engine::targets() {
        let cases = cases(target, 100, PROGRAMS);
        let enabled: Vec<_> = cases.iter().map(|case| statistics(case, target, &[])).collect();
        for &switch in Switch::VARIANTS {
            let pairs = cases
                .iter()
                .zip(&enabled)
                .filter_map(|(case, &on)| on.zip(statistics(case, target, &[switch])));
            let (on, off): (Vec<_>, Vec<_>) = pairs.filter(|(on, off)| on != off).unzip();
            if on.is_empty() {
                continue;
            }
            let change = |&(_, count): &Column| match [&on, &off]
                .map(|all| all.iter().map(count).sum::<u64>() as f64)
            {
                [_, 0.0] => String::new(),
                [on, off] => format!("{:+.2}%", 100.0 * (on - off) / off),
            };
            let changes: Vec<_> = COLUMNS.iter().map(change).collect();
            println!(
                "| `{switch}` | `{target}` | {} of {PROGRAMS} | {} |",
                on.len(),
                changes.join(" | ")
            );
        }
    }
}

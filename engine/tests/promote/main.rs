//! Promotion on IR files. `@f.TARGET`, or else `@f.all`, is what `@f` must become, names apart. A
//! function with neither must stay as it is.

mod llvm;

use phizz_engine::{Isa, Options, Pass, Trace, optimise};
use phizz_ir::{Function, Module, text};

const TARGETS: [Isa; 2] = [Isa::X86_64, Isa::AArch64];

fn promoted(module: &Module, options: Options) -> Module {
    let mut module = module.clone();
    let options = Options { passes: Some(vec![Pass::Promote]), ..options };
    optimise(&mut module, &options, &mut Trace::default()).unwrap();
    module
}

fn anonymous(module: &Module, function: &Function) -> String {
    let mut function = function.clone();
    function.name = "f".into();
    function.value_names.clear();
    function.block_names.clear();
    text::function(module, &function)
}

fn check(source: &str) {
    let program = text::parse(source).unwrap();
    let before = &program.module;
    assert_eq!(before.skipped, []);
    for target in TARGETS {
        let disabled = program.headers.disable.iter().map(|name| name.parse().unwrap()).collect();
        let after = promoted(before, Options { disabled, ..Options::new(target) });
        for (id, function) in after.functions.iter().filter(|(_, f)| !f.name.contains('.')) {
            let variant =
                |suffix: &str| before.function_named(&format!("{}.{suffix}", function.name));
            let expected = variant(&target.to_string()).or_else(|| variant("all")).unwrap_or(id);
            let (actual, expected) =
                (anonymous(&after, function), anonymous(before, &before.functions[expected]));
            assert!(actual == expected, "@{} on {target} became\n{actual}", function.name);
        }
    }
}

#[test]
fn legal_steps() {
    check(include_str!("steps.ll"));
}

#[test]
fn addresses() {
    check(include_str!("addresses.ll"));
}

#[test]
fn without_the_cost_model() {
    check(include_str!("no-cost-model.ll"));
}

//! What changes how a program is compiled, but not what it gives.

use phizz_ir::FunctionSymbol;
use phizz_ir::annotation::Annotation;
use phizz_ir::{Function, FunctionId, Linkage, Module, Op, Type, Types};

use super::quote;
use crate::generate::Settings;
use crate::generate::choices::Choices;

/// A function has at most one of each row, with that chance in a hundred.
const ATTRIBUTES: [(u32, &[&str]); 9] = [
    (45, &["optsize", "minsize"]),
    (10, &["cold", "hot"]),
    (30, &[r#""frame-pointer"="all""#, r#""frame-pointer"="non-leaf""#]),
    (40, &["nounwind"]),
    (20, &["uwtable"]),
    (10, &["noredzone"]),
    (10, &[r#""stackrealign""#]),
    (10, &["sspstrong", "sspreq"]),
    (10, &[r#""no-jump-tables"="true""#]),
];

const LINKAGES: [&str; 6] =
    ["private", "dso_local", "hidden", "protected", "weak_odr", "linkonce_odr"];

/// The conventions besides `fastcc` that front ends use, each with the first release in which it
/// leaves a result in its register. They are for integers and pointers.
const CONVENTIONS: [(u32, &str); 6] = [
    (0, "swiftcc"),
    (0, "tailcc"),
    (0, "win64cc"),
    (17, "preserve_mostcc"),
    (17, "preserve_allcc"),
    (19, "preserve_nonecc"),
];

const WEIGHTS: [u32; 6] = [0, 1, 1, 20, 2000, u32::MAX >> 1];

pub fn add(module: &mut Module, entry: FunctionId, settings: &Settings, choices: &mut Choices) {
    let Module { functions, globals, types, .. } = module;
    let weighted = choices.pick(&[0, 30, 100]);
    let shared = shared_attributes(settings, choices);
    // Code then reaches them directly, and may merge them.
    let is_local = choices.percent(60);
    for global in
        globals.values_mut().filter(|it| is_local && it.function.is_none() && !it.read_only)
    {
        global.annotations.extend([quote::prefix("dso_local")]);
    }
    for (id, function) in functions {
        function.annotations.extend(shared.iter().cloned());
        for (chance, words) in ATTRIBUTES {
            let word = choices.percent(chance).then(|| choices.pick(words));
            function.annotations.extend(word.map(quote::function_attribute));
        }
        if id != entry && choices.percent(40) {
            let linkage = choices.pick(&LINKAGES);
            function.linkage =
                if linkage == "private" { Linkage::Internal } else { Linkage::External };
            function.annotations.extend([quote::prefix(linkage)]);
        }
        let has_address =
            globals.values().any(|global| global.function == Some(FunctionSymbol::Defined(id)));
        if id != entry && !has_address && choices.percent(50) {
            let convention = convention(function, types, settings, choices);
            function.annotations.extend([convention]);
        }
        weigh(function, weighted, choices);
    }
}

/// What a front end's options put on every function: a processor to tune for, and hardening.
fn shared_attributes(settings: &Settings, choices: &mut Choices) -> Vec<Annotation> {
    let record = &settings.target.llvm;
    let tunings = Vec::from_iter(record.tunings.split_whitespace());
    let tuning = (!tunings.is_empty() && choices.percent(40)).then(|| choices.pick(&tunings));
    let hardenings =
        record.hardenings.iter().filter(|it| choices.percent(8) && settings.release.0 >= it.0);
    let texts =
        hardenings.map(|it| it.1.into()).chain(tuning.map(|it| format!(r#""tune-cpu"="{it}""#)));
    texts.map(|text: String| quote::function_attribute(&text)).collect()
}

fn convention(
    function: &Function,
    types: &Types,
    settings: &Settings,
    choices: &mut Choices,
) -> Annotation {
    let (since, name) = choices.pick(&CONVENTIONS);
    let is_word =
        |ty: Type| ty == Type::Void || ty == Type::Ptr || (ty.is_int() && types.bits(ty) <= 64);
    let is_taken = settings.release.0 >= since
        && settings.target.llvm.conventions.split(' ').any(|it| it == name)
        && function.signature.passed().all(|it| is_word(it.ty) && it.attributes.byval.is_none());
    quote::prefix(if is_taken && choices.percent(80) { name } else { "fastcc" })
}

/// Says, with this chance in a hundred, how likely each way of a branch or a `select` is.
fn weigh(function: &mut Function, chance: u32, choices: &mut Choices) {
    for value in Vec::from_iter(function.all_instructions()) {
        let node = &function[value];
        let ways = match node.op {
            Op::Branch | Op::Switch => node.blocks.len(),
            Op::Select if !function[node.operands[0]].ty.is_vector() => 2,
            _ => continue,
        };
        let text = match choices.percent(chance) {
            false => continue,
            true if choices.percent(15) => "!unpredictable !{}".into(),
            true => {
                let weights = (0..ways).map(|_| format!(", i32 {}", choices.pick(&WEIGHTS)));
                format!(r#"!prof !{{!"branch_weights"{}}}"#, String::from_iter(weights))
            }
        };
        function[value].annotations.extend([quote::metadata("i8", &text)]);
    }
}

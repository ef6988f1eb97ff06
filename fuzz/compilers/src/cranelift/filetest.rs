//! A case as a file for `clif-util test`.
//!
//! Its runner passes only numbers, and links only the file's functions and Cranelift's library
//! calls. A case that needs more is a `test compile`.

use cranelift_codegen::ir::ExternalName;
use phizz_engine::Symbol;
use phizz_harness::case::Case;
use phizz_ir::input::Argument;
use phizz_ir::{Extension, Parameter, Run, Type, sign_extend};

use super::object::Unit;
use super::settings::Settings;
use super::translate::{container, function_name};

/// `None` if the case has no translation.
pub fn write(case: &Case, settings: &Settings) -> Option<String> {
    let mut unit = Unit::new(&case.module, settings);
    let mut functions = String::new();
    // A function's `run` lines follow it, so the entry comes last.
    let others = case.module.functions.keys().filter(|&id| id != case.entry);
    for id in others.chain([case.entry]) {
        functions += &format!("\n{}", unit.clif(id).ok()?);
    }
    let links =
        unit.symbols.0.iter().all(|symbol| {
            matches!(symbol, (ExternalName::LibCall(_), _) | (_, Symbol::Function(_)))
        });
    let runs = case.to_program().runs;
    let runs = String::from_iter(runs.iter().filter(|_| links).flat_map(|run| run_line(case, run)));
    let command = if runs.is_empty() { "compile" } else { "run" };
    Some(format!("test {command}\n{}\n{functions}{runs}", settings.header))
}

/// `None` unless the arguments and the result are single integers, with every bit defined.
fn run_line(case: &Case, run: &Run) -> Option<String> {
    let signature = &case.module.functions[case.entry].signature;
    let argument = |(parameter, argument): (&Parameter, &Argument)| match *argument {
        Argument::Scalar(bits) => number(bits, parameter),
        _ => None,
    };
    let arguments = signature.parameters.iter().zip(&run.input.arguments).map(argument);
    let arguments = arguments.collect::<Option<Vec<_>>>()?.join(", ");
    let expected = number(*run.expected.as_ref()?.first()?, &signature.result)?;
    Some(format!("; run: %{}({arguments}) == {expected}\n", function_name(case.entry)))
}

/// The signed value of the CLIF integer that carries these bits.
fn number(bits: u128, parameter: &Parameter) -> Option<String> {
    let width = match (parameter.ty, parameter.attributes.extension) {
        (Type::Int(width), Extension::Sign) => width.into(),
        (Type::Int(_), _) => container(parameter.ty).bits(),
        _ => return None,
    };
    Some(sign_extend(bits, width).to_string())
}

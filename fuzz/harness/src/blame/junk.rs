//! Finds out which junk a failure needs, since a reader who calls the function from C would have none.

use phizz_ir::{mask, text};
use phizz_programs::wrap::wrapped;

use crate::case::Case;
use crate::compiler::Compiler;
use crate::oracle::{self, Soiling};
use crate::tester::Tester;
use crate::verdict::Failure;

const PATTERNS: [u64; 2] = [0xa5a5_a5a5_a5a5_a5a5, u64::MAX];

/// A sentence on that junk, with what the code then does, if zeros in its place hide the failure.
/// `case` is as the tester had it.
pub fn needed(
    case: &Case,
    failure: &Failure,
    compiler: &dyn Compiler,
    tester: &mut Tester,
) -> Option<(String, String)> {
    let (convention, types) = (&tester.target.machine.cpu()?.convention, &case.module.types);
    let trial = case.trials.get(failure.trial?)?;
    let parameters = &case.module.functions[case.entry].signature.parameters;
    let width = |index: usize| oracle::passed_width(&parameters[index], types, convention);
    let whole = |index: usize| width(index).next_multiple_of(types.layout().pointer_bits());
    let narrow = (0..parameters.len()).filter(|&index| width(index) < whole(index));
    let above = narrow.flat_map(|index| PATTERNS.map(|junk| Soiling::AboveArgument(index, junk)));
    let soilings = Vec::from_iter([Soiling::Nowhere].into_iter().chain(above));
    let alone = Case { trials: vec![trial.clone()], ..case.clone() };
    let verdicts = tester.test_soiled(compiler, &alone, &soilings);
    verdicts.first()?.problem.is_none().then_some(())?;

    let failed =
        soilings.iter().zip(&verdicts).find_map(|(it, verdict)| Some((*it, verdict.failure()?)));
    let Some((Soiling::AboveArgument(index, junk), shown)) = failed else {
        let words = "The code reads a register or a stack slot that it has not set. It is right if those hold zeros.";
        return Some((words.into(), failure.detail.clone()));
    };
    let phizz_ir::input::Argument::Scalar(bits) = trial.input.arguments[index] else { return None };
    let bits = oracle::extend(bits as u64, &parameters[index]);
    let held = oracle::with_junk(phizz_emulators::Argument { bits, width: width(index) }, junk);
    let function = wrapped(&case.module, case.entry).unwrap_or(&case.module.functions[case.entry]);
    // A wrapper may take one argument in several parts.
    let is_numbered = function.signature.parameters.len() + 1 >= parameters.len();
    let name = if is_numbered { format!("Argument {}", index + 1) } else { "An argument".into() };
    let words = format!(
        "{name} of {} is passed as {:#x}. The calling convention defines only its low {} bits.",
        text::symbol(&function.name),
        held & mask(whole(index)) as u64,
        width(index)
    );
    Some((words, shown.detail.clone()))
}

/// A sentence on the padding of a vector's lanes, which the wrapper fills in its own way.
pub fn above_lanes(case: &Case, failure: &Failure) -> Option<String> {
    let function = wrapped(&case.module, case.entry).filter(|_| failure.trial.is_some())?;
    let vectors = function.signature.parameters.iter().map(|it| it.ty).filter(|ty| ty.is_vector());
    let mut widths = vectors.filter(|ty| ty.lane().is_int()).map(|ty| ty.lane().bits());
    let bits = widths.find(|&bits| bits < 8 || !bits.is_power_of_two())?;
    Some(format!(
        "The caller may leave anything above the {bits} bits of each lane that it passes."
    ))
}

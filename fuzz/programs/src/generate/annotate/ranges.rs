//! The range that an integer stays in, on a program's inputs.

use phizz_ir::reference::{Interpreter, Observer, Site};
use phizz_ir::{Builder, FunctionId, Op, Position, Value, mask, sign_extend};
use rustc_hash::FxHashMap;

use crate::case::Case;
use crate::generate::choices::Choices;

/// An integer of up to 64 bits, as it is just before an instruction of its function.
pub struct Sighting {
    pub function: FunctionId,
    pub value: Value,
    pub before: Value,
}

/// What each of some `freeze`s has met.
struct Seen(FxHashMap<(FunctionId, Value), Vec<u128>>);

impl Observer for Seen {
    fn freeze(&mut self, site: Site, bits: u128) {
        self.0.entry((site.function, site.instruction)).and_modify(|all| all.push(bits));
    }
}

/// The defined values of each.
pub fn observe<'a>(case: &Case, sightings: impl Iterator<Item = &'a Sighting>) -> Vec<Vec<u128>> {
    let mut module = case.module.clone();
    let markers = Vec::from_iter(sightings.map(|&Sighting { function: id, value, before }| {
        let (ty, function) = (module.functions[id][value].ty, &mut module.functions[id]);
        (id, Builder::new(function, Position::Before(before)).instruction(Op::Freeze, ty, &[value]))
    }));
    let seen = Seen(markers.iter().map(|&marker| (marker, Vec::new())).collect());
    let mut interpreter =
        Interpreter::observed(&module, seen).with_vector_length(case.headers.vector_length);
    for trial in case.trials.iter().filter(|_| !markers.is_empty()) {
        _ = interpreter.run(case.entry, &trial.input);
    }
    markers.iter().map(|marker| interpreter.observer.0.remove(marker).unwrap_or_default()).collect()
}

/// The start and the end of a range that has all the values but not every value. It is the tightest
/// as signed or as unsigned, or is widened to a power of two.
pub fn bounds(values: &[u128], width: u32, choices: &mut Choices) -> Option<[i128; 2]> {
    let extremes = |bias: u128| {
        let biased = values.iter().map(|bits| bits ^ bias);
        Some((biased.clone().min()?, biased.max()? + 1, bias))
    };
    let orders = [extremes(0)?, extremes(1 << (width - 1))?];
    let (mut start, mut end, bias) =
        orders.into_iter().min_by_key(|(start, end, _)| end - start)?;
    if choices.percent(40) {
        let reach = end.saturating_sub(bias).max(bias.saturating_sub(start)).next_power_of_two();
        (start, end) = (bias.saturating_sub(reach), bias + reach);
    }
    (end - start <= mask(width))
        .then(|| [start, end].map(|it| sign_extend((it ^ bias) & mask(width), width)))
}

//! Repeats a case with other contents in the globals that it only declares.
//!
//! They hold zeros in the case's own trials, where a lost load of one would not show. A compiler that
//! leaves them to another object can assume nothing of them. The contents depend only on the case.

use phizz_emulators::Junk;
use phizz_ir::annotation::Meaning;
use phizz_ir::reference::Interpreter;
use phizz_ir::{ByteOrder, Constant, GlobalData, Type, Types};
use phizz_programs::adapt::adapters;

use crate::case::{Case, Trial};
use crate::loader::{Linked, Scope};
use crate::verdict::Failure;

/// A larger global keeps its zeros.
const MOST_BYTES: u64 = 1 << 20;
const MOST_TRIALS: usize = 16;
/// What a trial may take in the reference, beyond what it took with zeros.
const FURTHER_STEPS: u64 = 30_000;

#[derive(Clone, Copy)]
pub enum Filling {
    Junk,
    /// Keeps a function defined that takes them for indices or counts.
    SmallNumbers,
}

impl Filling {
    pub const ALL: [Filling; 2] = [Filling::Junk, Filling::SmallNumbers];

    fn bytes(self, types: &Types, ty: Type, junk: &mut Junk) -> Vec<u8> {
        let mut bytes = vec![0; types.size(ty) as usize];
        match self {
            Filling::Junk => bytes.fill_with(|| (junk.word() % 255 + 1) as u8),
            Filling::SmallNumbers => {
                let is_big_endian = types.layout().byte_order() == ByteOrder::Big;
                for (leaf, offset) in types.leaves(ty) {
                    let lowest = if is_big_endian { types.store_size(leaf) - 1 } else { 0 };
                    bytes[(offset + lowest) as usize] = (junk.word() % 3 + 1) as u8;
                }
            }
        }
        bytes
    }
}

/// A case and its object, with the same new contents in both.
pub struct Variation<'a> {
    pub case: Case,
    pub linked: Linked<'a>,
    filling: Filling,
    /// For each trial, the original's with the same input.
    origins: Vec<usize>,
}

impl<'a> Variation<'a> {
    /// `None` if the case has no such global, or is then undefined on its inputs.
    pub fn of(case: &Case, linked: &Linked<'a>, filling: Filling) -> Option<Variation<'a>> {
        let supplied = |global: &GlobalData, types: &Types| {
            (global.annotations.has(&Meaning::Declared)
                && global.function.is_none()
                && (1..=MOST_BYTES).contains(&types.size(global.ty)))
            .then(|| linked.symbol(&global.name).filter(|it| it.scope == Scope::Supplied))?
        };
        case.module.globals.values().find_map(|global| supplied(global, &case.module.types))?;
        let adapters = adapters(&case.module).map(|it| it.0);
        let (mut module, kept) =
            case.module.extract_all(&Vec::from_iter([case.entry].into_iter().chain(adapters)));
        let entry = kept[0];
        let (mut filled, mut junk) = (None, Junk::new(0));
        for global in module.globals.values_mut() {
            let Some(symbol) = supplied(global, &module.types) else { continue };
            let bytes = filling.bytes(&module.types, global.ty, &mut junk);
            filled.get_or_insert_with(|| linked.clone()).fill(symbol, &bytes);
            global.initialiser = Constant::Bytes(bytes);
        }
        let linked = filled?;
        let mut interpreter =
            Interpreter::new(&module).with_vector_length(case.headers.vector_length);
        let repeat = |(index, Trial { input, expected }): (usize, &Trial)| {
            interpreter.limits.steps = expected.steps + FURTHER_STEPS;
            let expected = interpreter.run(entry, input).ok()?;
            Some((index, Trial { input: input.clone(), expected }))
        };
        let (origins, trials): (Vec<_>, Vec<_>) =
            case.trials.iter().take(MOST_TRIALS).enumerate().filter_map(repeat).unzip();
        let case = Case { headers: case.headers.clone(), module, entry, trials, ..*case };
        (!origins.is_empty()).then_some(Variation { case, linked, filling, origins })
    }

    /// Its failure as one of the original case.
    pub fn explain(&self, failure: Failure) -> Failure {
        let contents = match self.filling {
            Filling::Junk => "junk",
            Filling::SmallNumbers => "small numbers",
        };
        let detail = format!("with {contents} in the external globals, {}", failure.detail);
        Failure { detail, trial: failure.trial.map(|trial| self.origins[trial]), ..failure }
    }
}

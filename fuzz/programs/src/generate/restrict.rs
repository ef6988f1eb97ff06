//! Keeps programs to the user's [`Selection`], in three steps.
//!
//! The settings turn off each switch that is ruled out. A statement that still adds such a feature
//! is undone. A finished program that has one, or lacks what is asked for, is drawn again. Only the
//! last step is needed for the guarantee, and none spends a choice unless something is ruled out.

use cranelift_entity::EntityRef;
use phizz_ir::{BinaryOp, Module, Op, Type, Value};
use strum::VariantArray;

use super::body::Generator;
use super::choices::Choices;
use super::{Features, Settings, outside, wave};
use crate::case::Case;
use crate::features::{self, Feature, FeatureSet, Selection};

/// After this many draws, a program need not have what is asked for.
const MOST_AIMED_DRAWS: u32 = 32;

impl Settings {
    /// Narrows what the compiler takes to what the user has chosen.
    pub fn selecting(mut self, selection: Selection) -> Settings {
        if selection == Selection::default() {
            return self;
        }
        let all = Feature::VARIANTS.iter().copied();
        self.features -=
            all.clone().filter(|&it| !selection.allows(it)).map(Feature::switches).collect();
        self.forced |= all.filter(|&it| selection.demands(it)).map(Feature::switches).collect();
        if selection.demands(Feature::Floats) {
            self.forced |= Features::FLOAT_ARITHMETIC;
        }
        if self.release < outside::FIRST_RELEASE {
            self.forced -= Features::OUTSIDE_CALLS;
        }
        if !selection.allows(Feature::WideIntegers) {
            self.widest_integer = 64;
        }
        self.fixed_vectors &= selection.allows(Feature::FixedVectors);
        self.scalable_vectors &= selection.allows(Feature::ScalableVectors);
        Settings { selection, ..self }
    }

    /// Whether a program has nothing that the user has ruled out.
    pub fn admits(&self, module: &Module) -> bool {
        self.selection.admits(module)
    }

    /// Whether a program has one of the features that `--only` names, if it names any.
    pub fn is_wanted(&self, module: &Module) -> bool {
        let only = self.selection.only();
        only.is_empty() || {
            let found = features::of_module(module);
            only.iter().any(|feature| self.shows(feature, found))
        }
    }

    /// A style counts if it is forced, and the program has all that it needs.
    fn shows(&self, feature: Feature, found: FeatureSet) -> bool {
        let excluded = if self.target.is_wave() { wave::EXCLUDED } else { Features::empty() };
        let is_forced =
            ((self.forced & self.features.feasible()) - excluded).contains(feature.switches());
        match feature.is_style() {
            true => is_forced && (feature.with_needs() - found).iter().all(Feature::is_style),
            false => found.contains(feature),
        }
    }
}

/// The first program that `draw` gives which is admitted, and has one chosen feature of those
/// that are asked for.
pub fn first_admitted(
    settings: &Settings,
    seed: u64,
    mut draw: impl FnMut(&Settings) -> Case,
) -> Case {
    let only = Vec::from_iter(settings.selection.only().iter());
    let goal = only.get(Choices::new(&[], seed).index(only.len()));
    // A program's vectors are all of one kind.
    let scalable_vectors = settings.scalable_vectors && goal != Some(&Feature::FixedVectors);
    let settings = &Settings { scalable_vectors, ..settings.clone() };
    for _ in 0..MOST_AIMED_DRAWS {
        let case = draw(settings);
        let found = features::of_module(&case.module);
        if !found.intersects(settings.selection.ruled_out())
            && goal.is_none_or(|&it| settings.shows(it, found))
        {
            return case;
        }
    }
    // The smallest programs have nothing with a name.
    let mut plainer = Settings { forced: Features::empty(), ..settings.clone() };
    loop {
        let case = draw(&plainer);
        if settings.admits(&case.module) {
            return case;
        }
        plainer.size = (plainer.size * 3 / 4).max(1);
    }
}

impl Generator<'_> {
    pub fn allows(&self, feature: Feature) -> bool {
        self.settings.selection.allows(feature)
    }

    /// Gives the program operations that are allowed, in place of those that are not.
    pub fn restrict_operations(&mut self) {
        let selection = self.settings.selection;
        if selection.ruled_out().is_empty() {
            return;
        }
        let features = |op: BinaryOp| features::of_operation(Op::Binary(op));
        let is_allowed = |op: &BinaryOp| !features(*op).intersects(selection.ruled_out());
        let allowed = Vec::from_iter(BinaryOp::VARIANTS.iter().copied().filter(is_allowed));
        let wanted =
            allowed.iter().copied().filter(|&op| features(op).intersects(selection.only()));
        let wanted = Vec::from_iter(wanted);
        for op in &mut self.swarm.operations {
            if !wanted.is_empty() && self.choices.percent(30) {
                *op = self.choices.pick(&wanted);
            } else if !is_allowed(op) {
                *op = self.choices.pick(&allowed);
            }
        }
    }

    /// Adds a statement, unless it turns out to have something that is ruled out.
    #[inline]
    pub fn attempt(&mut self, statement: impl FnOnce(&mut Self)) {
        let ruled_out = self.settings.selection.ruled_out();
        if ruled_out.is_empty() {
            return statement(self);
        }
        let mut before = Box::new(self.clone());
        statement(self);
        if self.features_since(&before).intersects(ruled_out) {
            std::mem::swap(&mut before.choices, &mut self.choices);
            *self = *before;
        }
    }

    fn features_since(&mut self, before: &Generator) -> FeatureSet {
        let Generator { module, body, decisions, .. } = self;
        let globals = module.globals.values().skip(before.module.globals.len());
        let mut found =
            FeatureSet::from_iter(globals.map(|it| features::of_global(&module.types, it)));
        let mut grown = vec![(body.id, &body.function, before.body.function.value_capacity())];
        for (id, function) in module.functions.iter().skip(before.module.functions.len()) {
            found |= features::of_signature(&module.types, &function.signature);
            grown.push((id, function, 0));
        }
        for (id, function, first_new) in grown {
            for value in (first_new..function.value_capacity()).map(Value::new) {
                if function.block_of(value).is_some() && !decisions.is_temporary(id, value) {
                    found |= features::of_instruction(module, function, &function[value]);
                }
            }
        }
        found
    }

    /// Where the program can keep a checksum that its result has no room for.
    pub fn has_sink(&self) -> bool {
        self.allows(if self.is_wave() { Feature::Memory } else { Feature::Globals })
    }

    /// A vector or an aggregate whose parts are all to be replaced or ignored.
    pub fn blank(&mut self, op: Op, ty: Type) -> Value {
        match self.allows(Feature::Poison) {
            true => self.body.function.constant(op, ty),
            false => self.body.function.zero(ty),
        }
    }
}

//! What `--only` and `--without` say.

use std::fmt;

use phizz_ir::{FunctionId, Module};

use super::{Feature, FeatureSet, of_module};

/// The default rules nothing out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    only: FeatureSet,
    without: FeatureSet,
    /// What no program may have.
    ruled_out: FeatureSet,
    /// That, and all that needs it.
    unavailable: FeatureSet,
}

/// A feature is asked for, but it or one that it needs is ruled out.
#[derive(Debug)]
pub struct Conflict {
    wanted: Feature,
    ruled_out: FeatureSet,
}

impl fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.ruled_out.contains(self.wanted) {
            return write!(formatter, "--only and --without both name {}", self.wanted);
        }
        write!(
            formatter,
            "--only {} needs {}, which --without rules out",
            self.wanted, self.ruled_out
        )
    }
}

impl std::error::Error for Conflict {}

impl Selection {
    /// With none in `only`, everything else is allowed.
    pub fn new(only: &[Feature], without: &[Feature]) -> Result<Selection, Conflict> {
        let (only, without, all) =
            (FeatureSet::of(only), FeatureSet::of(without), FeatureSet::all());
        if let Some(wanted) = only.iter().find(|it| it.with_needs().intersects(without)) {
            return Err(Conflict { wanted, ruled_out: wanted.with_needs() & without });
        }
        let allowed =
            if only.is_empty() { all } else { only.iter().map(Feature::with_companions).collect() };
        let ruled_out = (all - allowed) | without;
        let unavailable = all.iter().filter(|it| it.with_needs().intersects(ruled_out)).collect();
        Ok(Selection { only, without, ruled_out, unavailable })
    }

    pub fn without(features: &[Feature]) -> Selection {
        Selection::new(&[], features).expect("nothing is asked for")
    }

    pub fn only(self) -> FeatureSet {
        self.only
    }

    pub fn ruled_out(self) -> FeatureSet {
        self.ruled_out
    }

    /// It allows the same, but asks for only one of its features.
    pub fn narrowed_to(self, feature: Feature) -> Selection {
        Selection { only: feature.into(), ..self }
    }

    /// Whether the generator can make a feature.
    pub fn allows(self, feature: Feature) -> bool {
        !self.unavailable.contains(feature)
    }

    /// Whether a feature is asked for, or is needed by one that is.
    pub fn demands(self, feature: Feature) -> bool {
        !self.only.is_empty() && self.only.iter().any(|it| it.with_needs().contains(feature))
    }

    /// Whether a program has nothing that is ruled out.
    pub fn admits(self, module: &Module) -> bool {
        self.ruled_out.is_empty() || !of_module(module).intersects(self.ruled_out)
    }

    /// Whether a user's function is admitted, and has one of the features that are asked for. Styles
    /// cannot be asked of it.
    pub fn takes_seed(self, module: &Module, function: FunctionId) -> bool {
        self == Selection::default() || {
            let found = of_module(&module.extract(function).0);
            let is_wanted = self.only.iter().all(Feature::is_style) || found.intersects(self.only);
            is_wanted && !found.intersects(self.ruled_out)
        }
    }

    /// The words of a command line that choose it.
    pub fn options(self) -> Vec<String> {
        let lists = [("--only", self.only), ("--without", self.without)].into_iter();
        lists
            .filter(|it| !it.1.is_empty())
            .flat_map(|(name, set)| [name.into(), set.to_string()])
            .collect()
    }
}

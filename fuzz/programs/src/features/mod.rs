//! The named features of programs, by which a user aims a campaign or fits it to a small back end.
//!
//! [`Feature`] has the names, [`of_module`] tells which of them a program has, and a [`Selection`]
//! is the user's choice among them.

mod census;
mod names;
mod selection;

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use strum::VariantArray;

pub use self::census::of_module;
pub(crate) use self::census::{of_global, of_instruction, of_operation, of_signature};
pub use self::names::Feature;
pub use self::selection::{Conflict, Selection};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FeatureSet(u64);

impl FeatureSet {
    pub fn all() -> FeatureSet {
        FeatureSet::of(Feature::VARIANTS)
    }

    pub fn of(features: &[Feature]) -> FeatureSet {
        features.iter().copied().collect()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, feature: Feature) -> bool {
        self.intersects(feature.into())
    }

    pub fn intersects(self, other: FeatureSet) -> bool {
        !(self & other).is_empty()
    }

    pub fn iter(self) -> impl Iterator<Item = Feature> + Clone {
        Feature::VARIANTS.iter().copied().filter(move |&feature| self.contains(feature))
    }
}

impl From<Feature> for FeatureSet {
    fn from(feature: Feature) -> FeatureSet {
        FeatureSet(1 << feature as u32)
    }
}

impl<T: Into<FeatureSet>> FromIterator<T> for FeatureSet {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> FeatureSet {
        parts.into_iter().fold(FeatureSet::default(), BitOr::bitor)
    }
}

impl<T: Into<FeatureSet>> BitOr<T> for FeatureSet {
    type Output = FeatureSet;

    fn bitor(self, other: T) -> FeatureSet {
        FeatureSet(self.0 | other.into().0)
    }
}

impl<T: Into<FeatureSet>> BitOrAssign<T> for FeatureSet {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

impl BitAnd for FeatureSet {
    type Output = FeatureSet;

    fn bitand(self, other: FeatureSet) -> FeatureSet {
        FeatureSet(self.0 & other.0)
    }
}

impl Sub for FeatureSet {
    type Output = FeatureSet;

    fn sub(self, other: FeatureSet) -> FeatureSet {
        FeatureSet(self.0 & !other.0)
    }
}

/// As on the command line.
impl fmt::Display for FeatureSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.iter().map(<&str>::from)).join(","))
    }
}

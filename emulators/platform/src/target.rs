//! A target's handle, and the record behind it.

use std::fmt;
use std::ops::{Deref, RangeInclusive};
use std::str::FromStr;

use crate::LlvmRecord;
use crate::machine::Machine;
use crate::object::ObjectFormat;
use crate::targets::RECORDS;

/// All that sets one target apart from another.
pub struct Record {
    /// What `--target` calls it.
    pub name: &'static str,
    /// Targets of one family share a compiler's back end, and so its bugs.
    pub family: &'static str,
    pub triple: &'static str,
    /// [Patterns](crate::fits) for the first part of each triple whose code it runs.
    pub architectures: &'static [&'static str],
    /// If there are any, a triple has the platform's C convention only if a later part fits one.
    pub platforms: &'static [&'static str],
    pub machine: Machine,
    pub object_format: &'static ObjectFormat,
    /// The number of lanes, if it is a GPU wave.
    pub lanes: Option<u32>,
    pub has_fixed_vectors: bool,
    pub scalable_vectors: Option<ScalableVectors>,
    pub llvm: LlvmRecord,
}

#[derive(Clone, Copy)]
pub struct ScalableVectors {
    /// The length of a register is this times `vscale`.
    pub granule_bits: u32,
    /// The greatest length that its executors have.
    pub most_bits: u32,
    /// Whether it has every multiple of the granule, and not only the powers of two.
    pub has_any_multiple: bool,
    /// The most registers that its instructions take as one vector.
    pub largest_group: u32,
    pub has_sve_intrinsics: bool,
    /// Patterns for the target features that give a function these vectors.
    pub features: &'static [&'static str],
    /// In flags, features and objects, what stands before a least length, and before a greatest.
    pub length_marks: [&'static [&'static str]; 2],
}

impl ScalableVectors {
    /// The lengths on which code may run, if it was made with these flags or features.
    pub fn promised_by(&self, text: &str) -> RangeInclusive<u32> {
        let [least, most] = self.length_marks.map(|marks| {
            let rests = marks.iter().flat_map(|mark| text.split(mark).skip(1));
            let number =
                |rest: &str| rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok();
            rests.filter_map(number).filter(|&bits: &u32| bits > 0)
        });
        least.max().unwrap_or(0)..=most.min().unwrap_or(u32::MAX)
    }
}

/// Targets are ordered as their records are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target(u8);

impl Target {
    pub const X86_64: Target = Target(0);
    pub const AARCH64: Target = Target(1);
    pub const SVE: Target = Target(2);
    pub const WAVE32: Target = Target(3);
    pub const WAVE64: Target = Target(4);

    pub const COUNT: usize = RECORDS.len();

    pub fn all() -> impl Iterator<Item = Target> + Clone {
        (0..Target::COUNT as u8).map(Target)
    }

    /// Its place in a table of [`Target::COUNT`] entries.
    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn is_wave(self) -> bool {
        self.lanes.is_some()
    }

    /// Why its scalable vectors cannot have a length that the IR allows, if it has any.
    pub fn lacks_vector_length(self, bits: u32) -> Option<String> {
        let ScalableVectors { most_bits, has_any_multiple, .. } = self.scalable_vectors?;
        (bits > most_bits || !has_any_multiple && !bits.is_power_of_two()).then(|| {
            format!("{self} has no vectors of {bits} bits, only powers of two up to {most_bits}")
        })
    }

    /// The targets of its family, itself included.
    pub fn relatives(self) -> impl Iterator<Item = Target> {
        Target::all().filter(move |other| other.family == self.family)
    }
}

impl Deref for Target {
    type Target = Record;

    fn deref(&self) -> &Record {
        RECORDS[self.index()]
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no target `{0}`")]
pub struct UnknownTarget(String);

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Target, UnknownTarget> {
        Target::all().find(|target| target.name == name).ok_or_else(|| UnknownTarget(name.into()))
    }
}

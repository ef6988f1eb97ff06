//! What LLVM needs to be told of a target, and what it does there.

use crate::Gap;

/// Where GlobalISel lacks something, it hands the function to SelectionDAG.
pub(crate) const GLOBAL_ISEL: Setting = Setting::of("-O2 -global-isel -global-isel-abort=0");

pub struct LlvmRecord {
    /// Unless the flags or the functions name one.
    pub processor: Option<&'static str>,
    /// Each with the first release that has it. They apply unless the flags or the functions choose
    /// a processor, or features: the required one if there is one, or else any.
    pub features: &'static [(u32, &'static str)],
    /// What sets the target apart from the others of its family.
    pub required: Option<RequiredFeature>,
    /// Patterns for features that choose this family for a file without a triple.
    pub telling_features: &'static [&'static str],
    /// How the names of its own intrinsics start. They too choose the family.
    pub intrinsic_prefix: &'static str,
    /// The processor for which they are compiled one by one.
    pub intrinsic_processor: Option<&'static str>,
    /// Patterns for their names without the prefix, and the further features that those need.
    pub intrinsic_features: &'static [(&'static str, &'static str)],
    /// Those that generated programs may call, as `list-intrinsics` declares them.
    pub listed_intrinsics: Option<&'static str>,
    /// Patterns for the features in that list which only some hosts run.
    pub scarce_features: &'static [&'static str],
    /// Patterns for the architectures, processors, features and ABIs under which an encoding or a call
    /// means something else than it does to the executors.
    pub misread: &'static [&'static str],
    /// What a campaign gives `llc` in turn. The most usual comes first.
    pub rotation: &'static [Setting],
    pub selector_at_o0: Selector,
    /// The first release that compiles all operations on `i128`.
    pub wide_integers_since: Option<u32>,
    /// Besides those that all targets have.
    pub gaps: &'static [Gap],
    /// The calling conventions that it has besides C's, separated by spaces.
    pub conventions: &'static str,
    /// Processors with a schedule of their own, that every release can tune for, separated by spaces.
    pub tunings: &'static str,
    /// Attributes that harden a function and need nothing of the platform, each with its first release.
    pub hardenings: &'static [(u32, &'static str)],
    /// Registers that assembly may clobber all at once, separated by spaces.
    pub clobberable: &'static str,
    /// The width to which it extends a `signext` or `zeroext` result that is narrower.
    pub extended_result_width: u32,
    /// For `llvm-objdump`.
    pub disassembly_flags: &'static [&'static str],
}

impl LlvmRecord {
    pub(crate) const PLAIN: LlvmRecord = LlvmRecord {
        processor: None,
        features: &[],
        required: None,
        telling_features: &[],
        intrinsic_prefix: "",
        intrinsic_processor: None,
        intrinsic_features: &[],
        listed_intrinsics: None,
        scarce_features: &[],
        misread: &[],
        rotation: &[Setting::of("-O2")],
        selector_at_o0: Selector::SelectionDAG,
        wide_integers_since: Some(0),
        gaps: &[],
        conventions: "coldcc fastcc",
        tunings: "",
        hardenings: &[],
        clobberable: "",
        extended_result_width: 32,
        disassembly_flags: &[],
    };
}

#[derive(Clone, Copy)]
pub struct RequiredFeature {
    /// For all its versions.
    pub pattern: &'static str,
    /// What a processor gets that the user has named.
    pub least: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Selector {
    SelectionDAG,
    FastISel,
    GlobalISel,
}

/// Flags that start with a level of optimisation. Where they cannot be used, only that is left.
#[derive(Clone, Copy)]
pub struct Setting {
    flags: &'static str,
    since: u32,
    can_run: fn() -> bool,
}

impl Setting {
    pub(crate) const fn of(flags: &'static str) -> Setting {
        Setting { flags, since: 0, can_run: || true }
    }

    pub(crate) const fn since(self, release: u32) -> Setting {
        Setting { since: release, ..self }
    }

    pub(crate) const fn only_if(self, can_run: fn() -> bool) -> Setting {
        Setting { can_run, ..self }
    }

    pub fn flags(self, release: u32) -> Vec<String> {
        let mut flags = self.intended_flags(release);
        flags.truncate(if (self.can_run)() { usize::MAX } else { 1 });
        flags
    }

    /// The same on every host.
    pub fn intended_flags(self, release: u32) -> Vec<String> {
        let count = if release >= self.since { usize::MAX } else { 1 };
        self.flags.split(' ').take(count).map(String::from).collect()
    }
}

//! The releases of LLVM, where they differ in what a program means. The printer knows where they
//! differ in what they read.

/// A major version of LLVM, from 13 on. The default is the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub u32);

impl Default for Release {
    fn default() -> Release {
        Release::NEWEST
    }
}

impl Release {
    pub const OLDEST: Release = Release(13);
    pub const NEWEST: Release = Release(22);

    /// Whether a lane that a shuffle's mask leaves open is poison, and not `undef`.
    pub fn open_shuffle_lane_is_poison(self) -> bool {
        self.0 >= 17
    }

    /// Whether a value that breaks `!range`, `!nonnull` or `!align` is poison. Otherwise the
    /// behaviour is undefined.
    pub fn broken_metadata_is_poison(self) -> bool {
        self.0 >= 17
    }

    /// Whether `getelementptr inbounds` with no offset takes a pointer that is out of bounds.
    pub fn zero_offset_is_in_bounds(self) -> bool {
        self.0 >= 17
    }

    /// Whether a load from an `alloca` outside its lifetime is poison. Before, the LangRef made it
    /// undefined behaviour, while passes speculated it.
    pub fn dead_load_is_poison(self) -> bool {
        self.0 >= 22
    }

    /// Whether a lifetime marker has a size, and may be on any pointer.
    pub fn sizes_lifetimes(self) -> bool {
        self.0 < 22
    }

    /// Whether a fast-math flag such as `contract` must be on each instruction that is rewritten.
    pub fn rewrites_need_flags_throughout(self) -> bool {
        self.0 >= 20
    }

    /// Whether `vscale` is a power of two.
    pub fn has_power_of_two_vectors(self) -> bool {
        self.0 >= 16
    }
}

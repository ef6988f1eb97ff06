//! The targets' intrinsics that only move lanes between vectors and memory, and those that one
//! thread cannot tell from nothing. A load is one that has a result.

use std::sync::LazyLock;

use self::Arrangement::*;
use self::Role::*;
use super::families::{Table, compile, matching};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneTransfer {
    pub arrangement: Arrangement,
    /// Its operands, in order.
    pub roles: &'static [Role],
}

/// Where the lanes of one or several vectors lie, from the base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// The first lane of each vector, then the second of each, and so on.
    Interleaved,
    /// One vector after another.
    Consecutive,
    /// Likewise, and aligned to the size of the vector.
    Aligned,
    /// One element for each vector, which is that of all its lanes.
    Replicated,
    /// The first 128 bits, repeated.
    Quadword,
    /// The active lanes, with no gaps.
    Packed,
    /// Each lane at its offset, which counts bytes or elements.
    Scattered { is_signed: bool, counts_elements: bool },
    /// Nothing is accessed.
    Idle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Base,
    /// As many vectors as there are: what is stored, or the lanes that are not loaded. Those are
    /// otherwise zero.
    Data,
    /// The active lanes: the highest bit of each lane of a vector, or the bits of an integer.
    Mask,
    /// The number of the one active lane.
    OnlyLane,
    Offsets,
    /// Multiplies the offsets.
    Scale,
    Alignment,
}

const fn row(
    arrangement: Arrangement,
    roles: &'static [Role],
    patterns: &'static str,
) -> (LaneTransfer, &'static str) {
    (LaneTransfer { arrangement, roles }, patterns)
}

const BYTES: Arrangement = Scattered { is_signed: true, counts_elements: false };
const ELEMENTS: Arrangement = Scattered { is_signed: true, counts_elements: true };
const UNSIGNED_BYTES: Arrangement = Scattered { is_signed: false, counts_elements: false };
const UNSIGNED_ELEMENTS: Arrangement = Scattered { is_signed: false, counts_elements: true };
const OF_SVE: &[Role] = &[Data, Mask, Base];
const OF_SVE_SCATTERED: &[Role] = &[Data, Mask, Base, Offsets];

const ROWS: &[(LaneTransfer, &str)] = &[
    row(Interleaved, &[Data, Base], "aarch64.neon.ld? aarch64.neon.st?"),
    row(Consecutive, &[Data, Base], "aarch64.neon.ld1x? aarch64.neon.st1x?"),
    row(Replicated, &[Base], "aarch64.neon.ld?r"),
    row(Replicated, &[Data, OnlyLane, Base], "aarch64.neon.ld?lane aarch64.neon.st?lane"),
    row(
        Interleaved,
        OF_SVE,
        "aarch64.sve.ld1 aarch64.sve.ld?.sret aarch64.sve.st? aarch64.sve.??nt1",
    ),
    row(Quadword, OF_SVE, "aarch64.sve.ld1rq"),
    row(
        BYTES,
        OF_SVE_SCATTERED,
        "aarch64.sve.??1.*er aarch64.sve.??nt1.*er aarch64.sve.??1.*er.sxtw",
    ),
    row(
        ELEMENTS,
        OF_SVE_SCATTERED,
        "aarch64.sve.??1.*er.index aarch64.sve.??nt1.*er.index aarch64.sve.??1.*er.sxtw.index",
    ),
    row(UNSIGNED_BYTES, OF_SVE_SCATTERED, "aarch64.sve.??1.*er.uxtw aarch64.sve.??nt1.*er.uxtw"),
    row(UNSIGNED_ELEMENTS, OF_SVE_SCATTERED, "aarch64.sve.??1.*er.uxtw.index"),
    row(Interleaved, &[Base, Data, Alignment], "arm.neon.vld? arm.neon.vst?"),
    row(Consecutive, &[Base, Data], "arm.neon.vld1x? arm.neon.vst1x?"),
    row(Replicated, &[Base, Alignment], "arm.neon.vld?dup"),
    row(Replicated, &[Base, Data, OnlyLane, Alignment], "arm.neon.vld?lane arm.neon.vst?lane"),
    row(Consecutive, &[Base, Mask, Data], "x86.avx*.maskload.* x86.avx*.maskstore.*"),
    row(Consecutive, &[Base, Data, Mask], "x86.avx512.mask.loadu.* x86.avx512.mask.storeu.*"),
    row(Consecutive, &[Base, Data], "x86.*.ldu.dq* x86.sse*.storeu.* x86.avx.storeu.*"),
    row(Aligned, &[Base, Data, Mask], "x86.avx512.mask.load.*.??? x86.avx512.mask.store.*.???"),
    row(
        Packed,
        &[Base, Data, Mask],
        "x86.avx512.mask.expand.load.* x86.avx512.mask.compress.store.*",
    ),
    row(BYTES, &[Data, Base, Offsets, Mask, Scale], "x86.avx*.gather.* x86.avx512*.gather3*"),
    row(
        BYTES,
        &[Base, Mask, Offsets, Data, Scale],
        "x86.avx512*.scatter.* x86.avx512*.scatter?iv*",
    ),
    row(
        Idle,
        &[],
        "aarch64.d?b aarch64.isb aarch64.prefetch aarch64.sve.prf* arm.d?b arm.isb x86.sse*.?fence",
    ),
];

impl LaneTransfer {
    /// That of the intrinsic with this name, without its mangled types.
    pub fn of(stem: &str) -> Option<LaneTransfer> {
        static TABLE: Table<LaneTransfer> = LazyLock::new(|| compile(ROWS));
        matching(&TABLE, stem).next()
    }

    /// The role of each of this many operands.
    pub fn cast(self, operands: usize) -> Option<Vec<Role>> {
        let vectors = (operands + 1).checked_sub(self.roles.len())?;
        let repeated =
            |&role: &Role| std::iter::repeat_n(role, if role == Data { vectors } else { 1 });
        Some(Vec::from_iter(self.roles.iter().flat_map(repeated))).filter(|it| it.len() == operands)
    }
}

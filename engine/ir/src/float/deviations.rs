//! Where LLVM's code for a machine departs from the LangRef, by a choice that its maintainers know.
//! The reference leaves such results open, since a report of one would tell nobody anything.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Deviations: u8 {
        /// A `float` or `double` is returned on the x87's stack, which quiets a signalling NaN.
        const QUIETS_RESULTS = 1 << 0;
        /// Vectors of `float` are computed by NEON, which takes subnormals for zero in A32 and T32.
        /// So are `minimum` and `maximum` of scalars.
        const FLUSHES_VECTORS = 1 << 1;
    }
}

//! Proves what only the engine does: the masks of a wave's [`lanes`], and the [`prefix`] of a
//! destructive SVE instruction.

pub mod lanes;
pub mod prefix;

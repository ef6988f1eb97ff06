//! The instructions that AArch64 has without SVE.

mod arithmetic;
mod branch;
mod floating;
mod memory;
mod neon;
mod neon_floating;
mod neon_moves;

use super::decode::Form;

pub const FAMILIES: &[&[Form]] = &[
    arithmetic::FORMS,
    branch::FORMS,
    memory::FORMS,
    floating::FORMS,
    neon::FORMS,
    neon_floating::FORMS,
    neon_moves::FORMS,
];

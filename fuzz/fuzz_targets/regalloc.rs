//! Every allocation passes the checker.

#![no_main]

#[macro_use]
mod common;

use phizz_compilers::engine::properties::allocation_is_right;

fuzz_programs!(allocation_is_right, phizz_compilers::engine::targets());

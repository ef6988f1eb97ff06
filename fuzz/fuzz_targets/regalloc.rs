//! Every allocation passes the checker.

#![no_main]

#[macro_use]
mod common;

use phizz_harness::properties::{Target, allocation_is_right};

fuzz_programs!(allocation_is_right, Target::DEFAULT);

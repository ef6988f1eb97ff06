//! Generates programs, compiles them, runs them and compares the results.

pub mod case;
pub mod generate;

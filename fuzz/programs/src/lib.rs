//! Makes programs and changes them. It knows no compiler and runs no machine code.
//!
//! A [`case::Case`] is a program with its inputs. [`generate`] makes one from bytes, [`mutate`] makes
//! one like another, and [`edit`] makes one smaller.

pub mod adapt;
pub mod case;
pub mod census;
pub mod edit;
mod expose;
pub mod features;
pub mod generate;
pub mod mutate;
pub mod spaces;
pub mod wrap;

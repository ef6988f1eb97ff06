//! Generates programs, compiles them, runs them and compares the results.

//! Z3 never refutes what extension promotion makes of a program.

#![no_main]

use std::sync::LazyLock;

use phizz_compilers::engine::properties::{PLANTED, passes_refine};
use phizz_harness::Target;
use phizz_harness::properties::Subject;

static SUBJECT: LazyLock<Subject> =
    LazyLock::new(|| Subject::new(&*PLANTED, &[Target::X86_64, Target::AARCH64]));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| passes_refine(bytes, &SUBJECT));

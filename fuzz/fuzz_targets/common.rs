//! The entry points that libFuzzer needs of a target whose inputs are programs.

use std::os::unix::process::CommandExt;
use std::{env, process};

/// What `build.rs` puts in place of libFuzzer's hooks. It must escape instrumentation.
#[allow(unsafe_code)]
mod hooks {
    std::arch::global_asm!(".text", ".balign 4", ".globl phizz_ignore", "phizz_ignore: ret");
}

/// Starts again without the entropic schedule, unless the user has chosen. A compiler's run has so
/// many features that counting them would take two thirds of the time.
pub fn choose_schedule() {
    if !env::args_os().any(|word| word.as_encoded_bytes().starts_with(b"-entropic=")) {
        let mut words = env::args_os();
        let mut command = process::Command::new(env::current_exe().expect("the target is a file"));
        command.arg0(words.next().unwrap_or_default()).arg("-entropic=0").args(words);
        panic!("the target cannot start again: {}", command.exec());
    }
}

/// Holds `$property` true of programs for `$targets`, and for the engine or another `$compiler`.
macro_rules! fuzz_programs {
    ($property:path, $targets:expr) => {
        fuzz_programs!($property, $targets, &*phizz_compilers::engine::properties::PLANTED);
    };
    ($property:path, $targets:expr, $compiler:expr) => {
        use std::sync::LazyLock;

        use libfuzzer_sys::arbitrary::{Arbitrary, Result, Unstructured};
        use phizz_harness::properties::Subject;
        use phizz_programs::mutate;

        static SUBJECT: LazyLock<Subject> = LazyLock::new(|| Subject::new($compiler, &$targets));

        /// All the bytes of an input. `cargo fuzz fmt` prints the program that they stand for.
        struct Program<'a>(&'a [u8]);

        impl<'a> Arbitrary<'a> for Program<'a> {
            fn arbitrary(bytes: &mut Unstructured<'a>) -> Result<Program<'a>> {
                bytes.bytes(bytes.len()).map(Program)
            }
        }

        impl std::fmt::Debug for Program<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(formatter, "{}", SUBJECT.decode(self.0).0.to_program())
            }
        }

        /// libFuzzer takes no empty mutation, so that becomes a blank line.
        fn store(text: &[u8], buffer: &mut [u8]) -> usize {
            let text = if text.is_empty() { b"\n" } else { text };
            buffer.iter_mut().zip(text).map(|(place, &byte)| *place = byte).count()
        }

        libfuzzer_sys::fuzz_target!(init: common::choose_schedule(), |program: Program<'_>| $property(program.0, &SUBJECT));

        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
            store(&mutate::mutate(&data[..size], room, seed, &SUBJECT.choices), data)
        });

        libfuzzer_sys::fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
            store(&mutate::cross(first, second, out.len(), seed, &SUBJECT.choices), out)
        });
    };
}

//! The cost of generating programs and of interpreting them, for each static instruction.

use std::time::{Duration, Instant};

use phizz_harness::generate::{Settings, from_seed};
use phizz_ir::reference::Interpreter;

/// As in the `phizz` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const INSTRUCTIONS: u32 = 1_000_000;

fn main() {
    println!("   size     mean  executed  dropped  generate and interpret  interpret alone");
    for size in [100, 1000, 100_000] {
        let settings = Settings { size, ..Settings::default() };
        let (mut whole, mut interpreting) = (Duration::ZERO, Duration::ZERO);
        let (mut instructions, mut executed, mut dropped) = (0, 0, 0);
        for index in 0..INSTRUCTIONS / size {
            let start = Instant::now();
            let case = from_seed(0, index.into(), &settings);
            let generated = Instant::now();
            let mut interpreter = Interpreter::new(&case.module);
            assert!(
                case.trials.iter().all(|trial| interpreter.run(case.entry, &trial.input).is_ok())
            );
            interpreting += generated.elapsed();
            whole += generated - start;
            instructions += case.module.instruction_count() as u32;
            executed += case.executed_instructions;
            dropped += case.dropped_inputs;
        }
        let mean = instructions / (INSTRUCTIONS / size);
        let percent = 100.0 * f64::from(executed) / f64::from(instructions);
        let (whole, interpreting) = (whole / instructions, interpreting / instructions);
        println!("{size:7} {mean:8} {percent:8.1}% {dropped:8} {whole:23?} {interpreting:16?}");
    }
}

//! The cost of extension promotion for each instruction, and the share of programs that it changes.
//!
//! The CPU time includes the validation that follows a change.

use std::fmt::Write;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use phizz_engine::{Options, Pass, Target, Trace, optimise};
use phizz_harness::generate::{Settings, from_seed};
use phizz_ir::Module;

/// As in the `phizz` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const INSTRUCTIONS: u32 = 300_000;

/// Makes a module of about so many instructions, from a number.
type Shape = fn(u32, u32) -> Module;

fn generated(size: u32, index: u32) -> Module {
    from_seed(0, index.into(), &Settings { size, ..Settings::default() }).module
}

/// Indexed loads whose index number `next` adds 1 to number `source(next)`, and number 0 is loaded.
fn indexed(size: u32, source: fn(u32) -> u32) -> Module {
    let mut text = "define void @f(ptr %p) {\n%v0 = load i32, ptr %p\n".to_string();
    for next in 1..size / 4 {
        let source = source(next);
        _ = writeln!(
            text,
            "%v{next} = add nsw i32 %v{source}, 1
             %e{next} = sext i32 %v{next} to i64
             %p{next} = getelementptr i8, ptr %p, i64 %e{next}
             %x{next} = load i8, ptr %p{next}"
        );
    }
    phizz_ir::text::parse(&(text + "ret void\n}")).expect("it is valid").module
}

fn cpu_time() -> Duration {
    let usage = getrusage(UsageWho::RUSAGE_SELF).expect("a process may ask about itself");
    Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds() as u64)
}

fn run(pass: Pass, module: &mut Module, target: Target) -> Duration {
    let options = Options { passes: Some(vec![pass]), ..Options::new(target) };
    let start = cpu_time();
    optimise(module, &options, &mut Trace::default()).expect("no invariant is broken");
    cpu_time() - start
}

fn main() {
    let shapes: [(&str, Shape); 3] = [
        ("generated", generated),
        ("one chain", |size, _| indexed(size, |next| next - 1)),
        ("one root", |size, _| indexed(size, |_| 0)),
    ];
    println!("shape      target      size     time  changed");
    for (name, shape) in shapes {
        for target in [Target::X86_64, Target::AArch64] {
            for size in [100, 1000, 10_000, 100_000] {
                let (mut time, mut instructions, mut changed) = (Duration::ZERO, 0, 0);
                for index in 0..INSTRUCTIONS / size {
                    let mut module = shape(size, index);
                    run(Pass::Fold, &mut module, target);
                    let before = module.to_string();
                    instructions += module.instruction_count() as u32;
                    time += run(Pass::Promote, &mut module, target);
                    changed += u32::from(module.to_string() != before);
                }
                let (time, percent) = (time / instructions, 100 * changed / (INSTRUCTIONS / size));
                println!("{name:10} {target:8} {size:7} {time:>8?} {percent:7}%");
            }
        }
    }
}

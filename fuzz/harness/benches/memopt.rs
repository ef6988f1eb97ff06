//! The cost of `memopt` for each instruction, with the validator and the ownership verifier.

use std::fmt::Write;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use phizz_engine::{Options, Pass, Target, Trace};
use phizz_harness::compiler::Engine;
use phizz_harness::generate::{Settings, from_seed};
use phizz_harness::setup::Setup;
use phizz_ir::Module;

/// As in the `phizz` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const INSTRUCTIONS: u32 = 500_000;

/// A chain of diamonds, each of which loads a variable that the entry stored.
fn chain(size: u32, variables: u32, is_owned: bool) -> Module {
    let mut text = String::from(
        "%phizz.ref = type { ptr }
        declare %phizz.ref @phizz.make(ptr)
        declare %phizz.ref @phizz.load_copy(ptr)
        define void @f(i1 %c, ptr %p) {\n",
    );
    let ty = if is_owned { "%phizz.ref" } else { "ptr" };
    let produce = |callee: &str, address: &str| match is_owned {
        true => format!("call {ty} @phizz.{callee}(ptr {address})"),
        false => format!("load {ty}, ptr {address}"),
    };
    let value = produce("make", "%p");
    for at in 0..variables {
        writeln!(text, "%a{at} = alloca {ty}\n%v{at} = {value}\nstore {ty} %v{at}, ptr %a{at}")
            .unwrap();
    }
    for at in 0..(size - 3 * variables) / 4 {
        let load = produce("load_copy", &format!("%a{}", at % variables));
        writeln!(text, "br i1 %c, label %t{at}, label %j{at}\nt{at}: %x{at} = {load}").unwrap();
        writeln!(text, "store {ty} %x{at}, ptr %p\nbr label %j{at}\nj{at}:").unwrap();
    }
    phizz_ir::text::parse(&(text + "ret void\n}")).unwrap().module
}

fn cpu_time() -> Duration {
    let usage = getrusage(UsageWho::RUSAGE_SELF).unwrap();
    Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds() as u64)
}

fn cost(size: u32, make: impl Fn(u32) -> Module) -> Duration {
    let options = Options { passes: Some(vec![Pass::Memopt]), ..Options::new(Target::X86_64) };
    let mut modules: Vec<_> = (0..INSTRUCTIONS / size).map(make).collect();
    let instructions: usize = modules.iter().map(Module::instruction_count).sum();
    let (mut trace, start) = (Trace::default(), cpu_time());
    for module in &mut modules {
        phizz_engine::optimise(module, &options, &mut trace).unwrap();
    }
    (cpu_time() - start) / instructions as u32
}

fn main() {
    println!("   size  generated  one variable  many variables  one owned variable");
    for size in [100, 1000, 10_000, 100_000] {
        let settings = Settings { size, ..Setup::new(&Engine).settings(Target::X86_64) };
        let generated = cost(size, |index| from_seed(0, index.into(), &settings).module);
        let [one, many, owned] =
            [(1, false), (size / 10, false), (1, true)].map(|(variables, is_owned)| {
                let module = chain(size, variables, is_owned);
                cost(size, |_| module.clone())
            });
        println!("{size:7} {generated:10?} {one:13?} {many:15?} {owned:19?}");
    }
}

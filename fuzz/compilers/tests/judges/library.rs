//! `llc`'s calls of the library's float functions, under each variant of each target's convention.

use phizz_compilers::Llvm;
use phizz_harness::Target;
use phizz_harness::files::{Check, Status};
use phizz_harness::setup::Setup;
use phizz_harness::source::Source;
use phizz_harness::tool::Limits;

/// Each has the parameters `%x`, `%y` and `%z` of a float type `T`, and `%n`.
const ARITHMETIC: &[(&str, &str)] = &[
    ("T", "fsub T %x, %y"),
    ("T", "fdiv T %x, %y"),
    ("i1", "fcmp one T %x, %y"),
    ("i1", "fcmp ult T %x, %y"),
    ("i1", "fcmp oge T %x, %y"),
    ("i32", "fptoui T %x to i32"),
    ("i64", "fptosi T %x to i64"),
    ("i128", "fptosi T %x to i128"),
    ("T", "sitofp i32 %n to T"),
    ("T", "uitofp i32 %n to T"),
];
const MATHEMATICS: &[(&str, &str)] = &[
    ("T", "frem T %x, %y"),
    ("T", "call T @llvm.fma.M(T %x, T %y, T %z)"),
    ("T", "call T @llvm.sqrt.M(T %x)"),
    ("T", "call T @llvm.round.M(T %x)"),
    ("i64", "call i64 @llvm.llrint.i64.M(T %x)"),
    ("T", "call T @llvm.ldexp.M.i32(T %x, i32 %n)"),
    ("{ T, i32 }", "call { T, i32 } @llvm.frexp.M.i32(T %x)"),
    ("{ T, T }", "call { T, T } @llvm.modf.M(T %x)"),
    ("T", "call T @llvm.powi.M.i32(T %x, i32 %n)"),
];
const NARROWING: &[(&str, &str)] = &[("half", "fptrunc T %x to half")];
const WIDENING: &[(&str, &str)] = &[("fp128", "fpext T %x to fp128")];

/// Float types, separated by spaces, and what is done with each.
type Operations<'a> = [(&'a str, &'a [(&'a str, &'a str)])];

fn statuses(command: &str, target: &str, operations: &Operations) -> Vec<(String, Status)> {
    let mut text = String::new();
    let mut bodies = Vec::new();
    for (types, operations) in operations {
        for ty in types.split(' ') {
            let suffix = match ty {
                "half" => "f16",
                "float" => "f32",
                "double" => "f64",
                "x86_fp80" => "f80",
                _ => "f128",
            };
            for (result, body) in *operations {
                let name = format!("@f{}(T %x, T %y, T %z, i32 %n)", bodies.len());
                let function =
                    format!("define {result} {name} {{\n%r = {body}\nret {result} %r\n}}\n");
                text += &function.replace('T', ty).replace('M', suffix);
                bodies.push(body.replace('T', ty));
            }
        }
    }
    let words = Vec::from_iter(command.split(' ').map(String::from));
    let llc = Llvm::new(&words[0], &words[1..], Limits::default()).unwrap();
    let check = Check { setup: &Setup::new(&llc), targets: &[target.parse().unwrap()], jobs: 1 };
    let report = check.run(&[Source::of("f.ll".as_ref(), text.into()).unwrap()], &|_| {}).unwrap();
    assert_eq!(report.functions.len(), bodies.len());
    bodies.into_iter().zip(report.functions.iter().map(|it| it.status)).collect()
}

fn assert_all(status: Status, command: &str, target: &str, operations: &Operations) {
    let mut others = statuses(command, target, operations);
    others.retain(|it| it.1 != status);
    assert_eq!(others, [], "{command} on {target}");
}

#[test]
fn each_target_s_calls_get_their_results() {
    for target in Target::all().filter(|target| !target.is_wave()) {
        let mathematical = match target.name {
            "x86-64" | "i686" => "float double fp128 x86_fp80",
            "arm" => "float double",
            _ => "float double fp128",
        };
        let operations = [
            ("half fp128", ARITHMETIC),
            (mathematical, MATHEMATICS),
            (mathematical, NARROWING),
            ("half float double", WIDENING),
        ];
        assert_all(Status::Agreed, "llc-22", target.name, &operations);
    }
}

#[test]
fn other_abis_and_releases_pass_floats_elsewhere() {
    let soft: &Operations = &[("half float double", ARITHMETIC), ("float double", MATHEMATICS)];
    let old: &Operations = &[("half fp128", ARITHMETIC), ("double", NARROWING)];
    for (command, target, operations) in [
        ("llc-22 -mattr=+m", "riscv64", soft),
        ("llc-22 -mattr=+m,+d -target-abi=lp64f", "riscv64", soft),
        ("llc-22 -mtriple=armv7-unknown-linux-gnueabi -mattr=+soft-float", "arm", soft),
        ("llc-14", "x86-64", old),
        ("llc-16", "riscv64", old),
        ("llc-19", "i686", old),
    ] {
        assert_all(Status::Agreed, command, target, operations);
    }
}

#[test]
fn a_call_that_no_library_could_serve_is_no_pass() {
    let remainder = |types| [(types, &MATHEMATICS[..1])];
    assert_all(Status::Skipped, "llc-22", "arm", &remainder("fp128"));
    assert_all(Status::Skipped, "llc-22 -mattr=+soft-float", "s390x", &remainder("double"));
    // It passes an `fp128` to the `fmodl` of the x87's format.
    assert_all(Status::Failed, "llc-16", "x86-64", &remainder("fp128"));
}

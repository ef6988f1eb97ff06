//! The reference interpreter on the IR files beside this one.
//!
//! A `run` line either states its value, or is followed by `; gives: TEXT`, where the text is part
//! of the description of what happened.

mod inputs;
mod probes;
mod refinement;
mod unknown_bits;
mod wide;

use phizz_ir::outcome::{Contents, Outcome, Scalar};
use phizz_ir::reference::{Interpreter, Stop};
use phizz_ir::text::{Context, parse_in};
use phizz_ir::{DataLayout, Release, mask};

/// One of each byte order and pointer size, with the integer type of its addresses.
const LAYOUTS: [(&str, &str); 4] =
    [("e-i64:64", "i64"), ("E-i64:64", "i64"), ("e-p:32:32", "i32"), ("E-p:32:32", "i32")];

/// The text under each of the [`LAYOUTS`]. `iptr` in it stands for the type of an address.
fn in_each_layout(text: &str) -> [phizz_ir::Program; 4] {
    LAYOUTS.map(|(layout, integer)| {
        let context = Context { layout: Some(DataLayout::known(layout)), release: Release::NEWEST };
        let program = parse_in(text.replace("iptr", integer).as_bytes(), &context).unwrap();
        assert_eq!(program.module.skipped, []);
        program
    })
}

fn describe(result: &Result<Outcome, Stop>) -> String {
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(stop) => return format!("{:?}", stop.cause),
    };
    let scalars = outcome.result.iter().map(|scalar| match scalar {
        Scalar::Bits { bits, defined } => format!("{bits:#x} under {defined:#x};"),
        other => format!("{other:?};"),
    });
    let memory = outcome.written.iter().map(|contents| {
        let sets = contents.alternatives.iter().map(|(at, set)| format!("at {at}: {set};"));
        let Contents { bytes, defined, addresses, .. } = contents;
        format!("{bytes:x?} under {defined:x?} with {addresses:?};{}", String::from_iter(sets))
    });
    let sets = outcome.alternatives.iter().map(|(index, set)| format!("{index}: {set};"));
    let events = outcome.events.iter().map(|event| {
        let seen =
            Vec::from_iter(event.seen.iter().map(|it| format!("{:?} {:x?}", it.object, it.bytes)));
        let kind = if event.reply.is_none() {
            "last"
        } else if event.is_ordered {
            "ordered"
        } else {
            "unordered"
        };
        format!("{kind} call sees {};", seen.join(", "))
    });
    scalars.chain(sets).chain(memory).chain(events).collect()
}

fn check(text: &str) {
    check_in(text, Release::NEWEST);
}

fn check_in(text: &str, release: Release) {
    let context = Context { layout: Some(DataLayout::default()), release };
    check_program(text, parse_in(text.as_bytes(), &context).unwrap());
}

fn check_in_each_layout(text: &str) {
    in_each_layout(text).into_iter().for_each(|program| check_program(text, program));
}

fn check_program(text: &str, program: phizz_ir::Program) {
    assert_eq!(program.module.skipped, []);
    assert_eq!(program.runs.len(), text.matches("; run:").count());
    let lines: Vec<_> = text.lines().collect();
    let mut interpreter =
        Interpreter::new(&program.module).with_vector_length(program.headers.vector_length);
    interpreter.limits.steps = 100_000;
    let mut failures = Vec::new();
    for run in &program.runs {
        let actual = describe(&interpreter.run(run.function, &run.input));
        let result = program.module.functions[run.function].signature.result.ty;
        let wanted = match &run.expected {
            Some(leaves) => (leaves.iter().zip(program.module.types.scalars(result)))
                .map(|(bits, ty)| {
                    format!("{bits:#x} under {:#x};", mask(program.module.types.bits(ty)))
                })
                .collect(),
            None => lines[run.line as usize].strip_prefix("; gives: ").unwrap().to_owned(),
        };
        if !actual.contains(&wanted) {
            failures.push(format!(
                "{}\n  wanted {wanted}\n  got {actual}",
                lines[run.line as usize - 1]
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn poison_and_undefined_behaviour() {
    check(include_str!("poison.ll"));
}

#[test]
fn memory() {
    check(include_str!("memory.ll"));
}

#[test]
fn addresses() {
    check(include_str!("addresses.ll"));
}

#[test]
fn address_spaces_and_work_items() {
    let text = include_str!("spaces.ll");
    check_program(text, phizz_ir::text::parse(text).unwrap());
}

#[test]
fn vectors() {
    check(include_str!("vectors.ll"));
}

#[test]
fn intrinsics_that_move_lanes() {
    check(include_str!("intrinsics/movement.ll"));
}

#[test]
fn scattered_accesses() {
    check(include_str!("intrinsics/transfer.ll"));
}

#[test]
fn intrinsics_of_targets_that_access_memory() {
    check(include_str!("intrinsics/lane-transfers.ll"));
}

#[test]
fn questions_about_lanes() {
    check(include_str!("intrinsics/queries.ll"));
}

#[test]
fn reductions() {
    check(include_str!("intrinsics/reductions.ll"));
}

#[test]
fn fixed_point_arithmetic() {
    check(include_str!("intrinsics/fixed-point.ll"));
}

#[test]
fn explicit_vector_lengths() {
    check(include_str!("intrinsics/explicit.ll"));
}

#[test]
fn wide_integers() {
    check_in_each_layout(include_str!("wide.ll"));
}

#[test]
fn vectors_of_pointers() {
    check_in_each_layout(include_str!("pointer-vectors.ll"));
}

#[test]
fn vectors_in_memory() {
    check_in_each_layout(include_str!("vector-memory.ll"));
}

#[test]
fn floats() {
    check(include_str!("floats.ll"));
}

#[test]
fn calls_that_leave_the_module() {
    check(include_str!("callees.ll"));
}

#[test]
fn promises() {
    check(include_str!("promises.ll"));
}

#[test]
fn opaque_instructions() {
    check(include_str!("opaque.ll"));
    let program = phizz_ir::text::parse(include_str!("opaque.ll")).unwrap();
    let mut interpreter = Interpreter::new(&program.module);
    let stops = program.runs.iter().filter_map(|it| interpreter.run(it.function, &it.input).err());
    assert_eq!(
        Vec::from_iter(stops.take(2).map(|stop| stop.reason())),
        ["phizz does not model inline asm", "phizz does not model llvm.readcyclecounter"]
    );
}

#[test]
fn atomics() {
    check_in_each_layout(include_str!("atomics.ll"));
}

#[test]
fn utilities_and_frames() {
    check_in_each_layout(include_str!("utilities.ll"));
}

#[test]
fn string_functions() {
    check_in_each_layout(include_str!("strings.ll"));
    check(include_str!("string-limits.ll"));
}

#[test]
fn big_endian_memory() {
    check(include_str!("big-endian.ll"));
}

#[test]
fn narrow_pointers() {
    check(include_str!("32-bit.ll"));
}

#[test]
fn an_older_release() {
    check_in(include_str!("release-16.ll"), Release(16));
}

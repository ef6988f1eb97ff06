//! `Module::extract` and `Program::append`.

use phizz_ir::text::parse;
use phizz_ir::{Op, Program, Type};

use crate::print;

const OPERATIONS: &str = include_str!("read/operations.ll");

const OTHER: &str = "\
@unused = global [5 x i3] zeroinitializer, align 1
@far = global i8 1, align 1
@near = global { ptr } { ptr @far }, align 8

define ptr @idle() {
  ret ptr @unused
}

define [2 x i9] @callee(ptr byval([7 x i8]) %p) {
  ret [2 x i9] undef
}

; run: @entry() == [1, 2]
define [2 x i9] @entry() {
  %r = call [2 x i9] @callee(ptr byval([7 x i8]) @near)
  ret [2 x i9] %r
}
";

#[test]
fn extraction_keeps_what_is_needed_and_no_more() {
    let mut module = parse(OTHER).unwrap().module;
    let (entry, globals) =
        (module.function_named("entry").unwrap(), Vec::from_iter(module.globals.keys()));
    module.functions[entry].constant(Op::Global(globals[0]), Type::Ptr);

    let (mut module, entry) = module.extract(entry);
    assert_eq!(module.functions[entry].name, "entry");
    let first = module.globals.keys().next().unwrap();
    let address = module.functions[entry].constant(Op::Global(first), Type::Ptr);
    assert_eq!(module.functions[entry][address].op, Op::Global(first));

    let wanted = OTHER
        .replace("@unused = global [5 x i3] zeroinitializer, align 1\n", "")
        .replace("define ptr @idle() {\n  ret ptr @unused\n}\n\n", "")
        .replace("; run: @entry() == [1, 2]\n", "");
    assert_eq!(print(&Program { module, ..Program::default() }), wanted);
}

#[test]
fn appending_is_the_same_as_joining_the_texts() {
    let mut program = parse(OPERATIONS).unwrap();
    program.append(parse(OTHER).unwrap());
    assert_eq!(print(&program), print(&parse(&format!("{OPERATIONS}{OTHER}")).unwrap()));
}

#[test]
fn names_that_collide_are_made_distinct() {
    let mut program = parse(OPERATIONS).unwrap();
    for function in program.module.functions.values_mut() {
        let names = function.value_names.values_mut().chain(function.block_names.values_mut());
        names
            .zip(["x", "x", "x.1", "", "7", "\0"].iter().cycle())
            .for_each(|(name, new)| *name = new.to_string());
    }
    print(&program);
}

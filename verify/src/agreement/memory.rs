//! Tests that unrolling and the reference interpreter agree on memory and pointers, under each byte
//! order and width of pointers.

use phizz_ir::input::Input;
use phizz_ir::input::choices::Choices;
use phizz_ir::outcome::Scalar;
use phizz_ir::reference::{Cause, Interpreter};
use phizz_ir::{Module, text};

use crate::pair::Pair;
use crate::survey::Survey;
use crate::unroll::{self, Finding};
use crate::{Effort, Solver};

const LAYOUTS: [&str; 4] = ["e", "E", "e-p:32:32", "E-p:32:32"];
const WIDTHS: [u32; 8] = [8, 16, 20, 20, 24, 32, 64, 128];
/// Unrolling lets an object of the function's own wrap around, so only a bare address gets the last two.
const FLAGS: [&str; 6] = ["", "", "inbounds", "inbounds nuw", "nusw", "nuw"];
const NUMBERS: [i64; 12] =
    [0, 0, 1, 1, 2, 3, -1, 1 << 30, 1 << 31, (1 << 32) - 1, 1 << 32, (1 << 32) + 1];

/// Defines a pointer some way past `base`.
fn pointer(name: &str, base: &str, random: &mut Choices) -> String {
    let flags = if name == "%bare" { &FLAGS[..] } else { &FLAGS[..4] };
    let (flags, element) = (random.pick(flags), random.pick(&["i8", "i32", "ptr", "{}"]));
    let (width, index) = (random.pick(&[32, 64, 64]), random.pick(&NUMBERS));
    let index = phizz_ir::sign_extend(index as u128, width);
    format!("{name} = getelementptr {flags} {element}, ptr {base}, i{width} {index}\n")
}

/// The body of a function that takes nothing and gives an `i128`.
fn body(random: &mut Choices) -> String {
    let mut text = String::from("%slot = alloca [48 x i8]\n");
    text += "call void @llvm.memcpy.p0.p0.i32(ptr %slot, ptr @bytes, i32 48, i1 false)\n";
    let number = random.pick(&NUMBERS);
    text += &pointer("%bare", &format!("inttoptr (i64 {number} to ptr)"), random);
    text += &pointer("%at", "%slot", random);
    let (stored, loaded) = (random.pick(&WIDTHS), random.pick(&WIDTHS));
    text += &match random.below(5) {
        0 => "store ptr %bare, ptr %at, align 1\n".into(),
        _ => format!("store i{stored} {}, ptr %at, align 1\n", random.noise() >> 57 << 1 | 1),
    };
    let place = random.pick(&["%at", "%slot"]);
    let (value, width) = match random.below(6) {
        0 => (format!("ptrtoint ptr %bare to i{loaded}"), loaded),
        1 => (format!("icmp {} ptr %bare, null", random.pick(&["slt", "eq"])), 1),
        2 => {
            text += &pointer("%entry", "@table", random);
            text += "%found = load ptr, ptr %entry, align 1\n";
            (format!("load i{loaded}, ptr %found, align 1"), loaded)
        }
        _ => (format!("load i{loaded}, ptr {place}, align 1"), loaded),
    };
    let cast = if width == 128 { "bitcast" } else { "zext" };
    text + &format!("%value = {value}\n%result = {cast} i{width} %value to i128\nret i128 %result")
}

/// `@f` has the first body, and `@g` the second.
fn module(layout: &str, [first, second]: [&str; 2]) -> Module {
    let bytes: String = (1..=48).map(|byte| format!("\\{byte:02x}")).collect();
    let source = format!(
        "target datalayout = \"{layout}\"\n@bytes = constant [48 x i8] c\"{bytes}\"\n\
         @table = constant [2 x ptr] [ptr @bytes, ptr getelementptr (i8, ptr @bytes, i32 5)]\n\
         define i128 @f() {{\n{first}\n}}\ndefine i128 @g() {{\n{second}\n}}\n"
    );
    text::parse(&source).unwrap_or_else(|error| panic!("{error}\n{source}")).module
}

fn is_proved(layout: &str, bodies: [&str; 2]) -> bool {
    let module = module(layout, bodies);
    let survey = Survey::new(&module, Default::default());
    let pair = Pair::new(&survey, ["f", "g"].map(|name| module.function_named(name).unwrap()));
    matches!(unroll::compare(&pair, 1, &mut Solver::new(Effort::DEFAULT)), Ok(Finding::Always))
}

#[test]
fn each_program_is_proved_to_give_what_the_interpreter_says_and_nothing_else() {
    let mut seen = [0; 3];
    for (seed, layout) in (0..150).flat_map(|seed| LAYOUTS.map(|layout| (seed, layout))) {
        let body = body(&mut Choices::new(&[], seed));
        let module = module(layout, [&body, "unreachable"]);
        let outcome =
            Interpreter::new(&module).run(module.function_named("f").unwrap(), &Input::default());
        // What it is the same as, and what it may not become or come from.
        let (kind, same, other) = match outcome.map(|it| it.result[0]).map_err(|stop| stop.cause) {
            Ok(Scalar::Bits { bits, defined: u128::MAX }) => {
                (0, format!("ret i128 {bits}"), format!("ret i128 {}", bits ^ 1))
            }
            Ok(Scalar::Poison) => (1, "ret i128 poison".into(), "unreachable".into()),
            Err(Cause::Undefined(_)) => (2, "unreachable".into(), "ret i128 poison".into()),
            _ => continue,
        };
        seen[kind] += 1;
        assert!(is_proved(layout, [&body, &same]), "{layout}: not to `{same}`\n{body}");
        assert!(is_proved(layout, [&same, &body]), "{layout}: not from `{same}`\n{body}");
        let wrong = if kind == 2 { [&*other, &body] } else { [&*body, &other] };
        assert!(!is_proved(layout, wrong), "{layout}: like `{other}`\n{body}");
    }
    assert!(seen.iter().all(|&count| count >= 10), "{seen:?}");
}

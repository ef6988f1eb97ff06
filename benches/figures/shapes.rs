//! Programs that would make a pass slow if its work grew faster than its input.

use phizz_engine::Pass;

/// Writes a function of about so many instructions.
type Shape = fn(u32) -> String;

pub const HARD: &[(Pass, &str, Shape)] = &[
    (Pass::Memopt, "loads of one variable", |size| branches(size, 1, false)),
    (Pass::Memopt, "loads of many variables", |size| branches(size, size / 10, false)),
    (Pass::Memopt, "loads of one owned variable", |size| branches(size, 1, true)),
    (Pass::Promote, "one chain of indices", |size| indexed(size, |next| next - 1)),
    (Pass::Promote, "indices with one root", |size| indexed(size, |_| 0)),
];

/// A chain of branches, each of which loads a variable that the entry stored.
fn branches(size: u32, variables: u32, is_owned: bool) -> String {
    let ty = if is_owned { "%phizz.ref" } else { "ptr" };
    let produce = |callee: &str, address: &str| match is_owned {
        true => format!("call {ty} @phizz.{callee}(ptr {address})"),
        false => format!("load {ty}, ptr {address}"),
    };
    let value = produce("make", "%p");
    let stores = (0..variables).map(|at| {
        format!("%a{at} = alloca {ty}\n%v{at} = {value}\nstore {ty} %v{at}, ptr %a{at}\n")
    });
    let loads = (0..(size - 3 * variables) / 4).map(|at| {
        let load = produce("load_copy", &format!("%a{}", at % variables));
        format!(
            "br i1 %c, label %t{at}, label %j{at}
             t{at}: %x{at} = {load}
             store {ty} %x{at}, ptr %p
             br label %j{at}
             j{at}:\n"
        )
    });
    let body: String = stores.chain(loads).collect();
    format!(
        "%phizz.ref = type {{ ptr }}
         declare %phizz.ref @phizz.make(ptr)
         declare %phizz.ref @phizz.load_copy(ptr)
         define void @f(i1 %c, ptr %p) {{\n{body}ret void\n}}"
    )
}

/// Indexed loads whose index number `next` adds 1 to number `source(next)`. Number 0 is loaded.
fn indexed(size: u32, source: fn(u32) -> u32) -> String {
    let access = |next| {
        format!(
            "%v{next} = add nsw i32 %v{}, 1
             %e{next} = sext i32 %v{next} to i64
             %p{next} = getelementptr i8, ptr %p, i64 %e{next}
             %x{next} = load i8, ptr %p{next}\n",
            source(next)
        )
    };
    let body: String = (1..size / 4).map(access).collect();
    format!("define void @f(ptr %p) {{\n%v0 = load i32, ptr %p\n{body}ret void\n}}")
}

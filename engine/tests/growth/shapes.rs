//! Functions that would make the engine slow if its work grew faster than its input. The
//! benchmark times them.

/// Writes a function with so many of what its name says.
pub type Shape = fn(u32) -> String;

pub const LARGE: &[(&str, Shape)] = &[
    ("rotating phis", |count| {
        phis(count, |at| format!("[{at}, %b0], [%v{}, %l]", (at + 1) % count))
    }),
    ("phis that swap in pairs", |count| {
        phis(count, |at| format!("[{at}, %b0], [%v{}, %l]", at ^ 1))
    }),
    ("phis of one value", |count| phis(count, |at| format!("[%x, %b0], [%v{}, %l]", at ^ 1))),
    ("nested loops", |count| {
        nest(count, "", |_| String::new(), |at| format!("%w{at} = add i32 %x, {at}"))
    }),
    ("nested loops that update a variable", nested_updates),
    ("loops in a row", loops),
    ("blocks in an irreducible loop", ladder),
    ("branches in a loop, each with a constant", constants),
    ("cases of a switch", switch),
    ("switches with a common exit", switches),
    ("values live at once", live),
];

fn repeat(count: u32, each: impl Fn(u32) -> String) -> String {
    (0..count).map(|at| each(at) + "\n").collect()
}

fn function(body: &str) -> String {
    format!("define i32 @f(i32 %x) {{\nb0:\n{body}\n}}")
}

/// Combines the values from `%v0` on into `%{name}{count}`.
fn combine(name: char, count: u32) -> String {
    let steps = repeat(count, |at| format!("%{name}{} = xor i32 %{name}{at}, %v{at}", at + 1));
    format!("%{name}0 = add i32 %x, 1\n{steps}")
}

fn phis(count: u32, inputs: impl Fn(u32) -> String) -> String {
    let phis = repeat(count, |at| format!("%v{at} = phi i32 {}", inputs(at)));
    function(&format!(
        "br label %l
         l: {phis}
         %c = icmp ult i32 %v0, %x
         br i1 %c, label %l, label %o
         o: {}ret i32 %s{count}",
        combine('s', count)
    ))
}

/// Loop number `at` has its header in `b{at + 1}` and its latch, which defines `%w{at}`, in `t{at + 1}`.
fn nest(
    count: u32,
    entry: &str,
    header: impl Fn(u32) -> String,
    latch: impl Fn(u32) -> String,
) -> String {
    let headers = repeat(count, |at| format!("br label %b{0}\nb{0}: {1}", at + 1, header(at)));
    let latches = repeat(count, |outwards| {
        let (at, block) = (count - outwards - 1, count - outwards);
        format!(
            "t{block}: {}
             %c{at} = icmp eq i32 %w{at}, 77
             br i1 %c{at}, label %b{block}, label %t{at}",
            latch(at)
        )
    });
    function(&format!("{entry}\n{headers}br label %t{count}\n{latches}t0: ret i32 %w0"))
}

/// Each counter is live in all the loops inside its own, so the live ranges are quadratic in total.
pub fn nested_counters(count: u32) -> String {
    let header = |at| format!("%v{at} = phi i32 [%x, %b{at}], [%w{at}, %t{}]", at + 1);
    nest(count, "", header, |at| format!("%w{at} = add i32 %v{at}, 1"))
}

fn nested_updates(count: u32) -> String {
    let update = |at| {
        format!("%v{at} = load i32, ptr %a\n%w{at} = add i32 %v{at}, 1\nstore i32 %w{at}, ptr %a")
    };
    nest(count, "%a = alloca i32\nstore i32 %x, ptr %a", |_| String::new(), update)
}

fn loops(count: u32) -> String {
    let loops = repeat(count, |at| {
        let (this, next) = (at + 1, at + 2);
        format!(
            "b{this}: %v{this} = phi i32 [%w{at}, %b{at}], [%w{this}, %b{this}]
             %w{this} = add i32 %v{this}, 1
             %c{this} = icmp eq i32 %w{this}, 77
             br i1 %c{this}, label %b{this}, label %b{next}"
        )
    });
    function(&format!(
        "%w0 = add i32 %x, 1\nbr label %b1\n{loops}b{}: ret i32 %w{count}",
        count + 1
    ))
}

/// Each block goes to both its neighbours, and the entry to both ends.
fn ladder(count: u32) -> String {
    let rungs =
        repeat(count, |at| format!("r{}: br i1 %c, label %r{at}, label %r{}", at + 1, at + 2));
    function(&format!(
        "%c = icmp eq i32 %x, 77
         br i1 %c, label %r1, label %r{count}
         {rungs}r0: ret i32 0
         r{}: ret i32 1",
        count + 1
    ))
}

fn constants(count: u32) -> String {
    let branches = repeat(count, |at| {
        let (next, factor) = (at + 1, 2 * at + 100_001);
        format!(
            "%c{at} = icmp ult i32 %v{at}, 5
             br i1 %c{at}, label %a{at}, label %j{next}
             a{at}: %p{at} = mul i32 %v{at}, {factor}
             br label %j{next}
             j{next}: %v{next} = phi i32 [%p{at}, %a{at}], [%v{at}, %j{at}]"
        )
    });
    function(&format!(
        "br label %j0
         j0: %v0 = phi i32 [%x, %b0], [%v{count}, %j{count}]
         {branches}%c = icmp eq i32 %v{count}, 77
         br i1 %c, label %j0, label %o
         o: ret i32 %v{count}"
    ))
}

/// The block `o`, which returns the number of the block that it came from.
fn common_exit(count: u32) -> String {
    let inputs = repeat(count, |at| format!(", [{0}, %b{0}]", at + 1));
    format!("o: %r = phi i32 [0, %b0]{inputs}ret i32 %r")
}

fn switch(count: u32) -> String {
    let cases = repeat(count, |at| format!("i32 {}, label %b{}", 7 * at, at + 1));
    let arms = repeat(count, |at| format!("b{}: br label %o", at + 1));
    function(&format!("switch i32 %x, label %o [{cases}]\n{arms}{}", common_exit(count)))
}

fn switches(count: u32) -> String {
    let chain = repeat(count, |at| {
        format!("switch i32 %x, label %b{0} [i32 {at}, label %o]\nb{0}:", at + 1)
    });
    function(&format!("{chain}br label %o\n{}", common_exit(count)))
}

/// Two rounds of values. The second can have the slots of the first.
pub fn live(count: u32) -> String {
    let round = |seed: &str| {
        let products = repeat(count - 1, |at| format!("%v{} = mul i32 %v{at}, %x", at + 1));
        format!("%v0 = mul i32 {seed}, %x\n{products}{}", combine('s', count))
    };
    let first = round("%x").replace("%v", "%u").replace("%s", "%r");
    function(&format!("{first}{}ret i32 %s{count}", round(&format!("%r{count}"))))
}

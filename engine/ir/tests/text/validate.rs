//! Plants a fault against each invariant, and checks that the validator names it.

use cranelift_entity::EntityRef;
use phizz_ir::text::parse;
use phizz_ir::{
    Block, Constant, Extension, Flags, Function, FunctionId, Global, Module, Node, Op, Position,
    Type, Value, Wide, validate,
};

const SOURCE: &str = "
@g = global [2 x i8] c\"ab\"
define i8 @f(i8 %x, ptr %p) {
entry:
  %early = add i8 %x, 1
  %late = mul i8 %early, %early
  %length = call i64 @strlen(ptr @g)
  %field = getelementptr { i8, i8 }, ptr %p, i8 0, i32 1
  %root = call float @sqrtf(float 2.0)
  %slot = alloca i8
  call void @llvm.lifetime.start.p0(ptr %slot)
  switch i8 %x, label %join [ i8 1, label %side i8 2, label %side ]
side:
  %loaded = load i8, ptr %p
  br label %join
join:
  %merged = phi i8 [ %late, %entry ], [ %loaded, %side ]
  %last = xor i8 %merged, %x
  ret i8 %last
}
declare i64 @strlen(ptr)
declare float @sqrtf(float)
";

fn value(function: &Function, name: &str) -> Value {
    *function.value_names.iter().find(|entry| entry.1 == name).unwrap().0
}

fn node<'a>(function: &'a mut Function, name: &str) -> &'a mut Node {
    let value = value(function, name);
    &mut function[value]
}

/// The terminator of the block at this place in the layout.
fn end(function: &mut Function, block: usize) -> &mut Node {
    let terminator = function.terminator(function.layout[block]);
    &mut function[terminator]
}

fn set_operand(function: &mut Function, name: &str, op: Op, ty: Type) {
    let operand = function.constant(op, ty);
    *node(function, name).operands.last_mut().unwrap() = operand;
}

fn move_before(function: &mut Function, name: &str, next: &str) {
    let (moved, next) = (value(function, name), value(function, next));
    function.remove(moved);
    function.insert(moved, Position::Before(next));
}

#[track_caller]
fn module_fault(problem: &str, plant: impl FnOnce(&mut Module)) {
    let mut module = parse(SOURCE).unwrap().module;
    validate(&module).unwrap();
    plant(&mut module);
    let message = validate(&module).expect_err(problem).to_string();
    assert!(message.contains(problem), "{message}");
}

#[track_caller]
fn fault(problem: &str, plant: impl FnOnce(&mut Function)) {
    module_fault(problem, |module| plant(&mut module.functions[FunctionId::new(0)]));
}

#[test]
fn symbols() {
    fault("two symbols have this name", |f| f.name = "g".into());
    fault("is empty or holds a NUL", |f| f.name.clear());
    fault("hides a C function", |f| f.name = "sqrtf".into());
    fault("reserved", |f| f.name = "llvm.f".into());
    fault("hides a C function", |f| f.name = "strlen".into());
    fault("parameters have changed", |f| f.signature.parameters[0].ty = Type::I16);
    fault("only an integer", |f| f.signature.parameters[1].attributes.extension = Extension::Sign);
    fault("need a pointer", |f| f.signature.parameters[0].attributes.byval = Some(Type::I8));
    fault("`sret` belongs", |f| f.signature.parameters[1].attributes.sret = Some(Type::I8));
    let g = Global::new(0);
    module_fault("in @g: an alignment", |module| module.globals[g].alignment = 0);
    module_fault("`void` is not", |module| module.globals[g].ty = Type::Void);
    module_fault("`void` is not", |module| _ = module.types.array(Type::Void, 1));
    for initialiser in [
        Constant::Scalar(0),
        Constant::Bytes(vec![0]),
        Constant::Members(vec![Constant::Zero]),
        Constant::Members(vec![Constant::Zero, Constant::Scalar(256)]),
        Constant::Address { global: g, offset: 0 },
    ] {
        module_fault("shape of its type", |module| module.globals[g].initialiser = initialiser);
    }
    module_fault("a global does not exist", |module| module.globals.clear());
}

#[test]
fn control_flow() {
    fault("has no blocks", |f| f.layout.clear());
    fault("in the layout twice", |f| f.layout.push(f.layout[1]));
    fault("a block is empty", |f| _ = f.add_block());
    fault("does not end with a terminator", |f| f.remove(f.terminator(f.layout[1])));
    fault("in the middle", |f| *node(f, "last") = Node::new(Op::Unreachable, Type::Void, &[]));
    fault("a phi follows", |f| {
        node(f, "last").operands[0] = f.parameter(0);
        move_before(f, "last", "merged");
    });
    fault("leads to the entry", |f| end(f, 1).blocks[0] = f.entry());
    fault("outside the layout", |f| _ = f.layout.remove(1));
    fault("outside the layout", |f| end(f, 1).blocks[0] = Block::new(99));
    fault("lacks an entry", |f| {
        let entry = f.entry();
        node(f, "merged").remove_incoming(entry);
    });
    fault("names a block twice", |f| node(f, "merged").blocks[1] = f.entry());
    fault("no predecessor", |f| node(f, "merged").blocks[0] = f.layout[2]);
    fault("the same case twice", |f| end(f, 0).operands[2] = f.integer(Type::I8, 1));
    fault("case is not a constant", |f| end(f, 0).operands[2] = f.parameter(0));
}

#[test]
fn instructions() {
    fault("wrong number or types: %early = add i8 %x, i16 1", |f| {
        set_operand(f, "early", Op::Constant(1), Type::I16)
    });
    fault("wrong number or types", |f| node(f, "late").operands.clear());
    fault("function's result type", |f| end(f, 2).operands.clear());
    fault("number of successors", |f| _ = end(f, 0).blocks.pop());
    fault("no such flag", |f| node(f, "last").flags = Flags::NSW);
    fault("`inbounds` implies it", |f| node(f, "field").flags = Flags::INBOUNDS | Flags::NUSW);
    fault("power of two", |f| node(f, "loaded").op = Op::Load { alignment: 3 });
    fault("1 to 1,024 bits", |f| node(f, "loaded").ty = Type::Int(1025));
    fault("names a field", |f| set_operand(f, "field", Op::Constant(2), Type::I32));
    fault("not on an alloca", |f| {
        *node(f, "slot") = Node::new(Op::Freeze, Type::Ptr, &[f.parameter(1)])
    });
    fault("a callee does not exist", |f| node(f, "length").op = Op::Call(FunctionId::new(1)));
    fault("does not fit its type", |f| set_operand(f, "early", Op::Constant(256), Type::I8));
    fault("does not fit its type", |f| {
        let wide = f.wide_integer(Type::Int(256), Wide::MAX);
        f[wide].ty = Type::Int(255);
        node(f, "early").operands[1] = wide;
    });
    fault("pointer is not null", |f| set_operand(f, "early", Op::Splat(8), Type::Ptr.times(2)));
    fault("pointer is not null", |f| set_operand(f, "loaded", Op::Constant(8), Type::Ptr));
}

#[test]
fn uses() {
    fault("has been removed: %late = mul i8 %<removed>", |f| f.remove(value(f, "early")));
    fault("an operand does not exist", |f| node(f, "late").operands[0] = Value::new(999));
    fault("in @f: an operand's definition does not dominate this use: %late", |f| {
        move_before(f, "late", "early")
    });
    fault("does not dominate", |f| node(f, "late").operands[0] = value(f, "late"));
    fault("does not dominate", |f| node(f, "last").operands[0] = value(f, "loaded"));
    fault("does not dominate", |f| node(f, "merged").operands.swap(0, 1));
}

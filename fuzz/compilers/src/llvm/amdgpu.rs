//! The module that LLVM's AMDGPU back end needs for a wave.
//!
//! Each function is inlined into an `amdgpu_cs` shader that has its name and the entry state of
//! [`phizz_emulators::wave::Launch`]. Buffers lie in the global address space, globals in the
//! constant one and allocas in the private one. LLVM infers no address space in a shader, so a
//! function's pointers are all global, unless it needs flat ones.

use phizz_harness::oracle::wave;
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::text::{self, Release};
use phizz_ir::{
    AddressSpace, Attributes, Builder, Builtin, CastOp, Function, FunctionId, Linkage, Module,
    Node, Op, Parameter, Position, Program, Sign, Signature, Type, Types, Value,
};
use rustc_hash::FxHashMap;

const FLAT: Type = Type::Ptr;
const GLOBAL: Type = Type::PtrIn(AddressSpace(1));
const CONSTANT: Type = Type::PtrIn(AddressSpace(4));
const PRIVATE: Type = Type::PtrIn(AddressSpace(5));

/// The text for a module, or the construct that a wave cannot have.
pub fn shaders(mut module: Module, release: Release) -> Result<String, String> {
    if module.globals.values().any(|global| !global.read_only) {
        return Err("a writable global, which lanes would share".into());
    }
    // The shader has the attributes of a function, and only the promises inside it are kept.
    module.desugar();
    module.preamble = Default::default();
    for global in module.globals.values_mut() {
        (global.address_space, global.annotations) = (CONSTANT.address_space(), Default::default());
    }
    for id in module.functions.keys() {
        let function = &mut module.functions[id];
        function.retain_annotations(|it| {
            it.promise().is_some() && !matches!(it.slot, Slot::Function | Slot::Tail)
        });
        if function.all_instructions().any(|value| is_call(function[value].op)) {
            return Err("a call in a wave".into());
        }
        wave::refusal(function).map_or(Ok(()), Err)?;
        let pointer = if needs_flat_pointers(function, &module.types) { FLAT } else { GLOBAL };
        place_pointers(function, pointer);
        let shader = shader(function, id);
        function.name = format!("phizz.body.{}", id.as_u32());
        (function.linkage, function.noinline) = (Linkage::Internal, false);
        function.annotations.extend([Annotation::new(
            Slot::Function,
            Meaning::Hint,
            "alwaysinline",
        )]);
        module.functions.push(shader);
    }
    debug_assert_eq!(phizz_ir::validate(&module), Ok(()));
    Ok(text::for_release(&Program { module, ..Program::default() }, release))
}

fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_) | Op::Builtin(Builtin::Strlen | Builtin::Memcmp | Builtin::Bcmp))
}

/// A pointer may lead to an alloca, and aggregates and these intrinsics take no other kind.
fn needs_flat_pointers(function: &Function, types: &Types) -> bool {
    let holds_pointer = |&value: &Value| {
        let ty = function[value].ty;
        ty.is_aggregate() && types.leaves(ty).iter().any(|leaf| leaf.0 == FLAT)
    };
    function.all_instructions().any(|value| {
        matches!(
            function[value].op,
            Op::Alloca { .. } | Op::Builtin(Builtin::LoadRelative) | Op::Ownership(_)
        ) || function[value].operands.iter().chain([&value]).any(holds_pointer)
    })
}

/// Gives each object its address space, and casts its address to the type of all other pointers.
fn place_pointers(function: &mut Function, pointer: Type) {
    let signature = &mut function.signature;
    for parameter in signature.parameters.iter_mut().chain([&mut signature.result]) {
        parameter.ty = if parameter.ty == FLAT { pointer } else { parameter.ty };
    }
    function.map_nodes(|op, ty| match op {
        Op::Global(_) => (op, CONSTANT),
        Op::Alloca { .. } => (op, PRIVATE),
        _ => (op, if ty == FLAT { pointer } else { ty }),
    });
    let mut casts = FxHashMap::default();
    for user in Vec::from_iter(function.all_instructions()) {
        if let Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd) = function[user].op {
            continue;
        }
        for (index, object) in function[user].operands.clone().into_iter().enumerate() {
            let mut cast = Node::new(Op::Cast(CastOp::AddrSpaceCast), pointer, &[object]);
            let position = match function[object].ty {
                PRIVATE => Position::After(object),
                CONSTANT => {
                    cast.annotations.extend([Annotation::new(Slot::Constant, Meaning::Hint, "")]);
                    Position::Start(function.entry())
                }
                _ => continue,
            };
            let insert = || Builder::new(function, position).push(cast);
            function[user].operands[index] = *casts.entry(object).or_insert_with(insert);
        }
    }
}

/// The entry point that stands for a function. Each argument comes in a pair of registers.
fn shader(body: &Function, id: FunctionId) -> Function {
    let passed =
        |ty, inreg| Parameter { ty, attributes: Attributes { inreg, ..Default::default() } };
    // The address of the results and that of private memory, then the lane's number and a gap.
    let mut uniform = vec![passed(GLOBAL, true), passed(Type::I64, true)];
    let mut divergent = vec![passed(Type::I32, false); 2];
    let mut places = Vec::new();
    for &Parameter { ty, attributes: Attributes { inreg, .. } } in &body.signature.parameters {
        let group = if inreg { &mut uniform } else { &mut divergent };
        places.push((ty, inreg, group.len()));
        group.push(passed(if ty.is_pointer() { GLOBAL } else { Type::I64 }, inreg));
    }
    let first_divergent = uniform.len();
    let signature =
        Signature { parameters: [uniform, divergent].concat(), result: Type::Void.into() };
    let mut shader = Function::new(&body.name, signature);
    // Outside IEEE mode no instruction quiets a NaN, so `llvm.canonicalize` cannot work.
    shader.annotations.extend([
        Annotation::new(Slot::Convention, Meaning::Convention, "amdgpu_cs"),
        Annotation::new(Slot::Function, Meaning::Hint, r#""amdgpu-ieee"="true""#),
    ]);

    let position = Position::End(shader.entry());
    let mut builder = Builder::new(&mut shader, position);
    let arguments = Vec::from_iter(places.into_iter().map(|(ty, is_uniform, index)| {
        let pair = builder.parameter(if is_uniform { index } else { first_divergent + index });
        if ty == FLAT {
            return builder.cast(CastOp::AddrSpaceCast, pair, ty);
        }
        // The idle cast changes how LLVM places code, and stored findings depend on that.
        let value = builder.resize(pair, ty, Sign::Unsigned);
        builder.cast(CastOp::Bitcast, value, ty)
    }));
    let result = builder.instruction(Op::Call(id), body.signature.result.ty, &arguments);
    if body.signature.result.ty != Type::Void {
        let operands = [0, first_divergent].map(|index| builder.parameter(index));
        let slot = builder.instruction(Op::ElementPointer(Type::I64), GLOBAL, &operands);
        builder.store(result, slot, 8);
    }
    builder.ret(None);
    shader
}

//! The module that LLVM's AMDGPU back end needs for a wave, unless it compiles [for HSA](super::hsa).
//!
//! Each function is inlined into an `amdgpu_cs` shader that has its name and the entry state of
//! [`phizz_emulators::wave::Launch`]. Buffers lie in the global address space, globals in the
//! constant one and allocas in the private one. LLVM infers no address space in a shader, so a
//! function's pointers are all global, unless it needs flat ones. A function that is called
//! through a wrapper is inlined into the wrapper's shader.

use phizz_harness::oracle::wave;
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::float::{FloatOp, Format};
use phizz_ir::opaque::OpaqueCallee;
use phizz_ir::text::{self, Release};
use phizz_ir::{
    AddressSpace, Attributes, Builder, Builtin, CastOp, Flags, Function, FunctionId, Linkage,
    Module, Op, Parameter, Position, Program, Sign, Signature, Type, Types, Value,
};
use phizz_programs::spaces::cast_objects;
use rustc_hash::{FxHashMap, FxHashSet};

const CALL: &str = "a call in a wave";

const FLAT: Type = Type::Ptr;
pub const GLOBAL: Type = Type::PtrIn(AddressSpace::GLOBAL);
const CONSTANT: Type = Type::PtrIn(AddressSpace::CONSTANT);
const PRIVATE: Type = Type::PtrIn(AddressSpace::PRIVATE);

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
    let wrappers = module.functions.iter().filter(|(_, function)| function.is_artificial);
    let wrappers = FxHashMap::from_iter(wrappers.filter_map(|(id, it)| Some((callee(it)?, id))));
    let mut are_flat = FxHashSet::default();
    for (id, function) in &module.functions {
        let wrapper = wrappers.get(&id);
        refusal(function, wrapper.is_some(), release).map_or(Ok(()), Err)?;
        if needs_flat_pointers(function, &module.types) {
            are_flat.extend([Some(id), wrapper.copied(), callee(function)].into_iter().flatten());
        }
    }
    for id in module.functions.keys() {
        let function = &mut module.functions[id];
        function.retain_annotations(|it| {
            it.promise().is_some() && !matches!(it.slot, Slot::Function | Slot::Tail)
        });
        place_pointers(function, if are_flat.contains(&id) { FLAT } else { GLOBAL });
        let shader = (!wrappers.contains_key(&id)).then(|| shader(function, id));
        function.name = format!("phizz.body.{}", id.as_u32());
        inline(function);
        module.functions.extend(shader);
    }
    debug_assert_eq!(phizz_ir::validate(&module), Ok(()));
    Ok(text::for_release(&Program { module, ..Program::default() }, release))
}

/// Has LLVM inline a function and then drop it.
pub fn inline(function: &mut Function) {
    (function.linkage, function.noinline) = (Linkage::Internal, false);
    function.annotations.extend([Annotation::new(Slot::Function, Meaning::Hint, "alwaysinline")]);
}

/// The first function that this one calls.
fn callee(function: &Function) -> Option<FunctionId> {
    function.all_instructions().find_map(|value| match function[value].op {
        Op::Call(callee) => Some(callee),
        _ => None,
    })
}

/// Why a function cannot be part of a shader, if it cannot.
fn refusal(function: &Function, is_wrapped: bool, release: Release) -> Option<String> {
    let is_copied = |it: &Parameter| it.attributes.byval.or(it.attributes.sret).is_some();
    let call = callee(function).filter(|_| !function.is_artificial).map(|_| CALL.into());
    let foreign = |value: Value| match function[value].op {
        Op::Atomic(_) | Op::Utility(_) | Op::DynamicAlloca { .. } | Op::Resume => {
            function[value].outside_name().map(|name| format!("{name} in a shader"))
        }
        _ => None,
    };
    let call = call.or_else(|| function.all_instructions().find_map(foreign));
    call.or_else(|| unfit_operation(function, release)).or_else(|| match is_wrapped {
        true => (function.signature.passed().any(is_copied))
            .then(|| "a `byval` or `sret` parameter in a wave".into()),
        false => wave::refusal(function),
    })
}

/// Why an operation of a function cannot be tested in a wave, if one cannot.
pub fn unfit_operation(function: &Function, release: Release) -> Option<String> {
    let obstacle = |value: Value| match function[value].op {
        Op::CallPointer(_) | Op::Builtin(Builtin::Strlen | Builtin::Memcmp | Builtin::Bcmp) => {
            Some(CALL.into())
        }
        Op::Resume => Some("resume in a wave".into()),
        Op::Float(_) if function[value].flags.contains(Flags::LIBRARY) => Some(CALL.into()),
        Op::Opaque if function[value].opaque_callee().is_some_and(|it| has_accumulator(it)) => {
            Some("assembly with an accumulation register, which gfx1030 lacks".into())
        }
        _ if needs_runtime(function, value) => {
            Some("an operation on floats that needs a runtime, which a wave lacks".into())
        }
        Op::Float(op) => inexactness(op, function[value].ty.lane().as_float()?, release),
        _ => None,
    };
    function.all_instructions().find_map(obstacle)
}

fn has_accumulator(callee: &OpaqueCallee) -> bool {
    let mut registers =
        callee.constraints.split(',').map(|it| it.trim_start_matches(['=', '&', '~', '{']));
    registers.any(|register| register.starts_with('a') || register == "^VA")
}

/// Whether LLVM would make a library call of an instruction, and then abort.
fn needs_runtime(function: &Function, value: Value) -> bool {
    let node = &function[value];
    let mut lanes = node.operands.iter().chain([&value]).map(|&it| function[it].ty.lane());
    match node.op {
        Op::Float(op) if op.keeps_payload() || op == FloatOp::IsClass => false,
        Op::Float(FloatOp::FPToSISat | FloatOp::FPToUISat) if node.ty.lane().bits() > 64 => true,
        Op::Float(_) | Op::FloatCompare(_) | Op::Vector(_) => {
            lanes.any(|ty| ty.is_float() && ty.bits() > 64)
        }
        _ => false,
    }
}

/// The operations that a release chooses to round incorrectly. They are skipped, since the
/// interpreter's estimates are better than hardware's and might make them pass.
fn inexactness(op: FloatOp, format: Format, release: Release) -> Option<String> {
    let exact_since = match (op, format) {
        (FloatOp::FRem, _) => 22,
        (FloatOp::FDiv, Format::Half) => 20,
        (FloatOp::Sqrt, Format::Single | Format::BFloat) => 18,
        (FloatOp::Sqrt, Format::Double) => 17,
        _ => return None,
    };
    let [op, format] = [<&str>::from(op), format.into()];
    (release.0 < exact_since).then(|| {
        format!("`{op}` of `{format}` in a wave, which is inexact before LLVM {exact_since}")
    })
}

/// A pointer may lead to an alloca, and aggregates, vectors and these intrinsics take no other kind.
fn needs_flat_pointers(function: &Function, types: &Types) -> bool {
    let holds_pointer = |&value: &Value| {
        let ty = function[value].ty;
        match ty.is_aggregate() {
            true => types.leaves(ty).iter().any(|leaf| leaf.0.lane() == FLAT),
            false => ty != FLAT && ty.lane() == FLAT,
        }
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
    cast_objects(function, pointer, |node, _| matches!(node.ty, PRIVATE | CONSTANT));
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
    let signature = Signature {
        parameters: [uniform, divergent].concat(),
        result: Type::Void.into(),
        variadic_from: None,
    };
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

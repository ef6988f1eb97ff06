//! The module that LLVM's AMDGPU back end gets under HSA: the user's own functions, and a
//! [launcher](phizz_harness::oracle::kernel) for each that is no kernel.
//!
//! A function that takes `inreg` arguments is inlined into its launcher, since LLVM's kernels pass
//! those in other registers than its functions expect them in.

use phizz_harness::case::Case;
use phizz_harness::compiler::HSA;
use phizz_harness::oracle::kernel::{self, ROW_BYTES};
use phizz_harness::verdict::Failure;
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::grid::GridIndex;
use phizz_ir::text::{self, Release};
use phizz_ir::{
    AddressSpace, Builder, CastOp, Constant, Function, FunctionId, Module, Op, Position, Program,
    Sign, Signature, Triple, Type,
};
use phizz_programs::spaces::place_allocas;
use phizz_programs::wrap::is_callable;
use rustc_hash::FxHashSet;

use super::amdgpu::{self, GLOBAL};

/// The text for a module, or the construct that a wave cannot have.
pub fn kernels(mut module: Module, release: Release) -> Result<String, String> {
    for global in module.globals.values() {
        let is_undefined = matches!(global.initialiser, Constant::Undef | Constant::Poison);
        match global.address_space {
            AddressSpace::LOCAL if !is_undefined => {
                return Err("a variable in the LDS that is initialised or only declared".into());
            }
            AddressSpace::PRIVATE => return Err("a global in private memory".into()),
            _ => {}
        }
    }
    let written = module.functions.values().filter(|function| !function.is_artificial);
    let called = FxHashSet::from_iter(written.flat_map(Function::callees));
    if called.iter().any(|&id| module.functions[id].is_kernel()) {
        return Err("a call of a kernel".into());
    }
    module.preamble.triple = Some(Triple::new(HSA));
    for id in module.functions.keys() {
        let function = &mut module.functions[id];
        amdgpu::unfit_operation(function, release).map_or(Ok(()), Err)?;
        // The flags name the interpreter's processor.
        function.retain_annotations(|it| it.meaning != Meaning::Processor);
        place_allocas(function);
        if is_callable(function) && !function.is_kernel() {
            let launcher = launcher(&module, id);
            module.functions.push(launcher);
        }
    }
    for (id, function) in module.functions.iter_mut().filter(|it| !it.1.is_kernel()) {
        let has_inreg = function.signature.parameters.iter().any(|it| it.attributes.inreg);
        if function.is_artificial || has_inreg && !called.contains(&id) {
            let is_kept = |it: &Annotation| it.promise().is_some() && it.slot != Slot::Function;
            function.annotations.retain(is_kept);
            amdgpu::inline(function);
        }
    }
    debug_assert_eq!(phizz_ir::validate(&module), Ok(()));
    Ok(text::for_release(&Program { module, ..Program::default() }, release))
}

/// LLVM hands a vector register to assembly that asks for a scalar one, but not if the operand is tied.
/// That failure is then the doing of [`Module::tie_markers`].
pub fn is_markers_fault(failure: &Failure, batch: &[Case]) -> bool {
    let mut callees = batch.iter().flat_map(|case| case.module.opaque_callees());
    failure.detail.contains("illegal VGPR to SGPR copy")
        && callees.any(|it| it.is_tied_scalar_marker())
}

fn launcher(module: &Module, id: FunctionId) -> Function {
    let callee = &module.functions[id];
    let are_uniform = kernel::uniform_parameters(module, callee);
    let types = || callee.signature.parameters.iter().map(|it| it.ty).zip(&are_uniform);
    // A kernel's flat pointer is a global one, and LLVM can then see that loads through it are uniform.
    let carrier = |ty| if ty == Type::Ptr { GLOBAL } else { Type::I64 };
    let uniform = types().filter(|it| *it.1).map(|it| carrier(it.0));
    let signature =
        Signature::new(&Vec::from_iter([GLOBAL].into_iter().chain(uniform)), Type::Void);
    let mut launcher = Function::new(kernel::launcher_name(&callee.name), signature);
    launcher.annotations.extend([Annotation::kernel()]);

    let (mut passed, position) = (launcher.parameters(), Position::End(launcher.entry()));
    let mut next = move || passed.next().expect("the launcher has that parameter");
    let mut builder = Builder::new(&mut launcher, position);
    let lane = builder.instruction(Op::GridIndex(GridIndex::ItemX), Type::I32, &[]);
    let slot = builder.instruction(Op::ElementPointer(Type::I64), GLOBAL, &[next(), lane]);
    let mut row = 0;
    let arguments = Vec::from_iter(types().map(|(ty, &is_uniform)| {
        let value = if is_uniform {
            next()
        } else {
            row += ROW_BYTES as i64;
            let address = builder.offset(slot, row);
            builder.load(carrier(ty), address, 8)
        };
        match ty {
            Type::Ptr => builder.cast(CastOp::AddrSpaceCast, value, ty),
            Type::PtrIn(_) => builder.cast(CastOp::IntToPtr, value, ty),
            _ => builder.resize(value, ty, Sign::Unsigned),
        }
    }));
    let result = builder.instruction(Op::Call(id), callee.signature.result.ty, &arguments);
    if callee.signature.result.ty != Type::Void {
        builder.store(result, slot, 8);
    }
    builder.ret(None);
    launcher
}

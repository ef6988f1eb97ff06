//! The order of the engine's work. The validator runs after every pass that changes the IR, and
//! the allocation checker after every allocation.

use phizz_ir::{Module, Node, ownership};
use strum::VariantArray;

use crate::allocate::{Bank, Flow, allocate};
use crate::machine::Class;
use crate::machine::frame::Frame;
use crate::output::{Allocated, Compiled};
use crate::select::{Selected, select};
use crate::targets::BackEnd;
use crate::targets::aarch64::AArch64;
use crate::targets::wave::{self, lanes::Linear, lanes::Logical};
use crate::targets::x86_64::X86_64;
use crate::{Context, Error, Isa, Options, Pass, Stage, Trace, passes};

const DEFAULT_PASSES: &[Pass] =
    &[Pass::Memopt, Pass::LowerOwnership, Pass::Fold, Pass::Promote, Pass::Dce, Pass::Legalise];

/// Runs the passes on the IR of a valid module. The engine has no use for annotations, and drops them.
pub fn optimise(module: &mut Module, options: &Options, trace: &mut Trace) -> Result<(), Error> {
    crate::layout::require(module)?;
    refuse_outside(module)?;
    module.strip();
    let context = &mut Context { options, trace };
    let passes = options.passes.as_deref().unwrap_or(DEFAULT_PASSES);
    passes.iter().try_for_each(|&pass| run(pass, module, context))
}

/// No pass knows what code outside the module does, nor the operations that only LLVM has.
fn refuse_outside(module: &Module) -> Result<(), Error> {
    let globals = module.globals_with_functions();
    module.functions.values().try_for_each(|function| {
        let lacking = function.nodes().find_map(Node::outside_name);
        let construct = lacking.or_else(|| function.function_pointer_use(&globals));
        construct.map_or(Ok(()), |construct| Err(Error::unsupported(&function.name, construct)))
    })
}

/// Compiles a valid module. It is legalised whichever passes the options name.
pub fn compile(
    mut module: Module,
    options: &Options,
    trace: &mut Trace,
) -> Result<Compiled, Error> {
    let context = &mut make_legal(&mut module, options, trace)?;
    match options.target {
        Isa::X86_64 => generate_code::<X86_64>(module, context),
        Isa::AArch64 | Isa::Sve => generate_code::<AArch64>(module, context),
        Isa::Wave32 | Isa::Wave64 => wave::generate_code(module, &banks(options), context),
    }
}

/// The graphs of each function as a wave target compiles it, before and after its phis are lowered.
pub fn lane_graphs(
    mut module: Module,
    options: &Options,
    trace: &mut Trace,
) -> Result<Vec<(Logical, Linear)>, Error> {
    let context = &mut make_legal(&mut module, options, trace)?;
    wave::graphs(module, context)
}

fn make_legal<'a>(
    module: &mut Module,
    options: &'a Options,
    trace: &'a mut Trace,
) -> Result<Context<'a>, Error> {
    optimise(module, options, trace)?;
    let mut context = Context { options, trace };
    if options.passes.as_ref().is_some_and(|passes| passes.last() != Some(&Pass::Legalise)) {
        run(Pass::Legalise, module, &mut context)?;
    }
    Ok(context)
}

fn run(pass: Pass, module: &mut Module, context: &mut Context) -> Result<(), Error> {
    if pass == Pass::Legalise {
        run(Pass::LowerOwnership, module, context)?;
    }
    context.trace.stage = Stage::Pass(pass);
    // The ownership verifier runs before and after the one pass that must keep to its rules.
    let checks_ownership = pass == Pass::Memopt && context.options.is_checked;
    if checks_ownership {
        ownership::verify(module).map_err(|invalid| {
            Error::unsupported(&invalid.symbol, format!("code in which {}", invalid.problem))
        })?;
    }
    let changed = match pass {
        Pass::Memopt => passes::optimise_memory(module, context)?,
        Pass::LowerOwnership => passes::lower_ownership(module),
        Pass::Fold => passes::on_each_function(module, context, passes::fold),
        Pass::Promote => passes::promote(module, context)?,
        Pass::Dce => passes::on_each_function(module, context, passes::remove_dead_code),
        Pass::Legalise => {
            context.options.target.lanes().map_or(Ok(()), |_| wave::check(module))?;
            passes::legalise(module, context)?
        }
    };
    if changed {
        context.validate(module)?;
        if checks_ownership {
            ownership::verify(module).map_err(|invalid| context.broken(invalid.to_string()))?;
        }
    }
    if let Some(modules) = &mut context.trace.modules {
        modules.push((pass, module.clone()));
    }
    Ok(())
}

fn generate_code<T: BackEnd>(module: Module, context: &mut Context) -> Result<Compiled, Error> {
    let convention = context.options.target.convention();
    let banks = banks(context.options);
    let mut functions = Vec::with_capacity(module.functions.len());
    for source in module.functions.values() {
        context.trace.stage = Stage::Select;
        let Selected { mut function, ops, needs } = select::<T>(&module, source, context);
        context.trace.stage = Stage::Regalloc;
        let flow = Flow::new(&function);
        allocate(&source.name, Stage::Select, &mut function, &flow, &banks, context)?;
        let frame = Frame::new(&function, &needs, convention, context);
        functions.push(Allocated { function, ops, flow, frame });
    }

    Ok(Compiled::new(module, functions, T::emit, context))
}

/// The registers of each class that the allocator may use.
fn banks(options: &Options) -> Vec<Bank> {
    let fewest = *options.target.register_range().start();
    let limit = options.registers.map_or(usize::MAX, |limit| limit.max(fewest) as usize);
    let convention = options.target.convention();
    Class::VARIANTS.iter().map(|&class| convention.bank(class, limit)).collect()
}

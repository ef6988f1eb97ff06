//! AMD's gfx1030, in waves of 32 or 64 lanes, each of which runs the function on its own input.
//!
//! A function runs from its symbol to `s_endpgm`, and starts with all lanes active.
//!
//! | Registers | On entry |
//! |---|---|
//! | `s[0:1]` | The address of the results: 8 bytes for each lane |
//! | `s[2:3]` | The address of the private memory: [`PRIVATE_BYTES`] for each lane |
//! | from `s4` | The `inreg` parameters, two registers each |
//! | `v0` | The lane's number |
//! | from `v2` | The other parameters, two registers each |

mod arithmetic;
mod assembler;
mod builtins;
mod divergence;
mod emit;
mod expand;
pub mod lanes;
mod normalise;
mod opcodes;
mod select;
mod streams;

use cranelift_entity::{EntityRef, SecondaryMap};
use phizz_ir::{Block, Function, Module, Op, Parameter, Types};

use self::divergence::Divergence;
use self::emit::{Allocated, Slots};
use self::lanes::{Instruction, Linear, Logical, Structure};
use self::select::Selected;
use self::streams::Streams;
use super::{ClassConvention, Convention};
use crate::allocate::{Bank, Flow, allocate};
use crate::output::Compiled;
use crate::{Context, Error, Stage};

const PRIVATE_BYTES: u32 = 4096;
const MAXIMUM_PARAMETERS: usize = 16;

const PAIRS: [u8; 32] = {
    let mut numbers = [0; _];
    let mut index = 0;
    while index < numbers.len() {
        numbers[index] = index as u8;
        index += 1;
    }
    numbers
};

/// The pairs of one class, of which the first few are reserved.
const fn pairs_from(first: usize, has_swap: bool) -> ClassConvention {
    let allocatable = PAIRS.split_at(first).1;
    let arguments = allocatable.split_at(MAXIMUM_PARAMETERS).0;
    ClassConvention { allocatable, arguments, has_swap, ..ClassConvention::ABSENT }
}

/// The general class is the scalar one.
pub const CONVENTION: Convention = Convention {
    classes: [pairs_from(2, false), pairs_from(1, true), ClassConvention::ABSENT],
    link_register: None,
    frame_pointer: None,
    predicate_scratch: None,
    result_pointer: None,
    keeps_arrays_together: false,
};

/// Refuses what the entry convention cannot express. Legalisation would hide some of it.
pub fn check(module: &Module) -> Result<(), Error> {
    if let Some(global) = module.globals.values().find(|global| !global.read_only) {
        return Err(Error::unsupported(&global.name, "a writable global in a wave"));
    }
    for function in module.functions.values() {
        let parameters = &function.signature.parameters;
        let uniform = parameters.iter().filter(|parameter| parameter.attributes.inreg).count();
        let is_whole = |parameter: &Parameter| {
            parameter.ty.is_aggregate() || parameter.attributes.byval.is_some()
        };
        let construct =
            if function.all_instructions().any(|value| matches!(function[value].op, Op::Call(_))) {
                "a call in a wave".into()
            } else if parameters.iter().chain([&function.signature.result]).any(is_whole) {
                "an aggregate parameter or result in a wave".into()
            } else if uniform.max(parameters.len() - uniform) > MAXIMUM_PARAMETERS {
                format!("over {MAXIMUM_PARAMETERS} parameters of one kind in a wave")
            } else {
                continue;
            };
        return Err(Error::unsupported(&function.name, construct));
    }
    Ok(())
}

/// Compiles a legal module.
pub fn generate_code(
    mut module: Module,
    banks: &[Bank],
    context: &mut Context,
) -> Result<Compiled, Error> {
    let structures = structure(&mut module, context)?;
    let mut functions = Vec::with_capacity(structures.len());
    for (function, structure) in module.functions.values().zip(&structures) {
        let (Selected { mut streams, scalar_code, object_bytes, .. }, linear) =
            lower(function, &module.types, structure, context);
        streams.follow(&linear, scalar_code);

        context.trace.stage = Stage::Regalloc;
        let Streams { ops, functions: mut both, .. } = streams;
        let (logical_flow, flow) = (Flow::new(&both.vector), Flow::new(&both.scalar));
        allocate(&function.name, Stage::Select, &mut both.vector, &logical_flow, banks, context)?;
        allocate(&function.name, Stage::LanePhis, &mut both.scalar, &flow, banks, context)?;
        let lanes = context.options.target.lanes().expect("the target is a wave");
        let slots = Slots::new(&both, object_bytes, lanes)
            .map_err(|cause| Error::unsupported(&function.name, cause))?;
        let (runs, weights) = (runs(&linear, structure), flow.weights);
        functions.push(Allocated { ops, functions: both, weights, runs, slots, lanes });
    }
    Ok(Compiled::new(module, functions, Allocated::emit, context))
}

/// The two graphs of each function of a legal module.
pub fn graphs(mut module: Module, context: &mut Context) -> Result<Vec<(Logical, Linear)>, Error> {
    let structures = structure(&mut module, context)?;
    let graphs = module.functions.values().zip(&structures).map(|(function, structure)| {
        let (selected, linear) = lower(function, &module.types, structure, context);
        (selected.logical, linear)
    });
    Ok(graphs.collect())
}

fn structure(module: &mut Module, context: &mut Context) -> Result<Vec<Structure>, Error> {
    context.trace.stage = Stage::Structure;
    let structures = module.functions.values_mut().map(|function| {
        builtins::expand(function, context);
        normalise::normalise(function, context)
            .map_err(|construct| Error::unsupported(&function.name, construct))
    });
    let structures = structures.collect::<Result<_, _>>()?;
    context.validate(module)?;
    Ok(structures)
}

fn lower(
    function: &Function,
    types: &Types,
    structure: &Structure,
    context: &mut Context,
) -> (Selected, Linear) {
    context.trace.stage = Stage::Divergence;
    let (divergence, routes) = Divergence::analyse(function, structure);
    context.trace.stage = Stage::Select;
    let selected = select::select(function, types, structure, &divergence, context);
    context.trace.stage = Stage::LanePhis;
    let linear = lanes::linearise(&selected.logical, structure, &routes, context);
    (selected, linear)
}

/// The block of the vector function that each linear block runs.
fn runs(linear: &Linear, structure: &Structure) -> SecondaryMap<Block, Option<Block>> {
    let mut runs = SecondaryMap::with_capacity(linear.blocks.len());
    for (block, data) in &linear.blocks {
        for instruction in &data.instructions {
            if let Instruction::Run(logical) = *instruction {
                runs[block] = Some(Block::new(structure.graph.rank(logical) as usize));
            }
        }
    }
    runs
}

//! What the engine refuses to compile.

use phizz_ir::float::Format;
use phizz_ir::graph::Graph;
use phizz_ir::{Constant, Function, Global, Module, Op, Type, Types};

use super::vectors;
use crate::Error;
use crate::loops::Loops;
use crate::machine::frame::STACK_ALIGNMENT;
use crate::targets::Convention;

/// For a function's objects, for one call's copied arguments, and for all globals together.
const MAXIMUM_BYTES: u64 = 1 << 28;

const FIXED_VECTOR: &str = "a fixed vector";

pub fn check(module: &Module, convention: &Convention) -> Result<(), Error> {
    check_globals(module)?;
    module.functions.values().try_for_each(|function| {
        check_function(function, &module.types, convention)
            .map_err(|construct| Error::unsupported(&function.name, construct))
    })
}

pub fn check_globals(module: &Module) -> Result<(), Error> {
    let mut global_bytes = 0u64;
    for (global, data) in &module.globals {
        global_bytes = global_bytes.saturating_add(module.types.size(data.ty));
        let construct = if data.function.is_some() {
            "function pointers"
        } else if global_bytes > MAXIMUM_BYTES {
            "over 256 MiB of globals"
        } else if data.ty.is_vector() || module.types.holds_vectors(data.ty) {
            // An initialiser is laid out whether or not a value has its type.
            FIXED_VECTOR
        } else if holds_wide_integer(&module.types, data.ty) {
            "an integer of over 128 bits"
        } else if measures_from_another(&data.initialiser, global) {
            "a distance between two other globals"
        } else {
            continue;
        };
        return Err(Error::unsupported(&data.name, construct));
    }
    Ok(())
}

fn holds_wide_integer(types: &Types, ty: Type) -> bool {
    let members = types.aggregate(ty).map_or(&[][..], |data| data.member_types());
    ty.is_wide() || members.iter().any(|&member| holds_wide_integer(types, member))
}

fn measures_from_another(constant: &Constant, holder: Global) -> bool {
    match constant {
        Constant::Relative { base, .. } => *base != holder,
        Constant::Members(members) => {
            members.iter().any(|member| measures_from_another(member, holder))
        }
        _ => false,
    }
}

fn check_function(
    function: &Function,
    types: &Types,
    convention: &Convention,
) -> Result<(), String> {
    let mut stack_bytes = 0u64;
    for parameter in function.signature.parameters.iter().chain([&function.signature.result]) {
        check_type(parameter.ty, types)?;
        if let Some(copied) = parameter.attributes.byval {
            stack_bytes = stack_bytes.saturating_add(types.size(copied));
            if parameter.attributes.alignment.is_some_and(|alignment| alignment > STACK_ALIGNMENT) {
                return Err("a byval argument aligned to over 16 bytes".into());
            }
        }
    }
    vectors::check_signature(&function.signature, types, convention)?;
    let mut loops = None;
    for &block in &function.layout {
        for node in function.instructions(block).map(|value| &function[value]) {
            check_type(node.ty, types)?;
            node.operands
                .iter()
                .try_for_each(|&operand| check_type(function[operand].ty, types))?;
            if let Op::FixedPoint(op) = node.op {
                return Err(format!("llvm.{}", <&str>::from(op)));
            } else if function.is_on_vectors(node) {
                vectors::check(function, node, convention)?;
            } else if let Op::Float(_) | Op::FloatCompare(_) = node.op {
                return Err("arithmetic on scalar floats".into());
            } else if function.measuring_vector(types, node).is_some() {
                return Err("an object or an address that is measured in vectors".into());
            }
            if let Op::Alloca { ty, alignment } = node.op {
                stack_bytes =
                    stack_bytes.saturating_add(types.size(ty)).saturating_add(alignment.into());
                if block != function.entry()
                    && loops
                        .get_or_insert_with(|| Loops::new(&Graph::of(function)))
                        .innermost(block)
                        .is_some()
                {
                    return Err("an alloca in a loop".into());
                }
            }
        }
    }
    if stack_bytes > MAXIMUM_BYTES { Err("over 256 MiB of stack".into()) } else { Ok(()) }
}

#[inline]
fn check_type(ty: Type, types: &Types) -> Result<(), String> {
    match ty {
        Type::Int(bits @ 65..) => Err(format!("i{bits}")),
        _ if let Some(format) = ty.lane().as_float()
            && !matches!(format, Format::Single | Format::Double) =>
        {
            Err(<&str>::from(format).into())
        }
        Type::Vector(shape) if !shape.scalable => Err(FIXED_VECTOR.into()),
        Type::Vector(shape) if !shape.fits_sve() => Err("a vector that fits no register".into()),
        Type::Aggregate(_) if types.is_scalable(ty) => {
            Err("an aggregate of scalable vectors".into())
        }
        Type::Aggregate(_) => {
            types.leaves(ty).into_iter().try_for_each(|(leaf, _)| check_type(leaf, types))
        }
        _ => Ok(()),
    }
}

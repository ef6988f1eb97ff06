//! The rules on names, signatures and globals.

use rustc_hash::FxHashSet;

use super::{Check, require};
use crate::ownership::OwnershipOp;
use crate::text::spelling::{float, library_builtin};
use crate::wide::MOST_INTEGER_BITS;
use crate::{
    AggregateData, Attributes, Constant, Extension, Flags, Function, GlobalData, Module, Op,
    Parameter, Type, Types, mask,
};

/// Checks a type that a value can have.
#[inline]
pub(super) fn check_value_type(ty: Type) -> Check {
    match ty {
        Type::Void => Err("`void` is not the type of a value"),
        Type::Int(bits) => require(
            (1..=MOST_INTEGER_BITS).contains(&bits.into()),
            "an integer does not have 1 to 1,024 bits",
        ),
        Type::Vector(shape) => require(shape.is_supported(), "a vector has no such shape"),
        Type::PtrIn(space) => require(!space.is_default(), "`ptr` is given an address space of 0"),
        _ => Ok(()),
    }
}

/// Checks that a type has a layout in memory.
#[inline]
pub(super) fn check_laid_out(types: &Types, ty: Type) -> Check {
    require(types.has_layout(ty), "a scalable struct in memory has fields of several types")
}

/// Checks a type that an `alloca` or a `getelementptr` can have.
#[inline]
pub(super) fn check_sized(types: &Types, ty: Type) -> Check {
    check_value_type(ty).and(check_laid_out(types, ty))
}

/// Checks a type that a global, `byval` or `sret` can have.
fn check_fixed_size(types: &Types, ty: Type) -> Check {
    require(!types.is_scalable(ty), "a global or an argument in memory is scalable")?;
    check_value_type(ty)
}

pub(super) fn check_alignment(alignment: u32) -> Check {
    require(alignment.is_power_of_two(), "an alignment is not a power of two")
}

/// On failure, gives the name at fault.
pub(super) fn check_names(module: &Module) -> Result<(), (&str, &'static str)> {
    let functions = module.functions.values().map(|function| function.name.as_str());
    let has_own_name =
        |it: &&GlobalData| it.defined_function().is_none() && !it.is_library_function();
    let globals = module.globals.values().filter(has_own_name).map(|global| global.name.as_str());
    let count = functions.len() + module.globals.len();
    let mut seen = FxHashSet::with_capacity_and_hasher(count, Default::default());
    let uses = |builtin| {
        let mut nodes = module.functions.values().flat_map(Function::nodes);
        nodes.any(|node| node.op == Op::Builtin(builtin) && node.ty != Type::Void)
    };
    let calls = |name: &str| {
        let has_name = |function: &Function| {
            let mut nodes = function.nodes().filter(|node| node.flags.contains(Flags::LIBRARY));
            nodes.any(|node| {
                float::library_name(module, function, node).is_some_and(|it| it == name)
            })
        };
        float::library_operation(name).is_some() && module.functions.values().any(has_name)
    };
    let mut check = |name| {
        require(seen.insert(name), "two symbols have this name")?;
        let hides = library_builtin(name).is_some_and(uses) || calls(name);
        require(!hides, "the name hides a C function that a builtin calls")?;
        require(OwnershipOp::named(name).is_none(), "the name is reserved for ownership")?;
        require(!name.is_empty() && !name.contains('\0'), "a name is empty or holds a NUL")?;
        require(!name.starts_with("llvm."), "names that start with `llvm.` are reserved")
    };
    functions.chain(globals).try_for_each(|name| check(name).map_err(|problem| (name, problem)))
}

pub(super) fn check_signature(types: &Types, function: &Function) -> Check {
    let (parameters, result) = (&function.signature.parameters, &function.signature.result);
    require(parameters.len() <= function.value_capacity(), "the parameters have changed")?;
    let mut returns_in_memory = false;
    for ((index, parameter), value) in parameters.iter().enumerate().zip(function.parameters()) {
        let node = &function[value];
        let unchanged = node.op == Op::Parameter(index as u32) && node.ty == parameter.ty;
        require(unchanged, "the parameters have changed")?;
        check_parameter(types, parameter)?;
        if parameter.attributes.sret.is_some() {
            let fits = index < 2 && result.ty == Type::Void && !returns_in_memory;
            require(fits, "`sret` belongs on one of the first two parameters of a void function")?;
            returns_in_memory = true;
        }
    }
    let Attributes { sret, byval, .. } = result.attributes;
    require(sret.or(byval).is_none(), "`sret` or `byval` is on a result")?;
    match result.ty {
        Type::Void => {
            require(result.attributes == Attributes::default(), "a void result has an attribute")
        }
        _ => check_parameter(types, result),
    }
}

pub(super) fn check_parameter(types: &Types, &Parameter { ty, attributes }: &Parameter) -> Check {
    let Attributes { extension, inreg, sret, byval, alignment, .. } = attributes;
    check_value_type(ty)?;
    require(extension == Extension::None || ty.is_int(), "only an integer can be extended")?;
    let needs_pointer = sret.or(byval).is_some() || alignment.is_some() && !ty.lane().is_pointer();
    require(!needs_pointer || ty.is_pointer(), "`sret`, `byval` and `align` need a pointer")?;
    require(byval.is_none() || (sret.is_none() && !inreg), "`byval` excludes `sret` and `inreg`")?;
    sret.or(byval).map_or(Ok(()), |ty| check_fixed_size(types, ty))?;
    alignment.map_or(Ok(()), check_alignment)
}

pub(super) fn check_global(module: &Module, global: &GlobalData) -> Check {
    let is_named = |id| module.functions.get(id).is_some_and(|it| it.name == global.name);
    require(global.defined_function().is_none_or(is_named), "an address lacks its function")?;
    let is_blank = global.initialiser == Constant::Undef;
    require(global.function.is_none() || is_blank, "a function has an initialiser")?;
    check_alignment(global.alignment)?;
    check_initialiser(module, global.ty, &global.initialiser)
}

/// Recurses no deeper than the type is nested.
fn check_initialiser(module: &Module, ty: Type, constant: &Constant) -> Check {
    check_fixed_size(&module.types, ty)?;
    let exists = |global| require(module.globals.is_valid(global), "a global does not exist");
    let fits = match *constant {
        Constant::Zero | Constant::Undef | Constant::Poison => true,
        Constant::Scalar(bits) if ty == Type::Ref => bits == 0,
        Constant::Scalar(bits) => ty.is_scalar() && bits <= mask(module.types.bits(ty)),
        Constant::Wide(ref bits) => {
            ty.is_int() && (129..=ty.bits() as usize).contains(&bits.bit_len())
        }
        Constant::Bytes(ref bytes) => {
            let array = AggregateData::Array { element: Type::I8, length: bytes.len() as u64 };
            module.types.aggregate(ty) == Some(&array)
        }
        Constant::Members(ref lanes) if ty.is_vector() => {
            lanes.iter().try_for_each(|lane| check_initialiser(module, ty.lane(), lane))?;
            let is_lane = |lane| !matches!(lane, &(Constant::Zero | Constant::Relative { .. }));
            ty.fixed_lanes() == Some(lanes.len()) && lanes.iter().all(is_lane)
        }
        Constant::Members(ref members) => {
            for ((ty, _), member) in module.types.members(ty).zip(members) {
                check_initialiser(module, ty, member)?;
            }
            ty.is_aggregate() && module.types.member_count(ty) == members.len() as u64
        }
        Constant::Address { global, .. } => exists(global)
            .map(|()| ty.is_pointer() || ty == module.types.layout().pointer_integer())?,
        Constant::Relative { global, base, .. } => {
            exists(global).and(exists(base)).map(|()| ty == Type::I32)?
        }
    };
    require(fits, "an initialiser does not have the shape of its type")
}

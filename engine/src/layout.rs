//! The engine's one kind of machine: little-endian, with 64-bit pointers in one address space.

use phizz_ir::{DataLayout, Module, Type};

use crate::Error;

/// Refuses a module that would mean something else on that machine.
pub fn require(module: &mut Module) -> Result<(), Error> {
    let fit = module.gpu_construct().map_or(Ok(()), |construct| Err(construct.into()));
    fit.and_then(|()| module.fit_layout(&DataLayout::default())).map_err(|construct| {
        let function = module.functions.values().next().map(|it| it.name.clone());
        Error::Unsupported { function: function.unwrap_or_default(), construct }
    })
}

/// The width of a scalar, which may be a pointer, and 0 for any other type.
#[inline]
pub fn width(ty: Type) -> u32 {
    if matches!(ty, Type::Ptr | Type::Ref) { 64 } else { ty.bits() }
}

//! Makes the markers in AMDGPU's tests observable.
//!
//! `asm "; def $0", "=v"()` gives whatever a register holds, and `asm "; use $0", "s"(%x)` shows a
//! value to no one, so a function between the two has nothing to compare. Each gets a tied operand:
//! the first is then given a constant, and what the second gives back is stored in a new global. A
//! compiler still knows nothing of the value, and still must have it in such a register.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::{AssemblyOutput, CalleeKind, Expected, OpaqueCallee};
use crate::annotation::{Annotation, Meaning, Piece, Slot};
use crate::{
    AddressSpace, Builder, CastOp, Constant, Function, GlobalData, Linkage, Module, Node, Op,
    Position, Type, Types, Value,
};

impl OpaqueCallee {
    /// Whether it is a marker of scalar registers that was given a tied operand.
    pub fn is_tied_scalar_marker(&self) -> bool {
        matches!(&self.kind, CalleeKind::IdleAssembly(it) if **it == [AssemblyOutput::Tied(0)])
            && matches!(self.constraints.as_bytes(), [b'=', b's', ..] | [b'=', b'{', b's', ..])
    }
}

impl Module {
    /// Tells whether it had any marker.
    pub fn tie_markers(&mut self) -> bool {
        let mut count = 0u64;
        for function in self.functions.values_mut() {
            for value in Vec::from_iter(function.all_instructions()) {
                let Some((ty, tied)) = tied_form(function, value, &self.types) else { continue };
                count += 1;
                if function[value].ty == Type::Void {
                    let global = self.globals.push(GlobalData {
                        name: format!("{}.used.{count}", function.name),
                        linkage: Linkage::External,
                        address_space: AddressSpace::GLOBAL,
                        ty,
                        initialiser: Constant::Zero,
                        alignment: self.types.alignment(ty) as u32,
                        read_only: false,
                        annotations: Default::default(),
                        function: None,
                    });
                    function[value].ty = ty;
                    let mut builder = Builder::new(function, Position::After(value));
                    let address =
                        builder.constant(Op::Global(global), AddressSpace::GLOBAL.pointer());
                    builder.store(value, address, self.globals[global].alignment);
                } else {
                    let mut builder = Builder::new(function, Position::Before(value));
                    let given = arbitrary(&mut builder, ty, &self.types, count);
                    function[value].operands.push(given);
                }
                let others =
                    function[value].annotations.iter().filter(|it| it.slot != Slot::Callee);
                function[value].annotations = others.cloned().chain([tied]).collect();
            }
        }
        count > 0
    }
}

/// The type of a marker's one value, and the marker's callee with that value both in and out.
fn tied_form(function: &Function, value: Value, types: &Types) -> Option<(Type, Annotation)> {
    let node: &Node = &function[value];
    let callee =
        node.opaque_callee().filter(|it| matches!(it.kind, CalleeKind::IdleAssembly(_)))?;
    let (ty, register) = match node.operands[..] {
        [] => (node.ty, callee.constraints.strip_prefix('=')?),
        [operand] if node.ty == Type::Void => (function[operand].ty, &*callee.constraints),
        _ => return None,
    };
    let is_register = matches!(register.as_bytes(), b"v" | b"s" | [b'{', b'v' | b's', .., b'}']);
    let fills_registers =
        matches!(types.bits(ty.lane()), 16 | 32 | 64) && types.fixed_bits(ty).is_multiple_of(32);
    (is_register && !register.contains(',') && fills_registers).then_some(())?;

    let constraints = format!("={register},0");
    let before =
        node.annotations.at(Slot::Callee).next()?.text().rsplit_once(&*callee.constraints)?.0;
    let pieces = [
        Piece::Text(format!("{before}{constraints}\"(").into()),
        Piece::Argument(0),
        Piece::Text(")".into()),
    ];
    let callee = OpaqueCallee {
        kind: CalleeKind::IdleAssembly([AssemblyOutput::Tied(0)].into()),
        result: Expected::Value(ty),
        arguments: [Expected::Value(ty)].into(),
        constraints: constraints.into(),
        declared: None,
    };
    let mut tied = Annotation::new(Slot::Callee, Meaning::Callee(Arc::new(callee)), "");
    tied.spelling.pieces = pieces.into();
    Some((ty, tied))
}

/// A value whose lanes differ from one another, and from those of another seed.
fn arbitrary(builder: &mut Builder, ty: Type, types: &Types, seed: u64) -> Value {
    let integer = Type::Int(types.bits(ty.lane()) as u16);
    let mut lane =
        |index: usize| builder.integer(integer, FxBuildHasher.hash_one((seed, index)).into());
    let bits = match ty.fixed_lanes() {
        Some(count) => {
            let lanes = Vec::from_iter((0..count).map(lane));
            builder.constant_vector(&lanes)
        }
        None => lane(0),
    };
    match ty.lane() {
        Type::Int(_) => bits,
        Type::Float(_) => builder.cast(CastOp::Bitcast, bits, ty),
        _ => builder.cast(CastOp::IntToPtr, bits, ty),
    }
}

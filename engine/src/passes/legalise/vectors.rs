//! What the engine refuses of vectors. Those that it takes are legal as they stand.

use phizz_ir::vector::VectorOp;
use phizz_ir::{BinaryOp, CastOp, Function, Node, Op, Release, Signature, Type, Types};

use crate::machine::Class;
use crate::select::class_of;
use crate::targets::Convention;
use crate::targets::sve::float_instruction;

const NO_VECTORS: &str = "a scalable vector";

/// Checks an instruction on vectors.
pub fn check(function: &Function, node: &Node, convention: &Convention) -> Result<(), String> {
    use BinaryOp::*;
    let source = node.operands.first().map_or(node.ty, |&operand| function[operand].ty);
    let construct = match node.op {
        _ if !convention.has_scalable_vectors() => NO_VECTORS,
        Op::Vector(op) => return check_own(op, source, node),
        Op::Funnel(_) => "a funnel shift of vectors",
        Op::ThreeWay(_) => "a three-way comparison of vectors",
        Op::Binary(SShlSat | UShlSat) => "a saturating shift of vectors",
        Op::Float(op) if float_instruction(op).is_none() => op.into(),
        Op::Float(_) if source.lane().bits() != node.ty.lane().bits() => {
            "a conversion that changes the width of lanes"
        }
        Op::Load { .. } | Op::Store { .. } if node.ty.is_predicate() || source.is_predicate() => {
            "a predicate in memory"
        }
        Op::Cast(CastOp::Bitcast) if source.is_predicate() != node.ty.is_predicate() => {
            "a bitcast of a predicate"
        }
        Op::Binary(And | Or | Xor) => return Ok(()),
        Op::Unary(_) | Op::Binary(_) | Op::Compare(_) if source.is_predicate() => {
            "arithmetic on predicates"
        }
        Op::Binary(op) if op.is_division() && source.lane().bits() < 32 => {
            "a division of lanes under 32 bits"
        }
        Op::Cast(CastOp::Bitcast)
            if !source.is_packed() && source.lane().bits() != node.ty.lane().bits() =>
        {
            "a bitcast that regroups unpacked lanes"
        }
        _ => return Ok(()),
    };
    Err(construct.into())
}

/// Checks an operation that only vectors have. `source` is the type of any first operand.
fn check_own(op: VectorOp, source: Type, node: &Node) -> Result<(), String> {
    use VectorOp::*;
    let name = || format!("llvm.{}", op.portable_name(Release::NEWEST).unwrap_or(op.into()));
    match op {
        Broadcast if source != node.ty => Err("a splat of a vector of another length".into()),
        Scale if node.ty.bits() < 8 => Err(format!("{} of under 8 bits", name())),
        ActiveLaneMask if !matches!(source, Type::I32 | Type::I64) => {
            Err(format!("{} of i{}", name(), source.bits()))
        }
        ExtractElement | InsertElement | Broadcast | Reduce(_) | Scale | Steps | ActiveLaneMask
        | MaskedLoad | MaskedStore => Ok(()),
        _ if op.is_sve_intrinsic() => Ok(()),
        _ => Err(name()),
    }
}

/// Each vector and predicate must get a register.
pub fn check_signature(
    signature: &Signature,
    types: &Types,
    convention: &Convention,
) -> Result<(), String> {
    if !signature.has_vectors() {
        return Ok(());
    } else if !convention.has_scalable_vectors() {
        return Err(NO_VECTORS.into());
    }
    let leaves = signature.parameters.iter().flat_map(|parameter| types.leaves(parameter.ty));
    let mut taken = [0; <Class as strum::EnumCount>::COUNT];
    for (ty, _) in leaves {
        let class = class_of(ty);
        taken[class as usize] += 1;
        if ty.is_vector() && taken[class as usize] > convention.of(class).arguments.len() {
            return Err("a vector or predicate argument that gets no register".into());
        }
    }
    Ok(())
}

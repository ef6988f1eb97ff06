//! LLVM's target-independent vector intrinsics, and vectors of pointers.
//!
//! A statement picks an intrinsic, and does nothing unless the release has it and the back end can
//! compile it: see `support`. Vectors of pointers, of poison lanes and of partial sums never enter
//! the pool.

mod addresses;
mod explicit;
mod movement;
mod queries;
mod support;

use phizz_ir::vector::Vector;
use phizz_ir::{Op, Type, Value};

use super::predicate_of;
use crate::generate::body::Generator;
use crate::generate::swarm::{Features, StatementTable};

pub const STATEMENTS: StatementTable = {
    let intrinsics = Features::VECTOR_INTRINSICS;
    let pointers = Features::POINTER_VECTORS.union(Features::MEMORY);
    &[
        (6, intrinsics, |g| g.movement()),
        (2, intrinsics, |g| g.interleaving()),
        (3, intrinsics, |g| g.query()),
        (2, intrinsics, |g| g.partial_sum()),
        (8, intrinsics, |g| g.explicit_expression()),
        (3, intrinsics, |g| g.explicit_movement()),
        (3, intrinsics.union(Features::MEMORY), |g| g.explicit_access()),
        (2, intrinsics.union(Features::MEMORY), |g| g.consecutive_access()),
        (1, intrinsics.union(Features::MEMORY), |g| g.vector_local()),
        (5, pointers, |g| g.scattered_access()),
        (2, pointers, |g| g.address_arithmetic()),
    ]
};

/// The number of lanes, for each unit of `vscale` if they are scalable.
fn least_count(ty: Type) -> u32 {
    ty.as_vector().map_or(1, |shape| shape.count.into())
}

/// The same kind of vector, with another such number.
fn with_count(ty: Type, count: u32) -> Type {
    Type::Vector(Vector::new(ty.lane(), count as u16, ty.is_scalable()).expect("it has lanes"))
}

impl Generator<'_> {
    /// A predicate for the lanes of `ty`.
    fn mask_for(&mut self, ty: Type) -> Value {
        match self.choices.below(10) {
            0 | 1 => self.integer(predicate_of(ty), 1),
            2 => self.constant(predicate_of(ty)),
            _ => self.vector_of(predicate_of(ty)),
        }
    }

    fn poison(&mut self, ty: Type) -> Value {
        self.body.function.constant(Op::Poison, ty)
    }

    /// A vector for the lanes that an operation leaves alone.
    fn background(&mut self, ty: Type) -> Value {
        if self.choices.percent(30) { self.integer(ty, 0) } else { self.vector_of(ty) }
    }
}

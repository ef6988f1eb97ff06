//! Vectors of any shape: a program's types, and what its compiler takes of them.
//!
//! Arithmetic, guards, flags, conditions, idioms and poison come from the code for scalars, which
//! works lane by lane. `fixed` and `scalable` add what only their shape has, in portable IR, and
//! `sve` adds one target's intrinsics. A program's vectors are all fixed or all scalable.
//!
//! Every lane of a pooled vector is defined, but for the payload of a NaN: see `super::floats`.

mod checksum;
mod fixed;
mod intrinsics;
mod lanes;
mod memory;
mod repertoire;
mod scalable;
mod sources;
mod strided;
mod sve;

use phizz_ir::vector::{Reduction, Vector, VectorOp};
use phizz_ir::{BinaryOp, CastOp, Op, Parameter, Type, Value};

pub use self::memory::is_storable;
pub use self::repertoire::Repertoire;
use self::sve::SveMix;
use super::body::Generator;
use super::calls::Role;
use super::choices::Choices;
use super::floats::FloatMix;
use super::swarm::{ALWAYS, Features, Statement, StatementTable, draw_statements};
use super::{Settings, wide};
use crate::features::Feature;

const INTEGER_LANES: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

/// What a program with vectors has besides the usual statements, or has more of.
const STATEMENTS: StatementTable = &[
    (10, ALWAYS, |g| g.arithmetic()),
    (10, ALWAYS, |g| g.idiom()),
    (3, ALWAYS, |g| g.selection()),
    (4, ALWAYS, |g| g.reduction()),
    (4, Features::MEMORY, |g| g.vector_store()),
];

/// One program's own vector types.
#[derive(Clone, Copy)]
pub struct VectorMix {
    types: [Type; 3],
    /// The chance in a hundred that a statement that takes any shape works on vectors.
    share: u32,
    sve: Option<SveMix>,
    /// Positions in the repertoire.
    target_intrinsics: Option<[usize; 3]>,
}

impl VectorMix {
    /// `None` for a scalar program. Any other gets further `statements`.
    pub fn new(
        choices: &mut Choices,
        settings: &Settings,
        features: Features,
        floats: &FloatMix,
        statements: &mut Vec<Statement>,
    ) -> Option<VectorMix> {
        let selection = settings.selection;
        let is_demanded = selection.demands(Feature::Vectors);
        let must_scale = is_demanded && !settings.fixed_vectors;
        // A target with SVE differs from its relatives in nothing else, so it always uses it.
        let registers = settings.target.scalable_vectors.filter(|registers| {
            settings.scalable_vectors
                && (registers.has_sve_intrinsics || must_scale || choices.percent(30))
        });
        let fixed_chance = if features.contains(Features::TINY_FUNCTIONS) { 60 } else { 35 };
        let (mut types, of_shape) = match registers {
            Some(registers) => (
                scalable::draw_types(
                    choices,
                    registers,
                    settings.features.contains(Features::FLOATS),
                ),
                scalable::STATEMENTS,
            ),
            None if settings.fixed_vectors && (is_demanded || choices.percent(fixed_chance)) => {
                (fixed::draw_types(choices, features), fixed::STATEMENTS)
            }
            None => return None,
        };
        let variety = choices.pick(&[1, 1, 2, 3]);
        statements.extend(draw_statements(
            choices,
            features,
            &[STATEMENTS, of_shape, intrinsics::STATEMENTS],
        ));
        let has_floats = features.contains(Features::FLOAT_ARITHMETIC);
        let has_sve = registers.is_some_and(|registers| registers.has_sve_intrinsics)
            && selection.allows(Feature::TargetIntrinsics)
            && choices.percent(if has_floats { 50 } else { 90 });
        let sve = has_sve.then(|| SveMix::new(choices, statements));
        for ty in types.iter_mut().filter(|_| has_floats) {
            // SVE's intrinsics get the two usual formats.
            let is_taken = |it: &Type| {
                takes_type(settings, features, *it) && !(has_sve && it.lane().bits() < 32)
            };
            let refilled = Some(refilled(*ty, floats.pick(choices))).filter(is_taken);
            *ty = refilled.filter(|_| choices.percent(75)).unwrap_or(*ty);
        }
        if features.contains(Features::WIDE_INTEGERS) && registers.is_none() {
            types[0] = wide::draw_vector_type(choices);
        }
        (variety..3).for_each(|index| types[index] = types[0]);
        let repertoire =
            settings.repertoire.as_ref().filter(|_| selection.allows(Feature::TargetIntrinsics));
        let repertoire = repertoire.filter(|_| {
            registers.is_none()
                && (selection.demands(Feature::TargetIntrinsics) || choices.percent(30))
        });
        let target_intrinsics = repertoire.map(|it| it.draw(choices, &mut types));
        let call: Statement = |g| g.target_intrinsic();
        statements
            .extend(std::iter::repeat_n(call, repertoire.map_or(0, |_| statements.len() / 5)));
        Some(VectorMix { types, share: choices.pick(&[70, 85, 95]), sve, target_intrinsics })
    }

    pub fn is_fixed(&self) -> bool {
        self.types[0].is_fixed_vector()
    }
}

/// A vector of about the same size, with other lanes.
fn refilled(ty: Type, lane: Type) -> Type {
    let refill = |shape: Vector| {
        let count = (shape.least_bits() / lane.bits()).clamp(1, 16);
        Vector::new(lane, count as u16, shape.scalable)
    };
    ty.as_vector().and_then(refill).map_or(lane, Type::Vector)
}

/// Whether the compiler takes data of this type, and it is of a moderate size.
pub fn takes_type(settings: &Settings, features: Features, ty: Type) -> bool {
    let lane = ty.lane();
    let fits = |shape: Vector| match settings.target.scalable_vectors {
        Some(registers) if shape.scalable => scalable::fits(shape, registers),
        _ => {
            (shape.count <= 64 && shape.least_bits() <= 2 * fixed::MOST_BITS)
                && (lane.bits() <= 64 || features.contains(Features::WIDE_INTEGERS))
        }
    };
    ty.as_vector().is_none_or(|shape| fits(shape) && shape.is_supported() && lane != Type::BOOL)
        && (!lane.is_float() || settings.takes_floats(ty))
}

impl Settings {
    /// Whether the compiler takes an operation on operands of this type.
    #[inline]
    pub(super) fn takes(&self, op: Op, ty: Type) -> bool {
        use BinaryOp::*;
        let is_basic = match op {
            Op::Binary(op) if op.is_division() && !ty.is_scalable() => {
                return self.takes_division(ty);
            }
            // Its amount would need a remainder, for which there is no function.
            Op::Funnel(_) if ty.lane().is_wide() => return ty.lane().bits().is_power_of_two(),
            _ if !ty.is_scalable() => return true,
            // The IR has no aggregate of scalable vectors.
            Op::Overflow(_) => return false,
            Op::Binary(And | Or | Xor) => true,
            Op::Funnel(_) | Op::ThreeWay(_) | Op::Binary(SShlSat | UShlSat) => false,
            Op::Binary(op) if op.is_division() => ty.lane().bits() >= 32,
            Op::Vector(VectorOp::Reduce(Reduction::Andv | Reduction::Orv)) => true,
            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Vector(_) => !ty.is_predicate(),
            Op::Cast(CastOp::Bitcast) => ty.is_packed(),
            _ => true,
        };
        is_basic || self.features.contains(Features::SCALABLE_EXPANSIONS)
    }
}

/// The type of the predicates that govern `ty`.
pub fn predicate_of(ty: Type) -> Type {
    ty.with_lane(Type::BOOL)
}

/// The integers that have the lanes' bits.
pub fn integers_like(ty: Type) -> Type {
    ty.with_lane(Type::Int(ty.lane().bits() as u16))
}

impl Generator<'_> {
    fn vector_mix(&self) -> VectorMix {
        self.swarm.vectors.expect("only a program with vectors has their statements")
    }

    fn vector_type(&mut self) -> Type {
        self.choices.pick(&self.vector_mix().types)
    }

    fn granule_bits(&self) -> u32 {
        self.module.types.layout().granule_bits()
    }

    /// The number of lanes at run time.
    pub fn lane_count(&self, ty: Type) -> u32 {
        let vscale = self.swarm.vector_length.map_or(1, |bits| bits / self.granule_bits());
        ty.as_vector().map_or(1, |shape| shape.length(vscale) as u32)
    }

    /// The size at run time.
    pub fn vector_bits(&self, ty: Type) -> u32 {
        self.lane_count(ty) * ty.lane().bits()
    }

    pub fn takes_type(&self, ty: Type) -> bool {
        takes_type(self.settings, self.swarm.features, ty)
    }

    /// The type with other lanes, unless the compiler would not take that.
    pub fn with_lane_if_taken(&self, ty: Type, lane: Type) -> Type {
        Some(ty.with_lane(lane)).filter(|&other| self.takes_type(other)).unwrap_or(ty)
    }

    #[inline]
    pub fn takes(&self, op: Op, ty: Type) -> bool {
        self.settings.takes(op, ty)
    }

    /// Whether the next statement or value is to be on vectors.
    pub fn wants_vectors(&mut self) -> bool {
        self.swarm.vectors.is_some_and(|mix| self.choices.percent(mix.share))
    }

    /// One of the program's vector types or their predicates, if one is wanted.
    pub fn wanted_vector_type(&mut self) -> Option<Type> {
        let ty = self.wants_vectors().then(|| self.vector_type())?;
        Some(if self.choices.percent(20) { predicate_of(ty) } else { ty })
    }

    /// Puts vectors and predicates first, no more of them than have registers.
    pub fn pass_vectors(
        &mut self,
        parameters: &mut Vec<Parameter>,
        roles: &mut Vec<Role>,
        result: &mut Parameter,
    ) {
        if self.swarm.vectors.is_none() || self.choices.percent(25) {
            return;
        }
        let mut room = [8u32, 4];
        for _ in 0..self.choices.pick(&[1, 2, 3, 4, 6, 14]) {
            let Some(ty) = self.wanted_vector_type() else { continue };
            let left = &mut room[usize::from(ty.is_predicate())];
            if let Some(fewer) = left.checked_sub(1) {
                *left = fewer;
                parameters.insert(0, ty.into());
                roles.insert(0, Role::Aggregate);
            }
        }
        *result = self.wanted_vector_type().map_or(*result, Parameter::from);
    }

    /// Adds an operation that only vectors have, or one of SVE's that means the same.
    fn vector(&mut self, op: VectorOp, ty: Type, operands: &[Value]) -> Value {
        let respelt = self.sve_equivalent(op, ty, operands);
        respelt.unwrap_or_else(|| self.emit(Op::Vector(op), ty, operands))
    }

    pub fn vector_of(&mut self, ty: Type) -> Value {
        self.recent_or_fresh(ty, Self::fresh_vector)
    }

    /// A recent vector that is no predicate, or else one of the program's own types.
    pub fn vector_subject(&mut self) -> Value {
        let (recent, own) =
            (self.find(|ty| ty.is_vector() && ty.lane().bits() >= 4), self.vector_type());
        recent.filter(|_| self.choices.percent(50)).unwrap_or_else(|| self.vector_of(own))
    }

    /// The same bits as another type of the same size.
    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            return value;
        }
        let value = self.deterministic(value);
        self.emit(Op::Cast(CastOp::Bitcast), ty, &[value])
    }

    fn may_reinterpret(&self, from: Type, to: Type) -> bool {
        self.vector_bits(from) == self.vector_bits(to)
            && !(from.is_predicate() || to.is_predicate())
            && self.takes(Op::Cast(CastOp::Bitcast), from)
    }
}

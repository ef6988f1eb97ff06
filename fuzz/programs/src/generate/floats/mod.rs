//! Floats of any format and shape: a program's mix of them, and what its compiler takes.
//!
//! Every pooled float is defined, but for the sign and payload of a NaN. `guards` keeps it so, and
//! replaces NaNs before anything reads their bits. Without [`Features::FLOAT_ARITHMETIC`], only
//! scalable vectors have arithmetic, and only the [`BASIC`] kinds.

mod conversions;
mod flushing;
mod guards;
mod operations;
mod results;
mod sources;

use phizz_ir::float::{FloatOp, Format};
use phizz_ir::{Op, Parameter, Type, Value};
use phizz_platform::ValueShape;
use strum::VariantArray;

use super::Settings;
use super::body::Generator;
use super::calls::Role;
use super::choices::Choices;
use super::places::Lifetime;
use super::swarm::{ALWAYS, Features, Statement, StatementTable, draw_statements};

/// What every compiler of scalable vectors takes, at one width.
pub const BASIC: [FloatOp; 12] = {
    use FloatOp::*;
    [FAdd, FSub, FMul, FDiv, Fma, FNeg, FAbs, Sqrt, SIToFP, UIToFP, FPToSI, FPToUI]
};

/// What a program with floats has besides the usual statements.
const STATEMENTS: StatementTable = &[
    (8, ALWAYS, |g| g.float_arithmetic()),
    (14, ALWAYS, |g| g.float_idiom()),
    (5, ALWAYS, |g| g.float_conversion()),
    (3, ALWAYS, |g| g.float_intrinsic()),
    (2, ALWAYS, |g| g.open_result()),
    (1, Features::POISON, |g| g.masked_float_poison()),
    (2, Features::MEMORY, |g| g.float_access()),
];

/// One program's own mix of floats.
#[derive(Clone, Copy)]
pub struct FloatMix {
    formats: [Format; 3],
    operations: [FloatOp; 12],
    // Chances in a hundred.
    /// That a statement that takes any scalar works on floats.
    share: u32,
    /// That a constant or a source is at some edge, and not of a moderate size.
    edges: u32,
    fast_math: u32,
}

impl FloatMix {
    /// A program with arithmetic on floats gets further `statements`.
    pub fn new(
        choices: &mut Choices,
        settings: &Settings,
        features: Features,
        statements: &mut Vec<Statement>,
    ) -> FloatMix {
        use FloatOp::*;
        if !features.contains(Features::FLOAT_ARITHMETIC) {
            let formats = [Format::Single; 3];
            let operations = [FAdd, FAdd, FSub, FSub, FMul, FMul, FDiv, Fma, Fma, FNeg, FAbs, Sqrt];
            return FloatMix { formats, operations, share: 0, edges: 8, fast_math: 0 };
        }
        let mut formats = [(); 3].map(|()| {
            let usual = choices.pick(&[Format::Single, Format::Double]);
            let any = Some(choices.pick(Format::VARIANTS)).filter(|_| choices.percent(60));
            any.filter(|&it| settings.takes_floats(Type::Float(it))).unwrap_or(usual)
        });
        let variety = choices.pick(&[1, 2, 2, 3]);
        (variety..3).for_each(|index| formats[index] = formats[0]);
        let operations = std::array::from_fn(|index| match index {
            0..8 => choices.pick(&[FAdd, FAdd, FSub, FMul, FMul, FDiv, Fma]),
            _ => choices.pick(&operations::EXACT),
        });
        statements.extend([STATEMENTS[0].2; 8].into_iter().chain([STATEMENTS[1].2; 6]));
        statements.extend(draw_statements(choices, features, &[STATEMENTS]));
        FloatMix {
            formats,
            operations,
            share: choices.pick(&[30, 50, 70]),
            edges: choices.pick(&[0, 5, 20, 50]),
            fast_math: choices.pick(&[0, 0, 30, 80]),
        }
    }

    /// One of its formats, as a type.
    pub fn pick(&self, choices: &mut Choices) -> Type {
        Type::Float(choices.pick(&self.formats))
    }
}

impl Settings {
    /// Whether the compiler takes floats, or lanes of them, of this type.
    pub fn takes_floats(&self, ty: Type) -> bool {
        let format = format_of(ty);
        format.bits() <= self.widest_integer.into()
            && !self.lacking_formats.contains(&format)
            && !self.lacks(FloatOp::FAdd.into(), ty)
    }

    /// Whether its release has an operation on such floats, and compiles it for the target.
    pub fn takes_on_floats(&self, op: FloatOp, ty: Type) -> bool {
        self.release.has_operation(Op::Float(op), ty) && !self.lacks(op.into(), ty)
    }

    /// Whether the target's record has a gap for an operation on this type.
    pub(super) fn lacks(&self, operation: &str, ty: Type) -> bool {
        let shape = match ty.as_vector() {
            None => ValueShape::Scalar,
            Some(shape) if shape.scalable => ValueShape::Scalable,
            Some(_) => ValueShape::Fixed,
        };
        let format = ty.lane().as_float().map_or("integer", Into::into);
        self.target.llvm.lacks(self.release.0, operation, format, shape)
    }
}

/// Of a float, or of its lanes.
fn format_of(ty: Type) -> Format {
    ty.lane().as_float().expect("it has floats")
}

impl Generator<'_> {
    pub fn computes_floats(&self) -> bool {
        self.has(Features::FLOAT_ARITHMETIC)
    }

    /// Whether the compiler takes an operation whose floats have this type.
    pub fn takes_on_floats(&self, op: FloatOp, ty: Type) -> bool {
        (self.computes_floats() || BASIC.contains(&op)) && self.settings.takes_on_floats(op, ty)
    }

    /// One of the program's scalar types, if the next statement or value is to be on floats.
    pub fn wanted_float_type(&mut self) -> Option<Type> {
        let mix = self.swarm.floats;
        (mix.share > 0 && self.choices.percent(mix.share)).then(|| mix.pick(&mut self.choices))
    }

    /// A scalar or a vector type.
    fn float_type(&mut self) -> Type {
        let vector = self.wanted_vector_type().filter(|ty| ty.lane().is_float());
        vector.unwrap_or_else(|| self.swarm.floats.pick(&mut self.choices))
    }

    /// A recent scalar or vector, or else one of the program's own types.
    pub fn float_subject(&mut self) -> Value {
        let ty = self.float_type();
        let recent = self.find(|it| it.lane().is_float() && it.is_vector() == ty.is_vector());
        recent.filter(|_| self.choices.percent(60)).unwrap_or_else(|| self.operand(ty))
    }

    /// Adds parameters. A callee now and then gets more floats than any target has registers for. The
    /// oracle passes only integers and pointers, so the entry function gets its floats in a buffer.
    pub fn pass_floats(
        &mut self,
        parameters: &mut Vec<Parameter>,
        roles: &mut Vec<Role>,
        is_entry: bool,
    ) {
        let mix = self.swarm.floats;
        if !self.computes_floats()
            || !self.choices.percent(if is_entry { 4 * mix.edges } else { 20 })
        {
            return;
        }
        let count = if is_entry { self.choices.between(1, 4) } else { self.choices.between(9, 17) };
        let types = Vec::from_iter((0..count).map(|_| mix.pick(&mut self.choices)));
        if is_entry {
            let ty = self.module.types.structure(&types);
            parameters.push(Type::Ptr.into());
            return roles.push(Role::Pointer(self.typed_facts(ty, Lifetime::Run)));
        }
        for ty in types {
            let position = self.choices.index(roles.len() + 1);
            parameters.insert(position, ty.into());
            roles.insert(position, Role::Aggregate);
        }
    }
}

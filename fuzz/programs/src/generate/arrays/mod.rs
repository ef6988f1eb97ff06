//! Code on arrays, in the forms that loop passes and vectorisers accept.
//!
//! Both kinds are leaf functions on scalars. Their expressions are the program's usual statements,
//! whose operands are then elements. An array is a global that only they touch, and only by its own
//! type. They reach it by name, or through a parameter that may overlap another.

mod nests;
mod runs;

use phizz_ir::{BinaryOp, Constant, Flags, Op, Type, Value, mask, sign_extend};

use self::nests::Nest;
use self::runs::Run;
use super::body::Generator;
use super::choices::Choices;
use super::leaves::Demand;
use super::places::{Facts, Lifetime, Place};
use super::swarm::Statement;

/// How many elements further on an array may start that overlaps another.
const MOST_SHIFT: u32 = 5;

const INTEGER_EXPRESSIONS: [Statement; 8] = [
    |g| g.arithmetic(),
    |g| g.arithmetic(),
    |g| g.arithmetic(),
    |g| g.idiom(),
    |g| g.idiom(),
    |g| g.idiom(),
    |g| g.selection(),
    |g| g.intrinsic(),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ArrayShape {
    element: Type,
    length: u32,
}

/// How a leaf function goes through its arrays.
pub enum Walk {
    Nest(Nest),
    Run(Run),
}

/// An integer of a size that lanes have, or a float.
fn element_for(ty: Type) -> Type {
    if ty.is_int() { Type::Int(ty.bits().next_power_of_two().clamp(8, 64) as u16) } else { ty }
}

impl Generator<'_> {
    /// Calls a leaf function that has no vectors, no volatile access and only the usual integers.
    fn call_array_function(&mut self, write: impl FnOnce(&mut Self)) {
        self.call_leaf(|g| {
            let swarm = &mut g.swarm;
            let usual = (
                swarm.vectors.take(),
                swarm.wide_types.take(),
                swarm.types,
                swarm.volatile,
                swarm.flags,
            );
            (swarm.types, swarm.volatile, swarm.flags) =
                (swarm.types.map(element_for), 0, swarm.flags.max(60));
            if g.choices.percent(60) {
                swarm.types =
                    [element_for(g.choices.pick(&[swarm.types[0], Type::I32, Type::I16])); 6];
            }
            write(g);
            g.set_walk(None);
            let swarm = &mut g.swarm;
            (swarm.vectors, swarm.wide_types, swarm.types, swarm.volatile, swarm.flags) = usual;
        });
    }

    fn set_walk(&mut self, walk: Option<Walk>) -> Option<Walk> {
        std::mem::replace(&mut self.body.leaf.as_mut()?.walk, walk)
    }

    /// An element that the current iteration or lane is at, if this function has arrays.
    pub fn walked_operand(&mut self, ty: Type) -> Option<Value> {
        let mut walk = self.set_walk(None)?;
        let value = self.aside(|g| match &mut walk {
            _ if ty != element_for(ty) => None,
            Walk::Nest(nest) => g.nest_operand(nest, ty),
            Walk::Run(run) => Some(g.run_operand(run, ty)),
        });
        self.set_walk(Some(walk));
        value
    }

    /// Takes the same few of the program's choices, however many `write` makes.
    fn aside<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let own = Choices::new(&[], self.choices.word() ^ self.choices.noise());
        let usual = std::mem::replace(&mut self.choices, own);
        let result = write(self);
        self.choices = usual;
        result
    }

    /// One statement's results as one value, of a type that an array may hold.
    fn element_expression(&mut self) -> Value {
        match self.choices.below(10) {
            0 => {}
            1..4 if self.wanted_float_type().is_some() => self.float_idiom(),
            _ => self.choices.pick(&INTEGER_EXPRESSIONS)(self),
        }
        let mut results = std::mem::take(&mut self.body.unseen);
        let mut value = results.pop().unwrap_or_else(|| self.subject());
        value = self.convert(value, element_for(self.type_of(value)));
        for other in results {
            let (ty, other_type) = (self.type_of(value), self.type_of(other));
            let other =
                if other_type.is_float() && other_type != ty { self.bits_of(other) } else { other };
            let other = self.convert(other, ty);
            value = self.joined(value, other);
        }
        self.body.unseen.clear();
        value
    }

    fn store_element(&mut self, value: Value, place: Place) {
        let value = self.deterministic(value);
        self.store(value, place);
    }

    /// The start of a further array, in a leaf function.
    fn array(&mut self, shape: ArrayShape, is_named: bool) -> Value {
        let parameter = (!is_named).then(|| self.demand(Type::Ptr, Demand::Array(shape))).flatten();
        parameter.unwrap_or_else(|| self.array_global(shape))
    }

    fn array_global(&mut self, ArrayShape { element, length }: ArrayShape) -> Value {
        let ty = self.module.types.array(element, length.into());
        let members = self.aside(|g| {
            let kept = g.choices.pick(&[4, 7, 64, 64]).min(element.bits());
            let mut member = |_| match g.initialiser(element) {
                Constant::Scalar(bits) if element.is_int() => Constant::Scalar(
                    sign_extend(bits & mask(kept), kept) as u128 & mask(element.bits()),
                ),
                float => float,
            };
            (0..length).map(&mut member).collect()
        });
        let facts = Facts { alignment: 16, ..self.typed_facts(ty, Lifetime::Run) };
        let global = self.add_global(ty, Constant::Members(members), facts);
        self.global_place(global, facts).pointer
    }

    /// A new array, or one of the call's `earlier` ones from a few elements on.
    pub fn array_argument(
        &mut self,
        shape: ArrayShape,
        earlier: &mut Vec<(ArrayShape, Value)>,
    ) -> Value {
        let known = self.choices.recent(earlier, 4, |it| it.0 == shape);
        if let Some((_, start)) = known.filter(|_| self.choices.percent(30)) {
            let shift = self.bounded(self.pointer_integer(), MOST_SHIFT + 1);
            return self.element_pointer(shape.element, &[start, shift], Flags::INBOUNDS);
        }
        let start = self.array_global(ArrayShape { length: shape.length + MOST_SHIFT, ..shape });
        earlier.push((shape, start));
        start
    }

    /// The element that some indices lead to. Each but the last counts objects of type `outer`.
    fn element_place(&mut self, outer: Type, element: Type, operands: &[Value]) -> Place {
        let flags = if self.choices.percent(90) { Flags::INBOUNDS } else { Flags::empty() };
        let is_first =
            matches!(operands, &[_, index] if self.body.function[index].op == Op::Constant(0));
        let pointer =
            if is_first { operands[0] } else { self.element_pointer(outer, operands, flags) };
        Place { pointer, facts: self.typed_facts(element, Lifetime::Frame) }
    }

    /// From 1 to `most`, and mostly in the upper half.
    pub fn count_up_to(&mut self, ty: Type, most: u32) -> Value {
        let spread = self.choices.pick(&[most, most.div_ceil(2), most.min(8)]);
        let (fewer, most) = (self.bounded(ty, spread), self.integer(ty, most.into()));
        self.binary(BinaryOp::Sub, most, fewer)
    }
}

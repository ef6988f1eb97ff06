//! Code on arrays, in the forms that loop passes and vectorisers accept.
//!
//! Both kinds are leaf functions, mostly on scalars. Their expressions are the program's usual statements,
//! whose operands are then elements. An array is touched only by its function, and only by its own type.
//! It is a global of its own, or comes through a parameter and may overlap another. All of the latter
//! lie in one global, since a compiler tests them for overlap, and the reference orders no two objects.

mod nests;
mod runs;

use phizz_ir::{
    BinaryOp, Constant, Flags, Global, Node, Op, Position, Type, Value, mask, sign_extend,
};

use self::nests::Nest;
use self::runs::Run;
use super::body::Generator;
use super::choices::Choices;
use super::leaves::Demand;
use super::places::{Facts, Lifetime, Place};
use super::swarm::Statement;

/// How many elements further on an array may start that overlaps another.
const MOST_SHIFT: u32 = 5;

const GLOBAL: Facts = Facts::plain(0, 16, Lifetime::Run);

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

/// The arrays that a leaf function's parameters lead to.
#[derive(Clone)]
pub struct Arena {
    global: Global,
    /// Each with its type and its contents.
    members: Vec<(ArrayShape, Type, Constant)>,
}

/// Where an array starts in an arena.
#[derive(Clone, Copy)]
pub struct ArrayStart {
    arena: Global,
    offset: u64,
    /// Its element, if it starts a few of those further on.
    shift: Option<Type>,
}

/// How a leaf function goes through its arrays.
#[derive(Clone)]
pub enum Walk {
    Nest(Nest),
    Run(Run),
}

/// Floats, or integers of a size that registers have lanes for.
fn element_for(ty: Type) -> Type {
    match ty.lane() {
        Type::Int(bits) => ty.with_lane(Type::Int(bits.next_power_of_two().clamp(8, 64))),
        _ => ty,
    }
}

impl Generator<'_> {
    /// Calls a leaf function that has no volatile access, only the usual integers, and at most fixed vectors.
    fn call_array_function(&mut self, keeps_vectors: bool, write: impl FnOnce(&mut Self)) {
        self.call_leaf(|g| {
            let swarm = &mut g.swarm;
            let usual =
                (swarm.vectors, swarm.wide_types.take(), swarm.types, swarm.volatile, swarm.flags);
            swarm.vectors.take_if(|mix| !(keeps_vectors && mix.is_fixed()));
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
            if other_type.is_vector() && other_type.with_lane(ty.lane()) != ty {
                continue;
            }
            let other = if other_type.lane().is_float() && other_type != ty {
                self.bits_of(other)
            } else {
                other
            };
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
        if is_named {
            let (ty, contents) = self.array_contents(shape);
            let global = self.add_global(ty, contents, GLOBAL);
            return self.global_place(global, GLOBAL).pointer;
        }
        let known = self.body.leaf.as_mut().and_then(|leaf| leaf.arena.take());
        let mut arena = known.unwrap_or_else(|| Arena {
            global: self.add_global(Type::I8, Constant::Zero, GLOBAL),
            members: Vec::new(),
        });
        let overlapped =
            arena.members.iter().position(|it| it.0 == shape).filter(|_| self.choices.percent(30));
        if overlapped.is_none() {
            let (ty, contents) =
                self.array_contents(ArrayShape { length: shape.length + MOST_SHIFT, ..shape });
            arena.members.push((shape, ty, contents));
        }
        let (types, contents): (Vec<_>, _) =
            arena.members.iter().map(|it| (it.1, it.2.clone())).unzip();
        let (ty, global) =
            (self.module.types.structure(&types), &mut self.module.globals[arena.global]);
        (global.ty, global.initialiser) = (ty, Constant::Members(contents));
        let position = overlapped.unwrap_or(types.len() - 1) as u64;
        let (_, offset) = self.module.types.member(ty, position).expect("it is a member");
        let start =
            ArrayStart { arena: arena.global, offset, shift: overlapped.map(|_| shape.element) };
        self.body.leaf.as_mut().expect("it is a leaf function").arena = Some(arena);
        self.demand(Type::Ptr, Demand::Array(start)).unwrap_or_else(|| {
            // It must serve in every block.
            let operands =
                [self.global_place(start.arena, GLOBAL).pointer, self.size_constant(offset.into())];
            let address = Node::new(Op::ElementPointer(Type::I8), Type::Ptr, &operands);
            self.insert(address, Position::Start(self.body.function.entry()))
        })
    }

    /// Its integers are often small, so that flags hold and comparisons go both ways.
    fn array_contents(&mut self, ArrayShape { element, length }: ArrayShape) -> (Type, Constant) {
        let (lane, types) = (element.lane(), &self.module.types);
        let length = u64::from(length) * types.size(element) / types.size(lane);
        let members = self.aside(|g| {
            let kept = g.choices.pick(&[4, 7, 64, 64]).min(lane.bits());
            let mut member = |_| match g.initialiser(lane) {
                Constant::Scalar(bits) if lane.is_int() => Constant::Scalar(
                    sign_extend(bits & mask(kept), kept) as u128 & mask(lane.bits()),
                ),
                float => float,
            };
            (0..length).map(&mut member).collect()
        });
        (self.module.types.array(lane, length), Constant::Members(members))
    }

    pub fn array_argument(&mut self, ArrayStart { arena, offset, shift }: ArrayStart) -> Value {
        let (arena, offset) =
            (self.global_place(arena, GLOBAL).pointer, self.size_constant(offset.into()));
        let start = self.element_place(Type::I8, Type::I8, &[arena, offset]).pointer;
        shift.map_or(start, |element| {
            let count = self.bounded(self.pointer_integer(), MOST_SHIFT + 1);
            self.element_pointer(element, &[start, count], Flags::INBOUNDS)
        })
    }

    /// The element that some indices lead to. Each but the last counts objects of type `outer`.
    fn element_place(&mut self, outer: Type, element: Type, operands: &[Value]) -> Place {
        let flags = if self.choices.percent(90) { Flags::INBOUNDS } else { Flags::empty() };
        let is_first =
            matches!(operands, &[_, index] if self.body.function[index].op == Op::Constant(0));
        let pointer =
            if is_first { operands[0] } else { self.element_pointer(outer, operands, flags) };
        Place { pointer, facts: self.typed_facts(element.lane(), Lifetime::Frame) }
    }

    /// From 1 to `most`, and mostly in the upper half.
    pub fn count_up_to(&mut self, ty: Type, most: u32) -> Value {
        let spread = self.choices.pick(&[most, most.div_ceil(2), most.min(8)]);
        let (fewer, most) = (self.bounded(ty, spread), self.integer(ty, most.into()));
        self.binary(BinaryOp::Sub, most, fewer)
    }
}

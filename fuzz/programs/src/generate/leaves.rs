//! Leaf functions, whose signature follows from their body.
//!
//! Wherever a statement in one asks for an operand or a place, it mostly gets a new parameter, or an
//! element of an array. So any statement can be written with nothing round it. The function returns
//! its last result as it is, and is called once, with arguments that meet what its body demands.

use phizz_ir::{Function, FunctionId, Linkage, Op, Parameter, Sign, Signature, Type, Value};

use super::arrays::{Arena, ArrayStart, Walk};
use super::body::{Body, Generator, Nesting};
use super::places::{Facts, Lifetime, Place};

/// Vectors and predicates beyond these would have no registers.
const MOST_PARAMETERS: usize = 8;
const MOST_PREDICATES: usize = 4;
/// Too little for a statement that holds others.
const ROOM: u32 = 6;

/// What an argument must be.
#[derive(Clone, Copy)]
pub enum Demand {
    Any,
    /// Best below this bound, so that a guard can go.
    Below(u32),
    /// From 1 to this.
    Count(u32),
    Place(Facts),
    Array(ArrayStart),
}

/// The interface of the leaf function that is being written.
#[derive(Clone, Default)]
pub struct Leaf {
    demands: Vec<Demand>,
    /// The parameter that serves where nothing else does. One place is kept free for it.
    integer: Option<Value>,
    /// Where operands come from, if they are elements of arrays.
    pub walk: Option<Walk>,
    pub arena: Option<Arena>,
}

impl Generator<'_> {
    /// Writes a leaf function and calls it. `write` leaves its results unseen.
    pub fn call_leaf(&mut self, write: impl FnOnce(&mut Self)) -> Value {
        let id = self.module.functions.next_key();
        let name = format!("{}f{}", self.settings.prefix, id.as_u32());
        // Parameters come first among a function's values, so all that it may need are made now.
        let mut function =
            Function::new(name, Signature::new(&[Type::I8; MOST_PARAMETERS], Type::Void));
        function.noinline = self.choices.percent(90);
        if self.choices.percent(20) {
            function.linkage = Linkage::Internal;
        }
        self.module.functions.push(Function::new("", Signature::new(&[], Type::Void)));
        let nesting = Nesting { end: self.emitted + ROOM, ..self.body.nesting };
        let body = Body { leaf: Some(Leaf::default()), ..Body::new(id, function, nesting) };
        let caller = std::mem::replace(&mut self.body, body);
        write(self);
        let result = self.return_results();
        let samples = result.map(|value| self.samples(value));
        let Body { mut function, leaf, cost, .. } = std::mem::replace(&mut self.body, caller);
        let demands = leaf.map_or(Vec::new(), |leaf| leaf.demands);
        function.signature.parameters.truncate(demands.len());
        self.module.functions[id] = function;
        self.body.cost = self.body.cost.saturating_add(cost);
        let call = self.call_on_demand(id, &demands);
        samples.into_iter().for_each(|samples| self.set_samples(call, samples));
        self.adopt(call);
        call
    }

    fn call_on_demand(&mut self, callee: FunctionId, demands: &[Demand]) -> Value {
        let signature = self.module.functions[callee].signature.clone();
        let mut arguments = Vec::new();
        for (Parameter { ty, .. }, &demand) in signature.parameters.into_iter().zip(demands) {
            arguments.push(match demand {
                Demand::Any => self.distinct_argument(ty, &arguments),
                Demand::Below(bound) => self.bounded(ty, bound),
                Demand::Count(most) => self.count_up_to(ty, most),
                Demand::Place(facts) => self.place_with(facts).pointer,
                Demand::Array(start) => self.array_argument(start),
            });
        }
        // Little of an argument may reach the result.
        let unseen = self.body.unseen.clone();
        let call = self.emit(Op::Call(callee), signature.result.ty, &arguments);
        self.body.unseen = unseen;
        call
    }

    fn distinct_argument(&mut self, ty: Type, earlier: &[Value]) -> Value {
        let is_apt =
            |value: &Value| self.body.function[*value].ty == ty && !earlier.contains(value);
        let known = self.choices.recent(&self.body.pool, 12, is_apt);
        known.filter(|_| self.choices.percent(85)).unwrap_or_else(|| {
            let value = match earlier.iter().find(|&&value| self.type_of(value) == ty) {
                _ if let Some(loaded) = self.load_input(ty) => loaded,
                Some(&first) => self.other_operand(first),
                None => self.operand(ty),
            };
            self.body.pool.extend(self.is_pooled(ty).then_some(value));
            value
        })
    }

    /// Integers from somewhere in a buffer or a global.
    fn load_input(&mut self, ty: Type) -> Option<Value> {
        let size = self.vector_bits(ty) / 8;
        let is_plain =
            ty.lane().is_int() && ty.lane().bits().is_multiple_of(8) && !ty.is_scalable();
        let is_roomy = |place: &&Place| place.facts.holds_plain(2 * size, false);
        let place = *self.body.places.iter().rfind(is_roomy).filter(|_| is_plain)?;
        let offset = self.choices.below((place.facts.after - size) / 8 + 1) * 8;
        let place = self.displace(place, offset as i32);
        Some(self.load(ty, place))
    }

    /// Returns the last result, with the others of its type mixed in. The rest are stored.
    fn return_results(&mut self) -> Option<Value> {
        let mut results = std::mem::take(&mut self.body.unseen);
        results.extend(self.body.checksum);
        let mut last = results.pop();
        for other in results {
            match last.filter(|&it| self.type_of(it) == self.type_of(other)) {
                Some(value) if self.choices.percent(70) => last = Some(self.joined(value, other)),
                _ => self.show(other),
            }
        }
        if let Some(value) = last.take_if(|it| !self.is_passable(self.type_of(*it))) {
            self.show(value);
        }
        let result = last.map_or(Type::Void.into(), |value| self.passed(self.type_of(value)));
        self.body.function.signature.result = result;
        self.terminate(Op::Return, last.as_slice(), &[]);
        last
    }

    /// A value to which both of one type contribute.
    pub fn joined(&mut self, first: Value, second: Value) -> Value {
        let ty = self.type_of(first);
        match ty.lane() {
            Type::Float(_) => self.combine_floats(first, second),
            Type::BOOL => {
                use phizz_ir::BinaryOp::{And, Or, Xor};
                let op = self.choices.pick(&[And, Or, Xor]);
                self.binary(op, first, second)
            }
            _ => self.mix(Some(first), second),
        }
    }

    /// Exhibits a number or a vector, in lanes of whole bytes.
    pub fn show(&mut self, value: Value) {
        let ty = self.type_of(value);
        let padded = if ty.lane().is_int() { self.padded_lanes(ty) } else { ty };
        self.mark_seen(value);
        let value = self.resize(value, padded, Sign::Unsigned);
        self.exhibit(value);
    }

    fn is_passable(&self, ty: Type) -> bool {
        self.is_pooled(ty) && (ty.lane() == Type::BOOL || self.takes_type(ty))
    }

    fn passed(&mut self, ty: Type) -> Parameter {
        if ty.is_int() { self.integer_parameter(ty) } else { ty.into() }
    }

    /// A further parameter, if this is a leaf function that has room for it.
    pub fn demand(&mut self, ty: Type, demand: Demand) -> Option<Value> {
        let leaf = self.body.leaf.as_ref()?;
        let parameters = &self.body.function.signature.parameters[..leaf.demands.len()];
        let predicates = parameters.iter().filter(|it| it.ty.is_predicate()).count();
        let has_room = parameters.len() + usize::from(leaf.integer.is_none()) < MOST_PARAMETERS
            && !(ty.is_predicate() && predicates == MOST_PREDICATES);
        has_room.then(|| self.add_parameter(ty, demand))?
    }

    fn add_parameter(&mut self, ty: Type, demand: Demand) -> Option<Value> {
        let parameter = self.passed(ty);
        let Body { function, leaf, .. } = &mut self.body;
        let demands = &mut leaf.as_mut()?.demands;
        let value = function.parameter(demands.len());
        (function[value].ty, function.signature.parameters[demands.len()]) = (ty, parameter);
        demands.push(demand);
        if ty != Type::Ptr {
            let samples = self.random_samples(ty);
            self.set_samples(value, samples);
        }
        Some(value)
    }

    /// In a leaf function, mostly a new value from outside, unless one of this type awaits a use.
    #[inline]
    pub fn input(&mut self, ty: Type) -> Option<Value> {
        self.body.leaf.as_ref()?;
        let is_awaited = self.body.unseen.iter().any(|&value| self.type_of(value) == ty);
        let chance = if is_awaited || ty.lane() == Type::BOOL { 25 } else { 88 };
        if !self.is_passable(ty) || !self.choices.percent(chance) {
            return None;
        }
        let value = self.walked_operand(ty).or_else(|| self.demand(ty, Demand::Any))?;
        self.body.pool.push(value);
        Some(value)
    }

    /// The same for an integer of any of the program's types.
    #[inline]
    pub fn integer_input(&mut self) -> Option<Value> {
        self.body.leaf.as_ref()?;
        let awaited = self.body.unseen.iter().map(|&it| self.type_of(it)).rfind(|ty| ty.is_int());
        let ty = awaited.unwrap_or_else(|| self.swarm_type());
        matches!(ty, Type::Int(2..=128)).then(|| self.input(ty))?
    }

    /// The same for plain memory.
    #[inline]
    pub fn place_input(&mut self, wanted: Facts) -> Option<Place> {
        self.body.leaf.as_ref().filter(|_| wanted.lifetime != Lifetime::Run)?;
        let after = wanted.after.max(self.choices.pick(&[8, 32, 64]));
        let facts = Facts { after, before: 0, lifetime: Lifetime::Scope, ..wanted };
        let pointer =
            self.choices.percent(80).then(|| self.demand(Type::Ptr, Demand::Place(facts)))??;
        Some(Place { pointer, facts: Facts { lifetime: Lifetime::Frame, ..facts } })
    }

    /// An integer that is available anywhere in the function.
    pub fn first_integer(&mut self) -> Value {
        let Some(leaf) = &self.body.leaf else { return self.body.pool[0] };
        leaf.integer.unwrap_or_else(|| {
            let ty = self.swarm_type().max(Type::I8);
            let integer = self.add_parameter(ty, Demand::Any);
            self.body.leaf.iter_mut().for_each(|leaf| leaf.integer = integer);
            integer.expect("it is a leaf function")
        })
    }

    /// Asks the caller to keep a value below a bound, if it is a parameter or a conversion of one.
    #[inline]
    pub fn prefer_below(&mut self, value: Value, bound: u32) {
        let Body { leaf: Some(leaf), function, .. } = &mut self.body else { return };
        let source =
            if let Op::Cast(_) = function[value].op { function[value].operands[0] } else { value };
        if let Op::Parameter(index) = function[source].op
            && function[source].ty.lane().is_int()
            && function[source].ty.lane() != Type::BOOL
            && let demand @ Demand::Any = &mut leaf.demands[index as usize]
        {
            *demand = Demand::Below(bound);
        }
    }

    /// Whether the function that is being written may call a leaf of about this size.
    pub fn may_call_leaf(&self, size: u32) -> bool {
        self.body.leaf.is_none() && self.may_exhibit() && self.room() >= size
    }
}

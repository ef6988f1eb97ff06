//! Functions: their signatures, bodies, returns and calls.
//!
//! A callee is written when it is first called, so every function runs. It may then be called again
//! from anywhere, and calls itself only under a depth parameter that counts down.

use phizz_ir::annotation::Slot;
use phizz_ir::{
    Attributes, BinaryOp, Constant, Extension, Function, FunctionId, Linkage, Op, Parameter,
    Predicate, Sign, Signature, Type, Value,
};

use super::body::{Body, Generator, Nesting};
use super::inputs::Range;
use super::places::{Facts, Lifetime, Place};
use super::swarm::Features;

/// The most instructions that one more call of a finished function may execute.
const MOST_REUSE_COST: u32 = 120;

/// What a caller must pass.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// An integer, usually in this range.
    Integer(Range),
    /// Any value of another type.
    Aggregate,
    /// A pointer to memory that is no less than this.
    Pointer(Facts),
    /// A pointer to an object of this type that nothing reads, and that nothing else leads to.
    Outlet(Type),
    /// How many levels of recursion are left.
    Depth,
}

#[derive(Clone)]
pub struct Callee {
    pub id: FunctionId,
    pub signature: Signature,
    pub roles: Vec<Role>,
    cost: u32,
}

impl Generator<'_> {
    pub fn integer_parameter(&mut self, ty: Type) -> Parameter {
        let extension = match ty.bits() {
            ..=32 => self.choices.pick(&[
                Extension::None,
                Extension::None,
                Extension::Sign,
                Extension::Zero,
            ]),
            _ => Extension::None,
        };
        Parameter {
            ty,
            attributes: Attributes {
                extension,
                noundef: self.choices.percent(25),
                ..Attributes::default()
            },
        }
    }

    pub fn parameter(&mut self, is_entry: bool, integer_only: bool) -> (Parameter, Role) {
        let memory = self.has(Features::MEMORY) && !integer_only;
        let aggregates = self.has(Features::AGGREGATES) && !integer_only && !is_entry;
        let mut pointer = Parameter::from(Type::Ptr);
        match self.choices.below(20) {
            0..5 if memory => {
                let (after, alignment) =
                    (self.choices.pick(&[8, 16, 16, 24, 32]), self.choices.pick(&[1, 4, 8, 8, 16]));
                let mut facts = Facts::plain(
                    after,
                    alignment,
                    if is_entry { Lifetime::Run } else { Lifetime::Frame },
                );
                facts.before = if is_entry { self.choices.pick(&[0, 0, 8]) } else { 0 };
                pointer.attributes.alignment = self.choices.percent(30).then_some(alignment);
                pointer.attributes.noundef = self.choices.percent(30);
                (pointer, Role::Pointer(facts))
            }
            5 if memory && is_entry => {
                let first = self.plain_type(8);
                let ty = self.module.types.structure(&[first, Type::Ptr]);
                (pointer, Role::Pointer(self.typed_facts(ty, Lifetime::Run)))
            }
            5 | 6 if memory && !is_entry => {
                let ty = self.object_type();
                let facts = self.typed_facts(ty, Lifetime::Frame);
                if self.choices.percent(65) {
                    (pointer.attributes.byval, pointer.attributes.alignment) =
                        (Some(ty), Some(facts.alignment));
                }
                (pointer, Role::Pointer(facts))
            }
            7 | 8 if aggregates => (self.aggregate_type().into(), Role::Aggregate),
            _ if !is_entry
                && !integer_only
                && let Some(ty) = self.wanted_scalar_type() =>
            {
                (ty.into(), Role::Aggregate)
            }
            _ => {
                let ty =
                    if is_entry { self.swarm_type().min(Type::I64) } else { self.swarm_type() };
                let mut parameter =
                    self.integer_parameter(if integer_only { ty.max(Type::I8) } else { ty });
                parameter.attributes.inreg = !is_entry && self.choices.percent(4);
                let range = if integer_only { Range::Any } else { Range::draw(&mut self.choices) };
                (parameter, Role::Integer(range))
            }
        }
    }

    fn result(&mut self, is_entry: bool) -> Parameter {
        let ty = match self.choices.below(16) {
            _ if is_entry && !self.has_sink() => Type::I64,
            0 => return Type::Void.into(),
            1 if self.has(Features::MEMORY) => return Type::Ptr.into(),
            2..6 if self.has(Features::AGGREGATES) && !is_entry => {
                return self.aggregate_type().into();
            }
            _ if !is_entry && let Some(ty) = self.wanted_scalar_type() => return ty.into(),
            2..10 => Type::I64,
            _ => self.swarm_type(),
        };
        self.integer_parameter(if is_entry { ty.min(Type::I64) } else { ty })
    }

    /// Adds a function that has no body yet. At least one parameter is an integer.
    pub fn declare(&mut self, size: u32, is_entry: bool) -> Callee {
        let many = self.choices.percent(20);
        let count = if many {
            self.choices.between(7, 13).min(2 + size / 2)
        } else {
            self.choices.between(1 + u32::from(is_entry), 5)
        };
        let integer = self.choices.below(count);
        let (mut parameters, mut roles): (Vec<_>, Vec<_>) =
            (0..count).map(|index| self.parameter(is_entry, index == integer)).unzip();
        self.pass_floats(&mut parameters, &mut roles, is_entry);
        if is_entry {
            self.add_input_buffer(&mut parameters, &mut roles);
        }
        if self.is_wave() {
            self.add_wave_parameters(&mut parameters, &mut roles);
        }
        let mut result = self.result(is_entry);
        if !is_entry {
            self.pass_vectors(&mut parameters, &mut roles, &mut result);
        }
        if !is_entry
            && self.has(Features::RECURSION)
            && self.body.nesting.repeats <= 3
            && self.choices.percent(30)
        {
            parameters.push(self.choices.pick(&[Type::I8, Type::I32, Type::I64]).into());
            roles.push(Role::Depth);
        }
        if result.ty.is_aggregate() && self.has(Features::MEMORY) && self.choices.percent(40) {
            let facts = self.typed_facts(result.ty, Lifetime::Frame);
            let attributes = Attributes {
                sret: Some(result.ty),
                alignment: Some(facts.alignment),
                ..Attributes::default()
            };
            parameters.insert(0, Parameter { ty: Type::Ptr, attributes });
            roles.insert(0, Role::Pointer(facts));
            result = Type::Void.into();
        }
        let id = self.module.functions.push(Function::new("", Signature::new(&[], Type::Void)));
        Callee {
            id,
            signature: Signature { parameters, result, variadic_from: None },
            roles,
            cost: 0,
        }
    }

    /// Writes a function's body, and notes what a call of it costs.
    pub fn define(&mut self, callee: &mut Callee, mut nesting: Nesting) {
        let (prefix, number) = (&self.settings.prefix, callee.id.as_u32());
        let name = if number == 0 { format!("{prefix}f") } else { format!("{prefix}f{number}") };
        let mut function = Function::new(name, callee.signature.clone());
        if number > 0 {
            (function.linkage, function.noinline) = (Linkage::Internal, self.choices.percent(90));
        }
        let depth = callee.roles.iter().position(|role| matches!(role, Role::Depth));
        let calls = nesting.repeats;
        nesting.repeats *= if depth.is_some() { 3 } else { 1 };
        let caller = std::mem::replace(&mut self.body, Body::new(callee.id, function, nesting));
        self.receive(callee);
        if number == 0 {
            self.open_entry();
        }
        if let Some(depth) = depth {
            self.body.nesting.end -= self.room() / 2;
            self.body.end += 1000;
            self.fill();
            self.recurse(callee, self.body.function.parameter(depth));
            (self.body.end, self.body.nesting.end) = (nesting.end, nesting.end);
        }
        self.fill();
        self.finish();
        if let (Some(home), Some(last)) = (self.home(0), callee.roles.last_mut()) {
            *last = Role::Pointer(home.facts);
        }
        let body = std::mem::replace(&mut self.body, caller);
        callee.cost = body.cost / calls;
        self.module.functions[callee.id] = body.function;
    }

    /// What needs much room comes first, and so does what no program that has its feature may lack.
    fn open_entry(&mut self) {
        if self.has(Features::LOOP_NESTS) {
            self.attempt(Self::loop_nest);
        }
        if self.has(Features::ADJACENT_RUNS) {
            self.attempt(Self::adjacent_run);
        }
        if self.has(Features::TINY_FUNCTIONS) {
            self.tiny_functions();
        } else if self.computes_floats() {
            self.attempt(Self::float_arithmetic);
        }
    }

    /// Integers come first, since taking in anything else may need one.
    fn receive(&mut self, callee: &Callee) {
        let parameters =
            self.body.function.parameters().zip(&callee.roles).zip(&callee.signature.parameters);
        let parameters: Vec<_> = parameters.collect();
        for &((value, role), parameter) in &parameters {
            if let Role::Integer(range) = role {
                let mut choices = super::choices::Choices::new(&[], self.choices.noise());
                self.set_samples(
                    value,
                    [(); 4].map(|()| range.sample(&mut choices, parameter.ty.bits())),
                );
                self.body.pool.push(value);
                self.body.unseen.push(value);
            }
        }
        for (index, ((value, role), parameter)) in (0..).zip(parameters) {
            match *role {
                Role::Aggregate if self.is_pooled(parameter.ty) => {
                    let samples = self.random_samples(parameter.ty);
                    self.set_samples(value, samples);
                    self.promise_classes(Slot::Parameter(index), value);
                    self.offer(value);
                }
                Role::Aggregate => self.adopt(value),
                Role::Pointer(facts) if parameter.attributes.sret.is_none() => {
                    let place = Place { pointer: value, facts };
                    self.body.places.push(place);
                    if facts.ty.is_some() {
                        self.read_back(place);
                    }
                }
                _ => {}
            }
        }
    }

    fn recurse(&mut self, callee: &Callee, depth: Value) {
        let (join, deeper) = (self.fresh_label(), self.body.function.add_block());
        self.side_edge(&join);
        let is_last = self.compare_constant(Predicate::Eq, depth, 0);
        self.terminate(Op::Branch, &[is_last], &[join.block, deeper]);
        let scope = self.open_scope(0);
        self.move_to(deeper);
        let less = self.with_constant(BinaryOp::Sub, depth, 1);
        self.invoke(callee, Some(less));
        self.leave_to(&join);
        self.close_scope(scope);
        self.arrive(&join);
    }

    /// Returns, with the checksum in the result or else in memory.
    pub fn finish(&mut self) {
        self.destroy_variables();
        let signature = &self.body.function.signature;
        let (ty, sret) = (signature.result.ty, signature.parameters[0].attributes.sret);
        if let Some(ty) = sret {
            self.initialise(Place {
                pointer: self.body.function.parameter(0),
                facts: self.typed_facts(ty, Lifetime::Frame),
            });
        }
        let has_room =
            ty.is_int() && ty.bits() >= 32 && (!self.has_sink() || self.choices.percent(85));
        let own = (ty != Type::Void && (!has_room || ty.bits() > 64)).then(|| self.value_of(ty));
        own.iter().for_each(|&value| self.mark_seen(value));
        self.fold_unseen();
        let mut checksum = self.checksum();
        if !has_room {
            self.deposit(checksum);
            own.iter().for_each(|&value| self.promise_classes(Slot::Result, value));
            self.terminate(Op::Return, own.as_slice(), &[]);
            return;
        }
        if ty.bits() < 64 {
            let high = self.with_constant(BinaryOp::LShr, checksum, 32);
            checksum = self.binary(BinaryOp::Add, checksum, high);
        }
        let result = self.resize(checksum, ty, Sign::Unsigned);
        let result = own.map_or(result, |own| self.binary(BinaryOp::Xor, result, own));
        self.terminate(Op::Return, &[result], &[]);
    }

    /// Adds to a global that nothing else touches, or to a lane's own buffer.
    fn deposit(&mut self, checksum: Value) {
        if !self.has_sink() {
            return;
        } else if let Some(home) = self.home(8) {
            let old = self.load(Type::I64, home);
            let total = self.binary(BinaryOp::Add, old, checksum);
            return self.store(total, home);
        }
        let facts = Facts::plain(8, 8, Lifetime::Run);
        let sink =
            self.sink.unwrap_or_else(|| self.add_global(Type::I64, Constant::Scalar(0), facts));
        self.sink = Some(sink);
        let place = self.global_place(sink, facts);
        let is_entry = self.body.function.linkage == Linkage::External;
        let mut total = checksum;
        if !is_entry || self.module.functions.len() > 1 {
            let old = self.load(Type::I64, place);
            total = self.binary(BinaryOp::Add, old, checksum);
        }
        self.store(total, place);
    }

    pub fn call(&mut self) {
        let repeats = self.body.nesting.repeats;
        let index =
            self.callees.len().saturating_sub(1 + self.choices.index(self.callees.len().min(8)));
        let known = self
            .callees
            .get(index)
            .filter(|callee| callee.cost.saturating_mul(repeats) <= MOST_REUSE_COST);
        let callee =
            match (known.cloned().filter(|_| self.choices.percent(55)), self.nested_size(12)) {
                (Some(callee), _) => callee,
                (None, Some(size)) => {
                    let mut callee = self.declare(size, false);
                    let nesting = self.body.nesting;
                    self.define(
                        &mut callee,
                        Nesting {
                            end: self.emitted + size - 6,
                            depth: nesting.depth + 1,
                            ..nesting
                        },
                    );
                    self.callees.push(callee.clone());
                    callee
                }
                (None, None) => return,
            };
        self.body.cost = self.body.cost.saturating_add(callee.cost.saturating_mul(repeats));
        self.invoke(&callee, None);
    }

    fn invoke(&mut self, callee: &Callee, depth: Option<Value>) {
        let (mut arguments, mut written) = (Vec::with_capacity(callee.roles.len()), Vec::new());
        for (parameter, role) in callee.signature.parameters.iter().zip(&callee.roles) {
            let ty = parameter.ty;
            arguments.push(match *role {
                Role::Integer(Range::Any) if self.choices.percent(8) => self.constant(ty),
                Role::Integer(Range::Small) => self.bounded(ty, 8),
                Role::Integer(_) | Role::Aggregate => self.value_of(ty),
                Role::Depth => depth.unwrap_or_else(|| {
                    let extra = self.bounded(ty, 2);
                    self.with_constant(BinaryOp::Add, extra, 1)
                }),
                Role::Pointer(facts @ Facts { ty: Some(ty), .. }) => {
                    let place = self.alloca(ty, facts);
                    if parameter.attributes.sret.is_none() {
                        self.initialise(place);
                    }
                    if parameter.attributes.byval.is_none() || self.choices.percent(40) {
                        written.push(place);
                    }
                    place.pointer
                }
                Role::Outlet(_) => unreachable!("only a wave has one, and it makes no call"),
                Role::Pointer(facts) => {
                    self.place_with(Facts { lifetime: Lifetime::Scope, ..facts }).pointer
                }
            });
        }
        let result = self.emit(Op::Call(callee.id), callee.signature.result.ty, &arguments);
        match self.has(Features::INVOKES) && self.choices.percent(60) {
            true => self.may_unwind(),
            false => self.promise_flags(result, &arguments),
        }
        self.adopt(result);
        written.into_iter().for_each(|place| self.read_back(place));
    }
}

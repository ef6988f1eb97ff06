//! What is particular to programs for a GPU wave: uniform values, deep nests, and many Booleans.
//!
//! Such a program is one function with reducible control flow. It writes only to allocas and to
//! each lane's own buffers, so the last parameter is a buffer that stands in for writable globals. In
//! a program with floats, the one before it is the *outlet*, which takes values that nothing may read.

use cranelift_entity::EntityRef;
use phizz_ir::{Block, Node, Op, Parameter, Type, Value};
use smallvec::SmallVec;

use super::body::Generator;
use super::calls::Role;
use super::choices::Choices;
use super::inputs::Range;
use super::places::{Facts, Lifetime, Place};
use super::swarm::{ALWAYS, Features, StatementTable};

/// How many inputs each wave has. Those of one wave agree on the `inreg` arguments.
pub const WAVES: [usize; 3] = [16, 5, 1];

pub const MOST_DEPTH: u32 = 12;

/// What a wave cannot have.
pub const EXCLUDED: Features = Features::IRREDUCIBLE
    .union(Features::CALLS.union(Features::OUTSIDE_CALLS))
    .union(Features::RECURSION)
    .union(Features::LIBRARY)
    .union(Features::STRINGS)
    .union(Features::OWNERSHIP)
    .union(Features::ATOMICS)
    .union(Features::DYNAMIC_ALLOCAS)
    .union(Features::PROMISES.union(Features::HINTS))
    .union(Features::IN_LEAVES.union(Features::LARGE_FRAMES))
    .union(Features::ASSEMBLY.union(Features::DEBUG_INFO))
    .union(Features::WIDE_INTEGERS);

/// Further statements, as in the swarm's own table.
pub const STATEMENTS: StatementTable = &[
    (6, ALWAYS, |g| g.conditional()),
    (3, ALWAYS, |g| g.nest()),
    (2, ALWAYS, |g| g.comparison()),
    (4, ALWAYS, |g| g.uniformly(Generator::arithmetic)),
    (3, ALWAYS, |g| g.uniformly(Generator::idiom)),
    (1, ALWAYS, |g| g.uniformly(Generator::intrinsic)),
    (1, ALWAYS, |g| g.uniformly(Generator::selection)),
    (1, ALWAYS, |g| g.uniformly(Generator::comparison)),
    (1, Features::MEMORY, |g| g.uniformly(Generator::plain_access)),
    (8, Features::LOOPS, |g| g.counted_loop()),
    (3, Features::LOOPS.union(Features::EXITS), |g| g.side_exit()),
    (5, Features::LOOPS.union(Features::EXITS), |g| g.guarded_exits()),
    (1, Features::SWITCHES, |g| g.switch()),
];

/// The least that the last parameter leads to. No buffer has a greater alignment.
const HOME: Facts = Facts {
    ty: None,
    before: 0,
    after: 32,
    alignment: 16,
    writable: true,
    lifetime: Lifetime::Run,
};

/// The values that an outlet has room for, each in an `i64`.
const OUTLET_SLOTS: u32 = 8;

/// One program's mix of what is particular to waves.
#[derive(Clone)]
pub struct Wave {
    /// The chance in a hundred that a branch, a counter or a phi is built from uniform values.
    uniformity: u32,
    most_flags: u32,
    home_bytes: u32,
    free_slots: u32,
    /// By value: whether it was made to be the same in all lanes. A phi of uniform operands counts,
    /// although divergent control may make it differ, which is for the compiler to find out.
    is_uniform: Vec<bool>,
}

impl Wave {
    pub fn new(choices: &mut Choices) -> Wave {
        Wave {
            uniformity: choices.pick(&[0, 15, 30, 30, 50, 80]),
            most_flags: choices.pick(&[0, 1, 1, 2, 3]),
            home_bytes: HOME.after,
            free_slots: 0,
            is_uniform: Vec::new(),
        }
    }
}

impl Generator<'_> {
    pub fn is_wave(&self) -> bool {
        self.swarm.wave.is_some()
    }

    /// Adds the uniform parameters at any positions, and then the lane's own buffer.
    pub fn add_wave_parameters(&mut self, parameters: &mut Vec<Parameter>, roles: &mut Vec<Role>) {
        for _ in 0..self.choices.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 4, 8]) {
            let (ty, role) = if self.has(Features::MEMORY) && self.choices.percent(25) {
                let alignment = self.choices.pick(&[1, 4, 8, 16]);
                (Type::Ptr, Role::Pointer(Facts { alignment, writable: false, ..HOME }))
            } else {
                let ty = if self.choices.percent(10) { Type::BOOL } else { self.swarm_type() };
                (ty.min(Type::I64), Role::Integer(Range::draw(&mut self.choices)))
            };
            let (mut parameter, position) =
                (Parameter::from(ty), self.choices.index(roles.len() + 1));
            parameter.attributes.inreg = true;
            parameters.insert(position, parameter);
            roles.insert(position, role);
        }
        if !self.has_sink() {
            return;
        }
        if self.computes_floats()
            && let Some(wave) = &mut self.swarm.wave
        {
            wave.free_slots = OUTLET_SLOTS;
            parameters.push(Type::Ptr.into());
            roles.push(Role::Outlet(self.module.types.array(Type::I64, OUTLET_SLOTS.into())));
        }
        parameters.push(Type::Ptr.into());
        roles.push(Role::Pointer(HOME));
    }

    /// The buffer that every lane has, which grows to hold `bytes`.
    pub fn home(&mut self, bytes: u32) -> Option<Place> {
        let has_home = self.has_sink();
        let wave = self.swarm.wave.as_mut().filter(|_| has_home)?;
        wave.home_bytes = wave.home_bytes.max(bytes);
        let pointer = self.body.function.parameters().last()?;
        Some(Place { pointer, facts: Facts { after: wave.home_bytes, ..HOME } })
    }

    /// False for a wave whose outlet is full, or that has none.
    pub fn has_outlet(&self) -> bool {
        self.has_sink() && self.swarm.wave.as_ref().is_none_or(|wave| wave.free_slots > 0)
    }

    /// A wave's next free slot.
    pub fn outlet(&mut self) -> Option<Place> {
        let wave = self.swarm.wave.as_mut()?;
        wave.free_slots -= 1;
        let (offset, function) = (8 * wave.free_slots, &self.body.function);
        let pointer = function.parameter(function.signature.parameters.len() - 2);
        let facts = Facts::plain(8 * OUTLET_SLOTS, 8, Lifetime::Run);
        Some(self.displace(Place { pointer, facts }, offset as i32))
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        let function = &self.body.function;
        match function[value].op {
            Op::Parameter(index) => function.signature.parameters[index as usize].attributes.inreg,
            op if op.is_constant() => true,
            _ => (self.swarm.wave.as_ref())
                .is_some_and(|wave| wave.is_uniform.get(value.index()) == Some(&true)),
        }
    }

    pub fn set_uniform(&mut self, value: Value, is_uniform: bool) {
        if let Some(wave) = &mut self.swarm.wave {
            wave.is_uniform.resize(wave.is_uniform.len().max(value.index() + 1), false);
            wave.is_uniform[value.index()] = is_uniform;
        }
    }

    /// Notes whether a new instruction is uniform. For a phi, that decides what it will be given.
    pub fn classify(&mut self, value: Value) {
        let Some(Wave { uniformity, .. }) = self.swarm.wave else { return };
        let is_uniform = match &self.body.function[value] {
            Node { op: Op::Phi, .. } => self.choices.percent(uniformity),
            Node { op: Op::Alloca { .. }, .. } => false,
            node => node.operands.iter().all(|&operand| self.is_uniform(operand)),
        };
        self.set_uniform(value, is_uniform);
    }

    /// Builds something that opens no scope from uniform values alone, if there are any.
    pub fn uniformly<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        const OLDEST: usize = 24;
        const NEWEST: usize = 48;
        let (old, new) = self.body.pool.split_at(self.body.pool.len().min(OLDEST));
        let candidates = old.iter().chain(&new[new.len().saturating_sub(NEWEST)..]).copied();
        let mut uniform: Vec<Value> = candidates.filter(|&value| self.is_uniform(value)).collect();
        let count = uniform.len();
        let Some(integer) =
            uniform.iter().position(|&it| matches!(self.type_of(it), Type::Int(2..)))
        else {
            return build(self);
        };
        if self.type_of(uniform[0]).is_float() {
            uniform.swap(0, integer);
        }
        let mut pool = std::mem::replace(&mut self.body.pool, uniform);
        let mut unseen = std::mem::take(&mut self.body.unseen);
        let built = build(self);
        pool.extend(&self.body.pool[count..]);
        self.body.unseen.retain(|value| !unseen.contains(value));
        unseen.append(&mut self.body.unseen);
        (self.body.pool, self.body.unseen) = (pool, unseen);
        built
    }

    /// Builds what decides a branch, in a wave now and then from uniform values.
    pub fn deciding<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        match self.swarm.wave {
            Some(Wave { uniformity, .. }) if self.choices.percent(uniformity) => {
                self.uniformly(build)
            }
            _ => build(self),
        }
    }

    /// An operand for a phi of a wave, unless the usual kind will do.
    pub fn wave_operand(&mut self, phi: Value) -> Option<Value> {
        let ty = Some(self.type_of(phi)).filter(|ty| self.is_wave() && ty.is_int())?;
        if ty == Type::BOOL && self.choices.percent(40) {
            let bit = self.choices.below(2);
            return Some(self.integer(ty, bit.into()));
        }
        self.is_uniform(phi).then(|| self.uniformly(|generator| generator.operand(ty)))
    }

    /// How many more Booleans a label carries.
    pub fn flag_count(&mut self) -> usize {
        let most = self.swarm.wave.as_ref().map(|wave| wave.most_flags.min(1 + self.room() / 12));
        most.map_or(0, |most| self.choices.between(0, most) as usize)
    }

    /// A few values of a loop's header to use after the loop, where each lane sees them as they
    /// were in its own last iteration.
    pub fn escaping(&mut self, header: Block) -> SmallVec<[Value; 2]> {
        let mut values = SmallVec::new();
        for _ in 0..if self.is_wave() { self.choices.below(3) } else { 0 } {
            let any = self.choices.percent(30);
            let suits = |&value: &Value| {
                self.body.function.block_of(value) == Some(header)
                    && (any || self.is_uniform(value))
            };
            let candidates: SmallVec<[Value; 8]> =
                self.body.pool.iter().rev().take(64).copied().filter(suits).collect();
            values.extend(candidates.get(self.choices.index(candidates.len())).copied());
        }
        values
    }

    /// Conditionals within one another with little between them, often with an exit at the bottom.
    fn nest(&mut self) {
        const SIZE_OF_LEVEL: u32 = 9;
        let most =
            (self.room() / SIZE_OF_LEVEL).min(MOST_DEPTH.saturating_sub(self.body.nesting.depth));
        if most < 2 {
            return;
        }
        let depth = self.choices.between(2, most.min(7));
        self.nest_of(depth, if self.has(Features::EXITS) { 70 } else { 0 });
    }

    /// Breaks, continues and returns one after another, each under a condition of its own.
    fn guarded_exits(&mut self) {
        if !self.body.loops.is_empty() && self.body.nesting.depth < MOST_DEPTH {
            (0..self.choices.between(2, 3)).for_each(|_| self.nest_of(1, 100));
        }
    }

    fn nest_of(&mut self, depth: u32, mut chance_of_exit: u32) {
        let mut levels = Vec::new();
        for _ in 0..depth {
            let flags = [Type::BOOL; 3];
            let count = self.flag_count();
            let (join, inside) = (self.label(&flags[..count]), self.body.function.add_block());
            self.side_edge(&join);
            let condition = self.deciding(Generator::condition);
            self.steered_branch(condition, inside, join.block);
            let size = self.choices.pick(&[0, 0, 3, 5]);
            levels.push((self.open_scope(size), join));
            self.body.nesting.visits = self.body.nesting.visits * 2 / 3;
            self.move_to(inside);
            self.fill();
        }
        for (scope, join) in levels.into_iter().rev() {
            if !(self.choices.percent(chance_of_exit) && self.exit()) {
                self.leave_to(&join);
            }
            chance_of_exit = chance_of_exit.min(10);
            self.close_scope(scope);
            self.arrive(&join);
        }
    }
}

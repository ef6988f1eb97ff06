//! The generator's state, and the pool of values that statements draw on and add to.
//!
//! Every value in the pool dominates the current block and is fully defined on every input, but for
//! the bits of a NaN. A new value is *unseen* until something uses it in a way that would show a wrong
//! bit. Values that are still unseen when their scope ends are folded into the function's checksum,
//! which reaches its result or memory.

use cranelift_entity::EntityRef;
use phizz_ir::{
    BinaryOp, Block, CastOp, Constant, Flags, Function, FunctionId, Global, Module, Node, Op,
    Position, Sign, Type, Value, mask, wide,
};

use super::Settings;
use super::calls::Callee;
use super::choices::Choices;
use super::constants::Constants;
use super::leaves::Leaf;
use super::loops::Loop;
use super::places::{Facts, Lifetime, Place};
use super::samples::{self, Samples};
use super::settle::{Decision, Decisions};
use super::swarm::{Features, Swarm};
use super::variables::Variable;
use super::vectors::integers_like;

#[derive(Clone)]
pub struct Generator<'a> {
    pub choices: Choices<'a>,
    pub settings: &'a Settings,
    pub swarm: Swarm,
    pub constants: Constants,
    pub module: Module,
    pub decisions: Decisions,
    pub globals: Vec<(Global, Facts)>,
    /// The objects that references refer to.
    pub counted: Vec<Global>,
    /// Where functions leave a checksum that their result has no room for.
    pub sink: Option<Global>,
    pub callees: Vec<Callee>,
    /// Instructions so far, in all functions.
    pub emitted: u32,
    pub body: Body,
}

/// The function that is being written.
#[derive(Clone)]
pub struct Body {
    pub id: FunctionId,
    pub function: Function,
    pub block: Block,
    pub samples: Vec<Samples>,
    pub pool: Vec<Value>,
    pub unseen: Vec<Value>,
    pub places: Vec<Place>,
    pub aggregates: Vec<Value>,
    pub variables: Vec<Variable>,
    /// Floats whose every bit is determined.
    pub deterministic: Vec<Value>,
    pub has_returned: bool,
    pub loops: Vec<Loop>,
    /// An `i64`, or `None` before anything has been folded in.
    pub checksum: Option<Value>,
    pub nesting: Nesting,
    /// The count of instructions at which the function should end.
    pub end: u32,
    /// An upper estimate of the instructions that all calls of it execute in one run.
    pub cost: u32,
    pub leaf: Option<Leaf>,
    /// How many more constants of the current statement may be disguised.
    pub disguises: u32,
}

/// Where in the program the current statement is.
#[derive(Clone, Copy, Debug)]
pub struct Nesting {
    /// The count of instructions at which the innermost scope should end.
    pub end: u32,
    /// Values from this index on were made in the innermost scope.
    pub first_value: usize,
    /// Enclosing constructs and calls.
    pub depth: u32,
    /// The most times that one run comes here.
    pub repeats: u32,
    /// About how often all the runs together come here.
    pub visits: u32,
}

/// What to go back to when a scope ends.
#[derive(Clone, Copy)]
pub struct Scope {
    pool: usize,
    places: usize,
    aggregates: usize,
    checksum: Option<Value>,
    pub nesting: Nesting,
}

impl Body {
    pub fn new(id: FunctionId, function: Function, nesting: Nesting) -> Body {
        Body {
            id,
            block: function.entry(),
            function,
            samples: Vec::with_capacity(256),
            pool: Vec::with_capacity(64),
            unseen: Vec::with_capacity(32),
            places: Vec::new(),
            aggregates: Vec::new(),
            variables: Vec::new(),
            deterministic: Vec::new(),
            has_returned: false,
            loops: Vec::new(),
            checksum: None,
            nesting: Nesting { first_value: 0, ..nesting },
            end: nesting.end,
            cost: 0,
            leaf: None,
            disguises: 0,
        }
    }
}

/// Whether every bit of each operand can change the result.
fn reveals_operands(op: Op) -> bool {
    use phizz_ir::UnaryOp::{BitReverse, Bswap};
    use phizz_ir::float::FloatOp::{FAdd, FDiv, FMul, FNeg, FPExt, FSub, Fence, Fma};
    if let Op::Vector(op) = op {
        return op.is_sve_intrinsic() || op.writes_memory();
    }
    matches!(
        op,
        Op::Float(FAdd | FSub | FMul | FDiv | Fma | FNeg | FPExt | Fence)
            | Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor | BinaryOp::Mul)
            | Op::Unary(Bswap | BitReverse)
            | Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Bitcast)
            | Op::Overflow(_)
            | Op::Freeze
            | Op::InsertValue(_)
            | Op::Store { .. }
            | Op::Call(_)
            | Op::CallPointer(_)
    )
}

impl Generator<'_> {
    pub fn has(&self, feature: Features) -> bool {
        self.swarm.features.contains(feature)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body.function[value].ty
    }

    /// Of a scalar, or of a vector's lanes.
    pub fn width_of(&self, value: Value) -> u32 {
        self.module.types.bits(self.type_of(value).lane())
    }

    /// The integer that is as wide as a pointer.
    pub fn pointer_integer(&self) -> Type {
        self.module.types.layout().pointer_integer()
    }

    /// A constant size, index or offset, as wide as a pointer.
    pub fn size_constant(&mut self, bits: u128) -> Value {
        self.integer(self.pointer_integer(), bits)
    }

    /// Of a constant scalar, or of a constant that all lanes have.
    pub fn constant_bits(&self, value: Value) -> Option<u128> {
        match self.body.function[value].op {
            Op::Constant(bits) | Op::Splat(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn samples(&self, value: Value) -> Samples {
        let node = &self.body.function[value];
        match node.op {
            Op::Constant(bits) | Op::Splat(bits) => [bits; 4],
            Op::Lanes => std::array::from_fn(|lane| {
                self.samples(node.operands[lane % node.operands.len()])[0]
            }),
            _ => self.body.samples.get(value.index()).copied().unwrap_or_default(),
        }
    }

    pub fn set_samples(&mut self, value: Value, samples: Samples) {
        if self.body.samples.len() <= value.index() {
            self.body.samples.resize(value.index() + 16, [0; 4]);
        }
        self.body.samples[value.index()] = samples;
    }

    /// For a number or a vector whose values are not known.
    pub fn random_samples(&mut self, ty: Type) -> Samples {
        if ty.lane().is_float() {
            return self.random_float_samples(ty);
        }
        let spread = |noise: u64| u128::from(noise) << 64 | u128::from(noise);
        let width = self.module.types.bits(ty.lane());
        [(); 4].map(|()| spread(self.choices.noise()) & mask(width))
    }

    pub fn decide_later(&mut self, value: Value, decision: Decision) {
        self.decisions.add(self.body.id, value, decision);
    }

    /// Whether values of this type belong in the pool.
    pub fn is_pooled(&self, ty: Type) -> bool {
        ty.is_int() || ty.is_vector() || (ty.is_float() && self.computes_floats())
    }

    /// Adds an instruction exactly as given, anywhere.
    pub fn insert(&mut self, node: Node, position: Position) -> Value {
        let samples = (self.is_pooled(node.ty)).then(|| {
            let operand =
                |index| node.operands.get(index).map_or([0; 4], |&value| self.samples(value));
            let number = |ty: Type| if ty == Type::Ptr { self.pointer_integer() } else { ty };
            let from = node.operands.first().map(|&value| number(self.type_of(value).lane()));
            let evaluate = |from| {
                samples::evaluate(node.op, [0, 1, 2].map(operand), from, number(node.ty.lane()))
            };
            let known = from.filter(|ty| ty.is_number()).and_then(evaluate);
            known.unwrap_or_else(|| self.random_samples(node.ty))
        });
        let value = self.body.function.create(node);
        self.body.function.insert(value, position);
        if let Some(samples) = samples {
            self.set_samples(value, samples);
        }
        self.classify(value);
        self.emitted += 1;
        self.body.cost = self.body.cost.saturating_add(self.body.nesting.repeats);
        value
    }

    /// Adds an instruction as given, at the end of the current block.
    pub fn push(&mut self, mut node: Node) -> Value {
        if reveals_operands(node.op) || self.choices.noise().is_multiple_of(3) {
            node.operands.iter().for_each(|&operand| self.mark_seen(operand));
        }
        if self.body.disguises > 0 {
            self.disguise_constants(&mut node);
        }
        self.guard_against_flushing(&mut node);
        self.insert(node, Position::End(self.body.block))
    }

    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.push(Node::new(op, ty, operands))
    }

    /// Adds an operation that gives a struct, and takes that apart.
    pub fn emit_pair(&mut self, op: Op, fields: [Type; 2], operands: &[Value]) -> [Value; 2] {
        let ty = self.module.types.structure(&fields);
        let pair = self.emit(op, ty, operands);
        [0, 1].map(|index| self.emit(Op::ExtractValue(index), fields[index as usize], &[pair]))
    }

    /// Adds an integer operation with some flags. Those that do not hold are removed later.
    pub fn emit_flagged(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let mut flags = op.allowed_flags();
        if !flags.is_empty() {
            flags &= match self.choices.percent(self.swarm.flags) {
                true => self.choices.pick(&[Flags::all(), Flags::all(), !Flags::NSW, !Flags::NUW]),
                false => Flags::empty(),
            };
        }
        self.push(Node::new(op, ty, operands).with_flags(flags))
    }

    /// Counts a value as seen. A use in a nested scope seldom counts, since not every run gets there.
    pub fn mark_seen(&mut self, value: Value) {
        if let Some(index) = self.body.unseen.iter().rposition(|&unseen| unseen == value)
            && (value.index() >= self.body.nesting.first_value
                || self.choices.noise().is_multiple_of(4))
        {
            self.body.unseen.remove(index);
        }
    }

    /// Makes a defined value available to later statements, unless it has grown dull.
    pub fn offer(&mut self, value: Value) {
        if self.body.function[value].op.is_constant() || self.body.unseen.contains(&value) {
            return;
        }
        self.body.unseen.push(value);
        if self.is_lively(value) || self.choices.percent(15) {
            self.body.pool.push(value);
        }
    }

    pub fn is_lively(&self, value: Value) -> bool {
        let mut samples = self.samples(value);
        if let Type::Float(format) = self.type_of(value).lane() {
            samples = samples.map(|bits| if format.is_finite(bits) { bits } else { 0 });
        }
        samples::variety(&samples) >= if self.width_of(value) < 4 { 2 } else { 3 }
    }

    /// A wider type gets the bits extended by their sign.
    pub fn integer(&mut self, ty: Type, bits: u128) -> Value {
        if ty.lane().is_wide() {
            return self.wide_integer(ty, wide::from_signed(bits as i128, ty.lane().bits()));
        }
        self.body.function.integer(ty, bits)
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        if ty.lane().is_float() && self.is_pooled(ty) {
            return self.float_constant(ty);
        } else if ty.is_fixed_vector() && self.choices.percent(60) {
            return self.uneven_constant(ty);
        } else if ty.lane().is_wide() {
            return self.wide_constant(ty);
        }
        let bits = self.constants.draw(&mut self.choices, self.module.types.bits(ty.lane()));
        self.integer(ty, bits)
    }

    pub fn sign(&mut self) -> Sign {
        self.choices.pick(&[Sign::Signed, Sign::Unsigned])
    }

    pub fn resize(&mut self, value: Value, ty: Type, sign: Sign) -> Value {
        if ty.is_vector() && !self.type_of(value).is_vector() {
            let lane = self.resize(value, ty.lane(), sign);
            return self.splat(ty, lane);
        } else if ty.lane().is_float() || self.type_of(value).lane().is_float() {
            return self.convert_floats(value, ty, sign);
        }
        let op = match (self.width_of(value).cmp(&ty.lane().bits()), sign) {
            (std::cmp::Ordering::Equal, _) => return value,
            (std::cmp::Ordering::Greater, _) => CastOp::Trunc,
            (std::cmp::Ordering::Less, Sign::Signed) => CastOp::SExt,
            (std::cmp::Ordering::Less, Sign::Unsigned) => CastOp::ZExt,
        };
        self.emit_flagged(Op::Cast(op), ty, &[value])
    }

    pub fn convert(&mut self, value: Value, ty: Type) -> Value {
        let sign = self.sign();
        self.resize(value, ty, sign)
    }

    /// An available value whose type suits, with a preference for unseen ones.
    pub fn find(&mut self, suits: impl Fn(Type) -> bool) -> Option<Value> {
        let suits = |value: &Value| suits(self.body.function[*value].ty);
        if self.choices.percent(self.swarm.eagerness)
            && let Some(value) = self.choices.recent(&self.body.unseen, 2, suits)
            && self.is_lively(value)
        {
            return Some(value);
        }
        let window = if self.choices.percent(15) { 200 } else { self.swarm.window };
        self.choices.recent(&self.body.pool, window, suits)
    }

    /// An integer of any age, that is not wide.
    pub fn random_scalar(&mut self) -> Value {
        if self.body.leaf.is_some() {
            return self.any_operand();
        }
        let value = self.choices.pick(&self.body.pool);
        if matches!(self.type_of(value), Type::Int(..=128)) { value } else { self.body.pool[0] }
    }

    /// An integer that is not wide, seldom a Boolean.
    pub fn any_operand(&mut self) -> Value {
        let found =
            self.integer_input().or_else(|| self.find(|ty| matches!(ty, Type::Int(2..=128))));
        found.unwrap_or_else(|| self.first_integer())
    }

    /// A value of this type, often one that has not been used yet, so that it dies here.
    pub fn recent_or_fresh(&mut self, ty: Type, fresh: fn(&mut Self, Type) -> Value) -> Value {
        if let Some(input) = self.input(ty) {
            return input;
        }
        let newest = self.body.pool.iter().rev().take(32);
        let is_scarce = newest.filter(|&&value| self.type_of(value) == ty).count() < 3;
        let is_fresh = self.choices.percent(if is_scarce { 45 } else { 4 });
        self.find(|other| other == ty && !is_fresh).unwrap_or_else(|| {
            let value = fresh(self, ty);
            self.body.pool.push(value);
            value
        })
    }

    pub fn operand(&mut self, ty: Type) -> Value {
        if ty.is_vector() {
            return self.vector_of(ty);
        } else if ty.is_float() {
            return self.recent_or_fresh(ty, Self::fresh_floats);
        } else if ty.is_wide() {
            return self.recent_or_fresh(ty, Self::fresh_wide);
        } else if let Some(input) = self.input(ty) {
            return input;
        } else if ty == Type::BOOL && self.choices.percent(80) {
            return self.condition();
        }
        if self.choices.percent(92)
            && let Some(value) = self.find(|found| found == ty)
        {
            return value;
        }
        let source = self.any_operand();
        let value = self.convert(source, ty);
        if value != source && self.choices.percent(50) {
            self.body.pool.push(value);
        }
        value
    }

    /// An operand that differs from `first`, but for a rare exception.
    pub fn other_operand(&mut self, first: Value) -> Value {
        let ty = self.type_of(first);
        for _ in 0..2 {
            let value = self.operand(ty);
            if value != first || self.choices.percent(5) {
                return value;
            }
        }
        if ty.is_vector() {
            return self.fresh_vector(ty);
        } else if ty.is_float() {
            return self.fresh_floats(ty);
        }
        let source = self.random_scalar();
        if source == first { self.constant(ty) } else { self.convert(source, ty) }
    }

    pub fn partner(&mut self, first: Value) -> Value {
        match self.choices.percent(self.swarm.constants) {
            true => self.constant(self.type_of(first)),
            false => self.other_operand(first),
        }
    }

    pub fn swarm_type(&mut self) -> Type {
        self.choices.pick(&self.swarm.types)
    }

    /// One of the program's scalar types beyond its usual integers, if one is wanted.
    pub fn wanted_scalar_type(&mut self) -> Option<Type> {
        self.wanted_wide_type().or_else(|| self.wanted_float_type())
    }

    /// Any of the program's scalar types.
    pub fn data_type(&mut self) -> Type {
        self.wanted_scalar_type().unwrap_or_else(|| self.swarm_type())
    }

    /// The same shape with one of the program's types in its lanes, if the compiler takes that.
    pub fn swarm_type_like(&mut self, ty: Type) -> Type {
        let lane = self.wanted_wide_type().unwrap_or_else(|| self.swarm_type());
        self.with_lane_if_taken(ty, lane)
    }

    /// A subject that has integers in its lanes.
    pub fn integer_subject(&mut self) -> Value {
        let subject = self.subject();
        let ty = self.type_of(subject);
        match ty {
            Type::Float(_) => self.any_operand(),
            _ if ty.lane().is_int() => subject,
            _ => self.operand(integers_like(ty)),
        }
    }

    /// A scalar or a vector to start an expression from, now and then in a fresh type.
    pub fn subject(&mut self) -> Value {
        if self.wants_vectors() {
            return self.vector_subject();
        } else if let Some(ty) = self.wanted_scalar_type() {
            return self.operand(ty);
        } else if self.choices.percent(80) {
            return self.any_operand();
        }
        let ty = self.swarm_type();
        self.operand(ty)
    }

    /// The instructions that the innermost scope has room for.
    pub fn room(&self) -> u32 {
        let first = self.body.nesting.first_value;
        let owed = self.body.unseen.iter().filter(|value| value.index() >= first).count() as u32;
        let for_vectors = if self.swarm.vectors.is_some() { owed.min(2) * 3 } else { 0 };
        self.body.nesting.end.saturating_sub(self.emitted + owed + owed / 2 + for_vectors)
    }

    /// Adds statements until the innermost scope is full.
    pub fn fill(&mut self) {
        let mut idle = 0;
        while self.room() > 2 && !self.choices.is_exhausted() {
            let before = self.emitted;
            self.attempt(|generator| match idle {
                ..4 => generator.choices.pick(&generator.swarm.statements)(generator),
                _ => generator.arithmetic(),
            });
            idle = if self.emitted == before { idle + 1 } else { 0 };
            if self.body.unseen.len() > self.swarm.pressure && self.body.nesting.first_value == 0 {
                self.fold_unseen();
            }
        }
    }

    /// Starts a scope of about `size` instructions, whose values do not outlive it.
    pub fn open_scope(&mut self, size: u32) -> Scope {
        let body = &mut self.body;
        let (pool, places, aggregates) =
            (body.pool.len(), body.places.len(), body.aggregates.len());
        let scope =
            Scope { pool, places, aggregates, checksum: body.checksum, nesting: body.nesting };
        body.nesting.end = self.emitted + size;
        body.nesting.first_value = body.function.value_capacity();
        body.nesting.depth += 1;
        scope
    }

    /// Ends a scope. Its values that were not folded, such as the parts of a last branch's
    /// condition, stay unseen for good.
    pub fn close_scope(&mut self, scope: Scope) {
        let first = self.body.nesting.first_value;
        self.body.unseen.retain(|value| value.index() < first);
        self.body.pool.truncate(scope.pool);
        self.body.checksum = scope.checksum;
        self.close_keeping_values(scope);
    }

    /// Ends a scope whose last block dominates what follows.
    pub fn close_keeping_values(&mut self, scope: Scope) {
        self.body.places.truncate(scope.places);
        self.body.aggregates.truncate(scope.aggregates);
        self.body.nesting = scope.nesting;
    }

    /// Folds the innermost scope's unseen values into the checksum, those of one type together.
    pub fn fold_unseen(&mut self) {
        self.fold_floats();
        if self.swarm.vectors.is_some() {
            self.fold_vectors();
        }
        let first = self.body.nesting.first_value;
        let mut values: smallvec::SmallVec<[Value; 32]> =
            self.body.unseen.extract_if(.., |value| value.index() >= first).collect();
        values.sort_by_key(|&value| self.width_of(value));
        let mut sum = None;
        for (index, &value) in values.iter().enumerate() {
            let total = self.mix(sum.take(), value);
            let width = self.width_of(value);
            match values.get(index + 1) {
                Some(&next) if self.width_of(next) == width && width > 1 => sum = Some(total),
                _ => self.fold(total),
            }
        }
    }

    /// Whether there is a place to exhibit a value in, and the code runs once in a call.
    pub fn may_exhibit(&self) -> bool {
        self.body.nesting.repeats == 1 && self.has_outlet()
    }

    /// Stores a value in a place of its own, where it is compared and nothing reads it.
    pub fn exhibit(&mut self, value: Value) {
        if let Some(place) = self.outlet() {
            return self.store(value, place);
        }
        let size = self.vector_bits(self.type_of(value)).div_ceil(8);
        let facts = Facts::plain(size, self.choices.pick(&[1, 16, 64]), Lifetime::Run);
        let bytes = self.module.types.array(Type::I8, size.into());
        let global = self.add_global(bytes, Constant::Zero, facts);
        let place = self.global_place(global, facts);
        self.store(value, place);
    }

    fn fold(&mut self, value: Value) {
        let Some(value) = self.narrowed(value) else { return };
        if self.width_of(value) > 64 {
            let high = self.with_constant(BinaryOp::LShr, value, 64);
            let high = self.resize(high, Type::I64, Sign::Unsigned);
            self.body.checksum = Some(self.mix(self.body.checksum, high));
        }
        let value = self.convert(value, Type::I64);
        self.body.checksum = Some(self.mix(self.body.checksum, value));
    }

    /// Sums are favoured, since in an `xor` a repeated error cancels itself.
    pub fn mix(&mut self, sum: Option<Value>, value: Value) -> Value {
        let Some(sum) = sum else { return value };
        let op = self.choices.pick(&[BinaryOp::Add, BinaryOp::Add, BinaryOp::Sub, BinaryOp::Xor]);
        self.emit_flagged(Op::Binary(op), self.type_of(sum), &[sum, value])
    }

    pub fn checksum(&mut self) -> Value {
        self.body.checksum.unwrap_or_else(|| self.constant(Type::I64))
    }
}

//! Fixed integer vectors: their types, their statements, and how they reach the checksum.
//!
//! They share the pool of vectors, and the scalar code for arithmetic, guards and idioms, which
//! takes them lane by lane. Every lane of a pooled vector is defined.

mod shuffles;
mod sources;

use phizz_ir::vector::{Reduction, VectorOp};
use phizz_ir::{BinaryOp, CastOp, Constant, Op, Type, Value};
use strum::VariantArray;

use super::body::Generator;
use super::choices::Choices;
use super::places::{Facts, Span};
use super::swarm::{Features, Statement};

/// The largest vector that a program starts from. Extensions and concatenation make larger ones.
const MOST_BITS: u32 = 512;
const LANES: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const ALWAYS: Features = Features::empty();

/// Each kind of statement, with its usual weight and the features that it needs.
const STATEMENTS: &[(u32, Features, Statement)] = &[
    (10, ALWAYS, |g| g.idiom_on(Generator::fixed_subject)),
    (5, ALWAYS, |g| g.fixed_chain()),
    (2, ALWAYS, |g| {
        let subject = g.fixed_subject();
        g.intrinsic_on(subject);
    }),
    (4, ALWAYS, |g| g.shuffle_statement()),
    (3, ALWAYS, |g| g.fixed_reduction()),
    (2, Features::MEMORY, |g| g.fixed_store()),
];

/// One program's own vector types.
#[derive(Clone, Copy)]
pub struct Shapes([Type; 3]);

impl Shapes {
    /// Also mixes vector statements with the scalar `statements`.
    pub fn new(
        choices: &mut Choices,
        features: Features,
        statements: &mut Vec<Statement>,
    ) -> Shapes {
        let mut own = vec![STATEMENTS[1].2; 2];
        for &(weight, needs, statement) in STATEMENTS {
            let copies = weight * choices.pick(&[0, 1, 1, 2, 4]);
            own.extend((0..copies).filter(|_| features.contains(needs)).map(|_| statement));
        }
        let share = own.len() / choices.pick(&[1, 2, 4]);
        let scalar = Vec::from_iter((0..share).map(|_| choices.pick(statements)));
        *statements = [own, scalar].concat();

        let is_odd = features.contains(Features::ODD_WIDTHS) && choices.percent(30);
        let mut types = [(); 3].map(|()| shape(choices, is_odd));
        let variety = choices.pick(&[1, 1, 2, 3]);
        (variety..3).for_each(|index| types[index] = types[0]);
        Shapes(types)
    }
}

/// Mostly a size that some register has.
fn shape(choices: &mut Choices, is_odd: bool) -> Type {
    let (mut lane, bits) =
        (choices.pick(&LANES), choices.pick(&[32, 64, 64, 128, 128, 128, 256, MOST_BITS]));
    let mut count = (bits / lane.bits()).clamp(choices.pick(&[1, 2, 2, 2]), 32);
    if is_odd && choices.percent(50) {
        lane = Type::Int(choices.between(4, lane.bits()) as u8);
    } else if is_odd {
        count = choices.between(1, count + 1);
    }
    lane.times(count as usize)
}

fn length(ty: Type) -> usize {
    ty.fixed_lanes().unwrap_or(1)
}

impl Generator<'_> {
    fn fixed_type(&mut self) -> Type {
        self.choices
            .pick(&self.swarm.fixed.expect("only a program with vectors has their statements").0)
    }

    pub fn carried_fixed_type(&mut self) -> Type {
        let ty = self.fixed_type();
        if self.choices.percent(15) { ty.with_lane(Type::BOOL) } else { ty }
    }

    /// A recent vector of any shape, or else one of the program's own types.
    fn fixed_subject(&mut self) -> Value {
        let function = &self.body.function;
        let suits = |&value: &Value| function[value].ty.lane().bits() >= 4;
        let recent = self.choices.recent(&self.body.vectors.available, 3, suits);
        recent.filter(|_| self.choices.percent(50)).unwrap_or_else(|| {
            let ty = self.fixed_type();
            self.vector_of(ty)
        })
    }

    /// A few operations, whose inner values have one use each.
    fn chain(&mut self, mut value: Value, steps: u32) -> Value {
        for _ in 0..steps {
            let ty = self.type_of(value);
            value = match self.choices.below(16) {
                0 | 1 => {
                    let lanes = ty.with_lane(self.choices.pick(&LANES));
                    if lanes.fixed_bits() > 2 * MOST_BITS {
                        value
                    } else {
                        self.convert(value, lanes)
                    }
                }
                2 | 3 => self.rearranged(value),
                4 | 5 => self.regrouped(value),
                6 | 7 => {
                    let is_whole = self.choices.percent(20);
                    let condition =
                        self.operand(if is_whole { Type::BOOL } else { ty.with_lane(Type::BOOL) });
                    let other = self.partner(value);
                    let [first, second] = self.choices.pick(&[[value, other], [other, value]]);
                    self.select(condition, first, second)
                }
                8 => {
                    let (lane, index) = (self.operand(ty.lane()), self.fixed_index(ty));
                    self.plain(Op::Vector(VectorOp::InsertElement), ty, &[value, lane, index])
                }
                _ => self.transform(value),
            };
        }
        value
    }

    fn fixed_chain(&mut self) {
        let (subject, steps) = (self.fixed_subject(), self.choices.between(1, 4));
        let value = self.chain(subject, steps);
        self.offer(value);
    }

    /// The same bits in lanes of another width, if some width divides them.
    fn regrouped(&mut self, value: Value) -> Value {
        let (bits, lane) = (self.type_of(value).fixed_bits(), self.choices.pick(&LANES));
        let count = bits / lane.bits();
        if !bits.is_multiple_of(lane.bits()) || lane.bits() == self.width_of(value) || count > 64 {
            return value;
        }
        self.plain(Op::Cast(CastOp::Bitcast), lane.times(count as usize), &[value])
    }

    fn fixed_index(&mut self, ty: Type) -> Value {
        let (count, index_type) =
            (length(ty) as u32, self.choices.pick(&[Type::I32, Type::I64, Type::I8]));
        match self.choices.below(count) {
            _ if self.choices.percent(20) => self.bounded(index_type, count),
            index => self.integer(index_type, index.into()),
        }
    }

    /// Makes a scalar from one lane, from all of them, or from the vector's bits.
    fn fixed_reduction(&mut self) {
        let (subject, steps) = (self.fixed_subject(), self.choices.below(3));
        let mut vector = self.chain(subject, steps);
        if self.choices.percent(25) {
            vector = self.compared(vector);
        }
        let ty = self.type_of(vector);
        let value = match self.choices.below(8) {
            0..3 => {
                let index = self.fixed_index(ty);
                self.plain(Op::Vector(VectorOp::ExtractElement), ty.lane(), &[vector, index])
            }
            3 | 4 if ty.fixed_bits() <= self.settings.widest_integer.into() => {
                self.plain(Op::Cast(CastOp::Bitcast), Type::Int(ty.fixed_bits() as u8), &[vector])
            }
            _ => {
                let op = match self.choices.pick(&Reduction::VARIANTS[..Reduction::Faddv as usize])
                {
                    _ if self.choices.percent(8) => VectorOp::Product,
                    Reduction::Saddv => VectorOp::Reduce(Reduction::Uaddv),
                    op => VectorOp::Reduce(op),
                };
                self.plain(Op::Vector(op), ty.lane(), &[vector])
            }
        };
        let value = if self.choices.percent(30) { self.transform(value) } else { value };
        self.offer(value);
    }

    /// Extends lanes to a power of two of bytes.
    fn in_whole_bytes(&mut self, value: Value) -> Value {
        let lane = Type::Int(self.width_of(value).next_power_of_two().max(8) as u8);
        self.convert(value, self.type_of(value).with_lane(lane))
    }

    /// Stores each sum of vectors of one type in a global, or makes an unseen scalar of it.
    pub fn fold_fixed(&mut self, values: &mut [Value]) {
        values.sort_by_key(|&value| self.type_of(value));
        let mut so_far = None;
        for (index, &value) in values.iter().enumerate() {
            let op = self.choices.pick(&[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Xor]);
            let sum = so_far.take().map_or(value, |sum| self.binary(op, sum, value));
            match values.get(index + 1) {
                Some(&next) if self.type_of(next) == self.type_of(sum) => so_far = Some(sum),
                _ => self.show(sum),
            }
        }
    }

    fn show(&mut self, vector: Value) {
        let mut vector = self.in_whole_bytes(vector);
        let ty = self.type_of(vector);
        if self.body.context.repeats == 1 && self.choices.percent(60) {
            let facts =
                Facts::plain(ty.fixed_bits() / 8, self.choices.pick(&[1, 16, 64]), Span::Run);
            let bytes = self.module.types.array(Type::I8, facts.after.into());
            let global = self.add_global(bytes, Constant::Zero, facts);
            let place = self.global_place(global, facts);
            return self.store(vector, place);
        }
        if self.choices.percent(70) {
            // Odd weights tell the lanes apart, and lose no bit.
            let weights = self.lanes_from(ty, |_, lane| 2 * lane as u128 + 1);
            vector = self.binary(BinaryOp::Mul, vector, weights);
        }
        let total =
            self.plain(Op::Vector(VectorOp::Reduce(Reduction::Uaddv)), ty.lane(), &[vector]);
        self.body.unseen.push(total);
    }
}

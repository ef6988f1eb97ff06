//! Constants that a compiler comes to know only late: after inlining, forwarding, legalisation or the
//! selection of another block. What it then folds meets operands that earlier passes would have removed.
//!
//! The usual statements choose their constants and guards, and each constant is then replaced by
//! instructions that give it.

use phizz_ir::float::FloatOp;
use phizz_ir::vector::VectorOp;
use phizz_ir::{
    BinaryOp, Builder, Constant, Function, Linkage, Node, Op, Position, Sign, Signature, Type,
    Value,
};

use super::body::Generator;
use super::places::{Facts, Lifetime};
use super::swarm::{Features, Statement};
use super::vectors::is_storable;

/// None of them holds on to a block or its phis, so a disguise may start another.
const STATEMENTS: [Statement; 6] = [
    |g| g.arithmetic(),
    |g| g.idiom(),
    |g| g.idiom(),
    |g| g.intrinsic(),
    |g| g.selection(),
    |g| if g.computes_floats() { g.float_idiom() } else { g.comparison() },
];

/// Whether any operand may be a variable, and no guard rests on the bits of a NaN among them.
fn takes_variables(op: Op) -> bool {
    use FloatOp::*;
    matches!(
        op,
        Op::Binary(_)
            | Op::Compare(_)
            | Op::Select
            | Op::Funnel(_)
            | Op::Overflow(_)
            | Op::ThreeWay(_)
            | Op::FloatCompare(_)
            | Op::Float(FAdd | FSub | FMul | FDiv | FRem | Fma | Minimum | Maximum)
            | Op::Vector(VectorOp::InsertElement | VectorOp::ExtractElement)
    )
}

impl Generator<'_> {
    pub fn late_constants(&mut self) {
        let usual = std::mem::replace(&mut self.swarm.constants, 70);
        self.body.disguises = self.choices.pick(&[1, 1, 2]);
        self.choices.pick(&STATEMENTS)(self);
        (self.body.disguises, self.swarm.constants) = (0, usual);
    }

    /// Disguises some constant operands of an instruction that is about to be added.
    pub fn disguise_constants(&mut self, node: &mut Node) {
        let mut left = std::mem::take(&mut self.body.disguises);
        for operand in node.operands.iter_mut().filter(|_| takes_variables(node.op)) {
            let Node { op, ty, .. } = self.body.function[*operand];
            let is_number =
                matches!(op, Op::Constant(_) | Op::Splat(_) | Op::Lanes) && self.is_pooled(ty);
            if left > 0 && is_number && self.choices.percent(70) {
                let (samples, disguised) = (self.samples(*operand), self.disguised(*operand));
                self.set_samples(disguised, samples);
                (*operand, left) = (disguised, left - 1);
            }
        }
        self.body.disguises = left;
    }

    fn disguised(&mut self, constant: Value) -> Value {
        let (ty, bits) = (self.type_of(constant), self.constant_bits(constant));
        let is_integer = ty.lane().is_int() && ty.lane() != Type::BOOL;
        let has_memory = self.has(Features::MEMORY) && is_storable(ty) && !ty.is_scalable();
        let has_calls = self.has(Features::CALLS) && self.takes_type(ty);
        match (self.choices.below(12), bits) {
            (0 | 1, _) if has_memory => {
                let place = self.alloca(ty, self.typed_facts(ty, Lifetime::Frame));
                self.store(constant, place);
                self.load(ty, place)
            }
            (2, Some(bits)) if has_memory && !ty.is_vector() => {
                let facts = Facts { writable: false, ..self.typed_facts(ty, Lifetime::Run) };
                let global = self.add_global(ty, Constant::Scalar(bits), facts);
                let place = self.global_place(global, facts);
                self.load(ty, place)
            }
            (2 | 3, Some(bits)) if ty.is_vector() && self.is_pooled(ty.lane()) => {
                let lane = self.integer(ty.lane(), bits);
                let lane = self.disguised(lane);
                self.splat(ty, lane)
            }
            (3, _) if has_calls => self.returned(constant),
            (4 | 5, _) if is_integer => self.absorbed(constant),
            (6 | 7, _) if is_integer && let Some(value) = self.low_half(constant) => value,
            (..7, _) => self.emit(Op::Freeze, ty, &[constant]),
            (7 | 8, _) => {
                let condition = self.condition();
                self.either(condition, |_, _| constant)
            }
            _ => {
                let (previous, next) = (self.body.block, self.body.function.add_block());
                self.terminate(Op::Jump, &[], &[next]);
                self.move_to(next);
                let phi = self.phi(next, ty);
                self.body.function[phi].add_incoming(previous, constant);
                phi
            }
        }
    }

    /// From a function that is there to be inlined.
    fn returned(&mut self, constant: Value) -> Value {
        let (ty, number) = (self.type_of(constant), self.module.functions.len());
        let mut function =
            Function::new(format!("{}f{number}", self.settings.prefix), Signature::new(&[ty], ty));
        function.linkage = Linkage::Internal;
        let (parameter, end) = (function.parameter(0), Position::End(function.entry()));
        Builder::new(&mut function, end).ret(Some(parameter));
        self.emitted += 1;
        let callee = self.module.functions.push(function);
        self.emit(Op::Call(callee), ty, &[constant])
    }

    /// From a variable that cancels out.
    fn absorbed(&mut self, constant: Value) -> Value {
        use BinaryOp::*;
        let ty = self.type_of(constant);
        let variable = self.operand(ty);
        let (inner, outer, again) = self.choices.pick(&[
            (Or, And, constant),
            (And, Or, constant),
            (UMax, UMin, constant),
            (Xor, Xor, variable),
            (Add, Sub, variable),
        ]);
        let mixed = self.binary(inner, variable, constant);
        self.binary(outer, mixed, again)
    }

    /// From a wider integer, whose other half is a variable.
    fn low_half(&mut self, constant: Value) -> Option<Value> {
        let (ty, width) = (self.type_of(constant), self.width_of(constant));
        let wide = ty.with_lane(Type::Int(2 * width.min(u128::BITS) as u16));
        if 2 * width > self.settings.widest_integer.into() || !self.takes_type(wide) {
            return None;
        }
        let (variable, low) = (self.operand(wide), self.resize(constant, wide, Sign::Unsigned));
        let high = self.with_constant(BinaryOp::Shl, variable, width.into());
        let whole = self.binary(BinaryOp::Or, high, low);
        Some(self.resize(whole, ty, Sign::Unsigned))
    }
}

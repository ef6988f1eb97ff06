//! Values that hold references: their types, where they come from, and how they are used up.
//!
//! Every owned value is consumed by the statement that made it. Objects usually start with a count
//! of zero, so that a destroy that comes too early frees one.

use phizz_ir::ownership::OwnershipOp;
use phizz_ir::{Constant, Op, Type, Value};

use super::body::Generator;
use super::places::{Facts, Lifetime};
use super::swarm::Features;

const MOST_OBJECTS: u32 = 3;

impl Generator<'_> {
    pub fn is_trivial(&self, ty: Type) -> bool {
        self.module.types.is_trivial(ty)
    }

    /// A reference, or a small aggregate that holds some.
    pub fn owned_type(&mut self) -> Type {
        let mut ty = Type::Ref;
        for _ in 0..self.choices.pick(&[0, 0, 1, 1, 1, 2]) {
            let scalar = self.swarm_type();
            let types = &mut self.module.types;
            ty = match self.choices.below(8) {
                0 if ty == Type::Ref => types.array(ty, 2),
                0 | 1 => types.structure(&[ty]),
                2 | 3 => types.structure(&[Type::Ref, ty]),
                4 | 5 => types.structure(&[scalar, ty]),
                _ => types.structure(&[ty, scalar]),
            };
        }
        ty
    }

    /// An operation on one value.
    pub fn own(&mut self, op: OwnershipOp, value: Value) -> Value {
        let ty = match op {
            OwnershipOp::Make => Type::Ref,
            OwnershipOp::Read => Type::I64,
            OwnershipOp::Copy | OwnershipOp::Borrow => self.type_of(value),
            _ => Type::Void,
        };
        self.emit(Op::Ownership(op), ty, &[value])
    }

    fn object(&mut self) -> Value {
        let facts = Facts::plain(16, 8, Lifetime::Run);
        let index = self.choices.below(MOST_OBJECTS) as usize;
        let global = self.counted.get(index).copied().unwrap_or_else(|| {
            let ty = self.module.types.array(Type::I64, 2);
            let fields = [self.choices.pick(&[0, 0, 0, 1]), self.choices.word()];
            let fields = fields.map(|bits| Constant::Scalar(bits.into()));
            let global = self.add_global(ty, Constant::Members(fields.into()), facts);
            self.counted.push(global);
            global
        });
        self.global_place(global, facts).pointer
    }

    /// A value of any type. One that is not trivial is owned.
    pub fn fresh(&mut self, ty: Type) -> Value {
        if self.is_trivial(ty) {
            return self.value_of(ty);
        } else if self.choices.percent(25)
            && let Some(place) = self.any_part_of_type(ty)
        {
            return self.emit(Op::Ownership(OwnershipOp::LoadCopy), ty, &[place.pointer]);
        } else if ty != Type::Ref {
            let mut aggregate = self.body.function.constant(Op::Poison, ty);
            for (index, (member, _)) in (0..).zip(self.parts_of(ty)) {
                let operands = [aggregate, self.fresh(member)];
                aggregate = self.emit(Op::InsertValue(index), ty, &operands);
            }
            return aggregate;
        }
        let make = |generator: &mut Self| {
            let object = generator.object();
            generator.own(OwnershipOp::Make, object)
        };
        match self.choices.below(16) {
            0 if self.may_fork() => self.merge(ty, make),
            1..4 => {
                let (condition, objects) = (self.condition(), [self.object(), self.object()]);
                let object = self.select(condition, objects[0], objects[1]);
                self.own(OwnershipOp::Make, object)
            }
            _ => make(self),
        }
    }

    /// Makes the leaves of a borrowed value seen. An owned reference will do too.
    pub fn observe(&mut self, value: Value) {
        let ty = self.type_of(value);
        if self.is_trivial(ty) {
            return self.adopt(value);
        } else if ty == Type::Ref {
            let payload = self.own(OwnershipOp::Read, value);
            return self.offer(payload);
        }
        for (index, (member, _)) in (0..).zip(self.parts_of(ty)) {
            if self.choices.percent(70) {
                let member = self.emit(Op::ExtractValue(index), member, &[value]);
                self.observe(member);
            }
        }
    }

    /// Uses up a trivial or owned value.
    pub fn consume(&mut self, value: Value) {
        let ty = self.type_of(value);
        if self.is_trivial(ty) {
            return self.adopt(value);
        }
        match self.choices.below(10) {
            0 => {
                let copy = self.own(OwnershipOp::Copy, value);
                self.own(OwnershipOp::Destroy, value);
                return self.consume(copy);
            }
            1 => self.interlude(),
            _ => {}
        }
        if ty == Type::Ref {
            self.observe(value);
        } else if self.choices.percent(70) {
            let borrow = self.own(OwnershipOp::Borrow, value);
            self.observe(borrow);
            self.own(OwnershipOp::EndBorrow, borrow);
        }
        match self.choices.percent(15).then(|| self.any_part_of_type(ty)).flatten() {
            Some(place) => self.overwrite(value, place),
            None => drop(self.own(OwnershipOp::Destroy, value)),
        }
    }

    /// Runs `write` so that control cannot leave what it adds, except at its end.
    pub fn without_exits(&mut self, write: impl FnOnce(&mut Self)) {
        let (features, loops) = (self.swarm.features, std::mem::take(&mut self.body.loops));
        self.swarm.features -= Features::EXITS;
        write(self);
        (self.swarm.features, self.body.loops) = (features, loops);
    }

    /// Any statement, while something is owned or borrowed.
    pub fn interlude(&mut self) {
        if self.room() > 8 {
            let statement = self.choices.pick(&self.swarm.statements);
            self.without_exits(statement);
        }
    }
}

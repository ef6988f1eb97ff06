//! Values of any type: how to make one, and how to take one in so that all of it is seen.

use phizz_ir::float::Deviations;
use phizz_ir::{AggregateData, CastOp, Op, Type, Value};
use smallvec::SmallVec;

use super::body::Generator;
use super::places::Lifetime;
use super::swarm::Features;

impl Generator<'_> {
    /// A small struct or array, perhaps packed or nested; or a float that is only moved.
    pub fn aggregate_type(&mut self) -> Type {
        if !self.body.aggregates.is_empty() && self.choices.percent(50) {
            let known = self.choices.pick(&self.body.aggregates);
            return self.type_of(known);
        }
        let mut scalar = self.data_type();
        if self.has(Features::FLOATS) && !self.computes_floats() && self.choices.percent(60) {
            scalar = self.choices.pick(&[Type::FLOAT, Type::DOUBLE, Type::DOUBLE]);
            if self.choices.percent(60) {
                return scalar;
            }
        }
        let inner = match self.choices.below(8) {
            0 => self.module.types.array(scalar, 2),
            1 => self.module.types.structure(&[scalar, Type::I8]),
            2 if self.has(Features::MEMORY) => Type::Ptr,
            3 => Type::BOOL,
            _ => scalar,
        };
        if self.choices.percent(25) {
            // Now and then longer than the registers for results and arguments.
            let longest = if self.choices.percent(10) { 10 } else { 3 };
            let length = self.choices.between(1, if inner.is_aggregate() { 2 } else { longest });
            return self.module.types.array(inner, length.into());
        }
        let mut fields: Vec<Type> =
            (0..self.choices.pick(&[0, 1, 1, 2])).map(|_| self.data_type()).collect();
        fields.insert(self.choices.index(fields.len() + 1), inner);
        self.module.types.intern(AggregateData::Struct { fields, packed: self.choices.percent(15) })
    }

    pub fn parts_of(&self, ty: Type) -> SmallVec<[(Type, u64); 4]> {
        self.module.types.members(ty).collect()
    }

    /// A defined value of any type. Its pointers are portable.
    pub fn value_of(&mut self, ty: Type) -> Value {
        match ty {
            Type::Ptr => self.portable_pointer(Lifetime::Run),
            _ if self.is_pooled(ty) => self.operand(ty),
            _ => self.aggregate_of(ty),
        }
    }

    fn aggregate_of(&mut self, ty: Type) -> Value {
        let members = self.parts_of(ty);
        let function = &self.body.function;
        let mut known =
            self.choices.recent(&self.body.aggregates, 4, |&value| function[value].ty == ty);
        if !ty.is_aggregate() {
            return known.filter(|_| self.choices.percent(75)).unwrap_or_else(|| self.float(ty));
        }
        if known.is_none() && members.iter().all(|it| it.0.is_int()) && self.choices.percent(25) {
            known = Some(self.body.function.zero(ty));
        }
        let blank = self.choices.pick(&[Op::Poison, Op::Undef]);
        let mut value = known.unwrap_or_else(|| self.blank(blank, ty));
        for (index, (member, _)) in (0..).zip(members) {
            if known.is_none() || self.choices.percent(40) {
                let member = self.value_of(member);
                value = self.emit(Op::InsertValue(index), ty, &[value, member]);
            }
        }
        value
    }

    fn float(&mut self, ty: Type) -> Value {
        if self.choices.percent(10) {
            return self.constant(ty);
        }
        let bits = self.operand(Type::Int(ty.bits() as u16));
        self.emit(Op::Cast(CastOp::Bitcast), ty, &[bits])
    }

    /// Makes a value that came from elsewhere available, leaf by leaf.
    pub fn adopt(&mut self, value: Value) {
        match self.type_of(value) {
            Type::Void => {}
            Type::Ptr => self.adopt_pointer(value, Lifetime::Run),
            ty @ Type::Aggregate(_) => {
                self.body.aggregates.push(value);
                for (index, (member, _)) in (0..).zip(self.parts_of(ty)) {
                    if self.choices.percent(85) {
                        let member = self.emit(Op::ExtractValue(index), member, &[value]);
                        self.adopt(member);
                    }
                }
            }
            ty @ Type::Float(_) if !self.is_pooled(ty) => {
                self.body.aggregates.push(value);
                let deviations = self.module.types.layout().deviations();
                if !deviations.contains(Deviations::QUIETS_RESULTS) {
                    self.note_deterministic(value);
                }
                let bits = self.bits_of(value);
                self.offer(bits);
            }
            _ => self.offer(value),
        }
    }

    pub fn aggregate_statement(&mut self) {
        let ty = self.aggregate_type();
        let mut value = self.aggregate_of(ty);
        self.body.aggregates.push(value);
        match self.choices.below(4) {
            0 => value = self.emit(Op::Freeze, ty, &[value]),
            1 => {}
            _ => {
                let (other, condition) = (self.aggregate_of(ty), self.condition());
                value = self.select(condition, value, other);
            }
        }
        self.adopt(value);
    }
}

//! Local variables as a front end leaves them: in memory that is stored, loaded and copied, whole
//! and in parts, and whose address seldom escapes.
//!
//! Between statements a variable is fully initialised. Leaving its scope by a break leaks the
//! references in it, which is defined, and shows in their counts.

use phizz_ir::ownership::OwnershipOp;
use phizz_ir::{
    AggregateData, Builder, Builtin, Function, Linkage, Op, Position, Signature, Type, Value,
};
use smallvec::{SmallVec, smallvec};

use super::body::Generator;
use super::places::{Lifetime, Place};
use super::swarm::{Features, Statement};

#[derive(Clone, Copy)]
pub struct Variable {
    place: Place,
    ty: Type,
    /// A trivial value that it was given at the start, and may be given again.
    favourite: Option<Value>,
}

/// What a variable's scope has more of than other code.
const FAVOURED: [(Features, Statement); 5] = [
    (Features::EXITS, |g| g.assumption()),
    (Features::empty(), |g| g.conditional()),
    (Features::LOOPS, |g| g.counted_loop()),
    (Features::empty(), |g| g.variable(false)),
    (Features::OWNERSHIP, |g| g.variable(true)),
];

impl Generator<'_> {
    pub fn variable(&mut self, is_owned: bool) {
        let Some(size) = self.nested_size(14) else { return };
        let scope = self.open_scope(size - 6);
        self.body.nesting.first_value = scope.nesting.first_value;
        self.body.nesting.end += self.body.nesting.end.saturating_sub(self.emitted + self.room());
        let ty = self.variable_type(is_owned);
        let place = self.alloca(ty, self.typed_facts(ty, Lifetime::Frame));
        let is_marked = self.choices.percent(30);
        if is_marked {
            self.emit(Op::Builtin(Builtin::LifetimeStart), Type::Void, &[place.pointer]);
        }
        let favourite = self.give_first_value(place, ty);
        let variable = Variable { place, ty, favourite };
        self.body.variables.push(variable);
        if ty.is_aggregate() && self.choices.percent(35) {
            self.store_on_every_path(variable);
        }
        match self.choices.percent(if is_owned { 70 } else { 0 }) {
            true => self.without_exits(Self::fill_with_uses),
            false => self.fill_with_uses(),
        }
        self.body.variables.pop();
        self.close_keeping_values(scope);
        self.end_variable(place, ty);
        if is_marked {
            self.emit(Op::Builtin(Builtin::LifetimeEnd), Type::Void, &[place.pointer]);
        }
    }

    fn variable_type(&mut self, is_owned: bool) -> Type {
        let outer = self.body.variables.last().map(|variable| variable.ty);
        match outer.filter(|&ty| self.is_trivial(ty) != is_owned && self.choices.percent(50)) {
            Some(ty) => ty,
            None if is_owned => self.owned_type(),
            None if self.choices.percent(40) => {
                let (element, length) = (self.data_type(), self.choices.between(3, 4));
                self.module.types.array(element, length.into())
            }
            None => self.object_type(),
        }
    }

    fn fill_with_uses(&mut self) {
        let usual = self.swarm.statements.len();
        let uses: Statement = |g| g.use_variable();
        let share = if self.body.variables.len() == 1 { usual } else { 0 };
        self.swarm.statements.extend(std::iter::repeat_n(uses, share));
        for (needs, statement) in FAVOURED {
            let copies = if self.has(needs) { share / 6 } else { 0 };
            self.swarm.statements.extend(std::iter::repeat_n(statement, copies));
        }
        self.fill();
        self.swarm.statements.truncate(usual);
    }

    /// Gives the value that was stored whole, if it can be stored again.
    fn give_first_value(&mut self, place: Place, ty: Type) -> Option<Value> {
        let is_trivial = self.is_trivial(ty);
        match self.choices.below(10) {
            0..3 if is_trivial && self.write_block(place, ty) => None,
            0..4 if ty.is_aggregate() => {
                self.initialise_members(place, ty);
                None
            }
            kind => {
                let value = self.fresh(ty);
                if kind >= 6 && self.may_fork() {
                    self.crossing(|g| g.store(value, place), |g| g.read(place, ty));
                } else {
                    self.store(value, place);
                }
                is_trivial.then_some(value)
            }
        }
    }

    fn initialise_members(&mut self, place: Place, ty: Type) {
        for (index, (member, offset)) in (0..).zip(self.parts_of(ty)) {
            let (value, part) = (self.fresh(member), self.displace(place, offset as i32));
            self.store(value, part);
            // The later members are not initialised yet.
            if self.is_trivial(ty) && self.has(Features::POISON) && self.choices.percent(15) {
                let whole = self.load(ty, place);
                let member = self.emit(Op::ExtractValue(index), member, &[whole]);
                self.adopt(member);
            }
        }
    }

    /// Copies to a place from a variable, or fills it, if its trivial type allows.
    fn write_block(&mut self, place: Place, ty: Type) -> bool {
        let size = self.size_constant(self.module.types.size(ty).into());
        let is_bytes = |&(leaf, _): &(Type, u64)| leaf.is_int() && leaf.bits() % 8 == 0;
        let is_new = self.body.variables.iter().all(|old| old.place.pointer != place.pointer)
            && matches!(self.body.function[place.pointer].op, Op::Alloca { .. });
        let (builtin, source) = match self.any_part_of_type(ty) {
            _ if !self.has(Features::BLOCK_MEMORY) => return false,
            Some(source) if is_new => (Builtin::Memcpy, source.pointer),
            Some(source) => (Builtin::Memmove, source.pointer),
            None if self.module.types.leaves(ty).iter().all(is_bytes) => {
                (Builtin::Memset, self.constant(Type::I8))
            }
            None => return false,
        };
        self.emit(Op::Builtin(builtin), Type::Void, &[place.pointer, source, size]);
        true
    }

    /// Every member of a type at any depth, itself included, and each run of two elements.
    fn all_parts(&mut self, ty: Type) -> SmallVec<[(Type, u64); 16]> {
        let (mut parts, mut visited): (SmallVec<[_; 16]>, _) = (smallvec![(ty, 0)], 0);
        while let Some(&(outer, base)) = parts.get(visited).filter(|_| parts.len() < 12) {
            visited += 1;
            let members = self.parts_of(outer);
            parts.extend(members.iter().map(|&(member, offset)| (member, base + offset)));
            if let Some(&AggregateData::Array { element, length: 3.. }) =
                self.module.types.aggregate(outer)
            {
                let pair = self.module.types.array(element, 2);
                parts.extend(members.windows(2).map(|run| (pair, base + run[0].1)));
            }
        }
        parts
    }

    /// Now and then the address goes through a variable of its own.
    fn part_at(&mut self, mut place: Place, offset: u64) -> Place {
        if self.choices.percent(3) {
            let holder = self.alloca(Type::Ptr, self.typed_facts(Type::Ptr, Lifetime::Frame));
            self.store(place.pointer, holder);
            place.pointer = self.load(Type::Ptr, holder);
        }
        self.displace(place, offset as i32)
    }

    /// A part of some variable that has this type.
    pub fn any_part_of_type(&mut self, ty: Type) -> Option<Place> {
        let variable = *self.body.variables.get(self.choices.index(self.body.variables.len()))?;
        self.part_of_type(variable, ty)
    }

    fn part_of_type(&mut self, variable: Variable, ty: Type) -> Option<Place> {
        let parts = self.all_parts(variable.ty);
        let (_, offset) = self.choices.recent(&parts, parts.len(), |part| part.0 == ty)?;
        Some(self.part_at(variable.place, offset))
    }

    /// A few uses of one variable in a row, so that their order matters, and perhaps a reset.
    fn use_variable(&mut self) {
        let Some(variable) = self.choices.recent(&self.body.variables, 2, |_| true) else { return };
        for _ in 0..self.choices.pick(&[1, 1, 2, 3]).min(1 + self.room() / 3) {
            self.use_once(variable);
        }
        if let Some(value) = variable.favourite.filter(|_| self.choices.percent(40)) {
            self.store(value, variable.place);
        }
    }

    fn use_once(&mut self, variable: Variable) {
        let kind = self.choices.below(20);
        let (place, ty) = match self.choices.below(10) {
            _ if matches!(kind, 0 | 19) => return self.store_on_every_path(variable),
            0 => self.descend(variable.place, variable.ty, true),
            1..4 => (variable.place, variable.ty),
            _ => {
                let parts = self.all_parts(variable.ty);
                let (ty, offset) = self.choices.pick(&parts);
                (self.part_at(variable.place, offset), ty)
            }
        };
        match (kind, variable.favourite) {
            (1..4 | 18, Some(value)) => self.store(value, variable.place),
            (4, _) if self.is_trivial(ty) => drop(self.write_block(place, ty)),
            (4, _) => {
                let old = self.emit(Op::Ownership(OwnershipOp::LoadTake), ty, &[place.pointer]);
                self.hiding_variables(|g| {
                    let new = g.fresh(ty);
                    g.store(new, place);
                });
                self.consume(old);
            }
            (5, _) if self.has(Features::CALLS) => self.exchange_in_callee(place, ty),
            (5..8, _) => {
                let value = self.fresh(ty);
                self.overwrite(value, place);
            }
            _ => self.read(place, ty),
        }
    }

    /// Stores one value on every path, though not always to the same part.
    fn store_on_every_path(&mut self, variable: Variable) {
        if !self.may_fork() {
            return;
        }
        let parts = self.all_parts(variable.ty);
        // Values of several leaves can also overlap.
        let drawn = [(); 3].map(|()| self.choices.pick(&parts).0);
        let is_inner = |ty: &Type| ty.is_aggregate() && *ty != variable.ty;
        let ty = drawn.into_iter().find(is_inner).unwrap_or(drawn[0]);
        let value = self.fresh(ty);
        let store = |g: &mut Self| {
            let place = g.part_of_type(variable, ty).expect("the variable has such a part");
            g.overwrite(value, place);
        };
        self.crossing(store, |g| g.read(variable.place, variable.ty));
        if self.choices.percent(50) {
            self.read(variable.place, variable.ty);
        }
    }

    pub fn overwrite(&mut self, value: Value, place: Place) {
        if self.is_trivial(self.type_of(value)) {
            return self.store(value, place);
        }
        self.emit(Op::Ownership(OwnershipOp::Assign), Type::Void, &[value, place.pointer]);
    }

    fn hiding_variables(&mut self, write: impl FnOnce(&mut Self)) {
        let variables = std::mem::take(&mut self.body.variables);
        write(self);
        self.body.variables = variables;
    }

    fn read(&mut self, place: Place, ty: Type) {
        let load = |g: &mut Self, op| g.emit(Op::Ownership(op), ty, &[place.pointer]);
        let borrow = match self.choices.below(10) {
            _ if self.is_trivial(ty) => {
                let value = self.load(ty, place);
                return self.adopt(value);
            }
            0..5 => {
                let copy = load(self, OwnershipOp::LoadCopy);
                return self.consume(copy);
            }
            5 | 6 if self.may_fork() => self.merge(ty, |g| load(g, OwnershipOp::LoadBorrow)),
            _ => load(self, OwnershipOp::LoadBorrow),
        };
        if self.choices.percent(15) {
            self.hiding_variables(Self::interlude);
        }
        let end = |g: &mut Self, is_seen: bool| {
            if is_seen {
                g.observe(borrow);
            }
            g.own(OwnershipOp::EndBorrow, borrow);
        };
        if self.choices.percent(15) && self.may_fork() {
            let condition = self.even_condition();
            self.fork(condition, end);
        } else {
            end(self, true);
        }
    }

    /// Calls a new function that stores its argument at an address, and returns what was there.
    fn exchange_in_callee(&mut self, place: Place, ty: Type) {
        let name = format!("{}f{}", self.settings.prefix, self.module.functions.len());
        let mut function = Function::new(name, Signature::new(&[Type::Ptr, ty], ty));
        function.linkage = Linkage::Internal;
        let (address, new) = (function.parameter(0), function.parameter(1));
        let position = Position::End(function.entry());
        let mut builder = Builder::new(&mut function, position);
        let old = match self.is_trivial(ty) {
            true => builder.load(ty, address, 1),
            false => builder.instruction(Op::Ownership(OwnershipOp::LoadTake), ty, &[address]),
        };
        builder.store(new, address, 1);
        builder.ret(Some(old));
        self.emitted += 3;
        let (callee, new) = (self.module.functions.push(function), self.fresh(ty));
        let old = self.emit(Op::Call(callee), ty, &[place.pointer, new]);
        self.consume(old);
    }

    fn end_variable(&mut self, place: Place, ty: Type) {
        match self.choices.below(10) {
            _ if self.is_trivial(ty) => self.read(place, ty),
            // It is moved from on one path, and a flag says whether it still has to be dropped.
            0 | 1 if self.may_fork() => {
                let is_moved = self.even_condition();
                self.fork(is_moved, |g, moved| {
                    if moved {
                        g.empty(place, ty)
                    }
                });
                self.fork(is_moved, |g, moved| {
                    if !moved {
                        g.read(place, ty);
                        g.empty(place, ty);
                    }
                });
            }
            2 if ty.is_aggregate() => {
                for (member, offset) in self.parts_of(ty) {
                    if !self.is_trivial(member) {
                        let part = self.displace(place, offset as i32);
                        self.empty(part, member);
                    }
                }
            }
            _ => self.empty(place, ty),
        }
    }

    fn empty(&mut self, place: Place, ty: Type) {
        if self.choices.percent(45) {
            let value = self.emit(Op::Ownership(OwnershipOp::LoadTake), ty, &[place.pointer]);
            return self.consume(value);
        }
        self.destroy_at(place, ty);
    }

    fn destroy_at(&mut self, place: Place, ty: Type) {
        let operands = [self.body.function.constant(Op::Poison, ty), place.pointer];
        self.emit(Op::Ownership(OwnershipOp::DestroyAt), Type::Void, &operands);
    }

    /// Destroys what the variables in scope own, before a return.
    pub fn destroy_variables(&mut self) {
        for Variable { place, ty, .. } in self.body.variables.clone() {
            if !self.is_trivial(ty) {
                self.destroy_at(place, ty);
            }
        }
    }
}

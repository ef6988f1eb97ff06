//! Loads, stores, stack objects, and the builtins that touch memory.

use phizz_ir::{
    BinaryOp, Builtin, ByteOrder, CastOp, Constant, Flags, Node, Op, Position, Predicate, Sign,
    Type, Value, mask,
};

use super::body::Generator;
use super::places::{Facts, Lifetime, Place};
use super::swarm::Features;

impl Generator<'_> {
    pub fn access_flags(&mut self) -> Flags {
        if self.choices.percent(self.swarm.volatile) { Flags::VOLATILE } else { Flags::empty() }
    }

    fn claimed_alignment(&mut self, place: Place) -> u32 {
        if self.choices.percent(15) { 1 } else { place.facts.alignment }
    }

    pub fn load(&mut self, ty: Type, place: Place) -> Value {
        let (alignment, flags) = (self.claimed_alignment(place), self.access_flags());
        self.push(Node::new(Op::Load { alignment }, ty, &[place.pointer]).with_flags(flags))
    }

    pub fn store(&mut self, value: Value, place: Place) {
        let (alignment, flags) = (self.claimed_alignment(place), self.access_flags());
        self.push(
            Node::new(Op::Store { alignment }, Type::Void, &[value, place.pointer])
                .with_flags(flags),
        );
    }

    /// An integer of whole bytes, and no more than `most` of them.
    pub fn plain_type(&mut self, most: u32) -> Type {
        let (own, usual) = (self.swarm_type().bits().div_ceil(8), self.choices.pick(&[1, 2, 4, 8]));
        let bytes = if self.choices.percent(60) && own * 8 <= self.settings.widest_integer.into() {
            own
        } else {
            usual
        };
        Type::Int(8 * bytes.min(most) as u16)
    }

    pub fn locate(&mut self, size: u32, write: bool) -> Place {
        let place = self.plain_place(size, write);
        self.within(place, size)
    }

    fn stored_value(&mut self, ty: Type) -> Value {
        if ty.is_int() && self.choices.percent(15) { self.constant(ty) } else { self.value_of(ty) }
    }

    /// A load that is used at once, as selectors like to fold it: extended, cut or operated on.
    fn use_loaded(&mut self, value: Value) {
        let ty = self.swarm_type();
        let result = match self.choices.below(6) {
            0 | 1 => self.convert(value, ty),
            2 => self.transform(value),
            3 => {
                let shifted = self.with_constant(
                    BinaryOp::LShr,
                    value,
                    (self.width_of(value) / 16 * 8).into(),
                );
                self.convert(shifted, ty)
            }
            _ => value,
        };
        self.offer(result);
        if self.choices.percent(15) {
            self.offer(value);
        }
    }

    pub fn plain_access(&mut self) {
        let (ty, kind) = (self.plain_type(16), self.choices.below(10));
        let size = ty.bits() / 8;
        let place = self.locate(size, kind >= 4);
        match kind {
            0..4 => {
                let value = self.load(ty, place);
                self.use_loaded(value);
            }
            4..7 => {
                let value = self.stored_value(ty);
                self.store(value, place);
            }
            7 => {
                let old = self.load(ty, place);
                let new = self.transform(old);
                self.store(new, place);
                if self.choices.percent(30) {
                    let kept = self.choices.pick(&[old, new]);
                    self.offer(kept);
                }
            }
            // A store that may overlap a load on either side of it.
            _ => {
                let other_type = self.plain_type(place.facts.after);
                let other = self.within(place, other_type.bits() / 8);
                let (early, value) =
                    ((kind == 8).then(|| self.load(other_type, other)), self.stored_value(ty));
                self.store(value, place);
                let loaded = early.unwrap_or_else(|| self.load(other_type, other));
                self.use_loaded(loaded);
            }
        }
    }

    pub fn typed_access(&mut self) {
        let object = self.typed_place();
        let Some(ty) = object.facts.ty else { return };
        let (place, ty) = self.descend(object, ty, self.has(Features::AGGREGATES));
        if place.facts.writable && self.choices.percent(50) {
            let value = self.stored_value(ty);
            self.store(value, place);
        } else {
            let value = self.load(ty, place);
            self.adopt(value);
        }
    }

    /// Neighbouring accesses that could be merged into one, in either byte order, or nearly so.
    pub fn piecewise_access(&mut self) {
        let (size, count) =
            self.choices.pick(&[(1, 2), (1, 2), (1, 3), (1, 4), (2, 2), (2, 4), (4, 2), (8, 2)]);
        if self.room() < 3 * count {
            return;
        }
        let (piece, kind) = (Type::Int(8 * size as u16), self.choices.below(5));
        let whole = match self.choices.percent(70) {
            true => Type::Int((8 * size * count).next_power_of_two().min(64) as u16),
            false => self.swarm_type(),
        };
        let base = self.locate(size * count, kind >= 2);
        let source = (kind == 4).then(|| self.locate(size * count, false));
        let (is_swapped, backwards) = (self.choices.percent(30), self.choices.percent(30));
        let big_endian = is_swapped != (self.module.types.layout().byte_order() == ByteOrder::Big);
        let mut value = (kind == 2).then(|| self.operand(whole));
        for step in 0..count {
            let position = if backwards { count - 1 - step } else { step };
            let mut rank = if big_endian { count - 1 - position } else { position };
            if self.choices.percent(self.swarm.near_misses) {
                rank = self.choices.below(count);
            }
            let (place, shift) =
                (self.displace(base, (position * size) as i32), u128::from(8 * size * rank));
            let stored = match (kind, value, source) {
                (0 | 1, ..) => {
                    value = Some(self.merge_piece(value, piece, place, whole, shift));
                    continue;
                }
                (_, Some(value), _) => {
                    let shifted = if shift == 0 {
                        value
                    } else {
                        self.with_constant(BinaryOp::LShr, value, shift)
                    };
                    self.convert(shifted, piece)
                }
                (_, _, Some(source)) => {
                    let from = self.displace(source, (rank * size) as i32);
                    self.load(piece, from)
                }
                _ => self.constant(piece),
            };
            self.store(stored, place);
        }
        value.into_iter().filter(|_| kind < 2).for_each(|value| self.offer(value));
    }

    fn merge_piece(
        &mut self,
        so_far: Option<Value>,
        piece: Type,
        place: Place,
        whole: Type,
        shift: u128,
    ) -> Value {
        let loaded = self.load(piece, place);
        let sign = if self.choices.percent(self.swarm.near_misses) {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        let extended = self.resize(loaded, whole, sign);
        let shifted =
            if shift == 0 { extended } else { self.with_constant(BinaryOp::Shl, extended, shift) };
        so_far.map_or(shifted, |so_far| self.binary(BinaryOp::Or, so_far, shifted))
    }

    /// An uninitialised stack object.
    pub fn alloca(&mut self, ty: Type, facts: Facts) -> Place {
        let node = Node::new(Op::Alloca { ty, alignment: facts.alignment }, Type::Ptr, &[]);
        Place { pointer: self.insert(node, Position::Start(self.body.function.entry())), facts }
    }

    fn builtin(&mut self, builtin: Builtin, ty: Type, operands: &[Value]) -> Value {
        let flags = self.access_flags() & Op::Builtin(builtin).allowed_flags();
        self.push(Node::new(Op::Builtin(builtin), ty, operands).with_flags(flags))
    }

    /// A stack object that is initialised, left to other statements for a while, and read back.
    pub fn local(&mut self) {
        let Some(size) = self.nested_size(8) else { return };
        let lifetime = self.choices.pick(&[Lifetime::Frame, Lifetime::Frame, Lifetime::Scope]);
        let (ty, facts) = if self.choices.percent(50) {
            let (bytes, alignment) = (
                self.choices.pick(&[8, 8, 16, 16, 24]),
                self.choices.pick(&[1, 4, 8, 8, 16, 16, 32]),
            );
            (
                self.module.types.array(Type::I8, bytes.into()),
                Facts::plain(bytes, alignment, lifetime),
            )
        } else {
            let ty = self.object_type();
            (ty, self.typed_facts(ty, lifetime))
        };
        let place = self.alloca(ty, facts);
        if lifetime == Lifetime::Scope {
            self.builtin(Builtin::LifetimeStart, Type::Void, &[place.pointer]);
        }
        self.use_local(place, size);
        if lifetime == Lifetime::Scope {
            self.builtin(Builtin::LifetimeEnd, Type::Void, &[place.pointer]);
        }
    }

    /// The life of a new object, in about `size` instructions.
    pub fn use_local(&mut self, place: Place, size: u32) {
        self.initialise(place);
        let scope = self.open_scope(size - 6);
        self.body.nesting.first_value = scope.nesting.first_value;
        self.body.nesting.end += self.body.nesting.end.saturating_sub(self.emitted + self.room());
        self.body.places.extend([place; 3]);
        self.fill();
        self.close_keeping_values(scope);
        self.read_back(place);
    }

    /// The leaves of typed memory, or the words of plain memory.
    fn pieces(&self, facts: Facts) -> Vec<(Type, u64)> {
        match facts.ty {
            Some(ty) => self.module.types.leaves(ty),
            None => (0..facts.after.into()).step_by(8).map(|offset| (Type::I64, offset)).collect(),
        }
    }

    pub fn initialise(&mut self, place: Place) {
        let by_block = self.has(Features::BLOCK_MEMORY) && self.choices.percent(50);
        let size = self.size_constant(place.facts.after.into());
        match place.facts.ty {
            None if by_block => {
                // The object is new or dead, so no source overlaps it.
                let (builtin, source) = match self.choices.percent(50) {
                    true => (Builtin::Memset, self.stored_value(Type::I8)),
                    false => {
                        let (global, facts) =
                            self.plain_global(Facts::plain(place.facts.after, 1, Lifetime::Run));
                        (Builtin::Memcpy, self.global_place(global, facts).pointer)
                    }
                };
                self.builtin(builtin, Type::Void, &[place.pointer, source, size]);
            }
            Some(ty) if self.has(Features::AGGREGATES) && self.choices.percent(40) => {
                let value = self.value_of(ty);
                self.store(value, place);
            }
            _ => {
                for (ty, offset) in self.pieces(place.facts) {
                    let (value, piece) =
                        (self.stored_value(ty), self.displace(place, offset as i32));
                    self.store(value, piece);
                }
            }
        }
    }

    pub fn read_back(&mut self, place: Place) {
        for (ty, offset) in self.pieces(place.facts) {
            let piece = self.displace(place, offset as i32);
            let value = self.load(ty, piece);
            self.adopt(value);
        }
    }

    /// Writes a field into an uninitialised word and reads it again, as clang does for bit-fields.
    pub fn bit_field(&mut self) {
        let ty = self.plain_type(8);
        let place = self.alloca(ty, self.typed_facts(ty, Lifetime::Frame));
        let start = self.choices.below(ty.bits());
        let field = mask(self.choices.between(1, ty.bits() - start)) << start;
        let [inside, outside] = [field, !field].map(|bits| self.integer(ty, bits));
        let (old, value) = (self.load(ty, place), self.operand(ty));
        let kept = self.emit(Op::Binary(BinaryOp::And), ty, &[old, outside]);
        let value = self.binary(BinaryOp::And, value, inside);
        let merged = self.emit(Op::Binary(BinaryOp::Or), ty, &[kept, value]);
        self.store(merged, place);
        let word = self.load(ty, place);
        let extracted = self.emit(Op::Binary(BinaryOp::And), ty, &[word, inside]);
        let result = self.with_constant(BinaryOp::LShr, extracted, start.into());
        self.offer(result);
    }

    /// A length of at most `most` bytes.
    fn length(&mut self, ty: Type, most: u32) -> Value {
        if self.choices.percent(30) {
            self.bounded(ty, most + 1)
        } else {
            self.integer(ty, most.into())
        }
    }

    pub fn block_operation(&mut self) {
        let size = self.choices.between(0, 24);
        let ty = self.choices.pick(&[self.pointer_integer(), Type::I64, Type::I32]);
        let target = self.locate(size.max(1), true);
        let (builtin, source) = match self.choices.below(3) {
            0 => (Builtin::Memset, self.stored_value(Type::I8)),
            1 => (Builtin::Memmove, self.locate(size.max(1), false).pointer),
            _ => {
                let (global, facts) = self.plain_global(Facts {
                    writable: false,
                    ..Facts::plain(size.max(1), 1, Lifetime::Run)
                });
                let constant = self.global_place(global, facts);
                (Builtin::Memcpy, self.within(constant, size.max(1)).pointer)
            }
        };
        let length = self.length(ty, size);
        self.builtin(builtin, Type::Void, &[target.pointer, source, length]);
    }

    pub fn library_call(&mut self) {
        let size = self.choices.between(1, 16);
        let value = if self.choices.percent(35) {
            let mut text: Vec<u8> =
                (0..size).map(|_| self.choices.pick(b"abcdefg\0\xff")).collect();
            text.push(0);
            let facts = Facts { writable: false, ..Facts::plain(size + 1, 1, Lifetime::Run) };
            let ty = self.module.types.array(Type::I8, text.len() as u64);
            let global = self.add_global(ty, Constant::Bytes(text), facts);
            let string = self.global_place(global, facts);
            let start = self.within(string, 1);
            self.builtin(Builtin::Strlen, self.pointer_integer(), &[start.pointer])
        } else {
            let left = self.plain_place(size, false);
            let right = if self.choices.percent(50) {
                self.within(left, size)
            } else {
                self.locate(size, false)
            };
            let tests = [
                Predicate::Eq,
                Predicate::Ne,
                Predicate::Slt,
                Predicate::Sgt,
                Predicate::Sle,
                Predicate::Sge,
            ];
            let (builtin, tests) =
                self.choices.pick(&[(Builtin::Memcmp, &tests[..]), (Builtin::Bcmp, &tests[..2])]);
            let length = self.length(self.pointer_integer(), size);
            let order = self.builtin(builtin, Type::I32, &[left.pointer, right.pointer, length]);
            let (predicate, zero) = (self.choices.pick(tests), self.integer(Type::I32, 0));
            self.emit(Op::Compare(predicate), Type::BOOL, &[order, zero])
        };
        self.offer(value);
    }

    /// Follows an entry of a table of relative offsets.
    pub fn relative_lookup(&mut self) {
        let facts = Facts { writable: false, ..Facts::plain(4, 1, Lifetime::Run) };
        let (global, target) = self.plain_global(Facts { after: 8, ..facts });
        let (base, ty) = (self.module.globals.next_key(), self.module.types.array(Type::I32, 4));
        let mut entry = |_| Constant::Relative {
            global,
            offset: self.choices.below(target.after - 3).into(),
            base,
        };
        let entries = Constant::Members((0..4).map(&mut entry).collect());
        let table = self.add_global(ty, entries, Facts { alignment: 4, ..facts });
        let (table, ty) =
            (self.global_place(table, facts).pointer, self.choices.pick(&[Type::I32, Type::I64]));
        let index = self.bounded(ty, 4);
        let offset = self.with_constant(BinaryOp::Shl, index, 2);
        let pointer = self.builtin(Builtin::LoadRelative, Type::Ptr, &[table, offset]);
        let value = self.load(Type::I32, Place { pointer, facts });
        self.offer(value);
    }

    /// Integers that come from pointers, yet do not depend on where objects lie.
    pub fn pointer_arithmetic(&mut self) {
        let (base, whole) = (self.plain_place(2, true), self.pointer_integer());
        let equality = self.choices.pick(&[Predicate::Eq, Predicate::Ne]);
        let value = match self.choices.below(8) {
            0 | 1 => return self.select_pointer(base),
            2 => {
                let (other, ty) =
                    (self.within(base, 1), self.choices.pick(&[whole, whole, Type::I32]));
                let addresses = [other, base]
                    .map(|place| self.emit(Op::Cast(CastOp::PtrToInt), ty, &[place.pointer]));
                self.emit(Op::Binary(BinaryOp::Sub), ty, &addresses)
            }
            3 => {
                let pointers = [(); 2].map(|()| self.within(base, 1).pointer);
                let predicate = self.choices.pick(&[
                    Predicate::Ult,
                    Predicate::Ule,
                    Predicate::Ugt,
                    Predicate::Uge,
                    equality,
                ]);
                self.emit(Op::Compare(predicate), Type::BOOL, &pointers)
            }
            4 => {
                let other = self.locate(1, true);
                self.emit(Op::Compare(equality), Type::BOOL, &[base.pointer, other.pointer])
            }
            5 => {
                let (condition, null) = (self.condition(), self.integer(Type::Ptr, 0));
                let nullable = self.select(condition, base.pointer, null);
                self.emit(Op::Compare(equality), Type::BOOL, &[nullable, null])
            }
            6 => {
                let inner = self.within(base, 1);
                let address = self.emit(Op::Cast(CastOp::PtrToInt), whole, &[inner.pointer]);
                let low = self.size_constant((base.facts.alignment - 1).into());
                self.emit(Op::Binary(BinaryOp::And), whole, &[address, low])
            }
            _ => {
                let (number, index, element, ty) =
                    (self.any_operand(), self.any_operand(), self.object_type(), self.swarm_type());
                let pointer = self.emit(Op::Cast(CastOp::IntToPtr), Type::Ptr, &[number]);
                let moved = self.element_pointer(element, &[pointer, index], Flags::empty());
                self.emit(Op::Cast(CastOp::PtrToInt), ty, &[moved])
            }
        };
        self.offer(value);
    }

    fn select_pointer(&mut self, first: Place) {
        let (second, condition) = (self.locate(2, true), self.condition());
        let facts = Facts {
            before: first.facts.before.min(second.facts.before),
            after: first.facts.after.min(second.facts.after),
            alignment: first.facts.alignment.min(second.facts.alignment),
            lifetime: first.facts.lifetime.max(second.facts.lifetime),
            ..first.facts
        };
        let place = Place { pointer: self.select(condition, first.pointer, second.pointer), facts };
        self.body.places.push(place);
        let ty = self.plain_type(facts.after);
        let value = self.load(ty, place);
        self.offer(value);
    }
}

//! Atomic accesses and fences, on the plain memory that other statements use too.

use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::atomic::{Atomic, AtomicOp, MemoryOrder, Update};
use phizz_ir::{CastOp, Linkage, Node, Op, Type, Value};
use strum::VariantArray;

use super::body::Generator;
use super::places::{Facts, Lifetime, Place};

impl Generator<'_> {
    pub fn atomic_statement(&mut self) {
        let widest = self.settings.widest_integer;
        let ty = Type::Int(self.choices.pick(&[8, 8, 16, 16, 32, 32, 64, 64, widest & !63]));
        let place = self.atomic_place(ty.bits() / 8);
        let result = match self.choices.below(16) {
            0 => {
                self.atomic(AtomicOp::Fence, Type::Void, &[], 1);
                return;
            }
            1 | 2 => {
                let value = self.value_of(ty);
                self.access(AtomicOp::Store, Type::Void, &[value, place.pointer], place);
                return;
            }
            3 | 4 => self.access(AtomicOp::Load, ty, &[place.pointer], place),
            5 if self.computes_floats() && self.may_exhibit() => return self.float_update(),
            6 if self.runs_once() => self.retried_exchange(ty, place),
            6..9 => self.exchange(ty, place),
            _ => {
                let (update, value) = (self.update(false), self.atomic_operand(ty));
                let old = self.access(AtomicOp::Update(update), ty, &[place.pointer, value], place);
                // Back ends have other code for a result that is unused, or only tested.
                match self.choices.below(4) {
                    0 => return,
                    1 => self.condition_on(old),
                    _ => old,
                }
            }
        };
        let extended = self.swarm_type();
        let result = if self.choices.percent(40) { self.convert(result, extended) } else { result };
        self.offer(result);
    }

    /// Mostly aligned to its size. Any other access is a call of a library.
    fn atomic_place(&mut self, size: u32) -> Place {
        if self.choices.percent(8) {
            return self.locate(size, true);
        }
        let base = self.place_with(Facts::plain(size, size, Lifetime::Scope));
        let index = self.choices.below(base.facts.after / size);
        self.displace(base, (index * size) as i32)
    }

    fn atomic_operand(&mut self, ty: Type) -> Value {
        if self.choices.percent(35) { self.constant(ty) } else { self.value_of(ty) }
    }

    fn update(&mut self, is_on_floats: bool) -> Update {
        let fits = |&update: &Update| {
            let (op, order) = (AtomicOp::Update(update), MemoryOrder::SeqCst);
            let op = Op::Atomic(Atomic { op, order, alignment: 1 });
            update.on_floats().is_some() == is_on_floats
                && self.settings.release.has_operation(op, Type::Ptr)
        };
        let updates = Vec::from_iter(Update::VARIANTS.iter().copied().filter(fits));
        self.choices.pick(&updates)
    }

    fn access(&mut self, op: AtomicOp, ty: Type, operands: &[Value], place: Place) -> Value {
        operands.iter().for_each(|&operand| self.mark_seen(operand));
        self.atomic(op, ty, operands, place.facts.alignment)
    }

    fn atomic(&mut self, op: AtomicOp, ty: Type, operands: &[Value], alignment: u32) -> Value {
        let orders = MemoryOrder::VARIANTS.iter().copied().filter(|&order| op.takes(order));
        let order = self.choices.pick(&Vec::from_iter(orders));
        let op = Op::Atomic(Atomic { op, order, alignment });
        let mut node =
            Node::new(op, ty, operands).with_flags(self.access_flags() & op.allowed_flags());
        if self.choices.percent(10) {
            let scope = Annotation::new(Slot::Scope, Meaning::Hint, "syncscope(\"singlethread\")");
            node.annotations.extend([scope]);
        }
        self.push(node)
    }

    /// Gives what memory held, and whether it was replaced.
    fn compare_exchange(&mut self, is_weak: bool, place: Place, values: [Value; 2]) -> [Value; 2] {
        use MemoryOrder::{Acquire, Monotonic, SeqCst};
        let on_failure = self.choices.pick(&[Monotonic, Acquire, SeqCst]);
        let fields = [self.type_of(values[0]), Type::BOOL];
        let (op, ty) = (
            AtomicOp::CompareExchange { on_failure, is_weak },
            self.module.types.structure(&fields),
        );
        let pair = self.access(op, ty, &[place.pointer, values[0], values[1]], place);
        [0, 1].map(|index| self.emit(Op::ExtractValue(index), fields[index as usize], &[pair]))
    }

    /// It succeeds on some inputs.
    fn exchange(&mut self, ty: Type, place: Place) -> Value {
        let (held, other, condition) = (self.load(ty, place), self.operand(ty), self.condition());
        let values = [self.select(condition, held, other), self.atomic_operand(ty)];
        let [old, has_succeeded] = self.compare_exchange(false, place, values);
        if self.choices.percent(60) {
            self.offer(has_succeeded);
        }
        if self.choices.percent(70) { old } else { has_succeeded }
    }

    /// The reference runs a call again for each weak exchange in it, so there must be few.
    fn runs_once(&self) -> bool {
        self.body.nesting.repeats == 1
            && self.body.function.linkage == Linkage::External
            && self.body.nesting.depth == 0
            && self.body.function.layout.len() < 40
    }

    /// A loop around a weak exchange, which starts from a guess.
    fn retried_exchange(&mut self, ty: Type, place: Place) -> Value {
        let (guess, term) = (self.atomic_operand(ty), self.value_of(ty));
        let [again, done] = [(); 2].map(|()| self.body.function.add_block());
        let expected = self.phi(again, ty);
        self.add_incoming(expected, guess);
        self.terminate(Op::Jump, &[], &[again]);
        self.move_to(again);
        let value = self.mix(Some(expected), term);
        let [old, has_succeeded] = self.compare_exchange(true, place, [expected, value]);
        self.add_incoming(expected, old);
        self.terminate(Op::Branch, &[has_succeeded], &[done, again]);
        self.move_to(done);
        old
    }

    /// A NaN that it leaves is not determined, so it has a global of its own.
    fn float_update(&mut self) {
        let (ty, update) = (self.swarm.floats.pick(&mut self.choices), self.update(true));
        let is_taken = update.on_floats().is_some_and(|op| self.takes_on_floats(op, ty));
        if !is_taken || !ty.bits().is_power_of_two() {
            return;
        }
        let size = ty.bits() / 8;
        let (initialiser, facts) = (self.initialiser(ty), Facts::plain(size, size, Lifetime::Run));
        let global = self.add_global(ty, initialiser, facts);
        let (place, value) = (self.global_place(global, facts), self.operand(ty));
        let old = self.access(AtomicOp::Update(update), ty, &[place.pointer, value], place);
        // Another call of the function may have left it.
        if self.runs_once() && self.choices.percent(50) {
            let bits = self.emit(Op::Cast(CastOp::Bitcast), Type::Int(ty.bits() as u16), &[old]);
            self.offer(bits);
        }
    }
}

//! What changes a function's frame: large and dynamic `alloca`s, and calls that may unwind.

use phizz_ir::annotation::Annotation;
use phizz_ir::{BinaryOp, Node, Op, Type, Utility, Value};

use super::body::Generator;
use super::places::{Facts, Lifetime, Place};

const PERSONALITY: &str = "__gxx_personality_v0";

impl Generator<'_> {
    /// A stack object of a variable size, which other statements use for a while.
    pub fn dynamic_local(&mut self) {
        let Some(size) = self.nested_size(12) else { return };
        let is_restored = self.body.nesting.repeats > 1 || self.choices.percent(60);
        let saved = is_restored.then(|| self.emit(Op::Utility(Utility::StackSave), Type::Ptr, &[]));
        let (bytes, each) = (self.choices.pick(&[8, 16, 24]), self.choices.pick(&[1, 1, 2, 4, 8]));
        let ty = self.choices.pick(&[self.pointer_integer(), Type::I32, Type::I16]);
        let most = self.choices.pick(&[2, 16, 64, 5000 / each]);
        let extra = self.bounded(ty, most);
        let count = self.with_constant(BinaryOp::Add, extra, (bytes / each).into());
        let alignment = self.choices.pick(&[1, each, each, 16, 32, 64]);
        let op = Op::DynamicAlloca { ty: self.element_of_size(each), alignment };
        let facts = Facts::plain(bytes, alignment, Lifetime::Scope);
        let mut place = Place { pointer: self.emit(op, Type::Ptr, &[count]), facts };
        // Its last bytes show an object that is too small.
        if self.choices.percent(60) {
            let (element, flags) = (self.element_of_size(each), self.pointer_flags(true));
            place.pointer = self.element_pointer(element, &[place.pointer, extra], flags);
            place.facts.alignment = alignment.min(each);
        }
        self.use_local(place, size);
        if let Some(saved) = saved {
            self.emit(Op::Utility(Utility::StackRestore), Type::Void, &[saved]);
        }
    }

    /// A stack object that puts others beyond the reach of an offset. A few of its bytes are used.
    pub fn large_local(&mut self) {
        let Some(size) = self.nested_size(10).filter(|_| self.body.nesting.repeats == 1) else {
            return;
        };
        let bytes = self.choices.pick(&[256, 512, 1024, 4096, 4096, 8192, 32768, 65536])
            + 16 * self.choices.below(8);
        let facts = Facts::plain(16, self.choices.pick(&[1, 8, 16]), Lifetime::Frame);
        let ty = self.module.types.array(Type::I8, bytes.into());
        let (object, any) = (self.alloca(ty, facts), 16 * self.choices.below(bytes / 16));
        let offset = self.choices.pick(&[0, any, bytes - facts.after]);
        let (operands, flags) =
            ([object.pointer, self.size_constant(offset.into())], self.pointer_flags(true));
        let pointer = self.element_pointer(Type::I8, &operands, flags);
        self.use_local(Place { pointer, facts }, size);
    }

    /// Makes the call that was just added an `invoke`. Its landing pad keeps a value alive across it.
    pub fn may_unwind(&mut self) {
        let function = &mut self.body.function;
        if function.personality().is_none() {
            function.annotations.extend([Annotation::personality(PERSONALITY)]);
        }
        let [normal, pad] = [(); 2].map(|()| function.add_block());
        self.terminate(Op::Invoke, &[], &[normal, pad]);
        self.move_to(pad);
        let ty = self.module.types.structure(&[Type::Ptr, Type::I32]);
        let is_cleanup = self.choices.percent(60);
        let clauses = Vec::from_iter((!is_cleanup).then(|| self.integer(Type::Ptr, 0)));
        let exception = self.emit(Op::LandingPad { is_cleanup }, ty, &clauses);
        self.keep_alive(exception);
        self.terminate(Op::Resume, &[exception], &[]);
        self.move_to(normal);
    }

    /// The store never runs, and so does not count as showing its value.
    fn keep_alive(&mut self, exception: Value) {
        let (value, address) =
            (self.random_scalar(), self.emit(Op::ExtractValue(0), Type::Ptr, &[exception]));
        let store = Node::new(Op::Store { alignment: 1 }, Type::Void, &[value, address]);
        self.insert(store, phizz_ir::Position::End(self.body.block));
    }
}

//! Calls of functions that the program only declares, and objects on the heap.
//!
//! A declared function may read anything, but writes only plain memory that it is passed. So all that
//! the generator knows of other memory still holds after a call.

use phizz_ir::annotation::{Access, Annotation, Annotations, Meaning, Promise, Slot};
use phizz_ir::float::Format;
use phizz_ir::library::HEAP_ALIGNMENT;
use phizz_ir::{Global, Node, Op, Parameter, Predicate, Release, Signature, Type, Value};

use super::body::Generator;
use super::calls::Role;
use super::places::{Facts, Lifetime, Place};
use super::swarm::Features;

/// The first release that can say what a declared function leaves alone.
pub const FIRST_RELEASE: Release = Release(16);
/// A run makes few enough calls that each can be compared.
const MOST_REPEATS: u32 = 24;

fn promise(slot: Slot, promise: Promise, text: &str) -> Annotation {
    Annotation::new(slot, Meaning::Promise(promise), text)
}

/// Those of a callee whose calls are ordered, or of one that is a function of its arguments.
fn effects(is_pure: bool) -> Vec<Annotation> {
    let (none, all) = (Access::empty(), Access::all());
    let memory = |[arguments, others, inaccessible]: [Access; 3], text| {
        promise(Slot::Function, Promise::Memory { arguments, others, inaccessible }, text)
    };
    match is_pure {
        true => vec![
            memory([Access::READ, none, none], "memory(argmem: read)"),
            promise(Slot::Function, Promise::WillReturn, "willreturn"),
            Annotation::new(Slot::Function, Meaning::Hint, "nounwind"),
        ],
        false => vec![memory(
            [all, Access::READ, all],
            "memory(read, argmem: readwrite, inaccessiblemem: readwrite)",
        )],
    }
}

impl Generator<'_> {
    fn add_declaration(&mut self, signature: &Signature, annotations: Annotations) -> Global {
        let name = format!("{}outside{}", self.settings.prefix, self.module.globals.len());
        self.module.declare(&name, signature.clone(), annotations)
    }

    fn address_of(&mut self, function: Global) -> Value {
        self.body.function.constant(Op::Global(function), Type::Ptr)
    }

    fn call_pointer(&mut self, callee: Value, signature: Signature, arguments: &[Value]) -> Value {
        let ty = signature.result.ty;
        let op = Op::CallPointer(self.module.types.intern_signature(signature));
        self.push(Node::new(op, ty, &[arguments, &[callee]].concat()))
    }

    /// Calls a new declared function, or one of two that a condition chooses.
    pub fn outside_call(&mut self) {
        if self.body.nesting.repeats > MOST_REPEATS {
            return;
        }
        let count = if self.choices.percent(20) {
            self.choices.between(7, 13)
        } else {
            self.choices.below(5)
        };
        let (mut parameters, mut arguments, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        let is_pure = self.choices.percent(20);
        let mut annotations = effects(is_pure);
        for position in 0..count {
            let (parameter, role) = self.parameter(false, is_pure);
            parameters.push(parameter);
            arguments.push(match role {
                Role::Pointer(facts @ Facts { ty: Some(ty), .. }) => {
                    annotations.push(promise(
                        Slot::Parameter(position),
                        Promise::Access(Access::READ),
                        "readonly",
                    ));
                    let place = self.alloca(ty, facts);
                    self.initialise(place);
                    place.pointer
                }
                // It writes as far as the object goes.
                Role::Pointer(facts) => {
                    let ty = self.module.types.array(Type::I8, facts.after.into());
                    let place = self.alloca(ty, facts);
                    self.initialise(place);
                    passed.push(place);
                    place.pointer
                }
                _ => self.value_of(parameter.ty),
            });
        }
        let result = match self.choices.below(4) {
            0 if !is_pure => Type::Void.into(),
            1 if let Some(ty) = self.wanted_scalar_type() => ty.into(),
            _ => {
                let ty = self.swarm_type();
                self.integer_parameter(ty)
            }
        };
        let mut signature = Signature { parameters, result, variadic_from: None }.unpromised();
        let is_plain = |it: &Parameter| {
            matches!(it.ty, Type::Void | Type::Ptr | Type::Int(..=64))
                && it.attributes.byval.is_none()
                && !it.attributes.inreg
        };
        let is_variadic = count > 0 && signature.passed().all(is_plain) && self.choices.percent(25);
        signature.variadic_from = is_variadic.then_some(count);
        let annotations = Annotations::from_iter(annotations);
        let callee = self.add_declaration(&signature, annotations.clone());
        let mut callee = self.address_of(callee);
        if is_variadic {
            self.add_variadic_arguments(&mut signature, &mut arguments);
        } else if self.choices.percent(25) {
            let (other, condition) =
                (self.add_declaration(&signature, annotations), self.operand(Type::BOOL));
            let other = self.address_of(other);
            callee = self.emit(Op::Select, Type::Ptr, &[condition, callee, other]);
        }
        let result = self.call_pointer(callee, signature, &arguments);
        self.adopt(result);
        passed.into_iter().for_each(|place| self.read_back(place));
    }

    /// Of the types that C promotes to.
    fn add_variadic_arguments(&mut self, signature: &mut Signature, arguments: &mut Vec<Value>) {
        let double = Type::Float(Format::Double);
        for _ in 0..self.choices.below(12) {
            let ty = self.choices.pick(&[Type::I32, Type::I64, double]);
            let ty = if ty == double && !(self.computes_floats() && self.settings.takes_floats(ty))
            {
                Type::I32
            } else {
                ty
            };
            signature.parameters.push(ty.into());
            arguments.push(self.value_of(ty));
        }
    }

    /// A check that seldom fails, and then calls a function that does not return.
    pub fn outside_assertion(&mut self) {
        let subject = self.operand(Type::I8);
        let failing = self.choices.pick(&[1, 0x55, 0x7f]);
        let fails = self.compare_constant(Predicate::Eq, subject, failing);
        let reported = self.operand(Type::I32);
        let [failure, next] = [(); 2].map(|()| self.body.function.add_block());
        self.terminate(Op::Branch, &[fails], &[failure, next]);
        self.move_to(failure);
        let signature = Signature::new(&[Type::I32], Type::Void);
        let annotations = effects(false).into_iter().chain([promise(
            Slot::Function,
            Promise::NoReturn,
            "noreturn",
        )]);
        let callee = self.add_declaration(&signature, annotations.collect());
        let callee = self.address_of(callee);
        let unseen = self.body.unseen.clone();
        self.call_pointer(callee, signature, &[reported]);
        self.body.unseen = unseen;
        self.terminate(Op::Unreachable, &[], &[]);
        self.move_to(next);
    }

    fn call_library(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let signature =
            Signature::new(&Vec::from_iter(arguments.iter().map(|&it| self.type_of(it))), result);
        let known = self.module.globals.iter().find(|it| it.1.name == name).map(|it| it.0);
        let global = known.unwrap_or_else(|| {
            self.module.declare(name, signature.clone(), Annotations::default())
        });
        let callee = self.address_of(global);
        self.call_pointer(callee, signature, arguments)
    }

    /// An object that is allocated, used for a while, and freed.
    pub fn heap_object(&mut self) {
        let Some(size) = self.nested_size(8).filter(|_| self.body.nesting.repeats <= MOST_REPEATS)
        else {
            return;
        };
        let facts =
            Facts::plain(self.choices.pick(&[8, 16, 24]), HEAP_ALIGNMENT as u32, Lifetime::Scope);
        let (bytes, one) = (self.size_constant(facts.after.into()), self.size_constant(1));
        let is_zeroed = self.choices.percent(30);
        let mut place = match is_zeroed {
            true => Place { pointer: self.call_library("calloc", Type::Ptr, &[one, bytes]), facts },
            false => Place { pointer: self.call_library("malloc", Type::Ptr, &[bytes]), facts },
        };
        if !is_zeroed {
            self.initialise(place);
        }
        let scope = self.open_scope(size - 6);
        self.body.places.push(place);
        self.fill();
        self.close_scope(scope);
        if self.has(Features::BLOCK_MEMORY) && self.choices.percent(30) {
            let more = self.size_constant((2 * facts.after).into());
            place.pointer = self.call_library("realloc", Type::Ptr, &[place.pointer, more]);
        }
        self.read_back(place);
        self.call_library("free", Type::Void, &[place.pointer]);
    }
}

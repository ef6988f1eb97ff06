//! Calls of C's string functions, on constants that an optimiser can fold and on strings that vary.

use phizz_ir::strings::StringFunction::{self, *};
use phizz_ir::{BinaryOp, CastOp, Constant, Op, Predicate, Signature, Type, Value};

use super::body::Generator;
use super::places::{Facts, Lifetime, Place};

/// No string is longer. They have few letters, so that searches and comparisons go both ways.
const LONGEST: u32 = 7;
const LETTERS: &[u8] = b"aaabbc1-\xff";
/// Holds two strings, or one and a number.
const TARGET_BYTES: u32 = 24;

impl Generator<'_> {
    pub fn string_call(&mut self) {
        let (first, word) = (self.string(), self.pointer_integer());
        let (length, letter) = (self.string_length(), self.letter());
        let (function, further) = match self.choices.below(12) {
            0 => (Strnlen, vec![length]),
            1 | 2 => (self.choices.pick(&[Strchr, Strrchr]), vec![letter]),
            3 => (self.choices.pick(&[Memchr, Memrchr]), vec![letter, length]),
            4 => (self.choices.pick(&[Strstr, Strpbrk, Strspn, Strcspn]), vec![self.string()]),
            5 => (Strcmp, vec![self.string()]),
            6 => (Strncmp, vec![self.string(), length]),
            7 => {
                let base = self.choices.pick(&[0, 10, 16, 36]);
                let further = vec![self.integer(Type::Ptr, 0), self.integer(Type::I32, base)];
                (self.choices.pick(&[Strtol, Strtoull]), further)
            }
            _ => return self.string_copy(first, length, letter),
        };
        let result = self.call_string_function(function, &[&[first], &further[..]].concat());
        let value = match self.type_of(result) {
            Type::Ptr => self.position_in(first, result),
            Type::I32 if matches!(function, Strcmp | Strncmp) => {
                let tests = [Predicate::Eq, Predicate::Ne, Predicate::Slt, Predicate::Sgt];
                let (test, zero) = (self.choices.pick(&tests), self.integer(Type::I32, 0));
                self.emit(Op::Compare(test), Type::BOOL, &[result, zero])
            }
            _ => self.convert(result, word),
        };
        self.offer(value);
    }

    /// Writes into a new object that holds an empty or a short string, and reads all of that back.
    fn string_copy(&mut self, source: Value, length: Value, letter: Value) {
        let target = self.string_object(TARGET_BYTES);
        let (function, further) = match self.choices.below(6) {
            0 => (self.choices.pick(&[Strcpy, Stpcpy, Strcat]), vec![source]),
            1 | 2 => {
                let functions = [Strncpy, Stpncpy, Strncat, Strlcpy, Strlcat, Mempcpy];
                (self.choices.pick(&functions), vec![source, length])
            }
            3 => (Memccpy, vec![source, letter, length]),
            kind => {
                let (format, argument) = match self.choices.below(4) {
                    0 => (&b"%s"[..], Some(source)),
                    1 => (&b"%c"[..], Some(letter)),
                    2 => (&b"a%d%%"[..], Some(self.operand(Type::I32))),
                    _ => (&b"abc"[..], None),
                };
                let further = [(kind == 5).then_some(length), Some(self.literal(format)), argument];
                (
                    if kind == 5 { Snprintf } else { Sprintf },
                    further.into_iter().flatten().collect(),
                )
            }
        };
        let result =
            self.call_string_function(function, &[&[target.pointer], &further[..]].concat());
        if self.choices.percent(60) {
            let is_pointer = self.type_of(result) == Type::Ptr;
            let value = if is_pointer { self.position_in(target.pointer, result) } else { result };
            self.offer(value);
        }
        self.read_back(target);
    }

    /// A string with [`LONGEST`] more bytes after its start, whatever its length.
    fn string(&mut self) -> Value {
        if self.choices.percent(35) {
            return self.string_object(LONGEST + 1).pointer;
        }
        let count = self.choices.between(0, LONGEST);
        let letters = Vec::from_iter((0..count).map(|_| self.choices.pick(LETTERS)));
        let string = self.literal(&letters);
        if count == 0 || self.choices.percent(75) {
            return string;
        }
        let (offset, flags) =
            (self.bounded(self.pointer_integer(), count + 1), self.pointer_flags(true));
        self.element_pointer(Type::I8, &[string, offset], flags)
    }

    fn literal(&mut self, text: &[u8]) -> Value {
        let bytes = [text, &[0; LONGEST as usize + 1]].concat();
        let facts = Facts { writable: false, ..Facts::plain(bytes.len() as u32, 1, Lifetime::Run) };
        let ty = self.module.types.array(Type::I8, bytes.len() as u64);
        let global = self.add_global(ty, Constant::Bytes(bytes), facts);
        self.global_place(global, facts).pointer
    }

    /// A stack object of defined bytes that starts with a string of up to [`LONGEST`] letters, which vary.
    fn string_object(&mut self, size: u32) -> Place {
        let ty = self.module.types.array(Type::I8, size.into());
        let place = self.alloca(ty, Facts::plain(size, 8, Lifetime::Frame));
        if size > 8 {
            self.initialise(place);
        }
        // Each byte is zero, `a`, or one of two others. The ends are zero in either byte order.
        let (noise, ones) = (self.operand(Type::I64), 0x0001_0101_0101_0100);
        let bytes = self.with_constant(BinaryOp::And, noise, 0x61 * ones);
        let last = self.module.types.layout().byte_order().position(0, 8);
        let first = u128::from(self.choices.pick(LETTERS)) << (8 * last);
        let bytes = self.with_constant(BinaryOp::Or, bytes, first);
        self.store(bytes, place);
        place
    }

    fn string_length(&mut self) -> Value {
        let (ty, length) = (self.pointer_integer(), self.choices.between(0, LONGEST + 1));
        if self.choices.percent(30) {
            self.bounded(ty, LONGEST + 2)
        } else {
            self.integer(ty, length.into())
        }
    }

    /// Only its low byte counts.
    fn letter(&mut self) -> Value {
        let letter = u128::from(self.choices.pick(LETTERS));
        match self.choices.below(6) {
            0 => self.integer(Type::I32, 0),
            1 => self.integer(Type::I32, letter + 256),
            2 | 3 => {
                let noise = self.operand(Type::I32);
                self.with_constant(BinaryOp::And, noise, !0x9e)
            }
            _ => self.integer(Type::I32, letter),
        }
    }

    /// Whether a pointer is null, or else how far it is from `start`.
    fn position_in(&mut self, start: Value, found: Value) -> Value {
        let (null, ty) = (self.integer(Type::Ptr, 0), self.pointer_integer());
        let is_null = self.emit(Op::Compare(Predicate::Eq), Type::BOOL, &[found, null]);
        if self.choices.percent(40) {
            return is_null;
        }
        let addresses = [found, start].map(|it| self.emit(Op::Cast(CastOp::PtrToInt), ty, &[it]));
        let (offset, none) =
            (self.emit(Op::Binary(BinaryOp::Sub), ty, &addresses), self.constant(ty));
        self.emit(Op::Select, ty, &[is_null, none, offset])
    }

    fn call_string_function(&mut self, function: StringFunction, arguments: &[Value]) -> Value {
        let (name, declared) =
            (<&str>::from(function), function.signature(false, &self.module.types));
        let parameters = arguments.iter().map(|&it| self.type_of(it).into()).collect();
        let (ty, types) = (declared.result.ty, &mut self.module.types);
        let op = Op::CallPointer(types.intern_signature(Signature { parameters, ..declared }));
        let known = self.module.globals.iter().find(|it| it.1.name == name).map(|it| it.0);
        let global =
            known.unwrap_or_else(|| self.module.declare(name, declared, Default::default()));
        let callee = self.body.function.constant(Op::Global(global), Type::Ptr);
        self.emit(op, ty, &[arguments, &[callee]].concat())
    }
}

//! Whether an annotation suits the value or the instruction that it is on. An edit that changes a
//! type or a signature may leave one that does not.

use super::{Annotation, Meaning, Piece, Promise, Slot, Spelling};
use crate::{Builtin, Function, Linkage, Module, Op, Type, Types, Value};

/// A function or an instruction, as its annotations see it.
struct Subject<'a> {
    types: &'a Types,
    function: &'a Function,
    instruction: Option<Value>,
}

impl Subject<'_> {
    fn result(&self) -> Type {
        self.instruction.map_or(self.function.signature.result.ty, |value| self.function[value].ty)
    }

    fn op(&self) -> Option<Op> {
        self.instruction.map(|value| self.function[value].op)
    }

    fn parameter(&self, index: u32) -> Option<Type> {
        let (function, index) = (self.function, index as usize);
        match self.instruction {
            Some(value) => Some(function[*function[value].operands.get(index)?].ty),
            None => Some(function.signature.parameters.get(index)?.ty),
        }
    }

    fn takes(&self, annotation: &Annotation) -> bool {
        let has_operand = |piece: &Piece| match *piece {
            Piece::Operand(index) | Piece::Argument(index) => self.parameter(index).is_some(),
            _ => true,
        };
        let ty = match annotation.slot {
            Slot::Parameter(index) => self.parameter(index),
            Slot::Result => Some(self.result()).filter(|&ty| ty != Type::Void),
            Slot::Whole => return annotation.spelling.pieces.iter().all(has_operand),
            // That of a comparison must not follow the name of another operation.
            Slot::Variant => return !matches!(self.op(), Some(Op::Float(_))),
            Slot::Scope => return matches!(self.op(), Some(Op::Atomic(_))),
            Slot::Linkage => {
                return (annotation.text() == "private")
                    == (self.function.linkage == Linkage::Internal);
            }
            _ => Some(self.result()),
        };
        ty.is_some_and(|ty| match &annotation.meaning {
            Meaning::Promise(Promise::Tail) if annotation.text() == "musttail" => self.ends_call(),
            Meaning::LooseFloats if annotation.slot == Slot::Metadata => {
                ty.lane().is_float() && !matches!(self.op(), Some(Op::Vector(_)))
            }
            Meaning::Promise(promise) => self.can_promise(promise, ty),
            _ => true,
        })
    }

    /// LLVM wants one for each way that an instruction can go.
    fn takes_weights(&self, count: usize) -> bool {
        self.instruction.map(|value| &self.function[value]).is_none_or(|node| match node.op {
            Op::Jump | Op::Branch | Op::Switch => count == node.blocks.len(),
            Op::Select => count == 2,
            Op::Call(_) | Op::CallPointer(_) | Op::Invoke | Op::Opaque | Op::Builtin(_) => true,
            _ => false,
        })
    }

    fn can_promise(&self, promise: &Promise, ty: Type) -> bool {
        use Promise::*;
        match *promise {
            NoUndef => ty != Type::Void,
            Range { width, .. } => ty.lane().is_int() && ty.lane().bits() == width,
            NotInClasses(_) => self.types.is_of_floats(ty),
            Returned => ty == self.result(),
            Aligned(_) => ty.lane().is_pointer(),
            NonNull | Dereferenceable { .. } | Access(_) | NoAlias => ty.is_pointer(),
            Captures { .. } | Initializes(_) | DeadOnReturn | Writable => ty.is_pointer(),
            _ => true,
        }
    }

    /// Whether the function returns the instruction's result at once.
    fn ends_call(&self) -> bool {
        let function = self.function;
        let is_debug = |&value: &Value| function[value].op == Op::Builtin(Builtin::Hint);
        let mut rest =
            std::iter::successors(self.instruction, |&value| function.next(value)).skip(1);
        rest.find(|value| !is_debug(value)).is_some_and(|next| {
            let is_result = |&it: &Value| {
                Some(it) == self.instruction || matches!(function[it].op, Op::Undef | Op::Poison)
            };
            function[next].op == Op::Return
                && function.signature.result.ty == self.result()
                && function[next].operands.iter().all(is_result)
        })
    }
}

impl Annotation {
    /// How many branch weights it gives, if that is what it is.
    fn branch_weight_count(&self) -> Option<usize> {
        let Spelling { pieces, nodes } = &self.spelling;
        self.text().starts_with("!prof").then_some(())?;
        let named = pieces.iter().find_map(|piece| match *piece {
            Piece::Node(index) => nodes.as_ref()?.get(index as usize),
            _ => None,
        });
        let texts = named.map_or(&pieces[..], |node| &node.pieces).iter();
        let text =
            String::from_iter(texts.map(|it| if let Piece::Text(text) = it { text } else { "" }));
        let (_, weights) = text.split_once("\"branch_weights\"")?;
        Some(weights.split(',').filter(|operand| operand.trim_start().starts_with('i')).count())
    }
}

/// Whether all the annotations of an instruction, or with `None` of the function, suit it.
#[inline]
pub(crate) fn all_fit(types: &Types, function: &Function, instruction: Option<Value>) -> bool {
    let annotations = instruction.map_or(&function.annotations, |it| &function[it].annotations);
    annotations.iter().all(|annotation| Subject { types, function, instruction }.takes(annotation))
}

impl Module {
    /// Drops the annotations that no longer suit what they are on.
    pub fn drop_misfits(&mut self) {
        let types = &self.types;
        for function in self.functions.values_mut() {
            let annotated =
                function.all_instructions().filter(|&it| !function[it].annotations.is_empty());
            for instruction in Vec::from_iter([None].into_iter().chain(annotated.map(Some))) {
                let mut kept = function.annotations_of(instruction).clone();
                let subject = Subject { types, function, instruction };
                kept.retain(|it| {
                    subject.takes(it)
                        && it.branch_weight_count().is_none_or(|it| subject.takes_weights(it))
                });
                *function.annotations_of(instruction) = kept;
            }
        }
    }
}

//! Prints calls, and the operations that are spelt as calls. `spelling` gives their names.

use smallvec::SmallVec;

use super::Printer;
use super::instruction::Body;
use crate::annotation::Slot;
use crate::float::FloatOp;
use crate::text::spelling::{self, float};
use crate::{Builtin, Flags, FunctionId, Node, Op, Parameter, Type};

/// The declared function that an operation is spelt as a call of.
pub(super) enum DeclaredCallee {
    Intrinsic,
    Constrained,
    Library(String),
}

impl Printer<'_> {
    pub(super) fn call(&mut self, body: &Body, node: &Node, callee: FunctionId) {
        let callee = self.module.functions.get(callee);
        let passed_as = |ty, declared: Option<&Parameter>| Parameter {
            ty,
            attributes: declared.map(|parameter| parameter.attributes).unwrap_or_default(),
        };
        self.before(&node.annotations, Slot::Tail);
        self.opcode("call", node);
        callee.iter().for_each(|callee| self.before(&callee.annotations, Slot::Convention));
        let result = passed_as(node.ty, callee.map(|callee| &callee.signature.result));
        self.result(&result, &node.annotations);
        callee.iter().for_each(|callee| self.variadic_type(&callee.signature));
        self.symbol(callee.map_or("<missing>", |callee| &callee.name));
        self.text("(");
        self.list(node.operands.iter().enumerate(), |printer, (index, &operand)| {
            let declared = callee.and_then(|callee| callee.signature.parameters.get(index));
            printer.argument(
                body,
                &passed_as(body.type_of(operand), declared),
                operand,
                (&node.annotations, index as u32),
            );
        });
        self.text(")");
        self.after(" ", &node.annotations, Slot::Function);
    }

    /// How the flags of an operation on floats ask for it to be spelt, if it can be.
    pub(super) fn other_spelling(&self, body: &Body, node: &Node) -> Option<DeclaredCallee> {
        if float::is_constrained(body.function, node) {
            Some(DeclaredCallee::Constrained)
        } else if node.flags.contains(Flags::LIBRARY) {
            float::library_name(self.module, body.function, node).map(DeclaredCallee::Library)
        } else {
            None
        }
    }

    /// Prints an operation that is always spelt as a call.
    pub(super) fn intrinsic(&mut self, body: &Body, node: &Node) {
        let library = spelling::library_name(node.op, node.ty);
        let callee =
            library.map_or(DeclaredCallee::Intrinsic, |it| DeclaredCallee::Library(it.into()));
        self.declared_call(body, node, callee)
    }

    /// Prints an operation as a call, and notes its declaration.
    pub(super) fn declared_call(&mut self, body: &Body, node: &Node, callee: DeclaredCallee) {
        let is_marker =
            matches!(node.op, Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd));
        let has_size = is_marker && self.release.sizes_lifetimes();
        let immediates = self.immediates(node, &callee);
        let predicate_before = |index| spelling::predicate_argument(node.op).filter(|_| index == 2);

        self.before(&node.annotations, Slot::Tail);
        self.text("call ");
        if !node.flags.is_empty() && self.module.types.is_of_floats(node.ty) {
            self.flags(node.flags & Flags::FAST_MATH);
        }
        self.before(&node.annotations, Slot::Result);
        let start = self.out.len();
        self.ty(node.ty);
        self.text(" @");
        match callee {
            DeclaredCallee::Intrinsic => self.intrinsic_name(body, node),
            DeclaredCallee::Constrained => self.constrained_name(body, node),
            DeclaredCallee::Library(name) => self.text(&name),
        }
        let arguments_start = self.out.len();
        self.text(if has_size { "(i64, " } else { "(" });
        self.list((0..).zip(&node.operands), |printer, (index, &operand)| {
            printer.text(predicate_before(index).map_or("", |_| "metadata, "));
            printer.type_of(body, operand);
        });
        immediates.iter().for_each(|(ty, _)| put!(self, ", {ty}"));
        self.text(")");
        if !self.declarations.contains(&self.out[start..]) {
            self.declarations.insert(self.out[start..].to_owned());
        }

        self.out.truncate(arguments_start);
        self.text(if has_size { "(i64 -1, " } else { "(" });
        self.list((0..).zip(&node.operands), |printer, (index, &operand)| {
            if let Some(word) = predicate_before(index) {
                put!(printer, "metadata !\"{word}\", ");
            }
            let plain = body.type_of(operand).into();
            printer.argument(body, &plain, operand, (&node.annotations, index));
        });
        immediates.iter().for_each(|(ty, value)| put!(self, ", {ty} {value}"));
        self.text(")");
        self.after(" ", &node.annotations, Slot::Function);
    }

    /// The type and the text of each argument that follows the operands.
    fn immediates(&self, node: &Node, callee: &DeclaredCallee) -> Vec<(&'static str, String)> {
        match callee {
            DeclaredCallee::Library(_) => Vec::new(),
            DeclaredCallee::Intrinsic => {
                let flag = spelling::flag_argument(node.op);
                Vec::from_iter(flag.map(|flag| ("i1", node.flags.contains(flag).to_string())))
            }
            DeclaredCallee::Constrained => {
                let stated = |slot| node.annotations.at(slot).next().map(|it| it.text());
                let first = match node.op {
                    Op::FloatCompare(predicate) => Some(predicate.into()),
                    op => (float::takes_rounding(op) == Some(true))
                        .then(|| stated(Slot::Rounding).unwrap_or("round.tonearest")),
                };
                let words =
                    first.into_iter().chain(stated(Slot::Exceptions).or(Some("fpexcept.ignore")));
                words.map(|word| ("metadata", format!("!\"{word}\""))).collect()
            }
        }
    }

    fn intrinsic_name(&mut self, body: &Body, node: &Node) {
        spelling::callee(node.op, self.release)
            .into_iter()
            .flatten()
            .for_each(|part| self.text(part));
        self.after("", &node.annotations, Slot::Variant);
        self.mangled_types(body, node);
    }

    fn constrained_name(&mut self, body: &Body, node: &Node) {
        let name = if let Op::Float(op) = node.op { op.into() } else { "fcmp" };
        put!(self, "llvm.{}{name}", float::CONSTRAINED);
        self.after("", &node.annotations, Slot::Variant);
        if node.op == Op::Float(FloatOp::Powi) {
            self.text(".");
            self.mangled_type(node.ty, Type::I8);
        } else {
            self.mangled_types(body, node);
        }
    }

    fn mangled_types(&mut self, body: &Body, node: &Node) {
        let types: SmallVec<[Type; 4]> =
            node.operands.iter().map(|&value| body.type_of(value)).collect();
        for ty in spelling::mangled_types(&self.module.types, node.op, node.ty, &types) {
            let operand = node.operands.iter().rfind(|&&operand| body.type_of(operand) == ty);
            let pointee = operand.and_then(|operand| body.pointees.get(operand));
            self.text(".");
            self.mangled_type(ty, *pointee.unwrap_or(&Type::I8));
        }
    }

    /// A type as it is spelt in an intrinsic's name. Only an old release spells out the pointee.
    fn mangled_type(&mut self, ty: Type, pointee: Type) {
        match ty {
            Type::Vector(shape) => {
                self.last_number(if shape.scalable { "nxv" } else { "v" }, shape.count.into());
                self.mangled_type(shape.lane(), pointee);
            }
            Type::Ptr | Type::PtrIn(_) => {
                self.last_number("p", ty.address_space().0);
                if self.release.has_typed_pointers() {
                    self.mangled_type(pointee, Type::I8);
                }
            }
            Type::Float(format) => self.text(float::mangled(format)),
            Type::Aggregate(_) => self.mangled_aggregate(ty),
            _ => self.ty(ty),
        }
    }
}

//! Opaque instructions: calls of inline assembly, and of intrinsics that have no operation here.
//!
//! Such an instruction is an [`Op::Opaque`] with typed operands. One annotation holds its text and
//! its [`OpaqueCallee`], and stays for as long as the instruction does. It is valid only with the types
//! and the scalar constants that it was written with, since LLVM may require any of them.

mod assembly;
pub(crate) mod families;
mod markers;
mod probe;
pub(crate) mod transfers;

use std::sync::Arc;

pub use self::assembly::AssemblyOutput;
pub(crate) use self::assembly::idle_outputs;
pub use self::probe::{ConstantVectors, IntrinsicOracle, Probe, ProbeArgument, Unanswered};
use crate::annotation::{Annotation, Meaning, Piece, Slot, Spelling};
use crate::{Function, Module, Node, Op, Release, Type, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpaqueCallee {
    pub kind: CalleeKind,
    pub result: Expected,
    pub arguments: Box<[Expected]>,
    /// Those of assembly. An intrinsic has none.
    pub constraints: Box<str>,
    /// For one that is variadic, the number of arguments that it declares.
    pub declared: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CalleeKind {
    /// `stem` is the name without its mangled types.
    Intrinsic {
        name: Box<str>,
        stem: Box<str>,
    },
    Assembly,
    /// Assembly that runs no instruction but `nop`, with what each of its outputs holds.
    IdleAssembly(Box<[AssemblyOutput]>),
}

/// What must stand in one place of an opaque instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Value(Type),
    /// Edits keep the types of aggregates, whose handles differ among modules.
    Aggregate,
    Constant(Type, u128),
    /// It is in the text, and is no operand.
    Metadata,
}

impl Expected {
    pub(crate) fn of_type(ty: Type) -> Expected {
        if ty.is_aggregate() { Expected::Aggregate } else { Expected::Value(ty) }
    }

    /// What keeps an operand as it is.
    pub(crate) fn of_operand(operand: &Node) -> Expected {
        match operand.op {
            Op::Constant(bits) if operand.ty.is_number() => Expected::Constant(operand.ty, bits),
            _ => Expected::of_type(operand.ty),
        }
    }
}

impl OpaqueCallee {
    /// A call of what is spelt as `text`, on values of `function`.
    pub fn call(
        kind: CalleeKind,
        text: &str,
        function: &Function,
        ty: Type,
        operands: &[Value],
    ) -> Node {
        let mut pieces = vec![Piece::Text(format!("{text}(").into())];
        for index in 0..operands.len() as u32 {
            pieces.extend((index > 0).then(|| Piece::Text(", ".into())));
            pieces.push(Piece::Argument(index));
        }
        pieces.push(Piece::Text(")".into()));
        let arguments = operands.iter().map(|&it| Expected::of_operand(&function[it])).collect();
        let callee = OpaqueCallee {
            kind,
            result: Expected::of_type(ty),
            arguments,
            constraints: "".into(),
            declared: None,
        };
        let annotation = Annotation {
            slot: Slot::Callee,
            meaning: Meaning::Callee(Arc::new(callee)),
            since: Release::OLDEST,
            spelling: Spelling { pieces: pieces.into(), nodes: None },
        };
        Node {
            annotations: [annotation].into_iter().collect(),
            ..Node::new(Op::Opaque, ty, operands)
        }
    }

    /// Whether it may depend on the length of SVE's vectors, whatever its types are.
    pub fn is_of_sve(&self) -> bool {
        self.intrinsic().is_some_and(|stem| stem.starts_with("llvm.aarch64.sve."))
    }

    /// For a message.
    pub fn name(&self) -> &str {
        self.intrinsic().unwrap_or("inline asm")
    }

    /// The name of an intrinsic, without its mangled types.
    pub fn intrinsic(&self) -> Option<&str> {
        if let CalleeKind::Intrinsic { stem, .. } = &self.kind { Some(stem) } else { None }
    }

    /// By operand, what must stand there.
    pub fn operands(&self) -> impl Iterator<Item = Expected> + Clone {
        self.arguments.iter().copied().filter(|&it| it != Expected::Metadata)
    }

    pub(crate) fn accepts(&self, function: &Function, node: &Node) -> bool {
        let fits = |(expected, &operand)| {
            let operand: &Node = &function[operand];
            [Expected::of_operand(operand), Expected::of_type(operand.ty)].contains(&expected)
        };
        self.result == Expected::of_type(node.ty)
            && self.operands().count() == node.operands.len()
            && self.operands().zip(&node.operands).all(fits)
    }
}

impl Node {
    /// What an opaque instruction calls.
    #[inline]
    pub fn opaque_callee(&self) -> Option<&Arc<OpaqueCallee>> {
        self.annotations.iter().find_map(|annotation| match &annotation.meaning {
            Meaning::Callee(callee) => Some(callee),
            _ => None,
        })
    }
}

impl Function {
    pub fn opaque_callees(&self) -> impl Iterator<Item = &OpaqueCallee> {
        self.all_instructions().filter_map(|value| Some(&**self[value].opaque_callee()?))
    }
}

impl Module {
    pub fn opaque_callees(&self) -> impl Iterator<Item = &OpaqueCallee> {
        self.functions.values().flat_map(Function::opaque_callees)
    }
}

//! `invoke`, `landingpad` and a function's personality.

use super::body::Body;
use super::lexer::{Kind, Token, tokens};
use super::{Parser, Result, unsupported};
use crate::annotation::{Annotation, Slot};
use crate::{Node, Op, Type, Value};

/// The personalities of funclets and of WebAssembly, under which LLVM takes no landing pad.
const FUNCLET_PERSONALITIES: [&str; 7] = [
    "_except_handler3",
    "_except_handler4",
    "__C_specific_handler",
    "__CxxFrameHandler3",
    "__CxxFrameHandler4",
    "ProcessCLRException",
    "__gxx_wasm_personality_v0",
];

impl Parser<'_> {
    /// Reads a personality, if one is next, in a heading that ends at the offset `end`. It is kept
    /// by its name alone, so that the function need not be in the subset.
    pub(super) fn personality(&mut self, end: usize) -> Result<()> {
        let start = self.cursor.token.start;
        if !self.cursor.eat_word("personality") {
            return Ok(());
        }
        while self.cursor.token.kind != Kind::Metadata && self.cursor.token.start < end {
            self.cursor.skip_group()?;
        }
        let mut all = tokens(self.cursor.source, start, self.cursor.token.start);
        let name = all.find(|token| token.kind == Kind::Global).map(|token| token.name());
        let name = name.unwrap_or_default();
        if !FUNCLET_PERSONALITIES.contains(&&*name) && !name.starts_with("llvm.") {
            self.pending.push(Annotation::personality(&name));
        }
        Ok(())
    }
}

impl<'a> Body<'_, 'a> {
    /// Reads the rest of an `invoke`, and gives its call.
    pub(super) fn invoke(&mut self, opcode: Token<'a>) -> Result<Option<Value>> {
        self.require_personality(opcode)?;
        let call = self.call(Token { text: "call", ..opcode })?;
        self.cursor.expect_word("to")?;
        let normal = self.label()?;
        self.cursor.expect_word("unwind")?;
        let mut edges =
            Node::new(Op::Invoke, Type::Void, &[]).with_blocks(&[normal, self.label()?]);
        self.trailer()?;
        // A plain call does not take the weights of two edges.
        let is_weights = |it: &mut Annotation| (it.slot, it.name()) == (Slot::Metadata, "!prof");
        edges.annotations = self.pending.extract_if(.., is_weights).collect();
        self.emit(edges);
        Ok(call)
    }

    pub(super) fn landing_pad(&mut self, opcode: Token) -> Result<Node> {
        self.require_personality(opcode)?;
        let (ty, is_cleanup) = (self.value_type()?, self.cursor.eat_word("cleanup"));
        let mut pad = Node::new(Op::LandingPad { is_cleanup }, ty, &[]);
        while self.cursor.eat_word("catch") || self.cursor.eat_word("filter") {
            let clause = self.typed_operand()?;
            let Node { op, ty, .. } = self.function[clause];
            if !op.is_constant() || ty != Type::Ptr && !ty.is_aggregate() {
                return unsupported(self.at, "clause of a landing pad that is not one symbol");
            }
            pad.operands.push(clause);
        }
        Ok(pad)
    }

    pub(super) fn resume(&mut self, opcode: Token) -> Result<Node> {
        self.require_personality(opcode)?;
        Ok(Node::new(Op::Resume, Type::Void, &[self.typed_operand()?]))
    }

    fn require_personality(&self, opcode: Token) -> Result<()> {
        match self.function.personality() {
            Some(_) => Ok(()),
            None => unsupported(opcode.start, "exceptions without landing pads"),
        }
    }
}

//! Reads a call of inline assembly or of an intrinsic as an opaque instruction, if the IR has no
//! operation for it.

use std::sync::Arc;

use super::attributes::Found;
use super::body::Body;
use super::lexer::{Kind, Token, tokens};
use super::spelling::Speller;
use super::{Result, call, recover, unsupported};
use crate::annotation::{Annotation, Meaning, Piece, Promise, Slot};
use crate::opaque::{CalleeKind, Expected, OpaqueCallee, idle_outputs};
use crate::text::spelling;
use crate::{Extension, Node, Op, Spaces, Type, Value, text};

/// The IR has all the forms that LLVM allows of its own intrinsics, but only some of SVE's.
fn may_be_opaque(name: &str) -> bool {
    name.strip_prefix("llvm.").is_some_and(|name| match spelling::intrinsic(call::stem(name)) {
        Some(Op::Vector(op)) => op.is_sve_intrinsic(),
        op => op.is_none(),
    })
}

impl<'a> Body<'_, 'a> {
    /// Reads a call whose first word has been taken.
    pub fn any_call(&mut self, first: Token<'a>) -> Result<Option<Value>> {
        let start = self.cursor.token;
        let stop = match recover(self.call(first))? {
            Ok(value) => return Ok(value),
            Err(stop) => stop,
        };
        self.cursor.token = start;
        self.pending.clear();
        self.opaque_call(first)?.map(Some).ok_or(stop)
    }

    /// `None` if the callee cannot be opaque.
    fn opaque_call(&mut self, first: Token<'a>) -> Result<Option<Value>> {
        if first.text != "call" {
            let tail = Meaning::Promise(Promise::Tail);
            let meaning = if first.text == "notail" { Meaning::Hint } else { tail };
            self.pending.push(Annotation::new(Slot::Tail, meaning, first.text));
            self.cursor.take();
        }
        let flags = self.flags();
        let (leading, ty) = (self.attributes(Slot::Result)?, self.result_type()?);
        let declared = self.declared_parameters()?;
        let (token, mut text) = (self.cursor.take(), self.spelling());
        let mut strings = Vec::new();
        match (token.kind, token.text) {
            (Kind::Global, name) if may_be_opaque(name) => text.text(&text::symbol(&token.name())),
            (Kind::Word, "asm") => {
                while self.cursor.token.kind == Kind::Word {
                    self.cursor.take();
                }
                strings.push(self.cursor.expect_kind(Kind::String, "the assembly's text")?.name());
                self.cursor.expect(b',')?;
                strings.push(self.cursor.expect_kind(Kind::String, "its constraints")?.name());
                text.copy(self, token, self.cursor.token.start);
            }
            _ => return Ok(None),
        }
        self.keep_attributes(leading, Slot::Result)?;
        let (arguments, operands) = self.opaque_arguments(&mut text)?;
        self.attributes(Slot::Function).map(|found| self.pending.extend(found.annotations))?;
        self.refuse_bundles()?;
        if text.names_symbol {
            return unsupported(token.start, "metadata that names a value");
        }
        let kind = match &strings[..] {
            [template, constraints] => self.assembly(template, constraints, ty, &operands),
            _ => {
                let name = token.name();
                CalleeKind::Intrinsic { stem: call::stem(&name).into(), name: name.into() }
            }
        };
        let (result, constraints) =
            (Expected::of_type(ty), strings.pop().unwrap_or_default().into());
        let callee = OpaqueCallee { kind, result, arguments, constraints, declared };
        text.since = crate::Release::OLDEST;
        let text = text.into_annotation(Slot::Callee, Meaning::Callee(Arc::new(callee)));
        let node = Node::new(Op::Opaque, ty, &operands).with_flags(flags);
        Ok(Some(self.emit(Node { annotations: [text].into_iter().collect(), ..node })))
    }

    /// Passes over any function type, and counts its parameters if it is variadic.
    fn declared_parameters(&mut self) -> Result<Option<usize>> {
        let start = self.cursor.token.start;
        self.cursor.skip_arguments()?;
        let (mut depth, mut commas) = (0, 0);
        for token in tokens(self.cursor.source, start, self.cursor.token.start) {
            depth += token.nesting();
            match token.kind {
                Kind::Mark(b',') if depth == 1 => commas += 1,
                Kind::Word if depth == 1 && token.text == "..." => return Ok(Some(commas)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn opaque_arguments(&mut self, text: &mut Speller) -> Result<(Box<[Expected]>, Vec<Value>)> {
        let (mut arguments, mut operands) = (Vec::new(), Vec::new());
        self.cursor.expect(b'(')?;
        text.text("(");
        while self.cursor.more(arguments.len(), b')')? {
            text.text(if arguments.is_empty() { "" } else { ", " });
            let first = self.cursor.token;
            if self.cursor.eat_word("metadata") {
                while !matches!(self.cursor.token.kind, Kind::Mark(b',' | b')') | Kind::End) {
                    self.cursor.skip_group()?;
                }
                text.copy(self, first, self.cursor.token.start);
                arguments.push(Expected::Metadata);
                continue;
            }
            let (ty, index) = (self.value_type()?, operands.len() as u32);
            let found = self.attributes(Slot::Parameter(index))?;
            self.keep_attributes(found, Slot::Parameter(index))?;
            let operand = self.operand(ty)?;
            text.gap(Piece::Argument(index));
            arguments.push(Expected::of_operand(&self.function[operand]));
            operands.push(operand);
        }
        text.text(")");
        Ok((arguments.into(), operands))
    }

    /// There is no signature to hold any of them, so all become annotations.
    fn keep_attributes(&mut self, found: Found, slot: Slot) -> Result<()> {
        let passing = found.modelled;
        if passing.inreg || passing.byval.or(passing.sret).is_some() {
            return unsupported(self.at, "`inreg`, `byval` or `sret` on an intrinsic");
        }
        let extension = match passing.extension {
            Extension::None => None,
            Extension::Sign => Some("signext"),
            Extension::Zero => Some("zeroext"),
        };
        self.pending.extend(extension.map(|word| Annotation::new(slot, Meaning::Hint, word)));
        self.pending.extend(found.into_annotations(slot));
        Ok(())
    }

    fn assembly(
        &self,
        template: &str,
        constraints: &str,
        ty: Type,
        operands: &[Value],
    ) -> CalleeKind {
        let results = match ty {
            Type::Void => Vec::new(),
            Type::Aggregate(_) => self.module.types.members(ty).map(|(member, _)| member).collect(),
            _ => vec![ty],
        };
        let operands = Vec::from_iter(operands.iter().map(|&operand| self.function[operand].ty));
        // On AMDGPU a `;` starts a comment.
        let is_gpu = self.module.types.layout().spaces() == Spaces::Gpu;
        let template = &template.replace(';', if is_gpu { "//" } else { ";" });
        idle_outputs(template, constraints, &results, &operands)
            .map_or(CalleeKind::Assembly, CalleeKind::IdleAssembly)
    }
}

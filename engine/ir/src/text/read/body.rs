//! A function's body: its blocks, the names in it, and its operands.
//!
//! A value that is used before it is defined gets a placeholder, which is replaced at the end.
//! After an unsupported construct the rest is still read for mistakes, but names go unchecked,
//! since those that the construct defined are unknown.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::constant::{Form, Literal};
use super::lexer::{Kind, Token};
use super::survey::Extent;
use super::types::word_type;
use super::{Parser, Result, Stop, error, recover, unsupported};
use crate::annotation::{Annotation, Annotations, Meaning, Promise, Slot};
use crate::text::spelling::FLAGS;
use crate::validate::{OUTSIDE_SUBSET, check_function};
use crate::{
    Block, Builder, Function, FunctionId, Node, Op, Position, Signature, Type, Value, ownership,
};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Name<'a> {
    Number(u64),
    Text(Cow<'a, [u8]>),
}

impl<'a> Name<'a> {
    fn of(token: Token<'a>) -> Name<'a> {
        match token.text.parse() {
            Ok(number) if !token.quoted => Name::Number(number),
            _ => Name::Text(token.bytes()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Local {
    Value(Value),
    Block(Block),
}

/// The parser while it is within a function.
pub(super) struct Body<'p, 'a> {
    parser: &'p mut Parser<'a>,
    pub function: Function,
    /// Where instructions go.
    pub position: Position,
    /// The offset of the current instruction.
    pub at: usize,
    /// The pointer and the size of each lifetime marker that has both.
    pub marker_sizes: Vec<(Value, Option<u128>)>,
    locals: FxHashMap<Name<'a>, Local>,
    /// The first use of each name that is not defined yet.
    undefined: FxHashMap<Name<'a>, Token<'a>>,
    replacements: SecondaryMap<Value, Option<Value>>,
    offsets: SecondaryMap<Value, usize>,
    layout: Vec<Block>,
    next_number: u64,
    failure: Option<Box<Stop>>,
    pub checks_names: bool,
}

impl<'a> Deref for Body<'_, 'a> {
    type Target = Parser<'a>;

    fn deref(&self) -> &Parser<'a> {
        self.parser
    }
}

impl<'a> DerefMut for Body<'_, 'a> {
    fn deref_mut(&mut self) -> &mut Parser<'a> {
        self.parser
    }
}

impl<'a> Parser<'a> {
    /// Reads the body of a function, or only checks it if its heading is outside the subset.
    pub(super) fn body(
        &mut self,
        id: Option<FunctionId>,
        parameters: &[Option<Token<'a>>],
        extent: &Extent<'a>,
    ) -> Result<()> {
        let Some(open) = extent.body else {
            return error(extent.first.start, "this function has no body");
        };
        self.cursor.token = open;
        self.cursor.take();
        let function = match id {
            Some(id) => self.module.functions[id].clone(),
            None => Function::new("", Signature::new(&[], Type::Void)),
        };
        let mut body = Body::new(self, function, id.is_some());
        for (&name, value) in parameters.iter().zip(body.function.parameters()) {
            body.define(name, Local::Value(value))?;
        }
        body.blocks()?;
        body.expect_end(extent)?;
        if let Some(id) = id {
            self.module.functions[id] = body.finish(extent.first.start)?;
        }
        Ok(())
    }
}

impl<'p, 'a> Body<'p, 'a> {
    fn new(parser: &'p mut Parser<'a>, function: Function, checks_names: bool) -> Self {
        Body {
            position: Position::End(function.entry()),
            at: parser.cursor.token.start,
            parser,
            function,
            marker_sizes: Vec::new(),
            locals: FxHashMap::default(),
            undefined: FxHashMap::default(),
            replacements: SecondaryMap::new(),
            offsets: SecondaryMap::new(),
            layout: Vec::new(),
            next_number: 0,
            failure: None,
            checks_names,
        }
    }

    fn blocks(&mut self) -> Result<()> {
        loop {
            self.start_block()?;
            while !self.statement()? {}
            while self.cursor.eat_word("uselistorder") {
                self.skip_instruction()?;
            }
            if self.cursor.eat(b'}') {
                return Ok(());
            } else if self.cursor.token.kind == Kind::End || self.cursor.word() == "define" {
                return self.cursor.expected("the `}` that ends the function");
            }
        }
    }

    fn start_block(&mut self) -> Result<()> {
        self.at = self.cursor.token.start;
        let label = (self.cursor.token.kind == Kind::Label).then(|| self.cursor.take());
        let name = label
            .filter(|label| !label.text.is_empty())
            .map_or(Name::Number(self.next_number), Name::of);
        let block = match self.locals.get(&name) {
            Some(&Local::Block(awaited)) => awaited,
            _ if self.layout.is_empty() => self.function.entry(),
            _ => self.function.add_block(),
        };
        self.layout.push(block);
        self.position = Position::End(block);
        self.define(label, Local::Block(block))
    }

    /// Reads an instruction, and says whether it ends its block.
    fn statement(&mut self) -> Result<bool> {
        while self.cursor.token.kind == Kind::Hash {
            self.at = self.cursor.token.start;
            self.debug_record()?;
        }
        self.pending.clear();
        self.at = self.cursor.token.start;
        let name = (self.cursor.token.kind == Kind::Local).then(|| self.cursor.take());
        if name.is_some() {
            self.cursor.expect(b'=')?;
        } else if self.cursor.token.kind == Kind::Label || self.cursor.at(b'}') {
            return error(
                self.at,
                "the block before this has no terminator, such as `br` or `ret`",
            );
        }
        let opcode = self.cursor.token;
        let first_new = self.function.value_capacity();
        let read = recover(self.instruction().and_then(|value| self.trailer().map(|_| value)))?;
        if let Ok(Some(value)) = read {
            self.annotate(value, first_new);
        }
        match read {
            Ok(Some(value)) if self.function[value].ty != Type::Void => {
                self.define(name, Local::Value(value))?
            }
            Ok(_) if name.is_some() => {
                return error(self.at, "this instruction gives no value to name");
            }
            Ok(_) => {}
            Err(stop) => {
                self.failure.get_or_insert(stop);
                self.checks_names = false;
                self.cursor.token = opcode;
                self.skip_instruction()?;
            }
        }
        // Without an end of line to go by, skipping may have passed the terminator.
        let passed_end =
            !self.checks_names && (self.cursor.token.kind == Kind::Label || self.cursor.at(b'}'));
        Ok(passed_end || super::instruction::is_terminator(opcode.text))
    }

    /// Gives an instruction what is pending, unless it only stands for an older value.
    fn annotate(&mut self, value: Value, first_new: usize) {
        let (node, pending) = (&mut self.function[value], &mut self.parser.pending);
        let is_constant =
            !node.op.is_instruction() || node.annotations.at(Slot::Constant).next().is_some();
        if pending.is_empty() || value.as_u32() < first_new as u32 || is_constant {
            return;
        }
        let is_promised = |it: &Annotation| {
            it.slot == Slot::Metadata
                && matches!(
                    it.promise(),
                    Some(Promise::Range { .. } | Promise::NonNull | Promise::Aligned(_))
                )
        };
        if !self.parser.module.release.broken_metadata_is_poison()
            && pending.iter().any(is_promised)
        {
            pending.push(Annotation::new(Slot::Implied, Meaning::Promise(Promise::NoUndef), ""));
        }
        node.annotations.extend(pending.drain(..));
    }

    /// As [`Parser::nested`].
    pub fn nested_in_body<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Passes over an instruction whose grammar is unknown, to where another may start.
    fn skip_instruction(&mut self) -> Result<()> {
        loop {
            let previous = self.cursor.token;
            self.cursor.skip_group()?;
            let token = self.cursor.token;
            let ends = match token.kind {
                Kind::End | Kind::Label | Kind::Mark(b'}') => true,
                Kind::Mark(b')' | b']' | b'>') => return self.cursor.expected("an operand"),
                Kind::Local => self.cursor.peek().kind == Kind::Mark(b'='),
                Kind::Word => {
                    let before = self.cursor.source[..token.start].trim_end_matches([' ', '\t']);
                    let continues = previous.kind == Kind::Mark(b',')
                        || (previous.kind == Kind::Word && takes_more(previous.text))
                        || FLAGS.iter().any(|flag| flag.0 == token.text)
                        || word_type(token.text).is_some()
                        || super::vocabulary::keyword(token.text).is_some()
                        || matches!(
                            token.text,
                            "align" | "noundef" | "signext" | "zeroext" | "inreg"
                        )
                        || matches!(token.text, "to" | "unwind" | "cleanup" | "catch" | "filter");
                    before.ends_with(['\n', '\r']) && !continues
                }
                _ => false,
            };
            if ends {
                return Ok(());
            }
        }
    }

    /// Gives a value or block its name, or else the next number.
    fn define(&mut self, token: Option<Token<'a>>, local: Local) -> Result<()> {
        if !self.checks_names {
            return Ok(());
        }
        let at = token.map_or(self.at, |token| token.start);
        let token = token.filter(|token| !token.text.is_empty());
        let name = token.map_or(Name::Number(self.next_number), Name::of);
        match (&name, token, local) {
            (&Name::Number(number), ..) if number < self.next_number => {
                return error(
                    at,
                    format!("numbers must rise: expected `%{}` or higher", self.next_number),
                );
            }
            (&Name::Number(number), ..) => self.next_number = number.saturating_add(1),
            (_, Some(token), Local::Value(value))
                if self.function[value].op.is_instruction() || self.layout.is_empty() =>
            {
                self.function.value_names.entry(value).or_insert(token.name().into_owned());
            }
            (_, Some(token), Local::Block(block)) => {
                self.function.block_names.insert(block, token.name().into_owned());
            }
            _ => {}
        }
        let Some(earlier) = self.locals.insert(name.clone(), local) else { return Ok(()) };
        match (self.undefined.remove(&name), earlier, local) {
            (None, ..) => error(at, "this name is already defined in the function"),
            (Some(first_use), Local::Value(placeholder), Local::Value(value)) => {
                self.replacements[placeholder] = Some(value);
                self.check_type(first_use, value, self.function[placeholder].ty)
            }
            _ if earlier == local => Ok(()),
            (Some(first_use), ..) => wrong_kind(first_use),
        }
    }

    fn check_type(&self, name: Token, value: Value, ty: Type) -> Result<()> {
        let actual = self.function[value].ty;
        if actual == ty {
            return Ok(());
        }
        error(
            name.start,
            format!(
                "`%{}` has type {}, not {}",
                name.text,
                self.describe(actual),
                self.describe(ty)
            ),
        )
    }

    /// What a name stands for. If it is not defined yet, `stand_in` makes something for it.
    fn local(&mut self, token: Token<'a>, stand_in: impl FnOnce(&mut Function) -> Local) -> Local {
        if !self.checks_names {
            return stand_in(&mut self.function);
        }
        match self.locals.entry(Name::of(token)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                self.undefined.insert(unknown.key().clone(), token);
                *unknown.insert(stand_in(&mut self.function))
            }
        }
    }

    pub fn block(&mut self) -> Result<Block> {
        let token = self.cursor.expect_kind(Kind::Local, "a block's `%name`")?;
        match self.local(token, |function| Local::Block(function.add_block())) {
            Local::Block(block) => Ok(block),
            Local::Value(_) => wrong_kind(token),
        }
    }

    pub fn operand(&mut self, ty: Type) -> Result<Value> {
        if self.cursor.token.kind != Kind::Local {
            return self.literal(ty).map(|literal| self.materialise(literal));
        }
        let token = self.cursor.take();
        let placeholder = |function: &mut Function| {
            Local::Value(function.create(Node::new(PLACEHOLDER, ty, &[])))
        };
        match self.local(token, placeholder) {
            Local::Value(value) => self.check_type(token, value, ty).map(|()| value),
            Local::Block(_) => wrong_kind(token),
        }
    }

    pub fn typed_operand(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.operand(ty)
    }

    /// Turns a constant into a value, with instructions at the current position if it needs any.
    pub fn materialise(&mut self, Literal { ty, form }: Literal) -> Value {
        let members: Vec<Value> = match form {
            Form::Leaf(op) => return self.function.constant(op, ty),
            Form::Wide(bits) => return self.function.wide_integer(ty, *bits),
            Form::Expression(op, flags, operands) => {
                let operands: Vec<Value> =
                    operands.into_iter().map(|part| self.materialise(part)).collect();
                return self.emit_constant(Node::new(op, ty, &operands).with_flags(flags));
            }
            Form::Bytes(bytes) => {
                bytes.iter().map(|&byte| self.function.integer(Type::I8, byte.into())).collect()
            }
            Form::Members(members) => {
                members.into_iter().map(|part| self.materialise(part)).collect()
            }
        };
        if ty.is_vector() {
            return self.vector_of(ty, members);
        }
        let zero = self.function.zero(ty);
        (0..).zip(members).fold(zero, |aggregate, (index, member)| {
            self.emit_constant(Node::new(Op::InsertValue(index), ty, &[aggregate, member]))
        })
    }

    pub fn emit_constant(&mut self, node: Node) -> Value {
        static MARK: LazyLock<Annotations> = LazyLock::new(|| {
            [Annotation::new(Slot::Constant, Meaning::Hint, "")].into_iter().collect()
        });
        self.emit(Node { annotations: MARK.clone(), ..node })
    }

    pub fn emit(&mut self, node: Node) -> Value {
        let mut builder = Builder::new(&mut self.function, self.position);
        let value = builder.push(node);
        self.position = builder.position;
        self.offsets[value] = self.at;
        value
    }

    /// The result of an instruction that only passes a value on.
    pub fn same_as(&mut self, value: Value) -> Value {
        let Node { op, ty, .. } = self.function[value];
        // One placeholder is never replaced by another.
        if op == PLACEHOLDER {
            self.emit(Node::new(Op::Cast(crate::CastOp::Bitcast), ty, &[value]))
        } else {
            value
        }
    }

    fn finish(mut self, start: usize) -> Result<Function> {
        if let Some(stop) = self.failure {
            return Err(stop);
        }
        if let Some(name) = self.undefined.values().min_by_key(|token| token.start) {
            return error(name.start, format!("`%{}` is not defined", name.text));
        }
        self.function.layout = std::mem::take(&mut self.layout);
        self.function.map_operands(|value| self.replacements[value].unwrap_or(value));
        self.aim_lifetime_markers();
        let ownership = |()| ownership::verify_function(&self.function, &self.module.types);
        match check_function(&self.module, &self.function).and_then(ownership) {
            Ok(()) => Ok(self.function),
            Err(fault) => {
                let placed = fault.instruction.filter(|&at| self.function[at].op.is_instruction());
                let at = placed.map_or(start, |value| self.offsets[value]);
                match OUTSIDE_SUBSET.contains(&fault.problem) {
                    true => unsupported(at, fault.problem),
                    false => error(at, fault.problem),
                }
            }
        }
    }
}

/// Stands for a value that is not defined yet. No real parameter has this index.
const PLACEHOLDER: Op = Op::Parameter(u32::MAX);

/// Whether a word cannot be the last of an instruction.
fn takes_more(word: &str) -> bool {
    matches!(word, "call" | "invoke" | "landingpad" | "resume" | "fence" | "cmpxchg" | "atomicrmw")
        || super::instruction::is_unsupported(word)
        || FLAGS.iter().any(|it| it.0 == word)
}

fn wrong_kind<T>(name: Token) -> Result<T> {
    error(name.start, format!("`%{}` is used both as a block and as a value", name.text))
}

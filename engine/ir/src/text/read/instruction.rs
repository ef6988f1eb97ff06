//! Instructions other than calls. Each opcode has one arm; types are left to the validator.

use std::collections::hash_map::Entry;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::body::Body;
use super::constant::Literal;
use super::lexer::Kind;
use super::{Parser, Result, error, unsupported};
use crate::annotation::Slot;
use crate::text::spelling::FLAGS;
use crate::{
    AggregateData, BinaryOp, Block, CastOp, Flags, Node, Op, Position, Type, Utility, Value,
};

/// Whether a word is one of LLVM's opcodes that are outside the subset.
pub(super) fn is_unsupported(word: &str) -> bool {
    const OPCODES: &str = "indirectbr callbr catchswitch catchpad catchret cleanuppad cleanupret";
    OPCODES.split(' ').any(|opcode| opcode == word)
}

pub(super) fn is_terminator(opcode: &str) -> bool {
    matches!(opcode, "br" | "switch" | "ret" | "unreachable" | "invoke" | "resume")
}

impl Parser<'_> {
    /// Reads any flags. The validator rejects those that do not belong.
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while let Some((_, flag)) = FLAGS.iter().find(|entry| entry.0 == self.cursor.word()) {
            flags |= *flag;
            self.cursor.take();
        }
        if flags.contains(Flags::INBOUNDS) { flags - Flags::NUSW } else { flags }
    }

    pub(super) fn predicate<P: FromStr>(&mut self, examples: &str) -> Result<P> {
        let Ok(predicate) = self.cursor.word().parse() else {
            return self.cursor.expected(&format!("a predicate, such as {examples}"));
        };
        self.cursor.take();
        Ok(predicate)
    }
}

/// A phi's operand, before any instructions are made for it.
#[derive(PartialEq)]
enum Incoming {
    Value(Value),
    Literal(Literal),
}

impl Body<'_, '_> {
    /// Reads an instruction from its opcode on, and gives the value that stands for it.
    pub fn instruction(&mut self) -> Result<Option<Value>> {
        let opcode = self.cursor.expect_kind(Kind::Word, "an instruction")?;
        if let "call" | "tail" | "musttail" | "notail" = opcode.text {
            return self.any_call(opcode);
        }
        if let Some(node) = self.vector_instruction(opcode.text, opcode.start)? {
            return Ok(Some(self.emit(node)));
        } else if let Some(node) = self.atomic_instruction(opcode.text)? {
            return Ok(Some(self.emit(node)));
        }
        let flags = self.flags();
        let node = match opcode.text {
            "icmp" => {
                let op = Op::Compare(self.predicate("`eq` or `slt`")?);
                let operands = self.alike_operands()?;
                Node::new(op, self.function[operands[0]].ty.with_lane(Type::BOOL), &operands)
            }
            "select" => {
                let operands = self.typed_operands::<3>()?;
                Node::new(Op::Select, self.function[operands[1]].ty, &operands)
            }
            "freeze" => {
                let value = self.typed_operand()?;
                Node::new(Op::Freeze, self.function[value].ty, &[value])
            }
            "phi" => self.phi()?,
            "extractvalue" => self.extract_value()?,
            "insertvalue" => self.insert_value()?,
            "alloca" => self.alloca()?,
            "invoke" => return self.invoke(opcode),
            "landingpad" => self.landing_pad(opcode)?,
            "resume" => self.resume(opcode)?,
            "va_arg" => {
                let list = self.typed_operand()?;
                self.cursor.expect(b',')?;
                Node::new(Op::Utility(Utility::NextArgument), self.value_type()?, &[list])
            }
            "ptrtoaddr" => {
                let pointer = self.typed_operand()?;
                self.cursor.expect_word("to")?;
                Node::new(Op::Utility(Utility::AddressOf), self.value_type()?, &[pointer])
            }
            "load" => {
                let ty = self.value_type()?;
                self.cursor.expect(b',')?;
                let address = self.typed_operand()?;
                Node::new(Op::Load { alignment: self.alignment_for(ty)? }, ty, &[address])
            }
            "store" => {
                let operands = self.typed_operands::<2>()?;
                let alignment = self.alignment_for(self.function[operands[0]].ty)?;
                Node::new(Op::Store { alignment }, Type::Void, &operands)
            }
            "getelementptr" => self.element_pointer()?,
            "br" => self.branch()?,
            "switch" => self.switch()?,
            "ret" => {
                let ty = self.result_type()?;
                let result = (ty != Type::Void).then(|| self.operand(ty)).transpose()?;
                Node::new(Op::Return, Type::Void, result.as_slice())
            }
            "unreachable" => Node::new(Op::Unreachable, Type::Void, &[]),
            word => match (word.parse::<BinaryOp>(), word.parse::<CastOp>()) {
                (Ok(op), _) if !op.is_intrinsic() => {
                    let operands = self.alike_operands()?;
                    Node::new(Op::Binary(op), self.function[operands[0]].ty, &operands)
                }
                (_, Ok(cast)) => {
                    let value = self.typed_operand()?;
                    self.cursor.expect_word("to")?;
                    let (is_typed, ty) = (self.cursor.word() != "ptr", self.value_type()?);
                    let is_idle = cast == CastOp::Bitcast && self.function[value].ty == ty;
                    if is_typed && is_idle && ty.is_pointer() {
                        return Ok(Some(self.same_as(value)));
                    }
                    Node::new(Op::Cast(cast), ty, &[value])
                }
                _ if is_unsupported(word) => return unsupported(opcode.start, word),
                _ => return error(opcode.start, format!("`{word}` is not an instruction")),
            },
        };
        Ok(Some(self.emit(node.with_flags(flags))))
    }

    /// `TYPE left, right`
    pub(super) fn alike_operands(&mut self) -> Result<[Value; 2]> {
        let left = self.typed_operand()?;
        self.cursor.expect(b',')?;
        Ok([left, self.operand(self.function[left].ty)?])
    }

    pub(super) fn typed_operands<const COUNT: usize>(&mut self) -> Result<[Value; COUNT]> {
        let mut operands = [self.typed_operand()?; COUNT];
        for operand in &mut operands[1..] {
            self.cursor.expect(b',')?;
            *operand = self.typed_operand()?;
        }
        Ok(operands)
    }

    fn alignment_for(&mut self, ty: Type) -> Result<u32> {
        Ok(self.trailer()?.unwrap_or(self.module.types.alignment(ty) as u32))
    }

    fn alloca(&mut self) -> Result<Node> {
        self.attributes(Slot::Function)?;
        let (mut ty, mut variable) = (self.sized_type()?, None);
        if self.cursor.at(b',')
            && self
                .cursor
                .peek()
                .text
                .strip_prefix('i')
                .is_some_and(|bits| bits.parse::<u32>().is_ok())
        {
            self.cursor.take();
            let (at, count) = (self.at, self.typed_operand()?);
            ty = match self.function.constant_bits(count).map(u64::try_from) {
                Some(Ok(1)) => ty,
                Some(Ok(length)) if !self.module.types.is_scalable(ty) => {
                    self.intern(AggregateData::Array { element: ty, length }, at)?
                }
                _ => {
                    variable = Some(count);
                    ty
                }
            };
        }
        let (alignment, space) = self.placement()?;
        let alignment = alignment.unwrap_or(self.module.types.alignments(ty).preferred as u32);
        let op =
            variable.map_or(Op::Alloca { ty, alignment }, |_| Op::DynamicAlloca { ty, alignment });
        Ok(Node::new(op, self.pointer_type(space, self.at)?, variable.as_slice()))
    }

    fn element_pointer(&mut self) -> Result<Node> {
        let mut node = Node::new(Op::ElementPointer(self.sized_type()?), Type::Ptr, &[]);
        while self.cursor.eat_operand_comma() {
            node.operands.push(self.typed_operand()?);
        }
        if let Some(&base) = node.operands.first() {
            node.ty = self.function[base].ty.lane().address_space().pointer();
        }
        if let Some(shape) =
            node.operands.iter().map(|&it| self.function[it].ty).find(|it| it.is_vector())
        {
            if crate::vector::Vector::new(node.ty, 1, false).is_none() {
                return unsupported(self.at, "vector of pointers in this address space");
            }
            node.ty = shape.with_lane(node.ty);
        }
        Ok(node)
    }

    fn phi(&mut self) -> Result<Node> {
        let mut phi = Node::new(Op::Phi, self.value_type()?, &[]);
        let mut entries = FxHashMap::default();
        let mut more = self.cursor.at(b'[');
        while more {
            let at = self.cursor.token.start;
            let (from, incoming) = self.phi_entry(phi.ty)?;
            match entries.entry(from) {
                Entry::Vacant(first) => {
                    phi.add_incoming(from, self.incoming_value(first.insert(incoming))?)
                }
                Entry::Occupied(first) if *first.get() == incoming || !self.checks_names => {}
                Entry::Occupied(_) => return error(at, "the phi has another value for this block"),
            }
            more = self.cursor.eat_operand_comma();
        }
        Ok(phi)
    }

    fn phi_entry(&mut self, ty: Type) -> Result<(Block, Incoming)> {
        self.cursor.expect(b'[')?;
        let incoming = match self.cursor.token.kind {
            Kind::Local => Incoming::Value(self.operand(ty)?),
            _ => Incoming::Literal(self.literal(ty)?),
        };
        self.cursor.expect(b',')?;
        let from = self.block()?;
        self.cursor.expect(b']').map(|()| (from, incoming))
    }

    /// A constant's instructions go to the entry block, which dominates every edge. They then
    /// run on every path, so they must not be able to trap.
    fn incoming_value(&mut self, incoming: &Incoming) -> Result<Value> {
        match incoming {
            Incoming::Value(value) => Ok(*value),
            Incoming::Literal(literal) if literal.divides() => {
                unsupported(self.at, "constant division in a phi")
            }
            Incoming::Literal(literal) => {
                let resume =
                    std::mem::replace(&mut self.position, Position::Start(self.function.entry()));
                let value = self.materialise(literal.clone());
                self.position = resume;
                Ok(value)
            }
        }
    }

    /// Reads a list of indices. Gives the node that extracts the member at the end of it, and
    /// each aggregate on the way there with the index that is taken in it.
    fn member_path(&mut self, mut aggregate: Value) -> Result<(Node, Vec<(Value, u32)>)> {
        self.cursor.expect(b',')?;
        let mut path = Vec::new();
        loop {
            let (at, ty) = (self.cursor.token.start, self.function[aggregate].ty);
            let index: u32 = self.cursor.count("an index")?;
            let Some((member, _)) = self.module.types.member(ty, index.into()) else {
                return error(at, format!("{} has no member {index}", self.describe(ty)));
            };
            path.push((aggregate, index));
            let extract = Node::new(Op::ExtractValue(index), member, &[aggregate]);
            if !self.cursor.eat_operand_comma() {
                return Ok((extract, path));
            }
            aggregate = self.emit(extract);
        }
    }

    fn extract_value(&mut self) -> Result<Node> {
        let aggregate = self.typed_operand()?;
        Ok(self.member_path(aggregate)?.0)
    }

    fn insert_value(&mut self) -> Result<Node> {
        let [outermost, mut member] = self.typed_operands()?;
        let (_, path) = self.member_path(outermost)?;
        let insert = |body: &Self, (aggregate, index): (Value, u32), member| {
            Node::new(Op::InsertValue(index), body.function[aggregate].ty, &[aggregate, member])
        };
        for &step in path[1..].iter().rev() {
            member = self.emit(insert(self, step, member));
        }
        Ok(insert(self, path[0], member))
    }

    pub(super) fn label(&mut self) -> Result<Block> {
        self.cursor.expect_word("label")?;
        self.block()
    }

    fn next_label(&mut self) -> Result<Block> {
        self.cursor.expect(b',')?;
        self.label()
    }

    fn branch(&mut self) -> Result<Node> {
        if self.cursor.word() == "label" {
            return Ok(Node::new(Op::Jump, Type::Void, &[]).with_blocks(&[self.label()?]));
        }
        let branch = Node::new(Op::Branch, Type::Void, &[self.typed_operand()?]);
        Ok(branch.with_blocks(&[self.next_label()?, self.next_label()?]))
    }

    fn switch(&mut self) -> Result<Node> {
        let mut switch = Node::new(Op::Switch, Type::Void, &[]);
        loop {
            switch.operands.push(self.typed_operand()?);
            switch.blocks.push(self.next_label()?);
            if switch.blocks.len() == 1 {
                self.cursor.expect(b'[')?;
            }
            if self.cursor.eat(b']') {
                return Ok(switch);
            }
        }
    }
}

//! Constants as they are spelt. In a function they become instructions; in an initialiser they
//! are folded to a [`Constant`].

use super::lexer::Kind;
use super::{Parser, Result, error, unsupported};
use crate::text::spelling::narrow_double;
use crate::{
    AggregateData, BinaryOp, CastOp, Constant, Flags, Global, Module, Op, Type, mask, sign_extend,
};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Literal {
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Form {
    /// An operation for which [`Op::is_constant`] holds.
    Leaf(Op),
    Bytes(Vec<u8>),
    Members(Vec<Literal>),
    Expression(Op, Flags, Vec<Literal>),
}

/// Words that start a constant outside the subset, besides the opcodes.
const UNSUPPORTED: [&str; 5] =
    ["blockaddress", "dso_local_equivalent", "no_cfi", "none", "ptrauth"];

/// An integer in LLVM's text, which wraps to its type.
pub(super) fn wrapping_integer(text: &str) -> Option<u128> {
    let (digits, radix) =
        text.strip_prefix("u0x").or(text.strip_prefix("s0x")).map_or((text, 10), |hex| (hex, 16));
    let magnitude = digits.strip_prefix('-').unwrap_or(digits);
    let value = magnitude.chars().try_fold(0u128, |value, digit| {
        Some(value.wrapping_mul(radix.into()).wrapping_add(digit.to_digit(radix)?.into()))
    })?;
    match text.as_bytes() {
        _ if magnitude.is_empty() => None,
        [b'-', ..] => Some(value.wrapping_neg()),
        // LLVM takes the highest set bit as the sign.
        [b's', ..] if value != 0 => Some(sign_extend(value, value.ilog2() + 1) as u128),
        _ => Some(value),
    }
}

fn float_bits(ty: Type, text: &str) -> Option<u128> {
    let double = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => text.parse::<f64>().ok().filter(|_| text.contains('.'))?.to_bits(),
    };
    if ty == Type::FLOAT { narrow_double(double).map(u128::from) } else { Some(double.into()) }
}

impl Parser<'_> {
    /// A constant of a type that has been read.
    pub(super) fn literal(&mut self, ty: Type) -> Result<Literal> {
        let token = self.cursor.token;
        let leaf = match (token.kind, token.text, ty) {
            (Kind::Word, "undef", _) => Some(Op::Undef),
            (Kind::Word, "poison", _) => Some(Op::Poison),
            (Kind::Word, "zeroinitializer", Type::Aggregate(_)) => Some(Op::Zero),
            (Kind::Word, "zeroinitializer", Type::Vector(_)) => Some(Op::Splat(0)),
            (Kind::Word, "splat" | "shufflevector", Type::Vector(_)) => {
                let form = Form::Leaf(self.nested(|parser| parser.splat(ty))?);
                return Ok(Literal { ty, form });
            }
            (Kind::Word, "zeroinitializer", _)
            | (Kind::Word, "null", Type::Ptr | Type::PtrIn(_)) => Some(Op::Constant(0)),
            (Kind::Word, "true" | "false", Type::BOOL) => {
                Some(Op::Constant((token.text == "true").into()))
            }
            (Kind::Number | Kind::Word, text, Type::Int(bits)) => {
                wrapping_integer(text).map(|value| Op::Constant(value & mask(bits.into())))
            }
            (Kind::Number, text, Type::Float(_)) => float_bits(ty, text).map(Op::Constant),
            (Kind::Global, _, Type::Ptr | Type::PtrIn(_)) => Some(Op::Global(self.global(token)?)),
            _ => None,
        };
        let form = match leaf {
            Some(leaf) => {
                self.cursor.take();
                Form::Leaf(leaf)
            }
            None => self.nested(|parser| parser.compound_literal(ty))?,
        };
        Ok(Literal { ty, form })
    }

    pub(super) fn typed_literal(&mut self) -> Result<Literal> {
        let ty = self.value_type()?;
        self.literal(ty)
    }

    fn compound_literal(&mut self, ty: Type) -> Result<Form> {
        let token = self.cursor.token;
        match (token.kind, self.module.types.aggregate(ty)) {
            (Kind::Word, Some(&AggregateData::Array { element: Type::I8, length }))
                if token.text == "c" =>
            {
                self.cursor.take();
                let bytes = self.cursor.expect_kind(Kind::String, "a string")?.bytes();
                if bytes.len() as u64 != length {
                    return error(
                        token.start,
                        format!("the string has {} bytes, not {length}", bytes.len()),
                    );
                }
                Ok(Form::Bytes(bytes.into_owned()))
            }
            (Kind::Mark(b'['), Some(AggregateData::Array { .. })) => self.members(ty, b']'),
            (Kind::Mark(b'{'), Some(AggregateData::Struct { packed: false, .. })) => {
                self.members(ty, b'}')
            }
            (Kind::Mark(b'<'), Some(AggregateData::Struct { packed: true, .. })) => {
                self.cursor.take();
                if !self.cursor.at(b'{') {
                    return self.cursor.expected("`{`");
                }
                let members = self.members(ty, b'}')?;
                self.cursor.expect(b'>').map(|()| members)
            }
            (Kind::Mark(b'<'), _) if ty.is_fixed_vector() => self.lane_literals(ty),
            (Kind::Word, _) if UNSUPPORTED.contains(&token.text) => {
                unsupported(token.start, token.text)
            }
            _ => self.expression(ty),
        }
    }

    fn members(&mut self, ty: Type, close: u8) -> Result<Form> {
        let open = self.cursor.take();
        let mut members = Vec::new();
        while self.cursor.more(members.len(), close)? {
            let at = self.cursor.token.start;
            let member = self.sized_type()?;
            let wanted = self.module.types.member(ty, members.len() as u64);
            if wanted.is_none_or(|(wanted, _)| wanted != member) {
                return error(
                    at,
                    format!("{} has no {} here", self.describe(ty), self.describe(member)),
                );
            }
            members.push(self.literal(member)?);
        }
        if members.len() as u64 != self.module.types.member_count(ty) {
            return error(
                open.start,
                format!("this has too few members for {}", self.describe(ty)),
            );
        }
        Ok(Form::Members(members))
    }

    /// The operands' types are left to the validator, or to folding.
    fn expression(&mut self, ty: Type) -> Result<Form> {
        let (first, word) = (self.cursor.token, self.cursor.word());
        let mut op = match (word, word.parse::<CastOp>(), word.parse::<BinaryOp>()) {
            (_, Ok(cast), _) => Op::Cast(cast),
            (_, _, Ok(binary)) if !binary.is_intrinsic() => Op::Binary(binary),
            ("getelementptr", ..) => Op::ElementPointer(Type::Void),
            ("select", ..) => Op::Select,
            ("icmp", ..) => Op::Compare(crate::Predicate::Eq),
            ("extractvalue" | "insertvalue", ..) => {
                return unsupported(first.start, "constant expression");
            }
            _ if super::instruction::is_unsupported(word) => return unsupported(first.start, word),
            _ => return self.cursor.expected(&format!("a value of type {}", self.describe(ty))),
        };
        self.cursor.take();
        let flags = self.flags();
        if let Op::Compare(predicate) = &mut op {
            *predicate = self.predicate()?;
        }
        self.in_range()?;
        self.cursor.expect(b'(')?;
        if let Op::ElementPointer(source) = &mut op {
            *source = self.sized_type()?;
            self.cursor.expect(b',')?;
        }
        let mut operands = vec![self.typed_literal()?];
        if let Op::Cast(_) = op {
            self.cursor.expect_word("to")?;
            if self.value_type()? != ty {
                return error(
                    first.start,
                    format!("this cast does not give {}", self.describe(ty)),
                );
            }
        }
        while self.cursor.more(operands.len(), b')')? {
            self.in_range()?;
            operands.push(self.typed_literal()?);
        }
        if let (Op::Cast(CastOp::Bitcast), [only]) = (op, &operands[..])
            && only.ty == ty
            && ty.is_pointer()
        {
            return Ok(only.form.clone());
        }
        Ok(Form::Expression(op, flags, operands))
    }

    fn in_range(&mut self) -> Result<()> {
        if self.cursor.eat_word("inrange") {
            return unsupported(self.cursor.token.start, "inrange");
        }
        Ok(())
    }
}

/// `global - base + offset`, where either symbol may be absent.
#[derive(Clone, Copy)]
struct Sum {
    global: Option<Global>,
    base: Option<Global>,
    offset: i128,
}

impl Literal {
    pub fn leaf(&self) -> Option<Op> {
        if let Form::Leaf(op) = self.form { Some(op) } else { None }
    }

    /// Whether evaluating it could be undefined behaviour.
    pub fn divides(&self) -> bool {
        match &self.form {
            Form::Expression(Op::Binary(op), ..) if op.is_division() => true,
            Form::Expression(_, _, parts) | Form::Members(parts) => {
                parts.iter().any(Literal::divides)
            }
            Form::Leaf(_) | Form::Bytes(_) => false,
        }
    }

    /// The initialiser that it spells, if a linker could compute it and no flag can make it poison.
    pub fn fold(self, module: &Module) -> Option<Constant> {
        Some(match self.form {
            Form::Leaf(Op::Zero | Op::Splat(0)) => Constant::Zero,
            Form::Leaf(Op::Splat(bits)) => {
                Constant::Members(vec![Constant::Scalar(bits); self.ty.fixed_lanes()?])
            }
            Form::Leaf(Op::Undef) => Constant::Undef,
            Form::Leaf(Op::Poison) => Constant::Poison,
            Form::Bytes(bytes) => Constant::Bytes(bytes),
            Form::Members(members) => Constant::Members(
                members.into_iter().map(|member| member.fold(module)).collect::<Option<_>>()?,
            ),
            Form::Leaf(_) | Form::Expression(..) => {
                let Sum { global, base, offset } = self.sum(module)?;
                match (global, base, self.ty) {
                    (None, None, ty) => {
                        Constant::Scalar(offset as u128 & mask(module.types.bits(ty)))
                    }
                    (Some(global), None, ty)
                        if ty == Type::Ptr || ty == module.types.layout().pointer_integer() =>
                    {
                        Constant::Address { global, offset: offset as i64 }
                    }
                    (Some(global), Some(base), Type::I32) => {
                        Constant::Relative { global, offset: offset as i64, base }
                    }
                    _ => return None,
                }
            }
        })
    }

    /// The value of a scalar, with its offset sign-extended from the scalar's width.
    fn sum(&self, module: &Module) -> Option<Sum> {
        let bits = Some(module.types.bits(self.ty)).filter(|&bits| bits > 0)?;
        let sum = match self.form {
            Form::Leaf(Op::Constant(value)) => {
                Sum { global: None, base: None, offset: value as i128 }
            }
            Form::Leaf(Op::Global(global)) => Sum { global: Some(global), base: None, offset: 0 },
            Form::Expression(op, flags, ref operands) => {
                let (first, rest) = operands.split_first()?;
                first.sum(module)?.apply((op, flags), (first.ty, self.ty), rest, module)?
            }
            _ => return None,
        };
        Some(Sum { offset: sign_extend(sum.offset as u128, bits), ..sum })
    }
}

impl Sum {
    fn integer(self) -> Option<i128> {
        self.global.or(self.base).is_none().then_some(self.offset)
    }

    /// Applies an operation whose first operand is this.
    fn apply(
        self,
        (op, flags): (Op, Flags),
        (from, to): (Type, Type),
        rest: &[Literal],
        module: &Module,
    ) -> Option<Sum> {
        let types = &module.types;
        let either =
            |left: Option<Global>, right| left.and(right).is_none().then(|| left.or(right));
        match (op, rest) {
            (Op::Cast(_) | Op::Binary(_), _) if !flags.is_empty() => None,
            (Op::Cast(CastOp::AddrSpaceCast), []) => self.global.map(|_| self),
            _ if matches!((from, to), (Type::PtrIn(_), _) | (_, Type::PtrIn(_))) => None,
            (Op::Cast(_), []) if types.bits(to) <= types.bits(from) => Some(self),
            (Op::Cast(CastOp::SExt), []) => self.integer().map(|_| self),
            (Op::Cast(_), []) => {
                Some(Sum { offset: self.integer()? & mask(types.bits(from)) as i128, ..self })
            }
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), [right])
                if from == to && right.ty == to =>
            {
                let mut right = right.sum(module)?;
                if op == BinaryOp::Sub {
                    right = Sum {
                        global: right.base,
                        base: right.global,
                        offset: right.offset.wrapping_neg(),
                    };
                }
                let offset = self.offset.wrapping_add(right.offset);
                Some(Sum {
                    global: either(self.global, right.global)?,
                    base: either(self.base, right.base)?,
                    offset,
                })
            }
            (Op::ElementPointer(source), _) if (from, to) == (Type::Ptr, Type::Ptr) => {
                self.step(source, flags, rest, module)
            }
            _ => None,
        }
    }

    /// Applies the indices of a `getelementptr`. Its flags hold if it stays within its global.
    fn step(
        mut self,
        mut ty: Type,
        flags: Flags,
        indices: &[Literal],
        module: &Module,
    ) -> Option<Sum> {
        let types = &module.types;
        let size = self.global.map(|global| i128::from(types.size(module.globals[global].ty)));
        for (position, index) in indices.iter().enumerate() {
            let index = index.sum(module)?.integer()?;
            let step;
            (ty, step) = match types.aggregate(ty) {
                _ if position == 0 => (ty, index.wrapping_mul(types.size(ty).into())),
                Some(&AggregateData::Array { element, .. }) => {
                    (element, index.wrapping_mul(types.size(element).into()))
                }
                _ => {
                    let (field, at) = types.member(ty, index.try_into().ok()?)?;
                    (field, at.into())
                }
            };
            let ends = [self.offset, self.offset.wrapping_add(step)];
            let is_inside = size.is_some_and(|size| ends.iter().all(|it| (0..=size).contains(it)));
            if !flags.is_empty()
                && step != 0
                && (!is_inside || step < 0 && flags.contains(Flags::NUW))
            {
                return None;
            }
            self.offset = ends[1];
        }
        Some(self)
    }
}

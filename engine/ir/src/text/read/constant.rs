//! Constants as they are spelt. In a function they become instructions; in an initialiser they
//! are [folded](super::fold).

use super::lexer::Kind;
use super::{Parser, Result, error, unsupported};
use crate::float::{FloatOp, FloatPredicate};
use crate::text::spelling::float;
use crate::vector::VectorOp;
use crate::{AggregateData, BinaryOp, CastOp, Flags, Op, Predicate, Type, Wide, wide};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Literal {
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Form {
    /// An operation for which [`Op::is_constant`] holds.
    Leaf(Op),
    /// An integer that needs limbs.
    Wide(Box<Wide>),
    Bytes(Vec<u8>),
    Members(Vec<Literal>),
    Expression(Op, Flags, Vec<Literal>),
}

/// Words that start a constant outside the subset, besides the opcodes.
const UNSUPPORTED: [&str; 5] =
    ["blockaddress", "dso_local_equivalent", "no_cfi", "none", "ptrauth"];

/// An integer in LLVM's text, which wraps to its type.
pub(super) fn wrapping_integer(text: &str) -> Option<Wide> {
    let (digits, radix) =
        text.strip_prefix("u0x").or(text.strip_prefix("s0x")).map_or((text, 10), |hex| (hex, 16));
    let magnitude = digits.strip_prefix('-').unwrap_or(digits);
    let append = |value: Wide, digit: char| {
        Some(value.wrapping_mul(Wide::from(radix)).wrapping_add(Wide::from(digit.to_digit(radix)?)))
    };
    let value = match u128::from_str_radix(magnitude, radix) {
        Ok(value) => Wide::from(value),
        Err(_) => magnitude.chars().try_fold(Wide::ZERO, append)?,
    };
    match text.as_bytes() {
        [b'+', ..] => None,
        _ if magnitude.is_empty() => None,
        [b'-', ..] => Some(value.wrapping_neg()),
        // LLVM takes the highest set bit as the sign.
        [b's', ..] if !value.is_zero() => Some(value | Wide::MAX << value.bit_len()),
        _ => Some(value),
    }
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
            (Kind::Word, "zeroinitializer", _)
            | (Kind::Word, "null", Type::Ptr | Type::PtrIn(_)) => Some(Op::Constant(0)),
            (Kind::Word, "true" | "false", Type::BOOL) => {
                Some(Op::Constant((token.text == "true").into()))
            }
            (Kind::Number | Kind::Word, text, Type::Int(width))
                if let Some(bits) = wrapping_integer(text) =>
            {
                let bits = bits & wide::all_ones(width.into());
                let form = match bits.try_into() {
                    Ok(bits) => Form::Leaf(Op::Constant(bits)),
                    Err(_) => Form::Wide(Box::new(bits)),
                };
                self.cursor.take();
                return Ok(Literal { ty, form });
            }
            (Kind::Number, text, Type::Float(format)) => match float::read_constant(format, text) {
                // LLVM changes its bits as it reads it.
                Some(bits) if !format.is_valid(bits) => {
                    return unsupported(
                        token.start,
                        "x86_fp80 constant with the wrong integer bit",
                    );
                }
                bits => bits.map(Op::Constant),
            },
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
            (Kind::Word, _) if ty.is_vector() && token.text == "splat" => self.splat(ty),
            (Kind::Word, _) if ty.is_scalable() && token.text == "shufflevector" => {
                self.shuffled_splat(ty)
            }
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
            _ if let Some(op) = word.parse().ok().filter(|op: &FloatOp| !op.is_intrinsic()) => {
                Op::Float(op)
            }
            ("getelementptr", ..) => Op::ElementPointer(Type::Void),
            ("select", ..) => Op::Select,
            ("icmp", ..) => Op::Compare(Predicate::Eq),
            ("fcmp", ..) => Op::FloatCompare(FloatPredicate::Oeq),
            ("extractelement", ..) => Op::Vector(VectorOp::ExtractElement),
            ("insertelement", ..) => Op::Vector(VectorOp::InsertElement),
            ("shufflevector", ..) => Op::Vector(VectorOp::Shuffle),
            ("extractvalue" | "insertvalue" | "ptrtoaddr", ..) => {
                return unsupported(first.start, "constant expression");
            }
            _ if super::instruction::is_unsupported(word) => return unsupported(first.start, word),
            _ => return self.cursor.expected(&format!("a value of type {}", self.describe(ty))),
        };
        self.cursor.take();
        let flags = self.flags();
        match &mut op {
            Op::Compare(predicate) => *predicate = self.predicate("`eq` or `slt`")?,
            Op::FloatCompare(predicate) => *predicate = self.predicate("`oeq` or `ult`")?,
            _ => {}
        }
        self.in_range()?;
        self.cursor.expect(b'(')?;
        if let Op::ElementPointer(source) = &mut op {
            *source = self.sized_type()?;
            self.cursor.expect(b',')?;
        }
        let mut operands = vec![self.typed_literal()?];
        if matches!(op, Op::Cast(_)) || matches!(op, Op::Float(op) if op.form().converts()) {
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
            Form::Leaf(_) | Form::Wide(_) | Form::Bytes(_) => false,
        }
    }
}

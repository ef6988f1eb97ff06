//! Instantiates the shapes of `idioms.txt` and `floats/idioms.txt`, exactly or with a near miss.
//!
//! A near miss changes a constant, an operation or a variable, commutes operands, or gives an inner
//! value a second use: the cases in which a pattern must not match, or must match differently. Any
//! sequence of tokens gives valid, defined code, because operands are converted and guarded.

use std::sync::LazyLock;

use phizz_ir::float::{FloatForm, FloatOp, FloatPredicate};
use phizz_ir::input::numbers;
use phizz_ir::semantics::{self, Concrete, Word};
use phizz_ir::wide::MOST_INTEGER_BITS;
use phizz_ir::{
    BinaryOp, CastOp, Direction, Flags, Op, OverflowOp, Predicate, Sign, Type, UnaryOp, Value,
    Wide, wide,
};
use smallvec::SmallVec;
use strum::VariantArray;

use super::body::Generator;
use super::constants;
use super::swarm::Features;
use super::vectors::integers_like;

#[derive(Clone, Copy, Debug)]
enum Token {
    Number(i128),
    Real(f64),
    /// A constant that follows from the idiom's types.
    Limit(Limit),
    /// A letter, which stands for the same thing throughout an idiom.
    Name(u8),
    Bind(u8),
    Mask,
    Swap,
    Drop,
    Trunc,
    Extend(Sign),
    Bits,
    Unbits,
    Apply(Op),
    /// An index into `FAMILIES`.
    Family(usize),
}

#[derive(Clone, Copy, Debug, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Limit {
    Min,
    Low,
    High,
    Top,
    Tiny,
    Exponent,
}

const FAMILIES: [&str; 19] = [
    "op add sub mul and or xor add sub and or xor shl lshr ashr smin umax udiv srem uadd.sat ssub.sat",
    "logic and or xor",
    "sum add sub",
    "shift shl lshr ashr",
    "shr lshr ashr",
    "minmax smin smax umin umax",
    "div udiv sdiv urem srem",
    "count ctlz cttz ctpop",
    "checked sadd uadd ssub usub smul umul",
    "cmp eq ne ult ule ugt uge slt sle sgt sge",
    "equality eq ne",
    "ext zext sext",
    "fop fadd fsub fmul fdiv",
    "fsum fadd fsub",
    "fminmax minnum maxnum minimum maximum minimumnum maximumnum",
    "fround floor ceil ftrunc rint nearbyint round roundeven",
    "fcmp foeq fogt foge folt fole fone fueq fugt fuge fult fule fune",
    "toint fptosi fptoui",
    "tosat fptosi.sat fptoui.sat",
];

struct Table {
    idioms: Vec<Vec<Token>>,
    float_idioms: Vec<Vec<Token>>,
    families: [Vec<Token>; FAMILIES.len()],
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let read = |text: &str| {
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(|line| line.split(' ').map(token).collect()).collect()
    };
    Table {
        idioms: read(include_str!("idioms.txt")),
        float_idioms: read(include_str!("floats/idioms.txt")),
        families: FAMILIES.map(|family| family.split(' ').skip(1).map(token).collect()),
    }
});

fn token(text: &str) -> Token {
    let operation = (text.parse().map(Op::Binary).ok())
        .or(text.parse().map(Op::Unary).ok())
        .or(text.parse().map(Op::Compare).ok())
        .or(text.parse().map(Op::Overflow).ok())
        .or(text.parse().map(Op::Float).ok().filter(|_| text != "trunc"))
        .or(text.strip_prefix('f').and_then(|rest| rest.parse().ok()).map(Op::FloatCompare));
    let number = match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let family = FAMILIES.iter().position(|family| family.split(' ').next() == Some(text));
    let known = operation.map(Token::Apply).or(number.ok().map(Token::Number));
    let known =
        known.or(text.parse().map(Token::Real).ok()).or(text.parse().map(Token::Limit).ok());
    known.or(family.map(Token::Family)).unwrap_or_else(|| match text.as_bytes() {
        b"mask" => Token::Mask,
        b"swap" => Token::Swap,
        b"drop" => Token::Drop,
        b"trunc" => Token::Trunc,
        b"bits" => Token::Bits,
        b"unbits" => Token::Unbits,
        b"ftrunc" => Token::Apply(Op::Float(FloatOp::Trunc)),
        b"zext" => Token::Extend(Sign::Unsigned),
        b"sext" => Token::Extend(Sign::Signed),
        b"select" => Token::Apply(Op::Select),
        b"freeze" => Token::Apply(Op::Freeze),
        b"fshl" => Token::Apply(Op::Funnel(Direction::Left)),
        b"fshr" => Token::Apply(Op::Funnel(Direction::Right)),
        b"scmp" => Token::Apply(Op::ThreeWay(Sign::Signed)),
        b"ucmp" => Token::Apply(Op::ThreeWay(Sign::Unsigned)),
        &[b'=', name] => Token::Bind(name),
        &[name] => Token::Name(name),
        _ => panic!("unknown token {text:?} in an idiom"),
    })
}

#[derive(Clone, Copy)]
enum Item {
    Value(Value),
    /// A constant, which takes the type of whatever it meets.
    Number(Wide),
    /// The same for floats.
    Real(f64),
}

impl Item {
    fn number(bits: u128) -> Item {
        Item::Number(Wide::from(bits))
    }
}

struct Instance {
    subject: Value,
    ty: Type,
    narrow: Type,
    /// What its floats are converted to and from.
    integer: Type,
    stack: SmallVec<[Item; 8]>,
    names: SmallVec<[(u8, Item); 8]>,
    members: [Option<u8>; FAMILIES.len()],
}

impl Instance {
    fn pop(&mut self) -> Item {
        self.stack.pop().expect("an idiom gives each token its operands")
    }

    fn named(&self, name: u8) -> Option<Item> {
        self.names.iter().rev().find(|&&(known, _)| known == name).map(|&(_, item)| item)
    }
}

impl Generator<'_> {
    fn pick_idiom(&mut self, idioms: &'static [Vec<Token>]) -> &'static [Token] {
        let count = idioms.len() as u32;
        let offset = self.choices.below(self.swarm.idiom_span.min(count));
        &idioms[((self.swarm.first_idiom + offset) % count) as usize]
    }

    pub fn idiom(&mut self) {
        let tokens = self.pick_idiom(&TABLE.idioms);
        let subject = self.integer_subject();
        let subject = if self.width_of(subject) < 4 { self.operand(Type::I32) } else { subject };
        let ty = self.type_of(subject);
        if ty.is_scalable() && !tokens.iter().all(|&token| self.takes_token(token, ty)) {
            let value = self.transform(subject);
            return self.offer(value);
        }
        let narrow = self.narrower(ty.lane().bits());
        let narrow = self.with_lane_if_taken(ty, narrow);
        self.instantiate(tokens, subject, narrow, ty);
    }

    pub fn float_idiom(&mut self) {
        let (tokens, mut subject) = (self.pick_idiom(&TABLE.float_idioms), self.float_subject());
        let (ty, width) = (self.type_of(subject), self.width_of(subject));
        if !tokens.iter().all(|&token| self.takes_token(token, ty)) {
            let value = self.transform(subject);
            return self.offer(value);
        }
        let mut narrow = self.other_format(ty, |bits| bits < width);
        let has_two = tokens.iter().any(|it| matches!(it, Token::Name(b'a') | Token::Trunc));
        if has_two && (narrow == ty || self.choices.percent(40)) {
            let wide = self.other_format(ty, |bits| bits > width);
            if wide != ty && tokens.iter().all(|&token| self.takes_token(token, wide)) {
                (subject, narrow) = (self.operand(wide), ty);
            }
        }
        let integer = self.integers_for(self.type_of(subject));
        self.instantiate(tokens, subject, narrow, integer);
    }

    fn instantiate(&mut self, tokens: &[Token], subject: Value, narrow: Type, integer: Type) {
        let ty = self.type_of(subject);
        let (stack, names, members) = Default::default();
        let mut instance = Instance { subject, ty, narrow, integer, stack, names, members };
        for &token in tokens {
            self.interpret(token, &mut instance);
        }
        for item in instance.stack {
            if let Item::Value(value) = item {
                self.offer(value);
            }
        }
    }

    fn takes_token(&self, token: Token, ty: Type) -> bool {
        match token {
            Token::Apply(op) => self.takes(op, ty),
            Token::Unbits => self.takes_any_bits(ty),
            Token::Family(family) => self.takes_token(TABLE.families[family][0], ty),
            _ => true,
        }
    }

    fn narrower(&mut self, width: u32) -> Type {
        let odd = self.has(Features::ODD_WIDTHS) && self.choices.percent(30);
        let usual = self.choices.pick(&[8, 16, 32, width / 2, width / 2]);
        let bits = match usual < width {
            _ if odd => self.choices.between(2, width - 1),
            true => usual,
            false => width / 2,
        };
        Type::Int(bits as u16)
    }

    fn misses(&mut self) -> bool {
        self.swarm.near_misses > 0 && self.choices.percent(self.swarm.near_misses)
    }

    fn interpret(&mut self, token: Token, instance: &mut Instance) {
        let item = match token {
            Token::Number(bits) => Item::Number(wide::from_signed(bits, MOST_INTEGER_BITS)),
            Token::Real(value) => Item::Real(value),
            Token::Limit(limit) => self.limit(limit, instance),
            Token::Bits => {
                let [value] = self.operands(instance);
                Item::Value(self.bits_of(value))
            }
            Token::Unbits => {
                let bits = self.materialise(instance.pop(), integers_like(instance.ty));
                Item::Value(self.emit(Op::Cast(CastOp::Bitcast), instance.ty, &[bits]))
            }
            Token::Name(name) => self.lookup(name, instance),
            Token::Bind(name) => {
                let item = instance.pop();
                instance.names.push((name, item));
                item
            }
            Token::Mask => match instance.pop() {
                Item::Number(bits) => Item::Number(wide::all_ones(
                    bits.saturating_to::<u32>().clamp(1, MOST_INTEGER_BITS),
                )),
                item => item,
            },
            Token::Swap => {
                let top = instance.stack.len() - 1;
                return instance.stack.swap(top, top - 1);
            }
            Token::Drop => return instance.stack.truncate(instance.stack.len() - 1),
            Token::Trunc => Item::Value(self.materialise(instance.pop(), instance.narrow)),
            Token::Extend(sign) => {
                let sign = if self.misses() { self.sign() } else { sign };
                match instance.pop() {
                    Item::Value(value) => Item::Value(self.resize(value, instance.ty, sign)),
                    number => number,
                }
            }
            Token::Apply(op) => self.apply(op, instance),
            Token::Family(family) => {
                let members = &TABLE.families[family];
                if instance.members[family].is_none() || self.misses() {
                    instance.members[family] = Some(self.choices.index(members.len()) as u8);
                }
                return self
                    .interpret(members[instance.members[family].unwrap_or(0) as usize], instance);
            }
        };
        instance.stack.push(item);
    }

    fn limit(&mut self, limit: Limit, instance: &Instance) -> Item {
        let half = 2f64.powi(instance.integer.lane().bits() as i32 - 1);
        match (limit, instance.ty.lane()) {
            (Limit::Low, _) => Item::Real(-half),
            (Limit::High, _) => Item::Real(half - 1.0),
            (Limit::Top, _) => Item::Real(2.0 * half - 1.0),
            (Limit::Tiny, Type::Float(format)) => {
                Item::Value(self.integer(instance.ty, format.next_up(format.fraction_mask())))
            }
            (Limit::Exponent, Type::Float(format)) => Item::number(format.infinity()),
            (_, lane) => Item::Number(Wide::ONE << (lane.bits() - 1)),
        }
    }

    fn lookup(&mut self, name: u8, instance: &mut Instance) -> Item {
        let (ty, width, known) = (instance.ty, instance.ty.lane().bits(), instance.named(name));
        if let Some(item) = known.filter(|_| matches!(name, b't' | b'u') || !self.misses()) {
            return item;
        }
        let item = match (name, instance.named(b'a')) {
            (b'x', _) if known.is_none() => Item::Value(instance.subject),
            (b'x' | b'y' | b'z', _) if self.choices.percent(8) => Item::Value(self.constant(ty)),
            (b'x' | b'y' | b'z', _) => Item::Value(self.other_operand(instance.subject)),
            (b'b', Some(Item::Value(first))) => Item::Value(self.other_operand(first)),
            (b'a' | b'b', _) => Item::Value(self.operand(instance.narrow)),
            (b'c' | b'd', _) => Item::Value(self.condition_for(ty)),
            (b'n', _) => Item::Value(self.bounded(ty, width)),
            (b'i', _) => Item::Value(self.operand(instance.integer)),
            (b'F' | b'G', _) => Item::Value(self.constant(ty)),
            (b'P', _) => {
                let exponent = self.choices.pick(&[1, 2, 3, 8, 16, 31, 32, 127, 1023]);
                let size = 2f64.powi(self.choices.pick(&[exponent, exponent, -exponent]));
                Item::Real(if self.choices.percent(20) { -size } else { size })
            }
            (b'p', _) if let Type::Float(format) = ty.lane() => {
                Item::number((format.precision() - 1).into())
            }
            (b'w', _) => Item::number(width.into()),
            (b'h', _) => Item::number(instance.narrow.lane().bits().into()),
            (b'k' | b'j', _) => Item::number(self.shift_constant(width)),
            (b'K' | b'L', _) if width > 128 => {
                Item::Number(numbers::wide(&mut self.choices, width))
            }
            (b'K' | b'L', _) => Item::number(self.constants.draw(&mut self.choices, width)),
            _ => panic!("unbound name {:?} in an idiom", char::from(name)),
        };
        instance.names.push((name, item));
        item
    }

    fn materialise(&mut self, item: Item, ty: Type) -> Value {
        match item {
            Item::Value(value) => {
                if self.misses() {
                    self.offer(value);
                }
                self.resize(value, ty, Sign::Unsigned)
            }
            Item::Real(value) => {
                let bits = ty.lane().as_float().map_or(0, |format| format.nearest(value));
                if self.misses() { self.float_near(ty, bits) } else { self.integer(ty, bits) }
            }
            Item::Number(mut bits) if ty.lane().is_wide() => {
                if self.misses() {
                    bits = numbers::wide_relative(&mut self.choices, bits, ty.lane().bits());
                }
                self.wide_integer(ty, bits)
            }
            Item::Number(bits) if self.misses() => {
                let bits =
                    constants::relative(&mut self.choices, bits.wrapping_to(), ty.lane().bits());
                if ty.is_fixed_vector() {
                    self.nearly_splat(ty, bits)
                } else {
                    self.integer(ty, bits)
                }
            }
            Item::Number(bits) => self.integer(ty, bits.wrapping_to()),
        }
    }

    /// Pops operands, and gives them the type of the first that has one.
    fn operands<const N: usize>(&mut self, instance: &mut Instance) -> [Value; N] {
        let mut items = [(); N].map(|()| instance.pop());
        items.reverse();
        let typed = items.iter().find_map(|item| match *item {
            Item::Value(value) => Some(self.type_of(value)),
            Item::Number(_) | Item::Real(_) => None,
        });
        items.map(|item| self.materialise(item, typed.unwrap_or(instance.ty)))
    }

    fn apply(&mut self, op: Op, instance: &mut Instance) -> Item {
        if let (Op::Binary(op), &[.., Item::Number(left), Item::Number(right)]) =
            (op, &instance.stack[..])
        {
            instance.stack.truncate(instance.stack.len() - 2);
            let [left, right] =
                [left, right].map(|bits| Word::<Wide>::exact(bits, MOST_INTEGER_BITS));
            return Item::Number(semantics::binary(op, Flags::empty(), &left, &right).value.bits());
        }
        let op = if self.misses() { self.sibling(op) } else { op };
        Item::Value(match op {
            Op::Unary(op) => {
                let [value] = self.operands(instance);
                self.unary(op, value)
            }
            Op::Float(op) => self.apply_to_floats(op, instance),
            Op::Freeze => {
                let [value] = self.operands(instance);
                self.emit(op, self.type_of(value), &[value])
            }
            Op::Funnel(_) => {
                let operands: [Value; 3] = self.operands(instance);
                self.emit(op, self.type_of(operands[0]), &operands)
            }
            Op::Select => {
                let [if_true, if_false] = self.operands(instance);
                let condition = self.materialise(instance.pop(), instance.ty.with_lane(Type::BOOL));
                self.select(condition, if_true, if_false)
            }
            _ => self.apply_to_two(op, instance),
        })
    }

    fn apply_to_floats(&mut self, op: FloatOp, instance: &mut Instance) -> Value {
        match op.form() {
            FloatForm::Alike(2) => self.apply_to_two(Op::Float(op), instance),
            FloatForm::Alike(3) => {
                let operands: [Value; 3] = self.operands(instance);
                self.on_floats(op, &operands)
            }
            form => match (form, self.operands(instance)) {
                (FloatForm::ToInteger, [value]) => self.integer_of(op, value, instance.integer),
                (FloatForm::FromInteger, [value]) => {
                    let sign = if op == FloatOp::SIToFP { Sign::Signed } else { Sign::Unsigned };
                    self.resize(value, instance.ty, sign)
                }
                (_, operands) => self.on_floats(op, &operands),
            },
        }
    }

    fn apply_to_two(&mut self, op: Op, instance: &mut Instance) -> Value {
        let [mut left, mut right] = self.operands(instance);
        let commutes = matches!(op, Op::Binary(op) if op.is_commutative())
            || matches!(op, Op::Float(op) if op.is_commutative());
        let is_variable = self.constant_bits(right).is_none();
        if (commutes && is_variable && self.choices.percent(40))
            || (self.misses() && self.choices.percent(30))
        {
            (left, right) = (right, left);
        }
        match op {
            Op::Binary(op) => self.binary(op, left, right),
            Op::Compare(predicate) => self.compare(predicate, left, right),
            Op::Float(op) => self.on_floats(op, &[left, right]),
            Op::FloatCompare(predicate) => self.float_test(predicate, left, right),
            Op::Overflow(op) => {
                let [result, flag] = self.overflow(op, left, right);
                instance.stack.push(Item::Value(result));
                flag
            }
            _ => self.emit(op, instance.ty, &[left, right]),
        }
    }

    /// An operation that a careless matcher could take for this one.
    fn sibling(&mut self, op: Op) -> Op {
        use {BinaryOp::*, FloatOp::*};
        match op {
            Op::Binary(Add | Sub | And | Or | Xor) => {
                Op::Binary(self.choices.pick(&[Add, Sub, And, Or, Xor]))
            }
            Op::Binary(Shl | LShr | AShr) => Op::Binary(self.choices.pick(&[Shl, LShr, AShr])),
            Op::Binary(UDiv | SDiv | URem | SRem) => {
                Op::Binary(self.choices.pick(&[UDiv, SDiv, URem, SRem]))
            }
            Op::Binary(SMin | SMax | UMin | UMax) => {
                Op::Binary(self.choices.pick(&[SMin, SMax, UMin, UMax]))
            }
            Op::Unary(_) => Op::Unary(self.choices.pick(UnaryOp::VARIANTS)),
            Op::Compare(_) => Op::Compare(self.choices.pick(Predicate::VARIANTS)),
            Op::Overflow(_) => Op::Overflow(self.choices.pick(OverflowOp::VARIANTS)),
            Op::Funnel(_) => Op::Funnel(self.choices.pick(Direction::VARIANTS)),
            Op::Float(FAdd | FSub | FMul) => Op::Float(self.choices.pick(&[FAdd, FSub, FMul])),
            Op::Float(FNeg | FAbs) => Op::Float(self.choices.pick(&[FNeg, FAbs])),
            Op::Float(SIToFP | UIToFP) => Op::Float(self.choices.pick(&[SIToFP, UIToFP])),
            Op::Float(FPToSI | FPToUI) => Op::Float(self.choices.pick(&[FPToSI, FPToUI])),
            Op::FloatCompare(_) => Op::FloatCompare(self.choices.pick(FloatPredicate::VARIANTS)),
            _ => op,
        }
    }
}

//! Instantiates the shapes of `idioms.txt`, exactly or with a near miss.
//!
//! A near miss changes a constant, an operation or a variable, commutes operands, or gives an inner
//! value a second use: the cases in which a pattern must not match, or must match differently. Any
//! sequence of tokens gives valid, defined code, because operands are converted and guarded.

use std::sync::LazyLock;

use phizz_ir::semantics::{self, Concrete, Word};
use phizz_ir::{
    BinaryOp, Direction, Flags, Op, OverflowOp, Predicate, Sign, Type, UnaryOp, Value, mask,
};
use smallvec::SmallVec;
use strum::VariantArray;

use super::body::Generator;
use super::constants;
use super::swarm::Features;

#[derive(Clone, Copy, Debug)]
enum Token {
    Number(u128),
    /// A letter, which stands for the same thing throughout an idiom.
    Name(u8),
    Bind(u8),
    Minimum,
    Mask,
    Swap,
    Drop,
    Trunc,
    Extend(Sign),
    Apply(Op),
    /// An index into `FAMILIES`.
    Family(usize),
}

const FAMILIES: [&str; 12] = [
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
];

struct Table {
    idioms: Vec<Vec<Token>>,
    families: [Vec<Token>; FAMILIES.len()],
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let lines = include_str!("idioms.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    Table {
        idioms: lines.map(|line| line.split(' ').map(token).collect()).collect(),
        families: FAMILIES.map(|family| family.split(' ').skip(1).map(token).collect()),
    }
});

fn token(text: &str) -> Token {
    let operation = (text.parse().map(Op::Binary).ok())
        .or(text.parse().map(Op::Unary).ok())
        .or(text.parse().map(Op::Compare).ok())
        .or(text.parse().map(Op::Overflow).ok());
    let number = match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let family = FAMILIES.iter().position(|family| family.split(' ').next() == Some(text));
    let known =
        operation.map(Token::Apply).or(number.ok().map(|number| Token::Number(number as u128)));
    known.or(family.map(Token::Family)).unwrap_or_else(|| match text.as_bytes() {
        b"min" => Token::Minimum,
        b"mask" => Token::Mask,
        b"swap" => Token::Swap,
        b"drop" => Token::Drop,
        b"trunc" => Token::Trunc,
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
    Number(u128),
}

struct Instance {
    subject: Value,
    ty: Type,
    narrow: Type,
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
    pub fn idiom(&mut self) {
        let count = TABLE.idioms.len() as u32;
        let index =
            (self.swarm.first_idiom + self.choices.below(self.swarm.idiom_span.min(count))) % count;
        let subject = self.integer_subject();
        let subject = if self.width_of(subject) < 4 { self.operand(Type::I32) } else { subject };
        let ty = self.type_of(subject);
        let tokens = &TABLE.idioms[index as usize];
        if ty.is_scalable() && !tokens.iter().all(|&token| self.takes_token(token, ty)) {
            let value = self.transform(subject);
            return self.offer(value);
        }
        let narrow = self.narrower(ty.lane().bits());
        let narrow = self.with_lane_if_taken(ty, narrow);
        let (stack, names, members) = Default::default();
        let mut instance = Instance { subject, ty, narrow, stack, names, members };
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
            Token::Number(bits) => Item::Number(bits),
            Token::Minimum => Item::Number(1 << (instance.ty.lane().bits() - 1)),
            Token::Name(name) => self.lookup(name, instance),
            Token::Bind(name) => {
                let item = instance.pop();
                instance.names.push((name, item));
                item
            }
            Token::Mask => match instance.pop() {
                Item::Number(bits) => Item::Number(mask(bits.clamp(1, 128) as u32)),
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
            (b'w', _) => Item::Number(width.into()),
            (b'h', _) => Item::Number(instance.narrow.lane().bits().into()),
            (b'k' | b'j', _) => Item::Number(self.shift_constant(width)),
            (b'K' | b'L', _) => Item::Number(self.constants.draw(&mut self.choices, width)),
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
            Item::Number(bits) if self.misses() => {
                let bits = constants::relative(&mut self.choices, bits, ty.lane().bits());
                if ty.is_fixed_vector() {
                    self.nearly_splat(ty, bits)
                } else {
                    self.integer(ty, bits)
                }
            }
            Item::Number(bits) => self.integer(ty, bits),
        }
    }

    /// Pops operands, and gives them the type of the first that has one.
    fn operands<const N: usize>(&mut self, instance: &mut Instance) -> [Value; N] {
        let mut items = [(); N].map(|()| instance.pop());
        items.reverse();
        let typed = items.iter().find_map(|item| match *item {
            Item::Value(value) => Some(self.type_of(value)),
            Item::Number(_) => None,
        });
        items.map(|item| self.materialise(item, typed.unwrap_or(instance.ty)))
    }

    fn apply(&mut self, op: Op, instance: &mut Instance) -> Item {
        if let (Op::Binary(op), &[.., Item::Number(left), Item::Number(right)]) =
            (op, &instance.stack[..])
        {
            instance.stack.truncate(instance.stack.len() - 2);
            let [left, right] = [left, right].map(|bits| Word::<u128>::exact(bits, 128));
            return Item::Number(semantics::binary(op, Flags::empty(), &left, &right).value.bits());
        }
        let op = if self.misses() { self.sibling(op) } else { op };
        Item::Value(match op {
            Op::Unary(op) => {
                let [value] = self.operands(instance);
                self.unary(op, value)
            }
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

    fn apply_to_two(&mut self, op: Op, instance: &mut Instance) -> Value {
        let [mut left, mut right] = self.operands(instance);
        let commutes = matches!(op, Op::Binary(op) if op.is_commutative());
        let is_variable = self.constant_bits(right).is_none();
        if (commutes && is_variable && self.choices.percent(40))
            || (self.misses() && self.choices.percent(30))
        {
            (left, right) = (right, left);
        }
        match op {
            Op::Binary(op) => self.binary(op, left, right),
            Op::Compare(predicate) => self.compare(predicate, left, right),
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
        use BinaryOp::*;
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
            _ => op,
        }
    }
}

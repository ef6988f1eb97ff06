//! What selection knows of each value before it starts: its uses, the value whose register it
//! shares, and what that register holds above the value's width.
//!
//! The last is a promise that each target must keep for the code that it selects, even where the
//! value is poison.

use cranelift_entity::EntityRef;
use phizz_ir::graph::Graph;
use phizz_ir::vector::VectorOp;
use phizz_ir::{
    Attributes, BinaryOp, CastOp, Extension, Flags, Function, Module, Node, Op, Sign, UnaryOp,
    Value,
};

use super::{class_of, extension_of};
use crate::layout::width;

/// The low `to` bits of a register are an extension of its low `from` bits.
#[derive(Clone, Copy)]
struct Span {
    from: u32,
    to: u32,
}

impl Span {
    const NOTHING: Span = Span { from: 64, to: 64 };

    fn covers(self, from: u32, to: u32) -> bool {
        self.from <= from && self.to >= to
    }
}

#[derive(Clone, Copy)]
struct KnownBits {
    zeros: Span,
    signs: Span,
}

impl KnownBits {
    const NOTHING: KnownBits = KnownBits { zeros: Span::NOTHING, signs: Span::NOTHING };

    fn zeros_from(from: u32) -> KnownBits {
        KnownBits { zeros: Span { from, to: 64 }, ..KnownBits::NOTHING }
    }

    /// What a parameter's or result's attributes promise.
    fn promised(attributes: Attributes, bits: u32) -> KnownBits {
        let span = Span { from: bits, to: 32 };
        match attributes.extension {
            Extension::Zero if bits < 32 => KnownBits { zeros: span, ..KnownBits::NOTHING },
            Extension::Sign if bits < 32 => KnownBits { signs: span, ..KnownBits::NOTHING },
            _ => KnownBits::NOTHING,
        }
    }
}

#[derive(Clone, Copy)]
struct Fact {
    root: Value,
    uses: u32,
    /// It is the operand of a sign extension, or of a `zext nneg`, which may be one.
    sign_extended: bool,
    known: KnownBits,
}

pub struct Facts(Vec<Fact>);

fn operation_bits(wide: bool) -> u32 {
    if wide { 64 } else { 32 }
}

impl Facts {
    pub fn new(function: &Function, module: &Module, graph: &Graph) -> Facts {
        let initial = |root| {
            let known = match function[root].op {
                Op::Constant(bits) => KnownBits::zeros_from(128 - bits.leading_zeros()),
                _ => KnownBits::NOTHING,
            };
            Fact { root, uses: 0, sign_extended: false, known }
        };
        let mut facts =
            Facts((0..function.value_capacity()).map(Value::new).map(initial).collect());
        for (value, parameter) in function.parameters().zip(&function.signature.parameters) {
            facts.0[value.index()].known =
                KnownBits::promised(parameter.attributes, width(parameter.ty));
        }
        let instructions = || graph.order().iter().flat_map(|&block| function.instructions(block));
        for node in instructions().map(|value| &function[value]) {
            for operand in &node.operands {
                facts.0[operand.index()].uses += 1;
                facts.0[operand.index()].sign_extended |=
                    node.op == Op::Cast(CastOp::SExt) || node.flags.contains(Flags::NNEG);
            }
        }
        for value in instructions() {
            let (root, known) = match facts.aliased(function, &function[value]) {
                Some(operand) => (facts.root(operand), facts.0[operand.index()].known),
                None => (value, facts.derive(function, module, value)),
            };
            let fact = &mut facts.0[value.index()];
            (fact.root, fact.known) = (root, known);
        }
        facts
    }

    /// The value whose register also holds this one.
    pub fn root(&self, value: Value) -> Value {
        self.0[value.index()].root
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.0[value.index()].uses == 1
    }

    /// How a load fills its register.
    pub fn load_extension(&self, load: Value) -> Sign {
        if self.0[load.index()].sign_extended { Sign::Signed } else { Sign::Unsigned }
    }

    /// Whether the register of a value of this width already holds it extended to 32 or 64 bits.
    pub fn is_extended(&self, value: Value, bits: u32, sign: Sign, wide: bool) -> bool {
        bits >= operation_bits(wide)
            || self.holds_extension(value, bits, sign, operation_bits(wide))
    }

    fn holds_extension(&self, value: Value, from: u32, sign: Sign, to: u32) -> bool {
        let KnownBits { zeros, signs } = self.0[value.index()].known;
        match sign {
            Sign::Unsigned => zeros.covers(from, to),
            Sign::Signed => signs.covers(from, to) || zeros.covers(from - 1, to),
        }
    }

    /// The operand whose register already holds an instruction's result.
    fn aliased(&self, function: &Function, node: &Node) -> Option<Value> {
        let operand = *node.operands.first()?;
        let source = function[operand].ty;
        let is_free = match node.op {
            Op::Freeze | Op::Vector(VectorOp::FromBytes) => true,
            Op::Cast(cast) => match extension_of(cast) {
                Some(_) if source.is_vector() => false,
                Some(sign) => {
                    let holds =
                        |sign| self.holds_extension(operand, source.bits(), sign, node.ty.bits());
                    holds(sign) || node.flags.contains(Flags::NNEG) && holds(Sign::Signed)
                }
                None => class_of(source) == class_of(node.ty),
            },
            _ => false,
        };
        is_free.then_some(operand)
    }

    fn derive(&self, function: &Function, module: &Module, value: Value) -> KnownBits {
        let node = &function[value];
        let bits = width(node.ty);
        let size = operation_bits(bits > 32);
        let operand_bits = || width(function[node.operands[0]].ty);
        let zeros_from = |index: usize| {
            let zeros = self.0[node.operands[index].index()].known.zeros;
            if zeros.to >= size { zeros.from.min(size) } else { size }
        };
        let signs_from =
            |from| KnownBits { signs: Span { from, to: size }, ..KnownBits::zeros_from(size) };
        match node.op {
            _ if node.ty.is_vector() => KnownBits::NOTHING,
            Op::Load { .. } if node.ty.is_int() => match self.load_extension(value) {
                Sign::Signed => {
                    KnownBits { signs: Span { from: bits, to: 64 }, ..KnownBits::NOTHING }
                }
                Sign::Unsigned => KnownBits::zeros_from(bits),
            },
            Op::Compare(_) => KnownBits::zeros_from(1),
            Op::Cast(CastOp::ZExt) => KnownBits::zeros_from(operand_bits()),
            Op::Cast(CastOp::SExt) => signs_from(operand_bits()),
            Op::Binary(BinaryOp::And) => KnownBits::zeros_from(zeros_from(0).min(zeros_from(1))),
            Op::Binary(BinaryOp::Or | BinaryOp::Xor) => {
                KnownBits::zeros_from(zeros_from(0).max(zeros_from(1)))
            }
            Op::Select if node.ty.is_int() => {
                KnownBits::zeros_from(zeros_from(1).max(zeros_from(2)))
            }
            Op::Binary(BinaryOp::LShr) => {
                let amount =
                    function.constant_bits(node.operands[1]).filter(|&amount| amount < bits.into());
                KnownBits::zeros_from(bits - amount.unwrap_or(0) as u32)
            }
            Op::Binary(BinaryOp::UDiv | BinaryOp::URem) => KnownBits::zeros_from(bits),
            Op::Binary(BinaryOp::AShr | BinaryOp::SDiv | BinaryOp::SRem) => signs_from(bits),
            Op::Unary(UnaryOp::Ctlz | UnaryOp::Cttz) => KnownBits::zeros_from(7),
            Op::Unary(_) | Op::Binary(_) | Op::Funnel(_) => KnownBits::zeros_from(size),
            Op::Call(callee) => {
                KnownBits::promised(module.functions[callee].signature.result.attributes, bits)
            }
            _ => KnownBits::NOTHING,
        }
    }
}

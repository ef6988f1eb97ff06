//! Folds an initialiser to a [`Constant`], as a linker would.

use super::constant::{Form, Literal};
use crate::{BinaryOp, CastOp, Constant, Flags, Global, Module, Op, Type, mask, sign_extend};

/// `global - base + offset`, where either symbol may be absent.
#[derive(Clone, Copy)]
struct Sum {
    global: Option<Global>,
    base: Option<Global>,
    offset: i128,
}

impl Literal {
    /// The initialiser that it spells, if a linker could compute it and no flag can make it poison.
    pub fn fold(self, module: &Module) -> Option<Constant> {
        Some(match self.form {
            Form::Leaf(Op::Zero | Op::Splat(0)) => Constant::Zero,
            Form::Leaf(Op::Splat(bits)) => {
                Constant::Members(vec![Constant::Scalar(bits); self.ty.fixed_lanes()?])
            }
            Form::Leaf(Op::Undef) => Constant::Undef,
            Form::Leaf(Op::Poison) => Constant::Poison,
            Form::Leaf(Op::Constant(bits)) => Constant::Scalar(bits),
            Form::Wide(bits) => Constant::Wide(bits),
            Form::Bytes(bytes) => Constant::Bytes(bytes),
            Form::Members(members) => {
                let is_member = |it: &Constant| {
                    !self.ty.is_vector() || !matches!(it, Constant::Relative { .. })
                };
                let folded = members.into_iter().map(|it| it.fold(module).filter(is_member));
                Constant::Members(folded.collect::<Option<_>>()?)
            }
            Form::Leaf(_) | Form::Expression(..) => {
                let Sum { global, base, offset } = self.sum(module)?;
                match (global, base, self.ty) {
                    (None, None, ty) => {
                        Constant::Scalar(offset as u128 & mask(module.types.bits(ty)))
                    }
                    (Some(global), None, ty)
                        if ty.is_pointer() || ty == module.types.layout().pointer_integer() =>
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
        let bits = Some(module.types.bits(self.ty)).filter(|bits| (1..=128).contains(bits))?;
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
            (Op::Cast(_), _)
                if self.global.is_some() && from.address_space() != to.address_space() =>
            {
                None
            }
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
            (Op::ElementPointer(source), _)
                if from == to && to.is_pointer() && !types.is_scalable(source) =>
            {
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
        let size = self.global.map(|global| i128::from(module.globals[global].size(types)));
        for (position, index) in indices.iter().enumerate() {
            let index = index.sum(module)?.integer()?;
            let step;
            (ty, step) = match types.element(ty).filter(|_| !ty.is_vector()) {
                _ if position == 0 => (ty, index.wrapping_mul(types.size(ty).into())),
                Some(element) => (element, index.wrapping_mul(types.size(element).into())),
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

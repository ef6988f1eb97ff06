//! One step of promotion: when an extension may move through its operand, and the move itself.
//!
//! Every step refines the function. Profit is for the callers to judge.

use phizz_ir::{BinaryOp, CastOp, Flags, Node, Op, Position, Sign, Type, Value, mask, sign_extend};
use smallvec::SmallVec;

use super::transaction::{Header, Origin};
use super::{MOST_USES, Promoter};
use crate::uses::Use;
use crate::{Fault, Indices, Rule, Switch};

/// The result of a step.
pub struct Step {
    /// What now stands for the extension.
    pub promoted: Value,
    /// The extensions that took its place.
    pub extensions: SmallVec<[Value; 2]>,
    /// The cost of the old extension.
    pub old: u32,
    /// The cost of the new ones.
    pub created: u32,
}

/// The kind of a scalar extension.
pub fn extension_sign(node: &Node) -> Option<Sign> {
    match node.op {
        Op::Cast(CastOp::SExt) if node.ty.is_int() => Some(Sign::Signed),
        Op::Cast(CastOp::ZExt) if node.ty.is_int() => Some(Sign::Unsigned),
        _ => None,
    }
}

fn extension_op(sign: Sign) -> Op {
    Op::Cast(if sign == Sign::Signed { CastOp::SExt } else { CastOp::ZExt })
}

impl Promoter<'_, '_> {
    /// Moves an extension through its operand, if `value` is one and that is legal.
    pub fn step(&mut self, value: Value) -> Option<Step> {
        let sign = extension_sign(&self.edits[value])?;
        let rule = self.rule(value, sign)?;
        let (operand, old) = (self.operand(value, 0), self.cost(value));
        self.edits.note(rule);
        Some(match self.edits[operand].op {
            Op::Cast(_) => self.collapse(value, operand, old),
            _ => self.widen(value, sign, rule, old),
        })
    }

    /// The table of legal steps.
    fn rule(&self, extension: Value, sign: Sign) -> Option<Rule> {
        use BinaryOp::*;
        let (operand, uses) = (self.operand(extension, 0), self.edits.uses());
        let node = &self.edits[operand];
        let no_wrap = match sign {
            _ if self.context.is_planted(Fault::ExtEitherWrapFlag) => Flags::NSW | Flags::NUW,
            Sign::Signed => Flags::NSW,
            Sign::Unsigned => Flags::NUW,
        };
        let rule = match node.op {
            Op::Cast(CastOp::ZExt) => Rule::PromoteZeroExtension,
            Op::Cast(CastOp::SExt) if sign == Sign::Signed => Rule::PromoteSignExtension,
            Op::Cast(CastOp::Trunc) => self.truncation_rule(extension, operand, sign)?,
            Op::Binary(Add | Sub | Mul | Shl) if node.flags.intersects(no_wrap) => match sign {
                Sign::Signed => Rule::PromoteNoSignedWrap,
                Sign::Unsigned => Rule::PromoteNoUnsignedWrap,
            },
            Op::Binary(And | Or) => Rule::PromoteAndOr,
            // A complement is better left narrow, where it folds into its neighbours.
            Op::Binary(Xor) if self.constant_operand(node)? != mask(node.ty.bits()) => {
                Rule::PromoteXor
            }
            Op::Binary(LShr) if sign == Sign::Unsigned => Rule::PromoteRightShift,
            Op::Binary(Shl) if self.is_masked(operand, extension) => Rule::PromoteMaskedShift,
            _ => return None,
        };
        let may_redirect = matches!(node.op, Op::Cast(_)) || uses.count(operand) <= MOST_USES;
        (may_redirect && uses.count(extension) <= MOST_USES).then_some(rule)
    }

    fn constant_operand(&self, node: &Node) -> Option<u128> {
        node.operands.iter().find_map(|&operand| self.edits.constant_bits(operand))
    }

    /// Whether nothing sees the bits that a wider shift would keep.
    fn is_masked(&self, shift: Value, extension: Value) -> bool {
        let uses = self.edits.uses();
        let user = uses.sole_user(extension).map(|user| &self.edits[user]);
        let kept = user.filter(|user| user.op == Op::Binary(BinaryOp::And));
        let kept = kept.and_then(|and| self.constant_operand(and));
        let excess = u32::from(self.context.is_planted(Fault::ExtShlMaskTooWide));
        uses.count(shift) == 1 && kept.is_some_and(|kept| kept <= mask(self.bits(shift) + excess))
    }

    /// A truncation may be crossed if it drops only bits that the extension puts back.
    fn truncation_rule(&self, extension: Value, truncation: Value, sign: Sign) -> Option<Rule> {
        let source = self.operand(truncation, 0);
        let (bits, kind, rule) = match self.edits.origin(source) {
            Origin::Extended { bits, sign } => (bits.into(), sign, Rule::PromoteTruncatedPromotion),
            Origin::Untouched => {
                let kind = extension_sign(&self.edits[source])?;
                (self.bits(self.operand(source, 0)), kind, Rule::PromoteTruncatedExtension)
            }
            Origin::Unusable => return None,
        };
        (kind == sign && bits <= self.bits(truncation) && self.bits(source) <= self.bits(extension))
            .then_some(rule)
    }

    /// Makes one cast, or none, of an extension and the cast under it.
    fn collapse(&mut self, extension: Value, cast: Value, old: u32) -> Step {
        let (source, ty) = (self.operand(cast, 0), self.edits[extension].ty);
        // `nneg` speaks of an operand, so only the flags of the source's own extension survive.
        let (op, flags) = match self.edits[cast] {
            Node { op: Op::Cast(CastOp::Trunc), .. } => (self.edits[extension].op, Flags::empty()),
            Node { op, flags, .. } => (op, flags),
        };
        let absorbs_cost = self.edits[cast].op == Op::Cast(CastOp::ZExt) && self.cost(cast) > 0;
        self.edits.set_operand(Use { user: extension, position: 0 }, source);
        self.edits.set_header(extension, Header { op, ty, flags });
        if self.edits.uses().count(cast) == 0 {
            self.edits.remove(cast);
        }

        let mut step = Step { promoted: extension, extensions: SmallVec::new(), old, created: 0 };
        let sign = extension_sign(&self.edits[extension]).expect("it is still an extension");
        let is_identity = self.edits[source].ty == ty;
        match is_identity.then_some(source).or_else(|| self.extend_constant(source, sign, ty)) {
            Some(same) => {
                self.edits.note(Rule::PromoteIdentity);
                self.edits.replace_uses(extension, same);
                self.edits.remove(extension);
                step.promoted = same;
            }
            None => step.extensions.push(extension),
        }
        if !self.context.options.is_enabled(Switch::ExtCostModel) {
            step.created = old;
        } else if !absorbs_cost {
            step.created = self.total_cost(&step.extensions);
        }
        step
    }

    /// Widens the extension's operand in place, and extends that instruction's operands instead.
    fn widen(&mut self, extension: Value, sign: Sign, rule: Rule, old: u32) -> Step {
        let (promoted, wide) = (self.operand(extension, 0), self.edits[extension].ty);
        let old_header =
            Header { op: extension_op(sign), ty: wide, flags: self.edits[extension].flags };
        let Node { op, ty: narrow, flags, .. } = self.edits[promoted];
        self.edits.remove(extension);
        if self.edits.uses().count(promoted) > 0 {
            // It reads the old extension for now, so that it is not redirected to itself.
            let truncation = Node::new(Op::Cast(CastOp::Trunc), narrow, &[extension]);
            let truncation = self.edits.insert(truncation, Position::After(promoted));
            self.edits.replace_uses(promoted, truncation);
            self.edits.note(Rule::PromoteSharedOperand);
        }
        self.edits.replace_uses(extension, promoted);

        // A wide result that is the narrow one extended keeps every promise of the narrow one. A
        // masked shift's is not.
        let is_exact = rule != Rule::PromoteMaskedShift;
        let flags = if is_exact { flags } else { Flags::empty() };
        self.edits.set_header(promoted, Header { op, ty: wide, flags });
        let origin = match self.edits.origin(promoted) {
            _ if !is_exact => Origin::Unusable,
            Origin::Untouched => Origin::Extended { bits: narrow.bits() as u8, sign },
            known @ Origin::Extended { sign: first, .. }
                if first == sign || self.context.is_planted(Fault::ExtKindOverwritten) =>
            {
                known
            }
            _ => {
                self.edits.note(Rule::PromoteUnderBothKinds);
                Origin::Unusable
            }
        };
        self.edits.set_origin(promoted, origin);

        let extensions = self.extend_operands(promoted, sign, wide);
        if self.context.is_planted(Fault::ExtNnegCarried) {
            extensions.iter().for_each(|&new| self.edits.set_header(new, old_header));
        }
        Step { promoted, old, created: self.total_cost(&extensions), extensions }
    }

    /// Gives the new extensions. They have no flags: a non-negative result says nothing of them.
    fn extend_operands(&mut self, user: Value, sign: Sign, wide: Type) -> SmallVec<[Value; 2]> {
        let mut extensions: SmallVec<[Value; 2]> = SmallVec::new();
        for position in 0..2 {
            let operand = self.operand(user, position);
            let twin = extensions.first().copied().filter(|&twin| self.operand(twin, 0) == operand);
            let extended = twin.or_else(|| self.extend_constant(operand, sign, wide));
            let extended = extended.unwrap_or_else(|| {
                let node = Node::new(extension_op(sign), wide, &[operand]);
                let extension = self.edits.insert(node, Position::Before(user));
                extensions.push(extension);
                extension
            });
            self.edits.set_operand(Use { user, position }, extended);
        }
        extensions
    }

    fn extend_constant(&mut self, value: Value, sign: Sign, wide: Type) -> Option<Value> {
        let bits = match (self.edits[value].op, sign) {
            (Op::Constant(bits), Sign::Signed) => sign_extend(bits, self.bits(value)) as u128,
            (Op::Constant(bits), Sign::Unsigned) => bits,
            (Op::Undef, _) if self.context.is_planted(Fault::ExtUndefWidened) => {
                return Some(self.edits.constant(Op::Undef, wide));
            }
            // A wide `undef` could take values that no extension gives.
            (Op::Undef, _) => {
                self.edits.note(Rule::PromoteUndef);
                0
            }
            (Op::Poison, _) => return Some(self.edits.constant(Op::Poison, wide)),
            _ => return None,
        };
        Some(self.edits.integer(wide, bits))
    }

    /// Whether the target computes a step's result as it stands.
    pub fn is_legal(&self, step: &Step) -> bool {
        self.costs.is_legal(self.edits[step.promoted].ty)
    }

    fn total_cost(&self, extensions: &[Value]) -> u32 {
        extensions.iter().map(|&extension| self.cost(extension)).sum()
    }

    fn cost(&self, extension: Value) -> u32 {
        let Node { op, ty, .. } = self.edits[extension];
        let (from, uses) = (self.edits[self.operand(extension, 0)].ty, self.edits.uses());
        let is_free = self.is_free_by_type(op, from, ty)
            || (self.costs.extends_operands
                && self.context.options.is_enabled(Switch::ExtCostModel)
                && uses.count(extension) <= MOST_USES
                && uses.of(extension).all(|place| self.absorbs_extension(place, from)));
        u32::from(!is_free)
    }

    pub fn is_free_by_type(&self, op: Op, from: Type, to: Type) -> bool {
        (op, from, to) == (Op::Cast(CastOp::ZExt), Type::I32, Type::I64)
            && self.context.options.is_enabled(Switch::ExtCostModel)
    }

    fn absorbs_extension(&self, place: Use, from: Type) -> bool {
        let user = &self.edits[place.user];
        match user.op {
            Op::Binary(BinaryOp::Shl) => self.edits.constant_bits(user.operands[1]).is_some(),
            Op::Cast(CastOp::Trunc) => user.ty == from,
            Op::ElementPointer(_) => Indices::of(&self.edits, self.types, place.user)
                .variable
                .iter()
                .any(|&index| matches!(index, (at, 2 | 4 | 8 | 16) if at == place.position)),
            _ => false,
        }
    }
}

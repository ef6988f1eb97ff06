//! Selects vector arithmetic, mostly as pseudo-instructions.

use phizz_ir::float::FloatOp;
use phizz_ir::vector::{ALL_LANES, Inactive, LaneForm, LaneOp, Logic, VectorOp};
use phizz_ir::{self as ir, BinaryOp, UnaryOp, Value};
use smallvec::{SmallVec, smallvec};

use super::expand::{Kind, Mode};
use super::opcodes::{Opcode, reversal};
use super::select::{container, element};
use super::{Pseudo, Size, SveOp};
use crate::machine::Register;
use crate::machine::op::Op;
use crate::select::{Selector, across, hinted, input, result};
use crate::targets::aarch64::{AArch64, ArmOp};
use crate::{Fault, Rule, Switch};

/// The lanes that an operation works on, and what becomes of the others.
#[derive(Clone, Copy)]
struct Scope {
    /// `None` for all lanes.
    governor: Option<Value>,
    mode: Mode,
    size: Size,
}

impl Scope {
    fn everywhere(size: Size) -> Scope {
        Scope { governor: None, mode: Mode::Undefined, size }
    }
}

/// The predicated operation that computes the same, where this does not give poison.
pub fn float_instruction(op: FloatOp) -> Option<LaneOp> {
    Some(match op {
        FloatOp::FAdd => LaneOp::Fadd,
        FloatOp::FSub => LaneOp::Fsub,
        FloatOp::FMul => LaneOp::Fmul,
        FloatOp::FDiv => LaneOp::Fdiv,
        FloatOp::FNeg => LaneOp::Fneg,
        FloatOp::SIToFP => LaneOp::Scvtf,
        FloatOp::UIToFP => LaneOp::Ucvtf,
        FloatOp::FPToSI => LaneOp::Fcvtzs,
        FloatOp::FPToUI => LaneOp::Fcvtzu,
        FloatOp::FAbs => LaneOp::Fabs,
        FloatOp::Sqrt => LaneOp::Fsqrt,
        FloatOp::Fma => LaneOp::Fmad,
        _ => return None,
    })
}

impl Selector<'_, '_, AArch64> {
    fn is_untied(&self) -> bool {
        self.is_enabled(Switch::UntiedSve)
    }

    pub(super) fn splat_bits(&self, value: Value) -> Option<u64> {
        match self.source[value].op {
            ir::Op::Splat(bits) => Some(bits as u64),
            ir::Op::Vector(VectorOp::Duplicate) => self.unsigned(self.source[value].operands[0]),
            _ => None,
        }
    }

    fn is_all_lanes(&self, predicate: Value) -> bool {
        let node = &self.source[predicate];
        node.op == ir::Op::Splat(1)
            || (node.op == ir::Op::Vector(VectorOp::Pattern)
                && self.source.constant_bits(node.operands[0]) == Some(ALL_LANES))
    }

    /// `x`, if `value` is a foldable `select(governor, x, 0)`.
    fn fold_zeroing(&self, value: Value, governor: Value) -> Option<Value> {
        let node = self.foldable(value).filter(|_| self.is_untied())?;
        match (node.op, &node.operands[..]) {
            (ir::Op::Select | ir::Op::Vector(VectorOp::Choose), &[own, active, inactive]) => {
                (own == governor && self.splat_bits(inactive) == Some(0)).then_some(active)
            }
            _ => None,
        }
    }

    /// Selects `select(governor, active, 0)` as one zeroing operation, if `active` is a foldable one.
    pub(super) fn fold_into_zeroing(
        &mut self,
        to: Register,
        governor: Value,
        active: Value,
    ) -> bool {
        let Some(node) = self.foldable(active).filter(|_| self.is_untied()) else { return false };
        let ir::Op::Vector(VectorOp::Lanes(op, inactive)) = node.op else { return false };
        let own = node.operands[usize::from(op.form() == LaneForm::Unary)];
        let folds = own == governor
            && (Opcode::Lanes(op).kind().has_mode(Mode::Zeroed)
                || self.is_planted(Fault::SvePairwiseZeroPrefix));
        if folds {
            self.count(Rule::ZeroingOfResult);
            self.predicated(to, op, inactive, &node.operands, true);
        }
        folds
    }

    /// One of SVE's own operations. With `zeroes`, its inactive lanes become zero whatever it says.
    pub(super) fn predicated(
        &mut self,
        to: Register,
        op: LaneOp,
        inactive: Inactive,
        operands: &[Value],
        zeroes: bool,
    ) {
        let is_unary = op.form() == LaneForm::Unary;
        let (governor, kept) =
            if is_unary { (operands[1], operands[0]) } else { (operands[0], operands[1]) };
        let mut sources: SmallVec<[Value; 3]> = operands[1 + usize::from(is_unary)..].into();
        let is_open = inactive == Inactive::Undefined
            || self.is_all_lanes(governor)
            || (is_unary && matches!(self.source[kept].op, ir::Op::Undef | ir::Op::Poison));
        let mode = if op.form() == LaneForm::Pairwise && !zeroes {
            Mode::Merged
        } else if zeroes || (is_unary && self.splat_bits(kept) == Some(0) && self.is_untied()) {
            Mode::Zeroed
        } else if is_open {
            Mode::Undefined
        } else if let Some(source) = self.fold_zeroing(kept, governor).filter(|_| !is_unary) {
            self.count(Rule::ZeroingOfSource);
            sources[0] = source;
            Mode::Zeroed
        } else {
            Mode::Merged
        };
        if is_unary && mode == Mode::Merged {
            sources.insert(0, kept);
        }
        let scope = Scope { governor: Some(governor), mode, size: container(self.source[kept].ty) };
        self.operate(to, op, scope, sources);
    }

    /// Takes the cheapest form that an operation has for these sources.
    fn operate(
        &mut self,
        to: Register,
        mut op: LaneOp,
        scope: Scope,
        mut sources: SmallVec<[Value; 3]>,
    ) {
        let (kind, may_reorder) = (Opcode::Lanes(op).kind(), scope.mode != Mode::Merged);
        let is_mad = kind == Kind::Ternary && !op.may_leave_undefined();
        let swapped = if kind == Kind::Commutative { Some(op) } else { reversal(op) };
        if let Some(other) = swapped.filter(|_| may_reorder)
            && (is_mad || (kind != Kind::Ternary && self.splat_bits(sources[0]).is_some()))
        {
            // The addend comes first, and a constant last.
            sources.rotate_right(1);
            op = other;
        }
        let constant = match (op.form(), &sources[..]) {
            (LaneForm::Immediate, &[_, amount]) => Some(self.immediate(amount)),
            (LaneForm::Binary, &[_, right]) => self.splat_bits(right),
            _ => None,
        };
        let fitting = |opcode: Opcode| constant.filter(|&bits| opcode.takes(scope.size, bits));
        let (is_open, first) = (scope.mode == Mode::Undefined, self.register(sources[0]));
        if let Some(bits) = fitting(Opcode::Immediate(op)) {
            let opcode = Opcode::Immediate(op);
            match opcode.constructive_shift().filter(|_| scope.governor.is_none()) {
                Some(_) => self.give(to, SveOp::ShiftBy(opcode, bits as u8), scope.size, &[first]),
                None => self.pseudo(to, opcode, scope, bits, &[first]),
            }
        } else if let Some(bits) = fitting(Opcode::Unpredicated(op)).filter(|_| is_open) {
            self.pseudo(to, Opcode::Unpredicated(op), scope, bits, &[first]);
        } else if scope.governor.is_none() && Opcode::Lanes(op).constructive().is_some() {
            self.direct(to, SveOp::Constructive(Opcode::Lanes(op)), scope.size, &sources);
        } else {
            let sources: SmallVec<[_; 3]> =
                sources.iter().map(|&value| self.register(value)).collect();
            self.pseudo(to, Opcode::Lanes(op), scope, 0, &sources);
        }
    }

    /// Hints the destination towards each source that it may overwrite, and keeps it from the others.
    fn pseudo(
        &mut self,
        to: Register,
        opcode: Opcode,
        scope: Scope,
        immediate: u64,
        sources: &[Register],
    ) {
        let (kind, is_tied) = (opcode.kind(), !self.is_untied());
        let (mut mode, mut sources) = (scope.mode, SmallVec::<[_; 3]>::from_slice(sources));
        if is_tied && kind.is_predicated() && mode == Mode::Undefined {
            mode = Mode::Merged;
            sources.resize(kind.source_count(mode), sources[0]);
        }
        assert!(
            opcode.has_mode(mode, self.planted()),
            "{opcode:?} has no expansion for {mode:?} lanes"
        );
        let mut operands: SmallVec<[_; 5]> = smallvec![result(to)];
        if kind.is_predicated() {
            operands.push(input(self.governor(scope.governor)));
        }
        let roles = kind
            .separations(mode, &sources, self.planted())
            .map(|apart| if apart { across } else { hinted });
        operands.extend(roles.zip(&sources).map(|(role, &source)| role(source)));
        let op = SveOp::Pseudo(Pseudo { opcode, mode, immediate, is_tied });
        self.fixed(Op::Isa(ArmOp::Vector(op, scope.size)), &operands);
    }

    /// An operation on all lanes of registers.
    pub(super) fn everywhere(
        &mut self,
        to: Register,
        op: LaneOp,
        size: Size,
        sources: &[Register],
    ) {
        self.pseudo(to, Opcode::Lanes(op), Scope::everywhere(size), 0, sources);
    }

    pub(super) fn window(&mut self, to: Register, first: Value, second: Value, lanes: Value) {
        let offset = self.immediate(lanes) << element(self.source[first].ty) as u32;
        let sources = [first, second].map(|source| self.register(source));
        self.pseudo(to, Opcode::Window, Scope::everywhere(Size::B), offset, &sources);
    }

    pub(super) fn float_operation(&mut self, to: Register, op: FloatOp, operands: &[Value]) {
        let scope = Scope::everywhere(element(self.source[operands[0]].ty));
        let op = float_instruction(op).expect("the engine refuses the others");
        self.operate(to, op, scope, operands.into());
    }

    pub(super) fn vector_unary(&mut self, to: Register, op: UnaryOp, operand: Value) {
        let (size, mut source) = (element(self.source[operand].ty), self.register(operand));
        if op == UnaryOp::Cttz {
            let reversed = self.new_vector();
            self.everywhere(reversed, LaneOp::Rbit, size, &[source]);
            source = reversed;
        }
        let op = match op {
            UnaryOp::Abs => LaneOp::Abs,
            UnaryOp::Ctlz | UnaryOp::Cttz => LaneOp::Clz,
            UnaryOp::Ctpop => LaneOp::Cnt,
            UnaryOp::Bswap => LaneOp::Revb,
            UnaryOp::BitReverse => LaneOp::Rbit,
        };
        self.everywhere(to, op, size, &[source]);
    }

    pub(super) fn vector_binary(&mut self, to: Register, op: BinaryOp, left: Value, right: Value) {
        use BinaryOp::*;
        let (ty, size) = (self.source[left].ty, element(self.source[left].ty));
        let lane_op = match op {
            _ if ty.is_predicate() => {
                let logic = match op {
                    And => Logic::And,
                    Or => Logic::Orr,
                    _ => Logic::Eor,
                };
                let inputs = [self.all_lanes(), self.register(left), self.register(right)];
                return self.give(to, SveOp::Logic(Some(logic)), Size::B, &inputs);
            }
            Add => LaneOp::Add,
            Sub => LaneOp::Sub,
            Mul => LaneOp::Mul,
            UDiv | URem => LaneOp::Udiv,
            SDiv | SRem => LaneOp::Sdiv,
            Shl => LaneOp::Lsl,
            LShr => LaneOp::Lsr,
            AShr => LaneOp::Asr,
            And => LaneOp::And,
            Or => LaneOp::Orr,
            Xor => LaneOp::Eor,
            SMin => LaneOp::Smin,
            SMax => LaneOp::Smax,
            UMin => LaneOp::Umin,
            UMax => LaneOp::Umax,
            SAddSat | UAddSat | SSubSat | USubSat => {
                let (signed, subtract) =
                    (matches!(op, SAddSat | SSubSat), matches!(op, SSubSat | USubSat));
                let op = SveOp::Constructive(Opcode::Saturating { signed, subtract });
                return self.direct(to, op, size, &[left, right]);
            }
            SShlSat | UShlSat => unreachable!("{op:?} is not legal on vectors"),
        };
        if !matches!(op, URem | SRem) {
            return self.operate(to, lane_op, Scope::everywhere(size), smallvec![left, right]);
        }
        let ([dividend, divisor], quotient) =
            ([left, right].map(|value| self.register(value)), self.new_vector());
        self.everywhere(quotient, lane_op, size, &[dividend, divisor]);
        self.everywhere(to, LaneOp::Mls, size, &[dividend, quotient, divisor]);
    }
}

//! The addressing-mode matcher. It grows `base + index × scale + offset` from an access's address,
//! and promotes the extensions that stand in its way.
//!
//! It looks only into pointers and 64-bit integers, whose arithmetic wraps as an address does. Any
//! other index is a register, which stands for its value sign-extended or truncated to 64 bits.
//! Promotion rewrites operands, so they are read when they are matched and never earlier.

use phizz_ir::{BinaryOp, CastOp, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::step::extension_sign;
use super::{MOST_USES, Promoter};
use crate::uses::Use;
use crate::{Fault, Indices, Rule};

const MOST_DEPTH: u32 = 5;
/// The most instructions that the match for one access looks into, trial matches included.
const MOST_VISITS: u32 = 128;
/// The most uses that are followed to see whether all are accesses.
const MOST_FOLLOWED: usize = 20;

#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub base: Option<Value>,
    pub index: Option<Value>,
    /// Zero exactly if there is no index.
    pub scale: i64,
    pub offset: i64,
    /// Whether the match went through an `inttoptr`. If not, the base is the pointer.
    pub is_integer: bool,
}

impl Mode {
    fn holds(&self, value: Value) -> bool {
        self.base == Some(value) || self.index == Some(value)
    }

    fn replace(&mut self, value: Value, replacement: Value) {
        for register in [&mut self.base, &mut self.index].into_iter().flatten() {
            if *register == value {
                *register = replacement;
            }
        }
    }
}

pub struct Match {
    pub mode: Mode,
    /// The instructions that the mode computes, each after its operands.
    pub folded: SmallVec<[Value; 8]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Finds the promotions that pay.
    Promote,
    /// Finds a mode whose base is a pointer.
    Rebuild,
    /// Finds what another access could fold, whatever the profit.
    Trial,
}

struct Matcher<'p, 'a, 'c> {
    promoter: &'p mut Promoter<'a, 'c>,
    access: Value,
    accessed: Type,
    purpose: Purpose,
    found: Match,
}

/// The position of the address among an access's operands.
pub fn address_position(op: Op) -> Option<usize> {
    match op {
        Op::Load { .. } => Some(0),
        Op::Store { .. } => Some(1),
        _ => None,
    }
}

impl Promoter<'_, '_> {
    /// Leaves the promotions that the match needs uncommitted.
    pub fn match_address(&mut self, address: Use, purpose: Purpose) -> Match {
        if purpose != Purpose::Trial {
            self.fuel = MOST_VISITS;
        }
        let access = address.user;
        let accessed = if address.position == 0 { access } else { self.operand(access, 0) };
        let accessed = self.edits[accessed].ty;
        let found = Match { mode: Mode::default(), folded: SmallVec::new() };
        let mut matcher = Matcher { promoter: self, access, accessed, purpose, found };
        let is_matched = matcher.operand(access, address.position, 1, 0);
        debug_assert!(is_matched, "a lone register is a legal address");
        matcher.found
    }

    /// The accesses that a value leads to, unless it is used for anything else too.
    fn accesses_through(&self, value: Value) -> Option<SmallVec<[Use; 4]>> {
        let mut accesses = SmallVec::new();
        let mut pending: SmallVec<[Value; 4]> = smallvec![value];
        let mut allowance = MOST_FOLLOWED;
        while let Some(value) = pending.pop() {
            allowance = allowance.checked_sub(self.edits.uses().count(value))?;
            for place in self.edits.uses().of(value) {
                match self.edits[place.user].op {
                    op if address_position(op) == Some(place.position) => accesses.push(place),
                    Op::ElementPointer(_)
                    | Op::Cast(CastOp::IntToPtr)
                    | Op::Binary(BinaryOp::Add | BinaryOp::Mul | BinaryOp::Shl) => {
                        pending.push(place.user)
                    }
                    _ => return None,
                }
            }
        }
        Some(accesses)
    }
}

impl Matcher<'_, '_, '_> {
    /// Runs `grow`, and undoes all that it did if it fails.
    fn attempt(&mut self, reason: Rule, grow: impl FnOnce(&mut Self) -> bool) -> bool {
        let (mode, folded) = (self.found.mode, self.found.folded.len());
        let point = self.promoter.edits.point();
        let succeeded = grow(self);
        if !succeeded {
            self.found.mode = mode;
            self.found.folded.truncate(folded);
            self.promoter.roll_back(point, reason);
        }
        succeeded
    }

    fn adopt(&mut self, mode: Mode) -> bool {
        let is_legal = (self.promoter.costs.is_legal_address)(&mode, self.accessed);
        if is_legal {
            self.found.mode = mode;
        }
        is_legal
    }

    fn operand(&mut self, user: Value, position: usize, scale: i64, depth: u32) -> bool {
        self.term(self.promoter.operand(user, position), scale, depth)
    }

    /// Adds `value × scale` to the mode, or changes nothing.
    fn term(&mut self, value: Value, scale: i64, depth: u32) -> bool {
        let node = &self.promoter.edits[value];
        let is_whole = matches!(node.ty, Type::I64 | Type::Ptr) && depth < MOST_DEPTH;
        let is_folded = match node.op {
            _ if scale == 0 => true,
            Op::Constant(bits) if node.ty == Type::I64 => {
                (bits as i64).checked_mul(scale).is_some_and(|bytes| self.offset(bytes))
            }
            _ if !is_whole => false,
            _ if extension_sign(node).is_some() => self.extension(value, scale, depth),
            _ => self.instruction(value, scale, depth),
        };
        is_folded || self.register(value, scale)
    }

    fn offset(&mut self, bytes: i64) -> bool {
        let mode = self.found.mode;
        mode.offset.checked_add(bytes).is_some_and(|offset| self.adopt(Mode { offset, ..mode }))
    }

    fn register(&mut self, value: Value, scale: i64) -> bool {
        let mode = self.found.mode;
        if scale == 1 && mode.base.is_none() {
            return self.adopt(Mode { base: Some(value), ..mode });
        }
        mode.index.is_none_or(|index| index == value)
            && mode.scale.checked_add(scale).is_some_and(|scale| {
                self.adopt(Mode { index: (scale != 0).then_some(value), scale, ..mode })
            })
    }

    fn instruction(&mut self, value: Value, scale: i64, depth: u32) -> bool {
        let before = self.found.mode;
        let is_folded = self.attempt(Rule::RollbackSharedAddress, |matcher| {
            matcher.operation(value, scale, depth + 1) && matcher.pays_to_fold(value, &before)
        });
        if is_folded {
            self.found.folded.push(value);
        }
        is_folded
    }

    fn operation(&mut self, value: Value, scale: i64, depth: u32) -> bool {
        let promoter = &mut *self.promoter;
        let op = promoter.edits[value].op;
        match op {
            Op::ElementPointer(_) if promoter.spend_fuel() => self.element_pointer(value, depth),
            Op::Binary(BinaryOp::Add) if promoter.spend_fuel() => [1, 0].into_iter().any(|first| {
                self.attempt(Rule::RollbackIllegalAddress, |matcher| {
                    matcher.operand(value, first, scale, depth)
                        && matcher.operand(value, 1 - first, scale, depth)
                })
            }),
            Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl)) if promoter.spend_fuel() => {
                let factor = match promoter.edits.constant_bits(promoter.operand(value, 1)) {
                    Some(factor) if op == BinaryOp::Mul => factor as i64,
                    Some(amount @ ..63) => 1 << amount,
                    _ => return false,
                };
                factor.checked_mul(scale).is_some_and(|scale| self.operand(value, 0, scale, depth))
            }
            Op::Cast(CastOp::IntToPtr) if self.purpose != Purpose::Rebuild => {
                self.found.mode.is_integer = true;
                self.operand(value, 0, scale, depth)
            }
            _ => false,
        }
    }

    /// The pointer goes first, so that it becomes the base. If what it folds leaves no room for the
    /// indices, it is tried again as a plain register.
    fn element_pointer(&mut self, value: Value, depth: u32) -> bool {
        let indices = Indices::of(&self.promoter.edits, self.promoter.types, value);
        [depth, MOST_DEPTH].into_iter().any(|base_depth| {
            self.attempt(Rule::RollbackIllegalAddress, |matcher| {
                matcher.offset(indices.offset)
                    && matcher.operand(value, 0, 1, base_depth)
                    && (indices.variable.iter())
                        .all(|&(position, stride)| matcher.operand(value, position, stride, depth))
            })
        })
    }

    /// Promotes an extension and matches what takes its place, if that pays.
    fn extension(&mut self, extension: Value, scale: i64, depth: u32) -> bool {
        // A narrow index that the mode already holds must keep its type.
        if self.found.mode.holds(self.promoter.operand(extension, 0)) || !self.promoter.spend_fuel()
        {
            return false;
        }
        self.attempt(Rule::RollbackUnprofitableAddress, |matcher| {
            let Some(step) = matcher.promoter.step(extension) else { return false };
            if matcher.promoter.context.is_planted(Fault::ExtStaleAddressRegister)
                && matcher.found.mode.holds(extension)
            {
                return matcher.register(extension, scale);
            }
            matcher.found.mode.replace(extension, step.promoted);
            let before = matcher.found.folded.len();
            if !matcher.term(step.promoted, scale, depth) {
                return false;
            }
            let old = step.old + (matcher.found.folded.len() - before) as u32;
            let is_cheaper = step.created < old;
            let rule = if is_cheaper { Rule::AddressPromotion } else { Rule::AddressEvenPromotion };
            matcher.promoter.edits.note(rule);
            is_cheaper || (step.created == old && matcher.promoter.is_legal(&step))
        })
    }

    /// An instruction with other users stays, so folding it must lengthen no live range, unless
    /// they are all accesses that fold it too.
    fn pays_to_fold(&mut self, value: Value, before: &Mode) -> bool {
        if self.purpose == Purpose::Trial || self.promoter.edits.uses().count(value) == 1 {
            return true;
        }
        let mut registers = [self.found.mode.base, self.found.mode.index].into_iter().flatten();
        if registers.all(|register| before.holds(register) || self.is_live_anyway(register)) {
            return true;
        }
        let promoter = &mut *self.promoter;
        promoter.accesses_through(value).is_some_and(|accesses| {
            accesses.into_iter().all(|address| {
                let point = promoter.edits.point();
                let folds = promoter.match_address(address, Purpose::Trial).folded.contains(&value);
                promoter.roll_back(point, Rule::RollbackTrialMatch);
                folds
            })
        })
    }

    /// Whether a value needs no register, or has one in the access's block already.
    fn is_live_anyway(&self, value: Value) -> bool {
        let edits = &self.promoter.edits;
        let block = edits.block_of(self.access);
        edits[value].op.is_constant()
            || matches!(edits[value].op, Op::Alloca { .. })
            || edits
                .uses()
                .of(value)
                .take(MOST_USES)
                .any(|place| edits.block_of(place.user) == block)
    }
}

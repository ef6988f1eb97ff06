//! Decoded instructions. Every register that one names exists.

use super::atomic::AtomicInstruction;
use super::mode::ModeField;
use super::operand::{Operand, Part, Registers};
use super::pending::MOST_PENDING;
use super::{scalar, vector};

/// One gfx1030 instruction. It prints in LLVM's syntax, without hints to caches and counters.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub(super) kind: Kind,
    /// Its length in bytes.
    pub length: u8,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Scalar(ScalarInstruction),
    Vector(VectorInstruction),
    Access(MemoryInstruction),
    /// Two accesses to the LDS, and the bytes that a unit of their offset fields stands for.
    Pair([MemoryInstruction; 2], u16),
    Atomic(AtomicInstruction),
    /// Empties this cache. None is modelled.
    Invalidate(&'static str),
    ScalarLoad(ScalarLoad),
    /// The distance counts words from the next instruction.
    Branch(Condition, i16),
    Wait(&'static str, Wait),
    GetMode(ModeField, Operand),
    SetMode(&'static str, ModeField, Operand),
    /// It changes nothing that is modelled.
    Hint(&'static str),
    Trap(&'static str),
    End,
}

/// How many accesses may still be under way: `vmcnt`, and `lgkmcnt`, which counts the LDS too.
#[derive(Clone, Copy)]
pub struct Wait {
    pub vector: u8,
    pub scalar: u8,
}

impl Wait {
    pub const NOTHING: Wait = Wait { vector: MOST_PENDING, scalar: MOST_PENDING };
}

#[derive(Clone, Copy, strum::Display)]
pub enum Condition {
    #[strum(to_string = "branch")]
    Always,
    #[strum(to_string = "cbranch_scc0")]
    SccClear,
    #[strum(to_string = "cbranch_scc1")]
    SccSet,
    #[strum(to_string = "cbranch_vccz")]
    VccEmpty,
    #[strum(to_string = "cbranch_vccnz")]
    VccAny,
    #[strum(to_string = "cbranch_execz")]
    ExecEmpty,
    #[strum(to_string = "cbranch_execnz")]
    ExecAny,
}

#[derive(Clone, Copy)]
pub struct ScalarInstruction {
    pub opcode: scalar::Opcode,
    pub destination: Operand,
    pub sources: [Operand; 2],
    /// The field of a SOPK instruction, which is also among the sources.
    pub immediate: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// VOP1, VOP2 or VOPC.
    Short,
    /// VOP3.
    Long,
    Sdwa,
    /// VOP3P, where an opcode of 16 bits runs once for each half of the destination.
    Packed,
    /// VOP3P, where each source is a single or a half.
    Mixed,
}

#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    pub part: Part,
    pub is_absolute: bool,
    pub is_negated: bool,
    /// In a packed instruction, what the upper result has in place of `part` and `is_negated`.
    pub upper: Upper,
}

#[derive(Clone, Copy, Default)]
pub struct Upper {
    pub is_high: bool,
    pub is_negated: bool,
}

#[derive(Clone, Copy)]
pub struct VectorInstruction {
    pub implicit: vector::Implicit,
    pub opcode: vector::Opcode,
    pub encoding: Encoding,
    pub destination: Operand,
    /// Where the result goes within the destination.
    pub part: Part,
    /// Whether the rest of the destination stays as it was.
    pub preserves: bool,
    pub clamps: bool,
    /// `omod`: 1 doubles a float, 2 quadruples it and 3 halves it.
    pub scale: u8,
    pub carries: Option<Operand>,
    pub sources: [Source; 3],
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Segment {
    Flat,
    Scratch,
    Global,
    Buffer,
    #[strum(to_string = "ds")]
    Local,
}

/// A load or store by each active lane. Its address is the sum of `base`, `index` and `offset`.
#[derive(Clone, Copy)]
pub struct MemoryInstruction {
    pub segment: Segment,
    pub name: &'static str,
    pub is_store: bool,
    /// What moves for each register of `data`.
    pub part: Part,
    /// Whether a load fills only one half of its register.
    pub is_half: bool,
    pub data: Registers,
    pub base: Operand,
    pub index: Operand,
    pub offset: i32,
    pub descriptor: Operand,
}

#[derive(Clone, Copy)]
pub struct ScalarLoad {
    pub data: Registers,
    pub base: Operand,
    pub index: Operand,
    pub offset: i32,
}

//! The gfx1030 instructions that the engine uses.

use phizz_ir::Predicate;

/// How an instruction is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Sop1,
    Sop2,
    Sopc,
    Sopp,
    Vop1,
    /// Promoted to `Vop3` if its second source is not a vector register.
    Vop2,
    Vop3,
    /// `Vop3` with a carry out to VCC.
    Vop3Carry,
    Global,
}

#[derive(Clone, Copy, Debug)]
pub struct Opcode {
    pub family: Family,
    pub code: u32,
    /// The mnemonic, in two parts.
    pub name: [&'static str; 2],
}

const fn opcode(family: Family, code: u32, name: &'static str) -> Opcode {
    Opcode { family, code, name: [name, ""] }
}

use Family::*;

pub const S_MOV: [Opcode; 2] = [opcode(Sop1, 3, "s_mov_b32"), opcode(Sop1, 4, "s_mov_b64")];
pub const S_GETPC: Opcode = opcode(Sop1, 31, "s_getpc_b64");
pub const S_SETPC: Opcode = opcode(Sop1, 32, "s_setpc_b64");
pub const S_CSELECT: [Opcode; 2] =
    [opcode(Sop2, 10, "s_cselect_b32"), opcode(Sop2, 11, "s_cselect_b64")];
pub const S_BFE_SIGNED: Opcode = opcode(Sop2, 40, "s_bfe_i32");
pub const S_ENDPGM: Opcode = opcode(Sopp, 1, "s_endpgm");
pub const S_BRANCH: Opcode = opcode(Sopp, 2, "s_branch");
/// If zero, and if not.
pub const S_CBRANCH_SCC: [Opcode; 2] =
    [opcode(Sopp, 4, "s_cbranch_scc0"), opcode(Sopp, 5, "s_cbranch_scc1")];
pub const S_CBRANCH_EXEC: [Opcode; 2] =
    [opcode(Sopp, 8, "s_cbranch_execz"), opcode(Sopp, 9, "s_cbranch_execnz")];
pub const S_WAITCNT: Opcode = opcode(Sopp, 12, "s_waitcnt");
pub const V_MOV: Opcode = opcode(Vop1, 0x01, "v_mov_b32_e32");
pub const V_READFIRSTLANE: Opcode = opcode(Vop1, 0x02, "v_readfirstlane_b32");
pub const V_SWAP: Opcode = opcode(Vop1, 0x65, "v_swap_b32");
pub const V_CNDMASK: Opcode = opcode(Vop3, 0x101, "v_cndmask_b32_e64");
pub const V_BFE_SIGNED: Opcode = opcode(Vop3, 0x149, "v_bfe_i32");
pub const V_READLANE: Opcode = opcode(Vop3, 0x360, "v_readlane_b32");
pub const V_WRITELANE: Opcode = opcode(Vop3, 0x361, "v_writelane_b32");
/// By the logarithm of the size.
pub const LOADS: [Opcode; 4] = [
    opcode(Global, 8, "global_load_ubyte"),
    opcode(Global, 10, "global_load_ushort"),
    opcode(Global, 12, "global_load_dword"),
    opcode(Global, 13, "global_load_dwordx2"),
];
pub const STORES: [Opcode; 4] = [
    opcode(Global, 24, "global_store_byte"),
    opcode(Global, 26, "global_store_short"),
    opcode(Global, 28, "global_store_dword"),
    opcode(Global, 29, "global_store_dwordx2"),
];

/// What either unit can compute. The carry is in SCC or in VCC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add,
    AddLow,
    AddHigh,
    Subtract,
    SubtractLow,
    SubtractHigh,
    Multiply,
    /// Unsigned.
    MultiplyHigh,
    /// Unsigned.
    Minimum,
    And,
    Or,
    Xor,
    /// Only for masks.
    AndNot,
    /// Only for masks.
    OrNot,
    ShiftLeft,
    ShiftRight,
    ShiftSigned,
    /// The instruction gives all ones for zero, and the operation gives the width.
    LeadingZeros,
    TrailingZeros,
    Reverse,
}

impl Alu {
    pub fn is_shift(self) -> bool {
        matches!(self, Alu::ShiftLeft | Alu::ShiftRight | Alu::ShiftSigned)
    }

    pub fn is_commutative(self) -> bool {
        matches!(self, Alu::Add | Alu::Minimum | Alu::And | Alu::Or | Alu::Xor)
    }

    /// Only logic and shifts have a wide form, whose code is the next one.
    pub fn scalar(self, wide: bool) -> Opcode {
        let bitwise = if wide { "_b64" } else { "_b32" };
        let (family, code, name) = match self {
            Alu::Add | Alu::AddLow => (Sop2, 0, ["s_add", "_u32"]),
            Alu::Subtract | Alu::SubtractLow => (Sop2, 1, ["s_sub", "_u32"]),
            Alu::AddHigh => (Sop2, 4, ["s_addc", "_u32"]),
            Alu::SubtractHigh => (Sop2, 5, ["s_subb", "_u32"]),
            Alu::Minimum => (Sop2, 7, ["s_min", "_u32"]),
            Alu::And => (Sop2, 14, ["s_and", bitwise]),
            Alu::Or => (Sop2, 16, ["s_or", bitwise]),
            Alu::Xor => (Sop2, 18, ["s_xor", bitwise]),
            Alu::AndNot => (Sop2, 20, ["s_andn2", bitwise]),
            Alu::OrNot => (Sop2, 22, ["s_orn2", bitwise]),
            Alu::ShiftLeft => (Sop2, 30, ["s_lshl", bitwise]),
            Alu::ShiftRight => (Sop2, 32, ["s_lshr", bitwise]),
            Alu::ShiftSigned => (Sop2, 34, ["s_ashr", if wide { "_i64" } else { "_i32" }]),
            Alu::Multiply => (Sop2, 38, ["s_mul", "_i32"]),
            Alu::MultiplyHigh => (Sop2, 53, ["s_mul_hi", "_u32"]),
            Alu::Reverse => (Sop1, 11, ["s_brev", "_b32"]),
            Alu::TrailingZeros => (Sop1, 19, ["s_ff1_i32", "_b32"]),
            Alu::LeadingZeros => (Sop1, 21, ["s_flbit_i32", "_b32"]),
        };
        Opcode { family, code: code + u32::from(wide), name }
    }

    /// Only shifts have a wide form. They take their amount first.
    pub fn vector(self, wide: bool) -> Opcode {
        match self {
            Alu::ShiftLeft if wide => opcode(Vop3, 0x2ff, "v_lshlrev_b64"),
            Alu::ShiftRight if wide => opcode(Vop3, 0x300, "v_lshrrev_b64"),
            Alu::ShiftSigned if wide => opcode(Vop3, 0x301, "v_ashrrev_i64"),
            Alu::Minimum => opcode(Vop2, 0x13, "v_min_u32"),
            Alu::ShiftRight => opcode(Vop2, 0x16, "v_lshrrev_b32"),
            Alu::ShiftSigned => opcode(Vop2, 0x18, "v_ashrrev_i32"),
            Alu::ShiftLeft => opcode(Vop2, 0x1a, "v_lshlrev_b32"),
            Alu::And => opcode(Vop2, 0x1b, "v_and_b32"),
            Alu::Or => opcode(Vop2, 0x1c, "v_or_b32"),
            Alu::Xor => opcode(Vop2, 0x1d, "v_xor_b32"),
            Alu::Add => opcode(Vop2, 0x25, "v_add_nc_u32"),
            Alu::Subtract => opcode(Vop2, 0x26, "v_sub_nc_u32"),
            Alu::AddLow => opcode(Vop3Carry, 0x30f, "v_add_co_u32"),
            Alu::SubtractLow => opcode(Vop3Carry, 0x310, "v_sub_co_u32"),
            Alu::AddHigh => opcode(Vop3Carry, 0x128, "v_add_co_ci_u32_e64"),
            Alu::SubtractHigh => opcode(Vop3Carry, 0x129, "v_sub_co_ci_u32_e64"),
            Alu::Multiply => opcode(Vop3, 0x169, "v_mul_lo_u32"),
            Alu::MultiplyHigh => opcode(Vop3, 0x16a, "v_mul_hi_u32"),
            Alu::Reverse => opcode(Vop1, 0x38, "v_bfrev_b32_e32"),
            Alu::LeadingZeros => opcode(Vop1, 0x39, "v_ffbh_u32_e32"),
            Alu::TrailingZeros => opcode(Vop1, 0x3a, "v_ffbl_b32_e32"),
            Alu::AndNot | Alu::OrNot => unreachable!("a mask is in a scalar register"),
        }
    }
}

/// A relation's position and name among the scalar comparisons, and among the vector ones.
fn relation(predicate: Predicate) -> [(u32, &'static str); 2] {
    use Predicate::*;
    match predicate {
        Eq => [(0, "s_cmp_eq"), (2, "v_cmp_eq")],
        Ne => [(1, "s_cmp_lg"), (5, "v_cmp_ne")],
        Ugt | Sgt => [(2, "s_cmp_gt"), (4, "v_cmp_gt")],
        Uge | Sge => [(3, "s_cmp_ge"), (6, "v_cmp_ge")],
        Ult | Slt => [(4, "s_cmp_lt"), (1, "v_cmp_lt")],
        Ule | Sle => [(5, "s_cmp_le"), (3, "v_cmp_le")],
    }
}

/// The scalar unit compares 64 bits only for equality.
pub fn scalar_comparison(predicate: Predicate, wide: bool) -> Option<Opcode> {
    let [(position, name), _] = relation(predicate);
    let (first, suffix) = match (wide, predicate) {
        (true, Predicate::Eq | Predicate::Ne) => (18, "_u64"),
        (true, _) => return None,
        (false, _) if predicate.is_signed() => (0, "_i32"),
        (false, _) => (6, "_u32"),
    };
    Some(Opcode { family: Sopc, code: first + position, name: [name, suffix] })
}

pub fn vector_comparison(predicate: Predicate, wide: bool) -> Opcode {
    let [_, (position, name)] = relation(predicate);
    let (first, suffix) = match (predicate.is_signed(), wide) {
        (true, false) => (0x80, "_i32_e64"),
        (true, true) => (0xa0, "_i64_e64"),
        (false, false) => (0xc0, "_u32_e64"),
        (false, true) => (0xe0, "_u64_e64"),
    };
    Opcode { family: Vop3, code: first + position, name: [name, suffix] }
}

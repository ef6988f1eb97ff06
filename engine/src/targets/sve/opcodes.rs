//! The destructive instructions: their kinds, their reversals, and their encoders by family.

use aarchmrs_instructions::A64::sve::sve_fp_fma::{sve_fp_3op_p_zds_a, sve_fp_3op_p_zds_b};
use aarchmrs_instructions::A64::sve::sve_fp_pred::{sve_fp_2op_i_p_zds, sve_fp_2op_p_zds};
use aarchmrs_instructions::A64::sve::sve_fp_unary::*;
use aarchmrs_instructions::A64::sve::sve_fp_unpred::sve_fp_3op_u_zd;
use aarchmrs_instructions::A64::sve::sve_int_muladd_pred::*;
use aarchmrs_instructions::A64::sve::sve_int_pred_bin::*;
use aarchmrs_instructions::A64::sve::sve_int_pred_shift::*;
use aarchmrs_instructions::A64::sve::sve_int_pred_un::*;
use aarchmrs_instructions::A64::sve::sve_int_unpred_arit::sve_int_bin_cons_arit_0;
use aarchmrs_instructions::A64::sve::sve_int_unpred_logical::sve_int_bin_cons_log;
use aarchmrs_instructions::A64::sve::sve_int_unpred_shift::sve_int_bin_cons_shift_b;
use aarchmrs_instructions::A64::sve::sve_intx_predicated::sve_intx_arith_binary_pairs;
use aarchmrs_instructions::A64::sve::sve_maskimm::sve_int_log_imm;
use aarchmrs_instructions::A64::sve::sve_perm_pred::sve_int_perm_rev;
use aarchmrs_instructions::A64::sve::sve_wideimm_unpred::*;
use aarchmrs_types::{BitValue, InstructionCode};
use phizz_ir::vector::{LaneForm, LaneOp};

use super::Size;
use super::expand::{Kind, Mode};
use crate::targets::aarch64::{form, immediate};
use crate::{Fault, Faults};

type Bits<const N: u32> = BitValue<N>;
type Z = Bits<5>;
type ShiftEncoder = fn(Bits<2>, Bits<2>, Bits<3>, Z, Z) -> InstructionCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// The predicated instruction on registers.
    Lanes(LaneOp),
    /// The predicated instruction with an immediate.
    Immediate(LaneOp),
    /// The unpredicated instruction with an immediate.
    Unpredicated(LaneOp),
    Saturating {
        signed: bool,
        subtract: bool,
    },
    Window,
}

/// An encoder, by the order of its fields.
pub enum Family {
    /// `size, governor, source, destination`
    Predicated(fn(Bits<2>, Bits<3>, Z, Z) -> InstructionCode),
    /// `governor, source, destination`, for 32 and for 64 bits.
    Conversion([fn(Bits<3>, Z, Z) -> InstructionCode; 2]),
    /// `size, last source, governor, first source, destination`
    Ternary(fn(Bits<2>, Z, Bits<3>, Z, Z) -> InstructionCode),
    /// `size, first source, governor, last source, destination`
    IntegerMad(fn(Bits<2>, Z, Bits<3>, Z, Z) -> InstructionCode),
    Shift(fn(Bits<2>, Bits<3>, Bits<2>, Bits<3>, Z) -> InstructionCode),
    /// One of two numbers.
    Float(fn(Bits<2>, Bits<3>, Bits<1>, Z) -> InstructionCode, [f32; 2]),
    /// An unsigned byte, which may be shifted left by 8.
    Sum(fn(Bits<2>, Bits<1>, Bits<8>, Z) -> InstructionCode),
    /// A byte, which is signed if so marked.
    Byte(fn(Bits<2>, Bits<8>, Z) -> InstructionCode, bool),
    Mask(fn(Bits<13>, Z) -> InstructionCode),
}

/// The encoder of an instruction with three registers and no predicate.
pub enum Constructive {
    Sized(fn(Bits<2>, Z, Z, Z) -> InstructionCode),
    Bitwise(fn(Z, Z, Z) -> InstructionCode),
}

/// Matches an operation against groups of encoders that share a family and a module.
macro_rules! encoders {
    ($op:expr; $($wrap:expr, $module:ident { $($name:ident $encoder:ident)* })*) => {
        match $op {
            $($(LaneOp::$name => Some($wrap(form!($module: $encoder))),)*)*
            _ => None,
        }
    };
}

fn on_registers(op: LaneOp) -> Option<Family> {
    use Family::*;
    macro_rules! conversion {
        ($module:ident: $single:ident, $double:ident) => {
            return Some(Conversion([form!($module: $single), form!($module: $double)]))
        };
    }
    match op {
        LaneOp::Scvtf => conversion!(sve_fp_2op_p_zd_c: scvtf_z_p_z_w2s, scvtf_z_p_z_x2d),
        LaneOp::Ucvtf => conversion!(sve_fp_2op_p_zd_c: ucvtf_z_p_z_w2s, ucvtf_z_p_z_x2d),
        LaneOp::Fcvtzs => conversion!(sve_fp_2op_p_zd_d: fcvtzs_z_p_z_s2w, fcvtzs_z_p_z_d2x),
        LaneOp::Fcvtzu => conversion!(sve_fp_2op_p_zd_d: fcvtzu_z_p_z_s2w, fcvtzu_z_p_z_d2x),
        _ => {}
    }
    encoders! { op;
        Predicated, sve_int_un_pred_arit_0 {
            Abs abs_z_p_z_m  Neg neg_z_p_z_m  Sxtb sxtb_z_p_z_m  Sxth sxth_z_p_z_m
            Sxtw sxtw_z_p_z_m  Uxtb uxtb_z_p_z_m  Uxth uxth_z_p_z_m  Uxtw uxtw_z_p_z_m
        }
        Predicated, sve_int_un_pred_arit_1 {
            Cls cls_z_p_z_m  Clz clz_z_p_z_m  Cnt cnt_z_p_z_m  Cnot cnot_z_p_z_m
            Not not_z_p_z_m  Fabs fabs_z_p_z_m  Fneg fneg_z_p_z_m
        }
        Predicated, sve_int_perm_rev { Rbit rbit_z_p_z_m  Revb revb_z_z_m }
        Predicated, sve_fp_2op_p_zd_a {
            Frinta frinta_z_p_z_m  Frintm frintm_z_p_z_m  Frintn frintn_z_p_z_m
            Frintp frintp_z_p_z_m  Frintz frintz_z_p_z_m
        }
        Predicated, sve_fp_2op_p_zd_b_1 { Fsqrt fsqrt_z_p_z_m }
        Predicated, sve_int_bin_pred_arit_0 { Add add_z_p_zz_  Sub sub_z_p_zz_  Subr subr_z_p_zz_ }
        Predicated, sve_int_bin_pred_arit_1 {
            Smax smax_z_p_zz_  Smin smin_z_p_zz_  Sabd sabd_z_p_zz_
            Umax umax_z_p_zz_  Umin umin_z_p_zz_  Uabd uabd_z_p_zz_
        }
        Predicated, sve_int_bin_pred_arit_2 {
            Mul mul_z_p_zz_  Smulh smulh_z_p_zz_  Umulh umulh_z_p_zz_
        }
        Predicated, sve_int_bin_pred_div {
            Sdiv sdiv_z_p_zz_  Sdivr sdivr_z_p_zz_  Udiv udiv_z_p_zz_  Udivr udivr_z_p_zz_
        }
        Predicated, sve_int_bin_pred_log {
            And and_z_p_zz_  Orr orr_z_p_zz_  Eor eor_z_p_zz_  Bic bic_z_p_zz_
        }
        Predicated, sve_int_bin_pred_shift_1 { Lsl lsl_z_p_zz_  Lsr lsr_z_p_zz_  Asr asr_z_p_zz_ }
        Predicated, sve_int_bin_pred_shift_2 {
            LslWide lsl_z_p_zw_  LsrWide lsr_z_p_zw_  AsrWide asr_z_p_zw_
        }
        Predicated, sve_fp_2op_p_zds {
            Fadd fadd_z_p_zz_  Fsub fsub_z_p_zz_  Fsubr fsubr_z_p_zz_  Fmul fmul_z_p_zz_
            Fmulx fmulx_z_p_zz_  Fdiv fdiv_z_p_zz_  Fdivr fdivr_z_p_zz_  Fabd fabd_z_p_zz_
            Fmax fmax_z_p_zz_  Fmin fmin_z_p_zz_  Fmaxnm fmaxnm_z_p_zz_  Fminnm fminnm_z_p_zz_
        }
        Predicated, sve_intx_arith_binary_pairs {
            Addp addp_z_p_zz_  Smaxp smaxp_z_p_zz_  Sminp sminp_z_p_zz_
            Umaxp umaxp_z_p_zz_  Uminp uminp_z_p_zz_
        }
        Ternary, sve_int_mlas_vvv_pred { Mla mla_z_p_zzz_  Mls mls_z_p_zzz_ }
        IntegerMad, sve_int_mladdsub_vvv_pred { Mad mad_z_p_zzz_  Msb msb_z_p_zzz_ }
        Ternary, sve_fp_3op_p_zds_a {
            Fmla fmla_z_p_zzz_  Fmls fmls_z_p_zzz_  Fnmla fnmla_z_p_zzz_  Fnmls fnmls_z_p_zzz_
        }
        Ternary, sve_fp_3op_p_zds_b {
            Fmad fmad_z_p_zzz_  Fmsb fmsb_z_p_zzz_  Fnmad fnmad_z_p_zzz_  Fnmsb fnmsb_z_p_zzz_
        }
    }
}

fn with_immediate(op: LaneOp) -> Option<Family> {
    encoders! { op;
        Family::Shift, sve_int_bin_pred_shift_0 {
            Lsl lsl_z_p_zi_  Lsr lsr_z_p_zi_  Asr asr_z_p_zi_  Asrd asrd_z_p_zi_
        }
        |encode| Family::Float(encode, [0.5, 1.0]), sve_fp_2op_i_p_zds {
            Fadd fadd_z_p_zs_  Fsub fsub_z_p_zs_  Fsubr fsubr_z_p_zs_
        }
        |encode| Family::Float(encode, [0.5, 2.0]), sve_fp_2op_i_p_zds { Fmul fmul_z_p_zs_ }
        |encode| Family::Float(encode, [0.0, 1.0]), sve_fp_2op_i_p_zds {
            Fmax fmax_z_p_zs_  Fmin fmin_z_p_zs_  Fmaxnm fmaxnm_z_p_zs_  Fminnm fminnm_z_p_zs_
        }
    }
}

fn unpredicated(op: LaneOp) -> Option<Family> {
    encoders! { op;
        Family::Sum, sve_int_arith_imm0 { Add add_z_zi_  Sub sub_z_zi_  Subr subr_z_zi_ }
        |encode| Family::Byte(encode, true), sve_int_arith_imm1 { Smax smax_z_zi_  Smin smin_z_zi_ }
        |encode| Family::Byte(encode, false), sve_int_arith_imm1 { Umax umax_z_zi_  Umin umin_z_zi_ }
        |encode| Family::Byte(encode, true), sve_int_arith_imm2 { Mul mul_z_zi_ }
        Family::Mask, sve_int_log_imm { And and_z_zi_  Orr orr_z_zi_  Eor eor_z_zi_ }
    }
}

/// The operation that takes the same operands in another order, if the IR has one.
pub fn reversal(op: LaneOp) -> Option<LaneOp> {
    use LaneOp::*;
    #[rustfmt::skip]
    const PAIRS: [[LaneOp; 2]; 11] = [
        [Sub, Subr], [Sdiv, Sdivr], [Udiv, Udivr], [Fsub, Fsubr], [Fdiv, Fdivr], [Mla, Mad],
        [Mls, Msb], [Fmla, Fmad], [Fmls, Fmsb], [Fnmla, Fnmad], [Fnmls, Fnmsb],
    ];
    let pair = PAIRS.iter().find(|pair| pair.contains(&op))?;
    Some(pair[usize::from(pair[0] == op)])
}

impl Opcode {
    pub fn kind(self) -> Kind {
        use LaneOp::*;
        match self {
            Opcode::Lanes(Bic) => Kind::Binary,
            Opcode::Lanes(Lsl | Lsr | Asr) => Kind::Reversible,
            Opcode::Lanes(op) => match op.form() {
                LaneForm::Unary => Kind::Unary,
                LaneForm::Binary if reversal(op).is_some() => Kind::Reversible,
                LaneForm::Binary => Kind::Commutative,
                LaneForm::Wide => Kind::Wide,
                LaneForm::Immediate => Kind::Immediate,
                LaneForm::Pairwise => Kind::Pairwise,
                LaneForm::Ternary => Kind::Ternary,
            },
            Opcode::Immediate(_) => Kind::Immediate,
            Opcode::Unpredicated(_) | Opcode::Saturating { .. } => Kind::Unpredicated,
            Opcode::Window => Kind::Window,
        }
    }

    /// `mad` and its kin have their addend last, so they are selected only where they must merge.
    pub fn has_mode(self, mode: Mode, planted: Faults) -> bool {
        let is_mad = matches!(self, Opcode::Lanes(op) if op.form() == LaneForm::Ternary && !op.may_leave_undefined());
        let zeroes_pairs = planted.contains(Fault::SvePairwiseZeroPrefix)
            && (self.kind(), mode) == (Kind::Pairwise, Mode::Zeroed);
        self.kind().has_mode(mode) && (!is_mad || mode == Mode::Merged) || zeroes_pairs
    }

    pub fn mnemonic(self) -> &'static str {
        match self {
            Opcode::Lanes(op) | Opcode::Immediate(op) | Opcode::Unpredicated(op) => {
                <&str>::from(op).trim_end_matches(".wide")
            }
            Opcode::Saturating { signed, subtract } => {
                [["uqadd", "uqsub"], ["sqadd", "sqsub"]][usize::from(signed)][usize::from(subtract)]
            }
            Opcode::Window => "ext",
        }
    }

    pub fn family(self) -> Option<Family> {
        match self {
            Opcode::Lanes(op) => on_registers(op),
            Opcode::Immediate(op) => with_immediate(op),
            Opcode::Unpredicated(op) => unpredicated(op),
            Opcode::Saturating { .. } | Opcode::Window => None,
        }
    }

    /// The mnemonic and encoder of the instruction that overwrites its second source instead.
    pub fn reversed(self) -> Option<(&'static str, Family)> {
        let Opcode::Lanes(op) = self else { return None };
        let (mnemonic, encode): (_, fn(_, _, _, _) -> _) = match op {
            LaneOp::Lsl => ("lslr", form!(sve_int_bin_pred_shift_1: lslr_z_p_zz_)),
            LaneOp::Lsr => ("lsrr", form!(sve_int_bin_pred_shift_1: lsrr_z_p_zz_)),
            LaneOp::Asr => ("asrr", form!(sve_int_bin_pred_shift_1: asrr_z_p_zz_)),
            _ => return reversal(op).and_then(|op| Some((op.into(), on_registers(op)?))),
        };
        Some((mnemonic, Family::Predicated(encode)))
    }

    /// Whether it has a form that holds an element with these bits.
    pub fn takes(self, size: Size, bits: u64) -> bool {
        let width = u64::from(size.bits());
        match self.family() {
            Some(Family::Shift(_)) if self == Opcode::Immediate(LaneOp::Lsl) => bits < width,
            Some(Family::Shift(_)) => (1..=width).contains(&bits),
            Some(Family::Float(_, numbers)) => {
                numbers.iter().any(|&number| float_bits(number, size) == bits)
            }
            Some(Family::Sum(_)) => bits < 0x100 || bits & !0xff00 == 0,
            Some(Family::Byte(_, true)) => i8::try_from(size.signed(bits)).is_ok(),
            Some(Family::Byte(_, false)) => bits < 0x100,
            Some(Family::Mask(_)) => immediate::logical(size.repeated(bits), true).is_some(),
            _ => false,
        }
    }

    pub fn constructive(self) -> Option<Constructive> {
        let op = match self {
            Opcode::Lanes(op) => op,
            Opcode::Saturating { signed, subtract } => {
                return Some(Constructive::Sized(match (signed, subtract) {
                    (true, false) => form!(sve_int_bin_cons_arit_0: sqadd_z_zz_),
                    (true, true) => form!(sve_int_bin_cons_arit_0: sqsub_z_zz_),
                    (false, false) => form!(sve_int_bin_cons_arit_0: uqadd_z_zz_),
                    (false, true) => form!(sve_int_bin_cons_arit_0: uqsub_z_zz_),
                }));
            }
            _ => return None,
        };
        encoders! { op;
            Constructive::Sized, sve_int_bin_cons_arit_0 { Add add_z_zz_  Sub sub_z_zz_ }
            Constructive::Sized, sve_fp_3op_u_zd { Fadd fadd_z_zz_  Fsub fsub_z_zz_  Fmul fmul_z_zz_ }
            Constructive::Bitwise, sve_int_bin_cons_log {
                And and_z_zz_  Orr orr_z_zz_  Eor eor_z_zz_  Bic bic_z_zz_
            }
        }
    }

    /// The encoder of an unpredicated shift by an immediate.
    pub fn constructive_shift(self) -> Option<ShiftEncoder> {
        match self {
            Opcode::Immediate(LaneOp::Lsl) => Some(form!(sve_int_bin_cons_shift_b: lsl_z_zi_)),
            Opcode::Immediate(LaneOp::Lsr) => Some(form!(sve_int_bin_cons_shift_b: lsr_z_zi_)),
            Opcode::Immediate(LaneOp::Asr) => Some(form!(sve_int_bin_cons_shift_b: asr_z_zi_)),
            _ => None,
        }
    }
}

pub fn float_bits(number: f32, size: Size) -> u64 {
    if size == Size::S { number.to_bits().into() } else { f64::from(number).to_bits() }
}

//! Encodes the SVE operations that are not destructive.

use aarchmrs_instructions::A64::sve::sve_cmpgpr::sve_int_while_rr;
use aarchmrs_instructions::A64::sve::sve_cmpsimm::sve_int_scmp_vi;
use aarchmrs_instructions::A64::sve::sve_cmpuimm::sve_int_ucmp_vi;
use aarchmrs_instructions::A64::sve::sve_cmpvec::sve_int_cmp_0;
use aarchmrs_instructions::A64::sve::sve_countelt::sve_int_count;
use aarchmrs_instructions::A64::sve::sve_fp_cmpvev::sve_fp_3op_p_pd;
use aarchmrs_instructions::A64::sve::sve_fp_fastreduce::sve_fp_fast_red;
use aarchmrs_instructions::A64::sve::sve_fp_slowreduce::sve_fp_2op_p_vd;
use aarchmrs_instructions::A64::sve::sve_index::sve_int_index_rr;
use aarchmrs_instructions::A64::sve::sve_int_pred_red::*;
use aarchmrs_instructions::A64::sve::sve_int_select::sve_int_sel_vvv;
use aarchmrs_instructions::A64::sve::sve_memcld::sve_mem_cld_si;
use aarchmrs_instructions::A64::sve::sve_memst_si::sve_mem_cst_si;
use aarchmrs_instructions::A64::sve::sve_perm_pred::{sve_int_perm_last_r, sve_int_perm_last_v};
use aarchmrs_instructions::A64::sve::sve_perm_unpred_a::sve_int_perm_dup_i;
use aarchmrs_instructions::A64::sve::sve_perm_unpred_d::sve_int_perm_dup_r;
use aarchmrs_instructions::A64::sve::sve_pred_count_a::sve_int_pcount_pred;
use aarchmrs_instructions::A64::sve::sve_pred_gen_a::sve_int_pred_log;
use aarchmrs_instructions::A64::sve::sve_pred_gen_d::{sve_int_ptest, sve_int_ptrue};
use aarchmrs_instructions::A64::sve::sve_wideimm_pred::sve_int_dup_imm_pred;
use phizz_ir::Predicate;
use phizz_ir::float::FloatPredicate;
use phizz_ir::vector::{Logic, Probe, Reduction};

use super::assembler::{Elements, Whole, shift_fields};
use super::opcodes::{Constructive, Opcode};
use super::{Size, SveOp};
use crate::machine::{Operand, Register};
use crate::targets::aarch64::{Assembler, condition_code, form, name, registers};

/// A general register that holds an element.
fn general(register: Register, size: Size) -> impl std::fmt::Display {
    name(register, size == Size::D)
}

fn element_letter(size: Size) -> char {
    ['b', 'h', 'w', 'd'][size as usize]
}

impl Assembler<'_, '_> {
    pub fn vector_operation(&mut self, op: SveOp, size: Size, operands: &[Operand]) {
        let all @ [to, first, second, third] = registers(operands);
        let (d, g) = (Elements(to, size), Whole(first));
        match op {
            SveOp::Pseudo(pseudo) => self.pseudo(pseudo, size, operands),
            SveOp::Constructive(opcode) => self.constructive(opcode, size, [to, first, second]),
            SveOp::ShiftBy(opcode, amount) => {
                let (high, low, rest) = shift_fields(opcode, size, amount.into());
                let encode = opcode.constructive_shift().expect("the opcode is a shift");
                let (word, n) =
                    (encode(high, low, rest, first.into(), to.into()), Elements(first, size));
                self.emit(word, format_args!("{} {d}, {n}, #{amount}", opcode.mnemonic()));
            }
            SveOp::Select => {
                let encode = form!(sve_int_sel_vvv: sel_z_p_zz_);
                let word =
                    encode(size.into(), third.into(), first.into(), second.into(), to.into());
                let (n, m) = (Elements(second, size), Elements(third, size));
                self.emit(word, format_args!("sel {d}, {g}, {n}, {m}"));
            }
            SveOp::Fill(number) => {
                let encode = form!(sve_int_dup_imm_pred: cpy_z_o_i_);
                let word =
                    encode(size.into(), first.into(), false.into(), number.into(), to.into());
                self.emit(word, format_args!("cpy {d}, {g}/z, #{number}"));
            }
            SveOp::Duplicate => self.duplicate(to, size, first),
            SveOp::Index => {
                let word = form!(sve_int_index_rr: index_z_rr_)(
                    size.into(),
                    second.into(),
                    first.into(),
                    to.into(),
                );
                self.emit(
                    word,
                    format_args!("index {d}, {}, {}", general(first, size), general(second, size)),
                );
            }
            SveOp::Compare(predicate, None) => self.compare_vectors(predicate, size, all),
            SveOp::Compare(predicate, Some(number)) => {
                self.compare_lanes(predicate, size, all, number)
            }
            SveOp::CompareFloats(predicate) => self.compare_floats(predicate, size, all),
            SveOp::Logic(op) => self.logic(op, all),
            SveOp::Pattern(pattern) => self.pattern(to, size, pattern),
            SveOp::While { predicate, wide } => self.while_holds(predicate, wide, size, all),
            SveOp::Probe(probe) => self.probe(probe, size, all),
            SveOp::Count(pattern) => {
                let encode = match size {
                    Size::B => form!(sve_int_count: cntb_r_s_),
                    Size::H => form!(sve_int_count: cnth_r_s_),
                    Size::S => form!(sve_int_count: cntw_r_s_),
                    Size::D => form!(sve_int_count: cntd_r_s_),
                };
                let (word, letter) =
                    (encode(0.into(), pattern.into(), to.into()), element_letter(size));
                self.emit(word, format_args!("cnt{letter} {}, #{pattern}", name(to, true)));
            }
            SveOp::Reduce(op) => self.reduce(op, size, all),
            SveOp::OrderedSum => {
                if to != second {
                    self.code.count_move();
                    self.move_whole(to, second);
                }
                let word = form!(sve_fp_2op_p_vd: fadda_v_p_z_)(
                    size.into(),
                    first.into(),
                    third.into(),
                    to.into(),
                );
                let (v, m) = (to.number(), Elements(third, size));
                self.emit(word, format_args!("fadda {size}{v}, {g}, {size}{v}, {m}"));
            }
            SveOp::Last { after } => self.last(after, size, all),
            SveOp::Load(element) => self.load_lanes(element, size, all),
            SveOp::Store(element) => self.store_lanes(element, size, all),
        }
    }

    pub(super) fn constructive(&mut self, opcode: Opcode, size: Size, registers: [Register; 3]) {
        let [to, left, right] = registers.map(Into::into);
        let (word, size) = match opcode.constructive().expect("the opcode has such a form") {
            Constructive::Sized(encode) => (encode(size.into(), right, left, to), size),
            Constructive::Bitwise(encode) => (encode(right, left, to), Size::D),
        };
        let [d, n, m] = registers.map(|register| Elements(register, size));
        self.emit(word, format_args!("{} {d}, {n}, {m}", opcode.mnemonic()));
    }

    pub(super) fn duplicate(&mut self, to: Register, size: Size, source: Register) {
        let d = Elements(to, size);
        if source.is_vector() {
            let word = form!(sve_int_perm_dup_i: dup_z_zi_)(
                0.into(),
                (1u32 << size as u32).into(),
                source.into(),
                to.into(),
            );
            return self.emit(word, format_args!("dup {d}, {}[0]", Elements(source, size)));
        }
        let word = match size {
            Size::D => form!(sve_int_perm_dup_r: dup_z_r_d_)(source.into(), to.into()),
            _ => form!(sve_int_perm_dup_r: dup_z_r_bhs_)(size.into(), source.into(), to.into()),
        };
        self.emit(word, format_args!("dup {d}, {}", general(source, size)));
    }

    fn compare_vectors(&mut self, predicate: Predicate, size: Size, registers: [Register; 4]) {
        let [to, governor, left, right] = registers;
        let encode = match predicate {
            Predicate::Eq => form!(sve_int_cmp_0: cmpeq_p_p_zz_),
            Predicate::Ne => form!(sve_int_cmp_0: cmpne_p_p_zz_),
            Predicate::Sge => form!(sve_int_cmp_0: cmpge_p_p_zz_),
            Predicate::Sgt => form!(sve_int_cmp_0: cmpgt_p_p_zz_),
            Predicate::Uge => form!(sve_int_cmp_0: cmphs_p_p_zz_),
            Predicate::Ugt => form!(sve_int_cmp_0: cmphi_p_p_zz_),
            _ => {
                return self.compare_vectors(
                    predicate.swapped(),
                    size,
                    [to, governor, right, left],
                );
            }
        };
        let word = encode(size.into(), right.into(), governor.into(), left.into(), to.into());
        let ([d, _, n, m], test) =
            (registers.map(|register| Elements(register, size)), condition_code(predicate).1);
        self.emit(word, format_args!("cmp{test} {d}, {}/z, {n}, {m}", Whole(governor)));
    }

    fn compare_lanes(
        &mut self,
        predicate: Predicate,
        size: Size,
        registers: [Register; 4],
        number: i8,
    ) {
        let [to, governor, left, _] = registers;
        let (elements, g, n, d) = (size.into(), governor.into(), left.into(), to.into());
        let signed = |encode: fn(_, _, _, _, _) -> _| encode(elements, number.into(), g, n, d);
        // An unsigned field takes the number as it is.
        let unsigned =
            |encode: fn(_, _, _, _, _) -> _| encode(elements, (number as u8).into(), g, n, d);
        let word = match predicate {
            Predicate::Eq => signed(form!(sve_int_scmp_vi: cmpeq_p_p_zi_)),
            Predicate::Ne => signed(form!(sve_int_scmp_vi: cmpne_p_p_zi_)),
            Predicate::Sge => signed(form!(sve_int_scmp_vi: cmpge_p_p_zi_)),
            Predicate::Sgt => signed(form!(sve_int_scmp_vi: cmpgt_p_p_zi_)),
            Predicate::Sle => signed(form!(sve_int_scmp_vi: cmple_p_p_zi_)),
            Predicate::Slt => signed(form!(sve_int_scmp_vi: cmplt_p_p_zi_)),
            Predicate::Uge => unsigned(form!(sve_int_ucmp_vi: cmphs_p_p_zi_)),
            Predicate::Ugt => unsigned(form!(sve_int_ucmp_vi: cmphi_p_p_zi_)),
            Predicate::Ule => unsigned(form!(sve_int_ucmp_vi: cmpls_p_p_zi_)),
            Predicate::Ult => unsigned(form!(sve_int_ucmp_vi: cmplo_p_p_zi_)),
        };
        let (d, n, test) = (Elements(to, size), Elements(left, size), condition_code(predicate).1);
        self.emit(word, format_args!("cmp{test} {d}, {}/z, {n}, #{number}", Whole(governor)));
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, size: Size, registers: [Register; 4]) {
        let [to, governor, left, right] = registers;
        let (encode, test): (fn(_, _, _, _, _) -> _, _) = match predicate {
            FloatPredicate::Oeq => (form!(sve_fp_3op_p_pd: fcmeq_p_p_zz_), "eq"),
            FloatPredicate::Une => (form!(sve_fp_3op_p_pd: fcmne_p_p_zz_), "ne"),
            FloatPredicate::Oge => (form!(sve_fp_3op_p_pd: fcmge_p_p_zz_), "ge"),
            FloatPredicate::Ogt => (form!(sve_fp_3op_p_pd: fcmgt_p_p_zz_), "gt"),
            FloatPredicate::Uno => (form!(sve_fp_3op_p_pd: fcmuo_p_p_zz_), "uo"),
            _ => unreachable!("{predicate:?} has no instruction"),
        };
        let word = encode(size.into(), right.into(), governor.into(), left.into(), to.into());
        let [d, _, n, m] = registers.map(|register| Elements(register, size));
        self.emit(word, format_args!("fcm{test} {d}, {}/z, {n}, {m}", Whole(governor)));
    }

    pub(super) fn logic(&mut self, op: Option<Logic>, registers: [Register; 4]) {
        let encode = match op {
            Some(Logic::And) => form!(sve_int_pred_log: and_p_p_pp_z),
            Some(Logic::Bic) => form!(sve_int_pred_log: bic_p_p_pp_z),
            Some(Logic::Eor) => form!(sve_int_pred_log: eor_p_p_pp_z),
            Some(Logic::Nand) => form!(sve_int_pred_log: nand_p_p_pp_z),
            Some(Logic::Nor) => form!(sve_int_pred_log: nor_p_p_pp_z),
            Some(Logic::Orn) => form!(sve_int_pred_log: orn_p_p_pp_z),
            Some(Logic::Orr) => form!(sve_int_pred_log: orr_p_p_pp_z),
            None => form!(sve_int_pred_log: sel_p_p_pp_),
        };
        let [to, governor, left, right] = registers.map(Into::into);
        let ([d, _, n, m], g) =
            (registers.map(|register| Elements(register, Size::B)), Whole(registers[1]));
        let (mnemonic, zeroing) = op.map_or(("sel", ""), |op| (op.into(), "/z"));
        self.emit(
            encode(right, governor, left, to),
            format_args!("{mnemonic} {d}, {g}{zeroing}, {n}, {m}"),
        );
    }

    pub(super) fn pattern(&mut self, to: Register, size: Size, pattern: u8) {
        let word = form!(sve_int_ptrue: ptrue_p_s_)(size.into(), pattern.into(), to.into());
        self.emit(word, format_args!("ptrue {}, #{pattern}", Elements(to, size)));
    }

    fn while_holds(
        &mut self,
        predicate: Predicate,
        wide: bool,
        size: Size,
        registers: [Register; 4],
    ) {
        let [to, start, end, _] = registers;
        let encode = match predicate {
            Predicate::Ult => form!(sve_int_while_rr: whilelo_p_p_rr_),
            Predicate::Ule => form!(sve_int_while_rr: whilels_p_p_rr_),
            Predicate::Slt => form!(sve_int_while_rr: whilelt_p_p_rr_),
            _ => form!(sve_int_while_rr: whilele_p_p_rr_),
        };
        let word = encode(size.into(), end.into(), wide.into(), start.into(), to.into());
        let (test, d) = (condition_code(predicate).1, Elements(to, size));
        self.emit(
            word,
            format_args!("while{test} {d}, {}, {}", name(start, wide), name(end, wide)),
        );
    }

    /// A test reads every byte's lane, so its governor must have no junk.
    fn probe(&mut self, probe: Probe, size: Size, [to, governor, tested, _]: [Register; 4]) {
        let (g, n) = (Whole(governor), Elements(tested, size));
        let condition = match probe {
            Probe::Any => condition_code(Predicate::Ne),
            Probe::First => (4, "mi"),
            Probe::Last => condition_code(Predicate::Ult),
            Probe::Count => {
                let encode = form!(sve_int_pcount_pred: cntp_r_p_p_);
                let word = encode(size.into(), governor.into(), tested.into(), to.into());
                return self.emit(word, format_args!("cntp {}, {g}, {n}", name(to, true)));
            }
        };
        let word = form!(sve_int_ptest: ptest__p_p_)(governor.into(), tested.into());
        self.emit(word, format_args!("ptest {g}, {}", Elements(tested, Size::B)));
        self.set(to, condition);
    }

    fn reduce(&mut self, op: Reduction, size: Size, [to, governor, source, _]: [Register; 4]) {
        // A signed sum of 64-bit lanes is the unsigned one.
        let op = if (op, size) == (Reduction::Saddv, Size::D) { Reduction::Uaddv } else { op };
        let encode = match op {
            Reduction::Uaddv => form!(sve_int_reduce_0: uaddv_r_p_z_),
            Reduction::Saddv => form!(sve_int_reduce_0: saddv_r_p_z_),
            Reduction::Smaxv => form!(sve_int_reduce_1: smaxv_r_p_z_),
            Reduction::Sminv => form!(sve_int_reduce_1: sminv_r_p_z_),
            Reduction::Umaxv => form!(sve_int_reduce_1: umaxv_r_p_z_),
            Reduction::Uminv => form!(sve_int_reduce_1: uminv_r_p_z_),
            Reduction::Andv => form!(sve_int_reduce_2: andv_r_p_z_),
            Reduction::Orv => form!(sve_int_reduce_2: orv_r_p_z_),
            Reduction::Eorv => form!(sve_int_reduce_2: eorv_r_p_z_),
            Reduction::Faddv => form!(sve_fp_fast_red: faddv_v_p_z_),
            Reduction::Fmaxv => form!(sve_fp_fast_red: fmaxv_v_p_z_),
            Reduction::Fminv => form!(sve_fp_fast_red: fminv_v_p_z_),
        };
        let word = encode(size.into(), governor.into(), source.into(), to.into());
        let result = if matches!(op, Reduction::Uaddv | Reduction::Saddv) { Size::D } else { size };
        let (mnemonic, g, n) = (<&str>::from(op), Whole(governor), Elements(source, size));
        self.emit(word, format_args!("{mnemonic} {result}{}, {g}, {n}", to.number()));
    }

    fn last(&mut self, after: bool, size: Size, [to, governor, source, _]: [Register; 4]) {
        let encode = match to.is_vector() {
            true => form!(sve_int_perm_last_v: lastb_v_p_z_ | lasta_v_p_z_, after),
            false => form!(sve_int_perm_last_r: lastb_r_p_z_ | lasta_r_p_z_, after),
        };
        let word = encode(size.into(), governor.into(), source.into(), to.into());
        let (letter, g, n) =
            (if after { 'a' } else { 'b' }, Whole(governor), Elements(source, size));
        self.emit(word, format_args!("last{letter} {}, {g}, {n}", general(to, size)));
    }

    fn load_lanes(&mut self, element: Size, size: Size, [to, governor, base, _]: [Register; 4]) {
        let encode = match (element, size) {
            (Size::B, Size::B) => form!(sve_mem_cld_si: ld1b_z_p_bi_u8),
            (Size::B, Size::H) => form!(sve_mem_cld_si: ld1b_z_p_bi_u16),
            (Size::B, Size::S) => form!(sve_mem_cld_si: ld1b_z_p_bi_u32),
            (Size::B, Size::D) => form!(sve_mem_cld_si: ld1b_z_p_bi_u64),
            (Size::H, Size::S) => form!(sve_mem_cld_si: ld1h_z_p_bi_u32),
            (Size::H, Size::D) => form!(sve_mem_cld_si: ld1h_z_p_bi_u64),
            (Size::H, _) => form!(sve_mem_cld_si: ld1h_z_p_bi_u16),
            (Size::S, Size::D) => form!(sve_mem_cld_si: ld1w_z_p_bi_u64),
            (Size::S, _) => form!(sve_mem_cld_si: ld1w_z_p_bi_u32),
            (Size::D, _) => form!(sve_mem_cld_si: ld1d_z_p_bi_u64),
        };
        let (word, letter) =
            (encode(0.into(), governor.into(), base.into(), to.into()), element_letter(element));
        let (t, g) = (Elements(to, size), Whole(governor));
        self.emit(word, format_args!("ld1{letter} {{{t}}}, {g}/z, [{}]", name(base, true)));
    }

    fn store_lanes(
        &mut self,
        element: Size,
        size: Size,
        [governor, base, source, _]: [Register; 4],
    ) {
        let (offset, g, n, t) = (0.into(), governor.into(), base.into(), source.into());
        let word = match element {
            Size::B => form!(sve_mem_cst_si: st1b_z_p_bi_)(size.into(), offset, g, n, t),
            Size::H => form!(sve_mem_cst_si: st1h_z_p_bi_)(size.into(), offset, g, n, t),
            Size::S => {
                form!(sve_mem_cst_si: st1w_z_p_bi_)((size == Size::D).into(), offset, g, n, t)
            }
            Size::D => form!(sve_mem_cst_si: st1d_z_p_bi_)(offset, g, n, t),
        };
        let (letter, t, g) = (element_letter(element), Elements(source, size), Whole(governor));
        self.emit(word, format_args!("st1{letter} {{{t}}}, {g}, [{}]", name(base, true)));
    }
}

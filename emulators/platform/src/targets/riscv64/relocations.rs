//! The relocations of the RISC-V psABI.
//!
//! Nothing is relaxed, so all the `nop`s that an `R_RISCV_ALIGN` marks stay. They run harmlessly, but
//! the code after them is aligned only as any instruction is.

use object::elf::*;

use crate::object::Operand::Slot;
use crate::object::Value::{
    Absolute, Added, InPage, Leading, Minuend, Paired, Relative, Subtracted,
};
use crate::object::{Field, ObjectFormat, Relocation, Site};

pub const FORMAT: ObjectFormat = ObjectFormat {
    machine: EM_RISCV,
    has_usual_abi: |flags| flags & EF_RISCV_RVE.0 == 0,
    // These reuse the encodings of F and D.
    foreign_attributes: &[b"_zcmp", b"_zcmt", b"_zfinx", b"_xqc", b"_xwchc"],
    relocation,
    variant_convention: STO_RISCV_VARIANT_CC.0,
    ..ObjectFormat::PLAIN
};

// The immediates, by the names of their instruction formats.
const I: Field = Field::of(4).bits(0..12, 20);
const S: Field = Field::of(4).bits(0..5, 7).bits(5..12, 25);
const U: Field = Field::of(4).bits(12..32, 12).rounded(12).signed(32);
const B: Field = Field::of(4).bits(11..12, 7).bits(1..5, 8).bits(5..11, 25).bits(12..13, 31);
const J: Field = Field::of(4).bits(12..20, 12).bits(11..12, 20).bits(1..11, 21).bits(20..21, 31);
const CB: Field =
    Field::of(2).bits(5..6, 2).bits(1..3, 3).bits(6..8, 5).bits(3..5, 10).bits(8..9, 12);
const CJ: Field = Field::of(2)
    .bits(5..6, 2)
    .bits(1..4, 3)
    .bits(7..8, 6)
    .bits(6..7, 7)
    .bits(10..11, 8)
    .bits(8..10, 9)
    .bits(4..5, 11)
    .bits(11..12, 12);
/// An `auipc` and the `jalr` after it.
const CALL: Field = Field::of(8).bits(12..32, 12).bits(0..12, 32 + 20).rounded(12).signed(32);
const SIX_BITS: Field = Field::of(1).bits(0..6, 0);

fn relocation(kind: RelocationType, site: &Site) -> Option<Relocation> {
    let (new, whole) = (Relocation::new, Field::whole);
    let branch = |field: Field, reach| new(Relative, field.signed(reach).aligned(2));
    Some(match kind {
        R_RISCV_NONE | R_RISCV_RELAX | R_RISCV_ALIGN => Relocation::MARKER,
        R_RISCV_64 => new(Absolute, whole(64)),
        R_RISCV_32 => new(Absolute, whole(32).within(32)),
        R_RISCV_32_PCREL | R_RISCV_PLT32 => new(Relative, whole(32).signed(32)),
        R_RISCV_GOT32_PCREL => new(Relative, whole(32).signed(32)).to(Slot),
        R_RISCV_BRANCH => branch(B, 13),
        R_RISCV_JAL => branch(J, 21),
        R_RISCV_RVC_BRANCH => branch(CB, 9),
        R_RISCV_RVC_JUMP => branch(CJ, 12),
        R_RISCV_CALL | R_RISCV_CALL_PLT => new(Relative, CALL),
        R_RISCV_HI20 => new(Absolute, U),
        R_RISCV_LO12_I => new(InPage, I),
        R_RISCV_LO12_S => new(InPage, S),
        R_RISCV_PCREL_HI20 => new(Leading, U),
        R_RISCV_GOT_HI20 => new(Leading, U).to(Slot),
        // Linkers differ on what an addend means here.
        R_RISCV_PCREL_LO12_I if site.addend == 0 => new(Paired, I),
        R_RISCV_PCREL_LO12_S if site.addend == 0 => new(Paired, S),
        // The difference of two labels is a `SET` or an `ADD`, and then a `SUB`.
        R_RISCV_SET6 => new(Minuend, SIX_BITS),
        R_RISCV_SET8 => new(Minuend, whole(8)),
        R_RISCV_SET16 => new(Minuend, whole(16)),
        R_RISCV_SET32 => new(Minuend, whole(32)),
        R_RISCV_ADD8 => new(Added, whole(8)),
        R_RISCV_ADD16 => new(Added, whole(16)),
        R_RISCV_ADD32 => new(Added, whole(32)),
        R_RISCV_ADD64 => new(Added, whole(64)),
        R_RISCV_SUB6 => new(Subtracted, SIX_BITS),
        R_RISCV_SUB8 => new(Subtracted, whole(8)),
        R_RISCV_SUB16 => new(Subtracted, whole(16)),
        R_RISCV_SUB32 => new(Subtracted, whole(32)),
        R_RISCV_SUB64 => new(Subtracted, whole(64)),
        _ => return None,
    })
}

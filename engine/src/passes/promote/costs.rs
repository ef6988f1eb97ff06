//! All that promotion knows of each target. On all, truncation and `zext i32 to i64` are free.

use phizz_ir::Type;

use super::address::Mode;
use crate::Isa;
use crate::layout::width;

pub struct Costs {
    /// The widths at which the target computes.
    pub widths: &'static [u32],
    /// Whether shifts and scaled indices can extend their operand.
    pub extends_operands: bool,
    /// Whether indices with a common root should share one sign extension of it.
    pub shares_index_chains: bool,
    /// Whether an access of this type can use a mode, or one that has more parts.
    pub is_legal_address: fn(&Mode, Type) -> bool,
}

impl Costs {
    pub fn of(target: Isa) -> &'static Costs {
        match target {
            Isa::X86_64 => &X86_64,
            Isa::AArch64 | Isa::Sve => &AARCH64,
            Isa::Wave32 | Isa::Wave64 => &WAVE,
        }
    }

    pub fn is_legal(&self, ty: Type) -> bool {
        self.widths.contains(&width(ty))
    }

    pub fn has_indexed_addresses(&self) -> bool {
        (self.is_legal_address)(&Mode { scale: 1, ..Mode::default() }, Type::I8)
    }

    pub fn has_extending_load(&self, from: Type, to: Type) -> bool {
        matches!(width(from), 8 | 16 | 32) && self.is_legal(to)
    }
}

const X86_64: Costs = Costs {
    widths: &[8, 16, 32, 64],
    extends_operands: false,
    shares_index_chains: false,
    is_legal_address: |mode, _| {
        i32::try_from(mode.offset).is_ok()
            && match mode.scale {
                0 | 1 | 2 | 4 | 8 => true,
                // The index serves as the base too.
                3 | 5 | 9 => mode.base.is_none(),
                _ => false,
            }
    },
};

const AARCH64: Costs = Costs {
    widths: &[32, 64],
    extends_operands: true,
    shares_index_chains: true,
    is_legal_address: |mode, ty| {
        let size = match width(ty) {
            bits @ (16 | 32 | 64 | 128) => i64::from(bits / 8),
            _ => 1,
        };
        match (mode.scale, mode.offset) {
            (0, -256..256) => true,
            (0, offset) => offset % size == 0 && (0..4096).contains(&(offset / size)),
            (scale, offset) => offset == 0 && (scale == 1 || scale == size),
        }
    },
};

const WAVE: Costs = Costs {
    widths: &[32, 64],
    extends_operands: false,
    shares_index_chains: false,
    is_legal_address: |mode, _| mode.scale == 0 && (-2048..2048).contains(&mode.offset),
};

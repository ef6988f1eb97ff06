//! The MODE register: how floats are rounded, whether subnormals are kept, and what NaNs do.

use rustc_apfloat::Round;

use super::operand::Type;

/// The low bits of the register. The others, which enable exceptions, are not modelled.
#[derive(Clone, Copy)]
pub struct Mode(u32);

/// Consecutive bits of the register, all of which are modelled.
#[derive(Clone, Copy)]
pub struct ModeField {
    pub start: u8,
    pub width: u8,
}

impl ModeField {
    pub const ROUNDING: ModeField = ModeField { start: 0, width: 4 };
    pub const SUBNORMALS: ModeField = ModeField { start: 4, width: 4 };

    /// The field that a `hwreg` operand names, if it is one.
    pub fn named(operand: u16) -> Option<ModeField> {
        let (start, width) = ((operand >> 6 & 31) as u8, (operand >> 11) as u8 + 1);
        (operand & 63 == 1 && start + width <= 10).then_some(ModeField { start, width })
    }

    fn mask(self) -> u32 {
        ((1 << self.width) - 1) << self.start
    }
}

impl Mode {
    /// A compute kernel's: rounding to nearest, subnormals kept, `DX10_CLAMP` and `IEEE`.
    pub const INITIAL: Mode = Mode(0x3f0);

    /// The one that a kernel's `COMPUTE_PGM_RSRC1` asks for.
    pub fn of_kernel(resources: u32) -> Mode {
        Mode(resources >> 12 & 0xff | (resources >> 21 & 1) << 8 | (resources >> 23 & 1) << 9)
    }

    pub fn get(self, field: ModeField) -> u32 {
        (self.0 & field.mask()) >> field.start
    }

    pub fn set(&mut self, field: ModeField, value: u32) {
        self.0 ^= (self.0 ^ value << field.start) & field.mask();
    }

    /// A field has two bits for single precision, and then two for double and half precision.
    fn setting(self, field: ModeField, ty: Type) -> u32 {
        self.get(field) >> if ty == Type::F32 { 0 } else { 2 } & 3
    }

    pub fn rounding(self, ty: Type) -> Round {
        match self.setting(ModeField::ROUNDING, ty) {
            0 => Round::NearestTiesToEven,
            1 => Round::TowardPositive,
            2 => Round::TowardNegative,
            _ => Round::TowardZero,
        }
    }

    pub fn flushes_operands(self, ty: Type) -> bool {
        self.setting(ModeField::SUBNORMALS, ty) & 1 == 0
    }

    pub fn flushes_results(self, ty: Type) -> bool {
        self.setting(ModeField::SUBNORMALS, ty) & 2 == 0
    }

    /// Whether `clamp` turns a NaN into zero.
    pub fn clamps_nans(self) -> bool {
        self.0 & 0x100 != 0
    }

    /// Whether signalling NaNs are told from quiet ones, and `omod` is ignored.
    pub fn is_ieee(self) -> bool {
        self.0 & 0x200 != 0
    }
}

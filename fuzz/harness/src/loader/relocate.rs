//! The relocations of the x86-64, AArch64 and AMDGPU ELF specifications, as a value and a field each.

use object::elf::{self, RelocationType};
use phizz_emulators::Architecture;

use super::{LoadError, malformed};

#[derive(Clone, Copy)]
pub struct Relocation {
    /// Whether it refers to a slot that holds the symbol's address.
    pub is_indirect: bool,
    value: Value,
    field: Field,
}

#[derive(Clone, Copy)]
enum Value {
    Absolute,
    Relative,
    /// The distance in 4 KiB pages.
    Pages,
    /// The offset within a page.
    InPage,
    /// The 16 bits from this one up.
    Half(u32),
    /// The 32 bits from this one up, of the address or of the distance.
    Word {
        start: u32,
        is_relative: bool,
    },
}

#[derive(Clone, Copy)]
enum Field {
    Word64,
    Unsigned32,
    /// Bits of a 32-bit word, which hold a signed count of `1 << scale` bytes.
    Signed {
        start: u32,
        width: u32,
        scale: u32,
    },
    /// The same, unsigned.
    Unsigned {
        start: u32,
        width: u32,
        scale: u32,
    },
    /// The split immediate of `adr` and `adrp`.
    Adr,
}

const SIGNED_32: Field = Field::Signed { start: 0, width: 32, scale: 0 };

impl Relocation {
    pub fn of(architecture: Architecture, kind: RelocationType) -> Option<Relocation> {
        let (is_indirect, (value, field)) = match (architecture, kind) {
            (
                Architecture::X86_64,
                elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX,
            ) => (true, x86_64(elf::R_X86_64_PC32)?),
            (Architecture::X86_64, _) => (false, x86_64(kind)?),
            (Architecture::AArch64, elf::R_AARCH64_ADR_GOT_PAGE) => {
                (true, aarch64(elf::R_AARCH64_ADR_PREL_PG_HI21)?)
            }
            (Architecture::AArch64, elf::R_AARCH64_LD64_GOT_LO12_NC) => {
                (true, aarch64(elf::R_AARCH64_LDST64_ABS_LO12_NC)?)
            }
            (Architecture::AArch64, _) => (false, aarch64(kind)?),
            _ => amdgpu(kind)?,
        };
        Some(Relocation { is_indirect, value, field })
    }

    /// Whether it holds a whole address in 32 bits.
    pub fn needs_low_address(self) -> bool {
        matches!(self.value, Value::Absolute) && !matches!(self.field, Field::Word64)
    }

    /// The addend that a field of one word or two holds itself.
    pub fn stored_addend(self, site: &[u8]) -> i64 {
        match self.field {
            Field::Word64 => site.first_chunk().map_or(0, |&bytes| i64::from_le_bytes(bytes)),
            _ => site.first_chunk().map_or(0, |&bytes| i32::from_le_bytes(bytes).into()),
        }
    }

    /// Makes the start of `site`, which lies at `address`, refer to `target`.
    pub fn apply(self, site: &mut [u8], address: u64, target: u64) -> Result<(), LoadError> {
        let value = match self.value {
            Value::Absolute => target,
            Value::Relative => target.wrapping_sub(address),
            Value::Pages => (target >> 12).wrapping_sub(address >> 12),
            Value::InPage => target & 0xfff,
            Value::Half(start) => (target >> start) & 0xffff,
            Value::Word { start, is_relative } => {
                (target.wrapping_sub(address * u64::from(is_relative)) >> start) & 0xffff_ffff
            }
        } as i64;
        let outside = || malformed("a relocation lies outside its section");
        let (bits, mask) = match self.field {
            Field::Word64 => {
                *site.first_chunk_mut().ok_or_else(outside)? = value.to_le_bytes();
                return Ok(());
            }
            Field::Unsigned32 => encode(value, 0, 32, 0, false)?,
            Field::Signed { start, width, scale } => encode(value, start, width, scale, true)?,
            Field::Unsigned { start, width, scale } => encode(value, start, width, scale, false)?,
            Field::Adr => {
                let (high, high_mask) = encode(value >> 2, 5, 19, 0, true)?;
                (high | (value as u32 & 3) << 29, high_mask | 3 << 29)
            }
        };
        let word = site.first_chunk_mut().ok_or_else(outside)?;
        *word = (u32::from_le_bytes(*word) & !mask | bits).to_le_bytes();
        Ok(())
    }
}

/// A field's bits in their place, and its mask.
fn encode(
    value: i64,
    start: u32,
    width: u32,
    scale: u32,
    is_signed: bool,
) -> Result<(u32, u32), LoadError> {
    if value.trailing_zeros() < scale {
        return Err(malformed("a relocation's target is misaligned"));
    }
    let count = value >> scale;
    let lowest = if is_signed { -1 << (width - 1) } else { 0 };
    if !(lowest..lowest + (1 << width)).contains(&count) {
        return Err(LoadError::Unsupported("a relocation with so short a reach".into()));
    }
    let mask = u32::MAX >> (32 - width) << start;
    Ok(((count as u32) << start & mask, mask))
}

fn x86_64(kind: RelocationType) -> Option<(Value, Field)> {
    Some(match kind {
        elf::R_X86_64_64 => (Value::Absolute, Field::Word64),
        elf::R_X86_64_32 => (Value::Absolute, Field::Unsigned32),
        elf::R_X86_64_32S => (Value::Absolute, SIGNED_32),
        elf::R_X86_64_PC64 => (Value::Relative, Field::Word64),
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => (Value::Relative, SIGNED_32),
        _ => return None,
    })
}

fn aarch64(kind: RelocationType) -> Option<(Value, Field)> {
    let branch = |start, width| (Value::Relative, Field::Signed { start, width, scale: 2 });
    let in_page = |scale| (Value::InPage, Field::Unsigned { start: 10, width: 12, scale });
    let half = |start| (Value::Half(start), Field::Unsigned { start: 5, width: 16, scale: 0 });
    Some(match kind {
        elf::R_AARCH64_ABS64 => (Value::Absolute, Field::Word64),
        elf::R_AARCH64_ABS32 => (Value::Absolute, Field::Unsigned32),
        elf::R_AARCH64_PREL64 => (Value::Relative, Field::Word64),
        elf::R_AARCH64_PREL32 | elf::R_AARCH64_PLT32 => (Value::Relative, SIGNED_32),
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => branch(0, 26),
        elf::R_AARCH64_CONDBR19 | elf::R_AARCH64_LD_PREL_LO19 => branch(5, 19),
        elf::R_AARCH64_TSTBR14 => branch(5, 14),
        elf::R_AARCH64_ADR_PREL_LO21 => (Value::Relative, Field::Adr),
        elf::R_AARCH64_ADR_PREL_PG_HI21 => (Value::Pages, Field::Adr),
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => in_page(0),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => in_page(1),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => in_page(2),
        elf::R_AARCH64_LDST64_ABS_LO12_NC => in_page(3),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => in_page(4),
        elf::R_AARCH64_MOVW_UABS_G0_NC => half(0),
        elf::R_AARCH64_MOVW_UABS_G1_NC => half(16),
        elf::R_AARCH64_MOVW_UABS_G2_NC => half(32),
        elf::R_AARCH64_MOVW_UABS_G3 => half(48),
        _ => return None,
    })
}

/// Also says whether it is indirect. The numbers are those of LLVM's guide to its AMDGPU back end.
fn amdgpu(kind: RelocationType) -> Option<(bool, (Value, Field))> {
    let word = |start, is_relative| (Value::Word { start, is_relative }, Field::Unsigned32);
    Some(match kind.0 {
        1 => (false, word(0, false)),                       // ABS32_LO
        2 => (false, word(32, false)),                      // ABS32_HI
        3 => (false, (Value::Absolute, Field::Word64)),     // ABS64
        4 => (false, (Value::Relative, SIGNED_32)),         // REL32
        5 => (false, (Value::Relative, Field::Word64)),     // REL64
        6 => (false, (Value::Absolute, Field::Unsigned32)), // ABS32
        8 => (true, word(0, true)),                         // GOTPCREL32_LO
        9 => (true, word(32, true)),                        // GOTPCREL32_HI
        10 => (false, word(0, true)),                       // REL32_LO
        11 => (false, word(32, true)),                      // REL32_HI
        _ => return None,
    })
}

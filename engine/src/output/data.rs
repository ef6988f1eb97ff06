//! The bytes of globals, and the section that each belongs in.

use phizz_ir::{Constant, Global, GlobalData, Type, Types};
use strum::{EnumCount, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, IntoStaticStr)]
pub enum Section {
    #[strum(serialize = ".rodata")]
    ReadOnly,
    /// Read-only once the loader has filled in its addresses.
    #[strum(serialize = ".data.rel.ro")]
    Relocated,
    #[strum(serialize = ".data")]
    Writable,
    #[strum(serialize = ".bss")]
    Zeroed,
}

/// An address among a global's bytes: 64 bits, or the 32-bit distance from `base`.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub position: u64,
    pub target: Global,
    pub offset: i64,
    pub base: Option<Global>,
}

impl Reference {
    pub fn size(&self) -> u64 {
        if self.base.is_some() { 4 } else { 8 }
    }
}

pub struct Image {
    pub size: u64,
    /// Up to the last one that the initialiser sets; the rest are zero.
    pub bytes: Vec<u8>,
    /// By rising position.
    pub references: Vec<Reference>,
    pub section: Section,
}

impl Image {
    pub fn new(global: &GlobalData, types: &Types) -> Image {
        // An empty global still has an address of its own.
        let size = types.size(global.ty).max(1);
        let mut image =
            Image { size, bytes: Vec::new(), references: Vec::new(), section: Section::Writable };
        image.write(&global.initialiser, global.ty, 0, types);
        if global.read_only {
            let has_addresses = image.references.iter().any(|reference| reference.base.is_none());
            image.section = if has_addresses { Section::Relocated } else { Section::ReadOnly };
        } else if image.bytes.is_empty() && image.references.is_empty() {
            image.section = Section::Zeroed;
        }
        image
    }

    fn write(&mut self, constant: &Constant, ty: Type, position: u64, types: &Types) {
        match *constant {
            Constant::Scalar(0) | Constant::Zero | Constant::Undef | Constant::Poison => {}
            Constant::Scalar(bits) => {
                self.write_bytes(position, &bits.to_le_bytes()[..types.store_size(ty) as usize])
            }
            Constant::Wide(_) => unreachable!("the engine refuses wide integers"),
            Constant::Bytes(ref bytes) => self.write_bytes(position, bytes),
            Constant::Members(ref members) => {
                for (member, (member_type, offset)) in members.iter().zip(types.members(ty)) {
                    self.write(member, member_type, position + offset, types);
                }
            }
            Constant::Address { global, offset } => {
                self.references.push(Reference { position, target: global, offset, base: None })
            }
            Constant::Relative { global, offset, base } => {
                let base = Some(base);
                self.references.push(Reference { position, target: global, offset, base });
            }
        }
    }

    fn write_bytes(&mut self, position: u64, bytes: &[u8]) {
        self.bytes.resize(position as usize, 0);
        self.bytes.extend_from_slice(bytes);
    }
}

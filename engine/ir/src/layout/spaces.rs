//! What the address spaces of a target are.
//!
//! Each object has a *home*: the default space, or one whose pointers are narrower. A pointer of
//! the default space reaches every object, and any other only those of its own home. A narrow
//! pointer is the low bits of the default one to the same byte.

use super::DataLayout;
use crate::AddressSpace;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spaces {
    /// Those that are as wide as the default one are other names for it, as on most processors.
    #[default]
    Plain,
    /// AMDGPU's.
    Gpu,
    Unknown,
}

/// From here on x86 has segments, and it and AArch64 have pointers of mixed widths.
const FIRST_SPECIAL: u32 = 256;

impl AddressSpace {
    /// AMDGPU's memory that all work-items share.
    pub const GLOBAL: AddressSpace = AddressSpace(1);
    /// AMDGPU's memory of one work-group, the LDS.
    pub const LOCAL: AddressSpace = AddressSpace(3);
    /// AMDGPU's global memory that does not change while a kernel runs.
    pub const CONSTANT: AddressSpace = AddressSpace(4);
    /// AMDGPU's memory of one work-item.
    pub const PRIVATE: AddressSpace = AddressSpace(5);
}

impl DataLayout {
    /// The home of the objects in a space. `None` if phizz does not know what the space means.
    pub fn home(&self, space: AddressSpace) -> Option<AddressSpace> {
        if space.is_default() {
            return Some(space);
        }
        let (bits, whole) = (self.pointer(space).0, self.pointer_bits());
        let has_plain_indices = !self.0.oddly_indexed.contains(&space);
        let (may_be_plain, may_be_narrow) = match (self.spaces(), space) {
            (Spaces::Plain, AddressSpace(..FIRST_SPECIAL)) => (true, true),
            (Spaces::Gpu, AddressSpace::GLOBAL | AddressSpace::CONSTANT) => (true, false),
            (Spaces::Gpu, AddressSpace::LOCAL | AddressSpace::PRIVATE) => (false, true),
            _ => return None,
        };
        match bits {
            _ if !has_plain_indices => None,
            _ if bits == whole => may_be_plain.then_some(AddressSpace::default()),
            16 | 32 if bits < whole => may_be_narrow.then_some(space),
            _ => None,
        }
    }
}

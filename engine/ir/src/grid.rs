//! GPU kernels, and the work-items that run them.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::annotation::{Annotation, Meaning, Slot};
use crate::{Function, Op};

/// The most work-items in a work-group.
pub const MOST_ITEMS: u32 = 1024;

const KERNEL: &str = "amdgpu_kernel";

/// One coordinate of the running work-item: within its work-group, or of that group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
pub enum GridIndex {
    #[strum(serialize = "amdgcn.workitem.id.x")]
    ItemX,
    #[strum(serialize = "amdgcn.workitem.id.y")]
    ItemY,
    #[strum(serialize = "amdgcn.workitem.id.z")]
    ItemZ,
    #[strum(serialize = "amdgcn.workgroup.id.x")]
    GroupX,
    #[strum(serialize = "amdgcn.workgroup.id.y")]
    GroupY,
    #[strum(serialize = "amdgcn.workgroup.id.z")]
    GroupZ,
}

impl GridIndex {
    /// That of its intrinsic, without `llvm.`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn axis(self) -> usize {
        self as usize % 3
    }

    pub fn is_of_group(self) -> bool {
        self as usize >= GridIndex::GroupX as usize
    }
}

/// The one work-group that runs a kernel. Any other function is run by the default's one work-item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorkGroup {
    /// Its work-items along each axis: at least one, and at most [`MOST_ITEMS`] in all.
    pub size: [u32; 3],
    pub position: [u32; 3],
}

impl Default for WorkGroup {
    fn default() -> WorkGroup {
        WorkGroup { size: [1; 3], position: [0; 3] }
    }
}

impl WorkGroup {
    pub fn items(&self) -> u32 {
        self.size.into_iter().fold(1, u32::saturating_mul)
    }

    /// A coordinate of the work-item with this number. They are numbered along the first axis first.
    pub fn index(&self, item: u32, index: GridIndex) -> u32 {
        let axis = index.axis();
        match index.is_of_group() {
            true => self.position[axis],
            false => item / self.size[..axis].iter().product::<u32>() % self.size[axis],
        }
    }
}

impl Annotation {
    /// The convention of a kernel.
    pub fn kernel() -> Annotation {
        Annotation::new(Slot::Convention, Meaning::Convention, KERNEL)
    }

    pub fn makes_kernel(&self) -> bool {
        self.slot == Slot::Convention && self.text() == KERNEL
    }
}

impl Function {
    pub fn is_kernel(&self) -> bool {
        self.annotations.iter().any(Annotation::makes_kernel)
    }

    /// Those that it asks for, with repeats.
    pub fn grid_indices(&self) -> impl Iterator<Item = GridIndex> {
        let index = |op| if let Op::GridIndex(index) = op { Some(index) } else { None };
        let may_ask = self.nodes().any(|node| index(node.op).is_some());
        let instructions = may_ask.then(|| self.all_instructions()).into_iter().flatten();
        instructions.filter_map(move |value| index(self[value].op))
    }
}

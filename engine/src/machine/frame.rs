//! Stack frames. There is no frame pointer, and the stack pointer is fixed between the prologue
//! and the epilogue. Upwards from it lie the outgoing arguments, the spill slots, the objects,
//! padding, the saved registers, any return address, and the incoming arguments.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use strum::VariantArray;

use super::op::Area;
use super::{Class, Function, Register, RegisterSet};
use crate::targets::Convention;
use crate::{Context, Fault};

pub const STACK_ALIGNMENT: u32 = 16;

/// The memory of an `alloca`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrameObject(u32);
entity_impl!(FrameObject, "object");

/// What selection asks of the frame.
#[derive(Default)]
pub struct Needs {
    /// Sizes, and alignments up to the stack's.
    pub objects: PrimaryMap<FrameObject, (u32, u32)>,
    pub outgoing_bytes: u32,
    pub has_calls: bool,
}

pub struct Frame {
    pub saved: Vec<Register>,
    /// The distance from the stack pointer to the saved registers.
    pub local_bytes: u32,
    incoming: u32,
    objects: PrimaryMap<FrameObject, u32>,
    slots: SecondaryMap<Register, u32>,
}

impl Frame {
    /// The frame of an allocated function.
    pub fn new(
        function: &Function,
        needs: &Needs,
        convention: &Convention,
        context: &Context,
    ) -> Frame {
        let mut end = needs.outgoing_bytes;
        let mut place = |size: u32, alignment: u32| {
            let start = end.next_multiple_of(alignment);
            end = start + size;
            start
        };
        let mut slots = SecondaryMap::new();
        for &slot in &function.slots {
            let bytes = function.registers[slot].width.bytes();
            slots[slot] = place(bytes, bytes);
        }
        let objects =
            needs.objects.values().map(|&(size, alignment)| place(size, alignment)).collect();

        let mut saved = overwritten_callee_saved(function, convention);
        saved.extend(convention.link_register.filter(|_| needs.has_calls));
        let pushed = match convention.link_register {
            Some(_) => (8 * saved.len() as u32).next_multiple_of(STACK_ALIGNMENT),
            None => 8 * saved.len() as u32 + 8,
        };
        let incoming = match end == 0 && !needs.has_calls {
            true => pushed,
            false if context.is_planted(Fault::FrameOddSlotCount) => {
                end.next_multiple_of(8) + pushed
            }
            false => (end + pushed).next_multiple_of(STACK_ALIGNMENT),
        };
        Frame { saved, local_bytes: incoming - pushed, incoming, objects, slots }
    }

    /// A slot's distance from the stack pointer.
    pub fn slot(&self, slot: Register) -> i64 {
        self.slots[slot].into()
    }

    /// The distance from the stack pointer of any area but a global.
    pub fn area(&self, area: Area) -> i64 {
        match area {
            Area::Object(object) => self.objects[object].into(),
            Area::Incoming => self.incoming.into(),
            Area::Outgoing => 0,
            Area::Global(_) => unreachable!("a global is not in the frame"),
        }
    }
}

fn overwritten_callee_saved(function: &Function, convention: &Convention) -> Vec<Register> {
    let mut used = Class::VARIANTS.iter().map(|_| RegisterSet::EMPTY).collect::<Vec<_>>();
    let instructions = function.blocks.values().flat_map(|block| &block.instructions);
    for result in instructions.flat_map(|instruction| instruction.results()) {
        if let Some(class) = result.register.physical_class() {
            used[class as usize] |= RegisterSet::one(result.register.number());
        }
    }
    let saved = |&class: &Class| {
        (used[class as usize] & convention.of(class).callee_saved)
            .iter()
            .map(move |number| Register::physical(class, number))
    };
    Class::VARIANTS.iter().flat_map(saved).collect()
}

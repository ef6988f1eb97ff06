//! Stack frames. There is no frame pointer, and the stack pointer is fixed between the prologue
//! and the epilogue. Upwards from it lie the outgoing arguments, the spill slots, the objects,
//! padding, the saved registers, any return address, and the incoming arguments.
//!
//! Slots that grow with the vector length lie just below the saved registers. A function that has
//! any keeps a frame pointer at their top, and reaches them and the incoming arguments from there.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use strum::EnumCount;

use super::op::Area;
use super::{Class, Function, Instruction, Kind, Register, RegisterSet, Width};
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
    /// The function follows the convention of those that take or give scalable vectors.
    pub passes_vectors: bool,
}

pub struct Frame {
    pub saved: Vec<Register>,
    /// The distance from the stack pointer to the saved registers.
    pub local_bytes: u32,
    /// The vector and predicate registers to preserve, each with the width and offset of its slot.
    pub preserved: Vec<(Register, Width, i32)>,
    /// The size of the slots that grow with the vector length, in vectors.
    pub scalable_size: i32,
    /// Whether the target's vector registers are scalable.
    pub has_scalable_vectors: bool,
    incoming: u32,
    objects: PrimaryMap<FrameObject, u32>,
    slots: SecondaryMap<Register, i32>,
}

impl Frame {
    /// The frame of an allocated function.
    pub(crate) fn new(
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
        let (mut saved, others) = overwritten_callee_saved(function, needs, convention);
        let widths = function.slots.iter().map(|&slot| function.width(slot));
        let widths = widths.chain(others.iter().map(|&(_, width)| width));
        // Eight predicates are as large as a vector.
        let predicate_room = widths.filter(|&width| width == Width::Predicate).count().div_ceil(8);
        let (mut predicates, mut scalable_size) = (0, predicate_room as i32);
        let mut place_slot = |width: Width| {
            let count =
                if width == Width::Predicate { &mut predicates } else { &mut scalable_size };
            *count += i32::from(width.bytes().is_none());
            width.bytes().map_or(-*count, |bytes| place(bytes, bytes) as i32)
        };
        let mut slots = SecondaryMap::new();
        for &slot in &function.slots {
            slots[slot] = place_slot(function.width(slot));
        }
        let preserved = others
            .into_iter()
            .map(|(register, width)| (register, width, place_slot(width)))
            .collect();
        let objects =
            needs.objects.values().map(|&(size, alignment)| place(size, alignment)).collect();

        saved.extend(convention.frame_pointer.filter(|_| scalable_size > 0));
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
        Frame {
            saved,
            local_bytes: incoming - pushed,
            preserved,
            scalable_size,
            has_scalable_vectors: convention.has_scalable_vectors(),
            incoming,
            objects,
            slots,
        }
    }

    /// A slot's distance from the stack pointer or, if it is scalable, from the frame pointer in
    /// units of its own size.
    pub fn slot(&self, slot: Register) -> i64 {
        self.slots[slot].into()
    }

    /// The distance from the stack pointer of any area but a global, leaving out scalable slots.
    pub fn area(&self, area: Area) -> i64 {
        match area {
            Area::Object(object) => self.objects[object].into(),
            Area::Incoming => self.incoming.into(),
            Area::Outgoing => 0,
            Area::Global(_) => unreachable!("a global is not in the frame"),
        }
    }
}

/// The general registers, and the others with the width of the part that callers rely on.
fn overwritten_callee_saved(
    function: &Function,
    needs: &Needs,
    convention: &Convention,
) -> (Vec<Register>, Vec<(Register, Width)>) {
    let mut used = [RegisterSet::EMPTY; Class::COUNT];
    for instruction in function.blocks.values().flat_map(|block| &block.instructions) {
        for result in instruction.results() {
            if let Some(class) = result.register.physical_class() {
                used[class as usize] |= RegisterSet::one(result.register.number());
            }
        }
        if needs.passes_vectors {
            let clobbers = function.effects(instruction).clobbers;
            used.iter_mut().zip(clobbers).for_each(|(used, clobbered)| *used |= clobbered);
            if let Some(scratch) = convention.predicate_scratch
                && needs_predicate_scratch(instruction)
            {
                used[Class::Predicate as usize] |= RegisterSet::one(scratch.number());
            }
        }
    }
    let saved = |class: Class| {
        (used[class as usize] & convention.of(class).callee_saved)
            .numbers()
            .map(move |number| Register::physical(class, number))
    };
    let others = match needs.passes_vectors {
        true => (saved(Class::Vector).map(|register| (register, Width::Scalable)))
            .chain(saved(Class::Predicate).map(|register| (register, Width::Predicate)))
            .collect(),
        false => (saved(Class::Vector).filter(|register| register.number() < 16))
            .map(|register| (register, Width::Word))
            .collect(),
    };
    (saved(Class::General).collect(), others)
}

fn needs_predicate_scratch(instruction: &Instruction) -> bool {
    let mut operands = instruction.operands.iter();
    match instruction.kind {
        Kind::Swap => operands.any(|side| side.register.physical_class() == Some(Class::Predicate)),
        Kind::Move => {
            instruction.operands[0].width == Width::Predicate
                && !operands.any(|side| side.register.is_physical())
        }
        _ => false,
    }
}

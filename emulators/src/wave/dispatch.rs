//! Runs one work-group of an HSA kernel, whose descriptor says what each wave finds in its registers.
//!
//! The waves run one after another, each to its end, so a barrier orders nothing. LLVM's guide to
//! its AMDGPU back end has the layouts of the descriptor and of the dispatch packet.

use super::access::{ADDS_LANE, ARGUMENTS_BASE, LARGE_PRIVATE_MEMORY, WINDOW};
use super::decode::{bit, bits};
use super::mode::Mode;
use super::operand::{EXEC, Operand, Registers};
use super::{Estimate, WaveExecutor};
use crate::{Access, CallError, Junk};

const DESCRIPTOR_BYTES: u64 = 64;
/// The dispatch packet comes this far before the arguments.
const PACKET_BYTES: usize = 256;
/// Wide loads may read this far past the arguments.
const ARGUMENT_SLACK: usize = 64;
const MOST_ARGUMENT_BYTES: u32 = 1 << 24;

#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    /// The address of the kernel's descriptor.
    pub descriptor: u64,
    /// The start of the kernarg segment. Its hidden arguments are junk.
    pub arguments: &'a [u8],
    /// The work-items along each axis.
    pub size: [u32; 3],
    /// The work-group's place in the grid, of which it is the last.
    pub position: [u32; 3],
    /// These are as in a [`Launch`](super::Launch). Each wave has all the fuel.
    pub buffers: &'a [u8],
    pub fuel: u64,
    pub seed: u64,
    pub estimate: Estimate,
}

struct Descriptor {
    local_bytes: u32,
    private_bytes: u32,
    argument_bytes: u32,
    entry: u64,
    /// `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`.
    resources: [u32; 2],
    /// `kernel_code_properties`, and above it the count of preloaded arguments.
    properties: u32,
}

impl Descriptor {
    fn read(address: u64, bytes: &[u8]) -> Descriptor {
        let word = |at: usize| u32::from_le_bytes(bytes.as_chunks().0[at / 4]);
        Descriptor {
            local_bytes: word(0),
            private_bytes: word(4),
            argument_bytes: word(8),
            entry: address.wrapping_add(u64::from_le_bytes(bytes.as_chunks().0[2])),
            resources: [word(48), word(52)],
            properties: word(56),
        }
    }

    fn obstacle(&self, lanes: usize) -> Option<&'static str> {
        // Older releases ask for 16 KiB wherever there is a call, so less is refused only when it is used.
        let obstacles = [
            (self.private_bytes > WINDOW, LARGE_PRIVATE_MEMORY),
            (self.argument_bytes > MOST_ARGUMENT_BYTES, "more than 16 MiB of a kernel's arguments"),
            (bit(self.properties, 10) != (lanes == 32), "a kernel for another size of wave"),
            (self.properties >> 16 != 0, "preloaded arguments of a kernel"),
        ];
        obstacles.into_iter().find(|obstacle| obstacle.0).map(|obstacle| obstacle.1)
    }

    /// The scalar registers from `s0` on. `None` is junk.
    fn scalars(&self, dispatch: &Dispatch) -> Vec<Option<u32>> {
        let pair = |address: u64| vec![Some(address as u32), Some((address >> 32) as u32)];
        // The private segment's buffer, the packet, the queue, the arguments, the number of the
        // dispatch, the start of flat scratch, and the private segment's size.
        let user = [
            vec![None, None, None, Some(ADDS_LANE)],
            pair(ARGUMENTS_BASE),
            vec![None; 2],
            pair(ARGUMENTS_BASE + PACKET_BYTES as u64),
            vec![None; 2],
            vec![None; 2],
            vec![Some(self.private_bytes)],
        ];
        let enabled = (0..).zip(user).filter(|&(index, _)| bit(self.properties, index));
        let mut scalars = Vec::from_iter(enabled.flat_map(|(_, words)| words));
        scalars.resize(bits(self.resources[1], 1, 5) as usize, None);
        let axes = (7..).zip(dispatch.position).filter(|it| bit(self.resources[1], it.0));
        scalars.extend(axes.map(|(_, position)| Some(position)));
        // Facts about the work-group, and the wave's offset in the private segment.
        scalars.extend(bit(self.resources[1], 10).then_some(None));
        scalars.extend(bit(self.resources[1], 0).then_some(Some(0)));
        scalars
    }
}

impl Dispatch<'_> {
    /// The dispatch packet, and then the kernarg segment.
    fn segment(&self, descriptor: &Descriptor, junk: &mut Junk) -> Vec<u8> {
        let length = self.arguments.len().max(descriptor.argument_bytes as usize);
        let mut bytes = vec![0; PACKET_BYTES + length + ARGUMENT_SLACK];
        junk.fill(&mut bytes);
        let groups = self.size.iter().zip(self.position);
        let grid = groups.map(|(size, position)| size.wrapping_mul(position.wrapping_add(1)));
        let fields = (self.size.iter().chain([&0]).flat_map(|&size| (size as u16).to_le_bytes()))
            .chain(grid.flat_map(u32::to_le_bytes));
        bytes[4..].iter_mut().zip(fields).for_each(|(byte, field)| *byte = field);
        bytes[PACKET_BYTES..][..self.arguments.len()].copy_from_slice(self.arguments);
        bytes
    }
}

impl WaveExecutor {
    /// Runs each wave to `s_endpgm`. Gives the globals and the buffers, which the caller may overwrite.
    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<(&mut [u8], &mut [u8]), CallError> {
        let (mut junk, lanes) = (Junk::new(dispatch.seed), self.lanes());
        self.memory.reset(dispatch.buffers, &mut junk);
        let bytes =
            self.memory.shared.bytes(dispatch.descriptor, DESCRIPTOR_BYTES, Access::Read)?;
        let descriptor = Descriptor::read(dispatch.descriptor, bytes);
        if let Some(obstacle) = descriptor.obstacle(lanes) {
            return Err(CallError::Unsupported(obstacle.into()));
        }
        let segment = dispatch.segment(&descriptor, &mut junk);
        self.memory.start_group(segment, descriptor.local_bytes, &mut junk);
        let ([x, y, z], scalars) = (dispatch.size, descriptor.scalars(dispatch));
        let axes = 1 + bits(descriptor.resources[1], 11, 2) as usize;
        for first in (0..x * y * z).step_by(lanes) {
            let (state, count) = (&mut self.state, lanes.min((x * y * z - first) as usize));
            self.memory.start_wave(&mut junk);
            state.soil(&mut junk);
            (state.estimate, state.mode) =
                (dispatch.estimate, Mode::of_kernel(descriptor.resources[0]));
            for (register, value) in state.scalars.iter_mut().zip(&scalars) {
                *register = value.unwrap_or(*register);
            }
            for (lane, item) in (first..).take(count).enumerate() {
                let indices = [item % x, item / x % y, item / (x * y)].into_iter().take(axes);
                state.vectors.iter_mut().zip(indices).for_each(|(lanes, it)| lanes[lane] = it);
            }
            let exec = Operand::Scalar(Registers { first: EXEC as u8, words: 2 });
            state.write(exec, u64::MAX >> (64 - count));
            self.run(descriptor.entry, dispatch.fuel)?;
        }
        self.memory.shared.check_guards()?;
        Ok(self.memory.shared.writable())
    }
}

//! Interprets gfx1030 machine code, one wave of 32 or 64 lanes at a time.
//!
//! A wave starts with junk wherever a [`Launch`] or a [`Dispatch`] puts nothing. Each word is
//! decoded when it is first reached. A load is as slow as its waits allow. Other hazards go unseen.

mod access;
mod atomic;
mod decode;
mod decode_memory;
mod decode_vector;
mod dispatch;
mod float;
mod instruction;
mod lanes;
mod mode;
mod opcodes;
mod operand;
mod pending;
mod registers;
mod scalar;
mod text;
mod vector;

pub use self::access::Aperture;
use self::access::WaveMemory;
pub use self::dispatch::Dispatch;
pub use self::float::Estimate;
use self::float::FloatOperation;
pub use self::instruction::Instruction;
use self::instruction::Kind;
use self::lanes::Workspace;
use self::registers::State;
use self::vector::Family;
use crate::{Access, Argument, CallError, Image, Junk, Region, StartError};

/// The private memory of each lane.
pub const PRIVATE_BYTES: usize = 4096;

/// The most arguments of each kind.
pub const MOST_ARGUMENTS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveSize {
    Wave32,
    Wave64,
}

impl WaveSize {
    pub fn lanes(self) -> usize {
        match self {
            WaveSize::Wave32 => 32,
            WaveSize::Wave64 => 64,
        }
    }
}

/// Why words are not an instruction that the interpreter runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    Unknown,
    /// It breaks this rule of the hardware.
    Illegal(&'static str),
}

/// One run of a wave, with every lane active. Besides these, `s[2:3]` holds the address of the lanes' private memory, one
/// after another, and `v0` the lane's number. Each argument takes two registers, low word first.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub entry: u64,
    /// The address for `s[0:1]`.
    pub results: u64,
    /// For the registers from `s4`. There are at most [`MOST_ARGUMENTS`].
    pub uniform: &'a [Argument],
    /// For the registers from `v2`: all of the first lane's, then all of the next one's.
    pub divergent: &'a [Argument],
    /// The caller's memory, which is placed at the base of [`Region::Buffers`] and must fit in it.
    pub buffers: &'a [u8],
    /// The most backward jumps that may be taken.
    pub fuel: u64,
    /// Chooses the junk.
    pub seed: u64,
    pub estimate: Estimate,
}

pub struct WaveExecutor {
    size: WaveSize,
    code: Vec<u8>,
    /// For each word of the code, one more than its index in `decoded`, or 0.
    slots: Vec<u32>,
    decoded: Vec<Instruction>,
    state: State,
    workspace: Box<Workspace>,
    memory: WaveMemory,
}

impl WaveExecutor {
    pub fn new(size: WaveSize) -> Result<WaveExecutor, StartError> {
        Ok(WaveExecutor {
            size,
            code: Vec::new(),
            slots: Vec::new(),
            decoded: Vec::new(),
            state: State::new(size.lanes()),
            workspace: Workspace::new(),
            memory: WaveMemory::new(size.lanes())?,
        })
    }

    pub fn lanes(&self) -> usize {
        self.size.lanes()
    }

    /// Replaces the program.
    pub fn load(&mut self, image: &Image) {
        self.code.clone_from(&image.code);
        self.slots.clear();
        self.slots.resize(image.code.len() / 4, 0);
        self.decoded.clear();
        self.memory.shared.load(image);
    }

    /// Runs to `s_endpgm`. Gives the globals and the buffers, which the caller may overwrite.
    pub fn launch(&mut self, launch: &Launch) -> Result<(&mut [u8], &mut [u8]), CallError> {
        self.prepare(launch);
        self.run(launch.entry, launch.fuel)?;
        self.memory.shared.check_guards()?;
        Ok(self.memory.shared.writable())
    }

    /// Whether any run of this program has reached an instruction that gives an [`Estimate`].
    pub fn has_met_estimate(&self) -> bool {
        self.decoded.iter().any(|instruction| {
            let Kind::Vector(vector) = &instruction.kind else { return false };
            matches!(vector.opcode.family, Family::Float(FloatOperation::Estimated(_)))
        })
    }

    fn prepare(&mut self, launch: &Launch) {
        let (mut junk, state) = (Junk::new(launch.seed), &mut self.state);
        self.memory.reset(launch.buffers, &mut junk);
        state.soil(&mut junk);
        state.estimate = launch.estimate;
        let mut words = |argument: &Argument| {
            let bits = junk.above(argument.bits, argument.width);
            [bits as u32, (bits >> 32) as u32]
        };
        let addresses =
            [launch.results, Region::Stack.base()].map(|bits| Argument { bits, width: 64 });
        let scalars = state.scalars.as_chunks_mut().0.iter_mut();
        for (pair, argument) in scalars.zip(addresses.iter().chain(launch.uniform)) {
            *pair = words(argument);
        }
        let count = launch.divergent.len() / state.lanes;
        for lane in 0..state.lanes {
            state.vectors[0][lane] = lane as u32;
            let pairs = state.vectors[2..].as_chunks_mut().0.iter_mut();
            for ([low, high], argument) in pairs.zip(&launch.divergent[lane * count..][..count]) {
                [low[lane], high[lane]] = words(argument);
            }
        }
    }

    fn run(&mut self, mut address: u64, fuel: u64) -> Result<(), CallError> {
        let mut fuel_left = fuel;
        loop {
            let offset = self.memory.shared.address_map().code_offset(address);
            let index = self.fetch(address, offset)?;
            let Instruction { kind, length } = &self.decoded[index];
            let mut next = address + u64::from(*length);
            match kind {
                Kind::Scalar(instruction) => next = self.state.run_scalar(instruction, next),
                Kind::Vector(instruction) => {
                    self.state.run_vector(instruction, &mut self.workspace)
                }
                Kind::Access(instruction) => self.memory.access(instruction, &mut self.state)?,
                Kind::Pair(halves, _) => {
                    halves.iter().try_for_each(|it| self.memory.access(it, &mut self.state))?
                }
                Kind::Atomic(instruction) => self.memory.update(instruction, &mut self.state)?,
                Kind::ScalarLoad(load) => self.memory.load_scalars(load, &mut self.state)?,
                &Kind::Branch(condition, distance) if self.state.holds(condition) => {
                    next = next.wrapping_add_signed(4 * i64::from(distance));
                }
                &Kind::Wait(_, wait) => self.memory.pending.wait(wait, &mut self.state),
                &Kind::GetMode(field, to) => {
                    self.state.write(to, self.state.mode.get(field).into())
                }
                &Kind::SetMode(_, field, from) => {
                    let value = self.state.read(from);
                    self.state.mode.set(field, value as u32);
                }
                Kind::Branch(..) | Kind::Hint(_) | Kind::Invalidate(_) => {}
                Kind::Trap(_) => return Err(CallError::Trap { offset }),
                Kind::End => return Ok(()),
            }
            if next <= address {
                fuel_left =
                    fuel_left.checked_sub(1).ok_or(CallError::OutOfFuel { blocks: fuel })?;
            }
            address = next;
        }
    }

    /// The index in `decoded` of the instruction at an address, which has this offset in the code.
    fn fetch(&mut self, address: u64, offset: u64) -> Result<usize, CallError> {
        let Some(slot) =
            self.slots.get_mut(offset as usize / 4).filter(|_| offset.is_multiple_of(4))
        else {
            return Err(match self.memory.shared.address_map().locate(address) {
                Some((Region::Runtime, _)) => {
                    CallError::Unsupported("a wave's call of a function in another object".into())
                }
                _ => CallError::WildAccess { access: Access::Fetch, address },
            });
        };
        if *slot == 0 {
            let code = &self.code[offset as usize..];
            let decoded = Instruction::decode(code, self.size);
            self.decoded.push(decoded.map_err(|rejection| rejected(rejection, code, offset))?);
            *slot = self.decoded.len() as u32;
        }
        Ok(*slot as usize - 1)
    }
}

#[cold]
fn rejected(rejection: Rejection, code: &[u8], offset: u64) -> CallError {
    match rejection {
        Rejection::Unknown => {
            let word = u32::from_le_bytes(*code.first_chunk().expect("a slot has a whole word"));
            CallError::Unsupported(format!(
                "a gfx1030 instruction {:#010x}",
                word & opcode_bits(word)
            ))
        }
        Rejection::Illegal(rule) => CallError::IllegalInstruction { offset, rule },
    }
}

/// The bits of a first word that tell its encoding and its opcode, so that one cause covers one.
fn opcode_bits(word: u32) -> u32 {
    match word >> 23 {
        0xfc..0x100 => 0xfe01_fe00,
        0xf8..0xfc => 0xfffe_0000,
        ..0xf8 => 0xfe00_0000,
        0x17d => 0xff80_ff00,
        0x100..0x17d => 0xff80_0000,
        _ => 0xffff_0000,
    }
}
